//! Quoting paths and values in messages, at a bounded length.

use crate::json::{Compact, ToJson, floor_boundary};
use std::borrow::Cow;

/// At most `limit` characters of `text`, and a sign if there were more.
pub(crate) fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// At most `limit` characters of a value's JSON, at a cost that does not grow with the value.
pub(crate) fn shown(json: &str, limit: usize) -> String {
    // Enough for any usual indentation.
    let start = &json[..floor_boundary(json, 64 * limit)];
    let spelled = match start.starts_with(['{', '[']) {
        true => Compact(start).to_json(),
        false => start.into(),
    };
    clip(&spelled, limit).into_owned()
}

/// A path as a message names it.
pub(crate) fn place(path: &str) -> Cow<'_, str> {
    if path.is_empty() { "the arguments".into() } else { clip(path, 200) }
}
