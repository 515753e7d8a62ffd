//! A view of an event's members, as slices of its text.
//!
//! The machine has accepted the text already. Slices keep the spelling of arguments that arrive
//! parsed, and work as well on an event that was cut: the last value is then simply not whole.

use crate::parse::{Halt, Machine};
use crate::scan::{quoted_len, unescape};
use std::borrow::Cow;

/// A key or a value. Those inside a container follow it.
#[derive(Clone, Copy, Debug)]
struct Token<'a> {
    text: &'a str,
    whole: bool,
    /// How many are inside it, at any depth.
    inside: usize,
}

/// As much of the start of a text as is one value or a prefix of one, split up once.
pub(super) struct Document<'a> {
    text: &'a str,
    whole: bool,
    /// What stops it short is damage, and not the end of the text.
    pub(super) damaged: bool,
    tokens: Vec<Token<'a>>,
}

impl<'a> Document<'a> {
    pub(super) fn read(text: &'a str) -> Self {
        // Deep enough that the arguments' own limit is the one that is reported.
        let mut machine = Machine::new(2 * crate::Options::DEFAULT_MAX_DEPTH);
        machine.stack.reserve(8);
        let (used, halt) = machine.feed(text, &mut ());
        let (text, whole) = (&text[..used], machine.is_done());
        Self { text, whole, damaged: !whole && halt != Halt::Hungry, tokens: tokens(text) }
    }

    pub(super) fn root(&self) -> Json<'_> {
        Json {
            text: self.text,
            whole: self.whole,
            inside: self.tokens.get(1..).unwrap_or_default(),
        }
    }
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    const NONE: usize = usize::MAX;
    // An open container runs to the end of the text, and its `inside` holds the one around it.
    let (mut tokens, mut open, mut at) = (Vec::<Token<'_>>::with_capacity(32), NONE, 0);
    while let Some(byte) = text.as_bytes().get(at) {
        let len = match byte {
            b',' | b':' | ..=b' ' => 1,
            b'{' | b'[' => {
                tokens.push(Token { text: &text[at..], whole: false, inside: open });
                open = tokens.len() - 1;
                1
            }
            b'}' | b']' => {
                let (inside, token) = (tokens.len() - open - 1, &mut tokens[open]);
                let own = &token.text[..token.text.len() - (text.len() - at - 1)];
                open = token.inside;
                *token = Token { text: own, whole: true, inside };
                1
            }
            _ => {
                let rest = &text[at..];
                let len = match byte {
                    b'"' => quoted_len(rest),
                    _ => rest.bytes().position(|byte| matches!(byte, b',' | b'}' | b']' | ..=b' ')),
                };
                let text = &rest[..len.unwrap_or(rest.len())];
                let whole = len.is_some() || matches!(text, "true" | "false");
                tokens.push(Token { text, whole, inside: 0 });
                text.len()
            }
        };
        at += len;
    }
    while open != NONE {
        let inside = tokens.len() - open - 1;
        open = std::mem::replace(&mut tokens[open].inside, inside);
    }
    tokens
}

/// A value, which may be cut, or nothing. `null` counts as nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Json<'a> {
    pub(super) text: &'a str,
    pub(super) whole: bool,
    inside: &'a [Token<'a>],
}

impl<'a> Json<'a> {
    /// Elements, or keys and values in turn.
    fn children(self, opener: char) -> impl Iterator<Item = Self> {
        let mut rest = if self.text.starts_with(opener) { self.inside } else { &[] };
        std::iter::from_fn(move || {
            let (token, after) = rest.split_first()?;
            let inside;
            (inside, rest) = after.split_at(token.inside);
            Some(Self { text: token.text, whole: token.whole, inside })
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
    quoted.as_bytes().get(1) == key.as_bytes().first() && {
        let name = quoted.get(1..quoted.len() - 1).unwrap_or_default();
        name == key || letters(name).eq(letters(key))
    }
}
