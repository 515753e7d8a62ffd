//! What a reply has that is not a plain call, and must not be left out in silence.

use super::*;

fn reports(input: &str) -> Vec<Value> {
    let updates = run(Decoder::new(), input.as_bytes(), 9);
    updates.iter().map(|update| serde_json::from_str(&update.report()).unwrap()).collect()
}

#[test]
fn responses_items_for_the_client_get_a_line() {
    let event =
        |kind, item: &Value| json!({"type": format!("response.output_item.{kind}"), "item": item});
    let completed =
        |item: &Value| json!({"type": "response.completed", "response": {"output": [item]}});
    for kind in ["shell_call", "apply_patch_call", "mcp_approval_request", "some_new_call"] {
        let item = json!({"type": kind, "id": "i", "call_id": "c", "action": {"command": ["ls"]}});
        let first = json!({"type": kind, "id": "i", "call_id": "old", "action": {"command": []}});
        let stream = lines([event("added", &first), event("done", &item), completed(&item)]);
        let [line, _] = &reports(&stream)[..] else { panic!("{stream}") };
        assert_eq!(
            [&line["event"], &line["type"], &line["id"], &line["value"]],
            [&json!("other_call"), &json!(kind), &json!("c"), &item]
        );
        assert_eq!(reports(&lines([event("added", &first)]))[0]["status"], "failed");
    }
    for hosted in [
        json!({"type": "web_search_call", "id": "i"}),
        json!({"type": "tool_search_call", "call_id": "c", "execution": "server"}),
    ] {
        assert_eq!(decode(lines([completed(&hosted)])), [""; 0]);
    }
}

#[test]
fn a_custom_tools_input_is_a_string() {
    let item = |input| json!({"type": "custom_tool_call", "id": "i", "call_id": "c", "name": "sql", "input": input});
    let responses = sse([
        json!({"type": "response.output_item.added", "item": item("")}),
        json!({"type": "response.custom_tool_call_input.delta", "item_id": "i", "delta": "a \""}),
        json!({"type": "response.completed", "response": {"output": [item("a \"b\"")]}}),
    ]);
    let chat = |reason| {
        let first = json!({"index": 0, "id": "c", "type": "custom", "custom": {"name": "sql", "input": "a \""}});
        let calls = [first, json!({"index": 0, "custom": {"input": "b\""}})];
        chat_of(calls.into_iter().map(|call| json!({"tool_calls": [call]})), reason)
    };
    for stream in [responses, chat("tool_calls")] {
        assert_eq!(decode_soundly(&stream), [r#"sql intact "a \"b\"""#]);
        assert_eq!(reports(&stream)[0]["event"], "other_call");
    }
    assert_eq!(decode(chat("length")), ["sql partial null"]);
}

#[test]
fn a_namespace_is_kept() {
    let item = json!({"type": "function_call", "call_id": "c", "name": "add", "namespace": "crm", "arguments": "{}"});
    let block =
        json!({"type": "tool_use", "id": "c", "name": "add", "toolset_name": "crm", "input": {}});
    for reply in [
        json!({"object": "response", "status": "completed", "output": [item]}),
        json!({"type": "message", "content": [block], "stop_reason": "tool_use"}),
    ] {
        let line = &reports(&reply.to_string())[0];
        let call = Call::from_report(&line.to_string(), &Options::new()).unwrap();
        assert_eq!(call.head.namespace.as_deref(), Some("crm"), "{line}");
    }
}

#[test]
fn groqs_failed_generation_is_delivered() {
    let add = r#"add intact {"a":4}"#;
    for (attempt, wanted) in [
        (r#"{"name": "add", "arguments": {"a": 4}}"#, &[add, "provider"][..]),
        (r#"<function=add{"a": 4}</function>"#, &[add, "provider"]),
        (r#"{"a": 4"#, &[r#"(leaked) partial {"a":null}"#, "provider"]),
        ("", &["provider"]),
    ] {
        let error =
            json!({"error": {"code": "tool_use_failed", "failed_generation": attempt}}).to_string();
        assert_eq!(decode(&error), wanted);
        assert!(
            calls(&run(Decoder::new(), error.as_bytes(), 9)).all(|call| call.concern.is_some())
        );
    }
}

#[test]
fn empty_fields_beside_a_call_hide_nothing() {
    let call = json!({"id": "", "custom": {"name": "", "input": ""}, "function": {"name": "add", "arguments": "{\"a\":4}"}});
    let message = json!({"refusal": "", "function_call": {"name": "", "arguments": ""}, "tool_calls": [call]});
    let reply = |key: &str| json!({"choices": [{key: message, "finish_reason": ""}], "error": {"message": "", "code": null}});
    for input in [reply("message").to_string(), sse([reply("delta")]) + "data: [DONE]\n\n"] {
        let [call, end] = &reports(&input)[..] else { panic!("{:?}", reports(&input)) };
        assert_eq!(
            (&call["value"], &call["ending"], &end["ending"]),
            (&json!({"a": 4}), &json!("finished"), &json!("finished"))
        );
    }
}

#[test]
fn a_stream_that_reaches_done_was_not_dropped() {
    assert_eq!(decode(content("Hello.", "")), [""; 0]);
    assert_eq!(decode(chat(&[(0, "c", "now", "")], "")), ["now intact {}"]);
    assert_eq!(decode(chat(&[(0, "c", "add", "{\"a\":1")], "")), [r#"add partial {"a":null}"#]);
    assert_eq!(decode("data: [DONE]\n\n"), ["unknown_format"]);
}

#[test]
fn a_frameworks_objects_are_not_taken_for_a_providers() {
    let block = json!({"type": "tool_use", "id": "c", "name": "say", "input": {}, "index": 0});
    for object in [
        json!({"content": [block], "usage_metadata": {"input_tokens": 1}, "type": "SomeChunk"}),
        json!({"content": [block], "usage_metadata": null}),
        json!({"message": {"content": "", "tool_calls": [{"name": "say", "args": {"text": "x"}}]}}),
        json!({"type": "message_output_item", "output": []}),
        json!({"type": "tool-call-delta", "argsTextDelta": "{"}),
    ] {
        let updates = run(Decoder::new(), lines([object.clone()]).as_bytes(), 9);
        assert_eq!(
            updates.iter().filter_map(summary).collect::<Vec<_>>(),
            ["unknown_format"],
            "{object}"
        );
    }
}

#[test]
fn half_a_surrogate_pair_stays_as_it_was_sent() {
    let stream = chat(&[(0, "c", "say", "{\"text\":\"a@x\"}")], "stop").replace('@', "\\ud800");
    let updates = run(Decoder::new(), stream.as_bytes(), 9);
    assert_eq!(summary(&updates[0]).unwrap(), r#"say intact {"text":"a\ud800x"}"#);
}

#[test]
fn no_call_is_hidden_by_an_empty_field_or_an_unknown_name() {
    let function = json!({"name": "add", "arguments": "{\"a\":4}"});
    let empty = json!({"id": "", "function": {"name": "", "arguments": ""}});
    for choice in [
        json!({"delta": {}, "message": {"tool_calls": [{"id": "c", "function": function}]}}),
        json!({"message": {"tool_calls": [empty], "function_call": function}}),
    ] {
        let events = [choice, json!({"delta": {}, "finish_reason": "stop"})];
        let input = lines(events.map(|choice| json!({"choices": [choice]})));
        assert_eq!(decode(input), [r#"add intact {"a":4}"#]);
    }
    let message = json!({"type": "ai", "tool_call_chunks": [], "tool_calls": [{"name": "add", "args": {"a": 4}}],
        "response_metadata": {"finish_reason": "stop"}});
    assert_eq!(decode(message.to_string()), [r#"add intact {"a":4}"#]);
    let list = r#"[{"name":"add","arguments":{"a":4}},{"name":"other","arguments":{}}]"#;
    assert_eq!(decode(said(list)), [r#"add intact {"a":4}"#, "other intact {}"]);
}
