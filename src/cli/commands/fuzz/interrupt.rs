//! Ctrl-C, or a request to terminate. The run stops, and what it has found is still reported.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};

/// The signal that came, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Holds back both signals until [`release`].
pub fn hold() {
    for signal in [SIGINT, SIGTERM] {
        // If this fails, the signal ends us at once.
        let _ = signal_hook::flag::register_usize(signal, SIGNAL.clone(), signal as usize);
    }
}

/// Fails with the kind `Interrupted` once a signal has come.
pub fn check() -> io::Result<()> {
    match SIGNAL.load(Ordering::Relaxed) {
        0 => Ok(()),
        _ => Err(io::ErrorKind::Interrupted.into()),
    }
}

/// Dies of the signal, if one came, so that a script does not take the run for a whole one.
pub fn release() {
    if let signal @ 1.. = SIGNAL.load(Ordering::Relaxed) {
        let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    }
}
