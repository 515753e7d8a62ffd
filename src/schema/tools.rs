//! Finds the schemas in what providers call a tool definition.

use super::SchemaError;
use super::dialect::is_type_name;
use crate::json::pointer;
use serde_json::{Map, Value, json};
use std::collections::HashMap;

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
/// Where a request, an MCP reply or a group of tools holds its list.
const LIST_PATHS: [&str; 7] = [
    "/tools",
    "/functions",
    "/functionDeclarations",
    "/function_declarations",
    "/toolConfig/tools",
    "/config/tools",
    "/result/tools",
];
const WRAPPER_KEYS: [&str; 3] = ["function", "json_schema", "toolSpec"];
/// Where a request holds the schema of the reply that it asks for, with a name or bare.
const REPLY_PATHS: [&str; 10] = [
    "/response_format/json_schema",
    "/response_format/schema",
    "/text/format",
    "/output_config/format/schema",
    "/output_format/schema",
    "/generationConfig/responseJsonSchema",
    "/generationConfig/responseSchema",
    "/config/response_json_schema",
    "/config/response_schema",
    "/format",
];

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
    /// The error is for a tool that has a name, but no one schema to go by.
    pub(super) schema: Result<Value, SchemaError>,
    /// Where the schema is in the file.
    pub(super) path: String,
}

/// What a file defines.
pub(super) enum Definitions {
    One(Definition),
    List(Vec<Definition>),
    /// A list with only tools that the provider defines, whose schemas are not known.
    BuiltIn(Vec<Definition>),
}

pub(super) fn definitions(value: &Value) -> Result<Definitions, SchemaError> {
    if deeper_than(value, MAX_DEPTH) {
        return Err(SchemaError::invalid("", format!("it nests deeper than {MAX_DEPTH} levels")));
    }
    let (mut found, mut built_in) = (Vec::new(), Vec::new());
    let is_list = collect_list(value, "", &mut found, &mut built_in)?;
    if !found.is_empty() {
        return Ok(Definitions::List(merge_twins(found)));
    }
    let reply = || REPLY_PATHS.iter().find_map(|path| one(value.pointer(path)?, path));
    match reply().or_else(|| one(value, "").filter(|_| !is_list)) {
        Some(definition) => Ok(Definitions::One(definition)),
        None if !built_in.is_empty() => Ok(Definitions::BuiltIn(merge_twins(built_in))),
        None if is_list => Err(SchemaError::invalid("", "the list has no tools")),
        None => Err(SchemaError::invalid(
            "",
            "expected a JSON Schema, a tool definition or a list of tool definitions",
        )),
    }
}

/// A tool, or a bare schema.
fn one(value: &Value, path: &str) -> Option<Definition> {
    let bare = || Definition { name: None, schema: Ok(value.clone()), path: path.into() };
    // OpenAI's `{"type":"text"}` and `{"type":"json_object"}` ask for no schema.
    let is_bare = is_schema(value) && (path.is_empty() || !has_foreign_type(value));
    tool(value, path).or_else(|| is_bare.then(bare))
}

/// Keeps one definition for each name. A call cannot say which of two that differ it is for.
fn merge_twins(definitions: Vec<Definition>) -> Vec<Definition> {
    let (mut merged, mut places) = (Vec::<Definition>::new(), HashMap::new());
    for definition in definitions {
        let place = *places.entry(definition.name.clone()).or_insert(merged.len());
        match merged.get_mut(place) {
            None => merged.push(definition),
            Some(first) if first.schema == definition.schema => {}
            Some(first) => {
                let name = definition.name.unwrap_or_default();
                let problem = format!("two tools are named {name:?}");
                first.schema = Err(SchemaError::invalid(definition.path, problem));
            }
        }
    }
    merged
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
    built_in: &mut Vec<Definition>,
) -> Result<bool, SchemaError> {
    let list_at = |below| Some((below, pointer::get(value, below).filter(|list| list.is_array())?));
    if let Some((below, list)) = LIST_PATHS.into_iter().find_map(list_at) {
        return collect_list(list, &format!("{path}{below}"), found, built_in);
    }
    let Some(items) = value.as_array() else { return Ok(false) };
    for (index, item) in items.iter().enumerate() {
        let path = format!("{path}/{index}");
        let unusable = |name: &str, problem: &str| Definition {
            name: Some(name.into()),
            schema: Err(SchemaError::invalid(&path, problem)),
            path: path.clone(),
        };
        if collect_list(item, &path, found, built_in)? {
            continue;
        } else if let Some(tool) = tool(item, &path) {
            found.push(tool);
        } else if let Some(name) = built_in_name(item) {
            built_in.push(unusable(name, "the provider defines this tool, and gives no schema"));
        } else if let Some(name) = item["name"].as_str() {
            found.push(unusable(name, "expected the tool's parameters"));
        } else {
            // Its place in the file stands in for its name.
            found.push(unusable(&path, "expected a tool definition, with a name"));
        }
    }
    Ok(true)
}

/// The name of a tool that the provider defines, as in `{"type":"web_search"}` or `{"googleSearch":{}}`.
fn built_in_name(item: &Value) -> Option<&str> {
    if has_foreign_type(item) {
        return item["name"].as_str().or(item["type"].as_str());
    }
    // SDKs write a null for each sort of tool that this one is not.
    let mut members = item.as_object()?.iter().filter(|(_, value)| !value.is_null()).peekable();
    let (first, _) = *members.peek()?;
    let is_ours = |key: &str| SCHEMA_KEYS.contains(&key) || WRAPPER_KEYS.contains(&key);
    let is_foreign = members.all(|(key, value)| value.is_object() && !is_ours(key));
    (is_foreign && !is_schema(item)).then_some(first)
}

fn has_foreign_type(value: &Value) -> bool {
    value["type"].as_str().is_some_and(|kind| kind != "function" && !is_type_name(kind))
}

fn tool(value: &Value, path: &str) -> Option<Definition> {
    if let Some(key) = WRAPPER_KEYS.iter().find(|key| value[key]["name"].is_string()) {
        return tool(&value[key], &format!("{path}/{key}"));
    }
    let (map, name) = (value.as_object()?, Some(value["name"].as_str()?.to_owned()));
    if let Some(key) = SCHEMA_KEYS.iter().find(|key| !value[key].is_null()) {
        let (schema, path) = match value[key].get("json") {
            // Bedrock wraps the schema once more.
            Some(inner) if !is_schema(&value[key]) => (inner, format!("{path}/{key}/json")),
            _ => (&value[key], format!("{path}/{key}")),
        };
        return Some(Definition { name, schema: Ok(schema.clone()), path });
    }
    let schema = Ok(json!({"type": "object", "properties": {}}));
    takes_no_arguments(map).then(|| Definition { name, schema, path: path.into() })
}

fn takes_no_arguments(map: &Map<String, Value>) -> bool {
    map.iter().all(|(key, value)| match key.as_str() {
        "name" | "description" | "title" | "strict" | "annotations" | "behavior" | "response" => {
            true
        }
        _ if value.is_null() => true,
        "type" => value == "function",
        key => SCHEMA_KEYS.contains(&key),
    })
}

pub(super) fn is_schema(value: &Value) -> bool {
    let Some(map) = value.as_object() else { return value.is_boolean() };
    map.keys().any(|key| keyword(key).is_some())
        || map.keys().all(|key| ANNOTATIONS.contains(&key.as_str()))
}

/// The keyword that `key` is, as it stands or in the snake case of Google's Python SDK.
pub(super) fn keyword(key: &str) -> Option<&'static str> {
    let mut words = key.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    let camel_case = words.try_fold(first, |name, word| {
        let (initial, rest) = word.split_at_checked(1)?;
        Some(name + &initial.to_ascii_uppercase() + rest)
    })?;
    KEYWORDS.split(' ').find(|keyword| *keyword == camel_case)
}
