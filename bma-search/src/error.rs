//! What can go wrong.

/// Why a regression could not be averaged.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error(transparent)]
    Setting(#[from] bma_core::OutOfRange),
    /// Two inputs disagree about a size.
    #[error("expected {expected} {what}, found {found}")]
    Length {
        /// What was counted.
        what: &'static str,
        /// The number that the other inputs call for.
        expected: usize,
        /// The number given.
        found: usize,
    },
    /// A value is not finite, or too large to square.
    #[error("{variable} is {value:e} in row {} (counting from 1): values must be finite and at most 1e100 in size", row + 1)]
    Value {
        /// The variable's name.
        variable: String,
        /// The row, from 0.
        row: usize,
        /// The value.
        value: f64,
    },
    /// A regression needs four observations.
    #[error("a regression needs at least 4 observations, and there are {0}")]
    TooFewSamples(usize),
    /// The response does not vary.
    #[error("the response is constant, so there is nothing to explain")]
    ConstantResponse,
    /// A forced variable does not exist.
    #[error("variable {index} is forced, but there are only {variables}, counted from 0")]
    NoSuchVariable {
        /// The index given.
        index: usize,
        /// The number of variables.
        variables: usize,
    },
    /// More variables are forced than a model may hold.
    #[error(
        "{forced} variables are forced, but a model may hold only {max_size}: the maximum size, or 3 fewer than the observations"
    )]
    TooManyForced {
        /// The number forced.
        forced: usize,
        /// The maximum size, or the number of observations less 3.
        max_size: usize,
    },
    /// Enumeration would take days.
    #[error("there are {0:.1e} models, too many to enumerate: sample them, or limit their size")]
    TooManyModels(f64),
    /// The cancel flag was set.
    #[error("cancelled")]
    Cancelled,
}

pub(crate) fn require_length(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::Length { what, expected, found }) }
}
