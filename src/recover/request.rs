//! One call to recover, and what the application knows about it.

use super::context;
use super::message::Message;
use crate::check::{Origin, value};
use crate::json::{ToJson, pointer};
use crate::provider::Call;
use crate::schema::Subschemas;

/// What to recover: one tool call, with the conversation that led to it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    pub(super) text: Vec<u8>,
    /// The length of a call that was too long to read. `text` is then empty.
    pub(super) unread: usize,
    pub(super) origin: Option<Origin>,
    pub(super) query: String,
    pub(super) context: Vec<Message>,
    /// Questions, and the user's answers.
    pub(super) answers: Vec<(String, String)>,
    pub(super) binds: Vec<Bind>,
}

/// An argument that the application sets.
#[derive(Clone, Debug)]
pub(super) struct Bind {
    pub(super) path: String,
    json: String,
    /// The text from a command line, which is the value where the schema wants a string.
    typed: Option<String>,
}

impl Bind {
    /// The value, as JSON.
    pub(super) fn value(&self, schema: &Subschemas<'_>) -> String {
        let is_text = !self.json.starts_with('"') && schema.at(&self.path).has_type("string");
        self.typed.as_ref().filter(|_| is_text).map_or_else(|| self.json.clone(), ToJson::to_json)
    }
}

/// Why a value cannot be bound.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot bind {path:?}: {problem}")]
pub struct BindError {
    path: String,
    problem: &'static str,
}

impl Request {
    /// The call as the model wrote it: bare arguments, or an envelope with the tool's name.
    pub fn new(text: impl Into<Vec<u8>>) -> Self {
        let (query, context, answers, binds) = Default::default();
        Self { text: text.into(), unread: 0, origin: None, query, context, answers, binds }
    }

    /// Gives the length of a text that was left out, since
    /// [`check_length`](crate::check::Checker::check_length) refused it. For the npm package.
    #[doc(hidden)]
    pub fn unread(self, len: usize) -> Self {
        Self { unread: len, ..self }
    }

    /// A call that a [`Decoder`](crate::stream::Decoder) gave. It is read as
    /// [`check_streamed`](crate::check::Checker::check_streamed) reads it. A call that the provider
    /// runs itself is `regenerate`, and so is JSON in the reply's text if the schema names a tool.
    pub fn streamed(call: &Call) -> Self {
        Self { origin: Some(Origin::of(call)), ..Self::new(&*call.text) }
    }

    /// Sets what the user asked for. With neither this nor a context, a model's values cannot be
    /// confirmed.
    pub fn query(mut self, query: impl Into<String>) -> Self {
        self.query = query.into();
        self
    }

    /// Sets the conversation so far, as plain text, JSON or JSON Lines. Of a message, only what is
    /// meant for a model is kept: not its metadata, its reasoning or LangChain's `artifact`.
    pub fn context(mut self, context: impl Into<String>) -> Self {
        self.context = context::read(&context.into());
        self
    }

    /// Adds the user's answer to the question of an earlier `clarify`.
    pub fn answer(mut self, question: impl Into<String>, answer: impl Into<String>) -> Self {
        self.answers.push((question.into(), answer.into()));
        self
    }

    /// Sets the argument at `path` to `json`. A model is never asked for it, and cannot set it.
    ///
    /// # Errors
    /// If `path` is no JSON Pointer or overlaps an earlier one, or `json` is not JSON.
    pub fn bind(self, path: &str, json: &str) -> Result<Self, BindError> {
        self.add_bind(path, json, false)
    }

    /// As [`bind`](Self::bind), for text from a command line: it is a string if the schema wants one
    /// there or if it is not JSON.
    ///
    /// # Errors
    /// If `path` is no JSON Pointer or overlaps an earlier one.
    pub fn bind_text(self, path: &str, text: &str) -> Result<Self, BindError> {
        self.add_bind(path, text, true)
    }

    fn add_bind(mut self, path: &str, text: &str, is_typed: bool) -> Result<Self, BindError> {
        let is_json = value::is_plain(text);
        let problem = if !pointer::is_field(path) || pointer::keys(path).count() > value::MAX_DEPTH
        {
            "expected a JSON Pointer such as /order_id"
        } else if self.binds.iter().any(|bind| pointer::overlap(&bind.path, path)) {
            "it is already bound"
        } else if !is_json && !is_typed {
            "the value is not JSON"
        } else {
            let json = if is_json { text.trim().into() } else { text.to_json() };
            self.binds.push(Bind { path: path.into(), json, typed: is_typed.then(|| text.into()) });
            return Ok(self);
        };
        Err(BindError { path: path.into(), problem })
    }

    /// Whether there is anything that a model could work the call out from.
    pub(super) fn has_conversation(&self) -> bool {
        !(self.query.trim().is_empty() && self.context.is_empty() && self.answers.is_empty())
    }

    pub(super) fn is_bound(&self, path: &str) -> bool {
        self.binds.iter().any(|bind| pointer::within(path, &bind.path))
    }
}
