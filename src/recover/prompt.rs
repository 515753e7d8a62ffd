//! What a model is asked.

use super::message::{Message, Role};
use crate::json::{Raw, ToJson, object};

named_enum! {
    /// What a [`Prompt`] asks for.
    pub enum PromptKind {
        /// The values that a cut took.
        Fill = "fill",
        /// The rest of a long string or of a list.
        Continue = "continue",
        /// A correction of schema or domain defects.
        Repair = "repair",
        /// Whether the result has drifted from the user's intent.
        Judge = "judge",
    }
}

/// What to ask a model: send the `messages` and the `schema`, or just the `text`. No earlier turn
/// needs to be sent with it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// What it asks for.
    pub kind: PromptKind,
    /// The whole prompt as one user message, which needs no schema and no prefill.
    pub text: String,
    /// The prompt as a chat. It is `text` alone, unless it ends in a [`prefill`](Self::prefill).
    pub messages: Vec<Message>,
    /// A JSON Schema for the reply to `text`, for a server that can bind a reply to one. Do not
    /// send it with a prefill.
    pub schema: Option<String>,
    /// Whether it is for the fallback model.
    pub fallback: bool,
}

impl Prompt {
    pub(super) fn new(kind: PromptKind, text: String) -> Self {
        let messages = vec![Message::new(Role::User, &text)];
        Self { kind, text, messages, schema: None, fallback: false }
    }

    /// The start of the reply, if the last message is one.
    pub fn prefill(&self) -> Option<&str> {
        let last = self.messages.last().filter(|message| message.role == Role::Assistant);
        last.map(|message| &*message.content)
    }

    /// The prompt as one line of JSON: `kind`, `text`, `messages`, `schema`, `prefill` and `fallback`.
    pub fn report(&self) -> String {
        let report = object(|members| {
            members.put("kind", self.kind).put("text", &self.text).put("messages", &self.messages);
            members.put("schema", self.schema.as_deref().map(Raw)).put("prefill", self.prefill());
            members.put("fallback", self.fallback);
        });
        report.to_json()
    }

    /// The bytes of its longer form.
    pub(super) fn size(&self) -> usize {
        self.text.len().max(self.messages.iter().map(|message| message.content.len()).sum())
    }
}
