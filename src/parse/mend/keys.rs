//! Finds the keys that an object has twice.
//!
//! JSON allows that, and most readers keep the last. But in text that needed repair, it is how two
//! records look when the `},{` between them was lost.

use super::doubt::note_at_paths;
use super::key_filter::KeyFilter;
use crate::json::{quoted_len, unescape};
use crate::parse::kind::RepairKind as Kind;
use crate::parse::log::{LISTED, Log};
use crate::parse::machine::Machine;
use crate::scan;
use std::collections::HashSet;
use std::ops::Range;

/// A key is compared with at most this many others one by one.
const FEW: usize = 64;

/// If `log` has any repair, adds a guess for each such object in `machine`, whose value is at `start`
/// in the input.
pub(super) fn doubt_repeated_keys(
    machine: &Machine,
    start: usize,
    filter: &KeyFilter,
    log: &mut Log,
) {
    if log.repairs.total == 0 || !machine.holds(0) || filter.shows_no_repeat(machine.text()) {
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

/// The last eight bytes of `text`, without those up to its last quote.
#[inline]
fn ending(text: &[u8]) -> u64 {
    const LOW: u64 = u64::MAX / 255 * 0x7f;
    let word = match text.last_chunk() {
        Some(last) => u64::from_be_bytes(*last),
        None => text.iter().fold(0, |word, byte| word << 8 | u64::from(*byte)),
    };
    let others = word ^ (u64::MAX / 255 * u64::from(b'"'));
    let quotes = !(((others & LOW) + LOW) | others | LOW);
    word & (quotes.wrapping_sub(1) & !quotes)
}

/// An open object.
#[derive(Clone, Copy, Default)]
struct Object {
    /// Where its keys start among those of all open objects.
    first: usize,
    /// A bit for a hash of each key. A key whose bit is not set is new.
    hashes: [u64; 8],
    may_repeat: bool,
}

/// The body of the first repeated key of each object in `json`, a prefix of valid JSON.
fn repeats(json: &str) -> Vec<Range<usize>> {
    let (bytes, mut at, mut last_string, mut repeats) = (json.as_bytes(), 0, 0..0, Vec::new());
    let (mut keys, mut outer, mut object) = (Vec::with_capacity(32), Vec::new(), Object::default());
    // Past the end, the objects that are still open are closed.
    while (at < json.len() || !outer.is_empty()) && repeats.len() <= LISTED {
        match bytes.get(at) {
            Some(b'"') => {
                let len = quoted_len(&json[at..]).unwrap_or(json.len() - at);
                last_string = at + 1..at + len - 1;
                at += len - 1;
            }
            Some(b'\n') => {
                at = json.len() - scan::peek(&bytes[at..]).map_or(0, |(rest, _)| rest.len()) - 1
            }
            Some(b':') => {
                let key = &bytes[last_string.clone()];
                let hash = (ending(&bytes[..last_string.end]) ^ key.len() as u64)
                    .wrapping_mul(0x9e37_79b9_7f4a_7c15);
                let (word, bit) =
                    (&mut object.hashes[(hash >> 61) as usize], 1 << (hash >> 55 & 63));
                let earlier = &keys[object.first..];
                let is_same = |other: &Range<usize>| bytes[other.clone()] == *key;
                object.may_repeat = object.may_repeat
                    || scan::string_run(&bytes[last_string.start..])
                        .is_ok_and(|(_, stop)| stop == b'\\')
                    || *word & bit != 0 && (earlier.len() > FEW || earlier.iter().any(is_same));
                *word |= bit;
                keys.push(last_string.clone());
            }
            Some(b'{') => outer.push(std::mem::replace(
                &mut object,
                Object { first: keys.len(), ..Object::default() },
            )),
            Some(b'}') | None => {
                if object.may_repeat {
                    let mut seen = HashSet::new();
                    let is_repeat =
                        |key: &&Range<usize>| !seen.insert(unescape(&json[(*key).clone()]));
                    repeats.extend(keys[object.first..].iter().find(is_repeat).cloned());
                }
                keys.truncate(object.first);
                object = outer.pop().unwrap_or_default();
            }
            _ => {}
        }
        at += 1;
    }
    repeats
}
