//! The one table reader. It holds a table's first rows, from which its schema is found, and streams
//! the rest.

mod dialect;
mod grid;
mod rows;
pub(super) mod source;
pub(super) mod words;
#[cfg(feature = "xlsx")]
mod workbook;

use std::io::{BufRead, Cursor, Read};

use super::budget::Budget;
use super::error::{Fault, ReadError, Result};
use super::{Schema, TableReader};
pub(super) use dialect::{Dialect, Numbers, REMARKS};
pub(super) use grid::Grid;
pub(super) use rows::{Row, Rows};

pub(super) struct Table<'a> {
    /// The start of the text, and what follows it.
    pub(super) head: Vec<u8>,
    pub(super) rest: Box<dyn Read + 'a>,
    pub(super) dialect: Dialect,
    pub(super) budget: Budget,
}

/// A table's columns.
#[derive(Clone, Debug)]
pub(super) struct Header {
    /// A name for each column, empty where it has none.
    pub(super) names: Vec<String>,
    /// The header's line, if there is a header.
    pub(super) line: Option<usize>,
}

impl<'a> Table<'a> {
    pub(super) fn open(input: &'a mut dyn BufRead, options: &TableReader) -> Result<Self> {
        Self::new(source::text(input, options)?, options)
    }

    pub(super) fn new(mut rest: Box<dyn Read + 'a>, options: &TableReader) -> Result<Self> {
        let (budget, mut head) = (Budget::new(options.memory_budget), Vec::new());
        let dialect = Dialect::find(&mut rest, &mut head, options, budget.longest_line())?;
        Ok(Self { head, rest, dialect, budget })
    }

    /// The first row below any title. There always is one.
    pub(super) fn first(&self) -> &Row {
        &self.dialect.preview[self.dialect.titles]
    }

    /// Some of the rows that follow the first.
    pub(super) fn following(&self) -> &[Row] {
        &self.dialect.preview[self.dialect.titles + 1..]
    }

    /// Whether the first row is a header as R writes it, with no field above the row names.
    pub(super) fn has_short_header(&self) -> bool {
        let (first, extent) = (self.first(), self.first().extent());
        let longer = |row: &&Row| {
            row.extent() == extent + 1
                && row.len() > first.len()
                && self.number(row.get(0)).is_none_or(|name| name.fract() == 0.0)
        };
        2 * self.following().iter().filter(longer).count() > self.following().len()
    }

    /// Takes the first row as the header, or as data.
    pub(super) fn header(&self, is_there: bool) -> Header {
        let first = self.first();
        if !is_there {
            let width = self
                .following()
                .iter()
                .chain([first])
                .map(|row| row.extent().min(first.len()))
                .max();
            return Header { names: vec![String::new(); width.unwrap_or(0)], line: None };
        }
        let corner = self.has_short_header().then_some("");
        // An empty last heading is a stray separator, unless there is something under it.
        let is_filled = self.following().iter().all(|row| row.extent() == first.len());
        let width =
            if is_filled && !self.following().is_empty() { first.len() } else { first.extent() };
        let names = corner.into_iter().chain(first.fields().take(width)).map(String::from);
        Header { names: names.collect(), line: Some(first.line) }
    }

    /// The rows of the preview that are data under this header.
    pub(super) fn sample(&self, header: &Header) -> &[Row] {
        &self.dialect.preview[self.dialect.titles + usize::from(header.line.is_some())..]
    }

    /// The text above the data, and the end of the header within it.
    pub(super) fn above(&self, header: &Header) -> (&[u8], Option<usize>) {
        let end = self.sample(header).first().map_or(self.head.len(), |row| row.span.start);
        (&self.head[..end], header.line.map(|_| self.first().span.end))
    }

    /// Visits the data rows and their text, once. Each must have at least `needed` fields, and none
    /// past the header's, if that has any.
    pub(super) fn for_each_row(
        &mut self,
        header: &Header,
        needed: usize,
        mut visit: impl FnMut(&Row, &[u8], &mut Budget) -> Result<()>,
    ) -> Result<()> {
        let (start, line) = self
            .sample(header)
            .first()
            .map(|row| (row.span.start, row.line))
            .ok_or(Fault::HeaderOnly)?;
        let input = Cursor::new(&self.head[start..]).chain(&mut self.rest);
        let (mut rows, expected) = (
            Rows::new(input, self.dialect.delimiter, line, self.budget.longest_line()),
            header.names.len(),
        );
        while let Some((row, text)) = rows.next()? {
            let found = row.len();
            if found < needed || expected > 0 && found > expected && row.extent() > expected {
                if REMARKS.iter().any(|mark| text.starts_with(mark.as_bytes())) {
                    continue;
                }
                return Err(Fault::Ragged { expected, found }.on_line(row.line));
            }
            visit(row, text, &mut self.budget)?;
        }
        Ok(())
    }

    /// The finite number that a field holds, if it holds one.
    pub(super) fn number(&self, field: &str) -> Option<f64> {
        self.dialect.numbers.parse(field)
    }

    /// The error for a table that lacks the columns of its kind.
    pub(super) fn lacks(&self, expected: &'static str) -> ReadError {
        let found = self.first().fields().take(6).map(|name| format!("{name:.60?}")).collect();
        Fault::Columns { expected, found }.on_line(self.first().line)
    }

    /// A schema with the table's layout, and no roles yet.
    pub(super) fn schema(&self, format: &'static str, header: &Header) -> Schema {
        let settings = TableReader {
            delimiter: Some(self.dialect.delimiter.into()),
            decimal: Some(self.dialect.numbers.decimal),
            skip_lines: Some(self.first().line - 1),
            header: Some(header.line.is_some()),
            ..TableReader::new()
        };
        Schema { format, settings, parts: Vec::new() }
    }
}
