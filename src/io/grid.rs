//! A table of numbers, with the columns that hold names set apart.

use super::error::{Fault, Place, Result};
use super::table::{Header, Table};
use super::words::{self, is_missing, is_word};
use crate::names::first_repeat;

/// Below this many rows, distinct whole numbers are too likely to be measurements.
const MIN_ROWS_FOR_NUMERIC_IDS: usize = 20;

pub(super) struct Grid<'a> {
    pub(super) table: &'a Table,
    pub(super) header: Header,
    /// Whether a last row of totals was left out.
    pub(super) has_totals: bool,
    pub(super) lines: Vec<usize>,
    pub(super) after_blank: Vec<bool>,
    /// Row by row; NaN where a cell holds no finite number.
    values: Vec<f64>,
    /// By column: whether any cell holds a number, and how many hold a word.
    has_number: Vec<bool>,
    word_counts: Vec<usize>,
    /// By column: the cells as text, where they may be needed as such.
    text: Vec<Option<Vec<String>>>,
}

impl<'a> Grid<'a> {
    /// `keep_text` picks, by their header, further columns whose text is wanted.
    pub(super) fn read(
        table: &'a Table,
        header: Header,
        keep_text: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let width = header.names.len();
        let starts_with_word = |c| table.sample(&header).first().is_some_and(|r| is_word(r.get(c)));
        let wanted = |c: usize| {
            let name = &header.names[c];
            c == 0 || starts_with_word(c) || heads_names(name) || keep_text(name)
        };
        let mut text: Vec<_> = (0..width).map(|c| wanted(c).then(Vec::new)).collect();
        let (mut has_number, mut word_counts) = (vec![false; width], vec![0; width]);
        let (mut values, mut lines, mut after_blank) = (Vec::new(), Vec::new(), Vec::new());
        let mut has_totals = false;
        table.for_each_row(&header, width, |row| {
            if words::TOTAL.has(row.get(0)) && table.is_last(row) {
                has_totals = true;
                return Ok(());
            }
            lines.push(row.line);
            after_blank.push(row.after_blank);
            for (column, field) in row.fields().take(width).enumerate() {
                let number = table.number(field);
                match number {
                    Some(_) => has_number[column] = true,
                    None => word_counts[column] += usize::from(is_word(field)),
                }
                values.push(number.unwrap_or(f64::NAN));
                if let Some(text) = &mut text[column] {
                    text.push(field.to_owned());
                }
            }
            Ok(())
        })?;
        if lines.is_empty() {
            return Err(Fault::HeaderOnly.into());
        }
        Ok(Self {
            table,
            header,
            has_totals,
            lines,
            after_blank,
            values,
            has_number,
            word_counts,
            text,
        })
    }

    pub(super) fn width(&self) -> usize {
        self.header.names.len()
    }

    pub(super) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width()..][..self.width()]
    }

    /// These columns' values, read in bands of rows that stay in the cache.
    pub(super) fn columns(&self, columns: &[usize]) -> Vec<Vec<f64>> {
        let mut result: Vec<_> =
            columns.iter().map(|_| Vec::with_capacity(self.lines.len())).collect();
        for band in self.values.chunks(32 * self.width()) {
            for (values, &column) in result.iter_mut().zip(columns) {
                values.extend(band[column..].iter().step_by(self.width()));
            }
        }
        result
    }

    pub(super) fn text(&self, column: usize) -> Option<&[String]> {
        self.text[column].as_deref()
    }

    pub(super) fn place(&self, row: usize, column: usize) -> Place {
        Place::cell(self.lines[row], column)
    }

    /// The text of these rows, which ascend. It costs another pass over the table.
    pub(super) fn rows_as_text(&self, rows: &[usize]) -> Result<Vec<Vec<String>>> {
        let mut found = Vec::new();
        if !rows.is_empty() {
            self.table.for_each_row(&self.header, self.width(), |row| {
                if rows.get(found.len()).is_some_and(|&next| self.lines[next] == row.line) {
                    found.push(row.fields().map(String::from).collect());
                }
                Ok(())
            })?;
        }
        Ok(found)
    }

    pub(super) fn cell_as_text(&self, row: usize, column: usize) -> Result<String> {
        Ok(self.rows_as_text(&[row])?.swap_remove(0).swap_remove(column))
    }

    /// Whether a column holds words and no number.
    pub(super) fn is_text(&self, column: usize) -> bool {
        !self.has_number[column] && self.word_counts[column] > 0
    }

    /// Whether a column has neither a name nor a value.
    pub(super) fn is_void(&self, column: usize) -> bool {
        self.header.names[column].is_empty() && !self.has_number[column] && !self.is_text(column)
    }

    /// Whether a column names or describes the rows instead of measuring them.
    pub(super) fn is_label(&self, column: usize) -> bool {
        let name = &self.header.names[column];
        let Some(text) = self.text(column) else { return self.is_text(column) };
        // `Id`, `protein` and `index` can be measurements, but names have no fractions.
        let is_whole = || {
            (0..text.len()).map(|row| self.row(row)[column]).all(|x| x.is_nan() || x.fract() == 0.0)
        };
        let is_corner = column == 0 && self.header.line.is_some() && name.is_empty();
        let is_dates = column == 0
            && !self.has_number[0]
            && !text.iter().any(|cell| is_missing(cell) || cell.contains(','));
        is_corner
            || is_dates
            || self.is_text(column)
            || 2 * self.word_counts[column] > text.len()
            || heads_names(name) && (column == 0 || column < 3 && is_whole())
    }

    /// Whether the first column looks like Entrez IDs: distinct whole numbers beside fractions.
    pub(super) fn starts_with_numeric_ids(&self) -> bool {
        let rows = || (0..self.lines.len()).map(|row| self.row(row));
        self.lines.len() >= MIN_ROWS_FOR_NUMERIC_IDS
            && self.text(0).into_iter().flatten().all(|id| id.parse::<u64>().is_ok())
            && first_repeat(rows().map(|row| row[0].to_bits())).is_none()
            && rows().flatten().any(|value| value.fract().abs() > 0.0)
    }

    /// A column's name, or its number if it has none.
    pub(super) fn describe(&self, column: usize) -> String {
        match self.header.names[column].as_str() {
            "" => format!("column {}", column + 1),
            name => format!("column {name:?}"),
        }
    }
}

pub(super) fn heads_names(name: &str) -> bool {
    [words::GENE, words::SAMPLE, words::NAME].iter().any(|words| words.has(name))
}
