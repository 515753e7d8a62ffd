//! Converts valid JSON to a `Value`, for the validator and the rules, and finds what consumers
//! would read differently: duplicate keys, numbers out of range, and halves of surrogate pairs.

use super::defect::{Defect, DefectKind};
use super::text::place;
use crate::complete::Status;
use crate::error::{Error, ErrorKind};
use crate::json::{Brackets, Json, Tape, has_lone_surrogate, pointer, unescape};
use crate::options::Options;
use crate::parse::LISTED;
use serde_json::{Map, Number, Value};

/// serde_json's own limit. Validation, rules and merging all recurse, and this bounds them.
pub(crate) const MAX_DEPTH: usize = 128;

/// The value of `json`, and its first ambiguities, or nothing if it nests too deep.
///
/// Of duplicate keys the last is kept, and a number out of range becomes `null`.
pub(crate) fn read(json: &str) -> Option<(Value, Vec<(DefectKind, String)>)> {
    let mut found = Vec::new();
    let value = convert(Tape::new(json).root(), 0, &mut found)?;
    Some((value, found))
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
        && read(text).is_some_and(|(_, ambiguities)| ambiguities.is_empty())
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
fn convert(json: Json<'_>, depth: usize, found: &mut Vec<(DefectKind, String)>) -> Option<Value> {
    Some(match json.text.as_bytes().first()? {
        b'[' | b'{' if depth == MAX_DEPTH => return None,
        b'[' => {
            let mut items = Vec::with_capacity(json.items().count());
            for item in json.items() {
                let before = found.len();
                let item = convert(item, depth + 1, found)?;
                if found.len() > before {
                    put_below(&items.len().to_string(), &mut found[before..]);
                }
                items.push(item);
            }
            items.into()
        }
        b'{' => {
            let mut members = Map::new();
            for (key, member) in json.entries() {
                let (before, key) = (found.len(), key.body()?);
                let name = text(key, found);
                if members.insert(name, convert(member, depth + 1, found)?).is_some() {
                    note(DefectKind::DuplicateKey, found);
                }
                if found.len() > before {
                    put_below(&unescape(key), &mut found[before..]);
                }
            }
            members.into()
        }
        b'"' => text(json.body()?, found).into(),
        b't' => true.into(),
        b'f' => false.into(),
        b'n' => Value::Null,
        _ => number(json.text).map(Value::Number).unwrap_or_else(|| {
            note(DefectKind::NumberRange, found);
            Value::Null
        }),
    })
}

#[inline]
fn text(body: &str, found: &mut Vec<(DefectKind, String)>) -> String {
    let text = unescape(body);
    if text.len() != body.len() && text.contains('\u{fffd}') && has_lone_surrogate(body) {
        note(DefectKind::LoneSurrogate, found);
    }
    text.into_owned()
}

/// Nothing if a 64-bit float would overflow, or round it to zero.
fn number(text: &str) -> Option<Number> {
    let underflows = |number: &Number| {
        let mut digits = text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E'));
        number.as_f64() == Some(0.0) && digits.any(|byte| matches!(byte, b'1'..=b'9'))
    };
    text.parse().ok().filter(|number| !underflows(number))
}

#[cold]
fn note(kind: DefectKind, found: &mut Vec<(DefectKind, String)>) {
    if found.len() < LISTED {
        found.push((kind, String::new()));
    }
}

#[cold]
fn put_below(key: &str, found: &mut [(DefectKind, String)]) {
    let step = pointer::child("", key);
    found.iter_mut().for_each(|(_, path)| path.insert_str(0, &step));
}
