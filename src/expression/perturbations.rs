//! Which genes were perturbed in which samples.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Column, DataError, ExpressionView, check_index};

/// A measured gene that was perturbed in a sample. That sample says nothing about its regulators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Knockout {
    /// The gene's index.
    pub gene: usize,
    /// The sample's index.
    pub sample: usize,
}

/// What was done to a gene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub enum Change {
    /// It was knocked out or down.
    Down,
    /// It was over-expressed.
    Up,
}

/// A gene that was perturbed in a sample. It need not be measured.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Perturbation {
    /// The gene's name, as the data spell it if they have it.
    pub gene: String,
    /// The sample's index.
    pub sample: usize,
    /// What was done to it.
    pub change: Change,
}

impl ExpressionView<'_> {
    /// Adds perturbations, each a gene's name and a sample's index. A sample may have several, and a
    /// gene that the data lack can still be found to regulate.
    ///
    /// ```
    /// use bma::{Change, Expression};
    ///
    /// let expression = Expression::from_row_major(["GAL1", "GAL7"], &[5.0, 4.0, 0.1, 0.2, 9.0, 8.0])?
    ///     .with_perturbations(Change::Down, [("GAL4", 1)])?
    ///     .with_perturbations(Change::Up, [("GAL4", 2)])?;
    /// assert_eq!(expression.perturbations().len(), 2);
    /// # Ok::<(), bma::DataError>(())
    /// ```
    pub fn with_perturbations(
        mut self,
        change: Change,
        perturbations: impl IntoIterator<Item = (impl AsRef<str>, usize)>,
    ) -> Result<Self, DataError> {
        let matcher = std::cell::LazyCell::new(|| self.matcher());
        let (mut all, mut measured) = (Vec::new(), Vec::new());
        for (name, sample) in perturbations {
            check_index("sample", sample, self.sample_count)?;
            let found = matcher.find(name.as_ref());
            measured.extend(found.map(|gene| Knockout { gene, sample }));
            let gene = found.map_or(name.as_ref(), |gene| &self.genes[gene]).to_owned();
            if gene.is_empty() {
                return Err(DataError::UnknownGene { name: gene });
            }
            all.push(Perturbation { gene, sample, change });
        }
        drop(matcher);
        self.knockouts.extend(measured);
        self.perturbations.extend(all);
        self.renumber(Some, Some);
        Ok(self)
    }

    /// Adds knock-outs or knock-downs of measured genes, each a gene's name and a sample's index.
    pub fn with_knockouts(
        self,
        knockouts: impl IntoIterator<Item = (impl AsRef<str>, usize)>,
    ) -> Result<Self, DataError> {
        let (knockouts, matcher) = (Vec::from_iter(knockouts), self.matcher());
        if let Some((name, _)) = knockouts.iter().find(|it| matcher.find(it.0.as_ref()).is_none()) {
            return Err(DataError::UnknownGene { name: name.as_ref().into() });
        }
        self.with_perturbations(Change::Down, knockouts)
    }

    /// The perturbations of the genes that are measured.
    pub fn knockouts(&self) -> &[Knockout] {
        &self.knockouts
    }

    /// All perturbations, by gene and then by sample.
    pub fn perturbations(&self) -> &[Perturbation] {
        &self.perturbations
    }

    /// Clears the knock-outs if, of many perturbed genes, hardly more moved than would by chance.
    /// Their samples then say as much about their regulators as any others.
    pub(crate) fn without_idle_knockouts(mut self) -> Self {
        let genes = Vec::from_iter(self.knockouts.chunk_by(|a, b| a.gene == b.gene));
        let has_moved = |own: &[Knockout], column: &Column| {
            let (count, others) = (own.len() as f64, (self.sample_count - own.len()) as f64);
            let [mut inside, mut sum, mut squares] = [0.0; 3];
            for (sample, value) in column.entries() {
                match own.binary_search_by_key(&sample, |it| it.sample) {
                    Ok(_) => inside += value,
                    Err(_) => (sum, squares) = (sum + value, squares + value * value),
                }
            }
            let (shift, variance) =
                (inside / count - sum / others, squares / others - (sum / others).powi(2));
            others < 4.0 || shift * shift > 9.0 * variance * (1.0 / count + 1.0 / others)
        };
        if genes.len() >= 20 {
            let moved = self.map_columns(genes.iter().map(|&own| (own[0].gene, own)), has_moved);
            if 10 * moved.iter().filter(|&&it| it).count() <= genes.len() {
                self.knockouts.clear();
            }
        }
        self
    }

    /// Each knock-out's gene and sample.
    pub(crate) fn knocked_out(&self) -> FxHashSet<(usize, usize)> {
        self.knockouts.iter().map(|it| (it.gene, it.sample)).collect()
    }

    /// Keeps the aliases and perturbations whose gene and sample have new numbers. A perturbed gene
    /// that has none is no longer measured.
    pub(super) fn renumber(
        &mut self,
        genes: impl Fn(usize) -> Option<usize>,
        samples: impl Fn(usize) -> Option<usize>,
    ) {
        let new = |old: &Knockout| {
            Some(Knockout { gene: genes(old.gene)?, sample: samples(old.sample)? })
        };
        self.knockouts = self.knockouts.iter().filter_map(new).collect();
        self.knockouts.sort_unstable();
        self.knockouts.dedup();
        self.perturbations.retain_mut(|it| samples(it.sample).map(|new| it.sample = new).is_some());
        self.perturbations.sort_unstable();
        self.perturbations.dedup();
        self.aliases.retain_mut(|(_, gene)| genes(*gene).map(|new| *gene = new).is_some());
    }
}
