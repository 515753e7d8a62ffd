//! The envelopes of CRI and Docker, and the lines that they split, rejoined for each stream.

use crate::logs::batch::{Fate, Out};
use crate::logs::line::{BOM, Mender, Origin};
use crate::logs::{Entry, Format, LogOptions, RecordStatus, RejectReason};
use std::borrow::Cow;
use std::sync::Arc;

/// stdout, stderr, and any other.
pub(in crate::logs) const STREAMS: usize = 3;
const STREAM_NAMES: [&str; STREAMS] = ["stdout", "stderr", ""];
/// Longer than any time. Each record in an envelope may repeat it.
const MAX_TIME: usize = 64;
const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

/// One line of a container's log.
pub(in crate::logs) struct Envelope<'a> {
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
    stream: Option<Text<'a>>,
    #[serde(borrow)]
    time: Option<Text<'a>>,
}

/// serde borrows a `Cow` only where it is a field's own type.
#[derive(serde::Deserialize, Default)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Envelope<'a> {
    pub(in crate::logs) fn parse(line: &'a [u8], format: Format) -> Option<Self> {
        let line = line.strip_prefix(BOM.as_bytes()).unwrap_or(line);
        match format {
            Format::Auto | Format::Cri => Self::cri(line.strip_suffix(b"\r").unwrap_or(line)),
            Format::Docker => Self::docker(line),
            _ => None,
        }
    }

    /// `TIME STREAM TAG TEXT`, where the tag is `P` or `F` and may have more after a colon.
    fn cri(line: &'a [u8]) -> Option<Self> {
        let [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', ..] = line else { return None };
        let mut fields = line.splitn(4, |byte| *byte == b' ');
        let (time, stream) = (std::str::from_utf8(fields.next()?).ok()?, fields.next()?);
        let stream = STREAM_NAMES[..2].iter().position(|name| name.as_bytes() == stream)?;
        let ([tag @ (b'P' | b'F')] | [tag @ (b'P' | b'F'), b':', ..]) = fields.next()? else {
            return None;
        };
        let text = fields.next().unwrap_or_default().into();
        Some(Self { time: time.into(), stream, text, last: *tag == b'F' })
    }

    fn docker(line: &'a [u8]) -> Option<Self> {
        // serde would also take an array for the fields in order.
        let json = simdutf8::basic::from_utf8(line).ok().filter(|json| json.starts_with('{'))?;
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

    pub(in crate::logs) fn origin(&self, offset: u64) -> Origin<'_> {
        Origin { envelope: Some((self.time(), STREAM_NAMES[self.stream])), ..Origin::at(offset) }
    }

    fn time(&self) -> &str {
        if self.time.len() <= MAX_TIME { &self.time } else { "" }
    }
}

/// A line as it was in the input.
struct Source {
    bytes: Vec<u8>,
    offset: u64,
    file: Option<Arc<str>>,
}

/// The pieces so far of one stream's line.
#[derive(Default)]
struct Pending {
    text: Vec<u8>,
    time: String,
    sources: Vec<Source>,
    /// The bytes of all its sources, with those that were already rejected as too long.
    size: usize,
    garbled: bool,
    /// One of its envelopes had to be mended.
    mended: bool,
}

#[derive(Default)]
pub(super) struct Streams([Pending; STREAMS]);

impl Streams {
    pub(super) fn is_idle(&self) -> bool {
        self.0.iter().all(|pending| pending.size == 0)
    }

    pub(super) fn take(&mut self, line: &[u8], offset: u64, mender: &mut Mender, out: &mut Out) {
        match Envelope::parse(line, mender.options.format) {
            Some(envelope) => self.add(&envelope, line, offset, mender, out),
            None => self.take_damaged(line, offset, mender, out),
        }
    }

    /// Docker's envelopes are a JSON log themselves, with all the same damage.
    fn take_damaged(&mut self, line: &[u8], offset: u64, mender: &mut Mender, out: &mut Out) {
        let options =
            LogOptions::new().format(Format::Lines).mark(false).max_record_size(usize::MAX);
        let entries = options.line(line, offset);
        let mut envelopes: Vec<_> = (entries.iter())
            .filter_map(|entry| match entry {
                Entry::Record(record) => Some(record),
                Entry::Reject(_) => None,
            })
            .filter_map(|record| Some((record, Envelope::docker(record.json.as_bytes())?)))
            .collect();
        if envelopes.is_empty() {
            if !line.trim_ascii().is_empty() {
                // It may be what is left of a piece of any line that is waiting.
                self.finish(mender, out);
            }
            return mender.segment(line, &Origin::at(offset), out);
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
                    self.finish(mender, out);
                }
                envelope.last = true;
            }
            self.0[envelope.stream].mended |= source.trim_ascii() != record.json.as_bytes();
            self.add(envelope, source, offset + start as u64, mender, out);
            start = end;
        }
    }

    fn add(
        &mut self,
        envelope: &Envelope,
        line: &[u8],
        offset: u64,
        mender: &mut Mender,
        out: &mut Out,
    ) {
        let pending = &mut self.0[envelope.stream];
        if pending.size == 0 {
            envelope.time().clone_into(&mut pending.time);
        }
        pending.garbled |=
            pending.text.ends_with(REPLACEMENT) && envelope.text.starts_with(REPLACEMENT);
        pending.text.extend_from_slice(&envelope.text);
        pending.sources.push(Source { bytes: line.to_vec(), offset, file: out.file.clone() });
        pending.size = pending.size.saturating_add(line.len());
        if pending.size > mender.options.max_record_size {
            pending.text = Vec::new();
            account(
                std::mem::take(&mut pending.sources),
                Fate::Skipped(RejectReason::TooLong),
                out,
            );
        }
        if envelope.last {
            self.flush(envelope.stream, mender, out);
        }
    }

    fn flush(&mut self, stream: usize, mender: &mut Mender, out: &mut Out) {
        let Pending { text, time, sources, garbled, mended, .. } =
            std::mem::take(&mut self.0[stream]);
        let Some(first) = sources.first() else { return };
        let envelope = Some((&*time, STREAM_NAMES[stream]));
        let file = std::mem::replace(&mut out.file, first.file.clone());
        let fate =
            match mender.payload(&text, &Origin { offset: first.offset, envelope, garbled }, out) {
                Fate::Framing if mended => Fate::Skipped(RejectReason::Envelope),
                Fate::Intact if mended => Fate::Mended(RejectReason::Envelope),
                fate => fate,
            };
        out.file = file;
        account(sources, fate, out);
    }

    pub(super) fn finish(&mut self, mender: &mut Mender, out: &mut Out) {
        let mut streams: [usize; STREAMS] = std::array::from_fn(|stream| stream);
        streams.sort_by_key(|stream| self.0[*stream].sources.first().map(|source| source.offset));
        streams.into_iter().for_each(|stream| self.flush(stream, mender, out));
    }
}

fn account(sources: Vec<Source>, fate: Fate, out: &mut Out) {
    for source in sources {
        let file = std::mem::replace(&mut out.file, source.file);
        if !source.bytes.is_empty() {
            out.account(fate, &source.bytes, source.offset);
        }
        out.file = file;
    }
}
