//! Counts over many checked calls.

use super::checked::Checked;
use super::defect::Class;
use crate::json::derived::{serialize_as, to_line};
use serde::Serialize;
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
        to_line(self)
    }
}

#[derive(Serialize)]
struct SummaryReport<'a> {
    calls: u64,
    defects: u64,
    primary: Group<'a>,
    flags: Group<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decisions: Option<Group<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "denominator", rename_all = "snake_case")]
enum Group<'a> {
    Calls {
        total: u64,
        #[serde(flatten)]
        classes: BTreeMap<Class, u64>,
        unevaluated: u64,
        passed: u64,
    },
    Defects {
        total: u64,
        #[serde(flatten)]
        classes: BTreeMap<Class, u64>,
        rules: &'a BTreeMap<String, u64>,
    },
    Decisions {
        total: u64,
        counts: &'a BTreeMap<String, u64>,
    },
}

serialize_as!(Summary, SummaryReport);

impl<'a> From<&'a Summary> for SummaryReport<'a> {
    fn from(summary: &'a Summary) -> Self {
        let Summary { calls, passed, unevaluated, primary, flags, ref rules, ref decisions } =
            *summary;
        let by_class = |counts| Class::ALL.iter().copied().zip(counts).collect();
        let defects = flags.iter().sum();
        Self {
            calls,
            defects,
            primary: Group::Calls { total: calls, classes: by_class(primary), unevaluated, passed },
            flags: Group::Defects { total: defects, classes: by_class(flags), rules },
            decisions: (!decisions.is_empty())
                .then(|| Group::Decisions { total: decisions.values().sum(), counts: decisions }),
        }
    }
}
