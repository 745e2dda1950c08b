#![doc = include_str!("../README.md")]

mod adjacency;
mod passes;
mod reduction;
mod rule;
mod search;

use std::collections::HashMap;
use std::fmt::Debug;
use std::hash::Hash;

use petgraph::Directed;
use petgraph::graph::{DiGraph, IndexType};
use petgraph::visit::{EdgeRef, GraphProp, IntoEdgeReferences, NodeIndexable};

pub use petgraph;
pub use reduction::{Detour, Reduction, Verdict};
pub use rule::Ties;

use adjacency::Edge;
use rule::{Rule, Scale};

/// Why a graph cannot be reduced.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An edge's weight is NaN or out of range.
    #[error("edge {edge} ({from} -> {to}) has weight {weight}, which is not {expected}")]
    Weight {
        /// The edge's position in the input, from 0.
        edge: usize,
        /// Its source.
        from: String,
        /// Its target.
        to: String,
        /// Its weight.
        weight: f64,
        /// What a weight must be.
        expected: &'static str,
    },
    /// An edge names a node that the graph does not have.
    #[error("edge {edge} names node {node}, but there are only {node_count} nodes")]
    Node {
        /// The edge's position in the input, from 0.
        edge: usize,
        /// The node's index.
        node: usize,
        /// The stated number of nodes.
        node_count: usize,
    },
    /// A setting is NaN or out of range.
    #[error("the {setting} is {value}, which is not {expected}")]
    Setting {
        /// The setting's name.
        setting: &'static str,
        /// Its value.
        value: f64,
        /// What it must be.
        expected: &'static str,
    },
    /// Nodes and edges are numbered with 32 bits.
    #[error("the graph has more than {} nodes or edges", u32::MAX - 1)]
    TooLarge,
}

/// How to reduce a graph.
///
/// | setting | default | range | meaning |
/// |---|---|---|---|
/// | [`ties`](Self::ties) | [`Ties::Keep`] | | whether an equally good path removes an edge |
/// | [`floor`](Self::floor) | none | a weight | weaker edges take no part |
/// | [`protect`](Self::protect) | none | a weight | edges at least this strong stay |
///
/// The work runs in the current rayon pool, and the result is the same at any number of threads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reducer(Rule);

impl Reducer {
    /// For weights in [0, 1] that multiply along a path, higher being stronger.
    pub fn probabilities() -> Self {
        Self(Rule::new(Scale::Probability))
    }

    /// For finite, non-negative weights that add along a path, lower being stronger.
    pub fn distances() -> Self {
        Self(Rule::new(Scale::Distance))
    }

    /// Whether paths that are as good as an edge, or nearly, remove it.
    #[must_use]
    pub fn ties(self, ties: Ties) -> Self {
        Self(Rule { ties, ..self.0 })
    }

    /// Edges weaker than this are neither removed nor used in a path.
    #[must_use]
    pub fn floor(self, weight: f64) -> Self {
        Self(Rule { floor: Some(weight), ..self.0 })
    }

    /// Edges at least this strong are never removed.
    #[must_use]
    pub fn protect(self, weight: f64) -> Self {
        Self(Rule { protect: Some(weight), ..self.0 })
    }

    /// Reduces a list of source, target and weight. The result names edges by their position.
    pub fn edges<N: Hash + Ord + Debug>(
        &self,
        edges: impl IntoIterator<Item = (N, N, f64)>,
    ) -> Result<Reduction, Error> {
        let mut numbers = HashMap::new();
        let mut number = |node| {
            let next = numbers.len();
            *numbers.entry(node).or_insert(next)
        };
        let edges: Vec<_> = edges.into_iter().map(|(a, b, w)| (number(a), number(b), w)).collect();
        // Ranking the nodes makes the fate of tied edges independent of the order of the list.
        let mut nodes: Vec<_> = numbers.into_iter().collect();
        nodes.sort_unstable();
        let mut rank = vec![0; nodes.len()];
        for (place, (_, number)) in nodes.iter().enumerate() {
            rank[*number] = place;
        }
        let edges = edges.into_iter().enumerate().map(|(id, (a, b, w))| (id, rank[a], rank[b], w));
        self.run(nodes.len(), edges, |node| format!("{:?}", nodes[node].0))
    }

    /// Like [`Self::edges`], without hashing, for nodes numbered from 0 to `node_count − 1`.
    pub fn indexed(
        &self,
        node_count: usize,
        edges: impl IntoIterator<Item = (usize, usize, f64)>,
    ) -> Result<Reduction, Error> {
        let edges = edges.into_iter().enumerate().map(|(id, (a, b, weight))| (id, a, b, weight));
        self.run(node_count, edges, |node| node.to_string())
    }

    /// Reduces any directed petgraph graph. The result names edges by the graph's own identifiers.
    pub fn graph<G>(
        &self,
        graph: G,
        mut weight: impl FnMut(G::EdgeRef) -> f64,
    ) -> Result<Reduction<G::EdgeId>, Error>
    where
        G: IntoEdgeReferences + NodeIndexable + GraphProp<EdgeType = Directed>,
    {
        let edges = graph.edge_references().map(|edge| {
            (edge.id(), graph.to_index(edge.source()), graph.to_index(edge.target()), weight(edge))
        });
        self.run(graph.node_bound(), edges, |node| node.to_string())
    }

    /// A copy of a graph without its redundant edges. The nodes keep their indices.
    pub fn reduced<N: Clone, E: Clone, Ix: IndexType>(
        &self,
        graph: &DiGraph<N, E, Ix>,
        mut weight: impl FnMut(&E) -> f64,
    ) -> Result<DiGraph<N, E, Ix>, Error> {
        let reduction = self.graph(graph, |edge| weight(edge.weight()))?;
        Ok(graph.filter_map(
            |_, node| Some(node.clone()),
            |id, edge| reduction.verdicts()[id.index()].is_kept().then(|| edge.clone()),
        ))
    }

    fn run<Id>(
        &self,
        node_count: usize,
        input: impl Iterator<Item = (Id, usize, usize, f64)>,
        name: impl Fn(usize) -> String,
    ) -> Result<Reduction<Id>, Error> {
        let rule = self.0.checked()?;
        let expected = input.size_hint().0;
        let (mut ids, mut edges) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        let mut verdicts = Vec::with_capacity(expected);
        for (edge, (id, from, to, weight)) in input.enumerate() {
            if from.max(to) >= node_count {
                return Err(Error::Node { edge, node: from.max(to), node_count });
            }
            if !rule.scale.holds(weight) {
                let (from, to, expected) = (name(from), name(to), rule.scale.description());
                return Err(Error::Weight { edge, from, to, weight, expected });
            }
            ids.push(id);
            edges.push(Edge {
                from: from as u32,
                to: to as u32,
                length: rule.scale.length(weight),
            });
            verdicts.push(if from == to { Verdict::Ignored } else { rule.first_verdict(weight) });
        }
        if node_count.max(edges.len()) >= u32::MAX as usize {
            return Err(Error::TooLarge);
        }
        passes::reduce(node_count, &edges, &rule, &mut verdicts);
        Ok(Reduction { ids, edges, verdicts, node_count, scale: rule.scale })
    }
}

/// Reduces a list of sources and targets: an edge goes if its target stays reachable without it.
///
/// ```
/// let needs = [("app", "http"), ("http", "tls"), ("app", "tls")];
/// assert!(transitive_reduction::unweighted(needs)?.redundant().eq([2]));
/// # Ok::<(), transitive_reduction::Error>(())
/// ```
pub fn unweighted<N: Hash + Ord + Debug>(
    edges: impl IntoIterator<Item = (N, N)>,
) -> Result<Reduction, Error> {
    let edges = edges.into_iter().map(|(from, to)| (from, to, 1.0));
    Reducer::probabilities().ties(Ties::Remove).edges(edges)
}

/// [`unweighted`] for any directed petgraph graph.
pub fn unweighted_graph<G>(graph: G) -> Result<Reduction<G::EdgeId>, Error>
where
    G: IntoEdgeReferences + NodeIndexable + GraphProp<EdgeType = Directed>,
{
    Reducer::probabilities().ties(Ties::Remove).graph(graph, |_| 1.0)
}
