//! OpenAI Chat Completions, with what its imitators get wrong.

use super::Source;
use super::reply::{CallParts, ReplyState, is_blank};
use super::slot::Slot;
use crate::json::Json;

impl ReplyState {
    pub(super) fn chat(&mut self, event: Json<'_>) {
        self.usage(event.get("usage").get("completion_tokens"));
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
                    self.chat_delta(source, choice, call.is_whole, parts);
                } else if let Some(at) = self.slots[..streamed].iter().position(same) {
                    self.slots[at].settle(parts.arguments, &mut self.out);
                } else {
                    self.whole_call(source, choice, parts);
                }
            }
            self.stop_if(choice, entry.get("finish_reason"));
        }
    }

    pub(super) fn chat_delta(
        &mut self,
        source: Source,
        choice: usize,
        is_whole: bool,
        parts: CallParts<'_>,
    ) {
        let (id, name, position) = (parts.id.word(), parts.name.word(), parts.position);
        let differs = |old: &Option<String>, new: Option<&str>| {
            old.as_deref().zip(new).is_some_and(|(old, new)| old != new)
        };
        let found = self.find(choice, |slot| {
            (position.is_none() || slot.position.is_none() || slot.position == position)
                && !differs(&slot.head.id, id.as_deref())
        });
        // Where there are no ids to tell calls apart, another name after whole arguments does.
        let found = found.filter(|at| {
            let slot = &self.slots[*at];
            slot.is_unfinished() || !differs(&slot.head.name, name.as_deref())
        });
        let at = match !is_whole && id.is_none() && position.is_none() {
            true => parts.arguments.exists().then(|| self.unnamed(choice, true)).flatten(),
            false => found.or_else(|| self.open(source, choice)),
        };
        self.extend(at, parts);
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
