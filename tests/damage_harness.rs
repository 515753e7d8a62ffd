//! The harness finds each fault, in functions that are broken on purpose.
#![cfg(feature = "fuzz")]

use json_suture::damage::{Answer, Document, Fault, Findings, Harness};
use json_suture::{Cut, Options, Parser, repair};

fn harness() -> Harness {
    Harness::new().generated(12)
}

fn faults(findings: &Findings) -> Vec<Fault> {
    findings.all().iter().map(|finding| finding.fault).collect()
}

/// Our text with no report, and with nothing in place of a value that was cut.
fn bare(input: &[u8]) -> Option<String> {
    Some(Options::new().cut(Cut::Drop).repair(input).ok()?.into_json())
}

#[test]
fn we_pass() {
    let stream = |chunks: &[&[u8]]| {
        let mut parser = Parser::new();
        chunks.iter().try_for_each(|chunk| parser.feed(chunk)).and_then(|()| parser.finish()).ok()
    };
    for findings in [
        harness().cuts(|input| repair(input).ok()),
        harness().cuts(bare),
        harness().chunkings(stream),
        harness().ignore(Fault::Refused).damage(|input| repair(input).ok()),
    ] {
        assert!(findings.passed() && findings.inputs() > 100, "{findings}");
    }
    assert!(!Harness::new().generated(0).cuts(bare).passed());
}

#[test]
fn a_panic_is_caught_and_its_input_is_shrunk() {
    let big =
        Document::new(r#"{"a": [1, 2, {"b": ["x", "left \t right", 3]}], "c": null}"#).unwrap();
    let findings = Harness::new().generated(0).document(big).cuts(|input| {
        assert!(!input.ends_with(b"\\"), "half an escape");
        bare(input)
    });
    assert_eq!(
        findings.to_string(),
        "1 of 58 inputs failed\n  ".to_string()
            + r#"panic (1): "[\"\\" panicked with "half an escape"; the original is "[\"\\t\"]""#
    );
}

#[test]
fn each_fault_of_a_cut_is_told_apart() {
    let check = |broken: fn(&[u8]) -> Option<Answer>| faults(&harness().cuts(broken));
    assert_eq!(check(|input| Some(input.to_vec().into())), [Fault::Invalid]);
    assert_eq!(check(|_| None), [Fault::Refused]);
    assert_eq!(check(|input| Some(bare(input)?.replace("true", "false").into())), [Fault::Wrong]);
    assert_eq!(check(|input| Some(bare(&input[..input.len().min(20)])?.into())), [Fault::Lost]);
    assert_eq!(check(|input| Some(repair(input).ok()?.into_json().into())), [Fault::Unfinished]);
    assert_eq!(check(|input| Some(Answer::from(bare(input)?).guessed(false))), [Fault::Unreported]);
}

#[test]
fn dependence_on_chunking_is_found_with_its_chunks() {
    let lossy = |chunks: &[&[u8]]| {
        let text: String = chunks.iter().map(|chunk| String::from_utf8_lossy(chunk)).collect();
        bare(text.as_bytes())
    };
    let harness = Harness::new().generated(0).document(Document::new(r#"[10, "café"]"#).unwrap());
    let findings = harness.chunkings(lossy);
    let finding = findings.get(Fault::Chunking).unwrap();
    assert_eq!((&*finding.input, &*finding.chunks), ("[\"é\"".as_bytes(), &[3, 2][..]));
    assert!(harness.whole_characters(true).chunkings(lossy).passed());
}

#[test]
fn a_wrong_mend_fails_unless_it_is_called_a_guess() {
    let wrong =
        |guessed| harness().damage(|_| Some(Answer::from("7".to_string()).guessed(guessed)));
    assert_eq!(faults(&wrong(false)), [Fault::Wrong, Fault::Unreported]);
    assert!(wrong(true).passed());
}

#[test]
fn the_judge_compares_values_and_names_the_place() {
    let sent = Document::new(r#"{"a":[1.50,"\u0061",9007199254740993],"b/c":1250}"#).unwrap();
    let judge = |received, json: &str| -> Vec<_> {
        let mistakes = sent.judge(received, &json.into());
        mistakes.into_iter().map(|mistake| (mistake.fault, mistake.path)).collect()
    };
    let (all, cut) = (sent.text().len(), sent.text().len() - 3);
    let at = |fault, path: &str| [(fault, path.to_string())];
    assert_eq!(judge(all, r#"{"b/c":1250,"a":[1.5,"a",9007199254740993]}"#), []);
    assert_eq!(judge(cut, r#"{"a":[1.5,"a",9007199254740992]}"#), at(Fault::Wrong, "/a/2"));
    assert_eq!(judge(cut, r#"{"a":[1.5,"a"]}"#), at(Fault::Lost, "/a/2"));
    assert_eq!(judge(3, r#"{"z":1}"#), at(Fault::Wrong, "/z"));
    let shortened = r#"{"a":[1.5,"a",9007199254740993],"b/c":12}"#;
    assert_eq!(judge(cut, shortened), at(Fault::Unfinished, "/b~1c"));
    assert_eq!(sent.judge(cut, &Answer::from(shortened.to_string()).unknown("/b~1c")), []);
}

#[test]
fn a_strict_parser_may_refuse_cuts_but_not_whole_documents() {
    let harness = Harness::new().generated(10).ignore(Fault::Refused);
    let strict = |input: &[u8]| serde_json::from_slice::<serde_json::Value>(input).ok();
    assert!(harness.cuts(strict).passed());
    let findings = harness.cuts(|input| strict(input).filter(|value| !value.is_array()));
    assert_eq!(findings.get(Fault::Refused).unwrap().input, b"[]");
}
