//! Cutting a text, and what the benches of cut JSON share for completing it.

use jiter::{JsonValue, PartialMode};
use serde_json::Value;

pub fn jiter(text: &str) -> Option<Vec<u8>> {
    let value = JsonValue::parse_with_config(text.as_bytes(), false, PartialMode::On).ok()?;
    Some(value.to_json())
}

/// The first `length` bytes, or just under: partial-json-fixer takes only whole characters.
pub fn cut(text: &str, length: usize) -> &str {
    (0..=length).rev().find_map(|length| text.get(..length)).unwrap_or_default()
}

/// Whether `part` is `whole` with something left out, or null in its place.
pub fn is_part_of(part: &Value, whole: &Value) -> bool {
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
