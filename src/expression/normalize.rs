//! Normalising counts.

use std::sync::Arc;

use super::{DataError, ExpressionView};

/// Each sample's total count, and the median of those above 0.
pub(crate) struct LibrarySizes {
    totals: Vec<f64>,
    median: f64,
}

impl LibrarySizes {
    /// A count as it would be in a library of the median size.
    pub(crate) fn scaled(&self, sample: usize, count: f64) -> f64 {
        if count == 0.0 { 0.0 } else { count / self.totals[sample] * self.median }
    }
}

impl ExpressionView<'_> {
    /// Scales each sample's counts to the median total of the samples that have any, and takes
    /// `ln(1 + x)`. Zeros stay zeros, so sparse data stay sparse. Normalise before choosing genes:
    /// the totals are over the genes present. A view's values are copied.
    pub fn normalize(mut self) -> Result<Self, DataError> {
        self.check()?;
        let sizes = self.library_sizes()?;
        for column in self.columns_mut().iter_mut().map(Arc::make_mut) {
            column.change(|sample, count| libm::log1p(sizes.scaled(sample, count)));
        }
        Ok(self)
    }

    pub(crate) fn library_sizes(&self) -> Result<LibrarySizes, DataError> {
        let mut totals = vec![0.0; self.sample_count];
        let genes = Vec::from_iter(0..self.genes.len());
        for band in self.bands(&genes) {
            for (&gene, column) in band.iter().zip(self.whole_columns(band)) {
                for (sample, value) in column.entries() {
                    totals[sample] += value;
                    if value < 0.0 || totals[sample].is_infinite() {
                        return Err(DataError::NotCounts { gene: self.genes[gene].clone(), value });
                    }
                }
            }
        }
        let mut sizes: Vec<f64> = totals.iter().copied().filter(|&total| total > 0.0).collect();
        if sizes.is_empty() {
            return Err(DataError::Empty { what: "counts above zero" });
        }
        sizes.sort_unstable_by(f64::total_cmp);
        let median = sizes[(sizes.len() - 1) / 2].midpoint(sizes[sizes.len() / 2]);
        Ok(LibrarySizes { totals, median })
    }
}
