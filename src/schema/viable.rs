//! Whether the token under way can still be finished so that some branch allows it.

use super::Prefix;
use super::guide::{Atom, ChildKey, Guide, Scalar, types};
use super::track::{Branches, Tracker};
use crate::parse::Container;
use serde_json::Value;

impl Branches {
    /// Whether every atom of some branch passes.
    fn any(&self, guide: &Guide, passes: impl Fn(&Atom) -> bool) -> bool {
        self.alive().any(|one| guide.all(&one.atoms).all(&passes))
    }
}

impl Tracker {
    /// The branches of the value that would come next, unless it is not followed.
    pub(super) fn peek(&mut self) -> Option<Branches> {
        let step = match self.levels.last() {
            _ if self.skipped > 0 => return None,
            Some(level) if level.container == Container::Object => ChildKey::Name(level.key),
            level => ChildKey::Index(level.map_or(0, |level| level.count)),
        };
        Some(self.branches_at(step))
    }

    pub(super) fn allows_type(&self, branches: &Branches, kind: u8) -> bool {
        branches.any(&self.guide, |atom| atom.types & kind != 0)
    }

    pub(super) fn allows_scalar(&self, branches: &Branches, scalar: Scalar<'_>) -> bool {
        branches.any(&self.guide, |atom| atom.admits(scalar))
    }

    /// The sign is all that the start of a number settles, since an exponent can move its point.
    pub(super) fn allows_sign(&self, branches: &Branches, negative: bool) -> bool {
        let reachable = |number: f64| if negative { number <= 0.0 } else { number >= 0.0 };
        branches.any(&self.guide, |atom| {
            let listed =
                |values: &Vec<Value>| values.iter().filter_map(Value::as_f64).any(reachable);
            atom.types & types::NUMBER != 0
                && (reachable(atom.range.0) || reachable(atom.range.1))
                && atom.values.as_ref().is_none_or(listed)
        })
    }

    /// Whether the innermost array may have one more element.
    pub(super) fn allows_element(&self) -> bool {
        self.level().is_none_or(|level| {
            level.branches.any(&self.guide, |atom| level.count < atom.elements.max)
        })
    }

    /// Whether the innermost object may have a key that starts so. One that was seen may come again.
    pub(super) fn allows_key(&self, start: Prefix<'_>, work: &mut usize) -> bool {
        let (guide, Some(level)) = (&self.guide, self.level()) else { return true };
        level.branches.alive().any(|one| {
            let mut names = guide.all(&one.atoms).flat_map(Atom::names).inspect(|_| *work += 1);
            guide.allows(&one.atoms, None)
                || names.any(|name| {
                    start.leads_to(&guide.names[name]) && guide.allows(&one.atoms, Some(name))
                })
        })
    }

    /// Whether the innermost object may have keys that the schema does not name.
    pub(super) fn allows_any_key(&self) -> bool {
        self.level().is_none_or(|level| {
            level.branches.alive().any(|one| self.guide.allows(&one.atoms, None))
        })
    }

    /// How many more characters of any kind the string under way may have, or nothing if it has
    /// no ending left. `partial` is its unfinished escape or character.
    pub(super) fn string_slack(&self, partial: &[u8], work: &mut usize) -> Option<usize> {
        let Some(branches) = &self.string else { return Some(usize::MAX) };
        let (start, chars) =
            (Prefix::String(&self.text, partial), self.chars + usize::from(!partial.is_empty()));
        let slacks = branches.alive().filter_map(|one| {
            let atoms = self.guide.all(&one.atoms);
            *work += one.atoms.len();
            let max = atoms.clone().map(|atom| atom.length.max).min().unwrap_or(usize::MAX);
            let slack = max
                .checked_sub(chars)
                .filter(|_| self.guide.types(&one.atoms) & types::STRING != 0)?;
            let Some(values) = atoms.clone().find_map(|atom| atom.values.as_ref()) else {
                return Some(slack);
            };
            let mut listed = values.iter().inspect(|_| *work += 1).filter_map(Value::as_str);
            let fits = |text: &str| {
                let scalar = Scalar::String(text, text.chars().count());
                atoms.clone().all(|atom| atom.admits(scalar))
            };
            listed.any(|text| start.leads_to(text) && fits(text)).then_some(0)
        });
        slacks.max()
    }
}
