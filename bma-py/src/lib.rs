//! The native part of the Python package. It runs the command's code on data in memory, so that the two
//! have the same options, defaults and numbers.

mod arrays;
mod call;
mod data;
mod network;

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
    use crate::network::Network;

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

fn value_error(error: impl ToString) -> PyErr {
    pyo3::exceptions::PyValueError::new_err(error.to_string())
}
