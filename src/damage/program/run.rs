//! Gives a program its inputs, and then shrinks the examples of what went wrong.

use super::case::{Case, Class, Form};
use super::inputs::Inputs;
use super::report::{EarlyStop, Example, Found, Kind, Report};
use super::verdict::{agree, split_fault};
use super::{Outcome, Pace, Plan, Program, Progress, Topic};
use crate::damage::harness::finding;
use crate::damage::{Chunking, Fault, Instances, seeded_bytes};
use arbitrary::Unstructured;
use std::collections::HashSet;
use std::io;

/// A run stops at this many hangs, since each costs a wait.
const MOST_HANGS: usize = 20;
/// It stops at this many if every input so far has hung.
const MOST_HANGS_IN_A_ROW: usize = 3;
/// In chunks, it also stops at this many crashes, since each costs as much as thousands of inputs.
const MOST_CRASHES: usize = 200;
/// How many smaller inputs are run for one example, and how many of those may hang.
const SHRINKS: usize = 400;
const SHRINK_HANGS: usize = 15;
/// A longer input comes in two chunks at most, since some parsers start again at each.
const MOST_CHUNKS: usize = 512;

pub(super) struct Run<'a, P> {
    plan: &'a Plan<'a>,
    program: &'a mut P,
    rival: Option<&'a mut P>,
    hangs: usize,
    crashes: usize,
    heeds_warnings: bool,
}

impl<'a, P: Program> Run<'a, P> {
    pub(super) fn new(plan: &'a Plan<'a>, program: &'a mut P, rival: Option<&'a mut P>) -> Self {
        Self { plan, program, rival, hangs: 0, crashes: 0, heeds_warnings: true }
    }

    pub(super) fn try_all(
        &mut self,
        inputs: Inputs<'_>,
        report: &mut Report,
        mut progress: impl FnMut(Progress),
    ) -> io::Result<()> {
        let plan = self.plan;
        for case in inputs.filter(|case| plan.harness.admits(case.input())).take(plan.count) {
            report.stopped_by = self.early_stop(report.inputs());
            if report.stopped_by.is_some() {
                break;
            }
            self.try_input(&case, report)?;
            progress(Progress::Tried(report.inputs(), report.failed()));
        }
        Ok(())
    }

    pub(super) fn shrink_all(
        &mut self,
        report: &mut Report,
        mut progress: impl FnMut(Progress),
    ) -> io::Result<()> {
        for Found { first, smallest } in report.found.values_mut() {
            if !matches!(smallest.kind, Kind::Choice(_)) {
                progress(Progress::Shrinking(smallest.kind));
                self.shrink(smallest)?;
                *smallest = self.confirm(smallest, first)?;
            }
        }
        Ok(())
    }

    fn early_stop(&self, tried: usize) -> Option<EarlyStop> {
        if self.hangs >= tried.clamp(MOST_HANGS_IN_A_ROW, MOST_HANGS) {
            return Some(EarlyStop::Hangs);
        }
        (self.plan.in_chunks && self.crashes >= MOST_CRASHES).then_some(EarlyStop::Crashes)
    }

    fn try_input(&mut self, case: &Case, report: &mut Report) -> io::Result<()> {
        let splits = self.some_splits(case.input().len(), report.inputs());
        let (whole, mut found) = self.judge(case, &splits, self.pace())?;
        if report.inputs() == 0 {
            // A warning means nothing from a program that gives one for valid input too.
            self.heeds_warnings =
                !matches!(&whole, Outcome::Answer(answer) if answer.doubts() == Some(true));
        }
        found.extend(self.compare(case, &whole, self.pace())?);
        let faults = found.iter().filter_map(|example| match example.kind {
            Kind::Fault(fault, _) => Some(finding(fault, &case.original, case.input(), &whole)),
            _ => None,
        });
        report.rows[case.class() as usize].add(faults.collect());
        report.refused += usize::from(whole == Outcome::Refusal && case.class() != Class::Valid);
        found.into_iter().for_each(|example| report.note(example));
        Ok(())
    }

    fn pace(&self) -> Pace {
        if self.hangs > 0 { Pace::Hurried } else { Pace::Patient }
    }

    /// Bytewise, and one chunking that differs from input to input.
    fn some_splits(&self, len: usize, index: usize) -> Vec<Chunking> {
        let dice = seeded_bytes(!self.plan.harness.seed ^ index as u64, 16);
        let u = &mut Unstructured::new(&dice);
        let halves = Chunking::new([u.int_in_range(0..=len).unwrap_or(0), len]);
        let drawn = u.arbitrary().ok().filter(|_| index % 2 == 1 && len <= MOST_CHUNKS);
        vec![drawn.unwrap_or(halves), Chunking::new([1])]
    }

    /// The requests for `input`: in one piece, and then in each split that suits the program.
    fn requests<'i>(&self, input: &'i [u8], splits: &[Chunking]) -> Vec<Vec<&'i [u8]>> {
        let splits = splits.iter().filter(|_| self.plan.in_chunks).map(|split| split.split(input));
        let suits = |chunks: &Vec<&[u8]>| {
            (2..=MOST_CHUNKS).contains(&chunks.len())
                && chunks.iter().all(|chunk| self.plan.harness.admits(chunk))
        };
        std::iter::once(vec![input]).chain(splits.filter(suits)).collect()
    }

    fn count_failures(&mut self, case: &Case, outcomes: &[Outcome]) {
        match outcomes.last() {
            Some(Outcome::Failure(Fault::Hang, _)) => self.hangs += usize::from(!case.is_deep()),
            Some(Outcome::Failure(..)) => self.crashes += 1,
            _ => {}
        }
    }

    /// The program's outcome for the input in one piece, and its faults and choices.
    fn judge(
        &mut self,
        case: &Case,
        splits: &[Chunking],
        pace: Pace,
    ) -> io::Result<(Outcome, Vec<Example>)> {
        let requests = self.requests(case.input(), if case.is_deep() { &[] } else { splits });
        let outcomes = self.program.run(&requests, pace)?;
        self.count_failures(case, &outcomes);
        let whole = &outcomes[0];
        let verdict = case.judge(whole, self.heeds_warnings);
        let counts = |fault| !self.plan.harness.excuses(fault, case.class() == Class::Valid);
        let example = |kind| Example::new(kind, case, whole);
        let mut found = Vec::from_iter(verdict.choice.map(|topic| example(Kind::Choice(topic))));
        for mistake in verdict.mistakes.into_iter().filter(|mistake| counts(mistake.fault)) {
            let kind = Kind::of_fault(mistake.fault, case.class());
            found.push(Example { path: mistake.path, ..example(kind) });
        }
        for (chunks, outcome) in requests.iter().zip(&outcomes) {
            if let Some(fault) = split_fault(outcome, whole).filter(|fault| counts(*fault))
                && let kind = Kind::of_fault(fault, case.class())
                && found.iter().all(|known| known.kind != kind)
            {
                let chunks = chunks.iter().map(|chunk| chunk.len()).collect();
                found.push(Example { chunks, other: Some(outcome.clone()), ..example(kind) });
            }
        }
        Ok((whole.clone(), found))
    }

    /// The rival's outcome, if there is a rival and it disagrees with `outcome`.
    fn dissent(
        &mut self,
        case: &Case,
        outcome: &Outcome,
        pace: Pace,
    ) -> io::Result<Option<Outcome>> {
        let Some(rival) = &mut self.rival else { return Ok(None) };
        let mut outcomes = rival.run(&[vec![case.input()]], pace)?;
        self.count_failures(case, &outcomes);
        let is_slow =
            |it: &Outcome| case.is_deep() && matches!(it, Outcome::Failure(Fault::Hang, _));
        Ok(outcomes
            .pop()
            .filter(|other| !(agree(outcome, other) || is_slow(outcome) || is_slow(other))))
    }

    /// The disagreement with the rival, if there is one that counts.
    fn compare(
        &mut self,
        case: &Case,
        outcome: &Outcome,
        pace: Pace,
    ) -> io::Result<Option<Example>> {
        let Some(other) = self.dissent(case, outcome, pace)? else { return Ok(None) };
        let topic = self.cause(case)?;
        let example = Example::new(Kind::Disagreement(topic), case, outcome);
        Ok((!self.plan.ignored.contains(&topic))
            .then_some(Example { other: Some(other), ..example }))
    }

    /// What a disagreement is about. That an input has a big number does not make it the cause, so
    /// each topic is taken out in turn, until the programs agree.
    fn cause(&mut self, case: &Case) -> io::Result<Topic> {
        let mut control = case.clone();
        for topic in Topic::OF_VALID {
            if case.class() == Class::Valid && topic.is_in(&control.original) {
                control = Case::whole(topic.remove_from(&control.original));
                let (outcome, _) = self.judge(&control, &[], self.pace())?;
                if self.dissent(&control, &outcome, self.pace())?.is_none() {
                    return Ok(topic);
                }
            }
        }
        Ok(case.topic())
    }

    /// Runs `case`, to see whether it shows what `like` does.
    fn retry(&mut self, like: &Example, case: &Case, pace: Pace) -> io::Result<Option<Example>> {
        let mut splits = Vec::new();
        if !like.chunks.is_empty() {
            if pace != Pace::Afresh {
                splits = self.plan.harness.splits(case.input().len());
            }
            splits.push(Chunking::new(like.chunks.iter().copied()));
        }
        let (outcome, mut found) = self.judge(case, &splits, pace)?;
        if matches!(like.kind, Kind::Disagreement(_)) {
            found.extend(self.compare(case, &outcome, pace)?);
        }
        let same = found.into_iter().find(|example| example.kind == like.kind);
        Ok(same.map(|example| Example { count: like.count, ..example }))
    }

    fn shrink(&mut self, smallest: &mut Example) -> io::Result<()> {
        let (mut tried, most_hangs) = (HashSet::new(), self.hangs + SHRINK_HANGS);
        let needs_no_answer = matches!(smallest.kind, Kind::Fault(Fault::Crash | Fault::Hang, _));
        // Once more in every chunking, since one with two chunks is the easiest to read.
        if smallest.chunks.len() > 2
            && let Some(example) = self.retry(smallest, &smallest.case, self.pace())?
        {
            *smallest = example;
        }
        'smaller: loop {
            let noise = needs_no_answer.then(|| smallest.case.smaller_noise());
            for case in smallest.case.smaller().chain(noise.into_iter().flatten()) {
                if tried.len() == SHRINKS || self.hangs >= most_hangs {
                    break;
                }
                let obeys = |schema: &Instances| {
                    matches!(case.form, Form::Noise(_)) || schema.includes(&case.original)
                };
                if case.input().len() < smallest.input().len()
                    && self.plan.harness.admits(case.input())
                    && self.plan.schema.is_none_or(obeys)
                    && tried.insert(case.input().to_vec())
                    && let Some(example) = self.retry(smallest, &case, self.pace())?
                {
                    *smallest = example;
                    continue 'smaller;
                }
            }
            return Ok(());
        }
    }

    /// An example that the user can reproduce. The shrunk one may owe its fault to a short wait, or
    /// to the inputs that the process had before it.
    fn confirm(&mut self, shrunk: &Example, first: &Example) -> io::Result<Example> {
        for example in [shrunk, first] {
            if let Some(confirmed) = self.retry(example, &example.case, Pace::Afresh)? {
                return Ok(confirmed);
            }
        }
        Ok(Example { recurs: false, ..first.clone() })
    }
}
