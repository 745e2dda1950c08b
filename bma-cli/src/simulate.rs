//! `bma simulate`.

use bma::simulate::Simulator;

use crate::Result;
use crate::output::{Destination, Output, OutputPath};
use crate::settings::settings;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The number of genes
    #[arg(long, value_name = "N", default_value_t = 100)]
    genes: usize,
    /// How many of them may regulate [default: a fifth, at least 5]
    #[arg(long, value_name = "N")]
    regulators: Option<usize>,
    /// The mean number of regulators of a gene
    #[arg(long, value_name = "X", default_value_t = 2.0)]
    in_degree: f64,
    /// The number of steady states
    #[arg(long, value_name = "N", default_value_t = 100, conflicts_with = "series")]
    samples: usize,
    /// Simulate this many perturbed time series, not steady states
    #[arg(long, value_name = "N")]
    series: Option<usize>,
    /// The time points of each series
    #[arg(long, value_name = "N", default_value_t = 21, requires = "series")]
    points: usize,
    /// The standard deviation of a measurement, in log2 units
    #[arg(long, value_name = "X", default_value_t = 0.2)]
    noise: f64,
    /// The seed of the network and the data
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write the true edges here
    #[arg(long, value_name = "FILE")]
    gold: Option<OutputPath>,
    #[command(flatten)]
    output: Output,
}

pub(crate) fn run(arguments: &Arguments) -> Result {
    let (data, gold) =
        (arguments.output.open()?, arguments.gold.as_deref().map(Destination::open).transpose()?);
    let simulator: Simulator = settings! {
        genes: arguments.genes,
        regulators: arguments.regulators,
        mean_in_degree: arguments.in_degree,
        runs: arguments.series.unwrap_or(arguments.samples),
        points: arguments.series.and(Some(arguments.points)),
        noise: arguments.noise,
        seed: arguments.seed,
    }?;
    let simulated = simulator.run()?;
    gold.into_iter()
        .try_for_each(|file| file.write_table(b'\t', |output| simulated.reference.write(output)))?;
    data.write_table(b'\t', |output| simulated.expression.write(output))
}
