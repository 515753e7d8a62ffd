//! Tokens to events and repairs.
//!
//! Three parts work together. The [`Machine`] is a strict parser that accepts exactly the prefixes
//! of valid JSON and keeps the text that it accepted, so the output is valid by construction. The
//! *mender* rewrites text that is not JSON, and all that it can do is feed the machine or take back
//! its last token. The [`Reader`] drives both over chunks of bytes.
//!
//! Take `{"a": 1, 'b': "say "hi"", "c": "Os`, which arrives in any chunks:
//!
//! 1. The reader turns bytes into whole characters (`decode`) and feeds them to the machine, which
//!    accepts `{"a": 1, ` and sends events to a [`Sink`]. Valid JSON, whole or cut, never gets
//!    further than this step.
//! 2. The machine is stuck at `'`, so a mender is made. It feeds the machine `"b"`, records a
//!    `single_quotes` repair in its [`Log`], and lets the machine go on.
//! 3. The machine accepts `: "say "` and is stuck at `h`. The mender prices two readings of the text
//!    ahead, and the one in which that quote is text costs far less. So it reopens the string and
//!    escapes the quote. Had the chunk ended too soon to tell, its nom parsers would have said
//!    `Incomplete`, and the reader would have held the text back until more came.
//! 4. The input ends inside `"Os`. The reader hands over a [`Found`]: the machine with its text and
//!    open containers, and the log. Closing that text is the job of `complete`.

mod anchors;
mod content;
mod decode;
mod found;
mod kind;
mod limits;
mod log;
mod machine;
pub(crate) mod marker;
mod mend;
pub(crate) mod omission;
mod once;
mod path;
mod reader;
mod strict;
mod syntax;
mod valid;

pub(crate) use anchors::Anchors;
#[cfg(feature = "logs")]
pub(crate) use content::has_content;
pub(crate) use found::{Found, Likelihood, TopLevel};
pub use kind::{Family, RepairKind};
pub(crate) use log::{LISTED, Listed, Log, LoggedNote};
pub(crate) use machine::{Container, Frame, Halt, Machine, Sink, State, replay};
pub(crate) use mend::{Mending, after_whitespace};
pub(crate) use once::Unfinished;
pub(crate) use reader::{BLOCK, Reader};
pub(crate) use strict::StrictReader;
pub(crate) use syntax::Syntax;
pub(crate) use valid::{Unreadable, VALUE_DEPTH, valid_json, value_in, whole_value};
