//! The error that every station's own error converts into.

/// Any failure of this crate, for callers that chain several stations with `?`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Values in memory do not make a valid data set.
    #[error(transparent)]
    Data(#[from] crate::DataError),
    /// A file could not be read.
    #[error(transparent)]
    Read(#[from] crate::io::ReadError),
    /// A file could not be written.
    #[error(transparent)]
    Write(#[from] crate::io::WriteError),
    /// A network could not be inferred.
    #[error(transparent)]
    Infer(#[from] crate::infer::InferError),
    /// Edges do not make a valid network.
    #[error(transparent)]
    Network(#[from] crate::NetworkError),
    /// Edges cannot be reduced.
    #[error(transparent)]
    Reduce(#[from] crate::reduce::ReduceError),
    /// A network cannot be judged.
    #[error(transparent)]
    Assess(#[from] crate::assess::AssessError),
    /// A simulation cannot run.
    #[error(transparent)]
    Simulate(#[from] crate::simulate::SimulateError),
    /// A figure cannot be drawn or saved.
    #[cfg(feature = "plot")]
    #[error(transparent)]
    Plot(#[from] crate::plot::PlotError),
    /// A writer failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// BMALR failed on a plain matrix.
    #[error(transparent)]
    Bmalr(#[from] bma_gauss::Error),
    /// A plain regression could not be averaged.
    #[error(transparent)]
    Regression(#[from] bma_search::Error),
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
