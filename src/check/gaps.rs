//! The parts of a value that are not known, about which nothing can be concluded.

use crate::complete::{Open, Unknown};
use crate::json::Json;
use crate::json::pointer::{overlap, parent, within};

/// Paths are relative to the arguments.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gaps {
    pub(crate) unknown: Vec<Unknown>,
    pub(crate) open: Vec<Open>,
    /// There are more than the lists hold, so any `null` may be a placeholder.
    pub(crate) unlisted: bool,
}

impl Gaps {
    pub(crate) fn is_empty(&self) -> bool {
        self.unknown.is_empty() && self.open.is_empty() && !self.unlisted
    }

    /// Whether `path` is a placeholder, or would be inside one.
    pub(crate) fn is_unknown(&self, path: &str) -> bool {
        self.unknown.iter().any(|unknown| within(path, &unknown.path))
    }

    pub(crate) fn is_open(&self, path: &str) -> bool {
        self.open.iter().any(|open| open.path == path)
    }

    /// Whether the value at `path` may be other than it looks, in any part.
    pub(crate) fn touches(&self, path: &str) -> bool {
        self.unlisted
            || self.unknown.iter().any(|unknown| overlap(path, &unknown.path))
            || self.open.iter().any(|open| within(&open.path, path))
    }

    /// Whether `path`, which `root` lacks or has as `null`, may yet have had a value.
    pub(crate) fn may_hide(&self, root: Json<'_>, path: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        let mut held = path;
        while root.at(held).is_none() {
            held = parent(held);
        }
        self.unlisted || self.is_unknown(path) || held != path && self.is_open(held)
    }
}
