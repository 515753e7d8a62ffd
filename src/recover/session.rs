//! The state machine: from a checked call, through a model's answers, to a decision.

use super::answer::{Answer, Body, MAX_SIZE, ReplyJson, UNFINISHED};
use super::audit::Exchange;
use super::case::Case;
use super::draft::Draft;
use super::entries::{Concern, ConcernKind, Concerns, Decision};
use super::merge::{MUST_START, Question, merge};
use super::prompt::{Prompt, PromptKind};
use super::reading::{Reader, is_blank};
use super::reply::Reply;
use super::target::Target;
use super::tree::{End, Gap, Value};
use super::wording::Wording;
use super::{agree, guards, repair};
use crate::check::text::{clip, place};
use crate::check::{CallFindings, Class, Defect};
use crate::finish::flaw;
use crate::json::{Json, Tape};
use crate::provider::Ending;

#[derive(Clone, Debug)]
pub(super) struct Session {
    pub(super) case: Case,
    pub(super) draft: Draft,
    /// The check of `draft`.
    findings: CallFindings,
    /// What is handed over if the recovery fails: the call, and the rounds that were joined on.
    kept: Draft,
    /// While the model is asked whether a value that it ended goes on, `draft` has that value open.
    /// This is the value's place, and the draft that stands if the model adds nothing.
    recheck: Option<(Target, Draft)>,
    /// A value to which the model added after it had marked its end.
    reopened: Option<String>,
    /// Why the last reply was refused.
    feedback: String,
    on_fallback: bool,
    /// Attempts with the present model.
    used: usize,
    pub(super) rounds: usize,
    pub(super) exchanges: Vec<Exchange>,
}

/// What the session does next. `Ask(Fill)` stands for `Continue` too, as the next gap needs.
pub(super) enum Next {
    Ask(PromptKind),
    Decide(Decision),
    Clarify(Option<String>),
    /// The model gave no answer to a prompt of this kind, so the fallback is asked if there is one.
    Fail(PromptKind, Concern),
}

/// Where a session stops for its caller: at a prompt, or at a decision and any question for the user.
pub(super) enum Pause {
    Ask(Prompt),
    Done(Decision, Option<String>),
}

impl Session {
    pub(super) fn start(case: Case) -> (Self, Next) {
        let (draft, problem) = guards::first_draft(&case);
        let is_beyond_repair =
            case.checked.defects().iter().any(|defect| defect.kind.is_beyond_repair());
        let findings = match problem.is_some() || is_beyond_repair {
            true => case.checked.findings.clone(),
            false => case.check(&draft.root),
        };
        let (kept, (recheck, reopened, feedback, on_fallback, used, rounds, exchanges)) =
            (draft.clone(), Default::default());
        let mut session = Self {
            case,
            draft,
            findings,
            kept,
            recheck,
            reopened,
            feedback,
            on_fallback,
            used,
            rounds,
            exchanges,
        };
        let next = match problem {
            None => session.assess(),
            Some(concern) if concern.kind == ConcernKind::NothingCaptured => {
                session.stop(Decision::Regenerate, concern)
            }
            Some(concern) => session.stop(Decision::Escalate, concern),
        };
        (session, next)
    }

    /// What the draft and its findings call for.
    fn assess(&mut self) -> Next {
        let (defects, request) = (&self.findings.defects, &self.case.request);
        let first = |kind, defect: &Defect| Concern::new(kind, &defect.path, &defect.message);
        if let Some(defect) = defects.iter().find(|defect| defect.class == Class::Authority) {
            return self.stop(Decision::Reject, first(ConcernKind::Authority, defect));
        }
        let is_bound = |defect: &&Defect| match &defect.fields[..] {
            [] => request.is_bound(&defect.path),
            fields => fields.iter().all(|path| request.is_bound(path)),
        };
        if let Some(defect) = defects.iter().find(is_bound) {
            return self.stop(Decision::Escalate, first(ConcernKind::Unrecoverable, defect));
        }
        if self.draft.root.has_gaps() {
            let target = self.target();
            let cut = self.draft.root.at(target.path()).filter(|_| self.recheck.is_none());
            if cut.is_some_and(|cut| flaw::is_looping(cut.text_to_cut().trim_end())) {
                let problem = "the model was repeating itself when it was cut";
                return self.stop(
                    Decision::Escalate,
                    Concern::at(ConcernKind::Flawed, target.path(), problem),
                );
            }
            return Next::Ask(PromptKind::Fill);
        } else if !defects.is_empty() {
            return Next::Ask(PromptKind::Repair);
        } else if let Some(entry) = self.findings.unevaluated.first() {
            let message = format!("rule {}: {}", entry.rule, entry.message);
            return self
                .stop(Decision::Escalate, Concern::new(ConcernKind::Unevaluated, "", message));
        }
        if let Some(path) = self.reopened.take() {
            let problem =
                "the model ended it and then added more, so either end may be the wrong one";
            self.draft.concerns.add(ConcernKind::MayLack, &path, problem);
        }
        guards::of_result(&self.case, &mut self.draft);
        // A call that is reviewed anyway is not worth another request.
        let may_pass =
            self.draft.concerns.iter().all(|one| one.kind == ConcernKind::InferredFromLimit);
        let (case, Draft { root, seams, .. }) = (&self.case, &self.draft);
        let is_comparable = !seams.is_empty() && agree::recomposes(case, root);
        if !may_pass || !(is_comparable || agree::has_claims(case, root)) {
            self.conclude(Concerns::default())
        } else if self.case.request.has_conversation() {
            Next::Ask(PromptKind::Confirm)
        } else {
            self.unconfirmed("with no query or context, a second answer could only guess too")
        }
    }

    fn unconfirmed(&mut self, why: &str) -> Next {
        self.conclude(agree::unconfirmed(&self.case, &self.draft.root, why))
    }

    /// Goes on from the second answer, which raised `concerns`.
    fn conclude(&mut self, concerns: Concerns) -> Next {
        self.draft.concerns.extend(concerns);
        guards::of_ends(&mut self.draft);
        let is_judged = self.case.recoverer.judge && self.draft.is_answered;
        if is_judged && self.draft.concerns.is_empty() {
            Next::Ask(PromptKind::Judge)
        } else {
            self.pass()
        }
    }

    /// The one place that decides `execute`.
    fn pass(&self) -> Next {
        Next::Decide(if self.draft.concerns.is_empty() {
            Decision::Execute
        } else {
            Decision::Review
        })
    }

    pub(super) fn stop(&mut self, decision: Decision, concern: Concern) -> Next {
        // A model's short values are handed over only if they passed, or as evidence of a forbidden call.
        if concern.kind != ConcernKind::Authority {
            self.draft = self.kept.clone();
        }
        self.draft.concerns.put_first(concern);
        Next::Decide(decision)
    }

    fn target(&self) -> Target {
        let rechecked = self.recheck.as_ref().map(|(target, _)| target.clone());
        rechecked.unwrap_or_else(|| Target::of(&self.draft.root, &self.case))
    }

    /// Takes `next`, and each step after it that needs no caller.
    pub(super) fn run(&mut self, mut next: Next) -> Pause {
        loop {
            next = match next {
                Next::Decide(decision) => return Pause::Done(decision, None),
                Next::Clarify(asked) => {
                    let question = asked.unwrap_or_else(|| self.question());
                    self.draft.concerns.put_first(Concern::new(
                        ConcernKind::Unanswered,
                        "",
                        &question,
                    ));
                    return Pause::Done(Decision::Clarify, Some(question));
                }
                Next::Fail(kind, _) if self.case.recoverer.fallback && !self.on_fallback => {
                    (self.on_fallback, self.used) = (true, 0);
                    Next::Ask(kind)
                }
                Next::Fail(kind, concern) => self.give_up(kind, concern),
                Next::Ask(kind)
                    if kind.uses_attempts() && self.used >= self.case.recoverer.attempts =>
                {
                    let attempts = self.exchanges.iter().filter(|one| one.is_attempt()).count();
                    let last = self.exchanges.last().and_then(|last| last.refused.as_ref());
                    let last = last.map(|last| format!("; the last: {}", clip(last, 300)));
                    let why = format!(
                        "no answer passed in {attempts} attempts{}",
                        last.unwrap_or_default()
                    );
                    Next::Fail(kind, Concern::new(ConcernKind::AttemptsUsed, "", why))
                }
                Next::Ask(kind) => {
                    let Self { case, draft, findings, feedback, .. } = &*self;
                    let (target, is_recheck) = (&self.target(), self.recheck.is_some());
                    let wording = Wording { case, draft, findings, feedback, target, is_recheck };
                    let prompt = Prompt { fallback: self.on_fallback, ..wording.prompt(kind) };
                    let limit = case.recoverer.max_prompt_size;
                    if prompt.size() <= limit {
                        return Pause::Ask(prompt);
                    }
                    let why = format!("the prompt would pass the limit of {limit} bytes");
                    self.give_up(kind, Concern::new(ConcernKind::Unrecoverable, "", why))
                }
            };
        }
    }

    /// Goes on without an answer to a prompt of this `kind`. Arguments that lack only a confirmation
    /// are reviewed, so that a finished file is not thrown away.
    fn give_up(&mut self, kind: PromptKind, concern: Concern) -> Next {
        let why = &concern.message;
        if kind == PromptKind::Judge {
            return self.take_verdict(Err(why.clone()));
        } else if kind == PromptKind::Confirm {
            return self.unconfirmed(&format!("there is no second answer: {why}"));
        } else if self.recheck.is_some() {
            return self.end_recheck(Some(why));
        }
        let gaps = self.draft.root.gaps();
        let lacks_only_members = gaps.unknown.is_empty()
            && !self.draft.root.any(&|node| {
                node.container().is_some_and(|own| own.is_array && own.end == End::Open)
            });
        if !self.draft.is_answered || gaps.open.is_empty() || !lacks_only_members {
            return self.stop(Decision::Escalate, concern);
        }
        for open in gaps.open {
            let problem = format!("more may have been lost here, and {why}");
            self.draft.concerns.add(ConcernKind::MayLack, &open.path, &problem);
            if let Some(own) = self.draft.root.reach(&open.path).and_then(|node| node.expand()) {
                own.end = End::Certain;
            }
        }
        self.findings = self.case.check(&self.draft.root);
        self.assess()
    }

    /// Takes the `reply` to `prompt`, or the reason why there is none.
    pub(super) fn take(&mut self, prompt: Prompt, reply: Result<Reply, String>) -> Next {
        let (kind, mut exchange) = (prompt.kind, Exchange::new(prompt));
        let fail = |concern, why: String| Next::Fail(kind, Concern::new(concern, "", why));
        let next = match &reply {
            Err(error) => {
                fail(ConcernKind::NoModel, format!("the model cannot be reached: {error}"))
            }
            Ok(reply) if reply.ending == Ending::Cut && is_blank(&reply.text) => {
                let why = "the model spent its token limit on reasoning, and wrote no answer; raise the limit";
                fail(ConcernKind::Unrecoverable, why.into())
            }
            Ok(reply) if kind == PromptKind::Judge => self.take_verdict(Ok(reply)),
            Ok(reply) if kind == PromptKind::Confirm => {
                self.take_second(reply).unwrap_or_else(|why| {
                    let next = self.unconfirmed(&why);
                    exchange.refused = Some(why);
                    next
                })
            }
            Ok(reply) => self.take_answer(reply, &mut exchange).unwrap_or_else(|why| {
                self.feedback = format!("{}\nWhy: {why}", clip(reply.text.trim(), 500));
                exchange.refused = Some(why);
                Next::Ask(kind)
            }),
        };
        self.used += usize::from(exchange.is_attempt());
        exchange.reply = reply;
        self.exchanges.push(exchange);
        next
    }

    /// Takes the reply to a `fill`, `continue` or `repair` prompt. The error is fed back to the model.
    fn take_answer(&mut self, reply: &Reply, exchange: &mut Exchange) -> Result<Next, String> {
        let (is_repair, is_recheck) =
            (exchange.prompt.kind == PromptKind::Repair, self.recheck.is_some());
        let (target, reader) = (self.target(), Reader { case: &self.case, root: &self.draft.root });
        let prefill = exchange.prompt.prefill().filter(|_| reply.follows_prefill);
        let answer = if reply.text.len() > MAX_SIZE {
            Err(format!("the reply passes the limit of {MAX_SIZE} bytes"))
        } else if is_recheck && is_blank(&reply.text) && reply.ending == Ending::Finished {
            Ok(Answer::new(Body::Arguments { json: "{}".into(), is_all: false }))
        } else if is_repair {
            reader.json(&reply.text)
        } else {
            reader.reply(reply, &target, prefill)
        }?;
        let (mut draft, has_added) = match &answer.body {
            Body::Question(question) => return Ok(Next::Clarify(question.clone())),
            Body::Unrepairable => {
                let concern =
                    Concern::new(ConcernKind::Unrepairable, "", "the model calls it unrepairable");
                return Ok(self.stop(Decision::Reject, concern));
            }
            _ if is_repair && (!answer.is_whole || answer.elides) => return Err(UNFINISHED.into()),
            Body::Arguments { json, is_all } if is_repair => {
                let (tape, defects) = (Tape::new(json), &self.findings.defects);
                let draft = repair::apply(&self.case, &self.draft, defects, tape.root(), *is_all)?;
                let Some(draft) = draft else { return Ok(Next::Clarify(None)) };
                (draft, true)
            }
            Body::Arguments { json, .. } => {
                let is_asked_whole = matches!(target, Target::Fields(_)) && prefill.is_none();
                let shows_cut_word = is_asked_whole || self.feedback.contains(MUST_START);
                let question = Question { target: &target, is_recheck, shows_cut_word };
                merge(&self.case, &self.draft, question, &answer, Tape::new(json).root())?
            }
        };
        draft.is_answered = true;
        guards::of_reply(&mut draft, reply, &answer, is_repair, target.path());
        // An addition to a finished value is taken only if there is no doubt about it.
        if is_recheck && !(has_added && draft.concerns.is_empty()) {
            let next = self.end_recheck(draft.concerns.first().map(|concern| &*concern.message));
            exchange.is_progress = self.draft.root.has_gaps();
            return Ok(next);
        }
        let limit = self.case.recoverer.checker.options.syntax.max_size;
        if draft.root.size() > limit {
            let why = format!("the arguments would pass the limit of {limit} bytes");
            return Ok(
                self.stop(Decision::Escalate, Concern::new(ConcernKind::Unrecoverable, "", why))
            );
        }
        let findings = self.case.check(&draft.root);
        exchange.record(&self.case, &draft, &findings);
        self.refuse_defects(is_repair, &findings)?;

        let is_round = !answer.is_whole || draft.seams.len() > self.draft.seams.len();
        let is_finished = draft.root.at(target.path()).is_none_or(|node| !node.has_gaps());
        if self.recheck.take().is_some_and(|(_, ended)| ended.concerns.is_empty()) {
            self.reopened = Some(target.path().into());
        }
        (self.draft, self.findings) = (draft, findings);
        self.feedback.clear();
        if is_round {
            (self.rounds, self.kept) = (self.rounds + 1, self.draft.clone());
        }
        let is_out_of_rounds =
            self.rounds + usize::from(!answer.is_whole) > self.case.recoverer.max_rounds;
        if is_finished && !is_repair {
            self.begin_recheck(&target, answer.is_marked);
        }
        exchange.is_progress = self.draft.root.has_gaps() && (is_round || is_finished);
        Ok(match self.assess() {
            Next::Ask(PromptKind::Fill) if !exchange.is_progress => Next::Clarify(None),
            Next::Ask(PromptKind::Fill) if is_out_of_rounds && (is_recheck || !answer.is_whole) => {
                let why = format!("the call is still cut after {} rounds", self.rounds);
                self.give_up(
                    PromptKind::Fill,
                    Concern::new(ConcernKind::RoundsUsed, target.path(), why),
                )
            }
            next => next,
        })
    }

    /// Opens the value that a reply has just ended, to ask whether there is more. No second answer
    /// can confirm an authored value, and bare text may have been cut without anyone saying so.
    fn begin_recheck(&mut self, target: &Target, is_marked: bool) {
        let (path, mut open) = (target.path(), self.draft.clone());
        if !is_marked {
            let problem = "the model's text is neither JSON nor fenced, so nothing marks its end";
            self.draft.concerns.add(ConcernKind::Guessed, path, problem);
        }
        let is_needed = open.concerns.is_empty() && (self.case.is_authored(path) || !is_marked);
        let Some(node) = open.root.reach(path).filter(|_| is_needed) else { return };
        match (target, &mut node.value) {
            (Target::List(_), Value::Container(list)) => list.end = End::Open,
            (Target::Text(_), Value::Whole(json)) => {
                let text = Tape::new(json).root().as_str().unwrap_or_default().into();
                node.value = Value::Unknown(Gap::cut_string(text, true));
            }
            _ => return,
        }
        self.recheck = Some((target.clone(), std::mem::replace(&mut self.draft, open)));
    }

    /// Lets the value end where the model ended it, with a concern if there is a `doubt` about that.
    fn end_recheck(&mut self, doubt: Option<&str>) -> Next {
        if let Some((target, ended)) = self.recheck.take() {
            self.draft = ended;
            if let Some(doubt) = doubt {
                let problem = format!("a further round did not confirm its end ({doubt})");
                self.draft.concerns.add(ConcernKind::MayLack, target.path(), &problem);
            }
        }
        self.feedback.clear();
        self.assess()
    }

    /// Refuses what the model should have got right. A fill is not to blame for what was wrong before
    /// it. An authority defect is never fed back, or a model could find the limit by trial.
    fn refuse_defects(&self, is_repair: bool, findings: &CallFindings) -> Result<(), String> {
        let is_forbidden = findings.defects.iter().any(|defect| defect.class == Class::Authority);
        let faults =
            findings.defects.iter().filter(|one| is_repair || !self.findings.defects.contains(one));
        let messages: Vec<_> = faults.take(10).map(|defect| &*defect.message).collect();
        if is_forbidden || messages.is_empty() { Ok(()) } else { Err(messages.join("; ")) }
    }

    /// Takes the second answer. The error says why it is none. It is never asked for again, since
    /// asking until two answers agree would prove nothing.
    fn take_second(&mut self, reply: &Reply) -> Result<Next, String> {
        let (case, root) = (&self.case, &self.draft.root);
        let calls = Reader { case, root }.calls(&reply.text);
        let calls = calls.map_err(|why| format!("there is no second answer: {why}"))?;
        let is_sound = |answer: &Answer| {
            answer.is_whole && answer.certain && !answer.elides && answer.is_sure != Some(false)
        };
        if reply.is_cut() || !calls.iter().all(is_sound) {
            return Err("the second answer is unfinished, unclear or unsure".into());
        }
        let tapes: Vec<_> = calls.iter().filter_map(Answer::arguments).map(Tape::new).collect();
        let mut seconds: Vec<_> =
            tapes.iter().map(|tape| agree::arguments(case, root, tape.root())).collect();
        if seconds.len() > 1 {
            seconds.retain(|second| agree::is_same_call(case, root, *second));
        }
        let [second] = seconds[..] else {
            return Err("the second answer has no one call that could be this one".into());
        };
        let endings = agree::other_endings(case, root, &self.draft.seams, second);
        if !endings.is_empty() || !agree::has_claims(case, root) {
            return Ok(self.conclude(endings));
        }
        let (agreed, concerns) = agree::compare(case, root, second);
        if concerns.is_empty() && case.check(&agreed).passed() {
            self.draft.root = agreed;
            // Where only a limit said that a cut value is whole, the model now says so too.
            let is_given = |path: &str| second.at(path).is_some_and(|value| !value.is_null());
            self.draft.concerns.withdraw(ConcernKind::InferredFromLimit, |path| {
                is_given(path) && !case.is_exempt(path)
            });
        }
        Ok(self.conclude(concerns))
    }

    fn take_verdict(&mut self, reply: Result<&Reply, String>) -> Next {
        let read = |reply: &Reply| ReplyJson::read(&reply.text).map(|json| (json, reply.is_cut()));
        let problem = match reply.and_then(read) {
            Ok((json, is_cut)) => {
                let verdict = Tape::new(&json.closed);
                let reason = verdict.root().child("reason").and_then(Json::as_str);
                let reason = clip(reason.as_deref().unwrap_or("no reason given"), 300);
                match verdict.root().child("drift").unwrap_or_default().text {
                    "false" if json.certain && json.is_whole() && !is_cut => return self.pass(),
                    "true" => format!("the judge sees a drift from the user's intent: {reason}"),
                    _ => "the judge gave no clear verdict".into(),
                }
            }
            Err(error) => format!("the judge gave no verdict: {error}"),
        };
        self.draft.concerns.add_plain(ConcernKind::Drift, &problem);
        self.pass()
    }

    /// A question for the user, when the model asked none.
    fn question(&self) -> String {
        let gaps = self.draft.root.gaps();
        let names: Vec<_> = gaps
            .unknown
            .iter()
            .take(10)
            .map(|one| place(one.path.trim_start_matches('/')))
            .collect();
        match self.findings.defects.first() {
            _ if !names.is_empty() => {
                format!("What should the value be for: {}?", names.join(", "))
            }
            Some(defect) => format!(
                "The request cannot go ahead as it is ({}). What did you mean?",
                defect.message
            ),
            None => "The request was cut short. Is there anything more to it?".into(),
        }
    }
}
