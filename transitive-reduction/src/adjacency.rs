//! The graph as compressed rows, in both directions.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rayon::prelude::*;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) length: f64,
}

/// An edge as seen from one of its ends.
#[derive(Clone, Copy, Default)]
pub(crate) struct Arc {
    pub(crate) length: f64,
    /// The other end.
    pub(crate) node: u32,
    pub(crate) edge: u32,
}

pub(crate) struct Rows {
    starts: Vec<u32>,
    arcs: Vec<Arc>,
}

impl Rows {
    fn new(node_count: usize, arcs: impl Iterator<Item = (u32, Arc)> + Clone) -> Self {
        let mut starts = vec![0; node_count + 1];
        for (row, _) in arcs.clone() {
            starts[row as usize + 1] += 1;
        }
        for row in 0..node_count {
            starts[row + 1] += starts[row];
        }
        let mut next = starts.clone();
        let mut placed = vec![Arc::default(); starts[node_count] as usize];
        for (row, arc) in arcs {
            placed[next[row as usize] as usize] = arc;
            next[row as usize] += 1;
        }
        Self { starts, arcs: placed }
    }

    pub(crate) fn row(&self, node: u32) -> &[Arc] {
        &self.arcs[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    pub(crate) fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn arc_count(&self) -> usize {
        self.arcs.len()
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(usize, Arc) -> bool) {
        let (mut start, mut kept) = (0, 0);
        for row in 0..self.node_count() {
            let end = self.starts[row + 1] as usize;
            for index in start..end {
                // Writing every arc avoids a branch that cannot be predicted.
                let arc = self.arcs[index];
                self.arcs[kept] = arc;
                kept += usize::from(keep(row, arc));
            }
            self.starts[row + 1] = kept as u32;
            start = end;
        }
        self.arcs.truncate(kept);
    }

    fn sort(&mut self) {
        let mut rest = &mut self.arcs[..];
        let rows: Vec<_> = (self.starts.windows(2))
            .filter_map(|bounds| rest.split_off_mut(..(bounds[1] - bounds[0]) as usize))
            .collect();
        rows.into_par_iter().for_each(|row| row.sort_unstable_by_key(|arc| arc.length.to_bits()));
    }
}

/// The edges that take part, by source and by target.
pub(crate) struct Adjacency {
    pub(crate) outgoing: Rows,
    pub(crate) incoming: Rows,
}

impl Adjacency {
    pub(crate) fn new(
        node_count: usize,
        edges: &[Edge],
        takes_part: impl Fn(usize) -> bool + Sync,
    ) -> Self {
        let rows = |ends: fn(&Edge) -> (u32, u32)| {
            let edges = edges.iter().enumerate().filter(|&(index, _)| takes_part(index));
            let arcs = edges.map(|(index, edge)| {
                let (row, node) = ends(edge);
                (row, Arc { length: edge.length, node, edge: index as u32 })
            });
            Rows::new(node_count, arcs)
        };
        let (outgoing, incoming) =
            rayon::join(|| rows(|edge| (edge.from, edge.to)), || rows(|edge| (edge.to, edge.from)));
        Self { outgoing, incoming }
    }

    /// Each node's strongly connected component, numbered so that no edge leads to a lower one.
    pub(crate) fn levels(&self) -> Vec<u32> {
        let (nodes, arcs) = (self.outgoing.node_count(), self.outgoing.arc_count());
        let mut graph = DiGraph::<(), ()>::with_capacity(nodes, arcs);
        for _ in 0..nodes {
            graph.add_node(());
        }
        for from in 0..nodes as u32 {
            graph.extend_with_edges(self.outgoing.row(from).iter().map(|arc| (from, arc.node)));
        }
        let mut levels = vec![0; nodes];
        for (level, component) in (0..).zip(kosaraju_scc(&graph).into_iter().rev()) {
            for node in component {
                levels[node.index()] = level;
            }
        }
        levels
    }

    pub(crate) fn into_searchable(mut self) -> Searchable {
        rayon::join(|| self.outgoing.sort(), || self.incoming.sort());
        Searchable { levels: self.levels(), outgoing: self.outgoing, incoming: self.incoming }
    }
}

/// An [`Adjacency`] with its levels, and with every row sorted by length.
pub(crate) struct Searchable {
    pub(crate) outgoing: Rows,
    pub(crate) incoming: Rows,
    pub(crate) levels: Vec<u32>,
}
