//! The record of what was mended. It stays small, builds no paths, and seldom allocates.

use super::anchors::Anchors;
use super::kind::RepairKind;
use super::machine::{Container, Frame};
use std::cell::Cell;
use std::ops::Range;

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
    #[inline(always)]
    pub(crate) fn add(&mut self, make: impl FnOnce() -> T) {
        self.total += 1;
        if self.items.len() < LISTED {
            self.items.push(make());
        }
    }
}

/// Whose path a repair has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Child,
    Container,
    /// No value's: it is in the text around them.
    Outside,
}

/// A repair that is about to be recorded.
#[derive(Clone, Copy)]
pub(crate) struct Note<'t> {
    pub(crate) kind: RepairKind,
    pub(crate) offset: usize,
    place: Place,
    /// What was removed or replaced, if anything.
    pub(crate) text: &'t str,
    pub(crate) guess: bool,
}

impl RepairKind {
    /// Whether it leaves a value unknown, or a container open.
    #[inline]
    pub(crate) fn is_loss(self) -> bool {
        matches!(self, Self::MissingValue | Self::NotFinite | Self::Ellipsis)
    }

    #[inline]
    pub(crate) fn at(self, offset: usize) -> Note<'static> {
        Note { kind: self, offset, place: Place::Child, text: "", guess: false }
    }
}

impl Note<'_> {
    pub(crate) fn in_container(self) -> Self {
        Self { place: Place::Container, ..self }
    }

    pub(crate) fn outside(self) -> Self {
        Self { place: Place::Outside, ..self }
    }

    pub(crate) fn guess(self, guess: bool) -> Self {
        Self { guess, ..self }
    }

    pub(crate) fn removing(self, text: &str) -> Note<'_> {
        Note { text, ..self }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct LoggedNote {
    pub(crate) kind: RepairKind,
    pub(crate) offset: usize,
    pub(crate) guess: bool,
    outside: bool,
    text: Range<usize>,
    /// The path: a stretch of the log's frames, which neighbours share, and then its own last one.
    parents: (u32, u32),
    /// Not an `Option`, whose padding is copied in a way that stalls the processor on each repair.
    last: Frame,
    has_last: bool,
}

/// A count of repairs, and of the guesses among them.
#[derive(Clone, Copy, Debug, Default)]
struct Tally(usize, usize);

#[derive(Clone, Debug, Default)]
pub(crate) struct Log {
    pub(crate) repairs: Listed<LoggedNote>,
    /// Repairs that left a null for a value that is not known.
    pub(crate) unknown: Listed<LoggedNote>,
    /// Repairs that show a container to be incomplete.
    pub(crate) open: Listed<LoggedNote>,
    guesses: usize,
    /// There is a guess that no repair records.
    pub(crate) doubted: bool,
    /// The kind of the first repair, listed or not, that left out some of the input's content.
    pub(crate) dropped: Option<RepairKind>,
    /// From the machine's text to the input. Empty unless the syntax `keeps_anchors`.
    pub(crate) anchors: Anchors,
    outside: Tally,
    texts: String,
    frames: Vec<Frame>,
}

thread_local!(static SPARE: Cell<Option<Box<Log>>> = const { Cell::new(None) });

impl Log {
    /// An empty log, in the memory of the last one that this thread gave back, if there is one.
    #[inline]
    pub(crate) fn reused() -> Box<Self> {
        SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default()
    }

    /// Keeps its memory for [`reused`](Self::reused), unless that is more than a small call needs.
    pub(crate) fn give_back(mut self: Box<Self>) {
        if self.repairs.total > 32 || self.texts.capacity() > 1024 || self.frames.capacity() > 32 {
            return;
        }
        let Self { mut repairs, mut texts, mut frames, .. } = std::mem::take(&mut *self);
        repairs.items.clear();
        texts.clear();
        frames.clear();
        (self.repairs.items, self.texts, self.frames) = (repairs.items, texts, frames);
        let _ = SPARE.try_with(|spare| spare.set(Some(self)));
    }

    /// `stack` is the machine's, at the place of the repair.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn add(&mut self, note: Note<'_>, stack: &[Frame]) {
        self.guesses += usize::from(note.guess);
        if note.kind.drops_content(note.text, note.guess) {
            self.dropped.get_or_insert(note.kind);
        }
        if note.place == Place::Outside {
            self.outside = Tally(self.outside.0 + 1, self.outside.1 + usize::from(note.guess));
        }
        self.repairs.total += 1;
        if self.repairs.items.len() < LISTED {
            if self.repairs.items.capacity() == 0 {
                // The most that allocators serve from their fastest cache.
                self.repairs.items = Vec::with_capacity(1024 / size_of::<LoggedNote>());
            }
            let entry = self.entry(note, stack);
            self.repairs.items.push(entry);
        }
        if note.kind.is_loss() {
            self.add_loss(note, stack);
        }
    }

    #[cold]
    fn add_loss(&mut self, note: Note<'_>, stack: &[Frame]) {
        let list: fn(&mut Self) -> &mut Listed<LoggedNote> = match note.kind {
            RepairKind::Ellipsis => |log| &mut log.open,
            _ => |log| &mut log.unknown,
        };
        let mut entries = std::mem::take(list(self));
        entries.add(|| self.entry(note, stack));
        *list(self) = entries;
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn entry(&mut self, note: Note<'_>, stack: &[Frame]) -> LoggedNote {
        let Note { kind, offset, place, text, guess } = note;
        let path = match place {
            Place::Child => stack,
            Place::Container => &stack[..stack.len().saturating_sub(1)],
            Place::Outside => &[],
        };
        let parents = &path[..path.len().saturating_sub(1)];
        if !parents.is_empty() && !self.frames.ends_with(parents) {
            self.frames.extend_from_slice(parents);
        }
        let start = self.texts.len();
        if !text.is_empty() {
            if start == 0 {
                self.texts.reserve(128);
            }
            self.texts.push_str(text);
        }
        let parents = ((self.frames.len() - parents.len()) as u32, self.frames.len() as u32);
        let (outside, text) = (place == Place::Outside, start..self.texts.len());
        let (container, index, key) = match path.last() {
            Some(frame) => (frame.container, frame.index, frame.key),
            None => (Container::Array, 0, 0),
        };
        let (last, has_last) = (Frame { container, index, key }, !path.is_empty());
        LoggedNote { kind, offset, guess, outside, text, parents, last, has_last }
    }

    pub(crate) fn text(&self, entry: &LoggedNote) -> Option<&str> {
        Some(&self.texts[entry.text.clone()]).filter(|text| !text.is_empty())
    }

    pub(crate) fn path<'a>(&'a self, entry: &'a LoggedNote) -> impl Iterator<Item = &'a Frame> {
        let parents = self.frames.get(entry.parents.0 as usize..entry.parents.1 as usize);
        parents.unwrap_or_default().iter().chain(entry.has_last.then_some(&entry.last))
    }

    pub(crate) fn all_guesses(&self) -> usize {
        self.guesses + usize::from(self.doubted)
    }

    /// Whether the value itself has been mended, and not only the text around it.
    pub(crate) fn touches_value(&self) -> bool {
        self.repairs.total > self.outside.0
    }

    /// Takes in what `other` says of the text outside its value.
    pub(crate) fn absorb(&mut self, other: &Self) {
        let (total, guesses, outside) = (self.repairs.total, self.guesses, self.outside);
        for entry in other.repairs.items.iter().filter(|entry| entry.outside) {
            let note = entry.kind.at(entry.offset).outside().guess(entry.guess);
            self.add(note.removing(other.text(entry).unwrap_or_default()), &[]);
        }
        self.repairs.total = total + other.outside.0;
        self.outside = Tally(outside.0 + other.outside.0, outside.1 + other.outside.1);
        self.guesses = guesses + other.outside.1;
        self.dropped = self.dropped.or(other.dropped);
    }
}
