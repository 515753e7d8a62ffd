//! What terminals and log shippers add to a line: colour codes, and a marker where they cut it.

use crate::parse::omission;
use crate::scan::byte_set;
use crate::sort::sort_by_key;
use std::borrow::Cow;
use std::ops::Range;

const ESCAPE: u8 = 0x1b;

/// A line without its ANSI control sequences, and any other ranges that are no part of it.
pub(super) struct Colours<'a> {
    pub(super) text: Cow<'a, [u8]>,
    /// For each sequence, its place in `text`, and the bytes removed up to its end.
    removed: Vec<(usize, usize)>,
}

impl<'a> Colours<'a> {
    pub(super) fn remove(line: &'a [u8], others: &[Range<usize>]) -> Self {
        let (mut text, mut removed, mut done) = (Vec::new(), Vec::new(), 0);
        let sequence = |at| Some(at..at + sequence_len(&line[at..])?);
        let mut ranges = others.to_vec();
        ranges.extend(memchr::memchr_iter(ESCAPE, line).filter_map(sequence));
        sort_by_key(&mut ranges, |range| range.start);
        for range in ranges {
            text.extend_from_slice(&line[done..range.start.max(done)]);
            done = done.max(range.end);
            removed.push((text.len(), done - text.len()));
        }
        if removed.is_empty() {
            return Self { text: Cow::Borrowed(line), removed };
        }
        text.extend_from_slice(&line[done..]);
        Self { text: Cow::Owned(text), removed }
    }

    /// Where a range of `text`, which is not empty, was in the line.
    pub(super) fn source(&self, range: Range<usize>) -> Range<usize> {
        let source = |at: usize| {
            let before = self.removed.partition_point(|(place, _)| *place <= at);
            at + self.removed[..before].last().map_or(0, |(_, total)| *total)
        };
        source(range.start)..source(range.end - 1) + 1
    }
}

/// A control sequence, or the choice of character set that `tput sgr0` writes. Only letters end
/// one here, so that a sequence that was cut does not take the next record's brace.
fn sequence_len(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [_, b'(', b'B', ..] => Some(3),
        [_, b'[', rest @ ..] => {
            let parameters = rest.iter().position(|byte| !matches!(byte, b'0'..=b'?'))?;
            rest[parameters].is_ascii_alphabetic().then_some(parameters + 3)
        }
        _ => None,
    }
}

/// A cut record without a final `...`, `[Truncated...]`, `…(81 more bytes)`, `...TRUNCATED` or the like.
#[inline(always)]
pub(super) fn without_marker(record: &[u8]) -> &[u8] {
    const ENDS_MARKER: [bool; 256] = byte_set(b"])>.\xa6dD");
    match record.trim_ascii_end() {
        text @ [.., last] if ENDS_MARKER[usize::from(*last)] => omission::before_marker(text)
            .filter(|rest| !rest.is_empty())
            .map_or(record, up_to_number),
        _ => record,
    }
}

/// A cut record without any spaces after a last digit. They would show that a number is whole, and
/// may as well belong to what was appended to it.
pub(super) fn up_to_number(record: &[u8]) -> &[u8] {
    match record.trim_ascii_end() {
        trimmed @ [.., b'0'..=b'9'] => trimmed,
        _ => record,
    }
}

/// Line endings are the log's, and say nothing of a last number. Spaces before them stay, since they
/// show that it is whole.
pub(in crate::logs) fn trim_line_endings(text: &[u8]) -> &[u8] {
    let content = text.trim_ascii_end().len();
    let spaces = text[content..].iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    &text[..content + spaces]
}
