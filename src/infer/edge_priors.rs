//! A user's priors, matched to the genes by name.

use bma_core::log_odds;
use serde::Serialize;

use super::InferError;
use crate::Priors;
use crate::design::Layout;
use crate::expression::match_names;

/// Prior log-odds. Genes are numbered as in the frame.
#[derive(Debug, Default, Serialize)]
pub(super) struct EdgePriors {
    /// Per regulator.
    pub(super) regulators: Vec<Option<f64>>,
    /// Target, regulating gene and log-odds, sorted.
    edges: Vec<(u32, u32, f64)>,
}

impl EdgePriors {
    /// Also returns the names that the data lack.
    pub(super) fn new(
        priors: Option<&Priors>,
        layout: &Layout<'_>,
    ) -> Result<(Self, Vec<String>), InferError> {
        let mut matched =
            Self { regulators: vec![None; layout.regulators.len()], edges: Vec::new() };
        let Some(priors) = priors else { return Ok((matched, Vec::new())) };
        let frame = &layout.frame;
        let names = frame.expression.genes();
        let unmatched = match_names("genes of the priors", priors.genes(), names)?.unmatched;
        let find =
            |name: &String| frame.genes.binary_search_by_key(&name, |&gene| &names[gene]).ok();
        let genes: Vec<Option<usize>> = priors.genes().iter().map(find).collect();
        for &(regulator, probability) in priors.per_regulator() {
            if let Some(candidate) =
                genes[regulator as usize].and_then(|gene| layout.candidate_of(gene))
            {
                matched.regulators[candidate] = Some(log_odds(probability));
            }
        }
        for &(regulator, target, probability) in priors.indexed() {
            if let (Some(regulator), Some(target)) =
                (genes[regulator as usize], genes[target as usize])
            {
                matched.edges.push((target as u32, regulator as u32, log_odds(probability)));
            }
        }
        if matched.edges.is_empty() && !priors.indexed().is_empty() {
            return Err(InferError::Conflict(
                "no edge of the priors has both of its genes in the data",
            ));
        }
        matched.edges.sort_unstable_by_key(|&(target, regulator, _)| (target, regulator));
        Ok((matched, unmatched))
    }

    /// The sum of the probabilities that are listed per edge.
    pub(super) fn expected_edges(&self) -> f64 {
        self.edges.iter().map(|edge| bma_core::probability(edge.2)).sum()
    }

    /// The candidates that have a prior of their own for this target.
    pub(super) fn of<'a>(
        &'a self,
        target: usize,
        layout: &'a Layout<'_>,
    ) -> impl Iterator<Item = (usize, f64)> {
        let start = self.edges.partition_point(|edge| (edge.0 as usize) < target);
        let own = self.edges[start..].iter().take_while(move |edge| edge.0 as usize == target);
        own.filter_map(move |&(_, regulator, log_odds)| {
            let regulator = regulator as usize;
            let candidate = if regulator == target {
                layout.own_past(target)
            } else {
                layout.candidate_of(regulator)
            };
            Some((candidate?, log_odds))
        })
    }
}
