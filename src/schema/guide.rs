//! The compiled form of a schema, which guides the completion of a cut value.
//!
//! An [`Atom`] holds the keywords of one schema object, and a [`Branch`] is a set of atoms that all
//! apply. Each subschema is a node: a [`Union`] of branches, of which a value must obey one. So
//! `{"type":"string","anyOf":[A,B]}` has the two branches `[string, A]` and `[string, B]`.
//!
//! A subschema that we do not interpret, such as `if` or one past a size limit, becomes the
//! [`OPAQUE`] atom. Any value passes it, and since it might declare more members, no object that
//! it applies to counts as complete.

use super::table::Tables;
use crate::sort::sort;
use serde_json::Value;
use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

pub(super) type AtomId = usize;
pub(super) type NodeId = usize;
pub(super) type NameId = usize;
/// Atoms that all apply, sorted.
pub(super) type Branch = Vec<AtomId>;
pub(super) type Union = Arc<[Branch]>;

/// The atom, and the node, of a subschema that is not interpreted.
pub(super) const OPAQUE: usize = 0;
/// The node of the schema `false`.
pub(super) const NEVER: NodeId = 1;

/// The most branches that are followed at one place, and the most atoms in one.
pub(super) const MAX_BRANCHES: usize = 512;

/// Sets of JSON types. A number is an `INTEGER` or a `FRACTION`.
pub(super) mod types {
    pub const NULL: u8 = 1;
    pub const BOOLEAN: u8 = 2;
    pub const INTEGER: u8 = 4;
    pub const FRACTION: u8 = 8;
    pub const STRING: u8 = 16;
    pub const ARRAY: u8 = 32;
    pub const OBJECT: u8 = 64;
    pub const NUMBER: u8 = INTEGER | FRACTION;
    pub const ANY: u8 = 127;
}

/// Formats whose whole values can have no continuation.
#[derive(Clone, Copy, Debug)]
pub(super) enum StringFormat {
    Date,
    DateTime,
    Uuid,
}

/// Inclusive bounds on a length or a count.
#[derive(Clone, Copy, Debug)]
pub(super) struct CountRange {
    pub(super) min: usize,
    pub(super) max: usize,
}

impl CountRange {
    pub(super) const ANY: Self = Self { min: 0, max: usize::MAX };

    pub(super) fn contains(self, count: usize) -> bool {
        (self.min..=self.max).contains(&count)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Atom {
    pub(super) types: u8,
    /// The only values allowed. Either all are scalars, in their [order](Scalar::order), or there is one.
    pub(super) values: Option<Vec<Value>>,
    pub(super) default: Option<Value>,
    /// Bounds on numbers, with exclusive ones taken as inclusive.
    pub(super) range: (f64, f64),
    /// Exact bounds on integers. The extremes stand for none.
    pub(super) integers: (i128, i128),
    pub(super) length: CountRange,
    pub(super) format: Option<StringFormat>,
    /// Sorted by name.
    pub(super) properties: Vec<(NameId, NodeId)>,
    /// Whether an object has no members but those of its branch, unless another atom invites them.
    pub(super) lists_members: bool,
    pub(super) additional: Option<NodeId>,
    pub(super) required: Vec<NameId>,
    /// Sorted by name.
    pub(super) dependent: Vec<(NameId, Vec<NameId>)>,
    /// The names in `required` and `dependent`, sorted.
    pub(super) mentioned: Vec<NameId>,
    pub(super) members: CountRange,
    pub(super) prefix: Vec<NodeId>,
    pub(super) items: Option<NodeId>,
    pub(super) elements: CountRange,
    /// It has a keyword that is not interpreted, and could declare members here or in any child.
    pub(super) opaque: bool,
}

impl Atom {
    pub(super) const ANY: Self = Self {
        types: types::ANY,
        values: None,
        default: None,
        range: (f64::NEG_INFINITY, f64::INFINITY),
        integers: (i128::MIN, i128::MAX),
        length: CountRange::ANY,
        format: None,
        properties: Vec::new(),
        lists_members: false,
        additional: None,
        required: Vec::new(),
        dependent: Vec::new(),
        mentioned: Vec::new(),
        members: CountRange::ANY,
        prefix: Vec::new(),
        items: None,
        elements: CountRange::ANY,
        opaque: false,
    };

    pub(super) fn property(&self, name: NameId) -> Option<NodeId> {
        let at = self.properties.binary_search_by_key(&name, |(name, _)| *name).ok()?;
        Some(self.properties[at].1)
    }

    /// The schema that this atom puts on a child, if any.
    pub(super) fn child(&self, step: ChildKey) -> Option<NodeId> {
        match step {
            ChildKey::Name(name) => name.and_then(|name| self.property(name)).or(self.additional),
            ChildKey::Index(index) => self.prefix.get(index).copied().or(self.items),
        }
    }

    /// Every member name that the atom mentions.
    pub(super) fn names(&self) -> impl Iterator<Item = NameId> {
        let dependent = self.dependent.iter().flat_map(|(name, more)| more.iter().chain([name]));
        self.properties.iter().map(|(name, _)| name).chain(&self.required).chain(dependent).copied()
    }

    pub(super) fn admits(&self, scalar: Scalar<'_>) -> bool {
        let order = |value: &Value| match (value, scalar) {
            (Value::String(listed), Scalar::String(given, _)) => listed.as_str().cmp(given),
            (Value::Number(listed), Scalar::Number(given))
                if listed.as_f64().is_some_and(|listed| near(given, listed)) =>
            {
                Ordering::Equal
            }
            _ => Scalar::of(value).map_or(Ordering::Greater, |listed| listed.order(scalar)),
        };
        self.bounds(scalar)
            && self.values.as_ref().is_none_or(|values| values.binary_search_by(order).is_ok())
    }

    /// Whether an object with the members `seen` lacks none that this atom requires.
    pub(super) fn is_met_by(&self, seen: &BTreeSet<NameId>) -> bool {
        let needs = |name: &NameId| {
            let from = self.dependent.partition_point(|(other, _)| other < name);
            let to = self.dependent.partition_point(|(other, _)| other <= name);
            self.dependent[from..to].iter().flat_map(|(_, more)| more)
        };
        self.required.iter().chain(seen.iter().flat_map(needs)).all(|name| seen.contains(name))
    }

    /// Whether the scalar passes every keyword but `enum` and `const`.
    pub(super) fn bounds(&self, scalar: Scalar<'_>) -> bool {
        match scalar {
            Scalar::Null => self.types & types::NULL != 0,
            Scalar::Bool(_) => self.types & types::BOOLEAN != 0,
            Scalar::String(_, chars) => {
                self.types & types::STRING != 0 && self.length.contains(chars)
            }
            Scalar::Number(number) => {
                let (min, max) = self.range;
                let kind = if number.fract().abs() > 0.0 { types::FRACTION } else { types::NUMBER };
                let exact = number.fract() == 0.0 && number.abs() < EXACT;
                self.types & kind != 0
                    && (number >= min || near(number, min))
                    && (number <= max || near(number, max))
                    && (!exact || (self.integers.0..=self.integers.1).contains(&(number as i128)))
            }
        }
    }
}

/// Every integer below this is exactly an `f64`.
pub(super) const EXACT: f64 = (1u64 << 53) as f64;

/// Parsers may round a decimal differently, which must not rule a branch out.
fn near(a: f64, b: f64) -> bool {
    a == b || a.is_finite() && (a - b).abs() <= a.abs() * 4.0 * f64::EPSILON
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Scalar<'a> {
    Null,
    Bool(bool),
    Number(f64),
    /// The text, or enough of it to differ from every listed value, and its length in characters.
    String(&'a str, usize),
}

impl<'a> Scalar<'a> {
    pub(super) fn of(value: &'a Value) -> Option<Self> {
        match value {
            Value::Null => Some(Self::Null),
            Value::Bool(value) => Some(Self::Bool(*value)),
            Value::Number(number) => number.as_f64().map(Self::Number),
            Value::String(text) => Some(Self::String(text, text.chars().count())),
            Value::Array(_) | Value::Object(_) => None,
        }
    }

    pub(super) fn order(self, other: Self) -> Ordering {
        let rank = |scalar| match scalar {
            Self::Null => 0,
            Self::Bool(value) => 1 + u8::from(value),
            Self::Number(_) => 3,
            Self::String(..) => 4,
        };
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.total_cmp(&b),
            (Self::String(a, _), Self::String(b, _)) => a.cmp(b),
            _ => rank(self).cmp(&rank(other)),
        }
    }
}

/// Picks one child of a container. A member name that the schema never mentions has no id.
#[derive(Clone, Copy, Debug)]
pub(super) enum ChildKey {
    Name(Option<NameId>),
    Index(usize),
}

#[derive(Debug)]
pub(super) struct Guide {
    pub(super) atoms: Vec<Atom>,
    pub(super) nodes: Vec<Union>,
    pub(super) names: Vec<String>,
    pub(super) name_ids: HashMap<String, NameId>,
    pub(super) root: NodeId,
    /// The root inside each layout of a call's envelope, in the order of `add_envelopes`.
    pub(super) envelopes: Vec<NodeId>,
    /// The length in bytes of the longest listed string.
    pub(super) longest: usize,
    /// Some atom has `maxProperties`.
    pub(super) limits_members: bool,
    /// Made at the first cut, so that a schema that never meets one costs no more memory.
    pub(super) tables: OnceLock<Tables>,
}

impl Guide {
    pub(super) fn all<'a>(
        &'a self,
        branch: &'a [AtomId],
    ) -> impl Iterator<Item = &'a Atom> + Clone {
        branch.iter().map(|atom| &self.atoms[*atom])
    }

    pub(super) fn types(&self, branch: &[AtomId]) -> u8 {
        self.all(branch).fold(types::ANY, |types, atom| types & atom.types)
    }

    /// The branches that a child must obey one of, given that its parent obeys `branch`.
    pub(super) fn children(&self, branch: &[AtomId], step: ChildKey) -> Vec<Branch> {
        let opaque = self.all(branch).any(|atom| atom.opaque).then_some(OPAQUE);
        let nodes = self.all(branch).filter_map(|atom| atom.child(step)).chain(opaque);
        nodes.fold(vec![Branch::new()], |sofar, node| both(&sofar, &self.nodes[node]))
    }
}

/// The branches of "`left` and `right`". Where there would be too many, `right` is not followed.
pub(super) fn both(left: &[Branch], right: &[Branch]) -> Vec<Branch> {
    let widest = |branches: &[Branch]| branches.iter().map(Vec::len).max().unwrap_or(0);
    let too_many =
        left.len() * right.len() > MAX_BRANCHES || widest(left) + widest(right) > MAX_BRANCHES;
    let opaque = [vec![OPAQUE]];
    let right = if too_many { &opaque } else { right };
    let pairs = left.iter().flat_map(|a| right.iter().map(move |b| [&a[..], &b[..]].concat()));
    let sorted = |mut branch: Branch| {
        sort(&mut branch);
        branch.dedup();
        branch
    };
    pairs.map(sorted).collect()
}
