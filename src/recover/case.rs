//! What stays the same throughout one recovery: the settings, the request and its check.

use super::evidence::Evidence;
use super::recoverer::Recoverer;
use super::request::Request;
use super::tree::Node;
use crate::check::text::place;
use crate::check::{CallFindings, Checked, Received, Risk, value};
use crate::json::{Json, Tape, ToJson, children, pointer};
use crate::schema::{Schema, Subschemas};
use std::sync::OnceLock;

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub(super) recoverer: Recoverer,
    pub(super) request: Request,
    /// The check of the call as it came.
    pub(super) checked: Checked,
    /// The paths of the values that the model composes.
    pub(super) authored: Vec<String>,
    evidence: OnceLock<Evidence>,
}

impl Case {
    pub(super) fn new(recoverer: Recoverer, request: Request) -> Self {
        let read = || recoverer.checker.check_from(&request.text, request.origin.as_ref());
        let checked = recoverer.checker.check_length(request.unread).unwrap_or_else(read);
        let (authored, evidence) = (recoverer.authored.clone(), OnceLock::new());
        let mut case = Self { recoverer, request, checked, authored, evidence };
        let in_rules: Vec<_> =
            case.recoverer.checker.rules.authored(case.tool()).cloned().collect();
        case.authored.extend(in_rules);
        case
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

    pub(super) fn definition(&self) -> Option<&Schema> {
        self.recoverer.checker.tool_named(self.name())
    }

    pub(super) fn schema(&self) -> Subschemas<'_> {
        Subschemas::of(self.definition())
    }

    pub(super) fn risk(&self) -> Risk {
        self.recoverer.risk.max(self.recoverer.checker.rules.risk(self.tool()))
    }

    pub(super) fn is_authored(&self, path: &str) -> bool {
        self.authored.iter().any(|authored| pointer::within(path, authored))
    }

    /// Whether a second answer need not have the value at `path`: it could not know it, or would
    /// compose another.
    pub(super) fn is_exempt(&self, path: &str) -> bool {
        self.is_authored(path) || self.request.is_bound(path)
    }

    /// Whether all of the value `json` is in the conversation.
    pub(super) fn is_found(&self, path: &str, json: &str) -> bool {
        let evidence = self.evidence.get_or_init(|| Evidence::of_all(&self.request));
        // The schema, not the user, decides the case of a choice.
        let schema = self.schema().at(path);
        let any_case = schema.choices().chain(schema.child("0").choices()).next().is_some();
        evidence.has_all(Tape::new(json).root(), any_case)
    }

    /// Holds the arguments to every check, as the text that would be handed over.
    pub(super) fn check(&self, root: &Node) -> CallFindings {
        let (mut findings, arguments) = (CallFindings::default(), root.to_json());
        let tape = Tape::new(&arguments);
        match value::ambiguities(tape.root()) {
            Some(_) => {
                self.recoverer.checker.judge(self.name(), tape.root(), &root.gaps(), &mut findings);
            }
            None => findings.defects.push(value::too_deep()),
        }
        findings
    }
}

/// Refuses a model's `value` for `path` if it is, or has, a member that the schema does not.
pub(super) fn admit(schema: &Subschemas<'_>, path: &str, value: Json<'_>) -> Result<(), String> {
    let holder = schema.at(pointer::parent(path));
    let fits =
        |key: &str| holder.admits(key) || holder.has("items") && pointer::index(key).is_some();
    if pointer::keys(path).last().is_some_and(|key| !fits(&key)) {
        return Err(outside(path));
    }
    admit_children(&schema.at(path), path, value)
}

fn admit_children(schema: &Subschemas<'_>, path: &str, value: Json<'_>) -> Result<(), String> {
    children(value).try_for_each(|(key, child)| {
        let path = pointer::child(path, &key);
        if value.is_object() && !schema.admits(&key) {
            return Err(outside(&path));
        }
        admit_children(&schema.child(&key), &path, child)
    })
}

fn outside(path: &str) -> String {
    format!("{} is not in the tool's schema; leave it out", place(path))
}
