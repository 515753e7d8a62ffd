//! Tokens to events and repairs.
//!
//! The [`Machine`] accepts exactly the prefixes of valid JSON and keeps what it accepted, so the
//! output is valid by construction. The [`Reader`] drives it over chunks of bytes. Only where the
//! machine is stuck does the mender step in, and all that it can do is feed the machine.

mod decode;
mod kind;
mod log;
mod machine;
pub(crate) mod marker;
mod mend;
mod once;
mod path;
mod reader;

pub use kind::{Family, RepairKind};
pub(crate) use log::{Entry, LISTED, Listed, Log, Note};
pub(crate) use machine::{Container, Frame, Halt, Machine, Sink, State, replay};
pub(crate) use once::Unfinished;
pub(crate) use reader::{BLOCK, Found, Outcome, Reader, Standing, Syntax};

/// How far ahead or back, in bytes, any decision of the mender looks.
const REACH: usize = 1024;

/// Stands in the text for a byte that was not UTF-8. It is one byte long, so offsets hold, and a
/// control character, so the machine stops at it.
const BAD_BYTE: char = '\u{1a}';
