//! One event to its format's reader, and the errors that any format may send.

use super::frame::Frame;
use super::json::{Document, Json};
use super::leak::unparsed;
use super::reply::Reply;
use super::{Ending, FailureKind, Format};
use crate::scan::{unescape, utf8_prefix};

/// Which format was named, and which the events have turned out to be in.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Formats {
    pub(super) named: Option<Format>,
    pub(super) seen: Option<Format>,
    /// The format of an event that was passed over, since another was named.
    pub(super) other: Option<Format>,
}

/// `kind` is the event's type, or else its name.
fn detect(kind: &str, event: Json<'_>) -> Option<Format> {
    let has = |key| event.get(key).exists();
    Some(match kind {
        _ if has("choices") => Format::OpenAiChat,
        _ if kind.starts_with("response.") => Format::OpenAiResponses,
        _ if kind.starts_with("message_") || kind.starts_with("content_block_") => {
            Format::Anthropic
        }
        _ if has("candidates") || has("promptFeedback") || has("usageMetadata") => Format::Gemini,
        _ if event.get("object").is("response") || event.get("output").text.starts_with('[') => {
            Format::OpenAiResponses
        }
        _ if event.get("content").text.starts_with('[') => Format::Anthropic,
        _ if event.get("message").get("role").exists() || has("done") => Format::Ollama,
        _ if event.get("message").get("content").exists()
            || event.get("message").get("tool_calls").exists() =>
        {
            Format::Ollama
        }
        _ if event.get("response").body().is_some() && has("model") => Format::Ollama,
        _ => return None,
    })
}

impl Reply {
    pub(super) fn frame(&mut self, frame: Frame<'_>, formats: &mut Formats) {
        let data = frame.data.trim_ascii_start();
        let mut rest = utf8_prefix(data);
        self.offset = frame.offset;
        if self.refused.is_some() {
            return;
        }
        if let Some(events) = rest
            .strip_prefix('[')
            .map(str::trim_ascii_start)
            .filter(|events| events.starts_with('{'))
        {
            rest = events;
        }
        if !rest.starts_with('{') {
            if frame.name == "error" {
                self.close(None, Ending::Failed);
                self.fail(FailureKind::Provider, String::from_utf8_lossy(data).into(), None);
            } else if rest.starts_with("[DONE]") && !self.slots.is_empty() {
                self.close(None, Ending::Dropped);
            } else if data.contains(&b'"') && data.contains(&b'}') {
                self.lose_event();
            }
            return;
        }
        while rest.starts_with('{') && self.refused.is_none() {
            let document = Document::read(rest);
            let event = document.root();
            self.cut = !event.whole;
            self.event(frame.name, event, formats);
            if self.cut && (document.damaged || !frame.last) {
                return self.lose_event();
            }
            rest = if event.whole {
                rest[event.text.len()..].trim_start_matches([',', ' ', '\t', '\r', '\n'])
            } else {
                ""
            };
        }
    }

    fn lose_event(&mut self) {
        // Text that is joined over a gap could look whole.
        self.slots.iter_mut().for_each(|slot| slot.frozen = true);
        let message = format!("the event at byte {} is not valid JSON in UTF-8", self.offset);
        self.fail(FailureKind::BadEvent, message, None);
    }

    fn event(&mut self, name: &str, event: Json<'_>, formats: &mut Formats) {
        let own = event.get("type").word();
        let kind = own.as_deref().unwrap_or(name);
        let inner = event.get("error").or(|| event.get("response").get("error"));
        let is_error = kind == "error" || name == "error" || event.get("object").is("error");
        let error = Some(inner).filter(|error| !matches!(error.text, "" | "false" | "\"\"" | "{}"));
        let error = error.or(is_error.then_some(event));
        self.failing = error.is_some();
        match detect(kind, event).filter(|_| !is_error) {
            Some(format) if formats.named.is_some_and(|named| named != format) => {
                formats.other = Some(format)
            }
            Some(format) => {
                formats.seen = Some(format);
                match format {
                    Format::OpenAiChat => self.chat(event),
                    Format::OpenAiResponses if kind.starts_with("response.") => {
                        self.responses(kind, event)
                    }
                    Format::OpenAiResponses => self.responses("", event),
                    Format::Anthropic if kind.contains('_') => self.anthropic(kind, event),
                    Format::Anthropic => self.anthropic("message", event),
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
        let text = |json: Json<'_>| json.body().map_or(json.text.into(), unescape).into_owned();
        let message = text(error.get("message").or(|| error));
        let codes = ["status", "code", "type"].map(|key| error.get(key));
        let code = codes.iter().find(|code| code.word().is_some() && !code.is("error"));
        let code =
            code.or(codes.iter().find(|code| code.count().is_some())).map(|code| text(*code));
        self.close(None, Ending::Failed);
        if let Some(leak) = unparsed(&message) {
            self.leaked(0, leak, None, Ending::Failed);
        }
        self.fail(FailureKind::Provider, message, code);
    }
}
