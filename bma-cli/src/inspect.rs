//! `bma inspect`.

use std::path::PathBuf;

use bma::io::{Kind, Missing, Role, Schema};
use clap::ValueEnum;

use crate::Result;
use crate::input::{Expected, Input};
use crate::output::Destination;
use crate::reading::Reading;

#[derive(Clone, Copy, ValueEnum)]
enum As {
    Expression,
    Genes,
    Edges,
    Priors,
    Known,
    Reference,
}

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// What to read the file as [default: what it looks like]
    #[arg(long = "as", value_enum, value_name = "KIND")]
    kind: Option<As>,
    /// Read it as a regression's table, with this response
    #[arg(long, value_name = "NAME", conflicts_with = "kind")]
    response: Option<String>,
    /// The genes that may regulate, which show which way round a table is
    #[arg(long, value_name = "FILE")]
    regulators: Option<PathBuf>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    reading: Reading,
}

fn show(schema: &Schema) -> Result {
    Destination::open("-".as_ref())?.write(|output| writeln!(output, "{schema}"))
}

pub(crate) fn run(Arguments { kind, response, regulators, input, reading }: &Arguments) -> Result {
    let (path, regulators) = (&input.files[0], reading.genes("regulators", regulators.as_deref())?);
    let guessed = match reading.table("")?.kind_of(path) {
        Kind::Genes => As::Genes,
        Kind::Edges => As::Edges,
        _ => As::Expression,
    };
    let (is_guess, kind) = (kind.is_none(), kind.unwrap_or(guessed));
    if matches!(kind, As::Expression) && response.is_none() {
        let expected = Expected { regulators: regulators.as_ref(), ..Expected::default() };
        return input.read(reading, &expected, show).map(drop);
    }
    if input.files.len() > 1 {
        return Err("only expression data can be inspected several files at a time".into());
    }
    show(&reading.with("", |mut table| {
        table.regulators = regulators.map(|list| list.names).unwrap_or_default();
        Ok(match (response, kind) {
            (Some(response), _) => table.regression(path, response, None, Missing::Impute)?.schema,
            (_, As::Genes) => table.genes(path, Role::Regulator)?.1,
            (_, As::Priors) => table.priors(path)?.1,
            (_, As::Known) => table.known(path)?.1,
            (_, As::Reference) => table.reference(path)?.1,
            _ => match table.scores(path) {
                Ok((_, schema)) => schema,
                Err(error) if is_guess => table.reference(path).map_err(|_| error)?.1,
                Err(error) => return Err(error),
            },
        })
    })?)
}
