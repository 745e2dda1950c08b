//! The error that every station's own error converts into.

/// Any failure of this crate, for callers that chain several stations with `?`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Values in memory do not make a valid data set.
    #[error(transparent)]
    Data(#[from] crate::DataError),
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
