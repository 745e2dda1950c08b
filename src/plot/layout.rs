//! Where a network's genes go.
//!
//! Each connected part is laid out by stochastic descent on its stress (Zheng, Pawar & Goodman
//! 2019). Boxes are then moved off each other and off the edges, and the parts are packed in rows.

use petgraph::algo::{dijkstra, kosaraju_scc};
use petgraph::graph::{NodeIndex, UnGraph};
use petgraph::visit::EdgeRef;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::canvas::Point;

const DESCENT_ROUNDS: u32 = 60;
const CLEARING_ROUNDS: usize = 150;
/// The least room between boxes, and between the ends of an edge, which must hold an arrow.
const GAP: f64 = 6.0;
const EDGE_GAP: f64 = 22.0;
const PART_GAP: f64 = 24.0;

/// A gene's box.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) centre: Point,
    pub(super) half: Point,
}

/// Places boxes of these half-sizes so that none overlap. The result starts at (0, 0).
pub(super) fn place(halves: &[Point], edges: &[(usize, usize)]) -> Vec<Node> {
    let mut graph = UnGraph::<(), (), usize>::default();
    for _ in halves {
        graph.add_node(());
    }
    for &(a, b) in edges.iter().filter(|(a, b)| a != b) {
        graph.update_edge(a.into(), b.into(), ());
    }
    let mut nodes: Vec<Node> =
        halves.iter().map(|&half| Node { centre: (0.0, 0.0), half }).collect();
    let mut parts: Vec<(Vec<usize>, Point)> = Vec::new();
    for part in kosaraju_scc(&graph) {
        let part: Vec<usize> = part.into_iter().map(NodeIndex::index).collect();
        descend(&graph, &part, &mut nodes);
        turn_flat(&part, &mut nodes);
        clear(&graph, &part, &mut nodes);
        let size = move_to((0.0, 0.0), &part, &mut nodes);
        parts.push((part, size));
    }
    parts.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
    let area: f64 = parts.iter().map(|(_, size)| (size.0 + PART_GAP) * (size.1 + PART_GAP)).sum();
    let width = parts.iter().map(|(_, size)| size.0).fold((1.5 * area).sqrt(), f64::max);
    // Each part takes the highest corner beside or under an earlier one where it fits.
    let mut taken: Vec<(Point, Point)> = Vec::new();
    let mut corners = vec![(0.0, 0.0)];
    for (part, size) in parts {
        let end = |at: Point| (at.0 + size.0 + PART_GAP, at.1 + size.1 + PART_GAP);
        let free = |&at: &Point| {
            let apart = |&(from, to): &(Point, Point)| {
                at.0 >= to.0 || at.1 >= to.1 || end(at).0 <= from.0 || end(at).1 <= from.1
            };
            at.0 + size.0 <= width && taken.iter().all(apart)
        };
        corners.sort_by(|a: &Point, b| a.1.total_cmp(&b.1).then(a.0.total_cmp(&b.0)));
        let at = corners.iter().copied().find(free).expect("the lowest corner at the left is free");
        move_to(at, &part, &mut nodes);
        corners.extend([(end(at).0, at.1), (at.0, end(at).1), (0.0, end(at).1)]);
        taken.push((at, end(at)));
    }
    nodes
}

type Graph = UnGraph<(), (), usize>;

fn descend(graph: &Graph, part: &[usize], nodes: &mut [Node]) {
    // A hub's edges are longer, to give its neighbours room.
    let length = |a: NodeIndex<usize>, b: NodeIndex<usize>| {
        let degree = graph.neighbors(a).count().max(graph.neighbors(b).count());
        let widths = nodes[a.index()].half.0 + nodes[b.index()].half.0;
        (30.0 + 0.35 * widths) * (0.75 + 0.25 * (degree as f64).sqrt())
    };
    let lengths = graph
        .map(|_, ()| (), |edge, ()| graph.edge_endpoints(edge).map_or(0.0, |(a, b)| length(a, b)));
    let mut pairs = Vec::new();
    for (index, &a) in part.iter().enumerate() {
        let distances = dijkstra(&lengths, a.into(), None, |edge| *edge.weight());
        pairs.extend(part[..index].iter().map(|&b| (a, b, distances[&NodeIndex::new(b)])));
    }
    let longest = pairs.iter().map(|pair| pair.2).fold(1.0, f64::max);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for &node in part {
        nodes[node].centre = (rng.random_range(0.0..longest), rng.random_range(0.0..longest));
    }
    for round in 0..DESCENT_ROUNDS {
        let reach =
            longest * libm::pow(4.0 / longest, f64::from(round) / f64::from(DESCENT_ROUNDS));
        pairs.shuffle(&mut rng);
        for &(a, b, wanted) in &pairs {
            let (dx, dy) = minus(nodes[a].centre, nodes[b].centre);
            let distance = libm::hypot(dx, dy).max(1e-9);
            let pull =
                (reach * reach / (wanted * wanted)).min(1.0) * (distance - wanted) / distance;
            part_by(nodes, a, b, (-pull * dx, -pull * dy));
        }
    }
}

/// Turns a part so that its long axis is horizontal.
fn turn_flat(part: &[usize], nodes: &mut [Node]) {
    let mean = |of: &dyn Fn(Point) -> f64| {
        part.iter().map(|&node| of(nodes[node].centre)).sum::<f64>() / part.len() as f64
    };
    let (x, y) = (mean(&|p| p.0), mean(&|p| p.1));
    let spread = mean(&|p| (p.0 - x) * (p.0 - x) - (p.1 - y) * (p.1 - y));
    let (sin, cos) =
        libm::sincos(libm::atan2(2.0 * mean(&|p| (p.0 - x) * (p.1 - y)), spread) / 2.0);
    for &node in part {
        let (x, y) = nodes[node].centre;
        nodes[node].centre = (x * cos + y * sin, y * cos - x * sin);
    }
}

fn clear(graph: &Graph, part: &[usize], nodes: &mut [Node]) {
    let edges: Vec<_> = (part.iter().flat_map(|&a| graph.edges(a.into())))
        .map(|edge| (edge.source().index(), edge.target().index()))
        .filter(|(a, b)| a < b)
        .collect();
    for round in 0.. {
        if round < CLEARING_ROUNDS {
            for &(a, b) in &edges {
                separate(nodes, a, b, EDGE_GAP);
                for &node in part.iter().filter(|&&node| node != a && node != b) {
                    step_aside(nodes, node, a, b);
                }
            }
        }
        let mut crowded = false;
        for (index, &a) in part.iter().enumerate() {
            for &b in &part[..index] {
                crowded |= separate(nodes, a, b, GAP);
            }
        }
        if !crowded && round >= CLEARING_ROUNDS {
            return;
        }
        // Where pushing has not made room, stretching must.
        if crowded && round >= CLEARING_ROUNDS / 2 && round % 10 == 0 {
            for &node in part {
                nodes[node].centre = (nodes[node].centre.0 * 1.015, nodes[node].centre.1 * 1.015);
            }
        }
    }
}

/// Parts two boxes the shorter way until they are `gap` apart. Tells if they were much closer.
fn separate(nodes: &mut [Node], a: usize, b: usize, gap: f64) -> bool {
    let (dx, dy) = minus(nodes[a].centre, nodes[b].centre);
    let across = nodes[a].half.0 + nodes[b].half.0 + gap - dx.abs();
    let down = nodes[a].half.1 + nodes[b].half.1 + gap - dy.abs();
    if across > 0.0 && down > 0.0 {
        let push =
            if across < down { (across.copysign(dx), 0.0) } else { (0.0, down.copysign(dy)) };
        part_by(nodes, a, b, push);
    }
    across.min(down) > gap / 4.0
}

/// Nudges a box off an edge that would seem to end at it.
fn step_aside(nodes: &mut [Node], node: usize, a: usize, b: usize) {
    let (dx, dy) = minus(nodes[b].centre, nodes[a].centre);
    let length = (dx * dx + dy * dy).sqrt().max(1e-9);
    let (ux, uy) = (dx / length, dy / length);
    let (x, y) = minus(nodes[node].centre, nodes[a].centre);
    let (along, aside) = (x * ux + y * uy, y * ux - x * uy);
    let room = (nodes[node].half.0 * uy).abs() + (nodes[node].half.1 * ux).abs() + 3.0;
    if (0.0..length).contains(&along) && aside.abs() < room {
        let push = (0.4 * (room - aside.abs())).min(3.0).copysign(aside);
        part_by(nodes, node, if along < length / 2.0 { a } else { b }, (-uy * push, ux * push));
    }
}

fn part_by(nodes: &mut [Node], a: usize, b: usize, (dx, dy): Point) {
    nodes[a].centre = minus(nodes[a].centre, (-dx / 2.0, -dy / 2.0));
    nodes[b].centre = minus(nodes[b].centre, (dx / 2.0, dy / 2.0));
}

/// Moves a part's top left corner, and returns its size.
fn move_to(corner: Point, part: &[usize], nodes: &mut [Node]) -> Point {
    let least =
        |of: fn(Node) -> f64| part.iter().map(|&node| of(nodes[node])).fold(f64::MAX, f64::min);
    let start = (least(|n| n.centre.0 - n.half.0), least(|n| n.centre.1 - n.half.1));
    let end = (-least(|n| -n.centre.0 - n.half.0), -least(|n| -n.centre.1 - n.half.1));
    for &node in part {
        nodes[node].centre = minus(nodes[node].centre, minus(start, corner));
    }
    minus(end, start)
}

pub(super) fn minus(a: Point, b: Point) -> Point {
    (a.0 - b.0, a.1 - b.1)
}
