//! One turn of a chat, as a model is shown it.

use crate::json::{Object, Raw, ToJson, array, object};

named_enum! {
    /// Who a [`Message`] is from.
    pub enum Role {
        /// The application, with its instructions.
        System = "system",
        /// The one who asks.
        User = "user",
        /// The model. As the last message this is a prefill: the start of the reply, for the model
        /// to go on from.
        Assistant = "assistant",
        /// A tool, with the result of a call.
        Tool = "tool",
    }
}

/// One turn of a chat. As JSON it has the form of OpenAI's Chat Completions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// Its text.
    pub content: String,
    /// The URL of each picture in it. A picture that was given inline has a `data:` URL.
    pub images: Vec<String>,
    /// The calls that the model made in it.
    pub calls: Vec<EarlierCall>,
    /// The id of the call whose result it is.
    pub call_id: Option<String>,
}

/// A tool call that the model made earlier in the conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EarlierCall {
    /// What its result refers to it by.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// Its arguments, as JSON.
    pub arguments: String,
}

impl Message {
    pub(super) fn new(role: Role, content: impl Into<String>) -> Self {
        Self { role, content: content.into(), images: Vec::new(), calls: Vec::new(), call_id: None }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.content.is_empty() && self.images.is_empty() && self.calls.is_empty()
    }

    pub(super) fn put_members(&self, members: &mut Object<'_>) {
        members.put("role", self.role);
        if self.images.is_empty() {
            members.put("content", &self.content);
        } else {
            let text = object(|part| _ = part.put("type", "text").put("text", &self.content));
            let text = (!self.content.is_empty()).then(|| text.to_json());
            let images = self.images.iter().map(|url| {
                let image = object(|image| _ = image.put("url", url));
                object(|part| _ = part.put("type", "image_url").put("image_url", &image)).to_json()
            });
            let parts: Vec<_> = text.into_iter().chain(images).collect();
            members.put("content", array(parts.iter().map(|part| Raw(part))));
        }
        members.put_some("tool_calls", (!self.calls.is_empty()).then_some(&self.calls));
        members.put_some("tool_call_id", self.call_id.as_ref());
    }
}

impl ToJson for Message {
    fn write(&self, out: &mut String) {
        Object::write(out, |members| self.put_members(members));
    }
}

impl ToJson for EarlierCall {
    fn write(&self, out: &mut String) {
        let function = object(|function| {
            _ = function.put("name", &self.name).put("arguments", &self.arguments)
        });
        Object::write(out, |members| {
            members.put("id", &self.id).put("type", "function").put("function", function);
        });
    }
}
