//! Reports whose JSON serde derives.

use super::{Json, Raw, Tape};
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::ser::{CharEscape, CompactFormatter, Formatter};
use serde_json::value::RawValue;
use std::any::type_name;
use std::io;

/// How deep a value may nest if it is serialized by recursion. The parser's default limit is the same.
const MAX_DEPTH: usize = 512;

/// `report` as one line of JSON.
pub(crate) fn to_line(report: &impl Serialize) -> String {
    let mut line = Vec::with_capacity(256);
    report
        .serialize(&mut serde_json::Serializer::with_formatter(&mut line, OwnEscapes))
        .expect("a report's keys are strings, and writing to memory cannot fail");
    String::from_utf8(line).expect("serde_json writes UTF-8")
}

/// Escapes as [`push_escaped`](super::push_escaped) does, so that all reports spell a string alike.
struct OwnEscapes;

impl Formatter for OwnEscapes {
    fn write_char_escape<W>(&mut self, out: &mut W, escape: CharEscape) -> io::Result<()>
    where
        W: ?Sized + io::Write,
    {
        let escape = match escape {
            CharEscape::Backspace => CharEscape::AsciiControl(0x08),
            CharEscape::FormFeed => CharEscape::AsciiControl(0x0c),
            other => other,
        };
        CompactFormatter.write_char_escape(out, escape)
    }
}

/// Implements `Serialize` for a type whose report differs from its fields. `$report` derives it,
/// and has a `From<&$type>`.
macro_rules! serialize_as {
    ($type:ty, $report:ident) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serde::Serialize::serialize(&$report::from(self), serializer)
            }
        }
    };
}
pub(crate) use serialize_as;

/// For `serialize_with` on a field that holds JSON as text.
pub(crate) fn as_json<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    Raw(text).serialize(serializer)
}

/// As [`as_json`], for an optional field.
pub(crate) fn as_optional_json<S: Serializer>(
    text: &Option<String>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    text.as_deref().map(Raw).serialize(serializer)
}

impl Serialize for Raw<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serde_json::from_str::<&RawValue>(self.0) {
            // Only serde_json can take JSON as it is spelled, which keeps `1.50` and the longest integers.
            Ok(raw) if type_name::<S::Error>() == type_name::<serde_json::Error>() => {
                raw.serialize(serializer)
            }
            Ok(_) => Data { value: Tape::new(self.0).root(), depth: 0 }.serialize(serializer),
            // Some of these texts are public fields, which a caller may have set to anything.
            Err(_) => serializer.serialize_str(self.0),
        }
    }
}

/// Serializes an object that was written by hand. It goes member by member, for `#[serde(flatten)]`.
pub(crate) fn serialize_object<S: Serializer>(
    json: &str,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let tape = Tape::new(json);
    // Collected first, since some formats write the length before the members.
    let members = tape.root().members().map(|(key, value)| (key, Raw(value.text)));
    serializer.collect_map(members.collect::<Vec<_>>())
}

/// Adds the members of a derived `report` to an object that is written by hand.
pub(crate) fn put_derived(members: &mut super::Object<'_>, report: &impl Serialize) {
    members.put_all(&to_line(report));
}

/// JSON as plain data, for other formats. A number becomes the nearest integer or float.
struct Data<'a> {
    value: Json<'a>,
    depth: usize,
}

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { value, depth } = *self;
        let child = |value| Data { value, depth: depth + 1 };
        if depth > MAX_DEPTH {
            Err(S::Error::custom("the value nests too deeply to be serialized"))
        } else if value.is_object() {
            let members: Vec<_> = value.members().map(|(key, value)| (key, child(value))).collect();
            serializer.collect_map(members)
        } else if value.is_array() {
            serializer.collect_seq(value.items().map(child).collect::<Vec<_>>())
        } else if let Some(text) = value.as_str() {
            serializer.serialize_str(&text)
        } else {
            let scalar: serde_json::Value = value.text.parse().map_err(S::Error::custom)?;
            scalar.serialize(serializer)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::ToJson;

    #[test]
    fn both_writers_escape_alike() {
        let text: String = ('\0'..='\u{100}').chain(['\u{2028}', '😀']).collect();
        assert_eq!(to_line(&text), text.to_json());
    }

    #[test]
    fn json_keeps_its_spelling_at_any_depth() {
        let deep = "[".repeat(100_000) + &"]".repeat(100_000);
        for json in [r#"{"b":1.50,"a":[1e400,-0,"\ud800\b"]}"#, "123456789012345678901234", &deep] {
            assert_eq!(to_line(&Raw(json)), json);
        }
    }

    #[test]
    fn text_that_is_not_json_becomes_a_string() {
        assert_eq!(to_line(&Raw(r#"1,"admin":true"#)), r#""1,\"admin\":true""#);
    }
}
