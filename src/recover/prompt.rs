//! What a model is asked.

use crate::json::{Object, Raw, ToJson, object};

named_enum! {
    /// What a [`Prompt`] asks for.
    pub enum PromptKind {
        /// The values that a cut took.
        Fill = "fill",
        /// A correction of schema or domain defects.
        Repair = "repair",
        /// Whether the result has drifted from the user's intent.
        Judge = "judge",
/// The rest of a long string or of a list.
Continue = "continue",
    }
}

named_enum! {
    /// Who a [`Message`] is from.
    pub enum Role {
        /// The one who asks.
        User = "user",
        /// The model. As the last message this is a prefill: the start of the reply, for the model
        /// to go on from.
        Assistant = "assistant",
    }
}

/// One turn of a chat.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// Its text.
    pub content: String,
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
        let messages = vec![Message { role: Role::User, content: text.clone() }];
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

impl ToJson for Message {
    fn write(&self, out: &mut String) {
        Object::write(out, |members| {
            _ = members.put("role", self.role).put("content", &self.content)
        });
    }
}
