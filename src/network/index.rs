//! Finding a gene, and its edges.

use super::links::Links;
use crate::names::Numbering;

#[derive(Clone, Debug)]
pub(super) struct Index {
    genes: Numbering,
    by_regulator: Groups,
    by_target: Groups,
}

/// The positions of the edges, ascending within each gene, and where each gene's start.
#[derive(Clone, Debug)]
struct Groups {
    starts: Vec<usize>,
    positions: Vec<usize>,
}

impl Groups {
    fn new(gene_count: usize, genes: &[u32]) -> Self {
        let mut starts = vec![0; gene_count + 1];
        genes.iter().for_each(|&gene| starts[gene as usize] += 1);
        (0..gene_count).for_each(|gene| starts[gene + 1] += starts[gene]);
        let mut positions = vec![0; genes.len()];
        for (position, &gene) in genes.iter().enumerate().rev() {
            starts[gene as usize] -= 1;
            positions[starts[gene as usize]] = position;
        }
        Self { starts, positions }
    }

    fn of(&self, gene: u32) -> &[usize] {
        &self.positions[self.starts[gene as usize]..self.starts[gene as usize + 1]]
    }
}

impl Index {
    pub(super) fn new(names: &[String], links: &Links) -> Self {
        let mut genes = Numbering::default();
        names.iter().for_each(|name| _ = genes.get_or_add(name));
        let groups = |ends| Groups::new(names.len(), ends);
        Self { genes, by_regulator: groups(&links.regulators), by_target: groups(&links.targets) }
    }

    pub(super) fn gene(&self, name: &str) -> Option<u32> {
        self.genes.get(name)
    }

    pub(super) fn out_of(&self, regulator: u32) -> &[usize] {
        self.by_regulator.of(regulator)
    }

    pub(super) fn entering(&self, target: u32) -> &[usize] {
        self.by_target.of(target)
    }
}
