//! What is to be done with a reply that has ended, going by what the decoder made of it.

use super::fields::{count_at, valid};
use super::outcome::{Cause, Failure};
use super::reply::{Kind, Reply};
use super::request::Request;
use crate::complete::Status;
use crate::json::Tape;
use crate::options::Options;
use crate::parse::marker::{self, Role};
use crate::provider::{Call, Ending, FailureKind, Source, Update, is_token_limit};
use crate::sort::sort_by_key;

pub(super) enum Verdict {
    /// The client may have it as it is.
    Regular,
    /// It is regular, once the parts at these places are left out, which repeat earlier calls.
    Repeats(Vec<usize>),
    /// It stopped early. `part` is the call or the JSON that was under way, if that can be continued.
    Cut {
        part: Option<usize>,
    },
    Withheld(Failure),
}

/// A reply that has ended, with the decoder's updates.
pub(super) struct Ended {
    pub(super) reply: Reply,
    pub(super) verdict: Verdict,
    /// The JSON in its text, and any calls that are written there, each with its tool's name.
    pub(super) in_text: Vec<Call>,
    pub(super) stop_reason: Option<String>,
    pub(super) ending: Ending,
    /// The provider's error or refusal, or what could not be read.
    pub(super) error: Option<String>,
    /// The provider ran a tool of its own, which the same request would run again.
    pub(super) ran_tools: bool,
    /// Its parts are all that it has.
    pub(super) is_rewritable: bool,
}

impl Ended {
    /// A reply of exactly as many tokens as one of the `limits` was cut, whatever its stop reason.
    pub(super) fn new(
        mut reply: Reply,
        updates: Vec<Update>,
        request: &Request,
        limits: [Option<usize>; 2],
    ) -> Self {
        let (mut calls, mut in_text, mut ran_tools) = (Vec::new(), Vec::new(), false);
        let (mut end, mut error, mut has_action) = (None, None, false);
        for update in updates {
            match update {
                Update::Call(call) if call.head.source == Source::Call => calls.push(*call),
                Update::Call(call) | Update::Content(call) => in_text.push(*call),
                Update::OtherCall(_) => has_action = true,
                Update::ServerCall(_) => ran_tools = true,
                Update::Error(failure) if failure.kind != FailureKind::NoCall => {
                    _ = error.get_or_insert(failure)
                }
                Update::End(last) => end = Some(last),
                _ => {}
            }
        }
        sort_by_key(&mut calls, |call| call.head.index);
        let is_rewritable = adopt_arguments(&mut reply, &calls) && !reply.is_opaque;
        let stop_reason = end.as_ref().and_then(|end| end.stop_reason.clone());
        let written = super::outcome::Usage::of(&reply.usage, request.wire).output_tokens;
        let hit_limit =
            stop_reason.as_deref().is_some_and(is_token_limit) || limits.contains(&Some(written));
        let ending = end.map_or(Ending::Dropped, |end| end.ending);
        let facts = Facts {
            reply: &reply,
            request,
            calls: &calls,
            has_action,
            is_rewritable,
            hit_limit,
            is_dropped: ending == Ending::Dropped,
        };
        // Gemini gives an error for a call that its limit cut.
        let is_from_limit = |error: &crate::provider::Failure| {
            hit_limit && calls.is_empty() && error.kind == FailureKind::Provider
        };
        let error = error.filter(|error| !is_from_limit(error)).map(|error| error.message);
        let verdict = facts.verdict(error.clone());
        let ending = if hit_limit { Ending::Cut } else { ending };
        Self { reply, verdict, in_text, stop_reason, ending, error, ran_tools, is_rewritable }
    }
}

/// Takes the decoder's reading of arguments that plain joining does not give, such as none at all.
/// Says whether the reply's parts are the decoder's calls.
fn adopt_arguments(reply: &mut Reply, calls: &[Call]) -> bool {
    let mut parts: Vec<_> = reply.parts.iter_mut().filter(|part| part.kind == Kind::Call).collect();
    if parts.len() != calls.len() {
        return false;
    }
    for (part, call) in parts.iter_mut().zip(calls).filter(|(part, _)| part.sent.len == 0) {
        match &call.recovery {
            Ok(recovery) if is_sound(call) && valid(part.text.as_bytes()).is_none() => {
                part.text = recovery.json().into()
            }
            _ if part.text.is_empty() => part.text.clone_from(&call.text),
            _ => {}
        }
    }
    true
}

fn is_truncated(call: &Call) -> bool {
    call.recovery.as_ref().is_ok_and(|recovery| recovery.truncated())
}

fn is_sound(call: &Call) -> bool {
    let is_certain =
        call.recovery.as_ref().is_ok_and(|recovery| recovery.status() >= Status::Repaired);
    is_certain && !is_truncated(call) && call.concern.is_none()
}

fn is_repeat(call: &Call) -> bool {
    call.cause == Some(crate::provider::Cause::Repeat)
}

struct Facts<'a> {
    reply: &'a Reply,
    request: &'a Request,
    /// The function calls in the format's own place.
    calls: &'a [Call],
    has_action: bool,
    is_rewritable: bool,
    hit_limit: bool,
    is_dropped: bool,
}

impl Facts<'_> {
    /// `error` is the provider's, or says that it refused or sent something unreadable.
    fn verdict(&self, error: Option<String>) -> Verdict {
        let Self { reply, request, calls, .. } = *self;
        let last = reply.parts.iter().rposition(|part| request.acts_on(part));
        let json = last.map(|last| &reply.parts[last]).filter(|part| part.kind == Kind::Text);
        let has_calls = !calls.is_empty() || self.has_action || reply.has_call();
        let strict = Options::new().strict(true);
        let is_json_cut = json.is_some_and(|part| {
            part.text.trim_start().starts_with(['{', '['])
                && strict.repair(&part.text).is_ok_and(|json| json.truncated())
        });
        let stopped_early = self.hit_limit || self.is_dropped;
        let is_cut = match (has_calls, json) {
            (true, _) => {
                self.hit_limit
                    || calls.last().map_or(self.is_dropped, |call| {
                        is_truncated(call) || self.is_dropped && !is_sound(call)
                    })
            }
            // Text that closes its own JSON is whole, since no server closes text.
            (false, Some(part)) => {
                is_json_cut || stopped_early && valid(part.text.as_bytes()).is_none()
            }
            (false, None) => stopped_early && self.was_about_to_call(),
        };
        let doubted = calls.iter().find(|call| !is_sound(call) && !is_repeat(call));
        let withheld = |cause, detail| Verdict::Withheld(Failure { cause, detail });
        match error {
            Some(error) if has_calls || is_json_cut => return withheld(Cause::Provider, error),
            Some(_) => return Verdict::Regular,
            None => {}
        }
        if is_cut && calls.iter().any(is_repeat) {
            withheld(Cause::Looping, "it was making one call over and over".into())
        } else if is_cut {
            let earlier = &calls[..calls.len().saturating_sub(1)];
            let can_continue =
                self.is_rewritable && !self.has_action && earlier.iter().all(is_sound);
            Verdict::Cut { part: last.filter(|_| can_continue) }
        } else if let Some(call) = doubted {
            withheld(Cause::Concern, doubt(call))
        } else if calls.iter().any(is_repeat) {
            let places = reply.parts.iter().enumerate().filter(|(_, part)| part.kind == Kind::Call);
            Verdict::Repeats(
                places
                    .zip(calls)
                    .filter(|(_, call)| is_repeat(call))
                    .map(|((at, _), _)| at)
                    .collect(),
            )
        } else {
            Verdict::Regular
        }
    }

    /// Whether a reply with no call was cut on its way to one. Prose that was cut is the client's to
    /// deal with: nothing runs, and the stop reason says what happened.
    fn was_about_to_call(&self) -> bool {
        let texts = self.reply.parts.iter().filter(|part| part.kind == Kind::Text);
        let text: String = texts.map(|part| &*part.text).collect();
        let opens_call = |at| {
            marker::marker(&text[at..])
                .is_ok_and(|(_, found)| matches!(found.role, Role::Call | Role::Calls))
        };
        // Gemini leaves a cut call out, but counts its tokens, and no token is less than a byte.
        let counted = count_at(Tape::new(&self.reply.usage).root(), "/candidatesTokenCount");
        text.trim().is_empty()
            || counted.is_some_and(|tokens| tokens > text.len())
            || self.request.demands_call
            || text.match_indices(marker::STARTS).any(|(at, _)| opens_call(at))
    }
}

fn doubt(call: &Call) -> String {
    let why = match (&call.concern, &call.recovery) {
        (Some(concern), _) => concern.clone(),
        (None, Err(error)) => format!("its arguments cannot be read: {error}"),
        (None, Ok(recovery)) => format!("its arguments are {}", recovery.status()),
    };
    format!("in the call of {:?}, {why}", call.head.name.as_deref().unwrap_or_default())
}
