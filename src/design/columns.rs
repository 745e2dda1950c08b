//! Standardised variables, held densely or made a block of rows at a time.

use std::sync::Arc;

use bma_core::{Control, Scale};
use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::algebra::{add_product, par_columns};
use super::frame::{Frame, Variable};
use crate::infer::{InferError, check_cancelled};

/// The rows in one block of data that are not held.
pub(crate) const BLOCK_ROWS: usize = 1024;

/// `column ← rescale · (column with some rows zeroed − basis · loadings)`.
#[derive(Clone, Debug)]
struct Adjustment {
    zeroed: Vec<usize>,
    basis: Arc<Mat<f64>>,
    loadings: Mat<f64>,
    rescale: Vec<f64>,
}

impl Adjustment {
    fn apply(&self, first: usize, block: &mut Mat<f64>) {
        let rows = first..first + block.nrows();
        for row in self.zeroed.iter().filter(|row| rows.contains(row)) {
            block.row_mut(row - first).fill(0.0);
        }
        add_product(
            block.as_mut(),
            self.basis.subrows(first, rows.len()),
            self.loadings.as_ref(),
            -1.0,
        );
        par_columns(block).zip(&self.rescale).for_each(|(column, rescale)| {
            column.iter_mut().for_each(|value| *value *= rescale);
        });
    }
}

/// Variables with mean 0 and length 1, or all zeros if constant.
#[derive(Clone, Debug)]
pub(crate) struct Columns<'a> {
    frame: Arc<Frame<'a>>,
    variables: Vec<Variable>,
    scales: Vec<Scale>,
    /// What each column was divided by, in all: 0 if it is constant.
    pub(crate) lengths: Vec<f64>,
    /// The sum of each column's fourth powers, before any adjustment.
    pub(crate) fourth_powers: Vec<f64>,
    pub(crate) held: Option<Mat<f64>>,
    /// What to do to each block, if the columns are not held.
    adjustments: Vec<Adjustment>,
}

fn standardize(frame: &Frame<'_>, scale: &Scale, first: usize, values: &mut [f64]) {
    values.iter_mut().for_each(|value| *value = scale.apply(*value));
    if let Some(weights) = frame.weights() {
        values
            .iter_mut()
            .zip(&weights[first..])
            .for_each(|(value, weight)| *value *= weight.sqrt());
    }
}

impl<'a> Columns<'a> {
    pub(crate) fn new(
        frame: &Arc<Frame<'a>>,
        variables: Vec<Variable>,
        hold: bool,
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let measure = |variable: &Variable, values: &mut [f64]| {
            check_cancelled(control)?;
            frame.fill(variable, 0, values);
            let scale =
                frame.weights().map_or_else(|| Scale::of(values), |w| Scale::weighted(values, w));
            standardize(frame, &scale, 0, values);
            Ok((scale, values.iter().map(|value| value.powi(4)).sum::<f64>()))
        };
        let mut held = hold.then(|| Mat::zeros(frame.rows(), variables.len()));
        let measured: Result<(Vec<Scale>, Vec<f64>), InferError> = match &mut held {
            Some(matrix) => {
                par_columns(matrix).zip(&variables).map(|(values, v)| measure(v, values)).collect()
            }
            None => (variables.par_iter())
                .map_init(|| vec![0.0; frame.rows()], |values, v| measure(v, values))
                .collect(),
        };
        let (scales, fourth_powers) = measured?;
        let lengths = scales.iter().map(Scale::length).collect();
        Ok(Self {
            frame: frame.clone(),
            variables,
            scales,
            lengths,
            fourth_powers,
            held,
            adjustments: Vec::new(),
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.variables.len()
    }

    pub(crate) fn rows(&self) -> usize {
        self.frame.rows()
    }

    /// The rows from `first` on, as many as a block has.
    pub(crate) fn block(&self, first: usize) -> Mat<f64> {
        let mut block = Mat::zeros(BLOCK_ROWS.min(self.rows() - first), self.len());
        par_columns(&mut block).zip(&self.variables).zip(&self.scales).for_each(
            |((values, variable), scale)| {
                self.frame.fill(variable, first, values);
                standardize(&self.frame, scale, first, values);
            },
        );
        self.adjustments.iter().for_each(|adjustment| adjustment.apply(first, &mut block));
        block
    }

    /// Visits the rows in order, in blocks, each with its first row.
    pub(crate) fn for_each_block(
        &self,
        control: Control<'_>,
        mut visit: impl FnMut(usize, MatRef<'_, f64>),
    ) -> Result<(), InferError> {
        for first in (0..self.rows()).step_by(BLOCK_ROWS) {
            check_cancelled(control)?;
            match &self.held {
                Some(all) => visit(first, all.subrows(first, BLOCK_ROWS.min(all.nrows() - first))),
                None => visit(first, self.block(first).as_ref()),
            }
        }
        Ok(())
    }

    /// Some of the columns.
    pub(crate) fn select(&self, columns: &[usize]) -> Self {
        fn pick<T: Clone>(all: &[T], columns: &[usize]) -> Vec<T> {
            columns.iter().map(|&column| all[column].clone()).collect()
        }
        let of_matrix =
            |all: &Mat<f64>| Mat::from_fn(all.nrows(), columns.len(), |i, j| all[(i, columns[j])]);
        let adjustments = self.adjustments.iter().map(|all| Adjustment {
            zeroed: all.zeroed.clone(),
            basis: all.basis.clone(),
            loadings: of_matrix(&all.loadings),
            rescale: pick(&all.rescale, columns),
        });
        Self {
            frame: self.frame.clone(),
            variables: pick(&self.variables, columns),
            scales: pick(&self.scales, columns),
            lengths: pick(&self.lengths, columns),
            fourth_powers: pick(&self.fourth_powers, columns),
            held: self.held.as_ref().map(of_matrix),
            adjustments: adjustments.collect(),
        }
    }

    /// Scales each column's component along the orthonormal `basis` by `factors`, and its length
    /// back to 1. Returns the share of each column's sum of squares that was left.
    pub(crate) fn shrink(
        &mut self,
        basis: &Arc<Mat<f64>>,
        factors: &[f64],
        control: Control<'_>,
    ) -> Result<Vec<f64>, InferError> {
        self.adjust(Vec::new(), basis, factors, control)
    }

    /// Zeroes these rows, and standardises the rest afresh.
    pub(crate) fn drop_rows(
        &mut self,
        rows: &[usize],
        control: Control<'_>,
    ) -> Result<(), InferError> {
        let mut weights =
            self.frame.weights().map_or_else(|| vec![1.0; self.rows()], <[f64]>::to_vec);
        rows.iter().for_each(|&row| weights[row] = 0.0);
        let total: f64 = weights.iter().sum();
        let intercept = Mat::from_fn(self.rows(), 1, |row, _| (weights[row] / total).sqrt());
        self.adjust(rows.to_vec(), &Arc::new(intercept), &[0.0], control).map(drop)
    }

    fn adjust(
        &mut self,
        zeroed: Vec<usize>,
        basis: &Arc<Mat<f64>>,
        factors: &[f64],
        control: Control<'_>,
    ) -> Result<Vec<f64>, InferError> {
        let (mut loadings, mut left) =
            (Mat::zeros(basis.ncols(), self.len()), vec![1.0; self.len()]);
        self.for_each_block(control, |first, block| {
            add_product(
                loadings.as_mut(),
                basis.subrows(first, block.nrows()).transpose(),
                block,
                1.0,
            );
            for row in zeroed.iter().filter(|&row| (first..first + block.nrows()).contains(row)) {
                left.iter_mut()
                    .zip(block.row(row - first).iter())
                    .for_each(|(left, x)| *left -= x * x);
            }
        })?;
        let mut rescale = Vec::with_capacity(self.len());
        for (column, (left, length)) in left.iter_mut().zip(&mut self.lengths).enumerate() {
            for (loading, factor) in loadings.col_as_slice_mut(column).iter_mut().zip(factors) {
                *left -= (1.0 - factor * factor) * *loading * *loading;
                *loading *= 1.0 - factor;
            }
            *left = if *left > bma_core::COLLINEAR { *left } else { 0.0 };
            *length *= left.sqrt();
            rescale.push(if *left > 0.0 { 1.0 / left.sqrt() } else { 0.0 });
        }
        let adjustment = Adjustment { zeroed, basis: basis.clone(), loadings, rescale };
        match &mut self.held {
            Some(all) => adjustment.apply(0, all),
            None => self.adjustments.push(adjustment),
        }
        Ok(left)
    }
}
