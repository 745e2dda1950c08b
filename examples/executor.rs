//! Runs an inference on another engine: here two workers that exchange only JSON with the caller.

use bma::infer::{Deliver, Executor, InferError, Plan, Round};
use bma::simulate::Simulator;
use bma::{Control, Inference};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// What a remote worker would do, with a plan made from its own copy of the data and settings.
fn work(plan: &Plan<'_>, order: &str) -> Result<String, Failure> {
    let (round, unit): (Round, usize) = serde_json::from_str(order)?;
    Ok(serde_json::to_string(&plan.run_unit(&round, unit, Control::new())?)?)
}

struct Workers<'a>([Plan<'a>; 2]);

impl Executor for Workers<'_> {
    fn execute(
        &mut self,
        _: &Plan<'_>,
        round: &Round,
        units: &[usize],
        _: Control<'_>,
        deliver: Deliver<'_>,
    ) -> Result<(), InferError> {
        for (&unit, worker) in units.iter().zip(self.0.iter().cycle()) {
            let call = || -> Result<_, Failure> {
                Ok(serde_json::from_str(&work(worker, &serde_json::to_string(&(round, unit))?)?)?)
            };
            deliver(call().map_err(|error| InferError::Executor(error.to_string()))?)?;
        }
        Ok(())
    }
}

fn main() -> bma::Result<()> {
    let (expression, inference) = (Simulator::new(40).run()?.expression, Inference::new());
    let plan = || inference.plan(&expression, Control::new());
    let (network, _) = plan()?.run(&mut Workers([plan()?, plan()?]), Control::new())?;
    println!(
        "{} edges; the same as on threads: {}",
        network.edges().len(),
        network == inference.run(&expression)?
    );
    Ok(())
}
