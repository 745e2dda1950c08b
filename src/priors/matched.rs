//! The one place where the user's priors and the method's become each target's log-odds.

use bma_core::log_odds;
use serde::Serialize;

use super::Priors;
use crate::expression::DataError;
use crate::names::{Found, Matcher};

/// How priors are used, and what holds where there are none.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Weighing {
    /// The probability that the user chose for edges with no other, and the method's.
    pub(crate) stated_default: Option<f64>,
    #[serde(skip)]
    pub(crate) method_default: f64,
    /// Whether the priors only rank the candidates.
    pub(crate) rank_only: bool,
}

impl Weighing {
    fn default(self) -> f64 {
        self.stated_default.unwrap_or(self.method_default)
    }
}

/// The user's priors, with genes as the caller numbers them.
#[derive(Debug, Serialize)]
pub(crate) struct MatchedPriors {
    /// The gene of each regulator, ascending, and its probability if it has one.
    regulators: Vec<usize>,
    per_regulator: Vec<Option<f64>>,
    /// Target, regulating gene and log-odds, sorted.
    edges: Vec<(u32, u32, f64)>,
    weighing: Weighing,
    /// The log-odds by which regulators are ranked.
    #[serde(skip)]
    ranking: Baseline,
}

/// A method's prior log-odds in one round, which are the same for all targets.
#[derive(Debug)]
pub(crate) struct Baseline {
    pub(crate) regulators: Vec<f64>,
    /// What learning adds to the user's log-odds for a regulator's single edges. It may be empty.
    pub(crate) learned: Vec<f64>,
    /// Unless this is set, a gene's own past is like any other of its edges.
    pub(crate) own_past: Option<f64>,
    pub(crate) hidden_input: f64,
}

impl Baseline {
    /// Takes the prior probability of each regulator's edges.
    pub(crate) fn new(probabilities: &[f64]) -> Self {
        let regulators = probabilities.iter().copied().map(log_odds).collect();
        Self { regulators, learned: Vec::new(), own_past: None, hidden_input: f64::NEG_INFINITY }
    }
}

/// The prior log-odds of one target's candidates. As a regulator, the target itself has −∞.
#[derive(Debug)]
pub(crate) struct TargetPriors {
    pub(crate) regulators: Vec<f64>,
    pub(crate) own_past: f64,
    pub(crate) hidden_input: f64,
}

impl MatchedPriors {
    pub(crate) fn new(regulators: Vec<usize>, weighing: Weighing) -> Self {
        let per_regulator = vec![None; regulators.len()];
        let ranking = Baseline::new(&vec![weighing.default(); regulators.len()]);
        Self { regulators, per_regulator, edges: Vec::new(), weighing, ranking }
    }

    /// Matches priors to the data's `genes`, which `number` numbers if they take part.
    pub(crate) fn add(
        &mut self,
        priors: &Priors,
        genes: &Matcher<'_>,
        number: impl Fn(usize) -> Option<usize>,
    ) -> Result<Found, DataError> {
        let singles = priors.regulators.iter().map(|&(gene, _)| (gene, None));
        let pairs = priors.edges.iter().map(|&(from, to, _)| (from, Some(to))).chain(singles);
        let (sides, found) = genes.pairs("genes of the priors", priors.genes(), pairs);
        genes.require(&found)?;
        let [from_numbers, to_numbers] =
            sides.map(|side| Vec::from_iter(side.into_iter().map(|index| number(index?))));
        for &(gene, prior) in &priors.regulators {
            if let Some(regulator) =
                from_numbers[gene as usize].and_then(|gene| self.regulator(gene))
            {
                self.per_regulator[regulator] = Some(prior);
                self.ranking.regulators[regulator] = log_odds(prior);
            }
        }
        let edge = |&(from, to, prior): &(u32, u32, f64)| {
            Some((
                to_numbers[to as usize]? as u32,
                from_numbers[from as usize]? as u32,
                log_odds(prior),
            ))
        };
        self.edges = priors.edges.iter().filter_map(edge).collect();
        if self.edges.is_empty() && !priors.edges.is_empty() {
            return Err(DataError::Empty {
                what: "edges of the priors that have both of their genes in the data",
            });
        }
        self.edges.sort_unstable_by_key(|&(target, regulator, _)| (target, regulator));
        Ok(found)
    }

    fn regulator(&self, gene: usize) -> Option<usize> {
        self.regulators.binary_search(&gene).ok()
    }

    /// The probability that the user set for each regulator's edges, if any.
    pub(crate) fn stated(&self) -> impl Iterator<Item = Option<f64>> {
        (0..self.regulators.len()).map(|regulator| self.stated_for(regulator))
    }

    pub(crate) fn stated_for(&self, regulator: usize) -> Option<f64> {
        let Weighing { stated_default, rank_only, .. } = self.weighing;
        self.per_regulator[regulator].filter(|_| !rank_only).or(stated_default)
    }

    /// The prior probability of each regulator's edges: the user's, or else the method's default.
    pub(crate) fn per_regulator(&self) -> Vec<f64> {
        self.stated().map(|stated| stated.unwrap_or(self.weighing.default())).collect()
    }

    /// A target's prior log-odds.
    pub(crate) fn log_odds(&self, target: usize, baseline: &Baseline) -> TargetPriors {
        self.combine(target, baseline, if self.weighing.rank_only { &[] } else { &self.edges })
    }

    /// The log-odds by which a target's candidates are ranked: the user's alone.
    pub(crate) fn ranking(&self, target: usize) -> TargetPriors {
        self.combine(target, &self.ranking, &self.edges)
    }

    fn combine(
        &self,
        target: usize,
        baseline: &Baseline,
        edges: &[(u32, u32, f64)],
    ) -> TargetPriors {
        let mut regulators = baseline.regulators.clone();
        let as_regulator = self
            .regulator(target)
            .map(|own| std::mem::replace(&mut regulators[own], f64::NEG_INFINITY));
        let mut own_past =
            baseline.own_past.or(as_regulator).unwrap_or(log_odds(self.weighing.default()));
        let start = edges.partition_point(|edge| (edge.0 as usize) < target);
        for &(_, gene, given) in edges[start..].iter().take_while(|edge| edge.0 as usize == target)
        {
            let regulator = self.regulator(gene as usize);
            let prior = given + regulator.and_then(|at| baseline.learned.get(at)).unwrap_or(&0.0);
            if gene as usize == target {
                own_past = prior;
            } else if let Some(regulator) = regulator {
                regulators[regulator] = prior;
            }
        }
        TargetPriors { regulators, own_past, hidden_input: baseline.hidden_input }
    }
}
