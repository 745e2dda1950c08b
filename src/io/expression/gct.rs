//! GCT: a table with genes in rows, under a version and the table's sizes.

use std::io::Read;

use super::raw::Raw;
use super::reader::Evidence;
use crate::io::TableReader;
use crate::io::error::{Fault, Result};
use crate::io::table::Table;

/// The numbers of genes and samples, and of the columns and rows that annotate them, if this is the
/// start of a GCT file.
pub(super) fn sizes(start: &[u8]) -> Option<[usize; 4]> {
    let text = String::from_utf8_lossy(start);
    let mut lines = text.split(['\n', '\r']).filter(|line| !line.is_empty());
    let version = lines.next()?.trim_end();
    let sizes: Vec<usize> =
        lines.next()?.split_whitespace().map(|size| size.parse().ok()).collect::<Option<_>>()?;
    match (version, &sizes[..]) {
        ("#1.2", &[genes, samples]) => Some([genes, samples, 1, 0]),
        ("#1.3", &[genes, samples, columns, rows]) => Some([genes, samples, columns, rows]),
        _ => None,
    }
}

pub(super) fn read(
    text: Box<dyn Read + '_>,
    [genes, samples, columns, rows]: [usize; 4],
    evidence: &Evidence<'_>,
) -> Result<Raw> {
    let options =
        TableReader { delimiter: Some('\t'), skip_lines: Some(2), ..evidence.reader.table.clone() };
    let raw = super::wide::read(
        Table::new(text, &options)?,
        evidence,
        Some((rows, columns.saturating_add(1))),
    )?;
    let count = |kind, fields: &[super::raw::Field]| {
        fields.iter().filter(|field| field.kind == kind).count()
    };
    let found = [
        raw.columns.len() + count("row", &raw.samples),
        raw.sample_count + count("column", &raw.genes),
    ];
    if found != [genes.saturating_add(rows), samples.saturating_add(columns).saturating_add(1)] {
        let reason = format!(
            "it claims {genes} genes and {samples} samples, and has {} and {}",
            raw.columns.len(),
            raw.sample_count
        );
        return Err(Fault::malformed("GCT", reason).into());
    }
    Ok(raw)
}
