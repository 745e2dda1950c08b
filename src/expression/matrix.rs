//! Matrices that stay where their owner keeps them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Column, DataError, check_index, check_shape};

mod sealed {
    pub trait Sealed: Copy + Send + Sync + 'static {}
}

/// The type of a [`Matrix`]'s values: `f32` or `f64`.
pub trait Number: sealed::Sealed + Into<f64> {}

/// The type of a sparse [`Matrix`]'s indices: an integer of 32 or 64 bits.
pub trait SparseIndex: sealed::Sealed + TryInto<usize> {}

macro_rules! implement {
    ($kind:ident: $($type:ty),*) => {
        $(impl sealed::Sealed for $type {} impl $kind for $type {})*
    };
}
implement!(Number: f32, f64);
implement!(SparseIndex: i32, i64, u32, u64, usize);

/// A negative index is out of range.
#[inline]
fn index(value: impl SparseIndex) -> usize {
    value.try_into().unwrap_or(usize::MAX)
}

/// A matrix with a row per sample and a column per gene, for [`Expression::view`](super::Expression::view).
///
/// Its arrays are never copied. Each may be a borrowed slice, or anything that owns one: a `Vec`, an
/// `Arc<[T]>`, or a handle to another language's array.
///
/// ```
/// use bma::{Expression, Matrix};
///
/// let (offsets, genes, counts) = ([0, 1, 3], [1, 0, 1], [4.0_f32, 2.0, 7.0]);
/// let matrix = Matrix::csr((2, 2), &offsets, &genes, &counts)?;
/// let expression = Expression::view(["GAL4", "GAL80"], matrix)?;
/// assert_eq!(*expression.values(1), [4.0, 7.0]);
/// # Ok::<(), bma::DataError>(())
/// ```
#[derive(Clone)]
pub struct Matrix<'a> {
    pub(super) arrays: Arc<dyn Arrays + 'a>,
    pub(super) samples: usize,
    /// The number of values stored for each gene.
    pub(super) counts: Arc<[usize]>,
    /// Whether a few samples can be read without going through all.
    pub(super) can_seek: bool,
}

pub(super) trait Arrays: Send + Sync {
    /// The columns of distinct genes, in samples that ascend and are numbered anew from 0.
    fn extract(&self, genes: &[usize], samples: &[usize]) -> Vec<Column>;

    fn is_finite(&self) -> bool;

    fn bytes(&self) -> usize;
}

impl<'a> Matrix<'a> {
    /// All genes' values in the first sample, then in the second, and so on. The shape is the
    /// numbers of samples and of genes.
    pub fn row_major<T: Number>(
        shape: (usize, usize),
        values: impl AsRef<[T]> + Send + Sync + 'a,
    ) -> Result<Self, DataError> {
        Self::dense(shape, (shape.1, 1), values)
    }

    /// The first gene's values in all samples, then the second's, and so on.
    pub fn column_major<T: Number>(
        shape: (usize, usize),
        values: impl AsRef<[T]> + Send + Sync + 'a,
    ) -> Result<Self, DataError> {
        Self::dense(shape, (1, shape.0), values)
    }

    /// Compressed by sample: where each sample's entries start and where the last ends, each
    /// entry's gene, and its value. Entries may be unsorted, and repeated ones add up.
    pub fn csr<O: SparseIndex, I: SparseIndex, T: Number>(
        shape: (usize, usize),
        offsets: impl AsRef<[O]> + Send + Sync + 'a,
        indices: impl AsRef<[I]> + Send + Sync + 'a,
        values: impl AsRef<[T]> + Send + Sync + 'a,
    ) -> Result<Self, DataError> {
        Self::sparse(shape, true, offsets, indices, values)
    }

    /// Compressed by gene. If a gene's samples are not in order, a view makes a sorted copy.
    pub fn csc<O: SparseIndex, I: SparseIndex, T: Number>(
        shape: (usize, usize),
        offsets: impl AsRef<[O]> + Send + Sync + 'a,
        indices: impl AsRef<[I]> + Send + Sync + 'a,
        values: impl AsRef<[T]> + Send + Sync + 'a,
    ) -> Result<Self, DataError> {
        Self::sparse(shape, false, offsets, indices, values)
    }

    /// The numbers of samples and of genes.
    pub fn shape(&self) -> (usize, usize) {
        (self.samples, self.counts.len())
    }

    pub(crate) fn column(&self, gene: usize) -> Vec<f64> {
        let columns = self.arrays.extract(&[gene], &Vec::from_iter(0..self.samples));
        columns[0].to_dense(self.samples).into_owned()
    }

    fn dense<T: Number>(
        (samples, genes): (usize, usize),
        strides: (usize, usize),
        values: impl AsRef<[T]> + Send + Sync + 'a,
    ) -> Result<Self, DataError> {
        check_shape(samples as u64, genes as u64)?;
        DataError::check_length("values", samples * genes, values.as_ref().len())?;
        let arrays = Arc::new(Dense { values, strides, types: PhantomData });
        Ok(Self { arrays, samples, counts: vec![samples; genes].into(), can_seek: true })
    }

    fn sparse<O: SparseIndex, I: SparseIndex, T: Number>(
        (samples, genes): (usize, usize),
        by_sample: bool,
        offsets: impl AsRef<[O]> + Send + Sync + 'a,
        indices: impl AsRef<[I]> + Send + Sync + 'a,
        values: impl AsRef<[T]> + Send + Sync + 'a,
    ) -> Result<Self, DataError> {
        check_shape(samples as u64, genes as u64)?;
        let offsets: Vec<usize> = offsets.as_ref().iter().map(|&offset| index(offset)).collect();
        let outer = if by_sample { samples } else { genes };
        DataError::check_length("offsets", outer + 1, offsets.len())?;
        DataError::check_length("indices", values.as_ref().len(), indices.as_ref().len())?;
        super::SparseColumns::check_offsets(&offsets, values.as_ref().len())?;
        let (mut counts, mut can_seek) = (vec![0; genes], true);
        for (outer, span) in offsets.windows(2).enumerate() {
            let mut inner = indices.as_ref()[span[0]..span[1]].iter().map(|&inner| index(inner));
            if by_sample {
                inner.try_for_each(|gene| {
                    check_index("gene", gene, genes).map(|()| counts[gene] += 1)
                })?;
            } else {
                (counts[outer], can_seek) = (inner.len(), can_seek && inner.clone().is_sorted());
                inner.try_for_each(|sample| check_index("sample", sample, samples))?;
            }
        }
        let (counts, types) = (Arc::<[usize]>::from(counts), PhantomData);
        let arrays =
            Sparse { by_sample, samples, counts: counts.clone(), offsets, indices, values, types };
        Ok(Self { arrays: Arc::new(arrays), samples, counts, can_seek })
    }
}

impl fmt::Debug for Matrix<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Matrix({} samples × {} genes)", self.samples, self.counts.len())
    }
}

fn all_finite(values: &[impl Number]) -> bool {
    values.par_chunks(1 << 16).all(|some| some.iter().all(|&value| value.into().is_finite()))
}

struct Dense<V, T> {
    values: V,
    /// From one sample to the next, and from one gene to the next.
    strides: (usize, usize),
    types: PhantomData<T>,
}

impl<V: AsRef<[T]> + Send + Sync, T: Number> Arrays for Dense<V, T> {
    fn extract(&self, genes: &[usize], samples: &[usize]) -> Vec<Column> {
        let (all, (down, across)) = (self.values.as_ref(), self.strides);
        // Neighbouring genes share cache lines in a row-major matrix, so read them together.
        let groups = genes.par_chunks(16).flat_map_iter(|genes| {
            let mut columns: Vec<_> =
                genes.iter().map(|_| Vec::with_capacity(samples.len())).collect();
            for band in samples.chunks(128) {
                for (column, gene) in columns.iter_mut().zip(genes) {
                    column.extend(
                        band.iter().map(|sample| all[sample * down + gene * across].into()),
                    );
                }
            }
            columns.into_iter().map(Column::Dense)
        });
        groups.collect()
    }

    fn is_finite(&self) -> bool {
        all_finite(self.values.as_ref())
    }

    fn bytes(&self) -> usize {
        size_of_val(self.values.as_ref())
    }
}

struct Sparse<X, V, I, T> {
    by_sample: bool,
    samples: usize,
    counts: Arc<[usize]>,
    offsets: Vec<usize>,
    indices: X,
    values: V,
    types: PhantomData<(I, T)>,
}

impl<X: AsRef<[I]> + Sync, V: AsRef<[T]> + Sync, I: SparseIndex, T: Number> Sparse<X, V, I, T> {
    /// The entries that are not 0, each with its index.
    fn entries(&self, span: Range<usize>) -> impl Iterator<Item = (usize, f64)> {
        let all = self.indices.as_ref()[span.clone()].iter().zip(&self.values.as_ref()[span]);
        all.map(|(&inner, &value)| (index(inner), value.into())).filter(|entry| entry.1 != 0.0)
    }

    /// Sorts by gene the entries of some samples, whose rows start at `first`. `places` has each gene's
    /// place among the `count` that are wanted. Gives where each one's entries start, and the entries.
    fn by_gene(
        &self,
        (places, count): (&[u32], usize),
        first: usize,
        samples: &[usize],
    ) -> (Vec<usize>, Vec<(u32, T)>) {
        let (indices, values) = (self.indices.as_ref(), self.values.as_ref());
        let (mut wanted, mut starts) = (Vec::new(), vec![0; count + 1]);
        for (row, &sample) in (first as u32..).zip(samples) {
            let span = self.offsets[sample]..self.offsets[sample + 1];
            let Some(&any) = values[span.clone()].first() else { continue };
            let mut end = wanted.len();
            wanted.resize(end + span.len(), (0, row, any));
            // Without a branch, which would be taken at random.
            for (&gene, &value) in indices[span.clone()].iter().zip(&values[span]) {
                let place = places[index(gene)];
                wanted[end] = (place, row, value);
                end += usize::from((place != u32::MAX) & (value.into() != 0.0));
            }
            wanted.truncate(end);
        }
        wanted.iter().for_each(|entry| starts[entry.0 as usize] += 1);
        (0..count).for_each(|place| starts[place + 1] += starts[place]);
        let mut sorted = Vec::from_iter(wanted.iter().map(|entry| (entry.1, entry.2)));
        for &(place, row, value) in wanted.iter().rev() {
            starts[place as usize] -= 1;
            sorted[starts[place as usize]] = (row, value);
        }
        (starts, sorted)
    }

    fn transpose(&self, genes: &[usize], samples: &[usize]) -> Vec<Column> {
        // Few enough to sort within the cache.
        const ROWS: usize = 256;
        let mut places = vec![u32::MAX; self.counts.len()];
        (0..).zip(genes).for_each(|(place, &gene)| places[gene] = place);
        let sort = |(at, samples)| self.by_gene((&places, genes.len()), at * ROWS, samples);
        let parts: Vec<_> = samples.par_chunks(ROWS).enumerate().map(sort).collect();
        let join = |place: usize| {
            let pieces = parts.iter().map(|(starts, all)| &all[starts[place]..starts[place + 1]]);
            let count = pieces.clone().map(<[_]>::len).sum();
            let (mut rows, mut values) = (Vec::with_capacity(count), Vec::with_capacity(count));
            for piece in pieces {
                rows.extend(piece.iter().map(|entry| entry.0));
                values.extend(piece.iter().map(|entry| entry.1.into()));
            }
            Column::sparse(rows, values)
        };
        (0..genes.len()).into_par_iter().with_min_len(16).map(join).collect()
    }

    fn column(&self, gene: usize, samples: &[usize]) -> Column {
        let span = self.offsets[gene]..self.offsets[gene + 1];
        let (rows, values) = if samples.len() == self.samples {
            self.entries(span).map(|(sample, value)| (sample as u32, value)).unzip()
        } else {
            let stored = &self.indices.as_ref()[span.clone()];
            let reach = [samples.first().copied(), samples.last().map(|last| last + 1)];
            let [start, end] = reach
                .map(|bound| span.start + stored.partition_point(|&at| Some(index(at)) < bound));
            let wanted =
                |(sample, value)| Some((samples.binary_search(&sample).ok()? as u32, value));
            self.entries(start..end).filter_map(wanted).unzip()
        };
        Column::sparse(rows, values)
    }
}

impl<X, V, I: SparseIndex, T: Number> Arrays for Sparse<X, V, I, T>
where
    X: AsRef<[I]> + Send + Sync,
    V: AsRef<[T]> + Send + Sync,
{
    fn extract(&self, genes: &[usize], samples: &[usize]) -> Vec<Column> {
        if self.by_sample {
            return self.transpose(genes, samples);
        }
        genes.par_iter().map(|&gene| self.column(gene, samples)).collect()
    }

    fn is_finite(&self) -> bool {
        all_finite(self.values.as_ref())
    }

    fn bytes(&self) -> usize {
        size_of_val(self.indices.as_ref()) + size_of_val(self.values.as_ref())
    }
}
