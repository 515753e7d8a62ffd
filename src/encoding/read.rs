//! Readers for text that is split into lines or shown before the parser sees it.

use super::{Encoding, LACKS_BOM, lacks_bom, without_bom};
use std::collections::VecDeque;
use std::io::{self, Read};

/// Stands for a lone surrogate. It is not UTF-8, so that it is noticed, and it is as long as
/// U+FFFD, so that offsets agree with the parser's.
const LONE_SURROGATE: [u8; 3] = [0x81; 3];

/// How much of an input may be looked at to see whether it is text.
const SAMPLE: usize = 512;

/// Whether an input that begins with `start` is text, or `None` if that takes more bytes.
///
/// A log may have holes of NULs where its writer crashed, so binary data is what has several runs
/// of control bytes before its first line of text ends. A live input is not waited for past that line.
fn is_text(start: &[u8], ended: bool) -> Option<bool> {
    if let Encoding::Utf16(mut utf16) = Encoding::by_bom(start, ended)? {
        // The mark of UTF-32 is that of UTF-16 and then a NUL.
        return utf16.decode(&start[2..]).next().map(|c| c != Ok('\0')).or(ended.then_some(true));
    }
    if matches!(without_bom(start), [b'{' | b'[', 1..=0xff, ..]) {
        return Some(true);
    }
    // `has_other` is whether any control byte was not a NUL.
    let (mut runs, mut has_other, mut text_from) = (0, false, 0);
    for (at, &byte) in start.iter().enumerate().take(SAMPLE) {
        if matches!(byte, 0..=0x08 | 0x0e..=0x1a | 0x1c | 0x1d | 0x1f) {
            runs += usize::from(runs == 0 || at > text_from);
            text_from = at + 1;
            let seen = &start[..=at];
            has_other |= byte != 0;
            let is_binary = match has_other {
                true if str::from_utf8(seen).is_err() => runs >= 2,
                true => runs >= 3 && seen.contains(&0),
                false => runs >= 8 || runs == 2 && at < 4 && lacks_bom(start),
            };
            if is_binary {
                return Some(false);
            }
        } else if byte == b'\n'
            && (runs == 0 && str::from_utf8(&start[..at]).is_ok()
                || at - text_from > 4 && start[at - 5..at].is_ascii())
        {
            return Some(true);
        }
    }
    (ended || start.len() >= SAMPLE).then_some(true)
}

/// A reader whose first bytes can be looked at before they are read.
pub(crate) struct Peek<R> {
    pub(crate) inner: R,
    start: Vec<u8>,
    ended: bool,
    /// The next read fails if the input is not text.
    pub(crate) refuses_binary: bool,
}

impl<R: Read> Peek<R> {
    pub(crate) fn new(inner: R) -> Self {
        Self { inner, start: Vec::new(), ended: false, refuses_binary: false }
    }

    /// One that refuses what is not text.
    pub(crate) fn text(inner: R) -> Self {
        Self { refuses_binary: true, ..Self::new(inner) }
    }

    /// Reads until `detect` has an answer, and no further, since a live input may be slow. `detect`
    /// is given the first bytes, and whether they are all.
    pub(crate) fn detect<T>(&mut self, detect: fn(&[u8], bool) -> Option<T>) -> io::Result<T> {
        loop {
            if let Some(answer) = detect(&self.start, self.ended) {
                return Ok(answer);
            }
            let mut bytes = [0; 64];
            let len = match self.inner.read(&mut bytes) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read?,
            };
            self.start.extend(&bytes[..len]);
            self.ended = len == 0;
        }
    }
}

impl<R: Read> Read for Peek<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.refuses_binary {
            if !self.detect(is_text)? {
                let message = match lacks_bom(&self.start) {
                    true => LACKS_BOM,
                    false => {
                        "it is binary data, not text; unpack it if it is gzip, zip, tar or the like, or save it as UTF-8"
                    }
                };
                return Err(io::Error::new(io::ErrorKind::InvalidData, message));
            }
            self.refuses_binary = false;
        }
        if self.start.is_empty() && !self.ended {
            return self.inner.read(buffer);
        }
        let len = self.start.as_slice().read(buffer)?;
        self.start.drain(..len);
        Ok(len)
    }
}

/// Gives its input as UTF-8, and refuses what is not text. A byte order mark is passed on.
pub(crate) struct Utf8Reader<R> {
    pub(crate) input: Peek<R>,
    /// Detected at the first read, unless it is set before.
    pub(crate) encoding: Option<Encoding>,
    decoded: VecDeque<u8>,
}

impl<R: Read> Utf8Reader<R> {
    pub(crate) fn new(input: R) -> Self {
        Self { input: Peek::text(input), encoding: None, decoded: VecDeque::new() }
    }
}

impl<R: Read> Read for Utf8Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.encoding.is_none() {
            self.encoding = Some(self.input.detect(Encoding::by_bom)?);
        }
        let Some(Encoding::Utf16(utf16)) = &mut self.encoding else {
            return self.input.read(buffer);
        };
        while self.decoded.is_empty() {
            let len = self.input.read(buffer)?;
            if len == 0 {
                // Half a character becomes a lead byte, which reads as the cut that it is.
                self.decoded.extend(utf16.held.drain(..).next().map(|_| 0xef));
                break;
            }
            for decoded in utf16.decode(&buffer[..len]) {
                match decoded {
                    Ok(c) => self.decoded.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
                    Err(_) => self.decoded.extend(LONE_SURROGATE),
                }
            }
        }
        self.decoded.read(buffer)
    }
}

/// A whole input as UTF-8, without its byte order mark.
#[cfg(all(feature = "cli", feature = "check"))]
pub(crate) fn decode(bytes: &[u8]) -> io::Result<String> {
    let text = io::read_to_string(Utf8Reader::new(bytes))?;
    Ok(text.trim_start_matches(super::BOM).into())
}
