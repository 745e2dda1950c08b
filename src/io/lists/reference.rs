//! Reference networks in files.

use std::io::{self, BufRead, Write};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::listed::{Input, Listed, with_edges};
use super::pairs::Wanted;
use crate::io::error::{Fault, ReadError, Result};
use crate::io::{Role, Schema, TableReader, write};
use crate::network::Reference;

impl TableReader {
    /// Reads what [`Reference::read`] does, and says how.
    pub fn reference(&self, path: impl AsRef<Path>) -> Result<(Reference, Schema), ReadError> {
        with_edges(path.as_ref(), |input| self.reference_of(input))
    }

    fn reference_of(&self, input: Input<'_>) -> Result<(Reference, Schema)> {
        let mut listed = Listed::read(input.open(self)?, self, Wanted::Label, false)?;
        let (mut seen, mut pairs) = (FxHashMap::default(), Vec::new());
        for (edge, &(from, to, label)) in listed.edges.iter().enumerate() {
            match seen.insert((from, to), label) {
                None => pairs.push((from, to, label != 0.0)),
                Some(earlier) if earlier == label => {}
                Some(_) => {
                    let [regulator, target] =
                        [from, to].map(|gene| listed.genes[gene as usize].clone());
                    return Err(Fault::Contradiction { regulator, target }.at(listed.place(edge)));
                }
            }
        }
        listed
            .schema
            .parts
            .iter_mut()
            .filter(|part| part.role == Role::Score)
            .for_each(|part| part.role = Role::Label);
        Ok((Reference { genes: listed.genes, pairs }, listed.schema))
    }
}

impl Reference {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Ok(TableReader::new().reference(path)?.0)
    }

    /// Reads pairs of regulator and target, or a matrix. A further column may mark each with 1 or 0,
    /// or with a sign, which means that it is an edge. A pair that is listed again counts once.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        Ok(TableReader::new().reference_of(Input(&mut input, false))?.0)
    }

    /// Writes `regulator target edge`, tab-separated, with 1 for an edge and 0 for none.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        let rows = self.pairs().map(|(from, to, is_edge)| ([from, to], [is_edge.into()]));
        write::table(output, &["regulator", "target", "edge"], rows)
    }
}
