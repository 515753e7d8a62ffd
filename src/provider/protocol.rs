//! The regular form of a reply, and how the formats differ in it.
//!
//! In every format, a regular reply is this:
//!
//! ```text
//! reply = (text | call)* stop-reason
//! call  = header piece* end?
//! ```
//!
//! - A header gives the call's name, once, and an index or an id that no other call has.
//! - Each piece quotes that index or id, and comes after the header and before the end.
//! - The pieces join to one JSON value, and any summary of the call says the same.
//! - The stop reason comes last. Only the count of tokens may follow it.
//!
//! `route` reads a reply that leaves this form, where that can be done in only one way. Otherwise
//! it records a [`Fault`], and `verdict` gives every call of the reply a concern.

use super::update::Format;

/// How a reply left its regular form, in a way that has no single reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    LostEvent,
    StrayPiece,
    AmbiguousPiece,
    PieceOutOfOrder,
    BrokenJoin,
    ChangedName,
    SummaryDiffers,
}

impl Fault {
    pub(super) fn description(self) -> &'static str {
        match self {
            Self::LostEvent => "a part of the reply was lost or could not be read",
            Self::StrayPiece => "some arguments in the reply belong to no call",
            Self::AmbiguousPiece => {
                "some arguments in the reply could belong to either of two calls"
            }
            Self::PieceOutOfOrder => {
                "some arguments in the reply came before their call or after its end"
            }
            Self::BrokenJoin => "the pieces of a call in the reply do not join to one JSON value",
            Self::ChangedName => "a call in the reply was given two names",
            Self::SummaryDiffers => {
                "the provider's summary of a call differs from the pieces that it sent"
            }
        }
    }
}

/// What a format's regular form has of its own.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Protocol {
    /// The event with the stop reason has the whole reply, so nothing can be waited for after it.
    pub(super) ends_at_stop: bool,
    /// A reply may have several choices, each with a stop reason of its own.
    pub(super) has_choices: bool,
    /// An input holds one streamed reply, so a second is a retry and not the next turn.
    pub(super) is_single: bool,
    /// An input is a connection with many replies, which an error does not end.
    pub(super) is_session: bool,
}

impl Protocol {
    pub(super) fn of(format: Option<Format>) -> Self {
        use Format::{Gemini, Ollama, OpenAiChat, OpenAiRealtime, OpenAiResponses, Text};
        Self {
            ends_at_stop: matches!(format, Some(OpenAiResponses | OpenAiRealtime | Ollama | Text)),
            has_choices: matches!(format, Some(OpenAiChat | Gemini)),
            is_single: format == Some(OpenAiChat),
            is_session: format == Some(OpenAiRealtime),
        }
    }
}
