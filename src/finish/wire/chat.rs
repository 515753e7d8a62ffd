//! OpenAI Chat Completions.

use super::{Answers, Events, Names, Wire};
use crate::finish::fields::{at, count_at, list, record, text_at, with, without};
use crate::finish::reply::{Kind, Part, Reply};
use crate::json::{Json, ToJson};
use crate::provider::Format;

/// The members of a message that servers want back with its calls, as paths. A part for one has
/// the path as its shell. Their pieces are strings, except for the lists.
const REASONING: [&str; 2] = ["/reasoning_content", "/reasoning"];
const REASONING_LISTS: [&str; 2] = ["/reasoning_details", "/thinking_blocks"];

pub(super) struct Chat;

impl Wire for Chat {
    fn names(&self) -> &'static Names {
        &Names {
            format: Format::OpenAiChat,
            history: "/messages",
            limits: &["/max_completion_tokens", "/max_tokens"],
            asks_for_json: &[
                ("/response_format/type", "json_schema"),
                ("/response_format/type", "json_object"),
            ],
            asks_for_call: &[("/tool_choice", "required"), ("/tool_choice/type", "function")],
            name: "/function/name",
            id: "/id",
            usage: [
                &["/prompt_tokens"],
                &["/prompt_tokens_details/cached_tokens"],
                &["/completion_tokens"],
            ],
        }
    }

    fn read_whole(&self, body: Json<'_>, reply: &mut Reply) {
        reply.envelope = body.text.into();
        read(body, "/message", reply);
    }

    fn read_event(&self, event: Json<'_>, reply: &mut Reply) {
        if reply.envelope.is_empty() && !text_at(event, "/id").is_empty() {
            reply.envelope = without(event.text, &["choices", "usage", "obfuscation"]);
        }
        // Events have no numbers here, so 1 says only that the role has been given.
        reply.sequence |= usize::from(!text_at(event, "/choices/0/delta/role").is_empty());
        read(event, "/delta", reply);
    }

    fn turns(&self, _: Json<'_>, parts: &[Part], answers: &Answers<'_>) -> Vec<String> {
        let results = answers.results.iter().map(|(call, result)| {
            let id = call.word("/id").to_json();
            record([("role", r#""tool""#), ("tool_call_id", &id), ("content", &result.to_json())])
        });
        let remark = answers
            .remark
            .map(|text| record([("role", r#""user""#), ("content", &text.to_json())]));
        let reasoning = parts.iter().filter(|part| part.kind == Kind::Other);
        let reasoning: Vec<_> =
            reasoning.map(|part| (&*part.shell, value_of(part, &part.text))).collect();
        let own = message(r#"{"role":"assistant","content":null}"#, parts);
        let own = with(&own, reasoning.iter().map(|(path, value)| (*path, &**value)));
        std::iter::once(own).chain(results).chain(remark).collect()
    }

    fn write_whole(&self, reply: &Reply) -> String {
        let tape = crate::json::Tape::new(&reply.envelope);
        let message = message(at(tape.root(), "/choices/0/message").text, &reply.parts);
        let mut changes =
            vec![("/choices/0/message", &*message), ("/choices/0/finish_reason", reason(reply))];
        changes.extend((!reply.usage.is_empty()).then_some(("/usage", &*reply.usage)));
        with(&reply.envelope, changes)
    }

    fn write_part(&self, part: &Part, envelope: &str, out: &mut Events) {
        let text = part.unsent_text();
        let delta = match part.kind {
            _ if text.is_empty() && (part.sent.is_started || part.kind != Kind::Call) => return,
            Kind::Call => {
                let (index, arguments) = (part.position.to_json(), text.to_json());
                let shell = if part.sent.is_started { "" } else { &part.shell };
                let call = with(shell, [("/index", &*index), ("/function/arguments", &*arguments)]);
                record([("tool_calls", &list([call]))])
            }
            Kind::Text => record([("content", &text.to_json())]),
            _ => with("", [(&*part.shell, &*value_of(part, text))]),
        };
        // The event that had the role may be among those that were held back. It must not come
        // twice, since OpenAI's Python SDK would join the two.
        let has_role = std::mem::replace(&mut out.sequence, 1) > 0;
        let delta = if has_role { delta } else { with(&delta, [("/role", r#""assistant""#)]) };
        out.push("", &chunk(envelope, &delta, "null"));
    }

    fn write_end(&self, reply: &Reply, out: &mut Events) {
        out.push("", &chunk(&reply.envelope, "{}", reason(reply)));
        if !reply.usage.is_empty() {
            out.push("", &with(&reply.envelope, [("/choices", "[]"), ("/usage", &*reply.usage)]));
        }
        out.push("", "[DONE]");
    }

    fn error(&self, code: &str, message: &str, _: u16) -> (&'static str, String) {
        ("", record([("error", &error(code, message))]))
    }

    fn is_numbered(&self, part: &Part) -> bool {
        part.kind == Kind::Call
    }
}

/// The inner object of OpenAI's errors.
pub(super) fn error(code: &str, message: &str) -> String {
    let (code, message) = (code.to_json(), message.to_json());
    record([
        ("message", &message),
        ("type", r#""unfinished_reply""#),
        ("param", "null"),
        ("code", &code),
    ])
}

/// Takes a chunk or a whole reply, whose choices have their message at `place`.
fn read(event: Json<'_>, place: &str, reply: &mut Reply) {
    reply.update_usage(at(event, "/usage"));
    for choice in at(event, "/choices").items() {
        let body = at(choice, place);
        reply.must_wait |= !text_at(choice, "/finish_reason").is_empty();
        let is_other_choice = count_at(choice, "/index").is_some_and(|index| index > 0);
        let has_calls = at(body, "/tool_calls").items().next().is_some();
        if is_other_choice && !has_calls {
            reply.is_opaque = true;
            continue;
        } else if is_other_choice || !text_at(body, "/function_call/name").is_empty() && !has_calls
        {
            reply.give_up_rewriting();
            continue;
        }
        for path in REASONING {
            extend(reply, Kind::Other, path, &text_at(body, path));
        }
        for path in REASONING_LISTS {
            at(body, path)
                .items()
                .for_each(|item| extend(reply, Kind::Other, path, &format!("{},", item.text)));
        }
        extend(reply, Kind::Text, "", &text_at(body, "/content"));
        at(body, "/tool_calls")
            .items()
            .for_each(|call| read_call(call, place == "/message", reply));
    }
}

fn extend(reply: &mut Reply, kind: Kind, shell: &str, piece: &str) {
    if piece.is_empty() {
        return;
    }
    match reply.find(|part| part.kind == kind && part.shell == shell) {
        Some(part) => part.text += piece,
        None => reply.open(kind, shell.into(), None).text += piece,
    }
}

fn read_call(call: Json<'_>, is_whole: bool, reply: &mut Reply) {
    if text_at(call, "/type") == "custom" {
        return reply.give_up_rewriting();
    }
    let (position, id) = (count_at(call, "/index"), text_at(call, "/id"));
    let is_same = |part: &Part| {
        part.kind == Kind::Call
            && !is_whole
            && (position.is_none() || part.position == position)
            && (id.is_empty() || part.word("/id").is_none_or(|own| own == id))
    };
    let part = match reply.parts.iter().rposition(is_same) {
        Some(index) => reply.touch(index),
        None => reply.open(
            Kind::Call,
            with(&without(call.text, &["index"]), [("/type", r#""function""#)]),
            position,
        ),
    };
    for path in ["/id", "/function/name", "/extra_content"] {
        let late = at(call, path);
        if late.text.len() > 2 && part.word(path).is_none() {
            part.shell = with(&part.shell, [(path, late.text)]);
        }
    }
    part.text += &text_at(call, "/function/arguments");
}

/// `text`, which is all or some of a reasoning part, as the JSON value of its member.
fn value_of(part: &Part, text: &str) -> String {
    match REASONING_LISTS.contains(&&*part.shell) {
        true => format!("[{}]", text.trim_end_matches(',')),
        false => text.to_json(),
    }
}

/// The message `base`, with the text and the calls of `parts`.
fn message(base: &str, parts: &[Part]) -> String {
    let of = |kind| parts.iter().filter(move |part| part.kind == kind);
    let text = of(Kind::Text).map(|part| &*part.text).collect::<String>().to_json();
    let calls = list(
        of(Kind::Call)
            .map(|call| with(&call.shell, [("/function/arguments", &*call.text.to_json())])),
    );
    with(
        base,
        [("/content", &*text), ("/tool_calls", &*calls)]
            .into_iter()
            .filter(|(_, value)| value.len() > 2),
    )
}

fn chunk(envelope: &str, delta: &str, reason: &str) -> String {
    let choice = record([("index", "0"), ("delta", delta), ("finish_reason", reason)]);
    with(envelope, [("/choices", &*list([choice]))])
}

fn reason(reply: &Reply) -> &'static str {
    if reply.has_call() { r#""tool_calls""# } else { r#""stop""# }
}
