//! Where a value is in its document.

use crate::parse::Container;
use crate::scan;
use crate::scan::push_pointer_key;
use std::fmt::{self, Write};

/// The keys and indices that lead to a value. It displays as a JSON Pointer, and compares with one.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Path {
    /// The decoded keys, end to end.
    keys: String,
    levels: Vec<Level>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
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
            Level::Key(start, end) => Segment::Key(&self.keys[start..end]),
            Level::Count(count) => Segment::Index(count.saturating_sub(1)),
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
            Container::Object => Level::Key(self.keys.len(), self.keys.len()),
            Container::Array => Level::Count(0),
        });
    }

    #[inline]
    pub(super) fn leave(&mut self) {
        if let Some(Level::Key(start, _)) = self.levels.pop() {
            self.keys.truncate(start);
        }
    }

    /// Moves on to the value that begins now.
    #[inline]
    pub(super) fn advance(&mut self) {
        if let Some(Level::Count(count)) = self.levels.last_mut() {
            *count += 1;
        }
    }

    /// Gives the last value's place to the next.
    pub(super) fn step_back(&mut self) {
        if let Some(Level::Count(count)) = self.levels.last_mut() {
            *count = count.saturating_sub(1);
        }
    }

    /// Takes a key as it was spelled. It is decoded in place, so that no key allocates.
    #[inline]
    pub(super) fn set_key(&mut self, mut body: &str) {
        let Some(Level::Key(start, end)) = self.levels.last_mut() else { return };
        self.keys.truncate(*start);
        while let Some(at) = body.bytes().position(|byte| byte == b'\\') {
            // In a whole key, only a lone high surrogate can look unfinished.
            let escape = scan::escape(&body.as_bytes()[at..]);
            let (next, decoded) =
                escape.map_or((at + 6, None), |(rest, c)| (body.len() - rest.len(), c));
            self.keys.push_str(&body[..at]);
            self.keys.push(decoded.unwrap_or(char::REPLACEMENT_CHARACTER));
            body = body.get(next..).unwrap_or_default();
        }
        self.keys.push_str(body);
        *end = self.keys.len();
    }

    pub(super) fn clear(&mut self) {
        self.keys.clear();
        self.levels.clear();
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pointer = String::new();
        for segment in self.segments() {
            match segment {
                Segment::Key(key) => push_pointer_key(&mut pointer, key),
                Segment::Index(index) => write!(pointer, "/{index}")?,
            }
        }
        f.pad(&pointer)
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_string().fmt(f)
    }
}

/// Compares with a JSON Pointer, without building one.
impl PartialEq<str> for Path {
    fn eq(&self, pointer: &str) -> bool {
        let mut parts = pointer.split('/');
        parts.next() == Some("")
            && self.segments().all(|segment| parts.next().is_some_and(|part| segment.is(part)))
            && parts.next().is_none()
    }
}

impl Segment<'_> {
    fn is(self, part: &str) -> bool {
        match self {
            Self::Index(index) => {
                part.parse() == Ok(index) && (part == "0" || !part.starts_with(['0', '+']))
            }
            Self::Key(key) => {
                let mut spelled = part.bytes();
                let mut next_is = |byte| spelled.next() == Some(byte);
                let same = key.bytes().all(|byte| match byte {
                    b'~' => next_is(b'~') && next_is(b'0'),
                    b'/' => next_is(b'~') && next_is(b'1'),
                    _ => next_is(byte),
                });
                same && spelled.next().is_none()
            }
        }
    }
}
