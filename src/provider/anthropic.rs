//! Anthropic Messages.

use super::Source;
use super::reply::{CallParts, ReplyState};
use crate::json::Json;

const KEYS: [&str; 3] = ["id", "name", "input"];

impl ReplyState {
    pub(super) fn anthropic(&mut self, kind: &str, event: Json<'_>) {
        let (position, delta) = (event.get("index").count(), event.get("delta"));
        match kind {
            "message_start" => {
                self.begin();
                self.message(event.get("message"));
            }
            "content_block_start" => {
                let block = event.get("content_block");
                self.text(0, block.get("text"));
                let Some(at) = source_of(block).and_then(|source| self.open(source, 0)) else {
                    return;
                };
                let parts @ CallParts { arguments: input, .. } = CallParts::of(block, KEYS);
                self.extend(Some(at), CallParts { arguments: Json::default(), position, ..parts });
                if input.is_container() && input.text.contains('"') {
                    self.slots[at].placeholder = input.text.into();
                }
            }
            "content_block_delta" => {
                self.text(0, delta.get("text"));
                let piece = delta.get("partial_json");
                let at = match position {
                    _ if !piece.exists() => None,
                    None => self.unnamed(0, !event.is_whole),
                    _ => self
                        .find(0, |slot| slot.position == position)
                        .or_else(|| self.open(Source::Call, 0)),
                };
                self.extend(at, CallParts::piece(piece, position));
            }
            "message_delta" => {
                self.usage(event.get("usage").get("output_tokens"));
                self.stop_if(0, delta.get("stop_reason"));
            }
            _ if !kind.contains('_') => self.message(event),
            _ => {}
        }
    }

    fn message(&mut self, message: Json<'_>) {
        for block in message.get("content").items() {
            self.text(0, block.get("text"));
            if let Some(source) = source_of(block) {
                self.whole_call(source, 0, CallParts::of(block, KEYS));
            }
        }
        if let Some(reason) = message.get("stop_reason").word() {
            self.usage(message.get("usage").get("output_tokens"));
            self.stop(0, Some(&reason));
        }
    }
}

fn source_of(block: Json<'_>) -> Option<Source> {
    match block.get("type").word().as_deref() {
        Some("tool_use") => Some(Source::Call),
        Some(kind) => kind.ends_with("_tool_use").then_some(Source::Server),
        // The block was cut before its type.
        None => block.get("input").exists().then_some(Source::Call),
    }
}
