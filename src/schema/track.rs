//! Follows a value through a guide, keeping the branches that the input has not ruled out.
//!
//! Each open container has a [`OpenContainer`]. Its branches are linked to those of its parent, so that
//! what a child turns out to be narrows every container around it. The work for each event is
//! bounded, and nothing recurses.

use super::budget::ReadBudget;
use super::guide::{Branch, ChildKey, Guide, MAX_BRANCHES, NameId, NodeId, OPAQUE, Scalar, types};
use super::names::Names;
use crate::json::{nearest_float, unescape};
use crate::parse::{Container, Sink};
use crate::scan::Literal;
use crate::sort::{sort, sort_by_key};
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

/// Units of work that the tracker starts with, and gains for each value. With none left it treats
/// subschemas as opaque, so that a wide schema cannot multiply the time that a long input takes.
const FUEL: usize = 1_000_000;
const FUEL_PER_VALUE: usize = 32;

/// A branch that a value might obey.
#[derive(Clone, Debug)]
pub(super) struct Alternative {
    pub(super) atoms: Branch,
    /// The alternatives of the enclosing container that lead to this one, if that has several.
    parents: Vec<usize>,
    alive: bool,
    /// A member was seen that this branch does not declare.
    pub(super) has_undeclared: bool,
}

/// The branches that one value may obey.
#[derive(Clone, Debug, Default)]
pub(super) struct Branches(Vec<Alternative>);

impl Branches {
    fn of(branches: impl IntoIterator<Item = (Branch, Vec<usize>)>) -> Self {
        let candidate =
            |(atoms, parents)| Alternative { atoms, parents, alive: true, has_undeclared: false };
        Self(branches.into_iter().map(candidate).collect())
    }

    pub(super) fn alive(&self) -> impl Iterator<Item = &Alternative> + Clone {
        self.0.iter().filter(|candidate| candidate.alive)
    }

    /// The branch, if there has only ever been one.
    pub(super) fn only(&self) -> Option<&Branch> {
        let [only] = &self.0[..] else { return None };
        Some(&only.atoms)
    }

    /// Keeps the alternatives that pass, and says whether any did. If none does, the input breaks
    /// the schema: a single alternative is kept, but several become opaque, as any may be the one meant.
    pub(super) fn narrow(&mut self, mut passes: impl FnMut(usize, &Alternative) -> bool) -> bool {
        if let [only] = &self.0[..] {
            return only.alive && passes(0, only);
        }
        let verdicts = self.0.iter().enumerate().map(|(at, one)| one.alive && passes(at, one));
        let verdicts: Vec<bool> = verdicts.collect();
        let any = verdicts.contains(&true);
        if any {
            self.0.iter_mut().zip(verdicts).for_each(|(one, verdict)| one.alive = verdict);
        } else if self.alive().count() > 1 {
            self.0.iter_mut().for_each(|one| one.atoms = vec![OPAQUE]);
        }
        any
    }
}

#[derive(Clone, Debug)]
pub(super) struct OpenContainer {
    pub(super) container: Container,
    pub(super) branches: Branches,
    /// The members so far that the schema mentions.
    pub(super) seen: BTreeSet<NameId>,
    /// The other members, if `maxProperties` may need their number. A key can come twice.
    pub(super) others: HashSet<String>,
    /// The children that have begun.
    pub(super) count: usize,
    pub(super) key: Option<NameId>,
}

#[derive(Clone, Debug)]
pub(crate) struct Tracker {
    pub(super) guide: Arc<Guide>,
    root: NodeId,
    pub(super) levels: Vec<OpenContainer>,
    /// How many open containers are skipped, because no schema applies or they do not matter.
    pub(super) skipped: usize,
    /// The branches of the string that is under way, its first bytes, and its length.
    pub(super) string: Option<Branches>,
    pub(super) text: String,
    pub(super) chars: usize,
    /// The index of the child that leads to the cut, for each container that is open there.
    path_to_cut: Vec<usize>,
    fuel: usize,
    pub(super) budget: ReadBudget,
    violated: bool,
    /// The root has a member that no branch declares.
    has_undeclared: bool,
}

impl Tracker {
    pub(super) fn new(guide: Arc<Guide>, root: NodeId) -> Self {
        Self {
            guide,
            root,
            levels: Vec::new(),
            skipped: 0,
            string: None,
            text: String::new(),
            chars: 0,
            path_to_cut: Vec::new(),
            fuel: FUEL,
            budget: ReadBudget::FULL,
            violated: false,
            has_undeclared: false,
        }
    }

    /// Gives the way to the cut. Other children are skipped, unless they can rule out a branch.
    pub(crate) fn focus(&mut self, path_to_cut: impl Iterator<Item = usize>) {
        self.path_to_cut = path_to_cut.collect();
    }

    pub(crate) fn names(&self) -> Names {
        self.guide.tables().names.clone()
    }

    /// How well the input so far obeys the schema: 0 not, 1 with undeclared members, 2 fully.
    pub(crate) fn fit(&self) -> u8 {
        if self.violated { 0 } else { 2 - u8::from(self.has_undeclared) }
    }

    /// The branches for the child at `step` of the innermost container.
    pub(super) fn branches_at(&mut self, step: ChildKey) -> Branches {
        let Some(level) = self.levels.last() else {
            return Branches::of(
                self.guide.nodes[self.root].iter().map(|atoms| (atoms.clone(), Vec::new())),
            );
        };
        let parents = || level.branches.0.iter().enumerate().filter(|(_, parent)| parent.alive);
        self.fuel += FUEL_PER_VALUE;
        // Most schemas have no unions, and then there is nothing to merge or to link.
        if let [Alternative { atoms, .. }] = &level.branches.0[..]
            && let [atom] = atoms[..]
            && !self.guide.atoms[atom].opaque
            && let Some(node) = self.guide.atoms[atom].child(step)
            && let [child] = &self.guide.nodes[node][..]
            && child.len() < FUEL_PER_VALUE
        {
            self.fuel -= child.len() + 1;
            return Branches::of([(child.clone(), Vec::new())]);
        }
        let mut links = Vec::new();
        for (at, parent) in parents() {
            if links.len() > MAX_BRANCHES || self.fuel < MAX_BRANCHES {
                return Branches::of([(vec![OPAQUE], parents().map(|(at, _)| at).collect())]);
            }
            for child in self.guide.children(&parent.atoms, step) {
                self.fuel = self.fuel.saturating_sub(child.len() + parent.atoms.len());
                links.push((child, at));
            }
        }
        sort(&mut links);
        let by_child = links.chunk_by(|(a, _), (b, _)| a == b);
        Branches::of(
            by_child.map(|same| (same[0].0.clone(), same.iter().map(|(_, at)| *at).collect())),
        )
    }

    /// Counts the start of a value, and gives its branches unless it is not followed.
    pub(super) fn begin(&mut self) -> Option<Branches> {
        if self.skipped > 0 {
            return None;
        }
        let depth = self.levels.len();
        let Some(level) = self.levels.last_mut() else {
            return Some(self.branches_at(ChildKey::Index(0)));
        };
        let step = match level.container {
            Container::Object => ChildKey::Name(level.key),
            Container::Array => {
                level.count += 1;
                ChildKey::Index(level.count - 1)
            }
        };
        let count = level.count;
        let settled = level.branches.alive().nth(1).is_none();
        if settled && self.path_to_cut.get(depth - 1).is_some_and(|focus| focus + 1 != count) {
            return None;
        }
        if level.container == Container::Array {
            let guide = &self.guide;
            let room =
                |_, one: &Alternative| guide.all(&one.atoms).all(|atom| count <= atom.elements.max);
            self.violated |= !level.branches.narrow(room);
        }
        Some(self.branches_at(step))
    }

    /// Ends a value: its container keeps the branches that lead to one that `passes`.
    pub(super) fn settle(
        &mut self,
        branches: &Branches,
        passes: impl Fn(&Guide, &Alternative) -> bool,
    ) {
        let mut survivors = branches.alive().filter(|one| passes(&self.guide, one));
        self.violated |= !match self.levels.last_mut() {
            Some(level) if level.branches.0.len() > 1 => {
                let mut parents = BTreeSet::<usize>::new();
                parents.extend(survivors.flat_map(|one| &one.parents));
                level.branches.narrow(|at, _| parents.contains(&at))
            }
            _ => survivors.next().is_some(),
        };
    }

    fn scalar(&mut self, branches: Option<Branches>, scalar: Scalar<'_>) {
        if let Some(branches) = branches {
            self.settle(&branches, |guide, one| {
                guide.all(&one.atoms).all(|atom| atom.admits(scalar))
            });
        }
    }

    /// Leaves a container that the input did not close, so nothing is known to be absent from it.
    pub(super) fn leave(&mut self) {
        if self.skipped > 0 {
            self.skipped -= 1;
        } else if let Some(level) = self.levels.pop() {
            self.settle(&level.branches, |_, _| true);
        }
    }

    /// Takes the next member's key. One that the schema never mentions has no `name`.
    pub(super) fn member(&mut self, name: Option<NameId>) {
        let (0, Some(level)) = (self.skipped, self.levels.last_mut()) else { return };
        let guide = &self.guide;
        level.key = name;
        level.seen.extend(name);
        level.count += 1;
        self.violated |= !level.branches.narrow(|_, one| guide.allows(&one.atoms, name));
        for one in level.branches.0.iter_mut().filter(|one| one.alive && !one.has_undeclared) {
            one.has_undeclared = !name.is_some_and(|name| guide.mentions(&one.atoms, name));
        }
        if let [root] = &self.levels[..] {
            self.has_undeclared = root.branches.alive().all(|one| one.has_undeclared);
        }
    }
}

impl Guide {
    /// Whether no keyword forbids a member of this name.
    pub(super) fn allows(&self, branch: &[usize], name: Option<NameId>) -> bool {
        let nodes = self.all(branch).map(|atom| atom.child(ChildKey::Name(name)));
        nodes.flatten().all(|node| !self.nodes[node].is_empty())
    }

    fn mentions(&self, branch: &[usize], name: NameId) -> bool {
        self.all(branch).any(|atom| {
            atom.property(name).is_some() || atom.mentioned.binary_search(&name).is_ok()
        })
    }

    /// The members that an object with those `seen` must have, in the order of `required`.
    pub(super) fn required(&self, branch: &[usize], seen: &BTreeSet<NameId>) -> Vec<NameId> {
        let mut needs: Vec<_> = self.all(branch).flat_map(|atom| &atom.dependent).collect();
        sort_by_key(&mut needs, |(name, _)| *name);
        let mut queue: Vec<_> =
            self.all(branch).flat_map(|atom| &atom.required).chain(seen).copied().collect();
        let (mut followed, mut at) = (BTreeSet::new(), 0);
        while let Some(&name) = queue.get(at) {
            let own = &needs[needs.partition_point(|(other, _)| *other < name)..];
            if own.first().is_some_and(|(other, _)| *other == name) && followed.insert(name) {
                for (_, more) in own.iter().take_while(|(other, _)| *other == name) {
                    queue.extend(more);
                }
            }
            at += 1;
        }
        let mut listed = seen.clone();
        queue.retain(|name| listed.insert(*name));
        queue
    }
}

impl Sink for Tracker {
    fn open(&mut self, container: Container) {
        let kind = match container {
            Container::Object => types::OBJECT,
            Container::Array => types::ARRAY,
        };
        if let Some(mut branches) = self.begin() {
            branches.0.retain(|one| self.guide.types(&one.atoms) & kind != 0);
            if branches.0.iter().any(|one| one.atoms.iter().any(|atom| *atom != OPAQUE)) {
                self.levels.push(OpenContainer {
                    container,
                    branches,
                    seen: BTreeSet::new(),
                    others: HashSet::new(),
                    count: 0,
                    key: None,
                });
                return;
            }
            self.settle(&branches, |_, _| true);
        }
        self.skipped += 1;
    }

    fn close(&mut self, container: Container) {
        if self.skipped > 0 {
            self.skipped -= 1;
        } else if let Some(level) = self.levels.pop() {
            self.settle(&level.branches, |guide, one| match container {
                Container::Array => {
                    guide.all(&one.atoms).all(|atom| atom.elements.contains(level.count))
                }
                // Duplicate keys count twice, so only too few members is certain.
                Container::Object => guide
                    .all(&one.atoms)
                    .all(|atom| level.count >= atom.members.min && atom.is_met_by(&level.seen)),
            });
        }
    }

    fn key(&mut self, body: &str) {
        if self.skipped == 0 {
            let key = unescape(body);
            let name = self.guide.name_ids.get(&*key).copied();
            if name.is_none()
                && self.guide.limits_members
                && let Some(level) = self.levels.last_mut()
            {
                level.others.insert(key.into_owned());
            }
            self.member(name);
        }
    }

    fn string_start(&mut self) {
        self.string = self.begin();
        self.text.clear();
        self.chars = 0;
    }

    fn text(&mut self, piece: &str) {
        if self.string.is_some() {
            let room = (self.guide.longest + 1).saturating_sub(self.text.len());
            self.text.extend(piece.chars().take(room));
            self.chars += piece.chars().count();
        }
    }

    fn string_end(&mut self) {
        let (branches, text) = (self.string.take(), std::mem::take(&mut self.text));
        self.scalar(branches, Scalar::String(&text, self.chars));
        self.text = text;
    }

    fn number(&mut self, text: &str) {
        if let Some(branches) = self.begin() {
            self.scalar(Some(branches), Scalar::Number(nearest_float(text)));
        }
    }

    fn literal(&mut self, literal: Literal) {
        let branches = self.begin();
        self.scalar(
            branches,
            match literal {
                Literal::True => Scalar::Bool(true),
                Literal::False => Scalar::Bool(false),
                Literal::Null => Scalar::Null,
            },
        );
    }
}
