//! Finds the schemas in what providers call a tool definition.

use super::SchemaError;
use serde_json::{Map, Value, json};

/// The deepest nesting of a schema, which is also serde_json's. It bounds every recursion here.
const MAX_DEPTH: usize = 128;

const SCHEMA_KEYS: [&str; 6] = [
    "parameters",
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
    "schema",
];
const LIST_KEYS: [&str; 4] =
    ["tools", "functions", "functionDeclarations", "function_declarations"];
const WRAPPER_KEYS: [&str; 2] = ["function", "json_schema"];

/// Any of these makes an object a schema.
const KEYWORDS: &str = "$schema $ref $defs definitions $dynamicRef type enum const allOf anyOf oneOf \
    not if properties required additionalProperties patternProperties propertyNames \
    dependentRequired dependentSchemas dependencies unevaluatedProperties minProperties \
    maxProperties items prefixItems contains uniqueItems unevaluatedItems minItems maxItems \
    minLength maxLength pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf";
/// Plain data has these too, so they make a schema only when there is nothing else.
const ANNOTATIONS: [&str; 6] = ["title", "description", "default", "examples", "$comment", "$id"];

pub(super) struct Definition {
    pub(super) name: Option<String>,
    pub(super) schema: Value,
    /// Where the schema is in the file.
    pub(super) path: String,
}

/// The definitions in `value`, and whether they came as a list.
pub(super) fn definitions(value: &Value) -> Result<(Vec<Definition>, bool), SchemaError> {
    if deeper_than(value, MAX_DEPTH) {
        return Err(SchemaError::invalid("", format!("it nests deeper than {MAX_DEPTH} levels")));
    }
    let mut found = Vec::new();
    if collect_list(value, "", &mut found)? {
        let mut names = std::collections::HashSet::new();
        if let Some(twin) = found.iter().find(|tool| !names.insert(&tool.name)) {
            let name = twin.name.as_deref().unwrap_or_default();
            return Err(SchemaError::invalid(&twin.path, format!("two tools are named {name:?}")));
        }
        if found.is_empty() {
            return Err(SchemaError::invalid(
                "",
                "the list has no tool with a name and parameters",
            ));
        }
        return Ok((found, true));
    }
    let bare = || Definition { name: None, schema: value.clone(), path: String::new() };
    let one = tool(value, "").or_else(|| is_schema(value).then(bare));
    let problem = "expected a JSON Schema, a tool definition or a list of tool definitions";
    Ok((vec![one.ok_or_else(|| SchemaError::invalid("", problem))?], false))
}

fn deeper_than(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth == 0 || items.iter().any(|item| deeper_than(item, depth - 1)),
        Value::Object(map) => depth == 0 || map.values().any(|item| deeper_than(item, depth - 1)),
        _ => false,
    }
}

/// Adds the tools of `value`, if it is a list, and says whether it was.
fn collect_list(
    value: &Value,
    path: &str,
    found: &mut Vec<Definition>,
) -> Result<bool, SchemaError> {
    if let Some(key) = LIST_KEYS.iter().find(|key| value[key].is_array()) {
        return collect_list(&value[key], &format!("{path}/{key}"), found);
    }
    let Some(items) = value.as_array() else { return Ok(false) };
    for (index, item) in items.iter().enumerate() {
        let path = format!("{path}/{index}");
        if collect_list(item, &path, found)? || is_built_in(item) {
            continue;
        }
        let problem = "expected a tool definition, with a name";
        found.push(tool(item, &path).ok_or_else(|| SchemaError::invalid(&path, problem))?);
    }
    Ok(true)
}

/// A tool that the provider defines, such as `{"type":"web_search"}` or `{"googleSearch":{}}`.
fn is_built_in(item: &Value) -> bool {
    let Some(map) = item.as_object() else { return false };
    let has_schema = SCHEMA_KEYS.iter().chain(&WRAPPER_KEYS).any(|key| map.contains_key(*key));
    let foreign = match item["type"].as_str() {
        Some(kind) => kind != "function" && !super::dialect::is_type_name(kind),
        None => map.len() == 1 && map.values().all(Value::is_object) && !is_schema(item),
    };
    foreign && !has_schema
}

fn tool(value: &Value, path: &str) -> Option<Definition> {
    if let Some(key) = WRAPPER_KEYS.iter().find(|key| value[key]["name"].is_string()) {
        return tool(&value[key], &format!("{path}/{key}"));
    }
    let (map, name) = (value.as_object()?, Some(value["name"].as_str()?.to_owned()));
    if let Some(key) = SCHEMA_KEYS.iter().find(|key| !value[key].is_null()) {
        return Some(Definition {
            name,
            schema: value[key].clone(),
            path: format!("{path}/{key}"),
        });
    }
    let schema = json!({"type": "object", "properties": {}});
    takes_no_arguments(map).then(|| Definition { name, schema, path: path.into() })
}

fn takes_no_arguments(map: &Map<String, Value>) -> bool {
    map.iter().all(|(key, value)| match key.as_str() {
        "name" | "description" | "title" | "strict" | "annotations" | "behavior" | "response" => {
            true
        }
        "type" => value == "function",
        key => SCHEMA_KEYS.contains(&key),
    })
}

pub(super) fn is_schema(value: &Value) -> bool {
    let Some(map) = value.as_object() else { return value.is_boolean() };
    KEYWORDS.split(' ').any(|keyword| map.contains_key(keyword))
        || map.keys().all(|key| ANNOTATIONS.contains(&key.as_str()))
}
