//! A network as boxes and arrows.

use std::f64::consts::{FRAC_PI_2, PI};

use kuva::render::render::TextAnchor;

use super::canvas::{
    Canvas, GREY, INK, MARGIN, Pen, Point, SMALL, shortened, sign_colour, text_width,
};
use super::layout::{self, Node, minus};
use super::{Plot, PlotError, check_count, find_gene};
use crate::names::Numbering;
use crate::network::{Edge, Network};

/// The most edges in one picture. A graph viewer serves better long before this.
const MAX_EDGES: usize = 1000;
const HALF_HEIGHT: f64 = 9.0;
/// The room above a box for the loop of a self-edge.
const LOOP_ROOM: f64 = 20.0;
const FOCUS: &str = "#ffe49a";
const REGULATOR: &str = "#e4e4e4";

/// Draws a network's best `edges` edges, at most 1,000: sign by colour and arrowhead, probability
/// by width, and regulators shaded.
pub fn network(network: &Network, edges: usize) -> Result<Plot, PlotError> {
    draw(&network.edges().take(edges).collect::<Vec<_>>(), None)
}

/// Draws the best `edges` edges into and out of a gene. Edges between its neighbours are added if
/// they are no weaker than those and at least as likely as not, up to as many again.
pub fn neighbourhood(network: &Network, gene: &str, edges: usize) -> Result<Plot, PlotError> {
    let gene = find_gene(network, gene)?;
    let touches = |edge: &Edge| edge.regulator == gene || edge.target == gene;
    let mut shown: Vec<_> = network.edges().filter(touches).take(edges).collect();
    check_count("edges", shown.len(), MAX_EDGES)?;
    let near: rustc_hash::FxHashSet<_> =
        shown.iter().flat_map(|e| [e.regulator, e.target]).collect();
    let weakest = shown[shown.len() - 1].probability.max(0.5);
    let among = (network.edges().take_while(|edge| edge.probability >= weakest))
        .filter(|edge| !touches(edge) && edge.regulator != edge.target)
        .filter(|edge| near.contains(edge.regulator) && near.contains(edge.target));
    shown.extend(among.take(edges.min(MAX_EDGES - shown.len())));
    draw(&shown, Some(gene))
}

fn draw(edges: &[Edge], focus: Option<&str>) -> Result<Plot, PlotError> {
    check_count("edges", edges.len(), MAX_EDGES)?;
    let mut numbers = Numbering::default();
    let pairs: Vec<(usize, usize)> = (edges.iter())
        .map(|edge| {
            [edge.regulator, edge.target].map(|gene| numbers.get_or_add(gene) as usize).into()
        })
        .collect();
    let genes = numbers.into_names();
    let labels: Vec<String> = genes.iter().map(|gene| shortened(gene)).collect();
    let half =
        |gene: usize| ((text_width(&labels[gene], SMALL) / 2.0 + 6.0).max(13.0), HALF_HEIGHT);
    let loop_room = |gene| if pairs.contains(&(gene, gene)) { LOOP_ROOM / 2.0 } else { 0.0 };
    let halves: Vec<_> =
        (0..labels.len()).map(|gene| (half(gene).0, HALF_HEIGHT + loop_room(gene))).collect();
    let nodes: Vec<Node> = (layout::place(&halves, &pairs).into_iter().enumerate())
        .map(|(gene, Node { centre: (x, y), .. })| Node {
            centre: (x + MARGIN, y + MARGIN + loop_room(gene)),
            half: half(gene),
        })
        .collect();

    let mut canvas = Canvas::new();
    // Weakest first, so that the strongest lie on top.
    for (edge, &(from, to)) in edges.iter().zip(&pairs).rev() {
        let route = route(nodes[from], nodes[to], from == to, pairs.contains(&(to, from)));
        arrow(&mut canvas, route, edge.effect, edge.probability);
    }
    for (gene, &node) in nodes.iter().enumerate() {
        let regulates = pairs.iter().any(|&(from, to)| from == gene && to != gene);
        let fill = if focus == Some(&genes[gene]) {
            FOCUS
        } else if regulates {
            REGULATOR
        } else {
            "#ffffff"
        };
        canvas.polygon(&outline(node), fill, Pen::solid(if regulates { INK } else { GREY }, 0.8));
        canvas.text(node.centre, &labels[gene], SMALL, TextAnchor::Middle);
    }
    legend(&mut canvas, edges);
    Ok(Plot(canvas.0))
}

/// A box with round ends.
fn outline(Node { centre: (x, y), half }: Node) -> Vec<Point> {
    let end = |side: f64| {
        (0..=12).map(move |step| {
            let (sin, cos) = libm::sincos(PI * f64::from(step) / 12.0 - FRAC_PI_2);
            (x + side * (half.0 - half.1 + half.1 * cos), y + side * half.1 * sin)
        })
    };
    end(1.0).chain(end(-1.0)).collect()
}

/// Points from inside one box to just short of the other. Opposite edges bow apart.
fn route(from: Node, to: Node, is_loop: bool, has_opposite: bool) -> Vec<Point> {
    const STEPS: u32 = 400;
    let (dx, dy) = minus(to.centre, from.centre);
    let bow = if has_opposite { 9.0 / libm::hypot(dx, dy).max(1.0) } else { 0.0 };
    let point = |step| {
        let t = f64::from(step) / f64::from(STEPS);
        if is_loop {
            let (sin, cos) = libm::sincos(2.0 * PI * t);
            return (from.centre.0 - 9.0 * sin, from.centre.1 - 13.0 * (1.0 - cos));
        }
        let aside = bow * 4.0 * t * (1.0 - t);
        (from.centre.0 + t * dx - aside * dy, from.centre.1 + t * dy + aside * dx)
    };
    let mut points: Vec<Point> = (0..=STEPS).map(point).collect();
    let inside = |point: &mut Point| {
        let (x, y) = minus(*point, to.centre);
        libm::hypot((x.abs() - (to.half.0 - to.half.1)).max(0.0), y) < to.half.1 + 3.5
    };
    while points.len() > 2 && points.pop_if(inside).is_some() {}
    // A straight edge needs its ends alone, and a curve a point every few pixels.
    let tip = points[points.len() - 1];
    let stride = if is_loop || has_opposite { 16 } else { points.len() };
    points.into_iter().step_by(stride).chain([tip]).collect()
}

/// Ends in a point, or in a bar if the target falls as the regulator rises.
fn arrow(canvas: &mut Canvas, mut route: Vec<Point>, effect: f64, probability: f64) {
    let colour = sign_colour(effect);
    let width = stroke_width(probability);
    let (tip, head) = (route[route.len() - 1], 4.5 + 1.5 * width);
    let distance = |point: Point| libm::hypot(tip.0 - point.0, tip.1 - point.1);
    while route.len() > 1 && route.pop_if(|point| distance(*point) < head).is_some() {}
    let last = route[route.len() - 1];
    let (dx, dy) = minus(tip, last);
    let (ux, uy) = (dx / distance(last).max(1e-9), dy / distance(last).max(1e-9));
    let at =
        |back: f64, aside: f64| (tip.0 - back * ux - aside * uy, tip.1 - back * uy + aside * ux);
    let (shape, depth) = if effect < 0.0 {
        let (side, depth) = (0.6 * head, 0.8 + 0.5 * width);
        (vec![at(0.0, side), at(0.0, -side), at(depth, -side), at(depth, side)], depth)
    } else {
        (vec![tip, at(head, 0.42 * head), at(head, -0.42 * head)], head - 1.0)
    };
    route.push(at(depth, 0.0));
    canvas.line(&route, Pen::solid(colour, width));
    canvas.polygon(&shape, colour, Pen::solid(colour, 0.3));
}

fn legend(canvas: &mut Canvas, edges: &[Edge]) {
    let (mut x, y) = (MARGIN, canvas.0.height + 14.0);
    let label = |canvas: &mut Canvas, x: &mut f64, text: &str, gap: f64| {
        canvas.text((*x, y), text, SMALL, TextAnchor::Start);
        *x += text_width(text, SMALL) + gap;
    };
    for (sign, name) in [(1.0, "rises with it"), (-1.0, "falls with it"), (0.0, "sign unknown")] {
        if edges.iter().any(|edge| edge.effect.partial_cmp(&0.0) == f64::partial_cmp(&sign, &0.0)) {
            arrow(canvas, vec![(x, y), (x + 24.0, y)], sign, 0.7);
            x += 30.0;
            label(canvas, &mut x, name, 20.0);
        }
    }
    label(canvas, &mut x, "probability", 10.0);
    for probability in [0.1, 0.5, 1.0] {
        canvas.line(&[(x, y), (x + 18.0, y)], Pen::solid(INK, stroke_width(probability)));
        x += 24.0;
        label(canvas, &mut x, &probability.to_string(), 10.0);
    }
}

fn stroke_width(probability: f64) -> f64 {
    0.5 + 1.9 * probability
}
