//! Loom files: a dense matrix with a row per gene, and attributes of its rows and columns.

use hdf5_pure::File;

use super::facts::Facts;
use super::hdf5::{members, no_layer, read_dense, text};
use crate::io::budget::Budget;
use crate::io::error::{Fault, Result};
use crate::io::expression::raw::Raw;
use crate::io::table::words::{self, Words};
use crate::io::{Schema, TableReader};

pub(super) fn read(
    file: &File,
    layer: Option<&str>,
    options: &TableReader,
    budget: &mut Budget,
) -> Result<Raw> {
    let matrix = match layer {
        None => file.dataset("matrix")?,
        Some(name) => file
            .dataset(&format!("layers/{name}"))
            .or_else(|_| no_layer(name, members(file, "layers")))?,
    };
    let [genes, cells] = matrix.shape()?[..] else {
        return Err(Fault::malformed("loom", "the matrix does not have two dimensions").into());
    };
    let shape = [cells as usize, genes as usize];
    let mut raw = Raw::new(
        Schema { format: "loom", ..Schema::default() },
        read_dense(&matrix, shape, false, budget)?,
        shape[0],
    );
    let mut fields = |kind, path: &str, headings: [Words; 2], count| {
        let mut names = members(file, path);
        names.sort();
        let index =
            headings.iter().find_map(|words| words.find(&names)).map(|at| names[at].clone());
        let load = |name: &str, budget: &mut Budget| {
            text(&file.dataset(&format!("{path}/{name}"))?, budget)
        };
        Facts { kind, names, index, load: &load }.fields(count, options, budget)
    };
    raw.samples = fields("obs", "col_attrs", [words::SAMPLE, Words("obsnames")], shape[0])?;
    raw.genes = fields("var", "row_attrs", [Words("varnames"), words::GENE], shape[1])?;
    Ok(raw)
}
