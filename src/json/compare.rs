//! Compares JSON values by what they mean, whatever their spelling.

use super::{Json, canonical, nearest_float};
use std::borrow::Cow;
use std::collections::HashMap;

/// Whether `given`, in a reply, says what `received` does. Order and spelling aside, a model may
/// also round a number that is longer than a float.
pub(crate) fn repeats(given: Json<'_>, received: Json<'_>) -> bool {
    let (a, b) = (given.text, received.text);
    if given.is_number() && received.is_number() {
        canonical(a) == canonical(b)
            || a.contains(['.', 'e', 'E']) && nearest_float(a) == nearest_float(b)
    } else if given.is_container() && a.as_bytes().first() == b.as_bytes().first() {
        let received: HashMap<_, _> = children(received).collect();
        children(given).take(received.len() + 1).count() == received.len()
            && children(given).all(|(key, a)| received.get(&key).is_some_and(|b| repeats(a, *b)))
    } else {
        // An escape is at most six times as long as its character.
        let may_match = a.len() <= 6 * b.len() && b.len() <= 6 * a.len();
        a == b || may_match && given.as_str().is_some_and(|text| Some(text) == received.as_str())
    }
}

/// The members of an object or the elements of an array, each with its key.
pub(crate) fn children(json: Json<'_>) -> impl Iterator<Item = (Cow<'_, str>, Json<'_>)> {
    let items = json.items().enumerate().map(|(index, item)| (index.to_string().into(), item));
    json.members().chain(items)
}
