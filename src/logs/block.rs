//! The work on a block that needs nothing from other blocks, and so runs on any thread.

use super::batch::{Batch, Fate, Item, Out};
use super::entry::{RecordStatus, RejectReason};
use super::join::{ContainerLine, STREAMS};
use super::line::{LineReader, Origin, each_segment};
use super::options::{Format, LogOptions};
use crate::scan::mask::{Doubt, Survey};
use crate::scan::utf8_prefix;
use std::ops::Range;

/// Less input than this is not worth setting the bitmask pass up for.
const MIN_SURVEY: usize = 256;

pub(super) struct Worker {
    reader: LineReader,
    survey: Survey,
    /// The streams whose last line in this block is known to have ended a record.
    settled: [bool; STREAMS],
}

impl Worker {
    pub(super) fn new(options: &LogOptions) -> Self {
        Self {
            reader: LineReader::new(options),
            survey: Survey::default(),
            settled: [false; STREAMS],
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
        if batch.oversized {
            return out.skip_run(RejectReason::TooLong, input, offset);
        }
        self.settled = [false; STREAMS];
        let mut done = 0;
        if format != Format::Docker && !has_longer_line(input, max_record_size) {
            let lines = memchr::memrchr(b'\n', input).map_or(0, |at| at + 1);
            if lines >= MIN_SURVEY {
                let mut survey = std::mem::take(&mut self.survey);
                survey.take(&input[..lines], core.syntax.max_depth);
                self.surveyed(&survey, &input[..lines], offset, out);
                (self.survey, done) = (survey, lines);
            }
        }
        while done < input.len() {
            let end = memchr::memchr(b'\n', &input[done..]).map_or(input.len(), |at| done + at);
            self.line(input, done..end, offset, out);
            done = end + 1;
        }
    }

    fn surveyed(&mut self, survey: &Survey, input: &[u8], offset: u64, out: &mut Out) {
        let (mut done, mut lines, mut bytes) = (0, survey.lines, input.len());
        let pass = |run: Range<usize>, out: &mut Out| match survey.has_return {
            _ if run.is_empty() => {}
            true => pass_without_returns(&input[run.clone()], offset + run.start as u64, out),
            false => out.items.push(Item::Lines(run)),
        };
        for Doubt { end, comma } in survey.doubtful() {
            let start = memchr::memrchr(b'\n', &input[done..end]).map_or(done, |at| done + at + 1);
            let (origin, comma) = (Origin::at(offset + start as u64), comma.saturating_sub(start));
            if survey.has_return {
                pass(std::mem::replace(&mut done, start)..start, out);
            }
            // What is kept of a cut line goes out with the lines before it, uncopied.
            let keep = |kept: &[u8], out: &mut Out| {
                out.items.push(Item::Lines(done..start + kept.len()));
            };
            if self.reader.close(&input[start..end], comma, &origin, out, keep) {
                out.framing(1);
            } else {
                pass(done..start, out);
                self.line(input, start..end, offset, out);
            }
            (done, lines, bytes) = (end + 1, lines - 1, bytes - (end + 1 - start));
        }
        pass(done..input.len(), out);
        if !survey.has_return {
            out.stats.records.intact += lines as u64;
            out.stats.bytes.intact += (bytes - lines) as u64;
            out.framing(lines);
        }
    }

    /// Reads `input[range]`, and the newline after it if there is one.
    fn line(&mut self, input: &[u8], range: Range<usize>, offset: u64, out: &mut Out) {
        out.framing(usize::from(range.end < input.len()));
        let (line, start) = (&input[range.clone()], offset + range.start as u64);
        let LogOptions { format, max_record_size, .. } = self.reader.options;
        let plain = format != Format::Docker && line.len() <= max_record_size;
        if plain && self.reader.cut_or_intact(line, &Origin::at(start), out) {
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
                self.reader.segment(segment, &Origin::at(start), out);
            }
        });
    }
}

fn has_longer_line(mut input: &[u8], limit: usize) -> bool {
    while input.len() > limit {
        let Some(at) = memchr::memrchr(b'\n', &input[..=limit]) else { return true };
        input = &input[at + 1..];
    }
    false
}

/// Copies intact lines, ending each with a bare newline.
fn pass_without_returns(lines: &[u8], offset: u64, out: &mut Out) {
    let (text, mut from) = (utf8_prefix(lines), 0);
    for end in memchr::memchr_iter(b'\n', lines) {
        let (line, start) = (&text[from..end], out.text.len());
        let json = line.strip_suffix('\r').unwrap_or(line);
        out.text.push_str(json);
        out.record(start, RecordStatus::Intact, offset + from as u64);
        out.account(Fate::Intact, json.as_bytes(), offset + from as u64);
        out.framing(line.len() + 1 - json.len());
        from = end + 1;
    }
}
