//! Inference through the library.

mod auto;
mod design;
mod experiments;
mod knockouts;
mod known;
mod perturbations;
mod scale;
mod shared;
mod time;
mod traps;
mod views;

use std::collections::BTreeMap;

use bma::infer::{Auto, Bmalr, FastBma};
use bma::simulate::Simulator;
use bma::{Expression, Inference, Method, Network};

fn methods() -> [Method; 3] {
    [Auto::new().steps(600).into(), FastBma::new().into(), Bmalr::new().into()]
}

fn every_edge(method: impl Into<Method>) -> Inference {
    Inference::new().method(method).min_probability(0.0)
}

fn steady(genes: usize, samples: usize) -> Expression {
    Simulator::new(genes).steady_states(samples).seed(1).run().unwrap().expression
}

fn series(genes: usize) -> Expression {
    Simulator::new(genes).time_series(5, 12).seed(2).run().unwrap().expression
}

fn columns(expression: &Expression) -> Vec<Vec<f64>> {
    (0..expression.genes().len()).map(|gene| expression.values(gene).into_owned()).collect()
}

/// The same samples with other values or genes.
fn remade(like: &Expression, genes: &[String], columns: Vec<Vec<f64>>) -> Expression {
    let expression = Expression::from_columns(genes, columns).unwrap();
    match like.time_points() {
        Some(points) => expression.with_time_points(points.to_vec()).unwrap(),
        None => expression,
    }
}

fn probability(network: &Network, regulator: &str, target: &str) -> f64 {
    network.edge(regulator, target).map_or(0.0, |edge| edge.probability)
}

/// The largest difference between the probabilities of any edge.
fn distance(a: &Network, b: &Network) -> f64 {
    let mut differences = BTreeMap::new();
    for (edge, sign) in a.edges().map(|edge| (edge, 1.0)).chain(b.edges().map(|edge| (edge, -1.0)))
    {
        *differences.entry((edge.regulator, edge.target)).or_insert(0.0) += sign * edge.probability;
    }
    assert!(!differences.is_empty());
    differences.into_values().map(f64::abs).fold(0.0, f64::max)
}
