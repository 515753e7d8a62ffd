//! What keeps valid JSON from being checked as it stands: limits, and whatever consumers would read
//! differently, such as duplicate keys.

use super::defect::{Defect, DefectKind};
use super::text::place;
use crate::complete::Status;
use crate::error::{Error, ErrorKind};
use crate::json::{Brackets, Json, Tape, pointer};
use crate::options::Options;
use crate::parse::LISTED;
use serde_json::{Number, Value};
use std::collections::HashSet;

/// serde_json's own limit. Validation, rules and merging all recurse, and this bounds them.
pub(crate) const MAX_DEPTH: usize = 128;

/// Up to this many keys are compared with each other, and more go into a set.
const FEW_KEYS: usize = 32;

/// A sort of ambiguity, and its path.
pub(crate) type Ambiguity = (DefectKind, String);

/// The first ambiguities of `json`, or nothing if it nests too deep.
pub(crate) fn ambiguities(json: Json<'_>) -> Option<Vec<Ambiguity>> {
    let mut found = Vec::new();
    find_ambiguities(json, 0, &mut found).map(|()| found)
}

/// For rules, which take a `Value`. Of duplicate keys the last is kept, and a number out of range
/// becomes `null`. `json` is within the depth limit.
pub(crate) fn to_value(json: Json<'_>) -> Value {
    match json.text.as_bytes().first() {
        Some(b'[') => json.items().map(to_value).collect(),
        Some(b'{') => to_object(json.members().map(|(key, member)| (key, to_value(member)))),
        Some(b'"') => json.as_str().into(),
        Some(b't' | b'f') => (json.text == "true").into(),
        _ => number(json.text).into(),
    }
}

/// As `collect`, which would compile a sort for each caller.
pub(super) fn to_object(members: impl Iterator<Item = (impl Into<String>, Value)>) -> Value {
    let mut object = serde_json::Map::new();
    object.extend(members.map(|(key, value)| (key.into(), value)));
    Value::Object(object)
}

/// Refuses valid JSON with more than `limit` values, before any memory is spent on them.
#[inline]
pub(crate) fn limit_values(json: &str, limit: usize) -> Result<(), Error> {
    if json.len() <= limit {
        return Ok(());
    }
    // Each value but the root is the first in its container, or follows a comma.
    let (mut brackets, mut count, mut last) = (Brackets::default(), 1, 0);
    for (offset, byte) in json.bytes().enumerate().filter(|(_, byte)| *byte > b' ') {
        if !brackets.in_string {
            count +=
                usize::from(matches!(last, b'[' | b'{' | b',') && !matches!(byte, b']' | b'}'));
            last = byte;
        }
        if count > limit {
            let message = format!("the call passes the limit of {limit} values at byte {offset}");
            return Err(Error::new(ErrorKind::Values, offset, message));
        }
        brackets.take(byte);
    }
    Ok(())
}

/// Whether `text` is valid JSON that every consumer reads alike.
pub(crate) fn is_plain(text: &str) -> bool {
    let recovery = Options::new().strict(true).max_depth(MAX_DEPTH).repair(text);
    recovery.is_ok_and(|recovery| recovery.status() == Status::Intact)
        && ambiguities(Tape::new(text).root()).is_some_and(|found| found.is_empty())
}

pub(crate) fn ambiguity(kind: DefectKind, path: &str) -> Defect {
    let problem = match kind {
        DefectKind::DuplicateKey => "is given more than once; give each key once",
        DefectKind::NumberRange => "is a number beyond the range of a 64-bit float",
        _ => "has half of a surrogate pair; write the whole character",
    };
    Defect::parse(kind, path, format!("{} {problem}", place(path)), None)
}

pub(crate) fn too_deep() -> Defect {
    let message = format!("the arguments nest deeper than {MAX_DEPTH} levels");
    Defect::parse(DefectKind::Unreadable, "", message, None)
}

/// Adds the ambiguities to `found`, with paths below `json`. Each container then puts its own step
/// in front, so that a value with no ambiguity costs no path.
#[inline(always)]
fn find_ambiguities(json: Json<'_>, depth: usize, found: &mut Vec<Ambiguity>) -> Option<()> {
    if json.is_container() {
        return find_in_container(json, depth, found);
    } else if json.has_lone_surrogate() {
        note(DefectKind::LoneSurrogate, found);
    } else if is_out_of_range(json) {
        note(DefectKind::NumberRange, found);
    }
    Some(())
}

fn find_in_container(json: Json<'_>, depth: usize, found: &mut Vec<Ambiguity>) -> Option<()> {
    if depth == MAX_DEPTH {
        return None;
    }
    for (index, item) in json.items().enumerate() {
        let before = found.len();
        find_ambiguities(item, depth + 1, found)?;
        if found.len() > before {
            put_below(&index.to_string(), &mut found[before..]);
        }
    }
    // Each key sets one of 64 bits. Only if two set the same one are the keys compared.
    let (mut bits, mut seen) = (0_u64, None::<HashSet<_>>);
    for (index, (key, member)) in json.entries().enumerate() {
        let (before, name) = (found.len(), key.as_str()?);
        if key.has_lone_surrogate() {
            note(DefectKind::LoneSurrogate, found);
        }
        find_ambiguities(member, depth + 1, found)?;
        let ends = [name.bytes().next(), name.bytes().next_back()].map(Option::unwrap_or_default);
        let bit = 1 << ((7 * name.len() + 3 * usize::from(ends[0]) + usize::from(ends[1])) % 64);
        let earlier = || json.members().take(index).map(|(name, _)| name);
        let is_repeated = match index {
            ..FEW_KEYS => bits & bit != 0 && earlier().any(|other| other == name),
            _ => !seen.get_or_insert_with(|| earlier().collect()).insert(name.clone()),
        };
        bits |= bit;
        if is_repeated {
            note(DefectKind::DuplicateKey, found);
        }
        if found.len() > before {
            put_below(&name, &mut found[before..]);
        }
    }
    Some(())
}

/// Whether it is `null`, or a number out of range, which counts as a placeholder.
#[inline]
pub(super) fn is_null(json: Json<'_>) -> bool {
    json.is_null() || is_out_of_range(json)
}

#[inline]
fn is_out_of_range(json: Json<'_>) -> bool {
    // A float holds any number of fewer than 300 digits that has no exponent.
    let may_be =
        || json.text.len() >= 300 || json.text.bytes().any(|byte| matches!(byte, b'e' | b'E'));
    json.is_number() && may_be() && number(json.text).is_none()
}

/// Nothing if a 64-bit float would overflow, or round it to zero.
pub(super) fn number(text: &str) -> Option<Number> {
    let underflows = |number: &Number| {
        let mut digits = text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E'));
        number.as_f64() == Some(0.0) && digits.any(|byte| matches!(byte, b'1'..=b'9'))
    };
    // Most numbers are whole, and these parse far quicker than through serde_json.
    let whole = text.parse::<u64>().ok().map(Number::from);
    whole.or_else(|| text.parse().ok().filter(|number| !underflows(number)))
}

#[cold]
fn note(kind: DefectKind, found: &mut Vec<Ambiguity>) {
    if found.len() < LISTED {
        found.push((kind, String::new()));
    }
}

#[cold]
fn put_below(key: &str, found: &mut [Ambiguity]) {
    let step = pointer::child("", key);
    found.iter_mut().for_each(|(_, path)| path.insert_str(0, &step));
}
