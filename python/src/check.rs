//! The checker, which `_check.py` wraps.

use crate::convert::{bytes, value};
use crate::error::{RulesError, bad_schema, bad_value};
use crate::interrupt::{sized, with_text};
use crate::memory;
use crate::options::{configure, options};
use crate::recovery::Recovery;
use json_suture::check::{self, Rules};
use json_suture::settings::Configure;
use json_suture::{Options, stream};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// A checker, and its `max_values`.
#[pyclass(frozen, module = "json_suture._native")]
pub struct Checker(pub check::Checker, pub usize);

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
        keywords: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let options = options(schema, tool, Some(keywords), check::Checker::NAMES)?;
        let checker = check::Checker::with_options(options).map_err(bad_schema)?;
        let mut checker = configure(checker, keywords, Options::NAMES)?;
        if let Some(rules) = rules {
            let rules = bytes(rules)?;
            memory::for_values(&rules)?;
            let rules = Rules::parse(rules);
            checker = checker.rules(rules.map_err(|error| RulesError::new_err(error.to_string()))?);
        }
        let given = keywords.get_item("max_values")?.and_then(|count| count.extract().ok());
        Ok(Self(checker, given.unwrap_or(check::Checker::DEFAULT_MAX_VALUES)))
    }

    /// A copy with other facts, and nothing compiled again.
    fn with_facts(&self, facts: &str) -> PyResult<Self> {
        memory::for_values(facts.as_bytes())?;
        let refuse = |error| bad_value(format!("facts must be a JSON object: {error}"));
        Ok(Self(self.0.clone().facts(serde_json::from_str(facts).map_err(refuse)?), self.1))
    }

    fn check<'py>(
        &self,
        text: &Bound<'py, PyAny>,
        is_update: bool,
    ) -> PyResult<(Bound<'py, PyAny>, Option<Recovery>)> {
        memory::for_call(&bytes(text)?, self.1)?;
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
