//! What can go wrong.

use bma_core::internal::require;

/// Why parent sets could not be scored.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error(transparent)]
    Setting(#[from] bma_core::OutOfRange),
    /// An entry of a matrix is not what it must be.
    #[error(
        "entry ({row}, {column}) of the {matrix}, counted from 0, is {value}: it must be {range}"
    )]
    Entry {
        /// The matrix.
        matrix: &'static str,
        /// The entry's row.
        row: usize,
        /// Its column.
        column: usize,
        /// What it is.
        value: f64,
        /// What it may be.
        range: &'static str,
    },
    /// An input does not have one entry per variable.
    #[error("expected {expected} {what}, one per variable, and found {found}")]
    Length {
        /// What was counted.
        what: &'static str,
        /// The number of variables.
        expected: usize,
        /// The number given.
        found: usize,
    },
    /// A set names a variable twice, or one that does not exist.
    #[error("variable {0} is out of range or listed twice")]
    Variable(usize),
    /// A matrix is not positive definite.
    #[error("the scale matrix or the correlations are not positive definite")]
    NotPositiveDefinite,
    /// A target has more forced parents than a set may hold.
    #[error("{forced} parents have prior 1, but the max fan-in is {max_fan_in}")]
    TooManyForced {
        /// The number forced.
        forced: usize,
        /// The max fan-in.
        max_fan_in: usize,
    },
    /// M is to be the number of samples, which was not given.
    #[error("correlations do not tell the number of samples: give it as the effective sample size")]
    UnknownSamples,
    /// The run would take days.
    #[error(
        "{sets:.2e} parent sets for each of {targets} targets would take days: lower the max \
         fan-in, list fewer regulators, keep only each target's top candidates, or allow a long run"
    )]
    TooMuchWork {
        /// The parent sets per target.
        sets: f64,
        /// The number of targets.
        targets: usize,
    },
    /// The cancel flag was set.
    #[error("cancelled")]
    Cancelled,
}

impl From<bma_core::NotPositiveDefinite> for Error {
    fn from(_: bma_core::NotPositiveDefinite) -> Self {
        Self::NotPositiveDefinite
    }
}

pub(crate) fn check_sample_size(value: f64) -> Result<(), Error> {
    let valid = value > 0.0 && value <= 1e8;
    Ok(require(valid, "the effective sample size", "positive and at most 1e8", value)?)
}

pub(crate) fn check_length(what: &'static str, found: usize, expected: usize) -> Result<(), Error> {
    (found == expected).then_some(()).ok_or(Error::Length { what, expected, found })
}

/// Checks every entry with `valid(row, column, value)`.
pub(crate) fn check_entries(
    (matrix, range): (&'static str, &'static str),
    entries: faer::MatRef<'_, f64>,
    valid: impl Fn(usize, usize, f64) -> bool,
) -> Result<(), Error> {
    for (column, values) in entries.col_iter().enumerate() {
        if let Some((row, &value)) = values.iter().enumerate().find(|v| !valid(v.0, column, *v.1)) {
            return Err(Error::Entry { matrix, row, column, value, range });
        }
    }
    Ok(())
}

pub(crate) fn check_data(data: faer::MatRef<'_, f64>) -> Result<(), Error> {
    let samples = data.nrows() as f64;
    require(samples >= 2.0, "the number of samples", "at least 2", samples)?;
    let usable = |_, _, value: f64| value.abs() <= bma_core::MAX_MAGNITUDE;
    check_entries(("data", "finite and at most 1e100 in size"), data, usable)
}
