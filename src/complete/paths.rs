//! Which parts of a recovered value arrived whole.

use super::{Recovery, Repair};
use crate::json::{Tape, pointer};
use crate::parse::{Family, RepairKind};
use std::collections::HashMap;
use std::ops::Range;

/// Finds values by their path, in time that does not grow with the document.
#[derive(Clone, Debug, Default)]
pub(super) struct PathIndex {
    /// Each value's place in the text, and the numbers of its elements. The root is number 0, and
    /// a container's children have consecutive numbers.
    values: Vec<(Range<usize>, Range<usize>)>,
    /// The number of a member, by its object's number and its key. Of repeated keys the last counts.
    members: HashMap<(usize, String), usize>,
}

impl PathIndex {
    fn of(json: &str) -> Self {
        let (tape, mut index) = (Tape::new(json), Self::default());
        let mut queue = vec![tape.root()];
        while let Some(&value) = queue.get(index.values.len()) {
            let first = queue.len();
            queue.extend(value.items());
            let elements = first..queue.len();
            for (key, member) in value.members() {
                index.members.insert((index.values.len(), key.into()), queue.len());
                queue.push(member);
            }
            index.values.push((value.span_in(json), elements));
        }
        index
    }

    fn span(&self, path: &str) -> Option<Range<usize>> {
        let number = pointer::keys(path).try_fold(0, |parent, key| {
            let element = pointer::index(&key).and_then(|at| self.values[parent].1.clone().nth(at));
            element.or_else(|| self.members.get(&(parent, key.into())).copied())
        })?;
        Some(self.values[number].0.clone())
    }
}

impl Repair {
    /// Whether it decided where a string or a container ends, and so how all later text was read.
    fn sets_boundary(&self) -> bool {
        use RepairKind::{DoubtfulEnd, InnerQuote, MismatchedQuote, MissingQuote};
        matches!(self.kind, DoubtfulEnd | InnerQuote | MismatchedQuote | MissingQuote)
            || self.kind.family() == Family::Structure
    }
}

impl Recovery {
    /// Whether the value at a JSON Pointer can be acted on: it is there, nothing in it is unknown,
    /// inferred or open, and it does not depend on a guess. `""` is the root.
    ///
    /// A value depends on a guess that is in it or around it, and on an earlier guess about where a
    /// string or a container ends. Every value depends on a guess that the lists do not show.
    ///
    /// The first call reads the whole value, and later ones only follow the path.
    pub fn is_complete(&self, path: &str) -> bool {
        let is_pointer = path.is_empty() || pointer::is_field(path);
        is_pointer && self.span(path).is_some() && !self.doubts(path)
    }

    fn span(&self, path: &str) -> Option<Range<usize>> {
        self.details().index.get_or_init(|| Box::new(PathIndex::of(self.json()))).span(path)
    }

    /// Whether a loss or a guess bears on the value at `path`. One that is not there is taken to
    /// come after all that are, or to be what an open container lacks.
    pub(crate) fn doubts(&self, path: &str) -> bool {
        let made_up = self.unknown().iter().map(|entry| &entry.path);
        let mut made_up = made_up.chain(self.inferred().iter().map(|entry| &entry.path));
        let bears_on_it = |open: &str| {
            pointer::within(open, path) || pointer::within(path, open) && self.span(path).is_none()
        };
        made_up.any(|other| pointer::overlap(other, path))
            || self.open().iter().any(|open| bears_on_it(&open.path))
            || self.depends_on_guess(path)
            || self.may_hold_unlisted(path)
    }

    fn depends_on_guess(&self, path: &str) -> bool {
        let follows = |guess: &Repair| match (self.span(path), self.span(&guess.path)) {
            (Some(value), Some(guess)) => value.end > guess.start,
            (value, _) => value.is_none(),
        };
        let mut guesses = self.repairs().iter().filter(|repair| repair.guess);
        self.counts().unlisted_guesses > 0
            || guesses.any(|guess| {
                pointer::overlap(&guess.path, path) || guess.sets_boundary() && follows(guess)
            })
    }

    /// An entry that the lists had no room for is at the cut, or where the mender lost something.
    fn may_hold_unlisted(&self, path: &str) -> bool {
        let counts = self.counts();
        let listed = self.unknown().len() + self.inferred().len() + self.open().len();
        if listed == counts.unknown + counts.inferred + counts.open {
            return false;
        }
        let Some(span) = self.span(path) else { return true };
        let text = &self.json()[span.clone()];
        span.end > self.received_prefix().len()
            || self.log().is_some_and(|log| {
                log.unknown.total > 0 && text.contains("null")
                    || log.open.total > 0 && text.starts_with(['[', '{'])
            })
    }
}
