//! A tool's schema, compiled for validation.

use super::defect::Defect;
use super::explain::explain;
use super::formats::Formats;
use super::gaps::Gaps;
use super::instance::{Instance, MemberIndex, Validator};
use super::keyword;
use super::parts::PartValidators;
use super::text::clip;
use crate::json::{Json, ToJson};
use crate::schema::{Resolved, Schema, SchemaError};
use jsonschema::Draft;
use serde_json::Value;

pub(super) struct Contract {
    validator: Validator,
    /// For finding what is wrong, once the validator has said that something is.
    parts: PartValidators,
    /// `required` says nothing against `null` or a list, but a tool with members takes neither.
    implies_object: bool,
}

impl std::fmt::Debug for Contract {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Contract").finish_non_exhaustive()
    }
}

impl Contract {
    pub(super) fn compile(tool: &Schema, formats: Formats) -> Result<Self, SchemaError> {
        if let Some(problem) = tool.problem() {
            return Err(problem.clone());
        }
        tool.resolved().map_or(Ok(()), Resolved::limit_nesting)?;
        let mut schema = tool.as_json().cloned().unwrap_or(Value::Bool(true));
        // The schema is already rewritten in today's terms, whichever draft it names.
        let named = schema.as_object_mut().and_then(|schema| schema.remove("$schema"));
        let is_old =
            named.is_some_and(|uri| uri.as_str().is_some_and(|uri| uri.contains("draft-0")));
        let build = |draft| formats.options().with_draft(draft).build(&schema);
        // 2020-12 would ignore this keyword, and let anything pass in its place.
        let is_2019 = schema.to_json().contains(r#""$recursiveRef":"#);
        let latest = if is_2019 { Draft::Draft201909 } else { Draft::Draft202012 };
        // Only earlier drafts have `items` as a list.
        let built = build(latest).or_else(|error| {
            let earlier = [Draft::Draft201909, Draft::Draft7];
            earlier[..1 + usize::from(is_old)]
                .iter()
                .find_map(|draft| build(*draft).ok())
                .ok_or(error)
        });
        let validator = built.map_err(|error| {
            let whose = tool.name().map(|name| format!("in the tool {name:?}, "));
            SchemaError::Invalid {
                path: error.instance_path().to_string(),
                problem: format!("{}{}", whose.unwrap_or_default(), clip(&error.to_string(), 300)),
            }
        })?;
        let has = |keyword| schema.get(keyword).is_some();
        let implies_object =
            tool.name().is_some() && !has("type") && (has("properties") || has("required"));
        let parts = PartValidators::new(tool.clone(), validator.draft(), formats);
        Ok(Self { validator, parts, implies_object })
    }

    /// Adds the schema's defects, with no blame on what a cut left unknown.
    #[inline]
    pub(super) fn check(&self, json: Json<'_>, gaps: &Gaps, defects: &mut Vec<Defect>) {
        let arguments = Instance { json, index: &MemberIndex::of(json) };
        if self.implies_object && !json.is_object() && !gaps.is_unknown("") {
            defects.push(keyword::defect("", "", "the arguments must be an object".into()));
        } else if !self.validator.is_valid(arguments) {
            let found = explain(&self.parts, arguments, gaps);
            if found.is_empty() && gaps.is_empty() {
                let message = "the arguments break the schema, in a place that cannot be named";
                defects.push(keyword::defect("", "", message.into()));
            }
            defects.extend(found);
        }
    }
}
