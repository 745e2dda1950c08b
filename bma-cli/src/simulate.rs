//! `bma simulate`.

use bma::simulate::Simulator;

use crate::Result;
use crate::cut::parse_probability;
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
    /// Knock out one regulator, each in turn, in this many of the samples or series
    #[arg(long, value_name = "N", default_value_t = 0)]
    knockouts: usize,
    /// The share of those in which the knock-out fails
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, requires = "knockouts")]
    escape: f64,
    /// The standard deviation of a measurement, in log2 units
    #[arg(long, value_name = "X", default_value_t = 0.2)]
    noise: f64,
    /// Report counts, with this mean for a typical gene, in samples of unequal depth
    #[arg(long, value_name = "MEAN")]
    counts: Option<f64>,
    /// The number of unlabelled batches
    #[arg(long, value_name = "N", default_value_t = 1)]
    batches: usize,
    /// How far a regulator's mRNA strays from its activity, in log2 units
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    activity: f64,
    /// The time between two points of a series; genes respond in 1 to 3
    #[arg(long, value_name = "N", default_value_t = 1, requires = "series")]
    interval: usize,
    /// Write the regulators here
    #[arg(long, value_name = "FILE")]
    list: Option<OutputPath>,
    /// The share of the regulators that this list lacks
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, requires = "list")]
    unlisted: f64,
    /// Write the true edges into some of the genes here, with their signs
    #[arg(long, value_name = "FILE")]
    known: Option<OutputPath>,
    /// The share of the genes whose regulators that file has
    #[arg(long, value_name = "SHARE", default_value_t = 0.5, requires = "known", value_parser = parse_probability)]
    annotated: f64,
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
    let list = arguments.list.as_deref().map(Destination::open).transpose()?;
    let known = arguments.known.as_deref().map(Destination::open).transpose()?;
    let simulator: Simulator = settings! {
        genes: arguments.genes,
        regulators: arguments.regulators,
        mean_in_degree: arguments.in_degree,
        runs: arguments.series.unwrap_or(arguments.samples),
        points: arguments.series.and(Some(arguments.points)),
        knockouts: arguments.knockouts,
        escape: arguments.escape,
        noise: arguments.noise,
        counts: arguments.counts,
        batches: arguments.batches,
        activity: arguments.activity,
        interval: arguments.interval,
        unlisted: arguments.unlisted,
        seed: arguments.seed,
    }?;
    let simulated = simulator.run()?;
    gold.into_iter()
        .try_for_each(|file| file.write_table(b'\t', |output| simulated.reference.write(output)))?;
    let edges = simulated.known(arguments.annotated);
    known.into_iter().try_for_each(|file| file.write_table(b'\t', |output| edges.write(output)))?;
    let names = simulated.regulators.join("\n");
    list.into_iter().try_for_each(|file| file.write(|output| writeln!(output, "{names}")))?;
    data.write_table(b'\t', |output| simulated.expression.write(output))
}
