//! The `_suture` member, which says what happened to a record.

use crate::complete::{Closed, Recovery, Status};
use crate::json::{Object, Tape, ToJson, array};
use crate::logs::batch::Out;
use crate::logs::entry::RecordStatus;
use crate::scan::append;
use std::collections::HashSet;

const NAME: &str = "_suture";

/// Where some text came from.
#[derive(Clone, Copy)]
pub(in crate::logs) struct LinePlace<'a> {
    pub(in crate::logs) offset: u64,
    /// The time and stream of its envelope. Everything in an envelope has the envelope's offset.
    pub(in crate::logs) envelope: Option<(&'a str, &'a str)>,
    /// The envelope broke a character in two.
    pub(in crate::logs) garbled: bool,
}

impl LinePlace<'_> {
    pub(in crate::logs) fn at(offset: u64) -> Self {
        Self { offset, envelope: None, garbled: false }
    }

    pub(super) fn plus(&self, bytes: usize) -> Self {
        let bytes = if self.envelope.is_some() { 0 } else { bytes as u64 };
        Self { offset: self.offset + bytes, ..*self }
    }
}

/// What the parser does not know about a record.
#[derive(Clone, Copy)]
pub(super) struct Mark<'a> {
    pub(super) origin: &'a LinePlace<'a>,
    pub(super) prefix: &'a [u8],
    pub(super) suffix: &'a [u8],
    pub(super) marker: &'a [u8],
    /// Colour codes were taken out of it.
    pub(super) coloured: bool,
    /// Docker's timestamps were taken out of it.
    pub(super) spliced: bool,
    /// It comes from compressed data that failed its checksum.
    pub(super) unverified: bool,
    /// It may be a part of a larger record.
    pub(super) doubtful: bool,
}

impl<'a> Mark<'a> {
    pub(super) fn of(origin: &'a LinePlace<'a>) -> Self {
        Self {
            origin,
            prefix: &[],
            suffix: &[],
            marker: &[],
            coloured: false,
            spliced: false,
            unverified: false,
            doubtful: false,
        }
    }

    fn has_surroundings(&self) -> bool {
        self.prefix.len() + self.suffix.len() + self.marker.len() > 0
    }

    /// Whether the record of `value` has all the content of its text, and shows any cut.
    pub(super) fn keeps_all(&self, value: &Recovery, is_written: bool) -> bool {
        let keeps_rest = match is_written {
            true => [self.prefix, self.suffix, self.marker]
                .iter()
                .all(|text| str::from_utf8(text).is_ok()),
            false => !self.has_surroundings() && value.status() != Status::Partial,
        };
        keeps_rest && value.dropped_by().is_none() && !value.drops_cut_text()
    }

    /// The status that the record has at best.
    pub(super) fn best_status(&self) -> Status {
        if self.doubtful || self.unverified || self.origin.garbled {
            Status::Guessed
        } else if self.coloured || self.spliced || self.has_surroundings() {
            Status::Repaired
        } else {
            Status::Intact
        }
    }

    /// Adds the member to the JSON that `out.text` ends with, which starts at `start`. With
    /// `fixed_shape` it has all of its own members, even those that are empty.
    pub(super) fn append(
        &self,
        start: usize,
        status: RecordStatus,
        value: Option<&Recovery>,
        fixed_shape: bool,
        out: &mut Out,
    ) {
        open_member(&mut out.text, start);
        Object::write(&mut out.text, |mark| {
            mark.put("version", 1_u32).put("status", status).put("offset", self.origin.offset);
            put_text(mark, "file", out.file.as_deref().unwrap_or_default(), fixed_shape);
            let unknown = value.map_or(&[][..], Recovery::unknown).iter().map(|one| &*one.path);
            put_list(mark, "unknown", unknown, fixed_shape || value.is_some());
            let open = value.map_or(&[][..], Recovery::open).iter().map(|one| &*one.path);
            put_list(mark, "open", open, fixed_shape);
            let inferred = value.map_or(&[][..], Recovery::inferred).iter().map(|one| &*one.path);
            put_list(mark, "inferred", inferred, fixed_shape);
            let repairs = value.map(|value| self.repairs(value)).unwrap_or_default();
            put_list(mark, "repairs", repairs.iter().copied(), fixed_shape);
            self.put_surroundings(mark, fixed_shape);
        });
        out.text.push('}');
    }

    /// Writes the rest of the member, after the `closing` of an object whose only damage is a cut.
    ///
    /// Nearly every mark is one of these, so the fixed parts are copied whole. Tests compare the
    /// result with that of [`append`](Self::append).
    #[inline(always)]
    pub(super) fn complete(&self, lists: &str, out: &mut Out) {
        let text = &mut out.text;
        append(text, itoa::Buffer::new().format(self.origin.offset));
        put_text(&mut Object::resume(text), "file", out.file.as_deref().unwrap_or_default(), false);
        text.push_str(lists);
        if self.has_surroundings() || self.origin.envelope.is_some() {
            self.put_surroundings(&mut Object::resume(text), false);
        }
        text.push_str("}}");
    }

    fn put_surroundings(&self, mark: &mut Object<'_>, even_empty: bool) {
        for (name, bytes) in
            [("prefix", self.prefix), ("suffix", self.suffix), ("marker", self.marker)]
        {
            put_text(mark, name, &String::from_utf8_lossy(bytes), even_empty);
        }
        let (time, stream) = self.origin.envelope.unwrap_or_default();
        put_text(mark, "time", time, even_empty);
        put_text(mark, "stream", stream, even_empty);
    }

    /// The kinds of repair, each once.
    fn repairs(&self, value: &Recovery) -> Vec<&'static str> {
        let mut kinds = Vec::new();
        kinds.extend(self.coloured.then_some("colour"));
        kinds.extend(self.spliced.then_some("timestamp"));
        kinds.extend(self.unverified.then_some("checksum"));
        kinds.extend(self.origin.garbled.then_some("split_character"));
        for repair in value.repairs() {
            if !kinds.contains(&repair.kind.as_str()) {
                kinds.push(repair.kind.as_str());
            }
        }
        kinds
    }
}

#[inline(always)]
fn put_text(mark: &mut Object<'_>, name: &'static str, text: &str, even_empty: bool) {
    mark.put_some(name, (even_empty || !text.is_empty()).then_some(text));
}

fn put_list<'a>(
    mark: &mut Object<'_>,
    name: &'static str,
    items: impl ExactSizeIterator<Item = &'a str> + Clone,
    even_empty: bool,
) {
    mark.put_some(name, (even_empty || items.len() > 0).then(|| array(items)));
}

/// Writes what follows `kept` in a cut object, and if it is `marked`, its mark up to the offset.
#[inline(always)]
pub(super) fn write_closing(text: &mut String, kept: &[u8], cut: &Closed, marked: bool) {
    append(text, cut.append);
    if marked {
        text.pop();
        if !(text.is_empty() && kept.trim_ascii_end() == b"{") {
            text.push(',');
        }
        text.push_str(r#""_suture":{"version":1,"status":"partial","offset":"#);
    }
}

/// Where an unknown path starts in what [`write_lists`] writes.
pub(super) const UNKNOWN_AT: usize = r#","unknown":[""#.len();

/// Writes the members of a cut object's mark that list paths.
#[inline(always)]
pub(super) fn write_lists(text: &mut String, cut: &Closed) {
    push_paths(text, r#","unknown":["#, cut.unknown.into_iter());
    push_paths(text, r#","open":["#, cut.open());
    if cut.inferred.is_some() {
        push_paths(text, r#","inferred":["#, cut.inferred.into_iter());
    }
}

/// Writes a member that starts with `opening`, and lists paths that need no escapes.
#[inline(always)]
fn push_paths<'a>(text: &mut String, opening: &str, mut paths: impl Iterator<Item = &'a str>) {
    text.push_str(opening);
    let Some(first) = paths.next() else { return text.push(']') };
    text.push('"');
    append(text, first);
    for path in paths {
        text.push_str("\",\"");
        append(text, path);
    }
    text.push_str("\"]");
}

/// Reopens the object at `start`, or wraps another value in one, and writes the mark's key and colon.
fn open_member(text: &mut String, start: usize) {
    let json = text[start..].trim_ascii_end();
    let mut name = None;
    if let Some(members) = json.strip_suffix('}') {
        let is_empty = members.trim_ascii_end().ends_with('{');
        name = may_have_name(json.as_bytes()).then(|| free_name(json));
        text.truncate(start + members.len());
        text.extend((!is_empty).then_some(','));
    } else {
        text.insert_str(start, r#"{"value":"#);
        text.push(',');
    }
    name.as_deref().unwrap_or(NAME).write(text);
    text.push(':');
}

/// Whether the name is anywhere in `json`, or could be with its escapes decoded.
#[inline]
pub(super) fn may_have_name(json: &[u8]) -> bool {
    memchr::memchr2_iter(b'_', b'\\', json).any(|at| {
        let rest = &json[at..];
        rest.starts_with(NAME.as_bytes())
            || matches!(rest, [b'\\', b'u', b'0', b'0', b'5'..=b'7', ..])
    })
}

/// The first of `_suture`, `_suture_2`, `_suture_3` and so on that the object lacks.
#[cold]
fn free_name(json: &str) -> String {
    let tape = Tape::new(json);
    let keys = tape.root().members().map(|(key, _)| key);
    let taken: HashSet<_> = keys.filter(|key| key.starts_with(NAME)).collect();
    let mut names =
        std::iter::once(NAME.into()).chain((2..).map(|number| format!("{NAME}_{number}")));
    names.find(|name: &String| !taken.contains(name.as_str())).unwrap_or_default()
}
