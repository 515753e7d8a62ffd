//! The checker, which `_check.py` wraps.

use crate::convert::{bytes, sized, value};
use crate::error::{RulesError, bad_schema, bad_value};
use crate::options::options;
use crate::recovery::Recovery;
use crate::schema;
use json_suture::check::{self, Rules};
use pyo3::prelude::*;
use pyo3::types::PyDict;

#[pyclass(frozen, module = "json_suture._native")]
pub struct Checker(pub check::Checker);

#[pymethods]
impl Checker {
    #[new]
    fn new(
        schema: Option<&Bound<'_, PyAny>>,
        tool: Option<&str>,
        rules: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let mut checker = check::Checker::new();
        if let Some(schema) = schema::chosen(schema, tool)? {
            checker = checker.schema(schema).map_err(bad_schema)?;
        }
        if let Some(rules) = rules {
            let rules = Rules::parse(bytes(rules)?);
            checker = checker.rules(rules.map_err(|error| RulesError::new_err(error.to_string()))?);
        }
        Ok(Self(checker))
    }

    /// A copy for one call, with nothing compiled again.
    fn for_call(
        &self,
        tool: Option<&str>,
        facts: Option<&str>,
        options: &Bound<'_, PyDict>,
    ) -> PyResult<Self> {
        let mut checker = self.0.clone().options(self::options(None, None, Some(options))?);
        if let Some(name) = tool {
            checker = checker.tool(name).map_err(bad_schema)?;
        }
        if let Some(facts) = facts {
            let refuse = |error| bad_value(format!("facts must be a JSON object: {error}"));
            checker = checker.facts(serde_json::from_str(facts).map_err(refuse)?);
        }
        Ok(Self(checker))
    }

    fn check<'py>(
        &self,
        text: &Bound<'py, PyAny>,
    ) -> PyResult<(Bound<'py, PyAny>, Option<Recovery>)> {
        let input = bytes(text)?;
        let checked = sized(text.py(), input.len(), || self.0.check(&input));
        let recovery = checked.recovery().ok().cloned().map(Recovery::from);
        Ok((value(text.py(), &checked.report())?, recovery))
    }
}
