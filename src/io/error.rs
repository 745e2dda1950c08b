//! What can be wrong with a file, and where.

use std::fmt;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use crate::expression::{DataError, OddSample};

pub(super) type Result<T, E = ReadError> = std::result::Result<T, E>;

/// Why an input could not be read, and where.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct ReadError {
    /// The file, if the input was one.
    pub file: Option<PathBuf>,
    /// The line, from 1.
    pub line: Option<usize>,
    /// The column of the table, from 1.
    pub column: Option<usize>,
    /// The cause.
    pub fault: Box<Fault>,
}

/// The cause of a [`ReadError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Fault {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The values do not make a valid data set.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A gzip, xlsx, JSON, Matrix Market or h5ad file is damaged.
    #[error("not a valid {format} file: {reason}")]
    Malformed { format: &'static str, reason: String },
    /// The format needs a feature of this crate that is off.
    #[error("this build cannot read {0} files: turn on the `{0}` feature")]
    FeatureOff(&'static str),
    /// A format that is known, and not read.
    #[error("this is {format}, which is not read: {remedy}")]
    Foreign { format: String, remedy: &'static str },
    /// The input can be read in more than one way. Each answer is a `KEY=VALUE` for
    /// [`TableReader::set`](super::TableReader::set).
    #[error("{question}: set {}", answers.join(" or "))]
    Unclear { question: String, answers: Vec<String> },
    /// A part of a schema was set to something that it cannot be.
    #[error("cannot set {setting}: {reason}")]
    Setting { setting: String, reason: String },
    /// A line is past the limit, which is lower under a small memory budget.
    #[error("the line is longer than the limit of {}", ByteSize(*limit as u64).display().si())]
    LongLine { limit: usize },
    /// The values do not fit the memory budget.
    #[error("reading it takes more than the memory budget of {}", ByteSize(*budget as u64).display().si())]
    Memory { budget: usize },
    /// Some samples are nothing like the others.
    #[error("{}: leave out what is no sample, or say to keep it", Vec::from_iter(.0.iter().map(ToString::to_string)).join("; "))]
    OddSamples(Vec<OddSample>),
    /// The expected genes name neither the rows nor the columns.
    #[error("none of the {what} ({}) is among the rows ({}) or the columns ({})", wanted.join(", "), rows.join(", "), columns.join(", "))]
    NeitherSide { what: String, wanted: Vec<String>, rows: Vec<String>, columns: Vec<String> },
    /// A variable of a regression lacks a value.
    #[error("{name:?} {}: mend the file, or choose what to do with missing values", describe(text))]
    MissingVariable { name: String, text: String },
    /// The bytes are not text.
    #[error("not UTF-8 text: save the table as UTF-8, or as xlsx")]
    Encoding,
    /// There is nothing in the input.
    #[error("the input is empty")]
    Empty,
    /// There is nothing below the header.
    #[error("there is a header but no data below it")]
    HeaderOnly,
    /// The header looks like data.
    #[error("the first row holds numbers, not names: add a header, or say there is none")]
    NoHeader,
    /// A quoted field never ends.
    #[error("a quote opens here and never closes")]
    OpenQuote,
    /// A row is longer or shorter than the others.
    #[error("expected {expected} fields, found {found}")]
    Ragged { expected: usize, found: usize },
    /// A name is empty.
    #[error("a name is missing")]
    Unnamed,
    /// The table lacks a column that this kind of input needs.
    #[error("expected {expected}; the first row has {}", found.join(", "))]
    Columns { expected: &'static str, found: Vec<String> },
    /// A sheet, layer or column that was asked for is not there.
    #[error("there is no {what} {name:?}; there are: {}", listed(available))]
    NotFound { what: &'static str, name: String, available: Vec<String> },
    /// An option was set that this kind of input has no use for.
    #[error("{option} does not apply to {input}")]
    Inapplicable { option: &'static str, input: &'static str },
    /// A field that must be a finite number is not.
    #[error("{name} {}", describe(text))]
    NotANumber { name: String, text: String },
    /// An expression value is missing, infinite or text.
    #[error(
        "gene {gene:?} {} ({count} such in all): mend the file, or choose what to do with missing \
         values",
        describe(text)
    )]
    MissingValue { gene: String, text: String, count: usize },
    /// Nothing shows which way round the table is.
    #[error(
        "cannot tell whether the genes are the rows ({}) or the columns ({}): say which",
        rows.join(", "),
        columns.join(", ")
    )]
    Orientation { rows: Vec<String>, columns: Vec<String> },
    /// A gene occurs twice.
    #[error("gene {name:?} occurs twice, at {first} and at {second}: rename one, or merge them")]
    DuplicateGene { name: String, first: String, second: String },
    /// Something that must be unique occurs twice.
    #[error("{what} occurs twice, at {first} and at {second}")]
    Duplicate { what: String, first: String, second: String },
    /// No regression can be fitted.
    #[error("too few samples: {found}, and at least {needed} are needed")]
    TooFewSamples { found: usize, needed: usize },
    /// Times have different words, which are not all units.
    #[error(
        "cannot compare the times {:?} and {:?}: give all a unit such as min, h or d, or none",
        texts[0], texts[1]
    )]
    MixedTimes { texts: [String; 2] },
    /// A time is not a number with a unit or a prefix.
    #[error("{text:?} is no time: write it as in 90, 1.5 h or day 3")]
    NotATime { text: String },
    /// Predecessors go round in a circle.
    #[error("this sample is among its own predecessors")]
    Circle,
    /// A sample is no later than its predecessor.
    #[error("the time since the predecessor is {value}, which is not positive")]
    Interval { value: f64 },
    /// The sample sheet leaves samples out.
    #[error("the sample sheet lacks {count} of the samples: {}", examples.join(", "))]
    UnlistedSamples { count: usize, examples: Vec<String> },
    /// A sample lacks a time, series or covariate.
    #[error("{name:?} has no value: fill it in, or drop such samples")]
    MissingAnnotation { name: String },
    /// A score that must be a probability is not.
    #[error("the score {value} is not a probability")]
    NotAProbability { value: f64 },
    /// A reference marks a pair with something other than 0, 1 or a sign.
    #[error("a reference marks a pair with 1, 0 or a sign, not with {text:?}")]
    Label { text: String },
    /// A reference contradicts itself.
    #[error("{regulator} → {target} is listed both as an edge and as no edge")]
    Contradiction { regulator: String, target: String },
}

fn listed(names: &[String]) -> String {
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

fn describe(text: &str) -> String {
    let shown: String = text.chars().take(40).collect();
    if text.is_empty() {
        "has no value".into()
    } else if text.contains(',') && text.starts_with(|c: char| c.is_ascii_digit()) {
        format!("is {shown:?}, where the comma could mark decimals or thousands")
    } else {
        format!("is {shown:?}, not a finite number")
    }
}

impl Fault {
    pub(super) fn malformed(format: &'static str, reason: impl fmt::Display) -> Self {
        Self::Malformed { format, reason: reason.to_string() }
    }

    pub(super) fn unclear(
        question: impl Into<String>,
        answers: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self::Unclear {
            question: question.into(),
            answers: answers.into_iter().map(Into::into).collect(),
        }
    }

    pub(super) fn no_column(name: &str, names: &[String]) -> Self {
        let available = names.iter().filter(|name| !name.is_empty()).take(30).cloned().collect();
        Self::NotFound { what: "column", name: name.into(), available }
    }

    pub(super) fn on_line(self, line: usize) -> ReadError {
        self.at(Place::line(line))
    }

    pub(super) fn at(self, place: Place) -> ReadError {
        let column = place.column.map(|column| column + 1);
        ReadError { file: None, line: place.line, column, fault: Box::new(self) }
    }
}

/// A line (from 1), a column (from 0), both or neither.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    pub(super) line: Option<usize>,
    pub(super) column: Option<usize>,
}

impl Place {
    pub(super) fn line(line: usize) -> Self {
        Self { line: Some(line), column: None }
    }

    pub(super) fn cell(line: usize, column: usize) -> Self {
        Self { line: Some(line), column: Some(column) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!("line {line}"));
        let column = self.column.map(|column| format!("column {}", column + 1));
        f.write_str(&line.into_iter().chain(column).collect::<Vec<_>>().join(", "))
    }
}

impl<T: Into<Fault>> From<T> for ReadError {
    fn from(fault: T) -> Self {
        fault.into().at(Place::default())
    }
}

impl ReadError {
    /// Names the file, unless an inner reader has.
    pub(super) fn in_file(mut self, path: &Path) -> Self {
        self.file.get_or_insert_with(|| path.to_owned());
        self
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) if super::is_standard_stream(file) => f.write_str("standard input: ")?,
            Some(file) => write!(f, "{}: ", file.display())?,
            None => {}
        }
        if self.line.or(self.column).is_some() {
            let column = self.column.map(|column| column.saturating_sub(1));
            write!(f, "{}: ", Place { line: self.line, column })?;
        }
        self.fault.fmt(f)
    }
}
