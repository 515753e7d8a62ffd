//! The fast path for a cut: the [`Tracker`]'s answers for a container, worked out once.
//!
//! Most containers have one branch, and then what they lack depends only on which members were
//! seen. A [`Table`] gives each declared member a bit, so following a value is a lookup for each
//! key of the open objects, with no allocation. Where a container needs more than that, such as a
//! union of objects or `dependentRequired`, it has no table and the tracker takes the whole cut.

use super::budget::ReadBudget;
use super::guidance::{Absent, Guidance};
use super::guide::{Atom, ChildKey, Guide, NameId, NodeId, OPAQUE};
use super::names::{Name, NameSpan, Names};
use super::{EnvelopeKey, Finish, Prefix, Schema, Tracker};
use crate::json::{after_comma, quoted_len, unescape};
use crate::parse::{Container, Frame, Sink};
use std::sync::{Arc, OnceLock};

/// The deepest cut that is followed with tables.
const MAX_DEPTH: usize = 6;

/// A guide's tables, each made when a cut is first inside its container.
///
/// With many tools in use, cache misses cost more than the work. So a typical cut reads only this,
/// the members of the root's table, and the names.
#[derive(Debug)]
pub(super) struct Tables {
    pub(super) names: Names,
    /// The guide's root, and its table as an object.
    root: (NodeId, OnceLock<Option<Table>>),
    /// For each node, its table as an object and as an array.
    nodes: Box<[[LazyTable; 2]]>,
    spans: Box<[NameSpan]>,
}

/// Holds `None` where the container is too complex for a table.
type LazyTable = OnceLock<Option<Box<Table>>>;

#[derive(Debug)]
struct Table {
    /// In the order of [`Guidance::finish_container`]. At most 64.
    members: Vec<TableMember>,
    /// The schema of any other member, or of an element.
    other: ChildSchema,
    /// Whether it can have no other member.
    is_closed: bool,
}

#[derive(Debug)]
struct TableMember {
    name: NameSpan,
    schema: ChildSchema,
    sole_value: Option<Box<str>>,
    is_required: bool,
    is_envelope_key: bool,
}

#[derive(Clone, Copy, Debug)]
struct ChildSchema {
    node: NodeId,
    /// See [`Guide::can_force`].
    can_force: bool,
}

/// The table of a container that the schema says nothing about.
static UNKNOWN: Table = Table::unknown();

impl Guide {
    #[inline]
    pub(super) fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| {
            let (names, spans) = Names::join(&self.names);
            let nodes = self.nodes.iter().map(|_| Default::default()).collect();
            Tables { names, root: (self.root, OnceLock::new()), nodes, spans }
        })
    }
}

impl Tables {
    pub(super) fn name(&self, id: NameId) -> Name<'_> {
        self.names.get(self.spans[id])
    }

    #[inline(always)]
    fn get(&self, guide: &Arc<Guide>, node: NodeId, container: Container) -> Option<&Table> {
        let make = || Table::new(guide, node, container);
        if node == self.root.0 && container == Container::Object {
            return self.root.1.get_or_init(make).as_ref();
        }
        let table = &self.nodes[node][usize::from(container == Container::Array)];
        table.get_or_init(|| make().map(Box::new)).as_deref()
    }
}

impl Table {
    const fn unknown() -> Self {
        let other = ChildSchema { node: OPAQUE, can_force: false };
        Self { members: Vec::new(), other, is_closed: false }
    }

    /// Asks a tracker about an empty container, unless its answers would change with more than the
    /// set of members seen.
    #[cold]
    fn new(guide: &Arc<Guide>, node: NodeId, container: Container) -> Option<Self> {
        let mut tracker = Tracker::new(Arc::clone(guide), node);
        // A share of the budget, so that the tracker could have afforded any cut that tables answer.
        tracker.budget = ReadBudget::share(4 * MAX_DEPTH);
        tracker.open(container);
        let Some(level) = tracker.level() else { return Some(Self::unknown()) };
        let branch = level.branches.only()?.to_vec();
        let is_static = |atom: &Atom| {
            let counts =
                atom.members.min > 0 || atom.members.max.min(atom.elements.max) < usize::MAX;
            !(atom.opaque || counts) && atom.dependent.is_empty() && atom.prefix.is_empty()
        };
        let allows = |name| guide.allows(&branch, Some(name));
        if !guide.all(&branch).all(|atom| is_static(atom) && atom.names().all(allows)) {
            return None;
        }
        let mut finished = tracker.clone();
        let mut child = |key| {
            let branches = tracker.branches_at(key);
            let mut nodes = guide.all(&branch).filter_map(|atom| atom.child(key));
            let node = nodes.next().unwrap_or(OPAQUE);
            let is_simple =
                nodes.next().is_none() && tracker.budget.covers_values(guide, &branches);
            is_simple.then(|| ChildSchema { node, can_force: guide.can_force(node) })
        };
        let other = child(match container {
            Container::Object => ChildKey::Name(None),
            Container::Array => ChildKey::Index(0),
        })?;
        let mut members = Vec::new();
        let is_closed = finished.finish_container(false, |absent| {
            let key = ChildKey::Name(guide.name_ids.get(absent.name.text).copied());
            members.push(child(key).map(|schema| TableMember {
                name: absent.name.span,
                schema,
                sole_value: absent.sole_value.map(Box::from),
                is_required: absent.is_required,
                is_envelope_key: EnvelopeKey::of(absent.name.text).is_some(),
            }));
        });
        let members: Vec<_> = members.into_iter().collect::<Option<_>>()?;
        let fits = members.len() <= u64::BITS as usize && !finished.budget.is_spent();
        fits.then_some(Self { members, other, is_closed })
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

    /// Marks the key that starts `json` as seen. Gives its length, and its member if it is declared.
    #[inline(always)]
    fn see(&mut self, names: &Names, json: &str) -> Option<(usize, Option<&'g TableMember>)> {
        for (index, member) in self.table.members.iter().enumerate() {
            if let Some(len) = names.quoted_len(member.name, json.as_bytes()) {
                self.absent &= !(1 << index);
                return Some((len, Some(member)));
            }
        }
        self.see_decoded(names, json)
    }

    #[cold]
    fn see_decoded(
        &mut self,
        names: &Names,
        json: &str,
    ) -> Option<(usize, Option<&'g TableMember>)> {
        let (len, members) = (quoted_len(json)?, &self.table.members);
        let key = unescape(&json[1..len - 1]);
        let found = members.iter().position(|member| names.get(member.name).text == key);
        self.absent &= !found.map_or(0, |index| 1 << index);
        self.is_closed &= found.is_some();
        Some((len, found.map(|index| &members[index])))
    }

    /// The members that have not been seen, each with its bit.
    #[inline(always)]
    fn absent(self) -> impl Iterator<Item = (u64, &'g TableMember)> {
        let mut bits = self.absent;
        std::iter::from_fn(move || {
            let member = self.table.members.get(bits.trailing_zeros() as usize)?;
            let bit = bits & bits.wrapping_neg();
            bits ^= bit;
            Some((bit, member))
        })
    }
}

/// Gives the same [`Guidance`] as a [`Tracker`], but knows no defaults and takes no choice.
pub(crate) struct TableTracker<'g> {
    guide: &'g Arc<Guide>,
    tables: &'g Tables,
    open: [OpenTable<'g>; MAX_DEPTH],
    depth: usize,
    /// The schema of the value at the cut.
    child: ChildSchema,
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
            Some(tool) => (tool.guide(), tool.guide().tables().root.0),
            None => schema.root_for(json)?,
        };
        let (tables, open) = (guide.tables(), [OpenTable::new(&UNKNOWN); MAX_DEPTH]);
        let (depth, child) = (stack.len(), UNKNOWN.other);
        let mut tracker = Self { guide, tables, open, depth, child, may_be_envelope: false };
        let mut is_followed = tracker.follow(root, &json[..whole], stack).is_some();
        if tracker.may_be_envelope && schema.name().is_some() {
            let (_, envelope) = schema.root_for(json)?;
            if envelope != root {
                is_followed = tracker.follow(envelope, &json[..whole], stack).is_some();
            }
        }
        is_followed.then(|| then(&mut tracker))
    }

    /// Reads the keys of each open object, and steps over all values but those that lead to the cut.
    fn follow(&mut self, root: NodeId, json: &str, stack: &[Frame]) -> Option<()> {
        let (mut node, mut rest) = (root, json);
        for (depth, (frame, open)) in stack.iter().zip(&mut self.open).enumerate() {
            *open = OpenTable::new(self.tables.get(self.guide, node, frame.container)?);
            self.child = open.table.other;
            let is_object = |frame: &Frame| frame.container == Container::Object;
            if is_object(frame) {
                for index in 0..=frame.index {
                    // The parser knows where the last key is. If it has not begun, that gives the
                    // key before it again, or no key.
                    rest = match index {
                        _ if index == frame.index => json.get(frame.key..).unwrap_or_default(),
                        0 => after_opener(rest)?.trim_ascii_start(),
                        _ => after_comma(rest)?.trim_ascii_start(),
                    };
                    if rest.starts_with('"') {
                        let (len, member) = open.see(&self.tables.names, rest)?;
                        self.child = member.map_or(open.table.other, |member| member.schema);
                        self.may_be_envelope |=
                            depth == 0 && member.is_none_or(|member| member.is_envelope_key);
                        rest = rest.get(len..)?;
                    }
                }
            } else if stack[depth..].iter().any(is_object) {
                rest =
                    (0..frame.index).try_fold(after_opener(rest)?, |rest, _| after_comma(rest))?;
            }
            node = self.child.node;
        }
        Some(())
    }

    #[inline]
    pub(crate) fn names(&self) -> Names {
        self.tables.names.clone()
    }
}

/// The inside of the container that is the next value in `json`.
#[inline]
fn after_opener(json: &str) -> Option<&str> {
    json.get(json.bytes().position(|byte| matches!(byte, b'{' | b'['))? + 1..)
}

impl Guidance for TableTracker<'_> {
    #[inline(always)]
    fn reads_string(&self) -> bool {
        self.child.can_force
    }

    #[inline(always)]
    fn cut_value(&mut self, start: Prefix<'_>, _: Option<usize>) -> Vec<Finish> {
        if !self.child.can_force && !matches!(start, Prefix::Number("0" | "-0")) {
            return Vec::new();
        }
        self.guide.finishes(self.guide.nodes[self.child.node].iter().map(Vec::as_slice), start)
    }

    #[inline(always)]
    fn cut_key(&mut self, start: Prefix<'_>, _: &mut Option<usize>) -> Result<Name<'_>, usize> {
        let (open, names) = (&mut self.open[self.depth - 1], &self.tables.names);
        let mut fitting =
            open.absent().filter(|(_, member)| start.leads_to(names.get(member.name).text));
        match (fitting.next(), fitting.count()) {
            (Some((bit, member)), 0) if open.is_closed => {
                (open.absent, self.child) = (open.absent ^ bit, member.schema);
                Ok(names.get(member.name))
            }
            (first, others) => Err(usize::from(first.is_some()) + others),
        }
    }

    #[inline(always)]
    fn finish_container(&mut self, _: bool, mut visit: impl FnMut(Absent<'_>)) -> bool {
        self.depth -= 1;
        let open = self.open[self.depth];
        for (_, member) in open.absent() {
            visit(Absent {
                name: self.tables.names.get(member.name),
                is_required: member.is_required,
                sole_value: member.sole_value.as_deref(),
                default: None,
            });
        }
        open.is_closed
    }
}
