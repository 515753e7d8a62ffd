//! Cohere's Chat API, version 2.

use super::Source;
use super::reply::{CallParts, ReplyState};
use crate::json::Json;

/// The events that have something for us.
pub(super) const EVENTS: [&str; 7] = [
    "content-delta",
    "content-start",
    "tool-call-delta",
    "tool-call-start",
    "tool-call-end",
    "message-start",
    "message-end",
];

impl ReplyState {
    pub(super) fn cohere(&mut self, kind: &str, event: Json<'_>) {
        // An event's `delta` is shaped like a whole reply, but with one block or call for each list.
        let reply = event.get("delta").or(|| event);
        let (content, calls) =
            (reply.get("message").get("content"), reply.get("message").get("tool_calls"));
        let parts = CallParts { position: event.get("index").count(), ..function(calls) };
        match kind {
            "message-start" => self.restart(),
            "tool-call-start" => self.start_call(Source::Call, parts),
            "tool-call-delta" => {
                let is_first =
                    self.find(0, |slot| slot.position == parts.position && slot.is_blank());
                let own = CallParts::of_function(calls);
                self.piece_at(
                    parts.position,
                    if is_first.is_some() { parts } else { own }.arguments,
                );
            }
            "tool-call-end" => drop(self.end_call(parts.position)),
            _ => {
                self.content(0, content.get("text").or(|| content));
                for call in calls.items() {
                    self.whole_call(Source::Call, 0, function(call));
                }
            }
        }
        self.usage(reply.get("usage").get("tokens").get("output_tokens"));
        self.stop_if(0, reply.get("finish_reason"));
    }
}

/// Cohere writes `"null"` for the arguments of a tool that has none.
fn function(call: Json<'_>) -> CallParts<'_> {
    let parts = CallParts::of_function(call);
    if parts.arguments.is("null") { parts.without_arguments() } else { parts }
}
