//! Expression as a long table: one row for each gene in each sample.

use super::raw::{Field, Raw};
use crate::expression::{Column, DataError};
use crate::io::error::{Fault, Place, Result};
use crate::io::table::{Table, words};
use crate::io::{Role, TableReader};
use crate::names::Numbering;

/// Rows that are absent are missing values, and a table that is mostly those is a mistake.
const MAX_VALUES_PER_ROW: usize = 100;

/// The columns of the genes and of the values, if this is a long table.
pub(super) fn columns(table: &Table<'_>, options: &TableReader) -> Option<[usize; 2]> {
    let names = table.header(options.header != Some(false)).names;
    let stated = options.stated(&names, true).0;
    let column = |role| stated.iter().position(|&it| it == Some(role));
    let is_gene = |c: &usize| !words::NAME.has(&names[*c]);
    let value =
        column(Role::Value).or_else(|| words::VALUE.find(&names).filter(|_| names.len() < 50))?;
    let gene = column(Role::GeneNames).or_else(|| words::GENE.find(&names).filter(is_gene))?;
    let has_samples = column(Role::Value).is_some()
        || names
            .iter()
            .any(|name| words::SAMPLE.has(name) || words::certain_role(name, true).is_some());
    has_samples.then_some([gene, value])
}

pub(super) fn read(
    mut table: Table<'_>,
    options: &TableReader,
    [gene, value]: [usize; 2],
) -> Result<Raw> {
    let (header, numbers) = (table.header(options.header != Some(false)), table.dialect.numbers);
    let (names, stated) = (&header.names, options.stated(&header.names, true).0);
    let sample =
        stated.iter().position(|&it| it == Some(Role::SampleNames)).or(words::SAMPLE.find(names));
    let field = |c: usize| {
        let found = if Some(c) == sample {
            Some(Role::SampleNames)
        } else {
            words::certain_role(&names[c], true)
        };
        (c, Field { numbers, ..Field::new("column", &names[c], stated[c], found) })
    };
    let mut fields: Vec<_> = (0..names.len())
        .filter(|c| ![gene, value].contains(c) && !names[*c].is_empty())
        .map(field)
        .collect();
    // The columns that together tell one sample from another.
    let tells = |(c, field): &&(usize, Field)| {
        field.role != Role::Unused
            || sample.is_none() && words::is_no_gene(&names[*c]) && !words::VALUE.has(&names[*c])
    };
    let key_columns: Vec<usize> = fields.iter().filter(tells).map(|field| field.0).collect();
    let (mut genes, mut samples) = (Numbering::default(), Numbering::default());
    let (mut places, mut entries, mut key, mut first_gap) =
        (Vec::new(), Vec::new(), String::new(), None);
    table.for_each_row(&header, names.len(), |row, text, budget| {
        key.clear();
        key.extend(key_columns.iter().flat_map(|&column| [row.get(column), "\0"]));
        let sample = samples.get_or_add(&key);
        if sample as usize == places.len() {
            places.push(Place::line(row.line));
            fields.iter_mut().for_each(|(column, field)| field.cells.push(row.get(*column).into()));
            budget.charge(2 * text.len() + 64 * names.len())?;
        }
        let (cell, number) =
            ((genes.get_or_add(row.name(gene)?), sample), numbers.parse(row.get(value)));
        if number.is_none() && first_gap.as_ref().is_none_or(|(first, _)| cell < *first) {
            first_gap = Some((cell, row.get(value).to_owned()));
        }
        entries.push((cell, number.unwrap_or(f64::NAN), row.line as u32));
        budget.charge(48)
    })?;

    let genes = genes.into_names();
    let (count, limit) = (genes.len() * places.len(), MAX_VALUES_PER_ROW * entries.len());
    if count > limit {
        let what = "combinations of gene and sample, most without a row,";
        return Err(DataError::TooLarge { what, count: count as u64, limit: limit as u64 }.into());
    }
    table.budget.charge(12 * count)?;
    let (mut values, mut lines) =
        (vec![vec![f64::NAN; places.len()]; genes.len()], vec![vec![0; places.len()]; genes.len()]);
    for ((gene, sample), value, line) in entries {
        let (gene, sample) = (gene as usize, sample as usize);
        let first = std::mem::replace(&mut lines[gene][sample], line);
        if first != 0 {
            let what = format!("gene {:?} in one sample, series and time", genes[gene]);
            let [first, second] = [first, line].map(|line| format!("line {line}"));
            return Err(Fault::Duplicate { what, first, second }.into());
        }
        values[gene][sample] = value;
    }
    let mut raw = Raw::new(
        table.schema("long table", &header),
        values.into_iter().map(Column::Dense).collect(),
        places.len(),
    );
    raw.schema.add("column", value, &names[value], Role::Value);
    raw.genes.push(Field {
        cells: genes,
        ..Field::new("column", &names[gene], None, Some(Role::GeneNames))
    });
    // An absent row has no place of its own, so point to the first row of its sample.
    raw.first_gap = raw.find_gap().map(|(gene, sample)| match lines[gene][sample] {
        0 => (places[sample], String::new()),
        line => (Place::cell(line as usize, value), first_gap.map(|gap| gap.1).unwrap_or_default()),
    });
    raw.samples =
        fields.into_iter().map(|(_, field)| Field { places: places.clone(), ..field }).collect();
    Ok(raw)
}
