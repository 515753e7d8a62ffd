//! What a model answered.

use crate::json::{ToJson, object};
use crate::provider::{Decoder, Ending, FailureKind, Source, Update, is_safe};
use serde::de::IgnoredAny;
use std::collections::HashMap;

/// A model's answer to a [`Prompt`](super::Prompt). A string converts to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Reply {
    pub(super) text: String,
    pub(super) ending: Ending,
    pub(super) model: Option<String>,
    pub(super) follows_prefill: bool,
    pub(crate) output_tokens: Option<usize>,
}

/// Why a provider's response has no answer in it. It may quote the provider.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ResponseError(String);

impl Reply {
    /// Reads a provider's whole response or a chat message, in any format that a [`Decoder`] knows. If the model called
    /// tools, the reply's text is those calls, each as a line of `{"name", "arguments"}`.
    ///
    /// # Errors
    /// If the response is an error or a refusal, whatever its HTTP status was.
    pub fn from_response(body: impl AsRef<[u8]>) -> Result<Self, ResponseError> {
        let (mut decoder, mut reply, mut calls) =
            (Decoder::new().events(true), Self::from(""), Vec::new());
        let body = String::from_utf8_lossy(body.as_ref());
        let members =
            serde_json::from_str::<HashMap<String, IgnoredAny>>(&body).unwrap_or_default();
        // A chat message may come without the response around it.
        match members.contains_key("role") && !members.contains_key("stop_reason") {
            true => decoder.feed_event(format!(r#"{{"choices":[{{"message":{body}}}]}}"#)),
            false => decoder.feed_event(&*body),
        }
        decoder.finish();
        let mut is_withdrawn = false;
        for update in decoder.drain() {
            match update {
                Update::Text { choice: 0, text } => reply.text += &text,
                Update::Call(call) if call.head.source == Source::Call && call.head.choice == 0 => {
                    is_withdrawn |= call.concern.is_some();
                    let line = object(|line| {
                        _ = line.put("name", &call.head.name).put("arguments", &call.text)
                    });
                    calls.push(line.to_json());
                }
                Update::Error(failure) if failure.kind == FailureKind::Refused => {
                    return Err(ResponseError(format!("the model refused to answer ({failure})")));
                }
                // Text that is not a call is no fault in an answer.
                Update::Error(failure) if failure.kind != FailureKind::NoCall => {
                    return Err(ResponseError(failure.to_string()));
                }
                Update::End(end) if end.ending == Ending::Failed => {
                    let reason = end.stop_reason.unwrap_or_else(|| "an error".into());
                    return Err(ResponseError(format!("the reply ended with {reason}")));
                }
                Update::End(end) => {
                    is_withdrawn |= !is_safe(end.stop_reason.as_deref());
                    (reply.ending, reply.output_tokens) = (end.ending, end.output_tokens);
                }
                _ => {}
            }
        }
        if !calls.is_empty() {
            reply.text = calls.join("\n");
        }
        Ok(if is_withdrawn { reply.ending(Ending::Failed) } else { reply })
    }

    /// Says that the model was stopped, as by a token limit. A string or a list that the reply
    /// leaves unfinished is then continued, and JSON that looks whole is reviewed at best.
    pub fn cut(self, cut: bool) -> Self {
        self.ending(if cut { Ending::Cut } else { Ending::Finished })
    }

    /// Says how the reply ended, where [`cut`](Self::cut) is not enough. Nothing from a reply that
    /// `Failed` is executed.
    pub fn ending(mut self, ending: Ending) -> Self {
        self.ending = ending;
        self
    }

    /// Says that the prompt's `text` was sent, and not its prefill.
    pub fn without_prefill(mut self) -> Self {
        self.follows_prefill = false;
        self
    }

    /// Whether the provider says that the model was stopped before its end.
    pub(super) fn is_cut(&self) -> bool {
        !matches!(self.ending, Ending::Finished | Ending::Dropped)
    }

    /// Names the model, for the audit record.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.model = Some(model.into());
        self
    }

    /// The model's text.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self {
            text,
            ending: Ending::Finished,
            model: None,
            follows_prefill: true,
            output_tokens: None,
        }
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
