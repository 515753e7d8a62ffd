//! Chooses what to ask for next in a call that has gaps.

use super::case::Case;
use super::tree::Node;
use crate::finish::seam;
use crate::json::pointer;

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
    /// Follows the cut from the root inwards, to the first value that is worth continuing.
    pub(super) fn of(root: &Node, case: &Case) -> Self {
        let (mut node, mut path, mut scope) = (root, String::new(), String::new());
        while let Some(container) = node.container() {
            let cut = container.children.iter().rfind(|(_, child)| child.is_cut());
            if container.is_array && node.is_open() {
                let begun = container
                    .children
                    .get(container.whole().len())
                    .map_or(0, |(_, last)| last.size());
                let is_continued = node.size() > LONG || path.is_empty() || case.is_authored(&path);
                if is_continued && begun <= LARGE_ELEMENT && !container.whole().is_empty() {
                    return Self::List(path);
                } else if begun <= LONG {
                    // The list is short, or has no element to go on from, so it is asked for whole.
                    return Self::Fields(scope);
                }
                scope = pointer::child(&path, &container.whole().len().to_string());
            }
            let Some((key, child)) = cut else { break };
            pointer::push_key(&mut path, key);
            node = child;
        }
        match node.gap().and_then(|gap| gap.text()) {
            Some(text) if is_continued(case, &path, text) => Self::Text(path),
            _ => Self::Fields(scope),
        }
    }

    pub(super) fn path(&self) -> &str {
        let (Self::Text(path) | Self::List(path) | Self::Fields(path)) = self;
        path
    }

    /// What has been received of the string, if the target is one.
    pub(super) fn text<'a>(&self, root: &'a Node) -> Option<&'a str> {
        root.at(self.path()).filter(|_| matches!(self, Self::Text(_)))?.gap()?.text()
    }
}

/// Whether a string that is cut after `text` is continued, and not asked for whole.
pub(super) fn is_continued(case: &Case, path: &str, text: &str) -> bool {
    text.len() > LONG || !text.is_empty() && case.is_authored(path)
}

/// What a model is shown of a cut `text`: its whole lines, and the whole words of the next. It has
/// to write the last word again, which it would take for a whole one if it saw it.
pub(super) fn shown(text: &str) -> (&str, &str) {
    let lines = seam::whole_lines(text, LONG);
    (lines, text[lines.len()..].trim_end().trim_end_matches(char::is_alphanumeric))
}

/// The key by which a reply gives the value at `path`: a member's name, or else the path.
pub(super) fn reply_key(path: &str) -> String {
    match &pointer::keys(path).collect::<Vec<_>>()[..] {
        [] => "value".into(),
        [name] if pointer::index(name).is_none() => name.to_string(),
        _ => path.into(),
    }
}
