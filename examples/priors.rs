//! Runs fastBMA with and without prior knowledge of some edges.

use bma::assess::Assessor;
use bma::infer::FastBma;
use bma::simulate::Simulator;
use bma::{Inference, Priors};

fn main() -> bma::Result<()> {
    let simulated = Simulator::new(50).time_series(4, 11).run()?;
    let inference = Inference::new().method(FastBma::new()).min_probability(0.0);

    // As if a binding assay had found every second edge. The others keep the default prior.
    let bound = simulated.reference.edges().step_by(2);
    let priors = Priors::from_edges(bound.map(|(regulator, target)| (regulator, target, 0.3)))?;

    for (name, inference) in [("without", inference.clone()), ("with", inference.priors(priors))] {
        let network = inference.run(&simulated.expression)?;
        let assessment = Assessor::new().run(&network, &simulated.reference)?;
        println!("{name} priors: average precision {:.2}", assessment.average_precision);
    }
    Ok(())
}
