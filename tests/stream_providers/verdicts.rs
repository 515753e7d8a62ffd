//! Which calls run: only those that the model meant, and all of those.

use super::*;
use json_suture::check::Checker;
use json_suture::recover::{Decision, Recoverer, Request};
use json_suture::stream::Cause;

/// Each call as `name value`, with the cause of its concern, or `review`, unless it runs.
#[track_caller]
fn judge_with(options: &Options, input: &str) -> Vec<String> {
    let gate = Recoverer::new(Checker::with_options(options.clone()).unwrap());
    let updates = run(Decoder::with_options(options.clone()), input.as_bytes(), 7);
    let verdict = |update: &Update| {
        let Update::Call(call) = update else {
            return matches!(update, Update::Error(_)).then(|| summary(update)).flatten();
        };
        assert_eq!(Call::from_report(&update.report(), options).unwrap().cause, call.cause);
        let runs = gate.decide(Request::streamed(call)).decision() == Decision::Execute;
        assert!(!runs || call.concern.is_none());
        let value = call.recovery.as_ref().map_or("-".into(), |one| one.compact());
        let cause = call.cause.map_or(if runs { "" } else { "review" }, Cause::as_str);
        Some(format!("{} {value} {cause}", call.head.name.as_deref().unwrap_or("?")).trim().into())
    };
    updates.iter().filter_map(verdict).collect()
}

#[track_caller]
fn judge(input: impl AsRef<str>) -> Vec<String> {
    judge_with(&tools(), input.as_ref())
}

const ONE: &str = r#"add {"a":1}"#;
const TWO: &str = r#"add {"a":2}"#;

fn with(call: &str, cause: &str) -> String {
    format!("{call} {cause}")
}

#[test]
fn the_cases_from_public_reports_hold() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus/calls.jsonl");
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let options = Options::new().schema(Schema::from_value(&case["tool"]).unwrap());
        let gate = Recoverer::new(Checker::with_options(options.clone()).unwrap());
        let updates =
            run(Decoder::with_options(options), case["input"].as_str().unwrap().as_bytes(), 5);
        let value = |call: &Call| call.recovery.as_ref().unwrap().to_value().unwrap();
        let runs =
            |call: &&Call| gate.decide(Request::streamed(call)).decision() == Decision::Execute;
        let found: Value =
            calls(&updates).map(|call| json!([call.head.name, value(call)])).collect();
        let executed: Value = calls(&updates).filter(runs).map(value).collect();
        for (key, given) in [("calls", found), ("executes", executed)] {
            assert!(case.get(key).is_none_or(|wanted| *wanted == given), "{}: {given}", case["id"]);
        }
    }
}

/// A reply of `add(1)` and `add(2)` in each format, with 9 output tokens, which come last if they can.
fn replies(is_cut: bool) -> Vec<String> {
    let pick = |cut, normal| if is_cut { cut } else { normal };
    let each = |call: &dyn Fn(u8) -> Value| json!([call(1), call(2)]);
    let text = |a| format!("{{\"a\":{a}}}");
    let function = |a| json!({"id": format!("c{a}"), "index": a, "function": {"name": "add", "arguments": text(a)}});
    let leaked =
        |a| format!("<tool_call>{{\"name\":\"add\",\"arguments\":{}}}</tool_call>", text(a));
    let chat = |delta| {
        let reason = pick("length", "tool_calls");
        let usage = json!({"choices": [], "usage": {"completion_tokens": 9}});
        sse([json!({"choices": [{"delta": delta, "finish_reason": reason}]}), usage])
    };
    let block =
        |a| json!({"type": "tool_use", "id": format!("c{a}"), "name": "add", "input": {"a": a}});
    let bedrock = |a| {
        [
            json!({"contentBlockStart": {"contentBlockIndex": a, "start": {"toolUse": {"name": "add"}}}}),
            json!({"contentBlockDelta": {"contentBlockIndex": a, "delta": {"toolUse": {"input": text(a)}}}}),
            json!({"contentBlockStop": {"contentBlockIndex": a}}),
        ]
    };
    let item = |a| json!({"type": "function_call", "call_id": format!("c{a}"), "name": "add", "arguments": text(a)});
    let details = is_cut.then(|| json!({"reason": "max_output_tokens"}));
    let parts = each(&|a| json!({"functionCall": {"name": "add", "args": {"a": a}}}));
    let whole = [
        json!({"type": "message", "content": each(&block), "stop_reason": pick("max_tokens", "tool_use"), "usage": {"output_tokens": 9}}),
        json!({"object": "response", "status": pick("incomplete", "completed"), "incomplete_details": details, "output": each(&item), "usage": {"output_tokens": 9}}),
        json!({"candidates": [{"content": {"parts": parts}, "finishReason": pick("MAX_TOKENS", "STOP")}], "usageMetadata": {"candidatesTokenCount": 4, "thoughtsTokenCount": 5}}),
        json!({"message": {"tool_calls": each(&function)}, "done": true, "done_reason": pick("length", "stop"), "eval_count": 9}),
        json!({"message": {"tool_calls": each(&function)}, "finish_reason": pick("MAX_TOKENS", "TOOL_CALL"), "usage": {"tokens": {"output_tokens": 9}}}),
        json!({"type": "ai", "tool_calls": each(&|a| json!({"name": "add", "args": {"a": a}})), "response_metadata": {"finish_reason": pick("length", "tool_callstool_calls")}, "usage_metadata": {"output_tokens": 9}}),
    ];
    let end = [
        json!({"messageStop": {"stopReason": pick("max_tokens", "tool_use")}}),
        json!({"metadata": {"usage": {"outputTokens": 9}}}),
    ];
    let streams = [
        chat(json!({"tool_calls": each(&function)})),
        chat(json!({"content": leaked(1) + &leaked(2)})),
        lines([&bedrock(1)[..], &bedrock(2), &end].concat()),
    ];
    whole.iter().map(Value::to_string).chain(streams).collect()
}

#[test]
fn only_the_last_call_is_doubted_at_the_limit_in_every_format() {
    let add = json!([{"name": "add", "parameters": {"properties": {"a": {"type": "integer"}}, "required": ["a"]}}]);
    let request = |mut request: Value| {
        request["tools"] = add.clone();
        Options::new().schema(Schema::parse(request.to_string()).unwrap().tool("add").unwrap())
    };
    let at_limit = |options: &Options, reply: &str| {
        let found = judge_with(options, reply);
        assert!(
            matches!(&found[..], [first, last] if first == ONE && last.ends_with(" token_limit")),
            "{found:?} {reply}"
        );
    };
    replies(true).iter().for_each(|reply| at_limit(&request(json!({})), reply));
    for reply in replies(false) {
        for limit in [
            json!({"max_tokens": 9}),
            json!({"max_completion_tokens": 9, "max_tokens": 90}),
            json!({"generationConfig": {"maxOutputTokens": 9}}),
            json!({"inferenceConfig": {"maxTokens": 9}}),
        ] {
            at_limit(&request(limit), &reply);
        }
        for limit in [json!({"max_output_tokens": 10}), json!({"options": {"num_predict": -1}})] {
            assert_eq!(judge_with(&request(limit), &reply), [ONE, TWO], "{reply}");
        }
    }
}

#[test]
fn a_visibly_cut_call_has_no_concern_so_that_it_can_be_finished() {
    let entries = [(0, "c", "now", ""), (1, "d", "add", "{\"a\":1")];
    assert_eq!(judge(chat(&entries, "length")), ["now {}", r#"add {"a":null} review"#]);
    assert_eq!(
        judge(chat(&[(0, "c", "set", "{\"state\":\"of")], "length")),
        [r#"set {"state":"off"}"#]
    );
    // Both headers may have been sent before any arguments.
    assert_eq!(
        judge(chat(&[(0, "c", "say", ""), (1, "d", "add", "")], "length")),
        ["say - review", "add - review"]
    );
    let invalid = |args| {
        json!({"type": "ai", "tool_calls": [{"name": "add", "args": {"a": 1}}],
        "invalid_tool_calls": [{"name": "say", "args": args}], "response_metadata": {"finish_reason": "length"}})
    };
    assert_eq!(judge(invalid("{\"text\":\"x").to_string()), [ONE, r#"say {"text":null} review"#]);
    assert_eq!(judge(invalid("{text:'x'}").to_string())[0], r#"add {"a":null} token_limit"#);
}

#[test]
fn pieces_reach_their_own_call_or_none_runs() {
    let (start, end) = ("{\"a\":", "1}");
    for (entries, wanted) in [
        (&[(0, "c", "add", start), (0, "d", "add", end)][..], &[ONE][..]),
        (&[(0, "c", "add", start), (1, "c", "", end)], &[ONE]),
        (&[(0, "c", "a", ""), (0, "", "dd", "{\"a\":1}")], &[ONE]),
        (&[(0, "c", "a", start), (0, "c", "add", end)], &[ONE]),
        (&[(0, "c", "ad", "{\"a\":1}"), (0, "c", "d", "")], &[ONE]),
        (&[(0, "c", "add", "{}"), (0, "", "", start), (0, "", "", end)], &[ONE]),
        (&[(-1, "", "now", ""), (-1, "", "add", "{\"a\":1}")], &["now {}", ONE]),
        (&[(0, "c", "now", ""), (0, "d", "add", ""), (0, "", "", "{\"a\":1}")], &["now {}", ONE]),
        (&[(0, "c", "now", ""), (0, "d", "add", ""), (1, "", "", "{\"a\":1}")], &["now {}", ONE]),
        (
            &[(0, "c", "add", start), (0, "d", "add", "{\"a\":2}")],
            &[r#"add {"a":null} withdrawn"#, TWO],
        ),
        (
            &[(0, "c", "say", ""), (0, "d", "say", ""), (0, "", "", "{\"text\":\"x\"}")],
            &["say {} withdrawn", r#"say {"text":"x"} irregular"#],
        ),
        (
            &[(0, "c", "say", ""), (1, "", "", "{\"a\":1}")],
            &["say {} irregular", r#"? {"a":1} irregular"#],
        ),
        (&[(0, "c", "say", ""), (0, "c", "now", "{}")], &["saynow {} irregular"]),
        (
            &[(0, "c", "now", "{}"), (1, "d", "add", "{\"a\":1}"), (1, "", "", " x")],
            &["now {} irregular", r#"add {"a":1} irregular"#],
        ),
        (&[(0, "c", "say", "{'text':'a\n"), (0, "", "", "b',}")], &[r#"say {"text":"a\nb"}"#]),
    ] {
        assert_eq!(judge(chat(entries, "tool_calls")), wanted, "{entries:?}");
    }
    let both = Options::new().schema(
        Schema::from_value(&json!([{"name": "delete"}, {"name": "delete_preview"}])).unwrap(),
    );
    for (id, rest) in
        [("c", "_preview"), ("", "_preview"), ("d", "_preview"), ("c", "delete_preview")]
    {
        let stream = chat(&[(0, "c", "delete", ""), (0, id, rest, "{}")], "tool_calls");
        assert_eq!(judge_with(&both, &stream), ["delete_preview {}"], "{id} {rest}");
    }
}

#[test]
fn a_summary_must_agree_with_the_pieces() {
    let item = |arguments| json!({"type": "function_call", "id": "i", "call_id": "c", "name": "add", "arguments": arguments});
    for (streamed, wanted) in [
        ("{\"a\"", ONE.into()),
        ("{ \"a\": 1 }", ONE.into()),
        ("{\"a\":12}", with(ONE, "irregular")),
    ] {
        let stream = lines([
            json!({"type": "response.output_item.added", "item": item("")}),
            json!({"type": "response.function_call_arguments.delta", "item_id": "i", "delta": streamed}),
            json!({"type": "response.completed", "response": {"output": [item("{\"a\":1}")]}}),
        ]);
        assert_eq!(judge(stream), [wanted]);
    }
}

#[test]
fn one_action_runs_once() {
    let entries = [
        (0, "c", "add", r#"{"a":1,"b":2}"#),
        (1, "d", "add", r#"{"b": 2, "\u0061": 1}"#),
        (2, "e", "add", r#"{"a":1,"b":2}"#),
        (3, "f", "add", "{\"a\":1,"),
    ];
    let causes: Vec<_> =
        judge(chat(&entries, "length")).iter().map(|line| line.ends_with("repeat")).collect();
    assert_eq!(causes, [false, true, true, true]);
    let big = [
        (0, "c", "add", r#"{"a":100000000000000000001}"#),
        (1, "d", "add", r#"{"a":100000000000000000002}"#),
    ];
    assert!(judge(chat(&big, "stop")).iter().all(|line| !line.ends_with("repeat")));

    let chunk = |id: &str, delta: Value, reason: Option<&str>| json!({"id": id, "choices": [{"delta": delta, "finish_reason": reason}]});
    let call = |id: &str, a| {
        chunk(
            id,
            json!({"tool_calls": [{"index": 0, "id": id, "function": {"name": "add", "arguments": format!("{{\"a\":{a}}}")}}]}),
            None,
        )
    };
    let end = |id| chunk(id, json!({}), Some("tool_calls"));
    assert_eq!(judge(sse([call("r", 1), call("s", 2), end("s")])), [&with(ONE, "withdrawn"), TWO]);
    assert_eq!(
        judge(sse([call("r", 1), end("r"), call("s", 1), end("s")])),
        [ONE, &with(ONE, "repeat")]
    );
    assert_eq!(
        judge(sse([call("r", 1), end("r"), call("s", 2), end("s")])),
        [ONE, &with(TWO, "irregular")]
    );
    // Some servers make up an id for each chunk.
    assert_eq!(judge(sse([call("r", 1), call("s", 2), end("t"), end("t")])), [ONE, TWO]);
}

#[test]
fn markup_counts_where_it_fits_the_tools_members() {
    let checker = Checker::with_options(tools()).unwrap();
    for (text, is_leak) in [
        ("x</s>\n<parameter name=\"on\">true", true),
        ("x</parameter>\n<parameter=n>\n4", true),
        ("x\n<parameter name=\"n\">4</parameter>", true),
        ("x</arg_value><arg_key>n</arg_key><arg_value>4", true),
        ("x</s>\n<on>true</on>", true),
        ("x\n</parameter>\n</function>\n</tool_call>", true),
        ("x<|close|>argument<|sep|>", true),
        ("<|\"|>x<|\"|>", true),
        ("<escape>x<escape>", true),
        ("Write <parameter name=\"on\">true</parameter> to switch it on.", false),
        ("A value ends with </parameter>", false),
        (
            "<invoke name=\"mix\">\n<parameter name=\"s\">x</parameter>\n<parameter name=\"n\">4</parameter>\n</invoke>",
            false,
        ),
        ("```\nx</parameter>\n<parameter name=\"n\">4</parameter>\n```", false),
        ("<parameter name=\"other\">4</parameter>", false),
        ("Gemma quotes with <|\"|>", false),
        ("<p>Not <s>this</s>", false),
    ] {
        let arguments = json!({"s": text}).to_string();
        let wanted = format!("mix {arguments}{}", if is_leak { " markup" } else { "" });
        assert_eq!(judge(chat(&[(0, "c", "mix", &arguments)], "stop")), [wanted]);
        let envelope = json!({"name": "mix", "arguments": {"s": text}}).to_string();
        assert_eq!(checker.check(envelope).passed(), !is_leak, "{text}");
    }
}

#[test]
fn a_call_that_is_only_written_about_does_not_run() {
    let (bare, marked) = (
        r#"{"name":"add","arguments":{"a":1}}"#,
        r#"<tool_call>{"name":"add","arguments":{"a":1}}</tool_call>"#,
    );
    for (text, is_made) in [
        ("M", true),
        ("Let me add them.M", true),
        ("I'll add:\nM\nOne moment.", true),
        ("Like:\n```py\nadd(1)\n```\nI'll use `add` now.\nM", true),
        ("```xml\nM\n```", true),
        ("```json\nB\n```", true),
        ("<think>```</think>B", true),
        ("Voilà :\n~~~\nM\n~~~", false),
        ("````\n```\nM\n```\n````\nSo.", false),
        ("Schreib `M` hin.", false),
        ("Du schriebst:\n> M", false),
        ("Ich sende M nicht.", false),
        ("I will not run this:\nM", false),
        ("M\nThat is only an example.", false),
        ("Nein:\nB", false),
        ("B nie.", false),
    ] {
        let wanted = if is_made { ONE.into() } else { with(ONE, "not_made") };
        assert_eq!(judge(said(&text.replace('M', marked).replace('B', bare))), [wanted], "{text}");
    }
    for result in [
        "<tool_response>1</tool_response>",
        "[TOOL_RESULTS]1[/TOOL_RESULTS]",
        "<|im_end|><|im_start|>user\n1",
        "\nObservation: 1\n",
        "<｜tool▁outputs▁begin｜>1",
        "<function_results>1</function_results>",
    ] {
        let found = judge(said(&format!("{marked}{result}{}", marked.replace('1', "2"))));
        assert_eq!(found, [ONE, &with(TWO, "not_made")], "{result}");
    }
}

#[test]
fn an_envelope_hides_no_cut() {
    let cut = r#"{"command":"rm -r build"#;
    let envelopes = |arguments: &str| {
        [
            json!({"id": "c", "type": "function", "function": {"name": "run", "arguments": arguments}}),
            json!({"function": {"name": "run", "arguments": arguments}, "extra_content": {}}),
            json!({"type": "tool_use", "name": "run", "input": arguments}),
            json!({"type": "tool-call", "toolCallId": "c", "toolName": "run", "input": arguments}),
            json!({"tool_calls": [{"function": {"name": "run", "arguments": arguments}}]}),
        ]
    };
    let checker = Checker::with_options(Options::new()).unwrap();
    for (arguments, passes) in [(cut.into(), false), (format!("{cut}\"}}"), true)] {
        for envelope in envelopes(&arguments) {
            assert_eq!(checker.check(envelope.to_string()).passed(), passes, "{envelope}");
        }
    }
    let checker = Checker::with_options(tools()).unwrap();
    assert!(checker.check(r#"{"toolName":"add","input":{"a":1}}"#).passed());
    assert!(!checker.check(r#"{"toolName":"add","input":{"a":"x"}}"#).passed());
    assert!(
        !checker.check(r#"{"name":"add","arguments":"{\"a\":1}","status":"incomplete"}"#).passed()
    );
    let completed = tools().repair(r#"{"toolName":"set","input":{"state":"of"#).unwrap();
    assert_eq!(completed.json(), r#"{"toolName":"set","input":{"state":"off"}}"#);
}

#[test]
fn harmless_oddities_leave_calls_running() {
    let call =
        json!({"tool_calls": [{"id": "c", "function": {"name": "add", "arguments": "{\"a\":1}"}}]});
    let choices = |reason| {
        sse([
            json!({"choices": [{"index": 0, "delta": {"content": "On it."}, "finish_reason": reason}]}),
            json!({"choices": [{"index": 1, "delta": call}]}),
        ]) + "data: [DONE]\n\n"
    };
    assert_eq!(judge(choices("tool_calls")), [ONE]);
    assert_eq!(judge(choices("length")), [with(ONE, "token_limit")]);

    let cohere = json!({"finish_reason": "TOOL_CALL", "message": {"tool_calls": [{"function": {"name": "now", "arguments": "null"}}]}});
    assert_eq!(judge(cohere.to_string()), ["now {}"]);

    let item = json!({"type": "function_call", "id": "i", "call_id": "c", "name": "add", "arguments": "{\"a\":1}"});
    let response = |id: &str| {
        [
            json!({"type": "response.output_item.added", "event_id": "e", "response_id": id, "item": item}),
            json!({"type": "error", "event_id": "e", "error": {"message": "the buffer is too small"}}),
            json!({"type": "response.done", "response": {"id": id, "status": "completed", "output": [item]}}),
        ]
    };
    assert_eq!(
        judge(lines([response("r"), response("s")].concat())),
        ["provider", ONE, "provider", ONE]
    );

    let filtered = chat(&[(0, "c", "add", "{\"a\":1}")], "content_filter: RECITATION");
    assert_eq!(judge(filtered), [&with(ONE, "stop_reason"), "refused"]);
}
