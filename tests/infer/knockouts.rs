//! A sample in which a gene was knocked out says nothing about that gene's regulators.

use bma::Control;
use bma::infer::Transform;
use proptest::prelude::*;

use super::*;

fn into(network: &Network, target: &str) -> Network {
    network.filter(|edge| edge.target == target)
}

/// The same data with the last gene at `value` in these samples, which are marked as its knock-outs.
fn knocked_out(base: &Expression, samples: &[usize], value: f64) -> Expression {
    let mut values = columns(base);
    samples.iter().for_each(|&sample| values.last_mut().unwrap()[sample] = value);
    let (data, name) = (remade(base, base.genes(), values), base.genes().last().unwrap());
    let batch = (0..base.sample_count()).map(|sample| ["a", "b", "c"][sample / 7 % 3]);
    let data = data.with_categorical_covariate("batch", batch).unwrap();
    data.with_knockouts(samples.iter().map(|&sample| (name, sample))).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_papers_give_what_they_would_without_those_samples(
        chosen in proptest::collection::btree_set(0..42_usize, 1..10),
        design in 0..3,
        is_listed: bool,
        is_cut: bool,
    ) {
        let (base, samples): (_, Vec<usize>) = match design {
            0 => (steady(9, 42), chosen.into_iter().collect()),
            // A whole batch, and a whole series.
            1 => (steady(9, 42), (7..14).chain(28..35).chain(chosen).collect()),
            _ => (series(9), (12..24).collect()),
        };
        let marked = knocked_out(&base, &samples, 0.5);
        let rest = marked.clone().keep_samples(|sample| !samples.contains(&sample))?;
        for method in [FastBma::new().into(), Method::from(Bmalr::new().all_samples())] {
            let inference = every_edge(method).default_prior(0.1).self_edges(true)
                .regulators(&base.genes()[..if is_listed { 5 } else { 9 }])
                .top_candidates(if is_cut { 3 } else { usize::MAX });
            let [with, without] = [&marked, &rest].map(|data| into(&inference.run(data).unwrap(), "G9"));
            prop_assert!(distance(&with, &without) < 1e-9);
            for (a, b) in with.edges().zip(without.edges()) {
                prop_assert!((a.effect - b.effect).abs() < 1e-9);
            }
        }
    }
}

#[test]
fn no_method_or_statistic_sees_the_knocked_out_value() {
    let plain = steady(60, 120);
    let with_factors = |(gene, values): (usize, Vec<f64>)| {
        let shift = |sample: usize| {
            (1..9).map(|k| ((sample * k) as f64).sin() * ((gene * k) as f64).cos()).sum::<f64>()
        };
        values.iter().enumerate().map(|(sample, value)| value + 9.0 + 0.5 * shift(sample)).collect()
    };
    let confounded = columns(&plain).into_iter().enumerate().map(with_factors).collect();
    let confounded = remade(&plain, plain.genes(), confounded);
    for method in methods() {
        let listed = every_edge(method).regulators(&plain.genes()[..7]).self_edges(true);
        for (base, samples, inference) in [
            (&confounded, vec![3, 20, 21], listed.clone()),
            (&series(9), (12..24).collect(), listed.clone()),
            (&series(9), (12..24).collect(), listed.residuals(true).transform(Transform::Log)),
        ] {
            let [(low, report), (high, _)] = [0.0, 1e4].map(|value| {
                inference.run_with(&knocked_out(base, &samples, value), Control::new()).unwrap()
            });
            assert!(
                report
                    .choices
                    .is_none_or(|it| it.hidden_factors > 0.0 || base.time_points().is_some())
            );
            assert!(into(&low, base.genes().last().unwrap()).edges().len() > 0);
            assert_eq!(low, high);
        }
    }
}

#[test]
fn a_label_saves_the_edges_that_the_outlier_would_hide() {
    let base = steady(12, 80);
    let marked = knocked_out(&base, &[5], 1e3);
    let unmarked = remade(&base, base.genes(), columns(&marked));
    for method in methods() {
        let inference = every_edge(method).regulators(&base.genes()[..5]);
        let best = into(&inference.run(&base).unwrap(), "G12").top(1);
        let regulator = best.edges().next().unwrap().regulator;
        let [with, without] = [&marked, &unmarked]
            .map(|data| probability(&inference.run(data).unwrap(), regulator, "G12"));
        assert!(with > 0.9 && without < 0.6, "{with} and {without}");
    }
}

#[test]
fn a_target_with_too_little_left_is_reported() {
    let base = steady(6, 20);
    let mut values = columns(&base);
    values[4] = (0..20).map(|sample| f64::from(sample > 0)).collect();
    let knockouts = (0..17).map(|sample| ("G6", sample)).chain([("G5", 0)]);
    let data = remade(&base, base.genes(), values).with_knockouts(knockouts).unwrap();
    for method in methods() {
        let (network, report) = every_edge(method).run_with(&data, Control::new()).unwrap();
        assert_eq!(
            (report.knocked_out, report.constant_genes),
            (vec!["G5".into(), "G6".into()], vec![])
        );
        assert!(network.edges().all(|edge| !["G5", "G6"].contains(&edge.target)));
    }
}
