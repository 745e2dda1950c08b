//! The passes that find redundant edges, cheapest first.
//!
//! Dropping an edge that a strictly better path beats changes no shortest path, so each pass
//! searches only what the earlier ones left.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::Verdict::{self, Ignored, Needed, Redundant};
use crate::adjacency::{Adjacency, Edge, Searchable};
use crate::rule::{Rule, Scale, Ties};
use crate::search::{Frontier, Search};

/// A further hub is tried while the last one removed at least one edge in this many.
const HUB_YIELD: usize = 64;

/// Turns [`Needed`] into [`Redundant`] where the rule says so.
pub(crate) fn reduce(node_count: usize, edges: &[Edge], rule: &Rule, verdicts: &mut [Verdict]) {
    let adjacency = Adjacency::new(node_count, edges, |edge| verdicts[edge] != Ignored);
    if rule.ties == Ties::Keep {
        remove_beaten(adjacency, rule.scale, verdicts);
    } else if let Some(levels) = levels_if_unweighted_dag(&adjacency, edges, verdicts) {
        drop(adjacency);
        reduce_dag(&levels, edges, verdicts);
    } else {
        let graph = remove_beaten(adjacency, rule.scale, verdicts);
        remove_tied(&graph, edges, rule, verdicts);
    }
}

fn remove_beaten(mut adjacency: Adjacency, scale: Scale, verdicts: &mut [Verdict]) -> Searchable {
    remove_through_hubs(&mut adjacency, scale, verdicts);
    let graph = adjacency.into_searchable();
    let beaten = |search: &mut Search, source: u32| {
        let row = graph.outgoing.row(source);
        // A row's shortest arc is the least that any path from its node can be.
        let open = row.iter().filter(|arc| {
            verdicts[arc.edge as usize] == Needed && row[0].length < scale.strict_limit(arc.length)
        });
        let Some(longest) = open.clone().next_back() else { return Vec::new() };
        search.start(source, open.clone().map(|arc| arc.node), scale.strict_limit(longest.length));
        open.filter(|arc| search.any_path(arc.node, scale.strict_limit(arc.length), |_| true))
            .map(|arc| arc.edge)
            .collect()
    };
    let sources = (0..graph.levels.len() as u32).into_par_iter();
    let beaten: Vec<u32> =
        sources.map_init(|| Search::new(&graph), beaten).flatten_iter().collect();
    for edge in beaten {
        verdicts[edge as usize] = Redundant;
    }
    graph
}

/// Two whole searches from a hub give a path through it for every edge at once.
fn remove_through_hubs(adjacency: &mut Adjacency, scale: Scale, verdicts: &mut [Verdict]) {
    let Adjacency { outgoing, incoming } = adjacency;
    let node_count = outgoing.node_count();
    let mut hubs: Vec<u32> = (0..node_count as u32).collect();
    hubs.sort_by_cached_key(|&hub| {
        Reverse(outgoing.row(hub).len() as u64 * incoming.row(hub).len() as u64)
    });
    let (mut forward, mut backward) = (Frontier::new(node_count), Frontier::new(node_count));
    for hub in hubs {
        let before = outgoing.arc_count();
        let (from_hub, to_hub) =
            rayon::join(|| forward.reach_all(outgoing, hub), || backward.reach_all(incoming, hub));
        outgoing.retain(|source, arc| {
            let beaten =
                to_hub[source] + from_hub[arc.node as usize] < scale.strict_limit(arc.length);
            let goes = beaten && verdicts[arc.edge as usize] == Needed;
            if goes {
                verdicts[arc.edge as usize] = Redundant;
            }
            !goes
        });
        incoming.retain(|_, arc| verdicts[arc.edge as usize] != Redundant);
        if (before - outgoing.arc_count()) * HUB_YIELD <= before + node_count {
            break;
        }
    }
}

/// Tests each edge, weakest first, against what remains.
fn remove_tied(graph: &Searchable, edges: &[Edge], rule: &Rule, verdicts: &mut [Verdict]) {
    let mut order: Vec<usize> = (0..edges.len()).filter(|&edge| verdicts[edge] == Needed).collect();
    // Of identical edges, the first is tested last and so is the one that stays.
    order.par_sort_unstable_by_key(|&edge| {
        let Edge { from, to, length } = edges[edge];
        (Reverse(length.to_bits()), from, to, Reverse(edge))
    });
    let mut search = Search::new(graph);
    for edge in order {
        let Edge { from, to, length } = edges[edge];
        let limit = rule.tie_limit(length);
        search.start(from, std::iter::once(to), limit);
        let remains = |other: u32| other as usize != edge && verdicts[other as usize] != Redundant;
        if search.any_path(to, limit, remains) {
            verdicts[edge] = Redundant;
        }
    }
}

fn levels_if_unweighted_dag(
    adjacency: &Adjacency,
    edges: &[Edge],
    verdicts: &[Verdict],
) -> Option<Vec<u32>> {
    let mut taking_part = edges.iter().zip(verdicts).filter(|(_, verdict)| **verdict != Ignored);
    let unweighted = taking_part.clone().all(|(edge, _)| edge.length == 0.0);
    let levels = unweighted.then(|| adjacency.levels())?;
    taking_part
        .all(|(edge, _)| levels[edge.from as usize] < levels[edge.to as usize])
        .then_some(levels)
}

/// With the length 2·(levels climbed) − 1, every longer chain of edges is strictly shorter than a
/// direct edge, so the parallel passes give the classical reduction.
fn reduce_dag(levels: &[u32], edges: &[Edge], verdicts: &mut [Verdict]) {
    let level = |node: u32| f64::from(levels[node as usize]);
    let climbs: Vec<Edge> = (edges.iter())
        .map(|&edge| Edge { length: 2.0 * (level(edge.to) - level(edge.from)) - 1.0, ..edge })
        .collect();
    let adjacency = Adjacency::new(levels.len(), &climbs, |edge| verdicts[edge] != Ignored);
    let graph = remove_beaten(adjacency, Scale::Distance, verdicts);
    for source in 0..levels.len() as u32 {
        for copies in graph.outgoing.row(source).chunk_by(|a, b| a.node == b.node) {
            let first = copies.iter().map(|arc| arc.edge).min();
            for arc in copies {
                if Some(arc.edge) != first && verdicts[arc.edge as usize] == Needed {
                    verdicts[arc.edge as usize] = Redundant;
                }
            }
        }
    }
}
