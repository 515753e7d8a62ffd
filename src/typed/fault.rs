//! Why a JSON text is not of a type.

use crate::complete::Origins;
use crate::error::{Error, ErrorKind};
use crate::json::{Quoted, floor_boundary};
use crate::parse::Machine;
use serde::de::{self, Expected, Unexpected};
use std::fmt::Display;

/// The most bytes that a message keeps from each end of serde's words, which may quote a string.
const SHOWN: usize = 300;

/// The problem alone. The deserializer has its place.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.1)]
pub(super) struct Fault(Box<(ErrorKind, String)>);

impl Fault {
    #[cold]
    pub(super) fn new(kind: ErrorKind, problem: String) -> Self {
        Self(Box::new((kind, problem)))
    }

    /// The error, for a fault in the key or value at `offset` in `json`.
    #[cold]
    pub(super) fn into_error(self, json: &str, offset: usize, origins: &Origins) -> Error {
        Error::new(self.0.0, origins.of(offset), self.message(json, offset))
    }

    /// As [`into_error`](Self::into_error), with the place in `json` itself.
    #[cold]
    pub(super) fn into_serde_json(self, json: &str, offset: usize) -> serde_json::Error {
        let place = Error::new(self.0.0, offset, String::new()).placed_in(json.as_bytes());
        let (message, line, column) = (self.message(json, offset), place.line(), place.column());
        // serde_json takes its own line and column from these last words.
        de::Error::custom(format_args!("{message} at line {line} column {column}"))
    }

    fn message(&self, json: &str, offset: usize) -> String {
        let (kind, problem) = &*self.0;
        match pointer(json, offset) {
            path if path.is_empty() || *kind == ErrorKind::Depth => printable(problem),
            path => format!("{} at {}", printable(problem), printable(&Quoted(&path).to_string())),
        }
    }
}

/// The JSON Pointer of the value or member that starts at `offset`.
fn pointer(json: &str, offset: usize) -> String {
    let mut machine = Machine::new(usize::MAX);
    // A string's quote is fed too, so that the machine knows of a key.
    let end = offset + usize::from(json.as_bytes().get(offset) == Some(&b'"'));
    machine.feed(json.get(..end).unwrap_or_default(), &mut ());
    let mut path = String::new();
    for frame in machine.stack() {
        frame.push_to(&mut path, &json[frame.key..]);
    }
    path
}

/// `text` on one line of bounded length. serde quotes an unknown key or variant as it came.
fn printable(text: &str) -> String {
    let (head, tail) =
        (floor_boundary(text, SHOWN), floor_boundary(text, text.len().saturating_sub(SHOWN)));
    let parts = if head < tail { [&text[..head], "…", &text[tail..]] } else { [text, "", ""] };
    let mut shown = String::new();
    for c in parts.into_iter().flat_map(str::chars) {
        if c.is_control() { shown.extend(c.escape_debug()) } else { shown.push(c) }
    }
    shown
}

/// serde calls `null` a unit value.
fn in_json_terms(found: Unexpected<'_>) -> Unexpected<'_> {
    if found == Unexpected::Unit { Unexpected::Other("null") } else { found }
}

impl de::Error for Fault {
    #[cold]
    fn custom<T: Display>(problem: T) -> Self {
        Self::new(ErrorKind::Type, problem.to_string())
    }

    #[cold]
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(format_args!("invalid type: {}, expected {expected}", in_json_terms(found)))
    }
}
