//! Decodes every member of a compressed file, as far as each goes.
//!
//! A writer that crashes and starts again leaves a cut member with a new one straight after it. A
//! decoder would read the new header as data and make up text, so it is only given input that has
//! been searched for headers. One counts if text can be decoded from it.

use super::codec::{Codec, Compression, Inflated};
use crate::parse::LISTED;
use std::io::{self, Read};

/// How much compressed input is read at a time.
const READ_SIZE: usize = 132 << 10;
/// How much text shows that a header is one.
const SAMPLE: usize = 64;

/// How things stand after some text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MemberState {
    Open,
    Ended,
    /// The member has ended, and some of its text is wrong.
    Wrong,
    /// There are no more.
    Finished,
}

pub(super) struct CompressedMembers {
    format: Compression,
    codec: Box<dyn Codec>,
    buffer: Vec<u8>,
    /// The offset of `buffer` in the compressed input.
    base: u64,
    at: usize,
    /// No member starts between `at` and here.
    clear: usize,
    ended: bool,
    /// Where the member under way starts.
    member: Option<u64>,
    /// Bytes since the last member that are in none.
    stray: u64,
    /// The text so far ends inside a line.
    mid_line: bool,
    /// The last member was cut or damaged.
    broken: bool,
}

impl CompressedMembers {
    pub(super) fn new(format: Compression) -> io::Result<Self> {
        Ok(Self {
            format,
            codec: format.codec()?,
            buffer: Vec::new(),
            base: 0,
            at: 0,
            clear: 0,
            ended: false,
            member: None,
            stray: 0,
            mid_line: false,
            broken: false,
        })
    }

    /// Decodes some of one member.
    pub(super) fn read(
        &mut self,
        input: &mut dyn Read,
        output: &mut [u8],
        warnings: &mut Vec<String>,
    ) -> io::Result<(usize, MemberState)> {
        let name = self.format;
        let mut warn = |warning| warnings.extend((warnings.len() < LISTED).then_some(warning));
        loop {
            let Some(start) = self.member else {
                let found = self.find_member(input)?;
                if let stray @ 1.. = std::mem::take(&mut self.stray) {
                    let from = self.offset() - stray;
                    warn(format!(
                        "{stray} bytes of {name} input from byte {from} cannot be decoded"
                    ));
                }
                if !found {
                    return Ok((0, MemberState::Finished));
                }
                // The lost end of a line must not be filled in by the next member's first.
                if std::mem::take(&mut self.broken) && std::mem::take(&mut self.mid_line) {
                    return Ok((b"\n".as_slice().read(output)?, MemberState::Ended));
                }
                continue;
            };
            let Inflated { used, made, ended } =
                self.codec.run(&self.buffer[self.at..self.clear], output);
            self.at += used;
            let stalled = ended == Ok(false) && used + made == 0;
            // Only gzip and zstd tell a wrong checksum from data that cannot be decoded.
            let is_wrong = ended.as_ref().is_err_and(|error| {
                error.contains("check") || matches!(name, Compression::Xz | Compression::Bzip2)
            });
            let fault = match ended {
                Err(error) => Some(format!("is damaged near byte {} ({error})", self.offset())),
                Ok(_) if stalled && !self.clear_more(input)? => {
                    Some(format!("is cut short at byte {}", self.offset()))
                }
                Ok(ended) => {
                    self.member = self.member.filter(|_| !ended);
                    None
                }
            };
            if let Some(fault) = fault {
                let doubt = if is_wrong { ", and any of it may be wrong" } else { "" };
                warn(format!(
                    "the {name} data {fault}; what could be decoded before that was kept{doubt}"
                ));
                self.at += usize::from(self.offset() == start);
                (self.member, self.broken) = (None, true);
            }
            if made > 0 {
                self.mid_line = output[made - 1] != b'\n';
            }
            match self.member {
                Some(_) if made == 0 => {}
                Some(_) => return Ok((made, MemberState::Open)),
                None => {
                    return Ok((
                        made,
                        if is_wrong { MemberState::Wrong } else { MemberState::Ended },
                    ));
                }
            }
        }
    }

    fn offset(&self) -> u64 {
        self.base + self.at as u64
    }

    /// Reads until `len` bytes are waiting, or the input has ended.
    fn fill(&mut self, input: &mut dyn Read, len: usize) -> io::Result<()> {
        while !self.ended && self.buffer.len() - self.at < len {
            self.buffer.drain(..self.at);
            (self.base, self.clear, self.at) =
                (self.offset(), self.clear.saturating_sub(self.at), 0);
            let held = self.buffer.len();
            self.buffer.resize(held + READ_SIZE, 0);
            let read = input.read(&mut self.buffer[held..]);
            self.buffer.truncate(held + read.as_ref().map_or(0, |read| *read));
            self.ended = read? == 0;
        }
        Ok(())
    }

    fn find_member(&mut self, input: &mut dyn Read) -> io::Result<bool> {
        loop {
            self.fill(input, self.format.magic().len())?;
            let (rest, magic) = (&self.buffer[self.at..], self.format.magic());
            if rest.is_empty() {
                return Ok(false);
            }
            if self.format.starts_member(rest) {
                (self.member, self.clear) = (Some(self.offset()), self.at + magic.len());
                self.codec = self.format.codec()?;
                return Ok(true);
            }
            let len = memchr::memchr(magic[0], &rest[1..]).map_or(rest.len(), |at| at + 1);
            (self.at, self.stray) = (self.at + len, self.stray + len as u64);
        }
    }

    /// Gives the decoder more input, unless the file or the member ends here.
    fn clear_more(&mut self, input: &mut dyn Read) -> io::Result<bool> {
        let magic = self.format.magic();
        let waiting = self.clear - self.at;
        self.fill(input, waiting + 1)?;
        if self.buffer.get(self.clear) == Some(&magic[0]) {
            self.fill(input, waiting + magic.len())?;
        }
        if self.buffer[self.clear..].starts_with(magic) {
            self.fill(input, waiting + self.format.first_block())?;
            if self.decodes_to_text(&self.buffer[self.clear..])? {
                return Ok(false);
            }
        }
        let Some(rest) = self.buffer.get(self.clear + 1..) else { return Ok(false) };
        let may_start = |at: &usize| rest[*at..].iter().zip(magic).all(|(a, b)| a == b);
        self.clear += 1 + memchr::memchr_iter(magic[0], rest).find(may_start).unwrap_or(rest.len());
        Ok(true)
    }

    /// The magic bytes turn up by chance once in 16 MB of gzip, but text does not follow them.
    fn decodes_to_text(&self, mut bytes: &[u8]) -> io::Result<bool> {
        let (mut codec, mut sample, mut len) = (self.format.codec()?, [0; SAMPLE], 0);
        while len < SAMPLE {
            let Inflated { used, made, ended } = codec.run(bytes, &mut sample[len..]);
            (bytes, len) = (&bytes[used..], len + made);
            match ended {
                Ok(false) if used + made > 0 => {}
                // Its checksum was right.
                Ok(true) => return Ok(true),
                _ => return Ok(false),
            }
        }
        let is_text = |byte: &&u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        let printable = sample.iter().filter(is_text).count();
        Ok(printable >= SAMPLE * 3 / 4 && (sample.contains(&b'"') || sample.contains(&b' '))
            || sample.starts_with(b"{\""))
    }
}
