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
        let mut machine = Machine::new(usize::MAX);
        let (used, halt) = machine.feed(text, &mut ());
        let whole = machine.is_done();
        (Self { text: &text[..used], whole }, !whole && halt != Halt::Hungry)
    }

    /// The value that `text` starts with, and the text after it.
    fn split(text: &'a str) -> (Self, &'a str) {
        let len = match text.as_bytes().first() {
            Some(b'"') => quoted_len(text),
            Some(b'{' | b'[') => Extent::default().end_in(text.as_bytes()),
            _ => text.find([',', '}', ']', ' ', '\n', '\r', '\t']),
        };
        let (value, rest) = text.split_at(len.unwrap_or(text.len()));
        (Self { text: value, whole: len.is_some() || matches!(value, "true" | "false") }, rest)
    }

    /// Elements, or keys and values in turn.
    fn children(self, opener: char) -> impl Iterator<Item = Self> {
        let mut rest = self.text.strip_prefix(opener).unwrap_or_default();
        std::iter::from_fn(move || {
            let child;
            (child, rest) = Self::split(rest.trim_start_matches([',', ':', ' ', '\n', '\r', '\t']));
            child.exists().then_some(child)
        })
    }

    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        self.children('[')
    }

    /// A member, even if it is `null`. Google's Python SDK spells `camelCase` keys in `snake_case`,
    /// so case and underscores do not count.
    pub(super) fn member(self, key: &str) -> Option<Self> {
        fn letters(key: &str) -> impl Iterator<Item = u8> {
            key.bytes()
                .filter(|byte| !matches!(byte, b'_' | b'"'))
                .map(|byte| byte.to_ascii_lowercase())
        }
        let mut children = self.children('{');
        loop {
            let (name, value) = (children.next()?, children.next()?);
            if letters(name.text).eq(letters(key)) {
                return Some(value);
            }
        }
    }

    pub(super) fn get(self, key: &str) -> Self {
        self.member(key).filter(|value| value.text != "null").unwrap_or_default()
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
