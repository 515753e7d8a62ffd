//! What a run of a program found.

use super::case::{Case, Form};
use super::{Class, Outcome, Topic};
use crate::damage::{Damaged, Fault, Findings};
use std::collections::BTreeMap;

/// What an [`Example`] shows. A report has one example of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A fault, with the class of input if that makes it another bug.
    Fault(Fault, Option<Class>),
    /// The two programs differ.
    Disagreement(Topic),
    /// What a sound parser may do.
    Choice(Topic),
}

impl Kind {
    pub(super) fn of_fault(fault: Fault, class: Class) -> Self {
        // Misreading valid JSON is seldom the same bug as mending damage badly.
        let by_class = matches!(fault, Fault::Invalid | Fault::Wrong | Fault::Lost);
        Self::Fault(fault, by_class.then_some(class))
    }
}

/// An input, and what came of it.
#[derive(Clone, Debug)]
pub struct Example {
    pub kind: Kind,
    /// How many of the run's inputs showed this kind.
    pub count: usize,
    pub(super) case: Case,
    /// What the program made of the input in one piece.
    pub outcome: Outcome,
    /// The lengths of the input's chunks, if the fault needs them.
    pub chunks: Vec<usize>,
    /// What came of those chunks, or else what the rival made of the input.
    pub other: Option<Outcome>,
    /// The JSON Pointer of the place that is wrong.
    pub path: String,
    /// False if a new process did not do it again.
    pub recurs: bool,
}

impl Example {
    pub(super) fn new(kind: Kind, case: &Case, outcome: &Outcome) -> Self {
        Self {
            kind,
            count: 1,
            case: case.clone(),
            outcome: outcome.clone(),
            chunks: Vec::new(),
            other: None,
            path: String::new(),
            recurs: true,
        }
    }

    pub fn input(&self) -> &[u8] {
        self.case.input()
    }

    /// The damage that was done to the input and the value that it had, if those are known.
    pub fn damaged(&self) -> Option<&Damaged> {
        match &self.case.form {
            Form::Damaged(damaged, _) => Some(damaged),
            _ => None,
        }
    }
}

/// The examples of one kind that are kept.
pub(super) struct Found {
    /// Reported if the fault of the smallest does not recur.
    pub(super) first: Example,
    pub(super) smallest: Example,
}

/// Why a run ended before it was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EarlyStop {
    Hangs,
    Crashes,
    Interrupt,
}

#[derive(Default)]
pub struct Report {
    /// For each class of input.
    pub(super) rows: [Findings; 3],
    /// How many cut and damaged inputs the program refused.
    pub refused: usize,
    pub stopped_by: Option<EarlyStop>,
    pub(super) found: BTreeMap<Kind, Found>,
}

impl Report {
    pub(super) fn note(&mut self, example: Example) {
        let Some(Found { first, smallest }) = self.found.get_mut(&example.kind) else {
            self.found.insert(example.kind, Found { first: example.clone(), smallest: example });
            return;
        };
        // A dependence on chunking is easier to believe, and to shrink, on a known document.
        let cost = |example: &Example| {
            let is_noise = matches!(example.case.form, Form::Noise(_));
            (is_noise && example.kind == Kind::Fault(Fault::Chunking, None), example.input().len())
        };
        if cost(&example) < cost(smallest) {
            *smallest = example;
        }
        first.count += 1;
        smallest.count = first.count;
    }

    /// The faults, the gravest first, then the disagreements and then the choices.
    pub fn examples(&self) -> impl Iterator<Item = &Example> {
        self.found.values().map(|found| &found.smallest)
    }

    pub fn inputs(&self) -> usize {
        self.rows.iter().map(Findings::inputs).sum()
    }

    /// How many inputs had a fault.
    pub fn failed(&self) -> usize {
        self.rows.iter().map(Findings::failed).sum()
    }

    /// Whether there was no fault and no disagreement.
    pub fn passed(&self) -> bool {
        self.examples().all(|example| matches!(example.kind, Kind::Choice(_)))
    }

    /// The harness's table, with a row for each class of input.
    pub fn table(&self) -> String {
        let rows = Class::ALL.iter().map(|class| class.as_str()).zip(&self.rows);
        Findings::table(&rows.filter(|(_, row)| row.inputs() > 0).collect::<Vec<_>>())
    }
}
