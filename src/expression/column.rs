//! One gene's values, dense or sparse.

use std::borrow::Cow;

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
