//! Stopping on Ctrl-C, on a request to terminate and on a hang-up.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub(crate) fn listen() -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM].into_iter().chain(fatal_hang_up()) {
        signal_hook::flag::register(signal, INTERRUPTED.clone())?;
    }
    thread::spawn(|| {
        while !is_interrupted() {
            thread::sleep(Duration::from_millis(100));
        }
        // Computing and writing stop by themselves. Reading does not, and has nothing to tidy.
        thread::sleep(Duration::from_millis(500));
        exit_interrupted()
    });
    Ok(())
}

/// The hang-up signal, if it would end this process anyway. A handler must not undo `nohup`, so
/// the signal is left alone on systems that do not say whether it is ignored.
fn fatal_hang_up() -> Option<i32> {
    const SIGHUP: i32 = 1;
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    let ignored = u128::from_str_radix(mask.trim(), 16).ok()?;
    (ignored & 1 << (SIGHUP - 1) == 0).then_some(SIGHUP)
}

pub(crate) fn flag() -> &'static AtomicBool {
    &INTERRUPTED
}

pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub(crate) fn exit_interrupted() -> ! {
    crate::watch::complain("interrupted");
    std::process::exit(130)
}
