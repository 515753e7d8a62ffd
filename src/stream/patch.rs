//! The changes to a live value, for keeping a copy of it elsewhere.

use super::{Event, Path, Segment};
use crate::json::derived::{as_json, to_line};
use serde::{Serialize, Serializer};
use serde_json::Value;
use std::borrow::Cow;

/// One change to a [`Live`](super::Live) value. Applied in order to `null`, they rebuild it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub enum Patch<'a> {
    /// Puts a value in place. An index may be the array's length, which adds an element.
    Set {
        /// The place that changes.
        #[serde(serialize_with = "as_pointer")]
        #[cfg_attr(test, ts(type = "string"))]
        path: Cow<'a, Path>,
        /// The value, as JSON, so that a number keeps its spelling.
        #[serde(rename = "value", serialize_with = "as_json")]
        #[cfg_attr(test, ts(type = "Json"))]
        json: Cow<'a, str>,
    },
    /// Adds text to a string.
    Append {
        /// The place that changes.
        #[serde(serialize_with = "as_pointer")]
        #[cfg_attr(test, ts(type = "string"))]
        path: Cow<'a, Path>,
        /// The text, decoded.
        #[serde(rename = "value")]
        #[cfg_attr(test, ts(type = "string"))]
        text: Cow<'a, str>,
    },
}

impl<'a> Patch<'a> {
    /// The place that changes.
    pub fn path(&self) -> &Path {
        let (Self::Set { path, .. } | Self::Append { path, .. }) = self;
        path
    }

    pub(crate) fn path_mut(&mut self) -> &mut Cow<'a, Path> {
        let (Self::Set { path, .. } | Self::Append { path, .. }) = self;
        path
    }

    /// The same patch, borrowing nothing.
    pub fn into_owned(self) -> Patch<'static> {
        let own = |path: Cow<'_, Path>| Cow::Owned(path.into_owned());
        match self {
            Self::Set { path, json } => {
                Patch::Set { path: own(path), json: json.into_owned().into() }
            }
            Self::Append { path, text } => {
                Patch::Append { path: own(path), text: text.into_owned().into() }
            }
        }
    }

    /// Makes the change to `root`, and says whether it could: not if an earlier patch was left out.
    pub fn apply(&self, root: &mut Value) -> bool {
        let depth = self.path().depth();
        let mut segments = self.path().segments().enumerate();
        let target = segments.try_fold(root, |value, (at, segment)| {
            let adds = at + 1 == depth && matches!(self, Self::Set { .. });
            match (value, segment) {
                (Value::Object(members), Segment::Key(key)) => match adds {
                    true => Some(members.entry(key).or_insert(Value::Null)),
                    false => members.get_mut(key),
                },
                (Value::Array(elements), Segment::Index(index)) => {
                    if adds && index == elements.len() {
                        elements.push(Value::Null);
                    }
                    elements.get_mut(index)
                }
                _ => None,
            }
        });
        match (self, target) {
            (Self::Set { json, .. }, Some(target)) => *target = super::tree::value_of(json),
            (Self::Append { text, .. }, Some(Value::String(string))) => string.push_str(text),
            _ => return false,
        }
        true
    }

    /// One line of JSON: `{"op":"set","path":…,"value":…}`, or the same with `append`.
    pub fn report(&self) -> String {
        to_line(self)
    }
}

/// The JSON that first shows the value which `event` starts, and whether that value is unfinished.
#[inline(always)]
pub(super) fn shown(event: Event<'_>) -> Option<(&str, bool)> {
    Some(match event {
        Event::ObjectStart => ("{}", true),
        Event::ArrayStart => ("[]", true),
        Event::StringStart => ("\"\"", true),
        Event::Number(text) => (text, false),
        Event::Bool(flag) => (if flag { "true" } else { "false" }, false),
        Event::Null => ("null", false),
        _ => return None,
    })
}

fn as_pointer<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(path)
}
