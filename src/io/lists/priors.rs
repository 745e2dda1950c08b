//! Priors in files: a list of edges, a list of regulators, or a matrix.

use std::io::{self, BufRead, Write};
use std::path::Path;

use super::listed::{Input, Listed, NO_TARGET, with_edges};
use super::pairs::{Wanted, best_scores};
use crate::io::error::{Fault, ReadError, Result};
use crate::io::{Best, Schema, TableReader, write};
use crate::priors::Priors;

impl TableReader {
    /// Reads what [`Priors::read`] does, and says how.
    pub fn priors(&self, path: impl AsRef<Path>) -> Result<(Priors, Schema), ReadError> {
        with_edges(path.as_ref(), |input| self.priors_of(input))
    }

    fn priors_of(&self, input: Input<'_>) -> Result<(Priors, Schema)> {
        let listed = Listed::read(input.open(self)?, self, Wanted::Prior, false)?;
        let heading = listed.heading.as_deref().unwrap_or_default();
        if self.roles.is_empty() && best_scores(heading, std::iter::empty())? == Best::Lowest {
            return Err(
                Fault::unclear("p-values are not prior probabilities", ["score=COLUMN"]).into()
            );
        }
        let entries = listed
            .edges
            .iter()
            .map(|&(from, to, prior)| (from, (to != NO_TARGET).then_some(to), prior));
        let priors = Priors::checked(listed.genes.clone(), entries);
        Ok((
            priors.map_err(|(edge, error)| Fault::from(error).at(listed.place(edge)))?,
            listed.schema,
        ))
    }
}

impl Priors {
    /// Reads a file, or standard input for `-`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        Ok(TableReader::new().priors(path)?.0)
    }

    /// Reads a list of regulator, target and probability; a list of regulator and probability; or
    /// a matrix with a row per regulator and a column per target.
    pub fn from_reader(mut input: impl BufRead) -> Result<Self, ReadError> {
        Ok(TableReader::new().priors_of(Input(&mut input, false))?.0)
    }

    /// Writes a tab-separated list that [`Self::read`] gives back exactly.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        if self.regulators().len() > 0 {
            return write::table(
                output,
                &["regulator", "probability"],
                self.regulators().map(|(name, p)| ([name], [p])),
            );
        }
        write::table(
            output,
            &["regulator", "target", "probability"],
            self.edges().map(|(from, to, p)| ([from, to], [p])),
        )
    }
}
