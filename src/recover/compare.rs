//! Walks and spells JSON values.

use crate::json::{Json, ToJson, canonical, pointer};
pub(crate) use crate::json::{children, repeats};
use std::borrow::Cow;

/// Calls `each` on every scalar and empty container in `json`, which is at `path`.
pub(super) fn leaves<'a>(json: Json<'a>, path: &str, each: &mut impl FnMut(&str, Json<'a>)) {
    if children(json).next().is_none() {
        each(path, json);
    }
    children(json).for_each(|(key, child)| leaves(child, &pointer::child(path, &key), each));
}

/// A scalar as a person would have typed it, with one spelling for each number.
pub(super) fn plain(json: Json<'_>) -> String {
    let unquoted = || if json.is_number() { canonical(json.text) } else { json.to_json() };
    json.as_str().map_or_else(unquoted, Cow::into_owned)
}

/// The text of a string, or the spelling of a number.
pub(super) fn spelling(json: Json<'_>) -> Option<Cow<'_, str>> {
    json.as_str().or(json.is_number().then_some(json.text.into()))
}
