//! JSON as it arrives, with work only for the new bytes.
//!
//! | To get | From | Use |
//! |---|---|---|
//! | tool calls | a provider's stream or reply | [`Decoder`] |
//! | a value that fills in, its patches, or an early abort | deltas of JSON text | [`Live`] |
//! | events, in bounded memory | JSON text of any length | [`Events`] |
//!
//! None of the three does I/O. [`Updates`] puts a decoder on a reader.
//!
//! With the feature `futures`, a decoder reads a `Stream` of bytes, and with `tokio` it is a codec
//! for `FramedRead`. If the source fails, the reader and the stream deliver the unfinished calls
//! and then the error. `FramedRead` does not tell its codec of an error, so call `finish` and
//! `drain` on its `decoder_mut()` yourself.
//!
//! [`Events`] holds at most 64 KiB of a value. A longer malformed string keeps JSON's escapes and
//! is a guess, and a longer value is not searched for repeated keys. In raw text, [`Decoder::open`]
//! and violations may be 256 bytes behind the pieces of a string.

mod event;
mod events;
mod live;
mod patch;
mod patches;
mod path;
mod tree;

pub use crate::provider::{
    Call, Cause, Decoder, End, Ending, Failure, FailureKind, Format, Head, Source, Update, Updates,
};
pub use crate::schema::{Violation, ViolationKind};
pub use event::Event;
pub use events::Events;
pub use live::Live;
pub use patch::Patch;
pub use patches::Patches;
pub(crate) use path::PathChange;
pub use path::{Path, Segment};
