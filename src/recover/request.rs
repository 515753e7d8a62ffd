//! One call to recover, and what the application knows about it.

use super::node::Node;
use crate::check::shape::Shape;
use crate::check::{Origin, pointer, value};
use crate::stream;

/// What to recover: one tool call, with the conversation that led to it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    pub(super) text: Vec<u8>,
    pub(super) origin: Option<Origin>,
    pub(super) query: String,
    pub(super) context: String,
    /// Questions, and the user's answers.
    pub(super) answers: Vec<(String, String)>,
    pub(super) binds: Vec<Bind>,
}

#[derive(Clone, Debug)]
pub(super) struct Bind {
    pub(super) path: String,
    text: String,
    /// If the text is JSON.
    json: Option<Node>,
    /// Whether the schema decides between the two.
    loose: bool,
}

impl Bind {
    pub(super) fn value(&self, shape: &Shape<'_>) -> Node {
        let is_text = self.loose && shape.at(&self.path).has_type("string");
        let json = self.json.clone().filter(|json| !is_text || json.as_str().is_some());
        json.unwrap_or_else(|| Node::String(self.text.clone()))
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
        Self { text: text.into(), origin: None, query, context, answers, binds }
    }

    /// A call that a [`Decoder`](stream::Decoder) gave. It is read as
    /// [`check_streamed`](crate::check::Checker::check_streamed) reads it.
    pub fn streamed(call: &stream::Call) -> Self {
        Self { origin: Some(Origin::of(call)), ..Self::new(&*call.text) }
    }

    /// Sets what the user asked for. A model's value is trusted only if it is found here, in the
    /// context or in an answer.
    pub fn query(mut self, query: impl Into<String>) -> Self {
        self.query = query.into();
        self
    }

    /// Sets the conversation so far, as plain text or as JSON.
    pub fn context(mut self, context: impl Into<String>) -> Self {
        self.context = context.into();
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

    fn add_bind(mut self, path: &str, text: &str, loose: bool) -> Result<Self, BindError> {
        let json = value::is_plain(text).then(|| Node::parse(text));
        let problem = if !pointer::is_field(path) || pointer::keys(path).count() > value::MAX_DEPTH
        {
            "expected a JSON Pointer such as /order_id"
        } else if self.binds.iter().any(|bind| pointer::overlap(&bind.path, path)) {
            "it is already bound"
        } else if json.is_none() && !loose {
            "the value is not JSON"
        } else {
            self.binds.push(Bind { path: path.into(), text: text.into(), json, loose });
            return Ok(self);
        };
        Err(BindError { path: path.into(), problem })
    }

    pub(super) fn is_bound(&self, path: &str) -> bool {
        self.binds.iter().any(|bind| pointer::within(path, &bind.path))
    }
}
