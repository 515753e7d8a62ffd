//! A block of input and what became of it: the unit that threads pass around and reuse.

use super::entry::{Entry, Record, RecordStatus, Reject, RejectAction, RejectReason};
use super::error::LogError;
use super::loss::Losses;
use super::options::Format;
use super::stats::Stats;
use crate::scan::utf8_prefix;
use std::ops::Range;
use std::sync::Arc;

/// Runs with no bound on their length are rejected in parts that end at multiples of this offset,
/// so that they need not be held whole, and the parts do not depend on how the input was read.
pub(super) const PART: u64 = 1 << 20;

/// Whole lines of input, as a rule, and their output.
#[derive(Default)]
pub(super) struct Batch {
    /// Only the first `len` bytes are input. The rest is room, kept so that it is zeroed once.
    pub(super) buffer: Vec<u8>,
    pub(super) len: usize,
    pub(super) offset: u64,
    pub(super) format: Format,
    /// The input is a part of a line that passes the limit.
    pub(super) oversized: bool,
    /// The input starts inside a line.
    pub(super) mid_line: bool,
    pub(super) out: Out,
}

/// One step of a batch's output.
pub(super) enum Item {
    /// Intact lines of the input. If the last has no newline, it is the start of the next record.
    Lines(Range<usize>),
    /// A range of [`Out::text`], with its newline.
    Record(Range<usize>, RecordStatus, u64),
    /// The unknown paths of the next record, as a range of [`Out::paths`].
    Unknown(Range<usize>),
    Reject(Box<Reject>),
    /// Input that only the joiner can read, since it depends on earlier batches.
    Deferred(Range<usize>),
    /// Input was lost here, so no split line is joined across it.
    Gap,
}

/// What became of some bytes of the input, as the statistics count it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineFate {
    Framing,
    Intact,
    Mended(RejectReason),
    Skipped(RejectReason),
}

impl LineFate {
    /// The fate of a whole that has parts with these two.
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Skipped(_), _) | (_, Self::Framing) | (Self::Mended(_), Self::Intact) => self,
            _ => other,
        }
    }
}

/// The records, rejects and counts that are made from a block.
#[derive(Default)]
pub(super) struct Out {
    pub(super) items: Vec<Item>,
    /// How many of them have been given out as entries.
    pub(super) taken: usize,
    /// Only the records' text is wanted, so that one item can stand for many in a row.
    pub(super) text_only: bool,
    pub(super) text: String,
    pub(super) paths: Vec<String>,
    pub(super) stats: Stats,
    pub(super) losses: Losses,
    /// Whether rejects are kept with their bytes, or only counted.
    pub(super) rejects: bool,
    pub(super) file: Option<Arc<str>>,
    /// While an envelope's payload is read, the fate of its bytes so far. They are accounted for
    /// afterwards, as the lines that they came in.
    pub(super) payload: Option<LineFate>,
    /// Where the first CRI line is that the next line continues.
    pub(super) split_line: Option<u64>,
    /// The input near the block that failed a checksum.
    pub(super) unverified: Vec<Range<u64>>,
}

impl Out {
    pub(super) fn clear(&mut self) {
        self.items.clear();
        self.text.clear();
        self.paths.clear();
        self.losses = Losses::default();
        (self.stats, self.split_line, self.taken) = (Stats::default(), None, 0);
    }

    /// A range cannot know whether the next one's first line is the end of a record of its own.
    pub(super) fn require_whole_lines(&self) -> Result<(), LogError> {
        self.split_line.map_or(Ok(()), |offset| {
            Err(LogError::unsplittable(format_args!("it has a CRI partial line at byte {offset}")))
        })
    }

    /// Lists the unknown paths of the record under way, which is of no use if it is `text_only`.
    pub(super) fn unknown<'a>(&mut self, paths: impl Iterator<Item = &'a str>) {
        let start = self.paths.len();
        self.paths.extend(paths.map(str::to_owned));
        self.items.push(Item::Unknown(start..self.paths.len()));
    }

    /// Ends the record that was written to `text` from `start` on.
    #[inline]
    pub(super) fn record(&mut self, start: usize, status: RecordStatus, offset: u64) {
        self.text.push('\n');
        match self.items.last_mut() {
            Some(Item::Record(run, ..)) if self.text_only && run.end == start => {
                run.end = self.text.len()
            }
            _ => self.items.push(Item::Record(start..self.text.len(), status, offset)),
        }
        self.stats.records.count(status);
    }

    #[inline]
    pub(super) fn framing(&mut self, len: usize) {
        if self.payload.is_none() {
            self.stats.bytes.framing += len as u64;
        }
    }

    #[inline]
    pub(super) fn account(&mut self, fate: LineFate, bytes: &[u8], offset: u64) {
        if let Some(payload) = &mut self.payload {
            *payload = payload.and(fate);
            return;
        }
        let counts = &mut self.stats.bytes;
        *match fate {
            LineFate::Framing => &mut counts.framing,
            LineFate::Intact => &mut counts.intact,
            LineFate::Mended(_) => &mut counts.mended,
            LineFate::Skipped(_) => &mut counts.skipped,
        } += bytes.len() as u64;
        let (LineFate::Mended(reason) | LineFate::Skipped(reason)) = fate else { return };
        let skipped = matches!(fate, LineFate::Skipped(_));
        self.stats.skipped += u64::from(skipped);
        if skipped {
            self.losses.not_in_records.get_or_insert(offset);
        }
        // A record that is only cut is UTF-8, and is the usual case.
        if reason != RejectReason::Cut {
            self.losses.check_text(bytes, offset);
        }
        if self.rejects {
            let (bytes, file) = (bytes.to_vec(), self.file.as_deref().map(str::to_owned));
            let action = if skipped { RejectAction::Skipped } else { RejectAction::Mended };
            self.items.push(Item::Reject(Box::new(Reject { offset, bytes, reason, action, file })));
        }
    }

    /// Skips a run in parts, as [`PART`] describes.
    pub(super) fn skip_run(&mut self, reason: RejectReason, mut bytes: &[u8], mut offset: u64) {
        if !bytes.is_empty() && self.payload.is_none() {
            self.items.push(Item::Gap);
        }
        while !bytes.is_empty() {
            let (part, rest) = bytes.split_at(bytes.len().min((PART - offset % PART) as usize));
            self.account(LineFate::Skipped(reason), part, offset);
            (bytes, offset) = (rest, offset + part.len() as u64);
        }
    }
}

impl Batch {
    pub(super) fn of(input: &[u8], offset: u64) -> Self {
        let mut batch =
            Self { buffer: input.to_vec(), len: input.len(), offset, ..Self::default() };
        // Keeps sums of offsets in range.
        batch.offset = offset.min(u64::MAX - input.len() as u64);
        batch.out.rejects = true;
        batch
    }

    /// Whether [`next_entry`](Self::next_entry) has taken them all.
    pub(super) fn is_drained(&self) -> bool {
        self.out.taken == self.out.items.len()
    }

    /// Takes out the next record or reject.
    pub(super) fn next_entry(&mut self) -> Option<Entry> {
        let (mut head, mut unknown) = ("", Vec::new());
        loop {
            let item = self.out.items.get_mut(self.out.taken)?;
            self.out.taken += 1;
            let (rest, status, offset) = match std::mem::replace(item, Item::Gap) {
                Item::Lines(range) => {
                    let lines = &self.buffer[range.clone()];
                    let Some(len) = memchr::memchr(b'\n', lines) else {
                        head = utf8_prefix(lines);
                        continue;
                    };
                    if len + 1 < lines.len() {
                        *item = Item::Lines(range.start + len + 1..range.end);
                        self.out.taken -= 1;
                    }
                    let offset = self.offset + range.start as u64;
                    (utf8_prefix(&lines[..len]), RecordStatus::Intact, offset)
                }
                Item::Record(range, status, offset) => {
                    (&self.out.text[range.start..range.end - 1], status, offset)
                }
                Item::Reject(reject) => return Some(Entry::Reject(*reject)),
                Item::Unknown(paths) => {
                    unknown = self.out.paths[paths].iter_mut().map(std::mem::take).collect();
                    continue;
                }
                Item::Gap => continue,
                Item::Deferred(_) => unreachable!("the joiner resolves every batch"),
            };
            return Some(Entry::Record(Record {
                json: [head, rest].concat(),
                status,
                offset,
                unknown,
            }));
        }
    }
}
