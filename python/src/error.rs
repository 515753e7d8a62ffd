//! The library's errors as the exceptions in `_errors.py`.

use json_suture::Error;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::fmt::Display;

pyo3::import_exception!(json_suture._errors, RepairError);
pyo3::import_exception!(json_suture._errors, RulesError);
pyo3::import_exception!(json_suture._errors, SchemaError);
pyo3::import_exception!(json_suture._errors, StatusError);

pub fn failed(error: Error) -> PyErr {
    RepairError::new_err((error.to_string(), error.kind().as_str(), error.offset()))
}

pub fn bad_schema(error: json_suture::SchemaError) -> PyErr {
    SchemaError::new_err(error.to_string())
}

pub fn bad_value(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}
