//! The open calls and text of a reply, whatever format they come in, and how they end.

use super::slot::{Outbox, Slot};
use super::{End, Ending, Failure, FailureKind, Format, Source, Update};
use crate::call::{TextCall, calls_in_text};
use crate::json::Json;
use crate::parse::RepairKind;

/// The stop reasons that mean the model had said everything. Any other may mean a cut.
const FINISHED: [&str; 10] = [
    "stop",
    "tool_calls",
    "function_call",
    "completed",
    "end_turn",
    "tool_use",
    "stop_sequence",
    "pause_turn",
    "eos",
    "eos_token",
];
const PROMISE_A_CALL: [&str; 3] = ["tool_calls", "function_call", "tool_use"];
/// The reasons with which a provider says that the calls must not be run.
const ERRORS: [&str; 6] = [
    "error",
    "failed",
    "schema_enforcement_failed",
    "malformed_function_call",
    "malformed_response",
    "unexpected_tool_call",
];

fn among(reasons: &[&str], reason: Option<&str>) -> bool {
    reason.is_some_and(|reason| reasons.iter().any(|known| known.eq_ignore_ascii_case(reason)))
}

/// A call's id, name and arguments, as far as one event has them.
#[derive(Clone, Copy, Default)]
pub(super) struct CallParts<'a> {
    pub(super) id: Json<'a>,
    pub(super) name: Json<'a>,
    pub(super) arguments: Json<'a>,
    /// The provider's number for the call.
    pub(super) position: Option<usize>,
}

impl<'a> CallParts<'a> {
    /// The members of `call` with these keys for the id, the name and the arguments.
    pub(super) fn of(call: Json<'a>, keys: [&str; 3]) -> Self {
        let [id, name, arguments] = keys.map(|key| call.get(key));
        Self { id, name, arguments, position: None }
    }

    /// `{"id", "index", "function": {"name", "arguments"}}`, which many copy from OpenAI.
    pub(super) fn of_function(call: Json<'a>) -> Self {
        let inner = Self::of(call.get("function").or(|| call), ["id", "name", "arguments"]);
        Self { id: call.get("id"), position: call.get("index").count(), ..inner }
    }

    pub(super) fn piece(arguments: Json<'a>, position: Option<usize>) -> Self {
        Self { arguments, position, ..Self::default() }
    }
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
    pub(super) refusal: String,
    /// How the last choice ended, unless something has begun since.
    pub(super) ended: Option<Ending>,
    pub(super) stop_reason: Option<String>,
    pub(super) output_tokens: Option<usize>,
    /// Whether a call, content or an error has been delivered since the reply began.
    pub(super) delivered: bool,
    /// A limit was passed, so the rest of the input is ignored.
    pub(super) passed_limit: Option<(FailureKind, String)>,
}

impl ReplyState {
    pub(super) fn fail(&mut self, kind: FailureKind, message: String, code: Option<String>) {
        let (offset, stop_reason) = (self.offset, self.stop_reason.clone());
        let failure = Failure { kind, message, code, offset, stop_reason };
        self.out.updates.push_back(Update::Error(failure));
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
        slot.from_cut_event = self.event_is_cut;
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
        let (Some(at), CallParts { id, name, arguments, position }) = (at, parts) else { return };
        let slot = &mut self.slots[at];
        slot.position = position.or(slot.position);
        slot.identify(id.word().as_deref(), name.word().as_deref(), &mut self.out);
        slot.take(arguments, &mut self.out);
    }

    /// A call that arrives all at once.
    pub(super) fn whole_call(&mut self, source: Source, choice: usize, parts: CallParts<'_>) {
        let at = self.open(source, choice);
        self.extend(at, parts);
    }

    pub(super) fn text_of(&self, choice: usize) -> Option<usize> {
        self.slots.iter().position(|slot| !slot.is_call() && slot.head.choice == choice)
    }

    /// Takes a piece of the reply's text.
    pub(super) fn text(&mut self, choice: usize, piece: Json<'_>) {
        let Some(body) = piece.body().filter(|body| !body.is_empty()) else { return };
        let Some(at) = self.text_of(choice).or_else(|| self.open(Source::Content, choice)) else {
            return;
        };
        let text = self.slots[at].decode(body);
        if self.out.events && !text.is_empty() {
            self.out.updates.push_back(Update::Text { choice, text: text.to_string() });
        }
        self.slots[at].push(&text, &mut self.out);
    }

    pub(super) fn refuse(&mut self, piece: Json<'_>) {
        /// Enough to say why.
        const KEPT: usize = 4096;
        if piece.body().is_some() && self.refusal.len() < KEPT {
            self.refusal.push_str(&piece.to_text());
        }
    }

    pub(super) fn usage(&mut self, tokens: Json<'_>) {
        self.output_tokens = tokens.count().or(self.output_tokens);
    }

    /// Ends a choice, if the event has a reason for that.
    pub(super) fn stop_if(&mut self, choice: usize, reason: Json<'_>) {
        if let Some(reason) = reason.word() {
            self.stop(choice, Some(&reason));
        }
    }

    /// Ends a choice with the provider's reason. `None` is a normal finish that gave no reason.
    pub(super) fn stop(&mut self, choice: usize, reason: Option<&str>) {
        let ending = match reason {
            _ if self.event_is_error || among(&ERRORS, reason) => Ending::Failed,
            Some(_) if !among(&FINISHED, reason) => Ending::Cut,
            _ if self.event_is_cut => Ending::Dropped,
            _ => Ending::Finished,
        };
        self.stop_reason = reason.map(String::from);
        self.close(Some(choice), ending);
        if among(&ERRORS, reason) && !self.event_is_error {
            let message = format!("the provider gave the reply up: {}", reason.unwrap_or_default());
            self.fail(FailureKind::Provider, message, reason.map(String::from));
        }
    }

    /// Delivers the calls and the text of one choice, or of all.
    pub(super) fn close(&mut self, choice: Option<usize>, ending: Ending) {
        let reason = choice.and(self.stop_reason.clone());
        let closing = |slot: &mut Slot| choice.is_none_or(|choice| slot.head.choice == choice);
        let slots: Vec<_> = self.slots.extract_if(.., closing).collect();
        // A stop reason that is only repeated says nothing new.
        let repeated = slots.is_empty() && self.ended.is_some();
        let (mut lost, mut calls, mut any) = (false, false, false);
        for slot in slots {
            let found = match slot.head.source {
                Source::Content => calls_in_text(&slot.text, self.out.options.schema.as_ref()),
                _ => Vec::new(),
            };
            let (choice, is_call) = (slot.head.choice, slot.is_call() || !found.is_empty());
            let all = match found.is_empty() {
                true => vec![self.deliver(slot, reason.as_deref(), ending, false)],
                false => found
                    .into_iter()
                    .map(|call| self.deliver_text_call(choice, call, reason.as_deref(), ending))
                    .collect(),
            };
            any |= all.contains(&true);
            calls |= is_call && all.contains(&true);
            lost |= is_call && all.contains(&false);
        }
        self.ended = Some(ending);
        let refusal = std::mem::take(&mut self.refusal);
        if !refusal.is_empty() {
            return self.fail(FailureKind::Refused, format!("the model refused: {refusal}"), None);
        }
        let what = match (ending, reason.as_deref()) {
            _ if any && (calls || !among(&PROMISE_A_CALL, reason.as_deref())) => {
                return self.delivered = true;
            }
            _ if repeated || self.delivered => return,
            (Ending::Failed, _) => return,
            (Ending::Finished, _) if lost => "the reply ended inside a call's name".into(),
            (Ending::Finished, reason) if !among(&PROMISE_A_CALL, reason) => return,
            (Ending::Dropped, _) | (_, None) => "the stream was dropped".into(),
            (_, Some(reason)) => format!("the reply stopped with the reason {reason}"),
        };
        self.fail(FailureKind::NoCall, format!("{what}, and no call had arrived"), None);
    }

    /// Ends the input, which was `len` bytes long.
    pub(super) fn finish(&mut self, len: usize) {
        let no_event = self.format.is_none() && !self.delivered;
        if let Some((kind, message)) = self.passed_limit.take() {
            self.close(None, Ending::Failed);
            self.fail(kind, message, None);
        } else if no_event && (self.other_format.is_some() || !self.event_is_cut) {
            let message = match self.named_format.zip(self.other_format) {
                Some((named, other)) => {
                    format!("the events are in the format {other}, not {named}")
                }
                None if len == 0 => "the input is empty".into(),
                None => format!("no provider's event was found in {len} bytes"),
            };
            self.offset = len;
            self.fail(FailureKind::UnknownFormat, message, None);
        } else if self.ended.is_none() || !self.slots.is_empty() {
            (self.offset, self.stop_reason) = (len, None);
            self.close(None, Ending::Dropped);
        }
        self.out.updates.push_back(Update::End(End {
            format: self.format,
            ending: self.ended.unwrap_or(Ending::Dropped),
            stop_reason: self.stop_reason.take(),
            output_tokens: self.output_tokens,
        }));
    }

    /// Delivers a call that was found in text, and says whether there was enough of it.
    pub(super) fn deliver_text_call(
        &mut self,
        choice: usize,
        call: TextCall,
        reason: Option<&str>,
        ending: Ending,
    ) -> bool {
        let mut slot = Slot::new(Source::Leaked, choice, &self.out);
        slot.identify(call.id.as_deref(), call.name.as_deref(), &mut self.out);
        slot.push(&call.arguments.text, &mut self.out);
        slot.has_gap = !call.arguments.is_closed;
        self.deliver(slot, reason, ending, call.arguments.is_guess)
    }

    fn deliver(&mut self, slot: Slot, reason: Option<&str>, ending: Ending, guessed: bool) -> bool {
        let Some(mut call) = slot.close(reason, ending, &mut self.out).map(Box::new) else {
            return false;
        };
        if guessed {
            call.add_hidden_repair(RepairKind::Wrapper, true);
        }
        self.out.updates.push_back(match call.head.source {
            Source::Call | Source::Leaked => Update::Call(call),
            Source::Server => Update::ServerCall(call),
            Source::Content => Update::Content(call),
        });
        true
    }
}
