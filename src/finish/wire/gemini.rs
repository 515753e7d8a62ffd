//! Gemini's `generateContent`, whose events are each shaped like a whole response.

use super::{Answers, Events, Names, Wire};
use crate::finish::fields::{at, count_at, list, record, text_at, with, without};
use crate::finish::reply::{Kind, Part, Reply, Shape};
use crate::json::{Json, Tape, ToJson};
use crate::provider::Format;

pub(super) struct Gemini;

impl Wire for Gemini {
    fn names(&self) -> &'static Names {
        &Names {
            format: Format::Gemini,
            history: "/contents",
            limits: &[
                "/generationConfig/maxOutputTokens",
                "/generationConfig/max_output_tokens",
                "/generation_config/maxOutputTokens",
                "/generation_config/max_output_tokens",
            ],
            asks_for_json: &[
                ("/generationConfig/responseMimeType", "application/json"),
                ("/generationConfig/response_mime_type", "application/json"),
                ("/generation_config/response_mime_type", "application/json"),
            ],
            asks_for_call: &[("/toolConfig/functionCallingConfig/mode", "ANY")],
            name: "/functionCall/name",
            id: "/functionCall/id",
            usage: [
                &["/promptTokenCount"],
                &["/cachedContentTokenCount"],
                &["/candidatesTokenCount", "/thoughtsTokenCount"],
            ],
        }
    }

    fn shape(&self, url: &str, _: Json<'_>) -> Shape {
        match url.split_once(":streamGenerateContent") {
            Some((_, query)) if query.contains("alt=sse") => Shape::Events,
            Some(_) => Shape::Array,
            None => Shape::Whole,
        }
    }

    fn read_whole(&self, body: Json<'_>, reply: &mut Reply) {
        self.read_event(body, reply);
    }

    fn read_event(&self, event: Json<'_>, reply: &mut Reply) {
        reply.update_usage(at(event, "/usageMetadata"));
        for candidate in at(event, "/candidates").items() {
            let (parts, is_last) =
                (at(candidate, "/content/parts"), at(candidate, "/finishReason").exists());
            // A call's arguments come parsed, so no piece of one can be passed on early.
            reply.must_wait |=
                is_last || parts.items().any(|part| at(part, "/functionCall").exists());
            if count_at(candidate, "/index").is_some_and(|index| index > 0) {
                reply.is_opaque = true;
                continue;
            }
            if reply.envelope.is_empty() || is_last {
                let own = without(candidate.text, &["content", "finishReason", "finishMessage"]);
                reply.envelope = with(
                    &without(event.text, &["usageMetadata"]),
                    [("/candidates", &*list([own]))],
                );
            }
            parts.items().for_each(|part| read_part(part, reply));
        }
    }

    fn turns(&self, _: Json<'_>, parts: &[Part], answers: &Answers<'_>) -> Vec<String> {
        let results = answers.results.iter().map(|(call, result)| {
            let (name, response) = (
                call.word("/functionCall/name").to_json(),
                record([("output", &result.to_json())]),
            );
            let id = call.word("/functionCall/id").map(|id| id.to_json());
            let result = with(
                &record([("name", &name), ("response", &response)]),
                id.as_deref().map(|id| ("/id", id)),
            );
            record([("functionResponse", &result)])
        });
        let remark = answers.remark.map(|text| record([("text", &text.to_json())]));
        let user = record([("role", r#""user""#), ("parts", &list(results.chain(remark)))]);
        vec![content(parts.iter().map(|part| written(part, &part.text))), user]
    }

    fn write_whole(&self, reply: &Reply) -> String {
        last_event(reply, reply.parts.iter().map(|part| written(part, &part.text)))
    }

    fn write_part(&self, part: &Part, envelope: &str, out: &mut Events) {
        if !part.sent.is_started || !part.unsent_text().is_empty() {
            out.push(
                "",
                &with(
                    envelope,
                    [("/candidates/0/content", &*content([written(part, part.unsent_text())]))],
                ),
            );
        }
    }

    fn write_end(&self, reply: &Reply, out: &mut Events) {
        out.push("", &last_event(reply, [r#"{"text":""}"#.into()]));
    }

    fn error(&self, _: &str, message: &str, status: u16) -> (&'static str, String) {
        let (code, message) = (status.to_json(), message.to_json());
        let error = record([
            ("code", &code),
            ("message", &message),
            ("status", r#""FAILED_PRECONDITION""#),
        ]);
        ("", record([("error", &error)]))
    }
}

fn read_part(part: Json<'_>, reply: &mut Reply) {
    let (call, signature) = (at(part, "/functionCall"), at(part, "/thoughtSignature"));
    let kind = match at(part, "/text").exists() && at(part, "/thought").text != "true" {
        _ if call.exists() => Kind::Call,
        true => Kind::Text,
        false => Kind::Other,
    };
    let goes_on = |last: &Part| match kind {
        // Arguments that come as `partialArgs` are joined by the decoder.
        Kind::Call => !at(call, "/name").exists(),
        _ => at(part, "/text").exists() && Tape::new(&last.shell).root().child("text").is_some(),
    };
    let own = match reply.parts.last().is_some_and(|last| last.kind == kind && goes_on(last)) {
        true => reply.touch(reply.parts.len() - 1),
        false if part.text == "{}" || at(part, "/text").text == r#""""# && !signature.exists() => {
            return;
        }
        false if call.exists() => {
            let call = without(call.text, &["partialArgs", "willContinue"]);
            reply.open(kind, with(part.text, [("/functionCall", &*call)]), None)
        }
        false => reply.open(kind, part.text.into(), None),
    };
    own.text.extend([&*text_at(part, "/text"), at(call, "/args").text]);
    if signature.exists() {
        own.shell = with(&own.shell, [("/thoughtSignature", signature.text)]);
    }
}

/// The part in the provider's form, with `text` as its text or its arguments.
fn written(part: &Part, text: &str) -> String {
    match part.kind {
        _ if text.is_empty() => part.shell.clone(),
        Kind::Call => with(&part.shell, [("/functionCall/args", text)]),
        _ => with(&part.shell, [("/text", &*text.to_json())]),
    }
}

fn content(parts: impl IntoIterator<Item = String>) -> String {
    record([("role", r#""model""#), ("parts", &list(parts))])
}

fn last_event(reply: &Reply, parts: impl IntoIterator<Item = String>) -> String {
    let content = content(parts);
    let mut changes =
        vec![("/candidates/0/content", &*content), ("/candidates/0/finishReason", r#""STOP""#)];
    changes.extend((!reply.usage.is_empty()).then_some(("/usageMetadata", &*reply.usage)));
    with(&reply.envelope, changes)
}
