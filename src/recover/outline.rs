//! Writes schemas for a model: the outline of a value, and the tool as it was offered.

use super::case::Case;
use crate::json::{Json, Object, Raw, Tape, ToJson, array, object, pointer};
use crate::schema::Subschemas;
use crate::sort::sort_by_key;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// How many subschemas are written for one value. A schema may refer to itself.
const MAX_SUBSCHEMAS: usize = 200;
const MAX_DEPTH: usize = 8;
/// What a tool is called that has only a schema.
const UNNAMED: (&str, &str) = ("respond", "Carries out the user's request.");

/// What a value may be, over all the branches of its schema.
#[derive(Default)]
pub(super) struct Kinds<'a> {
    /// The types of which it may have any value.
    pub(super) free: BTreeSet<&'a str>,
    /// The values that a branch lists.
    pub(super) choices: Vec<&'a Value>,
    /// Some branch says nothing of its type.
    is_any: bool,
}

impl<'a> Kinds<'a> {
    pub(super) fn of(schema: &Subschemas<'a>) -> Self {
        let mut kinds = Self { choices: schema.choices().collect(), ..Self::default() };
        for part in schema.parts() {
            let has =
                |keywords: &[&str]| keywords.iter().any(|keyword| part.get(keyword).is_some());
            let types =
                part["type"].as_array().map_or(std::slice::from_ref(&part["type"]), Vec::as_slice);
            match () {
                () if has(&["enum", "const", "$ref", "allOf", "anyOf", "oneOf"]) => {}
                () if has(&["type"]) => kinds.free.extend(types.iter().filter_map(Value::as_str)),
                () if has(&["properties"]) => _ = kinds.free.insert("object"),
                () if has(&["items"]) => _ = kinds.free.insert("array"),
                () => kinds.is_any = true,
            }
        }
        kinds.is_any |= kinds.free.is_empty() && kinds.choices.is_empty();
        kinds
    }

    /// Whether it can be nothing but one of the choices, or `null`.
    pub(super) fn is_listed(&self) -> bool {
        !self.is_any && self.free.iter().all(|name| *name == "null")
    }
}

/// The outline of a value: its types, choices, members and elements, with no `$ref` and one type to
/// a branch, which is the part of JSON Schema that servers agree on. It has no limits, since a server
/// that forced a value into range would hide the model's mistake.
pub(super) struct Outline {
    is_described: bool,
    budget: usize,
}

impl Outline {
    pub(super) fn new(is_described: bool) -> Self {
        Self { is_described, budget: MAX_SUBSCHEMAS }
    }

    /// The schema of a value that is one of these `kinds`.
    pub(super) fn of(
        &mut self,
        schema: &Subschemas<'_>,
        kinds: &Kinds<'_>,
        depth: usize,
    ) -> String {
        self.budget = self.budget.saturating_sub(1);
        let mut listed = BTreeMap::<_, Vec<_>>::new();
        for choice in kinds.choices.iter().filter(|choice| !kinds.free.contains(type_of(choice))) {
            listed.entry(type_of(choice)).or_default().push(*choice);
        }
        let listed = listed
            .iter()
            .map(|(name, all)| object(|one| _ = one.put("type", name).put("enum", all)).to_json());
        let mut branches: Vec<_> = listed.collect();
        for name in &kinds.free {
            let mut branch = String::new();
            Object::write(&mut branch, |members| self.put_type(members, name, schema, depth + 1));
            branches.push(branch);
        }
        match &branches[..] {
            _ if kinds.is_any => "{}".into(),
            [only] => only.clone(),
            _ => object(|any| _ = any.put("anyOf", array(branches.iter().map(|json| Raw(json)))))
                .to_json(),
        }
    }

    /// Members or elements that differ between branches are left free.
    fn put_type(
        &mut self,
        members: &mut Object<'_>,
        name: &str,
        schema: &Subschemas<'_>,
        depth: usize,
    ) {
        let description =
            schema.values("description").next().filter(|_| self.is_described && depth > 1);
        members.put("type", name).put_some("description", description);
        if depth > MAX_DEPTH || self.budget == 0 {
            return;
        }
        let mut child =
            |key: &str| self.of(&schema.child(key), &Kinds::of(&schema.child(key)), depth);
        if name == "array" && schema.values("items").count() == 1 && !schema.has("prefixItems") {
            members.put("items", Raw(&child("0")));
        } else if name == "object" && schema.values("properties").count() == 1 {
            let keys = schema.declared();
            let outlines: Vec<_> = keys.iter().map(|key| (key, child(key))).collect();
            let properties = object(|all| {
                outlines.iter().for_each(|(key, json)| _ = all.put_escaped(key, Raw(json)))
            });
            let required = keys
                .iter()
                .filter(|key| schema.values("required").count() == 1 && schema.requires(key));
            members.put("properties", properties).put("required", array(required));
            members.put("additionalProperties", !schema.is_closed());
        }
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The tool's schema without the members at the `hidden` paths. It keeps its author's order, since a
/// model's call depends on that.
pub(super) fn schema_without<'a>(
    case: &Case,
    hidden: impl Iterator<Item = &'a String>,
) -> Option<String> {
    let tool = case.definition()?;
    let mut schema = tool.as_json()?.clone();
    for path in hidden {
        let key = pointer::keys(path).last().unwrap_or_default();
        let holder = pointer::keys(pointer::parent(path))
            .try_fold(&mut schema, |schema, key| schema.get_mut("properties")?.get_mut(&*key));
        let Some(holder) = holder else { continue };
        if let Some(Value::Object(properties)) = holder.get_mut("properties") {
            properties.remove(&*key);
        }
        if let Some(Value::Array(required)) = holder.get_mut("required") {
            required.retain(|name| *name != *key);
        }
    }
    // Providers want a tool's schema to say that it is of an object.
    if let Value::Object(keywords) = &mut schema
        && keywords.contains_key("properties")
    {
        keywords.entry("type").or_insert("object".into());
    }
    Some(InOrder(&schema, Tape::new(&tool.written()?.schema).root()).to_json())
}

/// The list of tools for a second answer: the one that was called, without the members that are
/// bound, or authored unless it `has_authored`. There is none unless a schema says that the arguments are an object.
pub(super) fn tools(case: &Case, has_authored: bool) -> Option<String> {
    let authored = case.authored.iter().filter(|_| !has_authored);
    let hidden = case.request.binds.iter().map(|bind| &bind.path).chain(authored);
    let schema = schema_without(case, hidden)?;
    let (name, description) = match case.tool() {
        Some(name) => (name, case.definition()?.written()?.description.as_deref()),
        None => (UNNAMED.0, Some(UNNAMED.1)),
    };
    let function = object(|function| {
        function
            .put("name", name)
            .put_some("description", description)
            .put("parameters", Raw(&schema));
    });
    let tool = object(|tool| _ = tool.put("type", "function").put("function", &function));
    Kinds::of(&case.schema()).free.iter().eq(&["object"]).then(|| array([&tool]).to_json())
}

/// A value, to be written with its members in the order that they have in a text.
struct InOrder<'a>(&'a Value, Json<'a>);

impl ToJson for InOrder<'_> {
    fn write(&self, out: &mut String) {
        match self.0 {
            Value::Object(map) => {
                let written: HashMap<_, _> =
                    self.1.members().zip(0..).map(|((key, json), at)| (key, (at, json))).collect();
                let place =
                    |key: &str| written.get(key).copied().unwrap_or((usize::MAX, Json::default()));
                let mut members: Vec<_> = map.iter().collect();
                sort_by_key(&mut members, |(key, _)| place(key).0);
                Object::write(out, |all| {
                    members.iter().for_each(|(key, value)| {
                        _ = all.put_escaped(key, InOrder(value, place(key).1))
                    });
                });
            }
            Value::Array(items) => {
                let written = self.1.items().chain(std::iter::repeat(Json::default()));
                array(items.iter().zip(written).map(|(value, json)| InOrder(value, json)))
                    .write(out);
            }
            scalar => scalar.write(out),
        }
    }
}
