//! Why no value could be recovered.

use crate::json::{Object, ToJson, object};
use std::any::Any;
use std::fmt::Display;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

/// The `failed` status: no JSON was found, a limit was passed, or the result was refused.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone)]
struct ErrorDetails {
    kind: ErrorKind,
    offset: usize,
    message: String,
    /// The `Recovery` that was refused, which is a type of a later layer.
    refused: Option<Arc<dyn Any + Send + Sync + RefUnwindSafe>>,
}

impl std::fmt::Debug for ErrorDetails {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at {}: {}", self.kind, self.offset, self.message)
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind(), self.offset()) == (other.kind(), other.offset())
            && self.0.message == other.0.message
    }
}

impl Eq for Error {}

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
        /// The input is longer than [`Options::max_size`](crate::Options::max_size), or than the
        /// memory that is left can hold.
        Size = "size",
        /// A call has more values than its checker allows.
        Values = "values",
        /// The result is below [`Options::require`](crate::Options::require), or has a guess where
        /// only the value was asked for.
        Status = "status",
    }
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, offset: usize, message: String) -> Self {
        Self(Box::new(ErrorDetails { kind, offset, message, refused: None }))
    }

    /// `found` starts with the status.
    #[cold]
    pub(crate) fn below(offset: usize, least: impl Display, found: impl Display) -> Self {
        let message = format!("{least} was required, but the status is {found}");
        Self::new(ErrorKind::Status, offset, message)
    }

    pub(crate) fn refusing(mut self, result: impl Any + Send + Sync + RefUnwindSafe) -> Self {
        self.0.refused = Some(Arc::new(result));
        self
    }

    pub(crate) fn refused<T: Any>(&self) -> Option<&T> {
        let refused: &dyn Any = self.0.refused.as_deref()?;
        refused.downcast_ref()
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
    pub(crate) fn syntax(offset: usize, problem: impl Display) -> Self {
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
