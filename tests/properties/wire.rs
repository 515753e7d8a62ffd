//! One call to `send`, as each provider sends it. The text is written directly, since building it
//! from `serde_json::Value`s would take a fuzzer longer than the code under test does.

use std::fmt::Write;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).unwrap()
}

/// Server-sent events, each with one of these as its data.
pub fn events(data: impl IntoIterator<Item = String>) -> String {
    data.into_iter().fold(String::new(), |mut wire, data| {
        write!(wire, "data: {data}\n\n").unwrap();
        wire
    })
}

/// `text` in pieces of about `width` bytes.
fn pieces(mut text: &str, width: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = (width.max(1)..text.len()).find(|end| text.is_char_boundary(*end));
        let piece;
        (piece, text) = text.split_at(end.unwrap_or(text.len()));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

impl Api {
    /// Gemini is last, since it alone does not stream the text of arguments.
    pub const ALL: [Self; 4] = [Self::Chat, Self::Responses, Self::Anthropic, Self::Gemini];

    /// A reply that is not streamed. `arguments` may be cut only if the token limit was reached.
    pub fn reply(self, arguments: &str, at_limit: bool) -> String {
        let either = |cut, whole| if at_limit { cut } else { whole };
        match self {
            Self::Chat => format!(
                r#"{{"choices":[{{"index":0,"message":{{"role":"assistant","tool_calls":[{{"id":"c1","type":"function","function":{{"name":"send","arguments":{}}}}}]}},"finish_reason":"{}"}}]}}"#,
                quoted(arguments),
                either("length", "tool_calls"),
            ),
            Self::Responses => format!(
                r#"{{"object":"response","status":{},"output":[{}]}}"#,
                either(
                    r#""incomplete","incomplete_details":{"reason":"max_output_tokens"}"#,
                    r#""completed""#
                ),
                item(arguments),
            ),
            // These two parse the arguments, and send nothing of cut ones.
            Self::Anthropic => format!(
                r#"{{"type":"message","role":"assistant","content":[{}],"stop_reason":"{}"}}"#,
                tool_use("c1", either("{}", arguments)),
                either("max_tokens", "tool_use"),
            ),
            Self::Gemini if at_limit => r#"{"candidates":[{"finishReason":"MAX_TOKENS"}]}"#.into(),
            Self::Gemini => format!(
                r#"{{"candidates":[{{"content":{{"role":"model","parts":[{{"functionCall":{{"name":"send","args":{arguments}}}}}]}},"finishReason":"STOP"}}]}}"#
            ),
        }
    }

    /// The same reply as a stream, with about `width` bytes of the arguments in each event.
    pub fn stream(self, arguments: &str, at_limit: bool, width: usize) -> String {
        let either = |cut, whole| if at_limit { cut } else { whole };
        let (start, [before, after], end) = match self {
            Self::Chat => (
                vec![r#"{"choices":[{"index":0,"delta":{"role":"assistant","tool_calls":[{"index":0,"id":"c1","type":"function","function":{"name":"send","arguments":""}}]}}]}"#.into()],
                [r#"{"choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"function":{"arguments":"#, "}}]}}]}"],
                vec![
                    format!(r#"{{"choices":[{{"index":0,"delta":{{}},"finish_reason":"{}"}}]}}"#, either("length", "tool_calls")),
                    "[DONE]".into(),
                ],
            ),
            Self::Responses => (
                vec![format!(r#"{{"type":"response.output_item.added","output_index":0,"item":{}}}"#, item(""))],
                [r#"{"type":"response.function_call_arguments.delta","item_id":"i1","output_index":0,"delta":"#, "}"],
                vec![format!(r#"{{"type":"response.{}","response":{}}}"#, either("incomplete", "completed"), self.reply(arguments, at_limit))],
            ),
            Self::Anthropic => (
                vec![MESSAGE_START.into(), block_start(0, &tool_use("c1", "{}"))],
                [r#"{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"#, "}}"],
                vec![
                    r#"{"type":"content_block_stop","index":0}"#.into(),
                    message_delta(either("max_tokens", "tool_use")),
                    r#"{"type":"message_stop"}"#.into(),
                ],
            ),
            Self::Gemini => return events([self.reply(arguments, at_limit)]),
        };
        let deltas = pieces(arguments, width).map(|piece| [before, &quoted(piece), after].concat());
        events(start.into_iter().chain(deltas).chain(end))
    }
}

/// A call in OpenAI Responses.
fn item(arguments: &str) -> String {
    let arguments = quoted(arguments);
    format!(
        r#"{{"type":"function_call","id":"i1","call_id":"c1","name":"send","arguments":{arguments}}}"#
    )
}

// The rest is Anthropic's.

pub const MESSAGE_START: &str = r#"{"type":"message_start","message":{"role":"assistant"}}"#;

pub fn tool_use(id: &str, input: &str) -> String {
    format!(r#"{{"type":"tool_use","id":"{id}","name":"send","input":{input}}}"#)
}

pub fn block_start(index: usize, block: &str) -> String {
    format!(r#"{{"type":"content_block_start","index":{index},"content_block":{block}}}"#)
}

pub fn message_delta(stop_reason: &str) -> String {
    format!(r#"{{"type":"message_delta","delta":{{"stop_reason":"{stop_reason}"}}}}"#)
}
