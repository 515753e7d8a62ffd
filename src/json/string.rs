//! Converting between text and the body of a JSON string: what stands between its quotes.

use crate::scan::{escape, string_run};
use std::borrow::Cow;
use std::fmt::{self, Write};

/// The text of a string's body, up to any unfinished escape. Lone surrogates become U+FFFD.
#[inline]
pub(crate) fn unescape(body: &str) -> Cow<'_, str> {
    unescaped(body, false)
}

/// As [`unescape`], for a string that has JSON in it. A lone surrogate stays as its escape, so that
/// the inner JSON has what was sent.
pub(crate) fn unescape_embedded(body: &str) -> Cow<'_, str> {
    unescaped(body, true)
}

fn unescaped(body: &str, keeps_surrogates: bool) -> Cow<'_, str> {
    if !needs_escapes(body) {
        return Cow::Borrowed(body);
    }
    let mut text = String::with_capacity(body.len());
    decode(&mut text, body, keeps_surrogates);
    Cow::Owned(text)
}

/// Whether the body has half of a surrogate pair, which [`unescape`] would hide.
pub(crate) fn has_lone_surrogate(body: &str) -> bool {
    body.contains('\\') && decode(&mut String::new(), body, false)
}

/// Appends what [`unescape`] gives.
pub(crate) fn push_unescaped(out: &mut String, body: &str) {
    decode(out, body, false);
}

/// Appends the text, and says whether there was a lone surrogate.
fn decode(out: &mut String, mut body: &str, keeps_surrogates: bool) -> bool {
    let mut lone_surrogate = false;
    while let Some(at) = memchr::memchr(b'\\', body.as_bytes()) {
        out.push_str(&body[..at]);
        let (left, decoded) = match escape(&body.as_bytes()[at..]) {
            Ok((rest, decoded)) => (rest.len(), decoded),
            // A high surrogate at the very end has no partner to wait for.
            Err(_) if body.len() - at == 6 => (0, None),
            Err(_) => return lone_surrogate,
        };
        lone_surrogate |= decoded.is_none();
        match decoded {
            None if keeps_surrogates => out.push_str(&body[at..body.len() - left]),
            _ => out.push(decoded.unwrap_or(char::REPLACEMENT_CHARACTER)),
        }
        body = &body[body.len() - left..];
    }
    out.push_str(body);
    lone_surrogate
}

/// Whether `text` has a quote, a backslash or a control character.
#[inline]
pub(crate) fn needs_escapes(text: &str) -> bool {
    string_run(text.as_bytes()).is_ok()
}

/// Appends `text` as the body of a JSON string.
pub(crate) fn push_escaped(out: &mut String, text: &str) {
    // Writing to a `String` cannot fail.
    let _ = write_escaped(out, text);
}

fn write_escaped(out: &mut impl Write, mut text: &str) -> fmt::Result {
    while let Ok((rest, byte)) = string_run(text.as_bytes()) {
        let at = text.len() - rest.len();
        out.write_str(&text[..at])?;
        match byte {
            b'"' => out.write_str("\\\""),
            b'\\' => out.write_str("\\\\"),
            b'\n' => out.write_str("\\n"),
            b'\r' => out.write_str("\\r"),
            b'\t' => out.write_str("\\t"),
            _ => write!(out, "\\u{byte:04x}"),
        }?;
        text = &text[at + 1..];
    }
    out.write_str(text)
}

/// Displays text as a JSON string, for messages that quote it.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        write_escaped(f, self.0)?;
        f.write_char('"')
    }
}

/// The length, with both quotes, of the JSON string that `text` starts with, if it is closed.
#[inline]
pub(crate) fn quoted_len(text: &str) -> Option<usize> {
    Some(text.len() - after_string(text.as_bytes().strip_prefix(b"\"")?)?.len())
}

/// What follows the closing quote of the string that `rest` is inside.
#[inline(always)]
pub(super) fn after_string(mut rest: &[u8]) -> Option<&[u8]> {
    loop {
        match string_run(rest).ok()? {
            (after, b'"') => return after.get(1..),
            (after, _) => rest = after.get(2..)?,
        }
    }
}

/// The last character boundary at or before `at`. `str` has this only from Rust 1.91.
#[inline]
pub(crate) fn floor_boundary(text: &str, at: usize) -> usize {
    (0..=at.min(text.len())).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0)
}

/// Whether `partial`, an unfinished escape or UTF-8 sequence, can be the start of `c`.
pub(crate) fn begins_char(partial: &[u8], c: char) -> bool {
    if partial.first() != Some(&b'\\') {
        return c.encode_utf8(&mut [0; 4]).as_bytes().starts_with(partial);
    }
    let units = c.encode_utf16(&mut [0; 2]).to_vec();
    let spelled: String = units.iter().map(|unit| format!("\\u{unit:04x}")).collect();
    spelled.as_bytes().starts_with(&partial.to_ascii_lowercase())
}
