//! Standardised variables, held densely or made a block of rows at a time.

use std::ops::Range;
use std::sync::Arc;

use bma_core::{COLLINEAR, Control, CrossProducts, StreamedProducts};
use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::algebra::{add_product, columns_of, par_columns, rows_of, standardized};
use super::frame::Frame;
use super::recipe::{Recipe, Rows};
use super::sparse_tile::SparseTile;
use super::term::Variable;
use super::{InferError, check_cancelled};
use crate::expression::{Column, Picks};

/// The rows in one block of data that are not held.
pub(super) const BLOCK_ROWS: usize = 1024;
/// With a greater share of values that are not 0, dense products are faster.
const MOST_SPARSE: f64 = 0.35;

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
    /// The share of the values that are not 0.
    density: f64,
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
        let unperturbed = is_perturbed.iter().filter(|&&it| !it).count();
        let mut held = hold.then(|| Mat::zeros(frame.rows(), variables.len()));
        let mut places = held.iter_mut().flat_map(|held| par_columns(held).collect::<Vec<_>>());
        let items = variables
            .into_iter()
            .map(|variable| (source(frame, &variable), (variable, places.next())));
        let measure = |(variable, place): (_, Option<&mut [f64]>), column: &Column| {
            check_cancelled(control)?;
            let detected = column.stored().iter().filter(|&&value| value != 0.0).count();
            let is_sparse = !hold && (detected as f64) < MOST_SPARSE * frame.rows() as f64;
            let (recipe, fourth_powers) = if is_sparse && Recipe::is_plain(frame, &variable) {
                Recipe::sparse(frame, variable, column, (&is_perturbed, unperturbed))
            } else {
                let mut scratch = vec![0.0; if hold { 0 } else { frame.rows() }];
                let values = place.unwrap_or(&mut scratch);
                let recipe = Recipe::new(frame, variable, (column, &all), values);
                let unperturbed = values.iter().zip(&is_perturbed).filter(|it| !it.1);
                (recipe, unperturbed.fold(0.0, |sum, it| sum + it.0.powi(4)))
            };
            Ok((recipe, (fourth_powers.recip().min(detected as f64), detected as f64)))
        };
        let measured = frame.expression.map_columns(items, measure).into_iter();
        let (recipes, (supports, detected)): (Vec<Recipe>, (_, Vec<f64>)) =
            measured.collect::<Result<_, InferError>>()?;
        Ok(Self {
            frame: frame.clone(),
            lengths: recipes.iter().map(|recipe| recipe.scale.length()).collect(),
            recipes,
            supports,
            density: detected.iter().sum::<f64>() / (detected.len() * frame.rows()) as f64,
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

    /// The data that some rows are made from, and where those rows are in them.
    fn sources(&self, rows: Picks) -> (Vec<Arc<Column>>, Rows) {
        let mut at = Rows::new(&self.frame, rows);
        let genes = Vec::from_iter(self.variables().map(|variable| source(&self.frame, variable)));
        (self.frame.expression.columns_at(&genes, &mut [&mut at.ends, &mut at.starts]), at)
    }

    /// A copy of some rows.
    pub(super) fn block(&self, rows: &Picks) -> Mat<f64> {
        if let Some(all) = self.held() {
            return rows_of(all, rows);
        }
        let (frame, mut block) = (&*self.frame, Mat::zeros(rows.iter().len(), self.len()));
        let (columns, at) = self.sources(rows.clone());
        (par_columns(&mut block).zip(&self.recipes).zip(columns))
            .for_each(|((values, recipe), column)| recipe.fill(frame, &column, &at, values));
        for adjustment in &self.adjustments {
            adjustment.apply(rows_of(Mat::as_ref(&adjustment.basis), rows).as_ref(), &mut block);
        }
        block
    }

    /// Whether the columns are streamed, and mostly zeros before they are standardised.
    pub(super) fn is_sparse(&self) -> bool {
        self.held.is_none() && self.frame.series.is_none() && self.density < MOST_SPARSE
    }

    /// Some rows as sparse tiles: each value less its column's standardised zero, times its factor.
    pub(super) fn sparse_tiles(&self, rows: Range<usize>, factors: &[f64]) -> Vec<SparseTile> {
        let frame = &*self.frame;
        let (columns, at) = self.sources(Picks::Run(rows));
        let tile = |first: usize| {
            let room = 1.2 * self.density * (StreamedProducts::TILE * BLOCK_ROWS) as f64;
            let (mut ends, mut entries) = (Vec::new(), Vec::with_capacity(room as usize));
            for column in first..self.len().min(first + StreamedProducts::TILE) {
                self.recipes[column].departures(frame, &columns[column], &at, |row, value| {
                    entries.push((row as u32, factors[column] * value));
                });
                ends.push(entries.len());
            }
            SparseTile { first, ends, entries }
        };
        (0..self.len()).into_par_iter().step_by(StreamedProducts::TILE).map(tile).collect()
    }

    /// Some rows of a constant and of every direction that the columns were adjusted along.
    pub(super) fn directions(&self, rows: Range<usize>) -> Mat<f64> {
        let all = Vec::from_iter(self.adjustments.iter().flat_map(|it| it.basis.col_iter()));
        let entry = |row, at: usize| at.checked_sub(1).map_or(1.0, |at| all[at][rows.start + row]);
        Mat::from_fn(rows.len(), 1 + all.len(), entry)
    }

    /// What the adjustments have multiplied each column by, and its loadings on those directions.
    pub(super) fn low_rank(&self) -> (Vec<f64>, Mat<f64>) {
        let rank = 1 + self.adjustments.iter().map(|it| it.basis.ncols()).sum::<usize>();
        let mut all = Mat::zeros(rank, self.len());
        let of_column = |(column, loadings): (usize, &mut [f64])| {
            let (mut factor, mut end) = (1.0, rank);
            for adjustment in self.adjustments.iter().rev() {
                let own = adjustment.loadings.col_as_slice(column);
                (factor, end) = (factor * adjustment.rescale[column], end - own.len());
                loadings[end..].iter_mut().zip(own).for_each(|(to, from)| *to = -factor * from);
            }
            loadings[0] = factor * self.recipes[column].zero(&self.frame);
            factor
        };
        (par_columns(&mut all).enumerate().map(of_column).collect(), all)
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
            density: self.density,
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

    /// [`Self::thinned`], as columns that can be shrunk.
    pub(crate) fn thinned_copy(&self, stride: usize) -> Self {
        Self { held: Some(self.thinned(stride)), adjustments: Vec::new(), ..self.clone() }
    }

    /// Scales each column's component along the orthonormal `basis` by `factors`, and its length
    /// back to 1, given its `loadings` on at least that basis. Returns the share of each column's
    /// sum of squares that was left.
    pub(crate) fn shrink(
        &mut self,
        basis: &Arc<Mat<f64>>,
        factors: &[f64],
        mut loadings: Mat<f64>,
    ) -> Vec<f64> {
        loadings.truncate(factors.len(), self.len());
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
        left
    }
}

/// The data's gene that a variable is made from; any, if it needs none.
fn source(frame: &Frame<'_>, variable: &Variable) -> usize {
    variable.gene().map_or(0, |gene| frame.genes[gene])
}
