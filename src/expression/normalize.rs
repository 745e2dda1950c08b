//! Normalising counts.

use std::sync::Arc;

use super::{DataError, ExpressionView};

impl ExpressionView<'_> {
    /// Scales each sample's counts to the median total of the samples that have any, and takes
    /// `ln(1 + x)`. Zeros stay zeros, so sparse data stay sparse. Normalise before choosing genes:
    /// the totals are over the genes present. A view's values are copied.
    pub fn normalize(mut self) -> Result<Self, DataError> {
        self.check()?;
        let mut totals = vec![0.0; self.sample_count];
        for (gene, column) in self.columns_mut().clone().iter().enumerate() {
            for (sample, value) in column.entries() {
                totals[sample] += value;
                if value < 0.0 || totals[sample].is_infinite() {
                    return Err(DataError::NotCounts { gene: self.genes[gene].clone(), value });
                }
            }
        }
        let mut sizes: Vec<f64> = totals.iter().copied().filter(|&total| total > 0.0).collect();
        if sizes.is_empty() {
            return Err(DataError::Empty { what: "counts above zero" });
        }
        sizes.sort_unstable_by(f64::total_cmp);
        let median = sizes[(sizes.len() - 1) / 2].midpoint(sizes[sizes.len() / 2]);
        for column in self.columns_mut().iter_mut().map(Arc::make_mut) {
            for position in 0..column.stored().len() {
                let total = totals[column.sample_at(position)];
                let value = &mut column.stored_mut()[position];
                if total > 0.0 {
                    *value = libm::log1p(*value / total * median);
                }
            }
        }
        Ok(self)
    }
}
