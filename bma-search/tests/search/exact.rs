use std::sync::atomic::AtomicBool;
use std::time::Duration;

use approx::assert_abs_diff_eq;
use bma_search::faer::Mat;
use bma_search::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::data;
use crate::naive::Naive;

fn assert_estimates(fit: &Fit, expected: &[[f64; 3]], epsilon: f64) {
    for (found, expected) in fit.estimates().iter().zip(expected) {
        let found = [found.inclusion_probability, found.mean, found.standard_deviation];
        assert_abs_diff_eq!(found[..], expected[..], epsilon = epsilon);
    }
}

fn table(fit: &Fit) -> Vec<[f64; 3]> {
    fit.estimates()
        .iter()
        .map(|e| [e.inclusion_probability, e.mean, e.standard_deviation])
        .collect()
}

fn engines() -> [Engine; 3] {
    [
        Engine::Enumeration,
        Window::new().odds_ratio(f64::INFINITY).into(),
        Sampler::new().steps(4000).into(),
    ]
}

fn settings(naive: &Naive<'_>) -> Regression {
    let regression = Regression::new().coefficient_prior(CoefficientPrior::G(naive.g));
    regression.model_prior(ModelPrior::PerVariable(naive.priors.clone())).max_size(naive.max_size)
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_engine_equals_brute_force(
        seed: u64,
        priors in prop::collection::vec(prop::sample::select(vec![0.0, 1.0, 0.01, 0.2, 0.5, 0.5, 0.9]), 1..10),
        room in 0..10usize,
        g in 1.0..200.0f64,
    ) {
        let (x, y) = data(seed, 25, priors.len(), 1.0, 0.5);
        let max_size = priors.iter().filter(|&&prior| prior == 1.0).count() + room;
        let naive = Naive { x: &x, y: &y, g, priors, max_size };
        let expected = naive.average(&naive.all());
        for (engine, epsilon) in engines().into_iter().zip([1e-9, 1e-9, 0.03]) {
            assert_estimates(&settings(&naive).engine(engine).fit(x.as_ref(), &y).unwrap(), &expected, epsilon);
        }
    }

    #[test]
    fn enumeration_in_lanes_equals_brute_force(
        seed: u64,
        extra in prop::collection::vec(prop::sample::select(vec![0.0, 1.0, 0.3]), 0..3),
        max_size in 5..12usize,
        twin in 0..11usize,
    ) {
        let priors = [vec![0.01, 0.2, 0.5, 0.5], extra, vec![0.9, 0.3, 0.1, 0.6]].concat();
        let (mut x, y) = data(seed, 25, priors.len(), 1.0, 0.5);
        // No model has both of two equal variables.
        for row in (0..25).filter(|_| twin < 3) {
            x[(row, priors.len() - 1)] = 2.0 * x[(row, twin)];
        }
        let naive = Naive { x: &x, y: &y, g: 25.0, priors, max_size };
        let fit = |engine: Engine| settings(&naive).engine(engine).fit(x.as_ref(), &y).unwrap();
        let (found, window) = (fit(Engine::Enumeration), fit(Window::new().odds_ratio(f64::INFINITY).into()));
        assert_estimates(&found, &if twin < 3 { table(&window) } else { naive.average(&naive.all()) }, 1e-9);
        prop_assert_eq!(found.posterior().diagnostics().visited, window.posterior().models().len() as u64);
    }

    #[test]
    fn the_window_equals_the_naive_window(
        seed: u64,
        size in 1..70usize,
        odds_ratio in 1.0..60.0f64,
        cap in 1..60usize,
        shared in 0.0..5.0f64,
    ) {
        let (x, y) = data(seed, 30, size, shared, 1.0);
        let priors = (0..size).map(|j| [0.02, 0.005, 0.05][j % 3]).collect();
        let naive = Naive { x: &x, y: &y, g: 30.0, priors, max_size: 27 };
        let kept = naive.window(odds_ratio, cap);
        let window = Window::new().odds_ratio(odds_ratio).max_models(cap);
        let fit = settings(&naive).engine(window).fit(x.as_ref(), &y).unwrap();
        prop_assert_eq!(fit.posterior().models().len(), kept.len());
        prop_assert!(fit.posterior().diagnostics().narrowed || kept.len() == naive.window(odds_ratio, 9999).len());
        assert_estimates(&fit, &naive.average(&kept), 1e-9);
    }
}

#[test]
fn enumeration_in_tasks_equals_the_whole_window_under_every_prior() {
    let (x, y) = data(3, 60, 16, 1.0, 0.6);
    for prior in
        [CoefficientPrior::RiskInflation, CoefficientPrior::HyperG(3.0), CoefficientPrior::Bic]
    {
        let regression = Regression::new().coefficient_prior(prior);
        let [exact, window, sampled] =
            engines().map(|engine| regression.clone().engine(engine).fit(x.as_ref(), &y).unwrap());
        assert_estimates(&exact, &table(&window), 1e-9);
        assert_estimates(&sampled, &table(&window), 0.03);
        assert_abs_diff_eq!(
            exact.posterior().size_distribution(),
            window.posterior().size_distribution(),
            epsilon = 1e-9
        );
        for (a, b) in exact.posterior().models().zip(window.posterior().models()).take(100) {
            assert_eq!(a.variables, b.variables);
            assert_abs_diff_eq!(a.probability, b.probability, epsilon = 1e-9);
        }
        let best = |fit: &Fit| fit.posterior().models().next().unwrap().probability;
        assert_abs_diff_eq!(best(&sampled) / best(&exact), 1.0, epsilon = 0.1);
    }
}

#[test]
fn bic_weighs_one_variable_by_its_formula() {
    let (x, y) = data(4, 20, 1, 0.0, 0.4);
    let regression = Regression::new()
        .coefficient_prior(CoefficientPrior::Bic)
        .model_prior(ModelPrior::Inclusion(0.5));
    let fit = regression.fit(x.as_ref(), &y).unwrap();
    let r_squared = fit.posterior().models().map(|model| model.r_squared).fold(0.0, f64::max);
    let expected = -10.0 * (1.0 - r_squared).ln() - 20f64.ln() / 2.0;
    assert_abs_diff_eq!(fit.posterior().log_odds()[0], expected, epsilon = 1e-9);
}

#[test]
fn the_optimised_g_has_the_highest_marginal_likelihood() {
    let (x, y) = data(5, 80, 6, 0.5, 0.3);
    let evidence = |g| {
        let models = Naive { x: &x, y: &y, g, priors: vec![0.5; 6], max_size: 6 }.all();
        bma_core::internal::log_sum_exp(&models.iter().map(|model| model.0).collect::<Vec<_>>())
    };
    for (engine, step) in engines().into_iter().zip([1.001, 1.001, 1.1]) {
        let regression =
            Regression::new().coefficient_prior(CoefficientPrior::OptimizedG).engine(engine);
        let fit = regression.model_prior(ModelPrior::Inclusion(0.5)).fit(x.as_ref(), &y).unwrap();
        let g = fit.posterior().diagnostics().g.unwrap();
        assert!(evidence(g) > evidence(g * step) && evidence(g) > evidence(g / step), "g = {g}");
    }
}

#[test]
fn weights_fit_as_repeated_rows_do() {
    let (x, y) = data(6, 12, 3, 0.5, 1.0);
    let weights: Vec<f64> = (0..12).map(|i| f64::from(i % 3)).collect();
    let rows: Vec<usize> = (0..12).flat_map(|i| std::iter::repeat_n(i, i % 3)).collect();
    let repeated = (
        Mat::from_fn(12, 3, |i, j| x[(rows[i], j)]),
        rows.iter().map(|&i| y[i]).collect::<Vec<_>>(),
    );
    let regression = Regression::new().coefficient_prior(CoefficientPrior::Bic).force(0..3);
    let expected = regression.fit(repeated.0.as_ref(), &repeated.1).unwrap();
    let found = regression.weights(weights).fit(x.as_ref(), &y).unwrap();
    table(&found)
        .iter()
        .zip(table(&expected))
        .for_each(|(a, b)| assert_abs_diff_eq!(a[1], b[1], epsilon = 1e-10));
    assert_abs_diff_eq!(found.intercept(), expected.intercept(), epsilon = 1e-9);
}

#[test]
fn degenerate_designs_give_finite_answers() {
    let (x, _) = data(7, 8, 12, 0.3, 1.0);
    // A copy, a sum, a constant, more variables than rows, and a perfect fit.
    let x = Mat::from_fn(8, 12, |i, j| match j {
        1 => 3.0 * x[(i, 0)] + 1e6,
        4 => x[(i, 2)] + x[(i, 3)],
        5 => 7.0,
        _ => x[(i, j)],
    });
    let y: Vec<f64> = x.col(0).iter().map(|value| 2.0 * value).collect();
    let priors = [
        CoefficientPrior::G(1e6),
        CoefficientPrior::OptimizedG,
        CoefficientPrior::HyperG(4.0),
        CoefficientPrior::Bic,
    ];
    for (prior, engine) in
        priors.into_iter().flat_map(|prior| engines().map(|engine| (prior, engine)))
    {
        let fit =
            Regression::new().coefficient_prior(prior).engine(engine).fit(x.as_ref(), &y).unwrap();
        let inclusion = fit.posterior().inclusion_probabilities();
        let error = fit.posterior().standard_errors().map_or(0.0, |errors| errors[0] + errors[1]);
        assert_abs_diff_eq!(inclusion[0], inclusion[1], epsilon = 1e-3 + 4.0 * error);
        assert!(
            inclusion[0] > 0.3 && inclusion[0] + inclusion[1] < 1.02 && inclusion[5] == 0.0,
            "{prior:?} {inclusion:?}"
        );
        let predictions = fit.predict(x.subrows(0, 1), 0.9).unwrap();
        let text = serde_json::to_string(&(&fit, fit.estimates(), predictions)).unwrap();
        // JSON has null for every number that is not finite.
        let absent = ["standard_error", "false_skip_rate", "time_limit", "precision", "g"];
        let cleaned =
            absent.iter().fold(text, |text, name| text.replace(&format!("\"{name}\":null"), ""));
        assert!(!cleaned.contains("null"), "{prior:?}");
    }
}

#[test]
fn a_stored_fit_predicts_the_same() {
    let (x, y) = data(8, 30, 5, 1.0, 1.0);
    let fit = Regression::new().force([1]).fit(x.as_ref(), &y).unwrap();
    let stored: Fit = serde_json::from_str(&serde_json::to_string(&fit).unwrap()).unwrap();
    assert_eq!(stored, fit);
    assert_eq!(stored.predict(x.as_ref(), 0.5), fit.predict(x.as_ref(), 0.5));
}

#[test]
fn limits_are_reported_when_they_bite() {
    let (x, y) = data(9, 40, 14, 1.0, 0.3);
    let run = |window: Window| {
        Regression::new().engine(window).fit(x.as_ref(), &y).unwrap().posterior().clone()
    };
    let whole = run(Window::new());
    assert!(!whole.diagnostics().narrowed && !whole.diagnostics().timed_out);
    assert!(run(Window::new().max_models(10)).diagnostics().narrowed);
    assert!(run(Window::new().time_limit(Duration::ZERO)).diagnostics().timed_out);
    let [roomy, cramped] =
        [1 << 26, 512].map(|bytes| run(Window::new().seen(Seen::Filter { bytes })));
    assert_eq!(roomy.inclusion_probabilities(), whole.inclusion_probabilities());
    assert!(cramped.models().len() < whole.models().len());
    assert!(
        roomy.diagnostics().false_skip_rate < Some(1e-4)
            && cramped.diagnostics().false_skip_rate > Some(0.1)
    );
}

#[test]
fn bad_input_is_an_error_that_names_it() {
    let (mut x, y) = data(10, 10, 60, 0.0, 1.0);
    let message = |regression: Regression, x: &Mat<f64>, y: &[f64]| {
        regression.fit(x.as_ref(), y).unwrap_err().to_string()
    };
    assert!(message(Regression::new(), &x, &[1.0; 10]).contains("constant"));
    assert!(message(Regression::new(), &x, &y[..9]).contains("expected 10"));
    assert!(message(Regression::new().force(0..9), &x, &y).contains("9 variables are forced"));
    assert!(
        message(Regression::new().model_prior(ModelPrior::Inclusion(1.5)), &x, &y).contains("1.5")
    );
    assert!(
        message(Regression::new().engine(Window::new().odds_ratio(f64::NAN)), &x, &y)
            .contains("odds ratio")
    );
    let (wide, long) = data(11, 80, 60, 0.0, 1.0);
    assert!(
        message(Regression::new().engine(Engine::Enumeration), &wide, &long).contains("too many")
    );
    for engine in engines() {
        let (stop, regression) =
            (AtomicBool::new(true), Regression::new().engine(engine).max_size(2));
        assert_eq!(
            regression.fit_with(x.as_ref(), &y, Control::new().cancel_flag(&stop)),
            Err(Error::Cancelled)
        );
    }
    x[(3, 1)] = f64::NAN;
    assert!(message(Regression::new(), &x, &y).starts_with("x2 is NaN in row 4"));
}
