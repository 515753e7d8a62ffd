//! One turn of a chat, as a model is shown it.

use crate::json::derived::serialize_as;
use serde::Serialize;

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
}

#[derive(Serialize)]
struct ChatMessage<'a> {
    role: Role,
    content: Content<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(&'a str),
    Parts(Vec<Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: &'a str },
    ImageUrl { image_url: Image<'a> },
}

#[derive(Serialize)]
struct Image<'a> {
    url: &'a str,
}

#[derive(Serialize)]
struct ToolCall<'a> {
    id: &'a str,
    r#type: &'static str,
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a str,
}

serialize_as!(Message, ChatMessage);

impl<'a> From<&'a Message> for ChatMessage<'a> {
    fn from(message: &'a Message) -> Self {
        let Message { role, content: text, images, calls, call_id } = message;
        let content = if images.is_empty() {
            Content::Text(text)
        } else {
            let text = (!text.is_empty()).then_some(Part::Text { text });
            let images = images.iter().map(|url| Part::ImageUrl { image_url: Image { url } });
            Content::Parts(text.into_iter().chain(images).collect())
        };
        let calls = calls.iter().map(|EarlierCall { id, name, arguments }| ToolCall {
            id,
            r#type: "function",
            function: Function { name, arguments },
        });
        Self { role: *role, content, tool_calls: calls.collect(), tool_call_id: call_id.as_deref() }
    }
}
