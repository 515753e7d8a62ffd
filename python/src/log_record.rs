//! `LogRecord`.

use crate::convert::{string, value};
use crate::lazy::Lazy;
use crate::options::named;
use json_suture::logs::{Record, RecordStatus};
use pyo3::prelude::*;
use pyo3::types::PyString;

/// One record of a log.
#[pyclass(frozen, module = "json_suture")]
pub struct LogRecord {
    json: String,
    status: RecordStatus,
    offset: u64,
    unknown: Vec<String>,
    value: Lazy<Py<PyAny>>,
}

impl From<Record> for LogRecord {
    fn from(record: Record) -> Self {
        let Record { json, status, offset, unknown, .. } = record;
        Self { json, status, offset, unknown, value: Lazy::new() }
    }
}

type Fields<'a> = (&'a str, &'static str, u64, &'a [String]);

impl LogRecord {
    fn fields(&self) -> Fields<'_> {
        (&self.json, self.status.as_str(), self.offset, &self.unknown)
    }
}

#[pymethods]
impl LogRecord {
    /// The record as `json.loads` would give it.
    #[getter]
    fn value(&self, py: Python<'_>) -> PyResult<&Py<PyAny>> {
        self.value.get(|| value(py, &self.json).map(Bound::unbind))
    }

    /// The line that `suture logs` prints for it.
    #[getter]
    fn json<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        string(py, &self.json)
    }

    /// `intact`, `repaired`, `guessed`, `partial` or `text`.
    #[getter]
    fn status(&self) -> &'static str {
        self.status.as_str()
    }

    /// Where it starts in the decompressed input.
    #[getter]
    fn offset(&self) -> u64 {
        self.offset
    }

    /// JSON Pointers to the values that were cut or are missing.
    #[getter]
    fn unknown(&self) -> &[String] {
        &self.unknown
    }

    /// For `pickle` and `copy`.
    #[staticmethod]
    fn _restore(json: String, status: &str, offset: u64, unknown: Vec<String>) -> PyResult<Self> {
        Ok(Self { json, status: named(status)?, offset, unknown, value: Lazy::new() })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, Fields<'_>)> {
        Ok((py.get_type::<Self>().getattr("_restore")?, self.fields()))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.fields() == other.fields()
    }

    fn __hash__(&self) -> u64 {
        self.offset
    }

    fn __repr__(&self) -> String {
        format!("<LogRecord {} at byte {}>", self.status, self.offset)
    }
}
