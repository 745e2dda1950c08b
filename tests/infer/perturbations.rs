//! Perturbations as evidence.

use bma::assess::Assessor;
use bma::infer::{Contribution, Report};
use bma::{Change, Control};

use super::time::{likely, named, normals, untimed};
use super::*;

fn run(expression: &Expression) -> (Network, Contribution) {
    let (network, report): (_, Report) =
        every_edge(Auto::new().steps(1000)).run_with(expression, Control::new()).unwrap();
    (network, report.choices.unwrap().experiments.remove(0))
}

/// g0 activates g1, which represses g2; g3 activates g4; the other genes are noise. Each of the first
/// six is set to `level` in three samples, and six samples are controls.
fn screen(level: f64) -> (Vec<Vec<f64>>, Vec<(String, usize)>) {
    let (mut normal, mut genes) = (normals(1), Vec::<Vec<f64>>::new());
    for gene in 0..20 {
        let parent = [(1, 0, 0.9), (2, 1, -0.9), (4, 3, 0.9)].into_iter().find(|it| it.0 == gene);
        let value = |sample: usize| {
            let regulated = parent.map_or(0.0, |(_, from, effect)| effect * genes[from][sample]);
            0.2 * normal() + if gene < 6 && sample / 3 == gene { level } else { regulated }
        };
        let values = (0..24).map(value).collect();
        genes.push(values);
    }
    (genes, (0..18).map(|sample| (format!("g{}", sample / 3), sample)).collect())
}

#[test]
fn they_give_direction_and_sign_and_not_the_indirect_effect() {
    for (change, level) in [(Change::Down, -3.0), (Change::Up, 3.0)] {
        let (values, labels) = screen(level);
        let (network, found) = run(&named(values).with_perturbations(change, labels).unwrap());
        assert_eq!(likely(&network), [("g0", "g1"), ("g1", "g2"), ("g3", "g4")]);
        let effect = |from, to| network.edge(from, to).unwrap().effect;
        assert!(effect("g0", "g1") > 0.0 && effect("g1", "g2") < 0.0);
        assert_eq!((found.perturbations, found.unmoved.len()), (6, 0));
        assert!(found.contrary.is_empty());
    }
}

#[test]
fn genes_that_move_against_their_labels_are_named() {
    let (values, labels) = screen(-3.0);
    let (network, found) = run(&named(values).with_perturbations(Change::Up, labels).unwrap());
    assert!(found.to_string().contains("against their labels, and were taken as measured: 6"));
    assert!(network.edge("g0", "g1").unwrap().effect > 0.0);
}

#[test]
fn a_perturbed_gene_need_not_be_measured() {
    for (change, level) in [(Change::Down, -3.0), (Change::Up, 3.0)] {
        let (values, labels) = screen(level);
        let data = named(values).with_perturbations(change, labels).unwrap();
        let others = Vec::from_iter(data.genes().iter().filter(|&name| name != "g3").cloned());
        let network = run(&data.keep_genes(&others).unwrap()).0;
        let edge = network.edge("g3", "g4").unwrap();
        assert!(edge.probability > 0.5 && edge.effect > 0.0, "{edge:?}");
    }
}

#[test]
fn a_gene_that_did_not_move_is_named_and_keeps_its_edges() {
    let plain = steady(30, 150);
    let data = plain.clone().with_knockouts((0..5).map(|sample| ("G1", sample))).unwrap();
    let ((with, found), (without, _)) = (run(&data), run(&plain));
    assert_eq!((found.perturbations, &found.unmoved[..]), (0, &["G1".to_owned()][..]));
    let expected = |network: &Network| -> f64 {
        network.edges().filter(|edge| edge.regulator == "G1").map(|edge| edge.probability).sum()
    };
    assert!(expected(&without) > 3.0 && expected(&with) > 0.9 * expected(&without));
    assert!(found.to_string().contains("did not move"));
}

#[test]
fn a_screen_of_cells_gains_from_its_labels_and_loses_nothing_to_shuffled_ones() {
    let simulator = Simulator::new(120).regulators(24).steady_states(1400).knockouts(1200);
    let simulated = simulator.escape(1.0 / 3.0).counts(1.0).seed(1).run().unwrap();
    let inference = every_edge(Auto::new().steps(400)).regulators(&simulated.regulators);
    let (data, plain) = (&simulated.expression, untimed(&simulated.expression));
    let labels = data.perturbations().iter().enumerate().map(|(at, it)| (&it.gene, at));
    let shuffled = plain.clone().with_knockouts(labels).unwrap();
    let [with, without, shuffled] = [data, &plain, &shuffled].map(|it| inference.run(it).unwrap());
    let score =
        |it: &Network| Assessor::new().run(it, &simulated.reference).unwrap().average_precision;
    assert!(score(&with) > 1.1 * score(&without), "{} against {}", score(&with), score(&without));
    assert!(
        score(&shuffled) > 0.98 * score(&without),
        "{} against {}",
        score(&shuffled),
        score(&without)
    );
    assert!(likely(&shuffled).len() <= likely(&without).len());
}

#[test]
fn a_wrong_label_on_one_sample_makes_no_edges() {
    let (values, _) = screen(-3.0);
    let network = run(&named(values).with_knockouts([("g9", 0), ("g10", 9)]).unwrap()).0;
    assert!(likely(&network).iter().all(|edge| !["g9", "g10"].contains(&edge.0)));
    assert!(probability(&network, "g9", "g1") < 0.1 && probability(&network, "g10", "g4") < 0.1);
}

#[test]
fn every_sample_may_be_perturbed() {
    let (mut values, labels) = screen(-3.0);
    values.iter_mut().for_each(|gene| gene.truncate(18));
    let network = run(&named(values).with_knockouts(labels).unwrap()).0;
    assert_eq!(likely(&network), [("g0", "g1"), ("g1", "g2"), ("g3", "g4")]);
}
