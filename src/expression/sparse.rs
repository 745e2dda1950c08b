//! Building sparse columns from entries in any order.

use super::{Column, DataError, Expression, Matrix, check_index, check_shape, owned};

/// Columns grow by doubling until fewer than this many entries are to come for each one seen.
const LEAP: f64 = 24.0;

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
    sample_count: usize,
    pushed: usize,
    /// The gene of the last entry, and how many entries in a row it has had.
    run: (usize, usize),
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
            sample_count,
            pushed: 0,
            run: (0, 0),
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
        if value == 0.0 {
            return Ok(());
        }
        if gene != self.run.0 {
            self.end_run(gene);
        }
        self.run.1 += 1;
        let (samples, values) = &mut self.columns[gene];
        let length = values.len();
        if length == values.capacity() {
            // Doubling leaves the heap a quarter full of outgrown blocks. So leap early to the
            // final length that the entries so far predict, plus three standard errors: what is
            // never written to takes no memory.
            let to_come = self.expected.saturating_sub(self.pushed) as f64 / self.pushed as f64;
            let predicted = (length as f64 + 3.0 * (length as f64).sqrt()) * to_come;
            let is_near = to_come < LEAP && length < self.sample_count;
            let leap = (predicted as usize).min(self.sample_count.saturating_sub(length));
            let more = if is_near { leap.max(length / 8) } else { length } + 4;
            samples.reserve_exact(more);
            values.reserve_exact(more);
        }
        samples.push(sample as u32);
        values.push(value);
        Ok(())
    }

    /// Where entries come gene by gene, a column is complete when its run ends.
    fn end_run(&mut self, next_gene: usize) {
        let (gene, length) = std::mem::replace(&mut self.run, (next_gene, 0));
        let (samples, values) = &mut self.columns[gene];
        if length == values.len() {
            samples.shrink_to_fit();
            values.shrink_to_fit();
        }
    }

    pub(crate) fn finish(self) -> Vec<Column> {
        self.columns.into_iter().map(|(samples, values)| Column::sparse(samples, values)).collect()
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
