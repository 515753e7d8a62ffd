//! The work on a block that needs nothing from other blocks, and so runs on any thread.

use super::batch::{Batch, Item, Out};
use super::entry::RejectReason;
use super::join::{ContainerLine, FRAME_HEADER, STREAMS, frame_len, is_framed};
use super::line::{Known, LinePlace, LineReader, Stub, each_segment, has_inner_return};
use super::options::{Format, LogOptions};
use super::span::{SpanFinder, is_break, may_close_record, next_line};
use crate::scan::mask::{Doubt, Survey};
use std::ops::Range;

/// Less input than this is not worth setting the bitmask pass up for.
const MIN_SURVEY: usize = 256;

pub(super) struct Worker {
    reader: LineReader,
    survey: Survey,
    spans: SpanFinder,
    /// Where the first line is that may start a record of several lines.
    spans_from: usize,
    /// The streams whose last line in this block is known to have ended a record.
    settled: [bool; STREAMS],
    /// The block starts inside a line.
    mid_line: bool,
}

impl Worker {
    pub(super) fn new(options: &LogOptions) -> Self {
        Self {
            reader: LineReader::new(options),
            survey: Survey::default(),
            spans: SpanFinder::new(options),
            spans_from: 0,
            settled: [false; STREAMS],
            mid_line: false,
        }
    }

    pub(super) fn process(&mut self, batch: &mut Batch) {
        self.reader.options.format = batch.format;
        let (input, offset, out) = (&batch.buffer[..batch.len], batch.offset, &mut batch.out);
        let LogOptions { format, max_record_size, ref core, .. } = self.reader.options;
        out.clear();
        out.stats.bytes.input = input.len() as u64;
        if format.spans_lines() {
            return out.items.push(Item::Deferred(0..input.len()));
        }
        if format == Format::DockerStream {
            let mut start = 0;
            while let Some(len) = frame_len(&input[start..], true) {
                out.items.push(Item::Deferred(start..start + len));
                start += len;
            }
            return;
        }
        if batch.oversized {
            return out.skip_run(RejectReason::TooLong, input, offset);
        }
        (self.settled, self.mid_line) = ([false; STREAMS], batch.mid_line);
        self.spans.reset();
        self.spans_from = if format == Format::Auto { batch.mid_line.into() } else { usize::MAX };
        let mut done = 0;
        if format != Format::Docker && !has_longer_line(input, max_record_size) {
            let lines = memchr::memrchr(b'\n', input).map_or(0, |at| at + 1);
            if crate::scan::FAST_PATHS && lines >= MIN_SURVEY && out.unverified.is_empty() {
                let mut survey = std::mem::take(&mut self.survey);
                survey.take(&input[..lines], core.syntax.max_depth);
                done = self.surveyed(&survey, input, lines, offset, out);
                self.survey = survey;
            }
        }
        while done < input.len() {
            let end = memchr::memchr(b'\n', &input[done..]).map_or(input.len(), |at| done + at);
            if self.may_span(input, done..end)
                && let Some(next) = self.spans.record_at(input, done)
            {
                self.reader.joined(&input[done..next], offset + done as u64, out);
                done = next;
            } else {
                self.line(input, done..end, offset, out);
                done = end + 1;
            }
        }
    }

    /// Reads the first `len` bytes, which are the lines that `survey` is about, and says where it
    /// stopped. That is further if the last of them is joined with a last line that has no newline.
    fn surveyed(
        &mut self,
        survey: &Survey,
        input: &[u8],
        len: usize,
        offset: u64,
        out: &mut Out,
    ) -> usize {
        // The lines and bytes that are passed on uncopied, and so are counted at the end.
        let (mut done, mut lines, mut bytes) = (0, survey.lines, len);
        let copies = survey.has_return || self.reader.options.marks_all();
        let pass = |reader: &LineReader, run: Range<usize>, out: &mut Out| match copies {
            _ if run.is_empty() => {}
            true => reader.intact_lines(&input[run.clone()], offset + run.start as u64, out),
            false => out.items.push(Item::Lines(run)),
        };
        let mut doubts = survey.doubtful();
        while let Some(Doubt { end, comma, string, plain_from }) = doubts.next() {
            let start = match input[..plain_from] {
                [] | [.., b'\n'] => plain_from,
                ref before => memchr::memrchr(b'\n', before).map_or(0, |at| at + 1),
            };
            let origin = LinePlace::at(offset + start as u64);
            if self.may_span(input, start..end)
                && may_end_record(input, end + 1, doubts.clone())
                && let Some(next) = self.spans.record_at(input, start)
            {
                pass(&self.reader, done..start, out);
                self.reader.joined(&input[start..next], origin.offset, out);
                for _ in 0..doubts.clone().take_while(|doubt| doubt.end < next).count() {
                    doubts.next();
                }
                lines -= memchr::memchr_iter(b'\n', &input[start..next]).count();
                (done, bytes) = (next, bytes - (next.min(len) - start));
                continue;
            }
            if copies {
                pass(&self.reader, std::mem::replace(&mut done, start)..start, out);
            }
            // What is kept of a cut line goes out with the lines before it, uncopied.
            let keep = |kept: &[u8], out: &mut Out| {
                out.items.push(Item::Lines(done..start + kept.len()));
            };
            let (comma, stub_end) = (comma.max(start), string + usize::from(string < end));
            let known = Known {
                comma: comma - start,
                stub_end: stub_end - start,
                stub: Stub::new(&input[comma..], stub_end - comma),
                lacks_name: start == plain_from,
            };
            let is_one_line = !(survey.has_return && has_inner_return(&input[start..end]));
            if is_one_line && self.reader.close(&input[start..end], known, &origin, out, keep) {
                out.framing(1);
            } else {
                pass(&self.reader, done..start, out);
                self.line(input, start..end, offset, out);
            }
            (done, lines, bytes) = (end + 1, lines - 1, bytes - (end + 1 - start));
        }
        pass(&self.reader, done..len, out);
        if !copies {
            out.stats.records.intact += lines as u64;
            out.stats.bytes.intact += (bytes - lines) as u64;
            out.framing(lines);
        }
        done.max(len)
    }

    /// Whether the bytes around the end of `line` leave it possible that a record goes on past it.
    #[inline]
    fn may_span(&self, input: &[u8], line: Range<usize>) -> bool {
        !is_break(input, line.end + 1)
            && line.start >= self.spans_from
            && line.end + 1 < input.len()
    }

    /// Reads `input[range]`, and the newline after it if there is one.
    fn line(&mut self, input: &[u8], mut range: Range<usize>, offset: u64, out: &mut Out) {
        out.framing(usize::from(range.end < input.len()));
        // Docker's frames may come after other text, which has decided the format.
        let is_line_start = range.start > 0 || !self.mid_line;
        if is_line_start
            && range.len() >= FRAME_HEADER
            && is_framed(&input[range.clone()]) == Some(true)
        {
            range.start += FRAME_HEADER;
            out.framing(FRAME_HEADER);
        }
        let (line, start) = (&input[range.clone()], offset + range.start as u64);
        let LogOptions { format, max_record_size, .. } = self.reader.options;
        let plain =
            format != Format::Docker && line.len() <= max_record_size && !has_inner_return(line);
        if plain && self.reader.cut_or_intact(line, &LinePlace::at(start), out) {
            return;
        }
        each_segment(line, start, max_record_size, out, |segment, start, out| {
            let envelope = ContainerLine::parse(segment, format);
            let deferred = match &envelope {
                Some(envelope) => {
                    let settled =
                        std::mem::replace(&mut self.settled[envelope.stream], envelope.last);
                    if !envelope.last {
                        out.split_line.get_or_insert(start);
                    }
                    !(settled && envelope.last)
                }
                None if format == Format::Docker => {
                    self.settled = [false; STREAMS];
                    true
                }
                None => false,
            };
            if deferred {
                let from = (start - offset) as usize;
                out.items.push(Item::Deferred(from..from + segment.len()));
            } else if let Some(envelope) = envelope {
                let fate = self.reader.payload(&envelope.text, &envelope.origin(start), out);
                out.account(fate, segment, start);
            } else {
                self.reader.segment(segment, &LinePlace::at(start), out);
            }
        });
    }
}

/// Whether a line from `at` on may be the last of a record that started before it. Such a line is
/// among the `doubts`, ends with a brace or words after one, and has no break before it. This spares the machine nearly
/// all cut lines.
fn may_end_record(input: &[u8], mut at: usize, doubts: impl Iterator<Item = Doubt>) -> bool {
    const LOOKAHEAD: usize = 8;
    let mut doubts = doubts.peekable();
    for _ in 0..LOOKAHEAD {
        let next = next_line(input, at);
        let is_doubtful = doubts.next_if(|doubt| doubt.end < next).is_some();
        if next == input.len() || is_doubtful && may_close_record(&input[at..next]) {
            break;
        } else if is_break(input, next) {
            return false;
        }
        at = next;
    }
    true
}

fn has_longer_line(mut input: &[u8], limit: usize) -> bool {
    while input.len() > limit {
        let Some(at) = memchr::memrchr(b'\n', &input[..=limit]) else { return true };
        input = &input[at + 1..];
    }
    false
}
