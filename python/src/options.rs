//! Keyword arguments, which are the library's settings.

use crate::convert::bytes;
use crate::error::bad_value;
use crate::{memory, schema};
use json_suture::settings::{Configure, SettingError};
use json_suture::{NameError, Options};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyInt, PyMapping, PySequence, PyString};
use serde_json::Value;
use std::str::FromStr;

/// One of the library's enums, from its name.
pub fn named<T: FromStr<Err = NameError>>(name: &str) -> PyResult<T> {
    name.parse().map_err(bad_value)
}

/// Gives `target` each of the keywords, but for those that are named in `others`.
pub fn configure<T: Configure>(
    mut target: T,
    keywords: &Bound<'_, PyDict>,
    others: &[&str],
) -> PyResult<T> {
    for (name, value) in keywords {
        let (py, name) = (name.py(), name.extract::<&str>()?);
        if others.contains(&name) {
            continue;
        }
        if !T::NAMES.contains(&name) {
            return Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")));
        }
        let refused = |error| match error {
            SettingError::Value(why) => bad_value(why),
            error => PyTypeError::new_err(error.to_string()),
        };
        let blame = |error: PyErr| {
            PyErr::from_type(error.get_type(py), format!("argument '{name}': {}", error.value(py)))
        };
        let set = setting(&value, 0).and_then(|value| target.set(name, value).map_err(refused));
        target = set.map_err(blame)?;
    }
    Ok(target)
}

/// A keyword's value as JSON, from which the library reads the type that it wants.
fn setting(value: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    // No setting nests deeper than a list of pairs, and a list may hold itself.
    let (is_shallow, inner) = (depth < 2, |item: &Bound<'_, PyAny>| setting(item, depth + 1));
    let text = |text: &Bound<'_, PyAny>| {
        let text = bytes(text)?;
        memory::for_copies(&text)?;
        PyResult::Ok(String::from_utf8_lossy(&text).into_owned())
    };
    Ok(if value.is_none() {
        Value::Null
    } else if value.is_instance_of::<PyString>() || value.is_instance_of::<PyBytes>() {
        text(value)?.into()
    } else if value.is_instance_of::<PyBool>() {
        value.is_truthy()?.into()
    } else if let Ok(number) = value.extract::<u64>() {
        number.into()
    } else if value.is_instance_of::<PyInt>() {
        value.extract::<i64>()?.into()
    } else if is_shallow && let Ok(members) = value.cast::<PyMapping>() {
        let member = |key: Bound<'_, PyAny>| Ok((text(&key)?, inner(&members.get_item(&key)?)?));
        Value::Object(members.keys()?.iter().map(member).collect::<PyResult<_>>()?)
    } else if is_shallow && let Ok(items) = value.cast::<PySequence>() {
        Value::Array(items.try_iter()?.map(|item| inner(&item?)).collect::<PyResult<_>>()?)
    } else if let Ok(flag) = value.extract::<bool>() {
        // NumPy's own.
        flag.into()
    } else {
        return Err(PyTypeError::new_err(format!("unexpected {}", value.get_type().name()?)));
    })
}

/// The options that `keywords` ask for, but for those that are named in `others`.
#[inline]
pub fn options(
    schema: Option<&Bound<'_, PyAny>>,
    tool: Option<&str>,
    keywords: Option<&Bound<'_, PyDict>>,
    others: &[&str],
) -> PyResult<Options> {
    let options = match keywords {
        Some(keywords) => configure(Options::new(), keywords, others)?,
        None => Options::new(),
    };
    Ok(match schema::chosen(schema, tool)? {
        Some(schema) => options.schema(schema),
        None => options,
    })
}
