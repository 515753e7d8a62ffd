//! Counts over many checked calls.

use super::text::Object;
use super::{Checked, Class};
use serde_json::Value;
use std::collections::BTreeMap;

/// Counts primary classes per call, and flags per defect. The two have different denominators,
/// since one call can have several defects.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    calls: u64,
    passed: u64,
    /// Calls with no defect, but a rule that could not be evaluated.
    unevaluated: u64,
    primary: [u64; 4],
    flags: [u64; 4],
    rules: BTreeMap<String, u64>,
    decisions: BTreeMap<String, u64>,
}

impl Summary {
    /// A summary of no calls.
    pub fn new() -> Self {
        Self::default()
    }

    /// Counts one call.
    pub fn add(&mut self, checked: &Checked) {
        let defects = checked.defects().iter().map(|defect| (defect.class, defect.rule.as_deref()));
        self.count(defects.collect(), checked.passed());
    }

    /// Counts one stored line: an audit record, or the report of a check or a recovery. The record
    /// of a resumed recovery is about a call that was counted before, so only its decision counts.
    ///
    /// Says whether the line was one of those. If not, nothing is counted.
    #[must_use]
    pub fn add_report(&mut self, line: &[u8]) -> bool {
        #[derive(serde::Deserialize)]
        struct Record {
            version: Option<u32>,
            defects: Vec<Value>,
            passed: bool,
            decision: Option<String>,
            #[serde(default)]
            answers: Vec<serde::de::IgnoredAny>,
        }
        let record = serde_json::from_slice::<Record>(line).ok();
        let Some(record) = record.filter(|record| matches!(record.version, None | Some(1))) else {
            return false;
        };
        let defects = record.defects.iter().map(|defect| {
            let class: Class = defect["class"].as_str()?.parse().ok()?;
            Some((class, defect["rule"].as_str()))
        });
        let Some(defects) = defects.collect() else { return false };
        if record.answers.is_empty() {
            self.count(defects, record.passed);
        }
        if let Some(decision) = record.decision {
            *self.decisions.entry(decision).or_default() += 1;
        }
        true
    }

    fn count(&mut self, defects: Vec<(Class, Option<&str>)>, passed: bool) {
        self.calls += 1;
        match defects.iter().map(|(class, _)| *class).min() {
            Some(class) => self.primary[class as usize] += 1,
            None if passed => self.passed += 1,
            None => self.unevaluated += 1,
        }
        for (class, rule) in defects {
            self.flags[class as usize] += 1;
            if let Some(rule) = rule {
                *self.rules.entry(rule.into()).or_default() += 1;
            }
        }
    }

    /// How many calls were counted.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// How many of them passed.
    pub fn passed(&self) -> u64 {
        self.passed
    }

    /// How many calls have `class` as their primary one.
    pub fn primary(&self, class: Class) -> u64 {
        self.primary[class as usize]
    }

    /// How many defects are of `class`.
    pub fn flags(&self, class: Class) -> u64 {
        self.flags[class as usize]
    }

    /// The counts as one line of JSON. Each group names its denominator.
    pub fn report(&self) -> String {
        let group = |denominator: &str, total: u64| {
            Object::new().text("denominator", denominator).json("total", total)
        };
        let classes = |object: Object, counts: &[u64; 4]| {
            Class::ALL
                .iter()
                .fold(object, |out, class| out.json(class.as_str(), counts[*class as usize]))
        };
        let named = |counts: &BTreeMap<String, u64>| {
            counts.iter().fold(Object::new(), |out, (name, count)| out.json(name, count)).end()
        };
        let defects = self.flags.iter().sum();
        let primary = classes(group("calls", self.calls), &self.primary)
            .json("unevaluated", self.unevaluated)
            .json("passed", self.passed);
        let flags =
            classes(group("defects", defects), &self.flags).json("rules", named(&self.rules));
        let decisions = (!self.decisions.is_empty()).then(|| {
            let total = self.decisions.values().sum();
            group("decisions", total).json("counts", named(&self.decisions)).end()
        });
        Object::new()
            .json("calls", self.calls)
            .json("defects", defects)
            .json("primary", primary.end())
            .json("flags", flags.end())
            .maybe("decisions", decisions)
            .end()
    }
}
