//! `bma combine`.

use std::path::PathBuf;

use bma::Scores;

use crate::Result;
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Edge lists from any tools: regulator, target and score
    #[arg(num_args = 2.., required = true)]
    edges: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub(crate) fn run(arguments: &Arguments) -> Result {
    let destination = arguments.output.open()?;
    let lists: Vec<Scores> =
        arguments.edges.iter().map(Scores::read).collect::<std::result::Result<_, _>>()?;
    destination.write(|output| Scores::mean_rank(&lists).write(output))
}
