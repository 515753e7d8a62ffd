//! The state machine: from a checked call, through a model's answers, to a decision.

use super::audit::Exchange;
use super::draft::Draft;
use super::reply::{ParsedReply, ReplyBody};
use super::{Concern, ConcernKind, Decision, Outcome, Pending, Prompt, PromptKind, Request};
use super::{Recoverer, Reply, Step, fill, guards, input, repair};
use crate::call::envelope;
use crate::check::text::{clip, place};
use crate::check::value;
use crate::check::{Checked, Class, Defect, DefectKind, Findings, Received, Risk};
use crate::error::ErrorKind;
use crate::json::{Json, Tape, pointer};
use crate::schema::{Schema, Subschemas};

const MIN_CONFIDENCE: f64 = 0.9;

#[derive(Clone, Debug)]
pub(super) struct Session {
    pub(super) recoverer: Recoverer,
    pub(super) request: Request,
    /// The check of the call as it came.
    pub(super) checked: Checked,
    /// The arguments before any model's answer.
    original: Draft,
    pub(super) draft: Draft,
    /// The check of `draft`.
    pub(super) findings: Findings,
    /// Why the last reply was refused.
    pub(super) feedback: String,
    pub(super) on_fallback: bool,
    /// Attempts with the present model.
    used: usize,
    pub(super) exchanges: Vec<Exchange>,
}

/// What the session does next.
enum Next {
    Ask(PromptKind),
    Decide(Decision),
    Clarify(Option<String>),
}

impl Session {
    pub(super) fn start(recoverer: Recoverer, request: Request) -> Step {
        let checked = recoverer.checker.check_from(&request.text, request.origin.as_ref());
        let (original, findings, feedback, exchanges) = Default::default();
        let draft = Draft { arguments: "null".into(), ..Draft::default() };
        let mut session = Box::new(Self {
            recoverer,
            request,
            checked,
            original,
            draft,
            findings,
            feedback,
            exchanges,
            on_fallback: false,
            used: 0,
        });
        let next = session.begin();
        session.step(next)
    }

    pub(super) fn received(&self) -> Option<&Received> {
        self.checked.received.as_ref().ok()
    }

    fn name(&self) -> Option<&str> {
        self.received()?.name.as_deref()
    }

    pub(super) fn tool(&self) -> Option<&str> {
        self.recoverer.checker.tool_name(self.name())
    }

    pub(super) fn schema(&self) -> Option<&Schema> {
        self.recoverer.checker.tool_named(self.name())
    }

    pub(super) fn risk(&self) -> Risk {
        self.recoverer.risk.max(self.recoverer.checker.rules.risk(self.tool()))
    }

    fn begin(&mut self) -> Next {
        let captured = self.read();
        self.original = self.draft.clone();
        match captured {
            Ok(()) => self.assess(),
            Err(concern) if concern.kind == ConcernKind::NothingCaptured => {
                self.stop(Decision::Regenerate, concern)
            }
            Err(concern) => self.stop(Decision::Escalate, concern),
        }
    }

    /// Makes the first draft, unless there is nothing that a model could be asked about.
    fn read(&mut self) -> Result<(), Concern> {
        let nothing = |why: &str| {
            let message = format!("no argument was captured: {why}");
            Err(Concern::new(ConcernKind::NothingCaptured, "", message))
        };
        let unrecoverable =
            |path: &str, why: &str| Err(Concern::new(ConcernKind::Unrecoverable, path, why));
        let source = self.request.origin.as_ref().map(|origin| origin.head.source);
        if source.is_some_and(|source| !input::is_for_client(source, &self.recoverer.checker)) {
            return nothing("the model made no call for the client to run");
        }
        let defects = self.checked.defects();
        let received = match &self.checked.received {
            Ok(received) => received,
            Err(error) if matches!(error.kind(), ErrorKind::Empty | ErrorKind::NoJson) => {
                return nothing(&error.to_string());
            }
            Err(error) => return unrecoverable("", &error.to_string()),
        };
        let mut draft = Draft::of(received, &self.request.text);
        let captured = draft.captured_any(received);
        let bound = draft.bind(&self.request, &Subschemas::of(self.schema()));
        guards::of_reading(&mut draft, received, &self.request);
        if let Some(defect) = defects.iter().find(|defect| defect.kind == DefectKind::StreamFailed)
        {
            draft.concerns.push(Concern::new(ConcernKind::StreamFailed, "", &defect.message));
        }
        self.draft = draft;
        if let Some(defect) = defects.iter().find(|defect| defect.kind.is_beyond_repair()) {
            // Policy comes first: no one should be asked to sort out a call that is forbidden.
            let forbidden = defects.iter().any(|defect| defect.class == Class::Authority);
            if !forbidden || !self.request.binds.is_empty() {
                return unrecoverable(&defect.path, &defect.message);
            }
            self.findings = self.checked.findings.clone();
            return Ok(());
        }
        if !self.checked.has_arguments || !captured && !self.draft.gaps.is_empty() {
            return nothing("the call is cut too early");
        }
        if self.draft.gaps.unlisted {
            return unrecoverable("", "more than 100 values are unknown");
        }
        self.findings = self.check(&self.draft);
        bound
    }

    /// Holds a draft to every check, as the text that would be handed over.
    fn check(&self, draft: &Draft) -> Findings {
        let mut findings = Findings::default();
        match value::read(&draft.arguments) {
            Some((value, _)) => {
                self.recoverer.checker.judge(self.name(), &value, &draft.gaps, &mut findings)
            }
            None => findings.defects.push(value::too_deep()),
        }
        findings
    }

    /// What the draft and its findings call for.
    fn assess(&mut self) -> Next {
        let defects = &self.findings.defects;
        let first = |kind, defect: &Defect| Concern::new(kind, &defect.path, &defect.message);
        if let Some(defect) = defects.iter().find(|defect| defect.class == Class::Authority) {
            return self.stop(Decision::Reject, first(ConcernKind::Authority, defect));
        }
        let is_bound = |defect: &&Defect| match &defect.fields[..] {
            [] => self.request.is_bound(&defect.path),
            fields => fields.iter().all(|path| self.request.is_bound(path)),
        };
        if let Some(defect) = defects.iter().find(is_bound) {
            return self.stop(Decision::Escalate, first(ConcernKind::Unrecoverable, defect));
        }
        if !self.draft.gaps.is_empty() {
            return if self.draft.answered {
                Next::Clarify(None)
            } else {
                Next::Ask(PromptKind::Fill)
            };
        }
        if !defects.is_empty() {
            return Next::Ask(PromptKind::Repair);
        }
        if let Some(entry) = self.findings.unevaluated.first() {
            let message = format!("rule {}: {}", entry.rule, entry.message);
            return self
                .stop(Decision::Escalate, Concern::new(ConcernKind::Unevaluated, "", message));
        }
        self.guard();
        if self.recoverer.judge && self.draft.answered {
            Next::Ask(PromptKind::Judge)
        } else {
            self.pass()
        }
    }

    fn guard(&mut self) {
        let mut draft = std::mem::take(&mut self.draft);
        if let Some(received) = self.received() {
            guards::of_risk(&mut draft, received, self.risk());
        }
        if draft.answered {
            guards::of_ruled_out(&mut draft, &self.request, self.tool());
            let significant = self.recoverer.checker.rules.significant(self.tool());
            guards::of_changes(&mut draft, &self.request, significant);
        }
        let value = value::read(&draft.arguments).map(|(value, _)| value).unwrap_or_default();
        if envelope::of_call(self.recoverer.checker.tools(), &value).is_some()
            && self.recoverer.checker.tools().len() < 2
        {
            draft.concern(ConcernKind::Guessed, "", "they could themselves be read as a tool call");
        }
        self.draft = draft;
    }

    /// The one place that decides `execute`.
    fn pass(&self) -> Next {
        let is_clear = self.draft.concerns.is_empty();
        Next::Decide(if is_clear { Decision::Execute } else { Decision::Review })
    }

    fn stop(&mut self, decision: Decision, concern: Concern) -> Next {
        // A model's values are handed over only if they passed, or as evidence of a forbidden call.
        if concern.kind != ConcernKind::Authority && self.draft.answered {
            self.draft = self.original.clone();
        }
        self.draft.concerns.insert(0, concern);
        Next::Decide(decision)
    }

    fn step(mut self: Box<Self>, mut next: Next) -> Step {
        loop {
            next = match next {
                Next::Decide(decision) => {
                    return Step::Done(Outcome { session: self, decision, question: None });
                }
                Next::Clarify(asked) => {
                    let question = asked.unwrap_or_else(|| self.question());
                    let concern = Concern::new(ConcernKind::Unanswered, "", &question);
                    self.draft.concerns.insert(0, concern);
                    let (decision, question) = (Decision::Clarify, Some(question));
                    return Step::Done(Outcome { session: self, decision, question });
                }
                Next::Ask(kind)
                    if kind != PromptKind::Judge && self.used >= self.recoverer.attempts =>
                {
                    let mut why = format!("no answer passed in {} attempts", self.exchanges.len());
                    if let Some(last) = self.exchanges.last().and_then(|last| last.refused.as_ref())
                    {
                        why = format!("{why}; the last: {}", clip(last, 300));
                    }
                    self.fall_back(kind, Concern::new(ConcernKind::AttemptsUsed, "", why))
                }
                Next::Ask(kind) => {
                    let (prompt, limit) = (self.prompt(kind), self.recoverer.max_prompt_size);
                    if prompt.text.len() <= limit {
                        return Step::Ask(Pending { session: self, prompt });
                    }
                    let why = format!("the prompt would pass the limit of {limit} bytes");
                    self.stop(Decision::Escalate, Concern::new(ConcernKind::Unrecoverable, "", why))
                }
            };
        }
    }

    fn fall_back(&mut self, kind: PromptKind, concern: Concern) -> Next {
        if !self.recoverer.fallback || self.on_fallback {
            return self.stop(Decision::Escalate, concern);
        }
        (self.on_fallback, self.used) = (true, 0);
        Next::Ask(kind)
    }

    pub(super) fn without_model(mut self: Box<Self>) -> Outcome {
        let problem = "the call needs a model, and none is set";
        self.stop(Decision::Escalate, Concern::new(ConcernKind::NoModel, "", problem));
        Outcome { session: self, decision: Decision::Escalate, question: None }
    }

    /// A question for the user, when the model asked none.
    fn question(&self) -> String {
        let unknown = self.draft.gaps.unknown.iter().take(10);
        let names: Vec<_> =
            unknown.map(|unknown| place(unknown.path.trim_start_matches('/'))).collect();
        match (self.findings.defects.first(), names.is_empty()) {
            (_, false) => format!("What should the value be for: {}?", names.join(", ")),
            (Some(defect), _) => format!(
                "The request cannot go ahead as it is ({}). What did you mean?",
                defect.message
            ),
            _ => "The request was cut short. Is there anything more to it?".into(),
        }
    }

    pub(super) fn advance(
        mut self: Box<Self>,
        prompt: Prompt,
        reply: Result<Reply, String>,
    ) -> Step {
        let kind = prompt.kind;
        let mut exchange = Exchange::new(prompt);
        self.used += usize::from(kind != PromptKind::Judge);
        let next = match &reply {
            _ if kind == PromptKind::Judge => self.take_verdict(reply.as_ref()),
            Ok(reply) => match self.take_reply(kind, reply, &mut exchange) {
                Ok(next) => next,
                Err(why) => {
                    self.feedback = format!("{}\nWhy: {why}", clip(reply.text.trim(), 500));
                    exchange.refused = Some(why);
                    Next::Ask(kind)
                }
            },
            Err(error) => {
                let why = format!("the model cannot be reached: {error}");
                self.fall_back(kind, Concern::new(ConcernKind::NoModel, "", why))
            }
        };
        exchange.reply = reply;
        self.exchanges.push(exchange);
        self.step(next)
    }

    /// Takes the answer to a `fill` or a `repair` prompt. The error is fed back to the model.
    fn take_reply(
        &mut self,
        kind: PromptKind,
        reply: &Reply,
        exchange: &mut Exchange,
    ) -> Result<Next, String> {
        let schema = Subschemas::of(self.schema());
        let received = Tape::new(&self.draft.arguments);
        let answer = ParsedReply::read(reply, self.tool(), &schema, received.root())?;
        let mut draft = match answer.body {
            ReplyBody::Question(question) => return Ok(Next::Clarify(question)),
            ReplyBody::Unrepairable => {
                let concern =
                    Concern::new(ConcernKind::Unrepairable, "", "the model calls it unrepairable");
                return Ok(self.stop(Decision::Reject, concern));
            }
            ReplyBody::Arguments(arguments, absent) if kind == PromptKind::Fill => fill::merge(
                &self.draft,
                &self.request,
                &schema,
                Tape::new(&arguments).root(),
                &absent,
            )?,
            ReplyBody::Arguments(arguments, _) => {
                let (defects, corrected) = (&self.findings.defects, Tape::new(&arguments));
                repair::apply(&self.draft, &self.request, &schema, defects, corrected.root())?
            }
        };
        draft.answered = true;
        guards::of_supplied(&mut draft, &self.request, self.tool(), &schema);
        if !answer.certain {
            let problem = "the model's reply was stopped, or has more than one reading";
            draft.concern(ConcernKind::Guessed, "", problem);
        }
        let sure = answer.confidence.map(|confidence| (MIN_CONFIDENCE..=1.0).contains(&confidence));
        if !sure.unwrap_or(kind == PromptKind::Fill) {
            let problem = "the model does not state a confidence from 0.9 to 1";
            draft.concern(ConcernKind::LowConfidence, "", problem);
        }
        let findings = self.check(&draft);
        exchange.record(&draft, &findings);
        if let Some(why) = self.failure(kind, &draft, &findings) {
            return Err(why);
        }
        (self.draft, self.findings) = (draft, findings);
        self.feedback.clear();
        Ok(self.assess())
    }

    /// What is wrong that the model should have got right. An authority defect is never fed back, or
    /// a model could find the limit by trial.
    fn failure(&self, kind: PromptKind, draft: &Draft, findings: &Findings) -> Option<String> {
        if findings.defects.iter().any(|defect| defect.class == Class::Authority) {
            return None;
        }
        // A fill is not to blame for what is wrong with the received values.
        let arguments = Tape::new(&draft.arguments);
        let is_at_fault = |defect: &&Defect| {
            let paths = || defect.fields.iter().chain([&defect.path]);
            let is_filled = |path: &String| {
                draft.filled.iter().any(|filled| pointer::overlap(&filled.path, path))
            };
            let is_lost = |path: &String| {
                arguments.root().at(path).is_none()
                    && self.draft.gaps.is_open(pointer::parent(path))
            };
            kind == PromptKind::Repair
                || !self.findings.defects.contains(defect)
                    && paths().any(|path| is_filled(path) || is_lost(path))
        };
        let faults = findings.defects.iter().filter(is_at_fault).take(10);
        let messages: Vec<_> = faults.map(|defect| &*defect.message).collect();
        (!messages.is_empty()).then(|| messages.join("; "))
    }

    fn take_verdict(&mut self, reply: Result<&Reply, &String>) -> Next {
        let problem = match reply.map_err(String::clone).and_then(Reply::object) {
            Ok((verdict, certain)) => {
                let verdict = Tape::new(&verdict);
                let reason = verdict.root().child("reason").and_then(Json::as_str);
                let reason = clip(reason.as_deref().unwrap_or("no reason given"), 300);
                match verdict.root().child("drift").unwrap_or_default().text {
                    "false" if certain => return self.pass(),
                    "true" => format!("the judge sees a drift from the user's intent: {reason}"),
                    _ => "the judge gave no clear verdict".into(),
                }
            }
            Err(error) => format!("the judge gave no verdict: {error}"),
        };
        self.draft.concerns.push(Concern::new(ConcernKind::Drift, "", problem));
        self.pass()
    }
}
