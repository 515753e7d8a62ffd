//! Parsers that run in this process, so that many inputs can be tried. `tests/fuzz_cli.rs` has
//! real processes.

use super::case::Case;
use super::verdict::{agree, split_fault};
use super::*;
use crate::damage::{Answer, Document, Fault};
use crate::schema::Schema;
use serde_json::Value;

type Parse = fn(&[u8]) -> Option<String>;

struct Function(Parse);

impl Program for Function {
    fn run(&mut self, requests: &[Vec<&[u8]>], _: Pace) -> io::Result<Vec<Outcome>> {
        let answer = |json: String| Outcome::Answer(json.into());
        let run = |chunks: &Vec<&[u8]>| self.0(&chunks.concat()).map_or(Outcome::Refusal, answer);
        Ok(requests.iter().map(run).collect())
    }
}

fn plan(seed: u64, count: usize) -> Plan<'static> {
    let harness = Harness::new().seed(seed);
    Plan { harness, count, in_chunks: false, schema: None, ignored: Vec::new() }
}

/// Each fault and disagreement, with its input.
fn found(plan: Plan<'_>, parse: Parse, rival: Option<Parse>) -> Vec<(Kind, String)> {
    let report = plan.run(&mut Function(parse), rival.map(Function).as_mut(), |_| {}).unwrap();
    let shown = |it: &Example| (it.kind, String::from_utf8_lossy(it.input()).into());
    report.examples().filter(|it| !matches!(it.kind, Kind::Choice(_))).map(shown).collect()
}

fn kinds(plan: Plan<'_>, parse: Parse) -> Vec<Kind> {
    found(plan, parse, None).into_iter().map(|(kind, _)| kind).collect()
}

fn strict(input: &[u8]) -> Option<String> {
    Some(serde_json::from_slice::<Value>(input).ok()?.to_string())
}

/// Takes whatever the grammar allows, and prints it as it came.
fn verbatim(input: &[u8]) -> Option<String> {
    Some(Document::from_bytes(input)?.text().into())
}

/// The faults of `json` as the answer to a valid `input`.
fn faults(input: &str, json: Option<&str>) -> Vec<Fault> {
    let outcome = json.map_or(Outcome::Refusal, |json| Outcome::Answer(json.into()));
    let verdict = Case::whole(Document::new(input).unwrap()).judge(&outcome, true);
    verdict.mistakes.iter().map(|mistake| mistake.fault).collect()
}

#[test]
fn sound_parsers_pass() {
    for seed in 0..2 {
        assert_eq!(found(plan(seed, 3000), strict, None), []);
        assert_eq!(found(plan(seed, 1000), verbatim, Some(verbatim)), []);
    }
}

#[test]
fn a_validator_may_take_a_byte_order_mark_and_print_its_input() {
    let validator: Parse = |input| {
        let text = std::str::from_utf8(input).ok()?;
        verbatim(text.trim_start_matches('\u{feff}').as_bytes()).map(|_| text.into())
    };
    assert_eq!(found(plan(0, 500), validator, None), []);
}

#[test]
fn a_parser_may_stop_after_one_value() {
    let first: Parse = |input| {
        let mut values = serde_json::Deserializer::from_slice(input).into_iter::<Value>();
        Some(values.next()?.ok()?.to_string())
    };
    assert_eq!(found(plan(0, 1000), first, None), []);
}

#[test]
fn output_must_be_json_even_if_no_answer_is_known() {
    let lax_numbers: Parse = |input| match input {
        b"[1.]" => Some("[1.]".into()),
        _ => strict(input),
    };
    let silent_on_depth: Parse = |input| match input.starts_with(&[b'['; 1000]) {
        true => Some(String::new()),
        false => strict(input),
    };
    let silent_on_blank: Parse = |input| match input.trim_ascii() {
        [] | [0, ..] => Some(String::new()),
        _ => strict(input),
    };
    let invalid = |class| vec![Kind::Fault(Fault::Invalid, Some(class))];
    assert_eq!(kinds(plan(0, 500), lax_numbers), invalid(Class::Damaged));
    assert_eq!(kinds(plan(0, 500), silent_on_depth), invalid(Class::Valid));
    assert_eq!(kinds(plan(0, 500), silent_on_blank), []);
}

#[test]
fn a_fault_at_one_size_or_in_one_shape_of_number_is_found() {
    fn refuses_if(input: &[u8], is_bad: fn(&Value) -> bool) -> Option<String> {
        let value: Value = serde_json::from_slice(input).ok()?;
        let is_refused = value.as_array().is_some_and(|items| items.iter().any(is_bad));
        (!is_refused).then(|| value.to_string())
    }
    let planted: [Parse; 7] = [
        |input| refuses_if(input, |it| it.as_array().is_some_and(|it| it.len() == 16)),
        |input| refuses_if(input, |it| it.as_object().is_some_and(|it| it.len() == 7)),
        |input| refuses_if(input, |it| it.as_str().is_some_and(|it| it.len() == 256)),
        |input| refuses_if(input, |it| it.as_f64().is_some_and(|it| -1.0 < it && it < 0.0)),
        |input| refuses_if(input, |it| it.as_i64() == Some(1 << 32)),
        |input| strict(input).filter(|_| !input.windows(3).any(|it| it == b".00")),
        // No hard case has this one.
        |input| {
            let is_padded = |it: &[u8]| it.starts_with(b"e-0") && it[3].is_ascii_digit();
            strict(input).filter(|_| !input.windows(4).any(is_padded))
        },
    ];
    for (index, parse) in planted.into_iter().enumerate() {
        assert_eq!(kinds(plan(0, 500), parse), [Kind::Fault(Fault::Refused, None)], "{index}");
    }
}

#[test]
fn a_short_run_finds_a_cut_value_passed_off_as_whole() {
    fn closed(input: &[u8], ending: &str) -> Option<String> {
        strict(input).or_else(|| strict(&[input, ending.as_bytes()].concat()))
    }
    let planted: [Parse; 3] =
        [|input| closed(input, "}"), |input| closed(input, "]"), |input| closed(input, "\"}")];
    for (seed, parse) in (0..).zip(planted) {
        assert!(kinds(plan(seed, 20), parse).contains(&Kind::Fault(Fault::Unfinished, None)));
    }
}

#[test]
fn spelling_is_no_dependence_on_chunking() {
    let answer = |json: &str, is_warned| Outcome::Answer(Answer::from(json).guessed(is_warned));
    let fault = |split| split_fault(&split, &answer(r#"{"a":1,"b":2}"#, false));
    assert_eq!(fault(answer(r#"{"b":2,"a":1}"#, false)), None);
    assert_eq!(fault(answer(r#"{"b":1,"a":2}"#, false)), Some(Fault::Chunking));
    assert_eq!(fault(answer(r#"{"a":1,"b":2}"#, true)), Some(Fault::Chunking));
    assert_eq!(fault(Outcome::Refusal), Some(Fault::Chunking));
}

#[test]
fn we_pass_on_all_that_we_do_not_call_a_guess() {
    let ours: Parse = |input| {
        let recovery = crate::Options::new().ignore_final_newline(true).repair(input).ok()?;
        (!recovery.has_guess()).then(|| recovery.into_json())
    };
    assert_eq!(found(plan(0, 5000), ours, None), []);
}

#[test]
fn a_choice_covers_only_what_sound_parsers_do() {
    let (wrong, lost, invalid) = (&[Fault::Wrong][..], &[Fault::Lost][..], &[Fault::Invalid][..]);
    let nested = |levels| "[".repeat(levels) + &"]".repeat(levels);
    for (input, json, expected) in [
        ("[9007199254740993]", Some("[9007199254740992]"), &[][..]),
        ("[9007199254740993]", Some(r#"["9007199254740993"]"#), &[]),
        ("[9007199254740991]", Some("[9007199254740990]"), wrong),
        ("[9007199254740993,1]", Some("[9007199254740992,2]"), wrong),
        ("[18446744073709551616]", Some("[0]"), wrong),
        ("[18446744073709551616]", Some("[null]"), lost),
        ("[1e400]", Some("[null]"), &[]),
        ("[1e400]", Some("[Infinity]"), &[]),
        ("[1e400]", Some("[-Infinity]"), wrong),
        ("[1e400]", None, &[]),
        ("[1e4]", Some("[Infinity]"), invalid),
        ("[1e4]", None, &[Fault::Refused]),
        (r#"{"a":1,"b":0,"a":2}"#, Some(r#"{"a":1,"b":0}"#), &[]),
        (r#"{"a":1,"b":0,"a":2}"#, Some(r#"{"b":0,"a":2}"#), &[]),
        (r#"{"a":1,"b":0,"a":2}"#, Some(r#"{"b":0}"#), lost),
        (r#"["\ud800"]"#, Some(r#"["\ufffd"]"#), &[]),
        (r#"["\ud800"]"#, Some("["), invalid),
        (r#"["\ud83d\ude00"]"#, Some(r#"["\ufffd\ufffd"]"#), wrong),
        (r#"["\ud83d\ude00"]"#, None, &[Fault::Refused]),
        (&nested(32), None, &[]),
        (&nested(31), None, &[Fault::Refused]),
        (&nested(32), Some("[]"), lost),
    ] {
        assert_eq!(faults(input, json), expected, "{input} gave {json:?}");
    }
}

#[test]
fn a_warning_excuses_an_unfinished_value_but_not_an_invented_one() {
    let cut = Case::cut(Document::new("[125]").unwrap(), 3).unwrap();
    let judge = |json: &str, is_warned, is_heeded| {
        let outcome = Outcome::Answer(Answer::from(json).guessed(is_warned));
        cut.judge(&outcome, is_heeded).mistakes.first().map(|mistake| mistake.fault)
    };
    assert_eq!(judge("[null]", false, true), None);
    assert_eq!(judge("[12]", true, true), None);
    assert_eq!(judge("[12]", false, true), Some(Fault::Unfinished));
    assert_eq!(judge("[12]", true, false), Some(Fault::Unfinished));
    assert_eq!(judge("[true]", true, true), Some(Fault::Wrong));
}

#[test]
fn spelling_is_no_disagreement() {
    let answer = |json: &str| Outcome::Answer(json.into());
    for (a, b, expected) in [
        (r#"{"a":1.0,"b":"\u00e9"}"#, r#"{ "b": "é", "a": 1 }"#, true),
        (r#"{"é\uD800":0.1}"#, r#"{"\u00e9\ud800":0.10000000000000001}"#, true),
        ("[NaN, 1.0]", "[NaN,1]", true),
        ("[NaN]", "[null]", false),
        (r#"["\ud800"]"#, r#"["\ud801"]"#, false),
        ("[18446744073709551616]", "[18446744073709552000]", false),
        ("[1]", "[1,null]", false),
    ] {
        assert_eq!(
            (agree(&answer(a), &answer(b)), agree(&answer(b), &answer(a))),
            (expected, expected),
            "{a} {b}"
        );
    }
}

#[test]
fn disagreements_are_grouped_by_their_cause() {
    let groups = |parse, rival| -> Vec<_> {
        let kinds = found(plan(0, 500), parse, Some(rival)).into_iter().map(|(kind, _)| kind);
        kinds.collect()
    };
    let lossy: Parse = |input| verbatim(String::from_utf8_lossy(input).as_bytes());
    use Topic::*;
    let expected = [DuplicateKeys, BigNumbers, Surrogates, Depth, NotUtf8];
    assert_eq!(groups(strict, lossy), expected.map(Kind::Disagreement));
    // It differs on inputs with big numbers too, but not because of them.
    let wrapped: Parse = |input| Some(format!("[{}]", verbatim(input)?));
    assert_eq!(groups(verbatim, wrapped), [Size, Valid].map(Kind::Disagreement));
}

#[test]
fn long_and_deep_inputs_shrink_to_the_limit_that_they_pass() {
    let short_lists: Parse = |input| {
        let mut value: Value = serde_json::from_slice(input).ok()?;
        value.as_array_mut().into_iter().for_each(|items| items.truncate(100));
        Some(value.to_string())
    };
    let [(kind, input)] = &found(plan(0, 500), short_lists, None)[..] else { panic!() };
    let items = serde_json::from_str::<Vec<Value>>(input).unwrap().len();
    assert_eq!(*kind, Kind::Fault(Fault::Lost, Some(Class::Valid)));
    assert!((101..110).contains(&items), "{items}");

    let shallow: Parse = |input| strict(input).filter(|json| !json.contains("[[[[[[[[["));
    let [(kind, input)] = &found(plan(0, 500), shallow, None)[..] else { panic!() };
    assert_eq!((*kind, &**input), (Kind::Fault(Fault::Refused, None), "[[[[[[[[[]]]]]]]]]"));
}

#[test]
fn depth_limits_are_compared_beyond_the_depth_of_a_document() {
    fn up_to<const LEVELS: usize>(input: &[u8]) -> Option<String> {
        let json: &serde_json::value::RawValue = serde_json::from_slice(input).ok()?;
        (!input.starts_with(&b"[".repeat(LEVELS + 1))).then(|| json.get().into())
    }
    let [(kind, input)] = &found(plan(0, 100), up_to::<1000>, Some(up_to::<10_000>))[..] else {
        panic!()
    };
    assert_eq!(*kind, Kind::Disagreement(Topic::Depth));
    assert!((1001..1070).contains(&input.matches('[').count()), "{input}");
}

#[test]
fn shrinking_keeps_to_the_schema() {
    let schema = r#"{"type":"object","required":["n","unit"],"additionalProperties":false,
        "properties":{"n":{"type":"integer"},"unit":{"enum":["kg","lb"]}}}"#;
    let instances = Instances::new(&Schema::parse(schema).unwrap()).unwrap();
    let only_kg: Parse = |input| strict(input).filter(|json| json.contains("kg"));
    let plan = Plan { schema: Some(&instances), ..plan(0, 200) };
    let [(kind, input)] = &found(plan, only_kg, None)[..] else { panic!() };
    assert_eq!(*kind, Kind::Fault(Fault::Refused, None));
    assert!(instances.includes(&Document::new(input).unwrap()) && input.contains("lb"), "{input}");
}
