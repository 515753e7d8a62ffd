//! Providers' streams and replies to tool calls.
//!
//! `frame` splits bytes into events, `detect` tells each one's format, and `dispatch` hands it to
//! that format's adapter. An adapter only names the headers, pieces and stop reasons in an event.
//! The rest is alike for every format: `protocol` states the regular form of a reply, `route` finds
//! each piece's call, `slot` joins and recovers the pieces, `stop` and `close` end the reply, and
//! `verdict` gives a concern to each call that is not shown to stand.
//!
//! The adapters were compared with replies recorded in the tests of pydantic-ai, vercel/ai, the
//! OpenAI and Anthropic SDKs, llm and openllmetry, whose calls a separate program assembled. Those
//! are not in this repository. llama.cpp's streams are in `corpus/streams/`.
//!
//! | Format | Recordings | Also tested against |
//! |---|--:|---|
//! | OpenAI Chat Completions | 69 | llama.cpp |
//! | OpenAI Responses | 35 | llama.cpp; the types of openai 3.76.1 |
//! | OpenAI Realtime | 3 | openai 3.76.1 |
//! | Anthropic Messages | 31 | llama.cpp; anthropic 2.25.0 |
//! | Gemini, and its Interactions | 18, 1 | google-genai 3.12.0 |
//! | Bedrock Converse | 16 | botocore 1.45.8 |
//! | Cohere v2 | 5 | cohere 7.4.0 |
//! | LangChain | 0 | langchain-core 1.9.6 |
//! | Ollama | 1, with no call | Its documentation |

mod adapt;
mod anthropic;
mod bedrock;
mod chat;
mod close;
mod cohere;
mod concern;
mod detect;
mod dispatch;
mod frame;
mod gemini;
mod interactions;
mod langchain;
mod ollama;
mod partial_args;
mod protocol;
mod queue;
mod reason;
mod repeats;
mod reply;
mod responses;
mod restore;
mod route;
mod slot;
mod stop;
mod text;
mod update;
mod verdict;

pub use adapt::Updates;
#[cfg(feature = "check")]
pub(crate) use detect::is_reply;
#[cfg(feature = "http")]
pub(crate) use reason::is_refusal;
#[cfg(feature = "check")]
pub(crate) use reason::is_safe;
pub use update::{Call, Cause, End, Ending, Failure, FailureKind, Format, Head, Source, Update};

use crate::options::Options;
use crate::schema::Schema;
use crate::stream::Live;
pub(crate) use frame::Framer;
pub(crate) use reason::is_token_limit;
use reply::ReplyState;
use std::collections::BTreeSet;
use text::RawText;

/// Decodes a provider's stream, or its whole reply, into tool calls. It does no I/O.
///
/// Feed it, take what [`pull`](Self::pull) gives, and [`finish`](Self::finish) it, even after the
/// connection has failed: that is when a cut call is delivered. Errors are updates too, so that
/// none of them loses a call.
///
/// ```
/// use json_suture::stream::{Decoder, Update};
///
/// let mut decoder = Decoder::new();
/// decoder.feed(r#"data: {"choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"c1","#);
/// decoder.feed(r#""function":{"name":"pay","arguments":"{\"to\":\"ada\",\"cents\":12"#);
/// decoder.finish();
///
/// let Some(Update::Call(call)) = decoder.pull() else { panic!() };
/// assert_eq!(call.head.name.as_deref(), Some("pay"));
/// assert_eq!(call.recovery?.json(), r#"{"to":"ada","cents":null}"#);
/// # Ok::<(), json_suture::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Decoder {
    framer: Framer,
    reply: ReplyState,
    events: bool,
    finished: bool,
}

impl Default for Decoder {
    fn default() -> Self {
        Self::new()
    }
}

impl Decoder {
    /// The default of [`max_event_size`](Self::max_event_size): 16 MiB.
    pub const DEFAULT_MAX_EVENT_SIZE: usize = 16 << 20;
    /// The default of [`max_open_calls`](Self::max_open_calls).
    pub const DEFAULT_MAX_OPEN_CALLS: usize = 1024;

    /// A decoder that detects the format, with the default options.
    pub fn new() -> Self {
        Self::with_options(Options::new())
    }

    /// A decoder that recovers each call with `options`. From a list of tools, each call gets the
    /// schema of the one that it names, and a schema made from a request also gives its token limit.
    /// [`Options::ended`] is ignored: the JSON decides.
    pub fn with_options(options: Options) -> Self {
        let token_limit = options.schema.as_ref().and_then(Schema::token_limit);
        let max_open = Self::DEFAULT_MAX_OPEN_CALLS;
        let mut reply = ReplyState { token_limit, max_open, ..ReplyState::default() };
        reply.out.options = options;
        Self { framer: Framer::default(), reply, events: false, finished: false }
            .max_event_size(Self::DEFAULT_MAX_EVENT_SIZE)
    }

    /// Takes the token limit from here, and not from the schema's request.
    pub(crate) fn token_limit(mut self, limit: Option<usize>) -> Self {
        self.reply.token_limit = limit;
        self
    }

    /// Reads only events of this format.
    ///
    /// [`Format::Text`] reads a model's raw output instead. It always gives [`Start`](Update::Start),
    /// [`Text`](Update::Text), [`Reasoning`](Update::Reasoning) and [`Arguments`](Update::Arguments)
    /// as the text arrives, and the calls when it ends.
    #[must_use]
    pub fn format(mut self, format: Format) -> Self {
        self.reply.named_format = Some(format);
        let tools = self.reply.out.options.schema.as_ref();
        self.reply.raw_text = (format == Format::Text).then(|| Box::new(RawText::new(tools)));
        let events = self.events;
        self.events(events)
    }

    /// Also gives [`Start`](Update::Start), [`Patch`](Update::Patch) and [`Text`](Update::Text).
    #[must_use]
    pub fn events(mut self, events: bool) -> Self {
        let (out, is_text) = (&mut self.reply.out, self.reply.raw_text.is_some());
        (self.events, out.sends_starts, out.sends_patches) =
            (events, events || is_text, events && !is_text);
        self
    }

    /// Says that the server sends all of a call's arguments so far in each event. Without this,
    /// that is only tried at the end, where joining the pieces has failed.
    #[must_use]
    pub fn cumulative(mut self, cumulative: bool) -> Self {
        self.reply.out.cumulative = cumulative;
        self
    }

    /// Stops at an event, or a reply that is not streamed, of more than `bytes`.
    #[must_use]
    pub fn max_event_size(mut self, bytes: usize) -> Self {
        self.framer.max_event_size = bytes;
        self
    }

    /// Stops when more than `count` calls wait for their stop reason.
    #[must_use]
    pub fn max_open_calls(mut self, count: usize) -> Self {
        self.reply.max_open = count;
        self
    }

    /// Takes the next bytes of the response's body, which may be split anywhere.
    pub fn feed(&mut self, chunk: impl AsRef<[u8]>) {
        if self.reply.raw_text.is_some() {
            self.feed_text(chunk.as_ref());
        } else if !self.finished {
            let fits = self.framer.feed(chunk.as_ref(), &mut |event| self.reply.take(event));
            self.check_limits(fits.is_some());
        }
    }

    /// Takes one event that is already framed, such as an SDK's chunk object written as JSON, or a
    /// whole reply. Offsets then count the bytes of these events.
    pub fn feed_event(&mut self, json: impl AsRef<[u8]>) {
        if self.reply.raw_text.is_some() {
            self.feed_text(json.as_ref());
        } else if !self.finished {
            let fits = self.framer.pass(json.as_ref(), &mut |event| self.reply.take(event));
            self.check_limits(fits.is_some());
        }
    }

    /// Raw text is one reply that has no events, so it has the limit of one.
    #[inline]
    fn feed_text(&mut self, bytes: &[u8]) {
        let Some(raw) = &mut self.reply.raw_text else { return };
        let (Framer { offset, max_event_size: limit, .. }, max_open) =
            (&mut self.framer, self.reply.max_open);
        let allowed = &bytes[..bytes.len().min(limit.saturating_sub(*offset))];
        *offset += allowed.len();
        raw.feed(allowed, max_open, &mut self.reply.out);
        self.reply.passed_limit = if raw.has_too_many_calls {
            Some((FailureKind::OpenCalls, format!("the calls pass the limit of {max_open}")))
        } else if allowed.len() < bytes.len() {
            Some((
                FailureKind::EventSize,
                format!("the text passes the event size limit of {limit} bytes"),
            ))
        } else {
            return;
        };
        self.finish();
    }

    fn check_limits(&mut self, event_fits: bool) {
        if !event_fits && self.reply.passed_limit.is_none() {
            let Framer { start, max_event_size: limit, .. } = self.framer;
            let message =
                format!("the event at byte {start} passes the event size limit of {limit} bytes");
            self.reply.offset = start;
            self.reply.passed_limit = Some((FailureKind::EventSize, message));
        }
        if self.reply.passed_limit.is_some() {
            self.finish();
        }
    }

    /// Ends the input: salvages an event that was cut, and delivers the calls that are open. Input
    /// after this is ignored.
    pub fn finish(&mut self) {
        self.end(None);
    }

    /// As [`finish`](Self::finish), with a stop reason that the input does not have, such as `length`.
    /// This is how a server says why a model's raw text ended.
    pub fn finish_with(&mut self, stop_reason: &str) {
        self.end(Some(stop_reason).filter(|reason| !reason.is_empty()));
    }

    fn end(&mut self, stop_reason: Option<&str>) {
        if std::mem::replace(&mut self.finished, true) {
            return;
        }
        if self.reply.raw_text.is_some() {
            self.reply.offset = self.framer.offset;
            self.reply.end_raw_text(stop_reason);
        } else if self.reply.passed_limit.is_none() {
            self.framer.finish(&mut |event| self.reply.take(event));
            if stop_reason.is_some() {
                let choices: BTreeSet<_> =
                    self.reply.slots.iter().map(|slot| slot.head.choice).collect();
                choices.into_iter().for_each(|choice| self.reply.stop(choice, stop_reason));
            }
        }
        self.reply.finish(self.framer.offset, detect::why_unreadable(&self.framer.first_bytes));
    }

    /// Whether it takes no more input: it was finished, or has stopped at a limit.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    /// The next update, if one is waiting.
    #[inline]
    pub fn pull(&mut self) -> Option<Update> {
        self.reply.out.updates.pull()
    }

    /// Takes the updates that are waiting.
    pub fn drain(&mut self) -> impl Iterator<Item = Update> {
        let mut updates = std::mem::take(&mut self.reply.out.updates);
        std::iter::from_fn(move || updates.pull())
    }

    /// The calls that are under way, and any text that has had JSON in it, with their values so far.
    pub fn open(&self) -> impl Iterator<Item = (&Head, &Live)> {
        let in_text = self.reply.raw_text.iter().flat_map(|raw| raw.slots());
        self.reply
            .slots
            .iter()
            .chain(in_text)
            .filter(|slot| slot.announced)
            .map(|slot| (&slot.head, &slot.live))
    }
}
