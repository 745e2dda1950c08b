//! What h5ad, loom and 10x's own HDF5 share. A matrix is read in windows, and so never held twice.

use std::path::Path;

use hdf5_pure::{DType, Dataset, File, Group};

use crate::expression::{Column, DataError, SparseColumns, check_shape};
use crate::io::TableReader;
use crate::io::budget::Budget;
use crate::io::error::{Fault, Result};
use crate::io::expression::raw::Raw;

/// Values read at a time.
const WINDOW: u64 = 1 << 20;
/// Compressed or unwritten chunks let a small file claim any size. This many values take 120 GB.
const MAX_VALUES: u64 = 10_000_000_000;

impl From<hdf5_pure::Error> for Fault {
    fn from(error: hdf5_pure::Error) -> Self {
        let foreign = |format: &str, remedy| Self::Foreign { format: format.into(), remedy };
        match error.to_string() {
            text if text.contains("unsupported filter") => foreign(
                "HDF5 compressed by a plug-in, such as zstd or blosc",
                "save it with gzip compression, or none",
            ),
            text if text.contains("2-byte floating-point") => {
                foreign("HDF5 with 16-bit floats", "save it as float32")
            }
            text => Self::malformed("HDF5", text),
        }
    }
}

/// Tells the formats apart by what they hold.
pub(in crate::io) fn read(path: &Path, layer: Option<&str>, options: &TableReader) -> Result<Raw> {
    std::fs::metadata(path)?;
    let (file, mut budget) = (File::open_streaming(path)?, Budget::new(options.memory_budget));
    let (root, foreign) = (members(&file, "/"), |format: &str, remedy| {
        Err(Fault::Foreign { format: format.into(), remedy }.into())
    });
    let has = |name: &str| root.iter().any(|member| member == name);
    let tenx: Vec<_> =
        root.iter().filter(|group| file.dataset(&format!("{group}/barcodes")).is_ok()).collect();
    match tenx[..] {
        _ if has("mod") => foreign("MuData", "save its RNA modality with write_h5ad"),
        _ if has("obs") && file.group("obs").is_err() => {
            foreign("h5ad from before AnnData 0.7", "open it with anndata and save it again")
        }
        _ if has("obs") => super::h5ad::read(&file, layer, options, &mut budget),
        _ if has("row_attrs") => super::loom::read(&file, layer, options, &mut budget),
        [_] if layer.is_some() => {
            Err(Fault::Inapplicable { option: "a layer", input: "10x data" }.into())
        }
        [group] => super::tenx_h5::read(&file.group(group)?, options, &mut budget),
        _ => foreign("HDF5 other than h5ad, loom or one genome of 10x", "convert it to h5ad"),
    }
}

pub(super) fn members(file: &File, path: &str) -> Vec<String> {
    file.group(path)
        .and_then(|group| Ok([group.datasets()?, group.groups()?].concat()))
        .unwrap_or_default()
}

pub(super) fn no_layer<T>(name: &str, mut available: Vec<String>) -> Result<T> {
    available.sort();
    Err(Fault::NotFound { what: "layer", name: name.into(), available }.into())
}

pub(super) fn length(array: &Dataset) -> Result<usize> {
    match array.shape()?[..] {
        [length] => Ok(length as usize),
        _ => Err(Fault::malformed("HDF5", "expected an array of one dimension").into()),
    }
}

/// An array of words or numbers, as text.
pub(super) fn text(array: &Dataset, budget: &mut Budget) -> Result<Vec<String>> {
    budget.charge(length(array)?.saturating_mul(64))?;
    Ok(match array.dtype()? {
        DType::String | DType::VariableLengthString => array.read_string()?,
        DType::F32 => array.read_f32()?.iter().map(ToString::to_string).collect(),
        DType::F64 => array.read_f64()?.iter().map(ToString::to_string).collect(),
        _ => array.read_i64()?.iter().map(ToString::to_string).collect(),
    })
}

fn check_size(claimed: &[u64], shape: [usize; 2], count: u64) -> Result<()> {
    check_shape(shape[0] as u64, 1)?;
    if claimed != shape.map(|size| size as u64) {
        return Err(Fault::malformed(
            "HDF5",
            format_args!("the matrix claims {claimed:?}, but its names say {shape:?}"),
        )
        .into());
    }
    let limit = MAX_VALUES.min(claimed[0].saturating_mul(claimed[1]));
    if count > limit {
        Err(DataError::TooLarge { what: "stored values", count, limit }.into())
    } else {
        Ok(())
    }
}

pub(super) fn read_dense(
    matrix: &Dataset,
    [cells, genes]: [usize; 2],
    by_cell: bool,
    budget: &mut Budget,
) -> Result<Vec<Column>> {
    let [rows, width] = if by_cell { [cells, genes] } else { [genes, cells] };
    let mut columns = SparseColumns::new(cells, genes, cells.saturating_mul(genes))?;
    check_size(&matrix.shape()?, [rows, width], (cells * genes) as u64)?;
    // Chunks span hundreds of rows, and each window decompresses all that it touches.
    let step = (8 * WINDOW as usize / width).clamp(1, rows);
    budget.charge(12 * step * width)?;
    for start in (0..rows).step_by(step) {
        let window = matrix.read_f64_rows(start as u64, step.min(rows - start) as u64)?;
        budget.charge(12 * window.iter().filter(|&&value| value != 0.0).count())?;
        for (values, row) in window.chunks(width).zip(start..) {
            let mut entries = values.iter().enumerate();
            entries.try_for_each(|(at, &value)| {
                if by_cell { columns.push(row, at, value) } else { columns.push(at, row, value) }
            })?;
        }
    }
    Ok(columns.finish())
}

/// `claimed` is the numbers of cells and of genes that the matrix says it has.
pub(super) fn read_sparse(
    matrix: &Group,
    claimed: &[u64],
    [cells, genes]: [usize; 2],
    by_cell: bool,
    budget: &mut Budget,
) -> Result<Vec<Column>> {
    let (data, indices, offsets) =
        (matrix.dataset("data")?, matrix.dataset("indices")?, matrix.dataset("indptr")?);
    let count = length(&data)?;
    check_size(claimed, [cells, genes], count as u64)?;
    budget.charge(12 * count)?;
    DataError::check_length("offsets", if by_cell { cells } else { genes } + 1, length(&offsets)?)?;
    DataError::check_length("indices", count, length(&indices)?)?;
    let offsets: Vec<_> = offsets.read_i64()?.into_iter().map(|offset| offset as usize).collect();
    SparseColumns::check_offsets(&offsets, count)?;

    let (mut columns, mut outer) = (SparseColumns::new(cells, genes, count)?, 0);
    for start in (0..count as u64).step_by(WINDOW as usize) {
        let size = WINDOW.min(count as u64 - start);
        let window =
            indices.read_i64_rows(start, size)?.into_iter().zip(data.read_f64_rows(start, size)?);
        for ((inner, value), position) in window.zip(start as usize..) {
            while offsets[outer + 1] <= position {
                outer += 1;
            }
            let (cell, gene) =
                if by_cell { (outer, inner as usize) } else { (inner as usize, outer) };
            columns.push(cell, gene, value)?;
        }
    }
    Ok(columns.finish())
}
