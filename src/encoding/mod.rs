//! Bytes to text, by the byte order mark alone: UTF-16 if it says so, and otherwise UTF-8.
//!
//! The decoding is the standard library's, since a crate's tables would bloat the WebAssembly build.

use std::char::DecodeUtf16Error;

#[cfg(any(feature = "cli", feature = "logs"))]
pub(crate) mod read;

/// The byte order mark.
pub(crate) const BOM: &str = "\u{feff}";

/// Why an input for which [`lacks_bom`] holds is refused.
pub(crate) const LACKS_BOM: &str =
    "it looks like UTF-16 without a byte order mark; save it as UTF-8, or with the mark";

/// UTF-8 `text` without its byte order mark, if it starts with one.
pub(crate) fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(BOM.as_bytes()).unwrap_or(text)
}

/// Whether an input starts as ASCII does in UTF-16. This only chooses the words of an error.
#[inline]
pub(crate) fn lacks_bom(start: &[u8]) -> bool {
    matches!(start, [1..=0x7f, 0, ..] | [0, 1..=0x7f, ..])
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16(Utf16),
}

impl Encoding {
    /// The encoding of an input that begins with `start`. `None` if that is less than two bytes,
    /// and has not `ended` the input.
    #[inline]
    pub(crate) fn by_bom(start: &[u8], ended: bool) -> Option<Self> {
        let utf16 = |big_endian| Self::Utf16(Utf16 { big_endian, held: Vec::new() });
        match start {
            [0xff, 0xfe, ..] => Some(utf16(false)),
            [0xfe, 0xff, ..] => Some(utf16(true)),
            [] | [_] if !ended => None,
            _ => Some(Self::Utf8),
        }
    }
}

/// A decoder that takes its input split anywhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Utf16 {
    big_endian: bool,
    /// The bytes of a character whose end has not arrived.
    held: Vec<u8>,
}

impl Utf16 {
    /// The characters that `bytes` complete, with an error for each lone surrogate.
    pub(crate) fn decode(
        &mut self,
        bytes: &[u8],
    ) -> impl Iterator<Item = Result<char, DecodeUtf16Error>> + use<> {
        self.held.extend_from_slice(bytes);
        let unit = if self.big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let mut units: Vec<u16> = self.held.as_chunks().0.iter().copied().map(unit).collect();
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        self.held.drain(..units.len() * 2);
        char::decode_utf16(units)
    }
}
