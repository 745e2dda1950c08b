//! Telling what kind of input a file is.

use std::path::Path;

use super::error::ReadError;
use super::table::words::{self, is_word};
use super::table::{Table, source};
use super::{Format, TableReader};

/// The kinds of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Expression data.
    Expression,
    /// A list of genes.
    Genes,
    /// A list of edges.
    Edges,
}

impl TableReader {
    /// What a file most likely is, from its first rows. A matrix of edges looks like expression.
    pub fn kind_of(&self, path: impl AsRef<Path>) -> Kind {
        let path = path.as_ref();
        if matches!(Format::from_path(path), Format::Sif | Format::Json) {
            return Kind::Edges;
        }
        let of_table = |input: &mut dyn std::io::BufRead| -> Result<_, ReadError> {
            let table = Table::open(input, self)?;
            let (names, last) =
                (table.header(true).names, table.following().last().unwrap_or(table.first()));
            let (words, is_long) = (
                last.fields().filter(|field| is_word(field)).count(),
                words::GENE.find(&names).and(words::VALUE.find(&names)).is_some(),
            );
            Ok(match names.len() - words.min(names.len()) {
                _ if words::REGULATOR.find(&names).and(words::TARGET.find(&names)).is_some() => {
                    Kind::Edges
                }
                0 if words == 1 && !names[0].contains(['|', ':']) => Kind::Genes,
                0 if words::GENE.find(&names).is_some() => Kind::Genes,
                0..=2 if words >= 2 && !is_long => Kind::Edges,
                _ => Kind::Expression,
            })
        };
        (!super::is_standard_stream(path))
            .then(|| source::with_path(path, of_table).ok())
            .flatten()
            .unwrap_or(Kind::Expression)
    }
}
