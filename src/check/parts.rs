//! Validators for parts of a tool's schema, each compiled when a defect is first looked for in it.

use super::formats::Formats;
use super::instance::{Validator, with_string};
use crate::json::to_object;
use crate::schema::{Resolved, Schema, fragment};
use jsonschema::{Draft, Registry};
use serde_json::{Map, Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// What the schema is called, so that a part can refer into it. Nothing is fetched.
const BASE: &str = "https://schema.invalid/tool";

/// How much of a part a validator holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Extent {
    Whole,
    /// The keywords about the value itself, without those that `explain` follows.
    Shallow,
}

pub(super) struct PartValidators {
    tool: Schema,
    pub(super) draft: Draft,
    formats: Formats,
    registry: OnceLock<Option<Registry<'static>>>,
    /// By the part's address in `tool`.
    compiled: Mutex<HashMap<(usize, Extent), Compiled>>,
    patterns: Mutex<HashMap<String, Compiled>>,
}

type Compiled = Option<Arc<Validator>>;

impl PartValidators {
    pub(super) fn new(tool: Schema, draft: Draft, formats: Formats) -> Self {
        let (registry, compiled, patterns) = Default::default();
        Self { tool, draft, formats, registry, compiled, patterns }
    }

    pub(super) fn schema(&self) -> Option<&Resolved> {
        self.tool.resolved()
    }

    /// The validator of `part`, which is at `path` in the schema.
    pub(super) fn get(&self, part: &Value, path: &str, extent: Extent) -> Compiled {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = compiled.entry((std::ptr::from_ref(part).addr(), extent));
        let compile = || match (extent, part) {
            (Extent::Shallow, Value::Object(keywords)) => self.build(&shallow(keywords, path)),
            (Extent::Shallow, _) => self.build(part),
            (Extent::Whole, _) => self.build(&reference(path)),
        };
        entry.or_insert_with(compile).clone()
    }

    /// Whether `key` matches a key of `patternProperties`.
    pub(super) fn matches(&self, pattern: &str, key: &str) -> bool {
        let mut patterns = self.patterns.lock().unwrap_or_else(PoisonError::into_inner);
        let compile = || self.build(&json!({"pattern": pattern}));
        let validator = patterns.entry(pattern.into()).or_insert_with(compile);
        validator.as_ref().is_some_and(|validator| with_string(key, |key| validator.is_valid(key)))
    }

    fn build(&self, schema: &Value) -> Compiled {
        let registry = self.registry.get_or_init(|| {
            let mut json = self.tool.as_json()?.clone();
            json.as_object_mut().and_then(|keywords| keywords.remove("$schema"));
            Registry::new().draft(self.draft).add(BASE, json).ok()?.prepare().ok()
        });
        let options = self.formats.options().with_draft(self.draft);
        options.with_registry(registry.as_ref()?).build(schema).ok().map(Arc::new)
    }
}

fn reference(path: &str) -> Value {
    json!({"$ref": format!("{BASE}{}", fragment(path))})
}

/// The part with `true` for each subschema that `explain` follows. The names stay, since
/// `additionalProperties: false` and its kin depend on them.
fn shallow(keywords: &Map<String, Value>, path: &str) -> Value {
    let kept = keywords.iter().filter_map(|(keyword, value)| {
        let value = match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "dependencies", Value::Object(members)) => {
                let stub =
                    |member: &Value| if member.is_array() { member.clone() } else { true.into() };
                to_object(members.iter().map(|(name, member)| (name, stub(member))))
            }
            ("prefixItems" | "items", Value::Array(items)) => vec![true; items.len()].into(),
            ("additionalProperties" | "additionalItems", Value::Bool(_)) => value.clone(),
            ("not" | "contains" | "propertyNames", _) if value.to_string().contains("\"$") => {
                reference(&format!("{path}/{keyword}"))
            }
            ("allOf" | "anyOf" | "oneOf" | "if" | "then" | "else" | "dependentSchemas", _)
            | ("items" | "additionalItems" | "additionalProperties" | "definitions", _) => {
                return None;
            }
            _ if keyword.starts_with('$') || keyword.starts_with("unevaluated") => return None,
            _ => value.clone(),
        };
        Some((keyword.clone(), value))
    });
    to_object(kept)
}
