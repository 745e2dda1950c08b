//! Why inference can fail.

use std::path::PathBuf;

use bma_core::Control;

/// Why a network could not be inferred.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each field is")]
pub enum InferError {
    /// A list of names matches no gene.
    #[error(transparent)]
    Data(#[from] crate::expression::DataError),
    /// A setting is out of range.
    #[error(transparent)]
    Setting(#[from] bma_core::OutOfRange),
    /// Two settings do not go together, or one lacks what it needs.
    #[error("{0}")]
    Conflict(&'static str),
    /// Two experiments have the same values.
    #[error("experiments {first} and {second} have the same values, which would count twice")]
    SameExperiment { first: usize, second: usize },
    /// One of several experiments cannot be used.
    #[error("experiment {number}: {cause}")]
    Experiment { number: usize, cause: Box<InferError> },
    /// A regression needs a few rows.
    #[error(
        "too few samples: a regression needs {needed} {rows}, and one more per covariate, but there are {found}"
    )]
    TooFewSamples { needed: usize, rows: &'static str, found: usize },
    /// A value is too large to square.
    #[error("gene {gene} is {value:e} in sample {sample}: values must be at most 1e100 in size")]
    TooLarge { gene: String, sample: usize, value: f64 },
    /// The square root or logarithm was asked of a negative value.
    #[error(
        "gene {gene} is {value} in sample {sample}: the transform needs values that are not negative"
    )]
    Negative { gene: String, sample: usize, value: f64 },
    /// ScanBMA's transform subtracts each time's mean over series.
    #[error("the residual transform needs two or more time series with times in common")]
    NeedsReplicates,
    /// The job does not fit the memory budget.
    #[error(
        "the job needs at least {}, and the memory budget is {}: raise the budget, list \
         regulators or targets, or keep fewer edges with a higher minimum probability",
        in_units(*needed), in_units(*budget)
    )]
    Memory { needed: usize, budget: usize },
    /// The settings of the window or the sampler are out of range.
    #[error(transparent)]
    Search(bma_search::Error),
    /// The settings of BMALR are out of range, or its run would take days.
    #[error(transparent)]
    Bmalr(bma_gauss::Error),
    /// One target's regression failed.
    #[error("target {gene}: {cause}")]
    Target { gene: String, cause: Box<InferError> },
    /// Saved settings were learned with other regulators.
    #[error(
        "the learned settings do not have regulator {0}: they come from other data or regulators"
    )]
    OtherRegulators(String),
    /// A checkpoint could not be read or written.
    #[error("checkpoint {}: {cause}", path.display())]
    Checkpoint { path: PathBuf, cause: std::io::Error },
    /// An [`Executor`](crate::infer::Executor) failed, or did not deliver what it was asked for.
    #[error("{0}")]
    Executor(String),
    /// The cancel flag was set.
    #[error("cancelled")]
    Cancelled,
}

fn in_units(bytes: usize) -> impl std::fmt::Display {
    bytesize::ByteSize(bytes as u64).display().si()
}

impl From<bma_search::Error> for InferError {
    fn from(error: bma_search::Error) -> Self {
        if error == bma_search::Error::Cancelled { Self::Cancelled } else { Self::Search(error) }
    }
}

impl From<bma_gauss::Error> for InferError {
    fn from(error: bma_gauss::Error) -> Self {
        if error == bma_gauss::Error::Cancelled { Self::Cancelled } else { Self::Bmalr(error) }
    }
}

impl InferError {
    pub(crate) fn at(self, gene: &str) -> Self {
        match self {
            Self::Cancelled => self,
            cause => Self::Target { gene: gene.into(), cause: Box::new(cause) },
        }
    }
}

pub(crate) fn check_cancelled(control: Control<'_>) -> Result<(), InferError> {
    if control.is_cancelled() { Err(InferError::Cancelled) } else { Ok(()) }
}
