//! Which pairs of genes are judged.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{AssessError, Assessor};
use crate::names::Numbering;
use crate::network::{Prediction, Predictions, Reference};

/// The rule that chose the judged pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scope {
    /// Every pair of distinct genes.
    AllPairs,
    /// The listed regulators that have a reference edge × the genes in any of those edges.
    Regulators,
    /// As `Regulators`, but only the pairs that the reference lists as true or as false.
    ListedPairs,
}

/// The pairs that an assessment judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Judged {
    /// The rule that chose them.
    pub scope: Scope,
    /// Whether A → B and B → A are different pairs.
    pub directed: bool,
    /// The number of genes that can be a pair's regulator.
    pub regulators: u64,
    /// The number of genes that can be a pair's target.
    pub genes: u64,
    /// The number of pairs.
    pub pairs: u64,
    /// How many of them are reference edges.
    pub true_edges: u64,
    /// How many of them had no prediction, and so scored 0.
    pub unpredicted: u64,
    /// The predictions that were not judged: self-edges, and pairs outside the scope.
    pub ignored_predictions: u64,
}

type Pair = (u32, u32);

/// The judged pairs as regulators × genes, where every regulator is also one of the genes.
pub(super) struct Pairs {
    numbers: Numbering,
    is_regulator: Vec<bool>,
    is_gene: Vec<bool>,
    directed: bool,
    scope: Scope,
    true_edges: FxHashSet<Pair>,
    listed: Option<FxHashSet<Pair>>,
}

impl Pairs {
    pub(super) fn new(settings: &Assessor, reference: &Reference) -> Result<Self, AssessError> {
        let mut numbers = Numbering::default();
        for gene in &reference.genes {
            numbers.get_or_add(gene);
        }
        if reference.edges().next().is_none() {
            return Err(AssessError::NoTrueEdges);
        }
        for (list, names) in
            [("gene list", &settings.genes), ("regulator list", &settings.regulators)]
        {
            check_overlap(list, names.as_deref().unwrap_or_default(), &numbers)?;
        }
        for gene in settings.genes.iter().flatten() {
            numbers.get_or_add(gene);
        }
        let mut is_gene = members(settings.genes.as_deref(), &numbers);
        let may_regulate = members(settings.regulators.as_deref(), &numbers);
        let edges: Vec<Pair> = (reference.pairs.iter())
            .filter(|&&(from, to, real)| {
                let (from, to) = (from as usize, to as usize);
                real && from != to && may_regulate[from] && is_gene[from] && is_gene[to]
            })
            .map(|&(from, to, _)| (from, to))
            .collect();
        let (mut scope, mut is_regulator) = (Scope::AllPairs, is_gene.clone());
        if settings.regulators.is_some() {
            scope = Scope::Regulators;
            is_regulator.fill(false);
            is_gene.fill(false);
            for &(from, to) in &edges {
                is_regulator[from as usize] = true;
                is_gene[from as usize] = true;
                is_gene[to as usize] = true;
            }
        }
        let mut pairs = Self {
            numbers,
            is_regulator,
            is_gene,
            directed: settings.directed,
            scope,
            true_edges: FxHashSet::default(),
            listed: None,
        };
        let keys = |all: bool| {
            let wanted = reference.pairs.iter().filter(|pair| all || pair.2);
            wanted.filter_map(|&(from, to, _)| pairs.key(from, to)).collect::<FxHashSet<_>>()
        };
        let lists_false_pairs = reference.pairs.iter().any(|&(from, to, real)| !real && from != to);
        let listed = lists_false_pairs.then(|| keys(true));
        pairs.true_edges = keys(false);
        if let Some(listed) = listed.filter(|listed| (listed.len() as u64) < pairs.count()) {
            (pairs.scope, pairs.listed) = (Scope::ListedPairs, Some(listed));
        }
        match pairs.true_edges.len() as u64 {
            0 => Err(AssessError::NoTrueEdges),
            count if count == pairs.count() => Err(AssessError::NoFalsePairs(count)),
            _ => Ok(pairs),
        }
    }

    /// The predictions of judged pairs, in this numbering.
    pub(super) fn select(&self, predictions: Predictions) -> Result<Vec<Prediction>, AssessError> {
        check_overlap("network", predictions.genes(), &self.numbers)?;
        let number: Vec<_> = predictions.genes().iter().map(|g| self.numbers.get(g)).collect();
        let judged = |mut prediction: Prediction| {
            let (from, to) = prediction.pair;
            prediction.pair = self.key(number[from as usize]?, number[to as usize]?)?;
            Some(prediction)
        };
        Ok(predictions.iter().filter_map(judged).collect())
    }

    pub(super) fn is_true(&self, pair: Pair) -> bool {
        self.true_edges.contains(&pair)
    }

    pub(super) fn describe(&self, predicted: usize, ignored: usize) -> Judged {
        Judged {
            scope: self.scope,
            directed: self.directed,
            regulators: count(&self.is_regulator),
            genes: count(&self.is_gene),
            pairs: self.count(),
            true_edges: self.true_edges.len() as u64,
            unpredicted: self.count() - predicted as u64,
            ignored_predictions: ignored as u64,
        }
    }

    /// The one form of a judged pair, or `None` if it is not judged.
    fn key(&self, from: u32, to: u32) -> Option<Pair> {
        let inside =
            |from: u32, to: u32| self.is_regulator[from as usize] && self.is_gene[to as usize];
        let judged = from != to && (inside(from, to) || !self.directed && inside(to, from));
        let key = if self.directed { (from, to) } else { (from.min(to), from.max(to)) };
        (judged && self.listed.as_ref().is_none_or(|listed| listed.contains(&key))).then_some(key)
    }

    fn count(&self) -> u64 {
        if let Some(listed) = &self.listed {
            return listed.len() as u64;
        }
        let (regulators, genes) = (count(&self.is_regulator), count(&self.is_gene));
        let mirrored =
            if self.directed { 0 } else { regulators * regulators.saturating_sub(1) / 2 };
        regulators * genes.saturating_sub(1) - mirrored
    }
}

fn count(members: &[bool]) -> u64 {
    members.iter().filter(|&&member| member).count() as u64
}

/// Marks the named genes, or all of them without a list.
fn members(names: Option<&[String]>, numbers: &Numbering) -> Vec<bool> {
    let mut members = vec![names.is_none(); numbers.len()];
    for gene in names.into_iter().flatten().filter_map(|name| numbers.get(name)) {
        members[gene as usize] = true;
    }
    members
}

fn check_overlap(
    list: &'static str,
    names: &[String],
    known: &Numbering,
) -> Result<(), AssessError> {
    if names.is_empty() || names.iter().any(|name| known.get(name).is_some()) {
        return Ok(());
    }
    let few = |names: &[String]| names.iter().take(3).cloned().collect();
    Err(AssessError::NoSharedGenes {
        list,
        examples: few(names),
        reference: few(&known.clone().into_names()),
    })
}
