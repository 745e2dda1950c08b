//! Dijkstra's search from both ends, bounded by the length to beat.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::adjacency::{Arc, Edge, Rows, Searchable};

/// Marks the end of a chain of edges.
const NO_EDGE: u32 = u32::MAX;
/// What settling a node costs, in scanned arcs.
const NODE_COST: usize = 8;

/// Ordered for a max-heap: the shortest is the greatest.
#[derive(Clone, Copy)]
struct Queued {
    length: f64,
    node: u32,
}

impl Ord for Queued {
    fn cmp(&self, other: &Self) -> Ordering {
        other.length.to_bits().cmp(&self.length.to_bits())
    }
}

impl PartialOrd for Queued {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Queued {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Queued {}

/// One direction of a search. Restarting costs only as much as the last search touched.
pub(crate) struct Frontier {
    lengths: Vec<f64>,
    reached_by: Vec<u32>,
    touched: Vec<u32>,
    queue: BinaryHeap<Queued>,
    work: usize,
}

impl Frontier {
    pub(crate) fn new(node_count: usize) -> Self {
        Self {
            lengths: vec![f64::INFINITY; node_count],
            reached_by: vec![NO_EDGE; node_count],
            touched: Vec::new(),
            queue: BinaryHeap::new(),
            work: 0,
        }
    }

    /// The length of the shortest path from `start` to every node. The rows need not be sorted.
    pub(crate) fn reach_all(&mut self, rows: &Rows, start: u32) -> &[f64] {
        self.restart(start);
        while !self.queue.is_empty() {
            let Some(Queued { length, node }) = self.settle() else { continue };
            for arc in rows.row(node) {
                if length + arc.length < self.length(arc.node) {
                    self.reach(arc.node, length + arc.length, arc.edge);
                }
            }
        }
        &self.lengths
    }

    fn restart(&mut self, start: u32) {
        for node in self.touched.drain(..) {
            self.lengths[node as usize] = f64::INFINITY;
        }
        self.queue.clear();
        self.work = 0;
        self.reach(start, 0.0, NO_EDGE);
    }

    fn length(&self, node: u32) -> f64 {
        self.lengths[node as usize]
    }

    #[inline]
    fn reach(&mut self, node: u32, length: f64, edge: u32) {
        if self.length(node) == f64::INFINITY {
            self.touched.push(node);
        }
        self.lengths[node as usize] = length;
        self.reached_by[node as usize] = edge;
        self.queue.push(Queued { length, node });
    }

    /// Takes the nearest node, unless a shorter path has reached it since it was queued.
    fn settle(&mut self) -> Option<Queued> {
        self.queue.pop().filter(|next| next.length == self.length(next.node))
    }

    /// Every node nearer than this is settled.
    fn radius(&self) -> f64 {
        self.queue.peek().map_or(f64::INFINITY, |next| next.length)
    }

    /// The work so far and that of the next step, so that a hub is opened only when it must be.
    fn work_after_step(&self, rows: &Rows) -> usize {
        self.work + NODE_COST + self.queue.peek().map_or(0, |next| rows.row(next.node).len())
    }

    /// The edges from `node` back to the start.
    fn trail(&self, node: u32, previous: impl Fn(u32) -> u32) -> impl Iterator<Item = u32> {
        let edge_to =
            move |node: u32| Some(self.reached_by[node as usize]).filter(|&e| e != NO_EDGE);
        std::iter::successors(edge_to(node), move |&edge| edge_to(previous(edge)))
    }
}

/// Where the two searches met: the forward one's node, the edge between if any, the backward one's.
#[derive(Clone, Copy)]
struct Meeting(u32, Option<u32>, u32);

/// Paths from one source to several targets. The forward search is shared between the targets, and
/// grows only as far as it saves backward work.
pub(crate) struct Search<'a> {
    graph: &'a Searchable,
    forward: Frontier,
    backward: Frontier,
    source_level: u32,
    last_level: u32,
    longest: f64,
    targets_left: usize,
    backward_work: usize,
}

impl<'a> Search<'a> {
    pub(crate) fn new(graph: &'a Searchable) -> Self {
        Self {
            graph,
            forward: Frontier::new(graph.levels.len()),
            backward: Frontier::new(graph.levels.len()),
            source_level: 0,
            last_level: 0,
            longest: 0.0,
            targets_left: 0,
            backward_work: 0,
        }
    }

    /// Announces the targets that will be asked about, and the highest limit.
    pub(crate) fn start(&mut self, source: u32, targets: impl Iterator<Item = u32>, longest: f64) {
        self.forward.restart(source);
        self.source_level = self.graph.levels[source as usize];
        (self.last_level, self.targets_left, self.backward_work) = (0, 0, 0);
        self.longest = longest;
        for target in targets {
            self.last_level = self.last_level.max(self.graph.levels[target as usize]);
            self.targets_left += 1;
        }
    }

    /// Whether `usable` edges make a path shorter than `limit`.
    pub(crate) fn any_path(
        &mut self,
        target: u32,
        limit: f64,
        usable: impl Fn(u32) -> bool,
    ) -> bool {
        self.meet::<false>(target, limit, usable).is_some()
    }

    /// The edges of a shortest path, in order.
    pub(crate) fn best_path(&mut self, target: u32, edges: &[Edge]) -> Option<Vec<u32>> {
        let Meeting(from, between, to) = self.meet::<true>(target, f64::INFINITY, |_| true)?;
        let mut path: Vec<_> = self.forward.trail(from, |edge| edges[edge as usize].from).collect();
        path.reverse();
        path.extend(
            between.into_iter().chain(self.backward.trail(to, |edge| edges[edge as usize].to)),
        );
        Some(path)
    }

    /// Finds a path shorter than `limit`: the first, or with `BEST` the shortest.
    fn meet<const BEST: bool>(
        &mut self,
        target: u32,
        mut limit: f64,
        usable: impl Fn(u32) -> bool,
    ) -> Option<Meeting> {
        let Self { graph, forward, backward, .. } = self;
        self.backward_work += backward.work;
        self.targets_left -= 1;
        backward.restart(target);
        let mut found = None;
        let mut improves = |limit: &mut f64, length: f64, meeting: Meeting| {
            let shorter = length < *limit;
            if shorter {
                // No radius is below a limit of 0, which ends the search.
                (*limit, found) = (if BEST { length } else { 0.0 }, Some(meeting));
            }
            shorter
        };
        improves(&mut limit, forward.length(target), Meeting(target, None, target));
        while forward.radius() + backward.radius() < limit {
            // Forward steps also serve the targets still to come, but queue more nodes. The weights
            // come from the benchmarks, which change by a tenth if either is doubled or halved.
            let backward_work = self.backward_work
                + backward.work_after_step(&graph.incoming)
                + backward.work * self.targets_left / 2;
            if forward.work_after_step(&graph.outgoing) * 2 <= backward_work {
                let Some(Queued { length, node }) = forward.settle() else { continue };
                improves(&mut limit, length + backward.length(node), Meeting(node, None, node));
                forward.work += NODE_COST;
                for arc in within(graph.outgoing.row(node), length, self.longest) {
                    forward.work += 1;
                    if arc.length < forward.length(arc.node)
                        && graph.levels[arc.node as usize] <= self.last_level
                        && usable(arc.edge)
                    {
                        forward.reach(arc.node, arc.length, arc.edge);
                    }
                }
            } else {
                let Some(Queued { length, node }) = backward.settle() else { continue };
                let radius = forward.radius();
                backward.work += NODE_COST;
                for arc in within(graph.incoming.row(node), length, limit) {
                    backward.work += 1;
                    if !usable(arc.edge) {
                        continue;
                    }
                    let whole = forward.length(arc.node) + arc.length;
                    if improves(&mut limit, whole, Meeting(arc.node, Some(arc.edge), node)) && !BEST
                    {
                        break;
                    }
                    // Further out, a short enough path could only come through a node that the
                    // forward search has settled, and that was tested just above.
                    if arc.length + radius < limit
                        && arc.length < backward.length(arc.node)
                        && graph.levels[arc.node as usize] >= self.source_level
                    {
                        backward.reach(arc.node, arc.length, arc.edge);
                    }
                }
            }
        }
        found
    }
}

/// The arcs of a sorted row, lengthened by the path to it, while they stay under `limit`.
fn within(row: &[Arc], length: f64, limit: f64) -> impl Iterator<Item = Arc> {
    let lengthened = row.iter().map(move |arc| Arc { length: length + arc.length, ..*arc });
    lengthened.take_while(move |arc| arc.length < limit)
}
