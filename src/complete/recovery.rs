//! The recovered text, and the verdict on it.

use super::details::Details;
use super::plan::{Plan, PlanEntry, Unguided, track};
use super::{Completion, Counts, Inferred, Open, Repair, Status, Unknown};
use crate::json::Brackets;
use crate::options::Options;
use crate::parse::{Found, Frame, Listed, Log, RepairKind};
use crate::schema::Tracker;
use serde::de::{Deserialize, Error as _};
use std::sync::OnceLock;

/// How many of the keys or values that fit are tried, beyond the proposals that were asked for.
const SPARE_PROPOSALS: usize = 100;

/// Valid JSON, and an account of everything in it that was not received whole.
///
/// The text and the status are ready at once. The lists are built when one is first asked for.
/// Each has at most 100 entries, and stops sooner once the paths pass 1 MiB; see [`counts`](Self::counts).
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
    unguided: Unguided,
    pub(super) log: Option<Box<Log>>,
    extras: Option<Box<Extras>>,
    details: OnceLock<Box<Details>>,
}

/// Boxed, since a small `Recovery` is faster to return.
#[derive(Clone, Debug, Default)]
struct Extras {
    guided: Vec<PlanEntry>,
    proposals: Vec<String>,
    others: Listed<String>,
}

impl Recovery {
    /// Empties `found`. Small calls are measurably slower if it is moved here instead.
    #[inline(always)]
    pub(super) fn new(found: &mut Found, options: &Options) -> Self {
        let mut status = found.log.as_deref().map_or(Status::Intact, Status::of_log);
        let (mut keep, mut len) = (found.machine.text().len(), found.machine.text().len());
        let (mut cut, mut unguided, mut extras) = (None, Unguided::default(), None);
        let (text, stack) = if found.machine.is_done() {
            found.machine.take_parts()
        } else {
            let mut tracker =
                options.schema.as_ref().and_then(|schema| track(&found.machine, schema));
            let proposals = tracker.as_deref().map(|tracker| propose(found, options, tracker));
            let mut plan = Plan::default();
            plan.make(found, options, tracker.as_deref_mut(), None);
            let ((mut text, stack), append) = (found.machine.take_parts(), plan.append.as_str());
            let dropped = text.as_bytes()[plan.keep..].iter().chain(&found.partial);
            let mut shared = dropped.zip(append.bytes()).take_while(|(a, b)| *a == b).count();
            while !append.is_char_boundary(shared) {
                shared -= 1;
            }
            text.reserve_exact(append.len());
            text.insert_str(plan.keep, append);
            (keep, len) = (plan.keep, plan.keep + append.len());
            cut = Some((found.offset, keep + shared));
            (status, unguided) =
                (status.min(plan.status.unwrap_or(Status::Repaired)), plan.unguided);
            extras = proposals.map(|proposals| {
                Box::new(Extras { guided: plan.guided, proposals, others: Listed::default() })
            });
            (text, stack)
        };
        let log = found.log.take();
        Self {
            text,
            len,
            keep,
            status,
            cut,
            stack,
            unguided,
            log,
            extras,
            details: OnceLock::new(),
        }
    }

    /// Adds what stood around the value in its input.
    pub(super) fn surround(&mut self, outside: &Log, others: Listed<String>) {
        let log = self.log.get_or_insert_default();
        log.absorb(outside);
        self.status = self.status.min(Status::of_log(log));
        if others.total > 0 {
            self.extras.get_or_insert_default().others = others;
        }
    }

    /// Records a repair that was made before the text reached the parser.
    pub(crate) fn add_repair(&mut self, kind: RepairKind, guess: bool) {
        let mut outside = Log::default();
        outside.add(kind.at(0).outside().guess(guess), &[]);
        self.details = OnceLock::new();
        self.surround(&outside, Listed::default());
    }

    /// Gives back spare room, which adds up when an input has many small values.
    pub(super) fn shrink(&mut self) {
        self.text.shrink_to_fit();
        self.stack.shrink_to_fit();
        if self.status == Status::Intact {
            self.log = None;
        } else if let Some(log) = &mut self.log {
            log.repairs.items.shrink_to_fit();
        }
    }

    /// The part of the output that was received, which is a prefix of valid JSON.
    pub(super) fn received_prefix(&self) -> &str {
        &self.text[..self.keep]
    }

    /// The received text from `start` on, up to where the output leaves it. No token spans that place.
    pub(super) fn received(&self, start: usize) -> &str {
        let (kept, dropped) = (&self.text[..self.keep], &self.text[self.len..]);
        match start.checked_sub(self.keep) {
            Some(start) => dropped.get(start..).unwrap_or_default(),
            None => kept.get(start..).unwrap_or_default(),
        }
    }

    pub(super) fn findings(&self) -> Vec<PlanEntry> {
        let guided = self.extras.iter().flat_map(|extras| &extras.guided).cloned();
        self.unguided.findings(self.stack.len()).chain(guided).collect()
    }

    fn details(&self) -> &Details {
        self.details.get_or_init(|| Box::new(Details::of(self)))
    }

    /// The recovered JSON. Valid input comes back byte for byte.
    #[inline]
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
        let (json, mut brackets) = (self.json().as_bytes(), Brackets::default());
        let is_too_deep = |byte: &u8| {
            brackets.take(*byte);
            brackets.depth > limit
        };
        let may_be_deep = memchr::memchr2_iter(b'[', b'{', json).nth(limit).is_some();
        if may_be_deep && json.iter().any(is_too_deep) {
            let problem = format!("the value nests deeper than {limit} levels");
            return Err(serde_json::Error::custom(problem));
        }
        T::deserialize(&mut deserializer)
    }

    /// How far the value can be trusted.
    #[inline]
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
        self.extras.as_ref().map_or(&[], |extras| &extras.others.items)
    }

    /// Where several `enum` members or keys fit the cut: the JSON for each, shortest first, up to
    /// the number set with [`Options::proposals`].
    pub fn proposals(&self) -> &[String] {
        self.extras.as_ref().map_or(&[], |extras| &extras.proposals)
    }

    /// The lengths that the lists would have without their limit.
    pub fn counts(&self) -> Counts {
        let details = self.details();
        Counts {
            unknown: details.unknown.total,
            inferred: details.inferred.total,
            open: details.open.total,
            repairs: details.repairs.total,
            others: self.extras.as_ref().map_or(0, |extras| extras.others.total),
        }
    }
}

#[cold]
fn propose(found: &Found, options: &Options, tracker: &Tracker) -> Vec<String> {
    if options.proposals == 0 {
        return Vec::new();
    }
    let attempt = |choice| {
        let mut plan = Plan::default();
        plan.make(found, options, Some(&mut tracker.clone()), choice);
        plan
    };
    let choices = attempt(None).choices.min(options.proposals.saturating_add(SPARE_PROPOSALS));
    let mut plans: Vec<_> = (0..choices).map(|choice| attempt(Some(choice))).collect();
    plans.sort_by_key(|plan| plan.keep + plan.append.as_str().len());
    plans.dedup_by(|a, b| (a.keep, a.append.as_str()) == (b.keep, b.append.as_str()));
    let texts = plans
        .iter()
        .map(|plan| [&found.machine.text()[..plan.keep], plan.append.as_str()].concat());
    texts.take(options.proposals).collect()
}

impl Status {
    pub(crate) fn of_log(log: &Log) -> Self {
        match log.unknown.total + log.open.total {
            0 if log.guessed => Self::Guessed,
            0 if log.repairs.total == 0 => Self::Intact,
            0 => Self::Repaired,
            _ => Self::Partial,
        }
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
