use bma_core::{CrossProducts, LeastSquares, Scale};
use bma_search::faer::Mat;
use bma_search::*;

use crate::{data, normals};

/// Over many seeds, errors against enumeration are as large as the stated errors say.
fn assert_honest_errors(x: &Mat<f64>, y: &[f64]) {
    assert_honest_errors_under(CoefficientPrior::UnitInformation, x, y);
}

fn assert_honest_errors_under(prior: CoefficientPrior, x: &Mat<f64>, y: &[f64]) {
    let regression =
        Regression::new().model_prior(ModelPrior::Inclusion(0.2)).coefficient_prior(prior);
    let exact = regression.fit(x.as_ref(), y).unwrap();
    assert_eq!(exact.posterior().diagnostics().engine, Engine::Enumeration);
    let mut ratios = Vec::new();
    for seed in 0..40 {
        let fit = regression
            .clone()
            .engine(Sampler::new().steps(2000).seed(seed))
            .fit(x.as_ref(), y)
            .unwrap();
        for (sampled, exact) in fit.estimates().iter().zip(exact.estimates()) {
            let error = sampled.standard_error.unwrap();
            assert!(error < 0.04, "seed {seed}: {error}");
            if (0.001..0.999).contains(&exact.inclusion_probability) {
                ratios.push((sampled.inclusion_probability - exact.inclusion_probability) / error);
            }
        }
    }
    let spread =
        (ratios.iter().map(|ratio| ratio * ratio).sum::<f64>() / ratios.len() as f64).sqrt();
    assert!((0.6..1.2).contains(&spread), "errors are {spread} times the stated ones");
    assert!(ratios.iter().all(|ratio| ratio.abs() < 5.5));
}

#[test]
fn errors_are_honest_on_strongly_correlated_variables() {
    let (x, y) = data(1, 60, 12, 5.0, 0.5);
    assert_honest_errors(&x, &y);
}

#[test]
fn errors_are_honest_at_ten_thousand_samples() {
    let (x, y) = data(2, 10_000, 10, 2.0, 2.0);
    assert_honest_errors(&x, &y);
}

#[test]
fn groups_of_nearly_equal_variables_do_not_trap_it() {
    let ((base, y), mut normal) = (data(3, 2000, 4, 0.0, 1.0), normals(4));
    assert_honest_errors(&Mat::from_fn(2000, 12, |i, j| base[(i, j / 3)] + 0.003 * normal()), &y);
}

#[test]
fn it_runs_until_the_precision_is_met_or_says_that_it_was_not() {
    let (x, y) = data(5, 50, 30, 2.0, 0.5);
    let run = |limit| {
        let sampler = Sampler::new().steps(200).until_precision(0.01, limit);
        Regression::new()
            .engine(Engine::Auto(sampler))
            .fit(x.as_ref(), &y)
            .unwrap()
            .posterior()
            .clone()
    };
    let (met, short) = (run(1 << 20), run(400));
    assert!(met.standard_errors().unwrap().iter().all(|&error| error <= 0.01));
    assert!(!met.diagnostics().imprecise && short.diagnostics().imprecise);
    assert!(met.inclusion_probabilities().iter().all(|&probability| probability > 0.0));
}

#[test]
fn the_threads_do_not_change_a_result() {
    let (x, y) = data(6, 50, 17, 1.0, 0.5);
    for engine in [Engine::Enumeration, Sampler::new().steps(500).into()] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Regression::new().engine(engine.clone()).fit(x.as_ref(), &y).unwrap())
        });
        assert_eq!(one, three);
    }
}

#[test]
fn errors_are_honest_when_g_is_sampled_too() {
    let (x, y) = data(7, 60, 12, 2.0, 0.3);
    assert_honest_errors_under(CoefficientPrior::HyperG(3.0), &x, &y);
}

#[test]
fn an_active_set_gives_what_scanning_every_variable_does() {
    let (size, mut normal) = (Sampler::MOST_SCANNED + 1, normals(8));
    let mut x = Mat::from_fn(50, size + 1, |_, _| normal());
    for row in 0..50 {
        // Two rivals, a variable that shows only beside them, and one that is forced.
        x[(row, 20_000)] = x[(row, 3)] + 0.1 * x[(row, 20_000)];
        let signal = 3.0 * x[(row, 3)] + 1.2 * x[(row, 11_000)] + x[(row, 500)];
        x[(row, size)] += signal;
    }
    (0..=size).for_each(|j| _ = Scale::standardize(x.col_as_slice_mut(j)));
    let response = x.subcols(0, size).transpose() * x.col(size);
    let (variables, response) = (
        CrossProducts::new(x.subcols(0, size).to_owned()),
        Vec::from_iter(response.iter().copied()),
    );
    let mut priors = vec![-(size as f64).ln(); size];
    (priors[500], priors[9]) = (f64::INFINITY, f64::NEG_INFINITY);
    let problem = Problem::new(LeastSquares::new(&variables, &response), 50.0, &priors).unwrap();
    let search = Search::new().engine(Sampler::new().chains(1).steps(2000));
    let [all, active] =
        [search.clone(), search.brief()].map(|it| it.run(&problem, Control::new()).unwrap());
    let [expected, found] = [&all, &active].map(Posterior::inclusion_probabilities);
    assert!(
        (0.05..0.95).contains(&expected[20_000]) && expected[11_000] > 0.9,
        "{} {}",
        expected[20_000],
        expected[11_000]
    );
    approx::assert_abs_diff_eq!(found, expected, epsilon = 0.04);
    approx::assert_abs_diff_eq!(active.means(), all.means(), epsilon = 0.04);
    assert_eq!((0..size).filter(|&j| found[j] == 0.0).collect::<Vec<_>>(), [9]);
    let errors =
        expected.iter().zip(found).map(|(a, b)| (a / b).ln().abs()).filter(|it| it.is_finite());
    assert!(errors.sum::<f64>() < 0.2 * size as f64, "the unlikely variables are off");

    // At this sample size the odds of thousands of variables overflow.
    let twin = Vec::from_iter(variables.row(20_000).tail(0));
    let problem = Problem::new(LeastSquares::new(&variables, &twin), 1e5, &priors).unwrap();
    let search = Search::new().engine(Sampler::new().chains(1).steps(50)).brief();
    let sure = search.run(&problem, Control::new()).unwrap();
    assert_eq!(sure.median_probability_model(), [500, 20_000]);
}
