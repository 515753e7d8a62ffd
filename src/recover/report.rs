//! An outcome's report, and its audit record.

use super::audit::Exchange;
use super::entries::{Change, Concern, Decision, Filled, Seam};
use super::outcome::Outcome;
use crate::check::{Findings, Risk};
use crate::complete::{Repair, Unknown};
use crate::json::derived::{as_json, serialize_as, to_line};
use serde::Serialize;
use std::borrow::Cow;
use std::time::{SystemTime, UNIX_EPOCH};

/// Of the audit record.
const VERSION: u32 = 1;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct OutcomeReport<'a> {
    decision: Decision,
    /// Only after `execute` or `review` have they passed.
    #[serde(serialize_with = "as_json")]
    #[cfg_attr(test, ts(type = "Json"))]
    arguments: &'a str,
    /// The values that are still unknown.
    unknown: &'a [Unknown],
    /// The values that a model supplied.
    filled: &'a [Filled],
    /// How often a model was asked.
    attempts: usize,
    /// What to ask the user, after `clarify`.
    question: Option<&'a str>,
    concerns: &'a [Concern],
    changes: &'a [Change],
    ruled_out: &'a [String],
    /// Where a string or a list was continued.
    seams: &'a [Seam],
    /// How many cut replies were joined on.
    rounds: usize,
    authored: &'a [String],
    bound: Vec<&'a str>,
    answers: Vec<UserAnswer<'a>>,
    tool: Option<&'a str>,
    /// The id of a call from the decoder.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    namespace: Option<&'a str>,
    risk: Risk,
    #[cfg_attr(test, ts(type = r#"Status | "failed""#))]
    status: &'static str,
    #[serde(flatten)]
    findings: Findings<'a>,
    /// With the option `coerce`, the values that were converted.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    coerced: Option<Vec<Repair>>,
}

/// What the user answered after a `clarify`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct UserAnswer<'a> {
    question: &'a str,
    answer: &'a str,
}

serialize_as!(Outcome, OutcomeReport);

impl<'a> From<&'a Outcome> for OutcomeReport<'a> {
    fn from(outcome: &'a Outcome) -> Self {
        let (case, checked) = (&outcome.session.case, outcome.checked());
        let head = case.request.origin.as_ref().map(|origin| &origin.head);
        let answers = case.request.answers.iter();
        Self {
            decision: outcome.decision(),
            arguments: outcome.arguments(),
            unknown: outcome.unknown(),
            filled: outcome.filled(),
            attempts: outcome.attempts(),
            question: outcome.question(),
            concerns: outcome.concerns(),
            changes: outcome.changes(),
            ruled_out: outcome.ruled_out(),
            seams: outcome.seams(),
            rounds: outcome.rounds(),
            authored: &case.authored,
            bound: case.request.binds.iter().map(|bind| &*bind.path).collect(),
            answers: answers.map(|(question, answer)| UserAnswer { question, answer }).collect(),
            tool: outcome.tool(),
            id: head.and_then(|head| head.id.as_deref()),
            namespace: head.and_then(|head| head.namespace.as_deref()),
            risk: case.risk(),
            status: case.received().map_or("failed", |received| {
                received.recovery.status().min(received.innermost().status()).as_str()
            }),
            findings: (&checked.findings).into(),
            coerced: checked.coerces.then(|| checked.coerced()),
        }
    }
}

#[derive(Serialize)]
struct AuditRecord<'a> {
    version: u32,
    time_ms: u128,
    text: Cow<'a, str>,
    /// The bytes, if they are not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    text_hex: Option<String>,
    query: &'a str,
    #[serde(flatten)]
    outcome: &'a Outcome,
    exchanges: &'a [Exchange],
}

impl Outcome {
    /// The outcome as one line of JSON.
    pub fn report(&self) -> String {
        to_line(self)
    }

    /// The audit record, as one line of JSON: the report, the original bytes, and each prompt and
    /// reply with its diff and validation. If it cannot be stored, call [`unaudited`](Self::unaudited).
    pub fn audit_record(&self, time: SystemTime) -> String {
        let request = &self.session.case.request;
        let hex = || request.text.iter().map(|byte| format!("{byte:02x}")).collect();
        to_line(&AuditRecord {
            version: VERSION,
            time_ms: time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis(),
            text: String::from_utf8_lossy(&request.text),
            text_hex: std::str::from_utf8(&request.text).is_err().then(hex),
            query: &request.query,
            outcome: self,
            exchanges: &self.session.exchanges,
        })
    }
}
