//! The data of one regression.

use std::io::BufRead;
use std::path::Path;

use faer::Mat;

use super::error::{Fault, Place, ReadError, Result};
use super::table::words::{self, Words, is_missing, yes_or_no};
use super::table::{Grid, Table, source};
use super::{Missing, Role, Schema, TableReader};
use crate::expression::{DataError, keep_at};
use crate::names::first_repeat;

/// Text with more labels than this is a remark, not a factor.
const MOST_LABELS: usize = 50;

/// A response, its predictors and perhaps weights, from a table with a header. A column of text, or
/// of yes and no, gives a 0/1 predictor `column=label` for each label but the first.
///
/// ```
/// let text = "state,income,crime\nOhio,5.1,2.3\nUtah,4.8,1.9\n";
/// let table = bma::io::RegressionTable::from_reader(text.as_bytes(), "crime", None)?;
/// assert_eq!((table.names, table.response), (vec!["income".into()], vec![2.3, 1.9]));
/// # Ok::<(), bma::io::ReadError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RegressionTable {
    /// The predictors' names.
    pub names: Vec<String>,
    /// A row per observation and a column per predictor.
    pub predictors: Mat<f64>,
    /// The response.
    pub response: Vec<f64>,
    /// The weights, if a column was named for them.
    pub weights: Option<Vec<f64>>,
    /// The named columns that were left out: row names, remarks, and those dropped for their gaps.
    pub ignored: Vec<String>,
    /// The number of rows that were left out for missing values.
    pub dropped_rows: usize,
    /// How the table was read.
    pub schema: Schema,
    sources: Vec<Source>,
}

/// A column that gives predictors, with its labels if it has any.
#[derive(Clone, Debug, PartialEq)]
struct Source(String, Vec<String>);

/// One spelling for yes, and one for no, which sorts first.
fn label(text: &str) -> &str {
    yes_or_no(text).map_or(text, |yes| if yes { "yes" } else { "no" })
}

impl Source {
    fn of(grid: &Grid, column: usize, is_factor: bool) -> Self {
        let cells = if is_factor { grid.text(column) } else { Vec::new() };
        let labels: std::collections::BTreeSet<_> =
            cells.iter().filter(|it| !is_missing(it)).map(|it| label(it).to_owned()).collect();
        Self(grid.header.names[column].clone(), labels.into_iter().collect())
    }

    fn names(&self) -> Vec<String> {
        let Self(name, labels) = self;
        if labels.is_empty() {
            vec![name.clone()]
        } else {
            labels[1..].iter().map(|it| format!("{name}={it}")).collect()
        }
    }

    /// Its predictors, with NaN where a value is missing and `may_lack` allows that.
    fn values(&self, grid: &Grid, may_lack: bool) -> Result<Vec<Vec<f64>>> {
        let (Self(name, labels), column) = (self, find(&grid.header.names, &self.0)?);
        let code = |(row, number): (usize, f64)| {
            let text =
                (!labels.is_empty() || number.is_nan()).then(|| grid.spelled(row, column, number));
            let Some(text) = text else { return Ok(number) };
            let fault = match labels.iter().position(|it| it == label(&text)) {
                Some(code) => return Ok(code as f64),
                None if may_lack => return Ok(f64::NAN),
                None if labels.is_empty() || is_missing(&text) => {
                    Fault::MissingVariable { name: name.clone(), text: text.into() }
                }
                None => {
                    Fault::NotFound { what: "label", name: text.into(), available: labels.clone() }
                }
            };
            Err(fault.at(Place::cell(grid.lines[row], column)))
        };
        let codes: Vec<f64> = grid.values(column).enumerate().map(code).collect::<Result<_>>()?;
        let indicator = |level: usize| {
            codes
                .iter()
                .map(|&code| if code.is_nan() { code } else { f64::from(code == level as f64) })
                .collect()
        };
        Ok(if labels.is_empty() { vec![codes] } else { (1..labels.len()).map(indicator).collect() })
    }
}

impl TableReader {
    /// Reads what [`RegressionTable::read`] does. [`Missing::DropSamples`] leaves out rows and
    /// [`Missing::DropGenes`] columns; under either, or [`Missing::Impute`], so is a row with no response.
    pub fn regression(
        &self,
        path: impl AsRef<Path>,
        response: &str,
        weights: Option<&str>,
        missing: Missing,
    ) -> Result<RegressionTable, ReadError> {
        source::with_path(path.as_ref(), |input| {
            RegressionTable::new(input, self, (response, weights), missing)
        })
    }

    fn grid(&self, input: &mut dyn BufRead) -> Result<(Grid, Schema)> {
        let mut table = Table::open(input, self)?;
        let header = table.header(true);
        let schema = table.schema("regression table", &header);
        Ok((Grid::read(&mut table, header, false)?, schema))
    }
}

impl RegressionTable {
    /// Reads a file, or standard input for `-`.
    pub fn read(
        path: impl AsRef<Path>,
        response: &str,
        weights: Option<&str>,
    ) -> Result<Self, ReadError> {
        TableReader::new().regression(path, response, weights, Missing::Error)
    }

    /// Takes the named columns as the response and the weights, and the others as predictors.
    pub fn from_reader(
        mut input: impl BufRead,
        response: &str,
        weights: Option<&str>,
    ) -> Result<Self, ReadError> {
        Self::new(&mut input, &TableReader::new(), (response, weights), Missing::Error)
    }

    fn new(
        input: &mut dyn BufRead,
        options: &TableReader,
        (response, weights): (&str, Option<&str>),
        missing: Missing,
    ) -> Result<Self> {
        let (grid, mut schema) = options.grid(input)?;
        let (headings, may_lack) = (&grid.header.names, missing != Missing::Error);
        let (response, weights) =
            (find(headings, response)?, weights.map(|name| find(headings, name)).transpose()?);
        let (stated, mut sources, mut ignored) =
            (options.stated_columns(headings)?, Vec::new(), Vec::new());
        for column in
            (0..grid.width()).filter(|&c| c != response && Some(c) != weights && !grid.is_void(c))
        {
            let mut role = stated[column].unwrap_or_else(|| role_of(&grid, column));
            let source = Source::of(&grid, column, role == Role::Category);
            if missing == Missing::DropGenes && source.values(&grid, false).is_err() {
                role = Role::Unused;
            }
            schema.add("column", column, &source.0, role);
            match role {
                Role::Value | Role::Category if source.0.is_empty() => {
                    return Err(
                        Fault::Unnamed.at(Place { line: grid.header.line, column: Some(column) })
                    );
                }
                Role::Value | Role::Category => sources.push(source),
                _ => ignored.extend((!source.0.is_empty()).then_some(source.0)),
            }
        }
        let own = |column: usize| -> Result<Vec<f64>> {
            let factor = Source::of(&grid, column, grid.is_text(column));
            Ok(if factor.1.len() == 2 { factor } else { Source::of(&grid, column, false) }
                .values(&grid, may_lack)?
                .swap_remove(0))
        };
        let mut columns = sources
            .iter()
            .map(|source| source.values(&grid, may_lack))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let (mut response, mut weights) = (own(response)?, weights.map(own).transpose()?);
        let needed: Vec<_> = columns
            .iter()
            .filter(|_| missing == Missing::DropSamples)
            .chain([&response])
            .chain(&weights)
            .collect();
        let rows: Vec<usize> = (0..grid.lines.len())
            .filter(|&row| needed.iter().all(|values| !values[row].is_nan()))
            .collect();
        if columns.is_empty() {
            return Err(DataError::Empty { what: "columns besides the response" }.into());
        }
        for values in columns.iter_mut().chain([&mut response]).chain(&mut weights) {
            keep_at(values, &rows);
            let (sum, count) = values
                .iter()
                .filter(|x| !x.is_nan())
                .fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
            values.iter_mut().filter(|x| x.is_nan()).for_each(|x| *x = sum / f64::max(count, 1.0));
        }
        Ok(Self {
            names: sources.iter().flat_map(Source::names).collect(),
            predictors: Mat::from_fn(rows.len(), columns.len(), |row, column| columns[column][row]),
            dropped_rows: grid.lines.len() - rows.len(),
            response,
            weights,
            ignored,
            schema,
            sources,
        })
    }

    /// The positions of the predictor of this name, or of a factor's indicators.
    pub fn predictors_of(&self, name: &str) -> Vec<usize> {
        let is_named = |own: &str| {
            own == name || own.strip_prefix(name).is_some_and(|rest| rest.starts_with('='))
        };
        (0..self.names.len()).filter(|&at| is_named(&self.names[at])).collect()
    }

    /// Reads other rows with this table's predictors, to predict from, and their names if they have any.
    pub fn read_rows(
        &self,
        path: impl AsRef<Path>,
        options: &TableReader,
    ) -> Result<(Mat<f64>, Option<Vec<String>>), ReadError> {
        read_sources(path.as_ref(), &self.sources, options)
    }

    /// Reads the named columns of numbers of a file, in the order of the names.
    pub fn read_columns(
        path: impl AsRef<Path>,
        names: &[impl AsRef<str>],
    ) -> Result<Mat<f64>, ReadError> {
        let sources: Vec<_> =
            names.iter().map(|name| Source(name.as_ref().into(), Vec::new())).collect();
        Ok(read_sources(path.as_ref(), &sources, &TableReader::new())?.0)
    }
}

fn read_sources(
    path: &Path,
    sources: &[Source],
    options: &TableReader,
) -> Result<(Mat<f64>, Option<Vec<String>>)> {
    source::with_path(path, |input| {
        let grid = options.grid(input)?.0;
        let columns = sources
            .iter()
            .map(|source| source.values(&grid, false))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let is_names = |&c: &usize| {
            sources.iter().all(|it| !it.0.eq_ignore_ascii_case(&grid.header.names[c]))
                && role_of(&grid, c) == Role::SampleNames
        };
        let names = (0..grid.width()).find(is_names).map(|column| grid.text(column));
        Ok((
            Mat::from_fn(grid.lines.len(), columns.len(), |row, column| columns[column][row]),
            names,
        ))
    })
}

/// Outside genomics, `protein` and `cells` are measurements: numbers name rows only in the first
/// column, and only if each is different.
fn role_of(grid: &Grid, column: usize) -> Role {
    let name = &grid.header.names[column];
    let could_number = column == 0 && Words("id index unnamed0 sample").has(name);
    let is_words = grid.is_text(column) || grid.is_label(column) && !words::heads_names(name);
    match is_words || could_number {
        true if first_repeat(grid.text(column)).is_none() => Role::SampleNames,
        _ if !is_words => Role::Value,
        _ if (2..=MOST_LABELS.min(grid.lines.len() / 2))
            .contains(&Source::of(grid, column, true).1.len())
            && !name.is_empty() =>
        {
            Role::Category
        }
        _ => Role::Unused,
    }
}

/// The one column of exactly this name, or else of this name in another case.
fn find(names: &[String], name: &str) -> Result<usize> {
    let mut exact = (0..names.len()).filter(|&column| names[column] == name);
    match (exact.next(), exact.next()) {
        (Some(first), Some(second)) => {
            let [first, second] = [first, second].map(|column| format!("column {}", column + 1));
            Err(Fault::Duplicate { what: format!("column {name:?}"), first, second }.into())
        }
        (found, _) => Ok(found
            .or(names.iter().position(|other| other.eq_ignore_ascii_case(name)))
            .ok_or_else(|| Fault::no_column(name, names))?),
    }
}
