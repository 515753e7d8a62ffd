//! A cut reply that is being finished: chooses each follow-up, and takes its answer.

use super::draft::{Draft, reopened};
use super::fields::valid;
use super::join::{Refusal, WENT_ON, join};
use super::outcome::{Cause, Failure, Way};
use super::reply::{Kind, Part, Reply};
use super::request::Request;
use super::verdict::{Ended, Verdict};
use super::wire::Answers;
use super::{SHORT, flaw, prompt, splice::splice};
use crate::complete::{Reason, Recovery, Status};
use crate::json::{Tape, repeats};
use crate::provider::Ending;
use crate::stream::Live;

/// How often the same request is sent again.
const MAX_RETRIES: usize = 3;
/// How many answers in a row may be refused.
const MAX_REFUSALS: usize = 3;
/// What a retry adds to the limit at least, so that a tiny limit is not raised in tiny steps.
const LEAST_RAISE: usize = 2048;

/// The part that was cut, while it can be continued.
pub(super) struct Subject {
    pub(super) index: usize,
    pub(super) draft: Draft,
    /// A continuation has been joined on.
    pub(super) has_grown: bool,
    /// The model has closed the call, and is only being asked whether it has optional members too.
    may_close: bool,
    /// A continuation had members that were not taken from it.
    had_members: bool,
}

pub(super) struct FollowUp {
    pub(super) way: Way,
    pub(super) limit: Option<usize>,
    pub(super) prompt: Option<String>,
    pub(super) body: String,
}

pub(super) struct Work {
    pub(super) reply: Reply,
    pub(super) subject: Option<Subject>,
    pub(super) is_done: bool,
    /// The limit at which `reply` was cut, or else how much was written.
    reached: usize,
    /// Only connections have broken so far, which says nothing against the request's own limit.
    is_dropped: bool,
    /// The highest limit that the server may take.
    ceiling: usize,
    retries_left: usize,
    /// The server has refused a retry.
    is_retry_refused: bool,
    /// The answers in a row that were refused, and why the last was.
    refusals: usize,
    refusal: Option<Refusal>,
}

impl Work {
    pub(super) fn new(
        ended: Ended,
        part: Option<usize>,
        written: usize,
        request: &Request,
    ) -> Self {
        let mut work = Self {
            reply: ended.reply,
            subject: None,
            is_done: false,
            reached: request.limit.unwrap_or(written),
            is_dropped: ended.ending == Ending::Dropped,
            ceiling: usize::MAX,
            retries_left: if ended.ran_tools { 0 } else { MAX_RETRIES },
            is_retry_refused: false,
            refusals: 0,
            refusal: None,
        };
        work.take_up(part, request);
        work
    }

    /// Makes the part at `index` the subject, or closes it if its schema forces the ending.
    fn take_up(&mut self, index: Option<usize>, request: &Request) {
        self.subject = index.and_then(|index| {
            let part = &mut self.reply.parts[index];
            let text = if part.text.trim().is_empty() { "{" } else { &part.text };
            let recovery = request.options_for(part).repair(text).ok()?;
            if is_forced(&recovery) && recovery.json().starts_with(part.sent_text()) {
                (part.text, self.is_done) = (recovery.into_json(), true);
                return None;
            }
            let draft = Draft::new(text, part.sent.len)?;
            let has_name = part.kind == Kind::Text || request.name_of(part).is_some();
            has_name.then_some(Subject {
                index,
                draft,
                has_grown: false,
                may_close: false,
                had_members: false,
            })
        });
    }

    /// The bytes of calls that asking again would have the model write again.
    fn written(reply: &Reply, request: &Request) -> usize {
        reply.parts.iter().filter(|part| request.acts_on(part)).map(|part| part.text.len()).sum()
    }

    /// The cheapest follow-up that is sound. `left` is how many tokens the budget still has.
    pub(super) fn next(&self, left: usize, request: &Request) -> Result<FollowUp, Failure> {
        let raised = self
            .reached
            .saturating_mul(4)
            .max(self.reached.saturating_add(LEAST_RAISE))
            .min(self.ceiling)
            .min(left);
        let can_retry = self.retries_left > 0 && (self.is_dropped || raised > self.reached);
        let limit = match self.is_dropped {
            true => request.limit.map(|limit| limit.min(left)),
            false => Some(raised),
        };
        let is_short = Self::written(&self.reply, request) <= SHORT;
        let last = self.reply.parts.iter().rfind(|part| request.acts_on(part));
        if (!is_short || !can_retry)
            && last.is_some_and(|part| flaw::is_looping(reopened_or_all(&part.text)))
        {
            return Err(Failure {
                cause: Cause::Looping,
                detail: "it was repeating itself when it was cut".into(),
            });
        }
        // A retry that must match what the client already has is the less likely to succeed.
        let is_sent = last.is_some_and(|part| part.sent.is_started);
        let prefers_retry = is_short || self.refusals > 0 && !is_sent;
        match self.subject.as_ref().filter(|_| self.refusals < MAX_REFUSALS) {
            Some(subject) if !(can_retry && prefers_retry) => {
                Ok(self.ask(subject, request.limit.and(limit), request))
            }
            _ if can_retry => Ok(FollowUp {
                way: Way::Retry,
                limit,
                prompt: None,
                body: request.with_limit(limit),
            }),
            _ => {
                let why = self
                    .refusal
                    .as_ref()
                    .map_or("none of its text can be continued".into(), |why| {
                        format!("the last answer was refused, because {why}")
                    });
                Err(Failure {
                    cause: Cause::Unfinished,
                    detail: format!("it was cut off, asking again is no help, and {why}"),
                })
            }
        }
    }

    fn ask(&self, subject: &Subject, limit: Option<usize>, request: &Request) -> FollowUp {
        let mut parts = self.reply.parts[..=subject.index].to_vec();
        parts[subject.index].text.clone_from(&subject.draft.shown);
        let (cut, refusal) =
            (&parts[subject.index], self.refusal.as_deref().filter(|_| self.refusals > 0));
        let prompt = prompt::ask(&subject.draft, request.name_of(cut).as_deref(), refusal);
        let calls = parts.iter().filter(|part| part.kind == Kind::Call);
        let results: Vec<_> = calls
            .map(|call| (call, if std::ptr::eq(call, cut) { &*prompt } else { prompt::KEPT }))
            .collect();
        let answers =
            Answers { results: &results, remark: (cut.kind == Kind::Text).then_some(&prompt) };
        let body = request.extended(limit, &parts, &answers);
        let way = if subject.draft.lacks_only_members() { Way::Members } else { Way::Rest };
        FollowUp { way, limit, prompt: Some(prompt), body }
    }

    /// Takes a server's refusal of a follow-up. Says whether another is worth a try: one with a
    /// lower limit, or else a retry, which has none of our own messages for it to refuse.
    pub(super) fn take_refusal(&mut self, way: Way, limit: Option<usize>) -> bool {
        let doubled = self.reached.saturating_mul(2);
        match limit.filter(|limit| *limit > self.reached) {
            Some(limit) => self.ceiling = if limit > doubled { doubled } else { self.reached },
            None if way != Way::Retry && self.retries_left > 0 && !self.is_retry_refused => {
                (self.subject, self.ceiling) = (None, usize::MAX)
            }
            None => return false,
        }
        self.is_retry_refused |= way == Way::Retry;
        true
    }

    /// Takes the reply to a retry at `limit`, of which `written` tokens were used.
    pub(super) fn take_retry(
        &mut self,
        ended: Ended,
        limit: usize,
        written: usize,
        request: &Request,
        is_streamed: bool,
    ) -> Result<(), Refusal> {
        let Ended { mut reply, verdict, ran_tools, is_rewritable, stop_reason, ending, .. } = ended;
        // Only a retry that was dropped or ran into its limit is worth another.
        let (left, is_dropped) = (self.retries_left - 1, ending == Ending::Dropped);
        self.retries_left = if is_dropped && !ran_tools { left } else { 0 };
        let is_prose = Self::written(&reply, request) == 0;
        // As a first reply it would pass, but it cannot stand in for one that was cut.
        let has_nothing = reply.parts.is_empty() || stop_reason.is_none() && is_prose;
        let cut = match verdict {
            Verdict::Withheld(failure) => Err(failure.detail),
            _ if !is_rewritable => Err("it cannot be rewritten".into()),
            // The client would get it with a normal stop reason, which would hide the cut.
            Verdict::Regular if is_prose && ending != Ending::Finished => Ok(Some(None)),
            Verdict::Regular if has_nothing => Err("it ended before any call".into()),
            Verdict::Regular => Ok(None),
            Verdict::Repeats(places) => {
                reply.remove(&places);
                Ok(None)
            }
            Verdict::Cut { part } => Ok(Some(part)),
        };
        let result = cut.and_then(|cut| {
            let is_longer = Self::written(&reply, request) > Self::written(&self.reply, request);
            let used_limit = !is_dropped && written >= self.reached.saturating_add(limit) / 2;
            if cut.is_some() && used_limit && !ran_tools {
                (self.reached, self.retries_left, self.is_dropped) = (limit, left, false);
            }
            if cut.is_some() && !is_longer {
                return Err("it was cut off too".into());
            }
            self.reply = splice(&self.reply, reply, request, is_streamed)?;
            let last = self.reply.parts.iter().rposition(|part| request.acts_on(part));
            match cut {
                Some(part) => self.take_up(part.and(last), request),
                None => self.is_done = true,
            }
            self.refusals = 0;
            Ok(())
        });
        result.inspect_err(|refusal| {
            self.refusal =
                self.refusal.take().filter(|_| self.refusals > 0).or(Some(refusal.clone()))
        })
    }

    /// Takes the reply to a request for the rest.
    pub(super) fn take_answer(&mut self, ended: Ended, request: &Request) -> Result<(), Refusal> {
        let Some(subject) = &mut self.subject else { return Ok(()) };
        let (earlier, rest) = self.reply.parts.split_at_mut(subject.index);
        let part = &mut rest[0];
        let was_told =
            self.refusals > 0 && self.refusal.as_ref().is_some_and(|why| why.starts_with(WENT_ON));
        let taken = answer_in(&ended, earlier, part, request)
            .and_then(|answer| subject.take(&answer, was_told, part, request));
        match taken {
            Ok(is_done) => (self.is_done, self.refusals) = (is_done, 0),
            Err(_) if subject.may_close => {
                (part.text, self.is_done) = (format!("{}}}", subject.draft.kept()), true)
            }
            Err(ref refusal) => {
                (self.refusals, self.refusal) = (self.refusals + 1, Some(refusal.clone()))
            }
        }
        taken.map(drop)
    }
}

impl Subject {
    /// Joins `answer` on, and says whether `part` is now whole.
    fn take(
        &mut self,
        answer: &str,
        was_told: bool,
        part: &mut Part,
        request: &Request,
    ) -> Result<bool, Refusal> {
        let joined = join(&self.draft, answer, was_told)?;
        let (options, had_members) =
            (request.options_for(part), self.had_members || joined.had_members);
        let recovery = options.repair(&joined.text).map_err(|error| error.to_string())?;
        let may_close = joined.is_left_open
            && !had_members
            && recovery.unknown().iter().all(|lost| lost.reason != Reason::Missing);
        let has_room =
            recovery.open().iter().any(|open| open.path.is_empty() && !open.may_lack.is_empty());
        let text = joined.text + if may_close && !has_room { "}" } else { "" };
        let mut live = Live::with_options(options);
        live.feed(&text).map_err(|error| error.to_string())?;
        if let Some(violation) =
            live.violation().filter(|violation| violation.offset >= self.draft.keep)
        {
            return Err(format!(
                "it breaks the schema at {:?} ({})",
                violation.path, violation.kind
            ));
        } else if !text.starts_with(part.sent_text()) {
            return Err("it changes text that was saved".into());
        }
        let is_whole = valid(text.as_bytes()).is_some();
        if !is_whole {
            let draft =
                Draft::new(&text, self.draft.keep).filter(|draft| draft.keep > self.draft.keep);
            self.draft = draft.ok_or("it was cut off before it added anything")?;
        }
        (part.text, self.has_grown, self.may_close, self.had_members) =
            (text, true, may_close, had_members);
        Ok(is_whole)
    }
}

/// Whether the text was cut, and yet has only one ending.
fn is_forced(recovery: &Recovery) -> bool {
    recovery.truncated()
        && recovery.status() >= Status::Repaired
        && recovery.inferred().iter().all(|value| !value.by.is_only_a_limit())
}

fn reopened_or_all(text: &str) -> &str {
    if valid(text.as_bytes()).is_some() { reopened(text) } else { text }
}

/// The JSON in a follow-up's reply that is meant for `part`: a call of the same tool, or else its
/// text. Either way the JSON's own end shows that the model had finished.
fn answer_in(
    ended: &Ended,
    earlier: &[Part],
    part: &Part,
    request: &Request,
) -> Result<String, Refusal> {
    let is_cut = match &ended.verdict {
        Verdict::Withheld(failure) => return Err(failure.detail.clone()),
        verdict => matches!(verdict, Verdict::Cut { .. }),
    };
    let (name, parts) = (request.name_of(part), &ended.reply.parts);
    let is_same = |a: &str, b: &str| {
        a == b
            || [a, b].iter().all(|text| valid(text.as_bytes()).is_some())
                && repeats(Tape::new(a).root(), Tape::new(b).root())
    };
    let is_new = |new: &Part| {
        !earlier.iter().any(|old| request.name_of(old) == name && is_same(&old.text, &new.text))
    };
    let last = parts.iter().rposition(|new| request.acts_on(new));
    let calls = parts
        .iter()
        .enumerate()
        .filter(|(_, new)| new.kind == Kind::Call && request.name_of(new) == name && is_new(new));
    let mut answers: Vec<_> =
        calls.map(|(at, new)| (&*new.text, is_cut && Some(at) == last)).collect();
    if answers.is_empty() {
        let fits =
            |call: &&crate::provider::Call| call.head.name.is_none() || call.head.name == name;
        let texts = ended
            .in_text
            .iter()
            .filter(fits)
            .filter_map(|call| call.recovery.as_ref().ok().map(|recovery| (call, recovery)));
        answers.extend(texts.filter_map(|(call, recovery)| match recovery.status() {
            Status::Intact | Status::Repaired
                if !recovery.truncated() && call.concern.is_none() =>
            {
                Some((recovery.json(), false))
            }
            _ => recovery.completion().map(|_| (&*call.text, false)),
        }));
    }
    // A later call for the same thing is a further part, and the first then only looks whole.
    let is_for_same = |text: &str| {
        let (first, other) = (Tape::new(answers[0].0), Tape::new(text));
        let mut short =
            first.root().members().filter(|(_, value)| value.text.len() <= super::draft::LONG);
        short.all(|(key, a)| other.root().child(&key).is_none_or(|b| !b.is_whole || repeats(b, a)))
    };
    let strict = crate::options::Options::new().strict(true);
    match &answers[..] {
        [] => {
            Err(name
                .map_or("it has no JSON".into(), |name| format!("it is not a call of {name:?}")))
        }
        all if all.iter().any(|(text, _)| strict.repair(text).is_err()) => {
            Err("it is not valid JSON".into())
        }
        [_, later @ ..] if later.iter().any(|(text, _)| is_for_same(text)) => {
            Err("it is split over several calls".into())
        }
        [(text, may_be_closed), ..] => {
            Ok(if *may_be_closed { reopened(text) } else { text }.into())
        }
    }
}
