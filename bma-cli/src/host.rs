//! A program that runs commands within itself.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bma::infer::Report;
use bma::io::Annotated;
use bma::plot::Plot;
use bma::regulons::Activities;
use bma::{Network, Progress};

/// What stands in for the terminal. Nothing is written to standard output: a result is either
/// [taken](Self::take) or has to be sent to a file.
pub trait Host: Send + Sync {
    /// Shows a message.
    fn say(&self, message: String);

    /// Shows how far the work is. `None` ends a piece of it.
    fn progress(&self, progress: Option<Progress>);

    /// Stops the work when it is set.
    fn cancel_flag(&self) -> &AtomicBool;

    /// The data in memory that this name stands for, if it is no file.
    fn data(&self, name: &Path) -> Option<&Annotated>;

    /// Takes the command's result.
    fn take(&self, made: Made);
}

/// A result that a [`Host`] gets as a value.
#[derive(Debug)]
pub enum Made {
    /// With its report, if it was inferred.
    Network(Box<Network>, Option<Box<Report>>),
    /// The scores in each sample.
    Activities(Activities),
    /// A figure.
    Plot(Box<Plot>),
}

thread_local! {
    /// A command speaks and reads its inputs on one thread, whichever others compute.
    static HOST: RefCell<Option<Arc<dyn Host>>> = const { RefCell::new(None) };
}

pub(crate) fn within<T>(host: Arc<dyn Host>, work: impl FnOnce() -> T) -> T {
    HOST.set(Some(host));
    let result = work();
    HOST.set(None);
    result
}

pub(crate) fn current() -> Option<Arc<dyn Host>> {
    HOST.with_borrow(Clone::clone)
}

pub(crate) fn give(made: Made) {
    if let Some(host) = current() {
        host.take(made);
    }
}
