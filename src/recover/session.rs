//! The state machine: from a checked call, through a model's answers, to a decision.

use super::audit::Exchange;
use super::draft::Draft;
use super::settle::UNSETTLED;
use super::{Concern, ConcernKind, Decision, Outcome, Pending, PromptKind, Request};
use super::{Recoverer, Step, guards, input};
use crate::call::envelope;
use crate::check::text::{clip, place};
use crate::check::value;
use crate::check::{CallFindings, Checked, Class, Defect, DefectKind, Received, Risk};
use crate::error::ErrorKind;
use crate::json::{Json, Tape, pointer};
use crate::schema::{Schema, Subschemas};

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
    pub(super) findings: CallFindings,
    /// Why the last reply was refused.
    pub(super) feedback: String,
    pub(super) on_fallback: bool,
    /// Attempts with the present model.
    pub(super) used: usize,
    pub(super) rounds: usize,
    pub(super) exchanges: Vec<Exchange>,
}

/// What the session does next.
pub(super) enum Next {
    Ask(PromptKind),
    Decide(Decision),
    Clarify(Option<String>),
    /// The model gave no answer to a prompt of this kind, so the fallback is asked if there is one.
    Fail(PromptKind, Concern),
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
            rounds: 0,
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

    /// Whether `key` names an argument, by the schema or by the `received` arguments.
    pub(super) fn is_argument(&self, received: Json<'_>, key: &str) -> bool {
        Subschemas::of(self.schema()).declares(key)
            || received.is_object() && received.child(key).is_some()
    }

    /// The string or the list in an `answer` that does not say where it belongs: the answer itself,
    /// or its only member, under a key that is neither an argument nor a path.
    pub(super) fn unkeyed<'a>(&self, answer: Json<'a>, received: Json<'_>) -> Option<Json<'a>> {
        let value = match answer.members().take(2).collect::<Vec<_>>()[..] {
            [(ref key, value)] if !self.is_argument(received, key) && !pointer::is_field(key) => {
                value
            }
            _ => answer,
        };
        (value.is_array() || value.body().is_some()).then_some(value)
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
        let in_rules = self.recoverer.checker.rules.authored(self.tool());
        draft.authored = self.recoverer.authored.iter().chain(in_rules).cloned().collect();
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
    pub(super) fn check(&self, draft: &Draft) -> CallFindings {
        let mut findings = CallFindings::default();
        let tape = Tape::new(&draft.arguments);
        match value::ambiguities(tape.root()) {
            Some(_) => {
                self.recoverer.checker.judge(self.name(), tape.root(), &draft.gaps, &mut findings)
            }
            None => findings.defects.push(value::too_deep()),
        }
        findings
    }

    /// What the draft and its findings call for.
    pub(super) fn assess(&mut self) -> Next {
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
            return Next::Ask(PromptKind::Fill);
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
            guards::of_continued(&mut draft);
            guards::of_ruled_out(&mut draft, &self.request, self.tool());
            let significant = self.recoverer.checker.rules.significant(self.tool());
            guards::of_changes(&mut draft, &self.request, significant);
        }
        let tape = Tape::new(&draft.arguments);
        if envelope::of_call(self.recoverer.checker.tools(), tape.root()).is_some()
            && self.recoverer.checker.tools().len() < 2
        {
            draft.concern(ConcernKind::Guessed, "", "they could themselves be read as a tool call");
        }
        self.draft = draft;
    }

    /// The one place that decides `execute`.
    pub(super) fn pass(&self) -> Next {
        let is_clear = self.draft.concerns.is_empty();
        Next::Decide(if is_clear { Decision::Execute } else { Decision::Review })
    }

    pub(super) fn stop(&mut self, decision: Decision, concern: Concern) -> Next {
        // A model's values are handed over only if they passed, or as evidence of a forbidden call.
        if concern.kind != ConcernKind::Authority && self.draft.answered {
            self.draft = self.original.clone();
        }
        self.draft.concerns.insert(0, concern);
        Next::Decide(decision)
    }

    pub(super) fn step(mut self: Box<Self>, mut next: Next) -> Step {
        loop {
            next = match next {
                Next::Decide(decision) => {
                    return Step::Done(Outcome { session: self, decision, question: None });
                }
                Next::Fail(kind, _) if self.recoverer.fallback && !self.on_fallback => {
                    (self.on_fallback, self.used) = (true, 0);
                    Next::Ask(kind)
                }
                Next::Fail(_, concern) => self.give_up(concern),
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
                    let attempts =
                        self.exchanges.iter().filter(|exchange| exchange.is_attempt()).count();
                    let mut why = format!("no answer passed in {attempts} attempts");
                    if let Some(last) = self.exchanges.last().and_then(|last| last.refused.as_ref())
                    {
                        why = format!("{why}; the last: {}", clip(last, 300));
                    }
                    Next::Fail(kind, Concern::new(ConcernKind::AttemptsUsed, "", why))
                }
                Next::Ask(kind) => {
                    let (prompt, limit) = (self.prompt(kind), self.recoverer.max_prompt_size);
                    if prompt.size() <= limit {
                        return Step::Ask(Pending { session: self, prompt });
                    }
                    let why = format!("the prompt would pass the limit of {limit} bytes");
                    self.give_up(Concern::new(ConcernKind::Unrecoverable, "", why))
                }
            };
        }
    }

    /// Escalates. But a finished file is not thrown away for want of an answer about optional members.
    pub(super) fn give_up(&mut self, concern: Concern) -> Next {
        let Draft { answered, gaps, arguments, .. } = &self.draft;
        let lacks_only_members = gaps.unknown.is_empty()
            && !gaps.is_empty()
            && self.draft.open_lists(Tape::new(arguments).root()).is_empty();
        if !(*answered && lacks_only_members) {
            return self.stop(Decision::Escalate, concern);
        }
        for path in self.draft.lost() {
            self.draft.concern(ConcernKind::MayLack, &path, UNSETTLED);
        }
        self.draft.gaps.open.clear();
        self.findings = self.check(&self.draft);
        self.assess()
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
}
