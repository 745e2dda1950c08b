//! Runs BMALR on steady states: for the whole network, then for one gene's best parent sets.

use bma::Inference;
use bma::faer::Mat;
use bma::infer::{Bmalr, Transform};
use bma::simulate::Simulator;

fn main() -> bma::Result<()> {
    let expression = Simulator::new(20).steady_states(150).run()?.expression;
    let bmalr = Bmalr::new().max_fan_in(3);

    let network =
        Inference::new().method(bmalr.clone()).transform(Transform::Log).run(&expression)?;
    for edge in network.edges().take(5) {
        println!("{} -> {} {:.3}", edge.regulator, edge.target, edge.probability);
    }

    let genes = expression.genes();
    let logs = Mat::from_fn(150, genes.len(), |sample, gene| expression.values(gene)[sample].ln());
    let parents = bmalr.best_sets(3).on_data(logs.as_ref())?;
    for set in &parents[19].best_sets {
        let names: Vec<&str> = set.parents.iter().map(|&parent| &*genes[parent]).collect();
        println!("parents of {}: {names:?} {:.3}", genes[19], set.probability);
    }
    Ok(())
}
