//! Edits that take valid JSON to valid JSON.

use super::{Random, mend};
use crate::damage::dice::Dice;
use crate::damage::spell::WORDS;
use crate::json::{Json, Tape, ToJson, unescape};
use std::ops::Range;

/// How much one byte mutation may add.
const GROWTH: usize = 64;
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "null", "true", "false", "0", "1", "-1", "0.5", "255", "2147483648", "9007199254740993",
    "18446744073709551616", "1e308", "\"\"", "[]", "{}",
];

/// The fuzzer's own mutation: it gets a buffer, a size and a limit, and gives the new size.
type MutateBytes<'a> = dyn FnMut(&mut [u8], usize, usize) -> usize + 'a;

/// A value, with its key if it is a member.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    key: Option<&'a str>,
    value: Json<'a>,
}

fn children(container: Json<'_>) -> impl Iterator<Item = Site<'_>> {
    let members = container.entries().map(|(key, value)| Site { key: Some(key.text), value });
    members.chain(container.items().map(|value| Site { key: None, value }))
}

/// Every value, the root first.
pub(super) fn sites<'a>(tape: &'a Tape<'_>) -> Vec<Site<'a>> {
    let mut sites = Vec::with_capacity(64);
    sites.push(Site { key: None, value: tape.root() });
    let mut next = 0;
    while let Some(&Site { value, .. }) = sites.get(next) {
        if value.is_container() {
            children(value).for_each(|child| sites.push(child));
        }
        next += 1;
    }
    sites
}

/// `new` in place of `span`.
pub(super) struct Splice {
    pub(super) span: Range<usize>,
    pub(super) new: String,
}

/// Draws edits of `text`. One that does not suit the place that was drawn for it is `None`.
pub(super) struct Editor<'a> {
    text: &'a str,
    sites: &'a [Site<'a>],
    /// The values that may be copied.
    donors: &'a [Site<'a>],
    random: Random,
}

impl<'a> Editor<'a> {
    pub(super) fn new(
        text: &'a str,
        sites: &'a [Site<'a>],
        donors: &'a [Site<'a>],
        random: Random,
    ) -> Self {
        Self { text, sites, donors, random }
    }

    pub(super) fn mutation(&mut self, mutate_bytes: &mut MutateBytes<'_>) -> Option<Splice> {
        let site = self.random.pick(self.sites);
        let old = site.value.text;
        match self.random.below(32) {
            // Mending takes longer than any other edit, and seldom gives what they cannot.
            0 => self.replace(self.text, mend(&scramble(self.text.as_bytes(), mutate_bytes))?),
            1..5 => {
                let key = site.key?;
                let new = self.string(&key[1..key.len() - 1], mutate_bytes);
                self.replace(key, new)
            }
            5..13 => {
                let new = self.scalar(site.value, mutate_bytes)?;
                self.replace(old, new)
            }
            13..16 => {
                let new = self.value(mutate_bytes);
                self.replace(old, new)
            }
            16..21 => {
                let (container, value) = (self.container()?, self.value(mutate_bytes));
                let key = container.is_object().then(|| self.key(mutate_bytes));
                self.insert(container, key.as_deref(), &value)
            }
            21..24 => self.graft(),
            24 => self.replace(old, format!("[{old}]")),
            25 => {
                let key = self.key(mutate_bytes);
                self.replace(old, format!("{{{key}:{old}}}"))
            }
            // Inputs that only grew would be slower and slower to run.
            26 => {
                let child = self.child(site.value)?;
                self.replace(old, child.value.text.into())
            }
            _ => self.remove(site),
        }
    }

    /// Copies a donor into a container, or over a value.
    pub(super) fn graft(&mut self) -> Option<Splice> {
        let Site { key, value } = self.random.pick(self.donors);
        if self.random.one_in(2)
            && let Some(container) = self.container()
            && (container.is_array() || key.is_some())
        {
            return self.insert(container, key.filter(|_| container.is_object()), value.text);
        }
        // A program is likely to take a value in the place of one like it.
        let is_alike = |site: &Site<'_>| match key {
            Some(_) => site.key == key,
            None => site.value.text.as_bytes().first() == value.text.as_bytes().first(),
        };
        let alike = self.find(|site| is_alike(site) && site.value.text != value.text);
        let site = alike.filter(|_| !self.random.one_in(3));
        let site = site.unwrap_or_else(|| self.random.pick(self.sites));
        self.replace(site.value.text, value.text.into())
    }

    /// Any site that `suits`.
    fn find(&mut self, suits: impl Fn(&Site<'_>) -> bool) -> Option<Site<'a>> {
        let mut suited = self.sites.iter().filter(|site| suits(site));
        let count = suited.clone().count();
        suited.nth(self.random.below(count)).copied()
    }

    fn container(&mut self) -> Option<Json<'a>> {
        self.find(|site| site.value.is_container()).map(|site| site.value)
    }

    fn child(&mut self, container: Json<'a>) -> Option<Site<'a>> {
        children(container).nth(self.random.below(children(container).count()))
    }

    fn value(&mut self, mutate_bytes: &mut MutateBytes<'_>) -> String {
        match self.random.below(4) {
            0 => self.string("", mutate_bytes),
            1 => self.random.pick(self.donors).value.text.into(),
            _ => self.random.pick(VALUES).into(),
        }
    }

    fn key(&mut self, mutate_bytes: &mut MutateBytes<'_>) -> String {
        match (self.random.below(8), self.random.pick(self.donors).key) {
            (0, _) => self.random.pick(WORDS).to_json(),
            (1..4, Some(key)) => key.into(),
            _ => self.string("", mutate_bytes),
        }
    }

    /// A mutation of the string with this `body`, or of the empty one. From nothing, a mutation is
    /// often a word of the fuzzer's dictionary, or one that the program compared a string with.
    fn string(&mut self, body: &str, mutate_bytes: &mut MutateBytes<'_>) -> String {
        let old = unescape(if self.random.one_in(2) { "" } else { body });
        let new = scramble(old.as_bytes(), mutate_bytes);
        let word = match &new[..] {
            // A dictionary for JSON has its words in quotes.
            [b'"', word @ .., b'"'] | [b'"', word @ .., b'"', b':'] if old.is_empty() => word,
            word => word,
        };
        String::from_utf8_lossy(word).to_json()
    }

    fn scalar(&mut self, old: Json<'_>, mutate_bytes: &mut MutateBytes<'_>) -> Option<String> {
        if let Some(body) = old.body() {
            return Some(self.string(body, mutate_bytes));
        } else if old.is_container() {
            return None;
        }
        match (old.text.parse::<i64>(), self.random.below(3)) {
            (Ok(number), 0) => {
                Some(number.wrapping_add(self.random.below(33) as i64 - 16).to_string())
            }
            // Code compares the number, not its digits.
            (Ok(number), 1) => {
                let mut bytes = number.to_le_bytes();
                let size = mutate_bytes(&mut bytes, 8, 8).min(8);
                bytes[size..].fill(0);
                Some(i64::from_le_bytes(bytes).to_string())
            }
            _ if old.is_number() => {
                let new = String::from_utf8(scramble(old.text.as_bytes(), mutate_bytes)).ok()?;
                serde_json::from_str::<serde::de::IgnoredAny>(&new).is_ok().then_some(new)
            }
            _ => Some(self.random.pick(&["true", "false", "null"]).into()),
        }
    }

    /// Where `part`, which is a slice of the text, is in it.
    fn span(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    fn replace(&self, old: &str, new: String) -> Option<Splice> {
        Some(Splice { span: self.span(old), new })
    }

    /// Adds a member or an element, first or after any other.
    fn insert(&mut self, container: Json<'a>, key: Option<&str>, value: &str) -> Option<Splice> {
        let (key, colon) = key.map_or(("", ""), |key| (key, ":"));
        let count = children(container).count();
        let (at, new) = match children(container).nth(self.random.below(count + 1)) {
            Some(before) => (self.span(before.value.text).end, [",", key, colon, value]),
            None => {
                let comma = if count > 0 { "," } else { "" };
                (self.span(container.text).start + 1, [key, colon, value, comma])
            }
        };
        Some(Splice { span: at..at, new: new.concat() })
    }

    /// Removes a member or an element, and one comma beside it if there is any.
    fn remove(&self, Site { key, value }: Site<'_>) -> Option<Splice> {
        let (start, end) = (self.span(key.unwrap_or(value.text)).start, self.span(value.text).end);
        let (before, after) =
            (self.text[..start].trim_ascii_end(), self.text[end..].trim_ascii_start());
        let span = match (before.as_bytes().last()?, after.strip_prefix(',')) {
            (_, Some(rest)) => start..self.text.len() - rest.len(),
            (b',', None) => before.len() - 1..end,
            _ => start..end,
        };
        Some(Splice { span, new: String::new() })
    }
}

fn scramble(bytes: &[u8], mutate_bytes: &mut MutateBytes<'_>) -> Vec<u8> {
    let room = bytes.len() + GROWTH;
    let mut buffer = Vec::with_capacity(room);
    buffer.extend_from_slice(bytes);
    buffer.resize(room, 0);
    let size = mutate_bytes(&mut buffer, bytes.len(), room);
    buffer.truncate(size);
    buffer
}
