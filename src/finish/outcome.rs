//! How an exchange ended, and its audit record.

use super::fields::count_at;
use super::output::Output;
use super::wire::Wire;
use crate::json::derived::{as_json, to_line};
use crate::json::{Compact, Tape, ToJson, floor_boundary};
use crate::provider::Format;
use serde::{Serialize, Serializer};
use std::fmt;
use std::time::{SystemTime, UNIX_EPOCH};

/// The version of the audit record.
const VERSION: u32 = 1;
/// The status of a withheld reply. No SDK sends a request again after it.
const UNPROCESSABLE: u16 = 422;

named_enum! {
    /// What became of a reply.
    pub enum Action {
        /// It was regular, and the client got it byte for byte.
        Passed = "passed",
        /// It was cut, and the client got it as it would have been.
        Finished = "finished",
        /// It made one call several times, and the client got that call once.
        Deduplicated = "deduplicated",
        /// The client got an error in place of its calls.
        Withheld = "withheld",
    }
}

named_enum! {
    /// Why a reply was withheld.
    pub enum Cause {
        /// A call was whole, but has a concern or more than one reading.
        Concern = "concern",
        /// The provider sent an error or a refusal, or something unreadable.
        Provider = "provider",
        /// The model was repeating itself when it was cut.
        Looping = "looping",
        /// No answer of the model's could be joined on, and a higher limit did not help.
        Unfinished = "unfinished",
        /// The rounds or the tokens ran out.
        Budget = "budget",
        /// A follow-up got an HTTP error, or no response.
        Upstream = "upstream",
        /// The reply cannot be rewritten, as when it has several choices.
        Unsupported = "unsupported",
        /// [`Outcome::veto`] was called.
        Vetoed = "vetoed",
    }
}

named_enum! {
    /// What a request asked for.
    pub enum Way {
        /// The client's own request.
        Original = "original",
        /// The same request, with a higher limit unless only the connection broke.
        Retry = "retry",
        /// The rest of a long string, list or table.
        Rest = "rest",
        /// The call again, for the members that it lacks.
        Members = "members",
    }
}

/// A response's status and headers.
pub(super) type Head = (u16, Vec<(String, String)>);

#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub(super) cause: Cause,
    /// It may quote the model or the provider.
    pub(super) detail: String,
}

/// Tokens, as the provider counted them. A count that it did not give is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// All of the input, cached or not.
    pub input_tokens: usize,
    /// The input that was read from the provider's cache.
    pub cached_tokens: usize,
    /// The output, with its reasoning.
    pub output_tokens: usize,
}

impl Usage {
    pub(super) fn of(usage: &str, wire: &dyn Wire) -> Self {
        let tape = Tape::new(usage);
        let [input_tokens, cached_tokens, output_tokens] = wire.names().usage.map(|paths| {
            paths
                .iter()
                .filter_map(|path| count_at(tape.root(), path))
                .fold(0, usize::saturating_add)
        });
        Self { input_tokens, cached_tokens, output_tokens }
    }
}

/// One request, and what came of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Attempt {
    /// What it asked for.
    pub way: Way,
    /// Its token limit.
    pub limit: Option<usize>,
    /// What it said to the model, after the client's messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// The text of the reply, and of each call in it, however it ended.
    pub received: Vec<String>,
    /// The provider's stop reason.
    pub stop_reason: Option<String>,
    /// What it cost.
    pub usage: Usage,
    /// Why the reply was not used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<String>,
}

impl Attempt {
    pub(super) fn new(way: Way, limit: Option<usize>, prompt: Option<String>) -> Self {
        Self {
            way,
            limit,
            prompt,
            received: Vec::new(),
            stop_reason: None,
            usage: Usage::default(),
            refused: None,
        }
    }
}

/// A call, or structured output, that was not whole in the first reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FinishedCall {
    /// The tool. Structured output has none.
    pub name: Option<String>,
    /// The id that the client gets.
    pub id: Option<String>,
    /// Valid JSON.
    #[serde(serialize_with = "as_compact_json")]
    pub arguments: String,
}

fn as_compact_json<S: Serializer>(json: &str, serializer: S) -> Result<S::Ok, S::Error> {
    as_json(&Compact(json).to_json(), serializer)
}

#[derive(Serialize)]
struct AuditRecord<'a> {
    version: u32,
    time_ms: u128,
    format: Format,
    action: Action,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<Cause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'a str>,
    calls: &'a [FinishedCall],
    usage: Usage,
    attempts: &'a [Attempt],
}

/// The end of an [`Exchange`](super::Exchange).
///
/// It displays as one line for a log, which has none of the model's or the provider's text except
/// the names of tools.
pub struct Outcome {
    pub(super) action: Action,
    pub(super) failure: Option<Failure>,
    pub(super) calls: Vec<FinishedCall>,
    /// The tool whose call was cut, if that could not be finished.
    pub(super) unfinished: Option<String>,
    pub(super) attempts: Vec<Attempt>,
    pub(super) usage: Usage,
    /// The last follow-up's error status, with the headers that say whether and when to try again.
    pub(super) upstream: Option<Head>,
    pub(super) body: Vec<u8>,
    pub(super) output: Output,
}

impl Outcome {
    /// What became of the reply.
    pub fn action(&self) -> Action {
        self.action
    }

    /// Why it was withheld, if it was.
    pub fn cause(&self) -> Option<Cause> {
        self.failure.as_ref().map(|failure| failure.cause)
    }

    /// The message of the error that the client gets, if the reply was withheld.
    pub fn message(&self) -> Option<String> {
        let Failure { cause, detail } = self.failure.as_ref()?;
        let call = self.unfinished.as_deref().map(|name| format!("calling {:?}, ", shown(name)));
        let call = call.unwrap_or_default();
        Some(format!("json-suture withheld the model's reply ({cause}): {call}{detail}"))
    }

    /// The calls that were finished.
    pub fn calls(&self) -> &[FinishedCall] {
        &self.calls
    }

    /// Each request, the client's first, with all the text that was received.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// The tokens of all the requests together.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// The body for the client, less what [`pull`](super::Exchange::pull) has given.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// The HTTP status and headers that replace the provider's, if the body is an error that is not
    /// part of a stream. After a follow-up's 429 or 5xx they are that response's, so that the client
    /// backs off as it would have.
    pub fn error_head(&self) -> Option<(u16, Vec<(String, String)>)> {
        self.failure.as_ref().filter(|_| !self.output.is_streamed())?;
        let never_again = || (UNPROCESSABLE, vec![("x-should-retry".into(), "false".into())]);
        let (status, mut headers) = self.upstream.clone().unwrap_or_else(never_again);
        headers.push(("content-type".into(), "application/json".into()));
        Some((status, headers))
    }

    /// Puts an error in place of a reply that was finished, so that none of its calls runs.
    pub fn veto(&mut self, reason: &str) {
        if matches!(self.action, Action::Finished | Action::Deduplicated) {
            self.withhold(Failure { cause: Cause::Vetoed, detail: reason.into() });
        }
    }

    pub(super) fn withhold(&mut self, failure: Failure) {
        let code = format!("json_suture_{}", failure.cause);
        (self.action, self.failure) = (Action::Withheld, Some(failure));
        let status = self.upstream.as_ref().map_or(UNPROCESSABLE, |(status, _)| *status);
        self.body = self.output.error(&code, &self.message().unwrap_or_default(), status).into();
    }

    /// The audit record, as one line of JSON. It has each prompt, and all the text of each reply.
    pub fn audit_record(&self, time: SystemTime) -> String {
        // A provider's error may quote the credentials.
        let is_ours =
            |failure: &&Failure| !matches!(failure.cause, Cause::Provider | Cause::Upstream);
        to_line(&AuditRecord {
            version: VERSION,
            time_ms: time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis(),
            format: self.format(),
            action: self.action,
            cause: self.cause(),
            message: self.failure.as_ref().filter(is_ours).map(|failure| &*failure.detail),
            calls: &self.calls,
            usage: self.usage,
            attempts: &self.attempts,
        })
    }

    fn format(&self) -> Format {
        self.output.wire.names().format
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} a reply in {}", self.action, self.format())?;
        if let Some(cause) = self.cause() {
            write!(f, " cause={cause}")?;
        }
        if let Some((status, _)) = self.upstream {
            write!(f, " status={status}")?;
        }
        let finished = self.calls.iter().filter_map(|call| call.name.as_deref());
        for name in finished.chain(self.unfinished.as_deref()).take(8) {
            write!(f, " tool={:?}", shown(name))?;
        }
        let ways: Vec<_> =
            self.attempts.iter().skip(1).map(|attempt| attempt.way.as_str()).collect();
        write!(f, " follow_ups=[{}]", ways.join(","))?;
        // A chat stream has no usage unless the client asked for it, and zeros would read as free.
        if self.usage != Usage::default() {
            let Usage { input_tokens, cached_tokens, output_tokens } = self.usage;
            write!(f, " input={input_tokens} cached={cached_tokens} output={output_tokens}")?;
        }
        Ok(())
    }
}

/// The start of a tool's name, which the model may have made up.
fn shown(name: &str) -> &str {
    &name[..floor_boundary(name, 80)]
}

impl fmt::Debug for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outcome")
            .field("action", &self.action)
            .field("failure", &self.failure)
            .field("attempts", &self.attempts)
            .finish_non_exhaustive()
    }
}
