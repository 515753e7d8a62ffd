//! Rewrites providers' dialects as standard JSON Schema, checks its shape, and resolves `$ref`.

use super::{SchemaError, pattern};
use crate::json::pointer::{self, child};
use crate::sort::sort;
use serde_json::{Map, Value, json};
use std::collections::{HashMap, HashSet};

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];
const COUNTS: [&str; 6] =
    ["minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties"];

/// The most bytes of pointers and `$id`s that are made for one schema. One long name with many
/// schemas below it would otherwise multiply.
const MAX_PATH_BYTES: usize = 64 << 20;

/// The pointer of each schema that has a `$ref`, and of its target.
pub(super) type Refs = HashMap<String, String>;

pub(super) fn is_type_name(name: &str) -> bool {
    TYPES.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// A standard JSON Schema, and where each of its `$ref`s leads.
pub(crate) struct Resolved {
    pub(crate) json: Value,
    /// The pointer of each target, by the address of the `$ref`'s value. That value is in a map's
    /// own allocation and is never changed, so the address stays the same when `json` moves.
    targets: HashMap<usize, String>,
}

impl Resolved {
    pub(super) fn new(json: Value, refs: Refs) -> Self {
        let by_address = |(path, target): (String, String)| {
            Some((Self::address(pointer::get(&json, &path)?)?, target))
        };
        Self { targets: refs.into_iter().filter_map(by_address).collect(), json }
    }

    /// The pointer and the JSON of the target of the `$ref` of `part`, which is inside this schema.
    pub(crate) fn target(&self, part: &Value) -> Option<(&str, &Value)> {
        let path = self.targets.get(&Self::address(part)?)?;
        Some((path, pointer::get(&self.json, path)?))
    }

    fn address(part: &Value) -> Option<usize> {
        Some(std::ptr::from_ref(part.get("$ref")?).addr())
    }
}

pub(super) fn normalize(root: &mut Value) -> Result<Refs, SchemaError> {
    if root.is_object() && !super::tools::is_schema(root) && root["ref"].is_null() {
        return Err(SchemaError::invalid("", "expected a JSON Schema, but no key is a keyword"));
    }
    let mut normalizer = Normalizer::default();
    normalizer.targets.insert(String::new(), String::new());
    normalizer.visit(root, "", "")?;
    let mut refs = Refs::new();
    while let Some((path, base, reference)) = normalizer.refs.pop() {
        let dangling = || {
            SchemaError::invalid(child(&path, "$ref"), format!("{reference:?} points at nothing"))
        };
        let (document, fragment) = reference.split_once('#').unwrap_or((&reference, ""));
        let (document, fragment) = (join(&base, document), percent_decode(fragment));
        let Some(start) = normalizer.targets.get(&document) else {
            return Err(SchemaError::RemoteRef { path: child(&path, "$ref"), reference });
        };
        let target = if fragment.is_empty() || fragment.starts_with('/') {
            format!("{start}{fragment}")
        } else {
            normalizer.targets.get(&format!("{document}#{fragment}")).ok_or_else(dangling)?.clone()
        };
        // A target may be outside every keyword, as in `#/components/schemas/Pet`.
        normalizer.visit(root.pointer_mut(&target).ok_or_else(dangling)?, &target, &document)?;
        refs.insert(path, target);
    }
    skip_aliases(root, &mut refs);
    Ok(refs)
}

/// Points each `$ref` past the schemas that are nothing but another `$ref`, so that following a
/// chain takes one step. A chain that runs in a circle is left pointing into it.
fn skip_aliases(root: &Value, refs: &mut Refs) {
    let is_alias = |path: &str| {
        pointer::get(root, path).and_then(Value::as_object).is_some_and(|keys| keys.len() == 1)
    };
    let mut starts: Vec<_> = refs.keys().cloned().collect();
    sort(&mut starts);
    let mut followed = HashSet::new();
    for start in starts {
        let (mut chain, mut end) = (Vec::new(), start);
        while let Some(next) = refs.get(&end).filter(|_| chain.is_empty() || is_alias(&end)) {
            let is_new = followed.insert(end.clone());
            chain.push(std::mem::replace(&mut end, next.clone()));
            if !is_new {
                break;
            }
        }
        chain.into_iter().for_each(|link| _ = refs.insert(link, end.clone()));
    }
}

#[derive(Default)]
struct Normalizer {
    visited: HashSet<String>,
    path_bytes: usize,
    /// The pointer of each `$id`, and of each `$id#anchor`.
    targets: HashMap<String, String>,
    /// Each unresolved `$ref`: its schema's pointer, its base and its value.
    refs: Vec<(String, String, String)>,
}

impl Normalizer {
    fn visit(&mut self, schema: &mut Value, path: &str, base: &str) -> Result<(), SchemaError> {
        self.path_bytes += path.len() + base.len();
        if self.path_bytes > MAX_PATH_BYTES {
            let problem = format!("the paths to its subschemas pass {MAX_PATH_BYTES} bytes in all");
            return Err(SchemaError::invalid("", problem));
        }
        if schema.is_boolean() || !self.visited.insert(path.into()) {
            return Ok(());
        }
        let Value::Object(map) = schema else {
            return Err(SchemaError::invalid(path, "a schema must be an object or a boolean"));
        };
        standardize(map);
        if let Some((key, expected)) =
            map.iter().find_map(|(key, value)| Some((key, misuse(key, value)?)))
        {
            return Err(SchemaError::invalid(child(path, key), format!("expected {expected}")));
        }
        let mut base = base.to_owned();
        if let Some(id) = map.get("$id").and_then(Value::as_str) {
            if id.starts_with('#') {
                self.targets.insert(format!("{base}{id}"), path.into());
            } else {
                base = join(&base, id.trim_end_matches('#'));
                self.targets.insert(base.clone(), path.into());
            }
        }
        for (key, value) in map {
            let path_of = |name: &str| child(&child(path, key), name);
            match (key.as_str(), value) {
                ("$anchor" | "$dynamicAnchor", Value::String(anchor)) => {
                    self.targets.insert(format!("{base}#{anchor}"), path.into());
                }
                ("$ref", Value::String(reference)) => {
                    self.refs.push((path.into(), base.clone(), reference.clone()));
                }
                ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(items)) => {
                    for (index, item) in items.iter_mut().enumerate() {
                        self.visit(item, &path_of(&index.to_string()), &base)?;
                    }
                }
                (
                    "properties" | "patternProperties" | "dependentSchemas" | "dependencies"
                    | "$defs" | "definitions" | "defs",
                    Value::Object(members),
                ) => {
                    for (name, member) in members {
                        if !(key == "dependencies" && member.is_array()) {
                            self.visit(member, &path_of(name), &base)?;
                        }
                    }
                }
                (
                    "items"
                    | "additionalItems"
                    | "unevaluatedItems"
                    | "contains"
                    | "not"
                    | "if"
                    | "then"
                    | "else"
                    | "additionalProperties"
                    | "unevaluatedProperties"
                    | "propertyNames",
                    value,
                ) => self.visit(value, &child(path, key), &base)?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// Rewrites Gemini's, OpenAPI's and JavaScript's spellings, and drops the nulls that SDKs write for
/// keywords that are not set.
fn standardize(map: &mut Map<String, Value>) {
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
            if let Some(number) = member.as_str().and_then(|text| text.parse().ok()) {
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
        *name = json!([name]);
    }
    for (key, null) in [("type", json!("null")), ("enum", Value::Null)] {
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
        map.insert("anyOf".into(), json!([moved, {"type": "null"}]));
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

/// Resolves a reference against the `$id` in force, as far as matching local `$id`s needs.
fn join(base: &str, reference: &str) -> String {
    if reference.is_empty() {
        return base.into();
    }
    if reference.contains(':') {
        return reference.into();
    }
    let directory = if reference.starts_with('/') {
        base.match_indices('/').nth(2).map_or(0, |(at, _)| at)
    } else {
        base.rfind('/').map_or(0, |at| at + 1)
    };
    format!("{}{}", &base[..directory], reference.trim_start_matches("./"))
}

fn percent_decode(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let byte = piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok());
        bytes.push(byte.unwrap_or(b'%'));
        bytes.extend(&piece.as_bytes()[if byte.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
