//! Writes reports as text, which keeps numbers' spelling and members' order.

use crate::scan::Quoted;
use std::borrow::Cow;
use std::fmt::{Display, Write};

/// A JSON object under construction.
#[must_use]
pub(crate) struct Object(String);

impl Object {
    pub(crate) fn new() -> Self {
        Self("{".into())
    }

    /// Adds a member whose value displays as JSON.
    pub(crate) fn json(mut self, key: &str, value: impl Display) -> Self {
        let comma = if self.0.len() > 1 { "," } else { "" };
        // Writing to a `String` cannot fail.
        let _ = write!(self.0, "{comma}{}:{value}", Quoted(key));
        self
    }

    pub(crate) fn text(self, key: &str, value: &str) -> Self {
        self.json(key, Quoted(value))
    }

    /// Adds the member only if there is a value.
    pub(crate) fn maybe(self, key: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.json(key, value),
            None => self,
        }
    }

    pub(crate) fn or_null(self, key: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.json(key, value),
            None => self.json(key, "null"),
        }
    }

    pub(crate) fn end(self) -> String {
        self.0 + "}"
    }
}

/// An array of things that display as JSON.
pub(crate) fn array(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("[{}]", items.join(","))
}

pub(crate) fn strings(items: &[String]) -> String {
    array(items.iter().map(|item| Quoted(item)))
}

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
