//! The commands `check`, `lint`, `prompt`, `recover` and `eval`, and `batch` with rules, with no server.

#![cfg(all(feature = "cli", feature = "check"))]

mod common;

use common::command::{Run, Sandbox};
use serde_json::{Value, json};

const GOOD: &str = r#"{"quantity":2,"limit_price":100}"#;
const CUT: &str = r#"{"quantity":2,"limit_price":100"#;
const CALLS: [(&str, Option<&str>); 5] = [
    (GOOD, None),
    (CUT, Some("parse")),
    (r#"{"quantity":[2],"limit_price":100}"#, Some("schema")),
    (r#"{"quantity":-2,"limit_price":-900}"#, Some("domain")),
    (r#"{"quantity":20,"limit_price":100}"#, Some("authority")),
];
const FLAGS: [&str; 6] = ["--schema", "schema", "--rules", "rules", "--facts", "facts"];

fn sandbox() -> Sandbox {
    let schema = json!({"name": "order", "parameters": {"required": ["quantity", "limit_price"],
        "properties": {"quantity": {"type": "integer"}, "limit_price": {"type": "number"}}}});
    let rules = json!({"rules": [{"name": "positive", "expr": "args.quantity > 0"},
        {"name": "exposure", "class": "authority", "expr": "args.quantity * args.limit_price <= facts.most"}]});
    Sandbox::new()
        .with("schema", schema.to_string())
        .with("rules", rules.to_string())
        .with("facts", r#"{"most":500}"#)
}

fn run(sandbox: &Sandbox, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    sandbox.run(&[args, &FLAGS].concat(), stdin)
}

#[test]
fn check_prints_the_class_and_exits_by_it() {
    let sandbox = sandbox();
    for (call, class) in CALLS {
        let run = run(&sandbox, &["check"], format!("{call}\n"));
        assert_eq!(
            (run.code, &run.json()["primary"]),
            (class.is_some().into(), &json!(class)),
            "{run:?}"
        );
    }
    let no_facts = sandbox.run(&["check", "--rules", "rules"], GOOD);
    assert_eq!(
        (no_facts.code, &no_facts.json()["unevaluated"][0]["rule"]),
        (1, &json!("exposure"))
    );
    let large = run(&sandbox, &["check", "--max-size", "10"], GOOD);
    assert_eq!((large.code, &large.json()["defects"][0]["kind"]), (1, &json!("unreadable")));
}

#[test]
fn bad_configuration_is_refused() {
    for (file, content, words) in [
        ("rules", r#"{"rules":[{"name":"x","expr":"args.a >"}]}"#, "/rules/0/expr"),
        ("rules", r#"{"rules":["#, "cut short"),
        ("facts", "[1]", "expected a JSON object"),
        ("facts", r#"{"most":1,"most":2}"#, "more than once"),
        ("schema", r#"{"pattern":"("}"#, "/pattern"),
    ] {
        for command in ["check", "recover", "prompt", "batch"] {
            run(&sandbox().with(file, content), &[command], GOOD).assert_refused(2, &[file, words]);
        }
    }
    run(&sandbox(), &["recover", "--bind", "quantity=1"], GOOD)
        .assert_refused(2, &["JSON Pointer"]);
}

#[test]
fn a_batch_and_an_audit_log_give_the_same_summary() {
    let (sandbox, dir) = (sandbox(), tempfile::tempdir().unwrap());
    let lines: String =
        CALLS.iter().map(|(text, _)| format!("{}\n", json!({"id": 1, "text": text}))).collect();
    let reports = run(&sandbox, &["batch"], &lines);
    let primaries: Vec<_> = reports.lines().iter().map(|line| line["primary"].clone()).collect();
    assert_eq!((reports.code, primaries), (1, CALLS.map(|(_, class)| json!(class)).to_vec()));
    assert_eq!(reports.lines()[1]["status"], "partial");

    let summary = run(&sandbox, &["batch", "--summary"], lines + "not a request\n").json();
    let primary = json!({"denominator": "calls", "total": 5, "parse": 1, "schema": 1, "domain": 1, "authority": 1, "unevaluated": 0, "passed": 1});
    let flags = json!({"denominator": "defects", "total": 5, "parse": 1, "schema": 1, "domain": 1, "authority": 2, "rules": {"positive": 1, "exposure": 2}});
    assert_eq!(
        (&summary["primary"], &summary["flags"], &summary["skipped_lines"]),
        (&primary, &flags, &json!(1))
    );

    let audit = dir.path().join("audit");
    let audit = audit.to_str().unwrap();
    for (call, _) in CALLS {
        run(&sandbox, &["recover", "--audit", audit], call);
    }
    for command in ["check", "batch"] {
        let summary = sandbox.run(&[command, "--summary", audit], "").json();
        assert_eq!((&summary["primary"], &summary["flags"]), (&primary, &flags));
        assert_eq!(
            summary["decisions"]["counts"],
            json!({"execute": 1, "escalate": 2, "reject": 2})
        );
    }
}

#[test]
fn a_batch_line_brings_its_own_schema() {
    let line = |schema: Value| format!("{}\n", json!({"text": "{\"a\":1}", "schema": schema}));
    let lines = line(json!({"required": ["b"]}))
        + &line(json!({"pattern": "("}))
        + &line(json!({"required": ["a"]}));
    let reports = sandbox().run(&["batch", "--check"], lines).lines();
    assert_eq!(
        (&reports[0]["primary"], &reports[1]["status"], &reports[2]["passed"]),
        (&json!("schema"), &json!("failed"), &json!(true))
    );
}

#[test]
fn concurrent_writers_keep_whole_records_after_a_torn_one() {
    let (sandbox, dir) = (Sandbox::new(), tempfile::tempdir().unwrap());
    let audit = dir.path().join("audit");
    std::fs::write(&audit, r#"{"version":1,"te"#).unwrap();
    let call = [&b"{\"a\":\"\xe9"[..], &[b'x'; 100_000], b"\"}"].concat();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| sandbox.run(&["recover", "--audit", audit.to_str().unwrap()], &call));
        }
    });
    let log = std::fs::read_to_string(audit).unwrap();
    let records: Vec<Value> =
        log.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(records.len(), 8);
    assert!(
        records
            .iter()
            .all(|record| record["text_hex"].as_str().unwrap().starts_with("7b2261223a22e978"))
    );
}

#[test]
fn a_call_that_cannot_be_audited_is_not_executed() {
    let run = run(&sandbox(), &["recover", "--audit", "no/such/dir"], GOOD);
    assert_eq!((run.code, &run.json()["decision"]), (1, &json!("review")));
    assert!(run.stderr.contains("no/such/dir"));
}

/// A chat event with one call.
fn chunk(index: usize, name: &str, arguments: &str, finish: Option<&str>) -> String {
    let function = json!({"name": name, "arguments": arguments});
    let call = json!({"index": index, "id": format!("c{index}"), "function": function});
    let choice = json!({"index": 0, "delta": {"tool_calls": [call]}, "finish_reason": finish});
    format!("data: {}\n\n", json!({"choices": [choice]}))
}

#[test]
fn recover_decides_each_call_of_a_stream() {
    let sandbox = sandbox();
    let stream = chunk(0, "order", GOOD, None)
        + &chunk(1, "steal", GOOD, None)
        + &chunk(2, "order", CUT, None)
        + &chunk(3, "order", "", Some("length"));
    for flags in [&["stream"][..], &["stream", "--events"]] {
        let lines = sandbox.run(flags, &stream).stdout;
        let all = run(&sandbox, &["recover", "--ended"], &lines);
        let decisions: Vec<_> =
            all.lines().iter().map(|line| json!([line["id"], line["decision"]])).collect();
        let wanted = json!([
            ["c0", "execute"],
            ["c1", "escalate"],
            ["c2", "escalate"],
            ["c3", "regenerate"]
        ]);
        assert_eq!((all.code, json!(decisions)), (1, wanted));
        run(&sandbox, &["recover", "--bind", "/quantity=1"], &lines)
            .assert_refused(2, &["4 calls"]);
        run(&sandbox, &["prompt"], &lines).assert_refused(2, &["4 calls"]);
    }
    let lines = sandbox.run(&["stream"], chunk(0, "order", GOOD, Some("tool_calls"))).stdout;
    let one = sandbox.run(&["recover"], lines);
    assert_eq!((one.code, &one.json()["tool"]), (0, &json!("order")));
}

#[test]
fn a_line_of_a_stream_is_never_taken_for_arguments() {
    let sandbox = sandbox();
    let says = |text: &str| {
        json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).to_string()
    };
    for (reply, flags, decision, arguments) in [
        (r#"{"error":{"message":"overloaded"}}"#.into(), &[][..], "regenerate", "null"),
        (says("Hello."), &[], "regenerate", "null"),
        (says(GOOD), &FLAGS, "regenerate", "null"),
        (says(GOOD), &[], "execute", GOOD),
    ] {
        for stream in [&["stream"][..], &["stream", "--events"]] {
            let lines = sandbox.run(stream, &reply).stdout;
            let report = sandbox.run(&[&["recover"], flags].concat(), lines).json();
            assert_eq!(
                (&report["decision"], &report["arguments"]),
                (&json!(decision), &serde_json::from_str(arguments).unwrap())
            );
        }
    }
    let own = json!({"event": "call", "text": "{}"});
    assert_eq!(sandbox.run(&["recover"], own.to_string()).json()["arguments"], own);
}

#[test]
fn the_input_flag_or_the_tool_says_whether_a_line_is_arguments() {
    let own = json!({"event": "call", "text": "{\"n\":1}", "stop_reason": null});
    let declaring =
        |properties: Value| json!({"name": "order", "parameters": {"properties": properties}});
    let sandbox = Sandbox::new()
        .with("all", declaring(json!({"event": {}, "text": {}, "stop_reason": {}})).to_string())
        .with("one", declaring(json!({"event": {}})).to_string());
    let recover = |flags: &[&str], input: &str| sandbox.run(&[&["recover"], flags].concat(), input);
    for flags in [&["--schema", "all"], &["--input", "call"]] {
        assert_eq!(recover(flags, &own.to_string()).json()["arguments"], own);
    }
    let line = sandbox.run(&["stream"], chunk(0, "order", GOOD, Some("tool_calls"))).stdout;
    for flags in [&["--schema", "one"][..], &["--schema", "all", "--input", "stream"]] {
        assert_eq!(recover(flags, &line).json()["arguments"]["quantity"], 2);
    }
    recover(&["--schema", "all"], &line).assert_refused(2, &["--input"]);
    recover(&["--input", "stream"], GOOD).assert_refused(2, &["value 1", "event"]);
    let crowded = format!(r#"{{"event":[{}0]}}"#, "0,".repeat(2_000_000));
    recover(&["--input", "stream"], &crowded).assert_refused(2, &["limit of 2000000 values"]);
    recover(&[], &format!("{line}{{\"event\":")).assert_refused(2, &["line 2"]);
}

#[test]
fn prompt_prints_what_would_be_asked() {
    let earlier =
        json!({"question": "Which price?", "answers": [{"question": "Buy?", "answer": "Yes"}]});
    let sandbox = sandbox().with("own", "Mine: {{text}}").with("last", earlier.to_string());
    let resumed = run(
        &sandbox,
        &["prompt", "--query", "Buy 2", "--resume", "last", "--answer", "100.5"],
        CUT,
    );
    for part in ["Buy 2", "limit_price", "starts with 100", "Which price?", "Yes", "100.5"] {
        assert!(resumed.code == 0 && resumed.stdout.contains(part), "{part} in {resumed:?}");
    }
    assert_eq!(
        run(&sandbox, &["prompt", "--template", "fill=own"], CUT).stdout,
        format!("Mine: \n```\n{CUT}\n```\n")
    );
    let json = run(&sandbox, &["prompt", "--json", "--prefill"], CUT).json();
    assert_eq!(
        (&json["messages"][1]["content"], &json["schema"]["required"][0]),
        (&json!(r#"{"quantity":2,"#), &json!("limit_price"))
    );
    run(&sandbox, &["prompt", "--authored", "quantity"], CUT).assert_refused(2, &["JSON Pointer"]);
    run(&sandbox, &["prompt"], GOOD).assert_refused(0, &["execute"]);
    assert!(
        sandbox.run(&["prompt", "--show-template", "judge"], "").stdout.contains("{{changes}}")
    );
}

#[test]
fn lint_exits_by_its_findings() {
    let run = sandbox().run(&["lint", "schema"], "");
    assert_eq!((run.code, &run.json()["findings"][0]["kind"]), (1, &json!("unbounded_number")));
    let run = sandbox().run(&["lint"], r#"{"type":"string"}"#);
    assert_eq!((run.code, run.json()), (0, json!({"findings": []})));
}

#[test]
fn eval_counts_a_wrong_execute() {
    let case = |arguments: Value| format!("{}\n", json!({"text": "{a:1}", "arguments": arguments}));
    let run = sandbox()
        .run(&["eval"], case(json!({"a": 1.0})) + &case(json!({"a": 2})) + &case(Value::Null));
    let counts = ["needed_no_model", "passed_validation", "kept_intended", "wrong_execute"]
        .map(|key| run.json()[key].clone());
    assert_eq!((run.code, counts), (1, [3, 3, 1, 2].map(Value::from)));
    sandbox().run(&["eval"], "\n{}").assert_refused(2, &["line 2", "arguments"]);
}

#[test]
fn eval_replays_an_audit_log() {
    let sandbox = Sandbox::new().with("call", r#"{"a":1"#);
    let prompt = sandbox.run(&["prompt", "call", "--query", "12"], "").stdout;
    let fill = json!({"prompt": prompt, "fallback": false, "reply": r#"{"a":12}"#});
    let second =
        json!({"kind": "confirm", "prompt": "", "fallback": false, "reply": r#"{"a":12}"#});
    let log = json!({"text": r#"{"a":1"#, "query": "12", "exchanges": [fill, second]});
    let case = json!({"text": r#"{"a":1"#, "query": "12", "arguments": {"a": 12}});
    let counts = sandbox
        .with("log", log.to_string())
        .run(&["eval", "--replay", "log"], case.to_string())
        .json();
    assert_eq!((&counts["kept_intended"], &counts["decisions"]["execute"]), (&json!(1), &json!(1)));
}

#[test]
fn the_golden_set_has_no_wrong_execute_without_a_model() {
    let counts = Sandbox::new().run(&["eval"], include_str!("../corpus/golden.jsonl")).json();
    assert_eq!((&counts["wrong_execute"], &counts["needed_no_model"]), (&json!(0), &json!(10)));
}

#[test]
fn stored_rules_and_audit_records_of_version_1_are_read() {
    let sandbox = Sandbox::new()
        .with("rules", include_str!("../corpus/rules-v1.json"))
        .with("log", include_str!("../corpus/audit-v1.jsonl"));
    let check = sandbox.run(&["check", "--rules", "rules"], r#"{"cents":-1}"#);
    assert_eq!(check.json()["defects"][0]["rule"], "positive");
    let summary = sandbox.run(&["check", "--summary", "log"], "").json();
    assert_eq!(summary["decisions"]["counts"], json!({"execute": 1, "reject": 1}));
    // The stored prompt was worded otherwise.
    let case =
        &json!({"text": "{\"to\":\"acct_7\",\"cents\":12\n", "query": "Send 1250 cents to acct_7",
        "arguments": {"to": "acct_7", "cents": 1250}})
        .to_string();
    assert_eq!(sandbox.run(&["eval", "--replay", "log"], case).json()["attempts"], 1);
    assert_eq!(sandbox.run(&["eval", "--replay", "log"], case).json()["model_unreachable"], 0);
    let later = sandbox.with("log", r#"{"version":2,"exchanges":[]}"#);
    later.run(&["eval", "--replay", "log"], case).assert_refused(2, &["version 2"]);
}
