//! From cut JSON to completed text, beside jiter and partial-json-fixer.

mod common;

use std::hint::black_box;

use common::completion::{cut, is_part_of, jiter};
use common::documents::Document;
use common::race::{self, Race};
use common::rng::Rng;
use common::{calls, documents};
use json_suture::Recovery;
use serde_json::Value;

const CALLS: usize = 1000;
const CALL_SIZE: usize = 150;

fn suture(text: &str) -> Recovery {
    json_suture::repair(text).expect("a cut is always recoverable")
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
    let mut rng = Rng::new(150);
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
    race::run(races);
}
