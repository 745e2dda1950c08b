//! A regression's inclusion probabilities, beside its best models.

use bma_search::Fit;
use kuva::render::render::TextAnchor;

use super::canvas::{
    Canvas, INK, LARGE, MARGIN, Panel, Pen, SMALL, shortened, sign_colour, text_width, widest,
};
use super::{Plot, PlotError, check_count};

const MAX_VARIABLES: usize = 200;
const MODELS: usize = 10;
const ROW: f64 = 18.0;
const COLUMN: f64 = 30.0;
const BARS: f64 = 220.0;

/// Draws the `variables` most probable variables, at most 200: a bar for each one's inclusion
/// probability, and a column for each of the ten best models. Colour gives the sign of the
/// model-averaged coefficient.
pub fn regression(fit: &Fit, variables: usize) -> Result<Plot, PlotError> {
    let posterior = fit.posterior();
    let mut shown: Vec<usize> = (0..fit.names().len()).collect();
    shown.sort_by(|&a, &b| posterior.log_odds()[b].total_cmp(&posterior.log_odds()[a]));
    shown.truncate(variables);
    check_count("variables", shown.len(), MAX_VARIABLES)?;
    let names: Vec<_> = shown.iter().map(|&variable| shortened(&fit.names()[variable])).collect();
    let left = MARGIN + 8.0 + widest(&names);
    let top = MARGIN + 22.0;
    let panel = Panel { corner: (left, top), size: (BARS, ROW * shown.len() as f64 + 2.0) };
    let bottom = panel.at((0.0, 0.0)).1;
    let column_left = |model: usize| left + BARS + 28.0 + COLUMN * model as f64;
    let models: Vec<_> = posterior.models().take(MODELS).collect();

    let mut canvas = Canvas::new();
    panel.x_axis(&mut canvas, "Inclusion probability");
    for (row, (&variable, name)) in shown.iter().zip(&names).enumerate() {
        let (y, colour) = (top + ROW * row as f64, sign_colour(posterior.means()[variable]));
        canvas.text((left - 8.0, y + ROW / 2.0), name, SMALL, TextAnchor::End);
        let length = BARS * posterior.inclusion_probabilities()[variable];
        canvas.rectangle((left, y + 3.0), (length, ROW - 6.0), colour);
        for (column, model) in models.iter().enumerate() {
            let held = model.variables.iter().any(|&held| held as usize == variable);
            let fill = if held { colour } else { "#f0f0f0" };
            canvas.rectangle((column_left(column) + 1.0, y + 1.0), (COLUMN - 2.0, ROW - 2.0), fill);
        }
    }
    canvas.line(&[panel.at((0.0, 0.0)), panel.at((0.0, 1.0))], Pen::solid(INK, 0.9));
    for (column, model) in models.iter().enumerate() {
        let at = (column_left(column) + COLUMN / 2.0, bottom + 14.0);
        canvas.text(at, &percent(model.probability), SMALL - 1, TextAnchor::Middle);
    }
    let title = "Probability of the best models (%)";
    let middle = (COLUMN * models.len() as f64).max(text_width(title, LARGE)) / 2.0;
    canvas.text((column_left(0) + middle, bottom + 35.0), title, LARGE, TextAnchor::Middle);
    let next = canvas.key((left, MARGIN), sign_colour(1.0), "positive effect");
    canvas.key((next, MARGIN), sign_colour(-1.0), "negative effect");
    Ok(Plot(canvas.0))
}

/// At most four characters, to fit under a column.
fn percent(probability: f64) -> String {
    match 100.0 * probability {
        percent if percent >= 9.95 => format!("{percent:.0}"),
        percent if percent >= 0.05 => format!("{percent:.1}"),
        _ => "<0.1".to_owned(),
    }
}
