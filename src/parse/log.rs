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

impl Entry {
    /// An entry for text outside every value.
    pub(crate) fn outside(
        kind: RepairKind,
        offset: usize,
        text: Option<String>,
        guess: bool,
    ) -> Self {
        Self { kind, offset, guess, text, path: 0..0 }
    }
}

impl Log {
    pub(crate) fn add(&mut self, entry: Entry) {
        self.guessed |= entry.guess;
        self.repairs.add(|| entry);
    }

    /// Takes in the log of the text around this one's value.
    pub(crate) fn absorb(&mut self, outside: Self) {
        self.guessed |= outside.guessed;
        self.repairs.total += outside.repairs.total;
        self.repairs.items.extend(outside.repairs.items);
        if self.repairs.items.len() > LISTED {
            self.repairs.items.sort_by_key(|entry| entry.offset);
            self.repairs.items.truncate(LISTED);
        }
    }
}
