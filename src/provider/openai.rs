//! OpenAI's two formats: Chat Completions, with what its imitators get wrong, and Responses.

use super::Source;
use super::reply::{CallParts, ReplyState};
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
            let (delta, message) = (entry.get("delta"), entry.get("message"));
            let body = delta.or(|| message);
            // A stream's last chunk may repeat the whole message.
            let streamed = if delta.exists() { 0 } else { self.slots.len() };
            if delta.exists() || self.text_of(choice).is_none() {
                let content = body.get("content").or(|| entry.get("text"));
                self.text(choice, content);
                for part in content.items().filter(|part| part.get("type").is("text")) {
                    self.text(choice, part.get("text"));
                }
            }
            self.refuse(body.get("refusal"));
            let old = Some(body.get("function_call")).filter(|call| call.exists());
            for call in body.get("tool_calls").items().chain(old) {
                let parts @ CallParts { id, arguments, .. } = CallParts::of_function(call);
                let same =
                    |slot: &Slot| id.exists() && slot.head.id.as_deref() == id.word().as_deref();
                if call.get("custom").exists() {
                    // Free text, which is no JSON to recover.
                } else if delta.exists() {
                    self.chat_delta(choice, call.is_whole, parts);
                } else if let Some(at) = self.slots[..streamed].iter().position(same) {
                    self.slots[at].settle(arguments, &mut self.out);
                } else {
                    self.whole_call(Source::Call, choice, parts);
                }
            }
            self.stop_if(choice, entry.get("finish_reason"));
        }
    }

    fn chat_delta(&mut self, choice: usize, is_whole: bool, parts: CallParts<'_>) {
        let CallParts { id, name, arguments, position } = parts;
        let (new_id, new_name) = (id.word(), name.word());
        let differs = |old: &Option<String>, new: Option<&str>| {
            old.as_deref().zip(new).is_some_and(|(old, new)| old != new)
        };
        let found = self.find(choice, |slot| {
            (position.is_none() || slot.position.is_none() || slot.position == position)
                && !differs(&slot.head.id, new_id.as_deref())
        });
        // Where there are no ids to tell calls apart, another name after whole arguments does.
        let found = found.filter(|at| {
            let slot = &self.slots[*at];
            slot.is_unfinished() || !differs(&slot.head.name, new_name.as_deref())
        });
        let at = match found {
            _ if !is_whole && new_id.is_none() && position.is_none() => {
                arguments.exists().then(|| self.unnamed(choice, true)).flatten()
            }
            Some(at) => Some(at),
            None if id.exists() || name.exists() || arguments.exists() => {
                self.open(Source::Call, choice)
            }
            None => None,
        };
        self.extend(at, parts);
    }

    pub(super) fn responses(&mut self, kind: &str, event: Json<'_>) {
        match kind.strip_prefix("response.").unwrap_or_default() {
            "created" => self.begin(),
            "output_item.added" | "output_item.done" => {
                self.item(event.get("item"), event.get("output_index").count());
            }
            "function_call_arguments.delta" | "mcp_call_arguments.delta" => {
                let piece = event.get("delta");
                let at = piece.exists().then(|| self.call_of(event)).flatten();
                self.extend(at, CallParts::piece(piece, None));
            }
            "function_call_arguments.done" | "mcp_call_arguments.done" if event.is_whole => {
                if let Some(at) = self.call_of(event) {
                    self.extend(
                        Some(at),
                        CallParts { name: event.get("name"), ..CallParts::default() },
                    );
                    self.slots[at].settle(event.get("arguments"), &mut self.out);
                }
            }
            "output_text.delta" => self.text(0, event.get("delta")),
            "refusal.delta" => self.refuse(event.get("delta")),
            status @ ("completed" | "incomplete" | "failed") => {
                self.response(event.get("response"), Some(status));
            }
            "" => self.response(event, event.get("status").word().as_deref()),
            _ => {}
        }
    }

    fn call_of(&mut self, event: Json<'_>) -> Option<usize> {
        let (item, position) = (event.get("item_id").word(), event.get("output_index").count());
        if item.is_none() && position.is_none() {
            return self.unnamed(0, !event.is_whole);
        }
        self.find_item(item.as_deref(), item.as_deref(), position).or_else(|| {
            let at = self.open(Source::Call, 0)?;
            (self.slots[at].item, self.slots[at].position) = (item.map(String::from), position);
            Some(at)
        })
    }

    /// llama.cpp gives items no id and no position, and some gateways a new id in each event.
    fn find_item(
        &self,
        item: Option<&str>,
        id: Option<&str>,
        position: Option<usize>,
    ) -> Option<usize> {
        self.find(0, |slot| item.is_some() && slot.item.as_deref() == item)
            .or_else(|| self.find(0, |slot| id.is_some() && slot.head.id.as_deref() == id))
            .or_else(|| self.find(0, |slot| position.is_some() && slot.position == position))
    }

    fn item(&mut self, item: Json<'_>, position: Option<usize>) {
        let source = match item.get("type").word().as_deref() {
            Some("function_call") => Source::Call,
            Some("mcp_call") => Source::Server,
            _ => return,
        };
        let (own, id) = (item.get("id").word(), item.get("call_id").or(|| item.get("id")));
        let arguments = item.get("arguments");
        let found = self.find_item(own.as_deref(), id.word().as_deref(), position);
        // An item that was cut before its id may be one that was streamed.
        if found.is_none() && !item.is_whole && id.word().is_none() {
            let text = arguments.to_text();
            let repeats =
                |slot: &Slot| slot.text.starts_with(&*text) || text.starts_with(&slot.text);
            if self.find(0, repeats).is_some() {
                return;
            }
        }
        let Some(at) = found.or_else(|| self.open(source, 0)) else { return };
        let slot = &mut self.slots[at];
        slot.item = slot.item.take().or(own.map(String::from));
        let position = slot.position.or(position);
        self.extend(
            Some(at),
            CallParts { id, name: item.get("name"), position, ..CallParts::default() },
        );
        self.slots[at].settle(arguments, &mut self.out);
    }

    /// A whole response: the last event of a stream, or a reply that was not streamed.
    fn response(&mut self, response: Json<'_>, status: Option<&str>) {
        let (had_text, had_refusal) = (self.text_of(0).is_some(), !self.refusal.is_empty());
        for (position, item) in response.get("output").items().enumerate() {
            self.item(item, Some(position));
            for part in item.get("content").items() {
                if part.get("type").is("output_text") && !had_text {
                    self.text(0, part.get("text"));
                } else if !had_refusal {
                    self.refuse(part.get("refusal"));
                }
            }
        }
        self.usage(response.get("usage").get("output_tokens"));
        let reason = response.get("incomplete_details").get("reason").word();
        if let Some(reason) = reason.as_deref().or(status) {
            self.stop(0, Some(reason));
        }
    }
}
