//! The open calls and text of a reply, and the steps that every format's adapter is made of.

use super::protocol::{Fault, Protocol};
use super::repeats::Repeats;
use super::slot::{Outbox, Slot};
use super::text::RawText;
use super::{Ending, Failure, FailureKind, Format, Head, Source, Update};
use crate::json::Json;
use std::collections::{BTreeMap, BTreeSet};

/// A call's id, name and arguments, as far as one event has them.
#[derive(Clone, Copy, Default)]
pub(super) struct CallParts<'a> {
    pub(super) id: Json<'a>,
    pub(super) name: Json<'a>,
    pub(super) arguments: Json<'a>,
    pub(super) namespace: Json<'a>,
    /// The provider's type for a call that is not a function's.
    pub(super) kind: Option<&'a str>,
    /// The provider's number for the call.
    pub(super) position: Option<usize>,
    /// Code that the model wrote made the call.
    pub(super) is_from_code: bool,
}

impl<'a> CallParts<'a> {
    /// The members of `call` with these keys for the id, the name and the arguments.
    pub(super) fn of(call: Json<'a>, keys: [&str; 3]) -> Self {
        let [id, name, arguments] = keys.map(|key| call.get(key));
        Self { id, name, arguments, ..Self::default() }
    }

    /// `{"id", "index", "function": {"name", "arguments"}}`, which many copy from OpenAI.
    pub(super) fn of_function(call: Json<'a>) -> Self {
        let inner = Self::of(call.get("function").or(|| call), ["id", "name", "arguments"]);
        Self { id: call.get("id"), position: call.get("index").count(), ..inner }
    }

    pub(super) fn piece(arguments: Json<'a>, position: Option<usize>) -> Self {
        Self { arguments, position, ..Self::default() }
    }

    pub(super) fn without_arguments(self) -> Self {
        Self { arguments: Json::default(), ..self }
    }
}

/// Some servers write every field, and leave the unused ones empty.
pub(super) fn is_blank(value: Json<'_>) -> bool {
    matches!(value.text, "" | "null" | "false" | "0" | "\"\"" | "[]")
}

/// A choice's stop reason.
#[derive(Clone, Debug)]
pub(super) struct Stop {
    pub(super) reason: Option<String>,
    pub(super) ending: Ending,
}

/// What the ids of a chat stream's chunks have shown.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ChunkIds {
    /// Two in a row were the same, so the server does not make one up for each chunk.
    pub(super) are_stable: bool,
    /// The id has changed, and a chunk with the new one has looked like the start of a reply.
    pub(super) has_changed: bool,
    pub(super) has_begun: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ReplyState {
    pub(super) out: Outbox,
    pub(super) max_open: usize,
    /// The calls and texts that have no stop reason yet, in the order in which they began.
    pub(super) slots: Vec<Slot>,
    /// The format that the user named, the one that the events are in, and one that was passed over
    /// because it is not the named one.
    pub(super) named_format: Option<Format>,
    pub(super) format: Option<Format>,
    pub(super) other_format: Option<Format>,
    /// An event has shown that the input is a provider's, and not JSON that has the same keys.
    pub(super) is_reply: bool,
    /// Where the current event starts.
    pub(super) offset: usize,
    pub(super) event_is_cut: bool,
    pub(super) event_is_error: bool,
    /// The event is a whole reply, so the input may end after it even if it has no stop reason.
    pub(super) event_is_whole_reply: bool,
    pub(super) event_has_usage: bool,
    /// The [`Outbox::clock`] when the event began.
    pub(super) event_began_at: usize,
    /// The id of the reply that the event belongs to.
    pub(super) response_id: Option<String>,
    pub(super) chunk_ids: ChunkIds,
    /// The `sequence_number` of the last event.
    pub(super) sequence: Option<usize>,
    /// The request's limit on output tokens.
    pub(super) token_limit: Option<usize>,
    /// The first way in which the reply has left its regular form.
    pub(super) fault: Option<Fault>,
    /// The choices that have a stop reason and wait for the end of the stream, and those that are over.
    pub(super) held: BTreeMap<usize, Stop>,
    pub(super) closed_choices: BTreeSet<usize>,
    /// The stream marks the ends of its blocks.
    pub(super) has_block_ends: bool,
    /// The stream has said that it is over.
    pub(super) is_done: bool,
    /// The error to give if no choice of the reply delivers anything.
    pub(super) missing: Option<String>,
    pub(super) raw_text: Option<Box<RawText>>,
    /// How the last choice ended, unless something has begun since.
    pub(super) ended: Option<Ending>,
    pub(super) stop_reason: Option<String>,
    pub(super) output_tokens: Option<usize>,
    /// Whether a call, content or an error has been delivered since the reply began.
    pub(super) delivered: bool,
    pub(super) repeats: Repeats,
    /// A limit was passed, so the rest of the input is ignored.
    pub(super) passed_limit: Option<(FailureKind, String)>,
}

impl ReplyState {
    pub(super) fn fail(&mut self, kind: FailureKind, message: String, code: Option<String>) {
        let (offset, stop_reason) = (self.offset, self.stop_reason.clone());
        let failure = Failure { kind, message, code, offset, stop_reason };
        self.out.updates.push(Update::Error(failure));
        self.delivered = true;
    }

    pub(super) fn bad_event(&mut self, problem: &str) {
        let message = format!("the event at byte {} {problem}", self.offset);
        self.fail(FailureKind::BadEvent, message, None);
    }

    /// Keeps the first fault.
    pub(super) fn fault(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
    }

    pub(super) fn report_missing(&mut self) {
        let is_due = !self.delivered && (self.shown_format().is_some() || self.event_is_cut);
        if let Some(message) = self.missing.take().filter(|_| is_due) {
            self.fail(FailureKind::NoCall, message, None);
        }
    }

    /// The format, unless the input may as well be plain JSON.
    pub(super) fn shown_format(&self) -> Option<Format> {
        self.format.filter(|_| self.is_reply || self.named_format.is_some() || self.out.count > 0)
    }

    /// Forgets the reply that has ended, if one has.
    pub(super) fn begin_reply(&mut self) {
        self.report_missing();
        self.closed_choices.clear();
        self.is_done = false;
        if self.ended.take().is_some() {
            (self.stop_reason, self.delivered) = (None, false);
            self.fault.take_if(|_| self.slots.is_empty());
            self.output_tokens.take_if(|_| !self.event_has_usage);
        }
    }

    /// Notes that `choice` has more. After its stop reason, that is the start of another reply.
    fn go_on(&mut self, choice: usize) {
        let protocol = Protocol::of(self.format);
        if self.ended.is_none() || protocol.has_choices && !self.closed_choices.contains(&choice) {
            return;
        }
        // Some chat servers give a stop reason after each call.
        let (fault, is_same_stream) =
            (self.fault, protocol.is_single && !self.event_is_whole_reply);
        self.begin_reply();
        match is_same_stream {
            true => self.fault = fault,
            false => self.repeats.next_reply(),
        }
    }

    /// Opens a call or a text, and gives its place in `slots`, unless too many are open.
    pub(super) fn open(&mut self, source: Source, choice: usize) -> Option<usize> {
        let is_text = source == Source::Content;
        let alike = self.slots.iter().filter(|slot| slot.is_call() != is_text);
        if alike.count() >= self.max_open.max(usize::from(is_text)) {
            let message = format!(
                "the open calls pass the limit of {} at byte {}",
                self.max_open, self.offset
            );
            self.passed_limit = Some((FailureKind::OpenCalls, message));
            return None;
        }
        self.go_on(choice);
        let mut slot = Slot::new(source, choice, &mut self.out);
        (slot.may_lack_reason, slot.response_id) = (self.event_is_cut, self.response_id.clone());
        self.slots.push(slot);
        Some(self.slots.len() - 1)
    }

    /// The latest call of `choice` that `fits`.
    pub(super) fn find(&self, choice: usize, fits: impl Fn(&Slot) -> bool) -> Option<usize> {
        self.slots
            .iter()
            .rposition(|slot| slot.is_call() && slot.head.choice == choice && fits(slot))
    }

    /// Adds an event's id, name and piece of the arguments to a call, if one was found or opened.
    pub(super) fn extend(&mut self, at: Option<usize>, parts: CallParts<'_>) {
        let Some(at) = at else { return };
        let slot = &mut self.slots[at];
        slot.position = slot.position.or(parts.position);
        slot.is_late |= self.held.contains_key(&slot.head.choice) && parts.arguments.exists();
        slot.is_from_code |= parts.is_from_code;
        let Head { namespace, kind, .. } = &mut slot.head;
        *namespace = namespace.take().or_else(|| parts.namespace.word().map(String::from));
        *kind = kind.take().or_else(|| parts.kind.map(String::from));
        slot.identify(parts.id.word().as_deref(), parts.name.word().as_deref(), &mut self.out);
        slot.take(parts.arguments, &mut self.out);
    }

    /// A call that arrives all at once.
    pub(super) fn whole_call(
        &mut self,
        source: Source,
        choice: usize,
        parts: CallParts<'_>,
    ) -> Option<&mut Slot> {
        let at = self.open(source, choice)?;
        self.extend(Some(at), parts);
        self.slots[at].has_ended = true;
        Some(&mut self.slots[at])
    }

    pub(super) fn text_of(&self, choice: usize) -> Option<usize> {
        self.slots.iter().position(|slot| !slot.is_call() && slot.head.choice == choice)
    }

    fn open_text(&mut self, choice: usize) -> Option<usize> {
        self.text_of(choice).or_else(|| self.open(Source::Content, choice))
    }

    /// Takes a message's content: a string, or a list of parts.
    pub(super) fn content(&mut self, choice: usize, content: Json<'_>) {
        self.text(choice, content);
        for part in content.items().filter(|part| part.get("type").is("text")) {
            self.text(choice, part.get("text"));
        }
    }

    /// Takes a piece of the reply's text.
    pub(super) fn text(&mut self, choice: usize, piece: Json<'_>) {
        let Some(body) = piece.body().filter(|body| !body.is_empty()) else { return };
        let Some(at) = self.open_text(choice) else { return };
        let text = self.slots[at].decode(body);
        if self.out.sends_patches && !text.is_empty() {
            self.out.updates.push(Update::Text { choice, text: text.to_string() });
        }
        self.slots[at].push(&text, &mut self.out);
    }

    pub(super) fn refuse(&mut self, choice: usize, piece: Json<'_>) {
        /// Enough to say why.
        const KEPT: usize = 4096;
        let at = piece.body().filter(|body| !body.is_empty()).and_then(|_| self.open_text(choice));
        if let Some(at) = at.filter(|at| self.slots[*at].refusal.len() < KEPT) {
            self.slots[at].refusal.push_str(&piece.to_text());
        }
    }

    /// Takes a count of output tokens.
    pub(super) fn usage(&mut self, tokens: Json<'_>) {
        self.usage_with(tokens, Json::default());
    }

    /// The same for Gemini, which counts those of the reasoning apart. They count toward the limit.
    pub(super) fn usage_with(&mut self, tokens: Json<'_>, thoughts: Json<'_>) {
        let counts = [tokens, thoughts].into_iter().filter_map(Json::count);
        if let Some(count) = counts.reduce(usize::saturating_add) {
            // Some servers write 0 until they know.
            self.event_has_usage = count > 0;
            self.output_tokens = self.output_tokens.filter(|_| count == 0).or(Some(count));
        }
    }
}
