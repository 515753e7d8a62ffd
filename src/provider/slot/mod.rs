//! One call's arguments, or one choice's text, while they arrive.

mod conclude;

pub(super) use conclude::Closed;

use super::concern::Concern;
use super::frame::without_line_ending;
use super::partial_args::PartialArgs;
use super::protocol::Fault;
use super::queue::Queue;
use super::repeats::write_canonical;
use super::{Cause, Head, Source, Update};
use crate::call::{JsonPrefix, TextCall};
use crate::json::{Json, unescape_embedded};
use crate::options::Options;
use crate::parse::RepairKind;
use crate::schema::Violation;
use crate::stream::Live;
use std::borrow::Cow;

/// The decoder's settings, and the updates that wait to be taken.
#[derive(Clone, Debug, Default)]
pub(super) struct Outbox {
    pub(super) options: Options,
    pub(super) sends_starts: bool,
    /// Patches, and the pieces of a provider's text.
    pub(super) sends_patches: bool,
    pub(super) cumulative: bool,
    pub(super) updates: Queue,
    /// How many indices have been given out.
    pub(super) count: usize,
    /// Goes up with each header and each piece, to tell which came first.
    pub(super) clock: usize,
}

impl Head {
    /// A parser for this call's text.
    pub(super) fn live(&self, options: &Options) -> Live {
        let mut live = Live::with_options(self.options(options));
        if self.source != Source::Content {
            live.expect_json();
        }
        live
    }

    /// The decoder's options with this call's own schema. Only the JSON decides what is whole, so
    /// `ended` is off.
    fn options(&self, options: &Options) -> Options {
        let schema = options.schema.as_ref().and_then(|schema| match self.source {
            Source::Content => schema.as_json().map(|_| schema.clone()),
            Source::Other => None,
            _ => schema.arguments_of(self.name.as_deref()),
        });
        // The required status is applied last, when the decoder's own repairs have been added.
        let require = options.allows_guess().then_some(crate::options::Status::Partial);
        Options { schema, require, ..options.clone() }.ended(false).ignore_final_newline(false)
    }
}

/// A call, or a choice's text, that is still arriving.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub(super) head: Head,
    /// The provider's number for the call, and for Responses its item's id.
    pub(super) position: Option<usize>,
    pub(super) item: Option<String>,
    /// The id of the reply that it is in.
    pub(super) response_id: Option<String>,
    /// A concern about this call alone, and a fault that it shows in the whole reply.
    pub(super) concern: Option<Concern>,
    pub(super) fault: Option<Fault>,
    /// The [`Outbox::clock`] at its header and at its last piece, and how many pieces it has had.
    pub(super) opened_at: usize,
    pub(super) touched_at: usize,
    pub(super) pieces: usize,
    /// The provider has said that no more of it will come.
    pub(super) has_ended: bool,
    /// A piece came after the stop reason.
    pub(super) is_late: bool,
    /// It only holds pieces until their call is known. They are contested if several calls wait for them.
    pub(super) is_parked: bool,
    pub(super) is_contested: bool,
    /// Another call began after its last piece. That shows nothing if it `may_be_last` all the same.
    pub(super) is_followed: bool,
    pub(super) may_be_last: bool,
    /// It arrived with closers, which were taken off since they may not be the model's.
    pub(super) was_reopened: bool,
    /// Code that the model wrote made the call.
    pub(super) is_from_code: bool,
    /// For a choice's text, what the model gave as its refusal.
    pub(super) refusal: String,
    /// A repair that was made before the text got here, and whether it was a guess.
    hidden_repair: Option<(RepairKind, bool)>,
    pub(super) text: String,
    pub(super) live: Live,
    /// The arguments that Anthropic opens a block with. They count only if no others come.
    pub(super) placeholder: String,
    pub(super) partial_args: Option<Box<PartialArgs>>,
    /// The server parsed the arguments, and would have closed them if they were cut.
    pub(super) parsed: bool,
    /// If no stop reason comes, one may have been lost, as when they came in an event that was cut.
    pub(super) may_lack_reason: bool,
    /// Text may have been lost, so none that follows can be joined on.
    pub(super) has_gap: bool,
    /// Empty arguments show nothing, as when a Responses item has begun and is not done.
    pub(super) is_pending: bool,
    /// Where the last piece starts, as long as each piece has repeated the one before it.
    resent: Option<usize>,
    /// The first half of a surrogate pair, as its escape, which ended the last piece.
    half: String,
    /// The index has been given out.
    pub(super) announced: bool,
    violation_sent: bool,
}

impl Slot {
    pub(super) fn new(source: Source, choice: usize, out: &mut Outbox) -> Self {
        out.clock += 1;
        let head =
            Head { index: 0, choice, source, id: None, name: None, namespace: None, kind: None };
        Self {
            live: head.live(&out.options),
            head,
            position: None,
            item: None,
            response_id: None,
            concern: None,
            fault: None,
            opened_at: out.clock,
            touched_at: out.clock,
            pieces: 0,
            has_ended: false,
            is_late: false,
            is_parked: false,
            is_contested: false,
            is_followed: false,
            may_be_last: false,
            was_reopened: false,
            is_from_code: false,
            refusal: String::new(),
            hidden_repair: None,
            text: String::new(),
            placeholder: String::new(),
            partial_args: None,
            parsed: false,
            may_lack_reason: false,
            has_gap: false,
            is_pending: false,
            resent: Some(0),
            half: String::new(),
            announced: false,
            violation_sent: false,
        }
    }

    /// Takes all that was read of a call in the reply's text.
    pub(super) fn adopt(&mut self, call: TextCall, out: &mut Outbox) {
        self.identify(call.id.as_deref(), call.name.as_deref(), out);
        self.end_text(&call.text, out);
        self.has_gap |= !call.is_closed;
        self.hidden_repair = match call.is_guess {
            true => Some((RepairKind::Wrapper, true)),
            false => call.is_mended.then_some((RepairKind::Tag, false)),
        };
        let not_made = call.not_made.map(|why| Concern::new(Cause::NotMade, why));
        self.concern = self.concern.take().or(call.is_draft.then_some(Concern::DRAFT)).or(not_made);
    }

    /// Makes `text`, which a model wrote and has ended, all the text. It works only on what is new.
    pub(super) fn end_text(&mut self, text: &str, out: &mut Outbox) {
        let text = without_line_ending(text);
        match text.strip_prefix(&self.text) {
            Some(rest) => self.push(rest, out),
            None => self.replace(text, out),
        }
        self.resent = None;
    }

    /// Keeps the first concern.
    pub(super) fn withdraw(&mut self, concern: Concern) {
        self.concern.get_or_insert(concern);
    }

    /// Whether it has no arguments, or only a streamed `{}`, which may hold their place.
    pub(super) fn is_blank(&self) -> bool {
        self.text.len() <= 16 && matches!(self.text.trim_ascii(), "" | "{}")
    }

    /// Whether it is a call whose header has come, and whose pieces may all be still to come.
    pub(super) fn awaits_pieces(&self) -> bool {
        self.is_blank() && !self.has_ended && self.head.name.is_some()
    }

    /// Whether another piece could belong to it.
    pub(super) fn may_grow(&self) -> bool {
        !self.has_ended && (self.is_blank() || self.is_unfinished())
    }

    /// Gives the call its whole name, after a part of that was taken for it.
    pub(super) fn rename(&mut self, name: String, out: &mut Outbox) {
        (self.head.name, self.violation_sent) = (Some(name), false);
        if out.sends_starts {
            out.updates.push(Update::Start(self.head.clone()));
        }
        let text = std::mem::take(&mut self.text);
        self.replace(&text, out);
    }

    /// Whether it is a custom tool's input. That is kept as a JSON string, whose closing quote is
    /// added only at a normal finish.
    pub(super) fn is_free_text(&self) -> bool {
        self.head.kind.as_deref().is_some_and(|kind| kind.starts_with("custom"))
    }

    pub(super) fn is_call(&self) -> bool {
        self.head.source != Source::Content
    }

    /// Keeps the first id and the first name: servers repeat them, or send empty ones later.
    pub(super) fn identify(&mut self, id: Option<&str>, name: Option<&str>, out: &mut Outbox) {
        if self.head.id.is_none() {
            self.head.id = id.map(String::from);
        }
        if self.head.name.is_none() && name.is_some() {
            (self.head.name, self.is_parked) = (name.map(String::from), false);
            announce(&mut self.head, &mut self.announced, out);
            let text = std::mem::take(&mut self.text);
            self.replace(&text, out);
        } else if self.head.kind.is_some() {
            announce(&mut self.head, &mut self.announced, out);
        }
    }

    /// Takes the next piece, which is a string, or else all the arguments, parsed.
    pub(super) fn take(&mut self, piece: Json<'_>, out: &mut Outbox) {
        if matches!(piece.text, "" | "\"\"") {
            return;
        } else if self.has_ended {
            self.fault = Some(Fault::PieceOutOfOrder);
        }
        out.clock += 1;
        (self.touched_at, self.pieces) = (out.clock, self.pieces + 1);
        // Some servers send `{}` first, to hold the place of the arguments.
        if self.text == "{}" && piece.body().unwrap_or(piece.text).starts_with('{') {
            self.parsed = false;
            self.replace("", out);
        }
        match piece.body() {
            Some(_) if out.cumulative && self.is_call() => drop(self.settle(piece, out)),
            Some(body) if self.is_free_text() => {
                self.push(if self.text.is_empty() { "\"" } else { "" }, out);
                self.push(body, out);
            }
            Some(body) => {
                let text = self.decode(body);
                self.push(&text, out);
            }
            None if piece.exists() => {
                self.parsed = true;
                self.push(piece.text, out);
            }
            None => {}
        }
    }

    /// The text of a string's body. A server that counts in UTF-16 may split a pair between two.
    pub(super) fn decode<'a>(&mut self, body: &'a str) -> Cow<'a, str> {
        let may_end_in_half =
            body.len() >= 6 && body.as_bytes()[body.len() - 6..].starts_with(b"\\u");
        if self.half.is_empty() && !may_end_in_half {
            return unescape_embedded(body);
        }
        let mut joined = std::mem::take(&mut self.half) + body;
        let at = joined.len().saturating_sub(6);
        let slashes = || joined[..at].bytes().rev().take_while(|byte| *byte == b'\\').count();
        let unit = joined
            .get(at..)
            .and_then(|tail| u16::from_str_radix(tail.strip_prefix("\\u")?, 16).ok());
        if unit.is_some_and(|unit| (0xd800..0xdc00).contains(&unit)) && slashes() % 2 == 0 {
            self.half = joined.split_off(at);
        }
        unescape_embedded(&joined).into_owned().into()
    }

    /// Takes the provider's summary, which repeats all the arguments and should agree with the pieces.
    pub(super) fn sum_up(&mut self, all: Json<'_>, out: &mut Outbox) {
        if !self.settle(all, out) {
            self.fault = Some(Fault::SummaryDiffers);
        }
    }

    /// Takes all the arguments so far, and says whether they agree with what had come.
    fn settle(&mut self, all: Json<'_>, out: &mut Outbox) -> bool {
        let text = match all.body() {
            Some(body) if self.is_free_text() => all.text[..=body.len()].into(),
            Some(body) => unescape_embedded(body),
            None => all.text.into(),
        };
        self.parsed |= all.is_container() && self.text.is_empty();
        self.has_gap &= !all.is_whole;
        if all.is_whole && !text.is_empty() {
            self.fault.take_if(|fault| *fault == Fault::LostEvent);
        }
        let agrees = if let Some(rest) = text.strip_prefix(&self.text) {
            self.push(rest, out);
            true
        } else if !all.is_whole || text.is_empty() {
            true
        } else {
            let agrees = self.is_blank()
                || canonical(&self.text).is_some_and(|own| Some(own) == canonical(&text));
            // Pieces that go beyond the summary may be all there is of a cut call.
            if agrees || !self.text.starts_with(&*text) {
                self.replace(&text, out);
            }
            agrees
        };
        self.resent = None;
        agrees
    }

    #[inline]
    pub(super) fn push(&mut self, piece: &str, out: &mut Outbox) {
        if self.has_gap || piece.is_empty() {
            return;
        } else if self.is_parked {
            self.has_gap = self.text.len() > out.options.syntax.max_size;
            return self.text.push_str(piece);
        }
        let resends = |last: &usize| piece.starts_with(&self.text[*last..]);
        self.resent = self.resent.filter(resends).map(|_| self.text.len());
        let Self { head, announced, live, .. } = self;
        if head.source != Source::Content {
            announce(head, announced, out);
        }
        // The parser keeps its error, and gives it again at the end.
        let _ = live.feed_with(piece, |patch| {
            announce(head, announced, out);
            if out.sends_patches {
                out.updates.push_patch(head.index, patch);
            }
        });
        // Text past the size limit is refused, so one piece of it is enough to keep.
        if self.text.len() <= out.options.syntax.max_size {
            self.text.push_str(piece);
        } else {
            self.has_gap = true;
        }
        // Pieces that may be resent, or a `{}` that may only hold the place, prove nothing yet.
        let doubtful = self.resent.is_some_and(|last| last > 0) || self.text == "{}";
        if let Some(violation) =
            self.violation(out).filter(|_| !doubtful && !self.violation_sent).cloned()
        {
            self.violation_sent = true;
            announce(&mut self.head, &mut self.announced, out);
            out.updates.push(Update::Violation { index: self.head.index, violation });
        }
    }

    /// A tool's schema says nothing against a reply that does not call the tool.
    fn violation(&self, out: &Outbox) -> Option<&Violation> {
        let is_tool = || out.options.schema.as_ref().is_some_and(|schema| schema.name().is_some());
        self.live.violation().filter(|_| self.is_call() || !is_tool())
    }

    /// Starts again with other text.
    pub(super) fn replace(&mut self, text: &str, out: &mut Outbox) {
        let has_gap = std::mem::take(&mut self.has_gap);
        self.live = self.head.live(&out.options);
        self.text.clear();
        self.resent = Some(0);
        self.push(text, out);
        self.has_gap |= has_gap;
    }

    /// Whether more of the arguments could still come.
    pub(super) fn is_unfinished(&self) -> bool {
        !self.live.has_ended()
    }
}

/// One spelling for all the ways to write the value, if `text` is one whole value.
fn canonical(text: &str) -> Option<String> {
    let (prefix, mut out) = (JsonPrefix::read(text), String::new());
    (prefix.len == text.len() && prefix.root().is_whole)
        .then(|| write_canonical(prefix.root(), &mut out))?;
    Some(out)
}

fn announce(head: &mut Head, announced: &mut bool, out: &mut Outbox) {
    if !std::mem::replace(announced, true) {
        head.index = out.count;
        out.count += 1;
        if out.sends_starts {
            out.updates.push(Update::Start(head.clone()));
        }
    }
}
