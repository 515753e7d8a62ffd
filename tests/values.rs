//! Whole rows, complete paths, coercion and `Serialize`.

mod common;

use common::{child_path, documents, schemas, seeded};
use json_suture::{Cut, Live, Options, Parser, Recovery, RepairKind, Schema, Status, repair};
use proptest::prelude::*;
use serde_json::{Value, json};

fn with_schema(schema: &Value) -> Options {
    Options::new().schema(Schema::from_value(schema).unwrap())
}

/// The pointer of every value in `value`.
fn paths(value: &Value, own: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, child)| (at.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, child)| paths(child, child_path(&own, &key)));
    below.chain([own.clone()]).collect()
}

mod whole_rows {
    use super::*;

    /// Every element of every array is the original's.
    fn assert_whole_rows(found: &Value, original: &Value, recovery: &Recovery) {
        match found {
            Value::Array(rows) => {
                assert_eq!(rows[..], original.as_array().unwrap()[..rows.len()], "{recovery:?}")
            }
            Value::Object(members) => members
                .iter()
                .for_each(|(key, member)| assert_whole_rows(member, &original[key], recovery)),
            _ => {}
        }
    }

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn no_element_differs_from_the_original((document, schema) in schemas::with_document()) {
            let original = document.value();
            for options in [Options::new(), with_schema(&schema)] {
                let options = options.cut(Cut::Item);
                for end in document.cuts() {
                    let input = &document.text.as_bytes()[..end];
                    let recovery = options.repair(input).unwrap();
                    let found = recovery.to_value().unwrap();
                    assert_whole_rows(&found, &original, &recovery);
                    prop_assert!(!recovery.status().is_whole() || found == original, "{:?}", recovery);
                    let edit = recovery.completion().unwrap();
                    let edited = [&input[..edit.keep], edit.append.as_bytes()].concat();
                    prop_assert_eq!(edited, recovery.json().as_bytes());
                }
            }
        }
    }

    #[test]
    fn every_whole_row_stays_and_the_cut_one_is_reported() {
        let rows = [r#"{"n":1,"tags":["a\"]"]}"#, "[[2],3]", r#""é\n""#, "true", "{}"];
        let mut text = String::from(r#"{"done":[0],"rows": ["#);
        for (index, row) in rows.into_iter().enumerate() {
            for end in (1..row.len()).filter(|end| row.is_char_boundary(*end)) {
                let recovery =
                    Options::new().cut(Cut::Item).repair(text.clone() + &row[..end]).unwrap();
                let expected = format!(r#"{{"done":[0],"rows":[{}]}}"#, rows[..index].join(","));
                assert_eq!((recovery.compact(), recovery.status()), (expected, Status::Partial));
                let [unknown] = recovery.unknown() else { panic!("{recovery:?}") };
                assert_eq!(unknown.path, format!("/rows/{index}"));
            }
            text += &format!("{row}, ");
        }
        let recovery = Options::new().cut(Cut::Item).repair(r#"[1, {"a":"\n", "b"#).unwrap();
        assert_eq!(recovery.unknown()[0].raw.as_deref(), Some(r#"{"a":"\n", "b"#));
    }

    #[cfg(feature = "logs")]
    #[test]
    fn a_log_record_has_whole_rows_too() {
        use json_suture::logs::LogOptions;

        let options = LogOptions::with_options(Options::new().cut(Cut::Item)).mark(false);
        let mut out = Vec::new();
        options.run(&b"{\"a\":[{\"n\":1},{\"n\":2,\n{\"b\":1}\n"[..], &mut out).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), "{\"a\":[{\"n\":1}]}\n{\"b\":1}\n");
    }

    #[test]
    fn with_other_damage_and_options() {
        let item = || Options::new().cut(Cut::Item);
        for (options, input, expected) in [
            (item(), r#"{"a":1,"b":"x"#, r#"{"a":1,"b":null}"#),
            (item(), "```json\n[{a: 1,}, {a: NaN, b: [tru", r#"[{"a":1}]"#),
            (item().ended(true), r#"[{"a":1},{"a":2"#, r#"[{"a":1},{"a":2}]"#),
            (item().ended(true), r#"[{"a":1},{"a":"x"#, r#"[{"a":1}]"#),
            (item().ended(true), r#"[{"a":1},{"a":2,"#, r#"[{"a":1}]"#),
        ] {
            assert_eq!(options.repair(input).unwrap().compact(), expected);
            let mut parser = Parser::with_options(options.clone());
            input.bytes().for_each(|byte| parser.feed([byte]).unwrap());
            assert_eq!(parser.finish(), options.repair(input));
        }
    }
}

mod complete_paths {
    use super::*;

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn a_recovery_answers_as_a_live_value_does(document in documents::portable()) {
            let all = paths(&document.value(), String::new());
            for end in document.cuts().chain([document.end]) {
                let mut live = Live::new();
                live.feed(&document.text.as_bytes()[..end]).unwrap();
                for cut in Cut::ALL {
                    let recovery = Options::new().cut(*cut).repair(&document.text.as_bytes()[..end]).unwrap();
                    let kept = recovery.to_value().unwrap();
                    for path in &all {
                        let expected = live.is_complete(path) && kept.pointer(path).is_some();
                        prop_assert_eq!(recovery.is_complete(path), expected, "{} {:?}", path, recovery);
                    }
                }
            }
        }
    }

    #[test]
    fn what_mending_lost_is_not_complete() {
        let recovery = repair("{a: [1, ...], b: {c: NaN, d: 1}, e: null,}").unwrap();
        for (path, expected) in [
            ("", false),
            ("/a", false),
            ("/a/0", true),
            ("/b", false),
            ("/b/c", false),
            ("/b/d", true),
            ("/e", true),
            ("/f", false),
            ("e", false),
            ("/a/00", false),
        ] {
            assert_eq!(recovery.is_complete(path), expected, "{path}");
        }
        assert!(Options::new().ended(true).repair(r#"{"a":[1"#).unwrap().is_complete(""));
    }

    #[test]
    fn paths_past_the_reports_limit_are_not_taken_for_complete() {
        let recovery = repair("[1,".repeat(150)).unwrap();
        let deepest = "/1".repeat(149);
        assert!(!recovery.is_complete(&deepest) && recovery.is_complete(&(deepest + "/0")));
        let recovery = repair(format!("[{}[7]]", "[NaN],".repeat(150))).unwrap();
        assert!(!recovery.is_complete("/149") && !recovery.is_complete("/149/0"));
        assert!(recovery.is_complete("/150"));
    }
}

mod coercion {
    use super::*;

    /// The value of a member with this schema, and the status.
    fn coerced(schema: Value, member: &str) -> (String, Status) {
        let options = with_schema(&json!({"properties": {"a": schema}})).coerce(true);
        let recovery = options.repair(format!(r#"{{"a":{member}}}"#)).unwrap();
        let json = recovery.json();
        (json[5..json.len() - 1].into(), recovery.status())
    }

    fn of(kind: &str) -> Value {
        json!({"type": kind})
    }

    fn list(items: Value) -> Value {
        json!({"type": "array", "items": items})
    }

    #[test]
    fn one_reading_that_loses_nothing_is_a_repair() {
        let point = json!({"type": "object", "properties": {"x": of("integer")}});
        let optional = json!({"anyOf": [of("integer"), of("null")]});
        for (schema, given, expected) in [
            (of("integer"), r#""-42""#, "-42"),
            (
                of("integer"),
                r#""123456789012345678901234567890""#,
                "123456789012345678901234567890",
            ),
            (of("number"), r#""1.50""#, "1.50"),
            (of("boolean"), r#""true""#, "true"),
            (of("boolean"), r#""False""#, "false"),
            (of("string"), "1.50", r#""1.50""#),
            (optional.clone(), r#""7""#, "7"),
            (optional, r#""null""#, "null"),
            (json!({"enum": ["EUR", "ÖRE"]}), r#""\u00f6re""#, r#""ÖRE""#),
            (json!({"enum": [1, 2]}), r#""2""#, "2"),
            (list(of("string")), r#"" [\"a\"]\n""#, r#"["a"]"#),
            (list(of("integer")), r#"[1, "2"]"#, "[1, 2]"),
            (list(point), r#""[\"{\\\"x\\\":\\\"1\\\"}\"]""#, r#"[{"x":1}]"#),
        ] {
            assert_eq!(coerced(schema, given), (expected.into(), Status::Repaired));
        }
    }

    #[test]
    fn a_list_put_on_or_taken_off_is_a_guess() {
        let point =
            json!({"type": "object", "properties": {"x": list(of("integer"))}, "required": ["x"]});
        for (schema, given, expected) in [
            (list(of("string")), r#""a""#, r#"["a"]"#),
            (list(of("integer")), r#""1""#, "[1]"),
            (of("integer"), "[1]", "1"),
            (list(point.clone()), r#"{"x":["1"]}"#, r#"[{"x":[1]}]"#),
            (point, r#""{\"x\":1}""#, r#"{"x":[1]}"#),
        ] {
            assert_eq!(coerced(schema, given), (expected.into(), Status::Guessed));
        }
    }

    #[test]
    fn anything_else_is_left_alone() {
        let strings = || list(of("string"));
        for (schema, given) in [
            (of("integer"), r#""4.5""#),
            (of("integer"), r#""9007199254740993.5""#),
            (of("integer"), r#""1e-400""#),
            (of("integer"), r#""007""#),
            (of("integer"), r#"" 7""#),
            (of("integer"), r#""""#),
            (of("integer"), "[1,2]"),
            (of("integer"), "true"),
            (of("number"), r#""1,000""#),
            (of("number"), r#""NaN""#),
            (of("boolean"), r#""yes""#),
            (of("boolean"), "1"),
            (of("string"), "null"),
            (of("string"), r#"{"b":1}"#),
            (json!({"type": "integer", "maximum": 9}), r#""10""#),
            (json!({"type": ["integer", "string"]}), r#""1""#),
            (json!({"enum": ["MB", "Mb"]}), r#""mb""#),
            (json!({"enum": [true, "true"]}), r#""TRUE""#),
            (json!({"anyOf": [strings(), list(of("integer"))]}), r#"["1",2]"#),
            (strings(), "null"),
            (strings(), r#""[\"a\", \"b""#),
            (strings(), r#""[\"\ud800\"]""#),
            (json!({"type": "array", "minItems": 2}), "1"),
            (list(json!({"type": "object", "required": ["x"]})), r#"{"rows":[]}"#),
        ] {
            assert_eq!(coerced(schema, given), (given.into(), Status::Intact));
        }
    }

    #[test]
    fn a_unions_tag_chooses_the_branch() {
        let branch = |tag, kind| json!({"properties": {"v": of(kind), "tag": {"const": tag}}});
        let union = || json!({"oneOf": [branch("n", "integer"), branch("s", "string")]});
        assert_eq!(coerced(union(), r#"{"v":"1","tag":"n"}"#).0, r#"{"v":1,"tag":"n"}"#);
        assert_eq!(coerced(union(), r#"{"v":1,"tag":"S"}"#).0, r#"{"v":"1","tag":"s"}"#);
        assert_eq!(coerced(union(), r#"{"v":"1","tag":"s"}"#).1, Status::Intact);
    }

    fn order() -> Options {
        let members = json!({"n": of("integer"), "a/b": list(of("integer")), "zip": of("string")});
        with_schema(
            &json!({"name": "order", "parameters": {"type": "object", "properties": members}}),
        )
        .coerce(true)
    }

    #[test]
    fn each_is_reported_with_its_original_text() {
        let input = r#"Sure: {"name":"order","arguments":{"n":"1","a/b":[2,"3"]}}"#;
        let recovery = order().repair(input).unwrap();
        let coerced = recovery.repairs().iter().filter(|repair| repair.kind == RepairKind::Coerced);
        let found: Vec<_> =
            coerced.map(|one| (&*one.path, one.text.as_deref().unwrap(), one.offset)).collect();
        let at = |text| input.find(text).unwrap();
        assert_eq!(
            found,
            [("/arguments/n", "\"1\"", at("\"1\"")), ("/arguments/a~1b/1", "\"3\"", at("\"3\""))]
        );
        assert_eq!(order().coerce(false).repair(r#"{"n":"1"}"#).unwrap().status(), Status::Intact);
        assert_eq!(order().strict(true).repair(r#"{"n":"1"}"#).unwrap().json(), r#"{"n":1}"#);
    }

    #[test]
    fn a_cut_or_respelled_value_is_not_made_to_look_whole() {
        let recovery = order().cut(Cut::Keep).repair(r#"{"zip":123,"n":"12"#).unwrap();
        assert_eq!(recovery.json(), r#"{"zip":"123","n":"12"}"#);
        assert_eq!((&*recovery.unknown()[0].path, recovery.completion()), ("/n", None));
        assert!(recovery.is_complete("/zip") && !recovery.is_complete("/n"));
        assert_eq!(order().repair(r#"{"n":[1,"#).unwrap().json(), r#"{"n":[1]}"#);
        // The plus of a phone number is gone by then.
        assert_eq!(order().repair(r#"{"zip":+4712}"#).unwrap().status(), Status::Guessed);
    }

    #[test]
    fn every_value_and_proposal_is_converted_unless_that_is_refused() {
        let all = order().repair_all(r#"{"n":"1"} {"n":"2"}"#).unwrap();
        assert_eq!(
            all.iter().map(Recovery::json).collect::<Vec<_>>(),
            [r#"{"n":1}"#, r#"{"n":2}"#]
        );
        let schema = json!({"properties": {"n": of("integer"), "e": {"enum": ["on", "off"]}}});
        let cut =
            with_schema(&schema).coerce(true).proposals(1).repair(r#"{"n":"1","e":"o"#).unwrap();
        assert_eq!(cut.proposals(), [r#"{"n":1,"e":"on"}"#]);
        assert!(
            order().refuse(json_suture::Family::Coercion, true).repair(r#"{"n":"1"}"#).is_err()
        );
    }

    #[test]
    fn nesting_stays_within_the_limit() {
        let options = with_schema(&json!({"type": "array", "items": {"$ref": "#"}})).coerce(true);
        assert_eq!(options.clone().max_depth(3).repair(r#"["[[]]"]"#).unwrap().json(), "[[[]]]");
        assert_eq!(
            options.clone().max_depth(2).repair(r#"["[[]]"]"#).unwrap().status(),
            Status::Intact
        );
        let deep = format!(r#"{}"[]"{}"#, "[".repeat(50_000), "]".repeat(50_000));
        let recovery = options.max_depth(usize::MAX).repair(deep).unwrap();
        assert_eq!(recovery.json(), "[".repeat(50_001) + &"]".repeat(50_001));
    }

    #[test]
    fn a_live_value_does_not_abort_what_coercion_mends() {
        let mut live = Live::with_options(order());
        live.feed(r#"{"n":"1"}"#).unwrap();
        assert_eq!(live.violation(), None);
        assert_eq!(live.finish().unwrap().json(), r#"{"n":1}"#);
    }

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn a_valid_document_and_its_cuts_are_never_changed((document, schema) in schemas::with_document()) {
            let plain = with_schema(&schema);
            for end in document.cuts().step_by(3).chain([document.end]) {
                let input = &document.text.as_bytes()[..end];
                prop_assert_eq!(plain.clone().coerce(true).repair(input), plain.repair(input));
            }
        }

        #[test]
        fn another_documents_schema_still_gives_json((_, schema) in schemas::with_document(), other in documents::any_valid()) {
            for end in other.cuts().step_by(5).chain([other.text.len()]) {
                if let Ok(recovery) = with_schema(&schema).coerce(true).repair(&other.text.as_bytes()[..end]) {
                    prop_assert!(common::is_json(recovery.json()) && common::is_json(&recovery.report()));
                }
            }
        }
    }

    #[cfg(feature = "check")]
    #[test]
    fn the_gate_passes_a_repair_and_never_a_guess() {
        use json_suture::check::{Checker, DefectKind};
        use json_suture::recover::{Decision, Recoverer, Request};

        let checker = Checker::with_options(order()).unwrap();
        let decide = |call: &str| Recoverer::new(checker.clone()).decide(Request::new(call));
        let quoted = |arguments: &str| json!({"name": "order", "arguments": arguments}).to_string();
        for call in
            [r#"{"n":"42"}"#.into(), quoted(r#"{"n":"42"}"#), json!(r#"{"n":"42"}"#).to_string()]
        {
            let (checked, outcome) = (checker.check(&call), decide(&call));
            assert!(checked.passed(), "{}", checked.report());
            assert!(checked.report().ends_with(r#""arguments":{"n":42}}"#), "{}", checked.report());
            assert_eq!(
                (outcome.decision(), outcome.arguments()),
                (Decision::Execute, r#"{"n":42}"#)
            );
        }
        for call in [r#"{"n":[42]}"#.into(), quoted(r#"{"a/b":1}"#)] {
            assert!(!checker.check(&call).passed());
            assert_eq!(decide(&call).decision(), Decision::Review);
        }
        assert_eq!(checker.check(quoted(r#"{"n":42}"#)).coerced(), []);
        assert_eq!(checker.check(quoted(r#"{"n":"42"}"#)).coerced()[0].path, "/n");
        let misnamed = checker.check(r#"{"name":"ORDER","arguments":{"n":1}}"#);
        assert_eq!(misnamed.defects()[0].kind, DefectKind::UnknownTool);
        let nameless = with_schema(&json!({"properties": {"n": of("integer")}})).coerce(true);
        let enveloped =
            Checker::with_options(nameless).unwrap().check(r#"{"name":"f","arguments":{"n":"1"}}"#);
        assert_eq!(
            (enveloped.passed(), enveloped.arguments().unwrap()),
            (true, r#"{"n":1}"#.into())
        );
        let kinds = |call| {
            checker.check(call).defects().iter().map(|defect| defect.kind).collect::<Vec<_>>()
        };
        assert_eq!(kinds(r#"{"n":"42",}"#), [DefectKind::Syntax]);
        assert_eq!(kinds(r#"{"n":"42","#), [DefectKind::Cut]);
    }
}

mod serialize {
    use super::*;

    #[test]
    fn serde_json_writes_the_report() {
        let recovery = repair(r#"{a: [1.50, 1e400, "\ud800\u00e9"], b: tr"#).unwrap();
        assert_eq!(serde_json::to_string(&recovery).unwrap(), recovery.report());
        let error = repair("").unwrap_err();
        assert_eq!(serde_json::to_string(&error).unwrap(), error.report());

        let recovery = repair("{a: 1, b: tr").unwrap();
        let report: Value = recovery.report().parse().unwrap();
        assert_eq!(serde_json::to_value(&recovery).unwrap(), report);
        let parts = json!({"status": recovery.status(), "unknown": recovery.unknown(), "open": recovery.open(), "inferred": recovery.inferred(), "repairs": recovery.repairs()});
        parts.as_object().unwrap().iter().for_each(|(key, part)| assert_eq!(part, &report[key]));
    }

    #[test]
    fn a_recovery_is_restored_from_its_report() {
        for input in ["[1.50]", r#"{"a":[1,tr"#, "{a: NaN, b: 'x", "[1] [2]", &"[1,".repeat(150)] {
            let recovery = repair(input).unwrap();
            let restored = Recovery::restore(recovery.json(), &recovery.report()).unwrap();
            assert_eq!(restored.report(), recovery.report());
        }
        assert_eq!(Recovery::restore("[", "{}"), None);
    }

    #[test]
    fn a_report_can_be_flattened() {
        #[derive(serde::Serialize)]
        struct Line {
            id: u32,
            #[serde(flatten)]
            recovery: Recovery,
        }
        let recovery = repair("[1.50").unwrap();
        let expected = recovery.report().replacen('{', r#"{"id":7,"#, 1);
        assert_eq!(serde_json::to_string(&Line { id: 7, recovery }).unwrap(), expected);
    }

    #[test]
    fn another_serializer_gets_plain_data() {
        let recovery = repair(r#"{"a": [1.5, -2, "é\n", null, true], "b": "x"#).unwrap();
        assert_eq!(sonic_rs::to_string(&recovery).unwrap(), recovery.report());
    }

    #[cfg(feature = "check")]
    #[test]
    fn so_do_the_gates_reports() {
        use json_suture::recover::{Recoverer, Request};

        let checker = json_suture::check::Checker::new();
        let checked = checker.check("[1,");
        assert_eq!(serde_json::to_string(&checked).unwrap(), checked.report());
        let outcome = Recoverer::new(checker).decide(Request::new("[1,"));
        assert_eq!(serde_json::to_string(&outcome).unwrap(), outcome.report());
    }
}
