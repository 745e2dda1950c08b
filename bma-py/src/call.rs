//! Running a command on threads of its own, while Python's waits and listens for Ctrl-C.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bma::Progress;
use bma::io::Annotated;
use bma_cli::{Cause, Host, Made, Problem};
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;

use crate::data::Data;
use crate::network::Network;
use crate::picture::Picture;
use crate::value_error;

const PATIENCE: Duration = Duration::from_millis(100);

enum Event {
    Message(String),
    Made(Made),
    Ended(Result<(), Problem>),
}

/// What the command shares with the thread that waits.
struct Shared {
    data: Vec<(PathBuf, Annotated)>,
    events: Sender<Event>,
    progress: Mutex<Option<Progress>>,
    cancelled: AtomicBool,
}

impl Host for Shared {
    fn say(&self, message: String) {
        _ = self.events.send(Event::Message(message));
    }

    fn progress(&self, progress: Option<Progress>) {
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) = progress;
    }

    fn cancel_flag(&self) -> &AtomicBool {
        &self.cancelled
    }

    fn data(&self, name: &Path) -> Option<&Annotated> {
        self.data.iter().find(|it| it.0 == name).map(|it| &it.1)
    }

    fn take(&self, made: Made) {
        _ = self.events.send(Event::Made(made));
    }
}

/// Stops the work however the waiting ends.
struct Waiting(Arc<Shared>);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.cancelled.store(true, Ordering::Relaxed);
    }
}

pub(crate) fn exception(Problem { message, cause }: Problem) -> PyErr {
    match cause {
        Cause::Input => value_error(message),
        Cause::Memory => PyMemoryError::new_err(message),
        Cause::System(kind) => io::Error::new(kind, message).into(),
    }
}

fn converted(py: Python<'_>, made: Made) -> PyResult<Py<PyAny>> {
    match made {
        Made::Network(network, report) => {
            let json = serde_json::to_string(&report).map_err(value_error)?;
            (Network(*network), report.map(|report| (json, report.to_string()))).into_py_any(py)
        }
        Made::Plot(plot) => Picture(*plot).into_py_any(py),
        Made::Activities(activities) => {
            let scores = activities.scores().col_iter().flat_map(|column| column.iter().copied());
            (activities.samples(), activities.regulators(), PyArray1::from_iter(py, scores))
                .into_py_any(py)
        }
    }
}

/// Runs a command line, in which each name of `data` stands for its value. Gives the network, activities or
/// picture that it made, if any. Each call has new threads, as a forked process has none of the old.
#[pyfunction]
pub(crate) fn call(
    py: Python<'_>,
    words: Vec<OsString>,
    data: Vec<(PathBuf, PyRef<'_, Data>)>,
    say: &Bound<'_, PyAny>,
    show_progress: &Bound<'_, PyAny>,
) -> PyResult<Option<Py<PyAny>>> {
    let data = data.into_iter().map(|(name, data)| (name, data.0.clone())).collect();
    let (events, mut received) = mpsc::channel();
    let host = Arc::new(Shared {
        data,
        events,
        progress: Mutex::default(),
        cancelled: AtomicBool::default(),
    });
    let waiting = Waiting(host.clone());
    let worker = std::thread::Builder::new().spawn(move || {
        let outcome = bma_cli::call(words, host.clone());
        _ = host.events.send(Event::Ended(outcome));
    })?;
    let mut made = None;
    loop {
        let (is_gone, received) = (worker.is_finished(), &mut received);
        match py.detach(move || received.recv_timeout(PATIENCE)) {
            Ok(Event::Message(message)) => _ = say.call1((message,))?,
            Ok(Event::Made(result)) => made = Some(result),
            Ok(Event::Ended(outcome)) => {
                outcome.map_err(exception)?;
                return made.map(|made| converted(py, made)).transpose();
            }
            Err(RecvTimeoutError::Timeout) if !is_gone => {
                let progress = *waiting.0.progress.lock().unwrap_or_else(PoisonError::into_inner);
                progress
                    .iter()
                    .try_for_each(|it| show_progress.call1((it.done, it.total)).map(drop))?;
            }
            Err(_) => {
                return Err(PyRuntimeError::new_err(
                    "bma failed in a way that is a bug of its own",
                ));
            }
        }
        py.check_signals()?;
    }
}
