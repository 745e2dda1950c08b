//! Reading values, whether they are owned or in someone else's matrix.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Column, ExpressionView, Matrix, Picks};

/// The most values that are taken out of a matrix at a time, unless one gene has more.
const BAND: usize = 1 << 23;

/// Clones share the values.
#[derive(Clone, Debug)]
pub(super) enum Storage<'a> {
    Owned(Vec<Arc<Column>>),
    /// A matrix, and the index of each gene's column in it.
    Viewed(Matrix<'a>, Vec<usize>),
}

impl ExpressionView<'_> {
    /// Some genes' values, in at least the samples of `picks`, which are changed to point into them.
    pub(crate) fn columns_at(&self, genes: &[usize], picks: &mut [&mut Picks]) -> Vec<Arc<Column>> {
        let (matrix, places) = match &self.storage {
            Storage::Owned(all) => return genes.iter().map(|&gene| all[gene].clone()).collect(),
            Storage::Viewed(matrix, places) => (matrix, places),
        };
        let samples = distinct(picks.iter().flat_map(|picks| picks.iter()));
        let stored = distinct(genes.iter().map(|&gene| places[gene]));
        let among = |all: &[usize], one: usize| all.partition_point(|&other| other < one);
        for picks in picks {
            **picks = picks.iter().map(|sample| among(&samples, sample)).collect();
        }
        let columns: Vec<_> =
            matrix.arrays.extract(&stored, &samples).into_iter().map(Arc::new).collect();
        genes.iter().map(|&gene| columns[among(&stored, places[gene])].clone()).collect()
    }

    pub(super) fn whole_columns(&self, genes: &[usize]) -> Vec<Arc<Column>> {
        self.columns_at(genes, &mut [&mut Picks::Run(0..self.sample_count)])
    }

    pub(crate) fn column(&self, gene: usize) -> Arc<Column> {
        self.whole_columns(&[gene]).swap_remove(0)
    }

    pub(crate) fn value(&self, gene: usize, sample: usize) -> f64 {
        match &self.storage {
            Storage::Owned(all) => all[gene].get(sample),
            Storage::Viewed(matrix, places) => {
                matrix.arrays.extract(&[places[gene]], &[sample])[0].get(0)
            }
        }
    }

    /// Calls `work` in parallel with each item and the whole column of its gene, keeping the order.
    pub(crate) fn map_columns<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = (usize, I)>,
        work: impl Fn(I, &Column) -> T + Sync,
    ) -> Vec<T> {
        let (mut items, mut results) = (items.into_iter().peekable(), Vec::new());
        while items.peek().is_some() {
            let (mut genes, mut band, mut values) = (Vec::new(), Vec::new(), 0);
            while let Some((gene, item)) = items.next_if(|_| values < BAND) {
                if let Storage::Viewed(matrix, places) = &self.storage {
                    values += matrix.counts[places[gene]];
                }
                genes.push(gene);
                band.push(item);
            }
            let band = band.into_par_iter().zip(self.whole_columns(&genes)).with_min_len(8);
            results.par_extend(band.map(|(item, column)| work(item, &column)));
        }
        results
    }

    /// The genes a few at a time, so that a copy of their values is small.
    pub(crate) fn bands<'g>(&self, genes: &'g [usize]) -> impl Iterator<Item = &'g [usize]> {
        let mut values = 0;
        genes.split_inclusive(move |&gene| {
            values %= BAND / 2;
            values += match &self.storage {
                Storage::Owned(all) => all[gene].stored().len(),
                Storage::Viewed(matrix, places) => matrix.counts[places[gene]],
            };
            values >= BAND / 2
        })
    }

    /// Calls `work` in parallel with every gene's column.
    pub(crate) fn map_genes<T: Send>(&self, work: impl Fn(&Column) -> T + Sync) -> Vec<T> {
        self.map_columns((0..self.genes.len()).map(|gene| (gene, ())), |(), column| work(column))
    }

    /// The genes' indices in the order of their names, which does not depend on the file's.
    pub(crate) fn genes_by_name(&self) -> Vec<usize> {
        let mut genes = Vec::from_iter(0..self.genes.len());
        genes.sort_unstable_by_key(|&gene| &self.genes[gene]);
        genes
    }

    /// The columns, to change. Those of a view are copied first.
    pub(super) fn columns_mut(&mut self) -> &mut Vec<Arc<Column>> {
        if let Storage::Viewed(..) = self.storage {
            let genes: Vec<usize> = (0..self.genes.len()).collect();
            self.storage = Storage::Owned(self.whole_columns(&genes));
        }
        let Storage::Owned(columns) = &mut self.storage else { unreachable!("they were copied") };
        columns
    }

    /// The memory that the values take, with what reading them needs.
    pub(crate) fn bytes(&self) -> usize {
        match &self.storage {
            Storage::Owned(all) => all.iter().map(|column| column.bytes()).sum(),
            Storage::Viewed(matrix, _) => {
                matrix.arrays.bytes() + 12 * BAND.min(matrix.counts.iter().sum())
            }
        }
    }
}

fn distinct(all: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut all: Vec<usize> = all.collect();
    all.sort_unstable();
    all.dedup();
    all
}
