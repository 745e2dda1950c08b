//! Working out, from a table's first rows, its separator, its decimal mark and where it starts.

use std::cmp::Reverse;
use std::ops::Range;

use super::error::{Fault, Result};
use super::source::line_ends;
use super::table::{Row, Rows, parse_number};

/// What starts a comment, GEO's metadata, a code fence, or Excel's hint at the separator.
pub(super) const REMARKS: [&str; 4] = ["#", "!", "```", "sep="];
const PREVIEW_ROWS: usize = 40;
/// A wide table shows its layout in a few rows, and 40 might be much of it.
const PREVIEW_BYTES: usize = 1 << 16;
const MIN_PREVIEW_ROWS: usize = 4;
const MAX_TITLE_ROWS: usize = 12;

#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) decimal_comma: bool,
    /// The first rows that are neither blank nor comments.
    pub(super) preview: Vec<Preview>,
    /// How many of them stand above the table.
    pub(super) titles: usize,
}

/// One of a table's first rows.
#[derive(Clone, Debug)]
pub(super) struct Preview {
    pub(super) fields: Vec<String>,
    pub(super) line: usize,
    pub(super) span: Range<usize>,
    pub(super) after_blank: bool,
}

impl Preview {
    fn of(row: &Row) -> Self {
        let fields = row.fields().map(String::from).collect();
        Self { fields, line: row.line, span: row.span.clone(), after_blank: row.after_blank }
    }

    pub(super) fn get(&self, column: usize) -> &str {
        self.fields.get(column).map_or("", String::as_str)
    }

    /// The number of fields, not counting empty ones at the end.
    pub(super) fn extent(&self) -> usize {
        self.fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
    }

    fn filled(&self) -> usize {
        self.fields.iter().filter(|field| !field.is_empty()).count()
    }
}

impl Layout {
    pub(super) fn of(text: &str) -> Result<Self> {
        let (start, comment) = skip_comments(text);
        let (delimiter, mut preview) = split(text, start)?;
        if preview.is_empty() {
            return Err(Fault::Empty.into());
        }
        let decimal_comma = has_decimal_commas(text, delimiter, &preview);
        let titles = count_titles(&preview);
        // Some tools write the header as a comment: `#gene  s1  s2`.
        let is_data =
            |row: &Preview| parse_number(row.get(row.extent() - 1), decimal_comma).is_some();
        if let Some(comment) = comment.filter(|_| titles == 0 && is_data(&preview[0])) {
            let header = read_preview(&text[..start], delimiter, comment).unwrap_or_default().pop();
            let is_sentence = delimiter == b' ' && text[comment..].starts_with(' ');
            let fits = |header: &Preview| {
                !is_sentence && header.extent() == preview[0].extent() && !is_data(header)
            };
            if let Some(header) = header.filter(fits) {
                preview.insert(0, header);
            }
        }
        Ok(Self { delimiter, decimal_comma, preview, titles })
    }
}

/// Where the first line that is no comment starts, and where the text of the last `#` line does.
fn skip_comments(text: &str) -> (usize, Option<usize>) {
    let (mut start, mut comment) = (0, None);
    for line in text.split_inclusive(['\n', '\r']) {
        let is_remark = REMARKS.iter().any(|mark| line.starts_with(mark));
        if !is_remark && !line.trim().is_empty() {
            break;
        }
        if is_remark {
            comment = line.starts_with('#').then_some(start + 1);
        }
        start += line.len();
    }
    (start, comment)
}

fn read_preview(text: &str, delimiter: u8, start: usize) -> Result<Vec<Preview>> {
    let mut rows = Rows::new(text, delimiter, start, 1 + line_ends(&text.as_bytes()[..start]));
    let mut preview = Vec::new();
    while let Some(row) = rows.next()? {
        preview.push(Preview::of(row));
        let enough = row.span.end - start > PREVIEW_BYTES && preview.len() >= MIN_PREVIEW_ROWS;
        if enough || preview.len() == PREVIEW_ROWS {
            break;
        }
    }
    Ok(preview)
}

/// The commonest value, the largest among equals, and how often it occurs.
fn mode(values: impl Iterator<Item = usize> + Clone) -> (usize, usize) {
    let counted =
        values.clone().map(|value| (values.clone().filter(|&v| v == value).count(), value));
    counted.max().map_or((0, 0), |(count, value)| (value, count))
}

/// Chooses the separator that gives the most rows the same width. Spaces also occur within names
/// and titles, so they count only when nothing else separates.
fn split(text: &str, start: usize) -> Result<(u8, Vec<Preview>)> {
    let attempt = |delimiter: u8| {
        let preview = read_preview(text, delimiter, start).ok()?;
        let widths = preview.iter().map(|row| row.fields.len());
        let (width, count) = mode(widths.clone().filter(|&width| width > 1));
        let split_rows = widths.clone().filter(|&width| width > 1).count();
        let ends_table = count > 1 && widths.clone().next_back() == Some(width);
        let separates = 2 * split_rows > preview.len() || ends_table && delimiter != b' ';
        // R's header is one field short, which should not count against the separator.
        let short_header = usize::from(preview.first()?.fields.len() + 1 == width);
        (separates || short_header + split_rows == preview.len() && split_rows > 0).then_some((
            (count + short_header, count),
            delimiter,
            preview,
        ))
    };
    let marks = b"\t;,".iter().filter(|&&mark| memchr::memchr(mark, text.as_bytes()).is_some());
    let best = marks.filter_map(|&mark| attempt(mark)).min_by_key(|&(count, ..)| Reverse(count));
    match best.or_else(|| attempt(b' ')) {
        Some((_, delimiter, preview)) => Ok((delimiter, preview)),
        None => Ok((b'\t', read_preview(text, b'\t', start)?)),
    }
}

/// `1,234` may be a thousand and more, so without semicolons it is no evidence.
fn has_decimal_commas(text: &str, delimiter: u8, preview: &[Preview]) -> bool {
    let cells = || preview.iter().flat_map(|row| &row.fields);
    let could_be_thousands = |cell: &str| {
        cell.trim_start_matches('-').split_once(',').is_some_and(|(whole, rest)| {
            rest.len() == 3 && whole.len() <= 3 && !whole.starts_with('0')
        })
    };
    let with_comma = || cells().filter(|c| c.contains(',') && parse_number(c, true).is_some());
    let points = || cells().filter(|c| c.contains('.') && parse_number(c, false).is_some()).count();
    if delimiter == b';' {
        return text.contains(',') && with_comma().count() >= points();
    }
    with_comma().any(|cell| !could_be_thousands(cell)) && with_comma().count() > points()
}

/// Counts the rows above the table: those far emptier than its own, or a block of notes that a
/// blank line sets off.
fn count_titles(preview: &[Preview]) -> usize {
    let (width, _) = mode(preview.iter().map(Preview::extent));
    let is_title = |row: &Preview| {
        let filled = row.filled();
        row.get(0).ends_with(':')
            || row.extent() == 1 && width > 1
            || filled + 1 < width && 2 * filled <= width + 1 && !has_gaps_among_numbers(row)
    };
    let misfits = |row: &Preview| row.extent().abs_diff(width) > 1;
    let block = preview.iter().take(MAX_TITLE_ROWS).skip(1).position(|row| row.after_blank);
    let notes = block.map(|last| &preview[..=last]).filter(|block| {
        let all_short = block.iter().all(|row| row.filled() <= 2);
        let heads_table =
            preview[block.len()].fields.iter().all(|f| parse_number(f, false).is_none());
        block.iter().all(is_title)
            || heads_table
                && (block.iter().all(misfits)
                    || all_short && (width > 3 || block.iter().any(is_title)))
    });
    let start = notes.map_or(0, <[_]>::len);
    let titles = start + preview[start..].iter().take_while(|row| is_title(row)).count();
    if titles < preview.len() { titles } else { 0 }
}

/// A data row with many missing values, which is no title however empty.
fn has_gaps_among_numbers(row: &Preview) -> bool {
    row.extent() > 2 && row.fields.iter().any(|field| parse_number(field, false).is_some())
}
