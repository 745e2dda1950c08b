//! Expression as a long table: one row for each gene in each sample.

use super::annotations::{Annotation, Annotations, Role};
use super::error::{Fault, Place, Result};
use super::raw::Raw;
use super::table::{Header, Table};
use super::{ExpressionReader, words};
use crate::expression::{Column, DataError};
use crate::names::Numbering;

/// Rows that are absent are missing values, and a table that is mostly those is a mistake.
const MAX_VALUES_PER_ROW: usize = 100;

pub(super) struct Columns {
    header: Header,
    gene: usize,
    value: usize,
    sample: Option<usize>,
    annotations: Vec<(usize, Role)>,
}

impl Columns {
    /// The columns of a long table, if this is one.
    pub(super) fn of(table: &Table) -> Option<Self> {
        let header = table.header();
        let names = &header.names;
        let (gene, value) = (words::GENE.find(names)?, words::VALUE.find(names)?);
        let sample = words::SAMPLE.find(names);
        let role = |(column, name): (usize, &String)| Some((column, Role::in_sheet(name)?));
        let annotations: Vec<_> = names.iter().enumerate().filter_map(role).collect();
        let has_samples = sample.is_some() || !annotations.is_empty();
        has_samples.then_some(Self { header, gene, value, sample, annotations })
    }

    /// The columns that together tell one sample from another.
    fn key(&self) -> impl Iterator<Item = usize> {
        self.sample.into_iter().chain(self.annotations.iter().map(|&(column, _)| column))
    }
}

pub(super) fn read(table: &Table, columns: &Columns, options: &ExpressionReader) -> Result<Raw> {
    let (mut genes, mut samples) = (Numbering::default(), Numbering::default());
    let mut described: Vec<Vec<String>> = Vec::new();
    let (mut places, mut entries, mut key) = (Vec::new(), Vec::new(), String::new());
    table.for_each_row(&columns.header, columns.header.names.len(), |row| {
        key.clear();
        key.extend(columns.key().flat_map(|column| [row.get(column), "\0"]));
        let sample = samples.get_or_add(&key) as usize;
        if sample == places.len() {
            places.push(Place::line(row.line));
            described.push(row.fields().map(String::from).collect());
        }
        let gene = genes.get_or_add(row.name(columns.gene)?) as usize;
        entries.push((gene, sample, table.number(row.get(columns.value)), row.line));
        Ok(())
    })?;

    let genes = genes.into_names();
    let (count, limit) = (genes.len() * places.len(), MAX_VALUES_PER_ROW * entries.len());
    if count > limit {
        let what = "combinations of gene and sample, most without a row,";
        return Err(DataError::TooLarge { what, count: count as u64, limit: limit as u64 }.into());
    }
    let mut values = vec![vec![f64::NAN; places.len()]; genes.len()];
    let mut lines = vec![vec![0; places.len()]; genes.len()];
    for (gene, sample, value, line) in entries {
        let first = std::mem::replace(&mut lines[gene][sample], line);
        if first != 0 {
            let what = format!("gene {:?} in one sample, series and time", genes[gene]);
            let [first, second] = [first, line].map(|line| format!("line {line}"));
            return Err(Fault::Duplicate { what, first, second }.into());
        }
        values[gene][sample] = value.unwrap_or(f64::NAN);
    }

    let mut raw = Raw::new(genes, values.into_iter().map(Column::Dense).collect(), places.len());
    let cells = |column: usize| described.iter().map(|fields| fields[column].clone()).collect();
    raw.samples = columns.sample.map(cells);
    raw.check_missing(options, |gene, sample| {
        let (line, mut text) = (lines[gene][sample], String::new());
        table.for_each_row(&columns.header, 0, |row| {
            text.extend((row.line == line).then(|| row.get(columns.value)));
            Ok(())
        })?;
        // An absent row has no place of its own, so point to the first row of its sample.
        Ok((if line == 0 { places[sample] } else { Place::cell(line, columns.value) }, text))
    })?;
    let names = &columns.header.names;
    let annotation = |&(c, role): &(usize, Role)| Annotation::new(table, &names[c], role, cells(c));
    let annotations = columns.annotations.iter().map(annotation).collect();
    raw.annotations = Annotations::new(annotations, &places, &[]);
    let is_used = |column| columns.key().chain([columns.gene, columns.value]).any(|c| c == column);
    let unused = (0..names.len()).filter(|&column| !is_used(column) && !names[column].is_empty());
    raw.ignore(unused.map(|column| format!("column {:?}", names[column])));
    Ok(raw)
}
