//! A few sparse columns, and their products with dense matrices.

use bma_core::internal::vectorized;
use faer::{MatMut, MatRef};
use rayon::prelude::*;

/// The columns of a dense matrix that are multiplied at a time. A block's rows of so many fit the cache.
const WIDTH: usize = 32;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Run([f64; WIDTH]);

impl Run {
    const ZERO: Self = Self([0.0; WIDTH]);

    #[inline(always)]
    fn add(&mut self, factor: f64, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(sum, value)| *sum += factor * value);
    }
}

/// A dense matrix as strips of [`WIDTH`] columns, each stored by row.
pub(super) struct Strips(Vec<Vec<Run>>);

impl Strips {
    pub(super) fn new(matrix: MatRef<'_, f64>) -> Self {
        let strip = |first: usize| {
            let mut rows = vec![Run::ZERO; matrix.nrows()];
            let strip = matrix.subcols(first, WIDTH.min(matrix.ncols() - first));
            for (row, values) in rows.iter_mut().zip(strip.row_iter()) {
                row.0.iter_mut().zip(values.iter()).for_each(|(to, from)| *to = *from);
            }
            rows
        };
        Self((0..matrix.ncols()).into_par_iter().step_by(WIDTH).map(strip).collect())
    }

    pub(super) fn zeros(rows: usize, columns: usize) -> Self {
        Self(vec![vec![Run::ZERO; rows]; columns.div_ceil(WIDTH)])
    }

    pub(super) fn add_to(&self, mut sum: MatMut<'_, f64>) {
        for (at, column) in sum.as_mut().col_iter_mut().enumerate() {
            let rows = column.iter_mut().zip(&self.0[at / WIDTH]);
            rows.for_each(|(sum, row)| *sum += row.0[at % WIDTH]);
        }
    }
}

/// Adjacent columns of a larger matrix, as their rows and values that are not 0.
pub(super) struct SparseTile {
    pub(super) first: usize,
    /// Where each column's entries end.
    pub(super) ends: Vec<usize>,
    pub(super) entries: Vec<(u32, f64)>,
}

impl SparseTile {
    #[inline(always)]
    fn columns(&self) -> impl Iterator<Item = &[(u32, f64)]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.entries[start..end])
    }

    /// `sum += leftᵀ · self`.
    pub(super) fn add_products(&self, left: &Strips, mut sum: MatMut<'_, f64>) {
        vectorized(
            #[inline(always)]
            || {
                for (at, strip) in left.0.iter().enumerate() {
                    for (entries, sums) in self.columns().zip(sum.as_mut().col_iter_mut()) {
                        let mut run = Run::ZERO;
                        for &(row, value) in entries {
                            run.add(value, &strip[row as usize]);
                        }
                        let sums = sums.try_as_col_major_mut().expect("sums are stored by column");
                        let sums = sums.as_slice_mut()[at * WIDTH..].iter_mut();
                        sums.zip(run.0).for_each(|(sum, more)| *sum += more);
                    }
                }
            },
        );
    }

    /// `sum += self · right`, where `right` has a row for each column of the larger matrix.
    pub(super) fn add_times(&self, right: &Strips, sum: &mut Strips) {
        vectorized(
            #[inline(always)]
            || {
                for (strip, sums) in right.0.iter().zip(&mut sum.0) {
                    let sums = &mut sums[..];
                    for (entries, &run) in self.columns().zip(&strip[self.first..]) {
                        for &(row, value) in entries {
                            sums[row as usize].add(value, &run);
                        }
                    }
                }
            },
        );
    }
}
