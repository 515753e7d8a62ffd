//! No guess passes for data, and `require` refuses what is below it.

use json_suture::stream::{Decoder, Events, Update};
use json_suture::{ErrorKind, Live, Options, Parser, Recovery, Schema, Status, repair};
use serde_json::{Value, json};

/// A text, the paths that can be acted on, and those that cannot.
#[rustfmt::skip]
const GUESSES: &[(&str, &[&str], &[&str])] = &[
    (r#"{"a":1,"x": len("abc"),"z":2}"#, &["/a", "/z"], &["", "/x"]),
    (r#"{"a":1,"x": len("abc"),"z":2,"cut":"#, &["/a", "/z"], &["", "/x", "/cut"]),
    (r#"{"a":{"zip": 00412},"b":[1]}"#, &["/b", "/b/0"], &["", "/a", "/a/zip"]),
    (r#"{"a":1,"city": "Oslo, "days": 2}"#, &["/a"], &["", "/city", "/days"]),
    (r#"{"a":1,"city": "Oslo, "days": 2, "b": [1], "c": "x"#, &["/a"], &["", "/city", "/days", "/b"]),
    (r#"{"a":1,"rows": [{"a": 1], "n": 1}"#, &["/a"], &["", "/rows", "/rows/0/a", "/n"]),
    (r#"{"a": 1}{"a": 2}"#, &[], &["", "/a"]),
    (r#"{"a": 1}, "dry_run": true}"#, &[], &["", "/a"]),
    (r#"{"code": "s = "} and more"#, &[], &["", "/code"]),
];

fn live_of(text: &str, size: usize, options: Options) -> Live {
    let mut live = Live::with_options(options);
    for chunk in text.as_bytes().chunks(size) {
        live.feed(chunk).unwrap();
        // An answer that was worked out now must not outlive the text that it was right for.
        live.is_complete("/a");
    }
    live
}

fn restored(recovery: &Recovery) -> Recovery {
    Recovery::restore(recovery.json(), &recovery.report()).unwrap()
}

fn paths(value: &Value, at: String) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter().zip(0..).map(|(v, at)| (at.to_string(), v)).collect(),
        Value::Object(members) => members.iter().map(|(key, v)| (key.clone(), v)).collect(),
        _ => Vec::new(),
    };
    let inner = children.into_iter().flat_map(|(key, child)| {
        paths(child, format!("{at}/{}", key.replace('~', "~0").replace('/', "~1")))
    });
    inner.chain([at.clone()]).collect()
}

#[test]
fn only_intact_and_repaired_are_whole() {
    let whole = Status::ALL.iter().filter(|status| status.is_whole());
    assert_eq!(Vec::from_iter(whole), [&Status::Repaired, &Status::Intact]);
}

#[test]
fn what_depends_on_a_guess_is_not_complete() {
    for (text, sure, doubted) in GUESSES {
        let recovery = repair(text).unwrap();
        assert!(recovery.has_guess() && !recovery.status().is_whole(), "{text}");
        let copy = restored(&recovery);
        let lives = [1, 5, text.len()].map(|size| live_of(text, size, Options::new()));
        for path in sure.iter().chain(*doubted) {
            let expected = sure.contains(path);
            assert_eq!(recovery.is_complete(path), expected, "{path} of {text}");
            assert_eq!(copy.is_complete(path), expected, "{path} of a copy of {text}");
            for live in &lives {
                assert_eq!(live.is_complete(path), expected, "{path} of a live {text}");
            }
        }
    }
}

#[test]
fn a_live_value_is_never_surer_than_its_recovery_and_as_sure_of_a_repair() {
    let corpus = include_str!("../corpus/sloppy.jsonl").lines();
    let cases = corpus.map(|line| serde_json::from_str::<Value>(line).unwrap());
    let (mut guesses, mut repairs) = (0, 0);
    let mut surer = Vec::new();
    for case in cases {
        let text = case["text"].as_str().unwrap();
        let Ok(recovery) = repair(text) else { continue };
        for size in [1, text.len()] {
            let live = live_of(text, size, Options::new());
            for path in paths(live.value(), String::new()) {
                let is_surer = live.is_complete(&path) && !recovery.is_complete(&path);
                surer.extend(is_surer.then(|| format!("{path} of {text}")));
            }
            guesses += usize::from(recovery.has_guess());
            repairs += usize::from(recovery.status().is_whole() && live.is_complete(""));
        }
    }
    assert!(surer.is_empty(), "{}", surer.join("\n"));
    assert!(guesses >= 50 && repairs >= 50, "{guesses} {repairs}");
}

#[test]
fn a_live_value_is_no_surer_at_any_byte_than_a_cut_there() {
    let corpus = include_str!("../corpus/sloppy.jsonl").lines();
    for case in corpus.map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (text, mut live) = (case["text"].as_str().unwrap(), Live::new());
        for (at, byte) in text.bytes().enumerate().take(200) {
            let Ok(recovery) = live.feed([byte]).and_then(|()| live.recovery()) else { continue };
            for guess in recovery.repairs().iter().filter(|repair| repair.guess) {
                assert!(!live.is_complete(&guess.path), "{} at {at} of {text}", guess.path);
            }
            // In valid JSON, only a key that comes again changes a value.
            let value = recovery.json().parse::<Value>().ok();
            let Some(value) = value.filter(|_| !recovery.repairs().is_empty()) else { continue };
            for path in paths(live.value(), String::new()) {
                let differs = value
                    .pointer(&path)
                    .is_some_and(|value| Some(value) != live.value().pointer(&path));
                assert!(!(differs && live.is_complete(&path)), "{path} at {at} of {text}");
            }
        }
    }
}

#[test]
fn a_quote_does_not_complete_a_live_string_once_its_writer_has_left_one_unescaped() {
    for len in [1, 20_000] {
        let start =
            format!(r#"{{"a":"say "hi" now","pad":"{}","run":{{"sh":"rm ""#, "x".repeat(len));
        let mut live = live_of(&start, 7, Options::new());
        assert_eq!(live.value()["run"]["sh"], "rm ");
        assert!(live.is_complete("/a") && !live.is_complete("/run/sh"), "{len}");
        assert!(live.deserialize::<Value>().is_ok(), "{len}");
        live.feed(r#"my file" now"}}"#).unwrap();
        assert_eq!(live.finish().unwrap().to_value().unwrap()["run"]["sh"], r#"rm "my file" now"#);
    }
}

#[test]
fn a_live_string_is_not_complete_while_the_rest_of_it_waits_for_a_lookahead() {
    let live = live_of(r##"{"path":"a.c","code":"#pragma message "gcc"\n"}"##, 1, Options::new());
    let is_whole = live.value()["code"] == "#pragma message \"gcc\"\n";
    assert!(live.is_complete("/path"));
    assert_eq!(live.is_complete("/code"), is_whole);
}

#[test]
fn a_null_that_stands_for_something_else_is_not_complete() {
    for text in ["{'a': 1, 'b': NaN, 'c': 'x", r#"{"a": 1, "b": 1e400, "c": "x"#] {
        let live = live_of(text, 3, Options::new());
        assert_eq!(live.value()["b"], Value::Null);
        assert!(live.is_complete("/a") && !live.is_complete("/b"), "{text}");
    }
}

#[test]
fn a_value_with_a_guess_is_given_only_to_a_caller_who_allows_it() {
    for (text, ..) in GUESSES {
        let recovery = repair(text).unwrap();
        assert!(recovery.to_value().unwrap_err().to_string().contains("has a guess"), "{text}");
        assert!(restored(&recovery).deserialize::<Value>().is_err(), "{text}");
        // A repair may wait for this much text before it decides.
        let padded = format!("{text}{:1100}", "");
        assert!(live_of(&padded, 4, Options::new()).deserialize::<Value>().is_err(), "{text}");

        let allowed = Options::new().require(recovery.status());
        let value = allowed.repair(text).unwrap().to_value().unwrap();
        assert_eq!(value, recovery.json().parse::<Value>().unwrap());
        let live = live_of(text, 4, allowed);
        assert_eq!(&live.deserialize::<Value>().unwrap(), live.value());
        assert_eq!(live.finish().unwrap().to_value().unwrap(), value);
    }
    assert_eq!(repair("{'a': 1, 'b': 2").unwrap().to_value().unwrap(), json!({"a": 1, "b": null}));
}

#[test]
fn defaults_and_doubtful_coercions_are_guesses_under_a_cut_too() {
    let schema = json!({"properties": {"a": {"type": "array"}, "b": {}, "c": {"default": 3}}});
    let options = Options::new().schema(Schema::from_value(&schema).unwrap());
    for (options, path) in
        [(options.clone().coerce(true), "/a"), (options.use_defaults(true), "/c")]
    {
        let recovery = options.repair(r#"{"a":"x","b":"y"#).unwrap();
        assert_eq!(recovery.status(), Status::Partial);
        assert!(recovery.to_value().is_err() && !recovery.is_complete(path), "{path}");
    }
}

#[test]
fn a_guess_past_the_end_of_the_lists_is_not_hidden() {
    let rows = "'a',".repeat(150);
    let recovery = repair(format!("[{rows}007, 'cut")).unwrap();
    assert!(recovery.report().contains(r#""guesses":1"#));
    for recovery in [restored(&recovery), recovery] {
        assert!(recovery.to_value().is_err() && !recovery.is_complete("/150"));
    }
    assert!(!live_of(&format!("[{rows}007, 'cut"), 7, Options::new()).is_complete("/150"));
    let certain = repair(format!("[{rows}7, 'cut")).unwrap();
    assert!(certain.to_value().is_ok() && certain.is_complete("/150"));
}

#[test]
fn every_way_in_holds_its_result_to_the_required_status() {
    for text in [r#"{"a":1}"#, "{a: 1}", "{a: 007}", r#"{"a":1"#] {
        let plain = repair(text).unwrap();
        for least in Status::ALL {
            let options = Options::new().require(*least);
            let mut parser = Parser::with_options(options.clone());
            parser.feed(text).unwrap();
            assert_eq!(parser.recovery().unwrap(), plain);

            let mut decoder = Decoder::with_options(options.clone());
            let call = json!({"id": "c", "function": {"name": "f", "arguments": text}});
            let choice = json!({"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"});
            decoder.feed_event(json!({"choices": [choice]}).to_string());
            decoder.finish();
            let Some(Update::Call(call)) = decoder.pull() else { panic!("{text}") };

            let all = options.repair_all(text).map(|mut all| all.remove(0));
            let live = live_of(text, 2, options.clone()).finish();
            for result in [options.repair(text), all, parser.finish(), live, call.recovery] {
                assert_eq!(result.is_ok(), plain.status() >= *least, "{text} {least}");
                assert!(result.as_ref().err().is_none_or(|e| e.kind() == ErrorKind::Status));
                assert_eq!(result.as_ref().map_or_else(|e| e.recovery(), Some), Some(&plain));
            }
            let mut events = Events::with_options(options);
            events.feed(text, |_, _| {}).unwrap();
            assert_eq!(events.finish(|_, _| {}).is_ok(), plain.status() >= *least);
        }
    }
}

#[test]
fn a_long_live_text_doubts_only_the_container_that_is_undecided() {
    let text = format!(r#"{{"long":"{}","inner":{{"city": "Oslo, "days": 2}}"#, "x".repeat(20_000));
    let live = live_of(&text, 50, Options::new());
    assert!(live.is_complete("/long") && !live.is_complete("/inner/city"));
}

#[test]
fn a_certain_repair_can_be_shown_at_every_byte() {
    let fenced =
        "Sure, [1] says so.\n```json\n{\"a\": [1, 2,], // why\n b: None}\n```\nThat is all.";
    for text in ["{'a': 'x', 'b': [1, {'c': True}]}", "<tool_call>{a: 1}</tool_call>", fenced] {
        let mut live = Live::new();
        for (at, byte) in text.bytes().enumerate() {
            live.feed([byte]).unwrap();
            let is_answer = live.value().is_object();
            assert!(!is_answer || live.deserialize::<Value>().is_ok(), "{}", &text[..=at]);
        }
        assert!(live.is_complete("") && live.is_complete("/a"), "{text}");
    }
}

#[test]
fn a_guess_early_in_a_long_live_text_spares_the_values_after_it() {
    let rows = r#"{"n":1},"#.repeat(5000);
    let live = live_of(&format!(r#"{{"a":len("abc"),"rows":[{rows}{{"n":"#), 64, Options::new());
    assert!(live.is_complete("/rows/0") && live.is_complete("/rows/4999/n"));
    assert!(!live.is_complete("/a") && !live.is_complete("/rows/5000"));
}

#[test]
fn a_quote_before_a_blank_may_end_an_element_that_lacks_its_comma() {
    for text in [r#"["(" ")"]"#, r#"["f((" true ")a"]"#, "[\"f((\"\t1\t\")a\"]"] {
        assert_eq!(json_suture::repair(text).unwrap().status(), Status::Guessed, "{text}");
    }
    assert_eq!(json_suture::repair(r#"{"a":"split(" ")"}"#).unwrap().status(), Status::Repaired);
}

#[test]
fn a_long_live_text_is_doubted_for_a_repeated_key_and_for_what_follows_it() {
    let start = format!("{{'to':'ada','pad':'{}','n':1", "x".repeat(5000));
    let prose = "And so on. ".repeat(100);
    for (rest, is_complete) in [
        (",'m':2,".into(), true),
        (",'to':'bo','m':2,".into(), false),
        (format!("}}\n{prose}"), true),
        (format!("}}{}", "\n".repeat(100)), true),
        (format!(",'to':'bo'}}\n{prose}"), false),
        (format!("}}\n{prose}\"}} {prose}"), false),
        (format!("}}\n{prose}\n{{\"to\":1}}\n{prose}"), false),
    ] {
        let text = format!("{start}{rest}");
        for size in [3, text.len()] {
            let mut live = Live::new();
            for chunk in text.as_bytes().chunks(size) {
                live.feed(chunk).unwrap();
                // This makes the recovery that a later answer must not rely on.
                live.is_complete("/to");
            }
            assert_eq!(live.is_complete("/to"), is_complete, "{size} {rest}");
        }
    }
}
