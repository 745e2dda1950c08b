//! The walk against scoring each set afresh, and the density against Bayesian updating.

use approx::assert_abs_diff_eq;
use bma_core::internal::log_sum_exp;
use bma_core::{CrossProducts, LeastSquares, Row, Scale};
use bma_gauss::faer::linalg::solvers::Solve;
use bma_gauss::faer::{Col, Mat};
use bma_gauss::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A chain, in which each variable follows the one before.
fn chain(seed: u64, samples: usize, size: usize) -> Mat<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut data = Mat::from_fn(samples, size, |_, j| (j + 1) as f64 * random.random::<f64>());
    for (i, j) in (1..size).flat_map(|j| (0..samples).map(move |i| (i, j))) {
        data[(i, j)] += 0.8 * data[(i, j - 1)];
    }
    data
}

fn correlation(data: &Mat<f64>) -> Mat<f64> {
    let mut unit = data.clone();
    (0..data.ncols()).for_each(|j| _ = Scale::standardize(unit.col_as_slice_mut(j)));
    unit.transpose() * &unit
}

fn subsets(size: usize, most: usize) -> Vec<Vec<usize>> {
    (0..size).fold(vec![vec![]], |sets: Vec<Vec<usize>>, j| {
        let longer = sets.iter().filter(|set| set.len() < most).map(|set| [set, &[j][..]].concat());
        sets.iter().cloned().chain(longer).collect()
    })
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_walk_equals_scoring_each_set(
        seed: u64,
        priors in prop::collection::vec(prop::sample::select(vec![0.0, 1.0, 1e-4, 0.2, 0.5, 0.5, 0.5, 0.9]), 2..11),
        room in 1..4usize,
        samples in prop::sample::select(vec![1.0, 7.3, 50.0, 51.0, 400.0, 5000.5]),
        full: bool,
        lists: bool,
    ) {
        let (size, data) = (priors.len(), chain(seed, 30, priors.len()));
        let (matrix, fan_in) = (correlation(&data), room + priors.iter().filter(|&&prior| prior == 1.0).count());
        let density = GaussianWishart::new(data.as_ref(), Some(samples), Hyperparameters::default()).unwrap();
        let rho = |set: &[usize]| match full {
            true => density.log_density(set).unwrap(),
            false => simplified_log_density(matrix.as_ref(), samples, set).unwrap(),
        };
        let prior_of = |target: usize, j: usize| if j == target { 0.0 } else { priors[j] };
        let log_odds: Vec<Vec<f64>> = (0..size).map(|t| (0..size).map(|j| bma_core::log_odds(prior_of(t, j))).collect()).collect();
        let targets: Vec<Target<'_>> = (0..size).map(|t| Target { correlations: matrix.col_as_slice(t), prior_log_odds: &log_odds[t] }).collect();
        let bmalr = Bmalr::new().max_fan_in(fan_in).effective_samples(samples).best_sets(2 * usize::from(lists));
        let bmalr = bmalr.score(if full { Score::Full } else { Score::Simplified });
        let found = bmalr.run(&CrossProducts::from_fn(size, |i, j| matrix[(i, j)]), &targets, Control::new()).unwrap();

        for (target, found) in found.iter().enumerate() {
            let mut sets = subsets(size, fan_in);
            sets.retain(|set| !set.contains(&target));
            let scores: Vec<f64> = sets.iter().map(|set| {
                let prior = (0..size).map(|j| if set.contains(&j) { prior_of(target, j) } else { 1.0 - prior_of(target, j) });
                rho(&[set, &[target][..]].concat()) - rho(set) + prior.map(f64::ln).sum::<f64>()
            }).collect();
            let total = log_sum_exp(&scores);
            let best = (0..sets.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap();
            if lists {
                prop_assert_eq!(&found.best_sets[0].parents, &sets[best]);
                assert_abs_diff_eq!(found.best_sets[0].probability, (scores[best] - total).exp(), epsilon = 1e-9);
            }
            let mut effects = vec![0.0; size];
            for (set, score) in sets.iter().zip(&scores) {
                let ridge = Mat::from_fn(set.len(), set.len(), |i, j| f64::from(i == j) + samples * matrix[(set[i], set[j])]);
                let beta = ridge.partial_piv_lu().solve(Col::from_fn(set.len(), |i| samples * matrix[(set[i], target)]));
                set.iter().zip(beta.iter()).for_each(|(&j, beta)| effects[j] += (score - total).exp() * beta);
            }
            assert_abs_diff_eq!(found.effects[..], effects[..], epsilon = 1e-9);
            for j in 0..size {
                let [with, without] = [true, false].map(|holds| {
                    let chosen = sets.iter().zip(&scores).filter(|(set, _)| set.contains(&j) == holds);
                    log_sum_exp(&chosen.map(|(_, &score)| score).collect::<Vec<_>>())
                });
                assert_abs_diff_eq!(found.probabilities[j], (with - total).exp(), epsilon = 1e-9);
                if (with - without).is_finite() && with - without > -100.0 {
                    assert_abs_diff_eq!(found.log_odds[j], with - without, epsilon = 1e-3);
                }
            }
        }
    }

    #[test]
    fn targets_with_their_own_products_equal_each_alone(seed: u64, size in 1..14usize, fan_in in 1..5usize, count in 1..20u64) {
        let all = Vec::from_iter((0..count).map(|target| correlation(&chain(seed ^ target, 30, size + 1))));
        let (priors, private) = (vec![-1.0; size], seed as usize % size);
        // The private variable's entries in the shared matrix are another's.
        let lacking = |all: &Mat<f64>| CrossProducts::from_fn(size, |i, j| if i == private || j == private { 0.1 } else { all[(i, j)] });
        let parts = Vec::from_iter(all.iter().map(|it| (lacking(it), Row::new(&it.col_as_slice(private)[..size]), &it.col_as_slice(size)[..size])));
        let targets = parts.iter().map(|(shared, row, response)| (LeastSquares::new(shared, response).with_private_variable(private, row), &priors[..]));
        let bmalr = Bmalr::new().max_fan_in(fan_in);
        for (found, all) in bmalr.run_apart(&Vec::from_iter(targets), Control::new()).unwrap().iter().zip(&all) {
            let target = Target { correlations: &all.col_as_slice(size)[..size], prior_log_odds: &priors };
            let alone = bmalr.run(&CrossProducts::from_fn(size, |i, j| all[(i, j)]), &[target], Control::new()).unwrap();
            assert_abs_diff_eq!(found.probabilities[..], alone[0].probabilities[..], epsilon = 1e-10);
            assert_abs_diff_eq!(found.effects[..], alone[0].effects[..], epsilon = 1e-10);
        }
    }
}

#[test]
fn shares_of_the_walk_add_up_at_any_thread_count() {
    let (data, fan_in) = (chain(1, 60, 36), 4);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            Bmalr::new().max_fan_in(fan_in).on_correlation(correlation(&data).as_ref()).unwrap()
        })
    });
    assert_eq!(one, three);
    let (matrix, sets) = (correlation(&data), subsets(35, fan_in));
    let rho = |set: &[usize]| simplified_log_density(matrix.as_ref(), 50.0, set).unwrap();
    let weights: Vec<f64> =
        sets.iter().map(|set| (rho(&[set, &[35][..]].concat()) - rho(set)).exp()).collect();
    for j in 0..35 {
        let with: f64 =
            sets.iter().zip(&weights).filter(|(set, _)| set.contains(&j)).map(|pair| pair.1).sum();
        assert_abs_diff_eq!(
            one[35].probabilities[j],
            with / weights.iter().sum::<f64>(),
            epsilon = 1e-10
        );
    }
}

fn hyperparameters() -> Hyperparameters {
    Hyperparameters {
        mean: Some(vec![0.3, -1.0, 2.0, 0.0]),
        mean_weight: Some(2.5),
        degrees_of_freedom: Some(6.5),
        scale: Some(Mat::from_fn(4, 4, |i, j| {
            0.5f64.powi(i.abs_diff(j) as i32) * ((i + 1) * (j + 1)) as f64
        })),
    }
}

#[test]
fn the_density_is_a_product_of_student_t_predictions() {
    let (data, prior) = (chain(2, 150, 4), hyperparameters());
    let density = GaussianWishart::new(data.as_ref(), None, prior.clone()).unwrap();
    for set in subsets(4, 4).into_iter().skip(1) {
        let l = set.len() as f64;
        let mut mean = Col::from_fn(set.len(), |i| prior.mean.as_ref().unwrap()[set[i]]);
        let mut scale = Mat::from_fn(set.len(), set.len(), |i, j| {
            prior.scale.as_ref().unwrap()[(set[i], set[j])]
        });
        let (mut weight, mut freedom, mut total) = (2.5, 6.5 - 4.0 + 1.0, 0.0);
        for row in data.row_iter() {
            let offset = Col::from_fn(set.len(), |i| row[set[i]]) - &mean;
            let shape = &scale * ((weight + 1.0) / (weight * freedom));
            let distance: f64 = offset.transpose() * shape.partial_piv_lu().solve(&offset);
            total += libm::lgamma((freedom + l) / 2.0)
                - libm::lgamma(freedom / 2.0)
                - (l * (freedom * std::f64::consts::PI).ln() + shape.determinant().ln()) / 2.0
                - (freedom + l) / 2.0 * (distance / freedom).ln_1p();
            scale += &offset * offset.transpose() * (weight / (weight + 1.0));
            mean += &offset / (weight + 1.0);
            (weight, freedom) = (weight + 1.0, freedom + 1.0);
        }
        assert_abs_diff_eq!(density.log_density(&set).unwrap(), total, epsilon = 1e-8);
    }
}

#[test]
fn only_markov_equivalent_graphs_score_alike() {
    let density = GaussianWishart::new(chain(3, 40, 4).as_ref(), None, hyperparameters()).unwrap();
    let score = |graph: [&[usize]; 3]| {
        (0..3).map(|node| density.log_score(node, graph[node]).unwrap()).sum::<f64>()
    };
    let forward = score([&[], &[0], &[1]]);
    assert_abs_diff_eq!(score([&[1], &[2], &[]]), forward, epsilon = 1e-9);
    assert_abs_diff_eq!(score([&[1], &[], &[1]]), forward, epsilon = 1e-9);
    assert!((score([&[], &[0, 2], &[]]) - forward).abs() > 0.01);
}

#[test]
fn effects_are_in_the_units_of_the_data() {
    let base = chain(4, 200, 1);
    let data = Mat::from_fn(200, 3, |i, j| [base[(i, 0)], -300.0 * base[(i, 0)], 4.0][j]);
    let parents = Bmalr::new().all_samples().on_data(data.as_ref()).unwrap();
    assert_abs_diff_eq!(parents[1].effects[0], -300.0 * 200.0 / 201.0, epsilon = 1e-6);
    assert_eq!((parents[1].probabilities[2], &parents[2].probabilities), (0.0, &vec![0.0; 3]));
}

#[test]
fn a_run_of_days_is_refused_with_its_count() {
    let message = Bmalr::new().max_fan_in(5).check(20_000, 20_000).unwrap_err().to_string();
    assert!(
        message.starts_with("2.67e19 parent sets") && message.contains("fewer regulators"),
        "{message}"
    );
    assert!(Bmalr::new().max_fan_in(4).check(2000, 2000).is_err());
    assert!(Bmalr::new().max_fan_in(4).allow_long_run(true).check(2000, 2000).is_ok());
}
