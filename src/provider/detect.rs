//! Tells an event's format by what only that format has.
//!
//! Frameworks' objects borrow keys such as `content`, `message` and `usage_metadata`. Read as a
//! provider's, they would give calls whose arguments never arrived. So such a key counts only in an
//! event that was cut, or in a stream that is already known to be in that format.
//!
//! Plain JSON has such keys too, as in `{"choices":["a"]}`. It is read all the same, so that no call
//! is lost. But input that gives no call counts as a reply only if an event [`is_telling`].

use super::{Format, anthropic, bedrock, cohere};
use crate::encoding::Encoding;
use crate::json::Json;
use std::borrow::Cow;

/// `kind` is the event's type, or else its name. `known` is the format of the events before it.
pub(super) fn detect(kind: &str, event: Json<'_>, known: Option<Format>) -> Option<Format> {
    let get = event.getter();
    let has = |key: &str| get(key).exists();
    let has_any = |keys: &[&str]| keys.iter().any(|key| has(key));
    let may_be = |format| !event.is_whole || known == Some(format);
    let is_object = |name| get("object").is(name);
    Some(match kind {
        _ if kind.starts_with("response.") => {
            match known == Some(Format::OpenAiRealtime)
                || has("event_id")
                || kind == "response.done"
            {
                true if known != Some(Format::OpenAiResponses) => Format::OpenAiRealtime,
                _ => Format::OpenAiResponses,
            }
        }
        "AIMessageChunk" | "ai" => Format::LangChain,
        _ if has_any(&["tool_call_chunks", "invalid_tool_calls"]) => Format::LangChain,
        _ if anthropic::EVENTS.contains(&kind) => Format::Anthropic,
        _ if has("choices") => Format::OpenAiChat,
        _ if has_any(&["candidates", "promptFeedback"]) => Format::Gemini,
        _ if has_any(&bedrock::EVENTS) => Format::Bedrock,
        _ if cohere::EVENTS.contains(&kind)
            && (get("delta").is_object() || may_be(Format::Cohere)) =>
        {
            Format::Cohere
        }
        _ if kind.starts_with("step.") || kind.starts_with("interaction.") => {
            Format::GeminiInteractions
        }
        _ if kind.starts_with("session.") && has("event_id") => Format::OpenAiRealtime,
        _ if is_object("interaction") => Format::GeminiInteractions,
        _ if is_object("response") => Format::OpenAiResponses,
        _ if has("steps") && (has("status") || may_be(Format::GeminiInteractions)) => {
            Format::GeminiInteractions
        }
        _ if get("output").is_array() && (has("status") || may_be(Format::OpenAiResponses)) => {
            Format::OpenAiResponses
        }
        _ if get("output").get("message").exists()
            && (has("stopReason") || may_be(Format::Bedrock)) =>
        {
            Format::Bedrock
        }
        _ if get("content").is_array() && is_anthropic_message(kind, event) => Format::Anthropic,
        _ if has("message") && has("finish_reason") => Format::Cohere,
        _ if has_any(&["message", "response", "done_reason"]) && is_ollama_line(event) => {
            Format::Ollama
        }
        // These hold only a count of tokens or the end.
        _ if get("usageMetadata").get("promptTokenCount").exists() => Format::Gemini,
        _ => known.filter(|known| match known {
            Format::Gemini => has("usageMetadata"),
            Format::Bedrock => has("metadata"),
            Format::Cohere => has("message") && !event.is_whole,
            Format::Ollama => has_any(&["done", "message"]),
            Format::GeminiInteractions => has_any(&["step", "delta"]) && !event.is_whole,
            _ => false,
        })?,
    })
}

/// Whether `event` has more of `format` than the keys that it was detected by.
pub(super) fn is_telling(format: Format, kind: &str, event: Json<'_>) -> bool {
    let is_answer = |entry: Json<'_>| {
        ["delta", "message", "content"].iter().any(|key| entry.get(key).is_object())
            || ["finish_reason", "finishReason"].iter().any(|key| entry.member(key).exists())
    };
    let is_item = |item: Json<'_>| {
        const KINDS: [&str; 5] = ["message", "reasoning", "model_output", "user_input", "thought"];
        let kind = item.get("type").word().unwrap_or_default();
        kind.ends_with("_call") || KINDS.contains(&&*kind)
    };
    let any = |key, fits: &dyn Fn(Json<'_>) -> bool| event.get(key).items().any(fits);
    let has_own_key = ["usage", "usageMetadata", "promptFeedback", "prompt_filter_results"]
        .iter()
        .any(|key| event.get(key).is_container());
    let object = event.get("object").word().unwrap_or_default();
    has_own_key
        || match format {
            Format::OpenAiChat => object.contains("completion") || any("choices", &is_answer),
            Format::Gemini => any("candidates", &is_answer),
            Format::OpenAiResponses => {
                kind.starts_with("response.") || object == "response" || any("output", &is_item)
            }
            Format::GeminiInteractions => {
                kind.contains('.') || object == "interaction" || any("steps", &is_item)
            }
            Format::Anthropic => !kind.is_empty() || has_anthropic_key(event),
            Format::Ollama => {
                event.get("message").get("role").exists()
                    || event.get("done").exists() && event.get("model").exists()
                    || event.get("done_reason").exists()
            }
            Format::LangChain => event.member("content").exists(),
            _ => true,
        }
}

/// Whether `text`, in which `value` was found, is a provider's reply or stream and not a call.
#[cfg(feature = "check")]
pub(crate) fn is_reply(text: &[u8], value: Json<'_>) -> bool {
    let kind = kind_of(value).unwrap_or_default();
    super::frame::is_event_stream(text)
        || detect(&kind, value, None).is_some_and(|format| is_telling(format, &kind, value))
}

/// The type that an event gives itself.
pub(super) fn kind_of(event: Json<'_>) -> Option<Cow<'_, str>> {
    event.get("type").or(|| event.get("event_type")).word()
}

fn has_anthropic_key(event: Json<'_>) -> bool {
    event.member("stop_reason").exists() || event.get("role").is("assistant")
}

fn is_anthropic_message(kind: &str, event: Json<'_>) -> bool {
    kind == "message" || kind.is_empty() && (has_anthropic_key(event) || !event.is_whole)
}

fn is_ollama_line(event: Json<'_>) -> bool {
    let has_reply = event.get("message").is_object() || event.get("response").body().is_some();
    event.get("done").exists() || has_reply && (event.get("model").exists() || !event.is_whole)
}

/// Why a body that starts with `first_bytes` cannot be read, if they show that.
pub(super) fn why_unreadable(first_bytes: &[u8]) -> Option<&'static str> {
    match first_bytes {
        // Two lengths and a checksum, and then a header whose name begins with a colon.
        [0, _, _, _, 0, _, _, _, _, _, _, _, _, b':', ..] => Some(
            "the input is Amazon's binary event stream (application/vnd.amazon.eventstream); \
            decode it with an AWS SDK, and pass each event as JSON",
        ),
        _ => matches!(Encoding::by_bom(first_bytes, true), Some(Encoding::Utf16(_)))
            .then_some("the input is UTF-16, and a provider's events are UTF-8; convert it first"),
    }
}
