//! The provider decoder, on captured streams and on each format's documented shapes.

mod adapters;
mod captures;
mod decoder;
mod envelopes;
mod formats;
#[cfg(feature = "check")]
mod mutations;
mod omissions;
mod replies;
mod templates;
mod text;
#[cfg(feature = "check")]
mod verdicts;
#[cfg(feature = "check")]
mod withdrawn;

use json_suture::stream::{Call, Decoder, Ending, FailureKind, Format, Source, Update};
use json_suture::{Options, Schema, Status};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;

fn tools() -> Options {
    let tools = json!([
        {"name": "add", "parameters": {"type": "object", "required": ["a"],
            "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}},
        {"name": "set", "parameters": {"type": "object", "required": ["state"],
            "properties": {"state": {"enum": ["on", "off"]}}}},
        {"name": "say", "parameters": {"type": "object", "properties": {"text": {"type": "string"}}}},
        {"name": "now"},
        {"name": "mix", "parameters": {"type": "object", "required": ["s"], "properties": {
            "s": {"type": "string"}, "n": {"type": "integer"}, "on": {"type": "boolean"},
            "list": {"type": "array"}, "either": {"type": ["string", "integer"]}}}},
    ]);
    Options::new().schema(Schema::from_value(&tools).unwrap())
}

fn run(mut decoder: Decoder, input: &[u8], size: usize) -> Vec<Update> {
    input.chunks(size).for_each(|chunk| decoder.feed(chunk));
    decoder.finish();
    decoder.drain().collect()
}

fn calls(updates: &[Update]) -> impl Iterator<Item = &Call> {
    updates.iter().filter_map(|update| match update {
        Update::Call(call)
        | Update::Content(call)
        | Update::ServerCall(call)
        | Update::OtherCall(call) => Some(&**call),
        _ => None,
    })
}

/// Each call as `name status value`, and each error as its kind. It also checks that the chunking
/// does not matter, that patches rebuild each value, and that no cut makes a call wrongly whole.
#[track_caller]
fn decode(input: impl AsRef<[u8]>) -> Vec<String> {
    let (input, decoder) = (input.as_ref(), Decoder::with_options(tools()).events(true));
    let updates = run(decoder.clone(), input, usize::MAX);
    assert_eq!(run(decoder.clone(), input, 1), updates);
    let mut values = HashMap::<usize, Value>::new();
    for update in &updates {
        serde_json::from_str::<Value>(&update.report()).unwrap();
        if let Update::Patch { index, patch, .. } = update {
            assert!(patch.apply(values.entry(*index).or_default()), "{update:?}");
        }
    }
    for call in calls(&updates) {
        if let Ok(recovery) = &call.recovery {
            assert_eq!(values[&call.head.index], recovery.json().parse::<Value>().unwrap());
        }
    }
    for cut in 0..input.len() {
        for call in calls(&run(decoder.clone(), &input[..cut], usize::MAX))
            .filter(|call| call.head.source != Source::Content)
        {
            let Some(recovery) =
                call.recovery.as_ref().ok().filter(|one| one.status() >= Status::Repaired)
            else {
                continue;
            };
            let value = recovery.json().parse::<Value>().unwrap();
            let has = |other: &Value| *other == value;
            let others =
                |one: &Call| one.recovery.as_ref().is_ok_and(|one| !one.others().is_empty());
            assert!(
                values.values().any(has) || calls(&updates).any(others),
                "cut at {cut}: {call:?}"
            );
        }
    }
    updates.iter().filter_map(summary).collect()
}

/// As [`decode`], and checks at every cut that each value which is not `null` is the one that the
/// whole input gives there, and that no call is made up.
#[track_caller]
fn decode_soundly(input: impl AsRef<[u8]>) -> Vec<String> {
    fn is_part(part: &Value, whole: &Value) -> bool {
        match part {
            Value::Object(members) => {
                members.iter().all(|(key, value)| is_part(value, &whole[key]))
            }
            Value::Array(items) => {
                items.iter().enumerate().all(|(at, item)| is_part(item, &whole[at]))
            }
            _ => part.is_null() || part == whole,
        }
    }
    let (input, decoder) = (input.as_ref(), Decoder::with_options(tools()));
    let values = |len: usize| -> Vec<(Option<String>, Value)> {
        let updates = run(decoder.clone(), &input[..len], usize::MAX);
        let calls = calls(&updates).filter(|call| call.head.source != Source::Content);
        let value = |call: &Call| {
            call.recovery.as_ref().map_or(Value::Null, |one| one.json().parse::<Value>().unwrap())
        };
        calls.map(|call| (call.head.name.clone(), value(call))).collect()
    };
    let whole = values(input.len());
    for cut in 0..input.len() {
        for (at, (name, value)) in values(cut).iter().enumerate() {
            let fits = whole.get(at).is_some_and(|(full_name, full)| {
                (name.is_none() || name == full_name) && is_part(value, full)
            });
            assert!(fits, "{name:?} {value} from {}", String::from_utf8_lossy(&input[..cut]));
        }
    }
    decode(input)
}

fn lines(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("{event}\n")).collect()
}

/// A stream of one event, which has only text.
fn said(text: &str) -> String {
    json!({"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]}).to_string()
}

fn summary(update: &Update) -> Option<String> {
    let Some(call) = calls(std::slice::from_ref(update)).next() else {
        return if let Update::Error(failure) = update {
            Some(failure.kind.to_string())
        } else {
            None
        };
    };
    let name = call
        .head
        .name
        .clone()
        .or(call.head.kind.clone())
        .unwrap_or_else(|| format!("({})", call.head.source));
    Some(match &call.recovery {
        Ok(recovery) => format!("{name} {} {}", recovery.status(), recovery.compact()),
        Err(error) => format!("{name} failed {}", error.kind()),
    })
}

fn sse(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn chat_of(deltas: impl Iterator<Item = Value>, reason: &str) -> String {
    let chunks = deltas.map(|delta| json!({"choices": [{"index": 0, "delta": delta}]}));
    let finish = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]});
    sse(chunks.chain([finish])) + "data: [DONE]\n\n"
}

/// A chat stream of `(index, id, name, arguments)`. A negative index is left out.
fn chat(entries: &[(i32, &str, &str, &str)], reason: &str) -> String {
    let deltas = entries.iter().map(|(index, id, name, arguments)| {
        let index = Some(index).filter(|index| **index >= 0);
        json!({"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]})
    });
    chat_of(deltas, reason)
}

fn content(text: &str, reason: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    chat_of(chars.chunks(9).map(|piece| json!({"content": String::from_iter(piece)})), reason)
}

fn capture(name: &str) -> (Options, Vec<u8>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/streams").join(name);
    let request = path.with_file_name(format!("{}.request.json", name.split('.').next().unwrap()));
    let schema =
        Schema::parse(std::fs::read(request).unwrap()).and_then(|all| all.tool("get_weather")).ok();
    (schema.into_iter().fold(Options::new(), Options::schema), std::fs::read(path).unwrap())
}

const WHOLE: &str = r#"{"city": "San Francisco", "unit": "celsius", "days": 3}"#;
const IN_KEY: &str = r#"{"city": "San Francisco", "unit"#;
