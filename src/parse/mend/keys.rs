//! Finds a key that an object has twice.
//!
//! JSON allows that, and most readers keep the last. But in text that needed repair, it is how two
//! records look when the `},{` between them was lost.

use crate::json::{quoted_len, unescape};
use crate::parse::{Log, Machine};

/// Objects of up to this many keys are checked pair by pair.
const FEW: usize = 16;

/// Makes the value in `machine` a guess if it has such a key, and `log` has any repair.
pub(super) fn doubt_repeated_key(machine: &Machine, log: &mut Log) {
    if log.repairs.total > 0 && machine.holds(0) && first_repeat(machine.text()).is_some() {
        log.doubted = true;
    }
}

/// Where, in `json`, the first key starts that its object already has. `json` is a prefix of valid JSON.
fn first_repeat(json: &str) -> Option<usize> {
    let (bytes, mut at, mut last_string) = (json.as_bytes(), 0, 0..0);
    // The keys of the open objects, and before those of each, where those of its parent start.
    let (mut keys, mut first) = (Vec::with_capacity(32), 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => {
                let Some(len) = quoted_len(&json[at..]) else { break };
                last_string = at + 1..at + len - 1;
                at += len - 1;
            }
            b':' => keys.push((&json[last_string.clone()], last_string.start - 1)),
            b'{' => {
                keys.push(("", first));
                first = keys.len();
            }
            b'}' => {
                if let Some(repeat) = repeat_among(&keys[first..]) {
                    return Some(repeat);
                }
                keys.truncate(first);
                first = keys.pop()?.1;
            }
            _ => {}
        }
        at += 1;
    }
    while first > 0 {
        if let Some(repeat) = repeat_among(&keys[first..]) {
            return Some(repeat);
        }
        keys.truncate(first);
        first = keys.pop()?.1;
    }
    None
}

/// The place of the first of `keys`, which are still escaped, that an earlier one equals.
#[inline]
fn repeat_among(keys: &[(&str, usize)]) -> Option<usize> {
    if keys.len() <= FEW && !keys.iter().any(|(key, _)| key.bytes().any(|byte| byte == b'\\')) {
        let repeats = |at: &usize| keys[..*at].iter().any(|(earlier, _)| *earlier == keys[*at].0);
        return (1..keys.len()).find(repeats).map(|at| keys[at].1);
    }
    let mut seen = std::collections::HashSet::with_capacity(keys.len());
    keys.iter().find(|(key, _)| !seen.insert(unescape(key))).map(|(_, at)| *at)
}
