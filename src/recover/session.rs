//! The state machine: from a checked call, through a model's answers, to a decision.

use super::audit::Exchange;
use super::draft::Draft;
use super::node::Node;
use super::reply::{Answer, Verdict};
use super::{Concern, ConcernKind, Decision, Outcome, Pending, Prompt, PromptKind, Request};
use super::{Recoverer, Reply, Step, fill, guards, repair};
use crate::check::shape::Shape;
use crate::check::text::clip;
use crate::check::{Checked, Class, Defect, DefectKind, Findings, Received, Risk};
use crate::check::{envelope, pointer, value};
use crate::{ErrorKind, Schema};
use serde_json::Value;

const MIN_CONFIDENCE: f64 = 0.9;

#[derive(Clone, Debug)]
pub(super) struct Session {
    pub(super) recoverer: Recoverer,
    pub(super) request: Request,
    /// Of the call as it came.
    pub(super) checked: Checked,
    /// The arguments before any model's answer.
    original: Draft,
    pub(super) draft: Draft,
    /// Of `draft`.
    pub(super) findings: Findings,
    /// Why the last reply was refused.
    pub(super) feedback: String,
    pub(super) on_fallback: bool,
    /// Attempts with the present model.
    used: usize,
    pub(super) exchanges: Vec<Exchange>,
}

/// What comes next.
enum Next {
    Ask(PromptKind),
    Decide(Decision),
    Clarify(Option<String>),
}

impl Session {
    pub(super) fn start(recoverer: Recoverer, request: Request) -> Step {
        let checked = recoverer.checker.check_from(&request.text, request.origin.as_ref());
        let (original, draft, findings, feedback, exchanges) = Default::default();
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

    pub(super) fn schema(&self) -> Option<&Value> {
        self.recoverer.checker.tool_named(self.name()).and_then(Schema::as_json)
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
            Err(Concern::new(
                ConcernKind::NothingCaptured,
                "",
                format!("no argument was captured: {why}"),
            ))
        };
        let hopeless =
            |path: &str, why: &str| Err(Concern::new(ConcernKind::Unrecoverable, path, why));
        let defects = self.checked.defects();
        let received = match &self.checked.received {
            Ok(received) => received,
            Err(error) if matches!(error.kind(), ErrorKind::Empty | ErrorKind::NoJson) => {
                return nothing(&error.to_string());
            }
            Err(error) => return hopeless("", &error.to_string()),
        };
        let mut draft = Draft::of(received, &self.request.text);
        let captured = draft.captured_any(received);
        let bound = draft.bind(&self.request, &Shape::of(self.schema()));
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
                return hopeless(&defect.path, &defect.message);
            }
            self.findings = self.checked.findings.clone();
            return Ok(());
        }
        if !self.checked.has_arguments || !captured && !self.draft.gaps.is_empty() {
            return nothing("the call is cut too early");
        }
        if self.draft.gaps.unlisted {
            return hopeless("", "more than 100 values are unknown");
        }
        self.findings = self.check(&self.draft);
        bound
    }

    /// Holds a draft to every check, as the text that would be handed over.
    fn check(&self, draft: &Draft) -> Findings {
        let mut findings = Findings::default();
        match value::read(&draft.arguments.to_string()) {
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
            guards::of_changes(
                &mut draft,
                &self.request,
                self.recoverer.checker.rules.significant(self.tool()),
            );
        }
        let value =
            value::read(&draft.arguments.to_string()).map(|(value, _)| value).unwrap_or_default();
        if envelope::of_call(&self.recoverer.checker, &value).is_some()
            && self.recoverer.checker.tools().len() < 2
        {
            draft.concern(ConcernKind::Guessed, "", "they could themselves be read as a tool call");
        }
        self.draft = draft;
    }

    fn pass(&self) -> Next {
        Next::Decide(if self.draft.concerns.is_empty() {
            Decision::Execute
        } else {
            Decision::Review
        })
    }

    fn stop(&mut self, decision: Decision, concern: Concern) -> Next {
        // An answer that led nowhere is not handed over.
        if concern.kind != ConcernKind::Authority && self.draft.answered {
            self.draft = self.original.clone();
        }
        self.draft.concerns.insert(0, concern);
        Next::Decide(decision)
    }

    fn step(mut self: Box<Self>, mut next: Next) -> Step {
        loop {
            next = match next {
                Next::Decide(decision) => return Step::Done(Outcome::new(self, decision, None)),
                Next::Clarify(asked) => {
                    let question = asked.unwrap_or_else(|| self.question());
                    self.draft
                        .concerns
                        .insert(0, Concern::new(ConcernKind::Unanswered, "", &question));
                    return Step::Done(Outcome::new(self, Decision::Clarify, Some(question)));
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
        self.stop(
            Decision::Escalate,
            Concern::new(ConcernKind::NoModel, "", "the call needs a model, and none is set"),
        );
        Outcome::new(self, Decision::Escalate, None)
    }

    /// A question for the user, when the model asked none.
    fn question(&self) -> String {
        let names: Vec<_> = self
            .draft
            .gaps
            .unknown
            .iter()
            .take(10)
            .map(|unknown| pointer::name(unknown.path.trim_start_matches('/')).into_owned())
            .collect();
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
            _ if kind == PromptKind::Judge => self.hear_judge(reply.as_ref()),
            Ok(reply) => match self.hear(kind, reply, &mut exchange) {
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
    fn hear(
        &mut self,
        kind: PromptKind,
        reply: &Reply,
        exchange: &mut Exchange,
    ) -> Result<Next, String> {
        let shape = Shape::of(self.schema());
        let answer = Answer::read(reply, self.tool(), &shape, &self.draft.arguments)?;
        let mut draft = match answer.verdict {
            Verdict::Question(question) => return Ok(Next::Clarify(question)),
            Verdict::Unrepairable => {
                let concern =
                    Concern::new(ConcernKind::Unrepairable, "", "the model calls it unrepairable");
                return Ok(self.stop(Decision::Reject, concern));
            }
            Verdict::Arguments(arguments, absent) if kind == PromptKind::Fill => {
                fill::merge(&self.draft, &self.request, &shape, &arguments, &absent)?
            }
            Verdict::Arguments(arguments, _) => repair::apply(
                &self.draft,
                &self.request,
                &shape,
                &self.findings.defects,
                &arguments,
            )?,
        };
        draft.answered = true;
        guards::of_supplied(&mut draft, &self.request, self.tool(), &shape);
        if !answer.certain {
            draft.concern(
                ConcernKind::Guessed,
                "",
                "the model's reply was stopped, or has more than one reading",
            );
        }
        let sure = answer.confidence.map(|confidence| (MIN_CONFIDENCE..=1.0).contains(&confidence));
        if !sure.unwrap_or(kind == PromptKind::Fill) {
            draft.concern(
                ConcernKind::LowConfidence,
                "",
                "the model does not state a confidence from 0.9 to 1",
            );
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
    /// a model could feel its way to the limit.
    fn failure(&self, kind: PromptKind, draft: &Draft, findings: &Findings) -> Option<String> {
        if findings.defects.iter().any(|defect| defect.class == Class::Authority) {
            return None;
        }
        // A fill is not to blame for what is wrong with the received values.
        let is_at_fault = |defect: &&Defect| {
            let paths = || defect.fields.iter().chain([&defect.path]);
            let is_filled = |path: &String| {
                draft.filled.iter().any(|filled| pointer::overlap(&filled.path, path))
            };
            let is_lost = |path: &String| {
                draft.arguments.get(path).is_none()
                    && self.draft.gaps.is_open(pointer::parent(path))
            };
            kind == PromptKind::Repair
                || !self.findings.defects.contains(defect)
                    && paths().any(|path| is_filled(path) || is_lost(path))
        };
        let messages: Vec<_> = findings
            .defects
            .iter()
            .filter(is_at_fault)
            .take(10)
            .map(|defect| &*defect.message)
            .collect();
        (!messages.is_empty()).then(|| messages.join("; "))
    }

    fn hear_judge(&mut self, reply: Result<&Reply, &String>) -> Next {
        let problem = match reply.map_err(String::clone).and_then(Reply::object) {
            Ok((verdict, certain)) => match verdict.child("drift") {
                Some(Node::Bool(false)) if certain => return self.pass(),
                Some(Node::Bool(true)) => {
                    let reason =
                        verdict.child("reason").and_then(Node::as_str).unwrap_or("no reason given");
                    format!("the judge sees a drift from the user's intent: {}", clip(reason, 300))
                }
                _ => "the judge gave no clear verdict".into(),
            },
            Err(error) => format!("the judge gave no verdict: {error}"),
        };
        self.draft.concerns.push(Concern::new(ConcernKind::Drift, "", problem));
        self.pass()
    }
}
