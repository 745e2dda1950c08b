//! `bma combine`.

use std::path::PathBuf;

use bma::Scores;

use crate::Result;
use crate::output::Output;
use crate::reading::Reading;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Edge lists from any tools: regulator, target and score
    #[arg(num_args = 2.., required = true)]
    edges: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reading: Reading,
}

pub(crate) fn run(arguments: &Arguments) -> Result {
    let destination = arguments.output.open()?;
    let read = |path| arguments.reading.with("", |table| Ok(table.scores(path)?.0));
    let lists: Vec<Scores> = arguments.edges.iter().map(read).collect::<Result<_>>()?;
    destination.write_table(b'\t', |output| Scores::mean_rank(&lists).write(output))
}
