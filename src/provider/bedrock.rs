//! Amazon Bedrock Converse: a whole reply, or its events as an AWS SDK decodes them.

use super::Source;
use super::reply::{CallParts, ReplyState};
use crate::json::Json;

/// An event is an object with one of these keys, or with `metadata`.
pub(super) const EVENTS: [&str; 5] =
    ["contentBlockDelta", "contentBlockStart", "contentBlockStop", "messageStart", "messageStop"];

impl ReplyState {
    pub(super) fn bedrock(&mut self, event: Json<'_>) {
        if event.get("messageStart").exists() {
            self.restart();
        }
        let block = event.get("contentBlockStart").or(|| event.get("contentBlockDelta"));
        let (position, delta) = (block.get("contentBlockIndex").count(), block.get("delta"));
        if let Some((source, parts)) = tool_use(block.get("start")) {
            self.start_call(source, CallParts { position, ..parts });
        }
        self.text(0, delta.get("text"));
        self.piece_at(position, delta.get("toolUse").get("input"));
        if event.get("contentBlockStop").exists() {
            self.end_call(event.get("contentBlockStop").get("contentBlockIndex").count());
        } else if event.get("output").exists() {
            self.release();
        }
        for block in event.get("output").get("message").get("content").items() {
            self.text(0, block.get("text"));
            if let Some((source, parts)) = tool_use(block) {
                self.whole_call(source, 0, parts);
            }
        }
        self.usage(event.get("metadata").or(|| event).get("usage").get("outputTokens"));
        self.stop_if(0, event.get("messageStop").or(|| event).get("stopReason"));
    }
}

fn tool_use(block: Json<'_>) -> Option<(Source, CallParts<'_>)> {
    let call = Some(block.get("toolUse")).filter(|call| call.exists())?;
    let source = if call.get("type").is("server_tool_use") { Source::Server } else { Source::Call };
    Some((source, CallParts::of(call, ["toolUseId", "name", "input"])))
}

/// The name and the body of an error, which is an event such as `{"throttlingException": {…}}`.
pub(super) fn exception(event: Json<'_>) -> Option<(Json<'_>, Json<'_>)> {
    event
        .entries()
        .next()
        .filter(|(key, body)| key.text.ends_with("Exception\"") && !body.is_null())
}
