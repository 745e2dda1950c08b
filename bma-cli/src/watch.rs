//! Messages and the progress bar.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use bma::{Control, Progress};
use indicatif::{ProgressBar, ProgressStyle};

use crate::host;

static QUIET: AtomicBool = AtomicBool::new(false);

pub(crate) fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

/// Prints to standard error, which may be closed.
pub(crate) fn complain(message: impl Display) {
    _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

pub(crate) fn say(message: impl Display) {
    match host::current() {
        Some(host) => host.say(message.to_string()),
        None if QUIET.load(Ordering::Relaxed) => {}
        None => complain(message),
    }
}

/// Runs `work` with the cancel flag and, on a terminal, a progress bar.
pub(crate) fn watched<T>(work: impl FnOnce(Control<'_>) -> T) -> T {
    if let Some(host) = host::current() {
        let advance = |progress| host.progress(Some(progress));
        let result = work(Control::new().cancel_flag(host.cancel_flag()).on_progress(&advance));
        host.progress(None);
        return result;
    }
    let template = "{wide_bar} {percent:>3}%  {elapsed} gone, {eta} left";
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = if QUIET.load(Ordering::Relaxed) {
        ProgressBar::hidden()
    } else {
        ProgressBar::no_length()
    };
    let bar = bar.with_style(style);
    let advance = |Progress { done, total }| {
        let first = bar.length().is_none();
        bar.set_length(total);
        bar.set_position(done);
        if first {
            // Work read back from a checkpoint says nothing about the speed.
            bar.reset_eta();
        }
    };
    let result = work(Control::new().cancel_flag(crate::signals::flag()).on_progress(&advance));
    bar.finish_and_clear();
    result
}

/// As [`watched`], and says how long it took to succeed.
pub(crate) fn timed<T, E>(
    done: &str,
    work: impl FnOnce(Control<'_>) -> Result<T, E>,
) -> Result<T, E> {
    let started = Instant::now();
    watched(work)
        .inspect(|_| say(format_args!("{done} in {:.3} s", started.elapsed().as_secs_f64())))
}
