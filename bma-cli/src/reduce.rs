//! `bma reduce`.

use std::path::PathBuf;

use bma::reduce::{ReduceError, Reducer, Rescale, Ties};

use crate::output::Output;
use crate::reading::Reading;
use crate::settings::settings;
use crate::{Result, watch};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// An edge list from any tool: regulator, target and probability, with or without a header
    edges: PathBuf,
    /// Turn other scores into probabilities first: max, absolute or rank
    #[arg(long, value_name = "HOW")]
    rescale: Option<Rescale>,
    /// An equally probable path removes an edge too [default for a list with no weights]
    #[arg(long)]
    ties: bool,
    /// So does a path with at least 1 − T times the edge's probability
    #[arg(long, value_name = "T")]
    tolerance: Option<f64>,
    /// Edges under this probability stay, and no path uses them
    #[arg(long, value_name = "P")]
    floor: Option<f64>,
    /// Edges with at least this probability stay
    #[arg(long, value_name = "P")]
    protect: Option<f64>,
    /// Keep every line, and add a column that says whether the edge is redundant
    #[arg(long)]
    mark: bool,
    /// As --mark, with the better path and its probability
    #[arg(long, conflicts_with = "mark")]
    explain: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    reading: Reading,
}

pub(crate) fn run(arguments: &Arguments) -> Result {
    let destination = arguments.output.open()?;
    let list = arguments.reading.with("", |table| table.edge_list(&arguments.edges))?;
    let ties = if arguments.ties || !list.is_weighted() { Ties::Remove } else { Ties::Keep };
    let reducer: Reducer = settings! {
        ties: arguments.tolerance.map_or(ties, Ties::Within),
        rescale: arguments.rescale,
        floor: arguments.floor,
        protect: arguments.protect,
    }?;
    let reduction = reducer.run(list.scores()).map_err(|error| match &error {
        ReduceError::NotProbability { edge, remedy, .. } if let Some(line) = list.line(*edge) => {
            format!("{}, line {line}: {error} (--rescale {remedy})", arguments.edges.display())
        }
        _ => error.to_string(),
    })?;
    watch::say(&reduction);
    let kept = |edge: usize| reduction.verdicts()[edge].is_kept();
    let mark = |edge| if kept(edge) { "no" } else { "yes" };
    destination.write_table(list.delimiter(), |output| {
        if arguments.explain {
            let explanations = reduction.explanations();
            list.write_marked(output, ["redundant", "path", "path_probability"], |edge| {
                let found =
                    explanations.binary_search_by_key(&edge, |explanation| explanation.edge);
                let why = found.map(|at| {
                    (explanations[at].path.join(">"), explanations[at].path_probability.to_string())
                });
                let (path, probability) = why.unwrap_or_default();
                [mark(edge).to_owned(), path, probability]
            })
        } else if arguments.mark {
            list.write_marked(output, ["redundant"], |edge| [mark(edge)])
        } else {
            list.write_kept(output, kept)
        }
    })
}
