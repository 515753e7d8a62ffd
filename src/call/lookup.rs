//! Lookups for objects that providers and models write, where a missing, null or cut member is normal.

use crate::json::{Json, unescape_embedded};
use std::borrow::Cow;

#[inline(never)]
fn is_spelling_of(name: &str, key: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    name == key || letters(name).eq(letters(key))
}

/// One of 64 bits, which is the same for each spelling of `key`.
#[inline(always)]
fn bit_of(key: &str) -> u64 {
    let (first, last) = (key.bytes().next(), key.bytes().rfind(|byte| *byte != b'_'));
    1 << (first.unwrap_or(0).wrapping_mul(11).wrapping_add(last.unwrap_or(0) & 31) % 64)
}

impl<'a> Json<'a> {
    /// As [`get`](Self::get), for a caller that asks for many keys, of which few are there.
    #[inline(always)]
    pub(crate) fn getter(self) -> impl Fn(&str) -> Self {
        let keys = self.entries().map(|(key, _)| bit_of(key.body().unwrap_or_default()));
        let bits = keys.fold(0, |bits, bit| bits | bit);
        #[inline(always)]
        move |key| if bits & bit_of(key) == 0 { Self::default() } else { self.get(key) }
    }

    /// A member, even if it is `null`. Google's Python SDK spells `camelCase` keys in `snake_case`,
    /// so underscores and case do not count after the first letter.
    #[inline]
    pub(crate) fn member(self, key: &str) -> Self {
        // Most lookups ask for a key of another format, which the first letter rules out.
        let first = key.as_bytes().first();
        let found = self.find_member(|name| {
            name.as_bytes().get(1) == first && is_spelling_of(&name[1..name.len() - 1], key)
        });
        found.unwrap_or_default()
    }

    /// A member, which does not exist if it is `null`.
    #[inline]
    pub(crate) fn get(self, key: &str) -> Self {
        Some(self.member(key)).filter(|value| !value.is_null()).unwrap_or_default()
    }

    pub(crate) fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self.exists() { self } else { other() }
    }

    pub(crate) fn is_true(self) -> bool {
        self.text == "true"
    }

    /// Whether it is the string `word`.
    pub(crate) fn is(self, word: &str) -> bool {
        self.is_whole && self.body() == Some(word)
    }

    pub(crate) fn count(self) -> Option<usize> {
        self.text.parse().ok().filter(|_| self.is_whole)
    }

    /// A string that is whole and not empty. Half a name or half a stop reason is of no use.
    pub(crate) fn word(self) -> Option<Cow<'a, str>> {
        self.as_str().filter(|word| !word.is_empty())
    }

    /// As much of a string as there is. Any other value gives its JSON text.
    pub(crate) fn to_text(self) -> Cow<'a, str> {
        self.body().map_or(self.text.into(), unescape_embedded)
    }
}
