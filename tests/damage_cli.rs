//! `suture mutate`.
#![cfg(all(feature = "cli", feature = "check", feature = "fuzz"))]

mod common;

use common::command::{Run, Sandbox};
use serde_json::{Value, json};
use std::collections::HashSet;

const CALL: &str = r#"{"symbol": "ACME", "quantity": 2, "limit_price": 100.50}"#;
const FLAGS: [&str; 6] =
    ["--schema", "order.json", "--rules", "rules.json", "--facts", "facts.json"];

fn sandbox() -> Sandbox {
    let order = json!({"name": "order", "parameters": {
        "type": "object",
        "properties": {
            "symbol": {"type": "string"}, "quantity": {"type": "integer"},
            "limit_price": {"type": "number"}, "stop_price": {"type": "number"},
        },
        "required": ["symbol", "quantity", "limit_price"],
    }});
    let rules = json!({"rules": [
        {"name": "one-price", "exclusive": ["/limit_price", "/stop_price"]},
        {"name": "positive", "expr": "args.quantity > 0"},
        {"name": "exposure", "class": "authority", "expr": "args.quantity * args.limit_price <= facts.most"},
    ]});
    let sandbox = Sandbox::new().with("order.json", order.to_string());
    sandbox.with("rules.json", rules.to_string()).with("facts.json", r#"{"most":5000}"#)
}

fn mutate(sandbox: &Sandbox, args: &[&str], call: &str) -> Run {
    sandbox.run(&[&["mutate"], &FLAGS[..], args].concat(), call)
}

#[test]
fn each_class_comes_in_turn_and_check_agrees() {
    let sandbox = sandbox();
    let envelopes = [
        format!(r#"{{"name":"order","arguments":{CALL}}}"#),
        json!({"name": "order", "arguments": CALL}).to_string(),
    ];
    for call in [CALL, &envelopes[0], &envelopes[1]] {
        let run = mutate(&sandbox, &["--count", "8"], call);
        assert_eq!((run.code, &*run.stderr), (0, ""));
        let classes: Vec<_> = run.lines().iter().map(|line| line["class"].clone()).collect();
        assert_eq!(classes, ["parse", "schema", "domain", "authority"].repeat(2));
        for line in run.lines() {
            let checked =
                sandbox.run(&[&["check"], &FLAGS[..]].concat(), line["text"].as_str().unwrap());
            assert_eq!(checked.json()["primary"], line["class"], "{line}");
        }
    }
}

#[test]
fn fixtures_are_distinct_seeded_and_change_one_thing() {
    let sandbox = sandbox();
    let run = |seed| mutate(&sandbox, &["--count", "120", "--seed", seed], CALL).lines();
    let (lines, call) = (run("1"), CALL.parse::<Value>().unwrap());
    assert!(lines == run("1") && lines != run("2"));
    assert_eq!(lines.iter().map(|line| &line["text"]).collect::<HashSet<_>>().len(), 120);
    assert!(lines.iter().any(|line| line["mutation"] == r#"add "stop_price" to the root"#));
    for line in lines.iter().filter(|line| line["class"] != "parse") {
        let value: Value = line["text"].as_str().unwrap().parse().unwrap();
        let keys = ["symbol", "quantity", "limit_price", "stop_price"];
        let changed = keys.iter().filter(|key| value.get(key) != call.get(key)).count();
        assert!(changed == 1 || line["mutation"].as_str().unwrap().contains("the root"), "{line}");
    }
}

#[test]
fn a_seed_corpus_is_added_to_and_never_overwritten() {
    let (sandbox, directory) = (sandbox(), tempfile::tempdir().unwrap());
    std::fs::write(directory.path().join("parse-0-0000"), "mine").unwrap();
    for _ in 0..2 {
        let run = mutate(&sandbox, &["--out", directory.path().to_str().unwrap()], CALL);
        assert_eq!((run.code, &*run.stdout), (0, ""));
    }
    let files = std::fs::read_dir(&directory).unwrap();
    let mut texts: Vec<Value> =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap().into()).collect();
    let mut wanted: Vec<_> =
        mutate(&sandbox, &[], CALL).lines().iter().map(|line| line["text"].clone()).collect();
    wanted.push("mine".into());
    [&mut texts, &mut wanted].into_iter().for_each(|list| list.sort_by_key(Value::to_string));
    assert_eq!(texts, wanted);
    mutate(&sandbox, &["--out", "order.json"], CALL)
        .assert_refused(2, &["cannot write", "order.json"]);
}

#[cfg(unix)]
#[test]
fn fixtures_are_no_more_readable_than_their_call() {
    use std::os::unix::fs::PermissionsExt;
    let directory = tempfile::tempdir().unwrap();
    let (call, out) = (directory.path().join("call.json"), directory.path().join("out"));
    std::fs::write(&call, CALL).unwrap();
    std::fs::set_permissions(&call, PermissionsExt::from_mode(0o600)).unwrap();
    mutate(&sandbox(), &["--out", out.to_str().unwrap(), call.to_str().unwrap()], "");
    let files = std::fs::read_dir(out).unwrap();
    let modes = files.map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(Vec::from_iter(modes), [0o600; 20]);
}

#[test]
fn what_cannot_be_made_is_said() {
    let sandbox = sandbox();
    mutate(&sandbox, &[], &CALL.replace('2', "-2")).assert_refused(1, &["must pass", "domain"]);
    mutate(&sandbox, &[], &CALL[..20]).assert_refused(1, &["must pass", "parse"]);
    mutate(&sandbox, &[], &CALL.replace("ACME", &"x".repeat(1 << 18)))
        .assert_refused(1, &["262144"]);
    let run = sandbox.run(&["mutate", "--count", "100000"], "{}");
    assert!(run.code == 0 && run.lines().iter().all(|line| line["class"] == "parse"));
    assert!(run.stderr.contains("only ") && run.stderr.contains("schema or domain or authority"));
}
