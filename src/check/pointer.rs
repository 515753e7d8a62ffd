//! JSON Pointers as text.

use crate::scan::push_pointer_key;
use serde_json::Value;
use std::borrow::Cow;

pub(crate) fn child(parent: &str, key: &str) -> String {
    let mut path = parent.to_owned();
    push_pointer_key(&mut path, key);
    path
}

/// The root is its own parent.
pub(crate) fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Whether `path` is `outer`, or inside it.
pub(crate) fn within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether either holds the other.
pub(crate) fn overlap(a: &str, b: &str) -> bool {
    within(a, b) || within(b, a)
}

pub(crate) fn keys(path: &str) -> impl Iterator<Item = Cow<'_, str>> {
    path.split('/').skip(1).map(|key| match key.contains('~') {
        true => key.replace("~1", "/").replace("~0", "~").into(),
        false => key.into(),
    })
}

/// A pointer as it is, and anything else as the name of a member of the root.
pub(crate) fn of_name(text: &str) -> String {
    if text.is_empty() || text.starts_with('/') { text.into() } else { child("", text) }
}

/// Whether `path` is a pointer to something below the root.
pub(crate) fn is_field(path: &str) -> bool {
    path.starts_with('/') && path.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']))
}

/// An element has one spelling, or `01` and `+1` would get past whatever is known of `1`.
pub(crate) fn index(key: &str) -> Option<usize> {
    key.parse().ok().filter(|_| key == "0" || !key.starts_with(['0', '+']))
}

/// As `Value::pointer`, which allocates for every key.
pub(crate) fn get<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    // Most rules name a member of the root, which needs no splitting.
    if let (Value::Object(members), Some(key)) = (root, path.strip_prefix('/'))
        && !key.bytes().any(|byte| matches!(byte, b'/' | b'~'))
    {
        return members.get(key);
    }
    keys(path).try_fold(root, |value, key| match value {
        Value::Array(items) => items.get(index(&key)?),
        _ => value.get(&*key),
    })
}

/// A path as a message names it.
pub(crate) fn name(path: &str) -> Cow<'_, str> {
    if path.is_empty() { "the arguments".into() } else { super::text::clip(path, 200) }
}
