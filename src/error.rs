//! Why no value could be recovered.

use crate::json::{Object, ToJson, object};
use crate::position::Position;
use std::any::Any;
use std::fmt::{self, Display};
use std::io;
use std::panic::{AssertUnwindSafe, RefUnwindSafe};
use std::sync::Arc;

/// The `failed` status: no JSON was found, a limit was passed, or the result was refused.
#[derive(Clone, Debug)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone)]
struct ErrorDetails {
    kind: ErrorKind,
    offset: usize,
    message: String,
    /// Only a call that has the whole input works this out.
    position: Option<Position>,
    /// The `Recovery` that was refused, which is a type of a later layer, or a reader's error.
    cause: Option<Arc<dyn Any + Send + Sync + RefUnwindSafe>>,
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.refused::<AssertUnwindSafe<io::Error>>()?.0)
    }
}

impl fmt::Debug for ErrorDetails {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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
        /// The value is not of the type that [`from_str`](crate::from_str) was asked for.
        Type = "type",
        /// The reader of [`from_reader`](crate::from_reader) failed. Its error is the `source`.
        Io = "io",
    }
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, offset: usize, message: String) -> Self {
        Self(Box::new(ErrorDetails { kind, offset, message, position: None, cause: None }))
    }

    /// `found` starts with the status.
    #[cold]
    pub(crate) fn below(offset: usize, least: impl Display, found: impl Display) -> Self {
        let message = format!("{least} was required, but the status is {found}");
        Self::new(ErrorKind::Status, offset, message)
    }

    pub(crate) fn refusing(mut self, result: impl Any + Send + Sync + RefUnwindSafe) -> Self {
        self.0.cause = Some(Arc::new(result));
        self
    }

    pub(crate) fn refused<T: Any>(&self) -> Option<&T> {
        let refused: &dyn Any = self.0.cause.as_deref()?;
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

    #[cold]
    pub(crate) fn io(offset: usize, error: io::Error) -> Self {
        let message = format!("reading failed after {offset} bytes: {error}");
        Self::new(ErrorKind::Io, offset, message).refusing(AssertUnwindSafe(error))
    }

    /// Gives it a line and a column in `input`, which the message names if it is about one place.
    #[cold]
    pub(crate) fn placed_in(mut self, input: &[u8]) -> Self {
        let position = Position::of(input, self.offset());
        if self.has_place() {
            self.0.message += &format!(" ({position})");
        }
        self.0.position = Some(position);
        self
    }

    /// Whether it is about one place, rather than about the whole input.
    pub(crate) fn has_place(&self) -> bool {
        !matches!(
            self.kind(),
            ErrorKind::Empty | ErrorKind::NoJson | ErrorKind::Size | ErrorKind::Io
        )
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The place, in bytes from the start of the input.
    pub fn offset(&self) -> usize {
        self.0.offset
    }

    /// The line of the place in the input, from 1. It is 0 unless the error is from
    /// [`from_str`](crate::from_str), `from_slice` or `from_reader`.
    pub fn line(&self) -> usize {
        self.0.position.map_or(0, |position| position.line)
    }

    /// The column on that [`line`](Self::line), in characters from 1, or 0 if the line is.
    pub fn column(&self) -> usize {
        self.0.position.map_or(0, |position| position.column)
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
