//! Each fast path against a naive twin, on every instruction set that this machine has.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use bma_core::internal::*;
use bma_core::*;
use faer::Mat;
use faer::linalg::solvers::Solve;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use pulp::Arch;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn config() -> Config {
    Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn architectures() -> Vec<Arch> {
    #[allow(unused_mut, reason = "only x86 has a third")]
    let mut all = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    all.extend(pulp::x86::V3::try_new().map(Arch::V3));
    all
}

/// Standardised columns that share a factor, and a response that depends on the first two.
struct Data {
    x: Mat<f64>,
    variables: CrossProducts,
    y: Mat<f64>,
    response: Vec<f64>,
}

impl Data {
    fn new(seed: u64, size: usize, shared: f64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let factor: Vec<f64> = (0..40).map(|_| random.random()).collect();
        let mut x = Mat::from_fn(40, size, |i, _| shared * factor[i] + random.random::<f64>());
        (0..size).for_each(|j| _ = Scale::standardize(x.col_as_slice_mut(j)));
        let mut y =
            Mat::from_fn(40, 1, |i, _| x[(i, 0)] - x[(i, 1 % size)] + 0.3 * random.random::<f64>());
        Scale::standardize(y.col_as_slice_mut(0));
        let response = (0..size).map(|j| x.col(j).transpose() * y.col(0)).collect();
        Self { variables: CrossProducts::new(x.clone()), x, y, response }
    }

    fn problem(&self) -> LeastSquares<'_> {
        LeastSquares::new(&self.variables, &self.response)
    }

    /// A variable's residual, by projecting it in the space of the samples.
    fn residual(&self, members: &[usize], variable: usize) -> Residual {
        let model = Mat::from_fn(40, members.len(), |i, j| self.x[(i, members[j])]);
        let gram = model.transpose() * &model;
        let left = self.x.col(variable)
            - &model * gram.partial_piv_lu().solve(model.transpose() * self.x.col(variable));
        Residual { variance: left.squared_norm_l2(), covariance: left.transpose() * self.y.col(0) }
    }
}

fn factor_of(matrix: &Mat<f64>) -> Cholesky {
    let mut factor = Cholesky::new();
    (0..matrix.ncols())
        .for_each(|j| factor.append(&matrix.col_as_slice(j)[..j], matrix[(j, j)]).unwrap());
    factor
}

fn assert_factors(factor: &Cholesky, matrix: &Mat<f64>) {
    let expected = matrix.llt(faer::Side::Lower).unwrap();
    assert_eq!(factor.order(), matrix.ncols());
    for i in 0..factor.order() {
        (0..=i).for_each(|j| {
            assert_abs_diff_eq!(factor.row(i)[j], expected.L()[(i, j)], epsilon = 1e-9)
        });
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn cholesky_changes_equal_factoring_afresh(seed: u64, size in 2..24usize, gone in 0..24usize) {
        let data = Data::new(seed, size, 1.0);
        let (matrix, vector) = (data.x.transpose() * &data.x, &data.response);
        let mut factor = factor_of(&matrix);
        assert_factors(&factor, &matrix);
        factor.update(vector);
        assert_factors(&factor, &Mat::from_fn(size, size, |i, j| matrix[(i, j)] + vector[i] * vector[j]));
        factor.downdate(vector).unwrap();
        assert_factors(&factor, &matrix);
        let before = factor.clone();
        prop_assert!(factor.downdate(&vec![2.0; size]).is_err());
        prop_assert!(factor.append(&vec![2.0; size], 1.0).is_err());
        prop_assert_eq!(&factor, &before);
        factor.delete(gone % size);
        let old = |i: usize| i + usize::from(i >= gone % size);
        assert_factors(&factor, &Mat::from_fn(size - 1, size - 1, |i, j| matrix[(old(i), old(j))]));
    }

    #[test]
    fn downdating_equals_dropping_the_samples(seed: u64, size in 1..70usize, dropped in 1..9usize) {
        let data = Data::new(seed, size, 1.0);
        let components = data.x.subrows(0, dropped).transpose().to_owned();
        let rest = data.x.subrows(dropped, 40 - dropped);
        let rescale: Vec<f64> = rest.col_iter().map(|column| 1.0 / column.norm_l2()).collect();
        let downdated = CrossProducts::downdated(data.variables.into(), components, rescale.clone());
        let reversed = downdated.select(&(0..size).rev().collect::<Vec<_>>());
        for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
            let expected = rest.col(i).transpose() * rest.col(j) * rescale[i] * rescale[j];
            assert_abs_diff_eq!(downdated.row(i).get(j), expected, epsilon = 1e-12);
            assert_abs_diff_eq!(reversed.row(size - 1 - i).get(size - 1 - j), expected, epsilon = 1e-12);
        }
    }

    #[test]
    fn cross_products_are_the_same_however_they_are_held(seed: u64, size in 1..200usize) {
        let data = Data::new(seed, size, 1.0);
        let starved = CrossProducts::new(data.x.clone()).with_memory_limit(70 * CrossProducts::row_bytes(size));
        let mut streamed = StreamedProducts::new(size, size);
        for rows in [data.x.subrows(0, 17), data.x.subrows(17, 23)] {
            streamed.add(rows, rows);
        }
        let streamed = streamed.into_cross_products();
        for i in (0..size).rev().step_by(13) {
            let row: Vec<f64> = data.variables.row(i).tail(0).collect();
            prop_assert!(starved.row(i).tail(0).eq(row.iter().copied()));
            prop_assert!(Row::new(&row).tail(0).eq(row.iter().copied()));
            for (j, entry) in row.into_iter().enumerate() {
                let naive: f64 = data.x.col(i).iter().zip(data.x.col(j).iter()).map(|(a, b)| a * b).sum();
                assert_abs_diff_eq!(entry, naive, epsilon = 1e-14);
                assert_abs_diff_eq!(streamed.row(i).get(j), naive, epsilon = 1e-14);
            }
        }
    }

    #[test]
    fn the_screen_misses_nothing(seed: u64, size in 1..140usize, depth in 0..16usize, shared in 0.0..30.0f64) {
        let data = Data::new(seed, size, shared);
        let members: Vec<usize> = (0..size).rev().step_by(2).take(depth).collect();
        let merit: Vec<f64> = (0..size).map(|j| 1.0 + (j % 3) as f64 / 50.0).collect();
        let gains: Vec<f64> = (0..size).map(|j| data.residual(&members, j).gain()).collect();
        // A threshold that one candidate passes by a hair.
        let base = gains[seed as usize % size].min(1.0) * (1.0 - 1e-9) + 0.1 * merit[seed as usize % size];
        for arch in architectures() {
            let (mut fit, mut scans) = (Subset::new(data.problem()), vec![Scan::new(data.problem()).with_arch(arch)]);
            for &member in &members {
                fit.push(member);
                let mut next = Scan::new(data.problem());
                next.follow(scans.last().unwrap(), &fit);
                scans.push(next);
            }
            let mut found = Vec::new();
            Threshold::new(&merit).screen(&scans[members.len().saturating_sub(1)], &fit, (base, 0.1), &mut found);
            for j in (0..size).filter(|j| !members.contains(j)) {
                let (excess, listed) = (gains[j] - (base - 0.1 * merit[j]), found.contains(&(j as u32)));
                prop_assert!(listed || excess <= 0.0, "missed {j}");
                prop_assert!(!listed || excess > -0.01 || shared > 3.0, "listed {j} in vain");
            }
        }
    }

    #[test]
    fn passing_over_runs_changes_no_screen(seed: u64, shared in 0.0..2.0f64, base in 0.2..0.8f64) {
        let (data, merit) = (Data::new(seed, 700, shared), Vec::from_iter((0..700).map(|j| f64::from(j % 90) / 90.0)));
        let (threshold, mut fit) = (Threshold::new(&merit), Subset::new(data.problem()));
        let (mut parent, mut extremes) = (Scan::new(data.problem()), Extremes::default());
        fit.push(300);
        parent.follow(&Scan::new(data.problem()), &fit);
        for child in (0..700).step_by(37) {
            fit.set([300, child]);
            let (mut quick, mut whole) = (Vec::new(), Vec::new());
            threshold.screen_child((&parent, &mut extremes), &fit, (base, 0.1), &mut quick);
            threshold.screen(&parent, &fit, (base, 0.1), &mut whole);
            prop_assert_eq!(quick, whole);
        }
    }

    #[test]
    fn elementary_functions_equal_the_standard_ones(power in -590.0..700.0f64, near_one in 0.5..2.0f64) {
        for x in [power.exp(), near_one, 1.0, 2f64.sqrt()] {
            assert_relative_eq!(ln(x), x.ln(), max_relative = 1e-15, epsilon = 0.0);
            assert_relative_eq!(exp(x.ln()), x.ln().exp(), max_relative = 1e-15, epsilon = 0.0);
        }
        prop_assert_eq!([exp(-601.0), exp(-1e300), exp(f64::NEG_INFINITY)], [0.0; 3]);
    }

    #[test]
    fn odds_follow_any_flips(
        seed: u64,
        size in 1..100usize,
        flips in prop::collection::vec(0..14usize, 0..60),
        samples in prop::sample::select(vec![8.0, 40.0, 1e3, 1e5]),
        shared in 0.0..10.0f64,
    ) {
        let data = Data::new(seed, size, shared);
        let likelihood = Likelihood::g_prior(samples, samples);
        let prior: Vec<f64> = (0..size).map(|j| if j == 20 { f64::NEG_INFINITY } else { -(j as f64) / 20.0 }).collect();
        for arch in architectures() {
            let mut rule = OddsRule::new(data.problem(), likelihood.power_law(), &prior).with_arch(arch);
            let (mut model, mut next) = (Odds::new(data.problem()), Odds::new(data.problem()));
            model.reset(&[], &mut rule, 0.5);
            for flip in &flips {
                next.flip_from(&model, flip % size, &mut rule, 0.5);
                std::mem::swap(&mut model, &mut next);
            }
            let (members, unexplained) = (model.fit().members().to_vec(), model.fit().unexplained());
            let mut sums = OddsSums::new(size);
            sums.add(&model, 0.5, 0.8, Some((2.0, 3.0)));
            let mut totals = [(); 3].map(|()| vec![0.0; size]);
            sums.drain_into(totals.each_mut().map(Vec::as_mut_slice));
            for j in 0..size {
                let [probability, coefficient, square] = totals.each_ref().map(|all| all[j]);
                let odds = f64::from(model.odds()[j]);
                if members.contains(&j) || j == 20 {
                    prop_assert!(odds == 0.0 && !model.doubtful().contains(&(j as u32)));
                    continue;
                }
                let exact = data.residual(&members, j);
                assert_abs_diff_eq!(model.exact_residual(j).gain(), exact.gain(), epsilon = 1e-9);
                if model.doubtful().contains(&(j as u32)) {
                    prop_assert_eq!(odds, 0.0);
                    continue;
                }
                let score = |size, left| likelihood.log_bayes_factor(size, left);
                let expected = score(1, unexplained - exact.gain()) - score(0, unexplained) + prior[j] + 0.5;
                assert_abs_diff_eq!(odds.ln(), expected, epsilon = 0.01);
                let (q, beta) = (0.5 * odds, exact.coefficient());
                assert_abs_diff_eq!(probability / q, 1.0, epsilon = 1e-5);
                assert_abs_diff_eq!(coefficient / q, 0.8 * beta, epsilon = 1e-2);
                assert_abs_diff_eq!(square / q / (2.0 * beta * beta + 3.0 / exact.variance), 1.0, epsilon = 1e-2);
            }
            let total: f64 = model.odds().iter().map(|&odds| f64::from(odds)).sum();
            prop_assert!((model.total() - total).abs() <= 1e-5 * total);
            prop_assert!(model.pick(0.37 * total).is_none_or(|j| model.odds()[j] > 0.0));
        }
    }

    #[test]
    fn brent_finds_the_top(top in -1.0..4.0f64, skew in 0.1..3.0f64) {
        let mut calls = 0;
        let found = maximize(|x| { calls += 1; skew * (x - top) - (skew * (x - top)).exp() }, 0.0..=3.0, 1e-6);
        assert_abs_diff_eq!(found.at, top.clamp(0.0, 3.0), epsilon = 2e-6);
        prop_assert!(calls < 30, "{calls} calls");
    }

    #[test]
    fn hyper_g_equals_its_integral(samples in 6..300usize, size in 0..40usize, left in 0.02..1.0f64, a in 2.5..4.0f64) {
        let (size, half) = (size.min(samples - 3), (samples as f64 - 1.0) / 2.0);
        // The g-prior's Bayes factor averaged over p(g) = (a − 2)/2 · (1 + g)^(−a/2), on a grid of ln g.
        let grid = (-3000..12_000).map(|step| (f64::from(step) / 100.0).exp());
        let (shrinkages, terms): (Vec<f64>, Vec<f64>) = grid
            .map(|g| (g / (1.0 + g), (half - (size as f64 + a) / 2.0) * g.ln_1p() - half * (g * left).ln_1p() + g.ln()))
            .unzip();
        let (total, likelihood) = (log_sum_exp(&terms), Likelihood::hyper_g(samples as f64, a));
        assert_abs_diff_eq!(likelihood.log_bayes_factor(size, left), total + ((a - 2.0) / 200.0).ln(), epsilon = 1e-8);
        let moment = |power| shrinkages.iter().zip(&terms).map(|(s, term)| s.powi(power) * (term - total).exp()).sum();
        assert_abs_diff_eq!(likelihood.shrinkage(size, left).mean, moment(1), epsilon = 1e-8);
        assert_abs_diff_eq!(likelihood.shrinkage(size, left).mean_square, moment(2), epsilon = 1e-8);
    }
}

#[test]
fn student_t_matches_closed_forms() {
    for t in [-30.0, -1.7, -0.01, 0.0, 0.4, 5.0f64] {
        assert_abs_diff_eq!(
            student_t_cdf(t, 1.0),
            0.5 + t.atan() / std::f64::consts::PI,
            epsilon = 1e-13
        );
        assert_abs_diff_eq!(
            student_t_cdf(t, 2.0),
            0.5 + t / (2.0 * (2.0 + t * t).sqrt()),
            epsilon = 1e-13
        );
        assert_abs_diff_eq!(
            student_t_cdf(t, 1e6),
            libm::erfc(-t / 2f64.sqrt()) / 2.0,
            epsilon = 1e-6
        );
    }
}

#[test]
fn a_large_offset_costs_no_digits() {
    let mut plain = [0.25, -1.5, 0.125, 3.0, 0.0, 0.5, 1.0].map(|value| value / 1024.0);
    let mut shifted = plain.map(|value| value + 1e9);
    assert_eq!(Scale::standardize(&mut plain).length(), Scale::standardize(&mut shifted).length());
    assert_eq!(plain, shifted);
    assert!(Scale::of(&[0.1 + 0.2, 0.3, 0.3]).is_constant());
}

#[test]
fn rows_of_a_wide_matrix_have_the_same_bits_alone_together_and_stored() {
    let (data, wanted) =
        (Data::new(1, 16_390, 1.0), Vec::from_iter((5..16_390).rev().step_by(400)));
    let [alone, together] =
        [(); 2].map(|()| CrossProducts::new(data.x.clone()).with_memory_limit(0));
    let rows = together.fetch_rows(wanted.iter().copied());
    assert_eq!(rows.len(), wanted.len());
    for &i in &wanted {
        let row = Vec::from_iter(together.row(i).tail(0));
        assert!(rows.iter().any(|held| std::ptr::eq(&**held, &*together.row(i))), "computed again");
        assert!(
            [&alone, &data.variables].iter().all(|it| it.row(i).tail(0).eq(row.iter().copied()))
        );
        for j in [0, 7, i, 16_383, 16_389] {
            assert_abs_diff_eq!(row[j], data.x.col(i).transpose() * data.x.col(j), epsilon = 1e-14);
        }
    }
}
