//! What a check finds.

use crate::json::derived::{serialize_as, to_line};
use serde::Serialize;

named_enum! {
    /// Which part of a system has to change for a defect to go away. Earlier compares as less.
    #[derive(PartialOrd, Ord)]
    #[cfg_attr(test, ts(rename = "DefectClass"))]
    pub enum Class {
        /// The text is not plain JSON: fix how the request is built.
        Parse = "parse",
        /// The value breaks the tool's contract.
        Schema = "schema",
        /// The value fits the contract, but makes no sense: normalize it.
        Domain = "domain",
        /// The caller may not do this: a matter of policy.
        Authority = "authority",
    }
}

named_enum! {
    /// What sort of [`Defect`] it is, within its class.
    pub enum DefectKind {
        /// No value could be read: there is no JSON, or a limit was passed.
        Unreadable = "unreadable",
        /// The text needed mending.
        Syntax = "syntax",
        /// The text ends before the value does.
        Cut = "cut",
        /// The reply that the call was in ended with an error.
        StreamFailed = "stream_failed",
        /// An object has a key twice.
        DuplicateKey = "duplicate_key",
        /// A number is too large or too small for a 64-bit float.
        NumberRange = "number_range",
        /// A string has half of a surrogate pair.
        LoneSurrogate = "lone_surrogate",
        /// The call names no tool that the schema has.
        UnknownTool = "unknown_tool",
        /// The call has other members beside its name and its arguments.
        Envelope = "envelope",
        /// A keyword of the schema is not met.
        Keyword = "keyword",
        /// A rule is violated.
        Rule = "rule",
        /// The call is to a tool whose schema cannot be used, in a list that has others.
        UnusableTool = "unusable_tool",
        /// A value meets the schema only after a coercion that is a guess.
        Coerced = "coerced",
    }
}

impl DefectKind {
    /// Whether mending it would mean choosing what the call is, which no model may do.
    pub(crate) fn is_beyond_repair(self) -> bool {
        matches!(
            self,
            Self::DuplicateKey
                | Self::NumberRange
                | Self::LoneSurrogate
                | Self::UnknownTool
                | Self::UnusableTool
                | Self::Envelope
        )
    }
}

/// One thing that is wrong with a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(as = "DefectReport<'static>"))]
#[non_exhaustive]
pub struct Defect {
    /// Which fix it needs.
    pub class: Class,
    /// What sort it is.
    pub kind: DefectKind,
    /// Where it is, as a JSON Pointer into the arguments.
    pub path: String,
    /// What is wrong, worded so that it can go back to a model.
    pub message: String,
    /// Where the parser stopped, in bytes.
    pub offset: Option<usize>,
    /// The pointer, into the schema, of the keyword that is not met.
    pub schema_path: Option<String>,
    /// The name of the rule that is violated.
    pub rule: Option<String>,
    /// The fields that the rule is about.
    pub fields: Vec<String>,
    /// What a repair may take away to mend this.
    pub(crate) removable: Vec<String>,
}

impl Defect {
    pub(super) fn new(class: Class, kind: DefectKind, path: &str, message: String) -> Self {
        Self {
            class,
            kind,
            path: path.into(),
            message,
            offset: None,
            schema_path: None,
            rule: None,
            fields: Vec::new(),
            removable: Vec::new(),
        }
    }

    pub(super) fn parse(kind: DefectKind, path: &str, message: String, at: Option<usize>) -> Self {
        Self { offset: at, ..Self::new(Class::Parse, kind, path, message) }
    }

    /// The defect as one line of JSON.
    pub fn report(&self) -> String {
        to_line(self)
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct DefectReport<'a> {
    class: Class,
    kind: DefectKind,
    path: &'a str,
    /// It is worded to go back to a model.
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    schema_path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    rule: Option<&'a str>,
    /// The fields that the rule is about, if there is a rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    fields: Option<&'a [String]>,
}

serialize_as!(Defect, DefectReport);

impl<'a> From<&'a Defect> for DefectReport<'a> {
    fn from(defect: &'a Defect) -> Self {
        Self {
            class: defect.class,
            kind: defect.kind,
            path: &defect.path,
            message: &defect.message,
            offset: defect.offset,
            schema_path: defect.schema_path.as_deref(),
            rule: defect.rule.as_deref(),
            fields: defect.rule.is_some().then_some(&defect.fields),
        }
    }
}

/// A rule that could not be evaluated. It is no violation, but the call has not passed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Unevaluated {
    /// The rule's name.
    pub rule: String,
    /// The class that a violation would have had.
    pub class: Class,
    /// The fields that the rule is about.
    pub fields: Vec<String>,
    /// What stood in the way.
    pub message: String,
}

impl Unevaluated {
    /// The entry as one line of JSON.
    pub fn report(&self) -> String {
        to_line(self)
    }
}
