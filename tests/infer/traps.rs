//! Data on which a regression is easily wrong, under the default settings.

use bma::infer::Transform;
use bma::io::ExpressionReader;
use bma::simulate::Simulator;
use bma::{Control, Values};
use rand::{RngExt, SeedableRng};
use rand_distr::{Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

fn noise(genes: usize, samples: usize, seed: u64) -> Vec<Vec<f64>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..genes).map(|_| (0..samples).map(|_| random.sample(StandardNormal)).collect()).collect()
}

fn data(values: &[Vec<f64>], scale: impl Fn(f64) -> f64) -> Expression {
    let scaled = values.iter().map(|gene| gene.iter().map(|&x| scale(x)).collect()).collect();
    Expression::from_columns((0..values.len()).map(|gene| format!("g{gene}")), scaled).unwrap()
}

/// Each of 96 genes follows one of the first 12.
fn network(samples: usize) -> Vec<Vec<f64>> {
    let mut values = noise(108, samples, 1);
    for gene in 12..108 {
        (0..samples).for_each(|at| values[gene][at] += 0.9 * values[gene % 12][at]);
    }
    values
}

/// The true and the false edges at 0.5 or more, out of the first `listed` genes.
fn found(expression: &Expression, listed: usize) -> (usize, usize) {
    let inference = Inference::new().method(Auto::new().steps(400)).min_probability(0.5);
    let network = inference.regulators(&expression.genes()[..listed]).run(expression).unwrap();
    let number = |name: &str| name[1..].parse::<usize>().unwrap();
    let right = network.edges().filter(|it| number(it.target) % 12 == number(it.regulator)).count();
    (right, network.edges().len() - right)
}

fn counts() -> Expression {
    let (mut values, mut random) = (noise(121, 400, 2), Xoshiro256PlusPlus::seed_from_u64(3));
    let depths = values.pop().unwrap();
    for (gene, values) in values.iter_mut().enumerate() {
        for (value, depth) in values.iter_mut().zip(&depths) {
            let mean = (gene as f64 / 25.0 - 2.5 + 0.6 * depth + 0.4 * *value).exp();
            *value = random.sample(Poisson::new(mean).unwrap());
        }
    }
    data(&values, |x| x)
}

#[test]
fn an_incomplete_list_costs_no_edges_and_no_trust() {
    let expression = data(&network(400), |x| x);
    for listed in [2, 9, 12] {
        assert!(matches!(found(&expression, listed), (right, ..=1) if right == 8 * listed));
    }
    let worth = |inference: Inference| {
        let report = inference.targets(["g20"]).run_with(&expression, Control::new()).unwrap().1;
        report.choices.unwrap().learned.effective_samples()
    };
    let quick = || Inference::new().method(Auto::new().steps(16));
    assert_eq!(worth(quick()), worth(quick().regulators(["g1", "g5"])));
}

#[test]
fn depth_and_batches_make_no_edges() {
    let mut batches = noise(150, 160, 4);
    for (values, shift) in batches.iter_mut().zip(&noise(1, 150, 5)[0]) {
        values[..70].iter_mut().for_each(|value| *value += 1.5 * shift);
    }
    for expression in [counts(), counts().normalize().unwrap(), data(&batches, |x| x + 9.0)] {
        let (right, wrong) = found(&expression, expression.genes().len());
        assert!(right + wrong <= 1, "{}", right + wrong);
    }
}

#[test]
fn each_kind_of_values_gets_its_scale() {
    let mut values = network(100);
    let logged = data(&values, |x| x + 9.0);
    values[50][7] = f64::NEG_INFINITY;
    let linear = data(&values, |x| (1.3 * x + 5.0).exp() - 0.01);
    let fractions = data(&network(100), |x| (0.5 + 0.05 * x).powi(2));
    for (expression, kind, transform) in [
        (&logged, Values::Log, Transform::None),
        (&linear, Values::Linear, Transform::Log),
        (&fractions, Values::Linear, Transform::SquareRoot),
        (&counts(), Values::Counts, Transform::Log1p),
        (&counts().normalize().unwrap(), Values::Log, Transform::None),
    ] {
        let inference = Inference::new().regulators(["g1"]);
        let report = inference.run_with(expression, Control::new()).unwrap().1;
        assert_eq!((report.values, report.transform), (Some(kind), transform));
    }
    assert!(found(&logged, 12).0 >= 94 && found(&linear, 12).0 >= 94);
    let said = Inference::new().regulators(["g1"]).values(Values::Log);
    assert_eq!(said.run_with(&linear, Control::new()).unwrap().1.transform, Transform::None);
}

#[test]
fn nothing_is_logged_twice() {
    let (logged, mut text) = (counts().normalize().unwrap(), Vec::new());
    logged.write(&mut text).unwrap();
    let read = |reader: ExpressionReader| reader.normalize(true).read_from(&text[..]).unwrap().0;
    assert_eq!(columns(&read(ExpressionReader::new())), columns(&logged));
    assert_ne!(columns(&read(ExpressionReader::new().values(Values::Linear))), columns(&logged));
}

#[test]
fn the_false_discovery_rate_holds_on_simulations() {
    let plain = Simulator::new(120).steady_states(300).seed(11);
    for simulator in [plain.clone(), plain.clone().counts(30.0), plain.batches(3)] {
        let simulated = simulator.run().unwrap();
        let inference = Inference::new().method(Auto::new().steps(1000));
        let network = inference.regulators(&simulated.regulators).run(&simulated.expression);
        let kept = network.unwrap().at_false_discovery_rate(0.1).unwrap();
        let is_true = |from, to| simulated.reference.edges().any(|edge| edge == (from, to));
        let right = kept.edges().filter(|edge| is_true(edge.regulator, edge.target)).count();
        assert!(right > 30 && right as f64 >= 0.85 * kept.edges().len() as f64, "{right}");
    }
}
