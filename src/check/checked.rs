//! The result of a check.

use super::call::Received;
use super::defect::{Class, Defect, Unevaluated};
use crate::complete::{Recovery, Repair};
use crate::error::Error;
use crate::json::{Object, Raw, ToJson, object};

/// What is wrong with one call, if anything.
#[derive(Clone, Debug)]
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

    pub(crate) fn put_members(&self, members: &mut Object<'_>) {
        members
            .put("primary", self.defects.first().map(|first| first.class))
            .put("defects", &self.defects)
            .put("unevaluated", &self.unevaluated)
            .put("passed", self.passed());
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
        let report = object(|members| {
            self.put_members(members);
            if self.coerces {
                members.put("arguments", Raw(self.arguments().as_deref().unwrap_or("null")));
            }
        });
        report.to_json()
    }

    pub(crate) fn put_members(&self, members: &mut Object<'_>) {
        self.findings.put_members(members);
        members.put_some("coerced", self.coerces.then(|| self.coerced()));
    }
}
