//! The one table reader: text in, rows of trimmed fields out.

use std::io::BufRead;
use std::ops::Range;

use super::error::{Fault, Place, ReadError, Result};
use super::layout::{Layout, Preview, REMARKS};
use super::source;

/// Text, and how it divides into rows and fields.
#[derive(Clone, Debug)]
pub(super) struct Table {
    pub(super) text: String,
    pub(super) layout: Layout,
}

/// A table's columns.
#[derive(Clone, Debug)]
pub(super) struct Header {
    /// A name for each column, empty where it has none.
    pub(super) names: Vec<String>,
    /// The header's line, if there is a header.
    pub(super) line: Option<usize>,
}

impl Table {
    pub(super) fn read(input: &mut dyn BufRead, sheet: Option<&str>) -> Result<Self> {
        Self::new(source::text(input, sheet)?)
    }

    pub(super) fn new(text: String) -> Result<Self> {
        Ok(Self { layout: Layout::of(&text)?, text })
    }

    /// The first row below any title. There always is one.
    pub(super) fn first(&self) -> &Preview {
        &self.layout.preview[self.layout.titles]
    }

    /// Some of the rows that follow the first.
    pub(super) fn following(&self) -> &[Preview] {
        &self.layout.preview[self.layout.titles + 1..]
    }

    /// Whether the first row is a header as R writes it, with no field above the row names.
    pub(super) fn has_short_header(&self) -> bool {
        let first = self.first();
        let longer = |row: &&Preview| {
            row.extent() == first.extent() + 1
                && row.fields.len() > first.fields.len()
                && self.number(&row.fields[0]).is_none_or(|name| name.fract() == 0.0)
        };
        2 * self.following().iter().filter(longer).count() > self.following().len()
    }

    /// Takes the first row as the header.
    pub(super) fn header(&self) -> Header {
        let first = self.first();
        let mut names = first.fields[..first.extent()].to_vec();
        if self.has_short_header() {
            names.insert(0, String::new());
        }
        Header { names, line: Some(first.line) }
    }

    /// Takes the first row as data.
    pub(super) fn no_header(&self) -> Header {
        let rows = self.following().iter().chain([self.first()]);
        let width = rows.map(|row| row.extent().min(self.first().fields.len())).max();
        Header { names: vec![String::new(); width.unwrap_or(0)], line: None }
    }

    /// The rows of the preview that are data under this header.
    pub(super) fn sample(&self, header: &Header) -> &[Preview] {
        &self.layout.preview[self.layout.titles + usize::from(header.line.is_some())..]
    }

    /// Visits the data rows. Each must have at least `needed` fields, and none past the header's.
    pub(super) fn for_each_row(
        &self,
        header: &Header,
        needed: usize,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let first = self.sample(header).first().ok_or(Fault::HeaderOnly)?;
        let expected = header.names.len();
        let mut rows = Rows::new(&self.text, self.layout.delimiter, first.span.start, first.line);
        while let Some(row) = rows.next()? {
            let found = row.len();
            if found < needed || (expected..found).any(|column| !row.get(column).is_empty()) {
                if REMARKS.iter().any(|mark| self.text[row.span.clone()].starts_with(mark)) {
                    continue;
                }
                return Err(Fault::Ragged { expected, found }.on_line(row.line));
            }
            visit(row)?;
        }
        Ok(())
    }

    /// Whether only blank rows follow this one.
    pub(super) fn is_last(&self, row: &Row) -> bool {
        !self.text[row.span.end..].contains(char::is_alphanumeric)
    }

    /// The finite number that a field holds, if it holds one.
    #[inline]
    pub(super) fn number(&self, field: &str) -> Option<f64> {
        parse_number(field, self.layout.decimal_comma)
    }

    /// The number in a cell that must hold one; `name` says what it is.
    pub(super) fn required_number(&self, row: &Row, column: usize, name: &str) -> Result<f64> {
        let text = row.get(column);
        let fault = || Fault::NotANumber { name: name.into(), text: text.into() };
        self.number(text).ok_or_else(|| row.fault(column, fault()))
    }

    /// The error for a table that lacks the columns of its kind.
    pub(super) fn lacks(&self, expected: &'static str) -> ReadError {
        let found = self.first().fields.iter().take(6).map(|name| format!("{name:?}")).collect();
        Fault::Columns { expected, found }.on_line(self.first().line)
    }
}

#[inline]
pub(super) fn parse_number(field: &str, decimal_comma: bool) -> Option<f64> {
    let respelled = || fast_float2::parse(field.replace('−', "-").replace(',', ".")).ok();
    let value: Option<f64> = if decimal_comma {
        // Beside decimal commas, a point marks thousands or is a slip.
        (!field.contains('.')).then(respelled).flatten()
    } else {
        let typographic = || field.starts_with('−') && !field.contains(',');
        fast_float2::parse(field).ok().or_else(|| typographic().then(respelled).flatten())
    };
    value.filter(|value| value.is_finite())
}

/// One row that is neither blank nor a comment.
#[derive(Default)]
pub(super) struct Row {
    record: csv::StringRecord,
    pub(super) line: usize,
    /// Where the row stands in the text, without its line end.
    pub(super) span: Range<usize>,
    pub(super) after_blank: bool,
}

impl Row {
    pub(super) fn len(&self) -> usize {
        self.record.len()
    }

    /// The field in this column; empty past the end of the row.
    #[inline]
    pub(super) fn get(&self, column: usize) -> &str {
        self.record.get(column).map_or("", trim)
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(trim)
    }

    /// The field in a column that must hold a name.
    pub(super) fn name(&self, column: usize) -> Result<&str> {
        let name = self.get(column);
        if name.is_empty() { Err(self.fault(column, Fault::Unnamed)) } else { Ok(name) }
    }

    pub(super) fn fault(&self, column: usize, fault: impl Into<Fault>) -> ReadError {
        fault.into().at(Place::cell(self.line, column))
    }
}

#[inline]
fn trim(field: &str) -> &str {
    let bytes = field.as_bytes();
    if bytes
        .first()
        .zip(bytes.last())
        .is_some_and(|(a, z)| a.is_ascii_graphic() && z.is_ascii_graphic())
    {
        return field;
    }
    let trimmed = field
        .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'));
    // The parser takes a quote for text when a space follows the separator.
    let unquoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(|_| field.starts_with(' ')).unwrap_or(trimmed)
}

/// The rows of a text from some offset on.
pub(super) struct Rows<'a> {
    text: &'a [u8],
    reader: csv::Reader<&'a [u8]>,
    offset: usize,
    spaces: bool,
    row: Row,
    /// The line on which the last row ended.
    last_line: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn new(text: &'a str, delimiter: u8, offset: usize, line: usize) -> Self {
        let text = text.as_bytes();
        let reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(&text[offset..]);
        let row = Row { span: offset..offset, ..Row::default() };
        Self { text, reader, offset, spaces: delimiter == b' ', row, last_line: line }
    }

    pub(super) fn next(&mut self) -> Result<Option<&Row>> {
        let is_end = |byte: &&u8| matches!(byte, b'\n' | b'\r');
        let previous_line = self.last_line;
        let row = &mut self.row;
        loop {
            // Text that is valid UTF-8, split at ASCII bytes, gives the parser nothing to refuse.
            if !self.reader.read_record(&mut row.record).map_err(|_| Fault::Encoding)? {
                return Ok(None);
            }
            let from = row.span.end;
            let raw = &self.text[from..self.offset + self.reader.position().byte() as usize];
            let (gap, rest) = raw.split_at(raw.iter().take_while(is_end).count());
            let body = &rest[..rest.len() - rest.iter().rev().take_while(is_end).count()];
            row.span = from + gap.len()..from + gap.len() + body.len();
            row.line = self.last_line + if gap == b"\n" { 1 } else { source::line_ends(gap) };
            self.last_line = row.line;
            if memchr::memchr(b'"', body).is_some() {
                self.last_line += source::line_ends(body);
                let unpaired = || memchr::memchr_iter(b'"', body).count() % 2 == 1;
                if self.last_line > row.line && unpaired() {
                    return Err(Fault::OpenQuote.on_line(row.line));
                }
            }
            if self.spaces && row.record.iter().any(str::is_empty) {
                row.record = row.record.iter().filter(|field| !field.is_empty()).collect();
            }
            let is_remark = body.starts_with(b"# ") || body.starts_with(b"```");
            if !is_remark && row.fields().any(|field| !field.is_empty()) {
                row.after_blank = row.line > previous_line + 1;
                return Ok(Some(row));
            }
        }
    }
}
