//! The recovered text, and the verdict on it.

use super::details::Details;
use super::plan::{Finding, What, plan, track};
use super::{Completion, Counts, Inferred, InferredBy, Open, Repair, Status, Unknown};
use crate::Options;
use crate::parse::{Container, Found, Frame, Listed, Log, Sink, replay};
use crate::schema::Tracker;
use serde::de::{Deserialize, Error as _};
use std::ops::Range;
use std::sync::OnceLock;

/// How many of the keys or values that fit are tried, beyond the proposals that were asked for.
const SPARE_PROPOSALS: usize = 100;

/// Valid JSON, and an account of everything in it that was not received whole.
///
/// The text and the status are ready at once. The lists are built when one is first asked for.
#[derive(Clone)]
pub struct Recovery {
    /// The output, then the received text that it leaves out, which the report may quote.
    text: String,
    len: usize,
    /// How much of the received text the output starts with.
    keep: usize,
    status: Status,
    /// The input's offset of the cut, and how much of the input the output starts with.
    cut: Option<(usize, usize)>,
    pub(super) stack: Vec<Frame>,
    pub(super) findings: Vec<Finding>,
    pub(super) log: Option<Box<Log>>,
    alternatives: Option<Box<Alternatives>>,
    details: OnceLock<Box<Details>>,
}

#[derive(Clone, Debug, Default)]
struct Alternatives {
    proposals: Vec<String>,
    others: Listed<String>,
}

impl Recovery {
    #[inline]
    pub(super) fn new(found: Found, options: &Options) -> Self {
        let received = found.machine.text.len();
        let mut recovery = Self {
            text: String::new(),
            len: received,
            keep: received,
            status: found.log.as_deref().map_or(Status::Intact, status_of),
            cut: None,
            stack: Vec::new(),
            findings: Vec::new(),
            log: None,
            alternatives: None,
            details: OnceLock::new(),
        };
        let mut append = String::new();
        if !found.machine.is_done() {
            let mut tracker = track(&found.machine, options);
            if options.proposals > 0 {
                recovery.propose(&found, options, &tracker);
            }
            let plan = plan(&found, options, tracker.as_mut(), None);
            let dropped = found.machine.text.as_bytes()[plan.keep..].iter().chain(&found.partial);
            let mut shared = dropped.zip(plan.append.bytes()).take_while(|(a, b)| *a == b).count();
            while !plan.append.is_char_boundary(shared) {
                shared -= 1;
            }
            let statuses = plan.findings.iter().map(|finding| match finding.what {
                What::Inferred(InferredBy::Default) => Status::Guessed,
                What::Inferred(_) => Status::Repaired,
                What::Unknown(..) | What::Open(_) => Status::Partial,
            });
            recovery.status = statuses.fold(recovery.status.min(Status::Repaired), Status::min);
            recovery.cut = Some((found.offset, plan.keep + shared));
            (recovery.keep, recovery.len) = (plan.keep, plan.keep + plan.append.len());
            (recovery.findings, append) = (plan.findings, plan.append);
        }
        (recovery.text, recovery.stack, recovery.log) =
            (found.machine.text, found.machine.stack, found.log);
        recovery.text.reserve_exact(append.len());
        recovery.text.insert_str(recovery.keep, &append);
        recovery
    }

    #[cold]
    fn propose(&mut self, found: &Found, options: &Options, tracker: &Option<Tracker>) {
        let attempt = |choice| plan(found, options, tracker.clone().as_mut(), choice);
        let choices = attempt(None).choices.min(options.proposals.saturating_add(SPARE_PROPOSALS));
        let mut plans: Vec<_> = (0..choices).map(|choice| attempt(Some(choice))).collect();
        plans.sort_by_key(|plan| plan.keep + plan.append.len());
        plans.dedup_by(|a, b| (a.keep, &a.append) == (b.keep, &b.append));
        let texts =
            plans.iter().map(|plan| [&found.machine.text[..plan.keep], &plan.append].concat());
        self.alternatives.get_or_insert_default().proposals =
            texts.take(options.proposals).collect();
    }

    /// Adds what stood around the value in its input.
    pub(super) fn surround(&mut self, outside: Log, others: Listed<String>) {
        let log = self.log.get_or_insert_default();
        log.absorb(outside);
        self.status = self.status.min(status_of(log));
        if others.total > 0 {
            self.alternatives.get_or_insert_default().others = others;
        }
    }

    /// The part of the output that was received, which is a prefix of valid JSON.
    pub(super) fn received_prefix(&self) -> &str {
        &self.text[..self.keep]
    }

    /// Part of the received text, which may have been left out of the output.
    pub(super) fn received(&self, range: Range<usize>) -> &str {
        let shift = if range.start < self.keep { 0 } else { self.len - self.keep };
        let end = range.end.saturating_add(shift).min(self.text.len());
        self.text.get(range.start + shift..end).unwrap_or_default()
    }

    fn details(&self) -> &Details {
        self.details.get_or_init(|| Box::new(Details::of(self)))
    }

    /// The recovered JSON. Valid input comes back byte for byte.
    pub fn json(&self) -> &str {
        &self.text[..self.len]
    }

    /// The recovered JSON, without a copy.
    pub fn into_json(mut self) -> String {
        self.text.truncate(self.len);
        self.text
    }

    /// The recovered JSON, without a copy.
    pub fn into_bytes(self) -> bytes::Bytes {
        self.into_json().into()
    }

    /// The recovered JSON as a value.
    ///
    /// # Errors
    /// As for [`deserialize`](Self::deserialize).
    pub fn to_value(&self) -> Result<serde_json::Value, serde_json::Error> {
        self.deserialize()
    }

    /// The recovered JSON as a `T`. Look at [`status`](Self::status) too: an unknown value is
    /// `null`, which an `Option` takes without complaint.
    ///
    /// # Errors
    /// If it is no `T`, nests deeper than the default limit, or holds what serde_json cannot:
    /// a lone surrogate, or a number beyond `f64`.
    pub fn deserialize<'a, T: Deserialize<'a>>(&'a self) -> Result<T, serde_json::Error> {
        let mut deserializer = serde_json::Deserializer::from_str(self.json());
        // serde recurses, and its own limit is lower than ours.
        deserializer.disable_recursion_limit();
        let limit = Options::DEFAULT_MAX_DEPTH;
        if memchr::memchr2_iter(b'[', b'{', self.json().as_bytes()).nth(limit).is_some() {
            let mut depth = Depth::default();
            replay(self.json(), &mut depth);
            if depth.max > limit {
                return Err(serde_json::Error::custom(format!(
                    "the value nests deeper than {limit} levels"
                )));
            }
        }
        T::deserialize(&mut deserializer)
    }

    /// How far the value can be trusted.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether the input ended before the value did.
    pub fn truncated(&self) -> bool {
        self.cut.is_some()
    }

    /// Where in the input the unfinished token starts, or else where the value was cut.
    pub fn cut_offset(&self) -> Option<usize> {
        self.cut.map(|(offset, _)| offset)
    }

    /// The edit from input to output, if the cut is the only damage.
    pub fn completion(&self) -> Option<Completion<'_>> {
        let (_, keep) = self.cut.filter(|_| self.log.is_none())?;
        Some(Completion { keep, append: &self.json()[keep..] })
    }

    /// The first 100 values that could not be recovered.
    pub fn unknown(&self) -> &[Unknown] {
        &self.details().unknown.items
    }

    /// The first 100 values that were forced.
    pub fn inferred(&self) -> &[Inferred] {
        &self.details().inferred.items
    }

    /// The first 100 containers that may have had more in them, outermost first.
    pub fn open(&self) -> &[Open] {
        &self.details().open.items
    }

    /// The first 100 changes to text that was not JSON, in the input's order.
    pub fn repairs(&self) -> &[Repair] {
        &self.details().repairs.items
    }

    /// The first 100 other values that the input held, as JSON.
    pub fn others(&self) -> &[String] {
        self.alternatives.as_ref().map_or(&[], |alternatives| &alternatives.others.items)
    }

    /// Where several `enum` members or keys fit the cut: the JSON for each, shortest first, up to
    /// the number set with [`Options::proposals`].
    pub fn proposals(&self) -> &[String] {
        self.alternatives.as_ref().map_or(&[], |alternatives| &alternatives.proposals)
    }

    /// The lengths that the lists would have without their limit.
    pub fn counts(&self) -> Counts {
        let details = self.details();
        Counts {
            unknown: details.unknown.total,
            inferred: details.inferred.total,
            open: details.open.total,
            repairs: details.repairs.total,
            others: self.alternatives.as_ref().map_or(0, |alternatives| alternatives.others.total),
        }
    }
}

fn status_of(log: &Log) -> Status {
    match log.unknown.total + log.open.total {
        0 if log.guessed => Status::Guessed,
        0 if log.repairs.total == 0 => Status::Intact,
        0 => Status::Repaired,
        _ => Status::Partial,
    }
}

/// Two recoveries are equal if they have the same text and say the same of it.
impl PartialEq for Recovery {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
            && self.cut_offset() == other.cut_offset()
            && self.report() == other.report()
    }
}

impl Eq for Recovery {}

impl std::fmt::Debug for Recovery {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Recovery({})", self.report())
    }
}

#[derive(Default)]
struct Depth {
    now: usize,
    max: usize,
}

impl Sink for Depth {
    const LISTENS: bool = false;

    fn open(&mut self, _: Container) {
        self.now += 1;
        self.max = self.max.max(self.now);
    }

    fn close(&mut self, _: Container) {
        self.now -= 1;
    }
}
