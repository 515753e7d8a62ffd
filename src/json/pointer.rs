//! JSON Pointers (RFC 6901) as text: `""` is the root, and `/a/0` the first element of its `a`.

use super::{ToJson, quoted_len, unescape};
use serde_json::Value;
use std::borrow::Cow;

/// Extends `path` by a member's key.
pub(crate) fn push_key(path: &mut String, key: &str) {
    path.push('/');
    for c in key.chars() {
        match c {
            '~' => path.push_str("~0"),
            '/' => path.push_str("~1"),
            _ => path.push(c),
        }
    }
}

/// Extends `path` by the JSON string that starts `text`, unless that is cut. Says whether it was
/// spelled the same there.
#[inline]
pub(crate) fn push_quoted_key(path: &mut String, text: &str) -> Option<bool> {
    let body = text.strip_prefix('"')?;
    let len = body.bytes().position(|byte| IS_SPECIAL[usize::from(byte)])?;
    let is_plain = body.as_bytes()[len] == b'"';
    if is_plain {
        path.push('/');
        crate::scan::append(path, &body[..len]);
    } else {
        push_key(path, &unescape(&text[1..quoted_len(text)? - 1]));
    }
    Some(is_plain)
}

/// The bytes that end a JSON string, or start an escape in it or in a pointer.
static IS_SPECIAL: [bool; 256] = crate::scan::byte_set(br#""\~/"#);

/// Extends `path` by an element's index.
pub(crate) fn push_index(path: &mut String, index: usize) {
    path.push('/');
    index.write(path);
}

pub(crate) fn child(parent: &str, key: &str) -> String {
    let mut path = parent.to_owned();
    push_key(&mut path, key);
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

/// Whether either path is inside the other, or both are the same.
pub(crate) fn overlap(a: &str, b: &str) -> bool {
    within(a, b) || within(b, a)
}

/// The keys and indexes along `path`, unescaped.
pub(crate) fn keys(path: &str) -> impl Iterator<Item = Cow<'_, str>> {
    path.split('/').skip(1).map(|key| match key.contains('~') {
        true => key.replace("~1", "/").replace("~0", "~").into(),
        false => key.into(),
    })
}

/// The key of a path that has only one, and no escape. Most paths are such, and need no splitting.
#[inline]
pub(super) fn only_key(path: &str) -> Option<&str> {
    path.strip_prefix('/').filter(|key| !key.bytes().any(|byte| matches!(byte, b'/' | b'~')))
}

/// A pointer as it is, and anything else as the name of a member of the root.
pub(crate) fn of_name(text: &str) -> String {
    if text.is_empty() || text.starts_with('/') { text.into() } else { child("", text) }
}

/// Whether `path` is a pointer to something below the root.
pub(crate) fn is_field(path: &str) -> bool {
    path.starts_with('/') && path.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']))
}

/// The index that `key` spells. `01` and `+1` spell none, so that each element has only one path.
pub(crate) fn index(key: &str) -> Option<usize> {
    key.parse().ok().filter(|_| key == "0" || !key.starts_with(['0', '+']))
}

/// As `Value::pointer`, but without an allocation for each key.
pub(crate) fn get<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    keys(path).try_fold(root, |value, key| match value {
        Value::Array(items) => items.get(index(&key)?),
        _ => value.get(&*key),
    })
}
