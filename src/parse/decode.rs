//! Bytes, as files are saved, to whole characters.

use super::RepairKind;
use crate::{Error, scan};

/// Takes what the decoder makes of the bytes.
pub(super) trait Downstream {
    fn text(&mut self, text: &str) -> Result<(), Error>;
    /// A byte that is no part of a UTF-8 character.
    fn bad_byte(&mut self, byte: u8) -> Result<(), Error>;
    /// The input is in another encoding, or some of it could not be read in that one.
    fn recoded(&mut self, kind: RepairKind, guess: bool) -> Result<(), Error>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    /// Nothing has arrived.
    Unknown,
    /// Only this byte has.
    After(u8),
    Utf8,
    Utf16 {
        big_endian: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Decoder {
    encoding: Encoding,
    /// UTF-16 bytes that make no character yet.
    wide: Vec<u8>,
    /// A line ending that is ignored if nothing follows it. Nothing if that is not wanted.
    newline: Option<&'static [u8]>,
    /// The start of a character whose end has not arrived.
    pub(super) carry: Vec<u8>,
}

/// A first byte that cannot be passed on until the second says what it is.
fn needs_second(first: u8) -> bool {
    matches!(first, 0 | 0xfe | 0xff)
}

/// Whether `bytes`, which no whole character starts, are nothing or the start of one.
#[inline]
pub(super) fn is_unfinished_char(bytes: &[u8]) -> bool {
    match bytes {
        [] | [0xc2..=0xf4] => true,
        _ => {
            bytes.len() < 4
                && std::str::from_utf8(bytes).is_err_and(|error| error.error_len().is_none())
        }
    }
}

impl Decoder {
    pub(super) const fn new(ignore_final_newline: bool) -> Self {
        Self {
            encoding: Encoding::Unknown,
            wide: Vec::new(),
            newline: if ignore_final_newline { Some(b"") } else { None },
            carry: Vec::new(),
        }
    }

    /// Takes note of the input's first bytes, which were whole characters and went another way.
    pub(super) fn skip(&mut self, first: &[u8]) {
        self.encoding = match first {
            [] => Encoding::Unknown,
            [byte] => Encoding::After(*byte),
            _ => Encoding::Utf8,
        };
    }

    /// Whether the input is UTF-8, and nothing of it is held back, or would be.
    #[inline(always)]
    pub(super) fn is_clear(&self) -> bool {
        matches!(self.encoding, Encoding::Utf8) && self.carry.is_empty() && self.newline.is_none()
    }

    #[inline]
    pub(super) fn feed(&mut self, bytes: &[u8], to: &mut impl Downstream) -> Result<(), Error> {
        match (self.encoding, bytes) {
            (Encoding::Utf8, _) => {}
            (Encoding::Unknown, [first, 1..=255, ..]) if !needs_second(*first) => {
                self.encoding = Encoding::Utf8
            }
            _ => return self.sniff(bytes, to),
        }
        self.lines(bytes, to)
    }

    /// JSON and the text around it start with ASCII or a BOM, so two bytes tell UTF-16.
    #[cold]
    fn sniff(&mut self, bytes: &[u8], to: &mut impl Downstream) -> Result<(), Error> {
        let Some((&byte, rest)) = bytes.split_first() else { return Ok(()) };
        match self.encoding {
            Encoding::Utf8 => return self.lines(bytes, to),
            Encoding::Utf16 { big_endian } => return self.transcode(bytes, big_endian, to),
            Encoding::Unknown => {
                self.encoding = Encoding::After(byte);
                if !needs_second(byte) {
                    self.lines(&[byte], to)?;
                }
            }
            Encoding::After(first) => {
                self.encoding = match (first, byte) {
                    (0xff, 0xfe) | (1..=0x7f, 0) => Encoding::Utf16 { big_endian: false },
                    (0xfe, 0xff) | (0, 1..=0x7f) => Encoding::Utf16 { big_endian: true },
                    _ => Encoding::Utf8,
                };
                if self.encoding == Encoding::Utf8 {
                    self.lines(&[first, byte][usize::from(!needs_second(first))..], to)?;
                } else {
                    to.recoded(RepairKind::Utf16, false)?;
                    if first == 0 {
                        self.lines(&[byte], to)?;
                    }
                }
            }
        }
        self.sniff(rest, to)
    }

    fn transcode(
        &mut self,
        bytes: &[u8],
        big_endian: bool,
        to: &mut impl Downstream,
    ) -> Result<(), Error> {
        self.wide.extend_from_slice(bytes);
        let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let mut units: Vec<u16> =
            self.wide.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect();
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        self.wide.drain(..units.len() * 2);
        let mut text = String::with_capacity(units.len());
        for decoded in char::decode_utf16(units) {
            if decoded.is_err() {
                self.lines(std::mem::take(&mut text).as_bytes(), to)?;
                to.recoded(RepairKind::Utf16, true)?;
            }
            text.push(decoded.unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        self.lines(text.as_bytes(), to)
    }

    /// Holds back a line ending at the end of `bytes`, if that is wanted.
    #[inline]
    fn lines(&mut self, bytes: &[u8], to: &mut impl Downstream) -> Result<(), Error> {
        let Some(earlier) = self.newline.filter(|_| !bytes.is_empty()) else {
            return self.characters(bytes, to);
        };
        if earlier == b"\r" && bytes == b"\n" {
            self.newline = Some(b"\r\n");
            return Ok(());
        }
        let endings: [&'static [u8]; 3] = [b"\r\n", b"\n", b"\r"];
        let ending = endings.into_iter().find(|ending| bytes.ends_with(ending)).unwrap_or(b"");
        self.newline = Some(ending);
        self.characters(earlier, to)?;
        self.characters(&bytes[..bytes.len() - ending.len()], to)
    }

    #[inline]
    fn characters(&mut self, bytes: &[u8], to: &mut impl Downstream) -> Result<(), Error> {
        if self.carry.is_empty() {
            let text = scan::utf8_prefix(bytes);
            if text.len() == bytes.len() {
                return to.text(text);
            }
        }
        self.broken_characters(bytes, to)
    }

    fn broken_characters(&mut self, bytes: &[u8], to: &mut impl Downstream) -> Result<(), Error> {
        let mut joined = std::mem::take(&mut self.carry);
        let mut rest = bytes;
        if !joined.is_empty() {
            joined.extend_from_slice(bytes);
            rest = &joined;
        }
        loop {
            let text = scan::utf8_prefix(rest);
            to.text(text)?;
            rest = &rest[text.len()..];
            let Some((&first, after)) = rest.split_first() else { return Ok(()) };
            if is_unfinished_char(rest) {
                self.carry = rest.to_vec();
                return Ok(());
            }
            to.bad_byte(first)?;
            rest = after;
        }
    }

    /// Passes on a lone first byte that was waiting for a second.
    #[inline]
    pub(super) fn finish(&mut self, to: &mut impl Downstream) -> Result<(), Error> {
        match self.encoding {
            Encoding::After(first) if needs_second(first) => self.characters(&[first], to),
            _ => Ok(()),
        }
    }

    /// Passes on the final line ending after all.
    #[inline]
    pub(super) fn release_newline(&mut self, to: &mut impl Downstream) -> Result<(), Error> {
        self.newline.take().map_or(Ok(()), |newline| self.characters(newline, to))
    }
}

/// The character that Windows-1252 gives a byte above 0x7f.
pub(super) fn windows_1252(byte: u8) -> char {
    const HIGH: &str = "€\u{fffd}‚ƒ„…†‡ˆ‰Š‹Œ\u{fffd}Ž\u{fffd}\u{fffd}‘’“”•–—˜™š›œ\u{fffd}žŸ";
    let listed = byte.checked_sub(0x80).filter(|index| *index < 32);
    listed.and_then(|index| HIGH.chars().nth(index.into())).unwrap_or(byte.into())
}
