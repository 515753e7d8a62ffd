//! Doubting a string because of what comes after it.
//!
//! An unescaped quote can end a string too soon, and the damage then shows only later. In
//! `"x = d[\"k"] + 1"`, the machine has closed an array before it is stuck, and events cannot take
//! that back. So the reading in which the string went on is only priced: if it is a rival, the
//! result is a guess and the report names the string.

use super::lookahead::Quote;
use super::reading::costs::{self, Cost};
use super::reading::shape::{Flank, Shape};
use super::state::{Doubt, ValueState};
use crate::parse::kind::RepairKind as Kind;
use crate::parse::limits::{REACH, tail};
use crate::parse::log::{LISTED, Log, Note};
use crate::parse::machine::{Machine, State, opening_quote};
use crate::scan::is_space;

/// How many of the last strings and keys can be doubted.
const CANDIDATES: usize = 12;

/// How little sense the text makes at a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    /// It needs a repair, which is certain.
    Weak,
    /// It needs a guess.
    Fair,
    /// It needs a guess about keys or structure, which also counts against a string that looks whole
    /// if only punctuation is between them.
    Strong,
}

/// The shape of a string's `body`, which is escaped as JSON.
pub(super) fn shape_of(body: &str) -> Shape {
    let mut shape = Shape::default();
    shape.follow(tail(body), Quote::Double);
    shape
}

/// Follows `json`, which starts with a string's closing quote, as more of that string. Gives what its
/// quotes cost as text.
pub(super) fn go_on(shape: &mut Shape, json: &str) -> Cost {
    let (mut cost, mut chars) = (0, json.chars().peekable());
    while let Some(c) = chars.next() {
        let next = Some(chars.peek().copied().unwrap_or('"'));
        if c == '"' && !shape.escaped {
            cost += shape.inner_cost(Flank { next, more_quotes: 0 }, Quote::Double);
        }
        shape.take(c, next, Quote::Double);
    }
    cost
}

/// Whether `json` has only closers, commas and whitespace.
fn is_punctuation(json: &str) -> bool {
    json.bytes().all(|byte| is_space(byte) || matches!(byte, b',' | b'}' | b']'))
}

/// The last string of `json`, which ends outside any: where its opening quote is, if that is within
/// reach, and where its closing one is.
pub(super) fn last_string(json: &str) -> Option<(Option<usize>, usize)> {
    let near = tail(json);
    let from = json.len() - near.len();
    let end = from + near.rfind('"')?;
    let body = tail(&json[..end]);
    Some((opening_quote(body).map(|at| end - body.len() + at), end))
}

/// The closing quote and the shape of the string that only closers and commas follow in `json`.
pub(super) fn string_before_closers(json: &str) -> Option<(usize, Shape)> {
    let (start, end) = last_string(json)?;
    let body = &json[start.map_or(0, |at| at + 1)..end];
    is_punctuation(&json[end + 1..]).then(|| (end, shape_of(body)))
}

/// What a cut here would say against the last strings. A writer that escapes too little may have
/// stopped just after an inner quote, and so may any whose last string has needed a repair after it.
pub(super) fn evidence_of_cut(machine: &Machine, value: &ValueState) -> Option<Evidence> {
    let raw_quotes = value.habits.has(Kind::InnerQuote);
    let last_is_suspect = |end: usize| {
        let after = machine.text().get(end + 1..machine.cut_at());
        after.is_some_and(|after| after.len() <= REACH && is_punctuation(after))
    };
    if machine.is_done() {
        None
    } else if raw_quotes && machine.state() != State::InString
        || value.suspect.is_some_and(last_is_suspect)
    {
        Some(Evidence::Strong)
    } else if raw_quotes || value.habits.has(Kind::ControlCharacter) {
        Some(Evidence::Fair)
    } else {
        // The open string may be the JSON after a quote that was misread: `"a \"b","]}`.
        let open = machine.last_string().filter(|_| machine.in_string());
        open.is_some_and(|text| text.starts_with([',', '}', ']'])).then_some(Evidence::Weak)
    }
}

/// Adds to the doubts of `value` each string before the machine's place that may have gone on, given
/// `evidence` at `offset`. Says whether there was room for them all.
pub(super) fn earlier_strings(
    machine: &Machine,
    value: &mut ValueState,
    offset: usize,
    evidence: Evidence,
) -> bool {
    let here =
        if machine.state() == State::Colon { machine.token_start() } else { machine.cut_at() };
    let json = &machine.text()[..here];
    let reach = here - tail(json).len();
    let allowance = if evidence == Evidence::Weak {
        costs::DOUBT_AFTER_REPAIR
    } else {
        costs::DOUBT_AFTER_GUESS
    };
    let mut before = json;
    for _ in 0..CANDIDATES {
        let Some((start, end)) = last_string(before).filter(|(_, end)| *end >= reach) else {
            break;
        };
        let after = &json[end + 1..];
        if !after.trim_ascii_start().starts_with(':') {
            let mut shape = shape_of(&json[start.map_or(0, |at| at + 1)..end]);
            let is_neighbour = is_punctuation(after);
            // A search has already weighed the last token against what follows it.
            let was_searched = evidence == Evidence::Weak && end >= machine.token_start();
            let end_cost = shape.end_cost();
            let is_rival = end_cost > 0
                && !was_searched
                && costs::first_raw_quote(value.habits) + go_on(&mut shape, &json[end..])
                    <= end_cost + allowance;
            let is_suspect = evidence != Evidence::Weak
                && [value.first_suspect, value.suspect].contains(&Some(end));
            if is_neighbour && evidence == Evidence::Weak {
                value.suspect = Some(end);
                value.first_suspect = value.first_suspect.filter(|at| *at >= reach).or(Some(end));
            }
            if is_rival || is_suspect || is_neighbour && evidence == Evidence::Strong {
                if value.doubts.len() == LISTED {
                    return false;
                } else if value.doubts.iter().all(|doubt| doubt.end != end) {
                    value.doubts.push(Doubt { end, offset });
                }
            }
        }
        let Some(start) = start else { break };
        before = &json[..start];
    }
    true
}

/// Records each of `guesses` at the path of the string or key that its place in the text of `machine`
/// is in. The machine forgets the containers that it closes, so paths are found in one pass at the end.
pub(super) fn note_at_paths(machine: &Machine, mut guesses: Vec<(usize, Note<'_>)>, log: &mut Log) {
    crate::sort::sort_by_key(&mut guesses, |(place, _)| *place);
    let mut paths = Machine::new(usize::MAX);
    for (place, note) in guesses {
        match machine.text().get(paths.text().len()..place).filter(|_| machine.holds(0)) {
            Some(unseen) => {
                paths.feed(unseen, &mut ());
                log.add(note.guess(true), paths.stack());
            }
            None => log.doubted = true,
        }
    }
}

/// Names the strings of `machine` that are in doubt.
pub(super) fn name_strings(machine: &Machine, doubts: &[Doubt], log: &mut Log) {
    let guesses = doubts.iter().map(|doubt| (doubt.end, Kind::DoubtfulEnd.at(doubt.offset)));
    note_at_paths(machine, guesses.collect(), log);
}
