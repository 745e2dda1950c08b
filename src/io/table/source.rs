//! From a path or a stream of bytes to a stream of text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::io::TableReader;
use crate::io::error::{Fault, Result};

const UNPACK: &str = "unpack it first, or use gzip";
const EXPORT: &str = "export the table as CSV";
/// Formats that people bring and that are not read: their first bytes, their name and the way out.
const FOREIGN: [(&[u8], &str, &str); 13] = [
    (b"\x28\xb5\x2f\xfd", "a zstd archive", UNPACK),
    (b"BZh91AY", "a bzip2 archive", UNPACK),
    (b"\xfd7zXZ", "an xz archive", UNPACK),
    (b"7z\xbc\xaf", "a 7z archive", UNPACK),
    (b"\xd0\xcf\x11\xe0", "an old Excel workbook (xls)", "save it as xlsx or CSV"),
    (b"X\n\0\0\0", "an R object (rds)", "export it with write.csv, or as h5ad"),
    (b"RDX3\n", "an R workspace", "export the matrix with write.csv"),
    (b"PAR1\x15", "a Parquet file", EXPORT),
    (b"ARROW1\0", "a Feather file", EXPORT),
    (b"\x93NUMPY", "a NumPy array", "export it as CSV, with the genes' names"),
    (b"<?xml", "XML, such as GraphML", EXPORT),
    (
        b"%%MatrixMarket",
        "Matrix Market",
        "name it matrix.mtx, beside features.tsv and barcodes.tsv",
    ),
    (
        b"\x89HDF",
        "HDF5",
        "only expression is read from it, in an uncompressed .h5ad, .h5 or .loom file",
    ),
];

/// Runs a reader on a file, or on standard input for `-`, and names the file in its errors.
pub(in crate::io) fn with_path<T>(
    path: &Path,
    read: impl FnOnce(&mut dyn BufRead) -> Result<T>,
) -> Result<T> {
    let open_and_read = || {
        if crate::io::is_standard_stream(path) {
            return read(&mut io::stdin().lock());
        }
        read(&mut BufReader::with_capacity(1 << 16, File::open(path)?))
    };
    open_and_read().map_err(|error| error.in_file(path))
}

/// The first bytes of a stream, and the whole stream again.
pub(in crate::io) fn peek<'a>(
    mut input: impl Read + 'a,
    count: u64,
) -> Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut start = Vec::new();
    input.by_ref().take(count).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

/// The bytes of the input, through gzip if they start as gzip does.
pub(in crate::io) fn decompressed(input: &mut dyn BufRead) -> Result<Box<dyn Read + '_>> {
    let (start, whole) = peek(input, 2)?;
    let buffered = |whole| BufReader::with_capacity(1 << 16, whole);
    Ok(if start == b"\x1f\x8b" {
        Box::new(Gzip(MultiGzDecoder::new(buffered(whole))))
    } else {
        whole
    })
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
pub(in crate::io) fn text<'a>(
    input: &'a mut dyn BufRead,
    options: &TableReader,
) -> Result<Box<dyn Read + 'a>> {
    let (start, bytes) = peek(decompressed(input)?, 512)?;
    let tar = start
        .get(257..263)
        .filter(|mark| mark.starts_with(b"ustar"))
        .map(|_| ("a tar archive", "unpack it first"));
    let foreign = FOREIGN.iter().find(|it| start.starts_with(it.0)).map(|it| (it.1, it.2));
    if let Some((format, remedy)) = foreign.or(tar) {
        return Err(Fault::Foreign { format: format.into(), remedy }.into());
    }
    if start.starts_with(b"PK\x03\x04") {
        #[cfg(feature = "xlsx")]
        return Ok(Box::new(Cursor::new(super::workbook::sheet_as_text(bytes, options)?)));
        #[cfg(not(feature = "xlsx"))]
        return Err(Fault::FeatureOff("xlsx").into());
    }
    if options.sheet.is_some() {
        return Err(Fault::Inapplicable { option: "a sheet", input: "text" }.into());
    }
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}
