//! Dense products on tiles fixed by the shapes, so that no result depends on the threads.

pub(crate) use bma_core::internal::columns_of;
use bma_core::{Scale, products};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use rayon::prelude::*;

use crate::expression::Picks;

const TILE: usize = 256;

/// `sum += factor · left · right`, in parallel over the longer side of `sum`.
pub(crate) fn add_product(
    sum: MatMut<'_, f64>,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    factor: f64,
) {
    let (rows, columns) = sum.shape();
    if rows.max(columns) <= TILE {
        matmul(sum, Accum::Add, left, right, factor, Par::Seq);
    } else if rows > columns {
        let half = (rows / 2).next_multiple_of(16);
        let ((top, bottom), (above, below)) = (sum.split_at_row_mut(half), left.split_at_row(half));
        rayon::join(
            || add_product(top, above, right, factor),
            || add_product(bottom, below, right, factor),
        );
    } else {
        let half = (columns / 2).next_multiple_of(16);
        let ((first, last), (before, after)) =
            (sum.split_at_col_mut(half), right.split_at_col(half));
        rayon::join(
            || add_product(first, left, before, factor),
            || add_product(last, left, after, factor),
        );
    }
}

pub(crate) fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.nrows(), right.ncols());
    add_product(result.as_mut(), left, right, 1.0);
    result
}

pub(crate) fn rows_of(matrix: MatRef<'_, f64>, rows: &Picks) -> Mat<f64> {
    match rows {
        Picks::Run(run) => matrix.subrows(run.start, run.len()).to_owned(),
        Picks::List(rows) => Mat::from_fn(rows.len(), matrix.ncols(), |i, j| matrix[(rows[i], j)]),
    }
}

/// The columns of a matrix as slices, in parallel.
pub(crate) fn par_columns(
    matrix: &mut Mat<f64>,
) -> impl IndexedParallelIterator<Item = &mut [f64]> {
    let columns = matrix.col_iter_mut().filter_map(|column| column.try_as_col_major_mut());
    columns.map(|column| column.as_slice_mut()).collect::<Vec<_>>().into_par_iter().with_min_len(32)
}

/// With mean 0 and length 1 in each column that varies.
pub(crate) fn standardized(mut matrix: Mat<f64>) -> Mat<f64> {
    par_columns(&mut matrix).for_each(|column| _ = Scale::standardize(column));
    matrix
}

/// The squared singular values of a narrow matrix that are not 0 to within rounding, descending, and
/// their right singular vectors.
pub(crate) fn principal_axes(matrix: MatRef<'_, f64>) -> (Vec<f64>, Mat<f64>) {
    let solve = || products(matrix, matrix).self_adjoint_eigen(Side::Lower).ok();
    let Some(eigen) = (matrix.ncols() > 0).then(solve).flatten() else {
        return (Vec::new(), Mat::zeros(matrix.ncols(), 0));
    };
    let values: Vec<f64> = eigen.S().column_vector().iter().rev().copied().collect();
    let rank = values.iter().take_while(|&&value| value > 1e-11 * values[0]).count();
    (values[..rank].to_vec(), eigen.U().reverse_cols().subcols(0, rank).to_owned())
}

/// An orthonormal basis of the columns of a narrow matrix.
pub(crate) fn orthonormal_basis(matrix: MatRef<'_, f64>) -> Mat<f64> {
    let once = |matrix: MatRef<'_, f64>| {
        let (values, axes) = principal_axes(matrix);
        let scaled =
            Mat::from_fn(axes.nrows(), axes.ncols(), |i, j| axes[(i, j)] / values[j].sqrt());
        product(matrix, scaled.as_ref())
    };
    // Squaring the matrix squares its condition; a second pass wins the digits back.
    once(once(matrix).as_ref())
}

/// Takes away the part of `values` that lies along a unit vector.
pub(crate) fn project_out(direction: &[f64], values: &mut [f64]) {
    let along: f64 = direction.iter().zip(&*values).map(|(a, b)| a * b).sum();
    values.iter_mut().zip(direction).for_each(|(value, direction)| *value -= along * direction);
}

/// Gives what is left of a unit vector length 1 again, or makes it 0 if that is only rounding.
pub(crate) fn normalize(values: &mut [f64]) {
    let (_, rescale) = super::columns::remainder(values.iter().map(|value| value * value).sum());
    values.iter_mut().for_each(|value| *value *= rescale);
}
