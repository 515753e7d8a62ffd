//! Real tool calls, each with its tool's definition, or generated stand-ins of like size and make-up.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::rng::Rng;

/// The directory that holds tool-calls.jsonl, whose lines have a `tool` and its `arguments`.
const DIRECTORY_VAR: &str = "SUTURE_BENCH_CALLS";
const STAND_INS: usize = 633;

pub struct ToolCall {
    /// `{"name": …, "parameters": …}`.
    pub tool: Value,
    pub arguments: String,
}

/// What to call them in a table, and the calls.
pub fn all() -> (&'static str, Vec<ToolCall>) {
    let Some(lines) = super::read_data(DIRECTORY_VAR, "../shared/data", "tool-calls.jsonl") else {
        let mut rng = Rng::new(1);
        return (
            "tool call (generated stand-in)",
            (0..STAND_INS).map(|_| generate(&mut rng)).collect(),
        );
    };
    let read = |line| {
        let members: HashMap<String, &RawValue> = serde_json::from_str(line).expect("an object");
        let tool = serde_json::from_str(members["tool"].get()).expect("valid JSON");
        ToolCall { tool, arguments: members["arguments"].get().into() }
    };
    ("leaderboard call", lines.lines().map(read).collect())
}

/// A tool with two to six parameters, and a call that gives the required ones and some others.
fn generate(rng: &mut Rng) -> ToolCall {
    let (mut properties, mut required, mut members) = (Map::new(), Vec::new(), Vec::new());
    for index in 0..2 + rng.below(5) {
        let name = format!("{}_{index}", rng.pick(&["location", "unit", "date", "amount", "id"]));
        let (schema, value) = match rng.below(8) {
            0..4 => (json!({"type": "string"}), json!(rng.words(3))),
            4 => {
                (json!({"enum": ["daily", "weekly", "day"]}), json!(rng.pick(&["daily", "weekly"])))
            }
            5 => (json!({"type": "integer"}), json!(rng.below(5000))),
            6 => (json!({"type": "boolean"}), json!(true)),
            _ => (json!({"type": "array", "items": {"type": "string"}}), json!([rng.words(2)])),
        };
        if index < 2 {
            required.push(name.clone());
        }
        if index < 2 || rng.below(2) == 0 {
            members.push(format!("{}: {value}", json!(name)));
        }
        properties.insert(name, schema);
    }
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    let tool = json!({"name": "tool", "parameters": parameters});
    ToolCall { tool, arguments: format!("{{{}}}", members.join(", ")) }
}
