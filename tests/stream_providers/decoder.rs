//! Framing, parallel calls, deviations, bad endings and limits.

use super::*;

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
    assert!(
        matches!(&updates[0], Update::Violation { index: 0, violation, .. } if violation.offset == 0)
    );
}

#[test]
fn a_violation_comes_before_the_call_ends() {
    let mut decoder = Decoder::with_options(tools());
    decoder.feed(
        chat(&[(0, "c", "set", "{\"state\":\"x")], "stop").split_inclusive('\n').next().unwrap(),
    );
    assert!(
        matches!(decoder.pull(), Some(Update::Violation { index: 0, violation, .. }) if violation.offset == 10)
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
fn patches_that_wait_do_not_each_hold_a_long_key() {
    let key = "k".repeat(5000);
    let arguments = format!(r#"{{"{key}":[{}[2]],"z":1}}"#, "1,".repeat(1000));
    let mut decoder = Decoder::new().events(true);
    decoder.feed(chat(&[(0, "c1", "f", &arguments)], "tool_calls"));
    assert!(format!("{decoder:?}").len() < 100 * arguments.len());
    let paths = std::iter::from_fn(|| decoder.pull()).filter_map(|update| match update {
        Update::Patch { patch, .. } => Some(patch.path().to_string().replace(&key, "k")),
        _ => None,
    });
    let paths: Vec<_> = paths.collect();
    assert_eq!(paths[..3], ["", "/k", "/k/0"]);
    assert_eq!(paths[1001..], ["/k/999", "/k/1000", "/k/1000/0", "/z"]);
}

#[test]
fn a_cut_reply_that_was_saved_with_a_line_ending_reads_the_same() {
    let function = json!({"name": "mix", "arguments": r#"{"s":"ada","n":1250}"#});
    let chat =
        json!({"choices": [{"message": {"tool_calls": [{"id": "c", "function": function}]}}]});
    let block = r#"{"type":"tool_use","id":"c","name":"mix","input":{"s":"ada","n":1250}}"#;
    for reply in [chat.to_string(), format!(r#"{{"type":"message","content":[{block}]}}"#)] {
        let read = |text: &str| {
            let updates = run(Decoder::with_options(tools()), text.as_bytes(), 1);
            Vec::from_iter(updates.iter().filter_map(summary))
        };
        for cut in (1..reply.len()).map(|len| &reply[..len]) {
            for ending in ["\n", "\r\n"] {
                assert_eq!(read(&format!("{cut}{ending}")), read(cut), "{cut}");
            }
        }
    }
}
