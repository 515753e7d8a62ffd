//! The open calls and text of a reply, and the steps that every format's adapter is made of.

use super::slot::{Outbox, Slot};
use super::{Ending, Failure, FailureKind, Format, Head, Source, Update};
use crate::json::Json;
use std::collections::BTreeMap;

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
    /// Where the current event starts.
    pub(super) offset: usize,
    pub(super) event_is_cut: bool,
    pub(super) event_is_error: bool,
    /// The event is a whole reply, so the input may end after it even if it has no stop reason.
    pub(super) event_is_whole_reply: bool,
    /// For Realtime, the response that the event belongs to.
    pub(super) response_id: Option<String>,
    /// How the last choice ended, unless something has begun since.
    pub(super) ended: Option<Ending>,
    pub(super) stop_reason: Option<String>,
    pub(super) output_tokens: Option<usize>,
    /// Whether a call, content or an error has been delivered since the reply began.
    pub(super) delivered: bool,
    /// The name and text of the calls that were delivered last, by their ids.
    pub(super) last_calls: BTreeMap<String, String>,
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

    /// Notes that a reply is under way, which needs a stop reason of its own.
    pub(super) fn begin(&mut self) {
        if self.ended.take().is_some() {
            (self.stop_reason, self.delivered) = (None, false);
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
        self.begin();
        let mut slot = Slot::new(source, choice, &self.out);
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

    /// The call that a piece with no id and no index belongs to: the latest. If the event was `cut`,
    /// it may have been about to name one, so it belongs to the only unfinished call or a new one.
    pub(super) fn unnamed(&mut self, choice: usize, cut: bool) -> Option<usize> {
        let found = self.find(choice, |slot| !cut || slot.is_unfinished());
        let rivals = self.slots.iter().filter(|slot| slot.is_call() && slot.is_unfinished());
        if cut && rivals.count() > 1 {
            self.bad_event("was cut before it said which call it is for");
            return None;
        }
        found.or_else(|| self.open(Source::Call, choice))
    }

    /// Adds an event's id, name and piece of the arguments to a call, if one was found or opened.
    pub(super) fn extend(&mut self, at: Option<usize>, parts: CallParts<'_>) {
        let Some(at) = at else { return };
        let slot = &mut self.slots[at];
        slot.position = parts.position.or(slot.position);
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
        Some(&mut self.slots[at])
    }

    /// A list of whole calls in OpenAI's shape.
    pub(super) fn whole_functions(&mut self, calls: Json<'_>) {
        for call in calls.items() {
            self.whole_call(Source::Call, 0, CallParts::of_function(call));
        }
    }

    /// Opens a call whose arguments follow in pieces. An object that comes with its start only holds
    /// their place.
    pub(super) fn start_call(&mut self, source: Source, parts: CallParts<'_>) {
        let first = parts.arguments;
        let parts = if first.is_container() { parts.without_arguments() } else { parts };
        let slot = self.whole_call(source, 0, parts);
        if let Some(slot) = slot.filter(|_| first.is_container() && first.text.contains('"')) {
            slot.placeholder = first.text.into();
        }
    }

    /// A piece of the arguments of the call that the provider numbered `position`, if there is a piece.
    pub(super) fn piece_at(&mut self, position: Option<usize>, piece: Json<'_>) {
        let at = match position {
            _ if !piece.exists() => return,
            None => self.unnamed(0, self.event_is_cut),
            _ => self
                .find(0, |slot| slot.position == position)
                .or_else(|| self.open(Source::Call, 0)),
        };
        self.extend(at, CallParts::piece(piece, position));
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
        if self.out.events && !text.is_empty() {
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

    pub(super) fn usage(&mut self, tokens: Json<'_>) {
        self.output_tokens = tokens.count().or(self.output_tokens);
    }
}
