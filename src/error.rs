//! Why no value could be recovered.

use crate::json::{Object, ToJson, object};

/// The `failed` status: no JSON was found, or a limit was passed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct ErrorDetails {
    kind: ErrorKind,
    offset: usize,
    message: String,
}

named_enum! {
    /// The cause of an [`Error`].
    pub enum ErrorKind {
        /// The input is empty, or only whitespace.
        Empty = "empty",
        /// The input has text, but no JSON in it.
        NoJson = "no_json",
        /// The input needs a repair that the options do not allow.
        Syntax = "syntax",
        /// Containers nest deeper than [`Options::max_depth`](crate::Options::max_depth).
        Depth = "depth",
        /// The input is longer than [`Options::max_size`](crate::Options::max_size).
        Size = "size",
        /// A call has more values than its checker allows.
        Values = "values",
    }
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, offset: usize, message: String) -> Self {
        Self(Box::new(ErrorDetails { kind, offset, message }))
    }

    #[cold]
    pub(crate) fn too_deep(offset: usize, limit: usize) -> Self {
        let message = format!("nesting passes the depth limit of {limit} at byte {offset}");
        Self::new(ErrorKind::Depth, offset, message)
    }

    #[cold]
    pub(crate) fn too_long(limit: usize) -> Self {
        let message = format!("the input passes the size limit of {limit} bytes");
        Self::new(ErrorKind::Size, limit, message)
    }

    #[cold]
    pub(crate) fn syntax(offset: usize, problem: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Syntax, offset, format!("{problem} at byte {offset}"))
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The place, in bytes from the start of the input.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// The report of the failure, as one line of JSON.
    pub fn report(&self) -> String {
        object(|report| self.put_members(report)).to_json()
    }

    /// Adds the report's members to an object that the caller has opened.
    pub(crate) fn put_members(&self, report: &mut Object<'_>) {
        put_failure(report, self.kind().as_str(), &self.0.message, self.offset());
    }
}

/// Adds the members of a `failed` report. The command has kinds of failure that the parser lacks.
pub(crate) fn put_failure(report: &mut Object<'_>, kind: &str, message: &str, offset: usize) {
    let error = object(|error| {
        error.put("kind", kind).put("message", message).put("offset", offset);
    });
    report.put("status", "failed").put("error", error);
}
