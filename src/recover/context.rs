//! Reads the `context` of a request as messages, whichever provider or framework stored them.
//!
//! A stored message holds more than a model may see: LangChain's `artifact`, metadata, ids, token
//! counts, reasoning. No list of those could be complete, so only what is known to be for the model
//! is taken: a role, text, pictures, tool calls and their results. Whatever is no message is data
//! that the caller chose to show, and stays as it is.

use super::message::{EarlierCall, Message, Role};
use crate::json::{Json, Tape, ToJson, object};
use crate::options::Options;
use std::borrow::Cow;

/// Where a message has its parts.
const CONTENT: [&str; 2] = ["content", "parts"];
/// Where a request has its system prompt, and its conversation.
const SYSTEM: [&str; 4] = ["system", "instructions", "systemInstruction", "system_instruction"];
const HISTORY: [&str; 3] = ["messages", "input", "contents"];
/// Where a call or its result has the call's id.
const CALL_ID: [&str; 6] =
    ["call_id", "tool_call_id", "tool_use_id", "toolCallId", "toolUseId", "id"];
/// Only a LangChain message has one of these beside its content. It may have been stored with no role.
const LANGCHAIN: [&str; 4] = ["artifact", "additional_kwargs", "response_metadata", "tool_calls"];

/// The messages in `context`. Text and data around them become messages of the user's.
pub(super) fn read(context: &str) -> Vec<Message> {
    let is_one_value = serde_json::from_str::<serde::de::IgnoredAny>(context).is_ok()
        || matches!(context.trim_start().lines().next().map(str::trim), Some("[" | "{"));
    let (mut messages, mut data) = (Vec::new(), Vec::new());
    let flush = |data: &mut Vec<&str>| Message::new(Role::User, std::mem::take(data).join("\n"));
    for piece in context.split(|c| c == '\n' && !is_one_value) {
        // Leniently, since a `NaN` in an artifact must not turn its message into plain text.
        let is_json = piece.trim_start().starts_with(['[', '{']);
        let recovery = is_json.then(|| Options::new().repair(piece).ok()).flatten();
        match recovery.and_then(|recovery| messages_in(Tape::new(recovery.json()).root())) {
            Some(found) => messages.extend([flush(&mut data)].into_iter().chain(found)),
            None if piece.trim().is_empty() && data.is_empty() => {}
            None => data.push(piece),
        }
    }
    messages.push(flush(&mut data));
    messages.retain(|message| !message.is_empty() || message.role == Role::Tool);
    messages
}

/// `messages` as text, for a prompt that is one string.
pub(super) fn transcript(messages: &[Message]) -> String {
    let is_plain = matches!(messages, [only] if only.role == Role::User);
    let turns = messages.iter().map(|message| {
        let text = Some(message.content.clone()).filter(|text| !text.is_empty());
        let images = message.images.iter().map(|_| "[a picture]".into());
        let calls = message.calls.iter().map(|call| format!("{}({})", call.name, call.arguments));
        let said = text.into_iter().chain(images).chain(calls).collect::<Vec<_>>().join("\n");
        if is_plain { said } else { format!("{}: {said}", message.role) }
    });
    turns.collect::<Vec<_>>().join("\n")
}

/// The messages in `json`, at any depth, if it has one.
fn messages_in(json: Json<'_>) -> Option<Vec<Message>> {
    if let Some((role, message)) = as_message(json) {
        return Some(read_message(role, message));
    }
    let is_request = first(json, &HISTORY).exists()
        && first(json, &["model", "tools", "generationConfig"]).exists();
    let items = json.items().map(|item| (Cow::from(""), item));
    let found: Vec<_> =
        json.members().chain(items).map(|(key, child)| (key, child, messages_in(child))).collect();
    if found.iter().all(|(.., messages)| messages.is_none()) {
        return None;
    }
    let mut system = Vec::new();
    let others = found.into_iter().flat_map(|(key, child, messages)| match messages {
        _ if SYSTEM.contains(&&*key) => {
            system.extend(read_message(Role::System, child));
            Vec::new()
        }
        // The rest of a request is settings.
        _ if is_request && !HISTORY.contains(&&*key) => Vec::new(),
        Some(messages) => messages,
        None if json.is_array() => vec![Message::new(Role::User, text_of(child))],
        None => {
            let member = object(|members| _ = members.put_escaped(&key, child));
            vec![Message::new(Role::User, member.to_json())]
        }
    });
    let others: Vec<_> = others.collect();
    Some(system.into_iter().chain(others).collect())
}

fn role_named(name: &str) -> Option<Role> {
    let name = name.trim_end_matches("Chunk").trim_end_matches("Message").to_ascii_lowercase();
    Some(match &*name {
        "system" | "developer" => Role::System,
        "user" | "human" | "chat" | "request" => Role::User,
        "assistant" | "ai" | "model" | "response" => Role::Assistant,
        "tool" | "function" => Role::Tool,
        _ => return None,
    })
}

/// The role of `json` and the value that has its content, if it is a message.
fn as_message(json: Json<'_>) -> Option<(Role, Json<'_>)> {
    let named = |name: Json<'_>| role_named(&name.as_str()?);
    if let [role, content] = json.items().take(3).collect::<Vec<_>>()[..] {
        let is_content = content.as_str().is_some() && named(content).is_none();
        return named(role).filter(|_| is_content).map(|role| (role, content));
    }
    // LangChain's two stored forms wrap the message, and one has its class in `id`.
    let has_content = |json: &Json<'_>| first(*json, &CONTENT).exists();
    let body = Some(first(json, &["kwargs", "data"])).filter(has_content);
    let body = body.filter(|_| !has_content(&json)).unwrap_or(json);
    let class = json.child("id").and_then(|path| path.items().last());
    let names = ["role", "type", "kind"].into_iter().filter_map(|key| json.child(key));
    let role = names.chain(class).find_map(named);
    if has_content(&body) || role.is_some() && body.child("tool_calls").is_some() {
        let implied = body.child("tool_call_id").map(|_| Role::Tool);
        let is_langchain = first(body, &LANGCHAIN).exists();
        let implied = implied.or(is_langchain.then_some(Role::User));
        if let Some(role) = role.or(implied) {
            return Some((role, body));
        }
    }
    // In the Responses API, these stand beside the messages.
    let is_item = |kind: &str| kind == "reasoning" || kind.ends_with("_call") || is_result(kind);
    (is_item(&kind_of(json)) && first(json, &CALL_ID).exists()).then_some((Role::Assistant, json))
}

/// The messages that `json` makes: each result in it is one of its own.
fn read_message(role: Role, json: Json<'_>) -> Vec<Message> {
    let (mut message, mut others) = (Message::new(role, ""), Vec::new());
    let content = first(json, &CONTENT);
    let is_part = !content.exists() || kind_of(json) == "reasoning" || is_result(&kind_of(json));
    add_part(&mut message, if is_part { json } else { content }, &mut others);
    message.calls.extend(json.child("tool_calls").unwrap_or_default().items().filter_map(call_in));
    if role == Role::Tool {
        message.call_id = json.child("tool_call_id").and_then(Json::as_str).map(String::from);
    } else if !message.calls.is_empty() {
        message.role = Role::Assistant;
    }
    let is_wrapper = message.is_empty() && !others.is_empty();
    others.extend((!is_wrapper).then_some(message));
    others
}

/// Adds what a model may see of `part` to `message`, or as a message of its own to `others`.
fn add_part(message: &mut Message, part: Json<'_>, others: &mut Vec<Message>) {
    let mut add_text = |text: &str| {
        let gap = if message.content.is_empty() { "" } else { "\n" };
        message.content.extend([gap, text]);
    };
    let kind = kind_of(part);
    let wrapped_result = first(part, &["functionResponse", "function_response", "toolResult"]);
    if part.is_array() {
        part.items().for_each(|part| add_part(message, part, others));
    } else if !part.exists() || part.is_null() || is_withheld(part, &kind) {
    } else if !part.is_object() {
        add_text(&text_of(part));
    } else if wrapped_result.exists() || is_result(&kind) {
        let result = if wrapped_result.exists() { wrapped_result } else { part };
        let mut own = Message::new(Role::Tool, "");
        own.call_id = first(result, &CALL_ID).as_str().map(String::from);
        add_part(&mut own, first(result, &["content", "output", "result", "response"]), others);
        others.push(own);
    } else if kind == "system_prompt" {
        others.push(Message::new(Role::System, text_of(first(part, &CONTENT))));
    } else if let Some(call) = call_in(part).filter(|_| message.role != Role::Tool) {
        message.calls.push(call);
    } else if let Some(url) = image_in(part, &kind) {
        message.images.push(url);
    } else if matches!(&*kind, "text" | "input_text" | "output_text" | "user_prompt" | "json")
        || kind.is_empty() && part.child("text").is_some() && message.role != Role::Tool
        || kind.is_empty() && part.child("text").is_some() && part.members().count() == 1
    {
        add_part(message, first(part, &["text", "content", "value", "json"]), others);
    } else if ["file", "document", "audio", "video", "image"]
        .iter()
        .any(|media| kind.contains(media))
        || first(part, &["inlineData", "inline_data", "fileData", "file_data"]).exists()
    {
        let source = part.child("source").filter(|source| kind_of(*source) == "text");
        add_text(&source.map_or("[a file]".into(), |source| text_of(first(source, &["data"]))));
    } else if message.role == Role::Tool || kind.is_empty() && !is_signature(part) {
        // A tool may return any JSON.
        add_text(&part.to_json());
    }
}

/// Whether `part` is the model's own reasoning, or is marked as being for someone else, as in MCP.
fn is_withheld(part: Json<'_>, kind: &str) -> bool {
    let audience = part.at("/annotations/audience").filter(|audience| audience.is_array());
    audience.is_some_and(|all| all.items().all(|who| who.body() != Some("assistant")))
        || kind.contains("thinking")
        || kind.contains("reasoning")
        || part.child("thought").is_some_and(|flag| flag.text == "true")
}

/// Whether `part`, which has no type, is one that Gemini or Bedrock has for its own use.
fn is_signature(part: Json<'_>) -> bool {
    first(part, &["thoughtSignature", "thought_signature", "reasoningContent", "cachePoint"])
        .exists()
}

fn is_result(kind: &str) -> bool {
    kind.ends_with("_call_output") || matches!(kind, "tool_result" | "tool_return")
}

fn call_in(part: Json<'_>) -> Option<EarlierCall> {
    let wrapped = first(part, &["function", "functionCall", "function_call", "toolUse"]);
    let call = if wrapped.is_object() { wrapped } else { part };
    let arguments = first(call, &["arguments", "args", "input"]);
    let name = first(call, &["name", "toolName", "tool_name"]).as_str()?;
    let id = first(part, &CALL_ID).as_str().or(first(call, &CALL_ID).as_str());
    (arguments.exists() || wrapped.is_object()).then(|| EarlierCall {
        id: id.unwrap_or_default().into(),
        name: name.into(),
        arguments: if arguments.exists() { text_of(arguments) } else { "{}".into() },
    })
}

/// The URL of the picture that `part` is.
fn image_in(part: Json<'_>, kind: &str) -> Option<String> {
    const HOLDERS: [&str; 7] =
        ["image_url", "image", "source", "inlineData", "inline_data", "fileData", "file_data"];
    const TYPES: [&str; 4] = ["media_type", "mediaType", "mime_type", "mimeType"];
    const DATA: [&str; 7] = ["url", "data", "base64", "bytes", "fileUri", "file_uri", "image_url"];
    let inner = |json: &Json<'_>| first(*json, &HOLDERS).exists();
    let levels = || std::iter::successors(Some(part), |at| inner(at).then(|| first(*at, &HOLDERS)));
    let media_type = levels().find_map(|level| first(level, &TYPES).as_str().map(String::from));
    let format = part.at("/image/format").and_then(Json::as_str);
    let media_type = media_type.or(format.map(|format| format!("image/{format}")));
    if !media_type.as_ref().map_or(kind.contains("image"), |name| name.starts_with("image/")) {
        return None;
    }
    let data = levels().find_map(|level| level.as_str().or(first(level, &DATA).as_str()))?;
    // Base64 has no colon.
    Some(match data.contains(':') {
        true => data.into(),
        false => format!("data:{};base64,{data}", media_type.as_deref().unwrap_or("image/png")),
    })
}

/// The `type` of a part, spelled with underscores.
fn kind_of(part: Json<'_>) -> String {
    first(part, &["type", "part_kind", "kind"]).as_str().unwrap_or_default().replace('-', "_")
}

/// The first of these members that `json` has, other than `null`.
fn first<'a>(json: Json<'a>, keys: &[&str]) -> Json<'a> {
    keys.iter().find_map(|key| json.child(key).filter(|value| !value.is_null())).unwrap_or_default()
}

/// A string's text, and any other value's JSON.
fn text_of(json: Json<'_>) -> String {
    json.as_str().map_or_else(|| json.to_json(), String::from)
}
