//! Provider streams.

use super::input::{Input, is_json, show};
use json_suture::Status;
use json_suture::damage::arbitrary::Unstructured;
use json_suture::damage::{Chunking, Document};
use json_suture::stream::{Decoder, Update};
use serde_json::{Value, json};

/// Any bytes give the same well-formed updates in any chunking, and a call of known text that is
/// dropped at any byte comes out as a sound cut of it.
pub fn providers(data: &[u8]) {
    let Input { text, options, chunking, .. } = Input::new(data);
    let whole = decode(Decoder::with_options(options.clone()), &text, &Chunking::new([]));
    let split = decode(Decoder::with_options(options), &text, &chunking);
    assert_eq!(whole, split, "{} in {chunking:?}", show(&text));
    known_call(&mut Unstructured::new(&data[data.len().saturating_sub(64)..]));
}

pub(super) fn decode(mut decoder: Decoder, wire: &[u8], chunking: &Chunking) -> Vec<Update> {
    let mut updates = Vec::new();
    for chunk in chunking.split(wire) {
        decoder.feed(chunk);
        updates.extend(decoder.drain());
    }
    decoder.finish();
    updates.extend(decoder.drain());
    let end = updates.iter().position(|update| matches!(update, Update::End(_)));
    assert_eq!(end, Some(updates.len() - 1), "{} gave {updates:?}", show(wire));
    for report in updates.iter().map(Update::report) {
        assert!(is_json(&report) && !report.contains('\n'), "{} gave {report}", show(wire));
    }
    updates
}

fn known_call(u: &mut Unstructured<'_>) {
    let (format, width, dropped): (u8, u8, Option<u16>) = u.arbitrary().unwrap();
    let inner = Document::portable(u).unwrap();
    let arguments = Document::new(format!("{{\"a\":{inner}}}")).unwrap();
    let chars: Vec<char> = arguments.text().chars().collect();
    let deltas =
        chars.chunks(usize::from(width % 32) + 1 + chars.len() / 16).map(String::from_iter);
    let events = events(format, deltas).into_iter();
    let wire: String = events.map(|event| format!("data: {event}\n\n")).collect();
    let sent = &wire.as_bytes()[..dropped.map_or(wire.len(), |at| usize::from(at) % wire.len())];

    let updates = decode(Decoder::new(), sent, &Chunking::new([61]));
    let context = || format!("{} of {arguments:?} gave {updates:?}", show(sent));
    let mut whole = 0;
    for update in &updates {
        let Update::Call(call) = update else { continue };
        assert!(arguments.text().starts_with(&call.text), "{}", context());
        assert!(call.head.name.as_ref().is_none_or(|name| name == "send"), "{}", context());
        if let Ok(recovery) = &call.recovery {
            let faults = arguments.judge(call.text.len(), &recovery.clone().into());
            assert!(faults.is_empty(), "{faults:?}: {}", context());
            whole += usize::from(recovery.status() == Status::Intact);
        }
    }
    assert!(whole == 1 || dropped.is_some(), "{}", context());
}

/// One call to `send`, as OpenAI chat, Anthropic or OpenAI Responses streams it.
fn events(format: u8, deltas: impl Iterator<Item = String>) -> Vec<Value> {
    fn chat(call: Value) -> Value {
        json!({"choices": [{"index": 0, "delta": {"tool_calls": [call]}}]})
    }
    let (start, delta, end): (_, fn(String) -> Value, _) = match format % 3 {
        0 => (
            chat(json!({"index": 0, "id": "c1", "function": {"name": "send", "arguments": ""}})),
            |text| chat(json!({"index": 0, "function": {"arguments": text}})),
            json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}),
        ),
        1 => (
            json!({"type": "content_block_start", "index": 0,
                "content_block": {"type": "tool_use", "id": "c1", "name": "send", "input": {}}}),
            |text| {
                json!({"type": "content_block_delta", "index": 0,
                    "delta": {"type": "input_json_delta", "partial_json": text}})
            },
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
        ),
        _ => (
            json!({"type": "response.output_item.added", "output_index": 0, "item":
                {"type": "function_call", "id": "i1", "call_id": "c1", "name": "send", "arguments": ""}}),
            |text| {
                json!({"type": "response.function_call_arguments.delta", "item_id": "i1",
                    "output_index": 0, "delta": text})
            },
            json!({"type": "response.completed", "response": {"status": "completed"}}),
        ),
    };
    [start].into_iter().chain(deltas.map(delta)).chain([end]).collect()
}
