//! Schemas that a given value obeys, tight enough to tempt the completion into inferring.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Map, Value, json};

use super::documents::{self, Document};

/// A portable document, and a schema that it obeys.
pub fn with_document() -> impl Strategy<Value = (Document, Value)> {
    (documents::portable(), vec(any::<u8>(), 1..48)).prop_map(|(document, dice)| {
        let schema = Builder { dice: dice.into_iter().cycle() }.plain(&document.value());
        (document, schema)
    })
}

struct Builder {
    dice: std::iter::Cycle<std::vec::IntoIter<u8>>,
}

impl Builder {
    fn roll(&mut self, sides: u8) -> u8 {
        self.dice.next().unwrap_or(0) % sides
    }

    fn schema(&mut self, value: &Value) -> Value {
        let fits = self.plain(value);
        match self.roll(10) {
            6 => json!({}),
            7 => json!({"anyOf": [self.plain(&near_miss(value)), fits]}),
            8 => json!({"anyOf": [fits, {"type": "null"}]}),
            9 => json!({"allOf": [fits, self.plain(value)]}),
            _ => fits,
        }
    }

    fn plain(&mut self, value: &Value) -> Value {
        match value {
            Value::Object(members) => self.object(members),
            Value::Array(elements) => self.array(elements),
            // A float would not survive the trip through the schema's text with every digit.
            Value::Number(number) if !number.is_i64() => json!({"type": "number"}),
            _ => match (self.roll(5), value) {
                (0, _) => json!({"const": value}),
                (1, _) => json!({"enum": [near_miss(value), value, "other"]}),
                (slack, Value::String(text)) => {
                    json!({"type": "string", "maxLength": text.chars().count() + usize::from(slack - 2)})
                }
                (slack, Value::Number(number)) => {
                    let (number, slack) =
                        (number.as_i64().unwrap(), [0, 9, 500][usize::from(slack - 2)]);
                    json!({"type": "integer", "minimum": number - slack, "maximum": number + slack})
                }
                _ => json!({"type": ["boolean", "null"]}),
            },
        }
    }

    fn object(&mut self, members: &Map<String, Value>) -> Value {
        let extensible = self.roll(4) == 3;
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (key, value) in members {
            if extensible && self.roll(2) == 1 {
                continue;
            }
            properties.insert(key.clone(), self.schema(value));
            if self.roll(3) < 2 {
                required.push(key);
            }
            // No generated key holds a `?`, so this one is declared but never sent.
            if self.roll(6) == 5 {
                properties.insert(format!("{key}?"), json!({"const": 1, "default": 1}));
            }
        }
        let mut schema = json!({"type": "object", "properties": properties, "required": required});
        match (self.roll(6), extensible) {
            (0, _) => schema["maxProperties"] = members.len().into(),
            (1, _) => schema["propertyNames"] = json!({"enum": Vec::from_iter(members.keys())}),
            (2 | 3, _) => schema["additionalProperties"] = extensible.into(),
            (4, false) => schema["unevaluatedProperties"] = false.into(),
            _ => {}
        }
        schema
    }

    fn array(&mut self, elements: &[Value]) -> Value {
        let items: Vec<Value> = elements.iter().map(|element| self.schema(element)).collect();
        let mut schema = match self.roll(2) {
            _ if items.is_empty() => json!({"type": "array"}),
            0 => json!({"type": "array", "prefixItems": items}),
            _ => json!({"type": "array", "items": {"anyOf": items}}),
        };
        if let slack @ 0..2 = self.roll(3) {
            schema["maxItems"] = (elements.len() + usize::from(slack)).into();
        }
        schema
    }
}

/// A different value that starts the same way.
fn near_miss(value: &Value) -> Value {
    match value {
        Value::Null => json!("null"),
        Value::Bool(flag) => json!(!flag),
        Value::Number(number) => json!(number.as_i64().map_or(7, |number| number / 10)),
        Value::String(text) => json!(format!("{text}a")),
        Value::Array(elements) => elements.iter().take(1).cloned().collect(),
        Value::Object(members) => {
            members.iter().skip(1).map(|(key, value)| (key.clone(), near_miss(value))).collect()
        }
    }
}
