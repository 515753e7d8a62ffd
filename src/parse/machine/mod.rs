//! The strict state machine: it accepts the prefixes of valid JSON, and can pause at any byte.

mod edit;
mod run;
mod skim;

pub(super) use edit::opening_quote;
pub(crate) use run::{Container, Frame, Halt, Machine, Sink, State, replay, shared};
