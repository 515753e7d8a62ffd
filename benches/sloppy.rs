//! From sloppy text to JSON text, beside llm_json and jsonrepair-rs; and hostile runs at two sizes.

mod common;

use std::hint::black_box;

use common::race::{self, Race};
use common::rng::Rng;
use common::{calls, documents};
use serde_json::Value;

const CALLS: usize = 300;

/// A writer's habits.
#[derive(Clone, Copy)]
enum Style {
    /// `repr` of a dict: single quotes, `True` and `None`.
    Python,
    /// Bare keys, trailing commas and comments.
    JavaScript,
    /// Valid JSON, in a fence between sentences.
    Reply,
}

impl Style {
    fn text(self, value: &Value) -> String {
        if let Self::Reply = self {
            return format!(
                "Here is the call:\n```json\n{value:#}\n```\nTell me if it needs a change."
            );
        }
        let mut out = String::new();
        self.write(value, &mut out);
        out
    }

    fn write(self, value: &Value, out: &mut String) {
        let python = matches!(self, Self::Python);
        let (open, close, children): (_, _, Vec<_>) = match value {
            Value::Object(map) => {
                ('{', '}', map.iter().map(|(key, item)| (Some(key), item)).collect())
            }
            Value::Array(items) => ('[', ']', items.iter().map(|item| (None, item)).collect()),
            Value::String(text) if python => return out.push_str(&single_quoted(text)),
            Value::Bool(flag) if python => {
                return out.push_str(if *flag { "True" } else { "False" });
            }
            Value::Null if python => return out.push_str("None"),
            _ => return out.push_str(&value.to_string()),
        };
        out.push(open);
        if !python && value.is_object() {
            out.push_str(" // generated\n");
        }
        for (index, (key, child)) in children.iter().enumerate() {
            if let Some(key) = key {
                out.push_str(&if python { single_quoted(key) } else { key.to_string() });
                out.push_str(": ");
            }
            self.write(child, out);
            if !python || index + 1 < children.len() {
                out.push_str(", ");
            }
        }
        out.push(close);
    }
}

fn single_quoted(text: &str) -> String {
    let escaped =
        text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\r', "\\r");
    format!("'{escaped}'")
}

fn suture(text: &str) -> Option<String> {
    json_suture::repair(text).ok().map(json_suture::Recovery::into_json)
}

fn llm_json(text: &str) -> Option<String> {
    llm_json::repair_json(text, &llm_json::RepairOptions::default()).ok()
}

fn jsonrepair(text: &str) -> Option<String> {
    jsonrepair_rs::jsonrepair(text).ok()
}

type Repair = fn(&str) -> Option<String>;

/// Our answers must be right. A peer's wrong ones are counted, since giving up flatters its time.
fn race(name: String, style: Style, values: &[Value]) -> Race<'static> {
    let texts = &*values.iter().map(|value| style.text(value)).collect::<Vec<_>>().leak();
    let wrong = |repair: Repair| {
        let answers = texts.iter().map(|text| serde_json::from_str::<Value>(&repair(text)?).ok());
        answers.zip(values).filter(|(answer, value)| answer.as_ref() != Some(value)).count()
    };
    assert_eq!(wrong(suture), 0, "{name}");
    let over = |repair: Repair| {
        move || texts.iter().for_each(|text| drop(black_box(repair(black_box(text)))))
    };
    let mut race =
        Race::new(&name, texts.iter().map(String::len).sum(), over(suture)).items(texts.len());
    for (peer, repair) in [("llm_json", llm_json as Repair), ("jsonrepair-rs", jsonrepair)] {
        eprintln!("{name}: {peer} is wrong for {} of {} inputs", wrong(repair), texts.len());
        race = race.against(peer, over(repair));
    }
    race
}

/// Inputs that make a parser with unbounded lookahead quadratic. Equal rates show linear time.
fn hostile() -> impl Iterator<Item = Race<'static>> {
    let runs = [
        ("quotes", "{\"a\":\"x", "\""),
        ("quoted words", "{\"a\":\"x", "\"y\", "),
        ("members in a string", "{\"a\":\"x", " \"k\": \"v\",\n"),
        ("braces in prose", "Use ", "{ x "),
        ("open comments", "{\"a\":1 ", "/* "),
        ("comments after quotes", "{\"a\":\"x", "\" /*"),
        ("fences", "", "```json\n"),
    ];
    runs.into_iter().flat_map(|(name, head, unit)| {
        [("400 KB", 400_000), ("4 MB", 4_000_000)].map(|(label, size)| {
            let text = format!("{head}{}", unit.repeat(size / unit.len()));
            let answer = suture(&text).map(|json| serde_json::from_str::<Value>(&json).is_ok());
            assert_eq!(answer, head.starts_with('{').then_some(true), "{name}");
            Race::new(format!("run of {name}, {label}"), text.len(), move || suture(&text))
        })
    })
}

fn main() {
    let parse = |text: &str| serde_json::from_str::<Value>(text).expect("valid JSON");
    let mut rng = Rng::new(3);
    let calls: Vec<_> = (0..CALLS).map(|_| parse(&calls::call(&mut rng, 150))).collect();
    let documents = documents::all();
    let mut races = Vec::new();
    for (label, style) in
        [("Python", Style::Python), ("JavaScript", Style::JavaScript), ("a reply", Style::Reply)]
    {
        races.push(race(format!("150-byte call as {label}"), style, &calls));
        races.push(race(
            format!("{} as {label}", documents[0].name),
            style,
            &[parse(&documents[0].text)],
        ));
    }
    races.extend(hostile());
    race::run(races);
}
