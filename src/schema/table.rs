//! The fast path for a cut: the [`Tracker`]'s answers for a container, worked out once.
//!
//! Most containers have one branch, and then what they lack depends only on which members were
//! seen. A [`Table`] gives each declared member a bit, so following a value is a lookup for each
//! key of the open objects, with no allocation. Where a container needs more than that, such as a
//! union of objects or `dependentRequired`, it has no table and the tracker takes the whole cut.

use super::budget::ReadBudget;
use super::guidance::{Absent, Guidance};
use super::guide::{Atom, ChildKey, Guide, NameId, NodeId, OPAQUE};
use super::names::{Name, NameSpan, Names, SmallSpan};
use super::tool::Tool;
use super::{Candidates, Endings, EnvelopeKey, Prefix, Schema, Tracker};
use crate::json::{after_comma, quoted_len, unescape};
use crate::parse::{Container, Frame, Sink};
use std::sync::{Arc, OnceLock};

/// The deepest cut that is followed with tables.
const MAX_DEPTH: usize = 6;

/// A guide's tables, each made when a cut is first inside its container.
#[derive(Debug)]
pub(super) struct Tables {
    pub(super) names: Names,
    nodes: Box<[NodeTables]>,
    spans: Box<[NameSpan]>,
}

/// A tool's own copy of what a typical cut reads.
///
/// With many tools in use, cache misses cost more than the work. With this, such a cut follows only
/// two pointers: to the tool, and from there to the members and the names.
pub(super) struct RootTable {
    names: Names,
    /// The table of the guide's root, as an object.
    table: Option<Table>,
}

/// Each holds `None` where the node is too complex for it.
#[derive(Debug, Default)]
struct NodeTables {
    /// As an object and as an array.
    containers: [OnceLock<Option<Box<Table>>>; 2],
    /// Every value that it allows.
    values: OnceLock<Option<Candidates>>,
}

#[derive(Clone, Debug)]
struct Table {
    /// In the order of [`Guidance::finish_container`]. At most 64.
    members: Arc<[TableMember]>,
    /// For each of them its [`Absent::sole_value`], if any of them has one.
    sole_values: Option<Arc<[Option<Box<str>>]>>,
    /// The schema of any other member, or of an element.
    other: ChildSchema,
    /// Whether it can have no other member.
    is_closed: bool,
}

#[derive(Debug)]
struct TableMember {
    name: SmallSpan,
    schema: ChildSchema,
    is_required: bool,
    /// It has a key of an envelope's, and is not among the `properties`.
    is_envelope_key: bool,
}

#[derive(Clone, Copy, Debug)]
struct ChildSchema {
    node: u32,
    /// See [`Guide::can_force`].
    can_force: bool,
}

/// The schema of a value that the guide says nothing about.
const UNKNOWN: ChildSchema = ChildSchema { node: OPAQUE as u32, can_force: false };

impl Tool {
    #[inline(always)]
    fn root_table(&self) -> &RootTable {
        self.root.get_or_init(|| {
            let (guide, tables) = (self.guide(), self.guide().tables());
            let table = tables.get(guide, guide.root, Container::Object).cloned();
            RootTable { names: tables.names.clone(), table }
        })
    }
}

impl Guide {
    #[inline]
    pub(super) fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| {
            let (names, spans) = Names::join(&self.names);
            let nodes = self.nodes.iter().map(|_| Default::default()).collect();
            Tables { names, nodes, spans }
        })
    }
}

impl Tables {
    pub(super) fn name(&self, id: NameId) -> Name<'_> {
        self.names.get(self.spans[id])
    }

    #[inline(never)]
    fn get(&self, guide: &Arc<Guide>, node: NodeId, container: Container) -> Option<&Table> {
        let make = || Table::new(guide, node, container);
        let table = &self.nodes[node].containers[usize::from(container == Container::Array)];
        table.get_or_init(|| make().map(Box::new)).as_deref()
    }

    #[inline(never)]
    fn endings(&self, guide: &Guide, node: NodeId, start: Prefix<'_>) -> Endings<'_> {
        let finishes = |start| guide.finishes(guide.nodes[node].iter().map(Vec::as_slice), start);
        let all = || Candidates::of_all(&finishes(Prefix::Nothing));
        match self.nodes[node].values.get_or_init(all) {
            // A number has many spellings.
            Some(values) if !matches!(start, Prefix::Number(_)) => values.endings(start),
            _ => Endings::of(finishes(start), start),
        }
    }
}

impl Table {
    /// Asks a tracker about an empty container, unless its answers would change with more than the
    /// set of members seen.
    #[cold]
    fn new(guide: &Arc<Guide>, node: NodeId, container: Container) -> Option<Self> {
        let mut tracker = Tracker::new(Arc::clone(guide), node);
        // A share of the budget, so that the tracker could have afforded any cut that tables answer.
        tracker.budget = ReadBudget::share(4 * MAX_DEPTH);
        tracker.open(container);
        let Some(level) = tracker.level() else {
            return Some(Self {
                members: Arc::default(),
                sole_values: None,
                other: UNKNOWN,
                is_closed: false,
            });
        };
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
            let node_id = node.try_into().ok().filter(|_| is_simple)?;
            Some(ChildSchema { node: node_id, can_force: guide.can_force(node) })
        };
        let other = child(match container {
            Container::Object => ChildKey::Name(None),
            Container::Array => ChildKey::Index(0),
        })?;
        let (mut members, mut sole_values) = (Vec::new(), Vec::new());
        let is_closed = finished.finish_container(false, |absent| {
            let id = guide.name_ids.get(absent.name.text).copied();
            let declares = |atom: &Atom| id.and_then(|id| atom.property(id)).is_some();
            sole_values.push(absent.sole_value.map(Box::from));
            let parts = child(ChildKey::Name(id)).zip(absent.name.span.small());
            members.push(parts.map(|(schema, name)| TableMember {
                name,
                schema,
                is_required: absent.is_required,
                is_envelope_key: EnvelopeKey::of(absent.name.text).is_some()
                    && !guide.all(&branch).any(declares),
            }));
        });
        let members: Vec<_> = members.into_iter().collect::<Option<_>>()?;
        let fits = members.len() <= u64::BITS as usize && !finished.budget.is_spent();
        let sole_values = sole_values.iter().any(Option::is_some).then(|| sole_values.into());
        fits.then_some(Self { members: members.into(), sole_values, other, is_closed })
    }
}

/// A container that is open at the cut.
#[derive(Clone, Copy)]
struct OpenTable<'g> {
    members: &'g [TableMember],
    sole_values: &'g [Option<Box<str>>],
    /// A bit for each of the table's members that has not been seen.
    absent: u64,
    /// The table is closed, and no other member has been seen.
    is_closed: bool,
}

impl<'g> OpenTable<'g> {
    const NONE: Self = Self { members: &[], sole_values: &[], absent: 0, is_closed: false };

    #[inline]
    fn new(table: &'g Table) -> Self {
        let absent = !u64::MAX.unbounded_shl(table.members.len() as u32);
        let sole_values = table.sole_values.as_deref().unwrap_or_default();
        Self { members: &table.members, sole_values, absent, is_closed: table.is_closed }
    }

    /// Marks the key that starts `json` as seen. Gives its length, and its member if it is declared.
    #[inline(always)]
    fn see(&mut self, names: &Names, json: &str) -> Option<(usize, Option<&'g TableMember>)> {
        for (index, member) in self.members.iter().enumerate() {
            if let Some(len) = names.quoted_len(member.name.full(), json.as_bytes()) {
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
        let (len, members) = (quoted_len(json)?, self.members);
        let key = unescape(&json[1..len - 1]);
        let found = members.iter().position(|member| names.get(member.name.full()).text == key);
        self.absent &= !found.map_or(0, |index| 1 << index);
        self.is_closed &= found.is_some();
        Some((len, found.map(|index| &members[index])))
    }

    /// The members that have not been seen, each with its index.
    #[inline(always)]
    fn absent(self) -> impl Iterator<Item = (usize, &'g TableMember)> {
        let mut bits = self.absent;
        std::iter::from_fn(move || {
            let index = std::num::NonZero::new(bits)?.trailing_zeros() as usize;
            bits &= bits - 1;
            Some((index, self.members.get(index)?))
        })
    }
}

/// Gives the same [`Guidance`] as a [`Tracker`], but knows no defaults and takes no choice.
pub(crate) struct TableTracker<'g> {
    guide: &'g Arc<Guide>,
    names: &'g Names,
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
        let (open, depth) = ([OpenTable::NONE; MAX_DEPTH], stack.len());
        let (first, may_be_envelope) = (stack[0].container, false);
        // A single tool's text is nearly always bare arguments, which saves a search for an envelope.
        let bare = schema.single().filter(|_| first == Container::Object).and_then(|tool| {
            let RootTable { names, table } = tool.root_table();
            Some((tool.guide(), names, table.as_ref()?))
        });
        let search = || {
            let (guide, root) = schema.root_for(json)?;
            Some((guide, &guide.tables().names, guide.tables().get(guide, root, first)?))
        };
        let (guide, names, table) = bare.or_else(search)?;
        let mut tracker = Self { guide, names, open, depth, child: UNKNOWN, may_be_envelope };
        let mut is_followed = tracker.follow(table, &json[..whole], stack);
        if tracker.may_be_envelope && bare.is_some() && schema.name().is_some() {
            is_followed = tracker.follow(search()?.2, &json[..whole], stack);
        }
        is_followed.map(|()| then(&mut tracker))
    }

    /// Reads the keys of each open object, and steps over all values but those that lead to the cut.
    fn follow(&mut self, mut table: &'g Table, json: &str, stack: &[Frame]) -> Option<()> {
        let mut rest = json;
        for (depth, (frame, open)) in stack.iter().zip(&mut self.open).enumerate() {
            if depth > 0 {
                table = self.guide.tables().get(
                    self.guide,
                    self.child.node as NodeId,
                    frame.container,
                )?;
            }
            (*open, self.child) = (OpenTable::new(table), table.other);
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
                        let (len, member) = open.see(self.names, rest)?;
                        self.child = member.map_or(table.other, |member| member.schema);
                        self.may_be_envelope |=
                            depth == 0 && member.is_none_or(|member| member.is_envelope_key);
                        rest = rest.get(len..)?;
                    }
                }
            } else if stack[depth..].iter().any(is_object) {
                rest =
                    (0..frame.index).try_fold(after_opener(rest)?, |rest, _| after_comma(rest))?;
            }
        }
        Some(())
    }

    #[inline]
    pub(crate) fn names(&self) -> Names {
        self.names.clone()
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
    fn cut_value(&mut self, start: Prefix<'_>, _: Option<usize>) -> Endings<'_> {
        if !self.child.can_force && !matches!(start, Prefix::Number("0" | "-0")) {
            return Endings::Unlisted;
        }
        self.guide.tables().endings(self.guide, self.child.node as NodeId, start)
    }

    #[inline(always)]
    fn cut_key(&mut self, start: Prefix<'_>, _: &mut Option<usize>) -> Result<Name<'_>, usize> {
        let (open, names) = (&mut self.open[self.depth - 1], self.names);
        let mut fitting =
            open.absent().filter(|(_, member)| start.leads_to(names.get(member.name.full()).text));
        match (fitting.next(), fitting.count()) {
            (Some((index, member)), 0) if open.is_closed => {
                (open.absent, self.child) = (open.absent ^ 1 << index, member.schema);
                Ok(names.get(member.name.full()))
            }
            (first, others) => Err(usize::from(first.is_some()) + others),
        }
    }

    #[inline(always)]
    fn finish_container(&mut self, _: bool, mut visit: impl FnMut(Absent<'_>)) -> bool {
        self.depth -= 1;
        let open = self.open[self.depth];
        for (index, member) in open.absent() {
            visit(Absent {
                name: self.names.get(member.name.full()),
                is_required: member.is_required,
                sole_value: open.sole_values.get(index).and_then(Option::as_deref),
                default: None,
            });
        }
        open.is_closed
    }
}
