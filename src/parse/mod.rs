//! Tokens to events and repairs.
//!
//! The [`Machine`] accepts exactly the prefixes of valid JSON and keeps what it accepted, so the
//! output is valid by construction. The [`Reader`] drives it over chunks of bytes.

mod kind;
mod log;
mod machine;
mod reader;

pub use kind::{Family, RepairKind};
pub(crate) use log::{Entry, LISTED, Listed, Log};
pub(crate) use machine::{Container, Frame, Machine, Sink, State, replay};
pub(crate) use reader::{Found, Reader, Syntax};
