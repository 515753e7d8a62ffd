//! Readers for text that is split into lines or shown before the parser sees it.

use super::Encoding;
use super::binary::binary_format;
use std::collections::VecDeque;
use std::io::{self, Read};

/// Stands for a lone surrogate. It is not UTF-8, so that it is noticed, and it is as long as
/// U+FFFD, so that offsets agree with the parser's.
const LONE_SURROGATE: [u8; 3] = [0x81; 3];

/// A reader whose first bytes can be looked at before they are read.
pub(crate) struct Peek<R> {
    pub(crate) inner: R,
    start: Vec<u8>,
    ended: bool,
    /// The next read fails if the input starts as a binary format does.
    pub(crate) refuses_binary: bool,
}

impl<R: Read> Peek<R> {
    pub(crate) fn new(inner: R) -> Self {
        Self { inner, start: Vec::new(), ended: false, refuses_binary: false }
    }

    /// One that refuses binary formats by name.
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
            if let Some(name) = self.detect(binary_format)? {
                let message = format!("it is {name} data, not text; unpack or convert it first");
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

/// Gives its input as UTF-8, and refuses binary formats. A byte order mark is passed on.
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
            self.encoding = Some(self.input.detect(Encoding::detect)?);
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
