//! The end of a recovery.

use super::entries::{Change, Concern, ConcernKind, Decision, Filled, Seam};
use super::session::Session;
use crate::check::Checked;
use crate::complete::Unknown;
use crate::json::ToJson;

/// A decision, the arguments that it is about, and how it was reached.
#[derive(Clone, Debug)]
#[cfg_attr(test, derive(ts_rs::TS), ts(as = "super::report::OutcomeReport<'static>"))]
pub struct Outcome {
    pub(super) session: Box<Session>,
    decision: Decision,
    question: Option<String>,
    arguments: String,
    unknown: Vec<Unknown>,
    filled: Vec<Filled>,
    ruled_out: Vec<String>,
}

impl Outcome {
    pub(super) fn new(session: Box<Session>, decision: Decision, question: Option<String>) -> Self {
        let Session { case, draft, .. } = &*session;
        let (arguments, unknown) = (draft.root.to_json(), draft.root.gaps().unknown);
        let (filled, ruled_out) = (draft.filled(case), draft.ruled_out(case));
        Self { session, decision, question, arguments, unknown, filled, ruled_out }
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
        self.session.case.tool()
    }

    /// The values that are still not known.
    pub fn unknown(&self) -> &[Unknown] {
        &self.unknown
    }

    /// The values that a model supplied.
    pub fn filled(&self) -> &[Filled] {
        &self.filled
    }

    /// The possibly lost members, and the containers, of which a model said that nothing was lost.
    pub fn ruled_out(&self) -> &[String] {
        &self.ruled_out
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

    /// How often a model was asked, not counting the second answer, the judge, or a reply that made progress and left
    /// more to ask for.
    pub fn attempts(&self) -> usize {
        let exchanges = self.session.exchanges.iter();
        exchanges.filter(|exchange| exchange.is_attempt()).count()
    }

    /// How many replies were joined on to a string or a list, or were kept although they were cut.
    pub fn rounds(&self) -> usize {
        self.session.rounds
    }

    /// Where replies were joined on, in order.
    pub fn seams(&self) -> &[Seam] {
        &self.session.draft.seams
    }

    /// The tokens that the models wrote, as far as their servers said.
    #[cfg(feature = "cli")]
    pub(crate) fn output_tokens(&self) -> usize {
        let replies =
            self.session.exchanges.iter().filter_map(|exchange| exchange.reply.as_ref().ok());
        replies.filter_map(|reply| reply.output_tokens).fold(0, usize::saturating_add)
    }

    /// The check of the call as it came.
    pub fn checked(&self) -> &Checked {
        &self.session.case.checked
    }

    /// Says that the audit record could not be stored, which turns `execute` into `review`.
    pub fn unaudited(mut self, error: impl std::fmt::Display) -> Self {
        let message = format!("the audit record cannot be written: {error}");
        self.session.draft.concerns.add_plain(ConcernKind::Unaudited, &message);
        if self.decision == Decision::Execute {
            self.decision = Decision::Review;
        }
        self
    }

    /// Says that the application's own type refuses the arguments, which no schema could have told.
    /// That turns `execute` and `review` into `escalate`.
    pub fn invalid(mut self, error: impl std::fmt::Display) -> Self {
        if matches!(self.decision, Decision::Execute | Decision::Review) {
            let concern = Concern::at(ConcernKind::Unrecoverable, "", &error.to_string());
            self.session.draft.concerns.put_first(concern);
            self.decision = Decision::Escalate;
        }
        self
    }
}
