//! Chooses what to ask for next in a call that has gaps.

use super::draft::Draft;
use crate::json::pointer::{self, within};
use crate::json::{Json, Tape};

/// A cut string or list with more bytes than this is continued, and a shorter one is written again.
pub(super) const LONG: usize = 200;
/// A cut element with more bytes than this is finished by itself, and a shorter one is written again.
pub(super) const LARGE_ELEMENT: usize = 1000;

/// The part of the arguments that one prompt is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Target {
    /// The rest of the string at this path.
    Text(String),
    /// The elements of this array after its last whole one.
    List(String),
    /// Whatever is missing inside this path.
    Fields(String),
}

impl Target {
    pub(super) fn of(draft: &Draft) -> Self {
        let tape = Tape::new(&draft.arguments);
        let mut scope = String::new();
        for (path, list) in draft.open_lists(tape.root()) {
            if !within(path, &scope) {
                continue;
            }
            let whole = draft.whole_items(path, list).len();
            let element = pointer::child(path, &whole.to_string());
            let raws = draft.gaps.unknown.iter().filter(|unknown| within(&unknown.path, &element));
            let raw: usize = raws.filter_map(|unknown| unknown.raw.as_ref()).map(String::len).sum();
            let begun = raw + list.items().nth(whole).unwrap_or_default().text.len();
            let is_continued =
                list.text.len() + raw > LONG || path.is_empty() || draft.is_authored(path);
            if whole > 0 && begun <= LARGE_ELEMENT && is_continued {
                return Self::List(path.into());
            } else if begun > LONG {
                scope = element;
            } else {
                // The list is short, or has no element to go on from, so it is asked for whole.
                return Self::Fields(scope);
            }
        }
        let cut = draft.gaps.unknown.iter().find(|unknown| {
            draft.cut_string(unknown).is_some_and(|text| draft.is_continued(&unknown.path, text))
        });
        cut.map_or(Self::Fields(scope), |unknown| Self::Text(unknown.path.clone()))
    }

    pub(super) fn path(&self) -> &str {
        let (Self::Text(path) | Self::List(path) | Self::Fields(path)) = self;
        path
    }

    /// The paths that the prompt asks for, in the order in which they were to be written.
    pub(super) fn fields(&self, draft: &Draft, root: Json<'_>) -> Vec<String> {
        let Self::Fields(scope) = self else { return vec![self.path().into()] };
        let lists: Vec<_> = draft
            .open_lists(root)
            .into_iter()
            .map(|(path, _)| path)
            .filter(|path| within(path, scope))
            .collect();
        let mut paths: Vec<_> =
            draft.gaps.unknown.iter().map(|unknown| unknown.path.clone()).collect();
        paths.extend(draft.lost());
        // A list is asked for whole, with whatever is missing in it. The root has no key to ask by.
        paths.retain(|path| {
            within(path, scope)
                && !lists.iter().any(|list| within(path, list))
                && !(path.is_empty() && root.is_object())
        });
        let outermost = lists
            .iter()
            .filter(|path| !lists.iter().any(|outer| outer != *path && within(path, outer)));
        outermost.map(|path| (*path).to_owned()).chain(paths).collect()
    }
}

/// The key by which a reply gives the value at `path`: a member's name, or else the path.
pub(super) fn reply_key(path: &str) -> String {
    match &pointer::keys(path).collect::<Vec<_>>()[..] {
        [] => "value".into(),
        [name] if pointer::index(name).is_none() => name.to_string(),
        _ => path.into(),
    }
}
