//! A network that stays in Rust's memory.

use std::path::PathBuf;

use bma::io::{EdgeList, Format, OutputFile};
use bma::regulons::Regulons;
use bma::{Cut, Edge};
use bma_cli::Problem;
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use crate::call::exception;
use crate::{apart, value_error, write_error};

/// Directed edges between named genes, best first.
#[pyclass(frozen, eq, module = "bma._native")]
#[derive(PartialEq)]
pub(crate) struct Network(pub(crate) bma::Network);

fn cut_of(json: &str) -> PyResult<Cut> {
    serde_json::from_str(json).map_err(|error| {
        value_error(error.to_string().split(" at line ").next().unwrap_or_default())
    })
}

#[pymethods]
impl Network {
    /// With no genes.
    #[new]
    fn new() -> Self {
        Self(bma::Network::default())
    }

    /// From what `stored` gave.
    #[staticmethod]
    fn restore(py: Python<'_>, stored: &[u8]) -> PyResult<Self> {
        apart(py, || postcard::from_bytes(stored))?.map(Self).map_err(value_error)
    }

    /// The library's stored form.
    fn stored(&self) -> PyResult<Vec<u8>> {
        postcard::to_allocvec(&self.0).map_err(value_error)
    }

    fn __len__(&self) -> usize {
        self.0.edges().len()
    }

    fn genes(&self) -> &[String] {
        self.0.genes()
    }

    /// The command's columns, with the genes as indices.
    fn columns(&self, py: Python<'_>) -> PyResult<Vec<(&'static str, Py<PyAny>)>> {
        let index: FxHashMap<&str, i64> =
            self.0.genes().iter().map(String::as_str).zip(0..).collect();
        let genes = |end: fn(Edge<'_>) -> &str| {
            PyArray1::from_iter(py, self.0.edges().map(|it| index[end(it)])).into_py_any(py)
        };
        let numbers = |of: fn(Edge<'_>) -> f64| {
            PyArray1::from_iter(py, self.0.edges().map(of)).into_py_any(py)
        };
        let mut all = vec![
            ("regulator", genes(|edge| edge.regulator)?),
            ("target", genes(|edge| edge.target)?),
            ("probability", numbers(|edge| edge.probability)?),
            ("log_odds", numbers(|edge| edge.log_odds)?),
            ("effect", numbers(|edge| edge.effect)?),
        ];
        if self.0.marks_known() {
            all.push((
                "known",
                PyArray1::from_iter(py, self.0.edges().map(|edge| edge.known)).into_py_any(py)?,
            ));
        }
        Ok(all)
    }

    /// Applies the cuts that a JSON object names.
    fn cut(&self, cuts: &str) -> PyResult<Self> {
        self.0.clone().cut(&cut_of(cuts)?).map(Self).map_err(value_error)
    }

    /// Keeps the edges whose byte is not 0.
    fn filter(&self, kept: &[u8]) -> PyResult<Self> {
        if kept.len() != self.__len__() {
            return Err(value_error(format!(
                "expected a flag for each of {} edges, found {}",
                self.__len__(),
                kept.len()
            )));
        }
        let mut kept = kept.iter();
        Ok(Self(self.0.filter(|_| kept.next() != Some(&0))))
    }

    /// Each regulator with its expected number of targets, and its targets.
    fn regulons(&self, cuts: &str) -> PyResult<Vec<(String, f64, Vec<String>)>> {
        let regulons = Regulons::with_cut(&self.0, &cut_of(cuts)?).map_err(value_error)?;
        let all = regulons.iter().map(|it| {
            (
                it.regulator.into(),
                it.expected_targets,
                it.edges.iter().map(|edge| edge.target.into()).collect(),
            )
        });
        Ok(all.collect())
    }

    fn save(&self, py: Python<'_>, path: PathBuf, format: Option<&str>) -> PyResult<()> {
        let format =
            format.map_or(Ok(Format::from_path(&path)), str::parse).map_err(value_error)?;
        let save = || OutputFile::create(path)?.write_with(|output| self.0.write(output, format));
        py.detach(save).map_err(|error| write_error(&error))
    }
}

/// The regulator, target and score of each edge in any tool's file.
#[pyfunction]
pub(crate) fn scores_in(py: Python<'_>, path: PathBuf) -> PyResult<Vec<(String, String, f64)>> {
    let list =
        apart(py, || EdgeList::read(path))?.map_err(|error| exception(Problem::from(error)))?;
    Ok(list.scores().edges().map(|(from, to, score)| (from.into(), to.into(), score)).collect())
}
