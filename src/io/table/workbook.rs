//! A sheet of an xlsx workbook as text.

use std::io::{Cursor, Read};

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};

use crate::io::TableReader;
use crate::io::budget::Budget;
use crate::io::error::{Fault, Result};

/// The named sheet, or else the first visible one that holds anything.
pub(super) fn sheet_as_text(mut input: impl Read, options: &TableReader) -> Result<String> {
    let (mut bytes, mut budget) = (Vec::new(), Budget::new(options.memory_budget));
    while input.by_ref().take(1 << 20).read_to_end(&mut bytes)? > 0 {
        budget.charge(bytes.len().min(1 << 20))?;
    }
    let malformed = |error| match error {
        XlsxError::FileNotFound(_) => Fault::Foreign {
            format: "a zip archive, or a workbook other than xlsx".into(),
            remedy: "unpack it, or save it as xlsx",
        },
        other => Fault::malformed("xlsx", other),
    };
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(malformed)?;
    let (sheets, wanted) = (workbook.sheets_metadata().to_vec(), options.sheet.as_ref());
    for sheet in sheets
        .iter()
        .filter(|it| wanted.map_or(it.visible == SheetVisible::Visible, |name| *name == it.name))
    {
        // Blank lines keep the line numbers of messages equal to the sheet's row numbers.
        let (mut cells, mut rows) =
            (workbook.worksheet_cells_reader(&sheet.name).map_err(malformed)?, Vec::new());
        let (mut first, mut last) = (u32::MAX, 0);
        while let Some(cell) = cells.next_cell().map_err(malformed)? {
            let (text, (row, column)) = (cell_as_text(cell.get_value()), cell.get_position());
            if !text.is_empty() && row < 1 << 20 && column < 1 << 14 {
                budget.charge(96 + 2 * text.len())?;
                rows.resize(rows.len().max(row as usize + 1), Vec::new());
                rows[row as usize].push((column, text));
                (first, last) = (first.min(column), last.max(column));
            }
        }
        let mut text = String::new();
        for row in &rows {
            let mut fields = vec![""; if row.is_empty() { 0 } else { (last - first + 1) as usize }];
            budget.charge(fields.len())?;
            row.iter().for_each(|(column, cell)| fields[(column - first) as usize] = cell);
            text.extend([fields.join("\t").as_str(), "\n"]);
        }
        if !text.is_empty() {
            return Ok(text);
        }
    }
    let available = workbook.sheet_names();
    Err(wanted
        .filter(|&name| !available.contains(name))
        .map_or(Fault::Empty, |name| Fault::NotFound {
            what: "sheet",
            name: name.clone(),
            available,
        })
        .into())
}

fn cell_as_text(cell: &DataRef<'_>) -> String {
    match calamine::Data::from(cell.clone()) {
        // A date's serial number must not pass for a measurement.
        calamine::Data::DateTime(date) => {
            let (year, month, day, hour, minute, ..) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}")
        }
        calamine::Data::String(text) => crate::io::write::quoted(&text, b'\t').into_owned(),
        other => other.to_string(),
    }
}
