//! The recovered text, and the verdict on it.

use super::details::Details;
use super::guided::propose;
use super::item::widen_cut;
use super::parts::{Extras, Parts, Reused};
use super::plan::{CutPoint, Plan};
use super::remarks::{Fate, Remark};
use super::{Completion, Counts, Inferred, InferredBy, Open, Repair, Status, Unknown};
use crate::json::floor_boundary;
use crate::options::{Cut, Options};
use crate::parse::{Found, Frame, Listed, Log, RepairKind};
use crate::scan::append;
use crate::schema::Names;
use crate::sort::sort_by_key;
use std::mem::take;

/// Valid JSON, and an account of everything in it that was not received whole.
///
/// The text and the status are ready at once. The lists are built when one is first asked for.
/// Each has at most 100 entries, and stops sooner once the paths pass 1 MiB; see [`counts`](Self::counts).
#[derive(Clone)]
pub struct Recovery {
    pub(super) parts: Reused,
}

impl Parts {
    /// Takes the value as it was found, as though it were whole.
    #[inline(always)]
    fn take_as_whole(&mut self) {
        self.len = self.found.machine.text().len();
        self.plan.keep = self.len;
        self.plan.status = self.found.log.as_deref().map_or(Status::Intact, Status::of_log);
    }

    /// Completes the value that was found, if it is cut.
    #[inline(never)]
    pub(super) fn complete(&mut self, options: &Options) {
        if options.cut == Cut::Item {
            widen_cut(&mut self.found, options.ended);
        }
        self.take_as_whole();
        if self.found.machine.is_done() {
            return;
        }
        // The text may be huge, so the completion is made apart from it and then inserted.
        let Self { found, plan, names, extras, .. } = self;
        let (cut, mut added) = (CutPoint::of(found), String::new());
        make_plan(plan, (names, extras), cut, options, &mut added);
        self.cut = Some((found.offset, plan.keep + shared_len(cut, plan.keep, &added)));
        let (text, _) = found.machine.buffers();
        text.reserve_exact(added.len());
        text.insert_str(plan.keep, &added);
        self.len = plan.keep + added.len();
    }

    /// As [`complete`](Self::complete), for the whole of a small `input`. Since that has the
    /// received text too, the completion can be written straight over the machine's copy.
    #[inline(always)]
    pub(super) fn complete_input(&mut self, input: &str, options: &Options) {
        if self.found.log.is_some() || options.cut == Cut::Item {
            return self.complete(options);
        }
        self.take_as_whole();
        if self.found.machine.stack().is_empty() {
            return;
        }
        let Self { found, plan, names, extras, .. } = self;
        let offset = found.offset;
        let (cut, text) = CutPoint::apart(found, &input[..self.len]);
        make_plan(plan, (names, extras), cut, options, text);
        self.cut = Some((offset, plan.keep + shared_len(cut, plan.keep, &text[plan.keep..])));
        self.len = text.len();
        append(text, &cut.text[plan.keep..]);
    }
}

/// Makes the plan, and appends the completion to `out` as [`Plan::make`] does.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn make_plan(
    plan: &mut Plan,
    (names, extras): (&mut Option<Names>, &mut Option<Box<Extras>>),
    cut: CutPoint<'_>,
    options: &Options,
    out: &mut String,
) {
    let Some(schema) = &options.schema else {
        plan.make(cut, options, (&mut (), None), out);
        return;
    };
    *names = plan.make_guided(cut, (options, schema), out);
    if options.proposals > 0 {
        extras.get_or_insert_default().proposals = propose(cut, options, schema);
    }
}

/// How much of what was `added` after `keep` bytes is what the input had there.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn shared_len(cut: CutPoint<'_>, keep: usize, added: &str) -> usize {
    let dropped = &cut.text.as_bytes()[keep..];
    if dropped.first().or(cut.partial.first()) != added.as_bytes().first() {
        return 0;
    }
    let pairs = dropped.iter().chain(cut.partial).zip(added.bytes());
    floor_boundary(added, pairs.take_while(|(a, b)| *a == b).count())
}

impl Recovery {
    pub(super) fn new(found: Found, options: &Options) -> Self {
        let mut parts = Reused::new();
        parts.found = found;
        parts.complete(options);
        Self { parts }
    }

    /// A recovery with no plan, whose lists are given. `keep` bytes of `json` were received.
    pub(super) fn settled(json: String, keep: usize, status: Status, details: Details) -> Self {
        let mut parts = Reused::new();
        (parts.len, parts.plan.keep, parts.plan.status) = (json.len(), keep, status);
        parts.found.machine.restart();
        *parts.found.machine.buffers().0 = json;
        (parts.extras, parts.details) = (Some(Box::default()), Box::new(details).into());
        Self { parts }
    }

    /// The output, then the received text that it leaves out.
    #[inline(always)]
    pub(super) fn text(&self) -> &str {
        self.parts.found.machine.text()
    }

    /// The containers that were open at the cut.
    #[inline(always)]
    pub(super) fn stack(&self) -> &[Frame] {
        self.parts.found.machine.stack()
    }

    #[inline(always)]
    pub(super) fn log(&self) -> Option<&Log> {
        self.parts.found.log.as_deref()
    }

    /// Adds what stood around the value in its input.
    pub(super) fn surround(&mut self, outside: &Log, others: Listed<String>) {
        let Parts { found, plan, .. } = &mut *self.parts;
        let log = found.log.get_or_insert_default();
        log.absorb(outside);
        plan.status = plan.status.min(Status::of_log(log));
        if others.total > 0 {
            self.parts.extras.get_or_insert_default().others = others;
        }
    }

    /// Records a repair that was made before the text reached the parser.
    pub(crate) fn add_repair(&mut self, kind: RepairKind, guess: bool) {
        let mut outside = Log::default();
        outside.add(kind.at(0).outside().guess(guess), &[]);
        // The lists are amended, since those of a settled recovery cannot be built again.
        if let Some(details) = self.parts.details.get_mut() {
            let Details { repairs, guesses, .. } = &mut **details;
            *guesses += usize::from(guess);
            repairs.add(|| Repair { kind, offset: 0, path: String::new(), text: None, guess });
            sort_by_key(&mut repairs.items, |repair| repair.offset);
        }
        self.surround(&outside, Listed::default());
    }

    /// Gives back spare room, which adds up when an input has many small values.
    pub(super) fn shrink(&mut self) {
        let Parts { found, plan, .. } = &mut *self.parts;
        let (text, stack) = found.machine.buffers();
        text.shrink_to_fit();
        stack.shrink_to_fit();
        if plan.status == Status::Intact {
            found.log = None;
        } else if let Some(log) = &mut found.log {
            log.repairs.items.shrink_to_fit();
        }
    }

    /// The part of the output that was received, which is a prefix of valid JSON.
    pub(super) fn received_prefix(&self) -> &str {
        &self.text()[..self.parts.plan.keep]
    }

    /// The received text from `start` on, up to where the output leaves it. No token spans that place.
    #[inline]
    pub(super) fn received(&self, start: usize) -> &str {
        let (kept, dropped) =
            (&self.text()[..self.parts.plan.keep], &self.text()[self.parts.len..]);
        match start.checked_sub(self.parts.plan.keep) {
            Some(start) => dropped.get(start..).unwrap_or_default(),
            None => kept.get(start..).unwrap_or_default(),
        }
    }

    pub(super) fn details(&self) -> &Details {
        self.parts.details.get_or_init(|| Box::new(Details::of(self)))
    }

    /// How many guesses there are, without building the lists.
    #[inline]
    pub(super) fn guesses(&self) -> usize {
        if let Some(details) = self.parts.details.get() {
            return details.guesses;
        }
        let is_default = |fate| matches!(fate, Fate::Inferred(InferredBy::Default));
        let defaults = self.parts.plan.remarks.iter().filter(|remark| match remark.1 {
            Remark::Member(_, fate) => is_default(fate),
            _ => false,
        });
        let mended = self.log().map_or(0, Log::all_guesses);
        mended + defaults.count() + usize::from(self.parts.plan.token.is_some_and(is_default))
    }

    /// The recovered JSON. Valid input comes back byte for byte.
    #[inline]
    pub fn json(&self) -> &str {
        &self.text()[..self.parts.len]
    }

    /// The recovered JSON, without a copy.
    pub fn into_json(mut self) -> String {
        let mut json = take(self.parts.found.machine.buffers().0);
        json.truncate(self.parts.len);
        json
    }

    /// The recovered JSON, without a copy.
    pub fn into_bytes(self) -> bytes::Bytes {
        self.into_json().into()
    }

    /// How far the value can be trusted.
    #[inline]
    pub fn status(&self) -> Status {
        self.parts.plan.status
    }

    /// Whether the input ended before the value did.
    pub fn truncated(&self) -> bool {
        self.parts.cut.is_some()
    }

    /// Where in the input the unfinished token starts, or else where the value was cut.
    pub fn cut_offset(&self) -> Option<usize> {
        self.parts.cut.map(|(offset, _)| offset)
    }

    /// The edit from input to output, if the cut is the only damage.
    #[inline]
    pub fn completion(&self) -> Option<Completion<'_>> {
        let (_, keep) = self.parts.cut.filter(|_| self.log().is_none())?;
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
        if self.log().is_some() { &self.details().repairs.items } else { &[] }
    }

    /// The first 100 other values that the input held, as JSON.
    pub fn others(&self) -> &[String] {
        self.parts.extras.as_ref().map_or(&[], |extras| &extras.others.items)
    }

    /// Where several `enum` members or keys fit the cut: the JSON for each, shortest first, up to
    /// the number set with [`Options::proposals`].
    pub fn proposals(&self) -> &[String] {
        self.parts.extras.as_ref().map_or(&[], |extras| &extras.proposals)
    }

    /// The lengths that the lists would have without their limit.
    pub fn counts(&self) -> Counts {
        let details = self.details();
        Counts {
            unknown: details.unknown.total,
            inferred: details.inferred.total,
            open: details.open.total,
            repairs: details.repairs.total,
            others: self.parts.extras.as_ref().map_or(0, |extras| extras.others.total),
            unlisted_guesses: details.guesses - details.listed_guesses(),
        }
    }
}

impl Status {
    pub(crate) fn of_log(log: &Log) -> Self {
        match log.unknown.total + log.open.total {
            0 if log.all_guesses() > 0 => Self::Guessed,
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
