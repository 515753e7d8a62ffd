//! Coercion.

use super::input::{Input, checks_part, show};
use super::parser::assert_well_formed;
use json_suture::damage::arbitrary::Unstructured;
use json_suture::{Options, Schema, Status};
use serde_json::{Map, Value, json};
use std::sync::LazyLock;

static COERCING: LazyLock<Options> = LazyLock::new(|| {
    let schema = json!({"type": "object", "properties": {
        "int": {"type": "integer"}, "on": {"type": "boolean"}, "text": {"type": "string"},
        "unit": {"enum": ["EUR", "usd"]}, "either": {"type": ["string", "integer"]},
        "list": {"type": "array", "items": {"$ref": "#"}}, "inner": {"$ref": "#"}}});
    Options::new().schema(Schema::from_value(&schema).unwrap()).coerce(true)
});

/// A valid call is never changed, a call whose values were sent as other types comes back as it was
/// meant, and any bytes give a sound report. Says whether anything was converted.
pub fn coercion(data: &[u8]) -> bool {
    if checks_part(data, 0, 2) {
        any_text(&Input::new(data).text);
    }
    checks_part(data, 1, 2) && known_call(data)
}

fn known_call(data: &[u8]) -> bool {
    let (meant, sent) = call(&mut Unstructured::new(data), 0);
    let (valid, text) = (meant.to_string(), sent.to_string());
    let same = COERCING.repair(&valid).unwrap();
    assert_eq!((same.status(), same.json()), (Status::Intact, &*valid));

    let recovery = COERCING.repair(&text).unwrap();
    let status = if sent == meant { Status::Intact } else { Status::Repaired };
    assert_eq!(
        (recovery.status(), recovery.json().parse::<Value>().unwrap()),
        (status, meant),
        "{text}"
    );
    status == Status::Repaired
}

fn any_text(text: &[u8]) {
    let result = COERCING.repair(text);
    assert_well_formed(text, &result);
    if let Some(first) = result.ok().filter(|first| first.status() >= Status::Repaired) {
        let again = COERCING.repair(first.json()).unwrap();
        assert_eq!(again.json(), first.json(), "{} is converted twice", show(text));
    }
}

/// A valid call, and the same as a careless model might send it.
fn call(u: &mut Unstructured<'_>, depth: usize) -> (Value, Value) {
    let (mut meant, mut sent) = (Map::new(), Map::new());
    for _ in 0..u.int_in_range(1..=4).unwrap() {
        let (number, is_wrong): (i16, bool) = u.arbitrary().unwrap();
        let quoted = |value: Value| (value.clone(), value.to_string().into(), value);
        let (key, (right, wrong, plain)) = match u.choose_index(if depth < 2 { 7 } else { 5 }) {
            Ok(0) => ("int", quoted(number.into())),
            Ok(1) => ("on", quoted((number < 0).into())),
            Ok(2) => {
                ("text", (json!(number.to_string()), json!(number), json!(number.to_string())))
            }
            Ok(3) => ("unit", (json!("EUR"), json!("eUr"), json!("EUR"))),
            Ok(5) => {
                let (right, inner) = call(u, depth + 1);
                ("inner", (right, inner.to_string().into(), inner))
            }
            Ok(6) => {
                let (right, item) = call(u, depth + 1);
                ("list", (json!([right]), json!([item]).to_string().into(), json!([item])))
            }
            // Valid either way, so it must stay a string.
            _ => ("either", [0; 3].map(|_| json!(number.to_string())).into()),
        };
        meant.insert(key.into(), right);
        sent.insert(key.into(), if is_wrong { wrong } else { plain });
    }
    (meant.into(), sent.into())
}
