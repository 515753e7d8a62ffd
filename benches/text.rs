//! The cost of one 4-byte token of a model's raw output: the format `text` beside parsing the buffer
//! again with jiter.

mod common;

use std::hint::black_box;

use common::calls;
use common::race::{self, Race};
use jiter::{JsonValue, PartialMode};
use json_suture::stream::{Decoder, Format, Update};
use json_suture::{Options, Schema};
use serde_json::{Value, json};

const TOKEN: usize = 4;
const OPENER: &str = "<tool_call>\n";

/// Takes the updates after each token, as a server would, and gives the pieces joined.
fn stream(text: &str, options: &Options) -> String {
    let mut decoder = Decoder::with_options(options.clone()).format(Format::Text);
    let mut pieces = String::new();
    let mut take = |decoder: &mut Decoder| {
        while let Some(update) = decoder.pull() {
            match update {
                Update::Arguments { text, .. } => pieces += &text,
                Update::Call(call) => assert!(call.concern.is_none() && call.recovery.is_ok()),
                _ => {}
            }
        }
    };
    for token in text.as_bytes().chunks(black_box(TOKEN)) {
        decoder.feed(token);
        take(&mut decoder);
    }
    decoder.finish();
    take(&mut decoder);
    pieces
}

/// Parses the envelope so far after each token. A server would still have to work out the new piece.
fn jiter(envelope: &str) -> Option<JsonValue<'_>> {
    let ends = (0..envelope.len()).step_by(black_box(TOKEN)).chain([envelope.len()]);
    let parse = |end| {
        JsonValue::parse_with_config(
            &envelope.as_bytes()[..end],
            false,
            PartialMode::TrailingStrings,
        )
    };
    ends.fold(None, |_, end| black_box(parse(end)).ok())
}

fn envelope(arguments: &str) -> String {
    format!(r#"{{"name": "write_file", "arguments": {arguments}}}"#)
}

fn per_token<'a>(name: &str, text: &'a str, options: &'a Options) -> Race<'a> {
    Race::new(format!("text: {name}"), text.len(), || stream(text, options))
        .items(text.len().div_ceil(TOKEN))
}

fn main() {
    let (small, large) = (calls::file_write(4, 16 << 10), calls::file_write(4, 256 << 10));
    let value: Value = serde_json::from_str(&small).expect("valid JSON");
    let [path, content] = ["path", "content"].map(|key| value[key].as_str().expect("a string"));
    let tool = json!({"name": "write_file", "parameters": {"type": "object",
        "properties": {"path": {"type": "string"}, "content": {"type": "string"}}}});
    let plain = Options::new();
    let tools = Options::new().schema(Schema::from_value(&json!([tool])).expect("a valid tool"));
    let hermes = |arguments| format!("{OPENER}{}\n</tool_call>", envelope(arguments));
    let (own, json, long) = (envelope(&small), hermes(&small), hermes(&large));
    let xml = format!(
        "{OPENER}<function=write_file>\n<parameter=path>\n{path}\n</parameter>\n\
         <parameter=content>\n{content}\n</parameter>\n</function>\n</tool_call>"
    );

    assert!(stream(&json, &plain) == small && stream(&json, &tools) == small);
    assert!(stream(&long, &plain) == large && jiter(&own).is_some());
    assert_eq!(serde_json::from_str::<Value>(&stream(&xml, &tools)).expect("valid JSON"), value);

    race::run(vec![
        per_token("16 KB file write", &json, &plain)
            .against("jiter, parsing again", || jiter(&own)),
        per_token("16 KB file write, with tools", &json, &tools)
            .against("jiter, parsing again", || jiter(&own)),
        per_token("16 KB file write in XML, with tools", &xml, &tools),
        per_token("256 KB file write", &long, &plain),
    ]);
}
