//! The `_suture` member, which says what happened to a record.

use super::Origin;
use crate::complete::Closed;
use crate::logs::RecordStatus;
use crate::logs::batch::Out;
use crate::parse::{Container, Sink, replay};
use crate::scan::{push_escaped, unescape};
use crate::{Recovery, Status};
use std::collections::HashSet;

const NAME: &str = "_suture";

/// What the parser does not know about a record.
#[derive(Clone, Copy)]
pub(super) struct Mark<'a> {
    pub(super) origin: &'a Origin<'a>,
    pub(super) prefix: &'a [u8],
    pub(super) suffix: &'a [u8],
    pub(super) marker: &'a [u8],
    /// Colour codes were taken out of it.
    pub(super) coloured: bool,
    /// It may be a part of a larger record.
    pub(super) doubtful: bool,
}

impl<'a> Mark<'a> {
    pub(super) fn of(origin: &'a Origin<'a>) -> Self {
        Self { origin, prefix: &[], suffix: &[], marker: &[], coloured: false, doubtful: false }
    }

    fn has_surroundings(&self) -> bool {
        self.prefix.len() + self.suffix.len() + self.marker.len() > 0
    }

    /// The status that the record has at best.
    pub(super) fn best_status(&self) -> Status {
        if self.doubtful || self.origin.garbled {
            Status::Guessed
        } else if self.coloured || self.has_surroundings() {
            Status::Repaired
        } else {
            Status::Intact
        }
    }

    /// Adds the member to the JSON that `out.text` ends with, which starts at `start`.
    pub(super) fn append(
        &self,
        start: usize,
        status: RecordStatus,
        value: Option<&Recovery>,
        out: &mut Out,
    ) {
        open_member(&mut out.text, start);
        out.text.extend([r#"":{"version":1,"status":""#, status.as_str(), r#"","offset":"#]);
        let text = self.place(out);
        if let Some(value) = value {
            let unknown = value.unknown().iter().map(|one| &*one.path);
            let open = value.open().iter().map(|one| &*one.path);
            let inferred = value.inferred().iter().map(|one| &*one.path);
            paths(text, unknown, open, inferred, push_escaped);
            self.repairs(text, value);
        }
        self.end(text);
    }

    /// Writes what follows `kept` in an object whose only damage is a cut, with the member.
    #[inline(always)]
    pub(super) fn complete(&self, kept: &[u8], cut: &Closed, out: &mut Out) {
        let members = cut.append.strip_suffix('}').unwrap_or_default();
        out.text.push_str(members);
        if !(members.is_empty() && kept.trim_ascii_end() == b"{") {
            out.text.push(',');
        }
        out.text.push_str(r#""_suture":{"version":1,"status":"partial","offset":"#);
        let text = self.place(out);
        let (unknown, inferred) = (cut.unknown.into_iter(), cut.inferred.into_iter());
        paths(text, unknown, cut.open(), inferred, String::push_str);
        self.end(text);
    }

    #[inline(always)]
    fn place<'o>(&self, out: &'o mut Out) -> &'o mut String {
        let text = &mut out.text;
        number(text, self.origin.offset);
        string(text, "file", out.file.as_deref().unwrap_or_default());
        text
    }

    #[inline(always)]
    fn end(&self, text: &mut String) {
        if self.has_surroundings() {
            let parts = [("prefix", self.prefix), ("suffix", self.suffix), ("marker", self.marker)];
            for (name, bytes) in parts {
                string(text, name, &String::from_utf8_lossy(bytes));
            }
        }
        if let Some((time, stream)) = self.origin.envelope {
            string(text, "time", time);
            string(text, "stream", stream);
        }
        text.push_str("}}");
    }

    fn repairs(&self, text: &mut String, value: &Recovery) {
        let mut kinds = Vec::new();
        kinds.extend(self.coloured.then_some("colour"));
        kinds.extend(self.origin.garbled.then_some("split_character"));
        for repair in value.repairs() {
            if !kinds.contains(&repair.kind.as_str()) {
                kinds.push(repair.kind.as_str());
            }
        }
        if !kinds.is_empty() {
            list(text, r#","repairs":["#, kinds.into_iter(), String::push_str);
        }
    }
}

#[inline(always)]
fn paths<'a>(
    text: &mut String,
    unknown: impl Iterator<Item = &'a str>,
    open: impl ExactSizeIterator<Item = &'a str>,
    inferred: impl ExactSizeIterator<Item = &'a str>,
    push: impl Fn(&mut String, &str) + Copy,
) {
    list(text, r#","unknown":["#, unknown, push);
    if open.len() > 0 {
        list(text, r#","open":["#, open, push);
    }
    if inferred.len() > 0 {
        list(text, r#","inferred":["#, inferred, push);
    }
}

/// Reopens the object at `start`, or wraps another value in one, and writes a free key up to its
/// closing quote.
#[inline]
fn open_member(text: &mut String, start: usize) {
    let json = text[start..].trim_ascii_end();
    let Some(members) = json.strip_suffix('}') else {
        text.insert_str(start, r#"{"value":"#);
        text.push_str(",\"");
        return text.push_str(NAME);
    };
    let empty = members.trim_ascii_end().ends_with('{');
    let number =
        may_have_name(json.as_bytes()).then(|| free_number(json)).filter(|number| *number > 1);
    text.truncate(start + members.len());
    text.push_str(if empty { "\"" } else { ",\"" });
    text.push_str(NAME);
    if let Some(number) = number {
        text.push('_');
        self::number(text, number as u64);
    }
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
fn free_number(json: &str) -> usize {
    let mut keys = Keys::default();
    replay(json, &mut keys);
    let taken = |number: &usize| match number {
        1 => keys.taken.contains(NAME),
        _ => keys.taken.contains(&format!("{NAME}_{number}")),
    };
    (1..).take_while(taken).count() + 1
}

#[derive(Default)]
struct Keys {
    depth: usize,
    taken: HashSet<String>,
}

impl Sink for Keys {
    fn open(&mut self, _: Container) {
        self.depth += 1;
    }

    fn close(&mut self, _: Container) {
        self.depth -= 1;
    }

    fn key(&mut self, body: &str) {
        let key = unescape(body);
        if self.depth == 1 && key.starts_with(NAME) {
            self.taken.insert(key.into_owned());
        }
    }
}

/// `write!` takes several times as long.
#[inline(always)]
fn number(text: &mut String, mut value: u64) {
    let (mut digits, mut start) = ([0; 20], 20);
    while start == 20 || value > 0 {
        start -= 1;
        (digits[start], value) = (b'0' + (value % 10) as u8, value / 10);
    }
    text.extend(digits[start..].iter().map(|digit| char::from(digit & 0x7f)));
}

/// Writes a member, unless its value is empty.
#[inline(always)]
fn string(text: &mut String, name: &str, value: &str) {
    if !value.is_empty() {
        text.extend([",\"", name, "\":\""]);
        push_escaped(text, value);
        text.push('"');
    }
}

/// Writes a member that starts with `opening`. `push` writes the inside of each string.
#[inline(always)]
fn list<'a>(
    text: &mut String,
    opening: &str,
    mut values: impl Iterator<Item = &'a str>,
    push: impl Fn(&mut String, &str),
) {
    text.push_str(opening);
    let Some(first) = values.next() else { return text.push(']') };
    text.push('"');
    push(text, first);
    for value in values {
        text.push_str("\",\"");
        push(text, value);
    }
    text.push_str("\"]");
}
