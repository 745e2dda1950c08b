//! One regulator's targets, the known beside the new.

use kuva::render::render::TextAnchor;

use super::canvas::{
    Canvas, INK, LARGE, MARGIN, Panel, Pen, SMALL, shortened, sign_colour, text_width, widest,
};
use super::{Plot, PlotError, check_count, find_gene};
use crate::network::{Edge, Network};

const MAX_TARGETS: usize = 400;
const ROW: f64 = 15.0;
const BARS: f64 = 170.0;
const TOP: f64 = MARGIN + 46.0;

/// Draws a regulator's best `targets` known targets, and as many new ones beside them, at most 400 in all: a
/// bar for each one's probability, coloured by its sign.
pub fn regulon(network: &Network, regulator: &str, targets: usize) -> Result<Plot, PlotError> {
    let regulator = find_gene(network, regulator)?;
    let all = network.targets_of(regulator).filter(|edge| edge.target != regulator);
    let (known, new): (Vec<Edge>, Vec<Edge>) = all.partition(|edge| edge.known);
    check_count("targets", known.len().min(targets) + new.len().min(targets), MAX_TARGETS)?;
    let (mut canvas, mut left) = (Canvas::new(), MARGIN);
    let kinds = [
        ("Known targets", &known),
        (if network.marks_known() { "New targets" } else { "Targets" }, &new),
    ];
    for (kind, edges) in kinds.into_iter().filter(|kind| !kind.1.is_empty()) {
        let likely = edges.iter().filter(|edge| edge.probability >= 0.5).count();
        let heading = format!("{kind} of {}: {likely} likely", shortened(regulator));
        canvas.text((left, TOP - 14.0), &heading, LARGE, TextAnchor::Start);
        let right = bars(&mut canvas, left, &edges[..targets.min(edges.len())]);
        left = right.max(left + text_width(&heading, LARGE)) + 36.0;
    }
    let mut left = MARGIN;
    for (sign, name) in [(1.0, "rises with it"), (-1.0, "falls with it"), (0.0, "sign unknown")] {
        if known.iter().chain(&new).any(|edge| sign_colour(edge.effect) == sign_colour(sign)) {
            left = canvas.key((left, MARGIN), sign_colour(sign), name);
        }
    }
    Ok(Plot(canvas.0))
}

/// Gives where they end.
fn bars(canvas: &mut Canvas, left: f64, edges: &[Edge]) -> f64 {
    let names = Vec::from_iter(edges.iter().map(|edge| shortened(edge.target)));
    let left = left + 8.0 + widest(&names);
    let panel = Panel { corner: (left, TOP), size: (BARS, ROW * edges.len() as f64 + 2.0) };
    panel.x_axis(canvas, "Probability");
    for (row, (edge, name)) in edges.iter().zip(&names).enumerate() {
        let y = TOP + ROW * row as f64;
        canvas.text((left - 8.0, y + ROW / 2.0), name, SMALL, TextAnchor::End);
        canvas.rectangle(
            (left, y + 2.5),
            (BARS * edge.probability, ROW - 5.0),
            sign_colour(edge.effect),
        );
    }
    canvas.line(&[panel.at((0.0, 0.0)), panel.at((0.0, 1.0))], Pen::solid(INK, 0.9));
    left + BARS
}
