//! The defect for one keyword that is not met.

use super::defect::{Class, Defect, DefectKind};
use super::gaps::Gaps;
use super::text::{clip, place, shown};
use crate::json::{Json, pointer};
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;

/// The most bytes of paths that one defect offers for removal. Each repeats its object's path.
const MAX_REMOVABLE_BYTES: usize = 1 << 20;

pub(super) fn defect(path: &str, schema_path: &str, message: String) -> Defect {
    let defect = Defect::new(Class::Schema, DefectKind::Keyword, path, message);
    Defect { schema_path: Some(schema_path.into()), ..defect }
}

/// Whether the error about `value`, which is at `path`, could go away once the gaps are filled.
pub(super) fn is_excused(kind: &Kind, value: Json<'_>, path: &str, gaps: &Gaps) -> bool {
    match kind {
        Kind::Required { .. } | Kind::MinItems { .. } | Kind::MinProperties { .. } => {
            // A placeholder among elements is dropped, which shortens the array.
            let lost_element = || gaps.unknown.iter().any(|gap| pointer::parent(&gap.path) == path);
            gaps.is_open(path) || value.is_array() && lost_element()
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

/// The defect for an error about `value`, which is at `at`, from the subschema at `schema_path`.
pub(super) fn of_error(
    error: &ValidationError<'_>,
    value: Json<'_>,
    at: &str,
    schema_path: &str,
) -> Defect {
    let (mut path, mut removable) = (at.to_owned(), Vec::new());
    let problem = match error.kind() {
        // The validator's own wording names only the first few members.
        Kind::Enum { options } => {
            format!("{} is not one of {}", shown(value.text, 80), options)
        }
        _ => error.masked_with(shown(value.text, 80)).to_string(),
    };
    let mut message = format!("{}: {}", place(at), clip(&problem, 400));
    match error.kind() {
        Kind::Required { property } => {
            path = pointer::child(at, property.as_str().unwrap_or_default());
            message = format!("{} is required, but missing", place(&path));
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            let keys = unexpected.iter().take(1 + MAX_REMOVABLE_BYTES / (at.len() + 1));
            removable = keys.map(|key| pointer::child(at, key)).collect();
            if unexpected.len() == 1 {
                path.clone_from(&removable[0]);
            }
        }
        Kind::MaxItems { .. }
        | Kind::AdditionalItems { .. }
        | Kind::UniqueItems
        | Kind::MaxProperties { .. }
        | Kind::PropertyNames { .. }
        | Kind::Not { .. }
        | Kind::FalseSchema => removable.push(path.clone()),
        _ => {}
    }
    if value.is_null() {
        removable.push(path.clone());
    }
    Defect { removable, ..defect(&path, schema_path, message) }
}
