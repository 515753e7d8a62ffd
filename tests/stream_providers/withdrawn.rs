//! Calls that are delivered, but must never run.

use super::*;
use json_suture::check::Checker;
use json_suture::recover::{Decision, Recoverer, Request};

/// Each call's `a`, its ending, and whether it may run. A line read back gives the same answer.
#[track_caller]
fn decide(input: &str) -> Vec<(Value, Ending, bool)> {
    let checker = Checker::with_options(tools()).unwrap();
    let runs = |call: &Call| {
        let outcome = Recoverer::new(checker.clone()).decide(Request::streamed(call));
        assert!(call.concern.is_none() || !checker.check_streamed(call).passed());
        outcome.decision() == Decision::Execute
    };
    let updates = run(Decoder::with_options(tools()), input.as_bytes(), 9);
    let decided = updates.iter().filter_map(|update| {
        let call = Call::from_report(&update.report(), &tools())?;
        assert_eq!(runs(&call), calls(std::slice::from_ref(update)).all(runs));
        let a = call
            .recovery
            .as_ref()
            .map_or(Value::Null, |one| one.json().parse::<Value>().unwrap()["a"].clone());
        Some((a, call.ending, runs(&call)))
    });
    decided.collect()
}

fn block(index: usize, a: u8, incomplete: bool) -> String {
    let call = json!({"type": "tool_use", "id": format!("t{a}"), "name": "add", "input": {}});
    lines([
        json!({"type": "content_block_start", "index": index, "content_block": call}),
        json!({"type": "content_block_delta", "index": index, "delta": {"partial_json": format!("{{\"a\":{a}}}")}}),
        json!({"type": "content_block_stop", "index": index, "incomplete": incomplete}),
    ])
}

#[test]
fn a_call_that_was_taken_back_does_not_run_beside_its_replacement() {
    let start = lines([json!({"type": "message_start", "message": {}})]);
    let fallback = lines([
        json!({"type": "content_block_start", "index": 1, "content_block": {"type": "fallback"}}),
    ]);
    let end = lines([json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}})]);
    let whole = |a| json!({"type": "tool_use", "name": "add", "input": {"a": a, "b": 0}});
    let item = |a, status| json!({"type": "function_call", "call_id": format!("c{a}"), "name": "add", "arguments": format!("{{\"a\":{a}}}"), "status": status});
    let completed = |items| json!({"type": "response.completed", "response": {"output": items}});
    let bedrock = |a| {
        [
            json!({"messageStart": {}}),
            json!({"contentBlockStart": {"contentBlockIndex": 0, "start": {"toolUse": {"name": "add"}}}}),
            json!({"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"toolUse": {"input": format!("{{\"a\":{a}}}")}}}}),
        ]
    };
    for input in [
        [block(0, 1, true), block(0, 2, false), end.clone()].concat(),
        [block(0, 1, false), fallback, block(2, 2, false), end.clone()].concat(),
        [start.clone(), block(0, 1, false), start, block(0, 2, false), end].concat(),
        json!({"type": "message", "content": [whole(1), {"type": "fallback"}, whole(2)], "stop_reason": "tool_use"}).to_string(),
        lines([completed(json!([item(1, "incomplete"), item(2, "completed")]))]),
        lines([
            json!({"type": "response.output_item.done", "item": item(1, "completed")}),
            json!({"type": "response.created", "response": {}}),
            completed(json!([item(2, "completed")])),
        ]),
        lines(bedrock(1).into_iter().chain(bedrock(2)).chain([json!({"messageStop": {"stopReason": "tool_use"}})])),
    ] {
        assert_eq!(decide(&input), [(json!(1), Ending::Failed, false), (json!(2), Ending::Finished, true)], "{input}");
    }
    let cut = json!({"type": "incomplete_tool_use", "tool_use_id": "t", "name": "add", "partial_json": "{\"a\":2}"});
    let first = json!({"type": "tool_use", "name": "add", "input": {"a": 1}});
    let reply = json!({"type": "message", "content": [first], "incomplete_content": [cut], "stop_reason": "max_tokens"});
    assert_eq!(
        decide(&reply.to_string()),
        [(json!(1), Ending::Cut, true), (json!(2), Ending::Failed, false)]
    );
}

#[test]
fn only_a_safe_stop_reason_lets_a_whole_call_run() {
    let stream = |reason| chat(&[(0, "c", "add", "{\"a\":1}")], reason);
    for (reason, ending, runs) in [
        ("tool_calls", Ending::Finished, true),
        ("", Ending::Finished, true),
        ("length", Ending::Cut, false),
        ("MAX_TOKENS", Ending::Cut, false),
        ("something_new", Ending::Cut, false),
        ("content_filter", Ending::Failed, false),
        ("refusal", Ending::Failed, false),
        ("guardrail_intervened", Ending::Failed, false),
        ("cancelled", Ending::Failed, false),
    ] {
        assert_eq!(decide(&stream(reason)), [(json!(1), ending, runs)], "{reason}");
    }
    let dropped = stream("").replace("data: [DONE]", "");
    assert_eq!(decide(&dropped), [(json!(1), Ending::Dropped, false)]);
    let refused = sse([json!({"choices": [{"delta": {"refusal": "No."}}]})]) + &stream("stop");
    assert_eq!(decide(&refused), [(json!(1), Ending::Failed, false)]);
    let released =
        r#"{"event":"call","name":"add","stop_reason":"SAFETY","ending":"cut","text":"{\"a\":1}"}"#;
    assert!(Call::from_report(released, &tools()).unwrap().concern.is_some());
}

#[test]
fn empty_arguments_that_may_only_hold_a_place_do_not_run() {
    let placeholder = chat(&[(0, "c", "say", "{}")], "length");
    let snapshot = json!({"type": "message", "stop_reason": null, "content": [{"type": "tool_use", "name": "say", "input": {}}]});
    for input in
        [placeholder.split_inclusive("\n\n").next().unwrap(), &placeholder, &snapshot.to_string()]
    {
        assert!(matches!(decide(input)[..], [(_, _, false)]), "{input}");
    }
}

#[test]
fn neither_a_custom_tools_call_nor_a_draft_in_an_unknown_tag_runs() {
    let item = json!({"type": "custom_tool_call", "call_id": "c", "name": "now", "input": "{}"});
    let reply = json!({"object": "response", "status": "completed", "output": [item]});
    assert_eq!(decide(&reply.to_string()), [(Value::Null, Ending::Finished, false)]);
    let draft = r#"<ponder>{"name":"add","arguments":{"a":1}}</ponder>No."#;
    assert_eq!(decide(&said(draft)), [(json!(1), Ending::Finished, false)]);
    let recoverer = Recoverer::new(Checker::with_options(tools()).unwrap());
    assert_eq!(recoverer.decide(Request::new(draft)).decision(), Decision::Review);
}

#[test]
fn a_call_that_is_sent_again_after_its_stop_reason_runs_once() {
    let calls =
        json!([{"index": 0, "id": "c", "function": {"name": "add", "arguments": "{\"a\":1}"}}]);
    let chunk = |key: &str| json!({"choices": [{key: {"tool_calls": calls}, "finish_reason": "tool_calls"}]});
    for again in ["delta", "message"] {
        let expected = [(json!(1), Ending::Finished, true), (json!(1), Ending::Failed, false)];
        assert_eq!(decide(&lines([chunk("delta"), chunk(again)])), expected);
    }
}

#[test]
fn a_call_with_any_other_sign_of_failure_does_not_run() {
    let item = |status, arguments| json!({"type": "function_call", "call_id": "c", "name": "say", "arguments": arguments, "status": status});
    let completed = |items| json!({"type": "response.completed", "response": {"output": items}});
    let metadata = json!({"finish_reason": "tool_calls"});
    let call = json!({"index": 0, "id": "c", "function": {"name": "say", "arguments": "{}"}});
    for input in [
        lines([completed(json!([item("failed", "{}")]))]),
        lines([
            json!({"type": "response.output_item.added", "item": item("in_progress", "")}),
            completed(json!([])),
        ]),
        lines([
            json!({"type": "ai", "tool_calls": [], "invalid_tool_calls": [{"name": "say", "args": null}], "response_metadata": metadata}),
        ]),
        lines([
            json!({"type": "ai", "content": [{"type": "tool_use", "id": "c"}, {"type": "fallback"}],
            "tool_calls": [{"id": "c", "name": "say", "args": {}}], "response_metadata": metadata}),
        ]),
        sse([
            json!({"choices": [{"delta": {"tool_calls": [call]}}]}),
            json!({"choices": [{"delta": {}, "error": {"message": "x"}}]}),
        ]) + "data: [DONE]\n\n",
    ] {
        assert!(matches!(decide(&input)[..], [(_, _, false)]), "{input}");
    }
}
