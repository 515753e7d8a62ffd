//! The provider decoder, on captured streams and on each format's documented shapes.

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
        Update::Call(call) | Update::Content(call) | Update::ServerCall(call) => Some(&**call),
        _ => None,
    })
}

/// Each call as `name status value`, and each error as its kind. It also checks that the chunking
/// does not matter, that patches rebuild each value, and that no cut makes a call wrongly whole.
#[track_caller]
fn decode(input: impl AsRef<[u8]>) -> Vec<String> {
    let (input, decoder) = (input.as_ref(), Decoder::with_options(tools()).progress(true));
    let updates = run(decoder.clone(), input, usize::MAX);
    assert_eq!(run(decoder.clone(), input, 1), updates);
    let mut values = HashMap::<usize, Value>::new();
    for update in &updates {
        serde_json::from_str::<Value>(&update.report()).unwrap();
        if let Update::Patch(index, patch) = update {
            assert!(patch.apply(values.entry(*index).or_default()), "{update:?}");
        }
    }
    for call in calls(&updates) {
        if let Ok(recovery) = &call.recovery {
            assert_eq!(values[&call.head.index], recovery.to_value().unwrap());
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
            let value = recovery.to_value().unwrap();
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

fn summary(update: &Update) -> Option<String> {
    let (Update::Call(call) | Update::Content(call) | Update::ServerCall(call)) = update else {
        return if let Update::Error(failure) = update {
            Some(failure.kind.to_string())
        } else {
            None
        };
    };
    let name = call.head.name.clone().unwrap_or_else(|| format!("({})", call.head.source));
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

#[test]
fn captures_decode_whole_and_cut_at_every_byte() {
    use Format::*;
    let users = "Here's a JSON array of three users:\n\n```json\n[\n  {\n    \"name\": \"John Doe\",\n    \"age\": 30,\n    \"email\": \"\"\n  },\n  {\n    \"name\": \"";
    let captures = [
        ("01-chat-tool-complete.sse", OpenAiChat, "tool_calls", WHOLE),
        ("02-chat-tool-cut-in-key.sse", OpenAiChat, "length", IN_KEY),
        ("03-chat-tool-whole-but-length.sse", OpenAiChat, "length", WHOLE),
        ("04-chat-tool-cut-in-name.sse", OpenAiChat, "length", ""),
        ("05-chat-content-json-cut.sse", OpenAiChat, "length", users),
        ("06-chat-tool-cut-in-value.sse", OpenAiChat, "length", r#"{"city": "San"#),
        ("07-messages-tool-complete.sse", Anthropic, "tool_use", WHOLE),
        ("08-messages-tool-cut.sse", Anthropic, "max_tokens", IN_KEY),
        ("09-responses-tool-complete.sse", OpenAiResponses, "completed", WHOLE),
        ("10-responses-tool-cut.sse", OpenAiResponses, "completed", IN_KEY),
        ("11-chat-nonstream-tool-cut.response.json", OpenAiChat, "length", IN_KEY),
    ];
    let check = |(name, format, reason, text): (&str, Format, &str, &str)| {
        let (options, bytes) = capture(name);
        let (mut decoder, mut earlier, mut longest) =
            (Decoder::with_options(options.clone()), Vec::new(), 0);
        for cut in 1..=bytes.len() {
            decoder.feed(&bytes[cut - 1..cut]);
            earlier.extend(decoder.drain());
            let updates = [earlier.clone(), run(decoder.clone(), b"", 1)].concat();
            let [result, Update::End(end)] = &updates[..] else {
                panic!("{name} at {cut}: {updates:?}")
            };
            if let Some(call) = calls(&updates).next() {
                assert!(text.starts_with(&call.text), "{name} at {cut}: {call:?}");
                // No byte that has arrived is held back, or lost again.
                assert!(call.text.len() >= longest, "{name} at {cut}");
                assert!(call.text.len() <= longest + 1 || longest == 0, "{name} at {cut}");
                let grew = call.text.len() > longest;
                longest = call.text.len();
                if grew || cut == bytes.len() {
                    assert_eq!(
                        call.recovery.as_ref().ok(),
                        options.repair(&call.text).as_ref().ok()
                    );
                }
                assert!(call.head.name.as_deref().is_none_or(|name| name == "get_weather"));
                assert!(call.stop_reason.as_deref().is_none_or(|given| given == reason));
            } else {
                assert!(matches!(result, Update::Error(_)) && longest == 0, "{name} at {cut}");
            }
            if cut == bytes.len() {
                assert_eq!(
                    (end.format, end.stop_reason.as_deref(), longest),
                    (Some(format), Some(reason), text.len())
                );
                assert_eq!(
                    updates,
                    run(Decoder::with_options(options.clone()).format(format), &bytes, usize::MAX)
                );
            }
        }
    };
    captures.into_iter().for_each(check);
}

#[test]
fn framing_takes_every_line_ending_and_layout() {
    let stream = chat(&[(0, "c1", "say", "{\"text\":\"é"), (0, "", "", "\"}")], "tool_calls");
    let spread = stream.replace("\"choices\":", "\"choices\":\ndata:");
    for input in [
        stream.replace('\n', "\r\n"),
        stream.replace('\n', "\r"),
        stream.replace("\n\n", "\n"),
        stream.replace("data: ", ""),
        stream.replace("\n\n", "\ndata: ping\n"),
        format!("\u{feff}{}", stream.replace("data: ", "data:")),
        format!(
            ": hello\nid: 1\nretry: 5\ndata: ping\n\nevent: x\ndata: {{\"new\":1}}\n\n{spread}"
        ),
    ] {
        assert_eq!(decode(&input), [r#"say intact {"text":"é"}"#], "{input}");
    }
}

#[test]
fn parallel_calls_each_get_their_own_schema() {
    let entries = [
        (0, "c1", "add", "{\"b\":"),
        (1, "c2", "set", "{\"state\""),
        (0, "", "", "2,"),
        (1, "", "", ":\"of"),
    ];
    assert_eq!(
        decode(chat(&entries, "length")),
        [r#"add partial {"b":2,"a":null}"#, r#"set repaired {"state":"off"}"#]
    );
    let choice = |index, text| json!({"choices": [{"index": index, "delta": {"content": text}}]});
    let stream = sse([choice(0, "{\"a\":"), choice(1, "[tr"), choice(0, "1}")]);
    assert_eq!(decode(stream), [r#"(content) intact {"a":1}"#, "(content) partial [true]"]);
}

#[test]
fn chat_deviations_are_read() {
    let (one, two) = (r#"add intact {"a":1}"#, r#"add intact {"a":2}"#);
    for index in [-1, 0] {
        let entries = [
            (index, "c1", "add", "{\"a\":"),
            (index, "", "add", "1}"),
            (index, "c2", "add", "{\"a\":2}"),
        ];
        assert_eq!(decode(chat(&entries, "stop")), [one, two]);
    }
    let pieces = |pieces: &[&str], reason| {
        decode(chat(
            &pieces.iter().map(|piece| (0, "c", "say", *piece)).collect::<Vec<_>>(),
            reason,
        ))
    };
    assert_eq!(
        pieces(&["{\"text\":\"he", "l", "l", "o\"}"], "stop"),
        [r#"say intact {"text":"hello"}"#]
    );
    assert_eq!(
        pieces(&["{\"te", "{\"text\":\"h", "{\"text\":\"hi\"}"], "stop"),
        [r#"say repaired {"text":"hi"}"#]
    );
    assert_eq!(pieces(&["{\"x\":", "{\"x\":1}"], "stop"), [r#"say guessed {"x":1}"#]);
    assert_eq!(pieces(&["{\"x\":", "{\"x\":1}"], "length"), [r#"say partial {"x":{"x":1}}"#]);
    assert_eq!(pieces(&["{\"x\":", "1}", "{\"x\":1}"], "stop"), [r#"say repaired {"x":1}"#]);
    assert_eq!(pieces(&["{\"x\":1}{\"x\":2}"], "stop"), [r#"say guessed {"x":1}"#]);
    assert_eq!(pieces(&["{\"x\":12"], "tool_calls"), [r#"say partial {"x":null}"#]);
    let halves = chat(&[(0, "c", "say", "{\"text\":\"<"), (0, "", "", ">\"}")], "stop");
    assert_eq!(
        decode(halves.replace('<', "\\ud83d").replace('>', "\\ude00")),
        [r#"say intact {"text":"😀"}"#]
    );
    let old = [
        json!({"function_call": {"name": "add", "arguments": "{\"a\""}}),
        json!({"function_call": {"arguments": ":1}"}}),
    ];
    assert_eq!(decode(chat_of(old.into_iter(), "function_call")), [one]);
    assert_eq!(
        decode(chat(&[(0, "c", "", "{\"state\":"), (0, "", "set", "\"of")], "length")),
        [r#"set repaired {"state":"off"}"#]
    );

    let resent = chat(&[(0, "c", "add", "{\"a\":"), (0, "", "", "{\"a\":1}")], "stop");
    let updates = run(Decoder::with_options(tools()).cumulative(true), resent.as_bytes(), 9);
    assert_eq!(summary(&updates[0]).unwrap(), one);
}

#[test]
fn empty_arguments_need_a_normal_finish_and_no_requirement() {
    assert_eq!(decode(chat(&[(0, "c", "now", "")], "tool_calls")), ["now intact {}"]);
    assert_eq!(decode(chat(&[(0, "c", "now", "")], "length")), ["now failed empty"]);
    assert_eq!(decode(chat(&[(0, "c", "now", "")], "something_new")), ["now failed empty"]);
    assert_eq!(decode(chat(&[(0, "c", "add", "")], "tool_calls")), ["add failed empty"]);
    let updates = run(
        Decoder::with_options(tools()),
        chat(&[(0, "c", "add", "{}")], "tool_calls").as_bytes(),
        9,
    );
    assert!(calls(&updates).next().unwrap().violation.is_some());
}

#[test]
fn arguments_of_the_wrong_type_are_a_violation() {
    let updates =
        run(Decoder::with_options(tools()), chat(&[(0, "c", "add", "null")], "stop").as_bytes(), 9);
    assert!(matches!(&updates[0], Update::Violation(0, violation) if violation.offset == 0));
}

#[test]
fn a_violation_comes_before_the_call_ends() {
    let mut decoder = Decoder::with_options(tools());
    decoder.feed(
        chat(&[(0, "c", "set", "{\"state\":\"x")], "stop").split_inclusive('\n').next().unwrap(),
    );
    assert!(
        matches!(decoder.pull(), Some(Update::Violation(0, violation)) if violation.offset == 10)
    );
    assert_eq!(decoder.open().next().unwrap().1.value(), &json!({"state": "x"}));
}

#[test]
fn bad_endings_are_reported_and_lose_no_call() {
    let start = chat(&[(0, "c", "add", "{\"a\":4")], "x")
        .split_inclusive("\n\n")
        .next()
        .unwrap()
        .to_owned();
    for error in [
        "data: {\"error\":{\"message\":\"busy\"}}\n\n",
        "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\",\"message\":\"busy\"}}\n\n",
        "data: {\"type\":\"error\",\"code\":\"x\",\"message\":\"busy\"}\n\n",
        "{\n  \"error\": {\n    \"code\": 429,\n    \"message\": \"busy\"\n  }\n}\n",
        "{\"error\":\"busy\"}\n",
        "{\"object\":\"error\",\"message\":\"busy\"}",
        "event: error\ndata: busy\n\n",
    ] {
        assert_eq!(decode(start.clone() + error), [r#"add partial {"a":null}"#, "provider"]);
        let updates = run(Decoder::new(), error.as_bytes(), 5);
        assert!(
            matches!(&updates[..], [Update::Error(one), Update::End(end)] if one.message == "busy" && end.ending == Ending::Failed),
            "{updates:?}"
        );
    }
    assert_eq!(decode(content("Let me see", "length")), ["no_call"]);
    assert_eq!(decode(content("Let me see", "tool_calls")), ["no_call"]);
    assert_eq!(decode(content("See [1] for more.", "stop")), [""; 0]);
    assert_eq!(decode(content("42", "stop")), [""; 0]);
    assert_eq!(decode(chat_of([json!({"refusal": "No."})].into_iter(), "stop")), ["refused"]);
    assert_eq!(decode("<html>502</html>"), ["unknown_format"]);
    assert_eq!(decode(r#"{"a":1}"#), ["unknown_format"]);
    let named = run(Decoder::new().format(Format::Gemini), start.as_bytes(), 9);
    assert!(matches!(&named[0], Update::Error(failure) if failure.message.contains("openai-chat")));
}

#[test]
fn text_is_never_joined_over_a_damaged_event() {
    let stream = chat(
        &[(0, "c", "say", "{\"text\":\"rm -r "), (0, "", "", "tmp/"), (0, "", "", "x\"}")],
        "stop",
    );
    for damage in [&b"\xff"[..], b"\"", b"\n\n"] {
        let (before, after) = stream.split_once("tmp/").unwrap();
        let input = [before.as_bytes(), damage, after.as_bytes()].concat();
        assert_eq!(decode(input), ["bad_event", r#"say partial {"text":null}"#]);
    }
}

#[test]
fn a_bare_schema_serves_every_call_and_not_its_envelope() {
    let schema =
        Schema::parse(r#"{"properties":{"a":{"const":4}},"additionalProperties":false}"#).unwrap();
    let stream = content(r#"<tool_call>{"name":"any","arguments":{"a":"#, "length");
    let updates = run(Decoder::with_options(Options::new().schema(schema)), stream.as_bytes(), 9);
    assert_eq!(summary(&updates[0]).unwrap(), r#"any repaired {"a":4}"#);
}

#[test]
fn framed_events_may_come_as_a_list() {
    let mut decoder = Decoder::new();
    decoder.feed_event(r#"[ {"response":"[tr","done":false}, {"response":"ue]","done":true} ]"#);
    assert_eq!(summary(&decoder.pull().unwrap()).unwrap(), "(content) intact [true]");
}

#[test]
fn limits_stop_the_decoder_and_deliver_what_is_open() {
    let long = "1".repeat(500);
    let stream = chat(&[(0, "c", "add", "{\"a\":1}"), (1, "d", "add", &long)], "stop");
    for size in [1, usize::MAX] {
        for (decoder, kind) in [
            (Decoder::new().max_event_size(400), FailureKind::EventSize),
            (Decoder::new().max_open_calls(1), FailureKind::OpenCalls),
        ] {
            let lines: Vec<_> =
                run(decoder, stream.as_bytes(), size).iter().filter_map(summary).collect();
            assert_eq!(lines, [r#"add intact {"a":1}"#, kind.as_str()]);
        }
    }
    let lines = run(Decoder::with_options(Options::new().max_size(100)), stream.as_bytes(), 9);
    assert_eq!(summary(&lines[1]).unwrap(), "add failed size");
}

#[test]
fn responses_repeat_their_arguments_without_doubling_them() {
    let item = |id: &str, arguments| json!({"type": "function_call", "id": id, "call_id": id.to_uppercase(), "name": "add", "arguments": arguments});
    let added = |index, id| json!({"type": "response.output_item.added", "output_index": index, "item": item(id, "")});
    let delta = |id, text| json!({"type": "response.function_call_arguments.delta", "item_id": id, "delta": text});
    let response = json!({"object": "response", "error": null, "status": "incomplete",
        "incomplete_details": {"reason": "max_output_tokens"}, "output": [item("f", "{\"a\":1}"), item("g", "{\"a\":2")]});
    let stream = sse([
        added(0, "f"),
        added(1, "g"),
        delta("g", "{\"a\""),
        delta("f", "{\"a\":1"),
        delta("g", ":2"),
        json!({"type": "response.function_call_arguments.done", "item_id": "f", "arguments": "{\"a\":1}"}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item("f", "{\"a\":1}")}),
        json!({"type": "response.incomplete", "response": response}),
    ]);
    for input in [stream, format!("{response:#}")] {
        assert_eq!(decode(&input), [r#"add intact {"a":1}"#, r#"add partial {"a":null}"#]);
        let updates = run(Decoder::new(), input.as_bytes(), 9);
        let last = calls(&updates).last().unwrap();
        assert_eq!(
            (last.head.id.as_deref(), last.stop_reason.as_deref()),
            (Some("G"), Some("max_output_tokens"))
        );
    }
    let failed = json!({"type": "response.failed", "response": {"error": {"code": "server_error", "message": "no"}}});
    assert_eq!(
        decode(sse([added(0, "f"), delta("f", "{"), failed])),
        [r#"add partial {"a":null}"#, "provider"]
    );
}

#[test]
fn anthropic_blocks_are_told_apart() {
    let start = |index, kind, name| json!({"type": "content_block_start", "index": index, "content_block": {"type": kind, "id": "t", "name": name, "input": {}}});
    let delta =
        |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let events = |reason| {
        [
            delta(0, json!({"type": "thinking_delta", "thinking": "{\"a\":0}"})),
            start(1, "server_tool_use", "search"),
            delta(1, json!({"partial_json": "{\"q\":1}"})),
            json!({"type": "ping"}),
            start(2, "tool_use", "now"),
            json!({"type": "message_delta", "delta": {"stop_reason": reason}}),
        ]
    };
    let search = r#"search intact {"q":1}"#;
    assert_eq!(decode(sse(events("tool_use"))), [search, "now intact {}"]);
    assert_eq!(
        decode(sse(events("schema_enforcement_failed"))),
        [search, "now failed empty", "provider"]
    );
    let mut decoder = Decoder::new();
    events("tool_use").iter().for_each(|event| decoder.feed_event(event.to_string()));
    assert!(matches!(
        &decoder.drain().collect::<Vec<_>>()[..],
        [Update::ServerCall(_), Update::Call(_)]
    ));
}

#[test]
fn parsed_arguments_are_open_after_a_cut_unless_they_are_full() {
    let replies = |arguments: &str, [a, g, o]: [&str; 3]| {
        [
            format!(
                r#"{{"type":"message","content":[{{"type":"tool_use","id":"t","name":"add","input":{arguments}}}],"stop_reason":"{a}"}}"#
            ),
            format!(
                r#"[{{"candidates":[{{"content":{{"parts":[{{"functionCall":{{"name":"add","args":{arguments}}}}}]}}}}]}},{{"candidates":[{{"finishReason":"{g}"}}]}}]"#
            ),
            format!(
                "{{\"message\":{{\"tool_calls\":[{{\"function\":{{\"name\":\"add\",\"arguments\":{arguments}}}}}]}},\"done\":false}}\n{{\"done\":true,\"done_reason\":\"{o}\"}}\n"
            ),
        ]
    };
    let (normal, cut) = (["tool_use", "STOP", "stop"], ["max_tokens", "MAX_TOKENS", "length"]);
    for (arguments, reasons, wanted) in [
        (r#"{"b":1.50,"a":4}"#, cut, r#"add intact {"b":1.50,"a":4}"#),
        (r#"{"a":4}"#, normal, r#"add intact {"a":4}"#),
        (r#"{"a":4}"#, cut, r#"add partial {"a":4}"#),
        (r#"{"b":4}"#, cut, r#"add partial {"b":4,"a":null}"#),
    ] {
        for reply in replies(arguments, reasons) {
            let updates = run(Decoder::with_options(tools()), reply.as_bytes(), 1);
            assert_eq!(updates.iter().filter_map(summary).collect::<Vec<_>>(), [wanted], "{reply}");
            let call = calls(&updates).next().unwrap();
            let again = Options::new().repair(&call.text).unwrap();
            assert_eq!(again.truncated(), wanted.contains("partial"));
        }
    }
}

#[test]
fn gemini_partial_args_become_text() {
    let stream = |calls: &[Value], reason: &str| {
        let events = calls
            .iter()
            .map(|call| json!({"candidates": [{"content": {"parts": [{"functionCall": call}]}}]}));
        sse(events.chain([json!({"candidates": [{"finishReason": reason}]})]))
    };
    let args = |args: Value| json!({"partialArgs": args, "willContinue": true});
    let mut calls = vec![
        json!({"name": "any", "willContinue": true}),
        args(json!([{"jsonPath": "$.lines[0]", "stringValue": "Hel", "willContinue": true}])),
        args(
            json!([{"jsonPath": "$.lines[0]", "stringValue": "lo\n"}, {"jsonPath": "$.lines[1].n", "numberValue": 2}]),
        ),
        args(
            json!([{"jsonPath": "$['a.\\'b']", "boolValue": true}, {"jsonPath": "$.z", "nullValue": null}]),
        ),
        json!({}),
    ];
    let whole = r#"any intact {"lines":["Hello\n",{"n":2}],"a.'b":true,"z":null}"#;
    assert_eq!(decode(stream(&calls, "STOP")), [whole]);
    let snake = stream(&calls, "STOP")
        .replace("partialArgs", "partial_args")
        .replace("functionCall", "function_call");
    assert_eq!(decode(snake), [whole]);
    assert_eq!(decode(stream(&calls[..2], "STOP")), [r#"any partial {"lines":[]}"#]);
    assert_eq!(decode(stream(&calls[..1], "STOP")), ["any failed empty"]);
    calls[4] = json!({"partialArgs": [{"jsonPath": "$.lines[1].m", "numberValue": 3}]});
    assert_eq!(decode(stream(&calls, "STOP")), [whole.replace("2}", "2,\"m\":3}")]);
    for path in ["$.lines[4000000000]", "$.z.y", "$.z"] {
        calls[4] = json!({"partialArgs": [{"jsonPath": path, "numberValue": 3}]});
        assert!(decode(stream(&calls, "STOP"))[0].starts_with("any partial"), "{path}");
    }
    calls[4] = json!({"partialArgs": [{"jsonPath": "$..x", "numberValue": 3}]});
    assert_eq!(decode(stream(&calls, "STOP")), ["bad_event", &whole.replace("intact", "partial")]);
}

#[test]
fn attempts_inside_errors_are_recovered() {
    let message = "Malformed function call: print(default_api.add(a=4, note='hi";
    let gemini = json!({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": message}]});
    assert_eq!(decode(sse([gemini])), [r#"add partial {"a":4,"note":null}"#, "provider"]);
    let ollama = json!({"error": "error parsing tool call: raw='{\"t\":\"it's\",\"a\":4', err=unexpected end"});
    assert_eq!(
        decode(ollama.to_string()),
        [r#"(leaked) partial {"t":"it's","a":null}"#, "provider"]
    );
}

#[test]
fn calls_that_leak_into_the_text_are_found() {
    let one = r#"add intact {"a":4}"#;
    let call = r#"{"name": "add", "arguments": {"a": 4}}"#;
    for (text, wanted) in [
        (
            format!("Sure.\n<tool_call>\n{call}\n</tool_call><tool_call>{call}</tool_call>"),
            &[one, one][..],
        ),
        (format!("<think><tool_call>{call}</tool_call></think><tool_call>{call}"), &[one]),
        (format!("[TOOL_CALLS] [{call}, {call}]"), &[one, one]),
        (format!("<|python_tag|>{}<|eom_id|>", call.replace("arguments", "parameters")), &[one]),
        (call.into(), &[one]),
        (r#"[TOOL_CALLS]add[CALL_ID]x1[ARGS]{"a":4}[TOOL_CALLS]add{"a":4}"#.into(), &[one, one]),
        (r#"<function=add>{"a":4}</function>"#.into(), &[one]),
        (r#"<tool_call>{"name":"add","arguments":"{\"a\":4}"}</tool_call>"#.into(), &[one]),
        (r#"<tool_call>{"name":"add","arguments":{"a":4}</tool_call>"#.into(), &[one]),
        (r#"<tool_call>{"name":"now"}</tool_call>"#.into(), &["now intact {}"]),
        (r#"<tool_call>{"name":"now","argu"#.into(), &["now failed empty"]),
        (r#"<tool_call>{"name":"ad"#.into(), &["no_call"]),
        (r#"<tool_call>{"name":"add","arguments":{"a":4"#.into(), &[r#"add partial {"a":null}"#]),
        (
            r#"<tool_call>{'name':'add','arguments':{'a':4}}</tool_call>"#.into(),
            &[r#"add repaired {"a":4}"#],
        ),
        (
            r#"<tool_call>{"name":"say","arguments":{"text":"</tool_call>"}}"#.into(),
            &[r#"say intact {"text":"</tool_call>"}"#],
        ),
        (r#"{"doc":"<tool_call>{}"}"#.into(), &[r#"(content) intact {"doc":"<tool_call>{}"}"#]),
        (
            "<tool_call><function=say><parameter=text>\n4\n</parameter></function></tool_call>"
                .into(),
            &[r#"say intact {"text":"4"}"#],
        ),
        (
            "<function=add><parameter=a>4</parameter><parameter=b>1".into(),
            &[r#"add partial {"a":4,"b":null}"#],
        ),
        (
            "[add(a=4), say(text='a)')]".into(),
            &[r#"add repaired {"a":4}"#, r#"say repaired {"text":"a)"}"#],
        ),
        ("Write <tool_call> tags, like so.".into(), &[]),
    ] {
        assert_eq!(decode(content(&text, "stop")), wanted, "{text}");
    }
}

struct Reset;

impl std::io::Read for Reset {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        Err(std::io::ErrorKind::ConnectionReset.into())
    }
}

/// The start of a capture, which ends inside an event, and the updates that it gives.
fn dropped() -> (Vec<u8>, Vec<Update>) {
    let bytes = capture("01-chat-tool-complete.sse").1[..2000].to_vec();
    let updates = run(Decoder::new(), &bytes, 9);
    assert_eq!(calls(&updates).count(), 1);
    (bytes, updates)
}

#[test]
fn a_reader_gives_its_calls_before_its_error() {
    let (bytes, wanted) = dropped();
    let mut items: Vec<_> = Decoder::new().read(std::io::Read::chain(&bytes[..], Reset)).collect();
    assert!(items.pop().unwrap().is_err());
    assert_eq!(items.into_iter().map(Result::unwrap).collect::<Vec<_>>(), wanted);
}

#[cfg(all(feature = "futures", feature = "tokio"))]
#[tokio::test]
async fn the_async_adapters_agree() {
    use futures::StreamExt;
    let (bytes, wanted) = dropped();
    let chunks =
        bytes.chunks(7).map(|chunk| Ok(bytes::Bytes::copy_from_slice(chunk))).chain([Err("reset")]);
    let items: Vec<_> = Decoder::new().stream(futures::stream::iter(chunks)).collect().await;
    assert_eq!(items, wanted.iter().cloned().map(Ok).chain([Err("reset")]).collect::<Vec<_>>());
    let framed = tokio_util::codec::FramedRead::with_capacity(&bytes[..], Decoder::new(), 7);
    assert_eq!(framed.map(Result::unwrap).collect::<Vec<_>>().await, wanted);
}
