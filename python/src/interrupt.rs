//! Long calls that Ctrl-C can stop.
//!
//! Python handles a signal only on its main thread, between bytecodes. So long work runs on another
//! thread while the caller's looks for signals. Work that is interrupted runs on to its end, and
//! its result is dropped.

use crate::convert::bytes;
use crate::memory;
use pyo3::exceptions::PyRuntimeError;
use pyo3::marker::Ungil;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use std::borrow::Cow;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// Getting the GIL back can take milliseconds, so it is kept for a smaller input than this.
pub const DETACH_SIZE: usize = 256 << 10;
/// A smaller input is done before anyone could interrupt it, and is not worth a thread.
const THREAD_SIZE: usize = 4 << 20;
const POLL: Duration = Duration::from_millis(50);
/// As on a main thread, since checking a call recurses.
const STACK_SIZE: usize = 8 << 20;

/// Runs `work` on another thread, and waits for it without the GIL, or for a signal's exception.
fn wait<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let (done, result) = mpsc::channel();
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || drop(done.send(work())))?;
    py.detach(move || {
        loop {
            match result.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
                result => return result.map_err(|_| PyRuntimeError::new_err("the call panicked")),
            }
        }
    })
}

/// Runs `work`, which owns its input of `size` bytes, in the way that suits that size.
pub fn sized<T: Send + 'static>(
    py: Python<'_>,
    size: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    if size < THREAD_SIZE { Ok(detached(py, size, work)) } else { wait(py, work) }
}

/// Runs `work` on this thread, and without the GIL if its input of `size` bytes is large.
pub fn detached<T: Ungil>(py: Python<'_>, size: usize, work: impl Ungil + FnOnce() -> T) -> T {
    if size < DETACH_SIZE { work() } else { py.detach(work) }
}

/// As [`sized`], for work on the bytes of `text`.
#[inline(always)]
pub fn with_text<S: Clone + Send + Sync + 'static, T: Send + 'static>(
    text: &Bound<'_, PyAny>,
    settings: &S,
    work: impl FnOnce(&S, &[u8]) -> T + Send + 'static,
) -> PyResult<T> {
    let input = bytes(text)?;
    if input.len() < DETACH_SIZE {
        return Ok(work(settings, &input));
    }
    memory::for_copies(&input)?;
    let (size, settings, input) = (input.len(), settings.clone(), keep(text, input)?);
    sized(text.py(), size, move || work(&settings, (*input).as_ref()))
}

/// The bytes in a form that can outlive the call, without a copy.
#[cold]
fn keep(text: &Bound<'_, PyAny>, input: Cow<'_, [u8]>) -> PyResult<Box<dyn AsRef<[u8]> + Send>> {
    Ok(match (input, text.extract::<PyBackedStr>()) {
        (Cow::Owned(copy), _) => Box::new(copy),
        (_, Ok(string)) => Box::new(string),
        _ => Box::new(text.extract::<PyBackedBytes>()?),
    })
}
