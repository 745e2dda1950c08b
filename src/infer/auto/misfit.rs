//! How much correlation a sparse network leaves unexplained.

use bma_core::{Control, CrossProducts, LeastSquares, Row, Scale, Scan, Subset, products};
use faer::Mat;
use rayon::prelude::*;

use crate::design::algebra::{par_columns, product};
use crate::design::{Columns, Layout, Variables};
use crate::infer::{InferError, check_cancelled};

/// The pairs among this many genes, over this many rows, measure the misfit to about 10⁻⁵.
const GENES: usize = 400;
const ROWS: usize = 2048;

/// The memory that measuring takes for a while, apart from cross-products.
pub(in crate::infer) fn misfit_bytes(layout: &Layout<'_>) -> usize {
    let responses = layout.frame.genes.len().min(GENES) * layout.columns_per_gene();
    8 * layout.candidate_count() * (layout.frame.rows().min(ROWS) + responses)
}

/// Evenly spaced rows, standardised afresh if they are not all.
fn spaced_rows(columns: &Columns<'_>, control: Control<'_>) -> Result<Mat<f64>, InferError> {
    let stride = columns.rows().div_ceil(ROWS);
    let mut chosen = Mat::zeros(columns.rows().div_ceil(stride), columns.len());
    columns.for_each_block(control, |first, block| {
        let rows = (first.next_multiple_of(stride)..first + block.nrows()).step_by(stride);
        par_columns(&mut chosen).enumerate().for_each(|(column, values)| {
            rows.clone().for_each(|row| values[row / stride] = block[(row - first, column)]);
        });
    })?;
    if stride > 1 {
        par_columns(&mut chosen).for_each(|values| _ = Scale::standardize(values));
    }
    Ok(chosen)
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
    let (per_gene, all) = (layout.columns_per_gene(), variables.responses());
    let varying: Vec<usize> =
        (0..layout.frame.genes.len()).filter(|gene| all.lengths[gene * per_gene] > 0.0).collect();
    let genes: Vec<usize> =
        varying.iter().copied().step_by(varying.len().div_ceil(GENES).max(1)).collect();
    let columns: Vec<usize> =
        genes.iter().flat_map(|gene| gene * per_gene..(gene + 1) * per_gene).collect();
    let responses = spaced_rows(&all.select(&columns), control)?;
    let candidates = spaced_rows(&variables.candidates, control)?;
    let with_responses = product(candidates.transpose(), responses.as_ref());
    let (rows, shared) =
        (candidates.nrows(), candidates.ncols() - usize::from(layout.private_past));
    let freedom = if rows < all.rows() { rows } else { variables.samples } as f64;
    let parents = 4.min(rows / 10);
    if parents == 0 {
        return Ok(0.0);
    }
    let cross_products = CrossProducts::new(candidates).with_memory_limit(spare_bytes);
    let candidates = cross_products.columns().expect("they were just given");

    let mut residuals = Mat::zeros(rows, genes.len());
    let explain = |(index, (residual, &gene)): (usize, (&mut [f64], &usize))| {
        check_cancelled(control)?;
        let own = responses.subcols(index * per_gene, per_gene);
        let mut with_response = with_responses.col_as_slice(index * per_gene).to_vec();
        let past = layout.private_past.then(|| {
            with_response[shared] = products(own, own)[(0, 1)];
            Row::new(with_responses.col_as_slice(index * per_gene + 1))
        });
        let problem = LeastSquares::new(&cross_products, &with_response);
        let problem =
            past.as_ref().map_or(problem, |row| problem.with_private_variable(shared, row));
        let itself = layout.candidate_of(gene);
        // A pair is judged only if neither gene explains the other, so leave such pairs over.
        let count = if itself.is_some() {
            parents.min((shared.saturating_sub(1) / 2).max(1))
        } else {
            parents
        };
        let fit = fit_greedily(problem, layout.own_past(gene), count, |v| {
            v < shared && Some(v) != itself
        });
        residual.copy_from_slice(responses.col_as_slice(index * per_gene));
        for (&member, coefficient) in fit.members().iter().zip(fit.coefficients()) {
            let values = if member == shared { own.col(1) } else { candidates.col(member) };
            residual
                .iter_mut()
                .zip(values.iter())
                .for_each(|(left, value)| *left -= coefficient * value);
        }
        let length = residual.iter().map(|value| value * value).sum::<f64>().sqrt();
        residual.iter_mut().for_each(|value| *value /= length.max(1e-100));
        // What is left of a perfect fit is rounding.
        Ok((length > 1e-6).then(|| fit.members().to_vec()))
    };
    let chosen: Vec<Option<Vec<usize>>> = par_columns(&mut residuals)
        .zip(&genes)
        .enumerate()
        .map(explain)
        .collect::<Result<_, InferError>>()?;

    let correlations = product(residuals.transpose(), residuals.as_ref());
    // Two genes that explain each other have correlated residuals under a perfect model too.
    let as_candidate: Vec<Option<usize>> = genes
        .iter()
        .map(|&gene| layout.candidate_of(gene).filter(|_| layout.frame.series.is_none()))
        .collect();
    let apart = |a: usize, b: usize| {
        chosen[a]
            .as_ref()
            .is_some_and(|parents| as_candidate[b].is_none_or(|other| !parents.contains(&other)))
    };
    let pairs = (0..genes.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let squares = pairs
        .filter(|&(a, b)| apart(a, b) && apart(b, a))
        .map(|(a, b)| correlations[(b, a)].powi(2));
    let (sum, count) = squares.fold((0.0, 0.0), |(sum, count), square| (sum + square, count + 1.0));
    let by_chance = 1.0 / (freedom - 1.0 - parents.min(shared) as f64).max(1.0);
    Ok(if count > 0.0 { (sum / count - by_chance).max(0.0) } else { 0.0 })
}
