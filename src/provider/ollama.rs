//! Ollama's own API.

use super::Source;
use super::json::Json;
use super::reply::Reply;

impl Reply {
    pub(super) fn ollama(&mut self, event: Json<'_>) {
        let message = event.get("message");
        self.text(0, message.get("content").or(|| event.get("response")));
        for call in message.get("tool_calls").items() {
            let function = call.get("function");
            let parts = [call.get("id"), function.get("name"), function.get("arguments")];
            self.whole_call(Source::Call, 0, parts);
        }
        self.usage(event.get("eval_count"));
        if event.get("done").is_true() {
            self.stop(0, event.get("done_reason").word().as_deref());
        }
    }
}
