//! The pass against the parser, and the CPU's vectors against the portable words.

use super::Survey;
use crate::complete::{Recovery, Status};
use crate::error::Error;
use crate::options::Options;
use crate::scan::mask::lanes::Lanes;

const SEEDS: &[&str] = &[
    r#"{"a":1,"b":[true,false,null,-0.5e+10,0,1E3,{"c":{}},[]],"d":"x\n\\\"\u00e9\/","e":10.25}"#,
    r#"{ "k" : [ 1 , "two" , { "é€😀" : null } ] , "" : -12 }  "#,
    "{\"tab\":\t[[[1],[2]],{\"a\":[{\"b\":\"\u{7ff}\u{800}\u{d7ff}\u{e000}\u{10000}\u{10ffff}\"}]}]}\r",
    r#"{"a":[1,"]"],"b":{"c":"d"},"e":[],"f":{}}"#,
    "{}",
];

fn strict(line: &[u8], max_depth: usize) -> Result<Recovery, Error> {
    Options::new().strict(true).max_depth(max_depth).repair(line)
}

fn is_intact_object(line: &[u8], max_depth: usize) -> bool {
    let recovery = strict(line, max_depth);
    line.starts_with(b"{") && recovery.is_ok_and(|recovery| recovery.status() == Status::Intact)
}

/// One deep line makes the pass walk its whole block, so the lines are tried a few at a time, and a
/// third of them together in a walk.
fn check(lines: &[Vec<u8>], max_depth: usize) {
    check_block(&Vec::from_iter(lines.iter().step_by(3).cloned()), max_depth, usize::MAX);
    for lines in lines.chunks(67) {
        check_block(lines, max_depth, 0);
    }
}

/// Each line stands after a spacer of changing length, so it meets the blocks' edges everywhere.
/// Says whether a line was deep.
fn check_block(lines: &[Vec<u8>], max_depth: usize, deep: usize) -> bool {
    let (mut text, mut ends) = (Vec::new(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        text.extend(format!("{{\"spacer\":\"{}\"}}\n", "x".repeat(index % 67)).bytes());
        text.extend(line);
        ends.push(text.len());
        text.push(b'\n');
    }
    let [mut best, mut narrower, mut portable] =
        [(); 3].map(|()| Survey { deep, ..Survey::default() });
    best.take(&text, max_depth);
    narrower.take_without_avx512(&text, max_depth);
    portable.take_with::<u64, { u64::STEPS }>(&text, max_depth);
    for survey in [&best, &narrower, &portable] {
        for doubt in survey.doubtful() {
            let start = memchr::memrchr(b'\n', &text[..doubt.end]).map_or(0, |at| at + 1);
            let plain = &text[doubt.plain_from..doubt.end];
            assert!(doubt.plain_from >= start && !plain.contains(&b'\\'));
            let is_underscore = |at: usize| at > 0 && text[at - 1..=at] == *b"\"_";
            let escaped = |at: usize| text[..at].ends_with(b"\\\"");
            assert!(!(doubt.plain_from..doubt.end).any(|at| is_underscore(at) && !escaped(at)));
            if doubt.string < doubt.end && strict(&text[start..=doubt.string], 64).is_ok() {
                let (line, body) = (&text[start..doubt.end], &text[doubt.string + 1..doubt.end]);
                let is_body = !body.contains(&b'"') && !body.contains(&b'\\');
                let is_in_string =
                    strict(&[&text[start..=doubt.string], b"?"].concat(), 64).is_ok();
                let is_cut = strict(line, 64).is_ok_and(|recovery| recovery.truncated());
                assert!(is_body && is_in_string && is_cut, "{}", line.escape_ascii());
            }
            if doubt.comma > start {
                let closed = [&text[start..=doubt.comma], b"\"\":0}"].concat();
                assert!(is_intact_object(&closed, max_depth), "{}", closed.escape_ascii());
            }
        }
        let doubtful: Vec<usize> = survey.doubtful().map(|doubt| doubt.end).collect();
        assert!(doubtful.is_sorted());
        assert_eq!((survey.lines, survey.has_return), (lines.len() * 2, text.contains(&b'\r')));
        for (line, end) in lines.iter().zip(&ends) {
            let passed = doubtful.binary_search(end).is_err();
            assert_eq!(passed, is_intact_object(line, max_depth), "{}", line.escape_ascii());
        }
    }
    best.deep > 0
}

#[test]
fn agrees_with_the_parser_on_every_change_of_one_byte() {
    let mut lines = Vec::new();
    for seed in SEEDS.iter().map(|seed| seed.as_bytes()) {
        for at in 0..=seed.len() {
            let (before, after) = seed.split_at(at);
            let rest = after.get(1..).unwrap_or_default();
            lines.extend([before.to_vec(), after.to_vec(), [before, rest].concat()]);
            for byte in (0..=255).filter(|byte| *byte != b'\n') {
                lines.push([before, &[byte], rest].concat());
            }
            for byte in br#"{}[]:,"\ 0-.eul"# {
                lines.push([before, &[*byte], after].concat());
            }
        }
    }
    check(&lines, 63);
}

#[test]
fn agrees_with_the_parser_on_every_short_sequence_of_tokens() {
    let structure = ["{", "}", "[", "]", ",", ":", "\"k\"", "1", " "];
    let numbers = ["0", "1", "-", "+", ".", "e", "null"];
    let escapes = ["\\", "\"", "u", "a1", "g"];
    for (tokens, start, ends) in [
        (&structure[..], "{\"a\":", &["", "}"][..]),
        (&numbers, "{\"a\":", &["}"]),
        (&escapes, "{\"a\":\"", &["\"}"]),
    ] {
        let mut middles = vec![String::new()];
        let mut lines = Vec::new();
        for _ in 0..5 {
            middles =
                middles.iter().flat_map(|a| tokens.iter().map(move |b| [a, *b].concat())).collect();
            for end in ends {
                lines.extend(
                    middles.iter().map(|middle| [start, middle, end].concat().into_bytes()),
                );
            }
        }
        check(&lines, 63);
    }
}

#[test]
fn runs_longer_than_a_block_carry_over() {
    let mut lines = Vec::new();
    for len in 60..200 {
        let [space, digits, slashes] = [" ", "7", "\\"].map(|text| text.repeat(len));
        lines.extend(
            [
                format!("{{{space}\"{digits}\"{space}:{space}{digits}.{digits}{space}}}{space}"),
                format!("{{\"a\":1.{digits}.1}}"),
                format!("{{\"a\":1e{digits}e1}}"),
                format!("{{\"a\":1,{space}}}"),
                format!("{{\"a\":1{space}2}}"),
                format!("{{\"{digits}\"}}"),
                format!("{{\"a\":\"{slashes}\"}}"),
                format!("{{}}{space}1"),
            ]
            .map(String::into_bytes),
        );
    }
    check(&lines, 63);
}

#[test]
fn nesting_past_the_limit_is_doubted() {
    // The spaces keep lines out of each other's blocks, where one that is too deep spreads doubt.
    let nested = |depth| format!("{{\"a\":{}{}}}{:64}", "[".repeat(depth), "]".repeat(depth), "");
    let lines: Vec<_> = (1..140).map(|depth| nested(depth).into_bytes()).collect();
    for max_depth in [0, 1, 2, 10, 63] {
        check(&lines, max_depth);
    }
}

#[test]
fn flat_and_deeper_tiles_hand_on_their_nesting() {
    for len in (0..2400).step_by(7) {
        let (text, items) = ("x".repeat(len), "1,".repeat(len / 2));
        let lines = [
            format!(r#"{{"a":[{items}{{"b":[1]}},{items}2],"c":3}}"#),
            format!(r#"{{"a":{{"b":[[1],{items}2],"c":"{text}","d":{{}}}}}}"#),
            format!(r#"{{"a":[[1],{items}2}}}}"#),
            format!(r#"{{"a":["{text}""#),
            format!(r#"{{"a":1}}{:len$},"b":[]}}"#, ""),
            format!(r#"{{"a":[1]}}{:len$}"#, ""),
        ];
        check_block(&lines.map(String::into_bytes), 63, 0);
    }
}

#[test]
fn every_shallow_nesting_is_judged_without_the_walk() {
    let (mut values, mut lines) = (vec!["1".to_string()], Vec::new());
    for _ in 1..super::shallow::MAX_DEPTH {
        let around = |value: &String| {
            [("[", "]"), ("[1,", ",2]"), ("{\"k\":", ",\"l\":2}"), ("[", "}"), ("{\"k\":", ",2}")]
                .map(|(open, close)| format!("{open}{value:40}{close}"))
        };
        values = values.iter().flat_map(around).collect();
        lines.extend(values.iter().map(|value| format!("{{\"a\":{value},\"b\":{value}}}")));
    }
    let cuts = lines.iter().flat_map(|line| [line.len() / 3, line.len()].map(|len| &line[..len]));
    let lines: Vec<Vec<u8>> = cuts.map(Vec::from).collect();
    assert!(!check_block(&lines, 63, 0));
    assert!(check_block(&[br#"{"a":[[[[]]]]}"#.into()], 63, 0));
}
