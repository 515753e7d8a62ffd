//! Reading the command line.

use super::*;

#[test]
fn a_first_word_that_is_no_file_is_explained() {
    suture(&["bach", "calls.jsonl"], "").assert_refused(2, &["did you mean `batch`"]);
    suture(&["qqq", "calls.jsonl"], "").assert_refused(2, &["qqq is not a command"]);
    suture(&["batch.json"], "").assert_refused(2, &["cannot read batch.json"]);
    suture(&["{\"a\":1"], "").assert_refused(2, &["pipe the text in"]);
    with_tools().run(&["--shema", "tools.json", "a.json"], "").assert_refused(2, &["--schema"]);
    let twice = with_tools().run(&["tools.json", "--cut", "keep", "tools.json"], "");
    twice.assert_refused(2, &["expected one file"]);
}

#[test]
fn a_list_of_tools_that_goes_unused_is_pointed_out() {
    let warns =
        |input| with_tools().run(&["--schema", "tools.json"], input).stderr.contains("see --tool");
    assert!(warns(r#"{"unit":"k"#));
    assert!(!warns(r#"{"name":"heat","arguments":{"unit":"k"#) && !warns(r#"{"name":"h"#));
}

#[test]
fn flags_may_come_before_the_subcommand() {
    let run = suture(&["--cut", "keep", "--strict", "batch"], r#"{"id":1,"text":"[\"a"}"#);
    assert_eq!((&run.json()["id"], &run.json()["value"]), (&json!(1), &json!(["a"])));
}

#[test]
fn a_file_may_share_a_subcommands_name() {
    let sandbox = Sandbox::new().with("batch", r#"{"const":"kelvin"}"#);
    for args in [&["./batch"][..], &["--", "batch"], &["repair", "batch"]] {
        assert_eq!(sandbox.run(args, "").json(), json!({"const": "kelvin"}));
    }
    assert_eq!(sandbox.run(&["--schema", "batch"], "\"k").json(), json!("kelvin"));
    assert!(sandbox.run(&["batch"], "").stderr.contains("./batch"));
}

#[test]
fn every_help_page_has_examples() {
    for args in [&["--help"][..], &["repair", "--help"], &["batch", "-h"], &["help", "completions"]]
    {
        let run = suture(args, "");
        assert!(run.code == 0 && run.stdout.contains("Examples:"), "{run:?}");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let run = suture(&["completions", shell], "");
        assert!(run.code == 0 && run.stdout.contains("use-defaults"), "{shell}: {}", run.stderr);
    }
}
