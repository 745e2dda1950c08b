//! Reference networks in files.

use std::io::{self, BufRead, Write};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::error::{Fault, ReadError};
use super::pairs::Pairs;
use super::source;
use super::table::Table;
use super::words::{self, is_missing, is_word};
use super::write::{self, TableWriter};
use crate::names::Numbering;
use crate::network::Reference;

impl Reference {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        source::with_path(path.as_ref(), |input| Self::from_reader(input))
    }

    /// Reads pairs of regulator and target. A further column may mark each with 1 or 0, or with a
    /// sign, which means that it is an edge. A pair that is listed again counts once.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        let table = Table::read(&mut input, None)?;
        let columns = Pairs::of(&table)?;
        let label = label_column(&table, &columns).map(|c| (c, columns.is_numeric(&table, c)));
        let (mut genes, mut seen, mut pairs) =
            (Numbering::default(), FxHashMap::default(), Vec::new());
        columns.for_each(&table, |row, regulator, target| {
            let is_edge = label.map_or(Ok(true), |(column, is_numeric)| {
                let text = row.get(column);
                let is_remark = !is_numeric && (is_word(text) || is_missing(text));
                (flag(&table, text).or(is_remark.then_some(true)))
                    .ok_or_else(|| row.fault(column, Fault::Label { text: text.into() }))
            })?;
            let pair = (genes.get_or_add(regulator), genes.get_or_add(target));
            match seen.insert(pair, is_edge) {
                None => pairs.push((pair.0, pair.1, is_edge)),
                Some(earlier) if earlier == is_edge => {}
                Some(_) => {
                    let (regulator, target) = (regulator.into(), target.into());
                    return Err(Fault::Contradiction { regulator, target }.on_line(row.line));
                }
            }
            Ok(())
        })?;
        Ok(Self { genes: genes.into_names(), pairs })
    }

    /// Writes `regulator target edge`, tab-separated, with 1 for an edge and 0 for none.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        write::buffered(output, |output| {
            let mut table = TableWriter::new(output, b'\t');
            table.row(&["regulator", "target", "edge"], &[])?;
            self.pairs()
                .try_for_each(|(from, to, is_edge)| table.row(&[from, to], &[is_edge.into()]))
        })
    }
}

/// Numbers under an unknown header may be years or counts of papers. Without a header they must
/// be labels, which catches a prediction that is given as the reference.
fn label_column(table: &Table, columns: &Pairs) -> Option<usize> {
    let sample = table.sample(&columns.header);
    let holds_flags = |&c: &usize| {
        2 * sample.iter().filter(|row| flag(table, row.get(c)).is_some()).count() > sample.len()
    };
    let must_be_flags = |&column: &usize| {
        let name = &columns.header.names[column];
        columns.is_numeric(table, column) && (name.is_empty() || name == "probability")
    };
    let others = || columns.others.iter().copied();
    let named = others()
        .find(|&column| words::LABEL.has(&columns.header.names[column]) && holds_flags(&column));
    named.or_else(|| others().find(must_be_flags)).or_else(|| others().find(holds_flags))
}

fn flag(table: &Table, text: &str) -> Option<bool> {
    let is_any = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    match table.number(text) {
        Some(number) => (number == 0.0 || number.abs() == 1.0).then_some(number != 0.0),
        None if is_any(&["false", "no"]) => Some(false),
        None => is_any(&["true", "yes", "+", "-", "−"]).then_some(true),
    }
}
