//! Rules that a schema cannot express, from a file or in Rust.

mod expr;
mod file;
mod operators;
mod rule;

pub use rule::{Rule, Ruling};

use super::text::place;
use super::{CallFindings, Gaps};
use crate::json::Json;
use serde_json::Value;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

named_enum! {
    /// How much harm a wrong call can do. More compares as greater.
    #[derive(Default, PartialOrd, Ord)]
    pub enum Risk {
        /// A model's answer may be executed, if it passes every guard.
        #[default]
        Low = "low",
        /// Anything that a model supplied is reviewed.
        Medium = "medium",
        /// Anything that was repaired is reviewed.
        High = "high",
    }
}

/// Why rules were refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid rules at {}: {problem}", if path.is_empty() { "the root" } else { path })]
#[non_exhaustive]
pub struct RulesError {
    /// A JSON Pointer into the rules file.
    pub path: String,
    /// What is wrong there.
    pub problem: String,
}

/// A compiled rules file, and any rules added in Rust. Cheap to clone.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Rules(Arc<Sections>);

#[derive(Clone, Debug, Default)]
struct Sections {
    common: Section,
    tools: BTreeMap<String, Section>,
}

#[derive(Clone, Debug, Default)]
struct Section {
    rules: Vec<Rule>,
    significant: Vec<String>,
    authored: Vec<String>,
    risk: Risk,
}

impl Rules {
    /// No rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles a rules file.
    ///
    /// # Errors
    /// If it is not JSON, has a key that is not known, or has a rule that cannot be compiled.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, RulesError> {
        Self::from_value(&file::read(text.as_ref())?)
    }

    /// Compiles a rules file that is already parsed.
    ///
    /// # Errors
    /// As for [`parse`](Self::parse).
    pub fn from_value(value: &Value) -> Result<Self, RulesError> {
        file::sections(value).map(|sections| Self(Arc::new(sections)))
    }

    /// Adds a rule for every tool.
    pub fn rule(mut self, rule: Rule) -> Self {
        Arc::make_mut(&mut self.0).common.rules.push(rule);
        self
    }

    /// The tools that have a section of their own.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        self.0.tools.keys().map(String::as_str)
    }

    /// A call of no known name could be for any tool, so every section applies to it.
    fn sections(&self, tool: Option<&str>) -> impl Iterator<Item = &Section> {
        let own =
            self.0.tools.iter().filter(move |(name, _)| tool.is_none_or(|tool| tool == *name));
        std::iter::once(&self.0.common).chain(own.map(|(_, section)| section))
    }

    pub(crate) fn of(&self, tool: Option<&str>) -> impl Iterator<Item = &Rule> {
        self.sections(tool).flat_map(|section| &section.rules)
    }

    pub(crate) fn risk(&self, tool: Option<&str>) -> Risk {
        self.sections(tool).map(|section| section.risk).max().unwrap_or_default()
    }

    pub(crate) fn significant(&self, tool: Option<&str>) -> impl Iterator<Item = &String> {
        self.sections(tool).flat_map(|section| &section.significant)
    }

    /// A mark loosens a guard, so a call of no known name gets only those for every tool.
    pub(crate) fn authored(&self, tool: Option<&str>) -> impl Iterator<Item = &String> {
        let own = tool.and_then(|tool| self.0.tools.get(tool));
        std::iter::once(&self.0.common).chain(own).flat_map(|section| &section.authored)
    }

    pub(super) fn check(
        &self,
        tool: Option<&str>,
        args: Json<'_>,
        facts: &Value,
        gaps: &Gaps,
        out: &mut CallFindings,
    ) {
        let subject = Subject { args, value: OnceCell::new(), facts, gaps };
        for rule in self.of(tool) {
            rule.check(&subject, out);
        }
    }
}

/// What a rule is evaluated on.
struct Subject<'a> {
    args: Json<'a>,
    /// The arguments for rules in Rust, made for the first of them.
    value: OnceCell<Value>,
    facts: &'a Value,
    gaps: &'a Gaps,
}

fn not_received(path: &str) -> Ruling {
    Ruling::Unevaluated(format!("it needs {}, and the call is cut short", place(path)))
}
