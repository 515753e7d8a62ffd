//! A view of an event's members, as slices of its text.
//!
//! The machine has accepted the text already. Slices keep the spelling of arguments that arrive
//! parsed, and work as well on an event that was cut: the last value is then simply not whole.

use crate::parse::{Halt, Machine};
use crate::scan::{self, quoted_len, unescape};
use std::borrow::Cow;

/// Finds where a container ends, over any number of chunks, without judging what is in it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    depth: usize,
    pub(super) in_string: bool,
    escaped: bool,
}

impl Extent {
    /// How many of `bytes` there are up to and including the closer, if it is among them.
    pub(super) fn end_in(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < bytes.len() {
            if self.in_string && !self.escaped {
                at = bytes.len() - scan::string_run(&bytes[at..]).ok()?.0.len();
            }
            match bytes[at] {
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                b'\\' => self.escaped = self.in_string,
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth <= 1 => {
                    self.depth = 0;
                    return Some(at + 1);
                }
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
            at += 1;
        }
        None
    }
}

/// A value, which may be cut, or nothing. `null` counts as nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Json<'a> {
    pub(super) text: &'a str,
    pub(super) whole: bool,
}

impl<'a> Json<'a> {
    /// As much of the start of `text` as is one value or a prefix of one, and whether what stops
    /// it short is damage, and not the end of the text.
    pub(super) fn read(text: &'a str) -> (Self, bool) {
        // Deep enough that the arguments' own limit is the one that is reported.
        let mut machine = Machine::new(2 * crate::Options::DEFAULT_MAX_DEPTH);
        machine.stack.reserve(8);
        let (used, halt) = machine.feed(text, &mut ());
        let whole = machine.is_done();
        (Self { text: &text[..used], whole }, !whole && halt != Halt::Hungry)
    }

    /// The value that `text` starts with, and the text after it.
    fn split(text: &'a str) -> (Self, &'a str) {
        let len = match text.as_bytes().first() {
            Some(b'"') => quoted_len(text),
            Some(b'{' | b'[') => Extent::default().end_in(text.as_bytes()),
            _ => text.bytes().position(|byte| matches!(byte, b',' | b'}' | b']' | ..=b' ')),
        };
        let (value, rest) = text.split_at(len.unwrap_or(text.len()));
        (Self { text: value, whole: len.is_some() || matches!(value, "true" | "false") }, rest)
    }

    /// Elements, or keys and values in turn.
    fn children(self, opener: char) -> impl Iterator<Item = Self> {
        let mut rest = self.text.strip_prefix(opener).unwrap_or_default();
        std::iter::from_fn(move || {
            let child;
            let start = rest.bytes().position(|byte| !matches!(byte, b',' | b':' | ..=b' '))?;
            (child, rest) = Self::split(&rest[start..]);
            child.exists().then_some(child)
        })
    }

    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        self.children('[')
    }

    /// Each key, still in its quotes, and its value.
    fn members(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut children = self.children('{');
        std::iter::from_fn(move || Some((children.next()?.text, children.next()?)))
    }

    pub(super) fn keys(self) -> impl Iterator<Item = Cow<'a, str>> {
        self.children('{').step_by(2).map(|key| key.word().unwrap_or_default())
    }

    /// A member, even if it is `null`.
    pub(super) fn member(self, key: &str) -> Option<Self> {
        self.members().find(|(name, _)| is_key(name, key)).map(|(_, value)| value)
    }

    pub(super) fn get(self, key: &str) -> Self {
        self.member(key).filter(|value| value.text != "null").unwrap_or_default()
    }

    pub(super) fn indexed(self) -> Object<'a> {
        let mut object = Object { json: self, members: Default::default(), len: 0 };
        for member in self.members().filter(|(_, value)| value.text != "null").take(INDEXED) {
            object.members[object.len] = member;
            object.len += 1;
        }
        object
    }

    pub(super) fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self.exists() { self } else { other() }
    }

    pub(super) fn exists(self) -> bool {
        !self.text.is_empty()
    }

    pub(super) fn is_true(self) -> bool {
        self.text == "true"
    }

    pub(super) fn is_container(self) -> bool {
        self.text.starts_with(['{', '['])
    }

    pub(super) fn count(self) -> Option<usize> {
        self.text.parse().ok().filter(|_| self.whole)
    }

    /// What there is of a string, still escaped.
    pub(super) fn body(self) -> Option<&'a str> {
        let body = self.text.strip_prefix('"')?;
        Some(&body[..body.len() - usize::from(self.whole)])
    }

    /// A string that is whole and not empty. Half a name or half a stop reason is none.
    pub(super) fn word(self) -> Option<Cow<'a, str>> {
        self.body().filter(|body| self.whole && !body.is_empty()).map(unescape)
    }

    pub(super) fn is(self, word: &str) -> bool {
        self.whole && self.body() == Some(word)
    }
}

/// Google's Python SDK spells `camelCase` keys in `snake_case`, so case and underscores do not count.
#[inline]
fn is_key(quoted: &str, key: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    let name = quoted.get(1..quoted.len() - 1).unwrap_or_default();
    name.as_bytes().first() == key.as_bytes().first()
        && (name == key || letters(name).eq(letters(key)))
}

/// More members than an event usually has.
const INDEXED: usize = 10;

/// An object that has been scanned once, for one that is asked for many members.
pub(super) struct Object<'a> {
    pub(super) json: Json<'a>,
    members: [(&'a str, Json<'a>); INDEXED],
    len: usize,
}

impl<'a> Object<'a> {
    pub(super) fn get(&self, key: &str) -> Json<'a> {
        match self.members[..self.len].iter().find(|(name, _)| is_key(name, key)) {
            Some((_, value)) => *value,
            None if self.len == INDEXED => self.json.get(key),
            None => Json::default(),
        }
    }
}
