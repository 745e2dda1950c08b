//! Watching and stopping a long computation.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

/// How much of a computation is done, in units that take about equally long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The units done.
    pub done: u64,
    /// All units.
    pub total: u64,
}

/// A cancel flag and a progress callback, both optional.
///
/// ```
/// use std::sync::atomic::AtomicBool;
///
/// let stop = AtomicBool::new(false);
/// let report = |progress: bma_core::Progress| eprintln!("{}/{}", progress.done, progress.total);
/// let control = bma_core::Control::new().cancel_flag(&stop).on_progress(&report);
/// assert!(!control.is_cancelled());
/// ```
#[derive(Clone, Copy, Default)]
pub struct Control<'a> {
    cancel: Option<&'a AtomicBool>,
    progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

impl<'a> Control<'a> {
    /// Neither watches nor stops.
    pub fn new() -> Self {
        Self::default()
    }

    /// Once this flag is set, the computation ends with an error within a fraction of a second.
    #[must_use]
    pub fn cancel_flag(self, flag: &'a AtomicBool) -> Self {
        Self { cancel: Some(flag), ..self }
    }

    /// Calls this, from any worker thread, as the computation advances.
    #[must_use]
    pub fn on_progress(self, callback: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self { progress: Some(callback), ..self }
    }

    /// The same cancel flag with no callback, for one part of a larger computation.
    #[must_use]
    pub fn silent(self) -> Self {
        Self { progress: None, ..self }
    }

    /// Whether the cancel flag is set.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Calls the progress callback.
    pub fn report(&self, done: u64, total: u64) {
        if let Some(callback) = self.progress {
            callback(Progress { done, total });
        }
    }
}

impl fmt::Debug for Control<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Control").field("cancel", &self.cancel).finish_non_exhaustive()
    }
}
