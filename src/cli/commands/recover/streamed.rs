//! Tells the output of `suture stream` from a call's own text.

use json_suture::Options;
use json_suture::stream::{Call, Source};
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

#[derive(serde::Deserialize)]
struct Line {
    event: String,
    error: Option<IgnoredAny>,
    ending: Option<IgnoredAny>,
    status: Option<String>,
}

impl Line {
    /// Whether it says that a reply is over, which a tool's arguments would hardly do.
    fn ends_reply(&self) -> bool {
        match &*self.event {
            "error" => self.error.is_some() && self.status.as_deref() == Some("failed"),
            "end" => self.ending.is_some(),
            _ => false,
        }
    }
}

/// The calls for the client to run, if `input` is lines of `suture stream`. JSON in the reply's text
/// stands in for them, unless the schema `has_tools` that the model should have called.
pub fn calls(input: &[u8], has_tools: bool) -> Option<Vec<Call>> {
    let (mut calls, mut is_stream) = (Vec::new(), false);
    for line in serde_json::Deserializer::from_slice(input).into_iter::<&RawValue>() {
        let line = line.ok()?.get();
        is_stream |= serde_json::from_str::<Line>(line).ok()?.ends_reply();
        calls.extend(Call::from_report(line, &Options::new()));
    }
    is_stream |= !calls.is_empty();
    let is_call = |call: &Call| matches!(call.head.source, Source::Call | Source::Leaked);
    let content_counts = !has_tools && !calls.iter().any(is_call);
    calls.retain(|call| is_call(call) || content_counts && call.head.source == Source::Content);
    is_stream.then_some(calls)
}
