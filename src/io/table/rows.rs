//! A stream of text as rows of trimmed fields.

use std::io::{self, Read};
use std::ops::Range;

use crate::io::error::{Fault, Place, ReadError, Result};

/// One row that is neither blank nor a comment.
#[derive(Clone, Debug, Default)]
pub(in crate::io) struct Row {
    record: csv::StringRecord,
    pub(in crate::io) line: usize,
    pub(in crate::io) after_blank: bool,
    /// Where the row stands in the text, without its line end.
    pub(super) span: Range<usize>,
}

impl Row {
    pub(in crate::io) fn len(&self) -> usize {
        self.record.len()
    }

    pub(in crate::io) fn span_end(&self) -> usize {
        self.span.end
    }

    /// The number of fields, not counting empty ones at the end.
    pub(in crate::io) fn extent(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.get(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// The field in this column; empty past the end of the row.
    #[inline]
    pub(in crate::io) fn get(&self, column: usize) -> &str {
        self.record.get(column).map_or("", trim)
    }

    pub(in crate::io) fn fields(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(trim)
    }

    /// The field in a column that must hold a name.
    pub(in crate::io) fn name(&self, column: usize) -> Result<&str> {
        let name = self.get(column);
        if name.is_empty() { Err(self.fault(column, Fault::Unnamed)) } else { Ok(name) }
    }

    pub(in crate::io) fn fault(&self, column: usize, fault: impl Into<Fault>) -> ReadError {
        fault.into().at(Place::cell(self.line, column))
    }
}

#[inline]
fn trim(field: &str) -> &str {
    let bytes = field.as_bytes();
    let ends = bytes.first().zip(bytes.last());
    if ends.is_some_and(|(a, z)| a.is_ascii_graphic() && *a != b'\'' && z.is_ascii_graphic()) {
        return field;
    }
    let trimmed = field
        .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{200b}' | '\u{feff}'));
    // The parser takes a quote for text when a space follows the separator.
    let unquoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let text = unquoted.filter(|_| field.starts_with(' ')).unwrap_or(trimmed);
    text.strip_prefix('\'').filter(|rest| crate::io::write::is_formula(rest)).unwrap_or(text)
}

/// Counts LF, CR and CR LF.
pub(super) fn line_ends(bytes: &[u8]) -> usize {
    let is_end = |&at: &usize| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(is_end).count()
}

/// Keeps what the parser has read, from the end of the last row on, and stops at a limit.
struct Tap<R> {
    input: R,
    kept: Vec<u8>,
    /// The offsets of the first byte kept, and of the first that is still needed.
    start: usize,
    needed: usize,
    limit: usize,
}

impl<R: Read> Read for Tap<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.kept.drain(..self.needed - self.start);
        self.start = self.needed;
        if self.kept.len() > self.limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let count = self.input.read(buffer)?;
        self.kept.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

pub(in crate::io) struct Rows<R> {
    reader: csv::Reader<Tap<R>>,
    spaces: bool,
    row: Row,
    /// The line on which the last row ended.
    last_line: usize,
}

impl<R: Read> Rows<R> {
    /// The input starts on this line, and no row may be longer than `limit` bytes.
    pub(in crate::io) fn new(input: R, delimiter: u8, line: usize, limit: usize) -> Self {
        let tap = Tap { input, kept: Vec::new(), start: 0, needed: 0, limit };
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(1 << 16);
        Self {
            reader: builder.from_reader(tap),
            spaces: delimiter == b' ',
            row: Row::default(),
            last_line: line,
        }
    }

    /// The next row, and its text.
    pub(in crate::io) fn next(&mut self) -> Result<Option<(&Row, &[u8])>> {
        let is_end = |byte: &&u8| matches!(byte, b'\n' | b'\r');
        let (previous_line, row) = (self.last_line, &mut self.row);
        loop {
            self.reader.get_mut().needed = row.span.end;
            let read = self.reader.read_record(&mut row.record);
            let (tap, from) = (self.reader.get_ref(), row.span.end);
            let raw =
                &tap.kept[from - tap.start..self.reader.position().byte() as usize - tap.start];
            let (gap, rest) = raw.split_at(raw.iter().take_while(is_end).count());
            let body = &rest[..rest.len() - rest.iter().rev().take_while(is_end).count()];
            row.span = from + gap.len()..from + gap.len() + body.len();
            row.line = self.last_line + if gap == b"\n" { 1 } else { line_ends(gap) };
            self.last_line = row.line;
            if memchr::memchr(b'"', body).is_some() {
                self.last_line += line_ends(body);
                if self.last_line > row.line && memchr::memchr_iter(b'"', body).count() % 2 == 1 {
                    return Err(Fault::OpenQuote.on_line(row.line));
                }
            }
            match read.map_err(csv::Error::into_kind) {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                Err(csv::ErrorKind::Io(error)) if error.kind() != io::ErrorKind::FileTooLarge => {
                    return Err(error.into());
                }
                Err(csv::ErrorKind::Io(_)) => {
                    return Err(Fault::LongLine { limit: tap.limit }.on_line(row.line));
                }
                Err(_) => return Err(Fault::Encoding.on_line(row.line)),
            }
            if self.spaces && row.record.iter().any(str::is_empty) {
                row.record = row.record.iter().filter(|field| !field.is_empty()).collect();
            }
            let is_remark = body.starts_with(b"# ") || body.starts_with(b"```");
            if !is_remark && row.fields().any(|field| !field.is_empty()) {
                break;
            }
        }
        row.after_blank = row.line > previous_line + 1;
        let tap = self.reader.get_ref();
        Ok(Some((row, &tap.kept[row.span.start - tap.start..row.span.end - tap.start])))
    }
}
