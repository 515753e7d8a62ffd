//! Finishes a reply that was cut off, in the model's own conversation. It does no I/O.
//!
//! Give an [`Exchange`] the reply to a request. It asks for follow-up requests if the reply was cut
//! inside a tool call or structured output, and at last gives the reply as it would have been, in
//! the provider's own format. It speaks OpenAI chat, Responses, Anthropic Messages and Gemini.
//!
//! ```
//! use json_suture::finish::{Action, Finisher, Step};
//!
//! let request = r#"{"model":"m","max_tokens":9,"messages":[],"tools":[{"name":"pay","input_schema":{}}]}"#;
//! let reply = |cents: u32, reason: &str| {
//!     let call = format!(r#"{{"type":"tool_use","id":"t1","name":"pay","input":{{"cents":{cents}}}}}"#);
//!     format!(r#"{{"type":"message","role":"assistant","content":[{call}],"stop_reason":"{reason}"}}"#)
//! };
//!
//! let mut exchange = Finisher::new().start("/v1/messages", request).expect("it has tools");
//! exchange.feed(reply(12, "max_tokens"));
//! let outcome = loop {
//!     match exchange.end() {
//!         // Wait, POST the body as you did the request, and pass on the response.
//!         Step::Send { body: _, wait: _ } => {
//!             exchange.head(200, []);
//!             exchange.feed(reply(1250, "tool_use"));
//!         }
//!         Step::Done(outcome) => break outcome,
//!     }
//! };
//! assert_eq!(outcome.action(), Action::Finished);
//! assert_eq!(outcome.body(), reply(1250, "tool_use").as_bytes());
//! ```
//!
//! To pass a stream on while it arrives, call [`Exchange::pull`] after each `feed` and each `end`
//! that gives [`Step::Send`].
//!
//! A follow-up only appends to the request's messages, and sends reasoning back with its
//! signatures. It has no prefill, since nothing in a response shows whether the server honoured
//! one. If the server refuses a higher limit, twice the old one is tried, and then the old one. A
//! reply that was looping when it was cut is not continued.

// Design. Follow a stream that is cut at `{"path":"a.csv","text":"...\nMars,4\nJup`.
//
// 1. `reading` has the format's `wire` take the events apart into a `Reply`, and holds back those
//    of the call. `verdict` learns from the decoder that the call is cut.
// 2. `work` chooses a follow-up. Little text is cheapest to ask for again, with a higher limit;
//    `splice` then puts that reply in place. Otherwise `draft` goes back to `...\nMars,4\n`, and
//    `prompt` asks for the rest, as the result of that call.
// 3. `join` finds the `seam` in the answer, looks for a `flaw` after it, and appends the new text. An
//    answer that is cut too gives a longer draft, and the steps repeat.
// 4. `output` writes what the client lacks of the reply, or an error in its place.

mod draft;
mod exchange;
mod fields;
pub(crate) mod flaw;
mod join;
mod outcome;
mod output;
mod prompt;
mod reading;
mod reply;
mod request;
pub(crate) mod retry;
#[cfg_attr(not(feature = "check"), allow(dead_code, reason = "only `recover` sends prefills"))]
pub(crate) mod seam;
mod splice;
mod verdict;
mod wire;
mod work;

pub use exchange::{Exchange, Step};
pub use outcome::{Action, Attempt, Cause, FinishedCall, Outcome, Usage, Way};

/// The headers that describe one body. Leave them out of a follow-up, and out of a response whose
/// body may have changed.
pub const BODY_HEADERS: &[&str] = &[
    "content-length",
    "content-encoding",
    "content-md5",
    "content-digest",
    "digest",
    "etag",
    "idempotency-key",
    "x-idempotency-key",
];

/// Calls of up to this many bytes are held back whole, and asked for again if they are cut. That is
/// about 500 tokens: more than a follow-up's own words cost, but a reply that stands on its own.
const SHORT: usize = 2048;
/// How many bytes a continuation may go back, to find a whole line or element.
const REACH: usize = 1024;

/// The budget for finishing one reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Finisher {
    max_rounds: usize,
    max_tokens: usize,
}

impl Default for Finisher {
    fn default() -> Self {
        Self::new()
    }
}

impl Finisher {
    /// The default of [`max_rounds`](Self::max_rounds).
    pub const DEFAULT_MAX_ROUNDS: usize = 32;
    /// The default of [`max_tokens`](Self::max_tokens).
    pub const DEFAULT_MAX_TOKENS: usize = 100_000;

    /// The default budget.
    pub const fn new() -> Self {
        Self { max_rounds: Self::DEFAULT_MAX_ROUNDS, max_tokens: Self::DEFAULT_MAX_TOKENS }
    }

    /// Sends at most `count` follow-ups for one reply, counting those that get an error.
    pub const fn max_rounds(mut self, count: usize) -> Self {
        self.max_rounds = count;
        self
    }

    /// Lets the follow-ups for one reply write at most `count` tokens together.
    pub const fn max_tokens(mut self, count: usize) -> Self {
        self.max_tokens = count;
        self
    }

    /// Whether a POST to `url` is one that [`start`](Self::start) may take. The body of any other
    /// request need not be read.
    pub fn watches(url: &str) -> bool {
        wire::of_url(url).is_some()
    }

    /// Starts an exchange for a POST of `request` to `url`, which may be only a path and query.
    /// There is none if the request has no tools and asks for no structured output. Use it only if
    /// the response has a 2xx status.
    pub fn start(&self, url: &str, request: impl AsRef<[u8]>) -> Option<Exchange> {
        Some(Exchange::new(request::Request::read(url, request.as_ref())?, *self))
    }
}
