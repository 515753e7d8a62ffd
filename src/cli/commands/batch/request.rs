//! One line of a batch.

use std::fmt::{self, Display};

use json_suture::ErrorKind;
use serde::de::{Deserializer, Visitor};
use serde_json::value::RawValue;

/// Why a line is not a usable request.
pub struct BadLine {
    pub kind: &'static str,
    pub why: String,
    /// In the line; 0 when no one byte is at fault.
    pub offset: usize,
}

impl BadLine {
    pub fn request(why: impl Display) -> Self {
        Self { kind: "request", why: why.to_string(), offset: 0 }
    }

    pub fn schema(why: impl Display) -> Self {
        Self { kind: "schema", why: format!("cannot use the schema: {why}"), offset: 0 }
    }

    pub fn too_long(limit: usize) -> Self {
        let why = format!("longer than the limit of {limit} bytes (see --max-line-size)");
        Self { kind: ErrorKind::Size.as_str(), why, offset: limit }
    }

    fn at(offset: usize, why: impl Display) -> Self {
        Self { offset, ..Self::request(format_args!("{why} at byte {offset}")) }
    }
}

/// Members stay as they were spelled, so that `id` is echoed exactly, even when another is bad.
/// A null member counts as absent, and other members are ignored.
#[derive(serde::Deserialize)]
pub struct Request<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    text: Option<&'a RawValue>,
    schema: Option<&'a RawValue>,
    tool: Option<&'a RawValue>,
    ended: Option<&'a RawValue>,
}

impl<'a> Request<'a> {
    pub fn parse(line: &'a [u8]) -> Result<Self, BadLine> {
        let line = std::str::from_utf8(line)
            .map_err(|error| BadLine::at(error.valid_up_to(), "invalid UTF-8"))?;
        // serde would also fill a struct from an array.
        if !line.trim_ascii_start().starts_with('{') {
            return Err(BadLine::request(r#"expected an object such as {"id":1,"text":"..."}"#));
        }
        serde_json::from_str(line).map_err(|error| {
            // serde_json's own "at line 1 column N" would contradict the line's number.
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            BadLine::at(
                error.column().saturating_sub(1),
                format_args!("not a JSON request: {cause}"),
            )
        })
    }

    pub fn id(&self) -> &'a str {
        self.id.map_or("null", RawValue::get)
    }

    pub fn schema(&self) -> Option<&'a str> {
        self.schema.map(RawValue::get)
    }

    pub fn tool(&self) -> Result<Option<String>, BadLine> {
        typed(self.tool, r#""tool" must be a string"#)
    }

    pub fn ended(&self) -> Result<Option<bool>, BadLine> {
        typed(self.ended, r#""ended" must be true or false"#)
    }

    /// The text as bytes, since a producer that counts in UTF-16 can cut it inside a character.
    pub fn text(&self) -> Result<Vec<u8>, BadLine> {
        let raw = self.text.ok_or_else(|| BadLine::request(r#""text" is missing"#))?;
        let mut text = raw
            .deserialize_bytes(Bytes)
            .map_err(|_| BadLine::request(r#""text" must be a string"#))?;
        // serde_json spells a lone surrogate as three bytes. A high one at the end becomes the first
        // byte of its character, which is how the same cut looks in UTF-8.
        if let [.., 0xED, second @ 0xA0..=0xAF, _] = text[..] {
            let plane = (second & 0x0F) + 1;
            text.truncate(text.len() - 3);
            text.push(0xF0 | plane >> 2);
        }
        Ok(text)
    }
}

fn typed<T: serde::de::DeserializeOwned>(
    raw: Option<&RawValue>,
    rule: &str,
) -> Result<Option<T>, BadLine> {
    raw.map(|raw| serde_json::from_str(raw.get()).map_err(|_| BadLine::request(rule))).transpose()
}

struct Bytes;

impl Visitor<'_> for Bytes {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }
}
