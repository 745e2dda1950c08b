//! The regressions that are made from the data.

use bma::bma_search::{CoefficientPrior, ModelPrior, Regression, Window};
use bma::faer::Mat;
use bma::infer::{Bmalr, FastBma, InferError, Transform};
use bma::{Control, Expression, Inference, Network, Priors, TimePoint};

use super::*;

fn fastbma() -> Inference {
    every_edge(FastBma::new().coefficient_prior(CoefficientPrior::SqrtN)).default_prior(0.1)
}

/// Checks one target's edges against a plain regression on the given columns.
fn assert_regression(network: &Network, target: &str, names: &[&str], x: &[Vec<f64>], y: &[f64]) {
    let regression =
        Regression::new().engine(Window::new()).coefficient_prior(CoefficientPrior::SqrtN);
    let x = Mat::from_fn(y.len(), x.len(), |i, j| x[j][i]);
    let fit = regression
        .model_prior(ModelPrior::Inclusion(0.1))
        .names(names.iter().copied())
        .fit(x.as_ref(), y);
    for estimate in fit.unwrap().estimates() {
        let edge = network.edge(&estimate.name, target);
        let found = edge.map_or([0.0; 2], |edge| [edge.probability, edge.effect]);
        approx::assert_abs_diff_eq!(
            found[..],
            [estimate.inclusion_probability, estimate.mean][..],
            epsilon = 1e-9
        );
    }
}

#[test]
fn a_series_is_regressed_on_its_own_previous_point_in_any_row_order() {
    let whole = series(6);
    // Series of unequal length, their rows shuffled.
    let rows: Vec<usize> =
        (0..60).map(|row| row * 7 % 60).filter(|row| ![11, 22, 23].contains(row)).collect();
    let values = columns(&whole);
    let pick =
        |gene: usize, rows: &[usize]| rows.iter().map(|&row| values[gene][row]).collect::<Vec<_>>();
    let points: Vec<TimePoint> =
        rows.iter().map(|&row| whole.time_points().unwrap()[row]).collect();
    let expression =
        Expression::from_columns(whole.genes(), (0..6).map(|gene| pick(gene, &rows)).collect());
    let expression = expression.unwrap().with_time_points(points).unwrap();
    let ends: Vec<usize> = rows.iter().copied().filter(|row| row % 12 > 0).collect();
    let starts: Vec<usize> = ends.iter().map(|row| row - 1).collect();

    // G6 is no regulator, but its own past is still a candidate.
    let network =
        fastbma().regulators(["G1", "G2", "G3"]).self_edges(true).run(&expression).unwrap();
    assert_regression(
        &network,
        "G6",
        &["G1", "G2", "G3", "G6"],
        &[0, 1, 2, 5].map(|g| pick(g, &starts)),
        &pick(5, &ends),
    );
    assert_regression(
        &network,
        "G2",
        &["G1", "G2", "G3"],
        &[0, 1, 2].map(|g| pick(g, &starts)),
        &pick(1, &ends),
    );
    assert!(fastbma().run(&expression).unwrap().edges().all(|edge| edge.regulator != edge.target));
}

#[test]
fn a_regulator_list_equals_priors_of_zero() {
    let expression = series(8);
    let others = ["G5", "G6", "G7", "G8"].into_iter();
    let zeros = others.flat_map(|from| {
        expression.genes().iter().filter(move |to| *to != from).map(move |to| (from, to, 0.0))
    });
    let zeros = Priors::from_edges(zeros).unwrap();
    for method in &methods()[1..] {
        let inference = every_edge(method.clone()).default_prior(0.2).self_edges(true);
        let listed =
            inference.clone().regulators(["G1", "G2", "G3", "G4"]).run(&expression).unwrap();
        assert!(
            distance(&listed, &inference.priors(zeros.clone()).run(&expression).unwrap()) < 1e-9
        );
    }
}

#[test]
fn the_residual_transform_centres_each_time_and_removes_the_own_past() {
    let expression = series(3);
    let centred = columns(&expression).into_iter().map(|values| {
        let mean = |time: usize| values.iter().skip(time).step_by(12).sum::<f64>() / 5.0;
        (0..60).map(|row| values[row] - mean(row % 12)).collect::<Vec<f64>>()
    });
    let part = |values: &[f64], skip: usize| {
        (0..60).filter(|row| row % 12 != skip).map(|row| values[row]).collect::<Vec<_>>()
    };
    let (starts, ends): (Vec<_>, Vec<_>) =
        centred.map(|values| (part(&values, 11), part(&values, 0))).unzip();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let slope = dot(&starts[2], &ends[2]) / dot(&starts[2], &starts[2]);
    let left: Vec<f64> =
        ends[2].iter().zip(&starts[2]).map(|(end, start)| end - slope * start).collect();
    let inference = fastbma().residuals(true).self_edges(true);
    assert_regression(
        &inference.run(&expression).unwrap(),
        "G3",
        &["G1", "G2", "G3"],
        &starts,
        &left,
    );

    let single = Simulator::new(3).time_series(1, 30).run().unwrap().expression;
    assert!(matches!(inference.run(&single), Err(InferError::NeedsReplicates)));
}

#[test]
fn a_knocked_out_sample_says_nothing_about_that_genes_regulators() {
    let plain = steady(6, 40);
    let marked = plain.clone().with_knockouts((0..5).map(|sample| ("G6", sample))).unwrap();
    let (values, network) = (columns(&plain), fastbma().run(&marked).unwrap());
    let rest: Vec<Vec<f64>> = values.iter().map(|column| column[5..].to_vec()).collect();
    assert_regression(&network, "G6", &["G1", "G2", "G3", "G4", "G5"], &rest[..5], &rest[5]);
    assert_regression(&network, "G1", &["G2", "G3", "G4", "G5", "G6"], &values[1..], &values[0]);
}

#[test]
fn a_covariate_takes_away_the_edges_that_it_causes() {
    let base = steady(8, 80);
    let batch: Vec<f64> = (0..80).map(|sample| f64::from(sample % 2)).collect();
    let shifted = |shift: f64| {
        let shifted = columns(&base)
            .into_iter()
            .map(|values| values.iter().zip(&batch).map(|(v, b)| v + shift * b).collect());
        remade(&base, base.genes(), shifted.collect())
    };
    for method in &methods()[1..] {
        let run = |data: Expression| every_edge(method.clone()).run(&data).unwrap();
        let [clean, adjusted] = [0.0, 50.0]
            .map(|shift| run(shifted(shift).with_covariate("batch", batch.clone()).unwrap()));
        assert!(distance(&clean, &adjusted) < 1e-7 && distance(&clean, &run(shifted(50.0))) > 0.3);
    }
}

#[test]
fn shuffling_the_genes_changes_nothing() {
    for (expression, method) in
        [steady(40, 30), series(20)].iter().flat_map(|data| methods().map(|method| (data, method)))
    {
        let (mut genes, mut values) = (expression.genes().to_vec(), columns(expression));
        genes.reverse();
        values.reverse();
        let inference = every_edge(method);
        assert_eq!(
            inference.run(&remade(expression, &genes, values)).unwrap(),
            inference.run(expression).unwrap()
        );
    }
}

#[test]
fn twins_share_and_constant_genes_are_listed() {
    let values = columns(&steady(12, 10));
    let (a, b) = (&values[0], &values[7]);
    let mut all =
        vec![a.clone(), a.clone(), a.iter().map(|v| 3.0 * v).collect(), vec![2.0; 10], b.clone()];
    all.push(a.iter().zip(b).map(|(a, b)| a + b).collect());
    all.extend(values[2..7].iter().chain(&values[8..]).cloned());
    let names = ["a", "twin", "triple", "flat", "b", "sum"].map(String::from).into_iter();
    let expression =
        Expression::from_columns(names.chain((0..9).map(|gene| format!("x{gene}"))), all).unwrap();
    for (method, tolerance) in methods().into_iter().zip([0.1, 1e-9, 1e-9]) {
        let (network, report) = every_edge(method).run_with(&expression, Control::new()).unwrap();
        assert_eq!(report.constant_genes, ["flat"]);
        let shares = ["a", "twin"].map(|regulator| probability(&network, regulator, "triple"));
        assert!((shares[0] - shares[1]).abs() < tolerance && shares[0] > 0.1, "{shares:?}");
        assert!(network.edges().all(|e| e.regulator != "flat"
            && e.target != "flat"
            && (e.log_odds + e.effect).is_finite()));
    }
    let cut = every_edge(FastBma::new()).top_candidates(1).run(&expression).unwrap();
    assert_eq!(cut.regulators_of("triple").count(), 2, "a tie at the cut stays together");
}

#[test]
fn one_candidate_or_none() {
    for (method, expression) in
        methods().into_iter().flat_map(|m| [(m.clone(), steady(5, 30)), (m, series(5))])
    {
        let inference = every_edge(method).regulators(["G1"]);
        let network = inference.run(&expression).unwrap();
        assert!(
            network.edges().len() > 0
                && network.edges().all(|edge| edge.regulator == "G1" && edge.target != "G1")
        );
        for values in [columns(&expression).swap_remove(0), vec![1.0; expression.sample_count()]] {
            let alone = remade(&expression, &["G1".into()], vec![values]);
            assert_eq!(inference.run(&alone).unwrap().edges().len(), 0);
        }
    }
}

#[test]
fn values_near_a_billion_give_the_same_network() {
    let base = steady(10, 40);
    let shifted = |offset: f64| {
        let on_grid = |values: Vec<f64>| {
            values.iter().map(|v| (v * 64.0).round() / 1048576.0 + offset).collect()
        };
        remade(&base, base.genes(), columns(&base).into_iter().map(on_grid).collect())
    };
    for method in methods() {
        let [small, large] = [0.0, 1e9].map(|offset| {
            every_edge(method.clone()).transform(Transform::None).run(&shifted(offset)).unwrap()
        });
        assert!(distance(&small, &large) < 1e-9);
    }
}

#[test]
fn priors_force_exclude_and_rank() {
    let expression = steady(12, 40);
    let strongest = fastbma()
        .run(&expression)
        .unwrap()
        .edges()
        .map(|e| (e.regulator.to_owned(), e.target.to_owned()))
        .next();
    let (from, to) = strongest.unwrap();
    let priors = Priors::from_edges([
        (&*from, &*to, 0.0),
        ("G11", "G12", 1.0),
        ("G10", "G9", 0.3),
        ("absent", "G1", 0.5),
    ])
    .unwrap();
    for method in methods() {
        let inference = every_edge(method).priors(priors.clone());
        let (network, report) = inference.run_with(&expression, Control::new()).unwrap();
        assert_eq!(
            (probability(&network, &from, &to), probability(&network, "G11", "G12")),
            (0.0, 1.0)
        );
        assert_eq!(report.unmatched_priors, ["absent"]);
        let ranked = inference
            .default_prior(0.2)
            .top_candidates(1)
            .priors_rank_only(true)
            .run(&expression)
            .unwrap();
        assert_eq!(
            ranked.regulators_of("G9").map(|edge| edge.regulator).collect::<Vec<_>>(),
            ["G10"]
        );
        assert!(probability(&ranked, "G11", "G12") < 0.99);
    }
    let error =
        every_edge(Bmalr::new().max_fan_in(1)).default_prior(1.0).run(&expression).unwrap_err();
    assert!(error.to_string().starts_with("target G1: 11 parents have prior 1"), "{error}");
}

#[test]
fn the_logarithm_has_a_rule_for_zeros_and_refuses_negative_values() {
    let (base, inference) = (steady(5, 30), every_edge(Bmalr::new()));
    let mut values = columns(&base);
    let half = values[1][1..].iter().fold(f64::MAX, |least, &value| least.min(value)) / 2.0;
    let mut logs: Vec<Vec<f64>> =
        values.iter().map(|column| column.iter().map(|value| value.ln()).collect()).collect();
    (values[1][0], logs[1][0]) = (0.0, half.ln());
    let by_hand = inference.run(&remade(&base, base.genes(), logs)).unwrap();
    let inference = inference.transform(Transform::Log);
    assert!(
        distance(&by_hand, &inference.run(&remade(&base, base.genes(), values.clone())).unwrap())
            < 1e-12
    );
    values[3][6] = -2.0;
    let error = inference.run(&remade(&base, base.genes(), values)).unwrap_err().to_string();
    assert!(error.starts_with("gene G4 is -2 in sample 7"), "{error}");
}
