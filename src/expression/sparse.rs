//! Building sparse columns from entries in any order.

use rayon::prelude::*;

use super::{Column, DataError, Expression, Matrix, check_index, check_shape, owned};

/// Columns grow by doubling until fewer than this many entries are to come for each one seen.
const LEAP: f64 = 24.0;
/// The genes whose new entries wait together, and the most entries that wait.
const GROUP: usize = 128;
const WAITING: usize = 1 << 20;

/// The three arrays of a compressed sparse matrix with a row per sample and a column per gene.
/// Entries may be unsorted, and repeated ones add up.
#[derive(Clone, Copy, Debug)]
pub struct SparseParts<'a> {
    /// Where each row (CSR) or column (CSC) starts in the other two arrays, and where the last ends.
    pub offsets: &'a [usize],
    /// Each value's column (CSR) or row (CSC).
    pub indices: &'a [usize],
    /// The values.
    pub values: &'a [f64],
}

impl Expression {
    /// Copies a matrix compressed by sample, and keeps it sparse.
    pub fn from_csr(
        genes: impl IntoIterator<Item = impl Into<String>>,
        SparseParts { offsets, indices, values }: SparseParts<'_>,
    ) -> Result<Self, DataError> {
        let genes = owned(genes);
        let shape = (offsets.len().saturating_sub(1), genes.len());
        Self::copied(genes, &Matrix::csr(shape, offsets, indices, values)?)
    }

    /// Copies a matrix compressed by gene, and keeps it sparse.
    pub fn from_csc(
        genes: impl IntoIterator<Item = impl Into<String>>,
        sample_count: usize,
        SparseParts { offsets, indices, values }: SparseParts<'_>,
    ) -> Result<Self, DataError> {
        let shape = (sample_count, offsets.len().saturating_sub(1));
        Self::copied(owned(genes), &Matrix::csc(shape, offsets, indices, values)?)
    }

    fn copied(genes: Vec<String>, matrix: &Matrix<'_>) -> Result<Self, DataError> {
        let [all_genes, samples] =
            [matrix.counts.len(), matrix.samples].map(|n| Vec::from_iter(0..n));
        Self::new(genes, matrix.arrays.extract(&all_genes, &samples), samples.len())
    }
}

/// Collects entries by gene, in one pass and in little more memory than the result.
pub(crate) struct SparseColumns {
    columns: Vec<(Vec<u32>, Vec<f64>)>,
    /// The latest entries of each [`GROUP`] of genes: gene, sample and value. Writing to thousands of
    /// columns in turn would miss the cache each time.
    waiting: Vec<Vec<(u32, u32, f64)>>,
    sample_count: usize,
    pushed: usize,
    /// The gene of the last entry, as long as the entries have come gene by gene.
    last_gene: Option<usize>,
    expected: usize,
}

impl SparseColumns {
    /// `expected`, the number of entries to come, only guides growth: it may be false.
    pub(crate) fn new(
        sample_count: usize,
        gene_count: usize,
        expected: usize,
    ) -> Result<Self, DataError> {
        check_shape(sample_count as u64, gene_count as u64)?;
        Ok(Self {
            columns: vec![Default::default(); gene_count],
            waiting: vec![Vec::new(); gene_count.div_ceil(GROUP)],
            sample_count,
            pushed: 0,
            last_gene: Some(0),
            expected,
        })
    }

    pub(crate) fn check_offsets(offsets: &[usize], value_count: usize) -> Result<(), DataError> {
        let spans_all = offsets.first() == Some(&0) && offsets.last() == Some(&value_count);
        if spans_all && offsets.is_sorted() { Ok(()) } else { Err(DataError::Offsets) }
    }

    #[inline]
    pub(crate) fn push(&mut self, sample: usize, gene: usize, value: f64) -> Result<(), DataError> {
        check_index("sample", sample, self.sample_count)?;
        check_index("gene", gene, self.columns.len())?;
        self.pushed += 1;
        if value != 0.0 {
            self.last_gene = self.last_gene.filter(|&last| last <= gene).map(|_| gene);
            self.waiting[gene / GROUP].push(((gene % GROUP) as u32, sample as u32, value));
        }
        if self.pushed.is_multiple_of(WAITING) {
            self.flush();
        }
        Ok(())
    }

    fn flush(&mut self) {
        let to_come = self.expected.saturating_sub(self.pushed) as f64 / self.pushed as f64;
        let (is_by_gene, sample_count) = (self.last_gene.is_some(), self.sample_count);
        // Doubling leaves the heap a quarter full of outgrown blocks. So leap early to the final
        // length that the entries so far predict, plus three standard errors: what is never
        // written to takes no memory.
        let spare = |before: usize, length: usize| match to_come < LEAP && length < sample_count {
            _ if is_by_gene => before,
            true => {
                let predicted = (length as f64 + 3.0 * (length as f64).sqrt()) * to_come;
                (predicted as usize).min(sample_count - length).max(before / 8)
            }
            false => length,
        };
        let groups = self.columns.par_chunks_mut(GROUP).zip(&mut self.waiting);
        groups.filter(|group| !group.1.is_empty()).for_each(|(columns, waiting)| {
            let mut counts = [0; GROUP];
            waiting.iter().for_each(|entry| counts[entry.0 as usize] += 1);
            for ((samples, values), count) in columns.iter_mut().zip(counts) {
                if values.len() + count > values.capacity() {
                    let more = count + spare(values.len(), values.len() + count);
                    samples.reserve_exact(more);
                    values.reserve_exact(more);
                }
            }
            for (gene, sample, value) in waiting.drain(..) {
                columns[gene as usize].0.push(sample);
                columns[gene as usize].1.push(value);
            }
            waiting.shrink_to(if is_by_gene { 0 } else { 2 * counts.iter().sum::<usize>() });
        });
    }

    pub(crate) fn finish(mut self) -> Vec<Column> {
        self.flush();
        self.columns
            .into_par_iter()
            .map(|(samples, values)| Column::sparse(samples, values))
            .collect()
    }
}

impl Column {
    /// Sorts non-zero entries by sample, and adds up those of one sample.
    pub(crate) fn sparse(mut samples: Vec<u32>, mut values: Vec<f64>) -> Self {
        if !samples.is_sorted_by(|a, b| a < b) {
            let mut entries: Vec<_> = samples.drain(..).zip(values.drain(..)).collect();
            entries.sort_by_key(|&(sample, _)| sample);
            for run in entries.chunk_by(|a, b| a.0 == b.0) {
                let sum: f64 = run.iter().map(|&(_, value)| value).sum();
                if sum != 0.0 {
                    samples.push(run[0].0);
                    values.push(sum);
                }
            }
        }
        samples.shrink_to_fit();
        values.shrink_to_fit();
        Self::Sparse { samples, values }
    }
}
