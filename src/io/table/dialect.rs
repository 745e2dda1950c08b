//! Working out, from a table's first rows, its separator, its decimal mark and where it starts.

use std::cmp::Reverse;
use std::io::Read;

use super::rows::{Row, Rows, line_ends};
use crate::io::error::{Fault, Result};
use crate::io::{Decimal, TableReader};

/// What starts a comment, GEO's metadata, a code fence, or Excel's hint at the separator.
pub(in crate::io) const REMARKS: [&str; 4] = ["#", "!", "```", "sep="];
const PREVIEW_ROWS: usize = 40;
const MAX_TITLE_ROWS: usize = 12;

/// How numbers are written.
#[derive(Clone, Copy, Debug)]
pub(in crate::io) struct Numbers {
    pub(in crate::io) decimal: Decimal,
    /// Whether the user said so, which makes the other mark one of thousands.
    pub(in crate::io) is_stated: bool,
}

impl Numbers {
    pub(in crate::io) const PLAIN: Self = Self { decimal: Decimal::Point, is_stated: false };

    /// The decimal mark, and the other.
    pub(super) fn marks(self) -> [char; 2] {
        if self.decimal == Decimal::Point { ['.', ','] } else { [',', '.'] }
    }

    #[inline]
    pub(in crate::io) fn parse(self, field: &str) -> Option<f64> {
        let plain =
            (self.decimal == Decimal::Point).then(|| fast_float2::parse(field).ok()).flatten();
        plain.or_else(|| self.respelled(field)).filter(|value: &f64| value.is_finite())
    }

    fn respelled(self, field: &str) -> Option<f64> {
        let [mark, other] = self.marks();
        let is_grouped =
            || self.is_stated && could_be_thousands(field.split(mark).next().unwrap_or(""), other);
        let is_number =
            !field.starts_with(char::is_alphabetic) && (!field.contains(other) || is_grouped());
        let plain = || field.replace(other, "").replace('−', "-").replace(mark, ".");
        is_number.then(|| fast_float2::parse(plain()).ok()).flatten()
    }
}

/// Whether a field is a whole number with this mark between its thousands.
pub(super) fn could_be_thousands(field: &str, mark: char) -> bool {
    field.trim_start_matches(['-', '−']).split_once(mark).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && rest.split(mark).all(|group| group.len() == 3)
    })
}

#[derive(Clone, Debug)]
pub(in crate::io) struct Dialect {
    pub(in crate::io) delimiter: u8,
    pub(in crate::io) numbers: Numbers,
    /// The first rows that are neither blank nor comments.
    pub(in crate::io) preview: Vec<Row>,
    /// How many of them stand above the table.
    pub(in crate::io) titles: usize,
}

impl Dialect {
    /// Reads into `head` until that has several of the table's longest lines.
    pub(super) fn find(
        input: &mut dyn Read,
        head: &mut Vec<u8>,
        options: &TableReader,
        limit: usize,
    ) -> Result<Self> {
        let (start, comment, end) = loop {
            let wanted = head.len().max(1 << 16);
            let is_all = input.take(wanted as u64).read_to_end(head)? < wanted;
            let (start, comment) = skip_comments(head, options.skip_lines);
            let (longest, tail) = lines(head)
                .fold((0, 0), |(longest, _), line| (longest.max(line.len()), line.len()));
            if longest > limit || start > 4 * limit {
                let line = lines(head).position(|line| line.len() > limit).unwrap_or(0);
                return Err(Fault::LongLine { limit }.on_line(line + 1));
            }
            if is_all || 6 * longest <= head.len() - start {
                break (start, comment, if is_all { head.len() } else { head.len() - tail });
            }
        };
        let text = &head[..end];
        let (delimiter, mut preview) = match options.delimiter {
            Some(mark) if mark.is_ascii() && !"\"\r\n".contains(mark) => {
                (mark as u8, read_preview(text, mark as u8, start)?)
            }
            Some(mark) => {
                let reason = "it must be an ASCII character, and no quote or line end".into();
                return Err(Fault::Setting { setting: format!("delimiter={mark}"), reason }.into());
            }
            None => split(text, start)?,
        };
        if preview.is_empty() {
            return Err(Fault::Empty.into());
        }
        let decimal = options.decimal.unwrap_or_else(|| decimal_mark(text, delimiter, &preview));
        let numbers = Numbers { decimal, is_stated: options.decimal.is_some() };
        let titles = if options.skip_lines.is_some() { 0 } else { count_titles(&preview, numbers) };
        // Some tools write the header as a comment: `#gene  s1  s2`.
        let is_data = |row: &Row| numbers.parse(row.get(row.extent() - 1)).is_some();
        if let Some(comment) = comment.filter(|_| titles == 0 && is_data(&preview[0])) {
            let header = read_preview(&text[..start], delimiter, comment).unwrap_or_default().pop();
            let is_sentence = delimiter == b' ' && text[comment..].starts_with(b" ");
            let fits = |header: &Row| {
                !is_sentence && header.extent() == preview[0].extent() && !is_data(header)
            };
            if let Some(header) = header.filter(fits) {
                preview.insert(0, header);
            }
        }
        Ok(Self { delimiter, numbers, preview, titles })
    }
}

/// Each with its line end.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', rest)
            .map(|at| at + 1 + usize::from(rest[at..].starts_with(b"\r\n")));
        rest.split_off(..end.unwrap_or(rest.len())).filter(|line| !line.is_empty())
    })
}

/// Where the first line that is not skipped starts, and where the text of the last `#` line does.
fn skip_comments(text: &[u8], stated: Option<usize>) -> (usize, Option<usize>) {
    if let Some(count) = stated {
        return (lines(text).take(count).map(<[u8]>::len).sum(), None);
    }
    let (mut start, mut comment) = (0, None);
    for line in lines(text) {
        if REMARKS.iter().any(|mark| line.starts_with(mark.as_bytes())) {
            comment = line.starts_with(b"#").then_some(start + 1);
        } else if !line.trim_ascii().is_empty() {
            break;
        }
        start += line.len();
    }
    (start, comment)
}

/// A fault further down is left for the stream to meet.
fn read_preview(text: &[u8], delimiter: u8, start: usize) -> Result<Vec<Row>> {
    let mut rows = Rows::new(&text[start..], delimiter, 1 + line_ends(&text[..start]), usize::MAX);
    let mut preview = Vec::new();
    while preview.len() < PREVIEW_ROWS {
        let mut row = match rows.next() {
            Ok(Some((row, _))) => row.clone(),
            Err(error) if preview.len() < 4 => return Err(error),
            _ => break,
        };
        row.span = start + row.span.start..start + row.span.end;
        preview.push(row);
    }
    Ok(preview)
}

/// The commonest value, the largest among equals, and how often it occurs.
fn mode(values: &[usize]) -> (usize, usize) {
    let counted =
        values.iter().map(|&value| (values.iter().filter(|&&v| v == value).count(), value));
    counted.max().map_or((0, 0), |(count, value)| (value, count))
}

/// Chooses the separator that gives the most rows the same width. Spaces also occur within names
/// and titles, so they count only when nothing else separates.
fn split(text: &[u8], start: usize) -> Result<(u8, Vec<Row>)> {
    let attempt = |delimiter: u8| {
        let preview = read_preview(text, delimiter, start).ok()?;
        let widths: Vec<usize> = preview.iter().map(Row::len).filter(|&width| width > 1).collect();
        let (width, count) = mode(&widths);
        let ends_table = count > 1 && preview.last()?.len() == width;
        let separates = 2 * widths.len() > preview.len() || ends_table && delimiter != b' ';
        // R's header is one field short, which should not count against the separator.
        let short_header = usize::from(preview.first()?.len() + 1 == width);
        let fits = separates || short_header + widths.len() == preview.len() && count > 0;
        fits.then_some(((count + short_header, count), delimiter, preview))
    };
    let marks = b"\t;,".iter().filter(|&&mark| memchr::memchr(mark, text).is_some());
    let best = marks.filter_map(|&mark| attempt(mark)).min_by_key(|&(count, ..)| Reverse(count));
    match best.or_else(|| attempt(b' ')) {
        Some((_, delimiter, preview)) => Ok((delimiter, preview)),
        None => Ok((b'\t', read_preview(text, b'\t', start)?)),
    }
}

/// `1,234` may be a thousand and more, so without semicolons it is no evidence.
fn decimal_mark(text: &[u8], delimiter: u8, preview: &[Row]) -> Decimal {
    let written = |decimal: Decimal| {
        let numbers = Numbers { decimal, is_stated: false };
        let cells = preview.iter().flat_map(Row::fields);
        let has_fraction = move |cell: &str| {
            cell.split_once(numbers.marks()[0]).is_some_and(|it| !it.1.is_empty())
        };
        cells.filter(move |cell| has_fraction(cell) && numbers.parse(cell).is_some())
    };
    let lead = || written(Decimal::Comma).count().cmp(&written(Decimal::Point).count());
    let has_commas = memchr::memchr(b',', text).is_some()
        && match delimiter {
            b';' => lead().is_ge(),
            _ => {
                written(Decimal::Comma).any(|cell| !could_be_thousands(cell, ',')) && lead().is_gt()
            }
        };
    if has_commas { Decimal::Comma } else { Decimal::Point }
}

/// Counts the rows above the table: those far emptier than its own, a block of notes that a blank
/// line sets off, and a row of merged cells above the header.
fn count_titles(preview: &[Row], numbers: Numbers) -> usize {
    let (width, _) = mode(&Vec::from_iter(preview.iter().map(Row::extent)));
    let filled = |row: &Row| row.fields().filter(|field| !field.is_empty()).count();
    let has_number = |row: &Row| row.fields().any(|field| numbers.parse(field).is_some());
    let is_title = |row: &Row| {
        // A data row with many missing values is no title, however empty.
        let is_sparse = || filled(row) + 1 < width && 2 * filled(row) <= width + 1;
        row.get(0).ends_with(':')
            || row.extent() == 1 && width > 1
            || is_sparse() && !(row.extent() > 2 && has_number(row))
    };
    let misfits = |row: &Row| row.extent().abs_diff(width) > 1;
    let block = preview.iter().take(MAX_TITLE_ROWS).skip(1).position(|row| row.after_blank);
    let notes = block.map(|last| &preview[..=last]).filter(|block| {
        let are_short = || {
            block.iter().all(|row| filled(row) <= 2) && (width > 3 || block.iter().any(is_title))
        };
        block.iter().all(is_title)
            || !has_number(&preview[block.len()]) && (block.iter().all(misfits) || are_short())
    });
    let start = notes.map_or(0, <[_]>::len);
    let mut titles = start + preview[start..].iter().take_while(|row| is_title(row)).count();
    if let [groups, header, data, ..] = &preview[titles..] {
        let has_gaps = (1..width)
            .any(|column| groups.get(column).is_empty() && !header.get(column).is_empty());
        titles += usize::from(
            has_gaps
                && groups.len() >= header.len()
                && !has_number(groups)
                && !has_number(header)
                && has_number(data),
        );
    }
    if titles < preview.len() { titles } else { 0 }
}
