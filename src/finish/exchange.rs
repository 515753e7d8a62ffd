//! One request of the client's, from the first byte of its reply to the outcome.

use super::fields::{at, text_at, valid};
use super::outcome::{Action, Attempt, Cause, Failure, FinishedCall, Head, Outcome, Usage, Way};
use super::output::Output;
use super::reading::{MAX_HELD, Reading};
use super::reply::{Kind, Part, Reply, add_usage};
use super::request::Request;
use super::verdict::{Ended, Verdict};
use super::work::Work;
use super::{Finisher, SHORT, retry};
use crate::json::{Tape, floor_boundary};
use crate::provider::{Format, is_token_limit};
use std::time::Duration;

/// A stream gets a blank line for this many bytes of a follow-up's reply, so that it does not time out.
const HEARTBEAT: usize = 4096;
/// The headers of an error that say whether and when to try again.
const RETRY_HEADERS: [&str; 3] = ["retry-after", "retry-after-ms", "x-should-retry"];

/// What to do once a reply has ended.
#[derive(Debug)]
pub enum Step {
    /// Wait, POST `body` to the same URL with the same headers, less the
    /// [`BODY_HEADERS`](super::BODY_HEADERS), and give the exchange the response.
    Send {
        /// The follow-up request.
        body: String,
        /// Zero, except after an error that may pass.
        wait: Duration,
    },
    /// Give the client [`Outcome::body`].
    Done(Box<Outcome>),
}

/// A request whose reply is being watched, and finished if it is cut. See [the module](super).
pub struct Exchange {
    request: Request,
    budget: Finisher,
    reading: Reading,
    /// Set once the first reply has turned out to be cut.
    work: Option<(Work, Output)>,
    /// The calls that were whole in the first reply.
    whole: Vec<(Option<String>, String)>,
    attempts: Vec<Attempt>,
    /// The provider's usage objects, added up.
    usage: String,
    /// The tokens that the follow-ups have written.
    spent: usize,
    /// The status and headers of a follow-up's response, if it is an error.
    error: Option<Head>,
    /// How often in a row a follow-up was sent again after an error.
    resent: u32,
    unheard: usize,
}

impl Exchange {
    pub(super) fn new(request: Request, budget: Finisher) -> Self {
        let attempts = vec![Attempt::new(Way::Original, request.limit, None)];
        let (reading, whole, usage) = (Reading::new(request.limit), Vec::new(), String::new());
        Self {
            request,
            budget,
            reading,
            work: None,
            whole,
            attempts,
            usage,
            spent: 0,
            error: None,
            resent: 0,
            unheard: 0,
        }
    }

    /// Takes the status and headers of the response to a follow-up, before its body.
    pub fn head<'a>(&mut self, status: u16, headers: impl IntoIterator<Item = (&'a str, &'a str)>) {
        let headers =
            headers.into_iter().map(|(name, value)| (name.to_ascii_lowercase(), value.into()));
        self.error = (!(200..300).contains(&status)).then(|| (status, headers.collect()));
    }

    /// Takes the next bytes of the response's body, decompressed. They may be split anywhere.
    pub fn feed(&mut self, chunk: impl AsRef<[u8]>) {
        self.reading.feed(chunk.as_ref(), &self.request);
        self.unheard += chunk.as_ref().len();
    }

    /// Takes the bytes of a stream that the client may have now. They cannot be taken back, so call
    /// this only to pass a stream on as it arrives. A reply that is not streamed never has any.
    pub fn pull(&mut self) -> Vec<u8> {
        let Some((work, output)) = &mut self.work else {
            return self.reading.release(&self.request);
        };
        if !output.is_streamed() {
            return Vec::new();
        }
        let grown =
            work.subject.as_ref().filter(|subject| subject.has_grown && subject.draft.keep > SHORT);
        let mut events = grown.map_or_else(String::new, |subject| {
            let is_parsed = output.wire.names().format == Format::Gemini && work.reply.has_call();
            match is_parsed || work.reply.parts[subject.index].sent.len == subject.draft.keep {
                true => String::new(),
                false => output.advance(&mut work.reply, subject.index, subject.draft.keep),
            }
        });
        if self.unheard >= HEARTBEAT {
            self.unheard = 0;
            events.push('\n');
        }
        events.into()
    }

    /// Ends the response: its body is over, or the connection has failed, even before it answered.
    pub fn end(&mut self) -> Step {
        let mut reading = std::mem::replace(&mut self.reading, Reading::new(None));
        self.unheard = 0;
        let Some((mut work, output)) = self.work.take() else { return self.end_first(reading) };
        let (error, mut wait) = (self.error.take(), Duration::ZERO);
        let result = match error.is_some() || reading.is_empty(&self.request) {
            true => {
                self.take_error(&mut work, error.as_ref(), &reading.bytes).map(|delay| wait = delay)
            }
            false => self.take_reply(&mut work, &mut reading, output),
        };
        match result {
            Ok(()) => self.proceed(work, output, wait),
            Err(failure) => {
                let upstream =
                    error.filter(|(status, _)| *status >= 400).map(|(status, mut headers)| {
                        headers.retain(|(name, _)| RETRY_HEADERS.contains(&&**name));
                        (status, headers)
                    });
                self.give_up(Some(&work), failure, output, upstream)
            }
        }
    }

    fn end_first(&mut self, mut reading: Reading) -> Step {
        let shape = reading.shape.unwrap_or(self.request.shape);
        let output = Output { wire: self.request.wire, shape, sequence: reading.sent_sequence };
        let (mut ended, written) = self.judge(&mut reading);
        let unsupported =
            |detail: &str| Failure { cause: Cause::Unsupported, detail: detail.into() };
        let is_sent = |place: &usize| ended.reply.parts[*place].sent.is_started;
        let failure = match std::mem::replace(&mut ended.verdict, Verdict::Regular) {
            Verdict::Regular => {
                return Step::Done(self.outcome(Action::Passed, reading.bytes, output));
            }
            Verdict::Withheld(failure) => failure,
            _ if ended.reply.is_opaque => unsupported(
                "a call in it is cut or repeated, and a reply with several choices, or with calls of this form, cannot be rewritten",
            ),
            Verdict::Repeats(places) if !ended.is_rewritable || places.iter().any(is_sent) => {
                Failure { cause: Cause::Concern, detail: "it makes one call twice".into() }
            }
            Verdict::Repeats(places) => {
                ended.reply.remove(&places);
                return Step::Done(self.outcome(
                    Action::Deduplicated,
                    output.finish(ended.reply).into(),
                    output,
                ));
            }
            Verdict::Cut { .. } if self.request.is_recorded => unsupported(
                "it was cut off, and a follow-up would be added to the stored `conversation` or `thread`, so send the history instead",
            ),
            Verdict::Cut { part } => {
                self.whole =
                    self.calls_of(&ended.reply).map(|call| (call.name, call.arguments)).collect();
                self.whole.pop();
                return self.proceed(
                    Work::new(ended, part, written, &self.request),
                    output,
                    Duration::ZERO,
                );
            }
        };
        self.give_up(None, failure, output, None)
    }

    /// Judges the reply that has ended, and records it. Also gives the tokens that it wrote.
    fn judge(&mut self, reading: &mut Reading) -> (Ended, usize) {
        let (updates, last) = (reading.end(&self.request), self.attempts.len() - 1);
        // A server that hid the first cut may also hold a follow-up to that limit without saying so.
        let hides_cuts = !self.attempts[0].stop_reason.as_deref().is_some_and(is_token_limit);
        let attempt = &mut self.attempts[last];
        let limits = [attempt.limit, self.request.limit.filter(|_| hides_cuts)];
        let mut ended =
            Ended::new(std::mem::take(&mut reading.reply), updates, &self.request, limits);
        if reading.is_too_long() {
            let detail =
                format!("more than {} MiB of it would have to be held back", MAX_HELD >> 20);
            ended.verdict = Verdict::Withheld(Failure { cause: Cause::Unsupported, detail });
        }
        let Reply { parts, usage, .. } = &ended.reply;
        attempt.received = parts
            .iter()
            .filter(|part| part.kind != Kind::Other)
            .map(|part| part.text.clone())
            .collect();
        (attempt.stop_reason, attempt.usage) =
            (ended.stop_reason.clone(), Usage::of(usage, self.request.wire));
        self.usage = add_usage(&self.usage, usage);
        // A chat stream has no usage unless the client asked for it. A token is about four bytes.
        let estimate = || parts.iter().map(|part| part.text.len()).sum::<usize>() / 4;
        let written =
            Some(attempt.usage.output_tokens).filter(|count| *count > 0).unwrap_or_else(estimate);
        (ended, written)
    }

    fn take_reply(
        &mut self,
        work: &mut Work,
        reading: &mut Reading,
        output: Output,
    ) -> Result<(), Failure> {
        let (ended, written) = self.judge(reading);
        (self.spent, self.resent) = (self.spent.saturating_add(written), 0);
        let Some(attempt) = self.attempts.last_mut() else { return Ok(()) };
        if let Some(error) = ended.error {
            attempt.refused = Some("the provider sent an error or a refusal".into());
            return Err(Failure {
                cause: Cause::Provider,
                detail: format!("it was cut off, and a follow-up failed: {error}"),
            });
        }
        attempt.refused = match attempt.way {
            Way::Retry => work.take_retry(
                ended,
                attempt.limit.unwrap_or(written),
                written,
                &self.request,
                output.is_streamed(),
            ),
            _ => work.take_answer(ended, &self.request),
        }
        .err();
        Ok(())
    }

    /// Takes an HTTP error, or the lack of any response. Gives the wait before the next follow-up.
    fn take_error(
        &mut self,
        work: &mut Work,
        error: Option<&Head>,
        body: &[u8],
    ) -> Result<Duration, Failure> {
        let what = error.map_or("no response".into(), |(status, _)| format!("the status {status}"));
        let Some(attempt) = self.attempts.last_mut() else { return Ok(Duration::ZERO) };
        attempt.refused = Some(format!("it got {what}"));
        let header =
            |name: &str| error?.1.iter().find(|header| header.0 == name).map(|header| &*header.1);
        let may_pass = error.is_none_or(|(status, _)| retry::may_pass(*status, header, body));
        let delay = retry::delay(self.resent, retry::asked_wait(header, None));
        if let Some(delay) = delay.filter(|_| may_pass && self.resent < retry::RETRIES) {
            self.resent += 1;
            return Ok(delay);
        } else if matches!(error, Some((400 | 402 | 413 | 422, _)))
            && work.take_refusal(attempt.way, attempt.limit)
        {
            return Ok(Duration::ZERO);
        }
        let tape = Tape::new(valid(body).unwrap_or_default());
        let message = text_at(
            Some(at(tape.root(), "/error"))
                .filter(|error| error.is_object())
                .unwrap_or(tape.root()),
            "/message",
        );
        let detail = format!(
            "it was cut off, and a follow-up got {what} {}",
            &message[..floor_boundary(&message, 500)]
        );
        Err(Failure { cause: Cause::Upstream, detail: detail.trim_end().into() })
    }

    /// Gives the finished reply, or the next follow-up.
    fn proceed(&mut self, work: Work, output: Output, wait: Duration) -> Step {
        if work.is_done {
            let is_new = |call: &FinishedCall| {
                !self.whole.iter().any(|(name, text)| (name, text) == (&call.name, &call.arguments))
            };
            let calls = self.calls_of(&work.reply).filter(is_new).collect();
            let body = output.finish(Reply { usage: self.usage.clone(), ..work.reply });
            let mut outcome = self.outcome(Action::Finished, body.into(), output);
            outcome.calls = calls;
            return Step::Done(outcome);
        }
        let Finisher { max_rounds, max_tokens } = self.budget;
        let next = match max_tokens.saturating_sub(self.spent) {
            _ if self.attempts.len() > max_rounds => Err(format!("rounds ({max_rounds})")),
            0 => Err(format!("tokens ({max_tokens})")),
            left => Ok(work.next(left, &self.request)),
        };
        let spent = |budget| Failure {
            cause: Cause::Budget,
            detail: format!(
                "it was cut off, and json-suture's own limit on follow-up {budget} ran out"
            ),
        };
        match next.unwrap_or_else(|budget| Err(spent(budget))) {
            Ok(next) => {
                self.attempts.push(Attempt::new(next.way, next.limit, next.prompt));
                (self.reading, self.work) = (Reading::new(next.limit), Some((work, output)));
                Step::Send { body: next.body, wait }
            }
            Err(failure) => self.give_up(Some(&work), failure, output, None),
        }
    }

    fn calls_of<'a>(&'a self, reply: &'a Reply) -> impl Iterator<Item = FinishedCall> + 'a {
        let id = self.request.wire.names().id;
        let call = move |part: &Part| {
            // A call that is not a function's has its input in the item, and text may be a refusal.
            let json = if part.kind == Kind::Action { &part.shell } else { &part.text };
            let arguments = valid(json.as_bytes())
                .map_or_else(|| crate::json::ToJson::to_json(json), Into::into);
            FinishedCall { name: self.request.name_of(part), id: part.word(id), arguments }
        };
        reply.parts.iter().filter(|part| self.request.acts_on(part)).map(call)
    }

    /// Withholds a reply. `work` is what was done to finish it, if anything was.
    fn give_up(
        &self,
        work: Option<&Work>,
        failure: Failure,
        output: Output,
        upstream: Option<Head>,
    ) -> Step {
        let mut outcome = self.outcome(Action::Withheld, Vec::new(), output);
        let cut = work.and_then(|work| Some(&work.reply.parts[work.subject.as_ref()?.index]));
        outcome.unfinished = cut.and_then(|part| self.request.name_of(part));
        outcome.upstream = upstream;
        outcome.withhold(failure);
        Step::Done(outcome)
    }

    fn outcome(&self, action: Action, body: Vec<u8>, output: Output) -> Box<Outcome> {
        let (attempts, usage) = (self.attempts.clone(), Usage::of(&self.usage, self.request.wire));
        Box::new(Outcome {
            action,
            failure: None,
            calls: Vec::new(),
            unfinished: None,
            attempts,
            usage,
            upstream: None,
            body,
            output,
        })
    }
}

impl std::fmt::Debug for Exchange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Exchange").field("attempts", &self.attempts).finish_non_exhaustive()
    }
}
