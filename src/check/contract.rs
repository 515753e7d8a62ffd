//! Validation against a tool's schema, with no blame on what a cut left unknown.

use super::text::{clip, place};
use super::{Class, Defect, DefectKind, Findings, Gaps};
use crate::json::pointer;
use crate::parse::LISTED;
use crate::schema::{Schema, SchemaError};
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Draft, ValidationError, Validator};
use serde_json::Value;

const USUAL_PATH: usize = 256;
const MAX_EXCESS_PATH_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(super) struct Contract {
    validator: Validator,
    /// `required` says nothing against `null` or a list, but a tool with members takes neither.
    implies_object: bool,
}

impl Contract {
    pub(super) fn compile(tool: &Schema) -> Result<Self, SchemaError> {
        let mut schema = tool.as_json().cloned().unwrap_or(Value::Bool(true));
        // The schema is already rewritten in today's terms, whichever draft it names.
        let named = schema.as_object_mut().and_then(|schema| schema.remove("$schema"));
        let is_old =
            named.is_some_and(|uri| uri.as_str().is_some_and(|uri| uri.contains("draft-0")));
        let build = |draft| {
            let options = jsonschema::options().offline().should_validate_formats(true);
            options.with_draft(draft).build(&schema)
        };
        // Only earlier drafts have `items` as a list, and `$id` as an anchor.
        let built = build(Draft::Draft202012).or_else(|error| {
            let earlier = [Draft::Draft201909, Draft::Draft7];
            earlier[..1 + usize::from(is_old)]
                .iter()
                .find_map(|draft| build(*draft).ok())
                .ok_or(error)
        });
        let has = |keyword| schema.get(keyword).is_some();
        let implies_object =
            tool.name().is_some() && !has("type") && (has("properties") || has("required"));
        built.map(|validator| Self { validator, implies_object }).map_err(|error| {
            let whose = tool.name().map(|name| format!("in the tool {name:?}, "));
            SchemaError::Invalid {
                path: error.instance_path().to_string(),
                problem: format!("{}{}", whose.unwrap_or_default(), clip(&error.to_string(), 300)),
            }
        })
    }

    #[inline]
    pub(super) fn check(&self, arguments: &Value, gaps: &Gaps, out: &mut Findings) {
        if self.implies_object && !arguments.is_object() && !gaps.is_unknown("") {
            out.defects.push(of_root("the arguments must be an object"));
        } else if !self.validator.is_valid(arguments) {
            self.explain(arguments, gaps, out);
        }
    }

    #[cold]
    fn explain(&self, arguments: &Value, gaps: &Gaps, out: &mut Findings) {
        // The validator builds every error at once, each with a copy of its path.
        if excess_path_bytes(arguments, 0) <= MAX_EXCESS_PATH_BYTES {
            let errors =
                self.validator.iter_errors(arguments).filter(|error| !is_excused(error, gaps));
            out.defects.extend(errors.take(LISTED).map(|error| defect(&error, gaps)));
        } else if gaps.is_empty() {
            let message = "the arguments break the schema, and their paths are too long to list";
            out.defects.push(of_root(message));
        }
    }
}

fn of_root(message: &str) -> Defect {
    let defect = Defect::new(Class::Schema, DefectKind::Keyword, "", message.into());
    Defect { schema_path: Some(String::new()), ..defect }
}

/// By how much the paths of `value` and all in it pass a usual length. Its own has `length` bytes.
fn excess_path_bytes(value: &Value, length: usize) -> usize {
    let below = |key: usize, child| excess_path_bytes(child, length + key + 1);
    let own = length.saturating_sub(USUAL_PATH);
    match value {
        Value::Array(items) => {
            items.iter().map(|item| below(1, item)).fold(own, usize::saturating_add)
        }
        Value::Object(members) => members
            .iter()
            .map(|(key, item)| below(key.len(), item))
            .fold(own, usize::saturating_add),
        _ => own,
    }
}

/// Whether the error could go away once the gaps are filled.
fn is_excused(error: &ValidationError<'_>, gaps: &Gaps) -> bool {
    let path = error.instance_path().as_str();
    if gaps.is_empty() {
        return false;
    }
    // An `if` may have been decided by a placeholder.
    let conditional = pointer::keys(error.evaluation_path().as_str())
        .scan(false, |named, key| {
            let is_keyword = !std::mem::replace(named, !*named && key == "properties");
            Some(is_keyword && (key == "then" || key == "else"))
        })
        .any(|conditional| conditional);
    if conditional || gaps.is_unknown(path) || gaps.unlisted && error.instance().is_null() {
        return true;
    }
    match error.kind() {
        Kind::Required { .. } | Kind::MinItems { .. } | Kind::MinProperties { .. } => {
            gaps.is_open(path)
                || gaps.unknown.iter().any(|unknown| {
                    // A placeholder among elements is dropped, which shortens the array.
                    error.instance().is_array() && pointer::parent(&unknown.path) == path
                })
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            context.iter().any(|branch| branch.iter().all(|error| is_excused(error, gaps)))
        }
        Kind::Type { .. }
        | Kind::AdditionalProperties { .. }
        | Kind::AdditionalItems { .. }
        | Kind::MaxItems { .. }
        | Kind::MaxProperties { .. }
        | Kind::PropertyNames { .. } => false,
        _ => gaps.touches(path),
    }
}

fn defect(error: &ValidationError<'_>, gaps: &Gaps) -> Defect {
    let at = error.instance_path().as_str();
    let (mut path, mut removable) = (at.to_owned(), Vec::new());
    let mut message = describe(error);
    match error.kind() {
        Kind::Required { property } => {
            path = pointer::child(at, property.as_str().unwrap_or_default());
            message = format!("{} is required, but missing", place(&path));
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            removable = unexpected.iter().map(|key| pointer::child(at, key)).collect();
            if let [only] = &removable[..] {
                path.clone_from(only);
            }
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            // "Not valid under any of the schemas" alone gives a model nothing to act on.
            let firsts = context.iter().take(5).filter_map(|branch| {
                branch.iter().find(|error| !is_excused(error, gaps)).map(describe)
            });
            message = format!("{message} ({})", firsts.collect::<Vec<_>>().join("; or "));
        }
        Kind::MaxItems { .. }
        | Kind::AdditionalItems { .. }
        | Kind::UniqueItems
        | Kind::MaxProperties { .. }
        | Kind::PropertyNames { .. }
        | Kind::OneOfMultipleValid { .. }
        | Kind::Not { .. }
        | Kind::FalseSchema => removable.push(path.clone()),
        _ => {}
    }
    if error.instance().is_null() {
        removable.push(path.clone());
    }
    Defect {
        schema_path: Some(error.schema_path().to_string()),
        removable,
        ..Defect::new(Class::Schema, DefectKind::Keyword, &path, message)
    }
}

fn describe(error: &ValidationError<'_>) -> String {
    let shown = error.instance().to_string();
    let problem = match error.kind() {
        // The validator's own wording names only the first few members.
        Kind::Enum { options } => format!("{} is not one of {options}", clip(&shown, 80)),
        _ => error.masked_with(clip(&shown, 80)).to_string(),
    };
    format!("{}: {}", place(error.instance_path().as_str()), clip(&problem, 400))
}
