//! What a decoder gives.

use crate::complete::Recovery;
use crate::error::Error;
use crate::json::derived::{serialize_as, to_line};
use crate::parse::RepairKind;
use crate::schema::Violation;
use crate::stream::Patch;
use serde::{Serialize, Serializer};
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
        /// OpenAI Realtime's server events, one for each WebSocket message.
        OpenAiRealtime = "openai-realtime",
        /// Gemini's Interactions API.
        GeminiInteractions = "gemini-interactions",
        /// Amazon Bedrock Converse: a whole reply, or its events as JSON.
        Bedrock = "bedrock",
        /// Cohere's Chat API, version 2.
        Cohere = "cohere",
        /// LangChain's message chunks and messages, as their `model_dump()` gives them.
        LangChain = "langchain",
        /// A model's raw output, in any family's template. It is never detected, only named.
        Text = "text",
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
        /// In something that the client must act on, but that is not a function's call.
        Other = "other",
    }
}

named_enum! {
    /// How a reply ended, by the provider's account. That is often wrong, so it decides no status.
    pub enum Ending {
        /// With a reason that means it had said everything.
        Finished = "finished",
        /// With a reason that may mean a cut: a token limit, or one that is not known. Also with as
        /// many tokens as the request allowed, whatever the reason.
        Cut = "cut",
        /// With no reason, or in the middle of an event.
        Dropped = "dropped",
        /// With an error, a refusal or a filter, or with the provider taking the call back.
        Failed = "failed",
    }
}

named_enum! {
    /// What a call's [`concern`](Call::concern) is about. If several apply, it is the first here.
    pub enum Cause {
        /// The provider took the call back, or abandoned it.
        Withdrawn = "withdrawn",
        /// The call is in the reply's text, where the model may only have written about it.
        NotMade = "not_made",
        /// It is not a call of a function, so no tool's schema describes it.
        NotFunction = "not_function",
        /// The reply ended with an error, a refusal, a filter, or a stop reason that is not known.
        StopReason = "stop_reason",
        /// The reply left its protocol, so pieces may be lost or in the wrong call.
        Irregular = "irregular",
        /// The chat template's markup is inside the arguments.
        Markup = "markup",
        /// An earlier call had the same name and arguments.
        Repeat = "repeat",
        /// It looks whole, but is the last call of a reply that hit its token limit.
        TokenLimit = "token_limit",
        /// It looks whole, but is the last call of a reply whose stop reason never arrived.
        Dropped = "dropped",
    }
}

named_enum! {
    /// The cause of a [`Failure`].
    pub enum FailureKind {
        /// The provider sent an error.
        Provider = "provider",
        /// The model refused, or a filter stopped the reply.
        Refused = "refused",
        /// A call could not be read. Or the reply was cut or dropped, or promised a call, and gave
        /// neither a call nor JSON.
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
    /// The group of tools that the name is in, if the provider gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub namespace: Option<String>,
    /// For [`Source::Other`], the provider's type for it, such as `shell_call`.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub kind: Option<String>,
}

/// A call's arguments, or the JSON in a reply's text, once nothing more can come.
///
/// To check or recover it, give all of it to `Checker::check_streamed` or `Request::streamed`. Its
/// `text` alone lacks the tool's name, and what only the stream could show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "CallReport"))]
#[non_exhaustive]
pub struct Call {
    /// Which it is.
    #[serde(flatten)]
    pub head: Head,
    /// The provider's stop reason, in its own words.
    pub stop_reason: Option<String>,
    /// What that reason amounts to.
    pub ending: Ending,
    /// Why it must not run, however whole it is: the provider took it back, say, or gave a stop
    /// reason that is not known to be safe. A check never passes such a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub concern: Option<String>,
    /// What the concern is about, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub cause: Option<Cause>,
    /// The value, and how far it can be trusted.
    #[serde(flatten, serialize_with = "either_report")]
    #[cfg_attr(test, ts(skip))]
    pub recovery: Result<Recovery, Error>,
    /// The first place where the text broke the tool's schema. Having none is no proof of validity.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub violation: Option<Violation>,
    /// The text that was recovered from. Arguments that arrived parsed, and may have been cut,
    /// lack their last brace, so that whatever reads this text again comes to the same verdict.
    pub text: String,
    /// A repair that the decoder made, which `text` does not show, and whether it was a guess.
    #[serde(skip)]
    pub(crate) hidden_repair: Option<(RepairKind, bool)>,
}

/// Something that went wrong with the stream. The calls so far are still delivered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(as = "FailureReport<'static>"))]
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct End {
    /// The format of the events, if any was recognized.
    pub format: Option<Format>,
    /// The last reply's stop reason.
    pub stop_reason: Option<String>,
    /// How that reply ended.
    pub ending: Ending,
    /// The tokens that the provider says it generated.
    pub output_tokens: Option<usize>,
}

/// One thing that a stream has brought.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub enum Update {
    /// A call, or JSON in the text, begins. Only with [`events`](crate::stream::Decoder::events).
    /// It comes again, with the same index, if the server sends the name in parts.
    Start(Head),
    /// A value has changed. Only with `events`.
    #[non_exhaustive]
    Patch {
        /// The [`Head::index`] of the value.
        index: usize,
        /// The change.
        #[serde(flatten)]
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
    /// A piece of the model's reasoning. Only in the format [`Text`](Format::Text).
    #[non_exhaustive]
    Reasoning {
        /// The piece.
        text: String,
    },
    /// A piece of a call's arguments as JSON text, which is never taken back. Only in the format
    /// [`Text`](Format::Text), where it takes the place of patches.
    #[non_exhaustive]
    Arguments {
        /// The [`Head::index`] of the call.
        index: usize,
        /// The piece.
        text: String,
    },
    /// A value can no longer obey its schema, so the request can be cancelled.
    #[non_exhaustive]
    Violation {
        /// The [`Head::index`] of the value.
        index: usize,
        /// Where, and why.
        #[serde(flatten)]
        violation: Violation,
    },
    /// A call for the client to run is over, whole or not.
    Call(Box<Call>),
    /// A call that the provider runs itself is over.
    ServerCall(Box<Call>),
    /// Something else for the client to act on is over, and [`Head::kind`] says what. Its value is a
    /// custom tool's input as a string, or else the provider's whole item.
    OtherCall(Box<Call>),
    /// The text is over, and had JSON in it that is not a call.
    Content(Box<Call>),
    /// Something went wrong.
    Error(Failure),
    /// The input is over. Always the last update.
    End(End),
}

impl Call {
    pub(super) fn add_hidden_repair(&mut self, kind: RepairKind, guess: bool) {
        self.hidden_repair = Some((kind, guess));
        if let Ok(recovery) = &mut self.recovery {
            recovery.add_repair(kind, guess);
        }
    }
}

impl Update {
    /// One line of JSON, whose `event` says which update it is.
    pub fn report(&self) -> String {
        to_line(self)
    }
}

fn either_report<S: Serializer>(
    result: &Result<Recovery, Error>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match result {
        Ok(recovery) => recovery.serialize(serializer),
        Err(error) => error.serialize(serializer),
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct FailureReport<'a> {
    stop_reason: Option<&'a str>,
    #[cfg_attr(test, ts(type = r#""failed""#))]
    status: &'static str,
    error: FailureDetails<'a>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct FailureDetails<'a> {
    kind: FailureKind,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    code: Option<&'a str>,
    offset: usize,
}

serialize_as!(Failure, FailureReport);

impl<'a> From<&'a Failure> for FailureReport<'a> {
    fn from(failure: &'a Failure) -> Self {
        let Failure { kind, ref message, ref code, offset, ref stop_reason } = *failure;
        let error = FailureDetails { kind, message, code: code.as_deref(), offset };
        Self { stop_reason: stop_reason.as_deref(), status: "failed", error }
    }
}
