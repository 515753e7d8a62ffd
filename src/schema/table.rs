//! The fast path for a cut: the [`Tracker`]'s answers for a container, worked out once.
//!
//! Most containers have one branch, and then what they lack depends only on which members were
//! seen. A [`Table`] gives each declared member a bit, so following a value is a lookup for each
//! key of the open objects, with no allocation. Where a container needs more than that, such as a
//! union of objects or `dependentRequired`, it has no table and the tracker takes the whole cut.

use super::budget::ReadBudget;
use super::guidance::{Absent, Guidance, Name, Names};
use super::guide::{Atom, ChildKey, Guide, NameId, NodeId, OPAQUE};
use super::{EnvelopeKey, Finish, Prefix, Schema, Tracker};
use crate::json::{after_comma, quoted_len, unescape};
use crate::parse::{Container, Frame, Sink};
use std::sync::{Arc, OnceLock};

/// The deepest cut that is followed with tables.
const MAX_DEPTH: usize = 6;

/// A node's tables as an object and as an array. Each is made when a cut is first inside one.
pub(super) type Tables = [OnceLock<Option<Box<Table>>>; 2];

#[derive(Debug)]
pub(super) struct Table {
    /// In the order of [`Guidance::finish_container`]. At most 64.
    members: Vec<TableMember>,
    /// The schema of any other member, or of an element.
    other: NodeId,
    /// Whether it can have no other member.
    is_closed: bool,
}

#[derive(Debug)]
struct TableMember {
    name: Box<str>,
    id: NameId,
    node: NodeId,
    sole_value: Option<Box<str>>,
    is_required: bool,
    is_envelope_key: bool,
}

/// The table of a container that the schema says nothing about.
static UNKNOWN: Table = Table { members: Vec::new(), other: OPAQUE, is_closed: false };

impl Table {
    /// Asks a tracker about an empty container, unless its answers would change with more than the
    /// set of members seen.
    #[cold]
    fn new(guide: &Arc<Guide>, node: NodeId, container: Container) -> Option<Box<Self>> {
        let mut tracker = Tracker::new(Arc::clone(guide), node);
        // A share of the budget, so that the tracker could have afforded any cut that tables answer.
        tracker.budget = ReadBudget::share(4 * MAX_DEPTH);
        tracker.open(container);
        let Some(level) = tracker.level() else {
            return Some(Box::new(Self { members: Vec::new(), other: OPAQUE, is_closed: false }));
        };
        let branch = level.branches.only()?.to_vec();
        let is_static = |atom: &Atom| {
            let counts = atom.members.min > 0 || atom.elements.max < usize::MAX;
            !(atom.opaque || counts) && atom.dependent.is_empty() && atom.prefix.is_empty()
        };
        let allows = |name| guide.allows(&branch, Some(name));
        if !guide.all(&branch).all(|atom| is_static(atom) && atom.names().all(allows)) {
            return None;
        }
        let child = |tracker: &mut Tracker, key| {
            let branches = tracker.branches_at(key);
            let mut nodes = guide.all(&branch).filter_map(|atom| atom.child(key));
            let node = nodes.next().unwrap_or(OPAQUE);
            (nodes.next().is_none() && tracker.budget.covers_values(guide, &branches))
                .then_some(node)
        };
        let (mut members, mut finished) = (Vec::new(), tracker.clone());
        let is_closed = finished.finish_container(false, |absent| {
            members.push(TableMember {
                name: absent.name.text.into(),
                id: absent.name.id,
                node: OPAQUE,
                sole_value: absent.sole_value.map(Box::from),
                is_required: absent.is_required,
                is_envelope_key: EnvelopeKey::of(absent.name.text).is_some(),
            });
        });
        if members.len() > u64::BITS as usize || finished.budget.is_spent() {
            return None;
        }
        for member in &mut members {
            member.node = child(&mut tracker, ChildKey::Name(Some(member.id)))?;
        }
        let other = match container {
            Container::Object => child(&mut tracker, ChildKey::Name(None))?,
            Container::Array => child(&mut tracker, ChildKey::Index(0))?,
        };
        Some(Box::new(Self { members, other, is_closed }))
    }

    #[inline]
    fn of(guide: &Arc<Guide>, node: NodeId, container: Container) -> Option<&Self> {
        let tables =
            guide.tables.get_or_init(|| guide.nodes.iter().map(|_| Tables::default()).collect());
        let table = &tables[node][usize::from(container == Container::Array)];
        table.get_or_init(|| Self::new(guide, node, container)).as_deref()
    }
}

/// A container that is open at the cut.
#[derive(Clone, Copy)]
struct OpenTable<'g> {
    table: &'g Table,
    /// A bit for each of the table's members that has not been seen.
    absent: u64,
    /// The table is closed, and no other member has been seen.
    is_closed: bool,
}

impl<'g> OpenTable<'g> {
    #[inline]
    fn new(table: &'g Table) -> Self {
        let absent = !u64::MAX.unbounded_shl(table.members.len() as u32);
        Self { table, absent, is_closed: table.is_closed }
    }

    /// Marks the member called `key` as seen, and gives it if it is declared.
    #[inline]
    fn see(&mut self, key: &str) -> Option<&'g TableMember> {
        let found = self.table.members.iter().position(|member| *member.name == *key);
        self.is_closed &= found.is_some();
        self.absent &= !(1 << found?);
        self.table.members.get(found?)
    }

    #[inline]
    fn absent(self) -> impl Iterator<Item = &'g TableMember> {
        let mut bits = self.absent;
        std::iter::from_fn(move || {
            let member = self.table.members.get(bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(member)
        })
    }
}

/// Gives the same [`Guidance`] as a [`Tracker`], but knows no defaults and takes no choice.
pub(crate) struct TableTracker<'g> {
    guide: &'g Arc<Guide>,
    open: [OpenTable<'g>; MAX_DEPTH],
    depth: usize,
    /// The schema of the value at the cut.
    child: NodeId,
    /// The root has a key that an envelope might have.
    may_be_envelope: bool,
}

impl<'g> TableTracker<'g> {
    /// Follows `json` to its cut, and calls `then` if each container on the way has a table.
    /// `stack` is the parser's at the cut, and `whole` is where the last whole token ends.
    #[inline]
    pub(crate) fn with<T>(
        schema: &'g Schema,
        (json, whole): (&str, usize),
        stack: &[Frame],
        then: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        if !(1..=MAX_DEPTH).contains(&stack.len()) {
            return None;
        }
        // A single tool's text is nearly always bare arguments, which saves a search for an envelope.
        let (guide, root) = match schema.single() {
            Some(tool) => (&tool.guide, tool.guide.root),
            None => schema.root_for(json)?,
        };
        let open = [OpenTable::new(&UNKNOWN); MAX_DEPTH];
        let mut tracker = Self { guide, open, depth: 0, child: root, may_be_envelope: false };
        let mut is_followed = tracker.follow(&json[..whole], stack).is_some();
        if tracker.may_be_envelope && schema.name().is_some() {
            let (_, envelope) = schema.root_for(json)?;
            if envelope != root {
                (tracker.depth, tracker.child) = (0, envelope);
                is_followed = tracker.follow(&json[..whole], stack).is_some();
            }
        }
        is_followed.then(|| then(&mut tracker))
    }

    /// Reads the keys of each open object, and steps over all values but those that lead to the cut.
    fn follow(&mut self, mut rest: &str, stack: &[Frame]) -> Option<()> {
        // No text after the innermost object has a key.
        let objects = stack.iter().rposition(|frame| frame.container == Container::Object);
        for (depth, frame) in stack.iter().enumerate() {
            let mut open = OpenTable::new(Table::of(self.guide, self.child, frame.container)?);
            self.child = open.table.other;
            if Some(depth) <= objects {
                let opener = rest.bytes().position(|byte| matches!(byte, b'{' | b'['))?;
                rest = &rest[opener + 1..];
                for index in 0..=frame.index {
                    if index > 0 {
                        rest = after_comma(rest)?;
                    }
                    rest = rest.trim_ascii_start();
                    if frame.container == Container::Object
                        && let Some(len) = quoted_len(rest)
                    {
                        let member = open.see(&unescape(&rest[1..len - 1]));
                        self.child = member.map_or(open.table.other, |member| member.node);
                        self.may_be_envelope |=
                            depth == 0 && member.is_none_or(|member| member.is_envelope_key);
                        rest = &rest[len..];
                    }
                }
            }
            *self.open.get_mut(depth)? = open;
        }
        self.depth = stack.len();
        Some(())
    }

    #[inline]
    pub(crate) fn names(&self) -> Names {
        Names(Arc::clone(self.guide))
    }
}

impl Guidance for TableTracker<'_> {
    #[inline]
    fn cut_value(&mut self, start: Prefix<'_>, _: Option<usize>) -> Vec<Finish> {
        self.guide.finishes(self.guide.nodes[self.child].iter().map(Vec::as_slice), start)
    }

    #[inline]
    fn cut_key(&mut self, start: Prefix<'_>, _: &mut Option<usize>) -> Result<Name<'_>, usize> {
        let open = &mut self.open[self.depth - 1];
        let mut fitting = open.absent().filter(|member| start.leads_to(&member.name));
        match (fitting.next(), fitting.count()) {
            (Some(member), 0) if open.is_closed => {
                open.see(&member.name);
                self.child = member.node;
                Ok(Name { id: member.id, text: &member.name })
            }
            (first, others) => Err(usize::from(first.is_some()) + others),
        }
    }

    #[inline]
    fn finish_container(&mut self, _: bool, mut visit: impl FnMut(Absent<'_>)) -> bool {
        self.depth -= 1;
        let open = self.open[self.depth];
        for member in open.absent() {
            visit(Absent {
                name: Name { id: member.id, text: &member.name },
                is_required: member.is_required,
                sole_value: member.sole_value.as_deref(),
                default: None,
            });
        }
        open.is_closed
    }
}
