//! Tells UTF-16, as PowerShell saves it, from UTF-8, and decodes it. The parser, the log reader and
//! the command all use this one rule.

use std::char::DecodeUtf16Error;

#[cfg(any(feature = "cli", feature = "logs"))]
pub(crate) mod binary;
#[cfg(any(feature = "cli", feature = "logs"))]
pub(crate) mod read;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16(Utf16),
}

impl Encoding {
    /// The encoding of an input that begins with `start`, or `None` if that takes more bytes. Four
    /// are always enough, and so is the whole input, which `ended` says that `start` is.
    ///
    /// JSON and the text around it begin with ASCII, so without a byte order mark UTF-16 has a NUL
    /// in its first two bytes. So has a UTF-8 log that a crash left a hole in, but there the next
    /// two bytes are more NULs or plain text.
    pub(crate) fn detect(start: &[u8], ended: bool) -> Option<Self> {
        let utf16 = |big_endian| Self::Utf16(Utf16 { big_endian, held: Vec::new() });
        let (big_endian, first) = match *start {
            [0xff, 0xfe, ..] => return Some(utf16(false)),
            [0xfe, 0xff, ..] => return Some(utf16(true)),
            [first @ 1..=0x7f, 0, ..] => (false, first),
            [0, first @ 1..=0x7f, ..] => (true, first),
            [] | [0..=0x7f | 0xfe | 0xff] if !ended => return None,
            _ => return Some(Self::Utf8),
        };
        let [_, _, a, b, ..] = *start else { return ended.then(|| utf16(big_endian)) };
        let is_plain = |byte| matches!(byte, 0 | b'\t' | b'\n' | b'\r' | b' '..=b'~');
        let has_hole = match code_unit([a, b], big_endian) {
            0 => true,
            1..=0x7f => false,
            // A string may begin with any character, and `中` is spelled with the bytes of `N-`.
            _ => first != b'"' && is_plain(a) && is_plain(b),
        };
        Some(if has_hole { Self::Utf8 } else { utf16(big_endian) })
    }
}

fn code_unit(bytes: [u8; 2], big_endian: bool) -> u16 {
    if big_endian { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) }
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
        let pairs = self.held.as_chunks().0.iter();
        let mut units: Vec<u16> = pairs.map(|pair| code_unit(*pair, self.big_endian)).collect();
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        self.held.drain(..units.len() * 2);
        char::decode_utf16(units)
    }
}
