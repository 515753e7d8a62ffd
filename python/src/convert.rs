//! Text from Python, and values to it.

use crate::objects;
use json_suture::build::Source;
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyMemoryView, PyString};
use std::borrow::Cow;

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

/// As [`bytes`], if they need no copy and `text` is of no subclass, which takes a call to rule out.
#[inline(always)]
pub fn plain_bytes<'a>(text: &'a Bound<'_, PyAny>) -> Option<&'a [u8]> {
    if text.is_exact_instance_of::<PyString>() {
        text.cast_exact::<PyString>().ok()?.to_str().ok().map(str::as_bytes)
    } else {
        text.cast_exact::<PyBytes>().ok().map(|bytes| bytes.as_bytes())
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
    match objects::build(py, Source::json(json)) {
        Some(value) => Ok(value),
        None => import!(py, "_convert", "slow_value")?.call1((string(py, json)?,)),
    }
}
