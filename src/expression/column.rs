//! One gene's values, dense or sparse.

use std::borrow::Cow;
use std::ops::Range;

/// One gene's values over all samples.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Column {
    Dense(Vec<f64>),
    /// The non-zero values, by ascending sample.
    Sparse {
        samples: Vec<u32>,
        values: Vec<f64>,
    },
}

impl Column {
    /// The stored values: all of them, or all but the zeros.
    pub(crate) fn stored(&self) -> &[f64] {
        match self {
            Self::Dense(values) | Self::Sparse { values, .. } => values,
        }
    }

    pub(crate) fn stored_mut(&mut self) -> &mut [f64] {
        match self {
            Self::Dense(values) | Self::Sparse { values, .. } => values,
        }
    }

    /// The sample to which the stored value at this position belongs.
    pub(crate) fn sample_at(&self, position: usize) -> usize {
        match self {
            Self::Dense(_) => position,
            Self::Sparse { samples, .. } => samples[position] as usize,
        }
    }

    /// The stored values, each with its sample.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, f64)> {
        self.entries_in(0..usize::MAX)
    }

    /// The stored values of a range of samples.
    pub(crate) fn entries_in(&self, range: Range<usize>) -> impl Iterator<Item = (usize, f64)> {
        let [start, end] = [range.start, range.end].map(|bound| match self {
            Self::Dense(values) => bound.min(values.len()),
            Self::Sparse { samples, .. } => samples.partition_point(|&s| (s as usize) < bound),
        });
        (start..end).zip(&self.stored()[start..end]).map(|(at, &value)| (self.sample_at(at), value))
    }

    /// Keeps the samples that have a new number, which must keep their order.
    pub(crate) fn renumber(&mut self, numbers: &[Option<u32>]) {
        let kept = self.entries().filter_map(|(sample, value)| Some((numbers[sample]?, value)));
        let (samples, values) = kept.unzip();
        *self = match self {
            Self::Dense(_) => Self::Dense(values),
            Self::Sparse { .. } => Self::Sparse { samples, values },
        };
    }

    pub(crate) fn to_dense(&self, sample_count: usize) -> Cow<'_, [f64]> {
        match self {
            Self::Dense(values) => Cow::Borrowed(values),
            Self::Sparse { samples, values } => {
                let mut dense = vec![0.0; sample_count];
                for (&sample, &value) in samples.iter().zip(values) {
                    dense[sample as usize] = value;
                }
                Cow::Owned(dense)
            }
        }
    }
}
