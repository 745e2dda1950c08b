//! Activities by sample or by group.

use kuva::render::render::TextAnchor;

use super::canvas::{Canvas, MARGIN, SLANT, SMALL, shortened, widest};
use super::{Plot, PlotError, check_count};
use crate::regulons::Activities;

const MAX_REGULATORS: usize = 200;
const ROW: f64 = 15.0;
/// The most columns that have names, and the most of all.
const NAMED: usize = 60;
const COLUMNS: usize = 300;
/// The colours of the lowest and the highest score.
const ENDS: [[f64; 3]; 2] = [[33.0, 102.0, 172.0], [178.0, 24.0, 43.0]];

/// For a score from −1 to 1.
fn colour(score: f64) -> String {
    let depth = score.abs().min(1.0);
    let [r, g, b] =
        ENDS[usize::from(score > 0.0)].map(|end| (247.0 + depth * (end - 247.0)).round() as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}

/// The regulators to draw. With few columns each in turn names its highest, so that none goes without; with
/// many, they are those that vary most.
fn choose(rows: &[Vec<f64>], count: usize) -> Vec<usize> {
    let size = |row: usize| rows[row].iter().map(|score| score * score).sum::<f64>();
    let mut left = Vec::from_iter((0..rows.len()).map(|row| (row, size(row))));
    let (columns, mut chosen) = (rows[0].len(), Vec::new());
    for column in (0..columns).cycle().take(count) {
        let merit = |&(row, size): &(usize, f64)| {
            if (2..=count).contains(&columns) { rows[row][column] } else { size }
        };
        let best = (0..left.len()).max_by(|&a, &b| merit(&left[a]).total_cmp(&merit(&left[b])));
        chosen.extend(best.map(|at| left.remove(at).0));
    }
    let peak = |row: usize| {
        (0..columns).max_by(|&a, &b| rows[row][a].abs().total_cmp(&rows[row][b].abs()))
    };
    chosen.sort_by_key(|&row| peak(row));
    chosen
}

/// Draws a heat map of the `regulators` that differ most between the samples, at most 200, ordered by where
/// they peak. For groups, give it [`Comparison::means`](crate::regulons::Comparison::means). Past 300 samples,
/// a column is the mean of several in a row.
pub fn heat_map(activities: &Activities, regulators: usize) -> Result<Plot, PlotError> {
    let (samples, all) = (activities.samples(), activities.regulators());
    check_count("regulators", regulators.min(all.len()), MAX_REGULATORS)?;
    let pooled = samples.len().div_ceil(COLUMNS);
    let row_of = |scores: faer::ColRef<'_, f64>| {
        let scores = Vec::from_iter(scores.iter().copied());
        Vec::from_iter(scores.chunks(pooled).map(|run| run.iter().sum::<f64>() / run.len() as f64))
    };
    let rows = Vec::from_iter(activities.scores().col_iter().map(row_of));
    let shown = choose(&rows, regulators.min(all.len()));
    let names = Vec::from_iter(shown.iter().map(|&row| shortened(&all[row])));
    let labels = match samples.len() {
        ..=NAMED => Vec::from_iter(samples.iter().map(|name| shortened(name))),
        _ => Vec::new(),
    };
    let columns = rows[0].len();
    let width = if labels.is_empty() {
        (600 / columns) as f64
    } else {
        (400.0 / columns as f64).floor().clamp(17.0, 40.0)
    };
    let (left, top) = (MARGIN + 8.0 + widest(&names), MARGIN + 14.0 + SLANT * widest(&labels));
    // A few extreme scores must not wash out the rest.
    let mut sizes =
        Vec::from_iter(shown.iter().flat_map(|&row| &rows[row]).map(|score| score.abs()));
    sizes.sort_unstable_by(f64::total_cmp);
    let limit = (10.0 * sizes[sizes.len() * 49 / 50]).ceil().max(1.0) / 10.0;

    let mut canvas = Canvas::new();
    for (place, (&row, name)) in shown.iter().zip(&names).enumerate() {
        let y = top + ROW * place as f64;
        canvas.text((left - 8.0, y + ROW / 2.0), name, SMALL, TextAnchor::End);
        for (column, score) in rows[row].iter().enumerate() {
            canvas.rectangle(
                (left + width * column as f64, y),
                (width, ROW),
                &colour(score / limit),
            );
        }
    }
    for (column, label) in labels.iter().enumerate() {
        canvas.slanted_text((left + width * (column as f64 + 0.5), top - 5.0), label);
    }
    if labels.is_empty() {
        let pooling = if pooled > 1 { format!(", {pooled} to a column") } else { String::new() };
        let text = format!("{} samples in their order{pooling}", samples.len());
        canvas.text((left, top - 10.0), &text, SMALL, TextAnchor::Start);
    }
    scale(&mut canvas, (left, top + ROW * shown.len() as f64 + 14.0), limit);
    Ok(Plot(canvas.0))
}

fn scale(canvas: &mut Canvas, (left, top): (f64, f64), limit: f64) {
    for step in 0..=40 {
        let step = f64::from(step);
        canvas.rectangle((left + 3.0 * step, top), (3.0, 10.0), &colour(step / 20.0 - 1.0));
    }
    for (x, text) in [(1.5, format!("−{limit}")), (61.5, "0".into()), (121.5, limit.to_string())]
    {
        canvas.text((left + x, top + 20.0), &text, SMALL, TextAnchor::Middle);
    }
    canvas.text((left + 135.0, top + 5.0), "activity score", SMALL, TextAnchor::Start);
}
