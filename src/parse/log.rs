//! The record of what was mended. It stays small, and builds no paths.

use super::{Frame, RepairKind};

/// How many entries of each sort a report lists. It counts the rest.
pub(crate) const LISTED: usize = 100;

/// The first [`LISTED`] of `total` items.
#[derive(Clone, Debug)]
pub(crate) struct Listed<T> {
    pub(crate) items: Vec<T>,
    pub(crate) total: usize,
}

impl<T> Default for Listed<T> {
    fn default() -> Self {
        Self { items: Vec::new(), total: 0 }
    }
}

impl<T> Listed<T> {
    /// Counts an item, and makes it only if it will be listed.
    #[inline]
    pub(crate) fn add(&mut self, make: impl FnOnce() -> T) {
        self.total += 1;
        if self.items.len() < LISTED {
            self.items.push(make());
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) kind: RepairKind,
    pub(crate) offset: usize,
    pub(crate) guess: bool,
    /// What was removed or replaced.
    pub(crate) text: Option<String>,
    /// The path, as a range of [`Log::frames`].
    pub(crate) path: std::ops::Range<usize>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Log {
    pub(crate) repairs: Listed<Entry>,
    /// Repairs that left a null for a value that is not known.
    pub(crate) unknown: Listed<Entry>,
    /// Repairs that show a container to be incomplete.
    pub(crate) open: Listed<Entry>,
    pub(crate) guessed: bool,
    pub(crate) frames: Vec<Frame>,
}
