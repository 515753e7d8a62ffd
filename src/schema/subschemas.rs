//! What a schema says about one place in a value, over all of its branches.
//!
//! The guide answers what a value must be. This answers what it may be, from the schema's own JSON,
//! for callers that need keywords which the guide does not keep.

use super::{Resolved, Schema};
use crate::json::pointer;
use serde_json::Value;
use std::collections::HashSet;

/// The subschemas that may apply to one place in a value. With none, anything goes.
#[derive(Clone, Default)]
pub(crate) struct Subschemas<'a> {
    schema: Option<&'a Resolved>,
    parts: Vec<&'a Value>,
}

impl<'a> Subschemas<'a> {
    /// Those of the root of a tool's arguments. A list of tools, like no schema, has none.
    pub(crate) fn of(tool: Option<&'a Schema>) -> Self {
        let Some(tool) = tool.and_then(Schema::single) else { return Self::default() };
        let schema = tool.resolved();
        Self { schema: Some(schema), parts: Vec::new() }.with(vec![&schema.json])
    }

    /// Those that apply with `parts`, which are inside the same schema: the parts themselves, their
    /// branches, and the targets of their `$ref`s.
    pub(crate) fn with(&self, mut pending: Vec<&'a Value>) -> Self {
        let (mut parts, mut seen) = (Vec::new(), HashSet::new());
        while let Some(part) = pending.pop() {
            if !part.is_object() || !seen.insert(std::ptr::from_ref(part)) {
                continue;
            }
            parts.push(part);
            pending.extend(self.schema.and_then(|schema| Some(schema.target(part)?.1)));
            for key in ["allOf", "anyOf", "oneOf"] {
                pending.extend(part[key].as_array().into_iter().flatten());
            }
            for key in ["dependentSchemas", "dependencies"] {
                pending.extend(part[key].as_object().into_iter().flat_map(|map| map.values()));
            }
            pending.extend([&part["then"], &part["else"]]);
        }
        Self { schema: self.schema, parts }
    }

    /// Whether there is a schema at all.
    pub(crate) fn is_given(&self) -> bool {
        self.schema.is_some()
    }

    /// Those of the place at `path`, below this one.
    pub(crate) fn at(&self, path: &str) -> Self {
        pointer::keys(path).fold(self.clone(), |parent, key| parent.child(&key))
    }

    pub(crate) fn child(&self, key: &str) -> Self {
        let children = self.parts.iter().filter_map(|part| {
            let element = pointer::index(key).and_then(|index| {
                let listed = part["prefixItems"].get(index).or(part["items"].get(index));
                listed.or(part.get("items"))
            });
            part["properties"].get(key).or(element).or(part.get("additionalProperties"))
        });
        self.with(children.collect())
    }

    /// Whether `key` is among the object's `properties`.
    pub(crate) fn declares(&self, key: &str) -> bool {
        self.parts.iter().any(|part| part["properties"].get(key).is_some())
    }

    /// The keys of the object's `properties`, with the required ones first and in their order.
    pub(crate) fn declared(&self) -> Vec<&'a str> {
        let required =
            self.listed("required").filter_map(Value::as_str).filter(|key| self.declares(key));
        let all = self.values("properties").filter_map(Value::as_object).flat_map(|map| map.keys());
        let mut seen = HashSet::new();
        required.chain(all.map(String::as_str)).filter(|key| seen.insert(*key)).collect()
    }

    /// The subschemas themselves.
    pub(crate) fn parts(&self) -> &[&'a Value] {
        &self.parts
    }

    pub(crate) fn requires(&self, key: &str) -> bool {
        self.values("required").filter_map(Value::as_array).flatten().any(|name| name == key)
    }

    /// Whether the object lists its members, and has no keyword that invites others.
    pub(crate) fn is_closed(&self) -> bool {
        let invites = ["additionalProperties", "patternProperties", "unevaluatedProperties"];
        self.has("properties")
            && invites.iter().flat_map(|key| self.values(key)).all(|v| v == false)
    }

    /// Whether the object may have a member called `key`.
    pub(crate) fn admits(&self, key: &str) -> bool {
        !self.is_closed() || self.declares(key) || self.requires(key)
    }

    pub(crate) fn has(&self, keyword: &str) -> bool {
        self.values(keyword).next().is_some()
    }

    pub(crate) fn has_type(&self, name: &str) -> bool {
        self.listed("type").any(|listed| listed == name)
    }

    /// The members of its `enum`s.
    pub(crate) fn choices(&self) -> impl Iterator<Item = &'a Value> {
        self.listed("enum").chain(self.values("const"))
    }

    /// What each of them has under `keyword`.
    pub(crate) fn values(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    /// As [`values`](Self::values), with each list taken apart.
    pub(crate) fn listed(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.values(keyword).flat_map(|value| match value {
            Value::Array(items) => items.as_slice(),
            _ => std::slice::from_ref(value),
        })
    }
}
