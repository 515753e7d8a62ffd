//! `Serialize` for the reports that are written by hand. All others derive it.
//!
//! A recovery's report is on a hot path, and the WebAssembly core writes these without serde_json's
//! serializer. Each serializes as the JSON that it writes, so that it has one definition.

#[cfg(all(test, feature = "check"))]
mod bindings;

use crate::complete::{Completion, Inferred, Open, Recovery, Repair, Unknown};
use crate::error::Error;
use crate::json::ToJson;
use crate::json::derived::serialize_object;
use crate::schema::Violation;
use serde::{Serialize, Serializer};

/// Implements `Serialize` for types that give their JSON through `$method`.
macro_rules! serialize_by {
    ($method:ident: $($type:ty),+) => {$(
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serialize_object(&self.$method(), serializer)
            }
        }
    )+};
}

serialize_by!(report: Recovery, Error, Violation);
serialize_by!(to_json: Unknown, Inferred, Open, Repair, Completion<'_>);
