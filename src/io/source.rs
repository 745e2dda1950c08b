//! From a path or a stream of bytes to text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::error::{Fault, Result};

const BUFFER: usize = 1 << 16;
const GZIP: &[u8] = b"\x1f\x8b";
const ZIP: &[u8] = b"PK\x03\x04";

/// Runs a reader on a file, or on standard input for `-`, and names the file in its errors.
pub(super) fn with_path<T>(
    path: &Path,
    read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
) -> Result<T> {
    let open_and_read = || {
        if super::is_standard_stream(path) {
            return read(&mut io::stdin().lock());
        }
        read(&mut BufReader::with_capacity(BUFFER, File::open(path)?))
    };
    open_and_read().map_err(|error| error.in_file(path))
}

/// The bytes of the input, through gzip if they start as gzip does.
pub(super) fn decompressed(input: &mut dyn BufRead) -> Result<Box<dyn Read + '_>> {
    let mut start = Vec::new();
    input.take(GZIP.len() as u64).read_to_end(&mut start)?;
    let compressed = start == GZIP;
    let whole = Cursor::new(start).chain(input);
    Ok(if compressed { Box::new(Gzip(MultiGzDecoder::new(whole))) } else { Box::new(whole) })
}

/// A decoder whose errors say that gzip is the cause.
struct Gzip<R>(MultiGzDecoder<R>);

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            io::Error::new(error.kind(), format!("the gzip data are cut off or damaged ({error})"))
        })
    }
}

/// The text of the input. A workbook's sheet becomes tab-separated text.
pub(super) fn text(input: &mut dyn BufRead, sheet: Option<&str>) -> Result<String> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let mut bytes = Vec::new();
    decoder
        .utf8_passthru(true)
        .strip_bom(true)
        .build(decompressed(input)?)
        .read_to_end(&mut bytes)?;
    if bytes.starts_with(ZIP) {
        return sheet_as_text(bytes, sheet);
    }
    if sheet.is_some() {
        return Err(Fault::Inapplicable { option: "a sheet", input: "text" }.into());
    }
    if bytes.starts_with(b"\x89HDF") {
        let reason = "HDF5 is read only as expression data, from an uncompressed file named *.h5ad";
        return Err(Fault::malformed("text", reason).into());
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Fault::Encoding.on_line(1 + line_ends(valid))
    })
}

/// Counts LF, CR and CR LF.
pub(super) fn line_ends(bytes: &[u8]) -> usize {
    let is_end = |&at: &usize| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(is_end).count()
}

#[cfg(not(feature = "xlsx"))]
fn sheet_as_text(_: Vec<u8>, _: Option<&str>) -> Result<String> {
    Err(Fault::FeatureOff("xlsx").into())
}

/// The named sheet, or else the first visible one that holds anything.
#[cfg(feature = "xlsx")]
fn sheet_as_text(bytes: Vec<u8>, sheet: Option<&str>) -> Result<String> {
    use calamine::{Reader, SheetVisible, Xlsx};

    let malformed = |error| Fault::malformed("xlsx", error);
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(malformed)?;
    let available = workbook.sheet_names();
    let candidates: Vec<String> = match sheet {
        Some(name) if available.iter().any(|other| other == name) => vec![name.into()],
        Some(name) => {
            return Err(Fault::NotFound { what: "sheet", name: name.into(), available }.into());
        }
        None => (workbook.sheets_metadata().iter())
            .filter(|sheet| sheet.visible == SheetVisible::Visible)
            .map(|sheet| sheet.name.clone())
            .collect(),
    };
    for name in candidates {
        let range = workbook.worksheet_range(&name).map_err(malformed)?;
        let Some((first_row, _)) = range.start() else { continue };
        // Blank lines keep the line numbers of messages equal to the sheet's row numbers.
        let mut text = "\n".repeat(first_row as usize);
        for row in range.rows() {
            text += &row.iter().map(cell_as_text).collect::<Vec<_>>().join("\t");
            text.push('\n');
        }
        return Ok(text);
    }
    Err(Fault::Empty.into())
}

#[cfg(feature = "xlsx")]
fn cell_as_text(cell: &calamine::Data) -> String {
    match cell {
        // A date's serial number must not pass for a measurement.
        calamine::Data::DateTime(date) => {
            let (year, month, day, hour, minute, ..) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}")
        }
        calamine::Data::String(text) => super::write::quoted(text, b'\t').into_owned(),
        other => other.to_string(),
    }
}
