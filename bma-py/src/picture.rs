//! Figures.

use std::path::PathBuf;

use bma::plot::{Plot, PlotError};
use pyo3::prelude::*;

use crate::{apart, value_error, write_error};

/// A figure. As the last value of a notebook's cell it shows itself.
#[pyclass(frozen, module = "bma._native")]
pub(crate) struct Picture(pub(crate) Plot);

#[pymethods]
impl Picture {
    /// The text of its SVG.
    #[getter]
    fn svg(&self) -> String {
        self.0.to_svg()
    }

    fn _repr_svg_(&self) -> String {
        self.svg()
    }

    /// Writes a file whose name ends in `.svg` or `.png`.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        apart(py, || self.0.save(path))?.map_err(|error| match error {
            PlotError::Write(error) => write_error(&error),
            error => value_error(error),
        })
    }
}
