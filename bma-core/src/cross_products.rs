//! The matrix `XᵀX` of standardised variables, whole or a row at a time.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::dot_rows::dot_rows;
use crate::simd::{PADDING, vectorized};
use crate::{Row, RowRef};

/// `leftᵀ · right`, on one thread. The last bits of an entry depend on the shapes of both.
pub fn products(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.ncols(), right.ncols());
    add_products(&mut result, left, right);
    result
}

/// A copy of some columns, in the order given.
pub fn columns_of(matrix: MatRef<'_, f64>, columns: &[usize]) -> Mat<f64> {
    let mut some = Mat::zeros(matrix.nrows(), columns.len());
    some.col_iter_mut().zip(columns).for_each(|(mut to, &from)| to.copy_from(matrix.col(from)));
    some
}

fn add_products(sum: &mut Mat<f64>, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    matmul(sum.as_mut(), Accum::Add, left.transpose(), right, 1.0, Par::Seq);
}

/// The cross-products of variables that have length 1: their correlation matrix, if centred.
///
/// Made from the variables, it computes rows when they are first asked for and stores as many as
/// its memory limit allows. Rows are computed in blocks fixed by the number of variables, so an
/// entry has the same bits whatever the limit, the thread count and the order of the requests.
///
/// ```
/// use bma_core::CrossProducts;
///
/// let columns = faer::mat![[0.6, 1.0], [0.8, 0.0]];
/// assert_eq!(CrossProducts::new(columns).row(0).get(1), 0.6);
/// ```
#[derive(Debug)]
pub struct CrossProducts {
    size: usize,
    /// A power of two.
    block_height: usize,
    blocks: Vec<OnceLock<Box<[Row]>>>,
    source: Source,
    /// How many more blocks may be stored, and whether that was all of them at the start.
    room: AtomicUsize,
    fits: bool,
    /// The rows for which there was no room, while someone holds them.
    loans: Mutex<HashMap<usize, Weak<Row>>>,
}

/// What rows are computed from.
#[derive(Debug)]
enum Source {
    /// Nothing, as all are stored.
    Complete,
    Columns(Arc<Mat<f64>>),
    Downdated {
        whole: Arc<CrossProducts>,
        components: Mat<f64>,
        rescale: Vec<f64>,
    },
}

impl CrossProducts {
    /// From standardised variables, one per column. See [`Scale`](crate::Scale).
    pub fn new(columns: Mat<f64>) -> Self {
        Self::sharing(Arc::new(columns))
    }

    /// As [`Self::new`], for variables that are needed elsewhere too.
    pub fn sharing(columns: Arc<Mat<f64>>) -> Self {
        let size = columns.ncols();
        // Tall blocks multiply faster, but a matrix too large to store would recompute a whole
        // block for each row that it lacks.
        Self::lazy(size, if size <= 16_384 { 64 } else { 1 }, Source::Columns(columns))
    }

    /// The cross-products that are left when some directions are regressed out of every variable.
    ///
    /// `components` has a row per variable, and a column per orthonormal direction. What is left of
    /// each variable is multiplied by its `rescale`. Leaving a sample out is the special case in
    /// which a direction is that sample's indicator. A row costs one pass per direction.
    pub fn downdated(whole: Arc<Self>, components: Mat<f64>, rescale: Vec<f64>) -> Self {
        assert_eq!([components.nrows(), rescale.len()], [whole.size; 2], "one row per variable");
        Self::lazy(whole.size, 1, Source::Downdated { whole, components, rescale })
    }

    fn lazy(size: usize, block_height: usize, source: Source) -> Self {
        let blocks: Vec<_> = (0..size.div_ceil(block_height)).map(|_| OnceLock::new()).collect();
        Self {
            size,
            block_height,
            room: AtomicUsize::new(blocks.len()),
            fits: true,
            loans: Mutex::default(),
            blocks,
            source,
        }
    }

    /// From the entries of a correlation matrix, by row and column.
    pub fn from_fn(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let row = |i| Row::new(&(0..size).map(|j| entry(i, j)).collect::<Vec<_>>());
        Self::from_rows((0..size).map(row).collect())
    }

    fn from_rows(rows: Box<[Row]>) -> Self {
        let empty = Self::lazy(rows.len(), rows.len().next_power_of_two(), Source::Complete);
        Self { blocks: vec![OnceLock::from(rows)], ..empty }
    }

    /// The bytes that one stored row of a matrix of this size takes.
    pub fn row_bytes(size: usize) -> usize {
        4 * (size.next_multiple_of(PADDING) + size) + 64 + size_of::<Row>()
    }

    /// Stores no more than this many bytes of rows, and recomputes the others on each use.
    #[must_use]
    pub fn with_memory_limit(mut self, bytes: usize) -> Self {
        let rows = bytes / Self::row_bytes(self.size);
        if rows < self.size {
            *self.room.get_mut() = rows / self.block_height;
            self.fits = false;
        }
        self
    }

    /// The number of variables.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The variables, if the matrix was made from them.
    pub fn columns(&self) -> Option<MatRef<'_, f64>> {
        if let Source::Columns(columns) = &self.source { Some(Mat::as_ref(columns)) } else { None }
    }

    /// Computes the whole matrix now, in parallel, if it fits, until `stop` returns true.
    pub fn fill(&self, stop: impl Fn() -> bool + Sync) {
        if self.fits {
            let starts = (0..self.size).into_par_iter().step_by(64).filter(|_| !stop());
            starts.for_each(|start| drop(self.fetch_rows(start..self.size.min(start + 64))));
        }
    }

    /// The cross-products of one variable with all.
    #[inline]
    pub fn row(&self, variable: usize) -> RowRef<'_> {
        self.stored(variable).map_or_else(|| self.compute(variable), RowRef::from)
    }

    /// Computes those of these rows that are missing together, which is several times as fast as
    /// one at a time. They are at hand for as long as the result is kept.
    pub fn fetch_rows(&self, variables: impl IntoIterator<Item = usize>) -> Vec<RowRef<'_>> {
        let mut missing =
            Vec::from_iter(variables.into_iter().filter(|&it| self.stored(it).is_none()));
        missing.sort_unstable();
        missing.dedup();
        match &self.source {
            Source::Columns(all) if self.block_height == 1 => {
                let mut rows = Vec::new();
                missing.retain(|&it| self.in_use(it).map(|row| rows.push(row.into())).is_none());
                for some in missing.chunks(32) {
                    let computed = some.iter().zip(dot_rows(all, some));
                    rows.extend(computed.map(|(&it, row)| self.keep(it, vec![Row::new(&row)])));
                }
                rows
            }
            Source::Downdated { whole, .. } => {
                let _before = whole.fetch_rows(missing.iter().copied());
                missing.into_iter().map(|it| self.row(it)).collect()
            }
            _ => missing.into_iter().map(|it| self.row(it)).collect(),
        }
    }

    #[inline]
    fn stored(&self, variable: usize) -> Option<&Row> {
        let rows = self.blocks[variable >> self.block_height.trailing_zeros()].get()?;
        Some(&rows[variable & (self.block_height - 1)])
    }

    fn loans(&self) -> MutexGuard<'_, HashMap<usize, Weak<Row>>> {
        self.loans.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn in_use(&self, variable: usize) -> Option<Arc<Row>> {
        self.loans().get(&variable)?.upgrade()
    }

    #[cold]
    fn compute(&self, variable: usize) -> RowRef<'_> {
        if let Some(row) = self.in_use(variable) {
            return row.into();
        }
        let start = variable & !(self.block_height - 1);
        let block = match &self.source {
            Source::Complete => unreachable!("every row is stored"),
            Source::Columns(all) if self.block_height == 1 => {
                vec![Row::new(&dot_rows(all, &[variable])[0])]
            }
            Source::Columns(all) => {
                let height = self.block_height.min(self.size - start);
                // The side that comes first is copied, so that is the small one.
                let tile = products(all.subcols(start, height), Mat::as_ref(all));
                rows_of(&tile.transpose().to_owned()).collect()
            }
            // Its blocks are single rows.
            Source::Downdated { whole, components, rescale } => {
                let before = whole.row(variable);
                vec![vectorized(
                    #[inline(always)]
                    || before.downdated(variable, components, rescale),
                )]
            }
        };
        self.keep(variable, block)
    }

    /// Stores a variable's block if there is room, and otherwise lends its row out.
    fn keep(&self, variable: usize, mut block: Vec<Row>) -> RowRef<'_> {
        let (place, within) = (variable / self.block_height, variable % self.block_height);
        let take = |room: usize| room.checked_sub(1);
        if self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_err() {
            let row = Arc::new(block.swap_remove(within));
            self.loans().insert(variable, Arc::downgrade(&row));
            return row.into();
        }
        if self.blocks[place].set(block.into()).is_err() {
            self.room.fetch_add(1, Ordering::Relaxed);
        }
        self.row(variable)
    }

    /// The cross-products of some of the variables, in the order given.
    #[must_use]
    pub fn select(&self, variables: &[usize]) -> Self {
        let count = variables.len();
        match &self.source {
            Source::Complete => {
                Self::from_fn(count, |i, j| self.row(variables[i]).get(variables[j]))
            }
            Source::Columns(all) => Self::new(columns_of(Mat::as_ref(all), variables)),
            Source::Downdated { whole, components: all, rescale } => Self::downdated(
                Arc::new(whole.select(variables)),
                Mat::from_fn(count, all.ncols(), |i, j| all[(variables[i], j)]),
                variables.iter().map(|&variable| rescale[variable]).collect(),
            ),
        }
    }
}

fn rows_of(tile: &Mat<f64>) -> impl Iterator<Item = Row> {
    (0..tile.ncols()).map(|column| Row::new(tile.col_as_slice(column)))
}

/// `leftᵀ · right` summed over blocks of samples, for data too long to hold densely.
///
/// Standardise each block with the [`Scale`](crate::Scale)s of the whole variables: the sum is
/// then as stable as one product. The result does not depend on the thread count.
#[derive(Debug)]
pub struct StreamedProducts {
    tiles: Vec<Mat<f64>>,
}

impl StreamedProducts {
    /// The variables on the right that one thread takes at a time.
    pub const TILE: usize = 128;

    /// Zeros, for this many variables on the left and on the right.
    pub fn new(left: usize, right: usize) -> Self {
        let tile = |start: usize| Mat::zeros(left, Self::TILE.min(right - start));
        Self { tiles: (0..right).step_by(Self::TILE).map(tile).collect() }
    }

    /// Adds a block of samples, in parallel.
    pub fn add(&mut self, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
        self.tiles.par_iter_mut().enumerate().for_each(|(index, tile)| {
            add_products(tile, left, right.subcols(index * Self::TILE, tile.ncols()));
        });
    }

    /// The sums, [`Self::TILE`] columns at a time, for adding to them in another way.
    pub fn tiles_mut(&mut self) -> impl IndexedParallelIterator<Item = MatMut<'_, f64>> {
        self.tiles.par_iter_mut().map(Mat::as_mut)
    }

    /// The products of one variable on the right with all on the left.
    pub fn column(&self, right: usize) -> &[f64] {
        self.tiles[right / Self::TILE].col_as_slice(right % Self::TILE)
    }

    /// The sums, with a column per variable on the right.
    pub fn to_matrix(&self) -> Mat<f64> {
        let rows = self.tiles.first().map_or(0, Mat::nrows);
        Mat::from_fn(rows, self.tiles.iter().map(Mat::ncols).sum(), |i, j| self.column(j)[i])
    }

    /// The result, when both sides were the same variables.
    pub fn into_cross_products(self) -> CrossProducts {
        let rows = self.tiles.into_iter().flat_map(|tile| rows_of(&tile).collect::<Vec<_>>());
        CrossProducts::from_rows(rows.collect())
    }
}
