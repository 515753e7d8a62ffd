//! `suture stream`.

#![cfg(feature = "cli")]

mod common;

use common::command::{Run, Sandbox, suture};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};

fn corpus(name: &str) -> String {
    format!("{}/corpus/streams/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn capture(name: &str, flags: &[&str]) -> Run {
    let (schema, file) = (corpus(&format!("{name}.request.json")), corpus(&format!("{name}.sse")));
    suture(&[&["stream", "--schema", &schema, &file], flags].concat(), "")
}

fn chunk(arguments: &str, reason: Option<&str>) -> String {
    let call =
        json!({"index": 0, "id": "c", "function": {"name": "get_weather", "arguments": arguments}});
    format!(
        "data: {}\n\n",
        json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": reason}]})
    )
}

#[test]
fn a_call_is_its_report_and_more() {
    let run = capture("10-responses-tool-cut", &[]);
    let wanted = json!({
        "event": "call", "index": 0, "choice": 0, "source": "call", "name": "get_weather",
        "id": "fc_cvJ69cdRcReG0HOKhBCzckBWKhCohiOc", "stop_reason": "completed", "ending": "cut",
        "status": "partial", "truncated": true, "value": {"city": "San Francisco", "unit": null, "days": null},
        "unknown": [{"path": "/unit", "reason": "missing", "candidates": ["celsius", "fahrenheit"]}, {"path": "/days", "reason": "missing"}],
        "inferred": [], "open": [], "repairs": [], "completion": {"keep": 31, "append": "\":null,\"days\":null}"},
        "text": "{\"city\": \"San Francisco\", \"unit",
    });
    assert_eq!((run.code, run.json()), (0, wanted));
    assert!(run.stderr.contains("get_weather: partial"), "{run:?}");
    assert_eq!(capture("10-responses-tool-cut", &["--require", "repaired"]).code, 1);
    assert_eq!(capture("01-chat-tool-complete", &["--require", "intact"]).code, 0);
    let run = capture("03-chat-tool-whole-but-length", &["--require", "intact"]);
    assert_eq!((run.code, &run.json()["cause"]), (1, &json!("token_limit")));
}

#[test]
fn raw_text_needs_its_format_and_may_be_given_a_stop_reason() {
    let text = r#"<think>Hm.</think>Yes.<function=add>{"a":1}</function>"#;
    let lines = suture(&["stream", "--format", "text", "--events"], text).lines();
    let mut kinds: Vec<_> = lines.iter().map(|line| line["event"].as_str().unwrap()).collect();
    kinds.dedup();
    assert_eq!(kinds, ["reasoning", "text", "start", "arguments", "call", "end"]);
    assert_eq!(lines[3], json!({"event": "arguments", "index": 0, "text": "{\"a\":1"}));
    let run = suture(&["stream", "--format", "text", "--stop-reason", "length"], text);
    assert_eq!(run.json()["cause"], "token_limit");
    let run = suture(&["stream"], text);
    assert!(run.code == 1 && run.stderr.contains("the format text"), "{run:?}");
}

#[test]
fn a_stream_without_its_call_says_so() {
    let run = capture("04-chat-tool-cut-in-name", &[]);
    let line = run.json();
    assert_eq!(
        (run.code, &line["error"]["kind"], &line["stop_reason"]),
        (1, &json!("no_call"), &json!("length"))
    );
    let run = suture(&["stream"], "data: {\"error\":{\"message\":\"\\u001b[2Jbusy\"}}\n\n");
    assert!(
        run.code == 1 && run.stderr.contains("busy") && !run.stderr.contains('\u{1b}'),
        "{run:?}"
    );
    let run = capture("01-chat-tool-complete", &["--max-event-size", "100"]);
    assert!(run.code == 1 && run.stderr.contains("--max-event-size"), "{run:?}");
    suture(&["stream", "--format", "other"], "").assert_refused(2, &["anthropic"]);
}

#[test]
fn events_add_progress() {
    let lines = capture("01-chat-tool-complete", &["--events"]).lines();
    let mut kinds: Vec<_> = lines.iter().map(|line| line["event"].as_str().unwrap()).collect();
    kinds.dedup();
    assert_eq!(kinds, ["start", "patch", "call", "end"]);
    assert!(lines.contains(
        &json!({"event": "patch", "index": 0, "op": "append", "path": "/city", "value": "San"})
    ));
    assert!(lines.last().unwrap()["output_tokens"].is_u64());
}

#[test]
fn a_call_is_printed_while_the_input_is_still_open() {
    let mut child = Sandbox::new().spawn(&["stream"]);
    child.stdin.as_mut().unwrap().write_all(chunk("{}", Some("stop")).as_bytes()).unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["status"], "intact");
    assert!(child.wait().unwrap().success());
}

#[test]
fn abort_ends_the_command_while_the_input_is_still_open() {
    let schema = corpus("01-chat-tool-complete.request.json");
    let mut child = Sandbox::new().spawn(&["stream", "--abort", "--schema", &schema]);
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(chunk("{\"unit\":\"kel", None).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    let first = r#"{"event":"violation","index":0,"kind":"value","offset":9,"path":"/unit"}"#;
    assert_eq!(
        (output.status.code(), stdout.lines().next(), stdout.lines().count()),
        (Some(1), Some(first), 2)
    );
}
