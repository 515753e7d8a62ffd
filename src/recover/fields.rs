//! Describes the values that a prompt asks for: in a line each, and as a schema for the reply.

use crate::check::text::clip;
use crate::json::{Object, Raw, ToJson, array, object};
use crate::schema::Subschemas;
use serde_json::Value;
use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};

/// How many subschemas are written for one field. A schema may refer to itself.
const MAX_SUBSCHEMAS: usize = 200;
const MAX_DEPTH: usize = 8;
/// The keywords that a line mentions. The reply schema leaves them out, since a server that forced
/// a value into range would hide the model's mistake.
const HINTS: [(&str, &str); 5] = [
    ("format", "Format"),
    ("pattern", "Pattern"),
    ("minimum", "At least"),
    ("maximum", "At most"),
    ("default", "Default"),
];

/// One value that a model is asked for.
pub(super) struct AskedField<'a> {
    /// Its key in the reply.
    pub(super) key: String,
    pub(super) schema: Subschemas<'a>,
    pub(super) is_optional: bool,
    /// The members of its `enum` that fit what was received, as JSON, if the cut narrowed them.
    pub(super) candidates: &'a [String],
    /// The sentence that ends its line, such as `It starts with 12.`
    pub(super) note: String,
}

impl AskedField<'_> {
    /// Prose, since a small model copies any JSON Schema that it is shown.
    pub(super) fn line(&self) -> String {
        let item = self.schema.child("0");
        let name = |name: &str| match types(&item)[..] {
            [of] if name == "array" => format!("array of {of}"),
            _ => name.into(),
        };
        let names = types(&self.schema).into_iter().map(name).collect::<Vec<_>>().join(" or ");
        let traits = [&*names, if self.is_optional { "optional" } else { "" }];
        let traits: Vec<_> = traits.into_iter().filter(|word| !word.is_empty()).collect();
        let mut line = self.key.to_json();
        if !traits.is_empty() {
            line += &format!(" ({})", traits.join(", "));
        }
        let description = self.schema.values("description").find_map(Value::as_str);
        let description = description
            .map(|text| clip(text, 1000).split_whitespace().collect::<Vec<_>>().join(" "));
        let list = |lead: &str, all: Vec<String>| {
            (!all.is_empty()).then(|| format!("{lead} {}.", all.join(", ")))
        };
        let hints = HINTS.iter().filter_map(|(keyword, label)| {
            self.schema.values(keyword).next().map(|value| format!("{label}: {value}."))
        });
        let has_members = self.schema.has("properties") || item.has("properties");
        let sentences: Vec<_> = (description.into_iter())
            .chain(list("One of", self.choices()))
            .chain(list("Each is one of", choices(&item)))
            .chain(hints)
            .chain(has_members.then(|| format!("Schema: {}", self.value_schema(true))))
            .chain((!self.note.is_empty()).then(|| self.note.clone()))
            .collect();
        if sentences.is_empty() { line } else { format!("{line}: {}", sentences.join(" ")) }
    }

    fn choices(&self) -> Vec<String> {
        if self.candidates.is_empty() { choices(&self.schema) } else { self.candidates.to_vec() }
    }

    fn value_schema(&self, is_described: bool) -> String {
        let writer = OutlineWriter { is_described, budget: Cell::new(MAX_SUBSCHEMAS) };
        writer.outline(&self.schema, self.choices(), 0)
    }
}

/// The schema of a reply that has each of `fields` or `null`, and then the `extra` members, each
/// with its schema. It may have other members too if `is_open`.
pub(super) fn reply_schema(
    fields: &[AskedField<'_>],
    extra: &[(&str, &str)],
    is_open: bool,
) -> String {
    let null = object(|members| _ = members.put("type", "null")).to_json();
    let properties = object(|members| {
        for field in fields {
            let branches = [field.value_schema(false), null.clone()];
            let either = object(|either| {
                _ = either.put("anyOf", array(branches.iter().map(|json| Raw(json))))
            });
            members.put_escaped(&field.key, either);
        }
        extra.iter().for_each(|(key, schema)| _ = members.put_escaped(key, Raw(schema)));
    });
    let keys = fields.iter().map(|field| &*field.key).chain(extra.iter().map(|(key, _)| *key));
    let schema = object(|members| {
        members.put("type", "object").put("properties", &properties);
        members.put("required", array(keys.clone())).put("additionalProperties", is_open);
    });
    schema.to_json()
}

/// The types that a value may have, as far as the schema says or implies them.
fn types<'a>(schema: &Subschemas<'a>) -> Vec<&'a str> {
    let listed: BTreeSet<_> = schema.listed("type").filter_map(Value::as_str).collect();
    let implied = [("properties", "object"), ("items", "array")].into_iter();
    let implied = implied.filter(|(keyword, _)| listed.is_empty() && schema.has(keyword));
    implied.map(|(_, name)| name).chain(listed.iter().copied()).collect()
}

/// The only values that it may have, as JSON. There are none if some branch takes any value of a type.
fn choices(schema: &Subschemas<'_>) -> Vec<String> {
    let typed = schema.values("type").filter(|name| *name != "null").count();
    let is_listed = schema.values("enum").chain(schema.values("const")).count() >= typed;
    schema.choices().filter(|_| is_listed).map(ToJson::to_json).collect()
}

/// Writes the outline of a value: its types, choices, members and elements, with no `$ref` or
/// branch, which is the part of JSON Schema that servers agree on.
struct OutlineWriter {
    is_described: bool,
    budget: Cell<usize>,
}

impl OutlineWriter {
    fn outline(&self, schema: &Subschemas<'_>, mut choices: Vec<String>, depth: usize) -> String {
        self.budget.set(self.budget.get().saturating_sub(1));
        let types = types(schema);
        if !choices.is_empty()
            && types.contains(&"null")
            && !choices.iter().any(|json| json == "null")
        {
            choices.push("null".into());
        }
        let outline = object(|members| {
            match types[..] {
                [only] => members.put("type", only),
                _ => members.put_some("type", (!types.is_empty()).then_some(&types)),
            };
            members.put_some(
                "enum",
                (!choices.is_empty()).then(|| array(choices.iter().map(|json| Raw(json)))),
            );
            let description = schema.values("description").next();
            members.put_some("description", description.filter(|_| self.is_described && depth > 0));
            if depth < MAX_DEPTH && self.budget.get() > 0 {
                self.put_children(members, schema, depth + 1);
            }
        });
        outline.to_json()
    }

    /// Members or elements that differ between branches are left free.
    fn put_children(&self, members: &mut Object<'_>, schema: &Subschemas<'_>, depth: usize) {
        let child =
            |key: &str| self.outline(&schema.child(key), choices(&schema.child(key)), depth);
        if schema.values("items").count() == 1 && !schema.has("prefixItems") {
            members.put("items", Raw(&child("0")));
        }
        if let [Value::Object(declared)] = schema.values("properties").collect::<Vec<_>>()[..] {
            // A server writes members in the order given, and only `required` still has the author's.
            let order: HashMap<_, _> =
                schema.listed("required").filter_map(Value::as_str).zip(0..).collect();
            let mut keys: Vec<_> = declared.keys().collect();
            keys.sort_by_key(|key| order.get(key.as_str()).copied().unwrap_or(usize::MAX));
            let properties = object(|inner| {
                keys.iter().for_each(|key| _ = inner.put_escaped(key, Raw(&child(key))))
            });
            let required = keys
                .iter()
                .filter(|key| schema.values("required").count() == 1 && schema.requires(key));
            members.put("properties", properties).put("required", array(required));
            members.put("additionalProperties", !schema.is_closed());
        }
    }
}
