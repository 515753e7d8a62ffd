//! Tells a `{"name", "arguments"}` envelope from bare arguments, in a value that has been read.

use super::prefix::JsonPrefix;
use crate::complete::Recovery;
use crate::json::{Json, pointer};
use crate::schema::{ARGUMENT_KEYS, EnvelopeKey, NAME_KEYS, Schema, Subschemas, WRAPPER_KEYS};
use std::borrow::Cow;

pub(crate) struct CallEnvelope<'a> {
    pub(crate) name: Option<Cow<'a, str>>,
    /// Where the arguments are, or would be.
    pub(crate) path: String,
    pub(crate) arguments: Option<Json<'a>>,
    /// Its `status` says that the provider did not finish the call.
    pub(crate) is_unfinished: bool,
}

/// The envelope that `value` is, as a call to one of `tools`.
pub(crate) fn of_call<'a>(tools: &[Schema], value: Json<'a>) -> Option<CallEnvelope<'a>> {
    let declares = |key: &str| match tools {
        // With no schema to go by, `{"name", "input"}` may be a tool's own arguments.
        [] => key != "arguments" && !is_telling(value),
        [only] => Subschemas::of(Some(only)).declares(key),
        _ => false,
    };
    find(value, &declares).filter(|envelope| {
        // `{"name": "x"}` alone is a call only if it can be nothing else.
        envelope.arguments.is_some()
            || named(tools, envelope.name.as_deref()).is_some()
            || tools.len() > 1
    })
}

/// The key of the name, if `value` has one.
fn name_key(value: Json<'_>) -> Option<&'static str> {
    NAME_KEYS.into_iter().find(|key| value.child(key).is_some())
}

fn name_in(value: Json<'_>) -> Option<Json<'_>> {
    value.child(name_key(value)?)
}

fn arguments_in(value: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    ARGUMENT_KEYS.iter().filter_map(move |key| value.child(key))
}

/// Whether `value` has more of a call than a name and arguments: a wrapper, or a provider's own words.
fn is_telling(value: Json<'_>) -> bool {
    let is_call = |call: Json<'_>| name_in(call).is_some() && arguments_in(call).next().is_some();
    let has_type =
        ["tool_use", "tool_call", "function_call"].iter().any(|kind| value.get("type").is(kind));
    WRAPPER_KEYS.iter().filter_map(|key| value.child(key)).any(is_call)
        || is_call(value) && (has_type || name_key(value) != Some("name"))
}

/// Whether `value`, which was not taken for an envelope, has one in it whose arguments are a string
/// of JSON that is cut. What a tool declares is its own business.
pub(crate) fn hides_cut(tools: &[Schema], value: Json<'_>) -> bool {
    fn is_in(value: Json<'_>, declares: &dyn Fn(&str) -> bool) -> bool {
        let is_cut = |text: Cow<'_, str>| {
            let prefix = JsonPrefix::read(&text);
            prefix.root().is_object() && !prefix.root().is_whole && !prefix.is_damaged
        };
        let has_name = name_in(value).is_some();
        value.items().any(|item| is_in(item, &|_| false))
            || value.members().filter(|(key, _)| !declares(key)).any(|(key, member)| {
                has_name && ARGUMENT_KEYS.contains(&&*key) && member.as_str().is_some_and(is_cut)
                    || is_in(member, &|_| false)
            })
    }
    tools.len() < 2 && value.text.contains("\"{") && {
        let tool = Subschemas::of(tools.first());
        !(tool.is_given() && value.is_array()) && is_in(value, &|key| tool.declares(key))
    }
}

/// Whether `value` names a tool and has arguments, but is no envelope because of its other members.
/// One reader would take it for a call, and another for the arguments.
pub(crate) fn is_malformed(tools: &[Schema], value: Json<'_>) -> bool {
    named(tools, name_in(value).and_then(Json::as_str).as_deref()).is_some_and(|tool| {
        let declared = Subschemas::of(Some(tool));
        ARGUMENT_KEYS.iter().any(|key| value.child(key).is_some() && !declared.declares(key))
    })
}

/// Whether one of `tools` declares every member of `value`.
pub(crate) fn may_be_arguments(tools: &[Schema], value: Json<'_>) -> bool {
    tools.iter().any(|tool| {
        let declared = Subschemas::of(Some(tool));
        value.members().all(|(key, _)| declared.declares(&key))
    })
}

/// Whether the text ends in what could be the only tool's name, with nothing but an envelope before it.
pub(crate) fn ends_in_name(tools: &[Schema], value: Json<'_>, recovery: &Recovery) -> bool {
    let unknown = if recovery.status().is_whole() { &[] } else { recovery.unknown() };
    let is_name = |path: &str| NAME_KEYS.iter().any(|key| path.strip_prefix('/') == Some(key));
    let cut = unknown.iter().find(|unknown| is_name(&unknown.path));
    let raw = cut.map(|cut| cut.raw.as_deref().unwrap_or_default());
    let [only] = tools else { return false };
    raw.zip(only.name()).is_some_and(|(raw, name)| name.starts_with(raw))
        && !Subschemas::of(Some(only)).declares(name_key(value).unwrap_or("name"))
        && find(value, &|_| false).is_some()
}

fn named<'t>(tools: &'t [Schema], name: Option<&str>) -> Option<&'t Schema> {
    tools.iter().find(|tool| name.is_some() && tool.name() == name)
}

/// The envelope that `value` is, unless a tool that `declares` these keys would take it as it is.
pub(crate) fn find<'a>(
    value: Json<'a>,
    declares: &dyn Fn(&str) -> bool,
) -> Option<CallEnvelope<'a>> {
    let mut payload = value.is_object().then_some(None)?;
    for (key, member) in value.members() {
        let carries =
            matches!(EnvelopeKey::of(&key)?, EnvelopeKey::Arguments | EnvelopeKey::Wrapper);
        if carries && payload.replace((key, member)).is_some() {
            return None;
        }
    }
    let (name, name_key) = (name_in(value), name_key(value).unwrap_or("name"));
    let is_unfinished = ["incomplete", "in_progress", "failed", "cancelled"]
        .iter()
        .any(|status| value.get("status").is(status));
    // A call with two names could be to either tool.
    if NAME_KEYS.iter().all(|key| value.child(key).is_some()) {
        return None;
    }
    let payload = payload.as_ref().map(|(key, member)| (&**key, *member));
    match payload {
        Some((key, inner)) if EnvelopeKey::of(key) == Some(EnvelopeKey::Wrapper) => {
            let inner = find(inner, &|_| false).filter(|_| !declares(key))?;
            Some(CallEnvelope {
                path: pointer::child("", key) + &inner.path,
                is_unfinished: is_unfinished || inner.is_unfinished,
                ..inner
            })
        }
        Some((key, _)) if declares(key) && (name.is_none() || declares(name_key)) => None,
        Some((key, _)) if name.is_none() && key != "arguments" => None,
        None if name.is_none() || declares(name_key) => None,
        _ => Some(CallEnvelope {
            // A name of another type is the name of no tool.
            name: name.filter(|name| !name.is_null()).map(|name| name.as_str().unwrap_or_default()),
            path: pointer::child("", payload.map_or("arguments", |(key, _)| key)),
            arguments: payload.map(|(_, arguments)| arguments),
            is_unfinished,
        }),
    }
}
