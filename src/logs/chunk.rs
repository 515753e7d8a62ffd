//! Cuts the input into blocks of whole lines, without ever holding more than the limit of one.

use super::batch::{Batch, PART};
use super::detect::layout;
use super::join::{FRAME_HEADER, frame_len, is_framed};
use super::line::{RECORD_SEPARATOR, SEAM_LOOKAHEAD, find_boundary, find_seam};
use super::options::{Format, LogOptions};
use super::source::Source;
use super::span::{SpanFinder, last_break, next_line};
use crate::complete::has_room;
use std::io::{self, Read};

/// How much is read at a time. A block stays in a core's cache from the read to the write.
///
/// It is about half a page short of a multiple, so that each read lands at another place in a page:
/// at a few places the kernel's copy was measured at a fifth of its speed on Zen 3.
pub(super) const BLOCK: usize = 260_000;

/// The most times that a line is held at once on its way to an iterator's caller.
const COPIES: usize = 6;

/// A failed allocation would abort the process, so a long line's are tried first.
fn grow(buffer: &mut Vec<u8>, len: usize) -> io::Result<()> {
    let more = len.saturating_sub(buffer.len());
    buffer
        .try_reserve(more)
        .or_else(|_| buffer.try_reserve_exact(more))
        .map_err(|_| no_room(len))?;
    buffer.resize(buffer.len() + more, 0);
    Ok(())
}

/// Fails unless there is memory for `copies` of `len` bytes.
fn require_room(len: usize, copies: usize) -> io::Result<()> {
    let fits = len <= 4 * BLOCK || has_room(len.saturating_mul(copies));
    if fits { Ok(()) } else { Err(no_room(len)) }
}

fn no_room(len: usize) -> io::Error {
    let message = format!(
        "there is too little memory for a record of {} MiB or more; a lower limit on the size of a record skips it",
        len >> 20
    );
    io::Error::new(io::ErrorKind::OutOfMemory, message)
}

pub(super) struct Chunker<R> {
    pub(super) source: Source<R>,
    /// Read, and in no block yet.
    rest: Vec<u8>,
    /// Where `rest` starts.
    pub(super) offset: u64,
    /// How much of `rest` is known to have no place to cut at.
    searched: usize,
    /// `rest` starts inside a line that has passed the limit.
    pub(super) oversized: bool,
    ended: bool,
    block: usize,
    /// How much the next read asks for, up to `block`.
    stride: usize,
    max_record_size: usize,
    pub(super) format: Format,
    /// The start of the input has yet to say what the format is.
    detecting: bool,
    /// `rest` starts inside a line.
    mid_line: bool,
    spans: SpanFinder,
    /// `rest` starts with this many bytes of whole lines that may be the start of a longer record.
    held: usize,
    /// Those lines are not to wait any longer.
    releasing: bool,
    /// How many bytes of earlier blocks may be joined with the next.
    pub(super) joining: usize,
}

impl<R: Read> Chunker<R> {
    pub(super) fn new(source: Source<R>, options: &LogOptions, block: usize) -> Self {
        let is_framed = options.format == Format::Auto && source.is_framed;
        let format = if is_framed { Format::DockerStream } else { options.format };
        Self {
            offset: source.start,
            detecting: options.format == Format::Auto && source.start == 0 && !source.is_framed,
            source,
            rest: Vec::new(),
            searched: 0,
            oversized: false,
            ended: false,
            block,
            stride: block,
            max_record_size: options.max_record_size,
            format,
            mid_line: false,
            spans: SpanFinder::new(options),
            held: 0,
            releasing: false,
            joining: 0,
        }
    }

    /// Fills `batch` as soon as a line is whole, or gives `false` at the end. After an error it can
    /// be called again.
    pub(super) fn next(&mut self, batch: &mut Batch) -> io::Result<bool> {
        let (buffer, mut len) = (&mut batch.buffer, self.rest.len());
        if buffer.len() > 4 * BLOCK {
            *buffer = Vec::new();
            batch.out.text = String::new();
        }
        if len > buffer.len() {
            *buffer = std::mem::take(&mut self.rest);
        } else {
            buffer[..len].copy_from_slice(&self.rest);
        }
        let (end, oversized) = loop {
            if self.detecting
                && let Some(format) =
                    self.layout(&buffer[..len]).or(self.ended.then_some(Format::Auto))
            {
                (self.format, self.detecting) = (format, false);
            }
            if !self.detecting
                && let Some(cut) = self.cut(&buffer[..len])
            {
                break cut;
            }
            if self.ended {
                break (len, self.oversized);
            }
            let room = if len < self.stride / 2 { self.stride } else { len + self.stride };
            match grow(buffer, room).and_then(|()| self.source.read(&mut buffer[len..room])) {
                Ok(read) => {
                    (len, self.ended) = (len + read, read == 0);
                    if len == room {
                        self.stride = self.block;
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.put_back(buffer, len);
                    return Err(error);
                }
            }
        };
        let copies = match (oversized, batch.out.text_only) {
            (true, _) => usize::from(batch.out.rejects),
            (false, true) => 2,
            (false, false) => COPIES,
        };
        if let Err(error) = require_room(end + self.joining, copies) {
            (self.searched, self.held) = (0, 0);
            self.spans.reset();
            self.oversized |= oversized;
            self.put_back(buffer, len);
            return Err(error);
        }
        self.source.unverified_in(
            self.offset.saturating_sub(self.joining as u64)..self.offset + end as u64,
            &mut batch.out.unverified,
        );
        self.rest.clear();
        self.rest.extend_from_slice(&buffer[end..len]);
        (batch.len, batch.offset, batch.oversized) = (end, self.offset, oversized);
        (batch.format, batch.mid_line) = (self.format, self.mid_line);
        (self.mid_line, self.held, self.releasing) = (!buffer[..end].ends_with(b"\n"), 0, false);
        self.spans.reset();
        (self.offset, self.searched) = (self.offset + end as u64, 0);
        Ok(end > 0)
    }

    /// Keeps the first `len` bytes of `buffer` for the next call. A long line is not copied.
    fn put_back(&mut self, buffer: &mut Vec<u8>, len: usize) {
        self.rest = if len > 4 * BLOCK { std::mem::take(buffer) } else { buffer[..len].to_vec() };
        self.rest.truncate(len);
    }

    /// Puts `lines` before the input.
    pub(super) fn unread(&mut self, lines: &[u8]) {
        self.rest = lines.to_vec();
    }

    /// The format that the start of the input shows. Only frames can be read from any offset.
    fn layout(&self, head: &[u8]) -> Option<Format> {
        if self.source.detect || is_framed(head)? { layout(head) } else { Some(Format::Auto) }
    }

    /// Reads into a small buffer, until one is filled.
    pub(super) fn expect_little(&mut self) {
        self.stride = self.block.min(16 << 10);
    }

    /// The text that waits for more lines, since it may be the start of a record that spans them.
    pub(super) fn held(&self) -> Option<&[u8]> {
        (self.held > 0 && !self.releasing).then_some(&self.rest)
    }

    /// Ends that wait, so that each line is read alone.
    pub(super) fn release(&mut self) {
        self.releasing = true;
    }

    /// How many of the first `lines` bytes, which are whole lines, do not wait for more.
    fn settled(&mut self, bytes: &[u8], lines: usize) -> usize {
        if self.format != Format::Auto {
            return lines;
        }
        // The held lines have been searched, but for the line ending that they end with.
        let searched = self.held.saturating_sub(3);
        let from = match last_break(&bytes[searched..]) {
            Some(at) => {
                self.spans.reset();
                searched + at
            }
            None if self.mid_line => next_line(bytes, 0),
            None => 0,
        };
        self.spans.settled(&bytes[..lines], from)
    }

    /// Where a block can end, and whether it is a part of an oversized line.
    fn cut(&mut self, bytes: &[u8]) -> Option<(usize, bool)> {
        if self.format == Format::Array {
            return (!bytes.is_empty()).then_some((bytes.len(), false));
        }
        if self.format == Format::DockerStream {
            let next = |end: &usize| frame_len(&bytes[*end..], false).map(|len| end + len);
            return std::iter::successors(next(&0), next).last().map(|end| (end, false));
        }
        let from = std::mem::replace(&mut self.searched, bytes.len());
        let past_part = (self.offset + bytes.len() as u64) % PART;
        let whole_parts = bytes.len().saturating_sub(past_part as usize);
        if self.oversized {
            let Some(end) = find_boundary(&bytes[from..]).map(|at| from + at) else {
                return (whole_parts > 0).then_some((whole_parts, true));
            };
            self.oversized = false;
            if end > 0 {
                return Some((end, true));
            }
        }
        if let Some(at) = memchr::memrchr(b'\n', &bytes[from..]) {
            let (lines, end) = (from + at + 1, self.settled(bytes, from + at + 1));
            if end > 0 {
                return Some((end, false));
            }
            self.held = lines;
        }
        if self.held > 0 {
            let cannot_go_on = bytes.len() > self.max_record_size
                || find_boundary(&bytes[from.max(self.held)..]).is_some();
            return (cannot_go_on || self.releasing).then_some((self.held, false));
        }
        // A frame's header is known only as a whole, and its NULs stand for nothing that was lost.
        if !self.mid_line && !self.format.spans_lines() && is_framed(bytes) != Some(false) {
            self.searched = 0;
            return (bytes.len() >= FRAME_HEADER).then_some((FRAME_HEADER, false));
        }
        // A crash or `copytruncate` can leave gigabytes of NULs with no newline among them.
        let Some(last) = memchr::memrchr2(0, RECORD_SEPARATOR, &bytes[from..]) else {
            let (from, limit) = (from.saturating_sub(SEAM_LOOKAHEAD), self.max_record_size);
            if !self.format.spans_lines()
                && let Some(seam) = find_seam(bytes, from, limit)
            {
                let next = |at: &usize| find_seam(&bytes[*at..], 0, limit).map(|len| at + len);
                return std::iter::successors(Some(seam), next).last().map(|end| (end, false));
            }
            self.oversized = bytes.len() > limit.saturating_add(SEAM_LOOKAHEAD);
            return (self.oversized && whole_parts > 0).then_some((whole_parts, true));
        };
        let last = from + last;
        if bytes[last] != 0 || last + 1 < bytes.len() {
            return Some((last + 1, false));
        }
        // The run of NULs may go on, so it is only cut where a part ends.
        let run = bytes[from..].iter().rposition(|byte| *byte != 0).map_or(0, |at| from + at + 1);
        self.searched = last;
        let end = run.max(whole_parts);
        (end > 0).then_some((end, false))
    }
}
