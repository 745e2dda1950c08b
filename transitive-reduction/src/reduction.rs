//! The result: a verdict on every edge, and the paths that explain them.

use rayon::prelude::*;

use crate::adjacency::{Adjacency, Edge};
use crate::rule::Scale;
use crate::search::Search;

/// What became of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// It stays: no other path is good enough.
    Needed,
    /// It goes: another path replaces it.
    Redundant,
    /// It stays untested, being at least as strong as the protected level.
    Protected,
    /// It stays and took no part, being a self-loop or under the floor.
    Ignored,
}

impl Verdict {
    /// Whether the edge stays.
    pub fn is_kept(self) -> bool {
        self != Self::Redundant
    }
}

/// The best path of kept edges between the ends of a redundant edge.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Detour<Id = usize> {
    /// The redundant edge.
    pub edge: Id,
    /// The edges that replace it, from its source to its target.
    pub path: Vec<Id>,
    /// The path's probability or distance.
    pub weight: f64,
}

/// A verdict on every edge of a graph. The graph itself is left as it was.
///
/// `Id` names an edge: its position in a list, or a petgraph identifier.
#[derive(Clone, Debug)]
pub struct Reduction<Id = usize> {
    pub(crate) ids: Vec<Id>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) verdicts: Vec<Verdict>,
    pub(crate) node_count: usize,
    pub(crate) scale: Scale,
}

impl<Id: Copy> Reduction<Id> {
    /// The verdicts, in the order of the list or of the graph's `edge_references`.
    pub fn verdicts(&self) -> &[Verdict] {
        &self.verdicts
    }

    /// Each edge with its verdict, in that order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Id, Verdict)> + Clone {
        self.ids.iter().copied().zip(self.verdicts.iter().copied())
    }

    /// The edges that stay, in that order.
    pub fn kept(&self) -> impl Iterator<Item = Id> + Clone {
        self.iter().filter_map(|(id, verdict)| verdict.is_kept().then_some(id))
    }

    /// The edges that go, in that order.
    pub fn redundant(&self) -> impl Iterator<Item = Id> + Clone {
        self.iter().filter_map(|(id, verdict)| (!verdict.is_kept()).then_some(id))
    }

    /// A detour for each redundant edge, in that order. Finding them takes longer than reducing.
    pub fn detours(&self) -> Vec<Detour<Id>> {
        self.detours_where(|_| true)
    }

    /// The detours of only those redundant edges that `wanted` accepts. Each call indexes the kept
    /// edges anew, so ask for many at once.
    pub fn detours_where(&self, mut wanted: impl FnMut(Id) -> bool) -> Vec<Detour<Id>> {
        let Self { ids, edges, verdicts, .. } = self;
        let mut asked: Vec<usize> =
            (0..ids.len()).filter(|&edge| !verdicts[edge].is_kept() && wanted(ids[edge])).collect();
        asked.par_sort_by_key(|&edge| edges[edge].from);
        let usable = |edge: usize| matches!(verdicts[edge], Verdict::Needed | Verdict::Protected);
        let graph = Adjacency::new(self.node_count, edges, usable).into_searchable();
        let paths_from_one_source = |search: &mut Search, asked: &[usize]| -> Vec<_> {
            let targets = asked.iter().map(|&edge| edges[edge].to);
            search.start(edges[asked[0]].from, targets, f64::INFINITY);
            let path = |&edge: &usize| Some((edge, search.best_path(edges[edge].to, edges)?));
            asked.iter().filter_map(path).collect()
        };
        let mut paths: Vec<_> = (asked.par_chunk_by(|&a, &b| edges[a].from == edges[b].from))
            .map_init(|| Search::new(&graph), paths_from_one_source)
            .flatten_iter()
            .collect();
        paths.par_sort_unstable_by_key(|&(edge, _)| edge);
        let detour = |(edge, path): (usize, Vec<u32>)| Detour {
            edge: ids[edge],
            weight: self.scale.weight(path.iter().map(|&step| edges[step as usize].length).sum()),
            path: path.into_iter().map(|step| ids[step as usize]).collect(),
        };
        paths.into_iter().map(detour).collect()
    }
}
