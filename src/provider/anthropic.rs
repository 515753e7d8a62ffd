//! Anthropic Messages.

use super::Source;
use super::json::Json;
use super::reply::Reply;

impl Reply {
    pub(super) fn anthropic(&mut self, kind: &str, event: Json<'_>) {
        let (position, delta) = (event.get("index").count(), event.get("delta"));
        match kind {
            "message" => self.message(event),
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
                self.slots[at].position = position;
                self.identify(at, block.get("id"), block.get("name"));
                let input = block.get("input");
                if input.is_container() && input.text.contains('"') {
                    self.slots[at].placeholder = input.text.into();
                }
            }
            "content_block_delta" => {
                self.text(0, delta.get("text"));
                let piece = delta.get("partial_json");
                let at = match position {
                    _ if !piece.exists() => None,
                    None => self.unnamed(0, !event.whole),
                    _ => self
                        .find(0, |slot| slot.position == position)
                        .or_else(|| self.open(Source::Call, 0)),
                };
                if let Some(at) = at {
                    self.slots[at].position = position.or(self.slots[at].position);
                    self.arguments(at, piece);
                }
            }
            "message_delta" => {
                self.usage(event.get("usage").get("output_tokens"));
                if let Some(reason) = delta.get("stop_reason").word() {
                    self.stop(0, Some(&reason));
                }
            }
            _ => {}
        }
    }

    fn message(&mut self, message: Json<'_>) {
        for block in message.get("content").items() {
            self.text(0, block.get("text"));
            if let Some(source) = source_of(block) {
                self.whole_call(
                    source,
                    0,
                    [block.get("id"), block.get("name"), block.get("input")],
                );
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
