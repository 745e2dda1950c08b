//! Starting from known edges.

use std::collections::BTreeSet;

use bma::assess::Assessor;
use bma::infer::{KnownUse, Threads};
use bma::io::Format;
use bma::simulate::Simulated;
use bma::{Control, KnownEdges, Priors, Reference, Sign};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

/// Regulators whose mRNA says little of their activity.
fn simulator(seed: u64) -> Simulator {
    Simulator::new(240).regulators(12).steady_states(150).activity(0.8).seed(seed)
}

fn settings(simulated: &Simulated) -> Inference {
    every_edge(Auto::new().steps(300)).regulators(&simulated.regulators)
}

fn run(settings: &Inference, expression: &Expression) -> (Network, KnownUse) {
    let (network, report) = settings.run_with(expression, Control::new()).unwrap();
    (network, report.choices.unwrap().known.unwrap())
}

/// The average precision on the genes that have no known regulator.
pub(super) fn on_hidden_genes(network: &Network, truth: &Reference, known: &KnownEdges) -> f64 {
    let annotated = BTreeSet::from_iter(known.edges().map(|edge| edge.target));
    let edges = BTreeSet::from_iter(truth.edges());
    let regulators = BTreeSet::from_iter(edges.iter().map(|edge| edge.0));
    let hidden =
        BTreeSet::from_iter(edges.iter().map(|edge| edge.1).filter(|it| !annotated.contains(it)));
    let pairs = regulators.iter().flat_map(|&from| hidden.iter().map(move |&to| (from, to)));
    let judged = Reference::from_pairs(pairs.map(|pair| (pair.0, pair.1, edges.contains(&pair))));
    Assessor::new().run(network, &judged).unwrap().average_precision
}

fn share_false(network: &Network, truth: &Reference) -> f64 {
    let edges = BTreeSet::from_iter(truth.edges());
    let count = network.edges().filter(|it| !edges.contains(&(it.regulator, it.target))).count();
    count as f64 / network.edges().len() as f64
}

/// The same regulators and targets, paired at random.
fn shuffled(known: &KnownEdges, seed: u64) -> Vec<(&str, &str)> {
    let mut targets = Vec::from_iter(known.edges().map(|edge| edge.target));
    targets.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
    known.edges().map(|edge| edge.regulator).zip(targets).collect()
}

#[test]
fn half_of_a_network_reveals_the_rest_and_the_report_foretells_how_well() {
    let simulated = simulator(1).run().unwrap();
    let (known, truth) = (simulated.known(0.5), &simulated.reference);
    let plain = settings(&simulated).run(&simulated.expression).unwrap();
    let (network, report) = run(&settings(&simulated).known(known.clone()), &simulated.expression);
    let [before, after] = [&plain, &network].map(|it| on_hidden_genes(it, truth, &known));
    assert!(after > before + 0.15 && after > 0.7, "{before} {after}");
    assert!(
        (report.precision - after).abs() < 0.1 && (report.plain_precision - before).abs() < 0.1,
        "{report}"
    );
    assert!(
        report.degree_precision < 0.5 && report.supported > 0.85 && !report.data_add_nothing,
        "{report}"
    );
    assert!(share_false(&network.at_false_discovery_rate(0.1).unwrap(), truth) <= 0.15);

    let listed = BTreeSet::from_iter(known.edges().map(|edge| (edge.regulator, edge.target)));
    assert!(network.edges().all(|it| it.known == listed.contains(&(it.regulator, it.target))));
    assert!(network.marks_known() && !plain.marks_known() && report.edges == listed.len());
}

#[test]
fn a_regulator_need_not_be_measured_or_listed_and_signs_carry_over() {
    let simulated = simulator(2).run().unwrap();
    let (all, known) = (&simulated.expression, simulated.known(0.5));
    // G1 to G6 are gone, and the list has G12 alone.
    let expression = remade(all, &all.genes()[6..], columns(all)[6..].to_vec());
    let (network, report) =
        run(&settings(&simulated).regulators(["G12"]).known(known), &expression);
    assert_eq!((report.regulators, report.unmeasured), (12, 6));
    let (mut right, mut new) = (0, 0);
    for ((from, to), &activates) in simulated.reference.edges().zip(&simulated.activates) {
        let Some(edge) = network.edge(from, to) else { continue };
        assert!(!edge.known || (edge.effect > 0.0) == activates, "{edge:?}");
        if !edge.known && edge.probability > 0.5 && !expression.genes().contains(&from.into()) {
            (right, new) = (right + usize::from((edge.effect > 0.0) == activates), new + 1);
        }
    }
    assert!(new > 40 && right as f64 > 0.95 * new as f64, "{right} of {new}");
}

#[test]
fn a_wrong_network_adds_no_likely_edge_and_the_report_says_so() {
    for seed in 3..5 {
        let simulated = simulator(seed).activity(0.2).run().unwrap();
        let (known, truth) = (simulated.known(0.5), &simulated.reference);
        let plain = settings(&simulated).run(&simulated.expression).unwrap();
        let wrong = settings(&simulated).known(KnownEdges::from_pairs(shuffled(&known, seed)));
        let (network, report) = run(&wrong, &simulated.expression);
        let [before, after] = [&plain, &network].map(|it| it.with_min_probability(0.5).unwrap());
        assert!(before.edges().len() > 50 && distance(&before, &after) < 1e-12, "{report}");
        let [before, after] = [&plain, &network].map(|it| on_hidden_genes(it, truth, &known));
        assert!(after > 0.95 * before, "{before} {after}");
        assert!(report.trust == 0.0 && report.to_string().contains("add nothing"), "{report}");
    }
}

/// An activity made from two or three genes follows each of them, unless that gene is left out.
#[test]
fn a_genes_own_edges_do_not_predict_themselves() {
    let noise = Simulator::new(120).steady_states(60).noise(100.0).run().unwrap().expression;
    let pairs = noise.genes().iter().enumerate().map(|(at, gene)| (format!("R{}", at / 3), gene));
    let settings = every_edge(Auto::new().steps(100)).known(KnownEdges::from_pairs(pairs));
    let (network, report) = run(&settings, &noise);
    assert!(report.data_add_nothing && report.precision < 0.06, "{report}");
    assert!(network.edges().all(|edge| edge.probability < 0.5));
}

#[test]
fn false_entries_are_told_from_true_ones_by_the_data_and_by_their_grade() {
    let simulated = simulator(5).steady_states(60).run().unwrap();
    let known = simulated.known(0.6);
    let mixed = |low: f64| {
        let wrong = shuffled(&known, 0).into_iter().map(|(from, to)| (from, to, low));
        let right = known.edges().map(|edge| (edge.regulator, edge.target, 2.0));
        let settings =
            settings(&simulated).known(KnownEdges::from_weights(right.chain(wrong)).unwrap());
        let (network, report) = run(&settings, &simulated.expression);
        assert!((0.4..0.85).contains(&report.supported), "{report}");
        let listed = network.filter(|edge| edge.known);
        share_false(&listed.top(known.edges().len()), &simulated.reference)
    };
    let (ungraded, graded) = (mixed(2.0), mixed(1.0));
    assert!(ungraded < 0.3 && graded < 0.5 * ungraded, "{ungraded} {graded}");
}

#[test]
fn it_helps_time_courses_counts_perturbations_and_several_experiments() {
    let designs = [
        simulator(6).time_series(8, 15),
        simulator(6).steady_states(400).counts(5.0),
        simulator(6).knockouts(36),
    ];
    let [series, cells, screen] = designs.map(|it| it.run().unwrap());
    let known = series.known(0.5);
    let [a, b, c] = [&series, &cells, &screen].map(|it| it.expression.clone());
    for experiments in [vec![a.clone()], vec![b], vec![c.clone()], vec![a, c]] {
        let [before, after] =
            [settings(&series), settings(&series).known(known.clone())].map(|it| {
                on_hidden_genes(
                    &it.run_all(&experiments, Control::new()).unwrap().0,
                    &series.reference,
                    &known,
                )
            });
        assert!(after > before + 0.05, "{before} {after}");
    }
}

#[test]
fn parts_threads_and_checkpoints_give_the_same_edges() {
    let simulated = Simulator::new(70).regulators(6).activity(0.5).run().unwrap();
    let (expression, known) = (&simulated.expression, simulated.known(0.5));
    let settings = settings(&simulated).known(known.clone());
    let [whole, on_three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| settings.run(expression).unwrap())
    });
    assert_eq!(whole, on_three);

    let plan = settings.plan(expression, Control::new()).unwrap();
    let learned = Auto::new().steps(300).learned(plan.learn(&mut Threads, Control::new()).unwrap());
    let part = settings.clone().method(learned).targets(["G9", "G40"]).run(expression).unwrap();
    assert_eq!(part, whole.filter(|edge| ["G9", "G40"].contains(&edge.target)));

    let folder = tempfile::tempdir().unwrap();
    let saving = settings.clone().checkpoint(folder.path());
    saving.run(expression).unwrap();
    let (resumed, report) = saving.run_with(expression, Control::new()).unwrap();
    assert_eq!((&resumed, report.resumed_targets), (&whole, 70));
    let fewer = settings
        .clone()
        .known(KnownEdges::from_pairs(known.edges().skip(1).map(|it| (it.regulator, it.target))));
    assert_ne!(fewer.plan(expression, Control::new()).unwrap().fingerprint(), plan.fingerprint());

    let text = serde_json::to_string(&settings).unwrap();
    assert_eq!(serde_json::from_str::<Inference>(&text).unwrap(), settings);
    for format in [Format::Tsv, Format::Csv, Format::Json] {
        let mut text = Vec::new();
        whole.write(&mut text, format).unwrap();
        let read = Network::from_reader(&text[..]).unwrap();
        assert!(read.marks_known() && read.edges().eq(whole.edges()), "{format}");
    }
    assert_eq!(
        postcard::from_bytes::<Network>(&postcard::to_allocvec(&whole).unwrap()).unwrap(),
        whole
    );
}

#[test]
fn priors_keep_their_meaning_and_what_cannot_work_is_refused() {
    let simulated = Simulator::new(60).regulators(5).run().unwrap();
    let (expression, known) = (&simulated.expression, simulated.known(0.5));
    let first = known.edges().next().unwrap();
    let priors = Priors::from_edges([(first.regulator, first.target, 0.0), ("G5", "G59", 1.0)]);
    let network =
        settings(&simulated).known(known.clone()).priors(priors.unwrap()).run(expression).unwrap();
    assert!(network.edge(first.regulator, first.target).is_none());
    assert_eq!(probability(&network, "G5", "G59"), 1.0);

    let message = |settings: Inference| settings.run(expression).unwrap_err().to_string();
    assert!(message(every_edge(FastBma::new()).known(known)).contains("default method"));
    let with = |from, to| Inference::new().known(KnownEdges::from_pairs([(from, to)]));
    assert!(message(with("Fur", "dhbA")).contains("none of the genes of the known edges"));
    assert!(message(with("G1", "dhbA")).contains("whose target is in the data"));
    assert!(with("G1p", "G7").run(expression).unwrap().edge("G1", "G7").unwrap().known);
    assert!(with("Fur", "G7").run(expression).unwrap().edges().all(|it| it.effect.is_finite()));
    assert!(KnownEdges::from_signed([("A", "B", f64::NAN, Sign::Unknown)]).is_err());
}
