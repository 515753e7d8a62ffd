//! `Serialize` for the reports.
//!
//! Each type serializes as the JSON that it already writes, so that a report has one definition.

use crate::complete;
use crate::error;
use crate::json::{Json, Tape, ToJson};
use crate::options::Options;
use crate::provider;
use crate::schema;
use crate::stream;
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;
use std::any::type_name;

struct Report<'a> {
    value: Json<'a>,
    depth: usize,
}

impl Serialize for Report<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { value, depth } = *self;
        let child = |value| Report { value, depth: depth + 1 };
        // Only serde_json can take JSON as it is spelled, which keeps `1.50` and the longest
        // integers. The outermost object still goes member by member, for `#[serde(flatten)]`.
        if depth > 0 && type_name::<S::Error>() == type_name::<serde_json::Error>() {
            let raw: &RawValue = serde_json::from_str(value.text).map_err(S::Error::custom)?;
            raw.serialize(serializer)
        } else if depth > Options::DEFAULT_MAX_DEPTH {
            Err(S::Error::custom("the value nests too deeply to be serialized"))
        } else if value.is_object() {
            // Collected first, since some formats write the length before the members.
            let members: Vec<_> = value.members().map(|(key, value)| (key, child(value))).collect();
            serializer.collect_map(members)
        } else if value.is_array() {
            serializer.collect_seq(value.items().map(child).collect::<Vec<_>>())
        } else if let Some(text) = value.as_str() {
            serializer.serialize_str(&text)
        } else {
            let scalar: serde_json::Value = value.text.parse().map_err(S::Error::custom)?;
            scalar.serialize(serializer)
        }
    }
}

/// Implements `Serialize` for types that give their JSON through `$method`.
macro_rules! serialize_by {
    ($method:ident: $($type:ty),+ $(,)?) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let json = self.$method();
                Report { value: Tape::new(&json).root(), depth: 0 }.serialize(serializer)
            }
        }
    )+};
}

serialize_by!(report: complete::Recovery, error::Error, schema::Violation, stream::Patch<'_>, provider::Update);
serialize_by!(to_json: complete::Unknown, complete::Inferred, complete::Open, complete::Repair, complete::Completion<'_>);

#[cfg(feature = "check")]
mod gate {
    use super::*;
    use crate::check;
    use crate::recover;

    serialize_by!(report: check::Checked, check::Defect, check::Unevaluated, check::Lint, check::Summary, recover::Outcome);
    serialize_by!(to_json: recover::Concern, recover::Filled, recover::Change);
}

#[cfg(feature = "logs")]
serialize_by!(report: crate::logs::Stats);
