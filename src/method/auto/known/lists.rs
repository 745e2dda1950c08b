//! The known edges, by target and by regulator.

use super::profiles::Profiles;
use crate::priors::{Entry, Sign};

/// One known edge, from either end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Listed {
    /// The target's number in the roster, or the regulator's place in [`Lists::regulators`].
    pub(super) other: usize,
    /// The grade: the rank of the edge's weight, scaled to between 0 and 1. The mean is a half.
    pub(super) grade: f64,
    pub(super) sign: Sign,
}

#[derive(Debug)]
pub(super) struct Lists {
    /// The genes that have known targets, ascending, and each one's targets.
    pub(super) regulators: Vec<usize>,
    pub(super) targets: Vec<Vec<Listed>>,
    /// Each gene's known regulators.
    pub(super) of_genes: Vec<Vec<Listed>>,
    /// The annotated genes, ascending: those with at least one known regulator.
    pub(super) annotated: Vec<usize>,
    /// The number of genes that are measured and vary.
    pub(super) measured: usize,
}

impl Lists {
    pub(super) fn new(edges: &[Entry], profiles: &Profiles) -> Self {
        let edges =
            Vec::from_iter(edges.iter().filter(|it| profiles.is_measured(it.target as usize)));
        let mut regulators = Vec::from_iter(edges.iter().map(|edge| edge.regulator as usize));
        regulators.sort_unstable();
        regulators.dedup();
        let mut weights = Vec::from_iter(edges.iter().map(|edge| edge.weight));
        weights.sort_unstable_by(f64::total_cmp);
        let genes = profiles.spreads.len();
        let (mut targets, mut of_genes) =
            (vec![Vec::new(); regulators.len()], vec![Vec::new(); genes]);
        for &Entry { regulator, target, weight, sign } in edges {
            let places = weights.partition_point(|&it| it < weight)
                + weights.partition_point(|&it| it <= weight);
            let grade = places as f64 / (2 * weights.len()) as f64;
            let at = regulators.partition_point(|&gene| gene < regulator as usize);
            targets[at].push(Listed { other: target as usize, grade, sign });
            of_genes[target as usize].push(Listed { other: at, grade, sign });
        }
        let annotated = (0..genes).filter(|&gene| !of_genes[gene].is_empty()).collect();
        let measured = (0..genes).filter(|&gene| profiles.is_measured(gene)).count();
        Self { regulators, targets, of_genes, annotated, measured }
    }

    /// A number of targets as a share of the annotated genes, smoothed.
    pub(super) fn share(&self, targets: usize) -> f64 {
        (targets as f64 + 0.5) / (self.annotated.len() + 1) as f64
    }

    /// The share of all genes that are a regulator's known targets.
    pub(super) fn rate(&self, regulator: usize) -> f64 {
        self.targets[regulator].len() as f64 / self.measured as f64
    }
}
