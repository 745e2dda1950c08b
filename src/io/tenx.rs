//! 10x Genomics folders: a Matrix Market file with its features and barcodes beside it.

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::error::{Fault, ReadError, Result};
use super::raw::{Raw, retain};
use super::table::Rows;
use super::{ExpressionReader, Note, source};
use crate::expression::{DataError, SparseColumns};

/// The matrix, the features and the barcodes. `path` is the folder or the matrix. The three names
/// may share a prefix, as GEO gives them.
pub(super) fn files(path: &Path) -> Result<[PathBuf; 3]> {
    let matrix = if path.is_dir() { find_matrix(path)? } else { path.to_owned() };
    std::fs::metadata(&matrix)?;
    let features = sibling(&matrix, &["features", "genes"])?;
    Ok([matrix.clone(), features, sibling(&matrix, &["barcodes"])?])
}

pub(super) fn is_named_by(path: &Path) -> bool {
    path.is_dir() || super::extension(path).as_deref() == Some("mtx")
}

pub(super) fn read(path: &Path, options: &ExpressionReader) -> Result<Raw> {
    let [matrix, features, barcodes] = files(path)?;
    let mut features = read_columns(&features)?;
    let [barcodes, ..] = read_columns(&barcodes)?;
    let mut columns = source::with_path(&matrix, |input| {
        let input = BufReader::with_capacity(1 << 16, source::decompressed(input)?);
        read_matrix(Lines { input, line: 0, buffer: Vec::new() }, features[0].len(), barcodes.len())
    })?
    .finish();

    let is_gene = |kind: &String| kind == "Gene Expression";
    let is_mixed = features[2].iter().any(is_gene);
    let keep: Vec<_> = features[2].iter().map(|kind| !is_mixed || is_gene(kind)).collect();
    retain(&mut columns, &keep);
    features.iter_mut().for_each(|column| retain(column, &keep));
    let others = keep.len() - columns.len();
    let [ids, symbols, _] = features;
    let (genes, renamed) = choose_names(ids, symbols, options);

    let mut raw = Raw::new(genes, columns, barcodes.len());
    raw.samples = Some(barcodes);
    raw.notes.extend((others > 0).then_some(Note::OtherFeatures(others)));
    raw.notes.extend((!renamed.is_empty()).then_some(Note::Renamed(renamed)));
    Ok(raw)
}

/// The symbols, unless the expected genes are IDs. Nearly every reference genome has a few genes
/// that share a symbol; the second list is their new names.
fn choose_names(
    ids: Vec<String>,
    mut symbols: Vec<String>,
    options: &ExpressionReader,
) -> (Vec<String>, Vec<String>) {
    let lacks_symbols = symbols.iter().any(String::is_empty);
    if lacks_symbols || options.count_expected(&ids) > options.count_expected(&symbols) {
        return (ids, Vec::new());
    }
    let (mut seen, mut renamed) = (FxHashMap::default(), Vec::new());
    for (symbol, id) in symbols.iter_mut().zip(&ids).filter(|_| !options.merge_duplicates) {
        if *seen.entry(symbol.clone()).or_insert(id) != id {
            *symbol = format!("{symbol}_{id}");
            renamed.push(symbol.clone());
        }
    }
    (symbols, renamed)
}

fn absent(what: String) -> ReadError {
    io::Error::new(io::ErrorKind::NotFound, what).into()
}

fn find_matrix(folder: &Path) -> Result<PathBuf> {
    let mut paths =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| super::extension(path).as_deref() == Some("mtx"));
    paths.sort();
    // A matrix may be there both compressed and not.
    paths.dedup_by(|compressed, plain| compressed.with_extension("") == *plain);
    match <[_; 1]>::try_from(paths) {
        Ok([matrix]) => Ok(matrix),
        Err(paths) if paths.is_empty() => Err(absent("the folder has no matrix.mtx".into())),
        Err(_) => Err(absent("the folder has several .mtx files: name the one to read".into())),
    }
}

fn sibling(matrix: &Path, stems: &[&str]) -> Result<PathBuf> {
    let name = matrix.file_name().unwrap_or_default().to_string_lossy();
    let prefix = name.rsplit_once("matrix").map_or("", |(prefix, _)| prefix);
    let names =
        stems.iter().flat_map(|stem| ["", ".gz"].map(|gz| format!("{prefix}{stem}.tsv{gz}")));
    let found = names.map(|name| matrix.with_file_name(name)).find(|path| path.is_file());
    found.ok_or_else(|| absent(format!("there is no {prefix}{}.tsv beside the matrix", stems[0])))
}

/// The first three columns of a file that is tab-separated and has no header.
fn read_columns(path: &Path) -> Result<[Vec<String>; 3]> {
    source::with_path(path, |input| {
        let text = source::text(input, None)?;
        let (mut rows, mut columns) = (Rows::new(&text, b'\t', 0, 1), <[Vec<_>; 3]>::default());
        while let Some(row) = rows.next()? {
            columns.iter_mut().enumerate().for_each(|(c, cells)| cells.push(row.get(c).to_owned()));
        }
        Ok(columns)
    })
}

/// A matrix can be gigabytes of text, so unlike a table it is read as a stream.
struct Lines<R> {
    input: R,
    line: usize,
    buffer: Vec<u8>,
}

impl<R: BufRead> Lines<R> {
    fn advance(&mut self) -> io::Result<bool> {
        self.buffer.clear();
        self.line += 1;
        Ok(self.input.read_until(b'\n', &mut self.buffer)? > 0)
    }

    /// The next line that is neither blank nor a comment: two whole numbers and any number.
    fn next_triple(&mut self) -> Result<Option<(usize, usize, f64)>> {
        while self.advance()? {
            if matches!(self.buffer.trim_ascii_start(), [] | [b'%', ..]) {
                continue;
            }
            let triple = whole_number(&self.buffer).and_then(|(first, rest)| {
                let (second, rest) = whole_number(rest)?;
                Some((first, second, fast_float2::parse(rest.trim_ascii()).ok()?))
            });
            return triple.map(Some).ok_or_else(|| self.malformed("expected three numbers"));
        }
        Ok(None)
    }

    fn malformed(&self, reason: impl std::fmt::Display) -> ReadError {
        Fault::malformed("Matrix Market", reason).on_line(self.line)
    }
}

/// The number that starts the text, and what follows the space after it.
fn whole_number(text: &[u8]) -> Option<(usize, &[u8])> {
    let (text, mut number) = (text.trim_ascii_start(), 0_usize);
    for (at, byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => {
                number = number.checked_mul(10)?.checked_add(usize::from(byte - b'0'))?
            }
            b' ' | b'\t' => return Some((number, &text[at + 1..])),
            _ => break,
        }
    }
    None
}

fn read_matrix(
    mut lines: Lines<impl BufRead>,
    genes: usize,
    cells: usize,
) -> Result<SparseColumns> {
    lines.advance()?;
    let banner = String::from_utf8_lossy(&lines.buffer).to_lowercase();
    let banner: Vec<_> = banner.trim_start_matches('\u{feff}').split_whitespace().collect();
    if !matches!(
        banner[..],
        ["%%matrixmarket", "matrix", "coordinate", "integer" | "real", "general"]
    ) {
        return Err(lines.malformed("expected `%%MatrixMarket matrix coordinate real general`"));
    }
    let (rows, columns, count) = lines.next_triple()?.ok_or(Fault::HeaderOnly)?;
    let transposed = (rows, columns) != (genes, cells);
    if transposed && (rows, columns) != (cells, genes) {
        let sizes = format!("there are {genes} features and {cells} barcodes");
        return Err(lines.malformed(format_args!("it claims {rows} × {columns}, but {sizes}")));
    }
    if !(0.0..=rows as f64 * columns as f64).contains(&count) || count.fract() != 0.0 {
        return Err(lines.malformed(format_args!("{rows} × {columns} cannot hold {count} entries")));
    }
    let (mut matrix, mut found) = (SparseColumns::new(cells, genes, count as usize)?, 0);
    while let Some((row, column, value)) = lines.next_triple()? {
        let (gene, cell) = if transposed { (column, row) } else { (row, column) };
        matrix.push(cell.wrapping_sub(1), gene.wrapping_sub(1), value).map_err(|_| {
            lines.malformed(format_args!("entry ({row}, {column}) is outside {rows} × {columns}"))
        })?;
        found += 1;
    }
    DataError::check_length("entries", count as usize, found)?;
    Ok(matrix)
}
