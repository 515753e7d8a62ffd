//! Short ways to read and change the fields of a provider's JSON, as text.

use crate::json::{Json, Tape, ToJson, edit, object, unescape_embedded};
use serde_json::value::RawValue;
use std::borrow::Cow;

/// `bytes` as text, if they are one valid JSON value.
pub(super) fn valid(bytes: &[u8]) -> Option<&str> {
    serde_json::from_slice::<&RawValue>(bytes).ok().map(RawValue::get)
}

/// The value at `path`, which does not exist if it is absent or `null`.
pub(super) fn at<'a>(json: Json<'a>, path: &str) -> Json<'a> {
    json.at(path).filter(|value| !value.is_null()).unwrap_or_default()
}

/// The string at `path`, or nothing. Half of a surrogate pair stays an escape, so that the halves
/// meet again when pieces of JSON text are joined.
pub(super) fn text_at<'a>(json: Json<'a>, path: &str) -> Cow<'a, str> {
    at(json, path).body().map(unescape_embedded).unwrap_or_default()
}

pub(super) fn count_at(json: Json<'_>, path: &str) -> Option<usize> {
    at(json, path).text.parse().ok()
}

/// `json` with the JSON value at each path replaced or added. Empty text counts as `{}`.
pub(super) fn with<'a>(json: &str, values: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    edit::set(if json.is_empty() { "{}" } else { json }, values).0
}

/// The object `json` without the members called `keys`.
pub(super) fn without(json: &str, keys: &[&str]) -> String {
    let tape = Tape::new(json);
    let kept = object(|members| {
        for (key, value) in tape.root().members().filter(|(key, _)| !keys.contains(&&**key)) {
            members.put_escaped(&key, value);
        }
    });
    kept.to_json()
}

/// An object of the given members, whose values are JSON.
pub(super) fn record<const N: usize>(members: [(&'static str, &str); N]) -> String {
    let put = object(|object| {
        for (key, value) in members {
            object.put(key, crate::json::Raw(value));
        }
    });
    put.to_json()
}

/// An array of JSON values.
pub(super) fn list(values: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(values).join(","))
}
