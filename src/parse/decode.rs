//! Turns chunks of bytes, in UTF-8 or UTF-16 and split anywhere, into whole characters.

use super::kind::RepairKind;
use crate::encoding::{Encoding, LACKS_BOM, lacks_bom};
use crate::error::{Error, ErrorKind};
use crate::scan;

/// Stands in the text for a byte that was not UTF-8. It is one byte long, so offsets hold, and a
/// control character, so the machine stops at it.
pub(super) const BAD_BYTE: char = '\u{1a}';

/// Takes what the decoder makes of the bytes.
pub(super) trait Downstream {
    fn text(&mut self, text: &str) -> Result<(), Error>;
    /// A byte that is no part of a UTF-8 character.
    fn bad_byte(&mut self, byte: u8) -> Result<(), Error>;
    /// The input is in another encoding, or some of it could not be read in that one.
    fn recoded(&mut self, kind: RepairKind, guess: bool) -> Result<(), Error>;
}

#[derive(Clone, Debug)]
pub(super) struct TextDecoder {
    /// `None` until the first bytes have told it.
    encoding: Option<Encoding>,
    /// The first byte, while the second is awaited.
    first: Option<u8>,
    /// A line ending that is ignored if nothing follows it. Nothing if that is not wanted.
    newline: Option<&'static [u8]>,
    /// The start of a character whose end has not arrived.
    pub(super) carry: Vec<u8>,
}

/// Whether an input's first byte is passed on before its second arrives: it starts no mark.
fn is_passed_early(first: u8) -> bool {
    matches!(first, 1..=0x7f)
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

impl TextDecoder {
    pub(super) const fn new(ignore_final_newline: bool) -> Self {
        Self {
            encoding: None,
            first: None,
            newline: if ignore_final_newline { Some(b"") } else { None },
            carry: Vec::new(),
        }
    }

    /// Takes note of the input's first bytes, which the parser has had without the decoder.
    pub(super) fn skip(&mut self, first: &[u8]) {
        match *first {
            [] => {}
            [byte] => self.first = Some(byte),
            _ => self.encoding = Some(Encoding::Utf8),
        }
    }

    /// Whether the input is UTF-8, and nothing of it is held back, or would be.
    #[inline(always)]
    pub(super) fn is_clear(&self) -> bool {
        matches!(self.encoding, Some(Encoding::Utf8))
            && self.carry.is_empty()
            && self.newline.is_none()
    }

    #[inline]
    pub(super) fn feed(&mut self, bytes: &[u8], to: &mut impl Downstream) -> Result<(), Error> {
        match self.encoding {
            Some(Encoding::Utf8) => {}
            None if self.first.is_none() && matches!(bytes, [1..=0x7f, 1..=0xff, ..]) => {
                self.encoding = Some(Encoding::Utf8)
            }
            _ => return self.transcode(bytes, to),
        }
        self.lines(bytes, to)
    }

    /// Takes bytes that are not known to be UTF-8.
    #[cold]
    fn transcode(&mut self, mut bytes: &[u8], to: &mut impl Downstream) -> Result<(), Error> {
        while let (None, &[byte, ref rest @ ..]) = (&self.encoding, bytes) {
            if self.first.is_some() {
                self.begin(Some(byte), to)?;
            } else {
                self.first = Some(byte);
                if is_passed_early(byte) {
                    self.lines(&[byte], to)?;
                }
            }
            bytes = rest;
        }
        if bytes.is_empty() {
            return Ok(());
        }
        let Some(Encoding::Utf16(utf16)) = &mut self.encoding else { return self.lines(bytes, to) };
        let mut text = String::with_capacity(bytes.len() / 2);
        for decoded in utf16.decode(bytes) {
            if decoded.is_err() {
                self.lines(std::mem::take(&mut text).as_bytes(), to)?;
                to.recoded(RepairKind::Utf16, true)?;
            }
            text.push(decoded.unwrap_or(char::REPLACEMENT_CHARACTER));
        }
        self.lines(text.as_bytes(), to)
    }

    /// Sets the encoding by the first two bytes, or all if there are fewer, and passes them on.
    #[cold]
    fn begin(&mut self, second: Option<u8>, to: &mut impl Downstream) -> Result<(), Error> {
        let pair = [self.first.unwrap_or(0), second.unwrap_or(0)];
        let start = &pair[..usize::from(self.first.is_some()) + usize::from(second.is_some())];
        if lacks_bom(start) {
            // The mender would drop the NULs between tokens, and keep those in strings.
            let message = ["the input is not UTF-8: ", LACKS_BOM].concat();
            return Err(Error::new(ErrorKind::Syntax, 0, message));
        }
        self.encoding = Encoding::by_bom(start, true);
        match self.encoding {
            Some(Encoding::Utf16(_)) => to.recoded(RepairKind::Utf16, false),
            _ => self.lines(&start[usize::from(is_passed_early(pair[0]))..], to),
        }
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

    /// Passes on the first bytes of an input that was too short to tell its encoding earlier.
    #[inline]
    pub(super) fn finish(&mut self, to: &mut impl Downstream) -> Result<(), Error> {
        if self.encoding.is_none() { self.begin(None, to) } else { Ok(()) }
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
