//! The options that answer the library's errors, which know nothing of a command line.

use bma::assess::AssessError;
use bma::infer::InferError;
use bma::io::{Fault, ReadError};
use bma::{DataError, bma_gauss};

use crate::Failure;

pub(crate) const FOR_UNUSED: &str = "to use a column, name it in --time, --series, --pseudotime, \
    --perturbed, --covariates or, for activities, --by; --read gene=COLUMN makes it a gene";

/// The error's message, with the options that would help.
pub(crate) fn explained(error: &Failure) -> String {
    let options = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(AssessError::FewSharedGenes { .. }), _) => Some("--gene-names, --gene-list"),
        (_, Some(error)) => for_inference(error),
        _ => None,
    };
    options.map_or_else(|| error.to_string(), |options| format!("{error} ({options})"))
}

/// The same for the table that the option `input` names, or for the main one if that is empty.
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
    options.map_or_else(|| error.to_string(), |options| format!("{error} ({options})")).into()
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
