//! Calls in a reply's text, and calls that must not run.

use super::input::show;
use super::streams::calls;
use super::wire::quoted;
use json_suture::damage::Document;
use json_suture::damage::arbitrary::Unstructured;
use json_suture::stream::{Call, Decoder};
use json_suture::{Options, Schema, Status};
use serde_json::json;
use std::sync::LazyLock;

pub(super) static TOOLS: LazyLock<Options> = LazyLock::new(|| {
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

/// A call in the text, cut anywhere, is never certain with other arguments, and a call that was
/// drafted in reasoning is never certain at all. Says whether a call was certain.
pub fn text_calls(data: &[u8]) -> bool {
    written_call(data, |text, reason| {
        let message = format!(r#"{{"content":{}}}"#, quoted(text));
        let reply =
            format!(r#"{{"choices":[{{"message":{message},"finish_reason":"{reason}"}}]}}"#);
        calls(Decoder::with_options(TOOLS.clone()), reply.as_bytes()).collect()
    })
}

/// That property for any reader, which gets the text and the stop reason.
pub(super) fn written_call(data: &[u8], read: impl Fn(&str, &str) -> Vec<Call>) -> bool {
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

    let mut certain = 0;
    for call in read(&text, reason) {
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
    use super::wire::{self, MESSAGE_START, block_start, message_delta, tool_use};
    use json_suture::check::Checker;
    use json_suture::recover::{Decision, Recoverer, Request};

    const SAFE: [&str; 3] = ["tool_use", "end_turn", "max_tokens"];
    const OTHERS: [&str; 3] = ["refusal", "content_filter", "something_new"];
    static GATE: LazyLock<Recoverer> =
        LazyLock::new(|| Recoverer::new(Checker::with_options(TOOLS.clone()).unwrap()));

    let (mut events, mut standing) = (vec![MESSAGE_START.to_owned()], Vec::new());
    let (mut made, mut index) = (0, 0);
    for step in data.iter().take(24).map(|byte| byte % 8) {
        index += 1;
        match step {
            0..5 => {
                made += 1;
                let (id, text) = (format!("t{made}"), format!("{{\"a\":{made}}}"));
                let delta = format!(r#"{{"partial_json":{}}}"#, quoted(&text));
                events.extend([
                    block_start(index, &tool_use(&id, "{}")),
                    format!(r#"{{"type":"content_block_delta","index":{index},"delta":{delta}}}"#),
                    format!(
                        r#"{{"type":"content_block_stop","index":{index},"incomplete":{}}}"#,
                        step == 0
                    ),
                ]);
                standing.extend((step > 0).then_some(text));
            }
            5 => {
                events.push(block_start(index, r#"{"type":"fallback"}"#));
                standing.clear();
            }
            6 => {
                events.push(MESSAGE_START.into());
                (standing, index) = (Vec::new(), 0);
            }
            _ => events.push(block_start(index, r#"{"type":"text","text":"On it."}"#)),
        }
    }
    let last = format!("{{\"a\":{made}}}");
    let reason = [SAFE, SAFE, OTHERS].concat()[data.last().map_or(0, |byte| usize::from(byte % 9))];
    standing.retain(|text| SAFE.contains(&reason) && (reason != "max_tokens" || *text != last));
    events.push(message_delta(reason));

    let wire = wire::events(events);
    let calls: Vec<_> = calls(Decoder::with_options(TOOLS.clone()), wire.as_bytes()).collect();
    let outcomes = calls.iter().map(|call| GATE.decide(Request::streamed(call)));
    let executed = outcomes.filter(|outcome| outcome.decision() == Decision::Execute);
    let executed: Vec<_> = executed.map(|outcome| outcome.arguments().to_owned()).collect();
    assert_eq!((calls.len(), &executed), (made, &standing), "{wire}");
    standing.len() < made
}
