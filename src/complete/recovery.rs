//! The recovered text, and the verdict on it.

use super::buffers::Buffers;
use super::details::Details;
use super::guided::propose;
use super::item::widen_cut;
use super::plan::{CutPoint, Fate, Plan, Remark};
use super::{Completion, Counts, Inferred, InferredBy, Open, Repair, Status, Unknown};
use crate::json::{Brackets, floor_boundary};
use crate::options::{Cut, Options};
use crate::parse::{Found, Frame, Listed, Log, RepairKind};
use crate::schema::Names;
use crate::sort::sort_by_key;
use serde::de::{Deserialize, Error as _};
use std::mem::take;
use std::sync::OnceLock;

/// Valid JSON, and an account of everything in it that was not received whole.
///
/// The text and the status are ready at once. The lists are built when one is first asked for.
/// Each has at most 100 entries, and stops sooner once the paths pass 1 MiB; see [`counts`](Self::counts).
#[derive(Clone)]
pub struct Recovery {
    /// The output, then the received text that it leaves out, which the report may quote.
    text: String,
    len: usize,
    /// The input's offset of the cut, and how much of the input the output starts with.
    pub(super) cut: Option<(usize, usize)>,
    /// The containers that were open at the cut.
    pub(super) stack: Vec<Frame>,
    pub(super) plan: Plan,
    pub(super) names: Option<Names>,
    pub(super) log: Option<Box<Log>>,
    pub(super) extras: Option<Box<Extras>>,
    details: OnceLock<Box<Details>>,
}

/// Boxed, since a small `Recovery` is faster to return.
#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    pub(super) proposals: Vec<String>,
    pub(super) others: Listed<String>,
    /// Whether any coercion, listed or not, was a guess.
    pub(super) coerced_by_guess: bool,
    /// Whether the options let a guess be given as a value.
    pub(super) allows_guess: bool,
}

impl Drop for Recovery {
    #[inline]
    fn drop(&mut self) {
        let (text, stack) = (take(&mut self.text), take(&mut self.stack));
        Buffers { text, stack, remarks: take(&mut self.plan.remarks) }.give_back();
    }
}

impl Recovery {
    /// Empties `found`.
    pub(super) fn new(found: &mut Found, options: &Options) -> Self {
        if options.cut == Cut::Item {
            widen_cut(found, options.ended);
        }
        let mut recovery = Self::taking(found);
        if !(recovery.stack.is_empty() && found.machine.after_value()) {
            // The text may be huge, so the completion is made apart from it and then inserted.
            let (mut text, mut append) = (take(&mut recovery.text), String::new());
            recovery.complete(&text, found, options, &mut append);
            recovery.set_cut(found, &text[recovery.plan.keep..], &append);
            text.reserve_exact(append.len());
            text.insert_str(recovery.plan.keep, &append);
            (recovery.len, recovery.text) = (recovery.plan.keep + append.len(), text);
        }
        recovery
    }

    /// As [`new`](Self::new), for the whole of a small `input`. Since that has the received text
    /// too, the completion can be written straight over the machine's copy.
    #[inline(always)]
    pub(super) fn of_input(
        found: &mut Found,
        input: &str,
        options: &Options,
        remarks: Vec<(usize, Remark)>,
    ) -> Self {
        if found.log.is_some() || options.cut == Cut::Item {
            return Self::new(found, options);
        }
        let mut recovery = Self::taking(found);
        recovery.plan.remarks = remarks;
        if !recovery.stack.is_empty() {
            let (received, mut text) = (&input[..recovery.len], take(&mut recovery.text));
            recovery.complete(received, found, options, &mut text);
            let dropped = &received[recovery.plan.keep..];
            recovery.set_cut(found, dropped, &text[recovery.plan.keep..]);
            recovery.len = text.len();
            text.push_str(dropped);
            recovery.text = text;
        }
        recovery
    }

    /// A recovery with no plan, whose lists are given. `keep` bytes of `json` were received.
    pub(super) fn settled(json: String, keep: usize, status: Status, details: Details) -> Self {
        Self {
            len: json.len(),
            text: json,
            cut: None,
            stack: Vec::new(),
            plan: Plan::keeping(keep, status),
            names: None,
            log: None,
            extras: Some(Box::default()),
            details: Box::new(details).into(),
        }
    }

    /// The value as it was found, as though it were whole.
    #[inline(always)]
    fn taking(found: &mut Found) -> Self {
        let ((text, stack), log) = (found.machine.take_parts(), found.log.take());
        let plan = Plan::keeping(text.len(), log.as_deref().map_or(Status::Intact, Status::of_log));
        let (len, details) = (text.len(), OnceLock::new());
        Self { text, len, cut: None, stack, plan, names: None, log, extras: None, details }
    }

    /// Makes the plan, and appends the completion to `out` as [`Plan::make`] does.
    #[inline(always)]
    fn complete(&mut self, text: &str, found: &Found, options: &Options, out: &mut String) {
        let cut = CutPoint { text, stack: &self.stack, found };
        let Some(schema) = &options.schema else {
            self.plan.make(cut, options, (&mut (), None), out);
            return;
        };
        self.names = self.plan.make_guided(cut, (options, schema), out);
        if options.proposals > 0 {
            self.extras.get_or_insert_default().proposals = propose(cut, options, schema);
        }
    }

    /// Records the cut, where `append` took the place of `dropped`. They may start alike.
    #[inline(always)]
    fn set_cut(&mut self, found: &Found, dropped: &str, append: &str) {
        let (dropped, mut shared) = (dropped.as_bytes(), 0);
        if dropped.first().or(found.partial.first()) == append.as_bytes().first() {
            let pairs = dropped.iter().chain(&found.partial).zip(append.bytes());
            shared = floor_boundary(append, pairs.take_while(|(a, b)| *a == b).count());
        }
        self.cut = Some((found.offset, self.plan.keep + shared));
    }

    /// Adds what stood around the value in its input.
    pub(super) fn surround(&mut self, outside: &Log, others: Listed<String>) {
        let log = self.log.get_or_insert_default();
        log.absorb(outside);
        self.plan.status = self.plan.status.min(Status::of_log(log));
        if others.total > 0 {
            self.extras.get_or_insert_default().others = others;
        }
    }

    /// Records a repair that was made before the text reached the parser.
    pub(crate) fn add_repair(&mut self, kind: RepairKind, guess: bool) {
        let mut outside = Log::default();
        outside.add(kind.at(0).outside().guess(guess), &[]);
        // The lists are amended, since those of a settled recovery cannot be built again.
        if let Some(details) = self.details.get_mut() {
            let Details { repairs, guesses, .. } = &mut **details;
            *guesses += usize::from(guess);
            repairs.add(|| Repair { kind, offset: 0, path: String::new(), text: None, guess });
            sort_by_key(&mut repairs.items, |repair| repair.offset);
        }
        self.surround(&outside, Listed::default());
    }

    /// Gives back spare room, which adds up when an input has many small values.
    pub(super) fn shrink(&mut self) {
        self.text.shrink_to_fit();
        self.stack.shrink_to_fit();
        if self.plan.status == Status::Intact {
            self.log = None;
        } else if let Some(log) = &mut self.log {
            log.repairs.items.shrink_to_fit();
        }
    }

    /// The part of the output that was received, which is a prefix of valid JSON.
    pub(super) fn received_prefix(&self) -> &str {
        &self.text[..self.plan.keep]
    }

    /// The received text from `start` on, up to where the output leaves it. No token spans that place.
    #[inline]
    pub(super) fn received(&self, start: usize) -> &str {
        let (kept, dropped) = (&self.text[..self.plan.keep], &self.text[self.len..]);
        match start.checked_sub(self.plan.keep) {
            Some(start) => dropped.get(start..).unwrap_or_default(),
            None => kept.get(start..).unwrap_or_default(),
        }
    }

    /// The length of the output and of the received text that it leaves out.
    pub(super) fn text_len(&self) -> usize {
        self.text.len()
    }

    pub(super) fn details(&self) -> &Details {
        self.details.get_or_init(|| Box::new(Details::of(self)))
    }

    /// How many guesses there are, without building the lists.
    #[inline]
    pub(super) fn guesses(&self) -> usize {
        if let Some(details) = self.details.get() {
            return details.guesses;
        }
        let is_default = |fate| matches!(fate, Fate::Inferred(InferredBy::Default));
        let defaults = self.plan.remarks.iter().filter(|remark| match remark.1 {
            Remark::Member(_, fate) => is_default(fate),
            _ => false,
        });
        let mended = self.log.as_deref().map_or(0, Log::all_guesses);
        mended + defaults.count() + usize::from(self.plan.token.is_some_and(is_default))
    }

    /// The recovered JSON. Valid input comes back byte for byte.
    #[inline]
    pub fn json(&self) -> &str {
        &self.text[..self.len]
    }

    /// The recovered JSON, without a copy.
    pub fn into_json(mut self) -> String {
        self.text.truncate(self.len);
        take(&mut self.text)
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

    /// The recovered JSON as a `T`. A lost value is `null`, unless [`Options::require`] refused it.
    ///
    /// # Errors
    /// If it has a guess that [`Options::require`] did not allow, is no `T`, nests deeper than the
    /// default limit, or holds what serde_json cannot: a lone surrogate, or a number beyond `f64`.
    pub fn deserialize<'a, T: Deserialize<'a>>(&'a self) -> Result<T, serde_json::Error> {
        let json = self.unguessed_json().map_err(serde_json::Error::custom)?;
        let mut deserializer = serde_json::Deserializer::from_str(json);
        // serde recurses, and its own limit is lower than ours.
        deserializer.disable_recursion_limit();
        let limit = Options::DEFAULT_MAX_DEPTH;
        let (json, mut brackets) = (json.as_bytes(), Brackets::default());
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
        self.plan.status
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
    #[inline]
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
        if self.log.is_some() { &self.details().repairs.items } else { &[] }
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
