//! Text from Python, and values to it.

use crate::memory::{self, LARGE};
use jiter::{PythonParse, StringCacheMode};
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyMemoryView, PyString};
use std::borrow::Cow;

/// A text up to this size is likely one of many calls, whose short values come again as their keys do.
const CALL_SIZE: usize = 1 << 10;

/// The most that one byte of JSON takes as Python's objects, as in `[[[[`.
const OBJECTS: usize = 64;

/// A function or class of the package's Python side, imported once.
macro_rules! import {
    ($py:expr, $module:literal, $name:literal) => {{
        static ITEM: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
        ITEM.import($py, concat!("json_suture.", $module), $name)
    }};
}
pub(crate) use import;

/// The bytes of a `str` or of something like `bytes`.
#[inline]
pub fn bytes<'a>(text: &'a Bound<'_, PyAny>) -> PyResult<Cow<'a, [u8]>> {
    if let Ok(string) = text.cast::<PyString>() {
        string.to_str().map(|text| text.as_bytes().into()).or_else(|_| escaped(string))
    } else if let Ok(bytes) = text.cast::<PyBytes>() {
        Ok(bytes.as_bytes().into())
    } else if text.is_instance_of::<PyByteArray>() || text.is_instance_of::<PyMemoryView>() {
        owned(&text.py().get_type::<PyBytes>().call1((text,))?)
    } else {
        Err(PyTypeError::new_err(format!("expected str or bytes, not {}", text.get_type().name()?)))
    }
}

/// UTF-8 has no surrogates, but JSON has an escape for them. It also rejoins a pair that an SDK
/// has split between two deltas.
#[cold]
fn escaped(text: &Bound<'_, PyString>) -> PyResult<Cow<'static, [u8]>> {
    owned(&text.call_method1("encode", ("utf-8", "backslashreplace"))?)
}

fn owned(bytes: &Bound<'_, PyAny>) -> PyResult<Cow<'static, [u8]>> {
    let (bytes, mut copy) = (bytes.extract::<&[u8]>()?, Vec::new());
    copy.try_reserve_exact(bytes.len()).map_err(|_| PyMemoryError::new_err(()))?;
    copy.extend_from_slice(bytes);
    Ok(copy.into())
}

/// A `str`, or a `MemoryError` where PyO3's own conversion would panic.
pub fn string<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyString>> {
    PyString::from_bytes(py, text.as_bytes())
}

/// Valid JSON as `json.loads` gives it.
pub fn value<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    let slowly = || import!(py, "_convert", "slow_value")?.call1((string(py, json)?,));
    // Out of memory, jiter aborts, where Python's own parser raises.
    if json.len() >= LARGE && !memory::has_room(json.len().saturating_mul(OBJECTS)) {
        return slowly();
    }
    let cache_mode =
        if json.len() <= CALL_SIZE { StringCacheMode::All } else { StringCacheMode::Keys };
    let parse = PythonParse { cache_mode, ..PythonParse::default() };
    // jiter refuses lone surrogates, deep nesting and the longest integers.
    parse.python_parse(py, json.as_bytes()).or_else(|_| slowly())
}
