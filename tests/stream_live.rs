//! Events, live values, patches, typed values and early abort.

mod common;

use common::documents::{any_valid, portable};
use common::{schemas, seeded};
use json_suture::stream::{Event, Events, Segment, ViolationKind};
use json_suture::{ErrorKind, Live, Options, Schema, Status, repair};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde::Deserialize;
use serde_json::{Value, json};

/// Whether `later` has everything that `earlier` showed.
fn extends(later: &Value, earlier: &Value) -> bool {
    match (later, earlier) {
        (Value::String(later), Value::String(earlier)) => later.starts_with(earlier),
        (Value::Array(later), Value::Array(earlier)) => {
            later.len() >= earlier.len() && later.iter().zip(earlier).all(|(a, b)| extends(a, b))
        }
        (Value::Object(later), Value::Object(earlier)) => {
            earlier.iter().all(|(key, b)| later.get(key).is_some_and(|a| extends(a, b)))
        }
        _ => later == earlier,
    }
}

/// The events, with each string's pieces joined, and the status.
fn events_of(text: &[u8], size: usize) -> (Vec<String>, Result<Status, ErrorKind>) {
    let (mut events, mut lines) = (Events::new(), Vec::<String>::new());
    let mut in_text = false;
    let mut on = |path: &json_suture::stream::Path, event: Event<'_>| {
        assert!(path == path.to_string().as_str());
        match (event, lines.last_mut()) {
            (Event::Text(piece), Some(line)) if in_text => line.push_str(piece),
            (Event::Text(piece), _) => lines.push(format!("{path} +{piece}")),
            _ => lines.push(format!("{path} {event:?}")),
        }
        in_text = matches!(event, Event::Text(_));
    };
    let fed = text.chunks(size).try_for_each(|chunk| events.feed(chunk, &mut on));
    let status = fed.and_then(|()| events.finish(&mut on)).map_err(|error| error.kind());
    (lines, status)
}

#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "{", "}", "[", "]", ",", ":", "\"", "'", " ", "\n", "a", "\"a\"", "\"b\":", "12", "-", ".5", "true", "None", "tr",
    "\\", "\\n", "\\ud83d", "é", "```json\n", "```", "<think>", "</think>", "//", "(", ")", "+", "...", "Here it is: ",
    "{\"k\":\"v\"", "[1,2]", "<tool_call>",
];

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_valid_value_only_grows_and_says_what_is_complete(document in portable()) {
        let (whole, mut live, mut copy) = (document.value(), Live::new(), Value::Null);
        for (at, byte) in document.text.bytes().enumerate() {
            let before = live.value().clone();
            live.feed_with([byte], |patch| assert!(patch.apply(&mut copy))).unwrap();
            prop_assert_eq!(&copy, live.value());
            prop_assert!(before.is_null() || extends(live.value(), &before) && extends(&whole, live.value()));
            for (path, known_from) in &document.scalars {
                prop_assert_eq!(live.is_complete(path), at + 1 >= *known_from, "{} at {}", path, at);
            }
            prop_assert_eq!(live.is_complete(""), at + 1 >= document.end);
        }
        prop_assert_eq!(live.value(), &whole);
    }

    #[test]
    fn finishing_a_cut_gives_what_repair_gives(document in any_valid(), size in 1..9usize, cut in any::<usize>()) {
        let text = &document.text.as_bytes()[..cut % (document.text.len() + 1)];
        let mut live = Live::new();
        text.chunks(size).for_each(|chunk| live.feed(chunk).unwrap());
        prop_assert_eq!(live.finish(), repair(text));
prop_assert_eq!(events_of(text, size), events_of(text, usize::MAX));
    }

    #[test]
    fn a_text_that_obeys_its_schema_raises_no_alarm((document, schema) in schemas::with_document(), size in 1..40usize) {
        let mut live = Live::with_options(Options::new().schema(Schema::from_value(&schema).unwrap()));
        for chunk in document.text.as_bytes().chunks(size) {
            live.feed(chunk).unwrap();
            prop_assert_eq!(live.violation(), None);
        }
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn on_any_text_patches_and_events_keep_their_promises(scraps in vec(select(SCRAPS), 0..14), size in 1..6usize) {
        let text = scraps.concat();
        let (mut live, mut copy) = (Live::new(), Value::Null);
        for chunk in text.as_bytes().chunks(size) { live.feed_with(chunk, |patch| assert!(patch.apply(&mut copy), "{patch:?}")).unwrap();
            prop_assert_eq!(&copy, live.value());
        }
        let recovery = live.finish_with(|patch| assert!(patch.apply(&mut copy)));
        prop_assert_eq!(&recovery, &repair(&text));
        if let Ok(Ok(value)) = recovery.map(|recovery| recovery.json().parse::<Value>()) {
            prop_assert_eq!(copy, value);
        }
        prop_assert_eq!(events_of(text.as_bytes(), size), events_of(text.as_bytes(), usize::MAX));
    }
}

#[test]
fn a_limit_is_met_at_the_same_byte_for_any_size_of_delta() {
    let text = r#"{"key\n":"a\nb\\ é\u00e9 plain text","b":[[[true]]]}"#;
    for options in (0..text.len())
        .map(|size| Options::new().max_size(size))
        .chain([Options::new().max_depth(3)])
    {
        for size in 1..10 {
            let mut live = Live::with_options(options.clone());
            let fed = text.as_bytes().chunks(size).try_for_each(|chunk| live.feed(chunk));
            assert_eq!(fed.unwrap_err(), options.repair(text).unwrap_err());
        }
    }
}

#[test]
fn events_have_paths_and_keep_spellings() {
    let (lines, status) = events_of(br#"{"a/\u00e9":[1.50,{"b":"x\ny"}],"c":null,"d":12"#, 3);
    #[rustfmt::skip]
    let wanted = [
        " ObjectStart", "/a~1é ArrayStart", "/a~1é/0 Number(\"1.50\")", "/a~1é/1 ObjectStart", "/a~1é/1/b StringStart",
        "/a~1é/1/b +x\ny", "/a~1é/1/b StringEnd", "/a~1é/1 ObjectEnd", "/a~1é ArrayEnd", "/c Null",
    ];
    assert_eq!((lines, status), (wanted.map(String::from).to_vec(), Ok(Status::Partial)));
    assert_eq!(events_of(b"12", 1), (vec![" Number(\"12\")".into()], Ok(Status::Intact)));
    assert_eq!(events_of(b"{a: 1}", 1).1, Ok(Status::Repaired));
    assert_eq!(events_of(b"{}\n[]\n", 1).0.len(), 4);
    assert_eq!(events_of(b"no value", 1).1, Err(ErrorKind::NoJson));
}

#[test]
fn events_mend_the_same_after_text_has_been_shed() {
    for pad in (3000..9000).step_by(1511) {
        let (long, gap) = ("é(".repeat(pad / 3), " ".repeat(pad));
        let text = format!(
            r#"{{"{long}": "{long} "x" b", /*{long}*/ 'c': [1,{gap}], "d": '{long}', e: True}} {long}"#
        );
        let mended = repair(&text).unwrap();
        let (mut lines, status) = events_of(text.as_bytes(), 7);
        assert_eq!(status, Ok(mended.status()));
        let reopened = lines.iter().position(|line| line.ends_with(" Reopen")).unwrap();
        let rest = lines.drain(reopened - 1..reopened + 2).next_back().unwrap();
        lines[reopened - 2].push_str(rest.split_once(" +").unwrap().1);
        assert!(lines == events_of(mended.json().as_bytes(), 7).0, "{pad}");
    }
}

#[test]
fn events_refuse_a_long_token_but_not_a_long_string() {
    let run = |start: &str, filler: &str| {
        let mut events = Events::new().max_token_size(10_000);
        let mut chunks = std::iter::once(start).chain(std::iter::repeat_n(filler, 20_000));
        chunks.try_for_each(|chunk| events.feed(chunk, |_, _| {})).map_err(|error| error.kind())
    };
    for (start, filler) in [("{\"", "k"), ("[", "1"), ("{a: ", "b")] {
        assert_eq!(run(start, filler), Err(ErrorKind::Size), "{start}");
    }
    assert_eq!(run("[\"", "text"), Ok(()));
}

#[test]
fn patches_carry_typed_steps_and_spellings() {
    let (mut live, mut lines) = (Live::new(), Vec::new());
    for chunk in [r#"{"0":[1.50,"a\"#, r#"nb"#] {
        live.feed_with(chunk, |patch| {
            assert!(patch.path().segments().next().is_none_or(|first| first == Segment::Key("0")));
            lines.push(patch.report());
        })
        .unwrap();
    }
    live.finish_with(|patch| lines.push(patch.report())).unwrap();
    let wanted = [
        r#"{"op":"set","path":"","value":{}}"#,
        r#"{"op":"set","path":"/0","value":[]}"#,
        r#"{"op":"set","path":"/0/0","value":1.50}"#,
        r#"{"op":"set","path":"/0/1","value":""}"#,
        r#"{"op":"append","path":"/0/1","value":"a"}"#,
        r#"{"op":"append","path":"/0/1","value":"\nb"}"#,
        r#"{"op":"set","path":"","value":{"0":[1.50]}}"#,
    ];
    assert_eq!(lines, wanted);
}

#[test]
fn the_value_is_the_answer_and_not_the_prose_around_it() {
    let mut live = Live::new();
    live.feed("<think>{\"a\":0}</think> As in [1], it is\n```json\n{\"a\": \"b").unwrap();
    assert_eq!(live.value(), &json!({"a": "b"}));
    live.feed("c\"}\n```\nSee [2] and more.").unwrap();
    assert_eq!((live.value(), live.is_complete("")), (&json!({"a": "bc"}), true));
}

#[test]
fn a_live_value_is_never_too_deep_to_drop() {
    let mut live = Live::with_options(Options::new().max_depth(usize::MAX));
    assert_eq!(live.feed("[".repeat(100_000)).unwrap_err().kind(), ErrorKind::Depth);
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct Order {
    note: String,
    size: Option<Size>,
    lines: Vec<Line>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
enum Size {
    Small,
    Large,
}

#[derive(Debug, Deserialize, PartialEq)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
struct Line {
    item: String,
    count: u8,
}

#[test]
fn every_prefix_makes_a_typed_value() {
    let mut live = Live::new();
    let mut seen = Vec::new();
    for byte in br#"{"note":"hi","size":"Large","lines":[{"item":"tea","count":12}]}"# {
        live.feed([*byte]).unwrap();
        let order: Order = live.deserialize().unwrap();
        seen.push((order.note, order.size, order.lines.first().map(|line| line.count)));
    }
    seen.dedup();
    let large = || Some(Size::Large);
    let wanted = [
        ("", None, None),
        ("h", None, None),
        ("hi", None, None),
        ("hi", large(), None),
        ("hi", large(), Some(12)),
    ];
    assert_eq!(seen, wanted.map(|(note, size, count)| (note.to_owned(), size, count)));

    let mut live = Live::new();
    live.feed(r#"{"size":"Huge","note":"a"#).unwrap();
    assert!(live.deserialize::<Order>().unwrap_err().to_string().contains("Huge"));
}

#[cfg(feature = "schemars")]
#[test]
fn a_rust_type_is_a_guide() {
    let options = Options::new().schema(Schema::of::<Order>().unwrap());
    assert_eq!(options.repair(r#"{"size":"La"#).unwrap().json(), r#"{"size":"Large"}"#);
    let mut live = Live::with_options(options);
    live.feed(r#"{"size":"H"#).unwrap();
    assert_eq!(live.violation().unwrap().path, "/size");
}

/// The violation's kind, path and offset, which must be the same for every chunking, and how many
/// bytes it took to be told.
fn violation_in(schema: &Value, text: &str) -> Option<(ViolationKind, String, usize, usize)> {
    let new = || Live::with_options(Options::new().schema(Schema::from_value(schema).unwrap()));
    let (mut whole, mut live) = (new(), new());
    whole.feed(text).unwrap();
    let told =
        text.bytes().position(|byte| live.feed([byte]).is_ok() && live.violation().is_some());
    assert_eq!(live.violation(), whole.violation(), "{text}");
    whole.violation().map(|one| (one.kind, one.path.clone(), one.offset, told.unwrap()))
}

fn strict_schema() -> Value {
    json!({"type": "object", "additionalProperties": false, "required": ["unit"], "properties": {
        "unit": {"enum": ["celsius", "fahrenheit", "é"]},
        "days": {"type": "integer", "minimum": 1, "maximum": 20},
        "code": {"type": "string", "maxLength": 3, "minLength": 2},
        "on": {"const": true},
        "tags": {"type": "array", "items": {"type": "string"}, "maxItems": 2, "minItems": 1},
        "shape": {"oneOf": [
            {"properties": {"kind": {"const": "dot"}}, "additionalProperties": false},
            {"properties": {"kind": {"const": "box"}, "side": {"type": "number"}}, "additionalProperties": false}]}}})
}

#[test]
fn the_first_hopeless_byte_is_reported_at_once() {
    use ViolationKind::*;
    // The byte at fault is the last.
    for (text, kind, path) in [
        (r#"{"unit": "cen"#, Value, "/unit"),
        (r#"{"unit": "cel""#, Value, "/unit"),
        (r#"{"unit": "\u01"#, Value, "/unit"),
        (r#"{"unit": 1"#, Type, "/unit"),
        (r#"{"unit": n"#, Type, "/unit"),
        (r#"{"days": ""#, Type, "/days"),
        (r#"{"days": {"#, Type, "/days"),
        (r#"{"days": -"#, Value, "/days"),
        (r#"{"days": 21,"#, Value, "/days"),
        (r#"{"days": 1.5}"#, Value, "/days"),
        (r#"{"code": "éé\nd"#, Value, "/code"),
        (r#"{"code": "abc\"#, Value, "/code"),
        (r#"{"code": "a""#, Value, "/code"),
        (r#"{"on": f"#, Value, "/on"),
        (r#"{"tags": ["a", 1"#, Type, "/tags/1"),
        (r#"{"tags": ["a", "b","#, TooMany, "/tags"),
        (r#"{"tags": []"#, Missing, "/tags"),
        (r#"{"dax"#, Key, ""),
        (r#"{"day""#, Key, ""),
        (r#"{"shape": {"kind": "dot", "s"#, Key, "/shape"),
        (r#"{"shape": {"side": 1, "kind": "d"#, Value, "/shape/kind"),
        (r#"{"days": 2}"#, Missing, ""),
        ("```json\n{\"x", Key, ""),
    ] {
        let last = text.len() - 1;
        assert_eq!(
            violation_in(&strict_schema(), text),
            Some((kind, path.into(), last, last)),
            "{text}"
        );
    }
    assert_eq!(violation_in(&strict_schema(), r#"[{"#), Some((Type, String::new(), 0, 1)));
}

#[test]
fn what_may_still_come_right_raises_no_alarm() {
    for text in [
        r#"{"days": 200e-1, "unit": "\u00E9", "code": "\ud83d\ude00ab", "days": 2.0}"#,
        r#"[TOOL_CALLS]{"unit": "celsius"}"#,
        r#"[1] says {"unit": "celsius"}"#,
        r#"the answer: {"unit": "celsius"}"#,
        r#"<think>{"unit": 1}</think>{"unit": "celsius"}"#,
        r#"{unit: 'celsius', on: True}"#,
        r#"{"unit": "celsius"} {"unit": 1}"#,
    ] {
        assert_eq!(violation_in(&strict_schema(), text), None, "{text}");
    }
    let unfollowed = json!({"patternProperties": {"^x": {}}, "additionalProperties": false});
    assert_eq!(violation_in(&unfollowed, r#"{"x1": 1}"#), None);
}

#[test]
fn a_tool_is_watched_bare_or_in_its_envelope() {
    let tool = json!({"name": "weather", "parameters": strict_schema()});
    let found = |schema: &Value, text| {
        violation_in(schema, text).map(|(_, path, offset, _)| (path, offset))
    };
    assert_eq!(found(&tool, r#"{"unit":"k"#), Some(("/unit".into(), 9)));
    assert_eq!(found(&tool, r#"{"bogus":"#), Some((String::new(), 2)));
    let call = r#"{"name":"weather","arguments":{"unit":"k"#;
    for schema in [tool.clone(), json!([{"name": "other"}, tool])] {
        assert_eq!(found(&schema, call), Some(("/arguments/unit".into(), call.len() - 1)));
        assert_eq!(found(&schema, r#"{"name":"weather","arguments":{"unit":"celsius"}}"#), None);
    }
}

#[test]
fn events_hold_little_of_an_endless_stream() {
    for (start, filler) in [
        ("[", r#"{"a":[1,"b"]},"#),
        ("[", "{a: 'b',},\n"),
        ("{\"a\":\"", "text"),
        ("{'a':'", "it \\n é"),
        ("[1", " "),
        ("[/*", "comment"),
        ("<think>", "{} hm"),
        ("Prose", " and more"),
        ("", "{\"line\":1}\n"),
        ("", "\n"),
    ] {
        let mut events = Events::new();
        events.feed(start, |_, _| {}).unwrap();
        // Its debug form shows everything that it holds.
        let mut held = |bytes: usize| {
            (0..bytes / filler.len()).for_each(|_| events.feed(filler, |_, _| {}).unwrap());
            format!("{events:?}").len()
        };
        let early = (0..16).map(|_| held(1000)).max().unwrap();
        assert!(held(100_000) < early + early / 4, "{start}{filler}");
    }
}

#[test]
fn events_give_a_last_number_only_if_the_producer_ended() {
    for (ended, status, wanted) in [(true, Status::Repaired, 2), (false, Status::Partial, 0)] {
        let (mut events, mut last) = (Events::new(), 0);
        events.feed("[12", |_, _| {}).unwrap();
        events.set_ended(ended);
        assert_eq!((events.finish(|_, _| last += 1), last), (Ok(status), wanted));
    }
}
