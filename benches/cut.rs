//! From cut JSON to completed text, beside jiter and partial-json-fixer.

mod common;

use std::hint::black_box;

use common::documents::Document;
use common::race::{self, Race};
use common::rng::Rng;
use common::{calls, documents};
use jiter::{JsonValue, PartialMode};
use json_suture::{Options, Recovery, Schema};
use serde_json::Value;

const CALLS: usize = 1000;
const CALL_SIZE: usize = 150;

fn suture(text: &str) -> Recovery {
    json_suture::repair(text).expect("a cut is always recoverable")
}

fn jiter(text: &str) -> Option<Vec<u8>> {
    let value = JsonValue::parse_with_config(text.as_bytes(), false, PartialMode::On).ok()?;
    Some(value.to_json())
}

/// The first `length` bytes, or just under: partial-json-fixer takes only whole characters.
fn cut(text: &str, length: usize) -> &str {
    (0..=length).rev().find_map(|length| text.get(..length)).unwrap_or_default()
}

/// Whether `part` is `whole` with something left out, or null in its place.
fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Null, _) => true,
        (Value::Array(part), Value::Array(whole)) => {
            part.len() <= whole.len()
                && part.iter().zip(whole).all(|(part, whole)| is_part_of(part, whole))
        }
        (Value::Object(part), Value::Object(whole)) => part
            .iter()
            .all(|(key, part)| whole.get(key).is_some_and(|whole| is_part_of(part, whole))),
        _ => part == whole,
    }
}

/// Our answers must be right. A peer's invalid answers are counted, since they flatter its time.
fn check(name: &str, cases: &[(&str, &str)]) {
    let parse = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).ok();
    let (mut jiter_invalid, mut fixer_invalid) = (0, 0);
    for &(whole, cut) in cases {
        let recovery = suture(cut);
        let value = parse(recovery.json().as_bytes()).expect("valid JSON");
        assert!(is_part_of(&value, &parse(whole.as_bytes()).unwrap()), "{name}: a wrong value");
        let kept = recovery.completion().expect("only a cut").keep;
        let quoted: usize = recovery.unknown().iter().flat_map(|u| &u.raw).map(String::len).sum();
        assert!(cut.len() - kept < 2 * quoted + 40, "{name}: received text was lost");
        jiter_invalid += usize::from(jiter(cut).and_then(|json| parse(&json)).is_none());
        fixer_invalid += usize::from(parse(partial_json_fixer::fix_json(cut).as_bytes()).is_none());
    }
    for (peer, invalid) in [("jiter", jiter_invalid), ("partial-json-fixer", fixer_invalid)] {
        if invalid > 0 {
            eprintln!("{name}: {peer} gives no valid JSON for {invalid} of {} inputs", cases.len());
        }
    }
}

/// A race over `(whole, cut)` texts.
fn race<'a, T: 'a>(
    name: String,
    cases: &'a [(&str, &str)],
    ours: impl Fn(&str) -> T + 'a,
) -> Race<'a> {
    fn over<T>(cases: &[(&str, &str)], complete: impl Fn(&str) -> T) -> impl FnMut() {
        move || cases.iter().for_each(|&(_, cut)| drop(black_box(complete(black_box(cut)))))
    }
    let bytes = cases.iter().map(|(_, cut)| cut.len()).sum();
    Race::new(name, bytes, over(cases, ours))
        .against("jiter", over(cases, jiter))
        .against("partial-json-fixer", over(cases, partial_json_fixer::fix_json))
        .items(cases.len())
}

fn main() {
    let mut rng = Rng(150);
    let calls: Vec<String> = (0..CALLS).map(|_| calls::call(&mut rng, CALL_SIZE)).collect();
    let cut_calls = calls.iter().map(|call| (&**call, cut(call, 1 + rng.below(call.len() - 1))));
    let cut_calls: Vec<_> = cut_calls.collect();
    let file = Document { name: "16 KB file write".into(), text: calls::file_write(4, 16 << 10) };
    let documents: Vec<_> = documents::all().into_iter().chain([file]).collect();
    let cuts: Vec<_> = documents
        .iter()
        .map(|Document { text, .. }| [(&**text, cut(text, text.len() * 9 / 10))])
        .collect();

    let names = documents.iter().map(|document| format!("{} cut at 90%", document.name));
    let inputs = names.zip(cuts.iter().map(|cases| &cases[..]));
    let mut races = Vec::new();
    for (name, cases) in
        inputs.chain([(format!("{CALL_SIZE}-byte call cut at random"), &*cut_calls)])
    {
        check(&name, cases);
        races.push(race(name, cases, |cut| black_box(suture(cut).json()).len()));
    }

    // The peers take no schema and give no report, so here they do less than we do.
    let guided = Options::new().schema(Schema::from_value(&calls::schema()).expect("a schema"));
    let guided = move |cut: &str| guided.repair(cut).expect("a cut is always recoverable");
    for (whole, cut) in &cut_calls {
        let report: Value = serde_json::from_str(&suture(cut).report()).expect("valid JSON");
        let (value, whole) =
            (guided(cut).to_value().unwrap(), serde_json::from_str(whole).unwrap());
        assert!(is_part_of(&report["value"], &whole) && is_part_of(&value, &whole), "{cut}");
    }
    races.push(race("the same, with its report".into(), &cut_calls, |cut| suture(cut).report()));
    races.push(race("the same, with a schema".into(), &cut_calls, guided));
    race::run(races);
}
