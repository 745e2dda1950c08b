//! Bringing the reference and the lists to the network's names.

use super::{AssessError, Assessor};
use crate::names::{Found, Matcher, Numbering, examples};
use crate::network::Reference;

impl Assessor {
    /// These settings and the reference with each gene named as in `network`, where it is there, and
    /// how the reference's genes were found.
    pub(super) fn renamed(
        &self,
        network: &[String],
        reference: &Reference,
    ) -> Result<(Self, Reference, Found), AssessError> {
        let mut known = network.to_vec();
        let genes = self.genes.as_ref().map(|listed| self.rename(listed, &known));
        let mut all = Numbering::default();
        known.iter().chain(genes.iter().flatten()).for_each(|gene| _ = all.get_or_add(gene));
        known = all.into_names();

        let aliases = Matcher::new(&known, &[]).aliases_from(&self.aliases);
        let pairs = reference.pairs.iter().map(|&(from, to, _)| (from, Some(to)));
        let (sides, found) =
            Matcher::new(&known, &aliases).pairs("genes of the reference", &reference.genes, pairs);
        // Either may cover a small part of the other, but not both. A list of genes says which count.
        if self.genes.is_none()
            && found.count > 0
            && 3 * found.count < network.len().min(reference.genes.len())
        {
            return Err(AssessError::FewSharedGenes {
                shared: found.count,
                network: network.len(),
                reference: reference.genes.len(),
                examples: examples(&found.unmatched),
            });
        }
        let name = |side: usize, gene: usize| {
            sides[side][gene].map_or(&reference.genes[gene], |at| &known[at])
        };
        let mut numbers = Numbering::default();
        let mut number = |side: usize, gene: u32| numbers.get_or_add(name(side, gene as usize));
        let pairs = reference
            .pairs
            .iter()
            .map(|&(from, to, real)| (number(0, from), number(1, to), real))
            .collect();
        for gene in (0..reference.genes.len()).filter(|&gene| sides[0][gene].is_none()) {
            numbers.get_or_add(name(1, gene));
        }
        let reference = Reference { genes: numbers.into_names(), pairs };
        let regulators =
            self.regulators.as_ref().map(|listed| self.rename(listed, &reference.genes));
        Ok((Self { genes, regulators, aliases: Vec::new(), ..*self }, reference, found))
    }

    fn rename(&self, listed: &[String], known: &[String]) -> Vec<String> {
        let aliases = Matcher::new(known, &[]).aliases_from(&self.aliases);
        let positions = Matcher::new(known, &aliases).try_all("", listed).0;
        positions
            .into_iter()
            .zip(listed)
            .map(|(at, name)| at.map_or(name, |at| &known[at]).clone())
            .collect()
    }
}
