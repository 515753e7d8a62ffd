//! Sets values inside valid JSON text. Everything else keeps its spelling and its order.

use super::{Compact, Json, Object, Tape, ToJson, array, pointer};
use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;

/// `json` with each `(path, value)` set, in one pass, and the paths that have no place in it.
///
/// A member that does not exist is added last, a `null` on the way becomes an object, and an array
/// grows at its end. There is no place inside any other scalar, or past a gap in an array.
pub(crate) fn set<'a>(
    json: &str,
    values: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> (String, Vec<&'a str>) {
    let assign = |(path, value)| Assignment {
        path,
        keys: pointer::keys(path).collect(),
        value,
        is_placed: Cell::new(false),
    };
    let all: Vec<_> = values.into_iter().map(assign).collect();
    let tape = Tape::new(json);
    let edited = Edited { old: tape.root(), inside: all.iter().collect(), depth: 0 }.to_json();
    (edited, all.iter().filter(|one| !one.is_placed.get()).map(|one| one.path).collect())
}

struct Assignment<'a> {
    path: &'a str,
    keys: Vec<Cow<'a, str>>,
    value: &'a str,
    is_placed: Cell<bool>,
}

/// A value that is `depth` keys below the root, with the assignments to it or to anything in it.
struct Edited<'a> {
    old: Json<'a>,
    inside: Vec<&'a Assignment<'a>>,
    depth: usize,
}

impl ToJson for Edited<'_> {
    fn write(&self, out: &mut String) {
        let Self { old, ref inside, depth } = *self;
        if let Some(own) = inside.iter().find(|one| one.keys.len() == depth) {
            own.is_placed.set(true);
            return Compact(own.value).write(out);
        }
        if inside.is_empty() || old.exists() && !old.is_container() && !old.is_null() {
            return old.write(out);
        }
        let mut by_key = HashMap::<&str, Vec<_>>::new();
        inside.iter().for_each(|one| by_key.entry(&one.keys[depth]).or_default().push(*one));
        let mut child = |key: &str, old| Self {
            old,
            inside: by_key.remove(key).unwrap_or_default(),
            depth: depth + 1,
        };
        let is_written = |child: &Self| child.old.exists() || !child.inside.is_empty();
        if old.is_array() {
            let items = old.items().chain(std::iter::repeat(Json::default())).enumerate();
            let items = items.map(|(index, item)| child(&index.to_string(), item));
            return array(&items.take_while(is_written).collect::<Vec<_>>()).write(out);
        }
        Object::write(out, |members| {
            let added = inside.iter().map(|one| (one.keys[depth].clone(), Json::default()));
            for (key, value) in old.members().chain(added) {
                if let Some(value) = Some(child(&key, value)).filter(is_written) {
                    members.put_escaped(&key, value);
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::set;

    #[test]
    fn sets_what_has_a_place() {
        let values =
            [("/b/1", "2"), ("/b/3", "4"), ("/c/d", "[ 5 ]"), ("/a/x", "6"), ("/e~1", "7")];
        let (json, unplaced) = set(r#"{"a": 1.50, "b": [1], "c": null}"#, values);
        assert_eq!(json, r#"{"a":1.50,"b":[1,2],"c":{"d":[5]},"e/":7}"#);
        assert_eq!(unplaced, ["/b/3", "/a/x"]);
    }
}
