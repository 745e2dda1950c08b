//! The pairs from which the weights are learned.

use bma_core::probability;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::pairs::{Candidate, Pair};
use super::{BACKGROUND, Known, listing};
use crate::method::Findings;
use crate::network::Link;

/// A pair of a known regulator and a gene, from which the weights of the evidence are learned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Example {
    pub(super) pair: Pair,
    pub(super) gene: u32,
    /// The number of pairs that it stands for.
    pub(super) weight: f32,
    /// Its log-odds as inferred without known edges, and its log-odds if the list is not trusted.
    pub(super) plain: f32,
    pub(super) fallback: f32,
    /// Whether the weights are fitted and cross-validated on it: its gene has a known regulator, or
    /// the list has fewer than five regulators.
    pub(super) is_judged: bool,
}

impl Example {
    pub(super) fn is_listed(&self) -> bool {
        self.pair.grade.is_some()
    }
}

impl Known {
    /// One target's examples: every listed pair, and a sample of the others that favours likely
    /// edges.
    pub(in crate::method::auto) fn examples(
        &self,
        findings: &Findings<'_>,
        plain: &[Link],
    ) -> Vec<Example> {
        let (lists, gene) = (&self.lists, findings.target as u32);
        let least = BACKGROUND / (lists.measured * lists.regulators.len()) as f64;
        let is_judged = lists.regulators.len() < 5 || !lists.of_genes[findings.target].is_empty();
        let example = |Candidate { at, pair, plain, fallback, .. }| {
            let guess = probability(listing::weighted(&listing::USUAL_WEIGHTS, &pair.evidence));
            let chance = if pair.grade.is_some() { 1.0 } else { (8.0 * guess + least).min(1.0) };
            let draw = xxh3_64([gene, at as u32].map(u32::to_le_bytes).as_flattened());
            let [weight, plain, fallback] =
                [1.0 / chance, plain.log_odds, fallback].map(|it| it as f32);
            (draw as f64 <= chance * u64::MAX as f64).then_some(Example {
                pair,
                gene,
                weight,
                plain,
                fallback,
                is_judged,
            })
        };
        self.candidates(findings, plain).into_iter().filter_map(example).collect()
    }
}
