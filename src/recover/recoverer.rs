//! The settings of a recovery.

use super::prompt::PromptKind;
use super::template::Template;
use crate::check::{Checker, Risk};
use crate::json::pointer;
use std::sync::Arc;

/// Recovers calls. Cheap to clone, and can be shared between threads.
#[derive(Clone, Debug)]
#[must_use]
pub struct Recoverer {
    pub(super) checker: Checker,
    pub(super) attempts: usize,
    pub(super) max_rounds: usize,
    pub(super) prefill: bool,
    pub(super) authored: Vec<String>,
    pub(super) fallback: bool,
    pub(super) judge: bool,
    pub(super) risk: Risk,
    pub(super) max_prompt_size: usize,
    /// The templates that replace built-in ones, the latest last.
    templates: Arc<Vec<Template>>,
}

/// A path is no JSON Pointer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{path:?} is not a JSON Pointer such as \"/content\", or \"\" for the root")]
pub struct PointerError {
    path: String,
}

impl Recoverer {
    /// The default of [`attempts`](Self::attempts).
    pub const DEFAULT_ATTEMPTS: usize = 3;
    /// The default of [`max_rounds`](Self::max_rounds).
    pub const DEFAULT_MAX_ROUNDS: usize = 16;
    /// The default of [`max_prompt_size`](Self::max_prompt_size): 1 MiB.
    pub const DEFAULT_MAX_PROMPT_SIZE: usize = 1 << 20;

    /// A recoverer that holds every call, and every answer of a model, to `checker`.
    pub fn new(checker: Checker) -> Self {
        Self {
            checker,
            attempts: Self::DEFAULT_ATTEMPTS,
            max_rounds: Self::DEFAULT_MAX_ROUNDS,
            prefill: false,
            authored: Vec::new(),
            fallback: false,
            judge: false,
            risk: Risk::Low,
            max_prompt_size: Self::DEFAULT_MAX_PROMPT_SIZE,
            templates: Arc::default(),
        }
    }

    /// Sets how often each model is asked about one call. With 0, none is.
    pub fn attempts(mut self, attempts: usize) -> Self {
        self.attempts = attempts;
        self
    }

    /// Escalates a call that is still cut after this many replies were joined on. Such a reply uses
    /// no attempt.
    pub fn max_rounds(mut self, rounds: usize) -> Self {
        self.max_rounds = rounds;
        self
    }

    /// Ends the [`messages`](super::Prompt::messages) for a cut call with the call so far, for the model
    /// to go on from. Not every server allows that.
    pub fn prefill(mut self, prefill: bool) -> Self {
        self.prefill = prefill;
        self
    }

    /// Marks the value at `path` as one that the model composes and does not quote, such as a file
    /// or a message. No second answer is asked to agree with it. `""` is the root.
    ///
    /// # Errors
    /// If `path` is no JSON Pointer.
    pub fn authored(mut self, path: &str) -> Result<Self, PointerError> {
        if !(path.is_empty() || pointer::is_field(path)) {
            return Err(PointerError { path: path.into() });
        }
        self.authored.push(path.into());
        Ok(self)
    }

    /// Says that there is a second model, for when the first fails or has used its attempts.
    /// [`Prompt::fallback`](super::Prompt::fallback) tells which to ask.
    pub fn fallback(mut self, fallback: bool) -> Self {
        self.fallback = fallback;
        self
    }

    /// Adds a separate prompt that looks for drift from the user's intent in a model's answer. It
    /// can only turn `execute` into `review`.
    pub fn judge(mut self, judge: bool) -> Self {
        self.judge = judge;
        self
    }

    /// Sets the risk. If the rules give the tool a higher one, that holds.
    pub fn risk(mut self, risk: Risk) -> Self {
        self.risk = risk;
        self
    }

    /// Escalates instead of sending a prompt of more than `bytes`.
    pub fn max_prompt_size(mut self, bytes: usize) -> Self {
        self.max_prompt_size = bytes;
        self
    }

    /// Replaces the template of its kind.
    pub fn template(mut self, template: Template) -> Self {
        Arc::make_mut(&mut self.templates).push(template);
        self
    }

    /// The application's own template of this kind, if it has set one.
    pub(super) fn own_template(&self, kind: PromptKind) -> Option<&Template> {
        self.templates.iter().rfind(|template| template.kind == kind)
    }
}
