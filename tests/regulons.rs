//! Regulons, and regulators' activities.

use approx::assert_relative_eq;
use bma::faer::Mat;
use bma::faer::linalg::solvers::DenseSolveCore;
use bma::regulons::{Activities, Activity, Regulons};
use bma::simulate::Simulator;
use bma::{Cut, Expression, KnownEdges, Matrix, Network, Values};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut text = Vec::new();
    write(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn regulators_rank_by_their_expected_number_of_targets() {
    let edges = [
        ("A", "x", 1.0),
        ("=B", "x", 0.75),
        ("=B", "y", 0.5),
        ("=B", "z", 0.25),
        ("C", "x", 0.25),
        ("C", "C", 1.0),
    ];
    let network = Network::from_edges(edges).unwrap();
    let regulons = Regulons::new(&network);
    let table = "regulator\texpected_targets\tsize\ttargets\n'=B\t1.50\t2\tx,y\nA\t1.00\t1\tx\nC\t0.25\t0\t\n";
    assert_eq!(written(|to| regulons.write(to)), table);
    let sets = "=B\texpected_targets=1.5\tx\ty\nA\texpected_targets=1.0\tx\n";
    assert_eq!(written(|to| regulons.write_gmt(to)), sets);

    let mut cut = Cut::default();
    cut.top_per_regulator = Some(1);
    let best = Regulons::with_cut(&network, &cut).unwrap();
    assert_eq!(best.iter().next().map(|it| (it.expected_targets, it.edges.len())), Some((1.5, 1)));
}

const GENES: usize = 14;
const REGULATORS: usize = 3;

/// The definition, with dense matrices: `values` has a column per sample, and `weights` one per regulator.
fn naive(values: &Mat<f64>, weights: &Mat<f64>) -> Mat<f64> {
    let fixed =
        Mat::from_fn(GENES, 2, |gene, at| if at == 0 { 1.0 } else { values.row(gene).sum() });
    let inverse = |matrix: Mat<f64>| matrix.partial_piv_lu().inverse();
    let outside = Mat::<f64>::identity(GENES, GENES)
        - &fixed * inverse(fixed.transpose() * &fixed) * fixed.transpose();
    let (all, given) = (values, weights);
    let variance =
        |gene: usize| all.row(gene).squared_norm_l2() - all.row(gene).sum().powi(2) / 5.0;
    let (values, weights) = (&outside * values, &outside * weights);
    let gram = weights.transpose() * &weights;
    let ridged =
        Mat::from_fn(REGULATORS, REGULATORS, |i, j| gram[(i, j)] * if i == j { 1.5 } else { 1.0 });
    let solver = inverse(ridged) * weights.transpose();
    let coefficients = &solver * &values;
    Mat::from_fn(values.ncols(), REGULATORS, |sample, regulator| {
        let noise = values.col(sample).norm_l2() / (GENES as f64 - 2.0).sqrt();
        let own: f64 =
            (0..GENES).map(|gene| given[(gene, regulator)].powi(2) * variance(gene)).sum();
        let usual = (0..GENES).map(variance).sum::<f64>() / GENES as f64;
        let noisiness = (5.0 * own / given.col(regulator).squared_norm_l2() / usual + 4.0) / 9.0;
        coefficients[(regulator, sample)]
            / (noise * noisiness.sqrt() * solver.row(regulator).norm_l2())
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn sparse_counts_score_as_the_dense_definition_says(
        counts in vec(prop_oneof![Just(0u32), 1u32..40], 5 * GENES),
        weights in vec(prop_oneof![Just(0.0), -3.0..3.0], REGULATORS * GENES),
    ) {
        // One sample has every gene, and another none of each, so that all vary.
        let count = |at: usize| match (at / GENES, at % GENES) {
            (0, _) => f64::from(counts[at] + 1),
            (sample, gene) if gene % 2 + 1 == sample => 0.0,
            (_, gene) => f64::from(counts[at] + u32::from(gene < 2)),
        };
        let weights = Mat::from_fn(GENES, REGULATORS, |gene, at| if gene == at { -1.0 } else { weights[at * GENES + gene] });
        let genes = Vec::from_iter((0..GENES).map(|gene| format!("G{gene}")));
        let edge = |at: usize| (format!("R{}", at / GENES), &genes[at % GENES], weights[(at % GENES, at / GENES)]);
        let network = KnownEdges::from_weights((0..REGULATORS * GENES).map(edge)).unwrap();

        let stored = Vec::from_iter((0..5 * GENES).filter(|&at| count(at) > 0.0));
        let offsets = Vec::from_iter((0..=5).map(|row| stored.partition_point(|at| at / GENES < row)));
        let (indices, values): (Vec<_>, Vec<_>) = stored.iter().map(|&at| (at % GENES, count(at))).unzip();
        let sparse = Expression::view(&genes, Matrix::csr((5, GENES), offsets, indices, values).unwrap()).unwrap();
        let found = Activity::new().min_targets(1).values(Values::Counts).run(&sparse, &network).unwrap();
        let logs = sparse.normalize().unwrap();
        let expected = naive(&Mat::from_fn(GENES, 5, |gene, sample| logs.values(gene)[sample]), &weights);
        prop_assert!((found.scores() - expected).norm_max() < 1e-8);
    }
}

#[test]
fn a_knocked_out_regulator_is_the_least_active_in_its_group() {
    let simulated = Simulator::new(300)
        .regulators(6)
        .steady_states(60)
        .knockouts(30)
        .counts(20.0)
        .run()
        .unwrap();
    let activities = Activities::new(&simulated.expression, &simulated.known(1.0)).unwrap();
    let groups = (0..60)
        .map(|sample| if sample < 30 { format!("G{}", sample % 6 + 1) } else { "WT".into() });
    let comparison = activities.compare(groups).unwrap();
    for group in &comparison.groups()[..6] {
        let least = *comparison.contrasts(group).last().unwrap();
        assert!(
            least.regulator == group && least.activity < -2.0 && least.q_value < 0.01,
            "{least:?}"
        );
    }
    let table = written(|to| activities.write(to));
    assert!(table.starts_with("sample\tG1\tG2\t") && table.lines().count() == 61);
    assert_eq!(written(|to| comparison.write(to)).lines().count(), 1 + 7 * 6);
    assert!(activities.compare(["same"; 60]).is_err() && activities.compare(["a", "b"]).is_err());
}

#[test]
fn regulons_of_unrelated_genes_score_as_standard_normals() {
    let noise = Simulator::new(1000).steady_states(100).noise(100.0).run().unwrap().expression;
    let edge = |at: usize| (format!("R{}", at % 20), &noise.genes()[at * 37 % 997]);
    let activities = Activities::new(&noise, &KnownEdges::from_pairs((0..1500).map(edge))).unwrap();
    assert_relative_eq!(activities.scores().squared_norm_l2() / 2000.0, 1.0, epsilon = 0.12);
}

#[test]
fn the_comparison_is_welchs_with_benjamini_and_hochbergs_adjustment() {
    let simulated = Simulator::new(60).regulators(3).steady_states(8).run().unwrap();
    let activities = Activities::new(&simulated.expression, &simulated.known(1.0)).unwrap();
    let comparison = activities.compare(["a", "a", "a", "b", "b", "c", "c", "c"]).unwrap();
    let mut contrasts = comparison.contrasts("a");
    for contrast in &contrasts {
        let (own, rest) = activities.of(contrast.regulator).unwrap().split_at(3);
        let [(a, error_a), (b, error_b)] = [own, rest].map(|side| {
            let (count, mean) = (side.len() as f64, side.iter().sum::<f64>() / side.len() as f64);
            (mean, side.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0) / count)
        });
        assert_relative_eq!(contrast.t, (a - b) / (error_a + error_b).sqrt(), epsilon = 1e-10);
    }
    contrasts.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
    let adjusted = (0..3).map(|rank| contrasts[rank].p_value * 3.0 / (rank + 1) as f64);
    assert_relative_eq!(contrasts[0].q_value, adjusted.fold(1.0, f64::min), epsilon = 1e-12);
}

#[test]
fn one_contrast_is_scored_as_it_is_and_too_few_targets_are_refused() {
    let changes = Expression::from_row_major(
        ["a", "b", "c", "d", "e", "f"],
        &[2.0, 1.5, -2.0, 0.1, -0.2, 0.0],
    )
    .unwrap();
    let network =
        KnownEdges::from_weights([("R", "a", 1.0), ("R", "b", 1.0), ("R", "c", -1.0)]).unwrap();
    assert!(Activities::new(&changes, &network).unwrap().of("r").unwrap()[0] > 2.0);
    let error = Activity::new().min_targets(4).run(&changes, &network).unwrap_err();
    assert!(error.to_string().contains("4 or more targets"));
}

#[test]
fn scoring_activities_can_be_cancelled() {
    let data = Simulator::new(30).steady_states(20).run().unwrap().expression;
    let known = KnownEdges::from_pairs(["G2", "G3", "G4"].map(|target| ("G1", target)));
    let run = |is_cancelled: bool| {
        let flag = is_cancelled.into();
        Activity::new().run_with(&data, &known, bma::Control::new().cancel_flag(&flag))
    };
    assert!(run(false).is_ok() && run(true).is_err_and(|it| it == bma::DataError::Cancelled));
}
