//! Quoting paths and values in messages, at a bounded length.

use std::borrow::Cow;

/// At most `limit` characters of `text`, and a sign if there were more.
pub(crate) fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// At most `limit` characters of a value's JSON, at a cost that does not grow with the value.
pub(crate) fn shown(value: &serde_json::Value, limit: usize) -> String {
    let mut start = vec![0; 4 * (limit + 1)];
    let mut unused = &mut start[..];
    // Writing stops with an error when the buffer is full.
    let _ = serde_json::to_writer(&mut unused, value);
    let unused = unused.len();
    clip(&String::from_utf8_lossy(&start[..start.len() - unused]), limit).into_owned()
}

/// A path as a message names it.
pub(crate) fn place(path: &str) -> Cow<'_, str> {
    if path.is_empty() { "the arguments".into() } else { clip(path, 200) }
}
