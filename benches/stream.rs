//! The cost of one 4-byte delta: events beside actson, and a live value beside parsing again with jiter.

mod common;

use std::hint::black_box;

use actson::feeder::PushJsonFeeder;
use actson::{JsonEvent, JsonParser};
use common::calls;
use common::race::{self, Race};
use common::rng::Rng;
use jiter::{JsonValue, PartialMode};
use json_suture::stream::{Decoder, Event, Events, Update};
use json_suture::{Live, Options, Schema};
use serde_json::{Value, json};

const DELTA: usize = 4;

/// The chunk size is hidden, so that no contender is compiled for it.
fn deltas(text: &str) -> impl Iterator<Item = &[u8]> {
    text.as_bytes().chunks(black_box(DELTA))
}

/// How many values there are, and the bytes in the strings among them.
type Tally = (usize, usize);

fn events(text: &str) -> Tally {
    let (mut events, mut tally) = (Events::new(), (0, 0));
    for delta in deltas(text) {
        let fed = events.feed(delta, |_, event| match event {
            Event::Text(piece) => tally.1 += piece.len(),
            Event::ObjectStart | Event::ArrayStart | Event::StringStart => {}
            _ => tally.0 += 1,
        });
        fed.expect("valid JSON");
    }
    tally
}

fn actson(text: &str) -> Tally {
    let (mut parser, mut tally) = (JsonParser::new(PushJsonFeeder::new()), (0, 0));
    for delta in deltas(text) {
        parser.feeder.push_bytes(delta);
        loop {
            match parser.next_event().expect("valid JSON") {
                None | Some(JsonEvent::NeedMoreInput) => break,
                Some(JsonEvent::StartObject | JsonEvent::StartArray | JsonEvent::FieldName) => {}
                Some(JsonEvent::ValueString) => {
                    tally = (tally.0 + 1, tally.1 + parser.current_str().expect("UTF-8").len());
                }
                Some(_) => tally.0 += 1,
            }
        }
    }
    tally
}

fn live(text: &str, options: Options) -> Live {
    let mut live = Live::with_options(options);
    for delta in deltas(text) {
        live.feed(delta).expect("valid JSON");
        black_box(live.value());
    }
    live
}

/// Parses all the text so far after each `every` deltas, and gives the last value.
fn jiter(text: &str, every: usize) -> Option<JsonValue<'_>> {
    let ends = (0..text.len()).step_by(DELTA * every).chain([text.len()]);
    let parse = |end| {
        JsonValue::parse_with_config(&text.as_bytes()[..end], false, PartialMode::TrailingStrings)
    };
    ends.fold(None, |_, end| black_box(parse(end)).ok())
}

fn chat_stream(text: &str) -> (String, usize) {
    let chars: Vec<char> = text.chars().collect();
    let event = |piece: &[char]| {
        let call = json!({"index": 0, "function": {"arguments": String::from_iter(piece)}});
        let choice = json!({"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": null});
        let chunk = json!({"id": "chatcmpl-0123456789", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]});
        format!("data: {chunk}\n\n")
    };
    (chars.chunks(DELTA).map(event).collect(), chars.len().div_ceil(DELTA))
}

fn decode(stream: &str) -> String {
    let mut decoder = Decoder::new();
    stream.split_inclusive("\n\n").for_each(|event| decoder.feed(event));
    decoder.finish();
    let Some(Update::Call(call)) = decoder.pull() else { panic!("no call") };
    call.text
}

/// What an SDK does before any partial parsing: each event to a value, and the pieces joined.
fn join_with_serde(stream: &str) -> String {
    let mut text = String::new();
    for event in stream.split_terminator("\n\n") {
        let event: Value = serde_json::from_str(&event["data: ".len()..]).expect("valid JSON");
        text.extend(
            event["choices"][0]["delta"]["tool_calls"][0]["function"]["arguments"].as_str(),
        );
    }
    text
}

fn per_delta<'a, T>(name: String, text: &'a str, ours: impl FnMut() -> T + 'a) -> Race<'a> {
    Race::new(name, text.len(), ours).items(text.len().div_ceil(DELTA))
}

fn main() {
    let (small, large) = (&*calls::file_write(4, 16 << 10), &*calls::file_write(4, 256 << 10));
    let mut rng = Rng::new(150);
    let calls: Vec<String> = (0..100).map(|_| calls::call(&mut rng, 150)).collect();
    let calls = &*format!("[{}]", calls.join(", "));
    let schema = json!({"type": "object", "additionalProperties": false,
        "properties": {"path": {"type": "string"}, "content": {"type": "string"}}});
    let guided = Options::new().schema(Schema::from_value(&schema).expect("a valid schema"));
    let (stream, count) = chat_stream(small);

    for text in [small, large, calls] {
        let value: Value = serde_json::from_str(text).expect("valid JSON");
        assert_eq!(events(text), actson(text));
        assert_eq!(live(text, Options::new()).value(), &value);
        let parsed = jiter(text, text.len()).expect("jiter's value").to_json();
        assert_eq!(serde_json::from_slice::<Value>(&parsed).expect("valid JSON"), value);
    }
    assert!(live(small, guided.clone()).violation().is_none());
    assert!(decode(&stream) == small && join_with_serde(&stream) == small);

    let mut races = Vec::new();
    for (name, text) in [("16 KB file write", small), ("array of 100 small calls", calls)] {
        races.push(
            per_delta(format!("events: {name}"), text, move || events(text))
                .against("actson", move || actson(text)),
        );
        races.push(
            per_delta(format!("Live: {name}"), text, move || live(text, Options::new()))
                .against("jiter, parsing again", move || jiter(text, 1)),
        );
    }
    races.push(
        per_delta("events: 256 KB file write".into(), large, || events(large))
            .against("actson", || actson(large)),
    );
    // As many deltas for both, and as varied, since a CPU learns the branches of one short text.
    let files: Vec<_> = (0..16).map(|seed| calls::file_write(seed, 16 << 10)).collect();
    let sixteen = move || files.iter().for_each(|file| drop(live(file, Options::new())));
    races.push(
        per_delta("Live: 256 KB file write".into(), large, || live(large, Options::new()))
            .against("suture, 16 x 16 KB", sixteen),
    );
    races.push(per_delta("Live: 16 KB file write, with a schema".into(), small, || {
        live(small, guided.clone())
    }));
    races.push(
        Race::new("Decoder: 16 KB file write, per chat event", stream.len(), || decode(&stream))
            .against("serde_json, joining", || join_with_serde(&stream))
            .items(count),
    );
    race::run(races);
}
