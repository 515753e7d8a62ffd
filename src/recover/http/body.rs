//! The body of a request, and how it is made simpler for a server that refuses a part of it.

use super::Api;
use crate::json::{Object, Raw, ToJson, array, object};
use crate::recover::{Message, Prompt, Role};
use serde_json::Value;

/// The optional parts of a request that a server has refused.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Unsupported {
    /// The token limit goes under both of its names until one is refused: OpenAI's newer models
    /// refuse the old one, and Ollama ignores the new one without an error.
    max_tokens: bool,
    max_completion_tokens: bool,
    schema: bool,
    prefill: bool,
    /// How DeepSeek and Mistral mark a prefill.
    prefix: bool,
    /// How vLLM marks a prefill.
    continue_final_message: bool,
}

impl Unsupported {
    pub(super) fn sends_prefill(self, prompt: &Prompt) -> bool {
        prompt.prefill().is_some() && !self.prefill
    }

    /// A reply to a prefill is the rest of the call, and so has no schema of its own.
    fn schema_of(self, prompt: &Prompt) -> Option<&str> {
        prompt.schema.as_deref().filter(|_| !self.schema && !self.sends_prefill(prompt))
    }

    /// Adds the part that an error may be about, and says whether there was one left.
    pub(super) fn learn(&mut self, prompt: &Prompt, status: u16, message: &str) -> bool {
        let message = message.to_ascii_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| message.contains(word));
        // Many servers do not say what is wrong with a bad request.
        let may_be_about = |words: &[&str]| status == 400 || names(words);
        let (has_prefill, has_schema) =
            (self.sends_prefill(prompt), self.schema_of(prompt).is_some());
        let parts = [
            (!self.max_completion_tokens && names(&["max_tokens"]), &mut self.max_tokens),
            (names(&["max_completion_tokens"]), &mut self.max_completion_tokens),
            (
                has_prefill && names(&["continue_final_message", "add_generation_prompt"]),
                &mut self.continue_final_message,
            ),
            (has_prefill && names(&["prefix"]), &mut self.prefix),
            (has_prefill && may_be_about(&["prefill", "assistant"]), &mut self.prefill),
            (has_schema && may_be_about(&["format", "schema", "grammar"]), &mut self.schema),
        ];
        let part = parts.into_iter().find(|(is_blamed, refused)| *is_blamed && !**refused);
        let part = part.filter(|_| matches!(status, 400 | 422 | 500 | 501));
        part.map(|(_, refused)| *refused = true).is_some()
    }

    /// The body for `prompt`. It has no temperature or stop sequence, since some models refuse them.
    pub(super) fn body(self, api: Api, model: &str, prompt: &Prompt, tokens: u32) -> String {
        let (is_openai, has_prefill) = (api == Api::OpenAi, self.sends_prefill(prompt));
        let alone = [Message::new(Role::User, &prompt.text)];
        let messages = if has_prefill { &prompt.messages[..] } else { &alone };
        let messages = messages.iter().map(|message| {
            let is_prefix = is_openai && message.role == Role::Assistant && !self.prefix;
            object(move |members| {
                members.put("role", message.role).put("content", &message.content);
                members.put_some("prefix", is_prefix.then_some(true));
            })
        });
        let has_new_limit = is_openai && !self.max_completion_tokens;
        let body = object(|body| {
            body.put("model", model).put("messages", array(messages.clone()));
            body.put_some("max_completion_tokens", has_new_limit.then_some(tokens));
            body.put_some("max_tokens", (!has_new_limit || !self.max_tokens).then_some(tokens));
            if is_openai && has_prefill && !self.continue_final_message {
                body.put("continue_final_message", true).put("add_generation_prompt", false);
            }
            if let Some(schema) = self.schema_of(prompt) {
                put_schema(body, api, schema);
            }
        });
        body.to_json()
    }
}

/// The schema goes in as text, since a model writes the members in the schema's order.
fn put_schema(body: &mut Object<'_>, api: Api, schema: &str) {
    let is_strict = serde_json::from_str(schema).is_ok_and(|schema| is_strict(&schema));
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

/// Whether OpenAI can enforce `schema`: each value has a type, and each object a fixed set of members.
fn is_strict(schema: &Value) -> bool {
    let (types, members) = (&schema["type"], schema["properties"].as_object());
    let is = |name: &str| {
        types == name || types.as_array().is_some_and(|all| all.contains(&name.into()))
    };
    let is_fixed = schema["additionalProperties"] == false
        && members.is_some_and(|members| {
            schema["required"].as_array().map(Vec::len) == Some(members.len())
                && members.values().all(is_strict)
        });
    match schema["anyOf"].as_array() {
        Some(branches) => branches.iter().all(is_strict),
        None => {
            !types.is_null()
                && (is_fixed || !is("object"))
                && (!is("array") || is_strict(&schema["items"]))
        }
    }
}
