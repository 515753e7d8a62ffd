//! The body of a request, and how it is made simpler for a server that refuses a part of it.

use super::api::Api;
use crate::check::value::is_plain;
use crate::json::derived::put_derived;
use crate::json::{Object, Raw, Tape, ToJson, array, object};
use crate::recover::message::{Message, Role};
use crate::recover::prompt::Prompt;
use serde_json::Value;

/// The optional parts of a request that a server has refused.
#[derive(Clone, Debug, Default)]
pub(super) struct Unsupported {
    /// The token limit goes under both of its names until one is refused: OpenAI's newer models
    /// refuse the old one, and Ollama ignores the new one without an error.
    max_tokens: bool,
    max_completion_tokens: bool,
    prefill: bool,
    /// How vLLM marks a prefill. DeepSeek and Mistral mark it with `prefix`.
    continue_final_message: bool,
    /// The last reply schema that was refused. A server may well take the next.
    schema: Option<String>,
    /// These two hold for one prompt, for the same reason.
    tools: bool,
    history: bool,
}

impl Unsupported {
    pub(super) fn for_next_prompt(&self) -> Self {
        Self { tools: false, history: false, ..self.clone() }
    }

    pub(super) fn sends_prefill(&self, prompt: &Prompt) -> bool {
        prompt.prefill().is_some() && !self.prefill
    }

    /// Whether the prompt must be sent again without its prefill. A server that refused a marker may
    /// have read the prefill as a finished turn, unless its `reply` starts with it, as Mistral's does.
    pub(super) fn ignores_prefill(&mut self, prompt: &Prompt, reply: &str) -> bool {
        let is_echoed = prompt.prefill().is_some_and(|prefill| reply.starts_with(prefill));
        let ignores = self.sends_prefill(prompt) && self.continue_final_message && !is_echoed;
        self.prefill |= ignores;
        ignores
    }

    fn tools_of<'a>(&self, prompt: &'a Prompt) -> Option<&'a str> {
        prompt.tools.as_deref().filter(|_| !self.tools)
    }

    /// The rest of a prefill and a tool call have no schema of their own. Anthropic takes no schema
    /// that leaves a value free.
    fn schema_of<'a>(&self, api: Api, prompt: &'a Prompt) -> Option<&'a str> {
        let is_wanted = !self.sends_prefill(prompt) && self.tools_of(prompt).is_none();
        let schema =
            prompt.schema.as_deref().filter(|_| is_wanted && self.schema != prompt.schema)?;
        let is_closed =
            || serde_json::from_str(schema).is_ok_and(|schema| is_closed(&schema, false));
        (api == Api::OpenAi || is_closed()).then_some(schema)
    }

    fn messages_of(&self, prompt: &Prompt) -> Vec<Message> {
        let before_own =
            prompt.messages.len().saturating_sub(1 + usize::from(prompt.prefill().is_some()));
        if self.tools_of(prompt).is_some() {
            prompt.conversation.clone()
        } else if self.sends_prefill(prompt) || prompt.prefill().is_none() && !self.history {
            prompt.messages.clone()
        } else {
            // The text has the conversation, but not its pictures.
            let mut message = Message::new(Role::User, &prompt.text);
            message
                .images
                .extend(prompt.messages[..before_own].iter().flat_map(|one| one.images.clone()));
            vec![message]
        }
    }

    /// Leaves out the part that an error may be about, and says whether there was one left.
    pub(super) fn learn(&mut self, api: Api, prompt: &Prompt, status: u16, message: &str) -> bool {
        let message = message.to_ascii_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| message.contains(word));
        // Many servers do not say what is wrong with a bad request.
        let may_be_about = |words: &[&str]| status == 400 || names(words);
        let has_prefill = self.sends_prefill(prompt);
        if !matches!(status, 400 | 422 | 500 | 501) {
            return false;
        } else if !self.max_tokens && !self.max_completion_tokens && names(&["max_tokens"]) {
            self.max_tokens = true;
        } else if !self.max_completion_tokens && names(&["max_completion_tokens"]) {
            self.max_completion_tokens = true;
        } else if has_prefill
            && !self.continue_final_message
            && names(&["continue_final_message", "add_generation_prompt"])
        {
            self.continue_final_message = true;
        } else if has_prefill && may_be_about(&["prefix", "prefill", "assistant"]) {
            self.prefill = true;
        } else if self.tools_of(prompt).is_some() && may_be_about(&["tool", "function"]) {
            self.tools = true;
        } else if self.schema_of(api, prompt).is_some()
            && may_be_about(&["format", "schema", "grammar"])
        {
            self.schema.clone_from(&prompt.schema);
        } else if !self.history
            && self.messages_of(prompt).len() > 1
            && may_be_about(&["role", "tool"])
        {
            self.history = true;
        } else {
            return false;
        }
        true
    }

    /// The body for `prompt`. It has no temperature or stop sequence, since some models refuse them.
    pub(super) fn body(&self, api: Api, model: &str, prompt: &Prompt, tokens: u32) -> String {
        let (is_openai, messages) = (api == Api::OpenAi, self.messages_of(prompt));
        let has_new_limit = is_openai && !self.max_completion_tokens;
        let body = object(|body| {
            body.put("model", model);
            match api {
                Api::OpenAi => self.put_chat(body, prompt, &messages),
                Api::Anthropic => put_anthropic(body, &messages, self.tools_of(prompt)),
            }
            body.put_some("max_completion_tokens", has_new_limit.then_some(tokens));
            body.put_some("max_tokens", (!has_new_limit || !self.max_tokens).then_some(tokens));
            if let Some(schema) = self.schema_of(api, prompt) {
                put_schema(body, api, schema);
            }
        });
        body.to_json()
    }

    fn put_chat(&self, body: &mut Object<'_>, prompt: &Prompt, messages: &[Message]) {
        let has_prefill = self.sends_prefill(prompt);
        let marked = messages.iter().zip(1..).map(|(message, count)| {
            object(move |members| {
                put_derived(members, message);
                members
                    .put_some("prefix", (has_prefill && count == messages.len()).then_some(true));
            })
        });
        body.put("messages", array(marked)).put_some("tools", self.tools_of(prompt).map(Raw));
        if has_prefill && !self.continue_final_message {
            body.put("continue_final_message", true).put("add_generation_prompt", false);
        }
    }
}

/// Anthropic has the system prompt beside the messages, and a tool's result in a message of the user's.
fn put_anthropic(body: &mut Object<'_>, messages: &[Message], tools: Option<&str>) {
    let (system, turns): (Vec<_>, Vec<_>) =
        messages.iter().partition(|one| one.role == Role::System);
    let system: Vec<_> = system.iter().map(|message| &*message.content).collect();
    let turns = turns.chunk_by(|a, b| a.role == Role::Tool && b.role == Role::Tool).map(|run| {
        object(move |turn| {
            turn.put(
                "role",
                if run[0].role == Role::Assistant { Role::Assistant } else { Role::User },
            );
            match run {
                [one]
                    if one.role != Role::Tool && one.images.is_empty() && one.calls.is_empty() =>
                {
                    turn.put("content", &one.content)
                }
                _ => {
                    let blocks: Vec<_> = run.iter().flat_map(|message| blocks(message)).collect();
                    turn.put("content", array(blocks.iter().map(|block| Raw(block))))
                }
            };
        })
    });
    body.put_some("system", (!system.is_empty()).then(|| system.join("\n\n")))
        .put("messages", array(turns));
    let Some(tools) = tools.map(Tape::new) else { return };
    let function = tools.root().at("/0/function").unwrap_or_default();
    let tool = object(|tool| {
        tool.put("name", function.child("name"))
            .put_some("description", function.child("description"));
        tool.put("input_schema", function.child("parameters"));
    });
    body.put("tools", array([&tool]));
}

fn blocks(message: &Message) -> Vec<String> {
    let block = |kind: &str, fill: &dyn Fn(&mut Object<'_>)| {
        object(|block| fill(block.put("type", kind))).to_json()
    };
    if message.role == Role::Tool {
        let fill = |result: &mut Object<'_>| {
            _ = result.put("tool_use_id", &message.call_id).put("content", &message.content)
        };
        return vec![block("tool_result", &fill)];
    }
    let text = (!message.content.is_empty())
        .then(|| block("text", &|text| _ = text.put("text", &message.content)));
    let images = message.images.iter().map(|url| {
        let source = match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
            Some((media_type, data)) => block("base64", &|source| {
                _ = source.put("media_type", media_type).put("data", data)
            }),
            None => block("url", &|source| _ = source.put("url", url)),
        };
        block("image", &|image| _ = image.put("source", Raw(&source)))
    });
    let calls = message.calls.iter().map(|call| {
        let is_object = call.arguments.trim_start().starts_with('{') && is_plain(&call.arguments);
        let input = Raw(if is_object { &call.arguments } else { "{}" });
        block("tool_use", &|block| {
            _ = block.put("id", &call.id).put("name", &call.name).put("input", &input)
        })
    });
    text.into_iter().chain(images).chain(calls).collect()
}

/// The schema goes in as text, since a model writes the members in the schema's order.
fn put_schema(body: &mut Object<'_>, api: Api, schema: &str) {
    let is_strict = serde_json::from_str(schema).is_ok_and(|schema| is_closed(&schema, true));
    let named = object(|named| {
        named.put("name", "reply").put("schema", Raw(schema)).put("strict", is_strict);
    });
    let format = object(|format| {
        format.put("type", "json_schema");
        match api {
            Api::OpenAi => format.put("json_schema", &named),
            Api::Anthropic => format.put("schema", Raw(schema)),
        };
    });
    match api {
        Api::OpenAi => body.put("response_format", &format),
        Api::Anthropic => {
            body.put("output_config", object(|config| _ = config.put("format", &format)))
        }
    };
}

/// Whether each value in an outline has a type, and each object a fixed set of members. OpenAI
/// enforces a schema only if `all_required` too.
fn is_closed(schema: &Value, all_required: bool) -> bool {
    let holds = |inner: &Value| is_closed(inner, all_required);
    match (schema["anyOf"].as_array(), schema["type"].as_str()) {
        (Some(branches), _) => branches.iter().all(holds),
        (_, Some("array")) => holds(&schema["items"]),
        (_, Some("object")) => schema["properties"].as_object().is_some_and(|members| {
            let required = schema["required"].as_array().map(Vec::len);
            schema["additionalProperties"] == false
                && (!all_required || required == Some(members.len()))
                && members.values().all(holds)
        }),
        (_, name) => name.is_some(),
    }
}
