//! How a target reads the fuzzer's bytes.

use json_suture::damage::arbitrary::Unstructured;
use json_suture::damage::{Chunking, Document};
use json_suture::{Cut, Error, Family, Options, Recovery, Schema};
use std::sync::LazyLock;

/// Never part of UTF-8.
const SETTINGS_MARK: u8 = 0xf8;
const SETTINGS_LEN: usize = 16;

/// Forces some ending on nearly any value, at any depth.
static FORCING: LazyLock<Schema> = LazyLock::new(|| {
    let schema = r##"{"anyOf": [{"type": "integer", "maximum": 20}, {"type": "string", "maxLength": 2},
        {"enum": ["true", 1.5, null]}, {"type": "array", "items": {"$ref": "#"}},
        {"type": "object", "required": ["a"], "additionalProperties": {"$ref": "#"}}]}"##;
    Schema::parse(schema).unwrap()
});

/// A text, and how to read it. Any file is a seed as it stands, with the default settings; a mark
/// near its end starts other settings.
pub struct Input<'a> {
    pub text: Vec<u8>,
    pub options: Options,
    pub chunking: Chunking,
    /// The settings that are left, for the target's own use.
    pub dice: Unstructured<'a>,
}

impl<'a> Input<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        let back = data.iter().rev().take(SETTINGS_LEN).position(|byte| *byte == SETTINGS_MARK);
        let (text, settings) = match back {
            Some(back) => (&data[..data.len() - back - 1], &data[data.len() - back..]),
            None => (data, &[][..]),
        };
        let mut dice = Unstructured::new(settings);
        let [flags, refused, limit, place, times]: [u8; 5] = dice.arbitrary().unwrap();
        let flag = |bit: u8| flags >> bit & 1 == 1;
        let mut options = Options::new()
            .cut([Cut::Null, Cut::Keep, Cut::Drop, Cut::Null][usize::from(flags & 3)])
            .ended(flag(2))
            .ignore_final_newline(flag(3));
        for (bit, &family) in Family::ALL.iter().enumerate() {
            options = options.refuse(family, flag(4) && refused >> bit & 1 == 1);
        }
        if flags & 3 == 3 {
            options = options.schema(FORCING.clone()).proposals(2).use_defaults(flag(2));
        }
        if flag(5) {
            options = options.max_depth((limit % 8).into());
        }
        if flag(6) {
            options = options.max_size(limit.into());
        }
        // A fuzzer is slow to grow a token past the bound on lookahead, so do that for it.
        let mut text = text.to_vec();
        if flag(7) && !text.is_empty() {
            let at = usize::from(place) % text.len();
            text.splice(at..at, vec![text[at]; 900 + usize::from(times)]);
        }
        Self { text, options, chunking: dice.arbitrary().unwrap(), dice }
    }
}

/// Whether to check the part `index` of a property that has `count` parts. The replay checks them all.
/// A fuzzer finds more in many inputs than in every part for one, so there the length picks a part.
pub fn checks_part(data: &[u8], index: usize, count: usize) -> bool {
    cfg!(test) || data.len() % count == index
}

/// The bytes themselves if they are JSON, so that a finding can be kept as text. Otherwise a
/// document that is generated from them.
pub fn document(data: &[u8]) -> Document {
    let given = std::str::from_utf8(data).ok().and_then(|text| Document::new(text).ok());
    given.unwrap_or_else(|| Unstructured::new(data).arbitrary().unwrap())
}

/// Whether serde_json accepts the text. Nothing is converted, so `1e400` and lone surrogates pass.
pub fn is_json(text: impl AsRef<[u8]>) -> bool {
    let text = std::str::from_utf8(text.as_ref());
    text.is_ok_and(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok())
}

/// Everything that a caller can see of a result.
pub fn seen(result: &Result<Recovery, Error>) -> (Option<&str>, Option<usize>, String) {
    match result {
        Ok(recovery) => (Some(recovery.json()), recovery.cut_offset(), recovery.report()),
        Err(error) => (None, None, error.report()),
    }
}

pub fn show(bytes: &[u8]) -> String {
    match std::str::from_utf8(bytes) {
        Ok(text) => format!("{text:?}"),
        Err(_) => format!("b\"{}\"", bytes.escape_ascii()),
    }
}
