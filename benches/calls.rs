//! The main job: a small tool call that was cut at random, completed with its own schema.
//!
//! The peers take no schema and give no report, so in every row but the last they do less than we do.

mod common;

use std::hint::black_box;

use common::completion::{cut, is_part_of, jiter};
use common::race::{self, Race};
use common::rng::Rng;
use common::tools::{self, ToolCall};
use json_suture::{Options, Recovery, Schema};
use serde_json::Value;

struct Case {
    cut: String,
    guided: Options,
    validator: jsonschema::Validator,
}

impl Case {
    fn new(call: &ToolCall, rng: &mut Rng) -> Self {
        let schema = Schema::from_value(&call.tool).expect("a tool definition");
        let case = Self {
            cut: cut(&call.arguments, 1 + rng.below(call.arguments.len() - 1)).into(),
            validator: jsonschema::validator_for(&call.tool["parameters"]).expect("a schema"),
            guided: Options::new().schema(schema),
        };
        let whole: Value = serde_json::from_str(&call.arguments).expect("valid JSON");
        for recovery in [case.plain(), case.with_schema()] {
            let report: Value = serde_json::from_str(&recovery.report()).expect("valid JSON");
            assert!(is_part_of(&report["value"], &whole), "a wrong value: {}", case.cut);
            let is_right = !recovery.status().is_whole() || report["value"] == whole;
            assert!(is_right, "a wrong verdict: {}", case.cut);
        }
        case
    }

    fn plain(&self) -> Recovery {
        json_suture::repair(&self.cut).expect("a cut is always recoverable")
    }

    fn with_schema(&self) -> Recovery {
        self.guided.repair(&self.cut).expect("a cut is always recoverable")
    }

    /// The verdict that a user would otherwise get for a peer's completion.
    fn is_valid(&self, json: &[u8]) -> bool {
        serde_json::from_slice(json).is_ok_and(|value: Value| self.validator.is_valid(&value))
    }
}

fn over<T>(cases: &[Case], mut work: impl FnMut(&Case) -> T) -> impl FnMut() {
    move || cases.iter().for_each(|case| drop(black_box(work(black_box(case)))))
}

fn alone<'a, T: 'a>(name: &str, cases: &'a [Case], ours: impl FnMut(&Case) -> T + 'a) -> Race<'a> {
    let bytes = cases.iter().map(|case| case.cut.len()).sum();
    Race::new(name, bytes, over(cases, ours)).items(cases.len())
}

fn race<'a, T: 'a>(name: &str, cases: &'a [Case], ours: impl FnMut(&Case) -> T + 'a) -> Race<'a> {
    alone(name, cases, ours)
        .against("jiter", over(cases, |case| jiter(&case.cut)))
        .against("partial-json-fixer", over(cases, |case| partial_json_fixer::fix_json(&case.cut)))
}

fn main() {
    let ((source, calls), mut rng) = (tools::all(), Rng::new(633));
    let calls = calls.iter().filter(|call| call.arguments != "{}");
    let cases: &[Case] = &calls.map(|call| Case::new(call, &mut rng)).collect::<Vec<_>>();
    let mut report = String::new();
    let reusing = move |case: &Case| {
        report.clear();
        case.with_schema().write_report(&mut report);
        report.len()
    };
    let with_fixer =
        |case: &Case| case.is_valid(partial_json_fixer::fix_json(&case.cut).as_bytes());
    let with_jiter = |case: &Case| jiter(&case.cut).is_some_and(|json| case.is_valid(&json));
    race::run(vec![
        race(&format!("{source} cut at random"), cases, |case| {
            black_box(case.plain().json()).len()
        }),
        race("with its report", cases, |case| case.plain().report()),
        race("with its schema", cases, |case| black_box(case.with_schema().json()).len()),
        race("with both", cases, |case| case.with_schema().report()),
        race("with both, into a reused buffer", cases, reusing),
        alone("a verdict under its schema", cases, |case| case.with_schema().status())
            .against("jiter + serde_json + jsonschema", over(cases, with_jiter))
            .against("partial-json-fixer + serde_json + jsonschema", over(cases, with_fixer)),
    ]);
}
