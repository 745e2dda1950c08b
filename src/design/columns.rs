//! Standardised variables, held densely or made a block of rows at a time.

use std::sync::Arc;

use bma_core::{COLLINEAR, Control, CrossProducts};
use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::algebra::{add_product, columns_of, par_columns, rows_of, standardized};
use super::frame::Frame;
use super::recipe::{Recipe, Rows};
use super::term::Variable;
use super::{InferError, check_cancelled};
use crate::expression::{Column, Picks};

/// The rows in one block of data that are not held.
pub(super) const BLOCK_ROWS: usize = 1024;

/// `column ← rescale · (column − basis · loadings)`.
#[derive(Clone, Debug)]
struct Adjustment {
    basis: Arc<Mat<f64>>,
    loadings: Mat<f64>,
    rescale: Vec<f64>,
}

impl Adjustment {
    fn apply(&self, basis: MatRef<'_, f64>, block: &mut Mat<f64>) {
        add_product(block.as_mut(), basis, self.loadings.as_ref(), -1.0);
        par_columns(block).zip(&self.rescale).for_each(|(column, rescale)| {
            column.iter_mut().for_each(|value| *value *= rescale);
        });
    }
}

/// What is left of a variable's unit sum of squares, and the factor that gives it length 1 again.
/// Both are 0 if only rounding is left.
pub(super) fn remainder(left: f64) -> (f64, f64) {
    if left > COLLINEAR { (left, 1.0 / left.sqrt()) } else { (0.0, 0.0) }
}

/// Variables with mean 0 and length 1, or all zeros if constant. Clones share the values.
#[derive(Clone, Debug)]
pub(crate) struct Columns<'a> {
    pub(super) frame: Arc<Frame<'a>>,
    recipes: Vec<Recipe>,
    /// What each column was divided by, in all: 0 if it is constant.
    pub(crate) lengths: Vec<f64>,
    /// How many samples each column's variance comes from, before any adjustment: a third of them if
    /// it is normal, and at most those in which it is not 0. An outlier in a perturbed sample has a
    /// known cause, and does not lower this.
    pub(crate) supports: Vec<f64>,
    held: Option<Arc<Mat<f64>>>,
    /// What to do to each block, if the columns are not held.
    adjustments: Vec<Adjustment>,
}

impl<'a> Columns<'a> {
    pub(super) fn new(
        frame: &Arc<Frame<'a>>,
        variables: impl IntoIterator<Item = Variable>,
        hold: bool,
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let variables = Vec::from_iter(variables);
        let all = Rows::new(frame, Picks::Run(0..frame.rows()));
        let mut is_perturbed = vec![false; frame.rows()];
        frame.left_out.values().flat_map(|it| &it.rows).for_each(|&row| is_perturbed[row] = true);
        let mut held = hold.then(|| Mat::zeros(frame.rows(), variables.len()));
        let mut places = held.iter_mut().flat_map(|held| par_columns(held).collect::<Vec<_>>());
        let items = variables
            .into_iter()
            .map(|variable| (source(frame, &variable), (variable, places.next())));
        let measure = |(variable, place): (_, Option<&mut [f64]>), column: &Column| {
            check_cancelled(control)?;
            let mut scratch = vec![0.0; if hold { 0 } else { frame.rows() }];
            let values = place.unwrap_or(&mut scratch);
            let recipe = Recipe::new(frame, variable, (column, &all), values);
            let unperturbed = values.iter().zip(&is_perturbed).filter(|it| !it.1);
            let fourth_powers = unperturbed.fold(0.0, |sum, it| sum + it.0.powi(4));
            let detected = column.stored().iter().filter(|&&value| value != 0.0).count();
            Ok((recipe, fourth_powers.recip().min(detected as f64)))
        };
        let measured = frame.expression.map_columns(items, measure).into_iter();
        let (recipes, supports): (Vec<Recipe>, _) = measured.collect::<Result<_, InferError>>()?;
        Ok(Self {
            frame: frame.clone(),
            lengths: recipes.iter().map(|recipe| recipe.scale.length()).collect(),
            recipes,
            supports,
            held: held.map(Arc::new),
            adjustments: Vec::new(),
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.recipes.len()
    }

    pub(crate) fn rows(&self) -> usize {
        self.held.as_ref().map_or(self.frame.rows(), |held| held.nrows())
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.recipes.iter().map(|recipe| &recipe.variable)
    }

    pub(crate) fn held(&self) -> Option<MatRef<'_, f64>> {
        self.held.as_deref().map(Mat::as_ref)
    }

    /// The held columns' products with each other.
    pub(super) fn cross_products(&self, spare_bytes: usize) -> Option<Arc<CrossProducts>> {
        let held = self.held.clone()?;
        Some(Arc::new(CrossProducts::sharing(held).with_memory_limit(spare_bytes)))
    }

    /// A copy of some rows.
    pub(super) fn block(&self, rows: &Picks) -> Mat<f64> {
        if let Some(all) = self.held() {
            return rows_of(all, rows);
        }
        let (frame, mut block) = (&*self.frame, Mat::zeros(rows.iter().len(), self.len()));
        let mut at = Rows::new(frame, rows.clone());
        let genes: Vec<usize> = self.variables().map(|variable| source(frame, variable)).collect();
        let columns = frame.expression.columns_at(&genes, &mut [&mut at.ends, &mut at.starts]);
        (par_columns(&mut block).zip(&self.recipes).zip(columns))
            .for_each(|((values, recipe), column)| recipe.fill(frame, &column, &at, values));
        for adjustment in &self.adjustments {
            adjustment.apply(rows_of(Mat::as_ref(&adjustment.basis), rows).as_ref(), &mut block);
        }
        block
    }

    /// Calls `visit` with the block that starts at this row.
    pub(super) fn with_block<T>(
        &self,
        first: usize,
        visit: impl FnOnce(MatRef<'_, f64>) -> T,
    ) -> T {
        let count = BLOCK_ROWS.min(self.rows() - first);
        match self.held() {
            Some(all) => visit(all.subrows(first, count)),
            None => visit(self.block(&Picks::Run(first..first + count)).as_ref()),
        }
    }

    /// Visits the rows in order, in blocks, each with its first row.
    pub(crate) fn for_each_block(
        &self,
        control: Control<'_>,
        mut visit: impl FnMut(usize, MatRef<'_, f64>),
    ) -> Result<(), InferError> {
        for first in (0..self.rows()).step_by(BLOCK_ROWS) {
            check_cancelled(control)?;
            self.with_block(first, |block| visit(first, block));
        }
        Ok(())
    }

    /// Some of the columns.
    pub(super) fn select(&self, columns: &[usize]) -> Self {
        fn pick<T: Clone>(all: &[T], columns: &[usize]) -> Vec<T> {
            columns.iter().map(|&column| all[column].clone()).collect()
        }
        let adjustments = self.adjustments.iter().map(|all| Adjustment {
            basis: all.basis.clone(),
            loadings: columns_of(all.loadings.as_ref(), columns),
            rescale: pick(&all.rescale, columns),
        });
        Self {
            frame: self.frame.clone(),
            recipes: pick(&self.recipes, columns),
            lengths: pick(&self.lengths, columns),
            supports: pick(&self.supports, columns),
            held: self.held().map(|all| Arc::new(columns_of(all, columns))),
            adjustments: adjustments.collect(),
        }
    }

    /// Every `stride`-th row, standardised afresh. All rows of held columns are shared.
    pub(crate) fn thinned(&self, stride: usize) -> Arc<Mat<f64>> {
        if let Some(held) = self.held.as_ref().filter(|_| stride == 1) {
            return held.clone();
        }
        let rows = self.block(&(0..self.rows()).step_by(stride).collect());
        Arc::new(if stride > 1 { standardized(rows) } else { rows })
    }

    /// The same as columns that can be shrunk.
    pub(crate) fn thinned_copy(&self, stride: usize) -> Self {
        Self { held: Some(self.thinned(stride)), adjustments: Vec::new(), ..self.clone() }
    }

    /// `basisᵀ · columns`.
    pub(crate) fn loadings(
        &self,
        basis: MatRef<'_, f64>,
        control: Control<'_>,
    ) -> Result<Mat<f64>, InferError> {
        let mut loadings = Mat::zeros(basis.ncols(), self.len());
        if basis.ncols() > 0 {
            self.for_each_block(control, |first, block| {
                let basis = basis.subrows(first, block.nrows());
                add_product(loadings.as_mut(), basis.transpose(), block, 1.0);
            })?;
        }
        Ok(loadings)
    }

    /// Scales each column's component along the orthonormal `basis` by `factors`, and its length
    /// back to 1. Returns the share of each column's sum of squares that was left.
    pub(crate) fn shrink(
        &mut self,
        basis: &Arc<Mat<f64>>,
        factors: &[f64],
        control: Control<'_>,
    ) -> Result<Vec<f64>, InferError> {
        let mut loadings = self.loadings(Mat::as_ref(basis), control)?;
        let shrink_one = |column: usize| {
            let mut left = 1.0;
            for (loading, factor) in loadings.col_as_slice_mut(column).iter_mut().zip(factors) {
                left -= (1.0 - factor * factor) * *loading * *loading;
                *loading *= 1.0 - factor;
            }
            remainder(left)
        };
        let (left, rescale): (Vec<f64>, _) = (0..self.len()).map(shrink_one).unzip();
        self.lengths.iter_mut().zip(&left).for_each(|(length, left)| *length *= left.sqrt());
        let adjustment = Adjustment { basis: basis.clone(), loadings, rescale };
        match self.held.as_mut().map(Arc::make_mut) {
            Some(all) => adjustment.apply(Mat::as_ref(basis), all),
            None => self.adjustments.push(adjustment),
        }
        Ok(left)
    }
}

/// The data's gene that a variable is made from; any, if it needs none.
fn source(frame: &Frame<'_>, variable: &Variable) -> usize {
    variable.gene().map_or(0, |gene| frame.genes[gene])
}
