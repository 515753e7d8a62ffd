//! Answers the planner's questions at a cut: which values and keys fit, and which members are absent.

use super::guidance::{Absent, Guidance};
use super::guide::{Atom, AtomId, ChildKey, Guide, NameId, NodeId, Scalar, StringFormat, types};
use super::listed::Endings;
use super::names::Name;
use super::track::{Alternative, Branches, OpenContainer, Tracker};
use crate::json::{Decimal, ToJson, begins_char, push_escaped};
use crate::parse::{Container, Sink};
use crate::scan::{Literal, starts_with};
use crate::sort::{sort, sort_by, sort_by_key};
use serde_json::Value;
use std::collections::BTreeSet;

/// What was received of the value or key at the cut.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Prefix<'a> {
    Nothing,
    /// The decoded text, and any unfinished escape or character after it.
    String(&'a str, &'a [u8]),
    Number(&'a str),
}

/// The keyword that allows only one ending, from the surest to the least sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ForcedBy {
    Listed,
    Format,
    MaxLength,
    Range,
}

/// One way to finish a value.
#[derive(Clone, Debug)]
pub(super) struct Finish {
    /// The whole value, as JSON.
    pub(super) json: String,
    /// What to add to the text that was received, if there was any.
    pub(super) rest: String,
    pub(super) force: ForcedBy,
}

/// What the innermost open container may still have had after the cut.
#[derive(Debug, Default)]
struct Remainder {
    /// Absent members that every branch requires.
    required: Vec<NameId>,
    /// Other absent members that some branch declares, by name.
    optional: Vec<NameId>,
    /// Whether nothing can follow but those members.
    closed: bool,
}

impl Prefix<'_> {
    /// Whether a key or string that starts so can be `text`.
    #[inline]
    pub(crate) fn leads_to(self, text: &str) -> bool {
        match self {
            Self::Nothing => true,
            Self::String(sofar, partial) => {
                let next = || text[sofar.len()..].chars().next();
                starts_with(text.as_bytes(), sofar.as_bytes())
                    && (partial.is_empty() || next().is_some_and(|next| begins_char(partial, next)))
            }
            Self::Number(_) => false,
        }
    }

    /// How to finish as `value`, if it starts so and `is_admitted`, which is the slower test.
    fn finish_as(self, value: &Value, is_admitted: impl Fn(&Value) -> bool) -> Option<Finish> {
        let rest = match (self, value) {
            (Self::Nothing, _) => String::new(),
            (Self::String(sofar, _), Value::String(text)) if self.leads_to(text) => {
                let mut rest = String::new();
                push_escaped(&mut rest, &text[sofar.len()..]);
                rest + "\""
            }
            (Self::Number(sofar), Value::Number(number)) => finish_number(sofar, number)?,
            _ => return None,
        };
        is_admitted(value).then(|| Finish { json: value.to_json(), rest, force: ForcedBy::Listed })
    }
}

/// The rest of a usual spelling of `number` that starts with `sofar`.
fn finish_number(sofar: &str, number: &serde_json::Number) -> Option<String> {
    let float = number.as_f64()?;
    let plain = if number.is_f64() { Decimal::of(float).plain() } else { number.to_string() };
    if let Some(rest) = plain.strip_prefix(sofar) {
        return Some(rest.into());
    }
    if let Some(extra) = sofar.strip_prefix(&plain) {
        let zeros = if plain.contains('.') { Some(extra) } else { extra.strip_prefix('.') };
        if let Some(zeros) = zeros.filter(|zeros| zeros.bytes().all(|digit| digit == b'0')) {
            return Some(if zeros.is_empty() { "0" } else { "" }.into());
        }
    }
    // Small fractions are often written with an exponent, of one digit or two.
    let short = Decimal::of(float).scientific();
    let spellings = [short.replace("e-", "e-0"), short];
    let sofar = sofar.to_ascii_lowercase();
    let rests = spellings.iter().rev().filter_map(|spelling| spelling.strip_prefix(&sofar));
    rests.map(String::from).next().filter(|_| float.fract() != 0.0)
}

impl StringFormat {
    fn is_whole(self, text: &str) -> bool {
        // `9` is a digit and `x` a hex digit.
        fn after<'a>(text: &'a str, shape: &str) -> Option<&'a str> {
            let fits = text.bytes().zip(shape.bytes()).all(|(byte, wanted)| match wanted {
                b'9' => byte.is_ascii_digit(),
                b'x' => byte.is_ascii_hexdigit(),
                _ => byte.eq_ignore_ascii_case(&wanted),
            });
            text.get(shape.len()..).filter(|_| fits)
        }
        let is = |text, shape| after(text, shape) == Some("");
        match self {
            Self::Date => is(text, "9999-99-99"),
            Self::Uuid => is(text, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"),
            Self::DateTime => after(text, "9999-99-99T99:99:99").is_some_and(|rest| {
                let fraction = after(rest, ".9")
                    .map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
                ["Z", "+99:99", "-99:99"].iter().any(|offset| is(fraction.unwrap_or(rest), offset))
            }),
        }
    }
}

impl Guide {
    /// Every way for a value of `branch` to go on from `start`, unless there are too many to list.
    fn fits(&self, branch: &[usize], start: Prefix<'_>) -> Option<Vec<Finish>> {
        let (atoms, kinds) = (self.all(branch), self.types(branch));
        if let Some(values) = atoms.clone().find_map(|atom| atom.values.as_ref()) {
            let admitted = |value: &Value| {
                let mut others = atoms.clone();
                Scalar::of(value).is_none_or(|scalar| {
                    others.all(|atom| match &atom.values {
                        Some(own) if std::ptr::eq(own, values) => atom.bounds(scalar),
                        _ => atom.admits(scalar),
                    })
                })
            };
            return Some(
                values.iter().filter_map(|value| start.finish_as(value, admitted)).collect(),
            );
        }
        let as_it_is =
            |json, rest: &str, force| Some(vec![Finish { json, rest: rest.into(), force }]);
        match start {
            Prefix::Nothing if kinds == types::NULL => {
                as_it_is("null".into(), "", ForcedBy::Listed)
            }
            Prefix::Nothing if kinds != 0 => None,
            Prefix::String(sofar, partial) if kinds & types::STRING != 0 => {
                let max = atoms.clone().map(|atom| atom.length.max).min().unwrap_or(usize::MAX);
                let counted = if max == usize::MAX { "" } else { sofar };
                let chars = counted.chars().count() + usize::from(!partial.is_empty());
                let mut formats = atoms.filter_map(|atom| atom.format);
                match partial.is_empty() {
                    _ if chars > max => Some(Vec::new()),
                    true if formats.any(|format| format.is_whole(sofar)) => {
                        as_it_is(sofar.to_json(), "\"", ForcedBy::Format)
                    }
                    true if chars == max => as_it_is(sofar.to_json(), "\"", ForcedBy::MaxLength),
                    _ => None,
                }
            }
            Prefix::Number(_) if kinds & types::FRACTION != 0 => None,
            Prefix::Number(sofar) if kinds & types::INTEGER != 0 => {
                let widest = (i128::MIN, i128::MAX);
                let (min, max) = atoms.fold(widest, |(min, max), atom| {
                    (min.max(atom.integers.0), max.min(atom.integers.1))
                });
                let integer =
                    sofar.parse::<i128>().ok().filter(|integer| !can_grow(*integer, min, max))?;
                match (min..=max).contains(&integer) {
                    true => as_it_is(sofar.into(), "", ForcedBy::Range),
                    false => Some(Vec::new()),
                }
            }
            _ => Some(Vec::new()),
        }
    }

    /// Whether [`fits`](Self::fits) can give anything for this node, other than for an integer 0.
    pub(super) fn can_force(&self, node: NodeId) -> bool {
        self.nodes[node].iter().any(|branch| {
            self.types(branch) == types::NULL
                || self.all(branch).any(|atom| {
                    let is_bounded =
                        atom.length.max < usize::MAX || atom.integers != Atom::ANY.integers;
                    is_bounded || atom.values.is_some() || atom.format.is_some()
                })
        })
    }

    /// The ways to finish a value of any of `branches`, shortest first. There are none if some
    /// branch has too many to list.
    pub(super) fn finishes<'a>(
        &self,
        branches: impl Iterator<Item = &'a [AtomId]>,
        start: Prefix<'_>,
    ) -> Vec<Finish> {
        let mut all = Vec::new();
        for branch in branches {
            match self.fits(branch, start) {
                None => return Vec::new(),
                Some(fits) if all.is_empty() => all = fits,
                Some(fits) => all.extend(fits),
            }
        }
        shortest_first(&mut all);
        all
    }

    /// Whether an object of this branch has only the members that the branch mentions.
    fn is_closed(&self, one: &Alternative) -> bool {
        let mut atoms = self.all(&one.atoms);
        !one.has_undeclared
            && (!self.allows(&one.atoms, None)
                || atoms.clone().any(|atom| atom.lists_members)
                    && atoms.all(|atom| !atom.opaque && atom.additional.is_none()))
    }

    /// `names` without repeats, in alphabetical order or else the shortest first.
    fn sorted(&self, mut names: Vec<NameId>, by_length: bool) -> Vec<NameId> {
        let key = |name: &NameId| (by_length.then(|| self.names[*name].len()), &self.names[*name]);
        sort_by_key(&mut names, key);
        names.dedup();
        names
    }

    fn unseen(&self, one: &Alternative, level: &OpenContainer) -> Vec<NameId> {
        let names = self.all(&one.atoms).flat_map(|atom| atom.names());
        names
            .filter(|name| !level.seen.contains(name) && self.allows(&one.atoms, Some(*name)))
            .collect()
    }
}

/// Of equal values the least sure is kept, since its branch may be the one that was meant.
fn shortest_first(finishes: &mut Vec<Finish>) {
    sort_by(finishes, |a, b| {
        (a.json.len(), &a.json, b.force).cmp(&(b.json.len(), &b.json, a.force))
    });
    finishes.dedup_by(|a, b| a.json == b.json);
}

/// Whether further digits can put `integer` between `min` and `max`.
fn can_grow(integer: i128, min: i128, max: i128) -> bool {
    let (min, max) =
        if integer < 0 { (max.saturating_neg(), min.saturating_neg()) } else { (min, max) };
    let (mut low, mut high) = (integer.saturating_abs(), integer.saturating_abs());
    // JSON has no leading zeros.
    while low != 0 {
        (low, high) = (low.saturating_mul(10), high.saturating_mul(10).saturating_add(9));
        if low > max || high >= min {
            return low <= max;
        }
    }
    false
}

impl Tracker {
    pub(super) fn level(&self) -> Option<&OpenContainer> {
        self.levels.last().filter(|_| self.skipped == 0)
    }

    fn may_read_names(&mut self) -> bool {
        let level = self.levels.last().filter(|_| self.skipped == 0);
        level.is_some_and(|level| self.budget.covers_names(&self.guide, &level.branches))
    }

    fn union(&self, branches: &Branches, start: Prefix<'_>) -> Vec<Finish> {
        self.guide.finishes(branches.alive().map(|one| &one.atoms[..]), start)
    }

    /// The declared keys that fit a cut one, shortest first, and whether it must be one of them.
    fn fitting_keys(&mut self, start: Prefix<'_>) -> (Vec<NameId>, bool) {
        let (true, Some(level)) = (self.may_read_names(), self.level()) else {
            return (Vec::new(), false);
        };
        let guide = &self.guide;
        let fitting = |one: &Alternative| {
            guide.unseen(one, level).into_iter().filter(|name| start.leads_to(&guide.names[*name]))
        };
        let mut branches = level.branches.clone();
        branches.narrow(|_, one| guide.allows(&one.atoms, None) || fitting(one).next().is_some());
        let keys = guide.sorted(branches.alive().flat_map(fitting).collect(), true);
        let certain = branches.alive().all(|one| guide.is_closed(one));
        if let Some(level) = self.levels.last_mut() {
            level.branches = branches;
        }
        (keys, certain)
    }

    /// The one value that a child of the innermost container can have.
    fn sole_value(&mut self, key: ChildKey) -> Option<String> {
        let branches = self.branches_at(key);
        if !self.budget.covers_values(&self.guide, &branches) {
            return None;
        }
        let [only] = <[Finish; 1]>::try_from(self.union(&branches, Prefix::Nothing)).ok()?;
        Some(only.json)
    }

    /// The default of a member of the innermost object, if every branch has the same.
    fn default_of(&mut self, name: Option<NameId>) -> Option<String> {
        let branches = self.branches_at(ChildKey::Name(name));
        if !self.budget.covers_values(&self.guide, &branches) {
            return None;
        }
        let mut defaults = branches
            .alive()
            .map(|one| self.guide.all(&one.atoms).find_map(|atom| atom.default.as_ref()));
        let first = defaults.next()??;
        defaults.all(|other| other == Some(first)).then(|| first.to_json())
    }

    fn remainder(&mut self) -> Remainder {
        let (true, Some(level)) = (self.may_read_names(), self.level()) else {
            return Remainder::default();
        };
        let (guide, mut alive) = (&self.guide, level.branches.alive());
        if level.container == Container::Array {
            let closed =
                alive.all(|one| guide.all(&one.atoms).any(|atom| level.count == atom.elements.max));
            return Remainder { closed, ..Remainder::default() };
        }
        let each = alive.clone().map(|one| guide.required(&one.atoms, &level.seen));
        let required = each.reduce(|mut common, mut other| {
            sort(&mut other);
            common.retain(|name| other.binary_search(name).is_ok());
            common
        });
        let required = required.unwrap_or_default();
        let distinct = level.seen.len() + level.others.len() + required.len();
        let is_full = |one: &Alternative| {
            guide.all(&one.atoms).map(|atom| atom.members.max).min() == Some(distinct)
        };
        let mut alive = alive.filter(|one| !is_full(one));
        let mut listed = BTreeSet::<NameId>::new();
        listed.extend(&required);
        let unseen = alive.clone().flat_map(|one| guide.unseen(one, level));
        let optional = guide.sorted(unseen.filter(|name| listed.insert(*name)).collect(), false);
        let count = level.count + required.len();
        let closed = alive.all(|one| {
            guide.is_closed(one) && guide.all(&one.atoms).all(|atom| count >= atom.members.min)
        });
        Remainder { required, optional, closed }
    }
}

impl Guidance for Tracker {
    fn cut_value(&mut self, start: Prefix<'_>, choice: Option<usize>) -> Endings<'_> {
        let Some(branches) = self.begin() else { return Endings::Unlisted };
        if !self.budget.covers_values(&self.guide, &branches) {
            return Endings::Unlisted;
        }
        let mut fits = self.union(&branches, start);
        let chosen =
            choice.filter(|choice| *choice < fits.len()).map(|choice| fits.swap_remove(choice));
        self.settle(&branches, |guide, one| {
            let wanted =
                |fit: &Finish| chosen.as_ref().is_none_or(|chosen| chosen.json == fit.json);
            guide.fits(&one.atoms, start).is_none_or(|fits| fits.iter().any(wanted))
        });
        Endings::of(chosen.map_or(fits, |chosen| vec![chosen]), start)
    }

    fn cut_key(
        &mut self,
        start: Prefix<'_>,
        choice: &mut Option<usize>,
    ) -> Result<Name<'_>, usize> {
        let (keys, certain) = self.fitting_keys(start);
        let choice = if certain && keys.len() == 1 { Some(0) } else { choice.take() };
        let id = *choice.and_then(|choice| keys.get(choice)).ok_or(keys.len())?;
        self.member(Some(id));
        Ok(self.guide.tables().name(id))
    }

    fn cut_literal(&mut self, literal: Literal) {
        self.literal(literal);
    }

    fn default_value(&mut self) -> Option<String> {
        self.default_of(self.level()?.key)
    }

    fn forced_element(&mut self) -> Option<String> {
        let level = self.level()?;
        // Only places with a schema of their own, so that a large `minItems` cannot fill memory.
        let must = |one: &Alternative| {
            let mut atoms = self.guide.all(&one.atoms);
            atoms.clone().any(|atom| level.count < atom.elements.min)
                && atoms.any(|atom| level.count < atom.prefix.len())
        };
        if !level.branches.alive().all(must) {
            return None;
        }
        let json = self.sole_value(ChildKey::Index(level.count))?;
        self.levels.last_mut()?.count += 1;
        Some(json)
    }

    fn finish_container(&mut self, use_defaults: bool, mut visit: impl FnMut(Absent<'_>)) -> bool {
        let Remainder { required, optional, closed } = self.remainder();
        for (index, &id) in required.iter().chain(&optional).enumerate() {
            let is_required = index < required.len();
            let sole = is_required.then(|| self.sole_value(ChildKey::Name(Some(id)))).flatten();
            let default = (use_defaults && sole.is_none()).then(|| self.default_of(Some(id)));
            visit(Absent {
                name: self.guide.tables().name(id),
                is_required,
                sole_value: sole.as_deref(),
                default: default.flatten().as_deref(),
            });
        }
        self.leave();
        closed
    }
}
