//! The `failed` verdict, whether it came from the parser or from the command.

use std::fmt;

use crate::error::put_failure;
use crate::error::{Error, ErrorKind};
use crate::json::{Object, ToJson, object};
use crate::position::Position;

/// Why an input has no value.
pub struct Failed {
    kind: &'static str,
    message: String,
    offset: usize,
    has_place: bool,
}

impl Failed {
    /// A failure that the parser never saw. `kind` is what reports show as `error.kind`.
    pub fn new(kind: &'static str, message: String, offset: usize) -> Self {
        Self { kind, message, offset, has_place: false }
    }

    /// A file known to be over `--max-size` before it is read.
    pub fn too_large(limit: usize) -> Self {
        Self::from_parser(&Error::too_long(limit), None)
    }

    /// The parser's error, with its line and column if known, and the flag behind a limit.
    pub fn from_parser(error: &Error, place: Option<Position>) -> Self {
        let flag = match error.kind() {
            ErrorKind::Depth => Some("--max-depth"),
            ErrorKind::Size => Some("--max-size"),
            _ => None,
        };
        let message = match (place, flag) {
            (Some(place), Some(flag)) => format!("{error} ({place}; see {flag})"),
            (Some(place), None) => format!("{error} ({place})"),
            (None, Some(flag)) => format!("{error} (see {flag})"),
            (None, None) => error.to_string(),
        };
        Self {
            has_place: error.has_place(),
            ..Self::new(error.kind().as_str(), message, error.offset())
        }
    }

    /// The offset at fault, unless the input as a whole is.
    pub fn place(&self) -> Option<usize> {
        self.has_place.then_some(self.offset)
    }

    /// The one-line JSON report, in the shape of [`Error::report`].
    pub fn report(&self) -> String {
        object(|report| self.put_members(report)).to_json()
    }

    pub fn put_members(&self, report: &mut Object<'_>) {
        put_failure(report, self.kind, &self.message, self.offset);
    }
}

impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "failed: {}", self.message)
    }
}
