//! Bounds the work at a cut, where one long list may be read for each branch and each container.

use super::guide::{Atom, Guide};
use super::track::Branches;
use serde_json::Value;

/// What a name or a value costs, beyond its bytes.
const ITEM: usize = 32;

/// How many more bytes of the schema may be read. Where that is too few, nothing is inferred.
#[derive(Clone, Debug)]
pub(super) struct Allowance(usize);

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

impl Allowance {
    pub(super) const FULL: Self = Self(16 << 20);

    /// Adding the costs up is work too, so one refusal uses up what was left.
    fn covers(&mut self, mut costs: impl Iterator<Item = usize>) -> bool {
        let left = costs.try_fold(self.0, usize::checked_sub);
        self.0 = left.unwrap_or(0);
        left.is_some()
    }

    /// Pays for the names that the branches mention, and says whether it could.
    pub(super) fn covers_names(&mut self, guide: &Guide, branches: &Branches) -> bool {
        let names = atoms(guide, branches).flat_map(Atom::names);
        self.covers(names.map(|name| ITEM + guide.names[name].len()))
    }

    /// The same for the values that they list, or have as defaults.
    pub(super) fn covers_values(&mut self, guide: &Guide, branches: &Branches) -> bool {
        let values = atoms(guide, branches)
            .flat_map(|atom| atom.values.iter().flatten().chain(&atom.default));
        self.0 > 0 && self.covers(values.map(size))
    }
}
