//! Hands each event to the adapter of its format, and reads the errors that any format may send.

use super::frame::RawEvent;
use super::reply::ReplyState;
use super::{Ending, FailureKind, Format};
use crate::call::{JsonPrefix, TextCall};
use crate::json::Json;
use crate::scan::utf8_prefix;

/// `kind` is the event's type, or else its name.
fn detect(kind: &str, event: Json<'_>) -> Option<Format> {
    let has = |key| event.get(key).exists();
    let in_message = |key| event.get("message").get(key).exists();
    Some(match kind {
        _ if has("choices") => Format::OpenAiChat,
        _ if kind.starts_with("response.") => Format::OpenAiResponses,
        _ if kind.starts_with("message_") || kind.starts_with("content_block_") => {
            Format::Anthropic
        }
        _ if has("candidates") || has("promptFeedback") || has("usageMetadata") => Format::Gemini,
        _ if event.get("object").is("response") || event.get("output").is_array() => {
            Format::OpenAiResponses
        }
        _ if event.get("content").is_array() => Format::Anthropic,
        _ if has("done") || ["role", "content", "tool_calls"].into_iter().any(in_message) => {
            Format::Ollama
        }
        _ if event.get("response").body().is_some() && has("model") => Format::Ollama,
        _ => return None,
    })
}

impl ReplyState {
    /// Takes the data of one event, which may hold several JSON objects, or a list of them.
    pub(super) fn take(&mut self, raw: RawEvent<'_>) {
        let data = raw.data.trim_ascii_start();
        let text = utf8_prefix(data);
        self.offset = raw.offset;
        if self.passed_limit.is_some() {
            return;
        }
        let mut rest = text.strip_prefix('[').unwrap_or(text).trim_ascii_start();
        if !rest.starts_with('{') {
            if raw.name == "error" {
                self.close(None, Ending::Failed);
                self.fail(FailureKind::Provider, String::from_utf8_lossy(data).into(), None);
            } else if text.starts_with("[DONE]") && !self.slots.is_empty() {
                self.close(None, Ending::Dropped);
            } else if data.contains(&b'"') && data.contains(&b'}') {
                self.lose_event();
            }
        }
        while rest.starts_with('{') && self.passed_limit.is_none() {
            let prefix = JsonPrefix::read(rest);
            self.event_is_cut = !prefix.root().is_whole;
            self.event(raw.name, prefix.root());
            if self.event_is_cut && (prefix.is_damaged || !raw.is_last) {
                return self.lose_event();
            }
            rest = rest[prefix.len..].trim_start_matches([',', ' ', '\t', '\r', '\n']);
        }
    }

    fn lose_event(&mut self) {
        // Text that is joined over a gap could look whole.
        self.slots.iter_mut().for_each(|slot| slot.has_gap = true);
        self.bad_event("is not valid JSON in UTF-8");
    }

    fn event(&mut self, name: &str, event: Json<'_>) {
        let own = event.get("type").word();
        let kind = own.as_deref().unwrap_or(name);
        let inner = event.get("error").or(|| event.get("response").get("error"));
        let is_error = kind == "error" || name == "error" || event.get("object").is("error");
        let error = Some(inner).filter(|error| !matches!(error.text, "" | "false" | "\"\"" | "{}"));
        let error = error.or(is_error.then_some(event));
        self.event_is_error = error.is_some();
        match detect(kind, event).filter(|_| !is_error) {
            Some(format) if self.named_format.is_some_and(|named| named != format) => {
                self.other_format = Some(format)
            }
            Some(format) => {
                self.format = Some(format);
                match format {
                    Format::OpenAiChat => self.chat(event),
                    Format::OpenAiResponses => self.responses(kind, event),
                    Format::Anthropic => self.anthropic(kind, event),
                    Format::Gemini => self.gemini(event),
                    Format::Ollama => self.ollama(event),
                }
            }
            None => {}
        }
        if let Some(error) = error {
            self.provider_error(error);
        }
    }

    fn provider_error(&mut self, error: Json<'_>) {
        let message = error.get("message").or(|| error).to_text().into_owned();
        let codes = ["status", "code", "type"].map(|key| error.get(key));
        let code = codes.iter().find(|code| code.word().is_some() && !code.is("error"));
        let code = code.or(codes.iter().find(|code| code.count().is_some()));
        self.close(None, Ending::Failed);
        if let Some(call) = TextCall::in_ollama_error(&message) {
            self.deliver_text_call(0, call, None, Ending::Failed);
        }
        self.fail(FailureKind::Provider, message, code.map(|code| code.to_text().into()));
    }
}
