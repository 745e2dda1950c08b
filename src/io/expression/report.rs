//! What a reader found, and what it did about it.

use std::fmt;

use crate::io::Orientation;
use crate::names::{Found, examples};

/// What [`ExpressionReader`](super::ExpressionReader) read. It displays as one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReadReport {
    /// The number of samples kept.
    pub samples: usize,
    /// The number of genes kept.
    pub genes: usize,
    /// The number of time series, if the data are any.
    pub series: Option<usize>,
    /// Which way round the table was, if the input was a matrix in a table.
    pub orientation: Option<Orientation>,
    /// One entry for each list of expected genes.
    pub found: Vec<Found>,
    /// Each sample's group, if a column was given that [role](crate::io::Role::Group).
    pub groups: Option<Vec<String>>,
    /// Whatever was left out, changed or added.
    pub notes: Vec<Note>,
}

/// Something that a reader did to the data.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note {
    /// This many rows above the table were passed over.
    Titles(usize),
    /// These columns or rows hold no measurements, and were passed over.
    Ignored(Vec<String>),
    /// These columns or rows describe the samples, and have no role.
    Unused(Vec<String>),
    /// The sample sheet's rows were taken in order, as one side has no names.
    ByPosition,
    /// The samples' names match the sheet's, but not exactly.
    Matched(Found),
    /// This many genes were found in the user's table of identifiers.
    Translated(usize),
    /// These samples were left out on request.
    LeftOut(Vec<String>),
    /// This many samples were left out for missing values.
    DroppedSamples(usize),
    /// These genes were left out for missing values.
    DroppedGenes(Vec<String>),
    /// This many values were imputed.
    Imputed(usize),
    /// Each of these names stood for several genes, which were merged.
    Merged(Vec<String>),
    /// These genes shared a symbol, so their IDs were appended.
    Renamed(Vec<String>),
    /// This many features, such as antibodies, are not genes and were left out.
    OtherFeatures(usize),
    /// The cells were ranked by pseudotime.
    Pseudotime,
    /// These columns became covariates.
    Covariates(Vec<String>),
    /// This many knock-outs were recorded.
    Knockouts(usize),
    /// The counts were normalised.
    Normalized,
    /// The values were not normalised, as they are logarithms.
    AlreadyLogged,
}

/// A number with its thousands set off.
struct Count(usize);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            ..1000 => write!(f, "{}", self.0),
            count => write!(f, "{},{:03}", Self(count / 1000), count % 1000),
        }
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", Count(count), if count == 1 { "" } else { "s" })
}

fn named(names: &[String], noun: &str) -> String {
    format!("{} ({})", counted(names.len(), noun), examples(names).join(", "))
}

impl fmt::Display for ReadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {}", counted(self.samples, "sample"), counted(self.genes, "gene"))?;
        if let Some(series) = self.series {
            write!(f, "; {} time series", Count(series))?;
        }
        self.found.iter().try_for_each(|found| write!(f, "; {found}"))?;
        if self.orientation == Some(Orientation::GenesInRows) {
            f.write_str("; genes in rows")?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "; {note}"))
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gaps = "with missing values";
        match self {
            Self::Titles(count) => write!(f, "skipped {} above the table", counted(*count, "row")),
            Self::Ignored(names) => write!(f, "ignored {}", names.join(", ")),
            Self::Unused(names) => write!(f, "unused: {}", names.join(", ")),
            Self::ByPosition => {
                f.write_str("the sheet is matched by position, as one side has no names")
            }
            Self::Matched(found) => found.fmt(f),
            Self::Translated(count) => {
                write!(f, "{} in the table of names", counted(*count, "gene"))
            }
            Self::LeftOut(samples) => write!(f, "left out {}", named(samples, "sample")),
            Self::DroppedSamples(count) => {
                write!(f, "dropped {} {gaps}", counted(*count, "sample"))
            }
            Self::DroppedGenes(genes) => write!(f, "dropped {} {gaps}", named(genes, "gene")),
            Self::Imputed(count) => write!(f, "imputed {}", counted(*count, "missing value")),
            Self::Merged(genes) => write!(f, "merged the duplicates of {}", named(genes, "gene")),
            Self::Renamed(genes) => write!(f, "added IDs to {}", named(genes, "shared symbol")),
            Self::OtherFeatures(count) => {
                write!(f, "left out {} other than genes", counted(*count, "feature"))
            }
            Self::Pseudotime => f.write_str("ordered by pseudotime"),
            Self::Covariates(names) => write!(f, "covariates: {}", names.join(", ")),
            Self::Knockouts(count) => f.write_str(&counted(*count, "perturbation")),
            Self::AlreadyLogged => f.write_str("not normalised, as the values are logged already"),
            Self::Normalized => {
                f.write_str("normalised to the median library size, then log(1 + x)")
            }
        }
    }
}
