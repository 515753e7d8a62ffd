//! Finds the keys that an object has twice.
//!
//! JSON allows that, and most readers keep the last. But in text that needed repair, it is how two
//! records look when the `},{` between them was lost.

use super::doubt::note_at_paths;
use crate::json::{quoted_len, unescape};
use crate::parse::kind::RepairKind as Kind;
use crate::parse::log::{LISTED, Log};
use crate::parse::machine::Machine;
use std::collections::HashSet;
use std::ops::Range;

/// Objects of up to this many keys are checked pair by pair.
const FEW: usize = 16;

/// If `log` has any repair, adds a guess for each such object in `machine`, whose value is at `start`
/// in the input.
pub(super) fn doubt_repeated_keys(machine: &Machine, start: usize, log: &mut Log) {
    if log.repairs.total == 0 || !machine.holds(0) {
        return;
    }
    let repeats = repeats(machine.text());
    if !repeats.is_empty() {
        let note = |key: Range<usize>| {
            (key.start, Kind::DuplicateKey.at(start).in_container().removing(&machine.text()[key]))
        };
        note_at_paths(machine, repeats.into_iter().map(note).collect(), log);
    }
}

/// The body of the first repeated key of each object in `json`, a prefix of valid JSON.
fn repeats(json: &str) -> Vec<Range<usize>> {
    let (mut at, mut last_string, mut repeats) = (0, 0..0, Vec::new());
    // The keys of the open objects. Before those of each is an empty range at the index of its parent's.
    let (mut keys, mut first) = (Vec::with_capacity(32), 0);
    // Past the end, the objects that are still open are closed.
    while (at < json.len() || first > 0) && repeats.len() <= LISTED {
        match json.as_bytes().get(at) {
            Some(b'"') => {
                let len = quoted_len(&json[at..]).unwrap_or(json.len() - at);
                last_string = at + 1..at + len - 1;
                at += len - 1;
            }
            Some(b':') => keys.push(last_string.clone()),
            Some(b'{') => {
                keys.push(first..first);
                first = keys.len();
            }
            Some(b'}') | None => {
                repeats.extend(first_repeat(json, &keys[first..]));
                keys.truncate(first);
                first = keys.pop().map_or(0, |parent| parent.start);
            }
            _ => {}
        }
        at += 1;
    }
    repeats
}

/// The first of `keys`, which are ranges of `json`, that an earlier one equals.
#[inline]
fn first_repeat(json: &str, keys: &[Range<usize>]) -> Option<Range<usize>> {
    let bytes = |key: &Range<usize>| &json.as_bytes()[key.clone()];
    if keys.len() <= FEW && keys.iter().all(|key| bytes(key).iter().all(|byte| *byte != b'\\')) {
        let is_repeat = |at: &usize| keys[..*at].iter().any(|key| bytes(key) == bytes(&keys[*at]));
        return (1..keys.len()).find(is_repeat).map(|at| keys[at].clone());
    }
    let mut seen = HashSet::with_capacity(keys.len());
    keys.iter().find(|key| !seen.insert(unescape(&json[(*key).clone()]))).cloned()
}
