//! What a decoder gives.

use crate::scan::Quoted;
use crate::stream::{Patch, Violation};
use crate::{Error, Recovery, RepairKind};
use std::fmt::{self, Display, Formatter};

named_enum! {
    /// A provider's wire format.
    pub enum Format {
        /// OpenAI Chat Completions, and the servers that imitate it.
        OpenAiChat = "openai-chat",
        /// OpenAI Responses.
        OpenAiResponses = "openai-responses",
        /// Anthropic Messages.
        Anthropic = "anthropic",
        /// Gemini's `generateContent` and `streamGenerateContent`.
        Gemini = "gemini",
        /// Ollama's `/api/chat` and `/api/generate`.
        Ollama = "ollama",
    }
}

named_enum! {
    /// Where in a reply some JSON was.
    pub enum Source {
        /// In the format's own place for a tool call.
        Call = "call",
        /// In the text, as a call that the server did not pick out.
        Leaked = "leaked",
        /// In a call that the provider runs itself.
        Server = "server",
        /// In the text, and not a call.
        Content = "content",
    }
}

named_enum! {
    /// How a reply ended, by the provider's account. That is often wrong, so it decides no status.
    pub enum Ending {
        /// With a reason that means it had said everything.
        Finished = "finished",
        /// With a reason that may mean a cut: a token limit, a filter, or one that is not known.
        Cut = "cut",
        /// With no reason, or in the middle of an event.
        Dropped = "dropped",
        /// With an error, or a reason that says not to run the calls.
        Failed = "failed",
    }
}

named_enum! {
    /// The cause of a [`Failure`].
    pub enum FailureKind {
        /// The provider sent an error.
        Provider = "provider",
        /// The model refused.
        Refused = "refused",
        /// The reply was cut or dropped, or promised a call, and gave neither a call nor JSON.
        NoCall = "no_call",
        /// An event could not be read. The calls that were open take no more text.
        BadEvent = "bad_event",
        /// The input has no event of a known format, or none of the format that was named.
        UnknownFormat = "unknown_format",
        /// An event is over [`max_event_size`](crate::stream::Decoder::max_event_size).
        EventSize = "event_size",
        /// More calls are open than [`max_open_calls`](crate::stream::Decoder::max_open_calls).
        OpenCalls = "open_calls",
    }
}

/// Which call, or which content, an update is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Head {
    /// The decoder's own number for it, from 0. Patches and violations quote it.
    pub index: usize,
    /// Which of the reply's choices or candidates it is in.
    pub choice: usize,
    /// Where it was.
    pub source: Source,
    /// The id that a tool's result must quote, if there is one.
    pub id: Option<String>,
    /// The tool's name, if it arrived whole.
    pub name: Option<String>,
}

/// A call's arguments, or the JSON in a reply's text, once nothing more can come.
///
/// To check or recover it, give all of it to `Checker::check_streamed` or `Request::streamed`. Its
/// `text` alone lacks the tool's name, and what only the stream could show.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// Which it is.
    pub head: Head,
    /// The text that was recovered from. Arguments that arrived parsed, and may have been cut,
    /// lack their last brace, so that whatever reads this text again comes to the same verdict.
    pub text: String,
    /// The value, and how far it can be trusted.
    pub recovery: Result<Recovery, Error>,
    /// The first place where the text broke the tool's schema. Having none is no proof of validity.
    pub violation: Option<Violation>,
    /// The provider's stop reason, in its own words.
    pub stop_reason: Option<String>,
    /// What that reason amounts to.
    pub ending: Ending,
    /// A repair that the decoder made, which `text` does not show, and whether it was a guess.
    pub(crate) hidden_repair: Option<(RepairKind, bool)>,
}

/// Something that went wrong with the stream. The calls so far are still delivered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The cause.
    pub kind: FailureKind,
    /// What happened. It may quote the provider.
    pub message: String,
    /// The provider's own code or type for the error.
    pub code: Option<String>,
    /// Where the event starts, in bytes from the start of the input.
    pub offset: usize,
    /// The last stop reason, if one came.
    pub stop_reason: Option<String>,
}

/// The message on one line, safe to show on a terminal.
impl Display for Failure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.message.chars().try_for_each(|c| match c {
            '\'' | '"' => c.fmt(f),
            _ => c.escape_debug().fmt(f),
        })
    }
}

impl std::error::Error for Failure {}

/// The end of the input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct End {
    /// The format of the events, if any was recognized.
    pub format: Option<Format>,
    /// How the last reply ended.
    pub ending: Ending,
    /// Its stop reason.
    pub stop_reason: Option<String>,
    /// The tokens that the provider says it generated. At the request's limit, suspect a cut.
    pub output_tokens: Option<usize>,
}

/// One thing that a stream has brought.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// A call, or JSON in the text, begins. Only with [`events`](crate::stream::Decoder::events).
    Start(Head),
    /// A value has changed. Only with `events`.
    #[non_exhaustive]
    Patch {
        /// The [`Head::index`] of the value.
        index: usize,
        /// The change.
        patch: Patch<'static>,
    },
    /// A piece of the reply's text. Only with `events`.
    #[non_exhaustive]
    Text {
        /// Which of the reply's choices or candidates it is in.
        choice: usize,
        /// The piece.
        text: String,
    },
    /// A value can no longer obey its schema, so the request can be cancelled.
    #[non_exhaustive]
    Violation {
        /// The [`Head::index`] of the value.
        index: usize,
        /// Where, and why.
        violation: Violation,
    },
    /// A call for the client to run is over, whole or not.
    Call(Box<Call>),
    /// A call that the provider runs itself is over.
    ServerCall(Box<Call>),
    /// The text is over, and had JSON in it that is not a call.
    Content(Box<Call>),
    /// Something went wrong.
    Error(Failure),
    /// The input is over. Always the last update.
    End(End),
}

/// Displays a JSON string, or `null`.
struct Text<'a>(Option<&'a str>);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(text) => Quoted(text).fmt(f),
            None => f.write_str("null"),
        }
    }
}

impl Head {
    fn members(&self) -> String {
        let Self { index, choice, source, .. } = self;
        let (id, name) = (Text(self.id.as_deref()), Text(self.name.as_deref()));
        format!(r#""index":{index},"choice":{choice},"source":"{source}","id":{id},"name":{name}"#)
    }
}

fn stop_members(reason: &Option<String>, ending: Ending) -> String {
    format!(r#""stop_reason":{},"ending":"{ending}""#, Text(reason.as_deref()))
}

/// The members of a one-line object.
fn inside(object: &str) -> &str {
    &object[1..object.len() - 1]
}

impl Call {
    pub(super) fn add_hidden_repair(&mut self, kind: RepairKind, guess: bool) {
        self.hidden_repair = Some((kind, guess));
        if let Ok(recovery) = &mut self.recovery {
            recovery.add_repair(kind, guess);
        }
    }

    fn members(&self) -> String {
        let report = self.recovery.as_ref().map_or_else(Error::report, Recovery::report);
        let violation =
            self.violation.as_ref().map(|one| format!(r#","violation":{}"#, one.report()));
        format!(
            r#"{},{},{}{},"text":{}"#,
            self.head.members(),
            stop_members(&self.stop_reason, self.ending),
            inside(&report),
            violation.unwrap_or_default(),
            Quoted(&self.text)
        )
    }
}

impl Failure {
    fn members(&self) -> String {
        let Self { kind, offset, .. } = self;
        let (message, reason) = (Quoted(&self.message), Text(self.stop_reason.as_deref()));
        let code = self.code.as_deref().map(|code| format!(r#","code":{}"#, Quoted(code)));
        let code = code.unwrap_or_default();
        format!(
            r#""stop_reason":{reason},"status":"failed","error":{{"kind":"{kind}","message":{message}{code},"offset":{offset}}}"#
        )
    }
}

impl Update {
    /// One line of JSON, whose `event` says which update it is.
    pub fn report(&self) -> String {
        let indexed = |index, report: String| format!(r#""index":{index},{}"#, inside(&report));
        let (event, members) = match self {
            Self::Start(head) => ("start", head.members()),
            Self::Patch { index, patch } => ("patch", indexed(index, patch.report())),
            Self::Text { choice, text } => {
                ("text", format!(r#""choice":{choice},"text":{}"#, Quoted(text)))
            }
            Self::Violation { index, violation } => {
                ("violation", indexed(index, violation.report()))
            }
            Self::Call(call) => ("call", call.members()),
            Self::ServerCall(call) => ("server_call", call.members()),
            Self::Content(call) => ("content", call.members()),
            Self::Error(failure) => ("error", failure.members()),
            Self::End(end) => {
                let format = Text(end.format.map(Format::as_str));
                let tokens = end.output_tokens.map_or("null".into(), |count| count.to_string());
                let stop = stop_members(&end.stop_reason, end.ending);
                ("end", format!(r#""format":{format},{stop},"output_tokens":{tokens}"#))
            }
        };
        format!(r#"{{"event":"{event}",{members}}}"#)
    }
}
