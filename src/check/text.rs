//! Quoting paths and values in messages, at a bounded length.

use std::borrow::Cow;

/// At most `limit` characters of `text`, and a sign if there were more.
pub(crate) fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// A path as a message names it.
pub(crate) fn place(path: &str) -> Cow<'_, str> {
    if path.is_empty() { "the arguments".into() } else { clip(path, 200) }
}
