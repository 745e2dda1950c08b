//! `bma cut`, and the cuts that other commands share.

use std::path::PathBuf;

use bma::{Cut, Network};

use crate::output::NetworkOutput;
use crate::reading::Reading;
use crate::settings::settings;
use crate::{Made, Result, host, watch};

pub(crate) fn parse_probability(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("give a number from 0 to 1")
}

#[derive(clap::Args)]
pub(crate) struct Cuts {
    /// Remove the edges that a more probable path explains
    #[arg(long)]
    reduce: bool,
    /// Keep the best edges, up to this expected false discovery rate
    #[arg(long, value_name = "RATE", value_parser = parse_probability)]
    fdr: Option<f64>,
    /// Keep the best N edges
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Keep each regulator's best N edges
    #[arg(long, value_name = "N")]
    top_per_regulator: Option<usize>,
    /// Keep each target's best N edges
    #[arg(long, value_name = "N")]
    top_per_target: Option<usize>,
}

impl Cuts {
    /// The network, reduced if that was asked for, and the cut to apply to it.
    pub(crate) fn prepare(
        &self,
        network: Network,
        min_probability: Option<f64>,
    ) -> Result<(Network, Cut)> {
        let cut = settings! {
            min_probability: min_probability,
            fdr: self.fdr,
            top_per_target: self.top_per_target,
            top_per_regulator: self.top_per_regulator,
            top: self.top,
        }?;
        Ok((if self.reduce { network.reduce() } else { network }, cut))
    }

    pub(crate) fn apply(&self, network: Network, min_probability: Option<f64>) -> Result<Network> {
        let (network, cut) = self.prepare(network, min_probability)?;
        Ok(network.cut(&cut)?)
    }
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A saved network, or any edge list with probabilities
    edges: PathBuf,
    /// Keep only the edges that were not known; the other cuts then apply to those
    #[arg(long)]
    new: bool,
    /// Keep the edges with at least this probability
    #[arg(long, value_name = "P", value_parser = parse_probability)]
    min_probability: Option<f64>,
    #[command(flatten)]
    cuts: Cuts,
    #[command(flatten)]
    output: NetworkOutput,
    #[command(flatten)]
    reading: Reading,
}

pub(crate) fn run(arguments: &Arguments) -> Result {
    let destination = arguments.output.open()?;
    let whole = arguments.reading.with("", |table| table.network(&arguments.edges))?;
    let count = whole.edges().len();
    let network = match (arguments.new, whole.marks_known()) {
        (true, false) => return Err("--new needs a network that was inferred with --known".into()),
        (true, true) => whole.filter(|edge| !edge.known),
        (false, _) => whole,
    };
    let network = arguments.cuts.apply(network, arguments.min_probability)?;
    let (kept, rate) = (network.edges().len(), 100.0 * network.expected_false_discovery_rate());
    watch::say(format_args!(
        "{kept} of {count} edges kept; about {rate:.0}% of them are expected to be false"
    ));
    arguments.output.write(destination, &network)?;
    host::give(Made::Network(network.into(), None));
    Ok(())
}
