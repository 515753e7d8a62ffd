//! One call's arguments, or one choice's text, while they arrive.

mod conclude;

use super::partial_args::PartialArgs;
use super::queue::Queue;
use super::{Head, Source, Update};
use crate::call::TextCall;
use crate::json::{Json, unescape_embedded};
use crate::options::Options;
use crate::schema::Violation;
use crate::stream::Live;
use std::borrow::Cow;

/// The decoder's settings, and the updates that wait to be taken.
#[derive(Clone, Debug, Default)]
pub(super) struct Outbox {
    pub(super) options: Options,
    pub(super) events: bool,
    pub(super) cumulative: bool,
    pub(super) updates: Queue,
    /// How many indices have been given out.
    count: usize,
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

/// How a provider takes back a call that it had begun to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Withdrawal {
    Incomplete,
    Fallback,
    Restart,
    Refusal,
    Repeat,
}

impl Withdrawal {
    fn concern(self) -> &'static str {
        match self {
            Self::Incomplete => "the provider marked the call as incomplete",
            Self::Fallback => "the provider took the call back, and another model took over",
            Self::Restart => "the provider abandoned the reply, and began another",
            Self::Refusal => "the model refused in the same reply",
            Self::Repeat => "the provider sent this call again, with the same id",
        }
    }
}

/// A call, or a choice's text, that is still arriving.
#[derive(Clone, Debug)]
pub(super) struct Slot {
    pub(super) head: Head,
    /// The provider's number for the call, and for Responses its item's id.
    pub(super) position: Option<usize>,
    pub(super) item: Option<String>,
    /// For Realtime, the response that it is in.
    pub(super) response_id: Option<String>,
    pub(super) withdrawal: Option<Withdrawal>,
    /// For a choice's text, what the model gave as its refusal.
    pub(super) refusal: String,
    /// It was written in the text, and reading it there took a guess.
    is_guess: bool,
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
    /// For Responses, its item has begun and is not done, so empty arguments show nothing.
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
    pub(super) fn new(source: Source, choice: usize, out: &Outbox) -> Self {
        let head =
            Head { index: 0, choice, source, id: None, name: None, namespace: None, kind: None };
        Self {
            live: head.live(&out.options),
            head,
            position: None,
            item: None,
            response_id: None,
            withdrawal: None,
            refusal: String::new(),
            is_guess: false,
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

    pub(super) fn of_text_call(choice: usize, call: TextCall, out: &mut Outbox) -> Self {
        let mut slot = Self::new(Source::Leaked, choice, out);
        slot.identify(call.id.as_deref(), call.name.as_deref(), out);
        slot.push(&call.arguments.text, out);
        (slot.has_gap, slot.is_guess) = (!call.arguments.is_closed, call.arguments.is_guess);
        slot
    }

    /// Keeps the first cause.
    pub(super) fn withdraw(&mut self, cause: Withdrawal) {
        self.withdrawal.get_or_insert(cause);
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
            self.head.name = name.map(String::from);
            announce(&mut self.head, &mut self.announced, out);
            let text = std::mem::take(&mut self.text);
            self.replace(&text, out);
        } else if self.head.kind.is_some() {
            announce(&mut self.head, &mut self.announced, out);
        }
    }

    /// Takes the next piece, which is a string, or else all the arguments, parsed.
    pub(super) fn take(&mut self, piece: Json<'_>, out: &mut Outbox) {
        match piece.body() {
            Some(_) if out.cumulative && self.is_call() => self.settle(piece, out),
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

    /// Takes a string that repeats all the arguments so far.
    pub(super) fn settle(&mut self, all: Json<'_>, out: &mut Outbox) {
        let text = match all.body() {
            Some(body) if self.is_free_text() => all.text[..=body.len()].into(),
            Some(body) => unescape_embedded(body),
            None => return self.take(all, out),
        };
        self.has_gap &= !all.is_whole;
        if let Some(rest) = text.strip_prefix(&self.text) {
            self.push(rest, out);
        } else if all.is_whole && !self.text.starts_with(&*text) {
            self.replace(&text, out);
        }
        self.resent = None;
    }

    pub(super) fn push(&mut self, piece: &str, out: &mut Outbox) {
        if self.has_gap || piece.is_empty() {
            return;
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
            if out.events {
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
        let is_tool = out.options.schema.as_ref().is_some_and(|schema| schema.name().is_some());
        self.live.violation().filter(|_| self.is_call() || !is_tool)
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

fn announce(head: &mut Head, announced: &mut bool, out: &mut Outbox) {
    if !std::mem::replace(announced, true) {
        head.index = out.count;
        out.count += 1;
        if out.events {
            out.updates.push(Update::Start(head.clone()));
        }
    }
}
