//! `suture recover` against a scripted server on loopback: each decision, and each HTTP fault.

#![cfg(all(feature = "cli", feature = "http"))]

mod common;
mod routes;

use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use common::server::{self, response, says};
use json_suture::check::Checker;
use json_suture::recover::http::{Api, Client};
use json_suture::recover::{Prompt, Recoverer, Request, Step};
use serde_json::{Value, json};
use tempfile::TempDir;

const KEY: &str = "sk-test-0123456789";
const CUT: &str = r#"{"to":"acct_7","cents":12"#;
const FILL: &str = r#"{"cents":1250}"#;
const SCHEMA: &str = r#"{"name":"send","parameters":{"required":["to","cents"],
    "properties":{"to":{"type":"string"},"cents":{"type":"integer","minimum":1}}}}"#;
/// As a response: send the start of one, and then nothing until the client gives up.
const STALL: &str = "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{";

fn busy(status: u16) -> String {
    response(status, "retry-after-ms: 1\r\n", json!({"error": {"message": "try later"}}))
}

/// Answers one connection with each response, and drops any more. Sends on each head and body.
fn serve(responses: Vec<String>) -> (String, Receiver<(String, Value)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (sender, requests)) =
        (format!("http://{}/v1", listener.local_addr().unwrap()), channel());
    std::thread::spawn(move || {
        let mut responses = responses.into_iter();
        // The port stays ours to the end, so that a stray request can reach nothing else.
        for stream in listener.incoming() {
            let mut stream = stream.unwrap();
            let (head, body) = server::request(&stream);
            let _ = sender.send((head, serde_json::from_slice(&body).unwrap_or_default()));
            let response = responses.next().unwrap_or_default();
            let _ = stream.write_all(response.as_bytes());
            if response == STALL {
                let _ = stream.read(&mut [0]);
            }
        }
    });
    (url, requests)
}

struct Run {
    report: Value,
    requests: Vec<(String, Value)>,
    audit: Value,
}

#[track_caller]
fn recover(text: &str, flags: &[&str], responses: &[String]) -> Run {
    let (url, requests) = serve(responses.to_vec());
    let dir = TempDir::new().unwrap();
    std::fs::write(dir.path().join("schema"), SCHEMA).unwrap();
    std::fs::write(dir.path().join("call"), text).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_suture"))
        .args(["recover", "call", "--schema", "schema", "--query", "Send 1250 cents to acct_7"])
        .args(["--llm-url", &url, "--model", "first", "--audit", "audit"])
        .args(flags)
        .env("SUTURE_API_KEY", KEY)
        .current_dir(&dir)
        .output()
        .unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let audit = std::fs::read_to_string(dir.path().join("audit")).unwrap();
    assert_eq!(output.status.code(), Some(i32::from(report["decision"] != "execute")));
    assert!(!format!("{report}{audit}{}", String::from_utf8_lossy(&output.stderr)).contains(KEY));
    let requests: Vec<_> = requests.try_iter().collect();
    assert_eq!(requests.len(), responses.len(), "{report}");
    Run { report, requests, audit: serde_json::from_str(&audit).unwrap() }
}

#[test]
fn each_decision() {
    let negative = r#"{"to":"acct_7","cents":-1}"#;
    for (text, replies, decision) in [
        (r#"{"to":"acct_7","cents":1}"#, &[][..], "execute"),
        (CUT, &[FILL], "execute"),
        (CUT, &[r#"{"cents":1200000000}"#], "review"),
        (CUT, &[r#"{"cents":null}"#], "clarify"),
        (r#"{"t"#, &[], "regenerate"),
        (negative, &[r#"{"status":"unrepairable"}"#], "reject"),
        (CUT, &["no", "no", "no"], "escalate"),
    ] {
        let run = recover(text, &[], &replies.iter().map(|reply| says(reply)).collect::<Vec<_>>());
        assert_eq!(
            (&run.report["decision"], &run.report["attempts"]),
            (&json!(decision), &json!(replies.len()))
        );
        assert_eq!((&run.audit["decision"], &run.audit["text"]), (&json!(decision), &json!(text)));
    }
}

#[test]
fn the_openai_request_and_its_audit_record() {
    let run = recover(CUT, &[], &[says(r#"{"cents":12.5}"#), says(FILL)]);
    let (head, body) = &run.requests[1];
    assert!(
        head.starts_with("POST /v1/chat/completions ")
            && head.contains(&format!("authorization: Bearer {KEY}\r"))
    );
    let [first, second] = &run.audit["exchanges"].as_array().unwrap()[..] else { panic!() };
    let messages = json!([{"role": "user", "content": second["prompt"]}]);
    let named = json!({"name": "reply", "schema": second["schema"], "strict": true});
    let format = json!({"type": "json_schema", "json_schema": named});
    assert_eq!(
        *body,
        json!({"model": "first", "messages": messages, "max_completion_tokens": 4096, "max_tokens": 4096, "response_format": format})
    );
    assert_eq!((&run.audit["version"], &run.audit["primary"]), (&json!(1), &json!("parse")));
    assert_eq!(
        (&first["validation"]["primary"], &second["validation"]["passed"]),
        (&json!("schema"), &json!(true))
    );
    assert_eq!(
        (&second["reply"], &second["diff"]["filled"][0]["value"]),
        (&json!(FILL), &json!(1250))
    );
}

#[test]
fn the_anthropic_request() {
    let reply = |stop: &str| {
        let content = json!([{"type": "thinking", "thinking": "{\"cents\":1}"}, {"type": "text", "text": FILL}]);
        response(200, "", json!({"content": content, "stop_reason": stop}))
    };
    let run = recover(CUT, &["--api", "anthropic"], &[busy(529), reply("end_turn")]);
    let (head, body) = &run.requests[1];
    assert!(
        head.starts_with("POST /v1/messages ") && head.contains("anthropic-version: 2023-06-01")
    );
    assert!(head.contains(&format!("x-api-key: {KEY}\r")) && !head.contains("authorization"));
    assert_eq!(body["output_config"]["format"]["schema"]["required"], json!(["to", "cents"]));
    assert_eq!((&body["max_tokens"], &run.report["decision"]), (&json!(4096), &json!("execute")));

    let flags = [
        "--api",
        "anthropic",
        "--key-header",
        "Authorization",
        "--header",
        "anthropic-version: 2026-10-21",
    ];
    let run = recover(CUT, &flags, &[reply("max_tokens")]);
    let head = &run.requests[0].0;
    assert!(head.contains("Bearer") && head.contains("2026-10-21") && !head.contains("2023-06-01"));
    assert_eq!(run.report["decision"], "review");
}

#[test]
fn faults_that_may_pass_are_retried_within_one_attempt() {
    let told = response(400, "x-should-retry: true\r\nretry-after: 0.001\r\n", "");
    let (dropped, torn) = (String::new(), format!("{STALL}\"cho"));
    for fault in [busy(408), busy(409), busy(429), busy(500), busy(503), told, dropped, torn] {
        let run = recover(CUT, &[], &[fault, says(FILL)]);
        assert_eq!(
            (&run.report["decision"], &run.report["attempts"]),
            (&json!("execute"), &json!(1))
        );
    }
}

#[test]
fn other_faults_escalate_and_say_why() {
    let echo = json!({"error": {"message": format!("bad key {KEY}")}});
    for (flags, responses, why) in [
        (&[][..], vec![busy(500), busy(500), busy(502)], "HTTP 502: try later"),
        (&[], vec![response(401, "", &echo)], "HTTP 401: bad key [key]"),
        (&[], vec![response(404, "", json!({"error": "no model"}))], "HTTP 404: no model"),
        (&[], vec![response(422, "", json!({"message": {"detail": [1]}}))], "detail"),
        (&[], vec![response(500, "x-should-retry: false\r\n", "<h1>Down</h1>")], "Down"),
        (&[], vec![response(429, "retry-after: 121\r\n", "")], "HTTP 429"),
        (&[], vec![response(429, "", json!({"error": {"code": "insufficient_quota"}}))], "quota"),
        (&[], vec![response(307, "location: /elsewhere\r\n", "")], "redirects are not followed"),
        (&[], vec![response(200, "", "<html>")], "not JSON"),
        (&[], vec![response(200, "", &echo)], "no message: bad key [key]"),
        (&["--max-reply-size", "1K"], vec![says(&"x".repeat(2000))], "limit of 1024 bytes"),
        (&["--retries", "0", "--timeout", "2"], vec![STALL.into()], "timed out"),
        (&["--retries", "0"], vec!["nonsense\r\n\r\n".into()], "127.0.0.1"),
    ] {
        let report = recover(CUT, flags, &responses).report;
        assert_eq!(
            (&report["decision"], &report["arguments"]["cents"]),
            (&json!("escalate"), &Value::Null)
        );
        assert!(report["concerns"][0]["message"].as_str().unwrap().contains(why), "{report}");
    }
}

#[test]
fn an_empty_message_is_a_failed_attempt() {
    let empty = response(200, "", json!({"choices": [{"message": {"content": null}}]}));
    let run = recover(CUT, &[], &[empty, says(&format!("Your key is {KEY}.")), says(FILL)]);
    assert_eq!((&run.report["decision"], &run.report["attempts"]), (&json!("execute"), &json!(3)));
}

#[test]
fn a_server_that_refuses_the_newer_token_limit_gets_the_older() {
    let refusal =
        response(422, "", json!({"message": {"detail": [{"loc": ["max_completion_tokens"]}]}}));
    let run = recover(CUT, &["--max-tokens", "64"], &[refusal, says(FILL)]);
    assert_eq!(
        (&run.requests[1].1["max_tokens"], &run.report["decision"]),
        (&json!(64), &json!("execute"))
    );
}

fn refusal(status: u16, message: &str) -> String {
    response(status, "", json!({"error": {"message": message}}))
}

#[test]
fn a_server_that_refuses_the_schema_is_not_sent_it_again() {
    for refusal in [refusal(400, "Bad request"), refusal(422, "extra field response_format")] {
        let run = recover(CUT, &[], &[refusal, says("no"), says(FILL)]);
        let sent: Vec<_> =
            run.requests.iter().map(|(_, body)| body["response_format"].is_object()).collect();
        assert_eq!((sent, &run.report["attempts"]), (vec![true, false, false], &json!(2)));
    }
    let run = recover(CUT, &[], &[refusal(400, "too long"), refusal(400, "too long")]);
    assert_eq!(run.report["decision"], "escalate");
}

#[test]
fn a_prefill_is_sent_in_the_form_that_the_server_takes_or_not_at_all() {
    let responses = [refusal(422, "extra field continue_final_message"), says(r#""cents":1250}"#)];
    let run = recover(CUT, &["--prefill"], &responses);
    let [(_, first), (_, second)] = &run.requests[..] else { panic!() };
    assert_eq!(
        second["messages"][1],
        json!({"role": "assistant", "content": r#"{"to":"acct_7","#, "prefix": true})
    );
    assert!(first["continue_final_message"] == true && second["continue_final_message"].is_null());
    assert!(second["response_format"].is_null() && run.report["decision"] == "execute");
    assert_eq!(run.audit["exchanges"][0]["messages"][1]["role"], "assistant");

    let run = recover(CUT, &["--prefill"], &[refusal(400, "no prefill"), says(FILL)]);
    let body = &run.requests[1].1;
    assert!(body["messages"][1].is_null() && body["response_format"].is_object());
    assert!(run.report["decision"] == "execute" && run.audit["exchanges"][0]["messages"].is_null());
}

#[test]
fn the_finish_reason_says_whether_raw_text_goes_on() {
    let ends = |text: &str, reason: Value| {
        response(
            200,
            "",
            json!({"choices": [{"message": {"content": text}, "finish_reason": reason}]}),
        )
    };
    let flags = ["--authored", "/to", "--attempts", "1"];
    for (first, last, decision) in [
        (json!("length"), json!("stop"), "execute"),
        (json!("length"), Value::Null, "review"),
        (json!("overheated"), json!("stop"), "review"),
    ] {
        let run = recover(
            r#"{"cents":1,"to":"Dear"#,
            &flags,
            &[ends("Dear Ada", first), ends("Dear Ada and Bob", last)],
        );
        assert_eq!(
            (&run.report["decision"], &run.report["arguments"]["to"]),
            (&json!(decision), &json!("Dear Ada and Bob"))
        );
        assert_eq!(
            run.audit["seams"][1],
            json!({"path": "/to", "offset": 8, "repeated": 8, "proved": true})
        );
        assert_eq!(
            (&run.audit["exchanges"][0]["progress"], &run.audit["rounds"]),
            (&json!(true), &json!(2))
        );
    }
}

#[test]
fn a_server_that_refuses_the_older_token_limit_gets_the_newer_alone() {
    let message =
        "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
    let refusal = response(400, "", json!({"error": {"message": message}}));
    let run = recover(CUT, &["--max-tokens", "64"], &[refusal, says(FILL)]);
    let limits = |at: usize| {
        ["max_tokens", "max_completion_tokens"].map(|key| run.requests[at].1[key].as_u64())
    };
    assert_eq!((limits(0), limits(1)), ([Some(64), Some(64)], [None, Some(64)]));
}

#[test]
fn a_refusal_is_reported_and_not_asked_again() {
    let chat = |message, stop| json!({"choices": [{"message": message, "finish_reason": stop}]});
    for (api, status, body) in [
        ("openai", 200, chat(json!({"content": null, "refusal": "I cannot."}), "stop")),
        ("openai", 200, chat(json!({"content": [{"type": "refusal", "refusal": "No."}]}), "stop")),
        ("openai", 200, chat(json!({"content": FILL}), "content_filter")),
        ("openai", 400, json!({"error": {"code": "content_filter", "message": "Filtered."}})),
        ("anthropic", 200, json!({"content": [], "stop_reason": "refusal"})),
    ] {
        let run = recover(CUT, &["--api", api], &[response(status, "", body)]);
        assert_eq!(run.report["decision"], "escalate");
        assert!(run.report["concerns"].to_string().contains("the model refused"), "{}", run.report);
    }
}

#[test]
fn the_fallback_model_and_the_judge() {
    let flags = ["--attempts", "1", "--fallback-model", "second", "--judge"];
    for first in [says("no"), response(404, "", "")] {
        let run =
            recover(CUT, &flags, &[first, says(FILL), says(r#"{"drift":true,"reason":"odd"}"#)]);
        let models: Vec<_> = run.requests.iter().map(|(_, body)| &body["model"]).collect();
        assert_eq!(models, ["first", "second", "second"]);
        assert_eq!(
            (&run.report["decision"], &run.report["concerns"][0]["kind"]),
            (&json!("review"), &json!("drift"))
        );
    }
}

#[test]
fn an_unusable_endpoint_is_a_usage_error() {
    for (url, why) in
        [("v1", "must start with http"), ("http://me:secret@127.0.0.1/v1", "credentials")]
    {
        let run = common::command::suture(&["recover", "--llm-url", url, "--model", "m"], "{}");
        run.assert_refused(2, &[why]);
        assert!(!run.stderr.contains("secret"));
    }
}

#[test]
fn a_refused_connection_escalates() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let url = format!("http://{address}/v1");
    let flags = ["recover", "--llm-url", &url, "--model", "m", "--retries", "0"];
    let run = common::command::suture(&flags, CUT);
    let concern = &run.json()["concerns"][0];
    assert_eq!((run.code, &run.json()["decision"]), (1, &json!("escalate")));
    assert_eq!(concern["kind"], "no_model");
    assert!(
        run.stderr.contains(&format!("{address}: ")) && run.stderr.contains("refused"),
        "{run:?}"
    );
}

fn prompt() -> Prompt {
    let Step::Ask(pending) = Recoverer::new(Checker::new()).start(Request::new(CUT)) else {
        panic!()
    };
    pending.prompt().clone()
}

#[test]
fn a_server_that_never_answers_times_out() {
    // The system takes the connection, and nothing reads from it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let client = Client::new(Api::OpenAi, &url, "m").unwrap().retries(0);
    let error = client.timeout(Duration::from_millis(50)).answer(&prompt()).unwrap_err();
    assert!(error.to_string().contains("timed out") && error.status().is_none(), "{error}");
}

#[test]
fn a_key_in_the_url_is_hidden_too() {
    let (url, _requests) = serve(vec![response(404, "", format!("no /v1?api-key={KEY}"))]);
    let client = Client::new(Api::OpenAi, &format!("{url}?api-key={KEY}"), "m").unwrap();
    let error = client.answer(&prompt()).unwrap_err().to_string();
    assert!(error.ends_with("HTTP 404: no /v1?api-key=[key]"), "{error}");
}

#[test]
fn a_providers_key_goes_to_no_other_server() {
    for (api, variable) in [("openai", "OPENAI_API_KEY"), ("anthropic", "ANTHROPIC_API_KEY")] {
        for is_named in [false, true] {
            let (url, requests) = serve(vec![refusal(401, "Unauthorized")]);
            let dir = TempDir::new().unwrap();
            std::fs::write(dir.path().join("call"), CUT).unwrap();
            let output = Command::new(env!("CARGO_BIN_EXE_suture"))
                .args(["recover", "call", "--llm-url", &url, "--model", "m", "--api", api])
                .args(if is_named { vec!["--key-env", variable] } else { Vec::new() })
                .env_clear()
                .env(variable, KEY)
                .current_dir(&dir)
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert_eq!(requests.recv().unwrap().0.contains(KEY), is_named);
            assert_eq!(said.contains("set SUTURE_API_KEY or name a variable"), !is_named, "{said}");
        }
    }
}

#[cfg(unix)]
#[test]
fn an_audit_log_is_no_more_readable_than_the_call() {
    use std::os::unix::fs::PermissionsExt;
    for (call, before, after) in
        [(0o644, None, 0o600), (0o644, Some(0o644), 0o640), (0o600, Some(0o644), 0o600)]
    {
        let dir = TempDir::new().unwrap();
        for (name, mode) in [("call", Some(call)), ("audit", before)] {
            let Some(mode) = mode else { continue };
            std::fs::write(dir.path().join(name), "{}\n").unwrap();
            std::fs::set_permissions(dir.path().join(name), PermissionsExt::from_mode(mode))
                .unwrap();
        }
        let mut command = Command::new(env!("CARGO_BIN_EXE_suture"));
        let output =
            command.args(["recover", "call", "--audit", "audit"]).current_dir(&dir).output();
        assert!(output.unwrap().status.success());
        assert_eq!(
            dir.path().join("audit").metadata().unwrap().permissions().mode() & 0o777,
            after
        );
    }
}
