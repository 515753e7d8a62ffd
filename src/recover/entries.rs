//! What an outcome is made of. Every path is a JSON Pointer into the arguments.

use crate::check::text::place;
use crate::json::derived::{as_json, as_optional_json};
use crate::parse::LISTED;
use serde::Serialize;

named_enum! {
    /// What the application should do with a call. Only `Execute` means that it may run unseen.
    pub enum Decision {
        /// It is whole, passes every check, and raises no concern.
        Execute = "execute",
        /// It passes every check, but someone should look at it first.
        Review = "review",
        /// Ask the user the question, then resume.
        Clarify = "clarify",
        /// No argument was captured: have the model make the call again.
        Regenerate = "regenerate",
        /// It breaks an authority rule, or the model calls it unrepairable.
        Reject = "reject",
        /// It could not be recovered. Unknown values are still `null`.
        Escalate = "escalate",
    }
}

named_enum! {
    /// What a [`Concern`] is about.
    pub enum ConcernKind {
        /// The risk is too high for what was repaired or supplied.
        Risk = "risk",
        /// The call or a reply had more than one reading, or a default was used.
        Guessed = "guessed",
        /// A value was inferred from a range or a `maxLength` alone.
        InferredFromLimit = "inferred_from_limit",
        /// No second answer agrees with a model's value, which is not in the conversation either.
        NotFound = "not_found",
        /// No second answer agrees with a model's value, although it is in the conversation.
        Doubtful = "doubtful",
        /// A model only closed the authored string or list that was received.
        OnlyClosed = "only_closed",
        /// Part of a container may have been lost.
        MayLack = "may_lack",
        /// A model gave another value for one that was received or bound.
        Pinned = "pinned",
        /// A repair changed more than one field.
        SeveralChanges = "several_changes",
        /// A repair changed a field that the rules mark as significant.
        SignificantChange = "significant_change",
        /// A repair replaced or removed a value that the user gave.
        ExplicitValue = "explicit_value",
        /// The model's confidence is under 0.9, or a repair states none.
        LowConfidence = "low_confidence",
        /// The judge saw a drift from the user's intent, or gave no verdict.
        Drift = "drift",
        /// The reply that the call was in ended with an error.
        StreamFailed = "stream_failed",
        /// The model could not tell a value, or asked a question.
        Unanswered = "unanswered",
        /// No argument was captured.
        NothingCaptured = "nothing_captured",
        /// An authority rule is violated.
        Authority = "authority",
        /// The model calls the call unrepairable.
        Unrepairable = "unrepairable",
        /// A rule cannot be evaluated.
        Unevaluated = "unevaluated",
        /// The call has a defect that no model may mend, or passes a limit.
        Unrecoverable = "unrecoverable",
        /// No attempt gave an answer that passes.
        AttemptsUsed = "attempts_used",
        /// No model is set, or none could be reached.
        NoModel = "no_model",
        /// The audit record could not be written.
        Unaudited = "unaudited",
        /// Nothing proves where a continuation joins what came before it.
        Seam = "seam",
        /// A model wrote a remark, such as `... rest unchanged`, in place of text or elements.
        Elided = "elided",
        /// Continued text has a loop, a restart, an apology or a special token in it.
        Flawed = "flawed",
        /// The call is still cut after the last round.
        RoundsUsed = "rounds_used",
    }
}

/// A reason why the decision is not `execute`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Concern {
    /// What it is about.
    pub kind: ConcernKind,
    /// The value that it is about; empty for the whole call.
    pub path: String,
    /// The reason, for people.
    pub message: String,
}

impl Concern {
    pub(super) fn new(kind: ConcernKind, path: &str, message: impl Into<String>) -> Self {
        Self { kind, path: path.into(), message: message.into() }
    }

    /// A concern whose message starts with the path.
    pub(super) fn at(kind: ConcernKind, path: &str, predicate: &str) -> Self {
        Self::new(kind, path, format!("{}: {predicate}", place(path)))
    }
}

/// The concerns so far. Past the first hundred, only one of a new kind is added.
#[derive(Clone, Debug, Default)]
pub(super) struct Concerns(Vec<Concern>);

impl Concerns {
    /// Adds one whose message starts with the path.
    pub(super) fn add(&mut self, kind: ConcernKind, path: &str, predicate: &str) {
        if !self.is_full() || self.iter().all(|listed| listed.kind != kind) {
            self.0.push(Concern::at(kind, path, predicate));
        }
    }

    /// Adds one about the whole call.
    pub(super) fn add_plain(&mut self, kind: ConcernKind, message: &str) {
        self.0.push(Concern::new(kind, "", message));
    }

    /// Adds the cause of a decision.
    pub(super) fn put_first(&mut self, concern: Concern) {
        self.0.insert(0, concern);
    }

    pub(super) fn extend(&mut self, others: Self) {
        self.0.extend(others.0);
    }

    /// Removes those of one `kind` whose path `is_settled`.
    pub(super) fn withdraw(&mut self, kind: ConcernKind, is_settled: impl Fn(&str) -> bool) {
        self.0.retain(|concern| concern.kind != kind || !is_settled(&concern.path));
    }

    pub(super) fn is_full(&self) -> bool {
        self.len() >= LISTED
    }
}

impl std::ops::Deref for Concerns {
    type Target = [Concern];

    fn deref(&self) -> &[Concern] {
        &self.0
    }
}

/// A value that a model supplied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Filled {
    /// Where it is.
    pub path: String,
    /// The value, as JSON.
    #[serde(serialize_with = "as_json")]
    #[cfg_attr(test, ts(type = "Json"))]
    pub value: String,
    /// Whether all of it is found, as whole tokens, in the query, the context or an answer.
    pub found: bool,
}

/// A place where a model's reply was joined on to a cut string or list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Seam {
    /// The string or the list.
    pub path: String,
    /// How much of it there was before: bytes of the decoded string, or whole elements.
    pub offset: usize,
    /// How many bytes or elements at the start of the reply were dropped as a repeat.
    pub repeated: usize,
    /// Whether the join is certain, by a prefill or by a repeat that lines up in only one way.
    pub proved: bool,
}

/// One difference that a repair makes, as we computed it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Change {
    /// Where it is.
    pub path: String,
    /// The value before, as JSON, unless it was added.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_optional_json")]
    #[cfg_attr(test, ts(optional, type = "Json"))]
    pub from: Option<String>,
    /// The value after, as JSON, unless it was removed.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_optional_json")]
    #[cfg_attr(test, ts(optional, type = "Json"))]
    pub to: Option<String>,
}
