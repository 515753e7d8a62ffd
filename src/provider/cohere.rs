//! Cohere's Chat API, version 2.

use super::Source;
use super::reply::{CallParts, ReplyState};
use crate::json::Json;

/// The events that have something for us.
pub(super) const EVENTS: [&str; 6] = [
    "content-delta",
    "content-start",
    "tool-call-delta",
    "tool-call-start",
    "message-start",
    "message-end",
];

impl ReplyState {
    pub(super) fn cohere(&mut self, kind: &str, event: Json<'_>) {
        // An event's `delta` is shaped like a whole reply, but with one block or call for each list.
        let reply = event.get("delta").or(|| event);
        let (content, calls) =
            (reply.get("message").get("content"), reply.get("message").get("tool_calls"));
        let parts =
            CallParts { position: event.get("index").count(), ..CallParts::of_function(calls) };
        match kind {
            "message-start" => self.restart(),
            "tool-call-start" => self.start_call(Source::Call, parts),
            "tool-call-delta" => self.piece_at(parts.position, parts.arguments),
            _ => {
                self.content(0, content.get("text").or(|| content));
                self.whole_functions(calls);
            }
        }
        self.usage(reply.get("usage").get("tokens").get("output_tokens"));
        self.stop_if(0, reply.get("finish_reason"));
    }
}
