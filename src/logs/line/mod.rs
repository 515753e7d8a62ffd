//! One line to its records: first the noise in it, then where each record starts and stops, and
//! only then the parser, which is given one record at a time.

mod ending;
mod mark;
mod noise;
mod returns;
mod segment;
mod splice;
mod split;

use super::batch::{LineFate, Out};
use super::entry::{RecordStatus, RejectReason};
use super::options::{Format, LogOptions};
use crate::complete::{Parser, Recovery, Status};
use crate::error::{Error, ErrorKind};
use crate::json::Object;
use crate::options::Options;
use crate::parse::{RepairKind, has_content};
use crate::scan::utf8_prefix;
use ending::Endings;
use mark::{Mark, may_have_name};
use noise::{Colours, without_marker};
use splice::Splices;
use split::{Condition, LinePart, Splitter};
use std::borrow::Cow;
use std::ops::Range;

pub(super) use ending::Stub;
pub(super) use mark::LinePlace;
pub(super) use noise::trim_line_endings;
pub(super) use returns::has_inner_return;
pub(super) use segment::{
    RECORD_SEPARATOR, SEAM_LOOKAHEAD, each_segment, find_boundary, find_seam,
};

/// All that is made from a segment is held at once, and a mark is many times the size of `{`. So a
/// segment has this many records mended at most, or one in [`BYTES_PER_RECORD`] if that is more.
const MAX_RECORDS: usize = 100_000;
const BYTES_PER_RECORD: usize = 32;

/// What has been found out about a line already.
#[derive(Clone, Copy)]
pub(super) struct Known {
    /// Unless this is zero, the line is an object's whole members up to there.
    pub(super) comma: usize,
    /// What follows this much of the line is the body of a string that was cut, and has no
    /// escape or fault.
    pub(super) stub_end: usize,
    /// The line from `comma` up to there.
    pub(super) stub: Option<Stub>,
    /// None of its keys can be a mark's name, which starts with an underscore.
    pub(super) lacks_name: bool,
}

impl Known {
    const NOTHING: Self = Self { comma: 0, stub_end: usize::MAX, stub: None, lacks_name: false };
}

/// Turns lines into records.
pub(super) struct LineReader {
    pub(super) options: LogOptions,
    strict: Options,
    endings: Endings,
    splitter: Splitter,
    /// How many more records may be mended in the text under way.
    room: usize,
    /// Intact records may get a mark too.
    marks_intact: bool,
}

impl LineReader {
    pub(super) fn new(options: &LogOptions) -> Self {
        let splitter = Splitter::new(options.core.syntax.max_depth);
        let (strict, endings) = (options.core.clone().strict(true), Endings::new(options));
        let marks_intact = options.keep_envelope || options.marks_all();
        Self { options: options.clone(), strict, endings, splitter, room: 0, marks_intact }
    }

    /// Reads a line that is one record, whole or cut, and nothing else. Says whether it was.
    #[inline]
    pub(super) fn cut_or_intact(&mut self, line: &[u8], origin: &LinePlace, out: &mut Out) -> bool {
        let body = line.strip_suffix(b"\r").unwrap_or(line);
        if !matches!(body.trim_ascii(), [b'{', ..] | [b'[', _, ..]) {
            return false;
        }
        if self.close(line, Known::NOTHING, origin, out, |kept, out| {
            out.text.push_str(utf8_prefix(kept))
        }) {
            return true;
        }
        // No whole object ends as a marker does, but an array may.
        let len = if body.starts_with(b"{") { without_marker(body).len() } else { body.len() };
        let (json, marker) = body.split_at(len);
        let Ok(value) = self.strict.repair(json) else { return false };
        let is_all = match value.truncated() {
            true if marker.is_empty() => without_marker(body).len() == body.len(),
            true => is_plain(marker),
            false => marker.is_empty(),
        };
        if !is_all {
            return false;
        }
        let fate = self.emit(&value, Mark { marker, ..Mark::of(origin) }, out);
        out.account(fate, body, origin.offset);
        out.framing(line.len() - body.len());
        true
    }

    /// The same for the usual cases, without a [`Recovery`]. `keep` is given the start of the line
    /// that the record starts with too, and puts it in the output.
    #[inline(always)]
    pub(super) fn close(
        &mut self,
        line: &[u8],
        Known { comma, stub_end, stub, lacks_name }: Known,
        origin: &LinePlace,
        out: &mut Out,
        keep: impl FnOnce(&[u8], &mut Out),
    ) -> bool {
        let (format, mark) = (self.options.format, self.options.marks());
        if format.spans_lines() || self.marks_intact || origin.garbled || !out.unverified.is_empty()
        {
            return false;
        }
        let body = line.strip_suffix(b"\r").unwrap_or(line);
        let (json, marker) = body.split_at(without_marker(body).len());
        if !marker.is_empty() && (comma >= json.len() || !is_plain(marker)) {
            return false;
        }
        let (read, stub) = match json.get(..stub_end) {
            // A last byte that is not ASCII may be half of a character.
            Some(read) if json.last().is_some_and(u8::is_ascii) => (read, stub),
            _ => (json, None),
        };
        let Some(ending) = self.endings.of(read, (comma, stub), &self.options) else {
            return false;
        };
        // A cut string's body stays if its quote does.
        let len = if comma + ending.keep == read.len() { json.len() } else { comma + ending.keep };
        let (start, kept) = (out.text.len(), &body[..len]);
        let (status, fate) = match ending.closing() {
            "" if marker.is_empty() => (RecordStatus::Intact, LineFate::Intact),
            closing if closing.is_empty() || !lacks_name && may_have_name(kept) => return false,
            _ => (RecordStatus::Partial, LineFate::Mended(RejectReason::Cut)),
        };
        if out.losses.not_in_records.is_none()
            && status == RecordStatus::Partial
            && (!mark || has_content(&json[len..]))
        {
            out.losses.not_in_records = Some(origin.offset);
        }
        keep(kept, out);
        if !out.text_only {
            out.unknown(ending.unknown().into_iter());
        }
        out.text.push_str(ending.closing());
        if mark && status == RecordStatus::Partial {
            Mark { marker, ..Mark::of(origin) }.complete(ending.lists(), out);
        }
        out.record(start, status, origin.offset);
        out.account(fate, body, origin.offset);
        out.framing(line.len() - body.len());
        true
    }

    /// Reads the text of an envelope, and gives the fate of the lines that it came in.
    pub(super) fn payload(&mut self, text: &[u8], origin: &LinePlace, out: &mut Out) -> LineFate {
        self.make_room(text);
        // Docker's envelope may have more members than the two that a mark keeps.
        if !(self.marks_intact && self.options.marks()) || self.options.format == Format::Docker {
            out.losses.envelope.get_or_insert(origin.offset);
        }
        out.payload = Some(LineFate::Framing);
        for line in text.split(|byte| *byte == b'\n') {
            self.segments(line, origin, out);
        }
        out.payload.take().unwrap_or(LineFate::Framing)
    }

    /// Reads a line, or the lines of one pretty-printed record.
    pub(super) fn text(&mut self, text: &[u8], origin: &LinePlace, out: &mut Out) {
        self.make_room(text);
        self.segments(text, origin, out);
    }

    /// Reads the lines of a valid record that spans them, in a log that is otherwise read by lines.
    pub(super) fn joined(&mut self, lines: &[u8], offset: u64, out: &mut Out) {
        let text = lines.strip_suffix(b"\n").unwrap_or(lines);
        let format = std::mem::replace(&mut self.options.format, Format::Multiline);
        self.text(text, &LinePlace::at(offset), out);
        self.options.format = format;
        out.framing(lines.len() - text.len());
    }

    /// Copies lines that are known to be intact, with a bare newline and any mark that is wanted.
    pub(super) fn intact_lines(&self, lines: &[u8], offset: u64, out: &mut Out) {
        let (text, mut from, marks) = (utf8_prefix(lines), 0, self.options.marks_all());
        for end in memchr::memchr_iter(b'\n', lines) {
            let (line, start, offset) = (&text[from..end], out.text.len(), offset + from as u64);
            let json = line.strip_suffix('\r').unwrap_or(line);
            out.text.push_str(json);
            if marks {
                Mark::of(&LinePlace::at(offset)).append(
                    start,
                    RecordStatus::Intact,
                    None,
                    true,
                    out,
                );
            }
            out.record(start, RecordStatus::Intact, offset);
            out.account(LineFate::Intact, json.as_bytes(), offset);
            out.framing(line.len() + 1 - json.len());
            from = end + 1;
        }
    }

    /// Reads one of the parts that [`each_segment`] gives.
    pub(super) fn segment(&mut self, segment: &[u8], origin: &LinePlace, out: &mut Out) {
        self.make_room(segment);
        self.pieces(segment, origin, out);
    }

    fn make_room(&mut self, text: &[u8]) {
        self.room = MAX_RECORDS.max(text.len() / BYTES_PER_RECORD);
    }

    fn segments(&mut self, text: &[u8], origin: &LinePlace, out: &mut Out) {
        let limit = self.options.max_record_size;
        each_segment(text, origin.offset, limit, out, |segment, offset, out| {
            self.pieces(segment, &origin.plus((offset - origin.offset) as usize), out);
        });
    }

    fn pieces(&mut self, segment: &[u8], origin: &LinePlace, out: &mut Out) {
        if self.options.format.spans_lines() || !has_inner_return(segment) {
            return self.records(segment, origin, out);
        }
        for line in returns::lines(segment, self.options.core.syntax.max_depth) {
            self.records(&segment[line.clone()], &origin.plus(line.start), out);
        }
    }

    fn records(&mut self, segment: &[u8], origin: &LinePlace, out: &mut Out) {
        if self.room > 0 && self.cut_or_intact(segment, origin, out) {
            self.room -= 1;
            return;
        }
        let line = segment.strip_suffix(b"\r").unwrap_or(segment);
        let splices = Splices::find(line);
        let colours = Colours::remove(line, &splices.ranges);
        let origin = &LinePlace { garbled: origin.garbled || splices.garbled, ..*origin };
        let mut splitter = std::mem::replace(&mut self.splitter, Splitter::new(0));
        let give_up = |range: Option<Range<usize>>, out: &mut Out| {
            let Some(range) = range else { return };
            let offset = origin.plus(range.start).offset;
            out.skip_run(RejectReason::TooLong, &segment[range], offset);
        };
        let (mut done, mut excess) = (0, None);
        splitter.split(&same_length_text(&colours.text), |piece| {
            let source = colours.source(piece.range.clone());
            let between = source.start - std::mem::replace(&mut done, source.end);
            let (coloured, spliced) = piece.body.as_ref().map_or((false, false), |(body, _)| {
                let source = colours.source(body.clone());
                let spliced = splices.len_in(&source);
                (source.len() > body.len() + spliced, spliced > 0)
            });
            let is_intact = piece.body == Some((piece.range.clone(), Condition::Whole))
                && !(piece.doubtful || coloured || spliced || origin.garbled);
            if self.room == 0 && !is_intact {
                out.framing(if excess.is_none() { between } else { 0 });
                excess.get_or_insert(source.clone()).end = source.end;
                return;
            }
            give_up(excess.take(), out);
            out.framing(between);
            let (origin, before) = (origin.plus(source.start), out.stats.records.total());
            match self.piece(
                &colours.text,
                &piece,
                Mark { coloured, spliced, ..Mark::of(&origin) },
                out,
            ) {
                LineFate::Skipped(RejectReason::TooLong) => give_up(Some(source), out),
                fate => out.account(fate, &segment[source], origin.offset),
            }
            if !is_intact {
                let made = (out.stats.records.total() - before) as usize;
                self.room = self.room.saturating_sub(made.max(1));
            }
        });
        give_up(excess, out);
        out.framing(segment.len() - done);
        self.splitter = splitter;
    }

    /// Every value that the mender finds in `json`, or nothing if there are too many.
    fn values(&self, json: &[u8]) -> Result<Option<Vec<Recovery>>, Error> {
        // A cut that is followed by a marker is a cut, whatever else the mender could make of it.
        if let Ok(value) = self.strict.repair(json) {
            return Ok(Some(vec![value]));
        }
        let mut parser = Parser::all(self.options.core.clone());
        for chunk in json.chunks(64 << 10) {
            parser.feed(chunk)?;
            if parser.kept() > MAX_RECORDS {
                return Ok(None);
            }
        }
        parser.finish_all().map(Some)
    }

    fn piece(&self, text: &[u8], piece: &LinePart, mark: Mark, out: &mut Out) -> LineFate {
        let whole_piece = &text[piece.range.clone()];
        let Some((range, condition)) = piece.body.clone() else {
            return self.not_json(whole_piece, mark, out);
        };
        let body = &text[range.clone()];
        let json = if condition == Condition::Whole { body } else { without_marker(body) };
        let values = match self.values(json) {
            Ok(None) => return LineFate::Skipped(RejectReason::TooLong),
            Err(error) if error.kind() == ErrorKind::Depth => {
                return LineFate::Skipped(RejectReason::TooDeep);
            }
            Err(error)
                if error.kind() == ErrorKind::Syntax && condition != Condition::MaybeProse =>
            {
                return LineFate::Skipped(RejectReason::Syntax);
            }
            Ok(Some(values)) if values.iter().all(|value| is_record(value, condition)) => values,
            _ => return self.not_json(whole_piece, mark, out),
        };
        let mark = Mark {
            prefix: &text[piece.range.start..range.start],
            marker: &body[json.len()..],
            suffix: &text[range.end..piece.range.end],
            doubtful: piece.doubtful,
            ..mark
        };
        let fates = values.iter().enumerate().map(|(index, value)| {
            // Repeating a long prefix for each of many values would cost their product.
            let prefix = if index == 0 { mark.prefix } else { &[] };
            let last = index + 1 == values.len();
            let (marker, suffix) =
                if last { (mark.marker, mark.suffix) } else { Default::default() };
            self.emit(value, Mark { prefix, marker, suffix, ..mark }, out)
        });
        fates.fold(LineFate::Framing, LineFate::and)
    }

    fn not_json(&self, text: &[u8], mark: Mark, out: &mut Out) -> LineFate {
        if !self.options.keep_text {
            return LineFate::Skipped(RejectReason::NotJson);
        }
        if utf8_prefix(text).len() < text.len() {
            out.losses.not_in_records.get_or_insert(mark.origin.offset);
        }
        let start = out.text.len();
        Object::write(&mut out.text, |members| {
            members.put("text", String::from_utf8_lossy(text));
        });
        if self.options.marks() {
            mark.append(start, RecordStatus::Text, None, self.options.marks_all(), out);
        }
        out.record(start, RecordStatus::Text, mark.origin.offset);
        LineFate::Mended(RejectReason::NotJson)
    }

    /// Writes a value as a record.
    #[inline]
    fn emit(&self, value: &Recovery, mark: Mark, out: &mut Out) -> LineFate {
        let unverified = out.unverified.iter().any(|range| range.contains(&mark.origin.offset));
        let mark = Mark { unverified, ..mark };
        let (start, status) = (out.text.len(), value.status().min(mark.best_status()));
        let json = value.json();
        // One line can give line breaks too: a repair may find that an escaped one was between tokens.
        if json.contains('\n') || json.contains('\r') && value.counts().repairs > 0 {
            out.text.push_str(&value.compact());
        } else {
            out.text.push_str(json);
        }
        let envelope = self.options.keep_envelope && mark.origin.envelope.is_some();
        if self.options.marks()
            && (status != Status::Intact || envelope || self.options.marks_all())
        {
            mark.append(start, status.into(), Some(value), self.options.marks_all(), out);
        }
        if status != Status::Intact && !mark.keeps_all(value, self.options.marks()) {
            out.losses.not_in_records.get_or_insert(mark.origin.offset);
        }
        if status != Status::Intact && !out.text_only {
            out.unknown(value.unknown().iter().map(|one| &*one.path));
        }
        out.record(start, status.into(), mark.origin.offset);
        LineFate::Mended(match status {
            Status::Intact => return LineFate::Intact,
            _ if value.truncated() => RejectReason::Cut,
            _ if value.status() != Status::Intact || mark.coloured => RejectReason::Syntax,
            _ if mark.unverified => RejectReason::Checksum,
            _ if mark.origin.garbled => RejectReason::Envelope,
            _ => RejectReason::Surroundings,
        })
    }

    /// Reads an element of a top-level array that is no container.
    pub(super) fn scalar(
        &self,
        text: &[u8],
        delimited: bool,
        offset: u64,
        out: &mut Out,
    ) -> LineFate {
        let origin = LinePlace::at(offset);
        // Alone, a number is valid JSON however much of it was lost.
        let may_be_cut = !delimited && matches!(text, [b'-' | b'0'..=b'9', ..]);
        match self.strict.repair(text) {
            Ok(value) if !may_be_cut && (value.json() != "null" || text.starts_with(b"n")) => {
                self.emit(&value, Mark::of(&origin), out)
            }
            Ok(_) => LineFate::Skipped(RejectReason::Cut),
            Err(_) => self.not_json(text, Mark::of(&origin), out),
        }
    }

    /// Reads text that is between the elements of a top-level array.
    pub(super) fn stray(&self, text: &[u8], offset: u64, out: &mut Out) -> LineFate {
        self.not_json(text, Mark::of(&LinePlace::at(offset)), out)
    }
}

/// Whether a marker is sure to have no record, colour code or boundary in it.
fn is_plain(marker: &[u8]) -> bool {
    !marker.iter().any(|byte| matches!(byte, b'{' | ..b' '))
}

/// The mender makes JSON of nearly anything in brackets, and a log is full of prose that has them.
fn is_record(value: &Recovery, condition: Condition) -> bool {
    use RepairKind::{MissingColon, MissingComma, Prose, StrayText, UnquotedValue};
    let like_prose =
        |kind| matches!(kind, UnquotedValue | StrayText | Prose | MissingComma | MissingColon);
    value.json().trim_ascii_start().starts_with(['{', '['])
        && (condition != Condition::MaybeProse
            || !value.repairs().iter().any(|one| like_prose(one.kind)))
}

/// `bytes` with `?` for each byte that is not UTF-8, so that places in it stay the same.
fn same_length_text(bytes: &[u8]) -> Cow<'_, str> {
    let valid = utf8_prefix(bytes);
    if valid.len() == bytes.len() {
        return Cow::Borrowed(valid);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    Cow::Owned(text)
}
