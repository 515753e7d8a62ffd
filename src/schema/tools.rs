//! Finds the schemas in what providers call a tool definition.

use super::SchemaError;
use super::dialect::{CLOSED, is_type_name};
use super::tool::{Tool, Undeclared, Written};
use crate::json::{Json, Tape, ToJson, to_object};
use crate::parse::{VALUE_DEPTH, value_in, whole_value};
use serde_json::{Map, Value};
use std::collections::HashMap;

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
const ANNOTATIONS: [&str; 7] =
    ["title", "description", "default", "examples", "$comment", "$id", CLOSED];

/// A schema as it was found. In a list it is kept as text, which is far smaller than a `Value`.
struct Definition<S> {
    name: Option<String>,
    /// The error is for a tool that has a name, but no one schema to go by.
    schema: Result<S, SchemaError>,
    /// Where the schema is in the file.
    path: String,
    written: Written,
}

/// What a file defines.
pub(super) enum Definitions {
    One(Tool),
    List(Vec<Tool>),
    /// A list with only tools that the provider defines, whose schemas are not known.
    BuiltIn(Vec<Tool>),
}

pub(super) fn limit_depth(value: &Value) -> Result<(), SchemaError> {
    if deeper_than(value, VALUE_DEPTH) { Err(too_deep()) } else { Ok(()) }
}

fn too_deep() -> SchemaError {
    SchemaError::invalid("", format!("it nests deeper than {VALUE_DEPTH} levels"))
}

/// What the valid JSON `text` defines. A list is read one tool at a time, and only for anything
/// else is the whole of it needed as a value.
pub(super) fn definitions(text: &str) -> Result<Definitions, SchemaError> {
    let tape = Tape::new(text);
    let mut list = List { text, ..List::default() };
    let is_list = list.collect(tape.root(), "", VALUE_DEPTH)?;
    if !list.found.is_empty() {
        return Ok(Definitions::List(merge_twins(list.found)));
    }
    let value = &value_in(tape.root(), text).map_err(SchemaError::not_json)?;
    let reply = || REPLY_PATHS.iter().find_map(|path| one(value.pointer(path)?, path));
    match reply().or_else(|| one(value, "").filter(|_| !is_list)) {
        Some(Definition { name, schema, path, mut written }) => {
            written.schema = tape.root().at(&path).unwrap_or_default().to_json().into();
            // Under `schema` is the format of a reply, which has a name but is not a tool.
            let is_tool = name.is_some() && !path.ends_with("/schema");
            let undeclared = if is_tool { Undeclared::Absent } else { Undeclared::Possible };
            Ok(Definitions::One(Tool::alone(name, schema, &path, undeclared, written)))
        }
        None if !list.built_in.is_empty() => Ok(Definitions::BuiltIn(merge_twins(list.built_in))),
        None if is_list => Err(SchemaError::invalid("", "the list has no tools")),
        None => Err(SchemaError::invalid(
            "",
            "expected a JSON Schema, a tool definition or a list of tool definitions",
        )),
    }
}

/// A tool, or a bare schema.
fn one(value: &Value, path: &str) -> Option<Definition<Value>> {
    let bare = || Definition {
        name: None,
        schema: Ok(value.clone()),
        path: path.into(),
        written: Written::default(),
    };
    // OpenAI's `{"type":"text"}` and `{"type":"json_object"}` ask for no schema.
    let is_bare = is_schema(value) && (path.is_empty() || !has_foreign_type(value));
    tool(value, path, Value::clone).or_else(|| is_bare.then(bare))
}

/// Keeps one definition for each name. A call cannot say which of two that differ it is for.
fn merge_twins(definitions: Vec<Definition<String>>) -> Vec<Tool> {
    let (mut merged, mut places) = (Vec::<Definition<String>>::new(), HashMap::new());
    let value = |text: &Result<String, _>| {
        text.clone().and_then(|text| whole_value(&text).map_err(SchemaError::not_json))
    };
    for definition in definitions {
        let place = *places.entry(definition.name.clone()).or_insert(merged.len());
        match merged.get_mut(place) {
            None => merged.push(definition),
            Some(first) if value(&first.schema) == value(&definition.schema) => {}
            Some(first) => {
                let name = definition.name.unwrap_or_default();
                let problem = format!("two tools are named {name:?}");
                first.schema = Err(SchemaError::invalid(definition.path, problem));
            }
        }
    }
    let count = merged.len();
    merged
        .into_iter()
        .map(|one| Tool::listed(one.name, one.schema, one.path, count, one.written))
        .collect()
}

fn deeper_than(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth == 0 || items.iter().any(|item| deeper_than(item, depth - 1)),
        Value::Object(map) => depth == 0 || map.values().any(|item| deeper_than(item, depth - 1)),
        _ => false,
    }
}

#[derive(Default)]
struct List<'a> {
    /// The whole file.
    text: &'a str,
    found: Vec<Definition<String>>,
    built_in: Vec<Definition<String>>,
}

impl List<'_> {
    /// Adds the tools of `json`, if it is a list, and says whether it was.
    fn collect(&mut self, json: Json<'_>, path: &str, depth: usize) -> Result<bool, SchemaError> {
        let depth = depth.checked_sub(1).ok_or_else(too_deep)?;
        let list_at = |below| Some((below, json.at(below).filter(|list| list.is_array())?));
        if let Some((below, list)) = LIST_PATHS.into_iter().find_map(list_at) {
            return self.collect(list, &format!("{path}{below}"), depth);
        }
        for (index, item) in json.items().enumerate() {
            let path = format!("{path}/{index}");
            if !self.collect(item, &path, depth)? {
                self.add(&value_in(item, self.text).map_err(SchemaError::not_json)?, item, &path);
            }
        }
        Ok(json.is_array())
    }

    fn add(&mut self, item: &Value, text: Json<'_>, path: &str) {
        let unusable = |name: &str, problem: &str| Definition {
            name: Some(name.into()),
            schema: Err(SchemaError::invalid(path, problem)),
            path: path.into(),
            written: Written::default(),
        };
        if let Some(mut tool) = tool(item, path, Value::to_json) {
            tool.written.schema =
                text.at(&tool.path[path.len()..]).unwrap_or_default().to_json().into();
            self.found.push(tool);
        } else if let Some(name) = built_in_name(item) {
            let problem = "the provider defines this tool, and gives no schema";
            self.built_in.push(unusable(name, problem));
        } else if let Some(name) = item["name"].as_str() {
            self.found.push(unusable(name, "expected the tool's parameters"));
        } else {
            // Its place in the file stands in for its name.
            self.found.push(unusable(path, "expected a tool definition, with a name"));
        }
    }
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

fn tool<S>(value: &Value, path: &str, keep: fn(&Value) -> S) -> Option<Definition<S>> {
    if let Some(key) = WRAPPER_KEYS.iter().find(|key| value[key]["name"].is_string()) {
        return tool(&value[key], &format!("{path}/{key}"), keep);
    }
    let (map, name) = (value.as_object()?, Some(value["name"].as_str()?.to_owned()));
    let description = value["description"].as_str().map(Box::from);
    let written = Written { description, ..Written::default() };
    if let Some(key) = SCHEMA_KEYS.iter().find(|key| !value[key].is_null()) {
        let (schema, path) = match value[key].get("json") {
            // Bedrock wraps the schema once more.
            Some(inner) if !is_schema(&value[key]) => (inner, format!("{path}/{key}/json")),
            _ => (&value[key], format!("{path}/{key}")),
        };
        return Some(Definition { name, schema: Ok(keep(schema)), path, written });
    }
    let empty = [("type", "object".into()), ("properties", Map::new().into())];
    let schema = Ok(keep(&to_object(empty)));
    takes_no_arguments(map).then(|| Definition { name, schema, path: path.into(), written })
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
