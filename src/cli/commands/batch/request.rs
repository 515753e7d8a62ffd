//! One line of a batch.

use std::fmt::{self, Display};

use serde::de::{Deserializer, Visitor};
use serde_json::value::RawValue;

use crate::cli::failed::Failed;
use crate::cli::lines::Line;
use crate::cli::position::Locator;
use crate::complete::Recovery;
use crate::error::ErrorKind;
use crate::options::Options;

/// Why a line is not a usable request.
pub struct BadLine {
    kind: &'static str,
    why: String,
    /// In the line; 0 when no one byte is at fault.
    offset: usize,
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

    pub fn failed(self, line: &Line<'_>) -> Failed {
        Failed::new(self.kind, format!("line {}: {}", line.number, self.why), self.offset)
    }

    fn at(offset: usize, why: impl Display) -> Self {
        Self { offset, ..Self::request(format_args!("{why} at byte {offset}")) }
    }
}

/// Members stay as they were spelled, so that `id` is echoed exactly, even when another is bad.
/// A null member counts as absent, and other members are ignored.
#[derive(serde::Deserialize)]
pub struct BatchRequest<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    text: Option<&'a RawValue>,
    schema: Option<&'a RawValue>,
    tool: Option<&'a RawValue>,
    ended: Option<&'a RawValue>,
}

impl<'a> BatchRequest<'a> {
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

    /// The text, with each lone surrogate as its JSON escape, which is how the Python binding passes
    /// one on. A producer that counts in UTF-16 can cut a text inside a character.
    pub fn text(&self) -> Result<Vec<u8>, BadLine> {
        let raw = self.text.ok_or_else(|| BadLine::request(r#""text" is missing"#))?;
        raw.deserialize_bytes(TextVisitor)
            .map_err(|_| BadLine::request(r#""text" must be a string"#))
    }
}

/// What a line asks for.
pub struct Task<'a> {
    #[cfg_attr(not(feature = "check"), allow(dead_code))]
    pub request: BatchRequest<'a>,
    pub text: Vec<u8>,
    pub options: Options,
}

impl Task<'_> {
    pub fn recover(&self) -> Result<Recovery, Failed> {
        let failed = |error| Failed::from_parser(&error, Locator::new().locate(&error, &self.text));
        self.options.repair(&self.text).map_err(failed)
    }
}

fn typed<T: serde::de::DeserializeOwned>(
    raw: Option<&RawValue>,
    rule: &str,
) -> Result<Option<T>, BadLine> {
    raw.map(|raw| serde_json::from_str(raw.get()).map_err(|_| BadLine::request(rule))).transpose()
}

struct TextVisitor;

impl Visitor<'_> for TextVisitor {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        let (mut text, mut done) = (Vec::with_capacity(bytes.len()), 0);
        for at in memchr::memchr_iter(0xED, bytes) {
            // serde_json spells a lone surrogate as the three bytes that UTF-8 would give it.
            if let [_, second @ 0xA0..=0xBF, third, ..] = bytes[at..] {
                let unit = 0xD000 | u16::from(second & 0x3F) << 6 | u16::from(third & 0x3F);
                text.extend(&bytes[done..at]);
                text.extend(format!("\\u{unit:04x}").bytes());
                done = at + 3;
            }
        }
        text.extend(&bytes[done..]);
        Ok(text)
    }
}
