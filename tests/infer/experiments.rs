//! Several experiments in one network.

use bma::assess::Assessor;
use bma::{Control, Priors};

use super::time::normals;
use super::*;

fn simulator() -> Simulator {
    Simulator::new(40).regulators(40).seed(6)
}

fn experiments() -> [Expression; 2] {
    [simulator().time_series(6, 15), simulator().steady_states(45).knockouts(40)]
        .map(|simulator| simulator.run().unwrap().expression)
}

fn quick() -> Inference {
    every_edge(Auto::new().steps(600))
}

fn run(inference: &Inference, all: &[Expression]) -> Network {
    inference.run_all(all, Control::new()).unwrap().0
}

fn score(all: &[Expression]) -> f64 {
    let reference = simulator().run().unwrap().reference;
    Assessor::new().run(&run(&quick(), all), &reference).unwrap().average_precision
}

#[test]
fn together_they_beat_each_and_noise_does_no_harm() {
    let [series, screen] = experiments();
    let noise = (0..40).map(|seed| std::iter::repeat_with(normals(seed)).take(300).collect());
    let noise = Expression::from_columns(series.genes(), noise.collect()).unwrap();
    let all = [series, screen, noise];
    let both = score(&all[..2]);
    let each = [score(&all[..1]), score(&all[1..2])];
    assert!(both > 1.1 * each[0].max(each[1]), "{both} against {each:?}");
    assert!(score(&all) > 0.99 * both);
    let report = quick().run_all(&all, Control::new()).unwrap().1;
    let shares =
        Vec::from_iter(report.choices.iter().flat_map(|it| &it.experiments).map(|it| it.share));
    assert!(shares[0] > 0.1 && shares[1] > 0.1 && shares[2] < 0.01, "{shares:?}");
    assert!(report.to_string().contains("experiment 3"));
}

#[test]
fn genes_scales_and_spellings_may_differ() {
    let [series, _] = experiments();
    let other = simulator().steady_states(200).run().unwrap().expression;
    let (first, names) =
        (series.clone().keep_genes(&series.genes()[..30]).unwrap(), &other.genes()[10..]);
    let second = Expression::from_columns(names, columns(&other).split_off(10)).unwrap();
    let rescaled =
        columns(&second).into_iter().map(|it| it.iter().map(|x| 0.5 * x + 3.0).collect());
    let spelled = names
        .iter()
        .enumerate()
        .map(|(at, it)| if at < 20 { it.to_lowercase() } else { it.clone() });
    let respelled = Expression::from_columns(spelled, rescaled.collect()).unwrap();
    let thorough = every_edge(Auto::new().steps(20_000).without(bma::infer::Part::Hubs));
    let network = run(&thorough, &[first.clone(), second]);
    let gap = distance(&network, &run(&thorough, &[first, respelled]));
    assert!(gap < 0.1, "{gap}");
    assert_eq!(network.genes().len(), 40);
    let has = |from, to| network.edge(from, to).is_some();
    assert!(has("G1", "G20") && has("G35", "G20") && !has("G1", "G35"));
}

#[test]
fn priors_count_once_and_targets_and_checkpoints_hold() {
    let all = experiments();
    let noise = |first: u64| {
        let values =
            (first..first + 4).map(|seed| std::iter::repeat_with(normals(seed)).take(5).collect());
        Expression::from_columns(["a", "b", "c", "d"], values.collect()).unwrap()
    };
    let priors = Priors::from_edges([("a", "b", 0.8), ("a", "c", 1.0), ("a", "d", 0.0)]).unwrap();
    let network = run(&quick().priors(priors), &[noise(0), noise(10), noise(20)]);
    let [weak, forced, excluded] = ["b", "c", "d"].map(|target| probability(&network, "a", target));
    assert!((0.4..0.95).contains(&weak) && forced == 1.0 && excluded == 0.0, "{weak}");

    let folder = tempfile::tempdir().unwrap();
    let some = quick().targets(["G3", "G31"]).checkpoint(folder.path());
    let part = run(&quick(), &all).filter(|edge| ["G3", "G31"].contains(&edge.target));
    assert_eq!(run(&some, &all), part);
    let (resumed, report) = some.run_all(&all, Control::new()).unwrap();
    assert_eq!((resumed, report.resumed_targets), (part, 2));
    assert!(some.run(&all[0]).unwrap_err().to_string().contains("other data"));
}

#[test]
fn what_cannot_be_combined_is_refused() {
    let [series, screen] = experiments();
    let error = |inference: Inference, all: &[Expression]| {
        inference.run_all(all, Control::new()).unwrap_err().to_string()
    };
    let backwards = columns(&series).into_iter().map(|it| it.into_iter().rev().collect());
    let all =
        [series.clone(), screen.clone(), remade(&series, series.genes(), backwards.collect())];
    assert!(error(quick(), &all).contains("experiments 1 and 3"));
    assert!(error(every_edge(FastBma::new()), &all[..2]).contains("default method"));
    assert!(
        error(quick(), &[series, screen.keep_samples(|at| at < 3).unwrap()])
            .contains("experiment 2: too few")
    );
    assert!(error(quick(), &[]).contains("no experiments"));
}
