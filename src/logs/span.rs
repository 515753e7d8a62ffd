//! Finds the records that span several lines in a log of ordinary ones, for [`Format::Auto`].
//!
//! ```text
//! {"n":1}
//! {"trace":[          a candidate: it opens an object and stops between two tokens
//! {"at":"B.java:9"}
//! ]}                  the three lines are one valid record, so they are joined
//! {"n":3,"tags":[     a candidate that was cut
//! {"n":4}
//! {"n":5}             it cannot go on with this line, so each line is read alone
//! ```
//!
//! The strict machine is the judge, and nothing is mended. The chunker never ends a block inside a
//! candidate, so each worker finds the same records as one pass over the whole log would.

use super::join::ContainerLine;
use super::line::RECORD_SEPARATOR;
use super::options::{Format, LogOptions};
use crate::json::Brackets;
use crate::parse::{Halt, Machine};
use crate::scan::{byte_set, utf8_prefix};

/// A line inside this many candidates that failed is not tried as one, which keeps the time linear.
const MAX_FAILED: usize = 4;

/// What became of a candidate. Lengths count from the start of its first line.
enum SpanVerdict {
    /// The lines up to here, with their last newline, are one record.
    Record(usize),
    /// It cannot go on with the line that starts here.
    Failed(usize),
    /// The lines ran out.
    Open,
}

pub(super) struct SpanFinder {
    machine: Machine,
    max_size: usize,
    /// How much of an open candidate the machine has had.
    fed: usize,
    /// Where the failed candidates around the present line end, the innermost last.
    failed: Vec<usize>,
}

/// Whether no valid JSON can reach across the line start `at`, going by the bytes on either side.
/// It holds between ordinary lines, which are thus spared the machine.
#[inline]
pub(super) fn is_break(bytes: &[u8], at: usize) -> bool {
    let (before, after) = bytes.split_at(at.min(bytes.len()));
    let ([.., last, b'\r', b'\n'] | [.., last, b'\n'], [first, ..]) = (before, after) else {
        return false;
    };
    // What a cut line ends with is hard to predict, so one branch takes the place of several.
    const LEADS_ON: [bool; 256] = byte_set(b"{[,: \t\r\n");
    const FOLLOWS_ON: [bool; 256] = byte_set(b"}],: \t\r\n");
    !(LEADS_ON[usize::from(*last)] | FOLLOWS_ON[usize::from(*first)])
}

/// A logger may add words after a record, as in `]} took 5ms`.
fn is_in_suffix(byte: &u8) -> bool {
    !matches!(byte, b'{' | b'}' | b'[' | b']' | b'"' | b',' | 0)
}

/// Whether `line` ends as the last line of a record does.
pub(super) fn may_close_record(line: &[u8]) -> bool {
    line.iter().rfind(|byte| !is_in_suffix(byte)) == Some(&b'}')
}

/// The last line start in `bytes` that [`is_break`].
pub(super) fn last_break(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr_iter(b'\n', bytes).map(|at| at + 1).find(|at| is_break(bytes, *at))
}

/// The start of the line after the one at `at`.
pub(super) fn next_line(bytes: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |len| at + len + 1)
}

impl SpanFinder {
    pub(super) fn new(options: &LogOptions) -> Self {
        let (max_depth, max_size) = (options.core.syntax.max_depth, options.max_record_size);
        Self { machine: Machine::new(max_depth), max_size, fed: 0, failed: Vec::new() }
    }

    /// Forgets the lines so far.
    pub(super) fn reset(&mut self) {
        self.fed = 0;
        self.failed.clear();
    }

    /// Where the record of several lines that starts at `start` ends, if there is one. `lines` has
    /// all that matters, and is asked about in order.
    pub(super) fn record_at(&mut self, lines: &[u8], start: usize) -> Option<usize> {
        self.failed.retain(|end| *end > start);
        if self.failed.len() == MAX_FAILED {
            return None;
        }
        let limit = self.failed.last().copied().unwrap_or(lines.len());
        self.fed = 0;
        match self.scan(&lines[start..limit]) {
            SpanVerdict::Record(len) => return Some(start + len),
            SpanVerdict::Failed(len) => self.failed.push(start + len),
            SpanVerdict::Open => self.failed.push(limit),
        }
        None
    }

    /// The line start `at`, or the end of the record that spans it.
    pub(super) fn skip_to(&mut self, lines: &[u8], at: usize) -> usize {
        let mut done = 0;
        while done < at.min(lines.len()) {
            done = self.record_at(lines, done).unwrap_or_else(|| next_line(lines, done));
        }
        done.max(at)
    }

    /// How much of `lines` can be read without the lines to come: all, or up to an open candidate.
    /// No candidate reaches across `from`. A candidate that was open at zero goes on where it was.
    pub(super) fn settled(&mut self, lines: &[u8], from: usize) -> usize {
        let mut at = from;
        while at < lines.len() {
            at = match self.scan(&lines[at..]) {
                SpanVerdict::Open => return at,
                SpanVerdict::Failed(0) => next_line(lines, at),
                SpanVerdict::Record(len) | SpanVerdict::Failed(len) => at + len,
            };
            self.fed = 0;
        }
        lines.len()
    }

    fn scan(&mut self, lines: &[u8]) -> SpanVerdict {
        while self.fed < lines.len() {
            let (start, end) = (self.fed, next_line(lines, self.fed));
            let (before, line) = (&lines[..start], &lines[start..end]);
            let json = match start {
                _ if end > self.max_size => None,
                0 => {
                    self.machine.restart();
                    opening_brace(line).map(|brace| &line[brace..])
                }
                _ => (!is_next_record(before, line)).then_some(line),
            };
            if !json.is_some_and(|json| self.accepts(json)) {
                return SpanVerdict::Failed(start);
            }
            if self.machine.is_done() {
                // Without a key it is as likely to be `func main() {` and its closer.
                let is_record = start > 0 && lines[..end].contains(&b'"');
                return if is_record {
                    SpanVerdict::Record(end)
                } else {
                    SpanVerdict::Failed(start)
                };
            }
            self.fed = end;
        }
        SpanVerdict::Open
    }

    fn accepts(&mut self, json: &[u8]) -> bool {
        let (len, halt) = self.machine.feed(utf8_prefix(json), &mut ());
        (len, halt) == (json.len(), Halt::Hungry)
            || self.machine.is_done() && json[len..].iter().all(is_in_suffix)
    }
}

/// Where a candidate's object starts in its first line, past any prefix such as a timestamp. After
/// indentation, or after quotes that read as JSON, a brace is taken to be nested in a record whose
/// start is lost.
fn opening_brace(line: &[u8]) -> Option<usize> {
    let prefix = &line[..memchr::memchr(b'{', line)?];
    let quotes = memchr::memchr_iter(b'"', prefix).count();
    let is_json = quotes % 2 == 1
        || quotes > 0 && matches!(prefix.trim_ascii_end(), [.., b':' | b'[' | b',']);
    let is_plain = !matches!(prefix, [b' ' | b'\t', ..])
        && !is_json
        && memchr::memchr2(0, RECORD_SEPARATOR, prefix).is_none()
        && ContainerLine::parse(line, Format::Auto).is_none();
    is_plain.then_some(prefix.len())
}

/// Whether `line` is one whole object at the margin, straight after a colon. Loggers lay out lists
/// that way but not members, so it is an intact record after one that was cut.
fn is_next_record(before: &[u8], line: &[u8]) -> bool {
    let (mut brackets, object) = (Brackets::default(), line.trim_ascii_end());
    let closes = |byte: &u8| {
        brackets.take(*byte);
        brackets.depth == 0
    };
    object.starts_with(b"{")
        && before.trim_ascii_end().ends_with(b":")
        && object.iter().position(closes) == Some(object.len() - 1)
}
