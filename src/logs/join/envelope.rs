//! The envelopes of CRI and Docker, and the lines that they split, rejoined for each stream.

use super::frames;
use crate::encoding::without_bom;
use crate::logs::batch::{LineFate, Out};
use crate::logs::entry::{Entry, RecordStatus, RejectReason};
use crate::logs::line::{LinePlace, LineReader};
use crate::logs::options::{Format, LogOptions};
use crate::scan::utf8_prefix;
use crate::sort::sort_by_key;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till};
use nom::combinator::{eof, map_res, opt, peek, rest, value, verify};
use nom::sequence::{preceded, terminated};
use nom::{IResult, Parser};
use std::borrow::Cow;
use std::sync::Arc;

/// stdout, stderr, and any other.
pub(in crate::logs) const STREAMS: usize = 3;
const STREAM_NAMES: [&str; STREAMS] = ["stdout", "stderr", ""];
/// Longer than any time. Each record in an envelope may repeat it.
const MAX_TIME: usize = 64;
const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

/// One line of a container's log.
pub(in crate::logs) struct ContainerLine<'a> {
    time: Cow<'a, str>,
    pub(in crate::logs) stream: usize,
    pub(in crate::logs) text: Cow<'a, [u8]>,
    /// The container's own line ends here.
    pub(in crate::logs) last: bool,
}

#[derive(serde::Deserialize)]
struct DockerLine<'a> {
    #[serde(borrow)]
    log: Cow<'a, str>,
    /// These are null in an envelope that was cut just before them.
    #[serde(borrow)]
    stream: Option<BorrowedStr<'a>>,
    #[serde(borrow)]
    time: Option<BorrowedStr<'a>>,
}

/// serde borrows a `Cow` only where it is a field's own type.
#[derive(serde::Deserialize, Default)]
struct BorrowedStr<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> ContainerLine<'a> {
    pub(in crate::logs) fn parse(line: &'a [u8], format: Format) -> Option<Self> {
        if format == Format::DockerStream {
            let (stream, text, is_whole) = frames::parse(line)?;
            let last = text.ends_with(b"\n") || !is_whole;
            return Some(Self { time: "".into(), stream, text: text.into(), last });
        }
        let line = without_bom(line);
        match format {
            Format::Auto | Format::Cri => {
                let line = line.strip_suffix(b"\r").unwrap_or(line);
                let (text, (time, stream, last)) =
                    (cri_time, cri_stream, cri_tag).parse(line).ok()?;
                Some(Self { time: time.into(), stream, text: text.into(), last })
            }
            Format::Docker => Self::docker(line),
            _ => None,
        }
    }

    fn docker(line: &'a [u8]) -> Option<Self> {
        let json = utf8_prefix(line);
        // serde would also take an array for the fields in order.
        if json.len() < line.len() || !json.starts_with('{') {
            return None;
        }
        let DockerLine { log, stream, time } = serde_json::from_str(json).ok()?;
        let [stream, time] = [stream, time].map(|text| text.unwrap_or_default().0);
        let stream = STREAM_NAMES.iter().position(|name| *name == stream).unwrap_or(STREAMS - 1);
        let last = log.ends_with('\n');
        let text = match log {
            Cow::Borrowed(text) => text.as_bytes().into(),
            Cow::Owned(text) => text.into_bytes().into(),
        };
        Some(Self { time, stream, text, last })
    }

    pub(in crate::logs) fn origin(&self, offset: u64) -> LinePlace<'_> {
        LinePlace {
            envelope: Some((self.time(), STREAM_NAMES[self.stream])),
            ..LinePlace::at(offset)
        }
    }

    fn time(&self) -> &str {
        if self.time.len() <= MAX_TIME { &self.time } else { "" }
    }
}

// A CRI line is `TIME STREAM TAG TEXT`. Each of these parsers takes a field and the space after it.

/// `2026-03-01T10:00:00.1Z`. Only the shape of the date is checked, since runtimes differ in the rest.
fn cri_time(input: &[u8]) -> IResult<&[u8], &str, ()> {
    let is_date =
        |text: &[u8]| matches!(text, [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', ..]);
    let time = preceded(peek(verify(rest, is_date)), take_till(|byte| byte == b' '));
    terminated(map_res(time, std::str::from_utf8), tag(" ")).parse(input)
}

/// `stdout` or `stderr`, as an index into [`STREAM_NAMES`].
fn cri_stream(input: &[u8]) -> IResult<&[u8], usize, ()> {
    alt((value(0, tag("stdout ")), value(1, tag("stderr ")))).parse(input)
}

/// `F` for the end of the container's line or `P` for a part of it, perhaps with more tags: `F:x`.
fn cri_tag(input: &[u8]) -> IResult<&[u8], bool, ()> {
    let more_tags = opt((tag(":"), take_till(|byte| byte == b' ')));
    let is_last = alt((value(true, tag("F")), value(false, tag("P"))));
    terminated(is_last, (more_tags, alt((tag(" "), eof)))).parse(input)
}

/// A line as it was in the input.
struct RawLine {
    bytes: Vec<u8>,
    offset: u64,
    file: Option<Arc<str>>,
}

/// The pieces so far of one stream's line.
#[derive(Default)]
struct SplitLine {
    text: Vec<u8>,
    time: String,
    sources: Vec<RawLine>,
    /// The bytes of all its sources, with those that were already rejected as too long.
    size: usize,
    garbled: bool,
    /// One of its envelopes had to be mended.
    mended: bool,
}

#[derive(Default)]
pub(super) struct Streams([SplitLine; STREAMS]);

impl Streams {
    pub(super) fn is_idle(&self) -> bool {
        self.0.iter().all(|pending| pending.size == 0)
    }

    /// The lines that wait for the rest of their text.
    pub(super) fn held(&self) -> impl Iterator<Item = super::PlacedLine<'_>> {
        self.0.iter().flat_map(|pending| &pending.sources).map(|line| (line.offset, &*line.bytes))
    }

    /// The length of those lines.
    pub(super) fn size(&self) -> usize {
        self.0
            .iter()
            .filter(|pending| !pending.sources.is_empty())
            .map(|pending| pending.size)
            .sum()
    }

    /// Whether none of them has been rejected as too long.
    pub(super) fn has_all_pieces(&self) -> bool {
        self.0.iter().all(|pending| pending.size == 0 || !pending.sources.is_empty())
    }

    pub(super) fn take(
        &mut self,
        line: &[u8],
        offset: u64,
        reader: &mut LineReader,
        out: &mut Out,
    ) {
        match ContainerLine::parse(line, reader.options.format) {
            Some(envelope) => self.add(&envelope, line, offset, reader, out),
            None if reader.options.format == Format::DockerStream => {
                self.finish(reader, out);
                let text = line.strip_suffix(b"\n").unwrap_or(line);
                reader.text(text, &LinePlace::at(offset), out);
                out.framing(line.len() - text.len());
            }
            None => self.take_damaged(line, offset, reader, out),
        }
    }

    /// Docker's envelopes are a JSON log themselves, with all the same damage.
    fn take_damaged(&mut self, line: &[u8], offset: u64, reader: &mut LineReader, out: &mut Out) {
        let options =
            LogOptions::new().format(Format::Lines).mark(false).max_record_size(usize::MAX);
        let entries = options.line(line, offset);
        let mut envelopes: Vec<_> = (entries.iter())
            .filter_map(|entry| match entry {
                Entry::Record(record) => Some(record),
                Entry::Reject(_) => None,
            })
            .filter_map(|record| Some((record, ContainerLine::docker(record.json.as_bytes())?)))
            .collect();
        if envelopes.is_empty() {
            if !line.trim_ascii().is_empty() {
                // It may be what is left of a piece of any line that is waiting.
                self.finish(reader, out);
            }
            return reader.segment(line, &LinePlace::at(offset), out);
        }
        // Each envelope answers for the bytes up to the next, so that none is left out.
        let starts = envelopes.iter().skip(1).map(|(record, _)| (record.offset - offset) as usize);
        let ends: Vec<_> = starts.chain([line.len()]).collect();
        let mut start = 0;
        for ((record, envelope), end) in envelopes.iter_mut().zip(ends) {
            let source = &line[start..end];
            if record.status == RecordStatus::Partial && !envelope.last {
                // The rest of its text is lost, so the next piece does not go on from it.
                if envelope.stream == STREAMS - 1 {
                    // Its stream is lost too, so any line that is waiting may now have a hole in it.
                    self.finish(reader, out);
                }
                envelope.last = true;
            }
            self.0[envelope.stream].mended |= source.trim_ascii() != record.json.as_bytes();
            self.add(envelope, source, offset + start as u64, reader, out);
            start = end;
        }
    }

    fn add(
        &mut self,
        envelope: &ContainerLine,
        line: &[u8],
        offset: u64,
        reader: &mut LineReader,
        out: &mut Out,
    ) {
        let pending = &mut self.0[envelope.stream];
        if pending.size == 0 {
            envelope.time().clone_into(&mut pending.time);
        }
        pending.garbled |=
            pending.text.ends_with(REPLACEMENT) && envelope.text.starts_with(REPLACEMENT);
        pending.text.extend_from_slice(&envelope.text);
        pending.sources.push(RawLine { bytes: line.to_vec(), offset, file: out.file.clone() });
        pending.size = pending.size.saturating_add(line.len());
        if pending.size > reader.options.max_record_size {
            pending.text = Vec::new();
            account(
                std::mem::take(&mut pending.sources),
                LineFate::Skipped(RejectReason::TooLong),
                out,
            );
        }
        if envelope.last {
            self.flush(envelope.stream, reader, out);
        }
    }

    fn flush(&mut self, stream: usize, reader: &mut LineReader, out: &mut Out) {
        let SplitLine { text, time, sources, garbled, mended, .. } =
            std::mem::take(&mut self.0[stream]);
        let Some(first) = sources.first() else { return };
        let envelope = Some((&*time, STREAM_NAMES[stream]));
        let file = std::mem::replace(&mut out.file, first.file.clone());
        let fate = match reader.payload(
            &text,
            &LinePlace { offset: first.offset, envelope, garbled },
            out,
        ) {
            LineFate::Framing if mended => LineFate::Skipped(RejectReason::Envelope),
            LineFate::Intact if mended => LineFate::Mended(RejectReason::Envelope),
            fate => fate,
        };
        out.file = file;
        account(sources, fate, out);
    }

    pub(super) fn finish(&mut self, reader: &mut LineReader, out: &mut Out) {
        let mut streams: [usize; STREAMS] = std::array::from_fn(|stream| stream);
        sort_by_key(&mut streams, |stream| {
            self.0[*stream].sources.first().map(|source| source.offset)
        });
        streams.into_iter().for_each(|stream| self.flush(stream, reader, out));
    }
}

fn account(sources: Vec<RawLine>, fate: LineFate, out: &mut Out) {
    for source in sources {
        let file = std::mem::replace(&mut out.file, source.file);
        if !source.bytes.is_empty() {
            out.account(fate, &source.bytes, source.offset);
        }
        out.file = file;
    }
}
