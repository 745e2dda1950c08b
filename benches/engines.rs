//! The engines on one thread. An element is a candidate in one model or step, a model, or a pair of
//! a parent set and a target, so each throughput is the inverse of the time for one.

#![allow(missing_docs, reason = "criterion's macros make undocumented items")]

use std::hint::black_box;

use bma::bma_core::internal::subset_count;
use bma::bma_core::{CrossProducts, LeastSquares, Scale, log_odds, products};
use bma::bma_gauss::{Bmalr, simplified_log_density};
use bma::bma_search::{CoefficientPrior, Engine, Problem, Regression, Sampler, Search, Window};
use bma::faer::Mat;
use bma::simulate::Simulator;
use bma::{Control, Inference};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

/// Standardised variables that share a factor, and a response to three of them.
fn data(samples: usize, variables: usize) -> (Mat<f64>, Mat<f64>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let factor: Vec<f64> = (0..samples).map(|_| normal()).collect();
    let mut x = Mat::from_fn(samples, variables, |i, _| normal() + 0.4 * factor[i]);
    let mut y =
        Mat::from_fn(samples, 1, |i, _| 0.4 * (x[(i, 0)] + x[(i, 3)] - x[(i, 7)]) + normal());
    (0..variables).for_each(|j| _ = Scale::standardize(x.col_as_slice_mut(j)));
    Scale::standardize(y.col_as_slice_mut(0));
    (x, y)
}

fn measure<T>(criterion: &mut Criterion, name: &str, elements: f64, work: impl Fn() -> T + Sync) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let mut group = criterion.benchmark_group("engines");
    group.sample_size(10).throughput(Throughput::Elements(elements as u64));
    group.bench_function(name, |bencher| bencher.iter(|| pool.install(|| drop(black_box(work())))));
}

fn search(criterion: &mut Criterion) {
    let (x, y) = data(485, 3556);
    measure(criterion, "cross-products, per multiply-add", 485.0 * 3556.0 * 3556.0, || {
        CrossProducts::new(x.clone()).fill(|| false);
    });
    let (response, prior) = (products(x.as_ref(), y.as_ref()), vec![log_odds(2.0 / 3556.0); 3556]);
    let variables = CrossProducts::new(x);
    let problem =
        Problem::new(LeastSquares::new(&variables, response.col_as_slice(0)), 485.0, &prior)
            .unwrap();
    let engines: [(_, Engine); 2] = [
        ("window", Window::new().into()),
        ("sampler", Sampler::new().chains(1).steps(5000).into()),
    ];
    for (name, engine) in engines {
        let search =
            Search::new().engine(engine).coefficient_prior(CoefficientPrior::SqrtN).brief();
        let run = || search.run(&problem, Control::new()).unwrap();
        measure(criterion, name, run().diagnostics().visited as f64 * 3556.0, run);
    }
    let (x, y) = data(200, 20);
    measure(criterion, "enumeration", 2f64.powi(20), || {
        Regression::new().fit(x.as_ref(), y.col_as_slice(0))
    });
}

fn bmalr(criterion: &mut Criterion) {
    let x = data(100, 100).0;
    for fan_in in [2, 3, 4] {
        let run = || Bmalr::new().max_fan_in(fan_in).on_data(x.as_ref());
        measure(
            criterion,
            &format!("BMALR, fan-in {fan_in}"),
            100.0 * subset_count(99, fan_in),
            run,
        );
    }
    let correlation = products(x.as_ref(), x.as_ref());
    measure(criterion, "BMALR, sets of 4 factored afresh", 95.0 * 94.0 / 2.0, || {
        let density =
            |set: &[usize]| simplified_log_density(correlation.as_ref(), 50.0, set).unwrap();
        let sets = (5..100).flat_map(|a| (5..a).map(move |b| [1, 2, b, a, 0]));
        sets.map(|set| (density(&set) - density(&set[..4])).exp()).sum::<f64>()
    });
}

fn network(criterion: &mut Criterion) {
    let simulated = Simulator::new(1000).regulators(100).steady_states(200).run().unwrap();
    let inference = Inference::new().regulators(&simulated.regulators);
    measure(criterion, "the default method, per target", 1000.0, || {
        inference.run(&simulated.expression)
    });
}

criterion_group!(benches, search, bmalr, network);
criterion_main!(benches);
