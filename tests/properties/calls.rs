//! Calls in a reply's text, and calls that must not run.

use super::input::show;
use super::streams::decode;
use json_suture::damage::arbitrary::Unstructured;
use json_suture::damage::{Chunking, Document};
use json_suture::stream::{Call, Decoder, Update};
use json_suture::{Options, Schema, Status};
use serde_json::json;
use std::sync::LazyLock;

static TOOLS: LazyLock<Options> = LazyLock::new(|| {
    let tool = |name| json!({"name": name, "parameters": {"properties": {"a": {}}}});
    Options::new().schema(Schema::from_value(&json!([tool("send"), tool("draft")])).unwrap())
});

/// What each family writes before and after the arguments. `@` is the tool's name.
const SHAPES: &[(&str, &str)] = &[
    ("<tool_call>\n{\"name\": \"@\", \"arguments\": ", "}\n</tool_call>"),
    ("{\"name\": \"@\", \"arguments\": ", "}"),
    ("[TOOL_CALLS]@[ARGS]", ""),
    ("<function=@>", "</function>"),
    ("<|start|>assistant<|channel|>commentary to=functions.@<|message|>", "<|call|>"),
    ("<｜tool▁call▁begin｜>@<｜tool▁sep｜>", "<｜tool▁call▁end｜>"),
    ("<|tool_call_begin|>functions.@:0<|tool_call_argument_begin|>", "<|tool_call_end|>"),
];
const REASONING: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>\n"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
];

fn arguments(u: &mut Unstructured<'_>) -> String {
    format!("{{\"a\":{}}}", Document::portable(u).unwrap().text().trim())
}

fn calls(wire: &[u8]) -> Vec<Call> {
    let updates = decode(Decoder::with_options(TOOLS.clone()), wire, &Chunking::new([]));
    let call = |update| if let Update::Call(call) = update { Some(*call) } else { None };
    updates.into_iter().filter_map(call).collect()
}

/// A call in the text, cut anywhere, is never certain with other arguments, and a call that was
/// drafted in reasoning is never certain at all. Says whether a call was certain.
pub fn text_calls(data: &[u8]) -> bool {
    let u = &mut Unstructured::new(data);
    let (has_draft, cut): (bool, Option<u16>) = u.arbitrary().unwrap();
    let [real, draft, (open, close)] =
        [SHAPES, SHAPES, REASONING].map(|table| *u.choose(table).unwrap());
    let arguments = arguments(u);
    let write = |(before, after): (&str, &str), name, arguments: &str| {
        format!("{}{arguments}{after}", before.replace('@', name))
    };
    let mut text = write(real, "send", &arguments);
    if has_draft {
        text.insert_str(0, &format!("{open}Maybe {} no.{close}", write(draft, "draft", "{}")));
    }
    let len = cut.map_or(text.len(), |at| usize::from(at) % text.len());
    text.truncate((0..=len).rfind(|at| text.is_char_boundary(*at)).unwrap());
    let reason = if cut.is_some() { "length" } else { "stop" };
    let reply = json!({"choices": [{"message": {"content": text}, "finish_reason": reason}]});

    let mut certain = 0;
    for call in calls(reply.to_string().as_bytes()) {
        let Some(recovery) = call.recovery.ok().filter(|one| one.status() >= Status::Repaired)
        else {
            continue;
        };
        let found =
            (call.head.name.as_deref(), recovery.json().parse::<serde_json::Value>().unwrap());
        assert_eq!(found, (Some("send"), serde_json::from_str(&arguments).unwrap()), "{text:?}");
        certain += 1;
    }
    assert!(certain <= 1, "{} ran twice", show(text.as_bytes()));
    certain == 1
}

/// Of a stream's calls, only those that the provider let stand are `execute`, and those that it let
/// stand are. Says whether one was taken back.
#[cfg(feature = "check")]
pub fn withdrawals(data: &[u8]) -> bool {
    use json_suture::check::Checker;
    use json_suture::recover::{Decision, Recoverer, Request};

    const SAFE: [&str; 3] = ["tool_use", "end_turn", "max_tokens"];
    const OTHERS: [&str; 3] = ["refusal", "content_filter", "something_new"];
    static GATE: LazyLock<Recoverer> =
        LazyLock::new(|| Recoverer::new(Checker::with_options(TOOLS.clone()).unwrap()));

    let start = json!({"type": "message_start", "message": {}});
    let (mut events, mut standing, mut made, mut index) = (vec![start.clone()], Vec::new(), 0, 0);
    for step in data.iter().take(24).map(|byte| byte % 8) {
        index += 1;
        let block =
            |block| json!({"type": "content_block_start", "index": index, "content_block": block});
        match step {
            0..5 => {
                made += 1;
                let (id, text) = (format!("t{made}"), format!("{{\"a\":{made}}}"));
                events.extend([
                    block(json!({"type": "tool_use", "id": id, "name": "send", "input": {}})),
                    json!({"type": "content_block_delta", "index": index, "delta": {"partial_json": text}}),
                    json!({"type": "content_block_stop", "index": index, "incomplete": step == 0}),
                ]);
                standing.extend((step > 0).then_some(text));
            }
            5 => {
                events.push(block(json!({"type": "fallback"})));
                standing.clear();
            }
            6 => {
                events.push(start.clone());
                (standing, index) = (Vec::new(), 0);
            }
            _ => events.push(block(json!({"type": "text", "text": "On it."}))),
        }
    }
    let last = format!("{{\"a\":{made}}}");
    let reason = [SAFE, SAFE, OTHERS].concat()[data.last().map_or(0, |byte| usize::from(byte % 9))];
    standing.retain(|text| SAFE.contains(&reason) && (reason != "max_tokens" || *text != last));
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}}));

    let wire: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    let calls = calls(wire.as_bytes());
    let outcomes = calls.iter().map(|call| GATE.decide(Request::streamed(call)));
    let executed = outcomes.filter(|outcome| outcome.decision() == Decision::Execute);
    let executed: Vec<_> = executed.map(|outcome| outcome.arguments().to_owned()).collect();
    assert_eq!((calls.len(), &executed), (made, &standing), "{wire}");
    standing.len() < made
}
