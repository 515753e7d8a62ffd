//! Which parts of a recovered value arrived whole.

use super::Recovery;
use crate::json::{Tape, pointer};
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

impl Recovery {
    /// Whether the value at a JSON Pointer arrived whole, as [`Live::is_complete`](crate::Live::is_complete)
    /// says it: it is there, and nothing in it is unknown, inferred or open. `""` is the root.
    ///
    /// The first call reads the whole value, and later ones only follow the path.
    pub fn is_complete(&self, path: &str) -> bool {
        let index = self.details().index.get_or_init(|| Box::new(PathIndex::of(self.json())));
        let is_pointer = path.is_empty() || pointer::is_field(path);
        let Some(span) = index.span(path).filter(|_| is_pointer) else { return false };
        let made_up = self.unknown().iter().map(|entry| &entry.path);
        let mut made_up = made_up.chain(self.inferred().iter().map(|entry| &entry.path));
        if made_up.any(|other| pointer::overlap(other, path))
            || self.open().iter().any(|open| pointer::within(&open.path, path))
        {
            return false;
        }
        // An entry that the lists had no room for is at the cut, or where the mender lost something.
        let counts = self.counts();
        let listed = self.unknown().len() + self.inferred().len() + self.open().len();
        let text = &self.json()[span.clone()];
        let may_hold_loss = self.log.as_deref().is_some_and(|log| {
            log.unknown.total > 0 && text.contains("null")
                || log.open.total > 0 && text.starts_with(['[', '{'])
        });
        listed == counts.unknown + counts.inferred + counts.open
            || span.end <= self.received_prefix().len() && !may_hold_loss
    }
}
