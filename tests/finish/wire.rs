//! Each format's requests and replies, written and read without the library, as a server and an
//! SDK would.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

/// Every format, not streamed and streamed.
pub fn forms() -> impl Iterator<Item = (Api, bool)> {
    [Api::Chat, Api::Responses, Api::Anthropic, Api::Gemini]
        .into_iter()
        .flat_map(|api| [(api, false), (api, true)])
}

/// What a model says in one reply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    pub text: String,
    /// The name and the arguments of each call.
    pub calls: Vec<(String, String)>,
}

/// A reply as a client puts it together.
#[derive(Debug, Default)]
pub struct Seen {
    pub turn: Turn,
    pub reason: String,
    pub output_tokens: u64,
    pub error: Option<String>,
}

pub const SIGNATURE: &str = "c2lnbmVk";

impl Api {
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/v1/chat/completions",
            Self::Responses => "/v1/responses",
            Self::Anthropic => "/v1/messages",
            Self::Gemini => "/v1/models/m:streamGenerateContent?alt=sse",
        }
    }

    pub fn history(self) -> &'static str {
        match self {
            Self::Responses => "input",
            Self::Gemini => "contents",
            _ => "messages",
        }
    }

    pub fn limit(self) -> &'static str {
        match self {
            Self::Responses => "/max_output_tokens",
            Self::Gemini => "/generationConfig/maxOutputTokens",
            _ => "/max_tokens",
        }
    }

    /// A request with the tool `f`, or for structured output, under `schema`.
    pub fn request(self, schema: &Value, is_structured: bool, limit: usize, stream: bool) -> Value {
        let user = json!([{"role": "user", "content": "Go."}]);
        let mut request = match self {
            Self::Chat | Self::Anthropic => json!({"messages": user, "max_tokens": limit}),
            Self::Responses => json!({"input": user, "max_output_tokens": limit}),
            Self::Gemini => {
                json!({"contents": [{"role": "user", "parts": [{"text": "Go."}]}], "generationConfig": {"maxOutputTokens": limit}})
            }
        };
        (request["model"], request["stream"]) = ("m".into(), stream.into());
        let tool = json!({"type": "function", "name": "f", "parameters": schema});
        let format = json!({"type": "json_schema", "name": "r", "schema": schema});
        match (self, is_structured) {
            (Self::Chat, false) => {
                request["tools"] = json!([{"type": "function", "function": tool}])
            }
            (Self::Responses, false) => request["tools"] = json!([tool]),
            (Self::Anthropic, false) => {
                request["tools"] = json!([{"name": "f", "input_schema": schema}])
            }
            (Self::Gemini, false) => {
                request["tools"] =
                    json!([{"functionDeclarations": [{"name": "f", "parameters": schema}]}])
            }
            (Self::Chat, true) => {
                request["response_format"] =
                    json!({"type": "json_schema", "json_schema": {"name": "r", "schema": schema}})
            }
            (Self::Responses, true) => request["text"] = json!({"format": format}),
            (Self::Anthropic, true) => request["output_config"] = json!({"format": format}),
            (Self::Gemini, true) => {
                request["generationConfig"]["responseMimeType"] = "application/json".into();
                request["generationConfig"]["responseJsonSchema"] = schema.clone();
            }
        }
        request
    }

    /// The JSON of each call, or else of the text, that a follow-up shows as the model's own. As
    /// the providers do, this insists on a result for each call, and on the signed reasoning.
    pub fn shown(self, request: &Value) -> Vec<Value> {
        let added = &request[self.history()].as_array().unwrap()[1..];
        let Some(own) = added.first() else { return Vec::new() };
        let all = |list: &Value, pointer: &str| -> Vec<Value> {
            list.as_array()
                .into_iter()
                .flatten()
                .filter_map(|item| item.pointer(pointer).cloned())
                .collect()
        };
        let (added, user) = (Value::from(added), &added[added.len() - 1]);
        let (calls, ids, answered, text) = match self {
            Self::Chat => (
                all(&own["tool_calls"], "/function/arguments"),
                all(&own["tool_calls"], "/id"),
                all(&added, "/tool_call_id"),
                vec![own["content"].clone()],
            ),
            Self::Responses => {
                let ids = all(&added, "/call_id");
                let (calls, results) = ids.split_at(ids.len() / 2);
                (
                    all(&added, "/arguments"),
                    calls.into(),
                    results.into(),
                    all(&added, "/content/0/text"),
                )
            }
            Self::Anthropic => (
                all(&own["content"], "/input"),
                all(&own["content"], "/id"),
                all(&user["content"], "/tool_use_id"),
                all(&own["content"], "/text"),
            ),
            Self::Gemini => (
                all(&own["parts"], "/functionCall/args"),
                all(&own["parts"], "/functionCall/name"),
                all(&user["parts"], "/functionResponse/name"),
                all(&own["parts"], "/text").split_off(1),
            ),
        };
        assert_eq!(ids, answered);
        assert!(added.to_string().contains(SIGNATURE), "the reasoning was dropped");
        let parse = |json: Value| {
            json.as_str().map_or(json.clone(), |text| serde_json::from_str(text).unwrap())
        };
        if calls.is_empty() { text } else { calls }.into_iter().map(parse).collect()
    }

    /// The body of a reply, which starts with signed reasoning.
    pub fn reply(self, turn: &Turn, is_cut: bool, tokens: usize, stream: bool) -> String {
        let reason = |[cut, called, said]: [&'static str; 3]| {
            if is_cut {
                cut
            } else if turn.calls.is_empty() {
                said
            } else {
                called
            }
        };
        let (events, whole) = match self {
            Self::Chat => chat(turn, reason(["length", "tool_calls", "stop"]), tokens),
            Self::Responses => responses(turn, is_cut, tokens),
            Self::Anthropic => {
                anthropic(turn, reason(["max_tokens", "tool_use", "end_turn"]), tokens)
            }
            Self::Gemini => gemini(turn, reason(["MAX_TOKENS", "STOP", "STOP"]), tokens),
        };
        let event = |data: Value| match data["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {data}\n\n"),
            None if self == Self::Gemini => format!("data: {data}\r\n\r\n"),
            None => format!("data: {data}\n\n"),
        };
        let done = if self == Self::Chat { "data: [DONE]\n\n" } else { "" };
        if stream {
            events.into_iter().map(event).collect::<String>() + done
        } else {
            whole.to_string()
        }
    }

    /// Reads a body, and insists that its events are in order.
    pub fn read(self, body: &str) -> Seen {
        let lines = body
            .lines()
            .filter_map(|line| line.strip_prefix("data: "))
            .filter(|data| *data != "[DONE]");
        let events: Vec<&str> = if body.starts_with('{') { vec![body] } else { lines.collect() };
        let (mut seen, mut open, mut blocks) = (Seen::default(), None, 0);
        for (number, event) in events.into_iter().enumerate() {
            let event: Value = serde_json::from_str(event).unwrap();
            assert_eq!(seen.error, None, "an event follows the error");
            seen.error = event["error"]["message"].as_str().map(Into::into);
            let kind = event["type"].as_str().unwrap_or_default().trim_start_matches("response.");
            let index = event["index"].as_u64().or(event["output_index"].as_u64());
            match kind {
                "content_block_start" | "output_item.added" => {
                    assert_eq!((open.replace(blocks), index), (None, Some(blocks)));
                    blocks += 1;
                }
                "content_block_stop" | "output_item.done" => assert_eq!(open.take(), index),
                "message_delta" | "completed" => assert_eq!(open, None),
                _ => assert!(index.is_none() || index == open, "{event}"),
            }
            assert!(
                kind == "error"
                    || event["sequence_number"].as_u64().is_none_or(|own| own == number as u64)
            );
            seen.take(self, kind, &event);
        }
        seen
    }
}

impl Seen {
    fn take(&mut self, api: Api, kind: &str, event: &Value) {
        let each = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let (choice, none) = (&event["choices"][0], &Value::Null);
        match (api, kind) {
            (Api::Chat, _) => {
                let body = choice.get("delta").unwrap_or(&choice["message"]);
                self.add(&body["content"], none, none);
                for call in each(&body["tool_calls"]) {
                    self.add(none, &call["function"]["name"], &call["function"]["arguments"]);
                    assert!(
                        call["index"]
                            .as_u64()
                            .is_none_or(|index| index + 1 == self.turn.calls.len() as u64)
                    );
                }
            }
            (Api::Responses, "output_item.added") => self.add(none, &event["item"]["name"], none),
            (Api::Responses, "output_text.delta") => self.add(&event["delta"], none, none),
            (Api::Responses, "function_call_arguments.delta") => {
                self.add(none, none, &event["delta"])
            }
            (Api::Responses, "completed" | "incomplete") => {
                let joined = std::mem::take(&mut self.turn);
                self.take(api, "", &event["response"]);
                assert_eq!(self.turn, joined);
            }
            (Api::Responses, _) => each(&event["output"]).iter().for_each(|item| {
                self.add(&item["content"][0]["text"], &item["name"], &item["arguments"])
            }),
            (Api::Anthropic, _) => {
                self.add(
                    &event["delta"]["text"],
                    &event["content_block"]["name"],
                    &event["delta"]["partial_json"],
                );
                each(&event["content"])
                    .iter()
                    .for_each(|block| self.add(&block["text"], &block["name"], &block["input"]));
            }
            (Api::Gemini, _) => {
                for part in each(&event["candidates"][0]["content"]["parts"])
                    .iter()
                    .filter(|part| part["thought"] != true)
                {
                    self.add(
                        &part["text"],
                        &part["functionCall"]["name"],
                        &part["functionCall"]["args"],
                    );
                }
            }
        }
        let reasons = [
            "/choices/0/finish_reason",
            "/status",
            "/stop_reason",
            "/delta/stop_reason",
            "/candidates/0/finishReason",
        ];
        if let Some(reason) = reasons.iter().find_map(|path| event.pointer(path)?.as_str()) {
            self.reason = reason.into();
        }
        let counts = [
            "/usage/completion_tokens",
            "/usage/output_tokens",
            "/usageMetadata/candidatesTokenCount",
        ];
        self.output_tokens = counts
            .iter()
            .find_map(|path| event.pointer(path)?.as_u64())
            .unwrap_or(self.output_tokens);
    }

    fn add(&mut self, text: &Value, name: &Value, arguments: &Value) {
        self.turn.text += text.as_str().unwrap_or_default();
        self.turn.calls.extend(name.as_str().map(|name| (name.into(), String::new())));
        if let Some((_, joined)) = self.turn.calls.last_mut().filter(|_| !arguments.is_null()) {
            *joined += &arguments.as_str().map_or_else(|| arguments.to_string(), Into::into);
        }
    }
}

fn pieces(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(40).map(String::from_iter).collect()
}

/// Arguments as a server that parses them gives them: closed where they were cut.
fn closed(arguments: &str) -> Value {
    let closers = ["", "}", "\"}", "]}", "}]}", "\"}]}"];
    let close = |end| {
        closers.iter().find_map(|closer| {
            serde_json::from_str(&format!("{}{closer}", arguments.get(..end)?)).ok()
        })
    };
    (0..=arguments.len()).rev().find_map(close).unwrap_or(json!({}))
}

fn chat(turn: &Turn, reason: &str, tokens: usize) -> (Vec<Value>, Value) {
    let chunk = |delta, reason| json!({"id": "r", "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]});
    let call = |index, name, arguments| json!({"id": format!("c{index}"), "type": "function", "function": {"name": name, "arguments": arguments}});
    let mut deltas = vec![json!({"role": "assistant", "reasoning_content": SIGNATURE})];
    deltas.extend(pieces(&turn.text).iter().map(|piece| json!({"content": piece})));
    for (index, (name, arguments)) in turn.calls.iter().enumerate() {
        let mut head = call(index, name, "");
        head["index"] = index.into();
        deltas.push(json!({"tool_calls": [head]}));
        deltas.extend(pieces(arguments).iter().map(
            |piece| json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}),
        ));
    }
    let usage = json!({"prompt_tokens": 10, "completion_tokens": tokens, "prompt_tokens_details": {"cached_tokens": 4}});
    let mut events: Vec<_> = deltas.into_iter().map(|delta| chunk(delta, None)).collect();
    events.extend([
        chunk(json!({}), Some(reason)),
        json!({"id": "r", "object": "chat.completion.chunk", "choices": [], "usage": usage}),
    ]);
    let calls: Vec<_> = turn
        .calls
        .iter()
        .enumerate()
        .map(|(index, (name, arguments))| call(index, name, arguments))
        .collect();
    let message = json!({"role": "assistant", "content": turn.text, "reasoning_content": SIGNATURE, "tool_calls": calls});
    (
        events,
        json!({"id": "r", "object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": reason}], "usage": usage}),
    )
}

fn responses(turn: &Turn, is_cut: bool, tokens: usize) -> (Vec<Value>, Value) {
    let mut items = vec![(
        json!({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": SIGNATURE}),
        "",
        "",
    )];
    if !turn.text.is_empty() {
        let content = json!([{"type": "output_text", "text": turn.text, "annotations": []}]);
        items.push((
            json!({"type": "message", "id": "m", "role": "assistant", "content": content}),
            "output_text",
            &turn.text,
        ));
    }
    for (index, (name, arguments)) in turn.calls.iter().enumerate() {
        let item = json!({"type": "function_call", "id": format!("fc{index}"), "call_id": format!("c{index}"), "name": name, "arguments": arguments});
        items.push((item, "function_call_arguments", arguments));
    }
    let status = if is_cut { "incomplete" } else { "completed" };
    items.last_mut().unwrap().0["status"] = status.into();
    let mut events = vec![
        json!({"type": "response.created", "response": {"id": "r", "object": "response", "output": []}}),
    ];
    for (index, (item, kind, text)) in items.iter().enumerate() {
        let mut start = item.clone();
        start
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !["arguments", "content", "status"].contains(&&**key));
        events.push(
            json!({"type": "response.output_item.added", "output_index": index, "item": start}),
        );
        let delta = |piece| json!({"type": format!("response.{kind}.delta"), "output_index": index, "item_id": item["id"], "delta": piece});
        events.extend(pieces(text).into_iter().map(delta));
        events.push(
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        );
    }
    let output: Vec<_> = items.into_iter().map(|(item, ..)| item).collect();
    let details = is_cut.then(|| json!({"reason": "max_output_tokens"}));
    let usage = json!({"input_tokens": 10, "output_tokens": tokens, "input_tokens_details": {"cached_tokens": 4}});
    let whole = json!({"id": "r", "object": "response", "status": status, "incomplete_details": details, "output": output, "usage": usage});
    events.push(json!({"type": format!("response.{status}"), "response": whole}));
    events
        .iter_mut()
        .enumerate()
        .for_each(|(number, event)| event["sequence_number"] = number.into());
    (events, whole)
}

fn anthropic(turn: &Turn, reason: &str, tokens: usize) -> (Vec<Value>, Value) {
    let thinking = vec![
        json!({"type": "thinking_delta", "thinking": "Hm."}),
        json!({"type": "signature_delta", "signature": SIGNATURE}),
    ];
    let mut blocks = vec![(
        json!({"type": "thinking", "thinking": ""}),
        thinking,
        json!({"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE}),
    )];
    if !turn.text.is_empty() {
        let deltas = pieces(&turn.text)
            .iter()
            .map(|piece| json!({"type": "text_delta", "text": piece}))
            .collect();
        blocks.push((
            json!({"type": "text", "text": ""}),
            deltas,
            json!({"type": "text", "text": turn.text}),
        ));
    }
    for (index, (name, arguments)) in turn.calls.iter().enumerate() {
        let block = |input| json!({"type": "tool_use", "id": format!("c{index}"), "name": name, "input": input});
        let deltas = pieces(arguments)
            .iter()
            .map(|piece| json!({"type": "input_json_delta", "partial_json": piece}))
            .collect();
        // Without streaming, the member that was cut is left out.
        let whole = serde_json::from_str(arguments).unwrap_or(json!({}));
        blocks.push((block(json!({})), deltas, block(whole)));
    }
    let usage =
        |tokens| json!({"input_tokens": 6, "cache_read_input_tokens": 4, "output_tokens": tokens});
    let mut message = json!({"id": "r", "type": "message", "role": "assistant", "content": [], "stop_reason": null, "usage": usage(1)});
    let mut events = vec![json!({"type": "message_start", "message": message})];
    for (index, (start, deltas, _)) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.extend(
            deltas.iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": tokens}}));
    events.push(json!({"type": "message_stop"}));
    message["content"] = blocks.into_iter().map(|(.., whole)| whole).collect();
    (message["stop_reason"], message["usage"]) = (reason.into(), usage(tokens));
    (events, message)
}

fn gemini(turn: &Turn, reason: &str, tokens: usize) -> (Vec<Value>, Value) {
    let mut parts = vec![json!({"text": "Hm.", "thought": true, "thoughtSignature": SIGNATURE})];
    parts.extend(pieces(&turn.text).iter().map(|piece| json!({"text": piece})));
    parts.extend(turn.calls.iter().map(
        |(name, arguments)| json!({"functionCall": {"name": name, "args": closed(arguments)}}),
    ));
    let chunk = |parts: &[Value]| json!({"candidates": [{"content": {"role": "model", "parts": parts}}], "responseId": "r"});
    let last = |parts: &[Value]| {
        let mut last = chunk(parts);
        last["candidates"][0]["finishReason"] = reason.into();
        last["usageMetadata"] = json!({"promptTokenCount": 10, "cachedContentTokenCount": 4, "candidatesTokenCount": tokens});
        last
    };
    let (early, end) = parts.split_at(parts.len() - 1);
    (early.chunks(1).map(chunk).chain([last(end)]).collect(), last(&parts))
}
