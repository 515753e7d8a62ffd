//! Runs the harness on this crate and its peers, and prints the tables of examples/README.md, then the
//! smallest failing inputs. To check a function of your own, add a row.
//!
//! ```text
//! cargo run --example harness
//! ```

use actson::feeder::PushJsonFeeder;
use actson::{JsonEvent, JsonParser};
use jiter::{JsonValue, PartialMode};
use json_suture::damage::{Answer, Findings, Harness};
use json_suture::{Parser, Recovery};

type Repair = fn(&str) -> Option<Answer>;

const SUTURE: (&str, Repair) = ("json-suture", |text| Some(json_suture::repair(text).ok()?.into()));
/// The same, as a caller sees it who never reads the report.
const SUTURE_TEXT: (&str, Repair) = ("json-suture, report ignored", |text| {
    Some(json_suture::repair(text).ok()?.into_json().into())
});
const JITER: (&str, Repair) = ("jiter, `On`", |text| jiter(text, PartialMode::On));
const JITER_STRINGS: (&str, Repair) =
    ("jiter, `TrailingStrings`", |text| jiter(text, PartialMode::TrailingStrings));
const FIXER: (&str, Repair) =
    ("partial-json-fixer", |text| Some(partial_json_fixer::fix_json(text).into()));
const LLM_JSON: (&str, Repair) =
    ("llm_json", |text| Some(llm_json::repair_json(text, &Default::default()).ok()?.into()));
const JSONREPAIR: (&str, Repair) =
    ("jsonrepair-rs", |text| Some(jsonrepair_rs::jsonrepair(text).ok()?.into()));

fn jiter(text: &str, mode: PartialMode) -> Option<Answer> {
    Some(JsonValue::parse_with_config(text.as_bytes(), false, mode).ok()?.to_json().into())
}

fn suture_stream(chunks: &[&[u8]]) -> Option<Recovery> {
    let mut parser = Parser::new();
    chunks.iter().try_for_each(|chunk| parser.feed(chunk)).ok()?;
    parser.finish().ok()
}

/// actson gives events and no value, so this writes out the events so far and closes what is open.
fn actson_stream(chunks: &[&[u8]]) -> Option<String> {
    let mut parser = JsonParser::new(PushJsonFeeder::new());
    let (mut json, mut key, mut closers) = (String::new(), String::new(), String::new());
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    // Its feeder holds 1024 bytes.
    for chunk in chunks.iter().flat_map(|chunk| chunk.chunks(1024)) {
        parser.feeder.push_bytes(chunk);
        while let Some(event) = parser.next_event().ok()? {
            let token = match event {
                JsonEvent::NeedMoreInput => break,
                JsonEvent::FieldName => {
                    key = quoted(parser.current_str().ok()?) + ":";
                    continue;
                }
                JsonEvent::EndObject | JsonEvent::EndArray => {
                    json.extend(closers.pop());
                    continue;
                }
                JsonEvent::StartObject => "{",
                JsonEvent::StartArray => "[",
                JsonEvent::ValueString => &quoted(parser.current_str().ok()?),
                JsonEvent::ValueInt | JsonEvent::ValueFloat => parser.current_str().ok()?,
                JsonEvent::ValueTrue => "true",
                JsonEvent::ValueFalse => "false",
                JsonEvent::ValueNull => "null",
            };
            let comma = if json.is_empty() || json.ends_with(['{', '[']) { "" } else { "," };
            json.extend([comma, &std::mem::take(&mut key), token]);
            closers.extend((token == "{").then_some('}').or((token == "[").then_some(']')));
        }
    }
    json.extend(closers.chars().rev());
    Some(json)
}

fn print(title: &str, rows: &[(&str, Findings)]) {
    let named: Vec<_> = rows.iter().map(|(name, findings)| (*name, findings)).collect();
    println!("## {title}\n\n{}", Findings::table(&named));
    rows.iter().for_each(|(name, findings)| println!("{name}: {findings}"));
    println!();
}

fn main() {
    // Most peers take `&str`, so no one is given half a character.
    let harness = Harness::new().whole_characters(true);
    let on_text = |repair: Repair| move |input: &[u8]| repair(std::str::from_utf8(input).ok()?);

    let peers = [SUTURE, SUTURE_TEXT, JITER, JITER_STRINGS, FIXER, LLM_JSON, JSONREPAIR];
    print("Every cut", &peers.map(|(name, repair)| (name, harness.cuts(on_text(repair)))));

    let menders = [SUTURE, SUTURE_TEXT, LLM_JSON, JSONREPAIR];
    print("Each damage", &menders.map(|(name, repair)| (name, harness.damage(on_text(repair)))));

    let harness = Harness::new().generated(60);
    let streams = [
        ("json-suture", harness.chunkings(suture_stream)),
        ("actson", harness.chunkings(actson_stream)),
    ];
    print("Every cut and chunking", &streams);
}
