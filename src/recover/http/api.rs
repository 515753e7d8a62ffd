//! The providers' paths, headers and responses.

use crate::provider::is_refusal;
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
}

/// The model's answer in a response whose status is 200. Gateways report failures in those too.
pub(super) fn reply(body: &[u8]) -> Result<Reply, String> {
    let value: Value = serde_json::from_slice(body)
        .map_err(|error| format!("the response is not JSON: {error}"))?;
    match [&value, &value["choices"][0]].into_iter().find(|place| !place["error"].is_null()) {
        Some(place) => Err(format!(
            "the server reports an error: {}",
            error_message(place.to_string().as_bytes())
        )),
        None => Reply::from_response(body).map_err(|error| error.to_string()),
    }
}

/// The refusal in an error body. Azure's filter answers with status 400.
pub(super) fn refusal_in_error(body: &[u8]) -> Option<String> {
    let value: Value = serde_json::from_slice(body).ok()?;
    let code = value["error"]["code"].as_str().filter(|code| is_refusal(code))?;
    Some(format!("the model refused to answer ({code}: {})", error_message(body)))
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
