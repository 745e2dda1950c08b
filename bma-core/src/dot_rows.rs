//! A few rows of `XᵀX` in one pass over `X`.

use faer::Mat;
use pulp::{Arch, Simd, WithSimd};

use crate::lanes::Doubles;

/// The columns that share a load of the wanted variables.
const TILE: usize = 8;

/// The products of each wanted column with all. Each is summed in the order of the samples, so
/// its bits do not depend on which others are wanted.
pub(crate) fn dot_rows(all: &Mat<f64>, wanted: &[usize]) -> Vec<Vec<f64>> {
    Arch::new().dispatch(DotRows { all, wanted })
}

struct DotRows<'a> {
    all: &'a Mat<f64>,
    wanted: &'a [usize],
}

impl WithSimd for DotRows<'_> {
    type Output = Vec<Vec<f64>>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let (Self { all, wanted }, lanes) = (self, S::F64_LANES);
        let (samples, size) = all.shape();
        let zero = Doubles::<S, 1>::splat(simd, 0.0);
        // A wanted variable to a lane.
        let mut packed = vec![vec![zero; samples]; wanted.len().div_ceil(lanes)];
        for (at, &variable) in wanted.iter().enumerate() {
            for (vector, &value) in packed[at / lanes].iter_mut().zip(all.col_as_slice(variable)) {
                vector.as_mut_slice()[at % lanes] = value;
            }
        }
        let mut rows = vec![vec![0.0; size.next_multiple_of(TILE)]; wanted.len()];
        for first in (0..size).step_by(TILE) {
            let columns: [&[f64]; TILE] =
                std::array::from_fn(|j| &all.col_as_slice((first + j).min(size - 1))[..samples]);
            for (packed, rows) in packed.iter().zip(rows.chunks_mut(lanes)) {
                let mut sums = [zero; TILE];
                for (sample, &vector) in packed[..samples].iter().enumerate() {
                    for j in 0..TILE {
                        sums[j] = Doubles::splat(simd, columns[j][sample]).mul_add(vector, sums[j]);
                    }
                }
                for (j, mut sum) in sums.into_iter().enumerate() {
                    for (row, &mut product) in rows.iter_mut().zip(sum.as_mut_slice()) {
                        row[first + j] = product;
                    }
                }
            }
        }
        rows.iter_mut().for_each(|row| row.truncate(size));
        rows
    }
}
