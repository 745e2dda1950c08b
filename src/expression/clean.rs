//! Missing values and repeated genes. A value is missing if it is not finite.

use std::sync::Arc;

use super::storage::Storage;
use super::{Column, DataError, ExpressionView, check_unique};
use crate::names::Numbering;

/// How the genes of one name become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Merge {
    /// Their mean: for probes of one gene.
    Mean,
    /// Their sum: for counts.
    Sum,
}

fn gaps(column: &Column) -> impl Iterator<Item = (usize, f64)> {
    column.entries().filter(|(_, value)| !value.is_finite())
}

fn gap_count(column: &Column) -> usize {
    column.stored().iter().filter(|value| !value.is_finite()).count()
}

impl ExpressionView<'_> {
    /// Fails if a gene's name is repeated or a value is missing, which only data from
    /// [`Expression::view_with_gaps`](super::Expression::view_with_gaps) can have. Inference does this first.
    pub fn check(&self) -> Result<(), DataError> {
        check_unique("gene", self.genes.iter())?;
        self.first_gap().map_or(Ok(()), |(gene, sample, value)| {
            Err(DataError::NotFinite { name: self.genes[gene].clone(), sample, value })
        })
    }

    /// The first missing value, as its gene, its sample and the value.
    pub(crate) fn first_gap(&self) -> Option<(usize, usize, f64)> {
        let gene = self.gap_counts().iter().position(|&count| count > 0)?;
        gaps(&self.column(gene)).next().map(|(sample, value)| (gene, sample, value))
    }

    /// The number of missing values of each gene.
    pub fn gap_counts(&self) -> Vec<usize> {
        match &self.storage {
            Storage::Viewed(matrix, _) if matrix.arrays.is_finite() => vec![0; self.genes.len()],
            _ => self.map_genes(gap_count),
        }
    }

    /// Whether each sample has a value for every gene.
    pub(crate) fn complete_samples(&self) -> Vec<bool> {
        let mut complete = vec![true; self.sample_count];
        let lacking = self.map_genes(|column| gaps(column).map(|gap| gap.0).collect::<Vec<_>>());
        lacking.into_iter().flatten().for_each(|sample| complete[sample] = false);
        complete
    }

    /// Leaves out each sample that has a missing value.
    pub fn drop_incomplete_samples(self) -> Result<Self, DataError> {
        let complete = self.complete_samples();
        self.keep_samples(|sample| complete[sample])
    }

    /// Leaves out each gene that has a missing value.
    pub fn drop_incomplete_genes(self) -> Result<Self, DataError> {
        let counts = self.gap_counts();
        self.keep((0..counts.len()).filter(|&gene| counts[gene] == 0).collect())
    }

    /// Puts the mean of a gene's other values in place of each missing one, and leaves out the
    /// genes that have no value at all.
    pub fn impute(mut self) -> Result<Self, DataError> {
        let (counts, samples) = (self.gap_counts(), self.sample_count);
        for (gene, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
            let values = Arc::make_mut(&mut self.columns_mut()[gene]).stored_mut();
            let sum: f64 = values.iter().filter(|value| value.is_finite()).sum();
            let gaps = values.iter_mut().filter(|value| !value.is_finite());
            gaps.for_each(|value| *value = sum / (samples - count) as f64);
        }
        self.keep((0..counts.len()).filter(|&gene| counts[gene] < samples).collect())
    }

    /// Makes one gene of all that share a name, in the place of the first.
    #[must_use]
    pub fn merge_duplicates(mut self, merge: Merge) -> Self {
        let (mut numbering, samples) = (Numbering::default(), self.sample_count);
        let numbers: Vec<usize> =
            self.genes.iter().map(|gene| numbering.get_or_add(gene) as usize).collect();
        if numbering.len() == numbers.len() {
            return self;
        }
        let mut groups = vec![Vec::new(); numbering.len()];
        for (column, &number) in self.columns_mut().drain(..).zip(&numbers) {
            groups[number].push(column);
        }
        let merged = groups.into_iter().map(|mut group: Vec<Arc<Column>>| {
            if group.len() == 1 {
                return group.swap_remove(0);
            }
            let divisor = if merge == Merge::Sum { 1.0 } else { group.len() as f64 };
            let entries = group.iter().flat_map(|column| column.entries());
            let (rows, values) = entries.map(|(row, value)| (row as u32, value / divisor)).unzip();
            let sum = Column::sparse(rows, values);
            Arc::new(match *group[0] {
                Column::Dense(_) => Column::Dense(sum.to_dense(samples).into_owned()),
                Column::Sparse { .. } => sum,
            })
        });
        (self.storage, self.genes) = (Storage::Owned(merged.collect()), numbering.into_names());
        self.renumber(|gene| Some(numbers[gene]), Some);
        self
    }
}
