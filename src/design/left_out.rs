//! Leaving a target's knock-outs out of its regression, by downdating.
//!
//! To leave rows out is to give each an indicator as a covariate. All variables have been through
//! one linear map `M = I − B·diag(1 − f)·Bᵀ`, in which the intercept and the covariates have
//! `f = 0`, so the indicators go through it too. With R the rows and `C = B_R·diag(√(1 − f²))`, a
//! variable x's components along an orthonormal basis of them are `(I − C·Cᵀ)^(−½)·(M·x)_R`.
//! Taking those out of every product leaves nothing of what any variable was in R: the covariates
//! are in effect fitted, and the factors shrunk, on the other rows alone.

use std::sync::Arc;

use bma_core::{COLLINEAR, Control, CrossProducts, Row, products};
use faer::{Mat, MatRef};
use rustc_hash::FxHashMap;

use super::algebra::{add_product, product, rows_of};
use super::columns::remainder;
use super::regression::Regression;
use super::{Columns, FEWEST_SAMPLES, InferError, Variables};
use crate::expression::Picks;

#[derive(Debug)]
pub(super) struct Downdater<'a> {
    candidates: Columns<'a>,
    /// `B·diag(√(1 − f²))`.
    removed: Mat<f64>,
    /// `B·diag(1 − f)` and `Bᵀ·candidates`, where f is not 0. The variables have no part in the rest.
    shrunk: Mat<f64>,
    loadings: Mat<f64>,
    /// Per knocked-out gene, `(M·x)_R` of its response and of any own past.
    own: FxHashMap<usize, Mat<f64>>,
    spare_bytes: usize,
}

impl<'a> Downdater<'a> {
    /// Each regression may store `spare_bytes` of its cross-products.
    pub(super) fn new(
        variables: &Variables<'a>,
        spare_bytes: usize,
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let frame = &*variables.candidates.frame;
        let intercept = Mat::full(frame.rows(), 1, (1.0 / frame.rows() as f64).sqrt());
        let others = variables
            .shrunk
            .iter()
            .flat_map(|it| it.basis.col_iter().zip(it.factors.iter().copied()));
        let all: Vec<_> = [(intercept.col(0), 0.0)].into_iter().chain(others).collect();
        let partly: Vec<_> = all.iter().copied().filter(|&(_, factor)| factor > 0.0).collect();
        let scaled = |directions: &[(faer::ColRef<'_, f64>, f64)], scale: fn(f64) -> f64| {
            Mat::from_fn(frame.rows(), directions.len(), |i, j| {
                directions[j].0[i] * scale(directions[j].1)
            })
        };
        let (basis, shrunk) = (scaled(&partly, |_| 1.0), scaled(&partly, |factor| 1.0 - factor));

        let genes: Vec<usize> =
            (0..frame.genes.len()).filter(|&gene| !frame.rows_left_out(gene).is_empty()).collect();
        let sides: Vec<_> = [variables.responses()].into_iter().chain(&variables.pasts).collect();
        let empty = |&gene: &usize| Mat::zeros(frame.rows_left_out(gene).len(), sides.len());
        let mut own: Vec<Mat<f64>> = genes.iter().map(empty).collect();
        for (side, columns) in sides.iter().enumerate() {
            let columns = columns.select(&genes);
            let loadings = columns.loadings(basis.as_ref(), control)?;
            columns.for_each_block(control, |first, block| {
                for (index, (&gene, own)) in genes.iter().zip(&mut own).enumerate() {
                    let rows = frame.rows_left_out(gene).iter().enumerate();
                    for (at, &row) in
                        rows.filter(|(_, row)| (first..first + block.nrows()).contains(row))
                    {
                        own[(at, side)] =
                            block[(row - first, index)] - shrunk.row(row) * loadings.col(index);
                    }
                }
            })?;
        }
        Ok(Self {
            loadings: variables.candidates.loadings(basis.as_ref(), control)?,
            candidates: variables.candidates.clone(),
            removed: scaled(&all, |factor| (1.0 - factor * factor).max(0.0).sqrt()),
            own: genes.into_iter().zip(own).collect(),
            shrunk,
            spare_bytes,
        })
    }

    pub(super) fn changes(&self, target: usize) -> bool {
        self.own.contains_key(&target)
    }

    /// A target that is left with too few rows becomes constant.
    pub(super) fn apply(&self, regression: &mut Regression) {
        let Some(own) = self.own.get(&regression.target) else { return };
        let rows: Picks =
            self.candidates.frame.rows_left_out(regression.target).iter().copied().collect();
        let Some(root) = InverseRoot::new(rows_of(self.removed.as_ref(), &rows).as_ref()) else {
            regression.length = 0.0;
            return;
        };
        regression.samples = (regression.samples + root.spent).saturating_sub(own.nrows());
        if regression.samples < FEWEST_SAMPLES {
            regression.length = 0.0;
            return;
        }
        let mut terms = self.candidates.block(&rows);
        add_product(
            terms.as_mut(),
            rows_of(self.shrunk.as_ref(), &rows).as_ref(),
            self.loadings.as_ref(),
            -1.0,
        );
        let (terms, own) = (root.times(terms), root.times(own.clone()));
        let remainders = |all: &Mat<f64>| -> (Vec<f64>, Vec<f64>) {
            all.col_iter().map(|column| remainder(1.0 - column.squared_norm_l2())).unzip()
        };
        let ((left, rescale), (own_left, own_rescale)) = (remainders(&terms), remainders(&own));
        let lost = products(terms.as_ref(), own.as_ref());
        let downdated = |side: usize, before: &mut dyn Iterator<Item = f64>| -> Vec<f64> {
            let parts = before.zip(lost.col_as_slice(side)).zip(&rescale);
            parts
                .map(|((before, lost), rescale)| (before - lost) * rescale * own_rescale[side])
                .collect()
        };
        let mut correlations = downdated(0, &mut regression.correlations.iter().copied());
        if let Some(past) = &mut regression.past {
            let mut row = downdated(1, &mut past.products.tail(0));
            let lost = own.col(0).transpose() * own.col(1);
            correlations[past.term] =
                (regression.correlations[past.term] - lost) * own_rescale[0] * own_rescale[1];
            row[past.term] = 1.0;
            (past.products, past.length) = (Row::new(&row), past.length * own_left[1].sqrt());
        }
        regression.correlations = correlations;
        regression.length *= own_left[0].sqrt();
        let lengths = regression.term_lengths.iter().zip(left);
        regression.term_lengths = lengths.map(|(length, left)| length * left.sqrt()).collect();
        let whole = regression.variables.clone();
        let variables = CrossProducts::downdated(whole, terms.transpose().to_owned(), rescale);
        regression.variables = Arc::new(variables.with_memory_limit(self.spare_bytes));
    }
}

/// `(I − C·Cᵀ)^(−½)`, as `I + gained·directionsᵀ`. It is 0 where the matrix is singular.
struct InverseRoot {
    directions: Mat<f64>,
    gained: Mat<f64>,
    /// The covariates that vary only within the rows left out, and so cost no further sample.
    spent: usize,
}

impl InverseRoot {
    fn new(removed: MatRef<'_, f64>) -> Option<Self> {
        let svd = removed.thin_svd().ok()?;
        let left: Vec<f64> =
            svd.S().column_vector().iter().map(|value| 1.0 - value * value).collect();
        let directions = svd.U().to_owned();
        let gain = |j: usize| remainder(left[j]).1 - 1.0;
        let gained =
            Mat::from_fn(directions.nrows(), left.len(), |i, j| directions[(i, j)] * gain(j));
        Some(Self {
            directions,
            gained,
            spent: left.iter().filter(|&&left| left <= COLLINEAR).count(),
        })
    }

    fn times(&self, mut matrix: Mat<f64>) -> Mat<f64> {
        let along = product(self.directions.transpose(), matrix.as_ref());
        add_product(matrix.as_mut(), self.gained.as_ref(), along.as_ref(), 1.0);
        matrix
    }
}
