//! What a model is asked.

use super::message::{Message, Role};
use crate::json::Raw;
use crate::json::derived::{serialize_as, to_line};
use serde::Serialize;

named_enum! {
    /// What a [`Prompt`] asks for.
    pub enum PromptKind {
        /// The values that a cut took.
        Fill = "fill",
        /// The rest of a long string or of a list.
        Continue = "continue",
        /// A correction of schema or domain defects.
        Repair = "repair",
        /// A second answer: the whole call, written without sight of the cut one.
        Confirm = "confirm",
        /// Whether the result has drifted from the user's intent.
        Judge = "judge",
    }
}

impl PromptKind {
    /// Whether a refused reply is asked for again. A second opinion is asked for only once.
    pub(super) fn uses_attempts(self) -> bool {
        !matches!(self, Self::Confirm | Self::Judge)
    }
}

/// What to ask a model: send the `messages` and the `schema`, or just the `text`. If it has `tools`,
/// it is best to send those with the `conversation` instead. No earlier prompt is needed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(as = "PromptReport<'static>"))]
#[non_exhaustive]
pub struct Prompt {
    /// What it asks for.
    pub kind: PromptKind,
    /// The whole prompt as one user message, which needs no schema and no prefill.
    pub text: String,
    /// The prompt as a chat. The context's messages come first, with their roles and pictures. The
    /// last may be a [`prefill`](Self::prefill).
    pub messages: Vec<Message>,
    /// A JSON Schema for the reply to `text`, for a server that can bind a reply to one. Do not
    /// send it with a prefill.
    pub schema: Option<String>,
    /// For a second answer, the tool as a JSON list in the form of OpenAI's Chat Completions.
    pub tools: Option<String>,
    /// What to send with `tools`: the user's own conversation, with nothing of ours in it.
    pub conversation: Vec<Message>,
    /// Whether it is for the fallback model.
    pub fallback: bool,
}

impl Prompt {
    pub(super) fn new(kind: PromptKind, text: String) -> Self {
        let messages = vec![Message::new(Role::User, &text)];
        Self {
            kind,
            text,
            messages,
            schema: None,
            tools: None,
            conversation: Vec::new(),
            fallback: false,
        }
    }

    /// The start of the reply, if the last message is one.
    pub fn prefill(&self) -> Option<&str> {
        let last = self.messages.last().filter(|message| message.role == Role::Assistant);
        last.map(|message| &*message.content)
    }

    /// The prompt as one line of JSON: `kind`, `text`, `messages`, `schema`, `prefill`, `tools`,
    /// `conversation` and `fallback`.
    pub fn report(&self) -> String {
        to_line(self)
    }

    /// The bytes of its longer form. Pictures do not count, since they cost few tokens for their size.
    pub(super) fn size(&self) -> usize {
        self.text.len().max(self.messages.iter().map(|message| message.content.len()).sum())
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct PromptReport<'a> {
    kind: PromptKind,
    /// The whole prompt as one user message.
    text: &'a str,
    /// The prompt as a chat. With the option `prefill`, the last may be the start of the reply.
    #[cfg_attr(test, ts(type = "Array<Message>"))]
    messages: &'a [Message],
    /// A JSON Schema for the reply to `text`. Do not send it with a prefill.
    #[cfg_attr(test, ts(type = "{ [keyword: string]: Json } | null"))]
    schema: Option<Raw<'a>>,
    /// The start of the reply, if the last message is one.
    prefill: Option<&'a str>,
    /// For a second answer, the tool that was called.
    #[cfg_attr(test, ts(type = "Array<Tool> | null"))]
    tools: Option<Raw<'a>>,
    /// The user's own conversation, to send with `tools`.
    #[cfg_attr(test, ts(type = "Array<Message>"))]
    conversation: &'a [Message],
    /// Whether it is for the fallback model.
    fallback: bool,
}

serialize_as!(Prompt, PromptReport);

impl<'a> From<&'a Prompt> for PromptReport<'a> {
    fn from(prompt: &'a Prompt) -> Self {
        Self {
            kind: prompt.kind,
            text: &prompt.text,
            messages: &prompt.messages,
            schema: prompt.schema.as_deref().map(Raw),
            prefill: prompt.prefill(),
            tools: prompt.tools.as_deref().map(Raw),
            conversation: &prompt.conversation,
            fallback: prompt.fallback,
        }
    }
}
