//! One row of a matrix of cross-products.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use faer::Mat;

use crate::simd::{Aligned, PADDING, flush, peaks, vectorized};

/// One row of [`CrossProducts`](crate::CrossProducts).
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
    peaks: OnceLock<Box<[f32]>>,
}

impl Row {
    /// From products of variables of length 1.
    pub fn new(values: &[f64]) -> Self {
        vectorized(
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
        Self { planes, padded, peaks: OnceLock::new() }
    }

    /// `(self − components · own) · rescale · rescale[variable]`, where `own` is that variable's components.
    #[inline(always)]
    pub(crate) fn downdated(
        &self,
        variable: usize,
        components: &Mat<f64>,
        rescale: &[f64],
    ) -> Self {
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

    /// The largest magnitude in each run of [`PADDING`] entries.
    #[inline]
    pub(crate) fn peaks(&self) -> &[f32] {
        self.peaks.get_or_init(|| peaks(self.single()).collect())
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
    #[inline]
    fn from(row: &'a Row) -> Self {
        Self(Holder::Stored(row))
    }
}

impl From<Arc<Row>> for RowRef<'_> {
    fn from(row: Arc<Row>) -> Self {
        Self(Holder::Computed(row))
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
