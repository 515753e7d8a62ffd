//! Recorded streams with one event dropped, repeated, swapped or renumbered.
//!
//! Some damage cannot show: without a piece from the middle of a string, a chat stream is a regular
//! stream of a shorter string. `is_regular` says which those are, without the decoder. After any
//! other damage, no call may run that the original did not have, and none may run twice.

use super::*;
use json_suture::check::Checker;
use json_suture::recover::{Decision, Recoverer, Request};
use std::collections::BTreeMap;

/// Where each format numbers a call, and has a header's name and a piece.
const INDEXES: [&str; 6] = [
    "/choices/0/delta/tool_calls/0/index",
    "/index",
    "/output_index",
    "/contentBlockStart/contentBlockIndex",
    "/contentBlockDelta/contentBlockIndex",
    "/contentBlockStop/contentBlockIndex",
];
const NAMES: [&str; 5] = [
    "/choices/0/delta/tool_calls/0/function/name",
    "/content_block/name",
    "/contentBlockStart/start/toolUse/name",
    "/delta/message/tool_calls/function/name",
    "/step/name",
];
const PIECES: [&str; 5] = [
    "/choices/0/delta/tool_calls/0/function/arguments",
    "/delta/partial_json",
    "/contentBlockDelta/delta/toolUse/input",
    "/delta/message/tool_calls/function/arguments",
    "/delta/arguments",
];
const STOPS: [&str; 4] = [
    "/choices/0/finish_reason",
    "/delta/stop_reason",
    "/messageStop/stopReason",
    "/delta/finish_reason",
];

fn first<'a>(event: &'a Value, paths: &[&str]) -> Option<&'a Value> {
    paths
        .iter()
        .filter_map(|path| event.pointer(path))
        .find(|value| !value.is_null() && *value != "")
}

/// Whether a server could have sent these events: each call has one header, then pieces that join to
/// JSON or, after a cut, to a prefix of it. Responses repeats each call whole, so all its damage shows.
fn is_regular(events: &[Value]) -> bool {
    let (mut calls, mut has_stopped) = (BTreeMap::<_, (String, bool)>::new(), false);
    for event in events {
        let index = first(event, &INDEXES).and_then(Value::as_u64);
        let (name, piece) = (first(event, &NAMES), first(event, &PIECES).and_then(Value::as_str));
        if event["type"].as_str().is_some_and(|kind| kind.starts_with("response."))
            || has_stopped && (name.is_some() || piece.is_some())
            || name.is_some() && calls.insert(index, Default::default()).is_some()
        {
            return false;
        }
        match (calls.get_mut(&index), piece) {
            (Some((text, false)), Some(piece)) => *text += piece,
            (_, Some(_)) => return false,
            (Some((_, has_ended)), None) => *has_ended |= event["type"] == "content_block_stop",
            _ => {}
        }
        has_stopped |= first(event, &STOPS).is_some();
    }
    calls.values().all(|(text, _)| {
        serde_json::from_str::<Value>(text).err().is_none_or(|error| error.is_eof())
    })
}

fn mutations(events: &[Value]) -> Vec<Vec<Value>> {
    let mut all = Vec::new();
    let mut add = |change: &dyn Fn(&mut Vec<Value>)| {
        all.push(events.to_vec());
        change(all.last_mut().unwrap());
    };
    for at in 0..events.len() {
        add(&|events| drop(events.remove(at)));
        add(&|events| events.insert(at, events[at].clone()));
        add(&|events| events.push(events[at].clone()));
        // Every pair of a short stream, and near pairs of a long one.
        (at + 1..events.len()).take(32).for_each(|other| add(&|events| events.swap(at, other)));
        for path in INDEXES.iter().filter(|path| events[at].pointer(path).is_some()) {
            (0..3).for_each(|index| {
                add(&|events| *events[at].pointer_mut(path).unwrap() = index.into())
            });
        }
    }
    all
}

fn events_in(bytes: &[u8]) -> Vec<Value> {
    let lines = std::str::from_utf8(bytes).unwrap().lines();
    lines.filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok()).collect()
}

/// Checks every mutation. Gives how many showed their damage, and how many of those still ran a call.
fn check(label: &str, events: &[Value], options: &Options) -> (usize, usize) {
    let gate = Recoverer::new(Checker::with_options(options.clone()).unwrap());
    let executed = |events: &[Value]| -> Vec<(Option<String>, Value)> {
        let mut decoder = Decoder::with_options(options.clone());
        events.iter().for_each(|event| decoder.feed_event(event.to_string()));
        let updates = run(decoder, b"", 1);
        let runs = |call: &&Call| {
            call.head.source == Source::Call
                && gate.decide(Request::streamed(call)).decision() == Decision::Execute
        };
        let value = |call: &Call| call.recovery.as_ref().unwrap().to_value().unwrap();
        calls(&updates).filter(runs).map(|call| (call.head.name.clone(), value(call))).collect()
    };
    let (original, mut counts) = (executed(events), (0, 0));
    for mutated in mutations(events).iter().filter(|mutated| !is_regular(mutated)) {
        let (found, mut left) = (executed(mutated), original.clone());
        for call in &found {
            let at = left.iter().position(|one| one == call);
            left.remove(at.unwrap_or_else(|| {
                panic!("{label}: {call:?} runs in\n{}", lines(mutated.clone()))
            }));
        }
        counts = (counts.0 + 1, counts.1 + usize::from(!found.is_empty()));
    }
    counts
}

#[test]
fn damage_that_shows_in_a_captured_stream_runs_no_other_call() {
    for name in [
        "01-chat-tool-complete",
        "03-chat-tool-whole-but-length",
        "07-messages-tool-complete",
        "09-responses-tool-complete",
    ] {
        let (options, bytes) = capture(&format!("{name}.sse"));
        let (shown, ran) = check(name, &events_in(&bytes), &options);
        assert!(shown > 100 && (ran > 0 || name.ends_with("length")), "{name}: {ran} of {shown}");
    }
}

#[test]
fn nor_does_it_among_parallel_calls_whose_arguments_are_optional() {
    let calls = [
        ("say", &["{\"text\"", ":\"rm ", "-r ", "x\"", "}"][..]),
        ("now", &[]),
        ("add", &["{\"a\":1", "2,", "\"b\":3}"]),
    ];
    let (mut entries, mut blocks) =
        (Vec::new(), vec![json!({"type": "message_start", "message": {}})]);
    for (index, (name, pieces)) in (0..).zip(calls) {
        entries.push((index, name, name, ""));
        entries.extend(pieces.iter().map(|piece| (index, "", "", *piece)));
        blocks.push(json!({"type": "content_block_start", "index": index, "content_block": {"type": "tool_use", "id": name, "name": name, "input": {}}}));
        blocks.extend(pieces.iter().map(|piece| json!({"type": "content_block_delta", "index": index, "delta": {"partial_json": piece}})));
        blocks.push(json!({"type": "content_block_stop", "index": index}));
    }
    blocks.push(json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}));
    for (label, events) in
        [("chat", events_in(chat(&entries, "tool_calls").as_bytes())), ("blocks", blocks)]
    {
        let (shown, ran) = check(label, &events, &tools());
        assert!(shown > 50 && ran > 0, "{label}: {ran} of {shown}");
    }
}

/// `SUTURE_RECORDINGS=DIR cargo test --test stream_providers -- --ignored --nocapture`
#[test]
#[ignore = "needs a folder of recorded streams"]
fn nor_does_it_in_a_folder_of_recordings() {
    let (mut streams, mut shown, mut ran) = (0, 0, 0);
    for entry in std::fs::read_dir(std::env::var("SUTURE_RECORDINGS").unwrap()).unwrap() {
        let path = entry.unwrap().path();
        let events = std::fs::read(&path).map(|bytes| events_in(&bytes)).unwrap_or_default();
        let replies = events.chunk_by(|_, next| next["type"] != "message_start");
        let is_stream = |reply: &[Value]| reply.iter().all(Value::is_object);
        for reply in replies.filter(|reply| (2..=60).contains(&reply.len()) && is_stream(reply)) {
            let counts = check(&path.to_string_lossy(), reply, &Options::new());
            (streams, shown, ran) = (streams + 1, shown + counts.0, ran + counts.1);
        }
    }
    println!("{streams} streams, {shown} mutations that show, {ran} of which still run a call");
    assert!(shown > 0);
}
