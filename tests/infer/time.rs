//! Time courses of every design.

use bma::assess::Assessor;
use bma::infer::TimeUse;
use bma::{Control, Replicates, TimePoint};
use proptest::prelude::*;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::auto::followers;
use super::*;

fn run(inference: &Inference, expression: &Expression) -> (Network, TimeUse) {
    let (network, report) = inference.run_with(expression, Control::new()).unwrap();
    (network, report.choices.unwrap().experiments.remove(0).time.unwrap())
}

fn quick() -> Inference {
    every_edge(Auto::new().steps(400))
}

pub(crate) fn likely(network: &Network) -> Vec<(&str, &str)> {
    let edges = network.edges().filter(|edge| edge.probability > 0.5);
    let mut edges = Vec::from_iter(edges.map(|edge| (edge.regulator, edge.target)));
    edges.sort_unstable();
    edges
}

fn grid(series: usize, times: usize) -> Vec<TimePoint> {
    let point = |at| TimePoint { series: at / times, time: (at % times) as f64 };
    (0..series * times).map(point).collect()
}

pub(crate) fn named(columns: Vec<Vec<f64>>) -> Expression {
    Expression::from_columns((0..columns.len()).map(|gene| format!("g{gene}")), columns).unwrap()
}

pub(crate) fn untimed(expression: &Expression) -> Expression {
    Expression::from_columns(expression.genes(), columns(expression)).unwrap()
}

pub(crate) fn normals(seed: u64) -> impl FnMut() -> f64 {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || random.sample(StandardNormal)
}

#[test]
fn the_evidence_is_taken_from_the_time_at_which_it_is() {
    let timed = |lag| followers(2, lag).with_time_points(grid(1, 300)).unwrap();
    let (network, time) = run(&quick(), &timed(1));
    assert!(likely(&network) == [("g0", "g1"), ("g0", "g2")] && time.lagged > 0.6, "{time}");
    let (network, time) = run(&quick().regulators(["g0"]), &timed(0));
    assert!(likely(&network) == [("g0", "g1"), ("g0", "g2")] && time.lagged == 0.0, "{time}");
    assert!(time.to_string().contains("shuffled"));
}

#[test]
fn times_help_and_shuffled_ones_do_no_harm() {
    let simulated = Simulator::new(40).time_series(8, 15).seed(3).run().unwrap();
    let plain = untimed(&simulated.expression);
    let score = |data: &Expression| {
        let network = quick().run(data).unwrap();
        Assessor::new().run(&network, &simulated.reference).unwrap().average_precision
    };
    let without = score(&plain);
    assert!(score(&simulated.expression) > 1.5 * without);
    for within in [15, 120] {
        let mut times = Vec::from_iter(grid(8, 15).into_iter().map(|point| point.time));
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        times.chunks_mut(within).for_each(|times| times.shuffle(&mut random));
        let points = grid(8, 15).into_iter().zip(times).map(|(it, time)| TimePoint { time, ..it });
        assert!(score(&plain.clone().with_time_points(points.collect()).unwrap()) > 0.95 * without);
    }
}

/// Three replicates at each of eight times in two conditions, each from a culture of its own.
fn destructive(labels: &[TimePoint]) -> Expression {
    let course = Simulator::new(30).time_series(2, 8).noise(0.0).seed(4).run().unwrap().expression;
    let mut normal = normals(1);
    let mut measured = |levels: Vec<f64>| {
        (0..48).map(|at| levels[at / 24 * 8 + at % 8] + 0.2 * normal()).collect()
    };
    let data = named(columns(&course).into_iter().map(&mut measured).collect());
    let data = data.with_time_points(labels.to_vec()).unwrap();
    data.with_conditions((0..48).map(|at| ["control", "heat"][at / 24])).unwrap()
}

#[test]
fn the_labels_of_destructive_replicates_mean_nothing() {
    let relabelled = |turn: usize| {
        let label = |it: TimePoint| (it.series + turn * (it.time * it.time) as usize / 2) % 3;
        Vec::from_iter(grid(6, 8).into_iter().map(|it| TimePoint { series: label(it), ..it }))
    };
    let (network, time) = run(&quick(), &destructive(&relabelled(0)));
    assert!(time.replicates == Replicates::Destructive && time.pooled == 3.0 && time.lagged > 0.0);
    assert_eq!(network, run(&quick(), &destructive(&relabelled(1))).0);
    let unlabelled = Vec::from_iter(grid(6, 8).into_iter().map(|it| TimePoint { series: 0, ..it }));
    assert_eq!(network, run(&quick(), &destructive(&unlabelled)).0);

    let stated = quick().replicates(Replicates::Individuals);
    assert_eq!(run(&stated, &destructive(&relabelled(0))).1.pooled, 1.0);
    assert_eq!(run(&quick(), &series(20)).1.replicates, Replicates::Individuals);
    assert_eq!(run(&quick().replicates(Replicates::Destructive), &series(20)).1.pooled, 5.0);
}

#[test]
fn baselines_and_shared_trends_are_not_regulation() {
    for (genes, series, times) in [(12, 10, 21), (60, 4, 30), (150, 20, 6)] {
        for (trend, baseline) in [(2.0, 0.0), (0.0, 1.0), (2.0, 1.0)] {
            let mut normal = normals(genes);
            let mut gene = |_| {
                let slope = trend * normal() / times as f64;
                let levels = Vec::from_iter((0..series).map(|_| 10.0 + baseline * normal()));
                let value = |it: TimePoint| levels[it.series] + slope * it.time + 0.4 * normal();
                grid(series, times).into_iter().map(value).collect()
            };
            let data = named((0..genes).map(&mut gene).collect());
            let (network, time) =
                run(&quick(), &data.with_time_points(grid(series, times)).unwrap());
            assert!(likely(&network).len() <= 1, "{genes} genes: {time}");
            assert_eq!((time.detrended, time.centred), (trend > 0.0, baseline > 0.0));
        }
    }
}

#[test]
fn each_condition_may_have_a_trend_and_pairs_keep_their_baselines() {
    let mut normal = normals(7);
    let mut gene = |_| {
        let slopes = [normal(), normal()];
        grid(6, 8).iter().map(|it| slopes[it.series / 3] * it.time + normal() + 20.0).collect()
    };
    let data = named((0..12).map(&mut gene).collect()).with_time_points(grid(6, 8)).unwrap();
    let data = data.with_conditions((0..48).map(|at| ["control", "heat"][at / 24])).unwrap();
    let (network, time) = run(&quick(), &data);
    assert!(time.detrended && likely(&network).len() <= 1, "{time}");

    let mut pairs = |values: &Vec<f64>| {
        values[..60].iter().flat_map(|level| [(); 2].map(|()| level + 0.5 * normal())).collect()
    };
    let data = named(columns(&followers(5, 0)).iter().map(&mut pairs).collect());
    let (network, time) = run(&quick(), &data.with_time_points(grid(60, 2)).unwrap());
    assert!(!time.centred && likely(&network).len() >= 4, "{time}");
}

#[test]
fn a_network_is_found_beneath_large_baselines() {
    let (plain, mut normal) = (followers(8, 0), normals(2));
    let mut shifted = |values: Vec<f64>| {
        let mut add = |series: &[f64]| {
            let baseline = 4.0 * normal();
            Vec::from_iter(series.iter().map(|value| value + baseline))
        };
        values.chunks(30).flat_map(&mut add).collect()
    };
    let noise =
        (0..12).map(|seed| Vec::from_iter(std::iter::repeat_with(normals(seed + 9)).take(300)));
    let data = named(columns(&plain).into_iter().chain(noise).map(&mut shifted).collect());
    let inference = quick().regulators(["g0", "g10", "g11", "g12"]);
    let network = run(&inference, &data.with_time_points(grid(10, 30)).unwrap()).0;
    assert_eq!(Vec::from_iter(likely(&network).iter().map(|edge| edge.0)), ["g0"; 8]);
}

#[test]
fn pseudotime_gives_a_cascade_its_direction_in_any_order_of_the_cells() {
    // Each gene's pulse follows that of the one before. Cells run ahead or behind, and many tie.
    let mut normal = normals(5);
    let times = Vec::from_iter((0..1500).map(|cell| f64::from(cell % 100) / 12.0));
    let states = Vec::from_iter(times.iter().map(|time| time + 0.4 * normal()));
    let mut pulse = |gene: u8| {
        let level = |state: &f64| 2.0 * (-(state - 1.5 - f64::from(gene)).powi(2)).exp();
        Vec::from_iter(states.iter().map(|state| level(state) * (0.15 * normal()).exp() + 0.01))
    };
    let values = Vec::from_iter((0..6).map(&mut pulse));
    let (network, time) = run(&quick(), &named(values.clone()).with_pseudotime(&[&times]).unwrap());
    assert!(time.pseudotime && time.direction > 0.5, "{time}");
    for gene in 0..5 {
        let [from, to] = [gene, gene + 1].map(|gene| format!("g{gene}"));
        assert!(probability(&network, &from, &to) > 2.0 * probability(&network, &to, &from));
    }
    let backwards = |values: &Vec<f64>| Vec::from_iter(values.iter().rev().copied());
    let turned = named(values.iter().map(backwards).collect());
    assert_eq!(network, run(&quick(), &turned.with_pseudotime(&[backwards(&times)]).unwrap()).0);
}

#[test]
fn series_of_one_or_two_points_count_as_samples() {
    let data = followers(2, 0);
    let point = |at: usize| match at {
        0..6 => TimePoint { series: 0, time: at as f64 },
        6..10 => TimePoint { series: at / 2, time: (at % 2) as f64 },
        _ => TimePoint { series: at, time: 0.0 },
    };
    let data = data.with_time_points((0..300).map(point).collect()).unwrap();
    let (network, report) = quick().regulators(["g0"]).run_with(&data, Control::new()).unwrap();
    assert_eq!((report.observations, likely(&network).len()), (300, 2));
}

#[test]
fn forced_and_excluded_edges_hold_in_both_regressions() {
    let priors = bma::Priors::from_edges([("G9", "G1", 1.0), ("G1", "G9", 0.0)]).unwrap();
    let (network, time) = run(&quick().priors(priors), &series(12));
    assert!(time.lagged > 0.0 && time.direction > 0.0);
    assert_eq!(
        [("G9", "G1"), ("G1", "G9")].map(|it| probability(&network, it.0, it.1)),
        [1.0, 0.0]
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_papers_use_the_mean_of_a_repeated_time(copies in proptest::collection::vec(1..4_usize, 24), seed: u64) {
        let (mut normal, points) = (normals(seed), grid(2, 12));
        let mut gene = |_| Vec::from_iter(copies.iter().map(|&count| {
            Vec::from_iter((0..count).map(|_| normal().max(0.0)))
        }));
        let genes = Vec::from_iter((0..5).map(&mut gene));
        let mean = |all: &Vec<f64>| all.iter().sum::<f64>() / all.len() as f64;
        let means = named(genes.iter().map(|gene| gene.iter().map(mean).collect()).collect());
        let repeated = points.iter().zip(&copies).flat_map(|(&point, &count)| vec![point; count]);
        let all = named(genes.iter().map(|gene| gene.concat()).collect()).with_time_points(repeated.collect())?;
        let means = means.with_time_points(points)?;
        for method in [FastBma::new().into(), Method::from(Bmalr::new())] {
            let inference = every_edge(method).default_prior(0.2);
            let (network, report) = inference.run_with(&all, Control::new())?;
            prop_assert!(distance(&network, &inference.run(&means)?) < 1e-9);
            prop_assert_eq!(report.averaged, copies.iter().filter(|&&count| count > 1).count());
            prop_assert!(report.to_string().contains("their mean"));
        }
    }
}
