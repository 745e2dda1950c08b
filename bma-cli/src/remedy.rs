//! The options that answer the library's errors, which know nothing of a command line.

use bma::bma_gauss;
use bma::infer::InferError;
use bma::io::{Fault, ReadError};

use crate::Failure;

/// The error's message, with the options that would help.
pub(crate) fn explained(error: &Failure) -> String {
    let options = match (error.downcast_ref::<ReadError>(), error.downcast_ref()) {
        (Some(error), _) => for_reading(&error.fault),
        (_, Some(error)) => for_inference(error),
        _ => None,
    };
    options.map_or_else(|| error.to_string(), |options| format!("{error} ({options})"))
}

fn for_reading(fault: &Fault) -> Option<&'static str> {
    Some(match fault {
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
        InferError::Negative { .. } => "--transform",
        InferError::Bmalr(bma_gauss::Error::TooMuchWork { .. }) => {
            "--max-fan-in, --regulators, --top-candidates, --allow-long-run"
        }
        _ => return None,
    })
}
