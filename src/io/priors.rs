//! Priors in files: a list of edges, a list of regulators, or a matrix.

use std::io::{self, BufRead, Write};
use std::path::Path;

use super::error::{Fault, ReadError, Result};
use super::pairs::{Pairs, has_header, holds_numbers};
use super::table::{Header, Row, Table};
use super::write::{self, TableWriter};
use super::{source, words};
use crate::priors::{Priors, PriorsBuilder};

impl Priors {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        source::with_path(path.as_ref(), |input| Self::from_reader(input))
    }

    /// Reads a list of regulator, target and probability; a list of regulator and probability; or
    /// a matrix with a row per regulator and a column per target.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        let table = Table::read(&mut input, None)?;
        let mut builder = PriorsBuilder::default();
        let mut add = |row: &Row, regulator: &str, target: Option<&str>, column| {
            let probability = table.required_number(row, column, "the prior")?;
            builder.add(regulator, target, probability).map_err(|error| row.fault(column, error))
        };
        let lacking =
            || table.lacks("regulator, target and probability, or a matrix of probabilities");
        match Shape::of(&table) {
            Shape::Matrix(header) => {
                let transposed = words::TARGET.has(&header.names[0]);
                if let Some(column) = header.names[1..].iter().position(String::is_empty) {
                    return Err(Fault::Unnamed
                        .at(super::error::Place::cell(table.first().line, column + 1)));
                }
                table.for_each_row(&header, header.names.len(), |row| {
                    let name = row.name(0)?;
                    header.names.iter().enumerate().skip(1).try_for_each(|(column, other)| {
                        let pair = if transposed { [other, name] } else { [name, other] };
                        add(row, pair[0], Some(pair[1]), column)
                    })
                })?;
            }
            Shape::Regulators(header, [name, value]) => {
                if !holds_numbers(table.sample(&header), value) && !table.sample(&header).is_empty()
                {
                    return Err(lacking());
                }
                table.for_each_row(&header, 2, |row| add(row, row.name(name)?, None, value))?;
            }
            Shape::Edges => {
                let pairs = Pairs::of(&table)?;
                let column = pairs.score(&table).ok_or_else(lacking)?;
                pairs.for_each(&table, |row, from, to| add(row, from, Some(to), column))?;
            }
        }
        Ok(builder.finish())
    }

    /// Writes a tab-separated list that [`Self::read`] gives back exactly.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        write::buffered(output, |output| {
            let mut table = TableWriter::new(output, b'\t');
            if self.regulators().len() > 0 {
                table.row(&["regulator", "probability"], &[])?;
                return self
                    .regulators()
                    .try_for_each(|(name, prior)| table.row(&[name], &[prior]));
            }
            table.row(&["regulator", "target", "probability"], &[])?;
            self.edges().try_for_each(|(from, to, prior)| table.row(&[from, to], &[prior]))
        })
    }
}

enum Shape {
    Edges,
    /// With the columns of the name and of the probability.
    Regulators(Header, [usize; 2]),
    Matrix(Header),
}

impl Shape {
    fn of(table: &Table) -> Self {
        let header = table.header();
        let (names, body) = (&header.names, table.following());
        let (regulator, value) = (words::REGULATOR.find(names), words::SCORE.find(names));
        let has_corner = names[0].is_empty();
        let is_numeric = (1..names.len()).all(|column| holds_numbers(body, column));
        let is_list = regulator.is_some() && words::TARGET.find(names).is_some();
        // Three columns of which the first row ends in a number are edges between numeric IDs.
        let starts_with_edge = names.len() == 3 && !has_corner && table.number(&names[2]).is_some();
        match (regulator, value) {
            _ if is_list => Self::Edges,
            (None, None) if words::TARGET.has(&names[0]) && is_numeric && names.len() > 1 => {
                Self::Matrix(header)
            }
            (Some(name), Some(value)) if names.len() == 2 + usize::from(has_corner) => {
                Self::Regulators(header, [name, value])
            }
            _ if names.len() == 2 && (!has_corner || value.is_some() || names[1] == "x") => {
                let header = if has_header(table) { header } else { table.no_header() };
                Self::Regulators(header, [0, 1])
            }
            (_, None) if is_numeric && !starts_with_edge && names.len() > 1 => Self::Matrix(header),
            _ => Self::Edges,
        }
    }
}
