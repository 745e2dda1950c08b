//! From values as any format gives them to a valid [`Expression`].

use std::collections::BTreeMap;

use super::annotations::Annotations;
use super::error::{Fault, Place, Result};
use super::{ExpressionReader, Found, Missing, Note, Orientation, ReadReport};
use crate::Expression;
use crate::expression::names::first_repeat;
use crate::expression::{Column, match_names};
use crate::network::GeneNumbers;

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
        match options.missing {
            Missing::Error => {}
            Missing::DropSamples => self.drop_samples(&mut annotations),
            Missing::DropGenes => self.drop_genes(|column| gap_count(column) > 0),
            Missing::Impute => self.impute(),
        }
        if options.merge_duplicates {
            self.merge_duplicates(options.normalize);
        }
        if self.sample_count < MIN_SAMPLES {
            return Err(
                Fault::TooFewSamples { found: self.sample_count, needed: MIN_SAMPLES }.into()
            );
        }

        let mut expression = Expression::new(self.genes, self.columns, self.sample_count)?;
        if let Some(names) = self.samples {
            expression = expression.with_sample_names(names)?;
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

    fn drop_samples(&mut self, annotations: &mut Annotations) {
        let mut keep: Vec<_> = (0..self.sample_count).map(|s| annotations.is_complete(s)).collect();
        self.gaps().for_each(|(_, sample, _)| keep[sample] = false);
        let mut numbers = vec![None; keep.len()];
        for (number, sample) in (0..).zip((0..keep.len()).filter(|&sample| keep[sample])) {
            numbers[sample] = Some(number);
        }
        let count = numbers.iter().flatten().count();
        if count < self.sample_count {
            self.notes.push(Note::DroppedSamples(self.sample_count - count));
            self.sample_count = count;
            self.columns.iter_mut().for_each(|column| column.renumber(&numbers));
            self.samples.iter_mut().for_each(|names| retain(names, &keep));
            annotations.retain(&keep);
        }
    }

    fn drop_genes(&mut self, should_go: impl Fn(&Column) -> bool) {
        let keep: Vec<_> = self.columns.iter().map(|column| !should_go(column)).collect();
        let gone: Vec<_> =
            self.genes.iter().zip(&keep).filter(|g| !g.1).map(|g| g.0.clone()).collect();
        retain(&mut self.genes, &keep);
        retain(&mut self.columns, &keep);
        self.notes.extend((!gone.is_empty()).then_some(Note::DroppedGenes(gone)));
    }

    fn impute(&mut self) {
        let sample_count = self.sample_count;
        self.drop_genes(|column| gap_count(column) == sample_count);
        let total = self.gaps().count();
        for column in &mut self.columns {
            let mean = observed(column).sum::<f64>() / (sample_count - gap_count(column)) as f64;
            let gaps = column.stored_mut().iter_mut().filter(|value| !value.is_finite());
            gaps.for_each(|value| *value = mean);
        }
        self.notes.extend((total > 0).then_some(Note::Imputed(total)));
    }

    fn merge_duplicates(&mut self, by_sum: bool) {
        let mut numbering = GeneNumbers::default();
        let mut groups: BTreeMap<u32, Vec<Column>> = BTreeMap::new();
        for (gene, column) in self.genes.iter().zip(self.columns.drain(..)) {
            groups.entry(numbering.get_or_add(gene)).or_default().push(column);
        }
        self.genes = numbering.genes;
        let mut merged = Vec::new();
        for (gene, mut group) in self.genes.iter().zip(groups.into_values()) {
            if group.len() == 1 {
                self.columns.append(&mut group);
                continue;
            }
            let divisor = if by_sum { 1.0 } else { group.len() as f64 };
            let entries = group.iter().flat_map(Column::entries);
            let (samples, values) = entries.map(|(s, value)| (s as u32, value / divisor)).unzip();
            let sum = Column::sparse(samples, values);
            self.columns.push(match group[0] {
                Column::Dense(_) => Column::Dense(sum.to_dense(self.sample_count).into_owned()),
                Column::Sparse { .. } => sum,
            });
            merged.push(gene.clone());
        }
        self.notes.extend((!merged.is_empty()).then_some(Note::Merged(merged)));
    }
}

impl Found {
    pub(super) fn among(what: &str, wanted: &[impl AsRef<str>], genes: &[String]) -> Result<Self> {
        let found = match_names(what, wanted, genes)?;
        Ok(Self { what: what.to_owned(), count: found.indices.len(), unmatched: found.unmatched })
    }
}

fn observed(column: &Column) -> impl Iterator<Item = f64> {
    column.stored().iter().copied().filter(|value| value.is_finite())
}

fn gap_count(column: &Column) -> usize {
    column.stored().len() - observed(column).count()
}

/// Keeps the items whose flag is set.
pub(super) fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut flags = keep.iter();
    items.retain(|_| flags.next() == Some(&true));
}
