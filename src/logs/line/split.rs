//! Finds where the records of a damaged line start and stop.
//!
//! The strict machine is the judge. Where it is stuck inside a record, a brace nearby starts the
//! next record if the text reads as one from there to the end of the line. If the text after that
//! record closes more brackets or strings, it was nested all along, and the line is only sloppy.
//! Each search goes on from where its last probe stopped, so the time is linear.

use super::noise::up_to_number;
use crate::encoding::BOM;
use crate::json::Brackets;
use crate::parse::{Halt, Machine, State};
use std::ops::Range;

/// A record with the text around it, or text alone.
pub(super) struct LinePart {
    pub(super) range: Range<usize>,
    pub(super) body: Option<(Range<usize>, Condition)>,
    /// The text around it suggests that it is nested in a record whose start is lost.
    pub(super) doubtful: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Condition {
    Whole,
    Damaged,
    /// A record only if it needs little mending.
    MaybeProse,
}

/// How the text after a brace begins.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AfterBrace {
    Quoted,
    /// With a key in other quotes or none.
    Sloppy,
    /// With a closer, a comment, the next record, or the end: only a record at the start of a line.
    Blank,
    Prose,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ProbeEnd {
    Whole,
    Cut,
    Stuck,
    TooDeep,
}

/// How far the text from an opener is JSON.
#[derive(Clone, Copy)]
struct Probe {
    end: ProbeEnd,
    stop: usize,
    /// It got past a key and its colon, or past a first element.
    under_way: bool,
}

pub(super) struct Splitter(Machine);

struct LineScan<'a> {
    text: &'a str,
    machine: &'a mut Machine,
}

impl Splitter {
    pub(super) const fn new(max_depth: usize) -> Self {
        Self(Machine::new(max_depth))
    }

    /// Gives the pieces in order. What is between them has no meaning.
    pub(super) fn split(&mut self, text: &str, mut take: impl FnMut(LinePart)) {
        let mut line = LineScan { text, machine: &mut self.0 };
        let mut at = line.skip_blank(0);
        let mut next = line.array(at).or_else(|| line.find(at));
        if next.is_none() && at < text.len() {
            // The indentation of a stack trace is part of it.
            let start = text.len() - text.trim_start_matches(BOM).len();
            return take(LinePart { range: start..text.len(), body: None, doubtful: false });
        }
        let mut in_list = None;
        while let Some((start, probe)) = next {
            // An orphan tail ends as a record does, and a prefix does not.
            if text[at..start].trim_ascii_end().ends_with('}') {
                take(LinePart { range: at..start, body: None, doubtful: false });
                at = start;
            }
            let mut piece = line.piece(at, start, probe);
            at = line.skip_separator(piece.range.end);
            next = line.find(at);
            if next.is_some() && text[piece.range.end..at].contains(',') {
                piece.doubtful |= *in_list.get_or_insert_with(|| closes_more(&text[start..]));
            }
            let rest = if next.is_none() { text[at..].trim_ascii_end() } else { "" };
            let continues = rest.starts_with([',', '}', ']']) && rest.contains(['"', '}']);
            let is_suffix = !rest.is_empty() && (continues || piece.range.start < start);
            if is_suffix {
                (piece.range.end, piece.doubtful) = (at + rest.len(), piece.doubtful || continues);
            }
            take(piece);
            if !rest.is_empty() && !is_suffix {
                take(LinePart { range: at..at + rest.len(), body: None, doubtful: false });
            }
        }
    }
}

/// Whether `text` closes a container that it did not open.
fn closes_more(text: &str) -> bool {
    let mut brackets = Brackets::inside(1);
    text.bytes().any(|byte| {
        brackets.take(byte);
        brackets.depth == 0
    })
}

impl LineScan<'_> {
    fn skip_blank(&self, at: usize) -> usize {
        let blank = [' ', '\t', '\r', '\n', '\u{feff}'];
        self.text.len() - self.text[at..].trim_start_matches(blank).len()
    }

    /// Also skips a comma between records, or at the end.
    fn skip_separator(&self, at: usize) -> usize {
        let at = self.skip_blank(at);
        let after = self.text[at..].starts_with(',').then(|| self.skip_blank(at + 1));
        after.filter(|after| matches!(self.byte(*after), None | Some(b'{'))).unwrap_or(at)
    }

    fn byte(&self, at: usize) -> Option<u8> {
        self.text.as_bytes().get(at).copied()
    }

    fn next_brace(&self, from: usize) -> Option<usize> {
        memchr::memchr(b'{', &self.text.as_bytes()[from..]).map(|at| from + at)
    }

    /// The last brace that the probe from `start` passed. If it was in a string, it may be a record's.
    fn last_brace(&self, start: usize, probe: Probe) -> Option<usize> {
        let passed = self.text.as_bytes().get(start + 1..probe.stop)?;
        memchr::memrchr(b'{', passed).map(|at| start + 1 + at)
    }

    fn stuck_at_brace(&self, start: usize, probe: Probe) -> bool {
        self.byte(probe.stop) == Some(b'{') || self.last_brace(start, probe).is_some()
    }

    /// Where to look on, when the opener at `start` was not a record's.
    fn past(&self, start: usize, probe: Probe) -> usize {
        let torn = self.last_brace(start, probe).filter(|_| probe.end == ProbeEnd::Stuck);
        torn.unwrap_or(probe.stop.max(start + 1))
    }

    fn probe(&mut self, start: usize) -> Probe {
        let machine = &mut *self.machine;
        machine.restart();
        let (used, halt) = machine.feed(&self.text[start..], &mut ());
        let (end, stop) = match halt {
            _ if machine.is_done() => (ProbeEnd::Whole, start + machine.token_start() + 1),
            Halt::Hungry => (ProbeEnd::Cut, self.text.len()),
            Halt::Stuck => (ProbeEnd::Stuck, start + used),
            Halt::TooDeep => (ProbeEnd::TooDeep, start + used),
        };
        let before_value = matches!(
            machine.state(),
            State::FirstKey | State::InKey | State::Colon | State::FirstItem
        );
        let first_child = matches!(machine.stack()[..], [root] if root.index == 0);
        let in_array = self.text.as_bytes()[start] == b'[';
        Probe { end, stop, under_way: !(first_child && (before_value || in_array)) }
    }

    fn opening(&self, brace: usize) -> AfterBrace {
        let rest = self.text[brace + 1..].trim_ascii_start();
        let after_word =
            rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_-.@$".contains(c));
        let keyed =
            after_word.len() < rest.len() && after_word.trim_start().starts_with([':', '=']);
        // Records that were torn after their first byte.
        let after_braces = rest
            .bytes()
            .take(16)
            .find(|byte| *byte != b'{' && !byte.is_ascii_whitespace())
            .unwrap_or(b'"');
        if rest.starts_with('"') {
            AfterBrace::Quoted
        } else if keyed || rest.starts_with(['\'', '“', '‘']) || rest.starts_with("u'") {
            AfterBrace::Sloppy
        } else if after_braces == b'"'
            || ["}", "\\\"", "/*", "//", ","].iter().any(|start| rest.starts_with(start))
        {
            AfterBrace::Blank
        } else {
            AfterBrace::Prose
        }
    }

    /// Whether the text from `from` to `brace` ends as it does before a nested value.
    fn before_nested(&self, from: usize, brace: usize) -> bool {
        let before = self.text[from..brace].trim_ascii_end();
        let Some(key) = before.strip_suffix([':', '=']).map(str::trim_ascii_end) else {
            return before.ends_with([',', '[']);
        };
        let before_word = key.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
        key.ends_with(['"', '\'']) || before_word.trim_ascii_end().ends_with([',', '{'])
    }

    /// Whether the text from `end` on leaves the object before it a record of its own.
    fn stands_alone(&self, end: usize) -> bool {
        let rest = &self.text.as_bytes()[self.skip_blank(end)..];
        match rest {
            [] | [b'{', ..] => true,
            [b']', ..] => false,
            _ => memchr::memchr2(b'"', b'}', rest).is_none(),
        }
    }

    /// An array is a record only if it fills its line, or was torn by the next record.
    fn array(&mut self, start: usize) -> Option<(usize, Probe)> {
        let inside = self.text[start..].strip_prefix('[')?.trim_ascii();
        let probe = self.probe(start);
        let is_record = match probe.end {
            ProbeEnd::Whole => self.skip_separator(probe.stop) == self.text.len(),
            ProbeEnd::Cut => !inside.is_empty(),
            ProbeEnd::TooDeep => true,
            ProbeEnd::Stuck => {
                let listed = probe.under_way || inside.starts_with(['\'', '"']);
                let torn = probe.under_way && self.stuck_at_brace(start, probe);
                inside.starts_with(['{', '"']) || torn || listed && inside.ends_with(']')
            }
        };
        is_record.then_some((start, probe))
    }

    /// The first record from `from` on, past any prefix, prose or orphan tail.
    fn find(&mut self, from: usize) -> Option<(usize, Probe)> {
        let (mut at, mut seen, mut quoted) = (from, from, false);
        loop {
            let brace = self.next_brace(at)?;
            at = brace + 1;
            match self.opening(brace) {
                AfterBrace::Prose => continue,
                _ if brace == from => return Some((brace, self.probe(brace))),
                AfterBrace::Blank => continue,
                // `Point{x=1}` is how other languages print.
                AfterBrace::Sloppy if self.text[..brace].ends_with(char::is_alphanumeric) => {
                    continue;
                }
                AfterBrace::Quoted | AfterBrace::Sloppy => {}
            }
            quoted |= self.text[seen..brace].contains('"');
            seen = brace;
            let probe = self.probe(brace);
            let before = self.text[from..brace].trim_ascii_end();
            let nested = match probe.end {
                ProbeEnd::Whole => match self.byte(self.skip_blank(probe.stop)) {
                    Some(b'}' | b']') => true,
                    Some(b',') => self.before_nested(from, brace) || !self.stands_alone(probe.stop),
                    _ => false,
                },
                _ => before.ends_with('[') || quoted && self.before_nested(from, brace),
            };
            if !nested {
                return Some((brace, probe));
            }
            at = self.past(brace, probe);
        }
    }

    fn piece(&mut self, from: usize, start: usize, probe: Probe) -> LinePart {
        let (end, condition) = match probe.end {
            ProbeEnd::Whole => (probe.stop, Condition::Whole),
            ProbeEnd::Cut => (self.text.len(), Condition::Damaged),
            ProbeEnd::Stuck | ProbeEnd::TooDeep => {
                let maybe_prose = match self.text.as_bytes()[start..] {
                    [b'[', b'{', ..] => false,
                    [b'[', ..] => true,
                    _ => from < start && self.opening(start) != AfterBrace::Quoted,
                };
                let end = self.tear(start, probe).unwrap_or(self.text.len());
                (end, if maybe_prose { Condition::MaybeProse } else { Condition::Damaged })
            }
        };
        let doubtful = self.text[from..start].contains('"') && self.before_nested(from, start);
        LinePart { range: from..end, body: Some((start..end, condition)), doubtful }
    }

    /// Where the record at `start`, which is stuck, gives way to another.
    fn tear(&mut self, start: usize, stuck: Probe) -> Option<usize> {
        // In a string, the next record's first quote closes it, and its first key is what sticks.
        if let Some(brace) = self.last_brace(start, stuck)
            && self.opening(brace) == AfterBrace::Quoted
        {
            let probe = self.probe(brace);
            let at_first_key = self.text[brace + 1..stuck.stop].trim_ascii_start() == "\"";
            if probe.stop > stuck.stop && self.is_next_record(brace, probe, at_first_key) {
                return Some(brace);
            }
        }
        let mut at = stuck.stop.max(start + 1);
        loop {
            let brace = self.next_brace(at)?;
            at = brace + 1;
            let adjacent = brace == stuck.stop && stuck.end == ProbeEnd::Stuck;
            match self.opening(brace) {
                AfterBrace::Prose => continue,
                _ if adjacent => {}
                AfterBrace::Quoted if !self.before_nested(start, brace) => {}
                _ => continue,
            }
            let probe = self.probe(brace);
            if adjacent && probe.end == ProbeEnd::Stuck || self.is_next_record(brace, probe, true) {
                // What stuck may be the next record's prefix, of which the mender would make members.
                let between = &self.text[stuck.stop..brace];
                let is_prefix = between.ends_with([' ', '\t', '\r', '\n'])
                    && !between.contains(['"', '\'', ',', '}']);
                let end = if is_prefix && stuck.stop > start + 1 { stuck.stop } else { brace };
                return Some(up_to_number(&self.text.as_bytes()[..end]).len());
            }
            at = self.past(brace, probe);
        }
    }

    fn is_next_record(&self, brace: usize, probe: Probe, likely: bool) -> bool {
        match probe.end {
            ProbeEnd::Whole => self.stands_alone(probe.stop),
            ProbeEnd::Cut => likely || probe.under_way,
            ProbeEnd::TooDeep => true,
            // It may have been torn in its turn, before its first value.
            ProbeEnd::Stuck => probe.under_way || likely && self.stuck_at_brace(brace, probe),
        }
    }
}
