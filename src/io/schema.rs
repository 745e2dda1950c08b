//! How an input is read: what was found out about it, and what can be said about it instead.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::error::{Fault, ReadError};
use crate::names::examples;

/// What a column, or a row, stands for. It prints, and parses, as its name in lower case with hyphens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    /// One gene's values.
    Gene,
    /// One sample's values. Said outright, it keeps a sample that looks odd.
    Sample,
    /// The names by which the genes go.
    GeneNames,
    /// Other names by which they can be found.
    GeneIds,
    /// `Gene Expression`, or what else a feature is.
    FeatureType,
    /// The samples' names.
    SampleNames,
    /// The values of a long table, or a numeric variable of a regression.
    Value,
    /// The time within a series.
    Time,
    /// An order of cells; several such columns are lineages.
    Pseudotime,
    /// The name of the sample before this one in its series, if there is one.
    Predecessor,
    /// The time since that sample.
    Interval,
    /// Which series a sample belongs to; several such columns combine.
    Series,
    /// The genes that were knocked out or down.
    Perturbed,
    /// The genes that were over-expressed.
    Overexpressed,
    /// A covariate: numeric if its values are, else labels.
    Covariate,
    /// A covariate, or a variable of a regression, whose values are labels even if they are numbers.
    Category,
    /// The gene that regulates.
    Regulator,
    /// The gene that is regulated.
    Target,
    /// An edge's probability, grade or other score.
    Score,
    /// Whether a pair is an edge, or a listed gene counts.
    Label,
    /// Passed over.
    Unused,
    /// Whether a known edge activates or represses.
    Sign,
    /// The groups of samples to compare, such as cell types.
    Group,
}

/// Which way round a table is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Orientation {
    /// Each row is a gene or, in a matrix of edges, a regulator.
    #[serde(rename = "rows")]
    GenesInRows,
    /// Each column is.
    #[serde(rename = "columns")]
    GenesInColumns,
}

/// What separates a number from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// `1.5`. Said outright, it lets commas mark thousands.
    Point,
    /// `1,5`. Said outright, it lets points mark thousands.
    Comma,
}

/// Which scores of an edge list are the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Best {
    /// The highest.
    Highest,
    /// The largest of either sign, as among correlations.
    Absolute,
    /// The lowest, as among p-values, which become `−log₁₀ p`.
    Lowest,
}

fn name_of(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default().replace('"', "")
}

impl Role {
    pub(super) fn is_perturbation(self) -> bool {
        matches!(self, Self::Perturbed | Self::Overexpressed)
    }

    /// Whether it orders the samples.
    pub(super) fn is_clock(self) -> bool {
        matches!(self, Self::Time | Self::Pseudotime | Self::Predecessor)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&name_of(self))
    }
}

/// A column or a row, and its role.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Part {
    /// `column` or `row`; `obs` or `var` for what a single-cell file says of its cells and genes;
    /// `sheet column` in a sample sheet.
    pub kind: &'static str,
    /// Its heading, or else its number from 1.
    pub name: String,
    /// What it stands for.
    pub role: Role,
}

/// How an input is read. It prints in the words of [`TableReader::set`], which overrides each part.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Schema {
    /// The kind of input, such as `expression table` or `edge list`.
    pub format: &'static str,
    /// The settings that were found or given, but for the roles.
    pub settings: TableReader,
    /// The columns, and the rows that have a role.
    pub parts: Vec<Part>,
}

impl Schema {
    pub(super) fn add(&mut self, kind: &'static str, position: usize, name: &str, role: Role) {
        let name = if name.is_empty() { (position + 1).to_string() } else { name.into() };
        self.parts.push(Part { kind, name, role });
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let TableReader { delimiter, decimal, skip_lines, header, orientation, best, .. } =
            &self.settings;
        let delimiter = delimiter.map(|mark| {
            DELIMITERS.iter().find(|it| it.1 == mark).map_or(mark.into(), |it| it.0.into())
        });
        write!(f, "{:<14}{}", "format", self.format)?;
        for (key, value) in [
            ("delimiter", delimiter),
            ("decimal", decimal.as_ref().map(name_of)),
            ("skip-lines", skip_lines.as_ref().map(name_of)),
            ("header", header.as_ref().map(name_of)),
            ("orientation", orientation.as_ref().map(name_of)),
            ("best", best.as_ref().map(name_of)),
        ] {
            value.iter().try_for_each(|value| write!(f, "\n{key:<14}{value}"))?;
        }
        let mut groups = indexmap::IndexMap::<_, Vec<String>>::new();
        for part in &self.parts {
            groups
                .entry((part.role as u8, part.kind, part.role.to_string()))
                .or_default()
                .push(part.name.clone());
        }
        groups.sort_keys();
        groups.into_iter().try_for_each(|((_, kind, role), names)| match names.len() {
            1 => write!(f, "\n{role:<14}{kind} {}", names[0]),
            count @ 20.. => {
                write!(f, "\n{role:<14}{kind} {} ({count} in all)", examples(&names).join(", "))
            }
            _ => write!(f, "\n{role:<14}{kind} {}", names.join(", ")),
        })
    }
}

const DELIMITERS: [(&str, char); 5] =
    [("tab", '\t'), ("comma", ','), ("semicolon", ';'), ("space", ' '), ("\\t", '\t')];

/// Reads any kind of table. What is not set here is found from the table, and where that is not
/// certain the reader stops and asks.
///
/// ```
/// let reader = bma::io::TableReader::new().set("delimiter", "|")?.set("score", "z")?;
/// let (scores, schema) = reader.scores_from("a|b|n|z\nGAL4|GAL1|7|2.5\n".as_bytes())?;
/// assert_eq!(scores.edges().next(), Some(("GAL4", "GAL1", 2.5)));
/// println!("{schema}");
/// # Ok::<(), bma::io::ReadError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TableReader {
    /// One ASCII character. A space stands for any run of them.
    pub delimiter: Option<char>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The number of lines above the table.
    pub skip_lines: Option<usize>,
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// Which way round a matrix is.
    pub orientation: Option<Orientation>,
    /// Which scores are the best.
    pub best: Option<Best>,
    /// The sheet of a workbook, if not the first.
    pub sheet: Option<String>,
    /// Roles, each for a heading or for a column's number from 1.
    pub roles: Vec<(String, Role)>,
    /// The known regulators, which show which way round a matrix of edges is.
    pub regulators: Vec<String>,
    /// The bytes that reading may take; by default three quarters of the machine's.
    pub memory_budget: Option<usize>,
}

impl TableReader {
    /// A reader that finds everything from the table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a column, or a row, its role.
    #[must_use]
    pub fn role(mut self, name: impl Into<String>, role: Role) -> Self {
        self.roles.push((name.into(), role));
        self
    }

    /// Sets one part by name: `delimiter`, `decimal`, `skip-lines`, `header`, `orientation`, `best`,
    /// `sheet`, or any [`Role`] with a column as its value.
    pub fn set(mut self, key: &str, value: &str) -> Result<Self, ReadError> {
        fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
            let json = serde_json::from_str(text).unwrap_or_else(|_| text.to_lowercase().into());
            serde_json::from_value(json).map_err(|error| error.to_string())
        }
        let named = DELIMITERS.iter().find(|it| it.0.eq_ignore_ascii_case(value)).map(|it| it.1);
        let done = match key {
            "delimiter" => {
                named.map_or_else(|| parse(value), Ok).map(|it| self.delimiter = Some(it))
            }
            "decimal" => parse(value).map(|it| self.decimal = it),
            "skip-lines" => parse(value).map(|it| self.skip_lines = it),
            "header" => parse(value).map(|it| self.header = it),
            "orientation" => parse(value).map(|it| self.orientation = it),
            "best" => parse(value).map(|it| self.best = it),
            "sheet" => return Ok(Self { sheet: Some(value.into()), ..self }),
            role => parse(role).map(|role| self.roles.push((value.into(), role))),
        };
        done.map_err(|reason| Fault::Setting { setting: format!("{key}={value}"), reason })?;
        Ok(self)
    }

    /// The role that was said for each of these headings, and whether each of `self.roles` was
    /// found among them. `by_number` lets a number stand for a position.
    pub(super) fn stated(
        &self,
        names: &[String],
        by_number: bool,
    ) -> (Vec<Option<Role>>, Vec<bool>) {
        let mut roles = vec![None; names.len()];
        let state = |(wanted, role): &(String, Role)| {
            let is_exact = names.contains(wanted);
            let fits = |name: &String| {
                if is_exact { name == wanted } else { name.eq_ignore_ascii_case(wanted) }
            };
            let mut found: Vec<usize> = (0..names.len()).filter(|&at| fits(&names[at])).collect();
            let number = wanted
                .parse::<usize>()
                .ok()
                .filter(|at| by_number && (1..=names.len()).contains(at));
            found.extend(number.filter(|_| found.is_empty()).map(|number| number - 1));
            found.iter().for_each(|&at| roles[at] = Some(*role));
            !found.is_empty()
        };
        let found = self.roles.iter().map(state).collect();
        (roles, found)
    }

    /// As [`Self::stated`] for a table's columns, in which every role has to be found.
    pub(super) fn stated_columns(&self, names: &[String]) -> Result<Vec<Option<Role>>, ReadError> {
        let (roles, found) = self.stated(names, true);
        match found.iter().position(|found| !found) {
            Some(at) => Err(Fault::no_column(&self.roles[at].0, names).into()),
            None => Ok(roles),
        }
    }
}
