//! Tells a `{"name", "arguments"}` envelope from bare arguments.

use super::Checker;
use super::shape::Shape;
use crate::{Recovery, Schema};
use serde_json::Value;

/// What providers and chat templates call the arguments.
const ARGUMENT_KEYS: [&str; 4] = ["arguments", "parameters", "input", "args"];
const OTHER_KEYS: [&str; 7] = ["name", "id", "type", "call_id", "index", "status", "caller"];
/// OpenAI and Gemini put the envelope inside one more object.
const WRAPPER_KEYS: [&str; 2] = ["function", "functionCall"];

pub(crate) struct Envelope<'a> {
    pub(crate) name: Option<&'a str>,
    /// Where the arguments are, or would be.
    pub(crate) path: String,
    pub(crate) arguments: Option<&'a Value>,
}

/// The envelope that `value` is, as a call to one of the checker's tools.
pub(crate) fn of_call<'a>(checker: &Checker, value: &'a Value) -> Option<Envelope<'a>> {
    // With no schema to go by, only the plainest envelope is taken for one.
    let declares = |key: &str| match checker.tools() {
        [] => key != "arguments",
        _ => Shape::of(checker.tool_named(None).and_then(Schema::as_json)).declares(key),
    };
    find(value, &declares).filter(|envelope| {
        // `{"name": "x"}` alone is a call only if it can be nothing else.
        let names_tool = envelope.name.is_some() && checker.names_tool(envelope.name);
        envelope.arguments.is_some() || names_tool || checker.tools().len() > 1
    })
}

/// Whether `value` has a member that an envelope would have, and that the only tool does not.
pub(super) fn may_be_one(checker: &Checker, value: &Value) -> bool {
    let Some(schema) = checker.tool_named(None).and_then(Schema::as_json) else { return false };
    let mut keys = ["name"].iter().chain(&ARGUMENT_KEYS).chain(&WRAPPER_KEYS);
    keys.any(|key| value.get(key).is_some() && !Shape::of(Some(schema)).declares(key))
}

/// Whether the text ends in what could be a tool's name, with nothing but an envelope before it.
pub(super) fn ends_in_name(checker: &Checker, value: &Value, recovery: &Recovery) -> bool {
    let cut = recovery.unknown().iter().find(|unknown| unknown.path == "/name");
    let raw = cut.map(|cut| cut.raw.as_deref().unwrap_or_default());
    let mut names = checker.tools().iter().filter_map(Schema::name);
    raw.is_some_and(|raw| names.any(|name| name.starts_with(raw)))
        && find(value, &|_| false).is_some()
}

/// Whether `value` names a tool and has arguments, but is no envelope for its other members. One
/// reader would take it for a call, and another for the arguments.
pub(super) fn is_malformed(checker: &Checker, value: &Value) -> bool {
    let Some(name) = value["name"].as_str() else { return false };
    let shape = Shape::of(checker.tool_named(Some(name)).and_then(Schema::as_json));
    checker.names_tool(Some(name))
        && ARGUMENT_KEYS.iter().any(|key| value.get(key).is_some() && !shape.declares(key))
}

/// The envelope that `value` is, unless a tool that `declares` these keys would take it as it is.
pub(crate) fn find<'a>(value: &'a Value, declares: &dyn Fn(&str) -> bool) -> Option<Envelope<'a>> {
    let mut payload = None;
    for (key, member) in value.as_object()? {
        let carries = ARGUMENT_KEYS.contains(&&**key) || WRAPPER_KEYS.contains(&&**key);
        if !OTHER_KEYS.contains(&&**key) && (!carries || payload.replace((key, member)).is_some()) {
            return None;
        }
    }
    let name = value.get("name");
    match payload {
        Some((key, inner)) if WRAPPER_KEYS.contains(&&**key) => {
            let inner = find(inner, &|_| false).filter(|_| !declares(key))?;
            Some(Envelope { path: format!("/{key}{}", inner.path), ..inner })
        }
        Some((key, _)) if declares(key) && (name.is_none() || declares("name")) => None,
        Some((key, _)) if name.is_none() && key != "arguments" => None,
        None if name.is_none() || declares("name") => None,
        _ => Some(Envelope {
            // A name of another type is the name of no tool.
            name: name.filter(|name| !name.is_null()).map(|name| name.as_str().unwrap_or_default()),
            path: format!("/{}", payload.map_or("arguments", |(key, _)| key)),
            arguments: payload.map(|(_, arguments)| arguments),
        }),
    }
}
