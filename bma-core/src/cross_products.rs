//! The matrix `XᵀX` of standardised variables, whole or a row at a time.

use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

use crate::simd::{Aligned, PADDING, flush};

/// `leftᵀ · right`, on one thread. The last bits of an entry depend on the shapes of both.
pub fn products(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(left.ncols(), right.ncols());
    add_products(&mut result, left, right);
    result
}

fn add_products(sum: &mut Mat<f64>, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    matmul(sum.as_mut(), Accum::Add, left.transpose(), right, 1.0, Par::Seq);
}

/// One row of [`CrossProducts`].
///
/// Each `f64` is stored as its nearest `f32` and the bits that this leaves out, in two arrays. The
/// scan streams only the first, at half the memory traffic, and nothing is lost or held twice.
#[derive(Debug)]
pub struct Row {
    /// Both arrays, the second as bit patterns. Two allocations would each half fill the holes
    /// that temporary rows of `f64` leave, and waste the rest.
    planes: Aligned<f32>,
    /// Where the second begins.
    padded: usize,
}

impl Row {
    /// From products of variables of length 1.
    pub fn new(values: &[f64]) -> Self {
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || Self::split(values),
        )
    }

    #[inline(always)]
    fn split(values: &[f64]) -> Self {
        let padded = values.len().next_multiple_of(PADDING);
        let mut planes = Aligned::filled(0.0, padded + values.len());
        let (singles, remainders) = planes.split_at_mut(padded);
        for ((single, remainder), &value) in singles.iter_mut().zip(remainders).zip(values) {
            *single = flush(value) as f32;
            let left_out = flush(value).to_bits().wrapping_sub(f64::from(*single).to_bits());
            *remainder = f32::from_bits(left_out as u32);
        }
        Self { planes, padded }
    }

    /// `(self − components · own) · rescale · rescale[variable]`, where `own` is that variable's components.
    #[inline(always)]
    fn downdated(&self, variable: usize, components: &Mat<f64>, rescale: &[f64]) -> Self {
        let mut values = vec![0.0; rescale.len()];
        let parts = self.planes.iter().zip(&self.planes[self.padded..]);
        for (value, (&single, &remainder)) in values.iter_mut().zip(parts) {
            *value = Self::join(single, remainder);
        }
        for direction in 0..components.ncols() {
            let all = components.col_as_slice(direction);
            for (value, other) in values.iter_mut().zip(all) {
                *value -= all[variable] * other;
            }
        }
        for (value, other) in values.iter_mut().zip(rescale) {
            *value *= rescale[variable] * other;
        }
        Self::split(&values)
    }

    #[inline(always)]
    fn join(single: f32, remainder: f32) -> f64 {
        let remainder = remainder.to_bits().cast_signed();
        f64::from_bits(f64::from(single).to_bits().wrapping_add_signed(remainder.into()))
    }

    /// The entry in this column.
    #[inline]
    pub fn get(&self, column: usize) -> f64 {
        Self::join(self.planes[column], self.planes[self.padded + column])
    }

    /// The entries from this column on.
    #[inline(always)]
    pub fn tail(&self, column: usize) -> impl Iterator<Item = f64> {
        let parts = self.planes[column..].iter().zip(&self.planes[self.padded + column..]);
        parts.map(|(&single, &remainder)| Self::join(single, remainder))
    }

    #[inline(always)]
    pub(crate) fn single(&self) -> &[f32] {
        &self.planes[..self.padded]
    }
}

/// A [`Row`] that is either stored in the matrix or was computed for its holder.
#[derive(Clone, Debug)]
pub struct RowRef<'a>(Holder<'a>);

#[derive(Clone, Debug)]
enum Holder<'a> {
    Stored(&'a Row),
    Computed(Arc<Row>),
}

impl<'a> From<&'a Row> for RowRef<'a> {
    fn from(row: &'a Row) -> Self {
        Self(Holder::Stored(row))
    }
}

impl Deref for RowRef<'_> {
    type Target = Row;

    #[inline(always)]
    fn deref(&self) -> &Row {
        match &self.0 {
            Holder::Stored(row) => row,
            Holder::Computed(row) => row,
        }
    }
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
        // Tall blocks multiply faster, but a matrix too large to store recomputes a whole block
        // for each row that it lacks.
        let block_height =
            if size <= 16_384 { 64 } else { (columns.nrows() / 512).next_power_of_two() };
        Self::lazy(size, block_height, Source::Columns(columns))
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
        if self.fits && self.size > 0 {
            (0..self.blocks.len())
                .into_par_iter()
                .filter(|_| !stop())
                .for_each(|block| drop(self.row(block * self.block_height)));
        }
    }

    /// The cross-products of one variable with all.
    #[inline]
    pub fn row(&self, variable: usize) -> RowRef<'_> {
        let block = variable >> self.block_height.trailing_zeros();
        let within = variable & (self.block_height - 1);
        match self.blocks[block].get() {
            Some(rows) => RowRef(Holder::Stored(&rows[within])),
            None => self.compute(block, within),
        }
    }

    #[cold]
    fn compute(&self, block: usize, within: usize) -> RowRef<'_> {
        let start = block * self.block_height;
        let height = self.block_height.min(self.size - start);
        let rows = |wanted| self.rows(start..start + height, wanted);
        let take = |room: usize| room.checked_sub(1);
        if self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_err() {
            return RowRef(Holder::Computed(Arc::new(rows(within..within + 1).swap_remove(0))));
        }
        let mut used = false;
        let rows = self.blocks[block].get_or_init(|| {
            used = true;
            rows(0..height).into()
        });
        if !used {
            self.room.fetch_add(1, Ordering::Relaxed);
        }
        RowRef(Holder::Stored(&rows[within]))
    }

    /// The `wanted` rows of a block.
    fn rows(&self, block: Range<usize>, wanted: Range<usize>) -> Vec<Row> {
        match &self.source {
            Source::Complete => unreachable!("every row is stored"),
            Source::Columns(all) => {
                let tile = products(Mat::as_ref(all), all.subcols(block.start, block.len()));
                wanted.map(|column| Row::new(tile.col_as_slice(column))).collect()
            }
            // Its blocks are single rows.
            Source::Downdated { whole, components, rescale } => {
                let before = whole.row(block.start);
                vec![pulp::Arch::new().dispatch(
                    #[inline(always)]
                    || before.downdated(block.start, components, rescale),
                )]
            }
        }
    }

    /// The cross-products of some of the variables, in the order given.
    #[must_use]
    pub fn select(&self, variables: &[usize]) -> Self {
        let count = variables.len();
        match &self.source {
            Source::Complete => {
                Self::from_fn(count, |i, j| self.row(variables[i]).get(variables[j]))
            }
            Source::Columns(all) => {
                Self::new(Mat::from_fn(all.nrows(), count, |i, j| all[(i, variables[j])]))
            }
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
    const TILE: usize = 128;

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

    /// The products of one variable on the right with all on the left.
    pub fn column(&self, right: usize) -> &[f64] {
        self.tiles[right / Self::TILE].col_as_slice(right % Self::TILE)
    }

    /// The result, when both sides were the same variables.
    pub fn into_cross_products(self) -> CrossProducts {
        let rows = self.tiles.into_iter().flat_map(|tile| rows_of(&tile).collect::<Vec<_>>());
        CrossProducts::from_rows(rows.collect())
    }
}
