//! From values as any format gives them to a valid [`Expression`].

use super::annotations::Annotations;
use super::error::{Fault, Place, Result};
use super::{ExpressionReader, Found, Missing, Note, Orientation, ReadReport};
use crate::expression::{Column, Expression, Merge};
use crate::names::{first_repeat, match_names};

/// A model needs three more samples than it has regulators.
const MIN_SAMPLES: usize = 4;

/// Expression that may still have missing values (any that are not finite) and duplicate genes.
pub(super) struct Raw {
    genes: Vec<String>,
    columns: Vec<Column>,
    sample_count: usize,
    /// Where each gene's name stands, if it stands in a table.
    pub(super) gene_places: Vec<Place>,
    pub(super) samples: Option<Vec<String>>,
    pub(super) annotations: Annotations,
    pub(super) orientation: Option<Orientation>,
    pub(super) notes: Vec<Note>,
}

impl Raw {
    pub(super) fn new(genes: Vec<String>, columns: Vec<Column>, sample_count: usize) -> Self {
        Self {
            genes,
            columns,
            sample_count,
            gene_places: Vec::new(),
            samples: None,
            annotations: Annotations::default(),
            orientation: None,
            notes: Vec::new(),
        }
    }

    pub(super) fn ignore(&mut self, what: impl Iterator<Item = String>) {
        let what: Vec<_> = what.collect();
        self.notes.extend((!what.is_empty()).then_some(Note::Ignored(what)));
    }

    /// The gene, sample and value of each missing value.
    fn gaps(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        self.columns.iter().enumerate().flat_map(|(gene, column)| {
            let gaps = column.entries().filter(|(_, value)| !value.is_finite());
            gaps.map(move |(sample, value)| (gene, sample, value))
        })
    }

    /// Refuses missing values if that is the policy. `locate` gives the place and text of a gene's
    /// value in a sample.
    pub(super) fn check_missing(
        &self,
        options: &ExpressionReader,
        locate: impl FnOnce(usize, usize) -> Result<(Place, String)>,
    ) -> Result<()> {
        let first = (options.missing == Missing::Error).then(|| self.gaps().next()).flatten();
        let Some((gene, sample, value)) = first else { return Ok(()) };
        let (place, mut text) = locate(gene, sample)?;
        if place.line.is_none() {
            text = value.to_string();
        }
        let (gene, count) = (self.genes[gene].clone(), self.gaps().count());
        Err(Fault::MissingValue { gene, text, count }.at(place))
    }

    pub(super) fn finish(mut self, options: &ExpressionReader) -> Result<(Expression, ReadReport)> {
        self.check_names(options.merge_duplicates)?;
        self.check_missing(options, |_, _| Ok(Default::default()))?;
        let mut annotations = std::mem::take(&mut self.annotations);
        if let Some(path) = &options.sample_sheet {
            annotations.add_sheet(path, self.samples.as_deref(), self.sample_count)?;
        }
        let mut expression = Expression::with_gaps(self.genes, self.columns, self.sample_count)?;
        if let Some(names) = self.samples {
            expression = expression.with_sample_names(names)?;
        }
        expression = treat_missing(expression, options.missing, &mut annotations, &mut self.notes)?;
        if options.merge_duplicates {
            let mut seen = rustc_hash::FxHashMap::<_, usize>::default();
            let is_second = |name: &&String| {
                *seen.entry((*name).clone()).and_modify(|n| *n += 1).or_default() == 1
            };
            let merged: Vec<_> = expression.genes().iter().filter(is_second).cloned().collect();
            self.notes.extend((!merged.is_empty()).then_some(Note::Merged(merged)));
            expression = expression.merge_duplicates(if options.normalize {
                Merge::Sum
            } else {
                Merge::Mean
            });
        }
        if expression.sample_count() < MIN_SAMPLES {
            return Err(Fault::TooFewSamples {
                found: expression.sample_count(),
                needed: MIN_SAMPLES,
            }
            .into());
        }
        let (mut notes, mut found) = (self.notes, Vec::new());
        expression = annotations.apply(expression, &mut notes, &mut found)?;
        if options.normalize {
            expression = expression.normalize()?;
            notes.push(Note::Normalized);
        }
        for (what, wanted) in &options.expected {
            found.push(Found::among(what, wanted, expression.genes())?);
        }
        let points = expression.time_points().into_iter().flatten();
        let report = ReadReport {
            samples: expression.sample_count(),
            genes: expression.genes().len(),
            series: points.map(|point| point.series + 1).max(),
            orientation: self.orientation,
            found,
            notes,
        };
        Ok((expression, report))
    }

    fn check_names(&self, duplicates_allowed: bool) -> Result<()> {
        let place = |gene: usize| self.gene_places.get(gene).copied();
        if let Some(gene) = self.genes.iter().position(String::is_empty) {
            return Err(Fault::Unnamed.at(place(gene).unwrap_or_default()));
        }
        let Some((first, second)) = first_repeat(&self.genes).filter(|_| !duplicates_allowed)
        else {
            return Ok(());
        };
        let name = self.genes[first].clone();
        let describe =
            |gene| place(gene).map_or(format!("position {}", gene + 1), |p| p.to_string());
        Err(Fault::DuplicateGene { name, first: describe(first), second: describe(second) }.into())
    }
}

fn treat_missing(
    expression: Expression,
    policy: Missing,
    annotations: &mut Annotations,
    notes: &mut Vec<Note>,
) -> Result<Expression> {
    let (samples, gaps) = (expression.sample_count(), expression.gap_counts());
    let mut note_genes = |least_gaps: usize| {
        let gone = expression.genes().iter().zip(&gaps).filter(|&(_, &count)| count >= least_gaps);
        let gone: Vec<_> = gone.map(|(name, _)| name.clone()).collect();
        notes.extend((!gone.is_empty()).then_some(Note::DroppedGenes(gone)));
    };
    Ok(match policy {
        Missing::Error => expression,
        Missing::DropGenes => {
            note_genes(1);
            expression.drop_incomplete_genes()?
        }
        Missing::Impute => {
            note_genes(samples);
            let total: usize = gaps.iter().filter(|&&count| count < samples).sum();
            notes.extend((total > 0).then_some(Note::Imputed(total)));
            expression.impute()?
        }
        Missing::DropSamples => {
            let mut keep = expression.complete_samples();
            keep.iter_mut().enumerate().for_each(|(s, keep)| *keep &= annotations.is_complete(s));
            annotations.retain(&keep);
            let dropped = keep.iter().filter(|&&keep| !keep).count();
            notes.extend((dropped > 0).then_some(Note::DroppedSamples(dropped)));
            expression.keep_samples(|sample| keep[sample])?
        }
    })
}

impl Found {
    pub(super) fn among(what: &str, wanted: &[impl AsRef<str>], genes: &[String]) -> Result<Self> {
        let found = match_names(what, wanted, genes).map_err(crate::expression::DataError::from)?;
        Ok(Self {
            what: what.to_owned(),
            count: found.indices().count(),
            unmatched: found.unmatched,
        })
    }
}

/// Keeps the items whose flag is set.
pub(super) fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut flags = keep.iter();
    items.retain(|_| flags.next() == Some(&true));
}
