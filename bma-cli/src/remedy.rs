//! The options that answer the library's errors, which know nothing of a command line.

use std::fmt::Display;
use std::io;

use bma::assess::AssessError;
use bma::infer::InferError;
use bma::io::{Fault, ReadError, WriteError};
use bma::{DataError, bma_gauss};

use crate::Failure;

pub(crate) const FOR_UNUSED: &str = "to use a column, name it in --time, --series, --pseudotime, \
    --perturbed or --covariates; --read gene=COLUMN makes it a gene";

/// Why a command failed.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    /// With the options that would help.
    pub message: String,
    /// What kind of failure it is.
    pub cause: Cause,
}

/// A kind of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The data or the settings are at fault.
    Input,
    /// The job does not fit the memory budget.
    Memory,
    /// A file could not be read or written.
    System(io::ErrorKind),
}

impl Problem {
    fn new(error: impl ToString, options: Option<impl Display>, cause: Cause) -> Self {
        let error = error.to_string();
        let message =
            options.map_or_else(|| error.clone(), |options| format!("{error} ({options})"));
        Self { message, cause }
    }
}

impl From<Failure> for Problem {
    fn from(error: Failure) -> Self {
        let error = match error.downcast() {
            Ok(problem) => return *problem,
            Err(error) => error,
        };
        let options = match (error.downcast_ref(), error.downcast_ref()) {
            (Some(AssessError::FewSharedGenes { .. }), _) => Some("--gene-names, --gene-list"),
            (_, Some(error)) => for_inference(error),
            _ => None,
        };
        let cause = match (error.downcast_ref(), error.downcast_ref()) {
            (Some(InferError::Memory { .. }), _) => Cause::Memory,
            (Some(InferError::Checkpoint { cause, .. }), _)
            | (_, Some(WriteError { cause, .. })) => Cause::System(cause.kind()),
            _ => Cause::Input,
        };
        Self::new(error, options, cause)
    }
}

impl From<ReadError> for Problem {
    fn from(error: ReadError) -> Self {
        for_table(&error, "").into()
    }
}

impl From<clap::Error> for Problem {
    fn from(error: clap::Error) -> Self {
        let text = error.render().to_string();
        let lines = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
        Self { message: Vec::from_iter(lines.map(str::trim)).join(" "), cause: Cause::Input }
    }
}

/// An error in the table that the option `input` names, or for the main one if that is empty.
pub(crate) fn for_table(error: &ReadError, input: &str) -> Failure {
    let read = if input.is_empty() { "--read ".into() } else { format!("--read {input}:") };
    let options = match &*error.fault {
        Fault::Columns { .. }
        | Fault::NotANumber { .. }
        | Fault::Data(DataError::PriorRange { .. })
            if input == "priors" =>
        {
            Some(format!(
                "pairs, with or without signs, weights or grades, go in --known; {read}ROLE=COLUMN sets a role"
            ))
        }
        Fault::Unclear { .. } => Some(format!("{read}KEY=VALUE")),
        Fault::OddSamples(odd) => {
            let names = Vec::from_iter(odd.iter().map(|it| it.name.as_str())).join(",");
            Some(format!("--drop-samples {names:?}, or --keep-samples"))
        }
        Fault::Columns { .. } => {
            Some(format!("bma inspect shows the roles, and {read}ROLE=COLUMN sets one"))
        }
        fault => for_reading(fault).map(String::from),
    };
    let cause = match &*error.fault {
        Fault::Io(cause) => Cause::System(cause.kind()),
        Fault::Memory { .. } => Cause::Memory,
        _ => Cause::Input,
    };
    Problem::new(error, options, cause).into()
}

fn for_reading(fault: &Fault) -> Option<&'static str> {
    Some(match fault {
        Fault::Memory { .. } | Fault::LongLine { limit: ..32_000_000 } => "--memory",
        Fault::NeitherSide { .. } => "--gene-names",
        Fault::MissingVariable { .. } => "--missing drop-rows, drop-columns or impute",
        Fault::NoHeader => "--no-header",
        Fault::MissingValue { .. } => "--missing drop-samples, drop-genes or impute",
        Fault::MissingAnnotation { .. } => "--missing drop-samples",
        Fault::Orientation { .. } => "--genes rows or --genes columns",
        Fault::DuplicateGene { .. } => "--merge-duplicates",
        Fault::Inapplicable { option: "a sheet", .. } => "leave out --sheet",
        Fault::Inapplicable { option: "a layer", .. } => "leave out --layer",
        _ => return None,
    })
}

fn for_inference(error: &InferError) -> Option<&'static str> {
    Some(match error {
        InferError::Memory { .. } => "--memory, --regulators, --targets, --min-probability",
        InferError::TooFewSamples { rows, .. } if *rows != "samples" => "--series, --replicates",
        InferError::Negative { .. } => "--transform",
        InferError::Bmalr(bma_gauss::Error::TooMuchWork { .. }) => {
            "--max-fan-in, --regulators, --top-candidates, --allow-long-run"
        }
        _ => return None,
    })
}
