//! The keyword arguments that several functions share.

use crate::error::bad_value;
use crate::schema;
use json_suture::{NameError, Options};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::str::FromStr;

/// One of the library's enums, from its name.
pub fn named<T: FromStr<Err = NameError>>(name: &str) -> PyResult<T> {
    name.parse().map_err(bad_value)
}

/// Folds keyword arguments into `settings`. `set` gives `None` for a name that it does not know.
pub fn fold<T>(
    mut settings: T,
    keywords: Option<&Bound<'_, PyDict>>,
    mut set: impl FnMut(T, &str, &Bound<'_, PyAny>) -> PyResult<Option<T>>,
) -> PyResult<T> {
    for (name, value) in keywords.into_iter().flatten() {
        let (py, name) = (name.py(), name.extract::<&str>()?);
        let unknown = || PyTypeError::new_err(format!("unexpected keyword argument '{name}'"));
        let blame = |error: PyErr| {
            PyErr::from_type(error.get_type(py), format!("argument '{name}': {}", error.value(py)))
        };
        settings = set(settings, name, &value).map_err(blame)?.ok_or_else(unknown)?;
    }
    Ok(settings)
}

#[inline]
pub fn options(
    schema: Option<&Bound<'_, PyAny>>,
    tool: Option<&str>,
    keywords: Option<&Bound<'_, PyDict>>,
) -> PyResult<Options> {
    let options = keywords.map_or_else(|| Ok(Options::new()), from_keywords)?;
    Ok(match schema::chosen(schema, tool)? {
        Some(schema) => options.schema(schema),
        None => options,
    })
}

fn from_keywords(keywords: &Bound<'_, PyDict>) -> PyResult<Options> {
    // Applied last, since `strict` resets every family.
    let mut refused = Vec::new();
    let options = fold(Options::new(), Some(keywords), |options, name, value| {
        Ok(Some(match name {
            "cut" => options.cut(named(value.extract()?)?),
            "ended" => options.ended(value.extract()?),
            "strict" => options.strict(value.extract()?),
            "use_defaults" => options.use_defaults(value.extract()?),
            "coerce" => options.coerce(value.extract()?),
            "proposals" => options.proposals(value.extract()?),
            "max_depth" => options.max_depth(value.extract()?),
            "max_size" => options.max_size(value.extract()?),
            "ignore_final_newline" => options.ignore_final_newline(value.extract()?),
            "refuse" => {
                for family in value.extract::<Vec<String>>()? {
                    refused.push(named(&family)?);
                }
                options
            }
            _ => return Ok(None),
        }))
    })?;
    Ok(refused.into_iter().fold(options, |options, family| options.refuse(family, true)))
}
