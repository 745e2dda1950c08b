//! Lists of regulators or targets.

use std::io::BufRead;
use std::path::Path;

use super::error::{Fault, ReadError};
use super::source;
use super::table::{Rows, Table};
use super::words::{self, Words};
use crate::names::Numbering;

const HEADINGS: Words = Words::new(
    "regulator regulators tfs transcriptionfactor transcriptionfactors target targets targetgene",
);
/// How far down a header may stand, below a title.
const HEADER_ROWS: usize = 6;

/// Gene names in the order of a file, each once.
///
/// ```
/// let list = bma::io::GeneList::from_reader("Regulator\nGAL4\nGAL80\n".as_bytes())?;
/// assert_eq!(list.names, ["GAL4", "GAL80"]);
/// # Ok::<(), bma::io::ReadError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GeneList {
    /// The names.
    pub names: Vec<String>,
}

impl GeneList {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        source::with_path(path.as_ref(), |input| Self::from_reader(input))
    }

    /// Reads a name per line, names on one line, or a column of a table: the one whose header says
    /// that it holds genes, or else the first after any row numbers.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        let table = Table::read(&mut input, None)?;
        let preview = &table.layout.preview;
        let heading = |(row, fields): (usize, &[String])| {
            let generic = || words::GENE.find(fields).or(words::NAME.find(fields));
            // `TF` is a gene too. R calls an unnamed column `x`, and pandas leaves the corner empty.
            let is_weak = |name: &String| name == "x" || name.eq_ignore_ascii_case("tf");
            let after_corner = || (fields.len() == 2 && fields[0].is_empty()).then_some(1);
            let weak =
                || fields.iter().position(is_weak).or_else(after_corner).filter(|_| row == 0);
            Some((row, HEADINGS.find(fields).or_else(generic).or_else(weak)?))
        };
        // A header word heads nothing if it recurs below, or if names stand directly above it.
        let is_header = |&(row, column): &(usize, usize)| {
            let recurs = preview[row + 1..]
                .iter()
                .any(|other| other.get(column) == preview[row].get(column));
            !recurs && (row <= table.layout.titles || preview[row].after_blank)
        };
        let top = preview.iter().take(HEADER_ROWS).map(|row| row.fields.as_slice());
        let header = top.enumerate().filter_map(heading).find(is_header);
        let body = &preview[header.map_or(0, |(row, _)| row + 1)..];
        let first = body.first().ok_or(Fault::HeaderOnly)?;
        let is_numbered =
            first.extent() > 1 && body.iter().zip(1..).all(|(row, n)| row.get(0) == n.to_string());
        let column = match header {
            Some((row, column)) => {
                column
                    + usize::from(
                        is_numbered && preview[row].extent() < first.extent() && column == 0,
                    )
            }
            None => usize::from(is_numbered && body.len() > 1),
        };

        let mut names = Numbering::default();
        let is_one_line = header.is_none() && body.len() == 1;
        let mut rows = Rows::new(&table.text, table.layout.delimiter, first.span.start, first.line);
        while let Some(row) = rows.next()? {
            let is_remark = table.text[row.span.clone()].starts_with('#');
            let wanted = row.fields().enumerate().filter(|&(c, _)| is_one_line || c == column);
            for (_, name) in wanted.filter(|(_, name)| !is_remark && !name.is_empty()) {
                names.get_or_add(name);
            }
        }
        if names.len() == 0 {
            return Err(Fault::HeaderOnly.into());
        }
        Ok(Self { names: names.into_names() })
    }
}
