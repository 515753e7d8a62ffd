//! The mutator and the crossover that keep a fuzzer's inputs valid JSON.
#![cfg(feature = "damage")]

use json_suture::damage::{byte_mutator, cross_over, mutate, seeded_bytes};
use std::collections::HashSet;

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_slice::<&serde_json::value::RawValue>(bytes).is_ok()
}

fn mutant(
    input: &[u8],
    max_size: usize,
    seed: u32,
    mutate_bytes: impl FnMut(&mut [u8], usize, usize) -> usize,
) -> String {
    let mut data = input.to_vec();
    data.resize(max_size.max(input.len()), 0);
    let size = mutate(&mut data, input.len(), max_size, seed, mutate_bytes);
    assert!(size <= max_size && is_json(&data[..size]), "{}", data[..size].escape_ascii());
    String::from_utf8(data[..size].into()).unwrap()
}

#[test]
fn any_bytes_become_json_within_any_limit() {
    for seed in 0..2000 {
        let (bytes, limit) =
            (seeded_bytes(seed.into(), seed as usize % 30), 1 + seed as usize % 70);
        let input =
            [&b" [ 1 , {\"a\" : \"\\ud800\" , \"b\" : [ ] } ] "[..], &bytes][seed as usize % 2];
        let mut text = mutant(input, limit, seed, byte_mutator(seed));
        for step in 0..4 {
            text = mutant(text.as_bytes(), limit, seed * 4 + step, byte_mutator(step));
        }
        let mut out = vec![0; limit];
        let size = cross_over(input, text.as_bytes(), &mut out, seed);
        assert!(is_json(&out[..size]), "{}", out[..size].escape_ascii());
    }
}

#[test]
fn each_kind_of_edit_is_made() {
    let word = |data: &mut [u8], _, _| {
        data[..6].copy_from_slice(b"\"word\"");
        6
    };
    let input = br#"{"a":[7,"x"]}"#;
    let mutants: HashSet<_> = (0..6000).map(|seed| mutant(input, 99, seed, word)).collect();
    for expected in [
        r#"{"word":[7,"x"]}"#,
        r#"{"a":[7,"word"]}"#,
        r#"{"a":[8,"x"]}"#,
        r#"{"a":[7,null,"x"]}"#,
        r#"{"a":[7,"x"],"word":"word"}"#,
        r#"{"a":["x",7,"x"]}"#,
        r#"{"a":[[7],"x"]}"#,
        r#"{"a":[{"word":7},"x"]}"#,
        r#"{"a":["x"]}"#,
        r#"{"a":[7]}"#,
        r#"[7,"x"]"#,
        "{}",
    ] {
        assert!(mutants.contains(expected), "no {expected}");
    }
}

#[test]
fn nesting_stays_within_what_serde_json_reads() {
    let deepest = "[".repeat(127) + &"]".repeat(127);
    for seed in 0..300 {
        let text = mutant(deepest.as_bytes(), 1000, seed, |_, size, _| size);
        assert!(text.parse::<serde_json::Value>().is_ok(), "{text}");
    }
}

#[test]
fn a_crossover_favours_the_member_of_the_same_name() {
    let cross = |seed| {
        let mut out = [0; 99];
        let size = cross_over(br#"{"a":1,"b":2,"c":3,"d":4}"#, br#"{"c":9}"#, &mut out, seed);
        out[..size].to_vec()
    };
    let count = |json: &[u8]| (0..1000).filter(|seed| cross(*seed) == json).count();
    assert!(count(br#"{"a":1,"b":2,"c":9,"d":4}"#) > 4 * count(br#"{"a":1,"b":9,"c":3,"d":4}"#));
}

#[test]
fn the_byte_mutator_keeps_to_its_limits() {
    let (mut mutate_bytes, mut sizes) = (byte_mutator(1), HashSet::new());
    let (mut data, mut size) = ([0; 12], 0);
    for _ in 0..2000 {
        size = mutate_bytes(&mut data, size, 10);
        sizes.insert(size);
    }
    assert_eq!((sizes, &data[10..]), ((0..=10).collect(), &[0, 0][..]));
    assert_eq!(mutate_bytes(&mut [], 5, 5), 0);
}
