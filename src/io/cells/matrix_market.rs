//! Matrix Market files, in every form that scipy writes for real numbers.

use std::io::{BufRead, Read};

use crate::expression::{Column, DataError, SparseColumns};
use crate::io::budget::Budget;
use crate::io::error::{Fault, ReadError, Result};

const LONGEST_LINE: u64 = 1 << 20;

struct Lines<R> {
    input: R,
    line: usize,
    buffer: Vec<u8>,
}

impl<R: BufRead> Lines<R> {
    fn advance(&mut self) -> Result<bool> {
        self.buffer.clear();
        self.line += 1;
        match self.input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.buffer)? as u64 {
            LONGEST_LINE => {
                Err(Fault::LongLine { limit: LONGEST_LINE as usize }.on_line(self.line))
            }
            length => Ok(length > 0),
        }
    }

    /// The next line that is neither blank nor a comment: `count` whole numbers, two at most, and
    /// any number if `has_value`.
    fn next(&mut self, count: usize, has_value: bool) -> Result<Option<([usize; 2], f64)>> {
        while self.advance()? {
            let mut rest = self.buffer.trim_ascii();
            if matches!(rest, [] | [b'%', ..]) {
                continue;
            }
            let mut indices = [0; 2];
            let parsed = indices[..count]
                .iter_mut()
                .try_for_each(|index| whole_number(&mut rest).map(|it| *index = it));
            let value = if has_value {
                fast_float2::parse(rest).ok()
            } else {
                rest.is_empty().then_some(1.0)
            };
            let expected = || {
                self.malformed(format_args!("expected {} numbers", count + usize::from(has_value)))
            };
            return parsed.and(value).map(|value| Some((indices, value))).ok_or_else(expected);
        }
        Ok(None)
    }

    fn malformed(&self, reason: impl std::fmt::Display) -> ReadError {
        Fault::malformed("Matrix Market", reason).on_line(self.line)
    }
}

/// Takes the number that starts the text, and the space after it.
#[inline]
fn whole_number(text: &mut &[u8]) -> Option<usize> {
    let (mut number, mut digits) = (0_usize, 0);
    while let Some(byte @ b'0'..=b'9') = text.get(digits) {
        (number, digits) =
            (number.checked_mul(10)?.checked_add(usize::from(byte - b'0'))?, digits + 1);
    }
    let ends = digits > 0 && text.get(digits).is_none_or(u8::is_ascii_whitespace);
    *text = text[digits..].trim_ascii_start();
    ends.then_some(number)
}

/// A column per gene, whichever side of the matrix has as many as there are genes.
pub(super) fn read(
    input: impl BufRead,
    genes: usize,
    cells: usize,
    budget: &mut Budget,
) -> Result<Vec<Column>> {
    let mut lines = Lines { input, line: 0, buffer: Vec::new() };
    lines.advance()?;
    let banner = String::from_utf8_lossy(&lines.buffer).to_lowercase();
    let banner: Vec<_> = banner.trim_start_matches('\u{feff}').split_whitespace().collect();
    let [
        "%%matrixmarket",
        "matrix",
        layout @ ("coordinate" | "array"),
        field @ ("real" | "double" | "integer" | "unsigned-integer" | "pattern"),
        symmetry,
    ] = banner[..]
    else {
        return Err(lines.malformed("expected a matrix of real numbers, as in `%%MatrixMarket matrix coordinate real general`"));
    };
    // What an entry off the diagonal is multiplied by to give its mirror image.
    let mirror = match symmetry {
        "general" => None,
        "symmetric" | "hermitian" => Some(1.0),
        "skew-symmetric" => Some(-1.0),
        _ => return Err(lines.malformed("the symmetry is unknown")),
    };
    let is_listed = layout == "coordinate";
    let ([rows, columns], claimed) = lines.next(2, is_listed)?.ok_or(Fault::HeaderOnly)?;
    let transposed = (rows, columns) != (genes, cells);
    if transposed && (rows, columns) != (cells, genes) || mirror.is_some() && rows != columns {
        return Err(lines.malformed(format_args!("it claims {rows} × {columns}, {symmetry}, but there are {genes} features and {cells} barcodes")));
    }
    if is_listed
        && (!(0.0..=rows as f64 * columns as f64).contains(&claimed) || claimed.fract() != 0.0)
    {
        return Err(
            lines.malformed(format_args!("{rows} × {columns} cannot hold {claimed} entries"))
        );
    }
    // An array goes column by column, from the diagonal down if it is symmetric.
    let top = |column: usize| mirror.map_or(1, |sign| column + usize::from(sign < 0.0));
    let mut places =
        (1..=columns).flat_map(|column| (top(column)..=rows).map(move |row| [row, column]));
    let count = if is_listed {
        claimed as usize
    } else {
        (1..=columns).map(|column| rows + 1 - top(column)).sum()
    };
    let (mut matrix, mut found) = (SparseColumns::new(cells, genes, count)?, 0);
    while let Some((listed, value)) =
        lines.next(if is_listed { 2 } else { 0 }, field != "pattern")?
    {
        let [row, column] = if is_listed { listed } else { places.next().unwrap_or_default() };
        let [gene, cell] = if transposed { [column, row] } else { [row, column] }
            .map(|index| index.wrapping_sub(1));
        let mirrored = mirror.filter(|_| row != column);
        let pushed = matrix
            .push(cell, gene, value)
            .and_then(|()| mirrored.map_or(Ok(()), |sign| matrix.push(gene, cell, sign * value)));
        pushed.map_err(|_| {
            lines.malformed(format_args!("entry ({row}, {column}) is outside {rows} × {columns}"))
        })?;
        budget.charge(usize::from(value != 0.0) * if mirrored.is_some() { 24 } else { 12 })?;
        found += 1;
    }
    DataError::check_length("entries", count, found)?;
    Ok(matrix.finish())
}
