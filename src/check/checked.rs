//! The result of a check.

use super::text::{Object, array};
use super::{Class, Defect, Received, Unevaluated};
use crate::scan::Quoted;
use crate::{Error, Recovery};

/// What is wrong with one call, if anything.
#[derive(Clone, Debug)]
pub struct Checked {
    pub(crate) received: Result<Received, Error>,
    /// Whether there were arguments, of a known tool, to check.
    pub(crate) has_arguments: bool,
    pub(crate) findings: Findings,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    /// In blocking order.
    pub(crate) defects: Vec<Defect>,
    pub(crate) unevaluated: Vec<Unevaluated>,
}

impl Findings {
    pub(crate) fn passed(&self) -> bool {
        self.defects.is_empty() && self.unevaluated.is_empty()
    }

    pub(crate) fn write(&self, object: Object) -> Object {
        object
            .or_null("primary", self.defects.first().map(|first| Quoted(first.class.as_str())))
            .json("defects", array(self.defects.iter().map(Defect::report)))
            .json("unevaluated", array(self.unevaluated.iter().map(Unevaluated::report)))
            .json("passed", self.passed())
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

    /// The result as one line of JSON.
    pub fn report(&self) -> String {
        self.findings.write(Object::new()).end()
    }
}
