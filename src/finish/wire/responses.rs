//! OpenAI Responses.

use super::{Answers, Events, Names, Wire, chat};
use crate::finish::fields::{at, count_at, list, record, text_at, with, without};
use crate::finish::reply::{Kind, Part, Reply};
use crate::json::{Json, Tape, ToJson};
use crate::provider::Format;

pub(super) struct Responses;

impl Wire for Responses {
    fn names(&self) -> &'static Names {
        &Names {
            format: Format::OpenAiResponses,
            history: "/input",
            limits: &["/max_output_tokens"],
            asks_for_json: &[
                ("/text/format/type", "json_schema"),
                ("/text/format/type", "json_object"),
            ],
            asks_for_call: &[("/tool_choice", "required"), ("/tool_choice/type", "function")],
            name: "/name",
            id: "/call_id",
            usage: [
                &["/input_tokens"],
                &["/input_tokens_details/cached_tokens"],
                &["/output_tokens"],
            ],
        }
    }

    fn read_whole(&self, body: Json<'_>, reply: &mut Reply) {
        reply.envelope = body.text.into();
        reply.update_usage(at(body, "/usage"));
        let known = reply.parts.len();
        for item in at(body, "/output").items().skip(known) {
            settle(reply.open(kind_of(item), String::new(), None), item);
        }
    }

    fn read_event(&self, event: Json<'_>, reply: &mut Reply) {
        let (position, item) = (count_at(event, "/output_index"), at(event, "/item"));
        reply.sequence =
            count_at(event, "/sequence_number").map_or(reply.sequence, |n| n.saturating_add(1));
        // llama.cpp numbers nothing, and has one item open at a time.
        let is_meant =
            |part: &Part| !part.is_closed && (position.is_none() || part.position == position);
        match text_at(event, "/type").trim_start_matches("response.") {
            "function_call_arguments.delta" | "output_text.delta" => match reply.find(is_meant) {
                Some(part) => part.text += &text_at(event, "/delta"),
                None => reply.give_up_rewriting(),
            },
            "output_item.added" if item.is_object() => {
                _ = reply.open(kind_of(item), item.text.into(), position)
            }
            "output_item.done" if item.is_object() => {
                let kind = text_at(item, "/type");
                let is_same =
                    |part: &Part| is_meant(part) && part.word("/type").as_deref() == Some(&kind);
                match reply.parts.iter().position(is_same) {
                    Some(index) => settle(reply.touch(index), item),
                    None => settle(reply.open(kind_of(item), String::new(), position), item),
                }
            }
            "created" => reply.envelope = at(event, "/response").text.into(),
            "completed" | "incomplete" | "failed" => {
                self.read_whole(at(event, "/response"), reply);
                reply.must_wait = true;
            }
            "error" => reply.must_wait = true,
            _ => {}
        }
    }

    fn turns(&self, request: Json<'_>, parts: &[Part], answers: &Answers<'_>) -> Vec<String> {
        // A server that stores nothing knows no ids, and can take reasoning back only in full.
        let is_stored = at(request, "/store").text != "false";
        let own = parts.iter().filter_map(|part| match part.word("/type").as_deref() {
            _ if is_stored => Some(item(part)),
            Some("reasoning") => part.word("/encrypted_content").map(|_| item(part)),
            Some("function_call") => Some(without(&item(part), &["id"])),
            _ => Some(item(part)),
        });
        let results = answers.results.iter().map(|(call, result)| {
            let (id, result) = (call.word("/call_id").to_json(), result.to_json());
            record([("type", r#""function_call_output""#), ("call_id", &id), ("output", &result)])
        });
        let remark = answers
            .remark
            .map(|text| record([("role", r#""user""#), ("content", &text.to_json())]));
        own.chain(results).chain(remark).collect()
    }

    fn write_whole(&self, reply: &Reply) -> String {
        let output = list(reply.parts.iter().map(item));
        let mut changes = vec![
            ("/output", &*output),
            ("/status", r#""completed""#),
            ("/incomplete_details", "null"),
        ];
        changes.extend((!reply.usage.is_empty()).then_some(("/usage", &*reply.usage)));
        // Gateways add these, and they would be out of date.
        with(&without(&reply.envelope, &["stop_reason", "output_text"]), changes)
    }

    fn write_part(&self, part: &Part, _: &str, out: &mut Events) {
        let (index, id) =
            (part.position.to_json(), part.word("/id").or(part.word("/call_id")).to_json());
        let (piece, all) = (part.unsent_text().to_json(), part.text.to_json());
        let mut push = |name: &str, members: &[(&str, &str)]| {
            let mut place = vec![("/output_index", &*index)];
            place.extend((!name.starts_with("output_item")).then_some(("/item_id", &*id)));
            if part.kind == Kind::Text && !name.starts_with("output_item") {
                place.push(("/content_index", "0"));
            }
            numbered(out, &format!("response.{name}"), &[&place, members].concat());
        };
        let in_progress = ("/status", r#""in_progress""#);
        if !part.sent.is_started {
            let start = match part.kind {
                Kind::Call => with(&part.shell, [("/arguments", r#""""#), in_progress]),
                Kind::Text => with(&part.shell, [("/content", "[]"), in_progress]),
                _ => part.shell.clone(),
            };
            push("output_item.added", &[("/item", &start)]);
            if part.kind == Kind::Text {
                push("content_part.added", &[("/part", &content(part, r#""""#))]);
            }
        }
        match part.kind {
            _ if part.unsent_text().is_empty() => {}
            Kind::Call => push("function_call_arguments.delta", &[("/delta", &piece)]),
            Kind::Text => push("output_text.delta", &[("/delta", &piece), ("/logprobs", "[]")]),
            _ => {}
        }
        if !part.is_closed {
            return;
        }
        if part.kind == Kind::Call {
            let name = part.word("/name").to_json();
            push("function_call_arguments.done", &[("/name", &name), ("/arguments", &all)]);
        } else if part.kind == Kind::Text {
            push("output_text.done", &[("/text", &all), ("/logprobs", "[]")]);
            push("content_part.done", &[("/part", &content(part, &all))]);
        }
        push("output_item.done", &[("/item", &item(part))]);
    }

    fn write_end(&self, reply: &Reply, out: &mut Events) {
        numbered(out, "response.completed", &[("/response", &self.write_whole(reply))]);
    }

    fn error(&self, code: &str, message: &str, _: u16) -> (&'static str, String) {
        // The reference has these members at the top, and the servers and SDKs under `error`.
        let error = chat::error(code, message);
        (
            "error",
            with(&error, [("/type", r#""error""#), ("/sequence_number", "0"), ("/error", &*error)]),
        )
    }
}

fn numbered(out: &mut Events, name: &str, members: &[(&str, &str)]) {
    let number = out.sequence.to_json();
    out.sequence = out.sequence.saturating_add(1);
    out.push_typed(name, &[members, &[("/sequence_number", &number)]].concat());
}

fn kind_of(item: Json<'_>) -> Kind {
    let content = at(item, "/content");
    match &*text_at(item, "/type") {
        "function_call" => Kind::Call,
        "message" if content.items().count() <= 1 && !at(content, "/0/refusal").exists() => {
            Kind::Text
        }
        _ if at(item, "/call_id").exists() => Kind::Action,
        _ => Kind::Other,
    }
}

/// Takes the item as it is once it is done.
fn settle(part: &mut Part, item: Json<'_>) {
    (part.kind, part.shell, part.is_closed) = (kind_of(item), item.text.into(), true);
    let whole =
        text_at(item, if part.kind == Kind::Call { "/arguments" } else { "/content/0/text" });
    // Some servers send no deltas.
    if part.text.is_empty() && part.kind != Kind::Other {
        part.text = whole.into();
    }
}

/// The one content part of a message, with the JSON string `text`.
fn content(part: &Part, text: &str) -> String {
    let tape = Tape::new(&part.shell);
    let own = tape.root().at("/content/0");
    with(
        own.map_or(r#"{"type":"output_text","annotations":[]}"#, |own| own.text),
        [("/text", text)],
    )
}

fn item(part: &Part) -> String {
    let (text, completed) = (part.text.to_json(), ("/status", r#""completed""#));
    match part.kind {
        Kind::Call => with(&part.shell, [("/arguments", &*text), completed]),
        Kind::Text => with(&part.shell, [("/content", &*list([content(part, &text)])), completed]),
        _ => part.shell.clone(),
    }
}
