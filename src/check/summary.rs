//! Counts over many checked calls.

use super::checked::Checked;
use super::defect::Class;
use crate::json::{Object, ToJson, object};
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
        struct StoredReport {
            version: Option<u32>,
            defects: Vec<Value>,
            passed: bool,
            decision: Option<String>,
            #[serde(default)]
            answers: Vec<serde::de::IgnoredAny>,
        }
        let record = serde_json::from_slice::<StoredReport>(line).ok();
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
        object(|report| self.put_members(report)).to_json()
    }

    pub(crate) fn put_members(&self, report: &mut Object<'_>) {
        let put_classes = |members: &mut Object<'_>, counts: &[u64; 4]| {
            for class in Class::ALL {
                members.put(class.as_str(), counts[*class as usize]);
            }
        };
        let defects: u64 = self.flags.iter().sum();
        let primary = object(|members| {
            put_classes(
                members.put("denominator", "calls").put("total", self.calls),
                &self.primary,
            );
            members.put("unevaluated", self.unevaluated).put("passed", self.passed);
        });
        let flags = object(|members| {
            put_classes(members.put("denominator", "defects").put("total", defects), &self.flags);
            members.put("rules", &self.rules);
        });
        let decisions = object(|members| {
            let total: u64 = self.decisions.values().sum();
            members.put("denominator", "decisions").put("total", total);
            members.put("counts", &self.decisions);
        });
        report.put("calls", self.calls).put("defects", defects);
        report.put("primary", &primary).put("flags", &flags);
        report.put_some("decisions", (!self.decisions.is_empty()).then_some(&decisions));
    }
}
