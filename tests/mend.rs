//! Sloppy input with known answers.

use json_suture::stream::Events;
use json_suture::{ErrorKind, Family, Options, Parser, RepairKind, Schema, Status, repair};
use serde_json::Value;

fn syntax_kinds() -> impl Iterator<Item = RepairKind> {
    RepairKind::ALL.iter().copied().filter(|kind| kind.family() != Family::Coercion)
}

fn example(kind: RepairKind) -> Vec<u8> {
    std::fs::read(format!("{}/corpus/repairs/{kind}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn value_of(recovery: &json_suture::Recovery) -> Value {
    serde_json::from_str(recovery.json()).unwrap()
}

fn cases(lines: &str) -> impl Iterator<Item = Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap())
}

#[test]
fn each_kind_has_a_snapshot_and_a_row_in_the_docs() {
    for kind in syntax_kinds() {
        let recovery = repair(example(kind)).unwrap();
        assert!(recovery.repairs().iter().any(|repair| repair.kind == kind), "{kind}");
        insta::with_settings!({snapshot_path => "../corpus/repairs", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(kind.as_str(), recovery.report());
        });
        let start = format!("| {} | `{kind}` |", kind.family());
        let row = include_str!("../docs/repairs.md").lines().find(|row| row.starts_with(&start));
        let end = format!("| `{}` | {} |", recovery.compact(), recovery.status());
        assert!(row.is_some_and(|row| row.ends_with(&end)), "{row:?} should end in {end}");
    }
}

#[test]
fn each_family_can_be_switched_off() {
    // A doubt changes no text, so there is nothing in it to refuse.
    for kind in syntax_kinds().filter(|kind| *kind != RepairKind::DoubtfulEnd) {
        let input = example(kind);
        for options in [Options::new().strict(true), Options::new().refuse(kind.family(), true)] {
            assert_eq!(options.repair(&input).unwrap_err().kind(), ErrorKind::Syntax, "{kind}");
        }
    }
    let only_quotes = Options::new().strict(true).refuse(Family::Quotes, false);
    assert_eq!(only_quotes.repair("{'a':1}").unwrap().json(), r#"{"a":1}"#);
    let error = only_quotes.repair("{'a':1,}").unwrap_err();
    assert_eq!(
        error.to_string(),
        "structure repairs are off, but `trailing_comma` is needed at byte 6"
    );
}

#[test]
fn sloppy_texts() {
    for case in cases(include_str!("../corpus/sloppy.jsonl")) {
        let result = repair(case["text"].as_str().unwrap()).ok();
        let status = result.as_ref().map_or("failed", |recovery| recovery.status().as_str());
        let value = result.map(|recovery| recovery.json().parse::<Value>().unwrap());
        assert_eq!(
            (status, value.as_ref()),
            (case["status"].as_str().unwrap(), case.get("value")),
            "{case}"
        );
    }
}

#[test]
fn a_string_that_may_have_gone_on_is_named() {
    for case in cases(include_str!("../corpus/sloppy.jsonl")) {
        let Some(path) = case["doubts"].as_str() else { continue };
        let recovery = repair(case["text"].as_str().unwrap()).unwrap();
        let guessed = recovery.repairs().iter().any(|repair| repair.guess && repair.path == path);
        assert!(guessed, "{case} gave {recovery:?}");
    }
}

#[test]
fn the_examples_of_readings_in_the_docs_have_their_status() {
    let page = include_str!("../docs/repairs.md");
    let part = &page[page.find("## Quotes and").unwrap()..page.find("## Finding").unwrap()];
    let rows: Vec<_> = part.lines().filter_map(|row| row.strip_prefix("| `")).collect();
    assert_eq!(rows.len(), 7);
    for row in rows {
        let (example, rest) = row.split_once("` | ").unwrap();
        let input = if example.starts_with('{') { example.into() } else { format!("[{example}]") };
        let recovery = repair(input).unwrap();
        assert!(row.ends_with(&format!("| {} |", recovery.status())), "{row}");
        if let Some(text) = value_of(&recovery)[0].as_str() {
            assert!(rest.starts_with(&format!("`{text}`")), "{row}");
        }
    }
}

#[test]
fn texts_from_bug_reports() {
    let documents =
        cases(include_str!("../corpus/reports.jsonl")).filter(|case| case["mode"] == "document");
    for case in documents.filter(|case| case["input"] != "") {
        let recovery = repair(case["input"].as_str().unwrap()).unwrap();
        assert_eq!(recovery.json().parse::<Value>().unwrap(), case["expect"], "{}", case["id"]);
    }
}

#[test]
fn every_prefix_of_every_example_gives_the_same_byte_by_byte() {
    let sloppy = cases(include_str!("../corpus/sloppy.jsonl"))
        .map(|case| case["text"].as_str().unwrap().into());
    for input in sloppy.chain(syntax_kinds().map(example)) {
        let mut parser = Parser::new();
        for end in 1..=input.len() {
            parser.feed(&input[end - 1..end]).unwrap();
            let whole = repair(&input[..end]);
            assert_eq!(parser.recovery(), whole, "{}", String::from_utf8_lossy(&input[..end]));
            if let Ok(recovery) = whole {
                assert_eq!(
                    repair(recovery.json()).unwrap().status(),
                    Status::Intact,
                    "{recovery:?}"
                );
            }
        }
    }
}

/// A notice is taken back after its bracket was read, which leaves the parser in states of its own.
#[test]
fn a_notice_is_never_whole_whatever_stands_around_it() {
    let before = ["[[", "[[1,", "[[\"x\", ", "{\"a\":[\"é\",\n", "{\"a\":(1,", "{\"a\":", "[[[],"];
    let notices =
        ["[truncated]", "[ truncated ]", "[Object]", "<2 omitted>", "[omitted],[omitted]"];
    let after = ["", "}", "]", ")", ",", ";", ":", " 1", "\"", "/**/", "```", "..."];
    for start in before.iter().flat_map(|before| notices.map(|notice| [before, notice].concat())) {
        for text in after.iter().flat_map(|next| after.map(|last| [&start, *next, last].concat())) {
            let mut parser = Parser::new();
            let streamed = text.bytes().try_for_each(|byte| parser.feed([byte]).map(drop));
            let whole = repair(&text);
            assert_eq!(streamed.and_then(|()| parser.finish()), whole, "{text}");
            assert!(!whole.is_ok_and(|recovery| recovery.status() >= Status::Repaired), "{text}");
        }
    }
}

#[test]
fn repairs_have_their_offset_path_and_text() {
    let input = "Sure:\n{'a': [1, /* two */ None,], b: {\"c\": 'x' \"d\": NaN}}";
    let recovery = repair(input).unwrap();
    let repairs = recovery.repairs().iter();
    let got: Vec<_> = repairs
        .map(|one| (one.kind.as_str(), &input[one.offset..][..3], &*one.path, one.text.as_deref()))
        .collect();
    assert_eq!(
        got,
        [
            ("prose", "Sur", "", Some("Sure:")),
            ("single_quotes", "'a'", "/a", None),
            ("comment", "/* ", "/a", Some("/* two */")),
            ("foreign_literal", "Non", "/a/1", Some("None")),
            ("trailing_comma", ",],", "/a", None),
            ("unquoted_key", "b: ", "/b", None),
            ("single_quotes", "'x'", "/b/c", None),
            ("missing_comma", "\"d\"", "/b", None),
            ("not_finite", "NaN", "/b/d", Some("NaN")),
        ]
    );
    assert_eq!(recovery.unknown()[0].path, "/b/d");
    assert_eq!(recovery.completion(), None);
}

#[test]
fn a_report_counts_what_it_does_not_list() {
    let recovery = repair(format!("[{}]", "NaN ".repeat(250))).unwrap();
    assert_eq!((recovery.unknown().len(), recovery.repairs().len()), (100, 100));
    assert_eq!((recovery.counts().unknown, recovery.counts().repairs), (250, 499));
    let note = repair(format!("[{}1 2]", "True,".repeat(150))).unwrap().to_string();
    assert_eq!(note, "repaired: 151 repairs (foreign_literal, ...)");
    // A guess shows in the status even when its entry is not listed.
    assert_eq!(repair(format!("[{}007]", "'a',".repeat(200))).unwrap().status(), Status::Guessed);
}

#[test]
fn several_values() {
    let input = "{} then {'a':1}\n{\"b\":2}{\"a\": 1} [3";
    let recovery = repair(input).unwrap();
    assert_eq!((recovery.json(), recovery.status()), (r#"{"a":1}"#, Status::Guessed));
    assert_eq!(recovery.others(), [r#"{"b":2}"#, "[]"]);

    let schema = Schema::parse(r#"{"properties":{"b":{"type":"integer"}}}"#).unwrap();
    let guided = Options::new().schema(schema);
    assert_eq!(guided.repair(input).unwrap().json(), r#"{"b":2}"#);
    assert_eq!(guided.repair(r#"{"b":"x"} or {"b":1}"#).unwrap().json(), r#"{"b":1}"#);

    let values = Options::new().strict(true).repair_all("{\"a\":1}\n{\"a\":1} 7 [3").unwrap();
    let got: Vec<_> = values.iter().map(|value| (value.json(), value.status())).collect();
    let intact = (r#"{"a":1}"#, Status::Intact);
    assert_eq!(got, [intact, intact, ("7", Status::Intact), ("[]", Status::Partial)]);

    let values = Options::new().repair_all("[1] 2 [3]").unwrap();
    assert_eq!(values.iter().map(|value| value.json()).collect::<Vec<_>>(), ["[1]", "2", "[3]"]);
}

#[test]
fn files_as_saved() {
    let text = "{\r\n  \"name\": \"Zoë 🎉\"\r\n}\r\n";
    let wide = |bom: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        [bom, text].concat().encode_utf16().flat_map(bytes).collect()
    };
    let saved = [
        format!("\u{feff}{text}").into_bytes(),
        wide("\u{feff}", u16::to_le_bytes),
        wide("\u{feff}", u16::to_be_bytes),
    ];
    for unmarked in [wide("", u16::to_le_bytes), wide("", u16::to_be_bytes)] {
        assert!(repair(unmarked).unwrap_err().to_string().contains("without a byte order mark"));
    }
    for bytes in saved {
        let recovery = Options::new().ignore_final_newline(true).repair(&bytes).unwrap();
        assert_eq!(
            (&*recovery.compact(), recovery.status()),
            (r#"{"name":"Zoë 🎉"}"#, Status::Repaired)
        );
        let cut = repair(&bytes[..bytes.len() * 2 / 3 - 1]).unwrap();
        assert_eq!((&*cut.compact(), cut.status()), (r#"{"name":null}"#, Status::Partial));
    }
    let recovery = repair(b"{\x93price\x94:\xa0\"\x805 caf\xe9\"}").unwrap();
    assert_eq!((recovery.json(), recovery.status()), (r#"{"price":"€5 café"}"#, Status::Guessed));
    let last = recovery.repairs().last().unwrap();
    assert_eq!((last.offset, &*last.path, last.text.as_deref()), (17, "/price", Some(r"\xe9")));
}

#[test]
fn long_tokens_and_gaps_are_past_the_lookahead_but_not_lost() {
    let long = "x".repeat(5000);
    let space = " ".repeat(5000);
    for (input, wanted) in [
        (
            format!("{{'a': '{long}'{space}, b: {long}}}"),
            format!(r#"{{"a":"{long}","b":"{long}"}}"#),
        ),
        (
            format!(r#"{{"a": "{long} "q" {long}",{space}}}"#),
            format!(r#"{{"a":"{long} \"q\" {long}"}}"#),
        ),
        (format!("{long} [1, /* {long} */ 2] {long}"), "[1,2]".into()),
    ] {
        let recovery = repair(&input).unwrap();
        assert_eq!(recovery.compact(), wanted);
        let mut parser = Parser::new();
        input.as_bytes().chunks(7).try_for_each(|chunk| parser.feed(chunk)).unwrap();
        assert_eq!(parser.finish().unwrap(), recovery);
    }
}

fn guessed_paths(input: &str) -> Vec<(RepairKind, String)> {
    let recovery = repair(input).unwrap();
    let guesses = recovery.repairs().iter().filter(|repair| repair.guess);
    guesses.map(|repair| (repair.kind, repair.path.clone())).collect()
}

fn status_of_events(input: &str, size: usize) -> Status {
    let mut events = Events::new();
    input.as_bytes().chunks(size).for_each(|chunk| events.feed(chunk, |_, _| {}).unwrap());
    events.finish(|_, _| {}).unwrap()
}

#[test]
fn a_whole_string_chooses_its_escapes_however_long_it_is() {
    for len in [10, 5000, 60_000, 200_000] {
        let code = format!("s = '\\n' # {}\nprint(s)", "x".repeat(len));
        let input = format!(r#"{{"code":"{code}"}}"#);
        assert_eq!(value_of(&repair(&input).unwrap())["code"], *code, "{len}");
        assert!(guessed_paths(&input).contains(&(RepairKind::InvalidEscape, "/code".into())));
        assert_eq!(status_of_events(&input, 1000), Status::Guessed, "{len}");

        let input = format!("{{\"text\":\"say \\\"hi\\\"\n{}\"}}", "x".repeat(len));
        assert_eq!(repair(&input).unwrap().status(), Status::Repaired, "{len}");
        let held = if len < 65_536 { Status::Repaired } else { Status::Guessed };
        assert_eq!([7, usize::MAX].map(|size| status_of_events(&input, size)), [held; 2], "{len}");
    }
}

#[test]
fn a_string_that_touches_the_next_is_a_guess_however_long_it_is() {
    for lines in [1, 500] {
        let input = format!(r#"["{}s = x""\nrun()"]"#, r"a = 1\n".repeat(lines));
        assert!(guessed_paths(&input).iter().any(|(_, path)| path == "/0"), "{lines} lines");
    }
}

#[test]
fn an_element_in_mismatched_quotes_is_not_swallowed_by_an_open_quotation() {
    let recovery = repair(r#"["\"a",“north"]"#).unwrap();
    assert_eq!((recovery.status(), recovery.json()), (Status::Guessed, r#"["\"a","north"]"#));
}

#[test]
fn a_comma_keeps_its_offset_when_the_number_after_it_is_taken_back() {
    let recovery = repair("{a: 1, b: [15, 2....=]}").unwrap();
    let commas = recovery.repairs().iter().filter(|one| one.kind == RepairKind::TrailingComma);
    assert_eq!(commas.map(|one| one.offset).collect::<Vec<_>>(), [13]);
}

#[test]
fn a_fenced_reply_gives_the_same_at_once_as_in_chunks() {
    let sides = ["", "Here it is:\n", "None\n", "Use f(\n", "a \"b\"\n", "Déjà vu. \n\n", " Ok\n"];
    let values = [r#"{"a": [1, "```"]}"#, r#"{"a": 1, "a": 2}"#, "[1,]", "[1", "7", " []\n"];
    for (before, after) in sides.iter().flat_map(|one| sides.map(|other| (one, other))) {
        for (value, language) in
            values.iter().flat_map(|one| [(one, "json"), (one, ""), (one, "js")])
        {
            let text = format!("{before}```{language}\n{value}\n```\n{after}");
            let mut parser = Parser::new();
            let chunked = parser.feed(&text).and_then(|()| parser.finish());
            assert_eq!(
                chunked.map(|one| one.report()),
                repair(&text).map(|one| one.report()),
                "{text}"
            );
        }
    }
}

#[test]
fn a_quote_in_the_prose_after_unescaped_quotes_may_end_the_last_string() {
    let value = r#"{"c": "say "hi" now"}"#;
    assert_eq!(guessed_paths(&format!("{value}\nThat is all.")), []);
    let far = format!("{value}\n{}echo \"x\" ", "A remark.\n".repeat(200));
    assert!(guessed_paths(&far).contains(&(RepairKind::DoubtfulEnd, "/c".into())));
}

#[test]
fn prose_after_an_odd_number_of_unescaped_quotes_may_be_more_of_the_string() {
    let text = |line| format!("{{\"sh\":\"a \\\"x\\\"\\n{line}\"\n}}\n\n# The rest of the scri");
    let odd = guessed_paths(&text(r#"say "hi\" to all"#));
    assert_eq!(odd[0], (RepairKind::DoubtfulEnd, "/sh".into()));
    assert_eq!(guessed_paths(&text(r#"say "hi" to all"#)), []);
}

#[test]
fn a_string_that_only_a_repair_and_a_cut_follow_is_in_doubt() {
    for cut in [r#"["run", "  \"\""\n "#, r#"["run", "x"; "#, r#"["run", "\"\"", re.VERB"#] {
        assert!(guessed_paths(cut).contains(&(RepairKind::DoubtfulEnd, "/1".into())), "{cut}");
    }
    assert_eq!(guessed_paths(r#"["run", "x"; 1, "#), []);
}

#[test]
fn an_element_that_lacks_a_quote_may_be_the_end_of_the_one_before() {
    let guesses = guessed_paths(r#"{"argv": ["-c", "[a]:[b]","], "check": true}"#);
    assert!(guesses.contains(&(RepairKind::DoubtfulEnd, "/argv/1".into())), "{guesses:?}");
}

#[test]
fn an_escaped_quote_in_a_quotation_with_no_end_may_have_been_pasted() {
    let pasted = r#"{"rs":"f(\n  "bad \"1\" at 2\n\n\t\": \\n  x\"\n)"}"#;
    assert_eq!(guessed_paths(pasted), [(RepairKind::InnerQuote, "/rs".into())]);
}

#[test]
fn a_repeated_key_is_found_at_any_distance_and_in_each_object() {
    let others: String = (0..500).map(|n| format!(r#""k{n}":{{"id":{n}}},"#)).collect();
    let input = format!(r#"[{{"id":1,{others}"id":2}},{{"a":1}},{{"b":1,"\u0062":2}},]"#);
    let paths = ["/0", "/2"].map(|path| (RepairKind::DuplicateKey, path.to_owned()));
    assert_eq!(guessed_paths(&input), paths);
    assert_eq!(status_of_events(&input, 100), Status::Guessed);
    assert_eq!(repair(format!("{{{others}}}")).unwrap().status(), Status::Repaired);
    assert_eq!(guessed_paths("{'a': 1, 'a': 2, 'b"), [(RepairKind::DuplicateKey, String::new())]);
}

#[test]
fn a_last_quote_closes_a_string_with_inner_ones_only_if_the_producer_ended() {
    let input = "{\"cmd\":\"echo \"hi\" twice\"\n";
    assert_eq!(repair(input).unwrap().compact(), r#"{"cmd":null}"#);
    let ended = Options::new().ended(true).repair(input).unwrap();
    assert_eq!(ended.compact(), r#"{"cmd":"echo \"hi\" twice"}"#);
}

#[test]
fn an_object_with_a_long_first_key_is_found_in_prose() {
    let object = format!(r#"{{"{}":1}}"#, "k".repeat(3000));
    assert_eq!(repair(format!("Here: {object}")).unwrap().json(), object);
}

/// So much damage uses up what the searches may spend, which must not depend on the chunks either.
#[test]
fn dense_damage_gives_the_same_in_any_chunking() {
    let content = "\"k\": \"v\",\n".repeat(1500);
    let input = format!(r#"{{"content":"{content}","n":1}}"#);
    let whole = repair(&input).unwrap();
    assert_eq!(value_of(&whole)["content"], *content);
    let mut parser = Parser::new();
    input.as_bytes().chunks(701).try_for_each(|chunk| parser.feed(chunk)).unwrap();
    assert_eq!(parser.finish().unwrap(), whole);
}

#[test]
fn limits_hold_for_sloppy_input() {
    for opener in ["(1,", "{a:", "['x',"] {
        let error =
            repair(format!("[{}", opener.repeat(100_000))).map(|recovery| recovery.json().len());
        assert_eq!(error.map_err(|error| error.kind()), Err(ErrorKind::Depth), "{opener}");
    }
}
