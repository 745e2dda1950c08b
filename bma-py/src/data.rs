//! Expression data that stay in Python's memory.

use std::io;

use bma::io::{Annotated, Annotations};
use pyo3::prelude::*;

use crate::arrays::Parts;

/// The names, the facts' headings, those that are categorical, and what gives a fact as text.
#[derive(FromPyObject)]
pub(crate) struct Side(Option<Vec<String>>, Vec<String>, Vec<String>, Py<PyAny>);

impl From<Side> for Annotations {
    fn from(Side(names, headings, categorical, load): Side) -> Self {
        Self::new(names).with_columns(headings, categorical, move |heading| {
            let cells =
                Python::try_attach(|py| load.call1(py, (heading,))?.extract::<Vec<String>>(py));
            Ok(cells.ok_or(io::ErrorKind::Interrupted)??)
        })
    }
}

/// A matrix with what is known of its rows and columns.
#[pyclass(frozen, module = "bma._native")]
pub(crate) struct Data(pub(crate) Annotated);

#[pymethods]
impl Data {
    /// With a row per sample.
    #[staticmethod]
    fn matrix(parts: Parts<'_>, samples: Side, genes: Side) -> PyResult<Self> {
        Ok(Self(Annotated::new(parts.matrix()?, samples.into(), genes.into())))
    }

    /// The numbers of a data frame, both ways round.
    #[staticmethod]
    fn table(
        parts: Parts<'_>,
        transposed: Parts<'_>,
        rows: Side,
        headings: Option<Vec<String>>,
    ) -> PyResult<Self> {
        Ok(Self(Annotated::table([parts.matrix()?, transposed.matrix()?], rows.into(), headings)))
    }
}
