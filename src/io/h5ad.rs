//! AnnData files, read in windows so that the matrix is never held twice.

use std::path::Path;

use hdf5_pure::{Dataset, File, Group};

use super::error::{Fault, Result};
use super::raw::Raw;
use crate::expression::{DataError, SparseColumns, check_shape};

/// Values read at a time.
const WINDOW: u64 = 1 << 20;
/// Compressed or unwritten chunks let a small file claim any size. This many values take 120 GB.
const MAX_VALUES: u64 = 10_000_000_000;

impl From<hdf5_pure::Error> for Fault {
    fn from(error: hdf5_pure::Error) -> Self {
        Self::malformed("h5ad", error)
    }
}

pub(super) fn read(path: &Path, layer: Option<&str>) -> Result<Raw> {
    std::fs::metadata(path)?;
    let file = File::open_streaming(path)?;
    let (matrix, var) = locate(&file, layer)?;
    let (genes, cells) = (index(&file.group(var)?)?, index(&file.group("obs")?)?);
    let shape = [length(&cells)?, length(&genes)?];
    check_shape(shape[0], shape[1])?;
    let columns = match file.dataset(&matrix) {
        Ok(dense) => read_dense(&dense, shape)?,
        Err(_) => read_sparse(&file.group(&matrix)?, shape)?,
    };
    let mut raw = Raw::new(genes.read_string()?, columns.finish(), shape[0] as usize);
    raw.samples = Some(cells.read_string()?);
    Ok(raw)
}

/// The paths of the matrix and of the table of its genes.
fn locate(file: &File, layer: Option<&str>) -> Result<(String, &'static str)> {
    let members = |path| file.group(path).and_then(|g| Ok([g.datasets()?, g.groups()?].concat()));
    let has_matrix = |path| members(path).is_ok_and(|names| names.iter().any(|name| name == "X"));
    let mut available = members("layers").unwrap_or_default();
    match layer.unwrap_or("X") {
        name if available.iter().any(|layer| layer == name) => {
            Ok((format!("layers/{name}"), "var"))
        }
        "X" if has_matrix("/") => Ok(("X".into(), "var")),
        "raw" if has_matrix("raw") => Ok(("raw/X".into(), "raw/var")),
        name => {
            available.extend(has_matrix("/").then(|| "X".into()));
            available.extend(has_matrix("raw").then(|| "raw".into()));
            available.sort();
            Err(Fault::NotFound { what: "layer", name: name.into(), available }.into())
        }
    }
}

/// The row names of a data frame: an array, or the values of a nullable one.
fn index(frame: &Group) -> Result<Dataset> {
    let attributes = frame.attrs()?;
    let name = attributes.get("_index").and_then(|name| name.as_str()).unwrap_or("_index");
    Ok(frame.dataset(name).or_else(|_| frame.group(name)?.dataset("values"))?)
}

fn length(array: &Dataset) -> Result<u64> {
    match array.shape()?[..] {
        [length] => Ok(length),
        _ => Err(Fault::malformed("h5ad", "expected an array of one dimension").into()),
    }
}

fn check_size(claimed: &[u64], shape: [u64; 2], count: u64) -> Result<()> {
    if claimed != shape {
        let [cells, genes] = shape;
        let reason =
            format!("the matrix claims {claimed:?}, but there are {cells} cells and {genes} genes");
        return Err(Fault::malformed("h5ad", reason).into());
    }
    let limit = MAX_VALUES.min(shape[0] * shape[1]);
    if count > limit {
        return Err(DataError::TooLarge { what: "stored values", count, limit }.into());
    }
    Ok(())
}

fn read_dense(matrix: &Dataset, shape: [u64; 2]) -> Result<SparseColumns> {
    let [cells, genes] = shape;
    check_size(&matrix.shape()?, shape, cells * genes)?;
    let mut columns = SparseColumns::new(cells as usize, genes as usize, (cells * genes) as usize)?;
    // Chunks span hundreds of rows, and each window decompresses all that it touches.
    let step = (8 * WINDOW / genes).max(1);
    for start in (0..cells).step_by(step as usize) {
        let window = matrix.read_f64_rows(start, step.min(cells - start))?;
        for (row, cell) in window.chunks(genes as usize).zip(start as usize..) {
            row.iter()
                .enumerate()
                .try_for_each(|(gene, &value)| columns.push(cell, gene, value))?;
        }
    }
    Ok(columns)
}

fn read_sparse(matrix: &Group, shape: [u64; 2]) -> Result<SparseColumns> {
    let attributes = matrix.attrs()?;
    let by_cell = match attributes.get("encoding-type").and_then(|kind| kind.as_str()) {
        Some("csr_matrix") => true,
        Some("csc_matrix") => false,
        _ => return Err(Fault::malformed("h5ad", "the matrix is not dense, CSR or CSC").into()),
    };
    let (data, indices) = (matrix.dataset("data")?, matrix.dataset("indices")?);
    let (offsets, count) = (matrix.dataset("indptr")?, length(&data)?);
    let claimed = attributes.get("shape").and_then(|shape| shape.to_u64s()).unwrap_or_default();
    check_size(&claimed, shape, count)?;
    let [cells, genes] = shape.map(|size| size as usize);
    let outer_count = if by_cell { cells } else { genes };
    DataError::check_length("offsets", outer_count + 1, length(&offsets)? as usize)?;
    DataError::check_length("indices", count as usize, length(&indices)? as usize)?;
    let offsets: Vec<_> = offsets.read_i64()?.into_iter().map(|offset| offset as usize).collect();
    SparseColumns::check_offsets(&offsets, count as usize)?;

    let (mut columns, mut outer) = (SparseColumns::new(cells, genes, count as usize)?, 0);
    for start in (0..count).step_by(WINDOW as usize) {
        let size = WINDOW.min(count - start);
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
    Ok(columns)
}
