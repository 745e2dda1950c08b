//! What can be wrong with data in memory.

/// Why values in memory do not make a valid data set. Indices count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum DataError {
    /// There is nothing to work on.
    #[error("there are no {what}")]
    Empty { what: &'static str },
    /// A size is past the limit.
    #[error("{count} {what} are more than the limit of {limit}")]
    TooLarge { what: &'static str, count: u64, limit: u64 },
    /// Two things that must be equally long are not.
    #[error("expected {expected} {what}, found {found}")]
    Length { what: String, expected: usize, found: usize },
    /// An index points outside the data.
    #[error("{what} index {index} is out of range: there are {count}")]
    Index { what: &'static str, index: usize, count: usize },
    /// The offsets of a sparse matrix do not describe its values.
    #[error("the offsets of a sparse matrix must rise from 0 to the number of values")]
    Offsets,
    /// A gene's name is empty.
    #[error("the gene at index {index} has no name")]
    Unnamed { index: usize },
    /// A name occurs twice.
    #[error("{what} {name:?} occurs twice, at indices {first} and {second}")]
    DuplicateName { what: &'static str, name: String, first: usize, second: usize },
    /// A value is NaN or infinite.
    #[error("{name:?} is {value} in the sample at index {sample}")]
    NotFinite { name: String, sample: usize, value: f64 },
    /// Predecessors go round in a circle, or an interval is not positive.
    #[error("the sample at index {sample} is not later than its predecessors")]
    NotLater { sample: usize },
    /// A categorical covariate would need too many indicators.
    #[error("covariate {name:?} has {count} categories, more than the limit of {limit}")]
    TooManyCategories { name: String, count: usize, limit: usize },
    /// A gene is not in the data.
    #[error("gene {name:?} is not in the expression data")]
    UnknownGene { name: String },
    /// None of the names asked for is in the data.
    #[error(
        "none of the {what} ({}) is in the data ({}){}",
        wanted.join(", "),
        present.join(", "),
        hint.as_ref().map(|hint| format!(": {hint}")).unwrap_or_default()
    )]
    NoMatch { what: String, wanted: Vec<String>, present: Vec<String>, hint: Option<String> },
    /// Values to be normalised cannot be counts.
    #[error("only counts can be normalised, and gene {gene:?} has the value {value}")]
    NotCounts { gene: String, value: f64 },
    /// A prior is not a probability.
    #[error("the prior of {name} is {value}, outside [0, 1]")]
    PriorRange { name: String, value: f64 },
    /// A value is too large to square.
    #[error("gene {gene:?} has the value {value:e}: values must be at most 1e100 in size")]
    Huge { gene: String, value: f64 },
    /// The cancel flag was set.
    #[error("cancelled")]
    Cancelled,
    /// No regulator can be given an activity.
    #[error("no regulator has {least} or more targets in the data")]
    FewTargets { least: usize },
    /// A known edge's weight is negative, NaN or infinite.
    #[error("the weight of {name} is {value}, which is not a finite number of at least 0")]
    Weight { name: String, value: f64 },
    /// One edge or regulator has two different priors.
    #[error("{name} has two priors, {first} and {second}")]
    ConflictingPriors { name: String, first: f64, second: f64 },
}

impl DataError {
    pub(crate) fn check_length(
        what: impl std::fmt::Display,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if expected == found {
            return Ok(());
        }
        Err(Self::Length { what: what.to_string(), expected, found })
    }
}

impl From<crate::names::NoMatch> for DataError {
    fn from(crate::names::NoMatch { what, wanted, present, hint }: crate::names::NoMatch) -> Self {
        Self::NoMatch { what, wanted, present, hint }
    }
}
