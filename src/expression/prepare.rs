//! Normalising counts and choosing genes.

use super::{Column, DataError, Expression, match_names};

impl Expression {
    /// Scales each sample's counts to the median total of the samples that have any, and takes
    /// `ln(1 + x)`. Zeros stay zeros, so sparse data stay sparse. Normalise before choosing genes:
    /// the totals are over the genes present.
    pub fn normalize(mut self) -> Result<Self, DataError> {
        let mut totals = vec![0.0; self.sample_count];
        for (gene, column) in self.genes.iter().zip(&self.columns) {
            for (sample, value) in column.entries() {
                totals[sample] += value;
                if value < 0.0 || totals[sample].is_infinite() {
                    return Err(DataError::NotCounts { gene: gene.clone(), value });
                }
            }
        }
        let mut sizes: Vec<f64> = totals.iter().copied().filter(|&total| total > 0.0).collect();
        if sizes.is_empty() {
            return Err(DataError::Empty { what: "counts above zero" });
        }
        sizes.sort_unstable_by(f64::total_cmp);
        let median = sizes[(sizes.len() - 1) / 2].midpoint(sizes[sizes.len() / 2]);
        for column in &mut self.columns {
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

    /// Keeps the named genes, in the data's order. Names that the data lack are passed over, unless
    /// all are.
    pub fn keep_genes(self, names: &[impl AsRef<str>]) -> Result<Self, DataError> {
        let found = match_names("genes to keep", names, &self.genes)?;
        self.keep(found.indices)
    }

    /// Keeps the `count` genes of highest variance, and besides them those named in `also`, which
    /// are usually the regulators. Equal variances go by name.
    pub fn keep_most_variable(self, count: usize, also: &[&str]) -> Result<Self, DataError> {
        let spread: Vec<_> =
            self.columns.iter().map(|column| sum_of_squares(column, self.sample_count)).collect();
        let mut ranked: Vec<_> = (0..self.genes.len()).collect();
        ranked.sort_unstable_by(|&a, &b| {
            spread[b].total_cmp(&spread[a]).then_with(|| self.genes[a].cmp(&self.genes[b]))
        });
        ranked.truncate(count);
        ranked.extend(match_names("genes to keep", also, &self.genes)?.indices);
        self.keep(ranked)
    }

    /// Keeps the genes that are non-zero in at least this many samples.
    pub fn keep_detected(self, min_samples: usize) -> Result<Self, DataError> {
        let detected = |column: &Column| column.stored().iter().filter(|&&x| x != 0.0).count();
        let genes = (0..self.genes.len()).filter(|&g| detected(&self.columns[g]) >= min_samples);
        let genes = genes.collect();
        self.keep(genes)
    }

    fn keep(mut self, mut genes: Vec<usize>) -> Result<Self, DataError> {
        if genes.is_empty() {
            return Err(DataError::Empty { what: "genes left" });
        }
        genes.sort_unstable();
        genes.dedup();
        let all = self.genes.into_iter().zip(self.columns).enumerate();
        (self.genes, self.columns) =
            all.filter(|(gene, _)| genes.binary_search(gene).is_ok()).map(|(_, kept)| kept).unzip();
        self.knockouts.retain_mut(|knockout| {
            genes.binary_search(&knockout.gene).map(|gene| knockout.gene = gene).is_ok()
        });
        Ok(self)
    }
}

/// About the mean. Zeros are summed apart, so that dense and sparse columns give the same bits.
fn sum_of_squares(column: &Column, sample_count: usize) -> f64 {
    let non_zero = || column.stored().iter().filter(|&&value| value != 0.0);
    let mean = non_zero().sum::<f64>() / sample_count as f64;
    let zeros = (sample_count - non_zero().count()) as f64;
    non_zero().map(|value| (value - mean).powi(2)).sum::<f64>() + zeros * mean * mean
}
