//! Inputs that parsers are known to get wrong. Each list has the most telling first.

use super::case::{Case, Form};
use super::topic::Topic;
use crate::damage::spell::{LONE_SURROGATES, NUMBERS, NUMBERS_OUT_OF_RANGE, PIECES};
use crate::damage::{Damage, Damaged, Document};
use crate::json::ToJson;
use crate::parse::RepairKind;
use arbitrary::Unstructured;
use std::collections::VecDeque;

/// Between the limits of common parsers.
const DEEP: usize = 2000;
/// Enough levels to overflow the stack of a parser that recurses without a limit.
const ABYSS: usize = 200_000;

/// The first is the first input of a run, which any parser takes.
const VALID: &[&str] = &[
    r#"{"id":7,"tags":["a","b"]}"#,
    r#"{"a":1,"a":2}"#,
    "[9007199254740993]",
    r#"["\ud800"]"#,
    r#"[true,false,null,0,-1,0.5,-0.005,-12.25,1e3,2E-2,"",[],{}]"#,
    r#"{"t":true,"f":false,"n":null,"z":0,"m":-1,"x":0.5,"s":"","l":[],"o":{},"":1}"#,
    r#"["\"\\\/\b\f\n\r\t","\u00e9\u0000\u001F\uFFFF","\ud83d\ude00","é日😀"]"#,
    r#"[[1,[2]],{"a":{"b":[{"c":"d"}]}},[1,1,1],["b","a","b"]]"#,
    r#"["12","-1.5","true","null"," a ","A","[]","{}","2020-01-02"]"#,
    r#"{"a":1,"A":2," a":3,"é":4,"e\u0301":5,"1":6,"0":7,"a/b":8,"a.b":9}"#,
    r#"{"__proto__":{"a":1},"constructor":2,"toString":3}"#,
    " \t\r\n[ 1 ,\r\n{ \"a\" : 2 }\t]\n",
    r#"{"a":{"b":1},"\u0061":{"c":2}}"#,
    r#"{"\udc00":1}"#,
    r#""a""#,
    "12",
    "null",
    "[127,-129,256,32768,65536,16777217,-2147483649,4294967296,9007199254740991]",
    "true",
    "[]",
    "{}",
];

/// Each is cut at its `|`.
const CUTS: &[&str] = &[
    r#"{"id":12|50}"#,
    r#"{"s":"ab|cd"}"#,
    "[1,23|4]",
    r#"{"a":1,"b":|2}"#,
    r#"["a\|nb"]"#,
    "[1,tr|ue]",
    r#"{"a":[1],"b|c":2}"#,
    "[1,|2]",
    r#"["a\u00|e9"]"#,
    "[0.|5]",
];

/// Has each kind of token, and is cut at every place.
const EVERY_TOKEN: &str =
    r#"{"ab":[-12.5e+3,true,null,"é\n\ud83d\ude00x"],"c":{"d":false},"e":10}"#;

#[rustfmt::skip]
const NOISE: &[&[u8]] = &[
    b"[\"\xff\"]", b"", b"[\"\xc0\xaf\"]", b"[\"\0\"]", b"[\"\xed\xa0\x80\"]", b" ", b"{\"\xe2\x82\":1}",
    br#"["\u12"]"#, b"[-]", b"[1e]", b"[1.]", b"[01]", b"]", b"{:}", b"\"", b"[1]\0", b"/*", b"\0",
];

pub(super) fn valid() -> VecDeque<Case> {
    let arrays = |levels: usize| "[".repeat(levels) + "1" + &"]".repeat(levels);
    let objects = |levels: usize| r#"{"a":"#.repeat(levels) + "1" + &"}".repeat(levels);
    let elements = |count: usize| array((0..count).map(|at| (at % 100).to_string()));
    let members = |count: usize| object((0..count).map(|at| format!(r#""k{at}":{at}"#)));
    let string = |len: usize| "a".repeat(len).to_json();
    let alone = |number: &&str| format!("[{number}]");
    let (big, small): (Vec<_>, Vec<_>) =
        NUMBERS.iter().map(alone).partition(|text| Topic::BigNumbers.is_in(&document(text)));

    let mut texts: Vec<String> = VALID.iter().map(|text| text.to_string()).collect();
    let built = [
        arrays(500),
        array(small),
        array(PIECES.iter().map(|piece| piece.to_json())),
        elements(20),
        members(20),
        arrays(12),
        objects(31),
        arrays(31),
        format!(r#"{{"{}":"{}"}}"#, "k".repeat(300), "é".repeat(2500)),
        elements(1100),
        members(300),
        array([string(70_000)]),
        // A buffer that grows is wrong at one size only.
        array((0..=33).map(elements).chain((0..=33).map(members))),
        array((0..=65).chain([127, 128, 129, 255, 256, 257, 1023, 1024, 1025]).map(string)),
        object((0..=65).map(|len| string(len) + ":0")),
        array((0..=255).map(|byte| char::from(byte).to_string().to_json())),
        arrays(70),
        objects(140),
        array(["9".repeat(400)]),
    ];
    // So that a short run has some of each list.
    for (index, text) in built.into_iter().enumerate() {
        texts.insert(texts.len().min(4 + 2 * index), text);
    }
    texts.extend(NUMBERS_OUT_OF_RANGE.iter().map(alone).chain(big));
    texts.extend(LONE_SURROGATES[1..].iter().map(|escape| format!(r#"["{escape}"]"#)));

    let mut cases: VecDeque<_> = texts.iter().map(|text| Case::whole(document(text))).collect();
    cases.insert(9, Case::deep(document("[0]"), DEEP));
    cases.insert(13, Case::deep(document("[0]"), ABYSS));
    cases.push_back(Case::deep(document(r#"{"":0}"#), ABYSS));
    cases
}

pub(super) fn cut() -> VecDeque<Case> {
    // In strides, so that a short run has cuts all along it.
    let places = (0..7).flat_map(|start| (start..EVERY_TOKEN.len()).step_by(7));
    let marked = |text: &&str| Case::cut(document(&text.replace('|', "")), text.find('|')?);
    let everywhere = places.filter_map(|at| Case::cut(document(EVERY_TOKEN), at));
    CUTS.iter().filter_map(marked).chain(everywhere).collect()
}

/// The damage that parsers most often differ on, each in as short a text as will show it.
pub(super) fn damaged() -> VecDeque<Case> {
    let kinds = [
        (RepairKind::NotFinite, "[1]"),
        (RepairKind::InvalidUtf8, r#"["é"]"#),
        (RepairKind::TrailingComma, "[1]"),
        (RepairKind::RepeatedValue, "[1]"),
        (RepairKind::MissingValue, r#"{"a":1}"#),
    ];
    let damaged = kinds.into_iter().filter_map(|(kind, text)| {
        Damaged::new(&document(text), Damage::Needs(kind), &mut Unstructured::new(&[]))
    });
    damaged.map(|damaged| Case::damaged(damaged, 0)).collect()
}

pub(super) fn noise() -> VecDeque<Case> {
    let case = |bytes: &&[u8]| Case { original: document("[]"), form: Form::Noise(bytes.to_vec()) };
    NOISE.iter().map(case).collect()
}

fn document(text: &str) -> Document {
    Document::new(text).expect("the hard cases are valid")
}

fn array(elements: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(elements).join(","))
}

fn object(members: impl IntoIterator<Item = String>) -> String {
    format!("{{{}}}", Vec::from_iter(members).join(","))
}
