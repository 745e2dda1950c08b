//! AnnData files.

use hdf5_pure::{File, Group};

use super::facts::Facts;
use super::hdf5::{members, no_layer, read_dense, read_sparse, text};
use crate::io::budget::Budget;
use crate::io::error::{Fault, Result};
use crate::io::expression::raw::{Field, Raw};
use crate::io::{Role, Schema, TableReader};

pub(super) fn read(
    file: &File,
    layer: Option<&str>,
    options: &TableReader,
    budget: &mut Budget,
) -> Result<Raw> {
    let (matrix, var) = locate(file, layer)?;
    let (samples, cell_count) = frame(file, "obs", "obs", options, budget)?;
    let (genes, gene_count) = frame(file, var, "var", options, budget)?;
    let shape = [cell_count, gene_count];
    let columns = if let Ok(dense) = file.dataset(&matrix) {
        read_dense(&dense, shape, true, budget)?
    } else {
        let (matrix, attributes) =
            file.group(&matrix).and_then(|group| Ok((group.clone(), group.attrs()?)))?;
        let by_cell = match attributes.get("encoding-type").and_then(|kind| kind.as_str()) {
            Some("csr_matrix") => true,
            Some("csc_matrix") => false,
            _ => return Err(Fault::malformed("h5ad", "the matrix is not dense, CSR or CSC").into()),
        };
        let claimed = attributes.get("shape").and_then(|shape| shape.to_u64s()).unwrap_or_default();
        read_sparse(&matrix, &claimed, shape, by_cell, budget)?
    };
    let mut raw = Raw::new(Schema { format: "h5ad", ..Schema::default() }, columns, cell_count);
    (raw.genes, raw.samples) = (genes, samples);
    Ok(raw)
}

/// The paths of the matrix and of the table of its genes.
fn locate(file: &File, layer: Option<&str>) -> Result<(String, &'static str)> {
    let (has_matrix, mut available) =
        (|path| members(file, path).iter().any(|name| name == "X"), members(file, "layers"));
    match layer.unwrap_or("X") {
        name if available.iter().any(|layer| layer == name) => {
            Ok((format!("layers/{name}"), "var"))
        }
        "X" if has_matrix("/") => Ok(("X".into(), "var")),
        "raw" if has_matrix("raw") => Ok(("raw/X".into(), "raw/var")),
        name => {
            available.extend(has_matrix("/").then(|| "X".into()));
            available.extend(has_matrix("raw").then(|| "raw".into()));
            no_layer(name, available)
        }
    }
}

/// A data frame's columns, its index first, and its number of rows.
fn frame(
    file: &File,
    path: &str,
    kind: &'static str,
    options: &TableReader,
    budget: &mut Budget,
) -> Result<(Vec<Field>, usize)> {
    let group = file.group(path)?;
    let index =
        group.attrs()?.get("_index").and_then(|name| name.as_str()).unwrap_or("_index").to_owned();
    let mut names = members(file, path);
    names.retain(|name| name != "__categories");
    names.sort_by_key(|name| (*name != index, name.clone()));
    let codes = |name: &str| {
        group
            .dataset(name)
            .or_else(|_| group.dataset(&format!("{name}/codes")))
            .or_else(|_| group.dataset(&format!("{name}/values")))
    };
    let count = super::hdf5::length(&codes(&index)?)?;
    let mut fields = Facts {
        kind,
        names,
        index: Some(index),
        load: &|name, budget| column(&group, name, budget),
    }
    .fields(count, options, budget)?;
    for field in fields.iter_mut().filter(|field| field.role == Role::Covariate) {
        field.role =
            if categories(&group, &field.name).is_some() { Role::Category } else { field.role };
    }
    Ok((fields, count))
}

/// Where the codes of a categorical column are, and its categories. AnnData 0.7 keeps those apart.
fn categories(frame: &Group, name: &str) -> Option<[String; 2]> {
    let layouts = [
        [format!("{name}/codes"), format!("{name}/categories")],
        [name.into(), format!("__categories/{name}")],
    ];
    layouts
        .into_iter()
        .find(|[_, labels]| frame.dataset(labels).is_ok() || frame.group(labels).is_ok())
}

/// A plain, categorical or nullable column, with nothing where a value is missing.
fn column(frame: &Group, name: &str, budget: &mut Budget) -> Result<Vec<String>> {
    if let Some([codes, labels]) = categories(frame, name) {
        let (labels, codes) = (column(frame, &labels, budget)?, frame.dataset(&codes)?);
        budget.charge(super::hdf5::length(&codes)?.saturating_mul(64))?;
        return Ok(codes
            .read_i64()?
            .into_iter()
            .map(|code| labels.get(code as usize).cloned().unwrap_or_default())
            .collect());
    }
    if let Ok(plain) = frame.dataset(name) {
        return text(&plain, budget);
    }
    let [values, mask] =
        ["values", "mask"].map(|part| text(&frame.dataset(&format!("{name}/{part}"))?, budget));
    Ok(values?
        .into_iter()
        .zip(mask?)
        .map(|(value, is_missing)| if is_missing == "0" { value } else { String::new() })
        .collect())
}
