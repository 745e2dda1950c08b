//! 10x Genomics folders: a Matrix Market file with its features and barcodes beside it.

use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use crate::expression::Column;
use crate::io::budget::Budget;
use crate::io::error::{ReadError, Result};
use crate::io::expression::raw::{Field, Raw};
use crate::io::table::{Rows, source};
use crate::io::{Role, Schema, TableReader, extension};

pub(in crate::io) fn is_named_by(path: &Path) -> bool {
    path.is_dir() || extension(path).as_deref() == Some("mtx")
}

/// The matrix, the features and the barcodes. `path` is the folder or the matrix. The three names
/// may share a prefix and a suffix, as GEO gives them.
pub(in crate::io) fn files(path: &Path) -> Result<[PathBuf; 3]> {
    let matrix = if path.is_dir() { find_matrix(path)? } else { path.to_owned() };
    std::fs::metadata(&matrix)?;
    let name = matrix.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.rsplit_once(".mtx").map_or(&*name, |(stem, _)| stem);
    let (prefix, suffix) = stem.rsplit_once("matrix").unwrap_or_default();
    let sibling = |words: &[&str]| {
        let names = words.iter().flat_map(|word| {
            [".tsv", ".tsv.gz", ".txt", ".txt.gz"].map(|end| format!("{prefix}{word}{suffix}{end}"))
        });
        let found = names.map(|name| matrix.with_file_name(name)).find(|path| path.is_file());
        found.ok_or_else(|| {
            absent(format!("there is no {prefix}{}{suffix}.tsv beside the matrix", words[0]))
        })
    };
    Ok([matrix.clone(), sibling(&["features", "genes"])?, sibling(&["barcodes"])?])
}

pub(in crate::io) fn read(path: &Path, options: &TableReader) -> Result<Raw> {
    let ([matrix, features, barcodes], mut budget) =
        (files(path)?, Budget::new(options.memory_budget));
    let (features, [barcodes, ..]) =
        (read_columns(&features, &mut budget)?, read_columns(&barcodes, &mut budget)?);
    let columns = source::with_path(&matrix, |input| {
        let input = BufReader::with_capacity(1 << 16, source::decompressed(input)?);
        super::matrix_market::read(input, features[0].len(), barcodes.len(), &mut budget)
    })?;
    Ok(assemble("10x folder", columns, features, barcodes, options))
}

/// From the features' IDs, symbols and types, of which the last two may be empty.
pub(super) fn assemble(
    format: &'static str,
    columns: Vec<Column>,
    features: [Vec<String>; 3],
    barcodes: Vec<String>,
    options: &TableReader,
) -> Raw {
    let mut raw = Raw::new(Schema { format, ..Schema::default() }, columns, barcodes.len());
    let (names, has_symbols) = (
        ["id", "name", "feature_type"].map(String::from),
        features[1].iter().any(|it| !it.is_empty()),
    );
    let roles = [
        if has_symbols { Role::GeneIds } else { Role::GeneNames },
        Role::GeneNames,
        Role::FeatureType,
    ];
    for ((cells, stated), (name, role)) in
        features.into_iter().zip(options.stated(&names, true).0).zip(names.iter().zip(roles))
    {
        raw.genes.extend(
            cells
                .iter()
                .any(|it| !it.is_empty())
                .then(|| Field::new("var", name, stated, Some(role)).with_cells(cells)),
        );
    }
    raw.samples
        .push(Field::new("obs", "barcode", None, Some(Role::SampleNames)).with_cells(barcodes));
    raw
}

fn absent(what: String) -> ReadError {
    io::Error::new(io::ErrorKind::NotFound, what).into()
}

fn find_matrix(folder: &Path) -> Result<PathBuf> {
    let mut paths =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| extension(path).as_deref() == Some("mtx"));
    paths.sort();
    // A matrix may be there both compressed and not.
    paths.dedup_by(|compressed, plain| compressed.with_extension("") == *plain);
    match <[_; 1]>::try_from(paths) {
        Ok([matrix]) => Ok(matrix),
        Err(_) if extension(folder).as_deref() == Some("zarr") => {
            Err(absent("Zarr is not read: save the data with write_h5ad".into()))
        }
        Err(paths) if paths.is_empty() => Err(absent("the folder has no matrix.mtx".into())),
        Err(_) => Err(absent("the folder has several .mtx files: name the one to read".into())),
    }
}

/// The first three columns of a file that is tab-separated and has no header.
fn read_columns(path: &Path, budget: &mut Budget) -> Result<[Vec<String>; 3]> {
    source::with_path(path, |input| {
        let mut rows =
            Rows::new(source::text(input, &TableReader::new())?, b'\t', 1, budget.longest_line());
        let mut columns = <[Vec<_>; 3]>::default();
        while let Some((row, text)) = rows.next()? {
            budget.charge(128 + text.len())?;
            columns.iter_mut().enumerate().for_each(|(c, cells)| cells.push(row.get(c).to_owned()));
        }
        Ok(columns)
    })
}
