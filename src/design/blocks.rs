//! Multiplying by variables a block of rows at a time.
//!
//! Centring sparse data and regressing directions out of them makes them dense, but only by a matrix
//! of low rank. A block is then kept as `sparse + directions · loadings`, and multiplied as that.

use bma_core::{Control, StreamedProducts};
use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::algebra::{add_product, product};
use super::columns::BLOCK_ROWS;
use super::sparse_tile::{SparseTile, Strips};
use super::{Columns, InferError, check_cancelled};
use crate::expression::Picks;

/// The most tasks that share a block's product with a narrow matrix.
const PARTS: usize = 8;

/// The blocks of some columns.
pub(crate) struct Blocks<'c, 'a> {
    columns: &'c Columns<'a>,
    /// If the data are sparse: what each column is multiplied by, and its loadings.
    low_rank: Option<(Vec<f64>, Mat<f64>)>,
}

pub(crate) enum Block<'b> {
    Held(MatRef<'b, f64>),
    Made(Mat<f64>),
    Sparse(SparseBlock<'b>),
}

pub(crate) struct SparseBlock<'b> {
    tiles: Vec<SparseTile>,
    directions: Mat<f64>,
    loadings: MatRef<'b, f64>,
}

impl<'a> Columns<'a> {
    pub(crate) fn blocks(&self) -> Blocks<'_, 'a> {
        Blocks { columns: self, low_rank: self.is_sparse().then(|| self.low_rank()) }
    }

    /// Visits the rows in order, in dense blocks even if the data are sparse, each with its first row.
    pub(crate) fn for_each_block(
        &self,
        control: Control<'_>,
        mut visit: impl FnMut(usize, MatRef<'_, f64>),
    ) -> Result<(), InferError> {
        Blocks { columns: self, low_rank: None }.for_each(control, |first, block| {
            visit(first, block.dense().expect("only a low rank makes a block sparse"));
        })
    }

    /// `basisᵀ · columns`.
    pub(crate) fn loadings(
        &self,
        basis: MatRef<'_, f64>,
        control: Control<'_>,
    ) -> Result<Mat<f64>, InferError> {
        let mut sums = StreamedProducts::new(basis.ncols(), self.len());
        if basis.ncols() > 0 {
            self.blocks().for_each(control, |first, block| {
                block.add_products(basis.subrows(first, block.rows()), &mut sums);
            })?;
        }
        Ok(if self.len() > 0 { sums.to_matrix() } else { Mat::zeros(basis.ncols(), 0) })
    }
}

impl Blocks<'_, '_> {
    /// The block that starts at this row.
    pub(crate) fn at(&self, first: usize) -> Block<'_> {
        let (columns, rows) = (self.columns, first..self.columns.rows().min(first + BLOCK_ROWS));
        match (columns.held(), &self.low_rank) {
            (Some(all), _) => Block::Held(all.subrows(first, rows.len())),
            (None, None) => Block::Made(columns.block(&Picks::Run(rows))),
            (None, Some((factors, loadings))) => Block::Sparse(SparseBlock {
                tiles: columns.sparse_tiles(rows.clone(), factors),
                directions: columns.directions(rows),
                loadings: loadings.as_ref(),
            }),
        }
    }

    /// Visits the blocks in order, each with its first row.
    pub(crate) fn for_each(
        &self,
        control: Control<'_>,
        mut visit: impl FnMut(usize, &Block<'_>),
    ) -> Result<(), InferError> {
        for first in (0..self.columns.rows()).step_by(BLOCK_ROWS) {
            check_cancelled(control)?;
            visit(first, &self.at(first));
        }
        Ok(())
    }
}

impl Block<'_> {
    /// The values, or else their sparse form.
    fn form(&self) -> Result<MatRef<'_, f64>, &SparseBlock<'_>> {
        match self {
            Self::Held(values) => Ok(*values),
            Self::Made(values) => Ok(values.as_ref()),
            Self::Sparse(sparse) => Err(sparse),
        }
    }

    /// The values, unless they are sparse, which those of a time series never are.
    pub(super) fn dense(&self) -> Option<MatRef<'_, f64>> {
        self.form().ok()
    }

    pub(crate) fn rows(&self) -> usize {
        self.form().unwrap_or_else(|sparse| sparse.directions.as_ref()).nrows()
    }

    /// `sums += leftᵀ · self`.
    pub(crate) fn add_products(&self, left: MatRef<'_, f64>, sums: &mut StreamedProducts) {
        let SparseBlock { tiles, directions, loadings } = match self.form() {
            Ok(values) => return sums.add(left, values),
            Err(sparse) => sparse,
        };
        sums.add(product(directions.transpose(), left).as_ref(), *loadings);
        let strips = Strips::new(left);
        sums.tiles_mut().zip(tiles).for_each(|(sum, tile)| tile.add_products(&strips, sum));
    }

    /// `self · right`.
    pub(crate) fn times(&self, right: &Factor<'_>) -> Mat<f64> {
        let SparseBlock { tiles, directions, loadings } = match self.form() {
            Ok(values) => return product(values, right.matrix),
            Err(sparse) => sparse,
        };
        let (strips, shared) = right
            .sparse
            .get_or_init(|| (Strips::new(right.matrix), product(*loadings, right.matrix)));
        let mut result = Mat::zeros(self.rows(), right.matrix.ncols());
        add_product(result.as_mut(), directions.as_ref(), shared.as_ref(), 1.0);
        let part = |tiles: &[SparseTile]| {
            let mut sum = Strips::zeros(self.rows(), result.ncols());
            tiles.iter().for_each(|tile| tile.add_times(strips, &mut sum));
            sum
        };
        let parts: Vec<_> =
            tiles.par_chunks(tiles.len().div_ceil(PARTS).max(4)).map(part).collect();
        parts.iter().for_each(|part| part.add_to(result.as_mut()));
        result
    }
}

/// A narrow matrix that all blocks of some columns are multiplied by.
pub(crate) struct Factor<'m> {
    matrix: MatRef<'m, f64>,
    /// For sparse blocks: the matrix as [`Strips`], and its product with the loadings.
    sparse: std::cell::OnceCell<(Strips, Mat<f64>)>,
}

impl<'m> Factor<'m> {
    pub(crate) fn new(matrix: MatRef<'m, f64>) -> Self {
        Self { matrix, sparse: std::cell::OnceCell::new() }
    }
}
