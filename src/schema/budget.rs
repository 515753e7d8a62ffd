//! Limits how much of a schema is read to complete one cut.
//!
//! Without a limit, one long `enum` could be read again for every branch and every absent member.

use super::guide::{Atom, Guide};
use super::track::Branches;
use serde_json::Value;

/// The fixed cost of reading a name or a value, which is added to its length.
const ITEM: usize = 32;

/// How many more bytes of the schema may be read. Once they run out, nothing is inferred.
#[derive(Clone, Debug)]
pub(super) struct ReadBudget(usize);

fn size(value: &Value) -> usize {
    ITEM + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(members) => members.iter().map(|(key, item)| key.len() + size(item)).sum(),
        _ => 0,
    }
}

fn atoms<'a>(guide: &'a Guide, branches: &'a Branches) -> impl Iterator<Item = &'a Atom> {
    branches.alive().flat_map(|one| guide.all(&one.atoms))
}

impl ReadBudget {
    pub(super) const FULL: Self = Self(16 << 20);

    /// One of `parts` equal parts of the full budget.
    pub(super) const fn share(parts: usize) -> Self {
        Self(Self::FULL.0 / parts)
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0 == 0
    }

    /// Adding the costs up is work too, so one refusal uses up what was left.
    fn covers(&mut self, mut costs: impl Iterator<Item = usize>) -> bool {
        let left = costs.try_fold(self.0, usize::checked_sub);
        self.0 = left.unwrap_or(0);
        left.is_some()
    }

    /// Charges for the member names in `branches`, and says whether the budget was enough.
    pub(super) fn covers_names(&mut self, guide: &Guide, branches: &Branches) -> bool {
        let names = atoms(guide, branches).flat_map(Atom::names);
        self.covers(names.map(|name| ITEM + guide.names[name].len()))
    }

    /// The same for their `enum`, `const` and `default` values.
    pub(super) fn covers_values(&mut self, guide: &Guide, branches: &Branches) -> bool {
        let values = atoms(guide, branches)
            .flat_map(|atom| atom.values.iter().flatten().chain(&atom.default));
        !self.is_spent() && self.covers(values.map(size))
    }
}
