//! Ollama's own API.

use super::Source;
use super::reply::{CallParts, ReplyState};
use crate::json::Json;

impl ReplyState {
    pub(super) fn ollama(&mut self, event: Json<'_>) {
        let message = event.get("message");
        self.content(0, message.get("content").or(|| event.get("response")));
        for call in message.get("tool_calls").items() {
            self.whole_call(Source::Call, 0, CallParts::of_function(call));
        }
        self.usage(event.get("eval_count"));
        if event.get("done").is_true() {
            self.stop(0, event.get("done_reason").word().as_deref());
        }
    }
}
