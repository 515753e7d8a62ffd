//! Types are read as serde_json reads them.

use json_suture::{ErrorKind, Options, Schema, from_slice, from_str};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Debug;

#[derive(Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Unit,
    New(u8),
    Pair(u8, u8),
    Named { a: u8 },
}

#[derive(Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Wrapper(i8);

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "compared as it prints")]
struct Closed {
    a: u8,
    b: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "t")]
#[expect(dead_code, reason = "compared as it prints")]
enum Tagged {
    Flat {
        #[serde(flatten)]
        rest: BTreeMap<String, f64>,
    },
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
#[expect(dead_code, reason = "compared as it prints")]
enum Either {
    Number(i64),
    Shape(Shape),
}

/// Split at each space.
const TEXTS: &str = r#"null true false 0 -0 1 -1 255 256 -129 1.0 1.5 -2.5e3 1E2 1e-400 1e400
    9223372036854775807 -9223372036854775808 -9223372036854775809 18446744073709551615
    18446744073709551616 340282366920938463463374607431768211456 "" "a" "ab" "é" "\u00e9" "1"
    "\ud83d\ude00" "Unit" "New" "\u0055nit" [] [1] [1,2] [1,2,3] [1,true] [null] [[1]] {} {"a":1}
    {"a":1,"a":2} {"\u0061":1,"b":null} {"a":1,"c":2} {"b":true} {"Unit":null} {"Unit":1} {"New":1}
    {"New":1,"Unit":null} {"Pair":[1,2]} {"Pair":[1]} {"Named":{"a":1}} {"Named":[1]} {"1":1}
    {"-1":1} {"01":1} {"1x":1} {"":1} {"1.5":1} {"true":1} {"null":1} {"t":"Flat","a":1.5}
    {"a":1,"t":"Flat"} {"t":"Other"} {"\ud800":1}"#;

#[track_caller]
fn reads_alike<T: DeserializeOwned + Debug>() {
    let mut read = 0;
    for text in TEXTS.split_whitespace() {
        let wanted = format!("{:?}", serde_json::from_str::<T>(text).map_err(|_| ErrorKind::Type));
        read += usize::from(wanted.starts_with("Ok"));
        for input in [text.into(), format!("```json\n{text}\n```")] {
            let found = from_str::<T>(&input).map_err(|error| error.kind());
            // In mended text, a repeated key is a guess.
            if found.as_ref().err() != Some(&ErrorKind::Status) || input == text {
                assert_eq!(format!("{found:?}"), wanted, "{input}");
            }
        }
    }
    assert!(read > 0);
}

#[test]
fn scalars() {
    reads_alike::<()>();
    reads_alike::<bool>();
    reads_alike::<u8>();
    reads_alike::<i64>();
    reads_alike::<u64>();
    reads_alike::<i128>();
    reads_alike::<u128>();
    reads_alike::<f64>();
    reads_alike::<char>();
    reads_alike::<String>();
    reads_alike::<std::ffi::CString>();
    reads_alike::<Option<Wrapper>>();
}

#[test]
fn containers() {
    reads_alike::<Vec<Option<u8>>>();
    reads_alike::<(u8, u8)>();
    reads_alike::<Closed>();
    reads_alike::<Shape>();
    reads_alike::<Tagged>();
    reads_alike::<Either>();
    reads_alike::<Value>();
    reads_alike::<Box<RawValue>>();
    reads_alike::<Vec<Box<RawValue>>>();
}

#[test]
fn keys() {
    reads_alike::<BTreeMap<String, u8>>();
    reads_alike::<BTreeMap<u128, u8>>();
    reads_alike::<BTreeMap<Wrapper, u8>>();
    reads_alike::<BTreeMap<bool, u8>>();
    reads_alike::<BTreeMap<Option<char>, u8>>();
    reads_alike::<BTreeMap<Shape, Value>>();
}

#[test]
fn nothing_is_changed_to_fit() {
    assert_eq!(from_str::<f32>("1e39").unwrap_err().kind(), ErrorKind::Type);
    assert_eq!(from_str::<f64>(&"9".repeat(400)).unwrap_err().kind(), ErrorKind::Type);
    assert_eq!(from_str::<String>(r#""a\udc00""#).unwrap_err().kind(), ErrorKind::Type);
    for text in ["-65.613616999999977", "9007199254740993.0", "2.2250738585072011e-308"] {
        assert_eq!(from_str::<f64>(text), Ok(text.parse().unwrap()));
    }
}

#[test]
fn a_narrow_float_is_rounded_once() {
    let near_ties = ["7.038531e-26", "16777217.0000000001", "7.0064923216240854e-46", "0.5"];
    for text in near_ties.into_iter().chain(["340282356779733661637539395458142568447"]) {
        assert_eq!(from_str::<f32>(text), Ok(text.parse().unwrap()), "{text}");
    }
}

#[test]
fn every_way_to_a_value_gives_the_nearest_float() {
    for text in ["-65.613616999999977", "9007199254740993.0", "2.2250738585072011e-308"] {
        let (cut, nearest) = (format!("[{text},"), text.parse::<f64>().unwrap());
        let recovery = json_suture::repair(&cut).unwrap();
        assert_eq!(recovery.deserialize::<[f64; 1]>().unwrap(), [nearest]);
        assert_eq!(recovery.to_value().unwrap()[0], nearest);
        let mut live = json_suture::Live::new();
        live.feed(&cut).unwrap();
        assert_eq!(live.value()[0], nearest);
    }
}

/// `.ci/release` also runs this with serde_json's `arbitrary_precision`, under which every digit stays.
#[test]
fn long_numbers_are_as_exact_as_serde_json_holds_them() {
    let text = "[1.50,-7,100000000000000000000,0.500000000000000000000]";
    let wanted = serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(from_str::<Value>(text).unwrap(), wanted);
    assert_eq!(json_suture::repair(text).unwrap().to_value().unwrap(), wanted);
    let mut live = json_suture::Live::new();
    live.feed(text).unwrap();
    assert_eq!(live.value(), &wanted);
}

#[test]
fn a_recovery_that_is_not_of_a_type_says_where() {
    let recovery = json_suture::repair("{\"a\": 1,\n \"b\": \"x\",").unwrap();
    let error = recovery.deserialize::<BTreeMap<&str, u8>>().unwrap_err();
    assert_eq!((error.line(), error.column(), error.is_data()), (2, 7, true));
    let words = r#"invalid type: string "x", expected u8 at "/b" at line 2 column 7"#;
    assert_eq!(error.to_string(), words);
}

#[derive(Debug, Deserialize)]
struct Borrowing<'a> {
    name: &'a str,
    #[serde(borrow)]
    note: Cow<'a, str>,
    #[serde(borrow)]
    raw: &'a RawValue,
    #[serde(borrow)]
    map: BTreeMap<&'a str, &'a str>,
}

#[test]
fn strings_are_borrowed_from_the_input_even_when_it_is_mended() {
    for input in [
        r#"{"name":"ada","note":"a\nb","raw":[1.50, 2],"map":{"k":"é"}}"#,
        "Here:\n```json\n{name: 'ada', /* so */ note: 'a\\nb', raw: [1.50, 2], map: {k: 'é',},}\n```",
    ] {
        let found: Borrowing<'_> = from_slice(input.as_bytes()).unwrap();
        assert_eq!((found.name, &*found.note, found.raw.get()), ("ada", "a\nb", "[1.50, 2]"));
        assert_eq!(found.map, [("k", "é")].into());
    }
    assert_eq!(from_str::<&str>(r#""a\nb""#).unwrap_err().kind(), ErrorKind::Type);

    let schema = Schema::parse(r#"{"prefixItems":[{"type":"integer"}]}"#).unwrap();
    let coercing = Options::new().schema(schema).coerce(true);
    assert_eq!(coercing.from_str(r#"["12", 'ada']"#), Ok((12, "ada")));
}
