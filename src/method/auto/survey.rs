//! Measuring the data as a whole, on all genes, whichever are listed as regulators or targets.

use bma_core::{Control, products};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

use crate::design::algebra::{columns_of, normalize, par_columns, project_out};
use crate::design::{InferError, Layout, Variables, check_cancelled};

/// Every gene is compared with this many others, over this many rows.
const OTHERS: usize = 512;
const ROWS: usize = 2048;
/// The genes whose residuals measure the misfit, and how many genes may explain each.
const FITTED: usize = 256;
const PARENTS: usize = 4;
/// The genes that one thread takes at a time.
const TILE: usize = 128;
/// The median of χ² with one degree of freedom, and the mean of its lower 95%.
const MEDIAN_SQUARE: f64 = 0.454_936;
const TRIMMED_SQUARE: f64 = 0.758_842;

/// How correlated unrelated genes are.
pub(super) struct Null {
    /// By how much their squared correlation exceeds chance.
    pub(super) excess: f64,
    /// Each gene's squared correlation with unrelated genes, chance included, over a typical
    /// gene's. Where it is high, any regulator explains something, and the same correlation means
    /// less.
    pub(super) crowding: Vec<f64>,
}

/// What is left once each gene is fitted to the few that explain it best.
pub(super) struct Misfit {
    /// The squared correlation between the genes' residuals, beyond chance: `misfit` is the mean
    /// over all pairs, and `coupling` the mean of each gene's highest.
    pub(super) misfit: f64,
    pub(super) coupling: f64,
    /// The share of the variance that the fits explain.
    pub(super) explained: f64,
    /// The share of the genes whose best predictor is significant at about the 1% level.
    pub(super) related: f64,
}

/// The temporary memory that a survey takes.
pub(super) fn bytes(layout: &Layout<'_>) -> usize {
    let (genes, rows) = (layout.frame.genes.len(), layout.frame.rows());
    let is_copied = rows > ROWS || layout.is_streamed();
    let causes = if layout.frame.series.is_some() { genes + layout.hidden_inputs() } else { 0 };
    let copies =
        causes + if is_copied { genes + causes + causes.min(layout.terms.len()) } else { 0 };
    let tiles = rayon::current_num_threads() * TILE * OTHERS.min(genes);
    8 * (rows.min(ROWS) * (copies + OTHERS.min(genes) + PARENTS * FITTED.min(genes)) + tiles)
}

fn single(matrix: MatRef<'_, f64>) -> Mat<f32> {
    faer::zip!(matrix).map(|faer::unzip!(value)| *value as f32)
}

/// The genes that vary, as unit vectors over some of the rows.
pub(super) struct Survey {
    genes: std::sync::Arc<Mat<f64>>,
    /// The predictors in a time series: each gene's past, in order, and then the hidden inputs.
    /// Otherwise the genes predict each other.
    causes: Option<Mat<f64>>,
    varying: Vec<usize>,
    /// The mean squared correlation of independent genes.
    by_chance: f64,
}

impl Survey {
    pub(super) fn new(layout: &Layout<'_>, variables: &Variables<'_>) -> Self {
        let stride = layout.frame.rows().div_ceil(ROWS);
        let genes = variables.responses().thinned(stride);
        let causes = variables.causes(layout, stride);
        let varying = (0..genes.ncols()).filter(|&gene| genes.col(gene).norm_l2() > 0.5).collect();
        let rows = if stride > 1 { genes.nrows() } else { variables.samples };
        Self { genes, causes, varying, by_chance: 1.0 / (rows as f64 - 1.0).max(1.0) }
    }

    fn causes(&self) -> &Mat<f64> {
        self.causes.as_ref().unwrap_or(&self.genes)
    }

    fn some(&self, count: usize) -> Vec<usize> {
        let all = self.varying.len();
        (0..count.min(all)).map(|at| self.varying[at * all / count.min(all)]).collect()
    }

    /// Calls `work` with each tile of predictors: the index of its first, and its products with
    /// `others`, a column per predictor. Single precision is twice as fast, and enough to rank
    /// correlations and to find their spread.
    fn map_tiles<T: Send>(
        &self,
        others: MatRef<'_, f64>,
        control: Control<'_>,
        work: impl Fn(usize, Mat<f32>) -> T + Sync,
    ) -> Result<Vec<T>, InferError> {
        let (all, others) = (self.causes().ncols(), single(others));
        let tile = |tile: usize| {
            check_cancelled(control)?;
            let genes = self.causes().subcols(tile * TILE, TILE.min(all - tile * TILE));
            let mut products = Mat::zeros(others.ncols(), genes.ncols());
            matmul(&mut products, Accum::Replace, others.transpose(), single(genes), 1.0, Par::Seq);
            Ok(work(tile * TILE, products))
        };
        (0..all.div_ceil(TILE)).into_par_iter().map(tile).collect()
    }

    /// The empirical null. Most pairs of genes are unrelated, so the spread of their correlations
    /// shows the effective sample size. That does not hold among only a few dozen genes.
    pub(super) fn null(&self, control: Control<'_>) -> Result<Null, InferError> {
        let others = self.some(OTHERS);
        let of_tile = |first: usize, tile: Mat<f32>| {
            let of_gene = |gene: usize| {
                // Positive numbers are in the order of their bits, which compare faster.
                let mut squares =
                    Vec::from_iter(tile.col_as_slice(gene).iter().map(|r| (r * r).to_bits()));
                _ = others.binary_search(&(first + gene)).map(|own| squares.swap_remove(own));
                let (kept, middle) = ((squares.len() * 19).div_ceil(20), squares.len() / 2);
                squares.select_nth_unstable(kept.checked_sub(1)?);
                let value = |bits: &u32| f64::from(f32::from_bits(*bits));
                let trimmed = squares[..kept].iter().map(value).sum::<f64>() / kept as f64;
                let median = value(squares[..kept].select_nth_unstable(middle).1);
                Some((median / MEDIAN_SQUARE, trimmed / TRIMMED_SQUARE + self.by_chance))
            };
            Vec::from_iter((0..tile.ncols()).map(|gene| of_gene(gene).unwrap_or((0.0, 1.0))))
        };
        let columns = columns_of(Mat::as_ref(&self.genes), &others);
        let all = self.map_tiles(columns.as_ref(), control, of_tile)?.concat();
        let mut medians = Vec::from_iter(self.varying.iter().map(|&gene| all[gene].0));
        medians.sort_unstable_by(f64::total_cmp);
        let logs: f64 = self.varying.iter().map(|&gene| all[gene].1.ln()).sum();
        let usual = (logs / self.varying.len().max(1) as f64).exp();
        Ok(Null {
            excess: medians.get(medians.len() / 2).map_or(0.0, |it| (it - self.by_chance).max(0.0)),
            crowding: all.iter().map(|it| it.1 / usual).collect(),
        })
    }

    /// Fits genes by orthogonal matching pursuit.
    pub(super) fn misfit(&self, control: Control<'_>) -> Result<Misfit, InferError> {
        let (fitted, rows) = (self.some(FITTED), self.genes.nrows());
        // Only pairs in which neither gene predicts the other count, so enough of them must remain.
        let count = PARENTS.min(rows / 10).min(self.varying.len().saturating_sub(1) / 3);
        if count == 0 {
            return Ok(Misfit { misfit: 0.0, coupling: 0.0, explained: 1.0, related: 0.0 });
        }
        let mut residuals = columns_of(Mat::as_ref(&self.genes), &fitted);
        let mut fits: Vec<Fit> = fitted.iter().map(|&gene| Fit::new(gene)).collect();
        if let Some(causes) = &self.causes {
            par_columns(&mut residuals).zip(&mut fits).for_each(|(residual, fit)| {
                fit.add(fit.gene, causes.col_as_slice(fit.gene), residual);
            });
        }
        let mut related = 0;
        for step in 0..count {
            let best_in_tile = |first: usize, tile: Mat<f32>| {
                let mut best = vec![(0.0f32, 0); fits.len()];
                for gene in 0..tile.ncols() {
                    for ((best, r), fit) in best.iter_mut().zip(tile.col_as_slice(gene)).zip(&fits)
                    {
                        if r.abs() > best.0 && first + gene != fit.gene {
                            *best = (r.abs(), first + gene);
                        }
                    }
                }
                best
            };
            let tiles = self.map_tiles(residuals.as_ref(), control, best_in_tile)?;
            if step == 0 {
                let least =
                    1.0 - (100.0 * self.causes().ncols() as f64).powf(-1.75 * self.by_chance);
                let best =
                    |at: usize| tiles.iter().map(|tile| f64::from(tile[at].0)).fold(0.0, f64::max);
                let is_related =
                    |&at: &usize| best(at).powi(2) > least * residuals.col(at).squared_norm_l2();
                related = (0..fits.len()).filter(is_related).count();
            }
            par_columns(&mut residuals).zip(&mut fits).enumerate().for_each(
                |(at, (residual, fit))| {
                    let best = tiles.iter().map(|tile| tile[at]).max_by(|a, b| a.0.total_cmp(&b.0));
                    if let Some((1e-9.., parent)) = best {
                        fit.add(parent, self.causes().col_as_slice(parent), residual);
                    }
                },
            );
        }
        let products = products(residuals.as_ref(), residuals.as_ref());
        // What is left of a perfect fit is rounding.
        let is_apart = |a: usize, b: usize| {
            products[(a, a)] > 1e-12
                && (self.causes.is_some() || !fits[a].parents.contains(&fitted[b]))
        };
        let pairs = (0..fits.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let (mut sum, mut count, mut highest) = (0.0, 0.0, vec![0.0; fits.len()]);
        for (a, b) in pairs.filter(|&(a, b)| is_apart(a, b) && is_apart(b, a)) {
            let square = products[(b, a)].powi(2) / (products[(a, a)] * products[(b, b)]);
            (sum, count) = (sum + square, count + 1.0);
            (highest[a], highest[b]) = (square.max(highest[a]), square.max(highest[b]));
        }
        let genes = fits.len() as f64;
        let left = (0..fits.len()).map(|at| products[(at, at)]).sum::<f64>() / genes;
        // About the highest of that many squared correlations of independent genes.
        let by_luck = 1.0 - genes.powf(-1.65 * self.by_chance);
        Ok(Misfit {
            misfit: if count > 0.0 { (sum / count - self.by_chance).max(0.0) } else { 0.0 },
            coupling: ((highest.iter().sum::<f64>() / genes - by_luck) / (1.0 - by_luck)).max(0.0),
            explained: 1.0 - left,
            related: related as f64 / genes,
        })
    }
}

/// The genes that explain one gene, and an orthonormal basis of them.
struct Fit {
    gene: usize,
    parents: Vec<usize>,
    basis: Vec<Vec<f64>>,
}

impl Fit {
    fn new(gene: usize) -> Self {
        Self { gene, parents: Vec::new(), basis: Vec::new() }
    }

    fn add(&mut self, parent: usize, values: &[f64], residual: &mut [f64]) {
        let mut direction = values.to_vec();
        self.basis.iter().for_each(|known| project_out(known, &mut direction));
        normalize(&mut direction);
        project_out(&direction, residual);
        self.parents.push(parent);
        self.basis.push(direction);
    }
}
