//! Infers a network from the bundled time series, and judges it against the true edges.
//!
//! The sample is simulated: `bma simulate --genes 30 --regulators 8 --series 10 --seed 1`.

use bma::assess::Assessor;
use bma::io::GeneList;
use bma::{Expression, Inference, Reference};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data");

fn main() -> bma::Result<()> {
    let expression = Expression::read(format!("{DATA}/timeseries.tsv"))?;
    let regulators = GeneList::read(format!("{DATA}/regulators.txt"))?.names;
    let network = Inference::new().regulators(&regulators).run(&expression)?;
    for edge in network.edges().take(10) {
        let verb = if edge.effect > 0.0 { "activates" } else { "represses" };
        println!("{} {verb} {}: {:.3}", edge.regulator, edge.target, edge.probability);
    }

    let truth = Reference::read(format!("{DATA}/edges.tsv"))?;
    println!("\n{}", Assessor::new().regulators(&regulators).run(&network, &truth)?);
    Ok(())
}
