//! The generators and the mutator.
#![cfg(feature = "fuzz")]

use json_suture::damage::arbitrary::Unstructured;
use json_suture::damage::{Chunking, Damage, Damaged, Document, Instances, mutate, seeded_bytes};
use json_suture::{RepairKind, Schema};
use serde_json::{Value, json};
use std::collections::HashSet;

fn seeded<T>(count: u64, mut make: impl FnMut(&mut Unstructured<'_>) -> T) -> Vec<T> {
    (0..count).map(|seed| make(&mut Unstructured::new(&seeded_bytes(seed, 256)))).collect()
}

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_slice::<&serde_json::value::RawValue>(bytes).is_ok()
}

#[test]
fn documents_have_awkward_spellings() {
    let documents = seeded(2000, |u| u.arbitrary::<Document>().unwrap());
    for part in
        [r"\ud83d\ude00", r"\ud800", r"\/", r"\u0000", "😀", "1e400", "-0.0e-0", "\r\n", "[[[[[[[["]
    {
        assert!(documents.iter().any(|document| document.text().contains(part)), "no {part}");
    }
    assert!(documents.iter().all(|document| is_json(document.text().as_bytes())));
    assert!(documents.iter().any(|document| !document.is_portable()));
    for make in [Document::plain, Document::portable] {
        for document in seeded(1000, |u| make(u).unwrap()) {
            assert!(document.is_portable(), "{document:?}");
        }
    }
}

#[test]
fn a_given_document_must_be_json_within_the_depth_limit() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(Document::new(nested(512)).is_ok());
    assert!(Document::new(nested(100_000)).unwrap_err().to_string().contains("limit of 512"));
    assert!(Document::new("[1,]").is_err());
    assert_eq!(Document::new(" [1] ").unwrap().cuts(), 2..4);
    for text in [r#"{"a":1,"\u0061":2}"#, "[1e400]", r#"["\ud800"]"#, "1"] {
        assert!(!Document::new(text).unwrap().is_portable(), "{text}");
    }
}

#[test]
fn chunks_make_up_the_input() {
    let bytes = seeded_bytes(0, 300);
    let chunkings = seeded(200, |u| u.arbitrary::<Chunking>().unwrap());
    assert!(chunkings.iter().all(|chunking| chunking.split(&bytes).concat() == bytes));
    assert!(chunkings.iter().any(|chunking| chunking.split(&bytes).contains(&&[][..])));
    assert_eq!(Chunking::new([0]).split(b"ab"), [&b""[..], b"ab"]);
    assert_eq!(Chunking::new([2, 1]).split(b"abcdef"), [&b"ab"[..], b"c", b"de", b"f"]);
}

#[test]
fn each_damage_is_generated_and_needs_the_repair_that_it_names() {
    for &damage in Damage::ALL {
        assert_eq!(damage.as_str().parse(), Ok(damage));
        let cases = seeded(40, |u| Damaged::within(&Document::plain(u)?, damage, u));
        let (mut named, mut exact) = (0, 0);
        for damaged in cases {
            let damaged = damaged.unwrap_or_else(|_| panic!("no {damage}"));
            let (bytes, original) = (damaged.bytes(), damaged.original().text().as_bytes());
            let at = damaged.offset();
            assert!(!is_json(bytes) && damaged.damage() == damage, "{damaged:?}");
            assert!(
                bytes[..at] == original[..at] && bytes.get(at) != original.get(at),
                "{damaged:?}"
            );
            let Ok(recovery) = json_suture::repair(bytes) else { continue };
            assert_eq!(
                damaged.judge(&recovery.clone().into()),
                [],
                "{damaged:?} gave {recovery:?}"
            );
            named += usize::from(match damage {
                Damage::Needs(kind) => recovery.repairs().iter().any(|repair| repair.kind == kind),
                _ => recovery.truncated(),
            });
            exact += usize::from(
                recovery.json().parse::<Value>().ok() == damaged.expected().text().parse().ok(),
            );
        }
        // The rest have another reading, which the recovery admitted to.
        assert!(named >= 30, "{damage} was named in {named} of 40");
        let loses = matches!(
            damage,
            Damage::Cut | Damage::Needs(RepairKind::Continuation | RepairKind::DoubtfulEnd)
        );
        assert!(loses || exact >= 30, "{damage} was undone in {exact} of 40");
    }
}

#[test]
fn damage_with_a_second_reading_is_generated_and_never_passed_off() {
    use RepairKind::*;
    let shapes: [(_, &[&str]); 9] = [
        (
            InnerQuote,
            &[r#"split(",")"#, r#"d["k"]"#, r#"("+")"#, "(\"# ", r#"""""Doc"#, r#"\\"north"#],
        ),
        (DoubtfulEnd, &[r#"= "} and"#]),
        (MissingValue, &["[Object]", "[Array]", "[truncated]", "\n... [output truncated]"]),
        (ControlCharacter, &["one\ntwo\\t"]),
        (InvalidEscape, &[r"dry\_run"]),
        (Fence, &["```json\n\""]),
        (MissingCloser, &["\"id\":1\n\"id\":2"]),
        (StrayText, &[",\\n", "{\"{"]),
        (MissingQuote, &["}\n```"]),
    ];
    for (kind, shapes) in shapes {
        let cases = seeded(400, |u| {
            let host = if u.ratio(1, 2)? { Document::plain(u) } else { Document::portable(u) }?;
            Damaged::within(&host, Damage::Needs(kind), u)
        });
        let cases: Vec<_> = cases.into_iter().map(Result::unwrap).collect();
        for shape in shapes {
            let has = |one: &Damaged| String::from_utf8_lossy(one.bytes()).contains(shape);
            assert!(cases.iter().any(has), "no {shape:?} for {kind}");
        }
        for damaged in cases {
            if let Ok(recovery) = json_suture::repair(damaged.bytes()) {
                assert_eq!(damaged.judge(&(&recovery).into()), [], "{damaged:?} gave {recovery:?}");
            }
        }
    }
}

#[test]
fn a_destroyed_value_is_expected_as_null() {
    let (original, u) = (Document::new(r#"{"a":5}"#).unwrap(), &mut Unstructured::new(&[]));
    let damaged = Damaged::new(&original, Damage::Needs(RepairKind::NotFinite), u).unwrap();
    assert_eq!(
        (damaged.bytes(), damaged.expected().text()),
        (&br#"{"a":NaN}"#[..], r#"{"a":null}"#)
    );
    assert_eq!(Damaged::new(&original, Damage::Needs(RepairKind::Tuple), u), None);
}

fn instances(schema: Value, count: u64) -> Vec<Option<Value>> {
    let instances = Instances::new(&Schema::from_value(&schema).unwrap()).unwrap();
    seeded(count, |u| instances.generate(u).ok()?.text().parse().ok())
}

#[test]
fn instances_obey_their_schema_and_vary() {
    let schema = json!({"name": "book", "parameters": {
        "type": "object",
        "properties": {
            "id": {"type": "string", "pattern": r"^rst_\d{2,4}$"},
            "size": {"type": "integer", "exclusiveMinimum": 0, "maximum": 20, "multipleOf": 2},
            "day": {"type": "string", "format": "date"},
            "pay": {"oneOf": [{"const": "cash"}, {"type": "array", "items": {"$ref": "#"}}]},
        },
        "required": ["id", "size"],
        "dependentRequired": {"pay": ["day"]},
    }});
    let (mut sizes, mut lengths) = (HashSet::new(), HashSet::new());
    for instance in instances(schema, 300) {
        let instance = instance.unwrap();
        let digits = instance["id"].as_str().unwrap().strip_prefix("rst_").unwrap();
        assert!((2..=4).contains(&digits.len()) && digits.parse::<u32>().is_ok(), "{instance}");
        assert!(instance.get("pay").is_none() || instance["day"].is_string(), "{instance}");
        sizes.insert(instance["size"].as_i64().unwrap());
        lengths.insert(instance.as_object().unwrap().len());
    }
    assert_eq!(sizes, (1..=10).map(|half| half * 2).collect());
    assert_eq!(lengths, [2, 3, 4].into());
}

#[test]
fn patterns_meet_their_lengths_and_look_around() {
    for schema in [
        json!({"type": "string", "pattern": "^[a-z]+$", "minLength": 32, "maxLength": 40}),
        json!({"type": "string", "pattern": r"^\w+-\d+$", "minLength": 30}),
        json!({"type": "string", "pattern": "^sk_", "minLength": 20}),
        json!({"type": "string", "pattern": "^(?!x)[a-z]+(?<!y)$"}),
        json!({"type": "string", "pattern": r"^(?=.*[A-Z])(?=.*\d).{8,}$"}),
        json!({"type": "array", "minItems": 30,
            "items": {"type": "string", "pattern": "^[a-z]+$", "maxLength": 3}}),
        json!({"type": "integer", "minimum": 10_000_000_000_000_000_000u64}),
    ] {
        assert!(instances(schema.clone(), 8).iter().all(Option::is_some), "{schema}");
    }
}

#[test]
fn every_schema_of_the_corpus_has_instances() {
    let corpus =
        [include_str!("../corpus/hard-calls.jsonl"), include_str!("../corpus/completions.jsonl")];
    for line in corpus.iter().flat_map(|file| file.lines()) {
        if let Some(schema) = line.parse::<Value>().unwrap().get("schema") {
            assert!(instances(schema.clone(), 8).iter().all(Option::is_some), "{schema}");
        }
    }
}

#[test]
fn a_schema_with_no_instance_in_reach_gives_an_error() {
    for schema in [
        json!({"type": "integer", "minimum": 2, "maximum": 1}),
        json!({"type": "object", "properties": {"a": {"$ref": "#"}}, "required": ["a"]}),
        json!({"type": "string", "minLength": 1_000_000_000_000u64}),
        json!({"type": "string", "pattern": "a*", "minLength": 1_000_000_000_000u64}),
        json!({"type": "string", "not": {"type": "string"}}),
    ] {
        assert_eq!(instances(schema, 1), [None]);
    }
    let tools = Schema::parse(r#"[{"name":"a","parameters":{}},{"name":"b","parameters":{}}]"#);
    assert!(Instances::new(&tools.unwrap()).unwrap_err().to_string().contains("pick one tool"));
}

#[test]
fn the_mutator_gives_json_that_fits_whatever_the_bytes_become() {
    let mut seen = HashSet::new();
    for (start, max_size) in
        [(&br#"{"a":[1,"b"]}"#[..], 200), (b"\xff no JSON", 9), (b"[1,2]", 2), (b"", 1)]
    {
        let (mut data, mut size) = (start.to_vec(), start.len());
        data.resize(max_size.max(size), 0);
        for seed in 0..1500 {
            let dice = seeded_bytes(seed.into(), 3);
            size = mutate(&mut data, size, max_size, seed, |bytes, size, room| {
                bytes[usize::from(dice[0]) % room.min(size + 1)] = dice[1];
                (size + usize::from(dice[2] % 2)).min(room)
            });
            assert!(size <= max_size && is_json(&data[..size]), "{}", data[..size].escape_ascii());
            seen.insert(data[..size].to_vec());
        }
    }
    assert!(seen.len() > 1000, "only {} distinct outputs", seen.len());
    assert_eq!(mutate(&mut [], 0, 0, 0, |_, size, _| size), 0);
}

#[test]
fn any_damage_can_be_done_to_a_lone_scalar() {
    let host = Document::new("7").unwrap();
    for &damage in Damage::ALL {
        let empty = Damaged::within(&host, damage, &mut Unstructured::new(&[]));
        let drawn = seeded(60, |u| Damaged::within(&host, damage, u));
        assert!(drawn.iter().chain([&empty]).all(Result::is_ok), "{damage}");
    }
}

#[test]
fn unique_items_are_drawn_until_they_differ() {
    let schema = r#"{"minItems":5,"uniqueItems":true,"items":{"enum":[1,2,3,4,5]}}"#;
    let instances = Instances::new(&Schema::parse(schema).unwrap()).unwrap();
    assert!(seeded(20, |u| instances.generate(u)).iter().all(Result::is_ok));
}
