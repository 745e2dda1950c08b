//! The results of one regression, as tab-separated tables.

use std::io::{self, Write};

use bma_search::{Fit, Prediction};

use super::write::{TableWriter, buffered, digits};

/// Writes the columns `variable inclusion mean sd`. A last row for each [factor](Fit::factors) has
/// its overall inclusion probability alone.
pub fn write_estimates(output: impl Write, fit: &Fit) -> io::Result<()> {
    buffered(output, |output| {
        let mut table = TableWriter::new(output);
        table.row(&["variable", "inclusion", "mean", "sd"], &[])?;
        for row in fit.estimates() {
            table.row(
                &[&row.name],
                &[row.inclusion_probability, row.mean, row.standard_deviation],
            )?;
        }
        let mut buffer = zmij::Buffer::new();
        fit.factors().into_iter().try_for_each(|(name, inclusion)| {
            table.row(&[name, digits(&mut buffer, inclusion), "", ""], &[])
        })
    })
}

/// Writes the columns `mean sd lower upper`.
pub fn write_predictions(output: impl Write, predictions: &[Prediction]) -> io::Result<()> {
    super::write::table(
        output,
        &["mean", "sd", "lower", "upper"],
        predictions.iter().map(|row| ([], numbers(row))),
    )
}

/// Writes the columns `name mean sd lower upper`.
pub fn write_named_predictions(
    output: impl Write,
    names: &[String],
    predictions: &[Prediction],
) -> io::Result<()> {
    let rows = names.iter().zip(predictions).map(|(name, row)| ([name.as_str()], numbers(row)));
    super::write::table(output, &["name", "mean", "sd", "lower", "upper"], rows)
}

fn numbers(row: &Prediction) -> [f64; 4] {
    [row.mean, row.standard_deviation, row.lower, row.upper]
}
