//! Cell Ranger's HDF5 files, from version 2 on.

use hdf5_pure::Group;

use super::hdf5::{length, read_sparse, text};
use crate::expression::DataError;
use crate::io::TableReader;
use crate::io::budget::Budget;
use crate::io::error::Result;
use crate::io::expression::raw::Raw;

pub(super) fn read(matrix: &Group, options: &TableReader, budget: &mut Budget) -> Result<Raw> {
    let mut column = |name: &str| text(&matrix.dataset(name)?, budget);
    let features = match matrix.group("features") {
        Ok(_) => {
            [column("features/id")?, column("features/name")?, column("features/feature_type")?]
        }
        Err(_) => [column("genes")?, column("gene_names")?, Vec::new()],
    };
    let (barcodes, shape) = (column("barcodes")?, matrix.dataset("shape")?);
    DataError::check_length("sizes", 2, length(&shape)?)?;
    DataError::check_length("symbols", features[0].len(), features[1].len())?;
    let claimed: Vec<u64> = shape.read_i64()?.into_iter().rev().map(|size| size as u64).collect();
    let columns = read_sparse(matrix, &claimed, [barcodes.len(), features[0].len()], true, budget)?;
    Ok(super::tenx::assemble("10x HDF5", columns, features, barcodes, options))
}
