//! The `suture` command, driven as a user would.

#![cfg(feature = "cli")]

mod agreement;
mod common;
#[path = "cli/usage.rs"]
mod usage;

use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc;
use std::time::Duration;

use common::command::{Sandbox, suture};
use serde_json::{Value, json};

const RESERVE: &str = include_str!("../corpus/reserve_table.schema.json");
const RESERVE_CUT: &str = include_str!("../corpus/reserve_table.cut.json");
const TOOLS: &str = r#"[
  {"name": "heat", "parameters": {"type": "object", "required": ["unit"],
    "properties": {"unit": {"enum": ["celsius", "centikelvin", "kelvin"]}}}},
  {"name": "pour", "input_schema": {"type": "object", "required": ["unit"],
    "properties": {"unit": {"enum": ["cup", "kilolitre"], "default": "cup"}}}}
]"#;

fn with_tools() -> Sandbox {
    Sandbox::new().with("tools.json", TOOLS)
}

mod repair {
    use super::*;

    #[test]
    fn all_prints_each_value() {
        let run = suture(&["--all"], "First {'a': 1}\nthen {\"b\":\n2}.");
        assert_eq!((run.code, &*run.stdout), (0, "{\"a\":1}\n{\"b\":2}\n"));
    }

    #[test]
    fn array_gives_all_the_values_or_none() {
        assert_eq!(suture(&["--all", "--array"], "{a: 1} and [2]\n{}").json()[0], json!({"a": 1}));
        assert_eq!(suture(&["--all", "--array"], "{a: 1}").stdout, "[{\"a\":1}]\n");
        let cut = "{a: 1}\n{b: 2";
        assert_eq!(suture(&["--all", "--array"], cut).stdout, "[{\"a\":1},{\"b\":null}]\n");
        suture(&["--all", "--array", "--require", "repaired"], cut).assert_refused(1, &["value 2"]);
        assert_eq!(suture(&["--all", "--array", "--report"], cut).json()[1]["status"], "partial");
        let indented = suture(&["--all", "--array", "--indent", "2"], "{a: [1]} {}").stdout;
        assert_eq!(indented, format!("{:#}\n", json!([{"a": [1]}, {}])));
        suture(&["--array"], "[]").assert_refused(2, &["--all"]);
    }

    #[test]
    fn indent_changes_only_the_spacing() {
        let input = r#" {"a" : [ ], "b": [{ }, {"c": "[,\":{ é"}, [[1]]], "d": null}"#;
        let value: Value = input.parse().unwrap();
        assert_eq!(suture(&["--indent", "2"], input).stdout, format!("{value:#}\n"));
        assert_eq!(suture(&["--indent", "0"], input).stdout, format!("{value}\n"));
        assert_eq!(suture(&["--indent", "1"], "[1.50,1E2,]").stdout, "[\n 1.50,\n 1E2\n]\n");
        suture(&["--indent", "17"], "[]").assert_refused(2, &["16"]);
    }

    #[cfg(feature = "logs")]
    #[test]
    fn the_output_may_be_the_input_unless_something_would_be_lost() {
        for (content, flags, code, expected) in [
            ("{a: 1,}", &[][..], 0, "{\"a\": 1}\n"),
            ("{a: 1", &[], 1, "{a: 1"),
            ("{a: 1", &["--force"], 0, "{\"a\": null}\n"),
            ("{a: 1} {b: 2}", &[], 1, "{a: 1} {b: 2}"),
            ("{a: 1} {b: 2}", &["--all"], 0, "{\"a\":1}\n{\"b\":2}\n"),
            ("{a: 1}", &["--require", "intact", "--force"], 1, "{a: 1}"),
            ("{a: 1}, b: 2}", &[], 1, "{a: 1}, b: 2}"),
            ("{a: 1}", &["--require", "intact", "--report"], 1, "{a: 1}"),
            ("no JSON", &["--force"], 1, "no JSON"),
        ] {
            let directory = tempfile::tempdir().unwrap();
            let (path, alias) = (directory.path().join("a"), directory.path().join(".").join("a"));
            std::fs::write(&path, content).unwrap();
            let files = [path.to_str().unwrap(), "-o", alias.to_str().unwrap()];
            let run = suture(&[&files, flags].concat(), "");
            let saved = std::fs::read_to_string(&path).unwrap();
            assert_eq!((run.code, &*run.stdout, &*saved), (code, "", expected), "{run:?}");
            assert_eq!(directory.path().read_dir().unwrap().count(), 1);
        }
    }

    #[cfg(feature = "logs")]
    #[test]
    fn a_partial_result_may_go_to_another_file() {
        let sandbox = Sandbox::new().with("a", "[1,2");
        assert_eq!(sandbox.run(&["a", "-o", "b"], "").code, 0);
        assert_eq!(sandbox.run(&["b"], "").stdout, "[1]\n");
        if cfg!(feature = "gzip") {
            assert_eq!(sandbox.run(&["a", "-o", "b.gz"], "").code, 0);
            sandbox.run(&["b.gz"], "").assert_refused(2, &["gzip"]);
        }
        sandbox.run(&["a", "-o", "no/b"], "").assert_refused(2, &["cannot write to no/b"]);
    }

    #[test]
    fn coerce_needs_a_schema() {
        let input = r#"{"unit":"Cup"}"#;
        let run =
            with_tools().run(&["--schema", "tools.json", "--tool", "pour", "--coerce"], input);
        assert_eq!(run.json(), json!({"unit": "cup"}));
        suture(&["--coerce"], input).assert_refused(2, &["--schema"]);
    }

    #[test]
    fn all_keeps_to_the_size_limit_and_names_the_place_of_a_failure() {
        suture(&["--all", "--max-size", "6"], "[1] [2]").assert_refused(1, &["--max-size"]);
        assert_eq!(suture(&["--all", "--max-size", "7"], "[1] [2]").stdout, "[1]\n[2]\n");
        suture(&["--all", "--strict"], "[1]\n[2,]").assert_refused(1, &["line 2, column 3"]);
    }

    #[test]
    fn refuse_fails_only_the_families_that_it_lists() {
        let flags = ["--refuse", "literals,structure"];
        assert_eq!(suture(&flags, "['a']").stdout, "[\"a\"]\n");
        suture(&flags, "[True]").assert_refused(1, &["literals", "foreign_literal"]);
        suture(&flags, "[1,]").assert_refused(1, &["structure", "trailing_comma"]);
        suture(&["--refuse", "commas"], "[]").assert_refused(2, &["commas", "structure"]);
    }

    #[test]
    fn a_sloppy_schema_is_used_with_a_warning() {
        let sandbox = Sandbox::new().with("schema.json", "\u{feff}{'enum': ['yes',], // why\n}");
        let run = sandbox.run(&["--schema", "schema.json"], "\"y");
        assert_eq!((run.code, &*run.stdout), (0, "\"yes\"\n"));
        assert!(
            run.stderr.contains("schema.json") && run.stderr.contains("trailing_comma"),
            "{run:?}"
        );
    }

    #[test]
    fn explain_points_at_repairs_in_utf16() {
        let bytes: Vec<u8> =
            "\u{feff}[\"é\", 1,]".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let run = suture(&["--explain"], bytes);
        let column = |needle| {
            run.stderr.lines().find_map(|line| Some(line[..line.find(needle)?].chars().count()))
        };
        assert_eq!(column(",]"), column("^ a trailing comma"), "{}", run.stderr);
        assert!(column(",]").is_some());
    }

    #[test]
    fn utf16_without_its_mark_fails_by_name() {
        suture(&[], b"[\0]\0").assert_refused(1, &["UTF-16 without a byte order mark"]);
    }

    #[test]
    fn the_readme_shows_the_real_report() {
        let sandbox = Sandbox::new().with("schema.json", RESERVE).with("cut.json", RESERVE_CUT);
        let run = sandbox.run(&["--schema", "schema.json", "--report", "cut.json"], "");
        let readme = include_str!("../README.md");
        let shown = readme.split("```json").nth(1).unwrap().split("```").next().unwrap();
        assert_eq!(run.json(), serde_json::from_str::<Value>(shown).unwrap());
        assert_eq!((run.code, run.stderr.lines().count()), (0, 1), "{run:?}");
    }

    #[test]
    fn valid_json_passes_untouched_and_unremarked() {
        for (input, output) in
            [("{ \"b\":1.50,\"a\":1e400 }", "{ \"b\":1.50,\"a\":1e400 }\n"), ("[1]\r\n", "[1]\r\n")]
        {
            for args in [&[][..], &["-"], &["repair"]] {
                let run = suture(args, input);
                assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, output, ""));
            }
        }
    }

    #[test]
    fn the_newline_of_echo_does_not_finish_a_number() {
        let run = suture(&[], "{\"amount\":12\n");
        assert_eq!(run.json(), json!({"amount": null}));
        assert!(
            run.stderr.starts_with("suture: partial") && run.stderr.contains("/amount"),
            "{run:?}"
        );
        assert_eq!(suture(&["--ended"], "{\"amount\":12\n").json(), json!({"amount": 12}));
    }

    #[test]
    fn cut_modes() {
        for (mode, value) in [
            ("null", json!({"a": 1, "b": null})),
            ("keep", json!({"a": 1, "b": "rm"})),
            ("drop", json!({"a": 1})),
        ] {
            assert_eq!(suture(&["--cut", mode], r#"{"a":1,"b":"rm"#).json(), value);
        }
    }

    #[test]
    fn input_longer_than_a_block() {
        let whole = format!("[{}", "\"é😀\",".repeat(40_000));
        let run = suture(&[], format!("{whole}\"cu"));
        assert_eq!(run.json(), json!(vec!["é😀"; 40_000]));
    }

    #[test]
    fn require_withholds_the_value_but_not_the_report() {
        suture(&["--require", "guessed"], "[1,2")
            .assert_refused(1, &["partial", "--require guessed"]);
        let run = suture(&["--require", "repaired", "--report"], "[1,2");
        assert_eq!((run.code, &run.json()["status"]), (1, &json!("partial")));
        assert_eq!(suture(&["--require", "partial"], "[1,2").code, 0);
        assert_eq!(suture(&["--require", "repaired", "--ended"], "[1,2").code, 0);
        assert_eq!(suture(&["--require", "intact", "--ended"], "[1,2").code, 1);
    }

    #[test]
    fn all_prints_a_value_on_one_line() {
        assert_eq!(suture(&["--all"], "{\n  \"a\": [1,\n 2]\n}\n").lines(), [json!({"a": [1, 2]})]);
    }

    #[test]
    fn proposals_come_one_a_line() {
        let args = ["--schema", "tools.json", "--tool", "heat", "--proposals", "5"];
        let run = with_tools().run(&args, "{\n  \"unit\": \"ce");
        assert_eq!(run.lines(), [json!({"unit": "celsius"}), json!({"unit": "centikelvin"})]);
        assert_eq!(
            with_tools().run(&args, "{\n  \"unit\": \"k").lines(),
            [json!({"unit": "kelvin"})]
        );
    }

    #[test]
    fn defaults_are_filled_only_on_request() {
        let args = ["--schema", "tools.json", "--tool", "pour", "--use-defaults"];
        assert_eq!(with_tools().run(&args[..4], "{").json(), json!({"unit": null}));
        assert_eq!(with_tools().run(&args, "{").json(), json!({"unit": "cup"}));
    }

    #[test]
    fn a_failure_names_cause_and_place() {
        suture(&[], "").assert_refused(1, &["failed", "empty"]);
        suture(&["--strict"], "{\n \"é\": 1,}").assert_refused(1, &["line 2, column 9"]);
        let far = format!("[{}?]", "1,\n".repeat(50_000));
        suture(&["--strict"], far).assert_refused(1, &["line 50001, column 1"]);
    }

    #[test]
    fn a_failed_report_has_the_shape_of_the_librarys() {
        let run = suture(&["--report"], "");
        assert_eq!(
            (run.code, run.stdout.trim_end()),
            (1, &*json_suture::repair("").unwrap_err().report())
        );
    }

    #[test]
    fn limits_name_their_flags() {
        suture(&[], "[".repeat(100_000)).assert_refused(1, &["512", "--max-depth"]);
        suture(&["--max-depth", "2"], "[[[]]]").assert_refused(1, &["--max-depth"]);
        let big = format!("\"{}\"", "x".repeat(1023));
        let sandbox = Sandbox::new().with("big.json", &big);
        sandbox.run(&["--max-size", "1K"], &big).assert_refused(1, &["1024", "--max-size"]);
        sandbox
            .run(&["--max-size", "1K", "big.json"], "")
            .assert_refused(1, &["1024", "--max-size"]);
        assert_eq!(sandbox.run(&["--max-size", "1025", "big.json"], "").code, 0);
        suture(&["--max-size", "lots"], "").assert_refused(2, &["--max-size", "K, M or G"]);
    }

    #[test]
    fn unreadable_files_exit_2() {
        suture(&["absent.json"], "").assert_refused(2, &["cannot read absent.json"]);
        suture(&["."], "").assert_refused(2, &["cannot read ."]);
    }

    #[test]
    fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
        for (args, input, code) in [
            (&[][..], "[1]", 0),
            (&["batch"], "{\"text\":\"1\"}\n", 0),
            (&["--report", "--require", "intact"], "[1", 1),
        ] {
            let mut child = Sandbox::new().spawn(args);
            drop(child.stdout.take());
            child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
            let output = child.wait_with_output().unwrap();
            let stderr = String::from_utf8(output.stderr).unwrap();
            assert_eq!(output.status.code(), Some(code));
            assert!(!stderr.contains("pipe") && !stderr.contains("panic"), "{stderr}");
        }
    }
}

mod schema {
    use super::*;

    #[test]
    fn tool_picks_from_a_list() {
        for (tool, unit) in [("heat", "kelvin"), ("pour", "kilolitre")] {
            let run =
                with_tools().run(&["--schema", "tools.json", "--tool", tool], r#"{"unit":"k"#);
            assert_eq!(run.json(), json!({"unit": unit}));
        }
        with_tools()
            .run(&["--schema", "tools.json", "--tool", "stir"], "{")
            .assert_refused(2, &["tools.json", "stir"]);
        suture(&["--tool", "heat"], "{").assert_refused(2, &["--schema"]);
    }

    #[test]
    fn bad_files_are_refused_by_cause() {
        for (content, cause) in [
            ("", "empty"),
            (r#"{"type":"object","required":["a""#, "cut short"),
            (r#"{"$ref":"other.json#/a"}"#, "$ref"),
            (r#"{"colour":"red"}"#, "schema"),
            (r#"{"type":"object"} {"required":["a"]}"#, "more than one reading"),
        ] {
            let run = Sandbox::new().with("s.json", content).run(&["--schema", "s.json"], "{}");
            run.assert_refused(2, &["s.json", cause]);
        }
        suture(&["--schema", "absent.json"], "{}").assert_refused(2, &["cannot read absent.json"]);
    }

    #[test]
    fn the_size_limit_holds_for_files_and_pipes() {
        for path in ["tools.json", "-"] {
            let run = with_tools().run(&["--max-schema-size", "20", "--schema", path], TOOLS);
            run.assert_refused(2, &["20 bytes", "--max-schema-size"]);
        }
    }

    #[test]
    fn stdin_is_either_the_schema_or_the_document() {
        let sandbox = Sandbox::new().with("cut.json", r#""k"#);
        let schema = r#"{"enum":["kelvin"]}"#;
        assert_eq!(sandbox.run(&["--schema", "-", "cut.json"], schema).json(), json!("kelvin"));
        sandbox.run(&["--schema", "-"], schema).assert_refused(2, &["stdin"]);
    }
}

mod explain {
    use super::*;

    #[test]
    fn points_at_the_cut_and_says_what_is_lost() {
        let run = Sandbox::new()
            .with("s.json", RESERVE)
            .run(&["--explain", "--schema", "s.json"], RESERVE_CUT);
        assert_eq!(run.json()["restaurant_id"], "rst_9");
        for part in [
            "stdin:1:37",
            "\"2026-03-0\n",
            " ^^^^^^^^^^ ",
            "/party_size is unknown: missing",
            "notes",
        ] {
            assert!(run.stderr.contains(part), "no {part:?} in\n{}", run.stderr);
        }
    }

    #[test]
    fn shows_only_a_window_of_a_long_line() {
        let run = suture(
            &["--explain"],
            format!("[\n{}\"{}", "\"日本\",".repeat(20_000), "é".repeat(20_000)),
        );
        assert!(run.stderr.contains("stdin:2:100001") && run.stderr.len() < 1000, "{}", run.stderr);
    }

    #[test]
    fn survives_a_cut_or_a_fault_at_any_byte() {
        let text = "{\"é\": [1,\r\n\t\"😀\"],\n\n\"b\":tr".as_bytes();
        for length in 0..=text.len() {
            for tail in [&b""[..], b"\xff\x1b"] {
                let run = suture(&["--explain", "--strict"], [&text[..length], tail].concat());
                assert!(run.code < 2 && !run.stderr.is_empty(), "{run:?}");
            }
        }
    }

    #[test]
    fn no_control_character_reaches_stderr() {
        let text = "{\"\\u001b[2J\u{9b}\u{202e}\":\"\u{7f}";
        for (args, input) in [
            (&[][..], text),
            (&["--explain"], text),
            (&["--explain", "--strict"], "[\u{1b}[2J\u{7}]"),
            (&["\u{1b}[2J.json"], ""),
            (&["--cut", "\u{9b}2J"], ""),
        ] {
            let stderr = suture(args, input).stderr;
            assert!(stderr.contains("2J"), "{stderr:?}");
            assert!(
                !stderr.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'),
                "{stderr:?}"
            );
        }
    }
}

mod batch {
    use super::*;

    fn jsonl(requests: &[Value]) -> String {
        requests.iter().map(|request| format!("{request}\n")).collect()
    }

    #[test]
    fn ids_come_back_as_spelled() {
        for id in
            ["123456789012345678901234567890", "1.50", r#""\u00e9""#, r#"{"b":1, "a":2}"#, "null"]
        {
            let run = suture(&["batch"], format!(r#"{{"text":"[]","id":{id}}}"#));
            assert!(
                run.stdout.starts_with(&format!(r#"{{"id":{id},"status":"intact""#)),
                "{run:?}"
            );
        }
    }

    #[test]
    fn a_line_overrides_the_flags() {
        let text = r#"{"unit":"k"#;
        let requests = jsonl(&[
            json!({"text": text}),
            json!({"text": text, "tool": "pour"}),
            json!({"text": text, "schema": {"properties": {"unit": {"const": "knot"}}}}),
            json!({"text": r#"{"unit":1"#, "schema": {}}),
            json!({"text": r#"{"unit":1"#, "schema": {}, "ended": false}),
        ]);
        let run = with_tools()
            .run(&["batch", "--schema", "tools.json", "--tool", "heat", "--ended"], requests);
        let units: Value =
            run.lines().iter().map(|report| report["value"]["unit"].clone()).collect();
        assert_eq!(units, json!(["kelvin", "kilolitre", "knot", 1, null]));
    }

    #[test]
    fn a_newline_in_a_text_is_the_producers() {
        assert_eq!(suture(&["batch"], r#"{"text":"[12\n"}"#).json()["value"], json!([12]));
    }

    #[test]
    fn a_bad_line_is_reported_and_the_run_goes_on() {
        let long = format!(r#"{{"id":7,"text":"{}"}}"#, "x".repeat(200_000));
        for (line, id, cause) in [
            (&br#"{"id":7,"text":"#[..], None, "not a JSON request"),
            (b"[7,\"[]\"]", None, "expected an object"),
            (b"{\"id\":7,\"text\":\"\xff\"}", None, "invalid UTF-8 at byte 16"),
            (long.as_bytes(), None, "--max-line-size"),
            (br#"{"id":7}"#, Some(7), "\"text\" is missing"),
            (br#"{"id":7,"text":[49]}"#, Some(7), "\"text\" must be a string"),
            (br#"{"id":7,"text":"1","ended":"yes"}"#, Some(7), "\"ended\""),
            (br#"{"id":7,"text":"1","tool":"heat"}"#, Some(7), "--schema"),
            (br#"{"id":7,"text":"1","schema":{"$ref":"other.json"}}"#, Some(7), "$ref"),
        ] {
            let run = suture(
                &["batch", "--max-line-size", "1K"],
                [b"\n", line, b"\n{\"id\":8,\"text\":\"1\"}"].concat(),
            );
            let [bad, good] = &run.lines()[..] else { panic!("{run:?}") };
            let message = bad["error"]["message"].as_str().unwrap();
            assert!(message.starts_with("line 2: ") && message.contains(cause), "{message}");
            assert_eq!((&bad["id"], &bad["status"]), (&json!(id), &json!("failed")));
            assert_eq!((&good["id"], &good["status"], run.code), (&json!(8), &json!("intact"), 0));
        }
    }

    #[test]
    fn reads_files_as_windows_saves_them() {
        let text =
            "\u{feff}{\"id\":1,\"text\":\"[\\\"😀\\\"]\"}\r\n  \r\n{\"id\":2,\"text\":\"2\"}\r\n";
        for bytes in
            [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
        {
            let values: Value = suture(&["batch"], bytes)
                .lines()
                .iter()
                .map(|report| report["value"].clone())
                .collect();
            assert_eq!(values, json!([["😀"], 2]));
        }
    }

    #[test]
    fn a_text_cut_inside_a_surrogate_pair_is_a_cut() {
        for high in ["d800", "d83d", "dbff"] {
            let report =
                suture(&["batch", "--cut", "keep"], format!(r#"{{"text":"[\"hi \u{high}"}}"#))
                    .json();
            assert_eq!(
                (&report["value"], &report["repairs"]),
                (&json!(["hi "]), &json!([])),
                "{report}"
            );
        }
    }

    #[test]
    fn a_lone_surrogate_is_kept_as_its_escape() {
        let run = suture(&["batch"], r#"{"text":"[\"\ud800é\udfff\ud7ff\"]"}"#);
        assert!(run.stdout.contains("[\"\\ud800é\\udfff\u{d7ff}\"]"), "{run:?}");
        assert!(run.stdout.contains(r#""status":"intact""#), "{run:?}");
    }

    #[test]
    fn only_require_makes_it_exit_1() {
        let requests = jsonl(&[json!({"text": "[]"}), json!({"text": "["}), json!({"text": ""})]);
        assert_eq!(suture(&["batch"], &requests).code, 0);
        for (status, count) in
            [("partial", "1 of 3 lines are below"), ("repaired", "2 of 3 lines are below")]
        {
            let run = suture(&["batch", "--require", status], &requests);
            assert!(
                run.code == 1 && run.lines().len() == 3 && run.stderr.contains(count),
                "{run:?}"
            );
        }
    }

    #[test]
    fn works_as_a_coprocess() {
        let sandbox = Sandbox::new();
        let mut child = sandbox.spawn(&["batch"]);
        let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (send, answers) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(stdout).lines().try_for_each(|line| send.send(line.unwrap()))
        });
        // The first write ends mid-line, which must not hold back the answer before it.
        for (id, bytes) in [(1, "{\"id\":1,\"text\":\"[\"}\n{\"id\":2,"), (2, "\"text\":\"[\"}\n")]
        {
            stdin.write_all(bytes.as_bytes()).unwrap();
            let answer = answers.recv_timeout(Duration::from_secs(60)).unwrap();
            assert!(answer.starts_with(&format!("{{\"id\":{id},")), "{answer}");
        }
        drop(stdin);
        assert!(child.wait().unwrap().success());
    }
}
