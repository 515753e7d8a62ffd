//! The open calls and text of a reply, whatever format they come in, and how they end.

use super::json::Json;
use super::leak::{Leak, leaks};
use super::slot::{Outbox, Slot};
use super::{Ending, Failure, FailureKind, Source, Update};
use crate::RepairKind;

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

#[derive(Clone, Debug, Default)]
pub(super) struct Reply {
    pub(super) out: Outbox,
    pub(super) max_open: usize,
    /// The calls and texts that have no stop reason yet, in the order in which they began.
    pub(super) slots: Vec<Slot>,
    /// Where the current event starts, and whether it is cut, and whether it is an error.
    pub(super) offset: usize,
    pub(super) cut: bool,
    pub(super) failing: bool,
    pub(super) refusal: String,
    /// How the last choice ended, unless something has begun since.
    pub(super) ended: Option<Ending>,
    pub(super) stop_reason: Option<String>,
    pub(super) output_tokens: Option<usize>,
    /// Whether a call, content or an error has been delivered since the reply began.
    pub(super) delivered: bool,
    /// A limit was passed, so the rest of the input is ignored.
    pub(super) refused: Option<(FailureKind, String)>,
}

impl Reply {
    pub(super) fn fail(&mut self, kind: FailureKind, message: String, code: Option<String>) {
        let (offset, stop_reason) = (self.offset, self.stop_reason.clone());
        self.out.updates.push_back(Update::Error(Failure {
            kind,
            message,
            code,
            offset,
            stop_reason,
        }));
        self.delivered = true;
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
        let alike =
            self.slots.iter().filter(|slot| (slot.head.source == Source::Content) == is_text);
        if alike.count() >= self.max_open.max(usize::from(is_text)) {
            let message = format!(
                "the open calls pass the limit of {} at byte {}",
                self.max_open, self.offset
            );
            self.refused = Some((FailureKind::OpenCalls, message));
            return None;
        }
        self.begin();
        let mut slot = Slot::new(source, choice, &self.out);
        slot.salvaged = self.cut;
        self.slots.push(slot);
        Some(self.slots.len() - 1)
    }

    /// The latest call of `choice` that `fits`.
    pub(super) fn find(&self, choice: usize, fits: impl Fn(&Slot) -> bool) -> Option<usize> {
        let is_call =
            |slot: &Slot| slot.head.source != Source::Content && slot.head.choice == choice;
        self.slots.iter().rposition(|slot| is_call(slot) && fits(slot))
    }

    /// The call of a piece that names none: the latest. But where the event was cut before it could
    /// name one, only a call that alone is unfinished, or else a new one if none is.
    pub(super) fn unnamed(&mut self, choice: usize, cut: bool) -> Option<usize> {
        let found = self.find(choice, |slot| !cut || slot.is_unfinished());
        let rivals = self
            .slots
            .iter()
            .filter(|slot| slot.head.source != Source::Content && slot.is_unfinished());
        if cut && rivals.count() > 1 {
            let message = format!(
                "the event at byte {} was cut before it said which call it is for",
                self.offset
            );
            self.fail(FailureKind::BadEvent, message, None);
            return None;
        }
        found.or_else(|| self.open(Source::Call, choice))
    }

    pub(super) fn identify(&mut self, at: usize, id: Json<'_>, name: Json<'_>) {
        self.slots[at].identify(id.word().as_deref(), name.word().as_deref(), &mut self.out);
    }

    pub(super) fn arguments(&mut self, at: usize, piece: Json<'_>) {
        self.slots[at].take(piece, &mut self.out);
    }

    /// A call that arrives all at once.
    pub(super) fn whole_call(
        &mut self,
        source: Source,
        choice: usize,
        [id, name, arguments]: [Json<'_>; 3],
    ) {
        if let Some(at) = self.open(source, choice) {
            self.identify(at, id, name);
            self.arguments(at, arguments);
        }
    }

    pub(super) fn text_of(&self, choice: usize) -> Option<usize> {
        self.slots
            .iter()
            .position(|slot| slot.head.source == Source::Content && slot.head.choice == choice)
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
        if let Some(body) = piece.body().filter(|_| self.refusal.len() < KEPT) {
            self.refusal.push_str(&crate::scan::unescape(body));
        }
    }

    pub(super) fn usage(&mut self, tokens: Json<'_>) {
        self.output_tokens = tokens.count().or(self.output_tokens);
    }

    /// Ends a choice with the provider's reason. `None` is a normal finish that gave no reason.
    pub(super) fn stop(&mut self, choice: usize, reason: Option<&str>) {
        let ending = match reason {
            _ if self.failing || among(&ERRORS, reason) => Ending::Failed,
            Some(_) if !among(&FINISHED, reason) => Ending::Cut,
            _ if self.cut => Ending::Dropped,
            _ => Ending::Finished,
        };
        self.stop_reason = reason.map(String::from);
        self.close(Some(choice), ending);
        if among(&ERRORS, reason) && !self.failing {
            let reason = reason.unwrap_or_default();
            self.fail(
                FailureKind::Provider,
                format!("the provider gave the reply up: {reason}"),
                Some(reason.into()),
            );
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
                Source::Content => leaks(&slot.text, self.out.options.schema.as_ref()),
                _ => Vec::new(),
            };
            let (choice, is_call) =
                (slot.head.choice, slot.head.source != Source::Content || !found.is_empty());
            let all = match found.is_empty() {
                true => vec![self.deliver(slot, reason.as_deref(), ending, false)],
                false => found
                    .into_iter()
                    .map(|leak| self.leaked(choice, leak, reason.as_deref(), ending))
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

    /// Delivers a call that was found in text, and says whether there was enough of it.
    pub(super) fn leaked(
        &mut self,
        choice: usize,
        leak: Leak,
        reason: Option<&str>,
        ending: Ending,
    ) -> bool {
        let mut slot = Slot::new(Source::Leaked, choice, &self.out);
        slot.identify(leak.id.as_deref(), leak.name.as_deref(), &mut self.out);
        slot.push(&leak.arguments, &mut self.out);
        slot.frozen = !leak.closed;
        self.deliver(slot, reason, ending, leak.guessed)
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
