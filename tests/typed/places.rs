//! An error's line and column are in the user's input.

use json_suture::{Error, ErrorKind, Options, Schema, Status, from_slice, from_str};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use std::collections::BTreeMap;

/// Any value that does not hold a boolean, the number 666, or a string or key that starts with `bad`.
#[derive(Debug)]
struct Picky;

impl<'de> Deserialize<'de> for Picky {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

impl<'de> de::Visitor<'de> for Picky {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("no boolean")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self, E> {
        if number == 666 { Err(E::custom("bad")) } else { Ok(self) }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        if text.starts_with("bad") { Err(E::custom("bad")) } else { Ok(self) }
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut elements: A) -> Result<Self, A::Error> {
        while elements.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        while members.next_entry::<Self, Self>()?.is_some() {}
        Ok(self)
    }
}

/// The error of `read` is at the `^` in `marked`, which is no part of the input.
#[track_caller]
fn is_at<T: std::fmt::Debug>(marked: &str, read: impl Fn(&str) -> Result<T, Error>) -> Error {
    let (before, after) = marked.split_once('^').unwrap();
    let error = read(&[before, after].concat()).expect_err(marked);
    let last_line = before.rsplit('\n').next().unwrap().trim_start_matches('\u{feff}');
    let wanted = (before.len(), before.matches('\n').count() + 1, last_line.chars().count() + 1);
    assert_eq!((error.offset(), error.line(), error.column()), wanted, "{marked}: {error}");
    error
}

#[test]
fn a_value_is_found_after_any_repairs() {
    let lenient = Options::new().require(Status::Partial);
    let many = "'é', ".repeat(300);
    let starts =
        ["", "\u{feff}", "  \n", "Sure, \"bad\" is [1]:\n```json\n", "<think>[666]</think>\n"];
    let earlier = [
        "",
        "\"a\", ",
        "\"a\" ",
        "'a' ",
        "1 ",
        "{} ",
        "[1,],\r\n",
        "/* \"bad\", 666 */ ",
        "// 666\n",
        "{k: None, 'é': (1, 2),},\n",
        "0x1F, ",
        "\"one\ntwo\", ",
        "\"say \"hi\" now\", ",
        "NaN, ",
        "“é”, ",
        "\"a\" + \"b\", ",
        "1,, ",
        &many,
    ];
    let values = [
        "^\"bad\"",
        "^'bad'",
        "^“bad”",
        "^666",
        "^+666",
        "^0x29A",
        "^true",
        "^True",
        "^\"bad\nline\"",
        "{\"k\": ^666}",
        "{k: ^666}",
        "{k:\n ^bad}",
        "{'k' ^'bad'}",
        "{^bad: 1}",
        "{a: 1 ^'bad': 1}",
        "(1, ^666)",
    ];
    let mut misplaced = Vec::new();
    for (start, earlier) in starts.iter().flat_map(|start| earlier.map(|one| (start, one))) {
        for value in values {
            let marked = format!("{start}{{\"rows\": [{earlier}{value}, \"bad\", 666]}}");
            let (at, input) = (marked.find('^').unwrap(), marked.replace('^', ""));
            // Two strings with no comma between them may be read as one.
            let rows = lenient.from_str::<Value>(&input).unwrap()["rows"].as_array().unwrap().len();
            let is_apart =
                rows >= 3 + usize::from(!earlier.is_empty() && !earlier.starts_with('/'));
            if is_apart && lenient.from_str::<Picky>(&input).unwrap_err().offset() != at {
                misplaced.push(marked);
            } else if is_apart {
                is_at(&marked, |input| lenient.from_str::<Picky>(input));
            }
        }
    }
    assert_eq!(misplaced, [""; 0]);
}

#[test]
fn the_value_that_was_chosen_is_the_one_that_is_placed() {
    let lenient = Options::new().require(Status::Partial);
    for marked in [
        "{\"a\": 666}\n```json\n{'a': ^666}\n```",
        "{a: ^666}\nor {'a': 1, 'b': 666}",
        "```json\n^'bad'\n```",
        "```json\n^666\n```",
        "\u{feff}^\"bad\"",
        " \n^666",
    ] {
        is_at(marked, |input| lenient.from_str::<Picky>(input));
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "only its errors are read")]
struct Row {
    id: u8,
    pair: Option<(u8, u8)>,
}

#[test]
fn the_message_has_the_problem_the_path_and_the_place() {
    let message = |marked| is_at(marked, |text| from_str::<Vec<Row>>(text)).to_string();
    assert_eq!(
        message("[{id: 1},\n {id: ^None}]"),
        r#"invalid type: null, expected u8 at "/1/id" (line 2, column 7)"#
    );
    assert_eq!(message("[^{pair: [1, 2]}]"), r#"missing field `id` at "/0" (line 1, column 2)"#);
    assert!(message("[{id: 1, pair: ^[1]}]").contains(r#"at "/0/pair""#));
    assert!(message("[{id: 1, pair: ^[1, 2, 3]}]").starts_with("there are more elements"));
    assert!(message(r#"[{"id":1,^"id":2}]"#).starts_with(r#"duplicate field `id` at "/0/id""#));
    assert!(message(r#"[{^"\u001b[2J\n":1}]"#).starts_with(r"unknown field `\u{1b}[2J\n`"));
    assert!(message(&format!(r#"[{{"id":^"{}"}}]"#, "é".repeat(9999))).len() < 700);
}

#[test]
fn a_refusal_is_at_its_cause() {
    for marked in ["```json\n{a: 1,\n b: ^12", "{a: 1,\n b: ^NaN}", "{a: 1}\n^{a: 2}"] {
        assert_eq!(is_at(marked, |text| from_str::<Value>(text)).kind(), ErrorKind::Status);
    }
    is_at("[1,\n^'a']", |text| Options::new().strict(true).from_str::<Value>(text));
    is_at("[\n[^[]]]", |text| Options::new().max_depth(2).from_str::<Value>(text));
}

#[test]
fn a_lost_value_is_at_the_cut() {
    let lenient = Options::new().require(Status::Partial);
    is_at("{a: 1,\n b: ^12", |text| lenient.from_str::<BTreeMap<String, u8>>(text));
}

#[test]
fn coercion_moves_nothing() {
    let schema = r#"{"properties":{"n":{"items":{"type":"integer"}}}}"#;
    let coercing = Options::new().schema(Schema::parse(schema).unwrap()).coerce(true);
    for marked in [r#"{"n":["1","2",^"666"]}"#, "{n: ['1', '2'],\n k: ^'bad'}"] {
        is_at(marked, |text| coercing.from_str::<Picky>(text));
    }
}

#[test]
fn utf16_has_the_lines_and_columns_of_its_text() {
    let units = "\u{feff}[\n\"é😀\", 666]".encode_utf16();
    let error = from_slice::<Picky>(&units.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(error.map_err(|error| (error.line(), error.column())).unwrap_err(), (2, 7));
}
