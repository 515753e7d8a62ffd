//! The library's errors as the exceptions in `_errors.py`.

use crate::memory;
use crate::recovery::Recovery;
use json_suture::{Error, ErrorKind};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::fmt::Display;

pyo3::import_exception!(json_suture._errors, RepairError);
pyo3::import_exception!(json_suture._errors, RulesError);
pyo3::import_exception!(json_suture._errors, SchemaError);
pyo3::import_exception!(json_suture._errors, StatusError);

pub fn failed(error: Error) -> PyErr {
    match error.kind() {
        ErrorKind::Status => refused(&error, error.recovery()),
        kind => RepairError::new_err((error.to_string(), kind.as_str(), error.offset())),
    }
}

pub fn refused(error: &Error, recovery: Option<&json_suture::Recovery>) -> PyErr {
    // Without room for a copy, the exception goes without it.
    let recovery =
        recovery.filter(|one| memory::for_copies(one.json().as_bytes()).is_ok()).cloned();
    StatusError::new_err((error.to_string(), recovery.map(Recovery::from)))
}

pub fn bad_schema(error: json_suture::SchemaError) -> PyErr {
    SchemaError::new_err(error.to_string())
}

pub fn bad_value(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}
