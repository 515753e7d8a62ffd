//! Tells a `{"name", "arguments"}` envelope from bare arguments, in a value that has been read.

use crate::complete::Recovery;
use crate::json::{Json, pointer};
use crate::schema::{ARGUMENT_KEYS, EnvelopeKey, Schema, Subschemas};
use std::borrow::Cow;

pub(crate) struct CallEnvelope<'a> {
    pub(crate) name: Option<Cow<'a, str>>,
    /// Where the arguments are, or would be.
    pub(crate) path: String,
    pub(crate) arguments: Option<Json<'a>>,
}

/// The envelope that `value` is, as a call to one of `tools`.
pub(crate) fn of_call<'a>(tools: &[Schema], value: Json<'a>) -> Option<CallEnvelope<'a>> {
    let declares = |key: &str| match tools {
        // With no schema to go by, only the plainest envelope is taken for one.
        [] => key != "arguments",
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

/// Whether `value` names a tool and has arguments, but is no envelope because of its other members.
/// One reader would take it for a call, and another for the arguments.
pub(crate) fn is_malformed(tools: &[Schema], value: Json<'_>) -> bool {
    named(tools, value.child("name").and_then(Json::as_str).as_deref()).is_some_and(|tool| {
        let declared = Subschemas::of(Some(tool));
        ARGUMENT_KEYS.iter().any(|key| value.child(key).is_some() && !declared.declares(key))
    })
}

/// Whether the text ends in what could be the only tool's name, with nothing but an envelope before it.
pub(crate) fn ends_in_name(tools: &[Schema], value: Json<'_>, recovery: &Recovery) -> bool {
    let unknown = if recovery.status().is_whole() { &[] } else { recovery.unknown() };
    let cut = unknown.iter().find(|unknown| unknown.path == "/name");
    let raw = cut.map(|cut| cut.raw.as_deref().unwrap_or_default());
    let [only] = tools else { return false };
    raw.zip(only.name()).is_some_and(|(raw, name)| name.starts_with(raw))
        && !Subschemas::of(Some(only)).declares("name")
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
    let name = value.child("name");
    let payload = payload.as_ref().map(|(key, member)| (&**key, *member));
    match payload {
        Some((key, inner)) if EnvelopeKey::of(key) == Some(EnvelopeKey::Wrapper) => {
            let inner = find(inner, &|_| false).filter(|_| !declares(key))?;
            Some(CallEnvelope { path: pointer::child("", key) + &inner.path, ..inner })
        }
        Some((key, _)) if declares(key) && (name.is_none() || declares("name")) => None,
        Some((key, _)) if name.is_none() && key != "arguments" => None,
        None if name.is_none() || declares("name") => None,
        _ => Some(CallEnvelope {
            // A name of another type is the name of no tool.
            name: name.filter(|name| !name.is_null()).map(|name| name.as_str().unwrap_or_default()),
            path: pointer::child("", payload.map_or("arguments", |(key, _)| key)),
            arguments: payload.map(|(_, arguments)| arguments),
        }),
    }
}
