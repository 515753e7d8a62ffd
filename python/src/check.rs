//! The checker, which `_check.py` wraps.

use crate::convert::{bytes, value};
use crate::error::{RulesError, bad_schema, bad_value};
use crate::interrupt::{sized, with_text};
use crate::options::{named, options};
use crate::recovery::Recovery;
use json_suture::check::{self, Rules};
use json_suture::{Options, stream};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

#[pyclass(frozen, module = "json_suture._native")]
pub struct Checker(pub check::Checker);

/// The call that a decoder's update is about, from the update as JSON.
pub fn streamed(update: &Bound<'_, PyAny>) -> PyResult<stream::Call> {
    stream::Call::from_report(&String::from_utf8_lossy(&bytes(update)?), &Options::new())
        .ok_or_else(|| PyTypeError::new_err("expected a call, not another kind of update"))
}

#[pymethods]
impl Checker {
    #[new]
    fn new(
        schema: Option<&Bound<'_, PyAny>>,
        tool: Option<&str>,
        rules: Option<&Bound<'_, PyAny>>,
        formats: &str,
        max_values: Option<usize>,
        options: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let options = self::options(schema, tool, Some(options))?;
        let mut checker = check::Checker::with_options(options)
            .map_err(bad_schema)?
            .formats(named(formats)?)
            .max_values(max_values.unwrap_or(check::Checker::DEFAULT_MAX_VALUES));
        if let Some(rules) = rules {
            let rules = Rules::parse(bytes(rules)?);
            checker = checker.rules(rules.map_err(|error| RulesError::new_err(error.to_string()))?);
        }
        Ok(Self(checker))
    }

    /// A copy with other facts, and nothing compiled again.
    fn with_facts(&self, facts: &str) -> PyResult<Self> {
        let refuse = |error| bad_value(format!("facts must be a JSON object: {error}"));
        Ok(Self(self.0.clone().facts(serde_json::from_str(facts).map_err(refuse)?)))
    }

    fn check<'py>(
        &self,
        text: &Bound<'py, PyAny>,
        is_update: bool,
    ) -> PyResult<(Bound<'py, PyAny>, Option<Recovery>)> {
        let checked = if is_update {
            let (checker, call) = (self.0.clone(), streamed(text)?);
            sized(text.py(), call.text.len(), move || checker.check_streamed(&call))?
        } else {
            with_text(text, &self.0, |checker, input| checker.check(input))?
        };
        let recovery = checked.recovery().ok().cloned().map(Recovery::from);
        Ok((value(text.py(), &checked.report())?, recovery))
    }
}
