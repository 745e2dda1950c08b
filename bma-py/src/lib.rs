//! The native part of the Python package. It runs the command's code on data in memory, so that the two
//! have the same options, defaults and numbers.

mod arrays;
mod call;
mod data;
mod network;
mod picture;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::call::call;
    #[pymodule_export]
    use crate::data::Data;
    #[pymodule_export]
    use crate::network::{Network, scores_in};
    #[pymodule_export]
    use crate::picture::Picture;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command as the whole process.
    #[pyfunction]
    fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
        py.detach(|| bma_cli::main(words))
    }

    /// The long options of a command.
    #[pyfunction]
    fn options_of(command: Vec<String>) -> Vec<String> {
        bma_cli::options_of(&command)
    }
}

/// Works without the GIL, and without starting rayon's global threads, which a forked process would wait for.
fn apart<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(std::io::Error::other)?;
    Ok(py.detach(|| pool.install(work)))
}

fn write_error(error: &bma::io::WriteError) -> PyErr {
    std::io::Error::new(error.cause.kind(), error.to_string()).into()
}

fn value_error(error: impl ToString) -> PyErr {
    pyo3::exceptions::PyValueError::new_err(error.to_string())
}
