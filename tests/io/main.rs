//! Files in and out.

mod expression;
mod identifiers;
mod known;
mod lists;
mod meaning_of_lists;
mod memory;
mod odd_samples;
mod output;
mod properties;
mod regression;
mod roles;
mod samples;
mod shared;
mod single_cell;

use std::fmt::{Debug, Display};

use bma::Expression;

/// Asserts a failure whose message holds each of these parts.
#[track_caller]
fn assert_fails<T: Debug>(result: Result<T, impl Display>, parts: &[&str]) {
    let message = result.map_err(|error| error.to_string()).unwrap_err();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} not all in: {message}");
}

/// A file that goes when it is dropped.
fn file(suffix: &str, text: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let file = tempfile::Builder::new().suffix(suffix).tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

/// A table with this header, and a row for each number up to `rows`.
fn table(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, at| text + &row(at) + "\n")
}

fn columns(expression: &Expression) -> Vec<Vec<f64>> {
    (0..expression.genes().len()).map(|gene| expression.values(gene).into_owned()).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}
