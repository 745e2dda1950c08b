//! How much correlation a sparse network leaves unexplained.

use bma_core::{Control, LeastSquares, Scan, Subset};
use faer::Mat;
use rayon::prelude::*;

use crate::design::algebra::{par_columns, product};
use crate::design::{
    Columns, Design, GROUP, InferError, Layout, Regression, Term, Variables, check_cancelled,
};

/// The pairs among this many genes, over this many rows, measure the misfit to about 10⁻⁵.
const GENES: usize = 400;
const ROWS: usize = 2048;

/// The memory that measuring takes for a while, apart from cross-products.
pub(super) fn bytes(layout: &Layout<'_>) -> usize {
    let responses = layout.frame.genes.len().min(GENES) * layout.columns_per_target();
    8 * layout.terms.len() * (layout.frame.rows().min(ROWS) + 2 * responses)
}

/// Adds the `forced` variable and then, `count` times, the allowed one that explains most.
fn fit_greedily(
    problem: LeastSquares<'_>,
    forced: Option<usize>,
    count: usize,
    allowed: impl Fn(usize) -> bool,
) -> Subset<'_> {
    let (mut fit, mut scan, mut next) =
        (Subset::new(problem), Scan::new(problem), Scan::new(problem));
    for step in 0..count + usize::from(forced.is_some()) {
        let residuals = (0..problem.size()).map(|variable| (variable, scan.residual(variable)));
        let open = residuals.filter(|(v, residual)| {
            residual.variance > 1e-4 && allowed(*v) && !fit.members().contains(v)
        });
        let best = || open.max_by(|a, b| a.1.gain().total_cmp(&b.1.gain())).map(|best| best.0);
        let Some(variable) = forced.filter(|_| step == 0).or_else(best) else { break };
        fit.push(variable);
        next.follow(&scan, &fit);
        std::mem::swap(&mut scan, &mut next);
    }
    fit
}

/// The mean squared correlation between genes' residuals after up to four regulators each, less
/// what chance gives.
pub(super) fn measure(
    layout: &Layout<'_>,
    variables: &Variables<'_>,
    spare_bytes: usize,
    control: Control<'_>,
) -> Result<f64, InferError> {
    let (frame, lengths) = (&layout.frame, &variables.responses().lengths);
    let varying: Vec<usize> = (0..lengths.len()).filter(|&gene| lengths[gene] > 0.0).collect();
    let genes: Vec<usize> =
        varying.iter().copied().step_by(varying.len().div_ceil(GENES).max(1)).collect();
    let stride = frame.rows().div_ceil(ROWS);
    let excerpt = variables.excerpt(&genes, stride, spare_bytes);
    let parents = 4.min(excerpt.candidates.rows() / 10);
    let (Some(terms), Some(responses), 1..) =
        (excerpt.candidates.held(), excerpt.responses().held(), parents)
    else {
        return Ok(0.0);
    };
    let (design, pasts) = (
        Design::on_all_rows(&excerpt, spare_bytes, control)?,
        excerpt.pasts.as_ref().and_then(Columns::held),
    );
    let places: Vec<usize> = (0..genes.len()).collect();
    let regressions: Vec<_> =
        places.par_chunks(GROUP).flat_map_iter(|group| design.regressions(group)).collect();
    let shared = layout.terms.iter().filter(|&term| *term != Term::OwnPast).count();

    let mut residuals = Mat::zeros(terms.nrows(), genes.len());
    let explain = |(residual, regression): (&mut [f64], Regression)| {
        check_cancelled(control)?;
        let (place, gene) = (regression.target, genes[regression.target]);
        let itself = layout.terms_of(gene);
        // A pair is judged only if neither gene explains the other, so leave such pairs over.
        let most = if itself.is_empty() { parents } else { (shared.saturating_sub(1) / 2).max(1) };
        let allowed = |term: usize| layout.terms[term] != Term::OwnPast && !itself.contains(&term);
        let fit = fit_greedily(
            regression.least_squares(),
            layout.own_past(gene),
            parents.min(most),
            allowed,
        );
        residual
            .iter_mut()
            .zip(responses.col(place).iter())
            .for_each(|(left, value)| *left = *value);
        for (&term, coefficient) in fit.members().iter().zip(fit.coefficients()) {
            let past = pasts.filter(|_| layout.terms[term] == Term::OwnPast);
            let values = past.map_or(terms.col(term), |pasts| pasts.col(place));
            residual
                .iter_mut()
                .zip(values.iter())
                .for_each(|(left, value)| *left -= coefficient * value);
        }
        let left_out = frame.rows_left_out(gene).iter().filter(|&row| row % stride == 0);
        left_out.for_each(|row| residual[row / stride] = 0.0);
        let length = residual.iter().map(|value| value * value).sum::<f64>().sqrt();
        residual.iter_mut().for_each(|value| *value /= length.max(1e-100));
        // What is left of a perfect fit is rounding.
        Ok((length > 1e-6).then(|| fit.members().to_vec()))
    };
    let chosen: Vec<Option<Vec<usize>>> = par_columns(&mut residuals)
        .zip(regressions)
        .map(explain)
        .collect::<Result<_, InferError>>()?;

    let correlations = product(residuals.transpose(), residuals.as_ref());
    // Two genes that explain each other have correlated residuals under a perfect model too.
    let apart = |a: usize, b: usize| {
        let explains = |&term: &usize| layout.terms[term] == Term::Now(genes[b]);
        chosen[a].as_ref().is_some_and(|parents| !parents.iter().any(explains))
    };
    let pairs = (0..genes.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let squares = pairs
        .filter(|&(a, b)| apart(a, b) && apart(b, a))
        .map(|(a, b)| correlations[(b, a)].powi(2));
    let (sum, count) = squares.fold((0.0, 0.0), |(sum, count), square| (sum + square, count + 1.0));
    let by_chance = 1.0 / (excerpt.samples as f64 - 1.0 - parents.min(shared) as f64).max(1.0);
    Ok(if count > 0.0 { (sum / count - by_chance).max(0.0) } else { 0.0 })
}
