//! Precision-recall, ROC and calibration curves of several networks.

use kuva::render::render::TextAnchor;

use super::canvas::{Canvas, MARGIN, PALETTE, Panel, Pen, Point, SMALL, shortened, text_width};
use super::{Plot, PlotError, check_count};
use crate::assess::{Assessment, CalibrationBin};

const SIDE: f64 = 270.0;
/// The room for a vertical axis's ticks and title.
const GUTTER: f64 = 48.0;
const GUIDE: Pen = Pen::solid("#999999", 0.9);
/// A share of fewer pairs than this is mostly noise.
const FEWEST_PAIRS: u64 = 20;

#[derive(Clone, Copy)]
enum Curve {
    PrecisionRecall,
    Roc,
    Calibration,
}

/// Precision-recall and ROC curves side by side, for up to 12 named assessments.
pub fn curves<'a>(
    networks: impl IntoIterator<Item = (impl AsRef<str>, &'a Assessment)>,
) -> Result<Plot, PlotError> {
    draw(networks, &[Curve::PrecisionRecall, Curve::Roc])
}

/// Only the precision-recall curves of [`curves`]. The area under each is its average precision.
pub fn precision_recall<'a>(
    networks: impl IntoIterator<Item = (impl AsRef<str>, &'a Assessment)>,
) -> Result<Plot, PlotError> {
    draw(networks, &[Curve::PrecisionRecall])
}

/// Only the ROC curves of [`curves`].
pub fn roc<'a>(
    networks: impl IntoIterator<Item = (impl AsRef<str>, &'a Assessment)>,
) -> Result<Plot, PlotError> {
    draw(networks, &[Curve::Roc])
}

/// The share of true edges against their stated probability, with 95% Wilson intervals. Bins of
/// under 20 pairs are pooled with the next lower. Fails if a network's scores are not probabilities.
pub fn calibration<'a>(
    networks: impl IntoIterator<Item = (impl AsRef<str>, &'a Assessment)>,
) -> Result<Plot, PlotError> {
    draw(networks, &[Curve::Calibration])
}

fn draw<'a>(
    networks: impl IntoIterator<Item = (impl AsRef<str>, &'a Assessment)>,
    curves: &[Curve],
) -> Result<Plot, PlotError> {
    let networks: Vec<_> =
        networks.into_iter().map(|(name, a)| (shortened(name.as_ref()), a)).collect();
    check_count("networks", networks.len(), PALETTE.len())?;
    let pen = |index: usize| Pen::solid(PALETTE[index], 1.6);
    let mut canvas = Canvas::new();
    let mut left = MARGIN;
    let mut columns = Vec::new();
    for curve in curves {
        let panel = Panel { corner: (left + GUTTER, MARGIN), size: (SIDE, SIDE) };
        let (x_title, y_title, measure) = curve.titles();
        panel.axes(&mut canvas, x_title, y_title);
        let mut guides: Vec<_> = networks.iter().map(|network| curve.guide(network.1)).collect();
        guides.dedup();
        for guide in guides {
            canvas.line(&guide.map(|point| panel.at(point)), GUIDE);
        }
        let mut column = vec![measure.to_owned()];
        for (index, (name, assessment)) in networks.iter().enumerate() {
            let value = curve.draw(&mut canvas, panel, assessment, pen(index));
            column.push(value.ok_or_else(|| PlotError::NotProbabilities(name.clone()))?);
        }
        columns.push(column);
        left += GUTTER + SIDE + 24.0;
    }

    let row = |index: usize| MARGIN + 6.0 + 18.0 * index as f64;
    let names = networks.iter().map(|network| &*network.0).chain([curves[0].guide_name()]);
    let mut right = left;
    for (index, name) in names.enumerate() {
        let (y, pen) = (row(index + 1), if index < networks.len() { pen(index) } else { GUIDE });
        canvas.line(&[(left, y), (left + 20.0, y)], pen);
        canvas.text((left + 27.0, y), name, SMALL, TextAnchor::Start);
        right = right.max(left + 27.0 + text_width(name, SMALL));
    }
    for column in columns {
        right += 14.0 + column.iter().map(|cell| text_width(cell, SMALL)).fold(0.0, f64::max);
        for (index, cell) in column.iter().enumerate() {
            canvas.text((right, row(index)), cell, SMALL, TextAnchor::End);
        }
    }
    Ok(Plot(canvas.0))
}

impl Curve {
    /// The titles of the two axes and of the legend's column.
    fn titles(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::PrecisionRecall => ("Recall", "Precision", "AP"),
            Self::Roc => ("False positive rate", "True positive rate", "AUROC"),
            Self::Calibration => ("Stated probability", "Share of edges that are true", "Brier"),
        }
    }

    fn guide(self, assessment: &Assessment) -> [Point; 2] {
        match self {
            Self::PrecisionRecall => [0.0, 1.0].map(|x| (x, assessment.random_precision)),
            Self::Roc | Self::Calibration => [(0.0, 0.0), (1.0, 1.0)],
        }
    }

    fn guide_name(self) -> &'static str {
        if matches!(self, Self::Calibration) { "calibrated" } else { "random" }
    }

    /// Returns the figure for the legend, or `None` if the assessment has no such curve.
    fn draw(
        self,
        canvas: &mut Canvas,
        panel: Panel,
        assessment: &Assessment,
        pen: Pen,
    ) -> Option<String> {
        let (points, figure): (Vec<Point>, _) = match self {
            Self::PrecisionRecall => (
                stairs(assessment.precision_recall_curve()),
                format!("{:.3}", assessment.average_precision),
            ),
            Self::Roc => (assessment.roc_curve().collect(), format!("{:.3}", assessment.auroc)),
            Self::Calibration => {
                let calibration = assessment.calibration.as_ref()?;
                let point = |bin: &CalibrationBin| (bin.mean_probability, bin.true_share());
                let bins = pooled(&calibration.bins);
                for bin in &bins {
                    let ends = wilson_interval(bin).map(|y| panel.at((bin.mean_probability, y)));
                    canvas.line(&ends, Pen::solid(pen.colour, 0.7));
                    canvas.dot(panel.at(point(bin)), 3.2, pen.colour);
                }
                (bins.iter().map(point).collect(), format!("{:.4}", calibration.brier_score))
            }
        };
        let mut points: Vec<Point> = points.into_iter().map(|point| panel.at(point)).collect();
        // Points too close to tell apart would only swell the file.
        points.dedup_by(|a, b| (a.0 - b.0).abs() + (a.1 - b.1).abs() < 0.25);
        canvas.line(&points, pen);
        Some(figure)
    }
}

/// Holds each precision back to the previous recall. Straight lines would overstate the area.
fn stairs(curve: impl Iterator<Item = Point>) -> Vec<Point> {
    let (mut points, mut reached) = (Vec::new(), 0.0);
    for (recall, precision) in curve {
        if recall > reached {
            points.extend([(reached, precision), (recall, precision)]);
            reached = recall;
        }
    }
    points
}

fn pooled(bins: &[CalibrationBin]) -> Vec<CalibrationBin> {
    let mut pools: Vec<CalibrationBin> = Vec::new();
    for bin in bins.iter().rev() {
        match pools.last_mut() {
            // The lowest bin is so large that it would swallow any other.
            Some(pool) if pool.pairs < FEWEST_PAIRS && bin.from > 0.0 => {
                pool.pairs += bin.pairs;
                pool.true_edges += bin.true_edges;
                let share = bin.pairs as f64 / pool.pairs as f64;
                pool.mean_probability += share * (bin.mean_probability - pool.mean_probability);
            }
            _ => pools.push(*bin),
        }
    }
    pools
}

fn wilson_interval(bin: &CalibrationBin) -> [f64; 2] {
    let (share, prior) = (bin.true_share(), 1.96 * 1.96 / bin.pairs as f64);
    let reach = (prior * (share * (1.0 - share) + prior / 4.0)).sqrt();
    [-reach, reach].map(|offset| (share + prior / 2.0 + offset) / (1.0 + prior))
}
