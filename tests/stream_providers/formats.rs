//! What is particular to each format, and calls in plain text.

use super::*;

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
        (format!("<thinking><tool_call>{call}</tool_call></thinking>No."), &[]),
        (format!("[THINK]{call}[/THINK]<Reasoning>{call}</Reasoning>{call}"), &[one]),
        (format!("[TOOL_CALLS] [{call}, {call}]"), &[one, one]),
        (format!("<|python_tag|>{}<|eom_id|>", call.replace("arguments", "parameters")), &[one]),
        (call.into(), &[one]),
        (r#"[TOOL_CALLS]add[CALL_ID]x1[ARGS]{"a":4}[TOOL_CALLS]add{"a":4}"#.into(), &[one, one]),
        (r#"<function=add>{"a":4}</function>"#.into(), &[one]),
        (r#"<tool_call>{"name":"add","arguments":"{\"a\":4}"}</tool_call>"#.into(), &[one]),
        (r#"<tool_call>{"name":"add","arguments":{"a":4}</tool_call>"#.into(), &[one]),
        (r#"<tool_call>{"name":"now"}</tool_call>"#.into(), &["now intact {}"]),
        (r#"<tool_call>{"name":"say","text":"hi"}</tool_call>"#.into(), &["say failed empty"]),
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
