//! Networks: named genes and scored edges.

mod index;
mod links;
mod reference;
mod scores;
mod select;
mod stored;

use std::sync::{Arc, OnceLock};

use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::names::{Numbering, name_ranks};
use index::Index;
pub(crate) use links::Link;
use links::Links;
pub use reference::Reference;
pub(crate) use scores::{Prediction, best_of_each_pair};
pub use scores::{Predictions, Scores};
pub use select::Cut;

/// Why edges do not make a valid [`Network`] or [`Scores`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each field is")]
pub enum NetworkError {
    /// A probability is NaN or outside [0, 1].
    #[error("edge {regulator} -> {target} has probability {value}, which is not between 0 and 1")]
    Probability { regulator: String, target: String, value: f64 },
    /// A score, log-odds or effect is NaN or infinite.
    #[error("edge {regulator} -> {target} has {quantity} {value}, which is not a finite number")]
    NotFinite { regulator: String, target: String, quantity: &'static str, value: f64 },
    /// A network holds each edge once.
    #[error("edge {regulator} -> {target} is listed twice")]
    DuplicateEdge { regulator: String, target: String },
    /// A stored network lists a gene twice.
    #[error("gene {0} is listed twice")]
    DuplicateGene(String),
    /// An edge of a stored network names a gene that the network does not list.
    #[error("an edge names gene {0}, which is not among the network's genes")]
    UnknownGene(String),
    /// A cut was asked for at a level that is NaN or outside [0, 1].
    #[error("the {quantity} must be between 0 and 1, not {value}")]
    Level { quantity: &'static str, value: f64 },
}

/// Directed edges between named genes, each with a probability, best first.
///
/// ```
/// let edges = [("GAL4", "GAL1", 0.99), ("GAL80", "GAL4", 0.9), ("GAL1", "GAL80", 0.1)];
/// let network = bma::Network::from_edges(edges)?;
/// let confident = network.at_false_discovery_rate(0.1)?;
/// assert_eq!(confident.edges().len(), 2);
/// assert_eq!(confident.regulators_of("GAL1").next().unwrap().regulator, "GAL4");
/// # Ok::<(), bma::NetworkError>(())
/// ```
///
/// With serde it is `{"version": 1, "genes": [..], "edges": [..]}`, each edge with the fields of
/// [`Edge`] but `known`. A network that [marks known edges](Self::marks_known) has that too, and is
/// version 2. Deserialising checks the version, the names and the numbers.
#[derive(Clone, Debug, Default)]
pub struct Network {
    genes: Vec<String>,
    links: Links,
    /// The pairs that were known before the inference, if it was given any. Cuts share them.
    known: Option<Arc<FxHashSet<(u32, u32)>>>,
    /// Made by the first lookup.
    index: OnceLock<Index>,
}

impl PartialEq for Network {
    fn eq(&self, other: &Self) -> bool {
        (&self.genes, &self.links, self.marks_known())
            == (&other.genes, &other.links, other.marks_known())
            && self.links().all(|link| self.is_known(&link) == other.is_known(&link))
    }
}

/// One edge of a [`Network`].
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Edge<'a> {
    /// The gene that regulates.
    pub regulator: &'a str,
    /// The gene that is regulated.
    pub target: &'a str,
    /// The posterior probability of the edge.
    pub probability: f64,
    /// `ln(p / (1 − p))`, always finite. It orders edges whose probabilities round to 1.
    pub log_odds: f64,
    /// The model-averaged regression coefficient: positive for activation, 0 if unknown. It is in
    /// the units of the transformed data, and the prior shrinks it towards 0, most under `Auto`.
    pub effect: f64,
    /// Whether it was among the [known edges](crate::Inference::known).
    pub known: bool,
}

impl Network {
    /// Takes regulator, target and probability. The edges' effects are 0.
    ///
    /// Fails on a probability outside [0, 1] and on an edge given twice.
    pub fn from_edges(
        edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, f64)>,
    ) -> Result<Self, NetworkError> {
        let (genes, edges) = number_genes(edges);
        let link = |(regulator, target, probability)| {
            Link::from_probability(regulator, target, probability)
        };
        Self::checked(genes, edges.into_iter().map(link).collect())
    }

    pub(crate) fn checked(genes: Vec<String>, mut links: Vec<Link>) -> Result<Self, NetworkError> {
        let names = |link: &Link| {
            (genes[link.regulator as usize].clone(), genes[link.target as usize].clone())
        };
        for link in &mut links {
            if !(0.0..=1.0).contains(&link.probability) {
                let (regulator, target) = names(link);
                let value = link.probability;
                return Err(NetworkError::Probability { regulator, target, value });
            }
            // -0 would sort below 0.
            link.probability = link.probability.abs();
            for (quantity, value) in [("log-odds", link.log_odds), ("effect", link.effect)] {
                if !value.is_finite() {
                    let (regulator, target) = names(link);
                    return Err(NetworkError::NotFinite { regulator, target, quantity, value });
                }
            }
        }
        let pair = |link: &Link| (link.regulator, link.target);
        links.par_sort_unstable_by_key(pair);
        if let Some(twins) = links.windows(2).find(|two| pair(&two[0]) == pair(&two[1])) {
            let (regulator, target) = names(&twins[0]);
            return Err(NetworkError::DuplicateEdge { regulator, target });
        }
        Ok(Self::from_links(genes, links))
    }

    /// Sorts the links: by probability, then log-odds, then name.
    pub(crate) fn from_links(genes: Vec<String>, mut links: Vec<Link>) -> Self {
        let rank = name_ranks(&genes);
        let names = |link: &Link| (rank[link.regulator as usize], rank[link.target as usize]);
        links.par_sort_unstable_by(|a, b| {
            (b.probability.total_cmp(&a.probability))
                .then_with(|| b.log_odds.total_cmp(&a.log_odds))
                .then_with(|| names(a).cmp(&names(b)))
        });
        Self { genes, links: links.into(), ..Self::default() }
    }

    pub(crate) fn with_known(self, pairs: Option<impl IntoIterator<Item = (u32, u32)>>) -> Self {
        Self { known: pairs.map(|pairs| Arc::new(pairs.into_iter().collect())), ..self }
    }

    /// Whether it was inferred with known edges, and so tells those from the new ones.
    pub fn marks_known(&self) -> bool {
        self.known.is_some()
    }

    pub(crate) fn is_known(&self, link: &Link) -> bool {
        self.known.as_ref().is_some_and(|all| all.contains(&(link.regulator, link.target)))
    }

    /// The genes' names, those without an edge included.
    pub fn genes(&self) -> &[String] {
        &self.genes
    }

    /// The edges, best first.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = Edge<'_>> + Clone {
        self.links.iter().map(|link| self.named(link))
    }

    /// The edge between two genes, if there is one. The first lookup indexes the network by
    /// regulator and by target; each later one goes through a single gene's edges.
    pub fn edge(&self, regulator: &str, target: &str) -> Option<Edge<'_>> {
        let (index, pair) = (self.index(), (self.gene_index(regulator)?, self.gene_index(target)?));
        let (out, into) = (index.out_of(pair.0), index.entering(pair.1));
        let mut links =
            if out.len() < into.len() { out } else { into }.iter().map(|&at| self.links.get(at));
        links.find(|link| (link.regulator, link.target) == pair).map(|link| self.named(link))
    }

    /// The edges into a gene, best first; none if there is no such gene.
    pub fn regulators_of(&self, target: &str) -> impl Iterator<Item = Edge<'_>> + use<'_> {
        self.edges_at(target, Index::entering)
    }

    /// The edges out of a gene, best first; none if there is no such gene.
    pub fn targets_of(&self, regulator: &str) -> impl Iterator<Item = Edge<'_>> + use<'_> {
        self.edges_at(regulator, Index::out_of)
    }

    /// The network as a petgraph graph. Node `i` is `genes()[i]`, and the edges keep their order.
    pub fn to_petgraph(&self) -> DiGraph<&str, Edge<'_>> {
        let mut graph = DiGraph::with_capacity(self.genes.len(), self.links().len());
        for gene in &self.genes {
            graph.add_node(gene.as_str());
        }
        for link in self.links() {
            let [from, to] = [link.regulator, link.target].map(NodeIndex::from);
            graph.add_edge(from, to, self.named(link));
        }
        graph
    }

    /// Each edge's `−ln(1 − p)`: its probability while that is small, and its log-odds near 1, where
    /// probabilities tie. An edge that ranks lower scores lower.
    pub(crate) fn importances(&self) -> impl Iterator<Item = f64> {
        self.links().scan((f64::INFINITY, None), |(score, before), link| {
            let own = match link.probability {
                ..=0.5 => -(-link.probability).ln_1p(),
                // The largest probability under 1 has log-odds of 36.7.
                probability => {
                    let log_odds = link.log_odds.clamp(0.0, 1e9);
                    let own = log_odds + (-log_odds).exp().ln_1p();
                    if probability == 1.0 && own < 37.0 { 36.0 + own / 37.0 } else { own }
                }
            };
            if before.replace((link.probability, link.log_odds))
                != Some((link.probability, link.log_odds))
            {
                *score = own.min(*score * (1.0 - 1e-12));
            }
            Some(*score)
        })
    }

    pub(crate) fn links(&self) -> impl ExactSizeIterator<Item = Link> + Clone {
        self.links.iter()
    }

    pub(crate) fn gene_index(&self, name: &str) -> Option<u32> {
        self.index().gene(name)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::new(&self.genes, &self.links))
    }

    fn edges_at(
        &self,
        gene: &str,
        positions: fn(&Index, u32) -> &[usize],
    ) -> impl Iterator<Item = Edge<'_>> + use<'_> {
        let positions = self.gene_index(gene).map_or(&[][..], |gene| positions(self.index(), gene));
        positions.iter().map(|&position| self.named(self.links.get(position)))
    }

    fn named(&self, link: Link) -> Edge<'_> {
        Edge {
            regulator: &self.genes[link.regulator as usize],
            target: &self.genes[link.target as usize],
            probability: link.probability,
            log_odds: link.log_odds,
            effect: link.effect,
            known: self.is_known(&link),
        }
    }
}

fn number_genes<T>(
    edges: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>, T)>,
) -> (Vec<String>, Vec<(u32, u32, T)>) {
    let mut numbers = Numbering::default();
    let edges = (edges.into_iter())
        .map(|(from, to, value)| {
            (numbers.get_or_add(from.as_ref()), numbers.get_or_add(to.as_ref()), value)
        })
        .collect();
    (numbers.into_names(), edges)
}

fn name_genes<'a, T: Copy>(
    genes: &'a [String],
    edges: &'a [(u32, u32, T)],
) -> impl ExactSizeIterator<Item = (&'a str, &'a str, T)> + Clone {
    edges.iter().map(|&(from, to, value)| (&*genes[from as usize], &*genes[to as usize], value))
}
