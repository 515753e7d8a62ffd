//! The ways to finish the value at a cut, and a list of them that a cut can share without a copy.

use super::{Finish, ForcedBy, Prefix};
use crate::parse::LISTED;
use std::borrow::Cow;
use std::sync::Arc;

/// How the value at a cut can end.
pub(crate) enum Endings<'a> {
    /// In no way, or in too many to list.
    Unlisted,
    /// With this text after what was received.
    One(Cow<'a, str>, ForcedBy),
    /// As any of this many values.
    Several(Candidates, usize),
}

/// Up to [`LISTED`] values as JSON, shortest first.
#[derive(Clone)]
pub(crate) struct Candidates {
    /// A line for each value that there is to pick from.
    lines: Arc<str>,
    /// A bit for each line that is picked.
    picked: u128,
}

const _: () = assert!(LISTED <= u128::BITS as usize);

impl Endings<'_> {
    /// Of the `finishes` of a value that began with `start`.
    #[inline(never)]
    pub(super) fn of(mut finishes: Vec<Finish>, start: Prefix<'_>) -> Self {
        if finishes.len() > 1 {
            return Self::Several(Candidates::of(&finishes), finishes.len());
        }
        finishes.pop().map_or(Self::Unlisted, |Finish { json, rest, force }| {
            Self::One(if matches!(start, Prefix::Nothing) { json } else { rest }.into(), force)
        })
    }
}

impl Candidates {
    fn of(finishes: &[Finish]) -> Self {
        let mut lines = String::new();
        finishes.iter().take(LISTED).for_each(|one| lines.extend([&one.json, "\n"]));
        Self { lines: lines.into(), picked: u128::MAX }
    }

    /// All the values that a schema allows, if [`endings`](Self::endings) can pick from them. A
    /// string without escapes is its own text between quotes.
    pub(super) fn of_all(finishes: &[Finish]) -> Option<Self> {
        let is_plain = finishes.iter().all(|one| !one.json.contains('\\'));
        (is_plain && (1..=LISTED).contains(&finishes.len())).then(|| Self::of(finishes))
    }

    /// Those that can begin with `start`, which is no number.
    #[inline(never)]
    pub(super) fn endings(&self, start: Prefix<'_>) -> Endings<'_> {
        let (mut picked, mut count, mut last) = (0, 0, "");
        for (index, json) in self.lines().enumerate() {
            let text = || json.strip_prefix('"')?.strip_suffix('"');
            last = match start {
                Prefix::Nothing => json,
                Prefix::String(sofar, _) if text().is_some_and(|text| start.leads_to(text)) => {
                    &json[1 + sofar.len()..]
                }
                _ => continue,
            };
            (picked, count) = (picked | 1 << index, count + 1);
        }
        match count {
            0 => Endings::Unlisted,
            1 => Endings::One(last.into(), ForcedBy::Listed),
            _ => Endings::Several(Self { lines: Arc::clone(&self.lines), picked }, count),
        }
    }

    #[inline(always)]
    fn lines(&self) -> impl Iterator<Item = &str> + Clone {
        let mut rest = &*self.lines;
        std::iter::from_fn(move || {
            let end = memchr::memchr(b'\n', rest.as_bytes())?;
            let line = &rest[..end];
            rest = &rest[end + 1..];
            Some(line)
        })
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.lines().enumerate().filter(|(at, _)| self.picked >> at & 1 == 1).map(|(_, json)| json)
    }
}

impl std::fmt::Debug for Candidates {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
