//! OpenAI Responses, and Realtime, which has the same events but many responses on one connection.

use super::concern::Concern;
use super::protocol::Fault;
use super::reason::StopReason;
use super::reply::{CallParts, ReplyState};
use super::slot::Slot;
use super::{Ending, Format, Source};
use crate::json::Json;

impl ReplyState {
    pub(super) fn responses(&mut self, kind: &str, event: Json<'_>) {
        let choice = self.choice_of_response(event);
        let (delta, position) = (event.get("delta"), event.get("output_index").count());
        // A reply that was not streamed has no type.
        let whole = if self.format == Some(Format::OpenAiRealtime) { kind } else { "done" };
        match kind.strip_prefix("response.").unwrap_or(whole) {
            "created" if self.format == Some(Format::OpenAiRealtime) => self.begin_reply(),
            "created" => self.restart(),
            "output_item.added" => self.item(choice, event.get("item"), position, false),
            "output_item.done" => self.item(choice, event.get("item"), position, true),
            "function_call_arguments.delta" | "mcp_call_arguments.delta" if delta.exists() => {
                let at = self.call_of(choice, event);
                self.extend(at, CallParts::piece(delta, None));
            }
            "custom_tool_call_input.delta" => {
                let id = event.get("item_id").word();
                let at = self.find_item(choice, id.as_deref(), None, position);
                self.extend(at, CallParts::piece(delta, None));
            }
            "function_call_arguments.done" | "mcp_call_arguments.done" if event.is_whole => {
                let Some(at) = self.call_of(choice, event) else { return };
                let parts = CallParts::of(event, ["call_id", "name", "arguments"]);
                self.extend(Some(at), parts.without_arguments());
                self.slots[at].sum_up(parts.arguments, &mut self.out);
                (self.slots[at].is_pending, self.slots[at].has_ended) = (false, true);
            }
            "output_text.delta" | "text.delta" => self.text(choice, delta),
            "output_text.done" if event.is_whole => {
                let Some(slot) = self.text_of(choice).map(|at| &mut self.slots[at]) else { return };
                let is_confirmed = slot.text == event.get("text").to_text();
                slot.concern
                    .take_if(|own| is_confirmed && *own == Concern::of_fault(Fault::LostEvent));
            }
            "refusal.delta" => self.refuse(choice, delta),
            status @ ("completed" | "incomplete" | "failed" | "cancelled") => {
                self.response(choice, event.get("response"), Some(status));
            }
            "done" => {
                let response = event.get("response").or(|| event);
                self.response(choice, response, response.get("status").word().as_deref());
            }
            _ => {}
        }
    }

    /// The events are numbered, so a gap shows. What was open is doubted until a summary confirms it.
    pub(super) fn follow_sequence(&mut self, event: Json<'_>) {
        let Some(number) = event.get("sequence_number").count() else { return };
        let last = self.sequence.replace(number);
        if number > 0 && last.is_some_and(|last| last != number - 1) {
            for slot in self.slots.iter_mut().filter(|slot| !slot.has_ended) {
                match slot.is_call() {
                    true => slot.fault = slot.fault.or(Some(Fault::LostEvent)),
                    false => slot.withdraw(Concern::of_fault(Fault::LostEvent)),
                }
            }
        }
    }

    /// Realtime's responses may overlap, so each one that is under way is a choice of its own.
    fn choice_of_response(&mut self, event: Json<'_>) -> usize {
        if self.format != Some(Format::OpenAiRealtime) {
            return 0;
        }
        if let Some(id) = event.get("response_id").or(|| event.get("response").get("id")).word() {
            self.response_id = Some(id.into());
        }
        let own = self.slots.iter().find(|slot| slot.response_id == self.response_id);
        let unused = || self.slots.iter().map(|slot| slot.head.choice + 1).max().unwrap_or(0);
        own.map_or_else(unused, |slot| slot.head.choice)
    }

    fn call_of(&mut self, choice: usize, event: Json<'_>) -> Option<usize> {
        let (item, position) = (event.get("item_id").word(), event.get("output_index").count());
        if item.is_none() && position.is_none() {
            return self.unnamed(choice, !event.is_whole);
        }
        self.find_item(choice, item.as_deref(), item.as_deref(), position).or_else(|| {
            let at = self.open(Source::Call, choice)?;
            (self.slots[at].item, self.slots[at].position) = (item.map(String::from), position);
            Some(at)
        })
    }

    /// llama.cpp gives items no id and no position, and some gateways a new id in each event.
    fn find_item(
        &self,
        choice: usize,
        item: Option<&str>,
        id: Option<&str>,
        position: Option<usize>,
    ) -> Option<usize> {
        self.find(choice, |slot| item.is_some() && slot.item.as_deref() == item)
            .or_else(|| self.find(choice, |slot| id.is_some() && slot.head.id.as_deref() == id))
            .or_else(|| self.find(choice, |slot| position.is_some() && slot.position == position))
    }

    /// An item of the output. Until it `is_done`, what it holds is only a placeholder.
    fn item(&mut self, choice: usize, item: Json<'_>, position: Option<usize>, is_done: bool) {
        let kind = item.get("type").word().unwrap_or_default();
        let Some(source) = source_of(&kind, item) else { return };
        let (own, id) = (item.get("id").word(), item.get("call_id").or(|| item.get("id")));
        let arguments = item.get("arguments").or(|| item.get("input"));
        let found = self.find_item(choice, own.as_deref(), id.word().as_deref(), position);
        // An item that has only its index in common with a call is that call only when it sums it up.
        let name = item.get("name").word();
        let is_renamed = |slot: &Slot| {
            slot.head.name.is_some()
                && name.is_some()
                && slot.head.name.as_deref() != name.as_deref()
        };
        let found = found.filter(|at| {
            let Slot { head, item, .. } = &self.slots[*at];
            let is_same = own.is_some() && item.as_deref() == own.as_deref()
                || head.id.is_none()
                || head.id.as_deref() == id.word().as_deref();
            is_same || is_done && !is_renamed(&self.slots[*at])
        });
        if found.is_some_and(|at| is_renamed(&self.slots[at])) {
            self.fault(Fault::ChangedName);
        }
        // An item that was cut before its id may be one that was streamed.
        if found.is_none() && !item.is_whole && id.word().is_none() {
            let text = arguments.to_text();
            let repeats =
                |slot: &Slot| slot.text.starts_with(&*text) || text.starts_with(&slot.text);
            if self.find(choice, repeats).is_some() {
                return;
            }
        }
        let Some(at) = found.or_else(|| self.open(source, choice)) else { return };
        let slot = &mut self.slots[at];
        slot.item = slot.item.take().or(own.map(String::from));
        // The finished item's `call_id` is the one to answer, and may not be the one it began with.
        slot.head.id.take_if(|_| is_done && item.get("call_id").word().is_some());
        let status = item.get("status").word().unwrap_or_default();
        slot.is_pending = !is_done && status != "completed" || status == "in_progress";
        // A hosted call that failed was made all the same.
        let has_failed = source != Source::Server && StopReason::of(&status) == StopReason::Failed;
        if status == "incomplete" || has_failed {
            slot.withdraw(Concern::INCOMPLETE);
        }
        let parts = CallParts {
            id,
            name: item.get("name"),
            namespace: item.get("namespace"),
            kind: (source == Source::Other).then_some(&*kind),
            position: slot.position.or(position),
            ..CallParts::default()
        };
        self.extend(Some(at), parts);
        let slot = &mut self.slots[at];
        slot.has_ended |= is_done && item.is_whole;
        if source != Source::Other || slot.is_free_text() {
            // A start that is sent again says nothing against the pieces since.
            let is_news = is_done || slot.text.is_empty();
            slot.sum_up(if is_news { arguments } else { Json::default() }, &mut self.out);
        } else if is_done && slot.text != item.text && (item.is_whole || slot.text.is_empty()) {
            slot.replace(item.text, &mut self.out);
        }
    }

    /// A whole response: the last event of a stream, or a reply that was not streamed.
    fn response(&mut self, choice: usize, response: Json<'_>, status: Option<&str>) {
        let streamed = self.text_of(choice).map(|at| &self.slots[at]);
        let had_text = streamed.is_some_and(|slot| !slot.text.is_empty());
        let had_refusal = streamed.is_some_and(|slot| !slot.refusal.is_empty());
        for (position, item) in response.get("output").items().enumerate() {
            self.item(choice, item, Some(position), true);
            // A reasoning item has `content` too.
            for part in item.get("content").items().filter(|_| !item.get("type").is("reasoning")) {
                let is_text = ["output_text", "text"].iter().any(|kind| part.get("type").is(kind));
                if is_text && !had_text {
                    self.text(choice, part.get("text"));
                } else if !had_refusal {
                    self.refuse(choice, part.get("refusal"));
                }
            }
        }
        self.usage(response.get("usage").get("output_tokens"));
        let details = response.get("incomplete_details").or(|| response.get("status_details"));
        let cause = details.get("reason").word().filter(|_| status != Some("cancelled"));
        // Bifrost says `completed`, and gives the true reason beside that.
        let own =
            response.get("stop_reason").word().filter(|own| Ending::of(own) != Ending::Finished);
        let cause = cause.or(own.filter(|_| status == Some("completed")));
        let Some(reason) = cause.as_deref().or(status) else { return };
        // After a token limit, `incomplete` only says that the item was cut.
        if StopReason::of(reason) == StopReason::TokenLimit {
            let slots = self.slots.iter_mut().filter(|slot| slot.head.choice == choice);
            for slot in slots {
                slot.may_be_last |=
                    slot.concern.take_if(|own| *own == Concern::INCOMPLETE).is_some();
            }
        }
        self.stop(choice, Some(reason));
    }
}

/// `None` is an item that asks nothing of the client, such as a message or a hosted search.
fn source_of(kind: &str, item: Json<'_>) -> Option<Source> {
    let is_hosted = || {
        kind == "clock_call"
            || item.get("execution").is("server")
            || item.get("environment").get("type").is("container_reference")
    };
    match kind {
        "function_call" => Some(Source::Call),
        "mcp_call" => Some(Source::Server),
        "mcp_approval_request" | "custom_tool_call" => Some(Source::Other),
        // Any call with an id to answer, so that a new kind is not left out.
        _ => (kind.ends_with("_call") && item.get("call_id").exists() && !is_hosted())
            .then_some(Source::Other),
    }
}
