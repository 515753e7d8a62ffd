//! The result of a check.

use super::call::Received;
use super::defect::{Class, Defect, Unevaluated};
use crate::complete::{Recovery, Repair};
use crate::error::Error;
use crate::json::derived::{as_optional_json, serialize_as, to_line};
use serde::Serialize;

/// What is wrong with one call, if anything.
#[derive(Clone, Debug)]
#[cfg_attr(test, derive(ts_rs::TS), ts(as = "CheckedReport<'static>"))]
pub struct Checked {
    pub(crate) received: Result<Received, Error>,
    /// Whether there were arguments, of a known tool, to check.
    pub(crate) has_arguments: bool,
    pub(crate) findings: CallFindings,
    /// Whether coercion was asked for.
    pub(crate) coerces: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct CallFindings {
    /// In blocking order.
    pub(crate) defects: Vec<Defect>,
    pub(crate) unevaluated: Vec<Unevaluated>,
}

impl CallFindings {
    pub(crate) fn passed(&self) -> bool {
        self.defects.is_empty() && self.unevaluated.is_empty()
    }
}

impl Checked {
    /// Whether the call has no defect, and every rule could be evaluated.
    pub fn passed(&self) -> bool {
        self.findings.passed()
    }

    /// The earliest class that has a defect.
    pub fn primary(&self) -> Option<Class> {
        self.defects().first().map(|defect| defect.class)
    }

    /// The defects, in blocking order. Only the first 100 of the schema's are listed.
    pub fn defects(&self) -> &[Defect] {
        &self.findings.defects
    }

    /// The rules that could not be evaluated.
    pub fn unevaluated(&self) -> &[Unevaluated] {
        &self.findings.unevaluated
    }

    /// The recovery of the call's text.
    ///
    /// # Errors
    /// If no value could be read.
    pub fn recovery(&self) -> Result<&Recovery, &Error> {
        self.received.as_ref().map(|received| &received.recovery)
    }

    /// The arguments that were checked, as JSON with no envelope, if there were any. With
    /// [`Options::coerce`](crate::Options::coerce), these are what to run, and not the call's text.
    pub fn arguments(&self) -> Option<String> {
        self.received.as_ref().ok().filter(|_| self.has_arguments).map(Received::arguments)
    }

    /// The values that were coerced, with paths into the arguments.
    pub fn coerced(&self) -> Vec<Repair> {
        self.received.as_ref().map(Received::coerced).unwrap_or_default()
    }

    /// The result as one line of JSON. With coercion it has `coerced` and `arguments` too.
    pub fn report(&self) -> String {
        to_line(self)
    }
}

/// What a check found.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Findings<'a> {
    /// The earliest class that has a defect.
    primary: Option<Class>,
    defects: &'a [Defect],
    unevaluated: &'a [Unevaluated],
    /// The call has no defect, and every rule could be evaluated.
    passed: bool,
}

serialize_as!(CallFindings, Findings);

impl<'a> From<&'a CallFindings> for Findings<'a> {
    fn from(findings: &'a CallFindings) -> Self {
        let CallFindings { defects, unevaluated } = findings;
        let primary = defects.first().map(|first| first.class);
        Self { primary, defects, unevaluated, passed: findings.passed() }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct CheckedReport<'a> {
    #[serde(flatten)]
    findings: Findings<'a>,
    /// With the option `coerce`, the values that were converted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    coerced: Option<Vec<Repair>>,
    /// With the option `coerce`, the converted arguments: run these, and not the call as it came.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_optional_json")]
    #[cfg_attr(test, ts(optional, type = "Json"))]
    arguments: Option<String>,
}

serialize_as!(Checked, CheckedReport);

impl<'a> From<&'a Checked> for CheckedReport<'a> {
    fn from(checked: &'a Checked) -> Self {
        Self {
            findings: (&checked.findings).into(),
            coerced: checked.coerces.then(|| checked.coerced()),
            arguments: checked.coerces.then(|| checked.arguments().unwrap_or("null".into())),
        }
    }
}
