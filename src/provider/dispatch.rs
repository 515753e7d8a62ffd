//! Hands each event to the adapter of its format, and reads the errors that any format may send.

use super::detect::{detect, is_telling, kind_of};
use super::frame::{RawEvent, without_line_ending};
use super::protocol::{Fault, Protocol};
use super::reply::{ReplyState, is_blank};
use super::{FailureKind, Format, bedrock};
use crate::call::{JsonPrefix, TextCall};
use crate::json::Json;
use crate::scan::utf8_prefix;

impl ReplyState {
    /// Takes the data of one event, which may hold several JSON objects, or a list of them.
    pub(super) fn take(&mut self, raw: RawEvent<'_>) {
        let data = raw.data.trim_ascii_start();
        let text = without_line_ending(utf8_prefix(data));
        self.offset = raw.offset;
        if self.passed_limit.is_some() {
            return;
        }
        let mut rest = text.strip_prefix('[').unwrap_or(text).trim_ascii_start();
        if !rest.starts_with('{') {
            if raw.name == "error" {
                self.abort();
                self.fail(FailureKind::Provider, String::from_utf8_lossy(data).into(), None);
            } else if text.starts_with("[DONE]") && self.format.is_some() {
                (self.event_is_cut, self.event_is_error, self.event_is_whole_reply) =
                    (false, false, false);
                self.done();
            } else if data.contains(&b'"') && data.contains(&b'}') {
                self.lose_event();
            }
        }
        while rest.starts_with('{') && self.passed_limit.is_none() {
            let prefix = JsonPrefix::read(rest);
            self.event_is_cut = !prefix.root().is_whole;
            self.is_reply |= !raw.is_bare;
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
        self.fault(Fault::LostEvent);
        self.bad_event("is not valid JSON in UTF-8");
    }

    fn event(&mut self, name: &str, event: Json<'_>) {
        let own = kind_of(event);
        let kind = own.as_deref().unwrap_or(name);
        let is_error = kind == "error" || name == "error" || event.get("object").is("error");
        let exception = bedrock::exception(event);
        let error =
            error_in(event).or(exception.map(|(_, body)| body)).or(is_error.then_some(event));
        (self.event_is_error, self.event_is_whole_reply) = (error.is_some(), false);
        (self.event_has_usage, self.event_began_at) = (false, self.out.clock + 1);
        if self.format == Some(Format::OpenAiResponses) {
            self.follow_sequence(event);
        }
        match detect(kind, event, self.named_format.or(self.format)).filter(|_| !is_error) {
            Some(format) if self.named_format.is_some_and(|named| named != format) => {
                self.other_format = Some(format)
            }
            Some(format) => {
                self.format = Some(format);
                self.is_reply = self.is_reply || is_telling(format, kind, event);
                match format {
                    Format::OpenAiChat => self.chat(event),
                    Format::OpenAiResponses | Format::OpenAiRealtime => self.responses(kind, event),
                    Format::Anthropic => self.anthropic(kind, event),
                    Format::Gemini => self.gemini(event),
                    Format::GeminiInteractions => self.interactions(kind, event),
                    Format::Ollama => self.ollama(event),
                    Format::LangChain => self.langchain(event),
                    Format::Bedrock => self.bedrock(event),
                    Format::Cohere => self.cohere(kind, event),
                    Format::Text => {}
                }
            }
            None => {}
        }
        if let Some(error) = error {
            self.provider_error(error, exception.unwrap_or_default().0);
        }
    }

    /// `name` is the error's code, for a format that has it outside the error.
    fn provider_error(&mut self, error: Json<'_>, name: Json<'_>) {
        let message = error.get("message").or(|| error).to_text().into_owned();
        let codes = [name, error.get("status"), error.get("code"), error.get("type")];
        let code = codes.iter().find(|code| code.word().is_some() && !code.is("error"));
        let code = code.or(codes.iter().find(|code| code.count().is_some()));
        // Realtime ends a response that has failed with `response.done`, as it ends any other.
        if !Protocol::of(self.format).is_session {
            self.abort();
        }
        let groq_attempt = error.get("failed_generation").to_text();
        let attempt = ollama_attempt(&message).unwrap_or(&groq_attempt);
        let calls = TextCall::in_attempt(attempt, self.out.options.schema.as_ref());
        self.deliver_attempts(0, calls, Json::default());
        self.fail(FailureKind::Provider, message, code.map(|code| code.to_text().into()));
    }
}

/// The error that an event has, at any of the places where formats put one.
fn error_in(event: Json<'_>) -> Option<Json<'_>> {
    let response = event.get("response");
    let places =
        [event, response, response.get("status_details"), event.get("delta"), event.get("x_groq")];
    places.into_iter().chain(event.get("choices").items()).map(|place| place.get("error")).find(
        |error| match error.is_object() {
            true => !error.is_whole || !error.entries().all(|(_, value)| is_blank(value)),
            false => !is_blank(*error),
        },
    )
}

/// The text that Ollama's error quotes when it could not parse a call.
fn ollama_attempt(message: &str) -> Option<&str> {
    let (_, raw) = message.split_once("error parsing tool call: raw='")?;
    Some(raw.rsplit_once("', err=").map_or(raw, |(raw, _)| raw))
}
