//! OpenAI Chat Completions, with what its imitators get wrong.

use super::Source;
use super::reason::StopReason;
use super::reply::{CallParts, ChunkIds, ReplyState, is_blank};
use super::slot::Slot;
use crate::json::Json;

impl ReplyState {
    pub(super) fn chat(&mut self, event: Json<'_>) {
        self.usage(event.get("usage").get("completion_tokens"));
        self.follow_reply(event);
        for entry in event.get("choices").items() {
            let choice = match entry.get("index").count() {
                Some(choice) => choice,
                None if !entry.is_whole && self.slots.iter().any(|slot| slot.head.choice > 0) => {
                    return;
                }
                None => 0,
            };
            let (mut delta, message) = (entry.get("delta"), entry.get("message"));
            if message.exists()
                && delta.entries().all(|(key, value)| key.is("role") || is_blank(value))
                && self.find(choice, |_| true).is_none()
            {
                delta = Json::default();
            }
            let body = delta.or(|| message);
            self.event_is_whole_reply = event.is_whole && !delta.exists() && message.exists();
            // A stream's last chunk may repeat the whole message.
            let streamed = if delta.exists() { 0 } else { self.slots.len() };
            if delta.exists() || self.text_of(choice).is_none() {
                self.content(choice, body.get("content").or(|| entry.get("text")));
            }
            for holder in body.get("content").items().chain([body]) {
                self.refuse(choice, holder.get("refusal"));
            }
            let calls = body.get("tool_calls").items();
            // The old field is used only without the new one.
            let old = Some(body.get("function_call")).filter(|old| {
                old.exists() && calls.clone().all(|call| is_empty(read_call(call).1))
            });
            for call in calls.chain(old) {
                let (source, parts) = read_call(call);
                let id = parts.id.word();
                let same = |slot: &Slot| id.is_some() && slot.head.id.as_deref() == id.as_deref();
                if is_empty(parts) {
                    continue;
                } else if delta.exists() {
                    self.delta(source, choice, call.is_whole, parts);
                } else if let Some(at) = self.slots[..streamed].iter().position(same) {
                    self.slots[at].sum_up(parts.arguments, &mut self.out);
                } else {
                    self.whole_call(source, choice, parts);
                }
            }
            // OpenRouter may give `tool_calls` for a reply that its provider cut.
            let (reason, native) = (entry.get("finish_reason"), entry.get("native_finish_reason"));
            let is = |reason: Json<'_>, kinds: &[StopReason]| {
                reason.word().is_some_and(|word| kinds.contains(&StopReason::of(&word)))
            };
            let is_cut = is(native, &[StopReason::TokenLimit])
                && is(reason, &[StopReason::Finished, StopReason::Called]);
            self.stop_if(choice, if is_cut { native } else { reason });
        }
    }

    /// Notices that another reply has begun, as when a gateway retries. No event says so, but the
    /// chunks have a new id, and start again with the role or the first call.
    fn follow_reply(&mut self, event: Json<'_>) {
        let id = event.get("id").word();
        if id.is_some() && id.as_deref() == self.response_id.as_deref() {
            self.chunk_ids.are_stable = true;
        } else if let Some(id) = id {
            let has_changed = self.response_id.replace(id.into()).is_some();
            self.chunk_ids = ChunkIds { has_changed, has_begun: false, ..self.chunk_ids };
        }
        // Some servers repeat the role in the chunk that only counts the tokens.
        if !self.chunk_ids.has_changed && !self.is_done || self.event_has_usage && !has_calls(event)
        {
            return;
        }
        if event.get("choices").items().any(begins_reply) && !self.chunk_ids.has_begun {
            self.chunk_ids.has_begun = true;
            self.release();
        }
        if self.chunk_ids.has_begun && (self.chunk_ids.are_stable || self.is_done) {
            (self.chunk_ids.has_changed, self.chunk_ids.has_begun) = (false, false);
            let id = self.response_id.clone();
            self.replace_reply(|slot| slot.response_id != id);
            self.repeats.is_retry = true;
        }
    }
}

fn has_calls(event: Json<'_>) -> bool {
    event.get("choices").items().any(|choice| choice.get("delta").get("tool_calls").exists())
}

fn begins_reply(choice: Json<'_>) -> bool {
    let delta = choice.get("delta");
    match delta.get("tool_calls").items().next().map(CallParts::of_function) {
        Some(call) => call.name.word().is_some() && call.position.unwrap_or(0) == 0,
        None => {
            delta.get("role").exists()
                && is_blank(delta.get("content"))
                && is_blank(choice.get("finish_reason"))
        }
    }
}

fn is_empty(parts: CallParts<'_>) -> bool {
    parts.id.word().is_none() && !has_text(parts.name) && !has_text(parts.arguments)
}

fn has_text(value: Json<'_>) -> bool {
    !matches!(value.text, "" | "\"\"")
}

/// A function's call, or a custom tool's, whose input is free text.
fn read_call(call: Json<'_>) -> (Source, CallParts<'_>) {
    let function = CallParts::of_function(call);
    let CallParts { name, arguments, .. } =
        CallParts::of(call.get("custom"), ["id", "name", "input"]);
    let is_custom = call.get("type").is("custom")
        || !has_text(function.name)
            && !has_text(function.arguments)
            && (has_text(name) || has_text(arguments));
    match is_custom {
        true => (Source::Other, CallParts { name, arguments, kind: Some("custom"), ..function }),
        false => (Source::Call, function),
    }
}
