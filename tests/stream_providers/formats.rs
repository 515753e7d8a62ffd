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
            json!({"type": "content_block_stop", "index": 2}),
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
    decoder.feed_event(r#"{"type":"message_stop"}"#);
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

const FIRST: &str = r#"{"s":"a\"é","n":"#;
const MIX: &str = r#"mix intact {"s":"a\"é","n":12}"#;
const NOW: &str = "now intact {}";

/// The format and the ending that the whole input is found to have, also when the format is named.
#[track_caller]
fn assert_format(input: &str, format: Format) {
    let updates = run(Decoder::new(), input.as_bytes(), 64);
    let Some(Update::End(end)) = updates.last() else { panic!() };
    assert_eq!(
        (end.format, end.ending, end.output_tokens),
        (Some(format), Ending::Finished, Some(7))
    );
    assert_eq!(run(Decoder::new().format(format), input.as_bytes(), 64), updates);
}

#[test]
fn bedrock_events_and_replies_are_read() {
    let start = |index, call| json!({"contentBlockStart": {"start": {"toolUse": call}, "contentBlockIndex": index}});
    let piece = |index, text| json!({"contentBlockDelta": {"delta": {"toolUse": {"input": text}}, "contentBlockIndex": index}});
    let mut events = vec![
        json!({"messageStart": {"role": "assistant"}}),
        json!({"contentBlockDelta": {"delta": {"reasoningContent": {"text": "{\"a\":0}"}}, "contentBlockIndex": 0}}),
        start(1, json!({"toolUseId": "t1", "name": "mix"})),
        piece(1, FIRST),
        piece(1, "12}"),
        json!({"contentBlockStop": {"contentBlockIndex": 1}}),
        start(2, json!({"toolUseId": "t2", "name": "now"})),
        json!({"messageStop": {"stopReason": "tool_use"}}),
        json!({"metadata": {"usage": {"outputTokens": 7}}}),
    ];
    assert_eq!(decode_soundly(lines(events.clone())), [MIX, NOW]);
    assert_format(&lines(events.clone()), Format::Bedrock);
    events.truncate(4);
    events.push(json!({"throttlingException": {"message": "slow down"}}));
    let updates = run(Decoder::new(), lines(events).as_bytes(), 9);
    assert!(
        matches!(&updates[..2], [Update::Call(call), Update::Error(error)]
            if call.ending == Ending::Failed && error.code.as_deref() == Some("throttlingException")),
        "{updates:?}"
    );

    let reply = json!({"output": {"message": {"content": [
        {"toolUse": {"toolUseId": "t0", "name": "run", "input": {"c": "1"}, "type": "server_tool_use"}},
        {"toolUse": {"toolUseId": "t1", "name": "mix", "input": {"n": 12, "s": "x"}}},
    ]}}, "stopReason": "tool_use", "usage": {"outputTokens": 7}});
    assert_eq!(
        decode_soundly(reply.to_string()),
        [r#"run intact {"c":"1"}"#, r#"mix intact {"n":12,"s":"x"}"#]
    );
    assert_format(&reply.to_string(), Format::Bedrock);
    assert!(matches!(
        run(Decoder::new(), reply.to_string().as_bytes(), 9)[0],
        Update::ServerCall(_)
    ));
}

#[test]
fn bedrocks_binary_framing_is_named() {
    let frame = b"\0\0\0\x4b\0\0\0\x1b\x0a\x7b\x22\x7d\x0b:event-type\x07\0\x0cmessageStart{\"role\":\"assistant\"}\x01\x02\x03\x04";
    let updates = run(Decoder::new(), frame, 1);
    let names_it = |update: &Update| {
        matches!(update, Update::Error(error)
        if error.kind == FailureKind::UnknownFormat && error.message.contains("amazon.eventstream"))
    };
    assert!(updates.iter().any(names_it), "{updates:?}");
}

#[test]
fn cohere_events_and_replies_are_read() {
    let call = |kind, index, call| json!({"type": kind, "index": index, "delta": {"message": {"tool_calls": call}}});
    let usage = json!({"tokens": {"output_tokens": 7}});
    // Cohere writes `type` first.
    let event = |event: Value| {
        let rest = json!({"index": event["index"], "delta": event["delta"]}).to_string();
        format!(
            "event: {}\ndata: {{\"type\":{},{}\n\n",
            event["type"].as_str().unwrap(),
            event["type"],
            &rest[1..]
        )
    };
    let stream: String = [
        json!({"type": "message-start", "delta": {"message": {"role": "assistant"}}}),
        json!({"type": "tool-plan-delta", "delta": {"message": {"tool_plan": "{\"a\":0}"}}}),
        call(
            "tool-call-start",
            0,
            json!({"id": "c1", "function": {"name": "mix", "arguments": ""}}),
        ),
        call("tool-call-delta", 0, json!({"function": {"arguments": FIRST}})),
        call("tool-call-delta", 0, json!({"function": {"arguments": "12}"}})),
        call(
            "tool-call-start",
            1,
            json!({"id": "c2", "function": {"name": "now", "arguments": ""}}),
        ),
        json!({"type": "message-end", "delta": {"finish_reason": "TOOL_CALL", "usage": usage}}),
    ]
    .map(event)
    .concat();
    let function = json!({"name": "mix", "arguments": format!("{FIRST}12}}")});
    let reply = json!({"finish_reason": "TOOL_CALL", "usage": usage, "message": {"tool_calls": [{"id": "c1", "function": function}]}});
    assert_eq!(decode_soundly(&stream), [MIX, NOW]);
    assert_eq!(decode_soundly(reply.to_string()), [MIX]);
    assert_format(&stream, Format::Cohere);
    assert_format(&reply.to_string(), Format::Cohere);
    let text =
        json!({"type": "content-delta", "delta": {"message": {"content": {"text": "{\"a\":1}"}}}});
    let failed =
        json!({"type": "message-end", "delta": {"finish_reason": "ERROR", "error": "busy"}});
    assert_eq!(decode(lines([text, failed])), [r#"(content) intact {"a":1}"#, "provider"]);
}

#[test]
fn realtime_responses_end_one_by_one_and_may_overlap() {
    let item = |id, name, arguments: &str| json!({"type": "function_call", "id": id, "call_id": id, "name": name, "arguments": arguments});
    let event = |kind: &str, rest: Value| {
        format!("{{\"type\":\"{kind}\",\"event_id\":\"e\",{}\n", &rest.to_string()[1..])
    };
    let added = |response, item| {
        event(
            "response.output_item.added",
            json!({"response_id": response, "output_index": 0, "item": item}),
        )
    };
    let done = |id, item| {
        event(
            "response.done",
            json!({"response": {"id": id, "status": "completed", "output": [item], "usage": {"output_tokens": 7}}}),
        )
    };
    let piece = event(
        "response.function_call_arguments.delta",
        json!({"response_id": "r1", "item_id": "a", "delta": FIRST}),
    );
    let first = [
        added("r1", item("a", "mix", "")),
        piece,
        done("r1", item("a", "mix", &format!("{FIRST}12}}"))),
    ];
    let second = [added("r2", item("b", "now", "")), done("r2", item("b", "now", "{}"))];
    let session = event("session.created", json!({"session": {}}));
    let echo = event("conversation.item.created", json!({"item": item("a", "mix", "{}")}));
    let stream = [session, first.concat(), echo, second.concat()].concat();
    assert_eq!(decode_soundly(&stream), [MIX, NOW]);
    assert_format(&stream, Format::OpenAiRealtime);
    let overlapping = [first[..2].concat(), second.concat(), first[2].clone()].concat();
    let updates = run(Decoder::with_options(tools()), overlapping.as_bytes(), 9);
    assert_eq!(updates.iter().filter_map(summary).collect::<Vec<_>>(), [NOW, MIX]);
}

#[test]
fn gemini_interactions_are_read() {
    let step = |id, name, arguments| json!({"type": "function_call", "id": id, "name": name, "arguments": arguments});
    let piece = |text| json!({"event_type": "step.delta", "index": 1, "delta": {"type": "arguments_delta", "arguments": text}});
    let usage = json!({"total_output_tokens": 7});
    let stream = sse([
        json!({"event_type": "interaction.created", "interaction": {"status": "in_progress"}}),
        json!({"event_type": "step.start", "index": 1, "step": step("c1", "mix", json!({}))}),
        piece(FIRST),
        piece("12}"),
        json!({"event_type": "step.start", "index": 2, "step": step("c2", "now", json!({}))}),
        json!({"event_type": "interaction.completed", "interaction": {"status": "requires_action", "usage": usage, "steps": [step("c2", "now", json!({}))]}}),
    ]);
    assert_eq!(decode_soundly(&stream), [MIX, NOW]);
    assert_format(&stream, Format::GeminiInteractions);
    let reply = |steps| {
        json!({"object": "interaction", "status": "requires_action", "steps": steps, "usage": usage}).to_string()
    };
    let (add, wanted) = (step("c1", "add", json!({"a": 12})), [r#"add intact {"a":12}"#]);
    assert_eq!(decode_soundly(reply(json!([add]))), wanted);
    let stored = reply(json!([step("c0", "now", json!({})), {"type": "function_result"}, add]));
    assert_eq!(summary(&run(Decoder::new(), stored.as_bytes(), 9)[0]).unwrap(), wanted[0]);
    assert_format(&stored, Format::GeminiInteractions);
}
