//! A typed read has the verdict of `repair` on the same bytes.

use crate::common::{bytes, documents, seeded};
use crate::{damaged, sample};
use json_suture::{
    Cut, Error, ErrorKind, Options, Schema, Status, from_reader, from_slice, from_str,
};
use proptest::prelude::*;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, Read};

fn cause(error: Error) -> (ErrorKind, usize) {
    (error.kind(), error.offset())
}

/// A reading that shares no code with ours, at any depth.
pub fn by_serde_json(json: &str) -> serde_json::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    deserializer.disable_recursion_limit();
    Value::deserialize(&mut deserializer)
}

#[track_caller]
fn agrees(options: &Options, input: &[u8]) {
    let shown = input.escape_ascii();
    let recovery = options.clone().require(Status::Repaired).repair(input).map_err(cause);
    let ignored = options.from_slice::<IgnoredAny>(input).map_err(cause);
    assert_eq!(ignored.err(), recovery.clone().err(), "{shown}");
    let wanted = recovery.map(|one| by_serde_json(one.json()));
    match (options.from_slice::<Value>(input).map_err(cause), wanted) {
        (Ok(value), Ok(Ok(wanted))) => assert!(is_close(&value, &wanted), "{shown}"),
        (Err((ErrorKind::Type, _)), Ok(Err(_))) => {}
        (value, wanted) => assert_eq!(value.err(), Some(wanted.unwrap_err()), "{shown}"),
    }
}

/// Equal but for the last bits of a float, which serde_json may not round to the nearest.
pub fn is_close(value: &Value, other: &Value) -> bool {
    match (value, other) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_close(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_close(a, b))
        }
        _ if value.is_f64() && other.is_f64() => {
            value.as_f64().unwrap().to_bits().abs_diff(other.as_f64().unwrap().to_bits()) < 4
        }
        _ => value == other,
    }
}

#[test]
fn on_every_change_of_one_byte() {
    damaged(&sample()).for_each(|input| agrees(&Options::new(), &input));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn on_any_bytes(input in bytes::hostile(), depth in 0..4usize, size in 0..80usize) {
        agrees(&Options::new(), &input);
        agrees(&Options::new().max_depth(depth).max_size(size), &input);
        agrees(&Options::new().ended(true).ignore_final_newline(true), &input);
    }

    #[test]
    fn on_valid_documents(document in documents::any_valid(), depth in 0..4usize) {
        agrees(&Options::new(), document.text.as_bytes());
        agrees(&Options::new().max_depth(depth), document.text.as_bytes());
    }
}

#[derive(Debug, Deserialize, PartialEq)]
struct Kept {
    n: u8,
}

#[test]
fn an_ignored_member_is_judged_too() {
    let kind = |rest: &[u8]| {
        let input = [br#"{"n":1,"other":"#, rest, b"}"].concat();
        agrees(&Options::new(), &input);
        from_slice::<Kept>(&input).map_err(|error| error.kind()).err()
    };
    assert_eq!(kind(b"\"caf\xe9\""), Some(ErrorKind::Status));
    assert_eq!(kind(br#""\ud800""#), None);
    assert_eq!(kind(b"1e999"), None);
    let nested = |depth| ["[".repeat(depth), "]".repeat(depth)].concat();
    assert_eq!(kind(nested(511).as_bytes()), None);
    assert_eq!(kind(nested(512).as_bytes()), Some(ErrorKind::Depth));
}

#[test]
fn a_type_follows_nesting_only_to_the_default_limit() {
    let nested = |depth| ["{\"a\":".repeat(depth), "0".into(), "}".repeat(depth)].concat();
    assert!(from_str::<Value>(&nested(512)).is_ok());
    let deep = Options::new().max_depth(usize::MAX);
    assert_eq!(cause(deep.from_str::<Value>(&nested(9999)).unwrap_err()), (ErrorKind::Depth, 2560));
    assert!(deep.from_str::<IgnoredAny>(&nested(9999)).is_ok());
}

#[test]
fn a_repeated_key_is_a_guess_only_in_mended_text() {
    type Map = BTreeMap<String, u8>;
    assert_eq!(from_str::<Map>(r#"{"n":1,"n":2}"#).unwrap()["n"], 2);
    assert_eq!(from_str::<Map>("{n:1,n:2}").unwrap_err().kind(), ErrorKind::Status);
    assert_eq!(from_str::<Kept>(r#"{"n":1,"n":2}"#).unwrap_err().kind(), ErrorKind::Type);
}

#[test]
fn text_around_the_value_is_judged() {
    for input in ["\u{feff}{\"n\":1}", "```json\n{\"n\":1}\n```", "{\"n\":1}\nDone."] {
        assert_eq!(from_str(input), Ok(Kept { n: 1 }), "{input}");
        let intact = Options::new().require(Status::Intact).from_str::<Kept>(input);
        assert_eq!(intact.unwrap_err().kind(), ErrorKind::Status, "{input}");
    }
    assert_eq!(from_str::<Kept>("{\"n\":1}\n{\"n\":2}").unwrap_err().kind(), ErrorKind::Status);
    assert_eq!(from_str::<Kept>(" ").unwrap_err().kind(), ErrorKind::Empty);
}

#[test]
fn the_options_say_what_will_do() {
    let cut = r#"{"a":"x","b":"y"#;
    assert_eq!(from_str::<Value>(cut).unwrap_err().recovery().unwrap().status(), Status::Partial);
    let partial = Options::new().require(Status::Partial);
    assert_eq!(partial.from_str(cut), Ok(json!({"a": "x", "b": null})));
    assert_eq!(partial.cut(Cut::Drop).from_str(cut), Ok(json!({"a": "x"})));
    assert_eq!(Options::new().require(Status::Guessed).from_str("{n:1,n:2}"), Ok(json!({"n": 2})));

    let schema = Schema::parse(r#"{"properties":{"n":{"type":"integer"}}}"#).unwrap();
    let coercing = Options::new().schema(schema).coerce(true);
    assert_eq!(coercing.from_str(r#"{"n":"7"}"#), Ok(json!({"n": 7})));
}

/// Catches its own errors, as `serde_with`'s `DefaultOnError` does.
#[derive(Debug, PartialEq)]
struct OrNone(Option<Vec<u8>>);

impl<'de> Deserialize<'de> for OrNone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Vec::deserialize(deserializer).ok()))
    }
}

/// Takes the elements up to the first that fails.
struct UntilError;

impl<'de> Visitor<'de> for UntilError {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Self, A::Error> {
        while let Ok(Some(_)) = elements.next_element::<Vec<u8>>() {}
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for UntilError {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self)
    }
}

#[test]
fn a_type_that_catches_errors_lets_no_damage_through() {
    let text = r#"[[1],["x",[2],3],"y",{"a":[4]},[5]]"#;
    let found = [Some(vec![1]), None, None, None, Some(vec![5])].map(OrNone);
    assert_eq!(from_str(text), Ok(found));
    let intact = Options::new().require(Status::Intact);
    for input in damaged(text).chain(damaged(r#"[[1],["x"]]"#)) {
        if intact.repair(&input).is_err() {
            assert!(intact.from_slice::<Vec<OrNone>>(&input).is_err(), "{}", input.escape_ascii());
            assert!(intact.from_slice::<UntilError>(&input).is_err(), "{}", input.escape_ascii());
        }
    }
}

#[test]
fn a_reader_is_read_to_its_end_or_the_limit() {
    assert_eq!(from_reader(b"{n:".chain(&b" 1}"[..])), Ok(Kept { n: 1 }));
    let endless = Options::new().max_size(99).from_reader::<_, Value>(b"[".chain(io::repeat(b' ')));
    assert_eq!(cause(endless.unwrap_err()), (ErrorKind::Size, 99));
    assert_eq!(Options::new().max_size(2).from_reader(&b"12"[..]), Ok(12));
}

#[test]
fn a_reader_that_fails_is_no_cut() {
    struct Reset;

    impl Read for Reset {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }

    let partial = Options::new().require(Status::Partial);
    let error = partial.from_reader::<_, Value>(b"[1,\n2".chain(Reset)).unwrap_err();
    assert_eq!((error.kind(), error.line(), error.column()), (ErrorKind::Io, 2, 2));
    let source = std::error::Error::source(&error).unwrap().downcast_ref::<io::Error>();
    assert_eq!(source.unwrap().kind(), io::ErrorKind::ConnectionReset);
}
