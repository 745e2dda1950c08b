//! `bma regulons`.

use std::path::PathBuf;

use bma::regulons::Regulons;

use crate::cut::{Cuts, parse_probability};
use crate::output::{NOT_TEXT, Output};
use crate::reading::Reading;
use crate::{Result, watch};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A row per regulator: its expected number of targets, and its targets
    Tsv,
    /// Gene sets, for GSEA and its kin
    Gmt,
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A saved network, or any edge list with probabilities
    edges: PathBuf,
    /// Take the targets with at least this probability [default: 0.5, unless another cut is given]
    #[arg(long, value_name = "P", value_parser = parse_probability)]
    min_probability: Option<f64>,
    #[command(flatten)]
    cuts: Cuts,
    /// [default: by the extension, else tsv]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reading: Reading,
}

pub(crate) fn run(arguments: &Arguments) -> Result {
    arguments.output.refuse(&NOT_TEXT, "use .tsv, .csv or .gmt")?;
    arguments.output.refuse(&["json"], "use .tsv, .csv or .gmt")?;
    let destination = arguments.output.open()?;
    let network = arguments.reading.with("", |table| table.network(&arguments.edges))?;
    let (network, cut) = arguments.cuts.prepare(network, arguments.min_probability)?;
    let regulons = Regulons::with_cut(&network, &cut)?;
    let filled = regulons.iter().filter(|regulon| !regulon.edges.is_empty()).count();
    let (regulators, edges) = (regulons.iter().len(), regulons.network().edges().len());
    watch::say(format_args!("{filled} of {regulators} regulators have targets, {edges} in all"));
    let name = arguments.output.path.to_string_lossy().to_lowercase();
    let is_gmt = name.trim_end_matches(".gz").ends_with(".gmt");
    if arguments.format.map_or(is_gmt, |format| format == Format::Gmt) {
        destination.write(|output| regulons.write_gmt(output))
    } else {
        destination.write_table(b'\t', |output| regulons.write(output))
    }
}
