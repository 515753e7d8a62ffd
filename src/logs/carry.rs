//! Lets the parts of one log be read on different machines, with the result of reading it whole.
//!
//! Two things reach from one part into the next: the first lines of a record that spans lines, and
//! the pieces of a CRI line. A [`Carry`] is those, and can be worked out for each part alone.

use super::batch::{Item, Out};
use super::entry::Base64;
use super::join::{ContainerLine, STREAMS};
use super::line::{RECORD_SEPARATOR, each_segment};
use super::options::{Format, LogOptions};
use super::records::Records;
use super::source::Source;
use super::span::{SpanFinder, last_break, next_line};
use serde::{Deserialize, Serialize};
use std::io::Read;

/// What some lines of a log leave unfinished, for a reader of the lines after them.
///
/// ```
/// use json_suture::logs::{Carry, Entry, LogOptions};
///
/// let (options, first, second) = (LogOptions::new(), "{\"n\":1}\n{\"n\":\n", "2}\n");
/// let mut carry = Carry::start(0);
/// carry.append(Carry::of(first.as_bytes(), &options), &options);
/// let Entry::Record(record) = options.records_after(&carry, second.as_bytes()).next().unwrap()? else {
///     unreachable!()
/// };
/// assert_eq!((record.json.as_str(), record.offset), ("{\"n\":2}", 8));
/// # Ok::<(), json_suture::logs::LogError>(())
/// ```
///
/// Every part but the last must end in [`WouldBlock`](std::io::ErrorKind::WouldBlock), so that what
/// is unfinished there is left to the next. A serialized carry is only for the same version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Carry {
    len: u64,
    /// The last lines, which a record may go on from.
    lines: Base64,
    /// No record reaches into those from before.
    is_anchored: bool,
    streams: [Pieces; STREAMS],
}

/// The pieces that a stream's last line has so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Pieces {
    lines: Vec<(u64, Base64)>,
    /// No pieces came before these.
    is_anchored: bool,
}

impl Pieces {
    fn none() -> Self {
        Self { lines: Vec::new(), is_anchored: true }
    }
}

impl Carry {
    /// That of the start of a log, whose first line is at `offset`.
    pub fn start(offset: u64) -> Self {
        Self { len: offset, is_anchored: true, ..Self::default() }
    }

    /// That of whole `lines` from anywhere in a log. It is for [`Format::Auto`] and [`Format::Lines`].
    pub fn of(lines: &[u8], options: &LogOptions) -> Self {
        let mut carry = Self { len: lines.len() as u64, ..Self::default() };
        if options.format != Format::Auto {
            return carry;
        }
        let from = last_break(lines);
        (carry.lines.0, carry.is_anchored) = (lines[from.unwrap_or(0)..].into(), from.is_some());
        let (limit, mut out, mut start) = (options.max_record_size, Out::default(), 0);
        let has_boundary = memchr::memchr2(0, RECORD_SEPARATOR, lines).is_some();
        for end in memchr::memchr_iter(b'\n', lines) {
            let line = &lines[start..end];
            if has_boundary || line.len() > limit || line.first() != Some(&b'{') {
                each_segment(line, start as u64, limit, &mut out, |segment, offset, out| {
                    carry.take_gaps(out);
                    let Some(piece) = ContainerLine::parse(segment, Format::Auto) else { return };
                    match &mut carry.streams[piece.stream] {
                        pieces if piece.last => *pieces = Pieces::none(),
                        pieces => pieces.lines.push((offset, Base64(segment.into()))),
                    }
                });
                carry.take_gaps(&mut out);
            }
            start = end + 1;
        }
        carry
    }

    /// No line is joined across lost input.
    fn take_gaps(&mut self, out: &mut Out) {
        if out.items.drain(..).any(|item| matches!(item, Item::Gap)) {
            self.streams = std::array::from_fn(|_| Pieces::none());
        }
    }

    /// Makes this the carry of its own lines and then those of `next`.
    pub fn append(&mut self, next: Self, options: &LogOptions) {
        for (pieces, next) in self.streams.iter_mut().zip(next.streams) {
            if next.is_anchored {
                *pieces = Pieces::none();
            }
            pieces.lines.extend(next.lines.into_iter().map(|(at, line)| (self.len + at, line)));
        }
        let lines = &mut self.lines.0;
        if next.is_anchored {
            lines.clear();
        }
        lines.extend(next.lines.0);
        (self.len, self.is_anchored) = (self.len + next.len, self.is_anchored || next.is_anchored);
        // No record is longer than the limit.
        if let Some(excess @ 1..) =
            lines.len().checked_sub(options.max_record_size.saturating_mul(2))
        {
            lines.drain(..next_line(lines, excess - 1));
            self.is_anchored = true;
        }
        if self.is_anchored {
            lines.drain(..SpanFinder::new(options).settled(lines, 0));
        }
    }
}

impl LogOptions {
    /// The records and rejects of `input`, which follows the lines that left `carry`.
    pub fn records_after<R: Read>(&self, carry: &Carry, input: R) -> Records<R> {
        let mut source = Source::decoded(input);
        (source.start, source.detect) =
            (carry.len.saturating_sub(carry.lines.0.len() as u64), false);
        let mut records = Records::new(self, source, false);
        let pieces = carry.streams.iter().flat_map(|pieces| &pieces.lines);
        records.restore(pieces.map(|(offset, line)| (*offset, &line.0)));
        records.unread(&carry.lines.0);
        records
    }
}
