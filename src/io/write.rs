//! Writing tables, and expression data as one.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use super::table::words::COVARIATE_PREFIX;
use crate::expression::{Change, ExpressionView, Picks, TimePoint, Timing};

/// Values made dense at a time.
const BLOCK: usize = 1 << 22;

/// Runs a writer behind a buffer, and reports a failure to flush it.
pub(super) fn buffered<W: Write>(
    output: W,
    write: impl FnOnce(&mut BufWriter<W>) -> io::Result<()>,
) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, output);
    write(&mut output)?;
    output.flush()
}

/// A field, in quotes if a reader could take any of it for a separator or a comment.
pub(super) fn quoted(field: &str, delimiter: u8) -> Cow<'_, str> {
    let is_special = |byte| byte == delimiter || matches!(byte, b'"' | b'\t' | b'\n' | b'\r');
    let starts_remark = super::table::REMARKS.iter().any(|mark| field.starts_with(mark));
    if starts_remark || field.bytes().any(is_special) {
        Cow::Owned(format!("\"{}\"", field.replace('"', "\"\"")))
    } else {
        Cow::Borrowed(field)
    }
}

/// Whether a spreadsheet would run this text, once any apostrophes are taken off its start.
pub(super) fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && bare.len() > 1
        && !bare.parse::<f64>().is_ok_and(f64::is_finite)
}

/// As [`quoted`], after an apostrophe if the field would be a formula. The readers take it off again.
pub(super) fn as_text(field: &str, delimiter: u8) -> Cow<'_, str> {
    if is_formula(field) {
        quoted(&format!("'{field}"), delimiter).into_owned().into()
    } else {
        quoted(field, delimiter)
    }
}

/// Writes a tab-separated table.
pub(super) fn table<'a, const N: usize, const M: usize>(
    output: impl Write,
    header: &[&str],
    mut rows: impl Iterator<Item = ([&'a str; N], [f64; M])>,
) -> io::Result<()> {
    buffered(output, |output| {
        let mut table = TableWriter::new(output);
        table.row(header, &[])?;
        rows.try_for_each(|(names, numbers)| table.row(&names, &numbers))
    })
}

/// Passes a table on with commas in place of another separator.
pub(super) struct Commas<'a> {
    pub(super) output: &'a mut dyn Write,
    pub(super) delimiter: u8,
    pub(super) field: Vec<u8>,
}

impl Write for Commas<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for &byte in bytes {
            let is_open = || {
                self.field.starts_with(b"\"")
                    && self.field.iter().filter(|&&it| it == b'"').count() % 2 == 1
            };
            if byte != self.delimiter && byte != b'\n' && byte != b'\r' || is_open() {
                self.field.push(byte);
            } else if !self.field.is_empty() || byte != b' ' {
                let field = String::from_utf8_lossy(&self.field);
                let needs_quotes = field.contains(',') && !field.starts_with(['"', '#']);
                self.output.write_all(
                    if needs_quotes { quoted(&field, b',') } else { field.clone() }.as_bytes(),
                )?;
                self.output.write_all(&[if byte == self.delimiter { b',' } else { byte }])?;
                self.field.clear();
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

/// The shortest digits that read back as this number.
#[inline]
pub(super) fn digits(buffer: &mut zmij::Buffer, value: f64) -> &str {
    let text = buffer.format(value);
    text.strip_suffix(".0").unwrap_or(text)
}

/// Writes rows of some names followed by some numbers.
pub(super) struct TableWriter<W> {
    output: W,
    pub(super) delimiter: u8,
}

impl<W: Write> TableWriter<W> {
    pub(super) fn new(output: W) -> Self {
        Self { output, delimiter: b'\t' }
    }

    pub(super) fn row(&mut self, names: &[impl AsRef<str>], numbers: &[f64]) -> io::Result<()> {
        let delimiter = self.delimiter;
        self.quoted_row(names.iter().map(|name| as_text(name.as_ref(), delimiter)), numbers)
    }

    /// Takes names that [`quoted`] has seen.
    #[inline]
    pub(super) fn quoted_row(
        &mut self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        numbers: &[f64],
    ) -> io::Result<()> {
        let (mut before, mut buffer) = (None, zmij::Buffer::new());
        let mut field = |text: &str| {
            self.output.write_all(before.replace(self.delimiter).as_slice())?;
            self.output.write_all(text.as_bytes())
        };
        names.into_iter().try_for_each(|name| field(name.as_ref()))?;
        numbers.iter().try_for_each(|&number| field(digits(&mut buffer, number)))?;
        self.output.write_all(b"\n")
    }
}

/// The headings and values that place the samples in time.
fn time_columns(timing: &Timing) -> Vec<(String, Vec<f64>)> {
    let Timing { points, conditions, .. } = timing;
    if timing.is_pseudotime {
        let empty = |lineage| (format!("pseudotime{lineage}"), vec![f64::NAN; points.len()]);
        let mut lineages = Vec::from_iter((1..=conditions.len()).map(empty));
        timing.places().for_each(|(cell, point)| lineages[point.series].1[cell] = point.time);
        return lineages;
    }
    let column = |name: &str, value: &dyn Fn(&TimePoint) -> f64| {
        (name.to_owned(), points.iter().map(value).collect())
    };
    let mut columns =
        vec![column("replicate", &|it| (it.series + 1) as f64), column("time", &|it| it.time)];
    if conditions.iter().any(|&condition| condition > 0) {
        columns.push(column("condition", &|it| (conditions[it.series] + 1) as f64));
    }
    columns
}

impl ExpressionView<'_> {
    /// Writes a tab-separated table with a row per sample, which [`Expression::read`](crate::Expression::read) gives back. A time
    /// series starts with the columns `sample replicate time`, as fastBMA reads it, and other data
    /// with `sample`. Conditions, lineages, perturbations and covariates get columns of their own before the
    /// genes. A sample that branches of a time series share is written in the first alone.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        let mut header = vec!["sample".to_owned()];
        let facts = self.facts();
        header.extend(facts.iter().map(|fact| fact.0.clone()));
        header.extend_from_slice(self.genes());
        let name = |at: usize| {
            self.sample_names().map_or_else(|| format!("s{}", at + 1), |it| it[at].clone())
        };

        let (samples, genes) = (self.sample_count(), self.genes().len());
        let step = BLOCK.div_ceil(genes);
        buffered(output, |output| {
            let mut table = TableWriter::new(output);
            table.row(&header, &[])?;
            for start in (0..samples).step_by(step) {
                let rows = start..samples.min(start + step);
                let mut block = vec![0.0; rows.len() * genes];
                let (mut picks, mut values) = (Picks::Run(rows.clone()), vec![0.0; rows.len()]);
                for (gene, column) in
                    self.columns_at(&Vec::from_iter(0..genes), &mut [&mut picks]).iter().enumerate()
                {
                    column.read(&picks, &mut values, |value| value);
                    block[gene..]
                        .iter_mut()
                        .step_by(genes)
                        .zip(&values)
                        .for_each(|(to, from)| *to = *from);
                }
                for (sample, values) in rows.zip(block.chunks(genes)) {
                    let fields = facts.iter().map(|fact| fact.1[sample].as_str());
                    table.row(
                        &Vec::from_iter([name(sample).as_str()].into_iter().chain(fields)),
                        values,
                    )?;
                }
            }
            Ok(())
        })
    }

    /// The heading and the cells of each column that comes between the samples' names and the genes.
    fn facts(&self) -> Vec<(String, Vec<String>)> {
        let text = |&value: &f64| match value.is_nan() {
            true => "NA".to_owned(),
            false => digits(&mut zmij::Buffer::new(), value).to_owned(),
        };
        let spelled = |name: String, values: &[f64]| (name, values.iter().map(text).collect());
        let times = self.timing().map(time_columns).unwrap_or_default();
        let mut all = Vec::from_iter(times.into_iter().map(|it| spelled(it.0, &it.1)));
        for (heading, change) in [("knockout", Change::Down), ("overexpression", Change::Up)] {
            let mut genes = vec![Vec::new(); self.sample_count()];
            let of_kind = self.perturbations().iter().filter(|it| it.change == change);
            if of_kind.map(|it| genes[it.sample].push(it.gene.as_str())).count() > 0 {
                all.push((heading.into(), genes.iter().map(|genes| genes.join(";")).collect()));
            }
        }
        let covariates = self.covariates().iter();
        all.extend(
            covariates.map(|it| spelled(format!("{COVARIATE_PREFIX}{}", it.name), &it.values)),
        );
        all
    }
}
