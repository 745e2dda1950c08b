//! Choosing genes and samples. Choosing genes copies no values.

use std::sync::Arc;

use super::storage::Storage;
use super::{Column, DataError, ExpressionView};

/// Keeps the items at these ascending positions.
pub(crate) fn keep_at<T>(items: &mut Vec<T>, positions: &[usize]) {
    let (mut wanted, mut all) = (positions.iter().copied().peekable(), 0..);
    items.retain(|_| all.next().is_some_and(|position| wanted.next_if_eq(&position).is_some()));
}

impl ExpressionView<'_> {
    /// Keeps the named genes, in the data's order. Names that the data lack are passed over, unless
    /// all are.
    pub fn keep_genes(self, names: &[impl AsRef<str>]) -> Result<Self, DataError> {
        let found = self.matcher().all("genes to keep", names)?.0;
        self.keep(found.into_iter().flatten().collect())
    }

    /// Keeps the `count` genes of highest variance, and besides them those named in `also`, which
    /// are usually the regulators. Equal variances go by name.
    pub fn keep_most_variable(self, count: usize, also: &[&str]) -> Result<Self, DataError> {
        self.check()?;
        let spread = self.map_genes(|column| sum_of_squares(column, self.sample_count));
        let mut ranked: Vec<_> = (0..self.genes.len()).collect();
        ranked.sort_unstable_by(|&a, &b| {
            spread[b].total_cmp(&spread[a]).then_with(|| self.genes[a].cmp(&self.genes[b]))
        });
        ranked.truncate(count);
        ranked.extend(self.matcher().all("genes to keep", also)?.0.into_iter().flatten());
        self.keep(ranked)
    }

    /// Keeps the genes that are non-zero in at least this many samples.
    pub fn keep_detected(self, min_samples: usize) -> Result<Self, DataError> {
        let detected =
            self.map_genes(|column| column.stored().iter().filter(|x| x.abs() > 0.0).count());
        self.keep((0..detected.len()).filter(|&gene| detected[gene] >= min_samples).collect())
    }

    /// Keeps the samples that `keep` accepts by index, with all that is known of them.
    pub fn keep_samples(mut self, mut keep: impl FnMut(usize) -> bool) -> Result<Self, DataError> {
        let kept: Vec<usize> = (0..self.sample_count).filter(|&sample| keep(sample)).collect();
        if kept.is_empty() {
            return Err(DataError::Empty { what: "samples left" });
        }
        if kept.len() == self.sample_count {
            return Ok(self);
        }
        let mut numbers = vec![None; self.sample_count];
        (0..).zip(&kept).for_each(|(number, &sample)| numbers[sample] = Some(number));
        self.columns_mut()
            .iter_mut()
            .for_each(|column| *column = Arc::new(column.renumbered(&numbers)));
        self.sample_count = kept.len();
        self.sample_names.iter_mut().for_each(|names| keep_at(names, &kept));
        self.covariates.iter_mut().for_each(|covariate| keep_at(&mut covariate.values, &kept));
        let number = |sample: usize| Some(numbers[sample]? as usize);
        self.renumber(Some, number);
        self.timing = self.timing.map(|it| it.renumbered(number));
        Ok(self)
    }

    pub(crate) fn keep(mut self, mut genes: Vec<usize>) -> Result<Self, DataError> {
        if genes.is_empty() {
            return Err(DataError::Empty { what: "genes left" });
        }
        genes.sort_unstable();
        genes.dedup();
        keep_at(&mut self.genes, &genes);
        match &mut self.storage {
            Storage::Owned(columns) => keep_at(columns, &genes),
            Storage::Viewed(_, places) => keep_at(places, &genes),
        }
        self.renumber(|gene| genes.binary_search(&gene).ok(), Some);
        Ok(self)
    }
}

/// The sum of squares about the mean. Zeros are summed apart, so that dense and sparse columns give
/// the same bits.
fn sum_of_squares(column: &Column, sample_count: usize) -> f64 {
    let non_zero = || column.stored().iter().filter(|&&value| value != 0.0);
    let mean = non_zero().sum::<f64>() / sample_count as f64;
    let zeros = (sample_count - non_zero().count()) as f64;
    non_zero().map(|value| (value - mean).powi(2)).sum::<f64>() + zeros * mean * mean
}
