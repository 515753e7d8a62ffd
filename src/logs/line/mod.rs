//! One line to its records: first the noise in it, then where each record starts and stops, and
//! only then the parser, which is given one record at a time.

mod mark;
mod noise;
mod split;

use super::batch::{Fate, Out};
use super::{LogOptions, RecordStatus, RejectReason};
use crate::complete::Cuts;
use crate::scan::{push_escaped, utf8_prefix};
use crate::{ErrorKind, Options, Parser, Recovery, RepairKind, Status};
use mark::Mark;
use noise::{Colours, without_marker};
use split::{Piece, Shape, Splitter};
use std::borrow::Cow;

/// Starts each record of json-seq. Like a NUL, it is never part of JSON.
pub(super) const RECORD_SEPARATOR: u8 = 0x1e;
pub(super) const BOM: &str = "\u{feff}";

/// The first byte that no record reaches across.
pub(super) fn find_boundary(bytes: &[u8]) -> Option<usize> {
    memchr::memchr3(b'\n', 0, RECORD_SEPARATOR, bytes)
}

/// Accounts for NULs, record separators and oversized text, and gives `read` the rest.
pub(super) fn each_segment(
    mut bytes: &[u8],
    mut offset: u64,
    max_record_size: usize,
    out: &mut Out,
    mut read: impl FnMut(&[u8], u64, &mut Out),
) {
    while let Some(first) = bytes.first() {
        let len = match *first {
            0 => bytes.iter().position(|byte| *byte != 0),
            RECORD_SEPARATOR => Some(1),
            _ => memchr::memchr2(0, RECORD_SEPARATOR, bytes),
        };
        let (segment, rest) = bytes.split_at(len.unwrap_or(bytes.len()));
        match *first {
            0 => out.skip_run(RejectReason::Nul, segment, offset),
            RECORD_SEPARATOR => out.framing(1),
            _ if segment.len() > max_record_size => {
                out.skip_run(RejectReason::TooLong, segment, offset)
            }
            _ => read(segment, offset, out),
        }
        (bytes, offset) = (rest, offset + segment.len() as u64);
    }
}

/// Where some text came from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub(super) offset: u64,
    /// The time and stream of its envelope. Everything in an envelope has the envelope's offset.
    pub(super) envelope: Option<(&'a str, &'a str)>,
    /// The envelope broke a character in two.
    pub(super) garbled: bool,
}

impl Origin<'_> {
    pub(super) fn at(offset: u64) -> Self {
        Self { offset, envelope: None, garbled: false }
    }

    fn plus(&self, bytes: usize) -> Self {
        let bytes = if self.envelope.is_some() { 0 } else { bytes as u64 };
        Self { offset: self.offset + bytes, ..*self }
    }
}

pub(super) struct Mender {
    pub(super) options: LogOptions,
    strict: Options,
    cuts: Cuts,
    last_member: Vec<u8>,
    splitter: Splitter,
}

impl Mender {
    pub(super) fn new(options: &LogOptions) -> Self {
        let splitter = Splitter::new(options.core.syntax.max_depth);
        let (strict, cuts) = (options.core.clone().strict(true), Cuts::new(&options.core));
        Self { options: options.clone(), strict, cuts, last_member: Vec::new(), splitter }
    }

    /// Reads a line that is one record, whole or cut, and nothing else. Says whether it was.
    #[inline]
    pub(super) fn cut_or_intact(&mut self, line: &[u8], origin: &Origin, out: &mut Out) -> bool {
        let body = line.strip_suffix(b"\r").unwrap_or(line);
        if !matches!(body.trim_ascii(), [b'{', ..] | [b'[', _, ..]) {
            return false;
        }
        if self.close(line, 0, origin, out) {
            return true;
        }
        let Ok(value) = self.strict.repair(body) else { return false };
        if value.truncated() && without_marker(body).len() < body.len() {
            return false;
        }
        let fate = self.emit(&value, Mark::of(origin), out);
        out.account(fate, body, origin.offset);
        out.framing(line.len() - body.len());
        true
    }

    /// The same for the usual cases, without allocating. Unless `comma` is zero, the line is known
    /// to be an object's whole members up to there, and the parser is spared them.
    #[inline]
    pub(super) fn close(
        &mut self,
        line: &[u8],
        comma: usize,
        origin: &Origin,
        out: &mut Out,
    ) -> bool {
        const STAND_IN: &str = r#"{"":0"#;
        let LogOptions { ref core, format, mark, keep_envelope, .. } = self.options;
        if format.spans_lines() || keep_envelope || origin.garbled {
            return false;
        }
        let body = line.strip_suffix(b"\r").unwrap_or(line);
        let (members, mut rest) = body.split_at(comma);
        if comma > 0 {
            self.last_member.clear();
            self.last_member.extend_from_slice(STAND_IN.as_bytes());
            self.last_member.extend_from_slice(rest);
            rest = &self.last_member;
        }
        let Some(closed) = self.cuts.read(rest, core) else { return false };
        let (start, intact) = (out.text.len(), closed.status == Status::Intact);
        if !intact && without_marker(body).len() < body.len() {
            return false;
        }
        let [kept, appended] = closed.json;
        out.text.push_str(utf8_prefix(members));
        out.text.push_str(if comma > 0 { &kept[STAND_IN.len()..] } else { kept });
        out.text.push_str(appended);
        if mark && !intact {
            Mark::of(origin).append_to_cut(start, &closed, out);
        }
        out.record(start, closed.status.into(), origin.offset);
        out.account(
            if intact { Fate::Intact } else { Fate::Mended(RejectReason::Cut) },
            body,
            origin.offset,
        );
        out.framing(line.len() - body.len());
        true
    }

    /// Reads the text of an envelope, and gives the fate of the lines that it came in.
    pub(super) fn payload(&mut self, text: &[u8], origin: &Origin, out: &mut Out) -> Fate {
        out.payload = Some(Fate::Framing);
        for line in text.split(|byte| *byte == b'\n') {
            self.text(line, origin, out);
        }
        out.payload.take().unwrap_or(Fate::Framing)
    }

    /// Reads a line, or the lines of one pretty-printed record.
    pub(super) fn text(&mut self, text: &[u8], origin: &Origin, out: &mut Out) {
        let max_record_size = self.options.max_record_size;
        if text.len() <= max_record_size && self.cut_or_intact(text, origin, out) {
            return;
        }
        each_segment(text, origin.offset, max_record_size, out, |segment, offset, out| {
            self.segment(segment, &origin.plus((offset - origin.offset) as usize), out);
        });
    }

    /// Reads text with no NUL or record separator in it.
    pub(super) fn segment(&mut self, segment: &[u8], origin: &Origin, out: &mut Out) {
        if self.cut_or_intact(segment, origin, out) {
            return;
        }
        let colours = Colours::remove(segment.strip_suffix(b"\r").unwrap_or(segment));
        let mut splitter = std::mem::replace(&mut self.splitter, Splitter::new(0));
        let mut done = 0;
        splitter.split(&same_length_text(&colours.text), |piece| {
            let source = colours.source(piece.range.clone());
            let coloured = piece
                .body
                .as_ref()
                .is_some_and(|(body, _)| colours.source(body.clone()).len() > body.len());
            let origin = origin.plus(source.start);
            let fate =
                self.piece(&colours.text, &piece, Mark { coloured, ..Mark::of(&origin) }, out);
            out.framing(source.start - done);
            out.account(fate, &segment[source.clone()], origin.offset);
            done = source.end;
        });
        out.framing(segment.len() - done);
        self.splitter = splitter;
    }

    fn piece(&self, text: &[u8], piece: &Piece, mark: Mark, out: &mut Out) -> Fate {
        let whole_piece = &text[piece.range.clone()];
        let Some((range, shape)) = piece.body.clone() else {
            return self.not_json(whole_piece, mark, out);
        };
        let body = &text[range.clone()];
        let json = if shape == Shape::Whole { body } else { without_marker(body) };
        // A cut that is followed by a marker is a cut, whatever else the mender could make of it.
        let values = self.strict.repair(json).map(|recovery| vec![recovery]).or_else(|_| {
            let mut parser = Parser::all(self.options.core.clone());
            parser.feed(json)?;
            parser.finish_all()
        });
        let values = match values {
            Err(error) if error.kind() == ErrorKind::Depth => {
                return Fate::Skipped(RejectReason::TooDeep);
            }
            Err(error) if error.kind() == ErrorKind::Syntax && shape != Shape::MaybeProse => {
                return Fate::Skipped(RejectReason::Syntax);
            }
            Ok(values) if values.iter().all(|value| is_record(value, shape)) => values,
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
        fates.fold(Fate::Framing, Fate::and)
    }

    fn not_json(&self, text: &[u8], mark: Mark, out: &mut Out) -> Fate {
        if !self.options.keep_text {
            return Fate::Skipped(RejectReason::NotJson);
        }
        let start = out.text.len();
        out.text.push_str(r#"{"text":""#);
        push_escaped(&mut out.text, &String::from_utf8_lossy(text));
        out.text.push_str("\"}");
        if self.options.mark {
            mark.append(start, RecordStatus::Text, None, out);
        }
        out.record(start, RecordStatus::Text, mark.origin.offset);
        Fate::Mended(RejectReason::NotJson)
    }

    /// Writes a value as a record.
    #[inline]
    fn emit(&self, value: &Recovery, mark: Mark, out: &mut Out) -> Fate {
        let (start, status) = (out.text.len(), value.status().min(mark.best_status()));
        let json = value.json();
        if self.options.format.spans_lines() && json.contains('\n') {
            out.text.push_str(&value.compact());
        } else {
            out.text.push_str(json);
        }
        let envelope = self.options.keep_envelope && mark.origin.envelope.is_some();
        if self.options.mark && (status != Status::Intact || envelope) {
            mark.append(start, status.into(), Some(value), out);
        }
        out.record(start, status.into(), mark.origin.offset);
        Fate::Mended(match status {
            Status::Intact => return Fate::Intact,
            _ if value.truncated() => RejectReason::Cut,
            _ if value.status() != Status::Intact || mark.coloured => RejectReason::Syntax,
            _ if mark.origin.garbled => RejectReason::Envelope,
            _ => RejectReason::Surroundings,
        })
    }

    /// Reads an element of a top-level array that is no container.
    pub(super) fn scalar(&self, text: &[u8], delimited: bool, offset: u64, out: &mut Out) -> Fate {
        let origin = Origin::at(offset);
        // Alone, a number is valid JSON however much of it was lost.
        let may_be_cut = !delimited && matches!(text, [b'-' | b'0'..=b'9', ..]);
        match self.strict.repair(text) {
            Ok(value) if !may_be_cut && (value.json() != "null" || text.starts_with(b"n")) => {
                self.emit(&value, Mark::of(&origin), out)
            }
            Ok(_) => Fate::Skipped(RejectReason::Cut),
            Err(_) => self.not_json(text, Mark::of(&origin), out),
        }
    }

    pub(super) fn stray(&self, text: &[u8], offset: u64, out: &mut Out) -> Fate {
        self.not_json(text, Mark::of(&Origin::at(offset)), out)
    }
}

/// The mender makes JSON of nearly anything in brackets, and a log is full of prose that has them.
fn is_record(value: &Recovery, shape: Shape) -> bool {
    use RepairKind::{MissingColon, MissingComma, Prose, StrayText, UnquotedValue};
    let like_prose =
        |kind| matches!(kind, UnquotedValue | StrayText | Prose | MissingComma | MissingColon);
    value.json().trim_ascii_start().starts_with(['{', '['])
        && (shape != Shape::MaybeProse || !value.repairs().iter().any(|one| like_prose(one.kind)))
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
