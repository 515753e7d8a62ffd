//! The providers' paths, headers and responses.

use crate::provider::{Ending, is_refusal, is_safe};
use crate::recover::reply::Reply;
use serde_json::Value;
use ureq::http::header::{AUTHORIZATION, CONTENT_TYPE};
use ureq::http::{HeaderMap, HeaderName, HeaderValue};

named_enum! {
    /// The protocol that an endpoint speaks.
    pub enum Api {
        /// OpenAI's Chat Completions, which most other servers speak too.
        OpenAi = "openai",
        /// Anthropic's Messages.
        Anthropic = "anthropic",
    }
}

impl Api {
    pub(super) fn path(self) -> &'static str {
        match self {
            Self::OpenAi => "/chat/completions",
            Self::Anthropic => "/messages",
        }
    }

    pub(super) fn headers(
        self,
        headers: &mut HeaderMap,
        key: Option<&str>,
        name: Option<HeaderName>,
    ) {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let mut usual = AUTHORIZATION;
        if self == Self::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
            usual = HeaderName::from_static("x-api-key");
        }
        let name = name.unwrap_or(usual);
        let scheme = if name == AUTHORIZATION { "Bearer " } else { "" };
        if let Some(Ok(mut value)) = key.map(|key| HeaderValue::try_from(format!("{scheme}{key}")))
        {
            value.set_sensitive(true);
            headers.insert(name, value);
        }
    }

    /// The model's text, and how it ended. A refusal is an error, since asking again would not help.
    pub(super) fn reply(self, body: &[u8]) -> Result<Reply, String> {
        let value: Value = serde_json::from_slice(body)
            .map_err(|error| format!("the response is not JSON: {error}"))?;
        let (message, stop) = match self {
            Self::OpenAi => {
                (&value["choices"][0]["message"], &value["choices"][0]["finish_reason"])
            }
            Self::Anthropic => (&value, &value["stop_reason"]),
        };
        let mut parts = message["content"].as_array().into_iter().flatten().chain([message]);
        let refusal = parts.find_map(|part| part["refusal"].as_str().filter(|why| !why.is_empty()));
        let stop = stop.as_str().filter(|reason| !reason.is_empty());
        if let Some(why) = refusal.or(stop.filter(|reason| is_refusal(reason))) {
            return Err(refused(why));
        }
        let call = &message["tool_calls"][0]["function"];
        let text = match &message["content"] {
            Value::String(text) if !text.is_empty() => text.clone(),
            Value::Array(blocks) => {
                let blocks = blocks.iter().filter(|block| block["type"] == "text");
                blocks.filter_map(|block| block["text"].as_str()).collect()
            }
            // Some servers turn an envelope in the text into a tool call.
            _ if call.is_object() => call.to_string(),
            _ if self == Self::OpenAi && message.is_object() => String::new(),
            _ => return Err(format!("the response has no message: {}", error_message(body))),
        };
        let ending = match stop {
            None => Ending::Dropped,
            Some(reason) if is_safe(stop) => Ending::of(reason),
            Some(_) => Ending::Failed,
        };
        let usage = &value["usage"];
        let tokens = usage["completion_tokens"].as_u64().or(usage["output_tokens"].as_u64());
        let mut reply = Reply::from(text).ending(ending);
        reply.output_tokens = tokens.and_then(|tokens| tokens.try_into().ok());
        Ok(reply)
    }
}

fn refused(why: &str) -> String {
    format!("the model refused to answer ({why})")
}

/// The refusal in an error body. Azure's filter answers with status 400.
pub(super) fn refusal_in_error(body: &[u8]) -> Option<String> {
    let value: Value = serde_json::from_slice(body).ok()?;
    let code = value["error"]["code"].as_str().filter(|code| is_refusal(code))?;
    Some(refused(&format!("{code}: {}", error_message(body))))
}

/// What an error body says, in any provider's shape.
pub(super) fn error_message(body: &[u8]) -> String {
    let value: Value = serde_json::from_slice(body).unwrap_or_default();
    let places = [&value["error"]["message"], &value["error"], &value["message"], &value];
    match places.into_iter().find(|place| !place.is_null()) {
        Some(Value::String(message)) => message.clone(),
        Some(other) => other.to_string(),
        None => String::from_utf8_lossy(body).trim().into(),
    }
}
