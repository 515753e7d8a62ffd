//! The end of a recovery.

use super::session::Session;
use super::{Change, Concern, ConcernKind, Decision, Filled, PromptKind, Step};
use crate::Unknown;
use crate::check::Checked;
use crate::check::text::{Object, array, strings};
use crate::scan::Quoted;

/// A decision, the arguments that it is about, and how it was reached.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(super) session: Box<Session>,
    decision: Decision,
    arguments: String,
    question: Option<String>,
}

impl Outcome {
    pub(super) fn new(session: Box<Session>, decision: Decision, question: Option<String>) -> Self {
        let untouched = !session.draft.answered && session.request.binds.is_empty();
        let arguments =
            match session.received().filter(|received| untouched && received.prefix.is_empty()) {
                Some(received) => received.innermost().compact(),
                None => session.draft.arguments.to_string(),
            };
        Self { session, decision, arguments, question }
    }

    /// What to do with the call.
    pub fn decision(&self) -> Decision {
        self.decision
    }

    /// The arguments as JSON, with no envelope; `null` if none could be read. Numbers keep their
    /// spelling and members their order. Only after `execute` or `review` have they passed.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// The tool's name, if the call or the schema gives one.
    pub fn tool(&self) -> Option<&str> {
        self.session.tool()
    }

    /// The values that are still not known.
    pub fn unknown(&self) -> &[Unknown] {
        &self.session.draft.gaps.unknown
    }

    /// The values that a model supplied.
    pub fn filled(&self) -> &[Filled] {
        &self.session.draft.filled
    }

    /// The possibly lost members, and the containers, of which a model said that nothing was lost.
    pub fn ruled_out(&self) -> &[String] {
        &self.session.draft.ruled_out
    }

    /// What a repair changed.
    pub fn changes(&self) -> &[Change] {
        &self.session.draft.changes
    }

    /// Why the decision is not `execute`. For any but `review`, the first is the cause.
    pub fn concerns(&self) -> &[Concern] {
        &self.session.draft.concerns
    }

    /// What to ask the user, if the decision is `clarify`.
    pub fn question(&self) -> Option<&str> {
        self.question.as_deref()
    }

    /// How often a model was asked, not counting the judge.
    pub fn attempts(&self) -> usize {
        self.session
            .exchanges
            .iter()
            .filter(|exchange| exchange.prompt.kind != PromptKind::Judge)
            .count()
    }

    /// The check of the call as it came.
    pub fn checked(&self) -> &Checked {
        &self.session.checked
    }

    /// Starts again with the user's answer to the [`question`](Self::question), and fresh attempts.
    pub fn resume(&self, answer: impl Into<String>) -> Step {
        let request =
            self.session.request.clone().answer(self.question().unwrap_or_default(), answer);
        self.session.recoverer.start(request)
    }

    /// Says that the audit record could not be stored, which turns `execute` into `review`.
    pub fn unaudited(mut self, error: impl std::fmt::Display) -> Self {
        let message = format!("the audit record cannot be written: {error}");
        self.session.draft.concerns.push(Concern::new(ConcernKind::Unaudited, "", message));
        if self.decision == Decision::Execute {
            self.decision = Decision::Review;
        }
        self
    }

    /// The outcome as one line of JSON.
    pub fn report(&self) -> String {
        self.write(Object::new()).end()
    }

    pub(super) fn write(&self, object: Object) -> Object {
        let unknown = self.unknown().iter().map(|unknown| {
            let candidates = (!unknown.candidates.is_empty()).then(|| array(&unknown.candidates));
            Object::new()
                .text("path", &unknown.path)
                .text("reason", unknown.reason.as_str())
                .maybe("raw", unknown.raw.as_deref().map(Quoted))
                .maybe("candidates", candidates)
                .end()
        });
        let request = &self.session.request;
        let answers = request.answers.iter().map(|(question, answer)| {
            Object::new().text("question", question).text("answer", answer).end()
        });
        let id = request.origin.as_ref().and_then(|origin| origin.head.id.as_deref());
        let status = self.session.received().map_or("failed", |received| {
            received.recovery.status().min(received.innermost().status()).as_str()
        });
        let object = object
            .text("decision", self.decision.as_str())
            .json("arguments", &self.arguments)
            .json("unknown", array(unknown))
            .json("filled", array(self.filled().iter().map(Filled::report)))
            .json("attempts", self.attempts())
            .or_null("question", self.question().map(Quoted))
            .json("concerns", array(self.concerns().iter().map(Concern::report)))
            .json("changes", array(self.changes().iter().map(Change::report)))
            .json("ruled_out", strings(self.ruled_out()))
            .json("bound", array(request.binds.iter().map(|bind| Quoted(&bind.path))))
            .json("answers", array(answers))
            .or_null("tool", self.tool().map(Quoted))
            .maybe("id", id.map(Quoted))
            .text("risk", self.session.risk().as_str())
            .text("status", status);
        self.checked().findings.write(object)
    }
}
