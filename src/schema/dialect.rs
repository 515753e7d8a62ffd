//! The drafts of JSON Schema and providers' dialects: rewrites a subschema's keywords in today's
//! terms, and checks their shape.

use super::{SchemaError, pattern};
use crate::json::{number_value, pointer::child, to_object};
use crate::scan::grammar::is_number;
use serde_json::{Map, Value};

/// At a schema's root, says that its objects have only the members that they list. The Python and
/// JavaScript packages add it to the schema of a type.
pub(super) const CLOSED: &str = "x-suture-closed";

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
const COUNTS: [&str; 6] =
    ["minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"];

pub(super) fn is_type_name(name: &str) -> bool {
    TYPES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// What `$schema` names, as far as drafts differ in how a `$ref` is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Draft {
    /// Draft 4 or earlier.
    Four,
    /// Draft 6 or 7.
    Seven,
    /// 2019-09 or later.
    Dated,
    Unnamed,
}

impl Draft {
    pub(super) fn named(uri: &Value) -> Option<Self> {
        match uri.as_str()?.split_once("/draft")?.1.as_bytes() {
            [b'-', b'0', b'0'..=b'5', ..] => Some(Self::Four),
            [b'-', b'0', ..] => Some(Self::Seven),
            _ => Some(Self::Dated),
        }
    }

    /// The keywords that may hold a schema's identifier. The first that is there counts.
    pub(super) fn id_keywords(self) -> &'static [&'static str] {
        match self {
            Self::Four => &["id", "$id"],
            Self::Seven | Self::Dated => &["$id"],
            Self::Unnamed => &["$id", "id"],
        }
    }

    /// Before 2019, keywords beside a `$ref` did not count.
    pub(super) fn ref_hides_siblings(self) -> bool {
        matches!(self, Self::Four | Self::Seven)
    }
}

/// How a keyword holds subschemas.
#[derive(Clone, Copy)]
pub(super) enum Holds {
    One,
    List,
    Named,
}

impl Holds {
    pub(super) fn of(keyword: &str, value: &Value) -> Option<Self> {
        match keyword {
            "allOf" | "anyOf" | "oneOf" | "prefixItems" => Some(Self::List),
            "items" if value.is_array() => Some(Self::List),
            "properties" | "patternProperties" | "dependentSchemas" | "dependencies" | "$defs"
            | "definitions" | "defs" => value.is_object().then_some(Self::Named),
            "items" | "additionalItems" | "unevaluatedItems" | "contains" => Some(Self::One),
            "additionalProperties" | "unevaluatedProperties" | "propertyNames" => Some(Self::One),
            "not" | "if" | "then" | "else" => Some(Self::One),
            "contentSchema" => value.is_object().then_some(Self::One),
            _ => None,
        }
    }
}

/// Rewrites the keywords of the subschema at `path`, and refuses one that is misused.
pub(super) fn standardize(map: &mut Map<String, Value>, path: &str) -> Result<(), SchemaError> {
    map.remove(CLOSED);
    respell(map);
    let misused = map.iter().find_map(|(key, value)| Some((key, misuse(key, value)?)));
    misused.map_or(Ok(()), |(key, expected)| {
        Err(SchemaError::invalid(child(path, key), format!("expected {expected}")))
    })
}

/// Rewrites Gemini's, OpenAPI's and JavaScript's spellings, and drops the nulls that SDKs write for
/// keywords that are not set.
fn respell(map: &mut Map<String, Value>) {
    map.retain(|key, value| !value.is_null() || key == "const" || key == "default");
    let snake_case: Vec<_> = map.keys().filter(|key| key.contains('_')).cloned().collect();
    for key in snake_case {
        if let Some(keyword) = super::tools::keyword(&key)
            && let Some(value) = map.remove(&key)
        {
            map.entry(keyword).or_insert(value);
        }
    }
    if let Some(Value::String(text)) = map.get_mut("pattern") {
        *text = pattern::strict(text);
    }
    if let Some(Value::Object(members)) = map.get_mut("patternProperties") {
        let loose = std::mem::take(members).into_iter();
        members.extend(loose.map(|(text, schema)| (pattern::strict(&text), schema)));
    }
    if map.get("type").is_some_and(|name| name == "TYPE_UNSPECIFIED") {
        map.remove("type");
    }
    if map.get("ref").and_then(Value::as_str).is_some_and(|target| target.starts_with('#'))
        && let Some(target) = map.remove("ref")
    {
        map.entry("$ref").or_insert(target);
    }
    for key in COUNTS {
        if let Some(count) = map.get(key).and_then(|count| count.as_str()?.parse::<u64>().ok()) {
            map.insert(key.into(), count.into());
        }
    }
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(exclusive) = map.get(flag).and_then(Value::as_bool) {
            map.remove(flag);
            if exclusive && let Some(bound) = map.remove(bound) {
                map.insert(flag.into(), bound);
            }
        }
    }
    let lower = |name: &mut Value| {
        if let Value::String(name) = name {
            name.make_ascii_lowercase();
        }
    };
    match map.get_mut("type") {
        Some(Value::Array(names)) => names.iter_mut().for_each(lower),
        Some(name) => lower(name),
        None => {}
    }
    // Gemini's enums hold strings, whatever the type.
    if map.get("type").is_some_and(|name| name == "integer" || name == "number")
        && let Some(Value::Array(members)) = map.get_mut("enum")
    {
        for member in members {
            if let Some(number) =
                member.as_str().filter(|text| is_number(text)).and_then(number_value)
            {
                *member = Value::Number(number);
            }
        }
    }
    if map.remove("nullable") == Some(Value::Bool(true)) {
        allow_null(map);
    }
}

fn allow_null(map: &mut Map<String, Value>) {
    if let Some(name @ Value::String(_)) = map.get_mut("type") {
        *name = vec![name.take()].into();
    }
    for (key, null) in [("type", "null".into()), ("enum", Value::Null)] {
        if let Some(Value::Array(members)) = map.get_mut(key)
            && !members.contains(&null)
        {
            members.push(null);
        }
    }
    let applicators = ["$ref", "allOf", "anyOf", "oneOf", "const"];
    let mut moved = Map::new();
    moved.extend(applicators.iter().filter_map(|key| map.remove_entry(*key)));
    if !moved.is_empty() {
        map.insert("anyOf".into(), vec![moved.into(), to_object([("type", "null".into())])].into());
    }
}

/// What `keyword` should have held, if `value` is not that.
fn misuse(keyword: &str, value: &Value) -> Option<&'static str> {
    let all = |value: &Value, test: fn(&Value) -> bool| {
        value.as_array().is_some_and(|items| items.iter().all(test))
    };
    let is_type: fn(&Value) -> bool = |name| name.as_str().is_some_and(is_type_name);
    let (fine, expected) = match keyword {
        "type" => (
            is_type(value) || all(value, is_type),
            "null, boolean, integer, number, string, array or object, or a list of them",
        ),
        "required" => (all(value, Value::is_string), "a list of property names"),
        "dependentRequired" => (
            value
                .as_object()
                .is_some_and(|map| map.values().all(|list| all(list, Value::is_string))),
            "an object of lists of property names",
        ),
        "enum" | "allOf" | "anyOf" | "oneOf" | "prefixItems" => (value.is_array(), "a list"),
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            (value.is_object(), "an object of schemas")
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
            (value.is_number(), "a number")
        }
        "$ref" | "format" => (value.is_string(), "a string"),
        _ if COUNTS.contains(&keyword) => (
            value.as_f64().is_some_and(|count| count >= 0.0 && count.fract() == 0.0),
            "a whole number that is not negative",
        ),
        _ => return None,
    };
    (!fine).then_some(expected)
}
