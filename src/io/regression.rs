//! The data of one regression, and its results.

use std::io::{self, BufRead, Write};
use std::path::Path;

use bma_search::{Fit, Prediction};
use faer::Mat;

use super::error::{Fault, Place, ReadError, Result};
use super::grid::Grid;
use super::source;
use super::table::Table;
use super::write::{TableWriter, buffered, digits};
use crate::expression::DataError;
use crate::names::first_repeat;

/// A response, its predictors and perhaps weights, from a table with a header.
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
    /// The named columns that were left out because they hold text or row names.
    pub ignored: Vec<String>,
}

impl RegressionTable {
    /// Reads a file, or standard input for `-`.
    pub fn read(
        path: impl AsRef<Path>,
        response: &str,
        weights: Option<&str>,
    ) -> Result<Self, ReadError> {
        source::with_path(path.as_ref(), |input| Self::from_reader(input, response, weights))
    }

    /// Takes the named columns as the response and the weights, and every other column of numbers
    /// as a predictor.
    pub fn from_reader(
        mut input: impl BufRead,
        response: &str,
        weights: Option<&str>,
    ) -> Result<Self, ReadError> {
        let table = Table::read(&mut input, None)?;
        let grid = Grid::read(&table, table.header(), |_| false)?;
        let names = &grid.header.names;
        let response = find(names, response)?;
        let weights = weights.map(|name| find(names, name)).transpose()?;
        let is_other = |&c: &usize| c != response && Some(c) != weights && !grid.is_void(c);
        let (ignored, predictors): (Vec<_>, Vec<_>) =
            (0..names.len()).filter(is_other).partition(|&column| holds_names(&grid, column));
        if predictors.is_empty() {
            return Err(DataError::Empty { what: "columns of numbers besides the response" }.into());
        }
        check(&grid, predictors.iter().copied().chain([response]).chain(weights).collect())?;

        let values = |column| grid.columns(&[column]).swap_remove(0);
        let named = |columns: &[usize]| {
            columns.iter().map(|&c| names[c].clone()).filter(|name| !name.is_empty()).collect()
        };
        Ok(Self {
            names: named(&predictors),
            predictors: Mat::from_fn(grid.lines.len(), predictors.len(), |row, predictor| {
                grid.row(row)[predictors[predictor]]
            }),
            response: values(response),
            weights: weights.map(values),
            ignored: named(&ignored),
        })
    }

    /// Reads the named columns of a file, in the order of the names: the rows to predict from.
    pub fn read_columns(
        path: impl AsRef<Path>,
        names: &[impl AsRef<str>],
    ) -> Result<Mat<f64>, ReadError> {
        source::with_path(path.as_ref(), |mut input| {
            let table = Table::read(&mut input, None)?;
            let grid = Grid::read(&table, table.header(), |_| false)?;
            let columns = names.iter().map(|name| find(&grid.header.names, name.as_ref()));
            let columns: Vec<usize> = columns.collect::<Result<_>>()?;
            check(&grid, columns.clone())?;
            Ok(Mat::from_fn(grid.lines.len(), names.len(), |row, at| grid.row(row)[columns[at]]))
        })
    }
}

/// Writes a tab-separated table with the columns `variable inclusion mean sd`.
pub fn write_estimates(output: impl Write, fit: &Fit) -> io::Result<()> {
    buffered(output, |output| {
        let mut table = TableWriter::new(output, b'\t');
        table.row(&["variable", "inclusion", "mean", "sd"], &[])?;
        fit.estimates().iter().try_for_each(|row| {
            table.row(&[&row.name], &[row.inclusion_probability, row.mean, row.standard_deviation])
        })
    })
}

/// Writes a tab-separated table with the columns `mean sd lower upper`.
pub fn write_predictions(output: impl Write, predictions: &[Prediction]) -> io::Result<()> {
    buffered(output, |output| {
        let (mut table, mut buffer) = (TableWriter::new(output, b'\t'), zmij::Buffer::new());
        table.row(&["mean", "sd", "lower", "upper"], &[])?;
        predictions.iter().try_for_each(|row| {
            table.row(
                &[digits(&mut buffer, row.mean)],
                &[row.standard_deviation, row.lower, row.upper],
            )
        })
    })
}

/// Outside genomics, `protein` and `cells` are measurements: numbers name rows only in the first
/// column, and only if each is different.
fn holds_names(grid: &Grid<'_>, column: usize) -> bool {
    let name = &grid.header.names[column];
    let could_number =
        column == 0 && super::words::Words::new("id index unnamed0 sample").has(name);
    let is_unique = || grid.text(column).is_some_and(|text| first_repeat(text).is_none());
    let is_headed = super::grid::heads_names(name);
    grid.is_text(column) || grid.is_label(column) && (!is_headed || could_number && is_unique())
}

/// The column of exactly this name, or else of this name in another case.
fn find(names: &[String], name: &str) -> Result<usize> {
    let exact = names.iter().position(|other| other == name);
    exact.or_else(|| names.iter().position(|other| other.eq_ignore_ascii_case(name))).ok_or_else(
        || {
            let available =
                names.iter().filter(|name| !name.is_empty()).take(30).cloned().collect();
            Fault::NotFound { what: "column", name: name.into(), available }.into()
        },
    )
}

/// Checks that these columns have names of their own and a number in every row.
fn check(grid: &Grid<'_>, mut columns: Vec<usize>) -> Result<()> {
    columns.sort_unstable();
    let names = &grid.header.names;
    let place = |column| Place { line: grid.header.line, column: Some(column) };
    if let Some(&column) = columns.iter().find(|&&column| names[column].is_empty()) {
        return Err(Fault::Unnamed.at(place(column)));
    }
    if let Some((first, second)) = first_repeat(columns.iter().map(|&column| &names[column])) {
        let what = grid.describe(columns[first]);
        let [first, second] = [first, second].map(|at| place(columns[at]).to_string());
        return Err(Fault::Duplicate { what, first, second }.into());
    }
    for row in 0..grid.lines.len() {
        if let Some(&column) = columns.iter().find(|&&column| grid.row(row)[column].is_nan()) {
            let (name, text) = (format!("{:?}", names[column]), grid.cell_as_text(row, column)?);
            return Err(Fault::NotANumber { name, text }.at(grid.place(row, column)));
        }
    }
    Ok(())
}
