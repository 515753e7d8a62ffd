//! Where a value is in its document.

use crate::json::{needs_escapes, pointer, push_unescaped};
use crate::parse::Container;
use crate::scan::{Delta, append};
use std::fmt;

/// The keys and indices that lead to a value. It displays as a JSON Pointer, and compares with one.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Path {
    /// The decoded keys, end to end.
    keys: String,
    levels: Vec<PathLevel>,
}

/// How one path differs from another: how much of its keys and levels stays, and what follows.
#[derive(Clone, Debug)]
pub(crate) struct PathChange {
    keys: (usize, Box<str>),
    levels: (usize, Box<[PathLevel]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum PathLevel {
    /// Where the key starts and ends in `keys`.
    Key(usize, usize),
    /// How many elements have begun.
    Count(usize),
}

/// One step of a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment<'a> {
    /// A member of an object.
    Key(&'a str),
    /// An element of an array.
    Index(usize),
}

impl Path {
    /// The steps from the root.
    pub fn segments(&self) -> impl DoubleEndedIterator<Item = Segment<'_>> + ExactSizeIterator {
        self.levels.iter().map(|level| match *level {
            PathLevel::Key(start, end) => Segment::Key(&self.keys[start..end]),
            PathLevel::Count(count) => Segment::Index(count.saturating_sub(1)),
        })
    }

    /// The last step. The root has none.
    pub fn last(&self) -> Option<Segment<'_>> {
        self.segments().next_back()
    }

    /// How many containers are around the value.
    #[inline]
    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    #[inline]
    pub(super) fn enter(&mut self, container: Container) {
        self.levels.push(match container {
            Container::Object => PathLevel::Key(self.keys.len(), self.keys.len()),
            Container::Array => PathLevel::Count(0),
        });
    }

    #[inline]
    pub(super) fn leave(&mut self) {
        if let Some(PathLevel::Key(start, _)) = self.levels.pop() {
            self.keys.truncate(start);
        }
    }

    /// Moves on to the value that begins now.
    #[inline]
    pub(super) fn advance(&mut self) {
        if let Some(PathLevel::Count(count)) = self.levels.last_mut() {
            *count += 1;
        }
    }

    /// Gives the last value's place to the next.
    pub(super) fn step_back(&mut self) {
        if let Some(PathLevel::Count(count)) = self.levels.last_mut() {
            *count = count.saturating_sub(1);
        }
    }

    /// Takes a key as it was spelled. It is decoded in place, so that no key allocates.
    #[inline(always)]
    pub(super) fn set_key(&mut self, body: &str) {
        let Some(PathLevel::Key(start, end)) = self.levels.last_mut() else { return };
        self.keys.truncate(*start);
        match Delta::plain(body.as_bytes()) {
            Some(short) => short.push_to(&mut self.keys),
            None => push_key(&mut self.keys, body),
        }
        *end = self.keys.len();
    }

    pub(crate) fn change_to(&self, next: &Self) -> PathChange {
        let pairs = self.segments().zip(&self.levels).zip(next.segments().zip(&next.levels));
        let levels = pairs.take_while(|(own, other)| own == other).count();
        let key_end = |level: &PathLevel| match *level {
            PathLevel::Key(_, end) => Some(end),
            PathLevel::Count(_) => None,
        };
        let keys = self.levels[..levels].iter().rev().find_map(key_end).unwrap_or(0);
        PathChange {
            keys: (keys, next.keys[keys..].into()),
            levels: (levels, next.levels[levels..].into()),
        }
    }

    pub(crate) fn apply(&mut self, PathChange { keys, levels }: &PathChange) {
        self.keys.truncate(keys.0);
        self.keys.push_str(&keys.1);
        self.levels.truncate(levels.0);
        self.levels.extend_from_slice(&levels.1);
    }

    pub(super) fn clear(&mut self) {
        self.keys.clear();
        self.levels.clear();
    }
}

#[inline(never)]
fn push_key(keys: &mut String, body: &str) {
    if needs_escapes(body) { push_unescaped(keys, body) } else { append(keys, body) }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut path = String::new();
        for segment in self.segments() {
            match segment {
                Segment::Key(key) => pointer::push_key(&mut path, key),
                Segment::Index(index) => pointer::push_index(&mut path, index),
            }
        }
        f.pad(&path)
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}

/// Compares with a JSON Pointer, without building one.
impl PartialEq<str> for Path {
    fn eq(&self, other: &str) -> bool {
        let mut keys = pointer::keys(other);
        let same = self.segments().all(|segment| match (segment, keys.next()) {
            (Segment::Key(own), Some(key)) => own == key,
            (Segment::Index(index), Some(key)) => pointer::index(&key) == Some(index),
            (_, None) => false,
        });
        same && keys.next().is_none() && (other.is_empty() || other.starts_with('/'))
    }
}
