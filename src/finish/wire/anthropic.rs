//! Anthropic Messages.

use super::{Answers, Events, Names, Wire};
use crate::finish::fields::{at, count_at, list, record, text_at, valid, with, without};
use crate::finish::reply::{Kind, Part, Reply};
use crate::json::{Json, Tape, ToJson};
use crate::provider::Format;

pub(super) struct Anthropic;

impl Wire for Anthropic {
    fn names(&self) -> &'static Names {
        &Names {
            format: Format::Anthropic,
            history: "/messages",
            limits: &["/max_tokens"],
            asks_for_json: &[
                ("/output_config/format/type", "json_schema"),
                ("/output_format/type", "json_schema"),
            ],
            asks_for_call: &[("/tool_choice/type", "any"), ("/tool_choice/type", "tool")],
            name: "/name",
            id: "/id",
            usage: [
                &["/input_tokens", "/cache_read_input_tokens", "/cache_creation_input_tokens"],
                &["/cache_read_input_tokens"],
                &["/output_tokens"],
            ],
        }
    }

    fn read_whole(&self, body: Json<'_>, reply: &mut Reply) {
        reply.envelope = without(body.text, &["incomplete_content"]);
        reply.update_usage(at(body, "/usage"));
        reply.is_paused = is_pause(body);
        for block in at(body, "/content").items() {
            let part = open(block, None, reply);
            part.text += at(block, "/input").text;
            part.is_closed = true;
        }
        for block in at(body, "/incomplete_content").items() {
            let id = block.child("id").or(block.child("tool_use_id")).map_or("null", |id| id.text);
            let name = block.child("name").map_or("null", |name| name.text);
            let shell =
                record([("type", r#""tool_use""#), ("id", id), ("name", name), ("input", "{}")]);
            reply.open(Kind::Call, shell, None).text += &text_at(block, "/partial_json");
        }
    }

    fn read_event(&self, event: Json<'_>, reply: &mut Reply) {
        let (position, delta) = (count_at(event, "/index"), at(event, "/delta"));
        let is_meant = |part: &Part| position.is_none() || part.position == position;
        match &*text_at(event, "/type") {
            "message_start" if reply.envelope.is_empty() => {
                self.read_whole(at(event, "/message"), reply)
            }
            "message_start" => reply.give_up_rewriting(),
            "content_block_start" => drop(open(at(event, "/content_block"), position, reply)),
            "content_block_delta" => match reply.find(is_meant) {
                Some(part) => extend(part, delta),
                None => reply.give_up_rewriting(),
            },
            "content_block_stop" => {
                reply.find(is_meant).into_iter().for_each(|part| part.is_closed = true)
            }
            "message_delta" | "message_stop" | "error" => {
                reply.update_usage(at(event, "/usage"));
                reply.is_paused |= is_pause(delta);
                reply.must_wait = true;
            }
            _ => {}
        }
    }

    fn turns(&self, _: Json<'_>, parts: &[Part], answers: &Answers<'_>) -> Vec<String> {
        // The API refuses blank text, and thinking that it has not signed.
        let is_wanted = |part: &&Part| match part.word("/type").as_deref() {
            Some("text") => !part.text.trim().is_empty(),
            Some("thinking") => part.word("/signature").is_some(),
            _ => true,
        };
        let results = answers.results.iter().map(|(call, result)| {
            let (id, result) = (call.word("/id").to_json(), result.to_json());
            record([("type", r#""tool_result""#), ("tool_use_id", &id), ("content", &result)])
        });
        let remark =
            answers.remark.map(|text| record([("type", r#""text""#), ("text", &text.to_json())]));
        vec![
            record([
                ("role", r#""assistant""#),
                ("content", &list(parts.iter().filter(is_wanted).map(block))),
            ]),
            record([("role", r#""user""#), ("content", &list(results.chain(remark)))]),
        ]
    }

    fn write_whole(&self, reply: &Reply) -> String {
        let content = list(reply.parts.iter().map(block));
        let mut changes = vec![("/content", &*content), ("/stop_reason", reason(reply))];
        changes.extend((!reply.usage.is_empty()).then_some(("/usage", &*reply.usage)));
        with(&reply.envelope, changes)
    }

    fn write_part(&self, part: &Part, _: &str, out: &mut Events) {
        let (index, tape) = (part.position.to_json(), Tape::new(&part.shell));
        let (kind, signature) = (text_at(tape.root(), "/type"), at(tape.root(), "/signature"));
        let (delta_kind, field, blank): (_, _, &[_]) = match &*kind {
            "text" => ("text_delta", "text", &[("/text", r#""""#)]),
            "thinking" => {
                ("thinking_delta", "thinking", &[("/thinking", r#""""#), ("/signature", r#""""#)])
            }
            _ if part.text.is_empty() => ("", "", &[]),
            _ => ("input_json_delta", "partial_json", &[("/input", "{}")]),
        };
        if !part.sent.is_started {
            let start = with(&part.shell, blank.iter().copied());
            out.push_typed(
                "content_block_start",
                &[("/index", &index), ("/content_block", &start)],
            );
        }
        let mut delta = |kind: &str, field, value: &str| {
            let delta = record([("type", &kind.to_json()), (field, value)]);
            out.push_typed("content_block_delta", &[("/index", &index), ("/delta", &delta)]);
        };
        if !part.unsent_text().is_empty() {
            delta(delta_kind, field, &part.unsent_text().to_json());
        }
        if !part.sent.is_started && kind == "thinking" && signature.exists() {
            delta("signature_delta", "signature", signature.text);
        }
        if part.is_closed {
            out.push_typed("content_block_stop", &[("/index", &index)]);
        }
    }

    fn write_end(&self, reply: &Reply, out: &mut Events) {
        let delta = record([("stop_reason", reason(reply)), ("stop_sequence", "null")]);
        let usage = if reply.usage.is_empty() { r#"{"output_tokens":0}"# } else { &reply.usage };
        out.push_typed("message_delta", &[("/delta", &delta), ("/usage", usage)]);
        out.push_typed("message_stop", &[]);
    }

    fn error(&self, code: &str, message: &str, _: u16) -> (&'static str, String) {
        let error = record([("type", &code.to_json()), ("message", &message.to_json())]);
        ("error", record([("type", r#""error""#), ("error", &error)]))
    }
}

fn open<'a>(block: Json<'_>, position: Option<usize>, reply: &'a mut Reply) -> &'a mut Part {
    let kind = match &*text_at(block, "/type") {
        "text" => Kind::Text,
        "tool_use" => Kind::Call,
        _ => Kind::Other,
    };
    let part = reply.open(kind, block.text.into(), position);
    part.text.extend(["/text", "/thinking"].map(|path| text_at(block, path)));
    part
}

fn extend(part: &mut Part, delta: Json<'_>) {
    part.text.extend(["/text", "/thinking", "/partial_json"].map(|path| text_at(delta, path)));
    let (signature, citation) = (at(delta, "/signature"), at(delta, "/citation"));
    if signature.exists() {
        part.shell = with(&part.shell, [("/signature", signature.text)]);
    }
    if citation.exists() {
        let tape = Tape::new(&part.shell);
        let all =
            at(tape.root(), "/citations").items().chain([citation]).map(|one| one.text.into());
        part.shell = with(&part.shell, [("/citations", &*list(all))]);
    }
}

/// The part as a whole content block.
fn block(part: &Part) -> String {
    match part.word("/type").as_deref() {
        Some("text") => with(&part.shell, [("/text", &*part.text.to_json())]),
        Some("thinking") => with(&part.shell, [("/thinking", &*part.text.to_json())]),
        _ => with(&part.shell, valid(part.text.as_bytes()).map(|input| ("/input", input))),
    }
}

fn reason(reply: &Reply) -> &'static str {
    match reply.has_call() {
        true => r#""tool_use""#,
        false if reply.is_paused => r#""pause_turn""#,
        false => r#""end_turn""#,
    }
}

fn is_pause(message: Json<'_>) -> bool {
    text_at(message, "/stop_reason") == "pause_turn"
}
