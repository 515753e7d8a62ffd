//! Converts values that the schema rejects as they stand, where one reading would be accepted.
//!
//! With `{"n": integer, "tags": [string]}`, the text `{"n":"42","tags":"a"}` is walked from the
//! root, with the branches that each value may obey. No branch takes `"42"`, and its only reading
//! that one does take is `42`. `"a"` has no such reading, but would do as a list's one element:
//! that changes the meaning, so `["a"]` is a guess.
//!
//! The guide accepts whatever it cannot judge, so a value that obeys the schema is never changed.
//!
//! | Received | The schema wants | Result | Status |
//! |---|---|---|---|
//! | `"42"`, `"1.50"` | a number | `42`, `1.50` | `repaired` |
//! | `"true"`, `"False"`, `"null"` | a boolean, or null | `true`, `false`, `null` | `repaired` |
//! | `"[\"a\"]"`, or other valid JSON in a string | that type | `["a"]`, itself coerced | `repaired` |
//! | `"eur"` | `"EUR"` | `"EUR"` | `repaired` |
//! | `1.50` | a string | `"1.50"` | `repaired` |
//! | `"a"` | a list | `["a"]` | `guessed` |
//! | `["a"]` | a string | `"a"` | `guessed` |
//!
//! These are not converted: `"4.5"` for an integer, `"007"` or `"1,000"` for a number, `"yes"` or
//! `1` for a boolean, `"mb"` if both `"MB"` and `"Mb"` are members, `null`, and a tool's name. A
//! conversion's path is exact, but its offset is approximate if earlier syntax was repaired too.

use super::Schema;
use super::guide::{AtomId, Branch, ChildKey, Guide, MAX_BRANCHES, NameId, OPAQUE, Scalar, types};
use crate::json::{Brackets, Compact, Json, Raw, Tape, ToJson, array, has_fraction, nearest_float};
use crate::parse::valid_json;
use crate::parse::{Container, Frame};
use std::collections::BTreeSet;

/// How often a value inside a converted value is converted in turn. Each level reads it again.
const MAX_NESTING: usize = 8;
/// The longest string that is read as JSON. A limit on the number of values cannot see into it.
const MAX_QUOTED: usize = 16 << 20;

/// What is known of the text that is to be converted.
#[derive(Clone, Copy)]
pub(crate) struct Coercible<'a> {
    pub(crate) json: &'a str,
    /// How much of `json` was received. A value that ends later was cut, and is left alone.
    pub(crate) received: usize,
    /// Whether a container may move into or out of a list, which changes the paths inside it.
    pub(crate) may_move: bool,
    pub(crate) max_depth: usize,
}

/// One value that was converted.
pub(crate) struct Coerced<'a> {
    /// Where the value starts, and the containers around it.
    pub(crate) offset: usize,
    pub(crate) stack: &'a [Frame],
    pub(crate) original: &'a str,
    /// It, or a value in it, was put in a list or taken out of one.
    pub(crate) is_guess: bool,
}

impl Schema {
    /// The converted text, if anything was converted. `on` is told of each value.
    pub(crate) fn coerce(
        &self,
        text: Coercible<'_>,
        on: &mut dyn FnMut(Coerced<'_>),
    ) -> Option<String> {
        let mut tracker = self.tracker_for(text.json)?;
        // The guide of a call that names no known tool would respell the name.
        if self.is_unnamed_envelope(&tracker.guide) {
            return None;
        }
        let root = tracker.branches_at(ChildKey::Index(0));
        let root = root.alive().map(|branch| branch.atoms.clone()).collect();
        Coercer { guide: &tracker.guide, text, nesting: 0 }.run(root, on)
    }
}

/// The JSON that takes a value's place, and whether that is a guess.
struct Conversion(String, bool);

#[derive(Clone, Copy)]
struct Coercer<'a> {
    guide: &'a Guide,
    text: Coercible<'a>,
    nesting: usize,
}

impl Coercer<'_> {
    fn run(self, root: Vec<Branch>, on: &mut dyn FnMut(Coerced<'_>)) -> Option<String> {
        let (json, tape) = (self.text.json, Tape::new(self.text.json));
        let (mut out, mut copied) = (String::new(), 0);
        // For each open container: its frame, and beside it its branches and remaining children.
        let (mut stack, mut open) = (Vec::<Frame>::new(), Vec::new());
        let (mut value, mut branches) = (tape.root(), root);
        loop {
            if self.accepts(&branches, value) {
                if value.is_container() && branches.iter().flatten().any(|atom| *atom != OPAQUE) {
                    let container =
                        if value.is_array() { Container::Array } else { Container::Object };
                    stack.push(Frame { container, index: 0, key: 0 });
                    open.push((self.narrow(branches, value), children(value).enumerate()));
                }
            } else if let Some(Conversion(new, is_guess)) =
                self.convert(&branches, value, stack.len())
            {
                let span = value.span_in(json);
                on(Coerced { offset: span.start, stack: &stack, original: value.text, is_guess });
                out.extend([&json[copied..span.start], &new]);
                copied = span.end;
            }
            (value, branches) = loop {
                let (Some(frame), Some((parents, rest))) = (stack.last_mut(), open.last_mut())
                else {
                    return (copied > 0).then(|| out + &json[copied..]);
                };
                if let Some((index, (key, child))) = rest.next() {
                    (frame.index, frame.key) =
                        (index, key.map_or(0, |key| key.span_in(json).start));
                    break (child, self.child_branches(parents, self.child_key(key, index)));
                }
                stack.pop();
                open.pop();
            };
        }
    }

    /// The one reading of a rejected value, with the values inside that reading converted too.
    fn convert(self, branches: &[Branch], value: Json<'_>, depth: usize) -> Option<Conversion> {
        let Conversion(json, mut is_guess) = self.reading(branches, value)?;
        let max_depth =
            self.text.max_depth.checked_sub(depth).filter(|room| nesting(&json) <= *room)?;
        let text = Coercible { json: &json, received: json.len(), may_move: true, max_depth };
        let inner = Coercer { guide: self.guide, text, nesting: self.nesting + 1 };
        let converted = (inner.nesting < MAX_NESTING && json.starts_with(['[', '{']))
            .then(|| inner.run(branches.to_vec(), &mut |inner| is_guess |= inner.is_guess));
        Some(Conversion(converted.flatten().unwrap_or(json), is_guess))
    }

    fn reading(self, branches: &[Branch], value: Json<'_>) -> Option<Conversion> {
        // A null may be the placeholder of an unknown value.
        if value.is_null() || !self.is_received(value) {
            return None;
        }
        match &mut self.lossless(branches, value)[..] {
            [only] => Some(Conversion(std::mem::take(only), false)),
            [] if value.is_container() && !self.text.may_move => None,
            [] if value.is_array() => Some(Conversion(self.unwrapped(branches, value)?, true)),
            [] => Some(Conversion(self.wrapped(branches, value)?, true)),
            _ => None,
        }
    }

    /// The readings that lose nothing, and that a branch accepts.
    fn lossless(self, branches: &[Branch], value: Json<'_>) -> Vec<String> {
        let mut readings = Vec::from_iter(value.is_number().then(|| value.text.to_json()));
        if let Some(text) = value.as_str().filter(|_| !value.has_lone_surrogate()) {
            let is_padded = text.trim_ascii() != text && !text.trim_ascii().starts_with(['[', '{']);
            if !is_padded && text.len() <= MAX_QUOTED && valid_json(text.as_bytes()).is_ok() {
                readings.push(Compact(&text).to_json());
            } else if let Some(flag) =
                ["true", "false"].iter().find(|flag| same_letters(flag, &text))
            {
                readings.push((*flag).into());
            }
            let atoms = branches.iter().flat_map(|branch| self.guide.all(branch));
            for member in atoms.flat_map(|atom| atom.values.iter().flatten()) {
                if let Some(json) =
                    member.as_str().filter(|member| same_letters(member, &text)).map(str::to_json)
                    && !readings.contains(&json)
                {
                    readings.push(json);
                }
            }
        }
        readings.retain(|json| self.accepts(branches, Tape::new(json).root()));
        readings
    }

    fn unwrapped(self, branches: &[Branch], list: Json<'_>) -> Option<String> {
        let only = list.items().next().filter(|_| list.items().nth(1).is_none())?;
        self.as_one_of(branches, only)
    }

    fn wrapped(self, branches: &[Branch], value: Json<'_>) -> Option<String> {
        // A broken list in a string, such as `"[1, 2"`, was never meant as one element.
        if value.body().is_some_and(|text| text.trim_ascii_start().starts_with('[')) {
            return None;
        }
        let takes_one = |branch: &&Branch| {
            self.guide.types(branch) & types::ARRAY != 0
                && self.guide.all(branch).all(|atom| atom.elements.contains(1))
        };
        let lists: Vec<Branch> = branches.iter().filter(takes_one).cloned().collect();
        let element = self.as_one_of(&self.child_branches(&lists, ChildKey::Index(0)), value)?;
        Some(array([Raw(&element)].each_ref()).to_json())
    }

    /// `value`, or its one lossless reading, if that is plausibly what a branch asks for.
    fn as_one_of(self, branches: &[Branch], value: Json<'_>) -> Option<String> {
        let fits = |branch: &Branch| {
            self.accepts_in(branch, value) && self.has_members(branch, value, true)
        };
        match &mut self.lossless(branches, value)[..] {
            _ if value.is_null() => None,
            _ if branches.iter().any(fits) => Some(value.text.into()),
            [only] => Some(std::mem::take(only)),
            _ => None,
        }
    }

    /// The branches that a container is nearest to, so that a union's tag decides about the rest.
    fn narrow(self, mut branches: Vec<Branch>, container: Json<'_>) -> Vec<Branch> {
        branches.retain(|branch| self.accepts_in(branch, container));
        if branches.len() < 2 {
            return branches;
        }
        let nearness = |branch: &Branch| {
            if !self.has_members(branch, container, self.is_received(container)) {
                return Nearness::Rejected;
            }
            let received =
                children(container).enumerate().filter(|(_, (_, child))| self.is_received(*child));
            let each = received.map(|(index, (key, child))| {
                let branches = self.guide.children(branch, self.child_key(key, index));
                match self.accepts(&branches, child) {
                    true => Nearness::Accepted,
                    false if self.reading(&branches, child).is_some() => Nearness::Convertible,
                    false => Nearness::Rejected,
                }
            });
            each.min().unwrap_or(Nearness::Accepted)
        };
        let all: Vec<Nearness> = branches.iter().map(nearness).collect();
        let (best, mut each) = (all.iter().max(), all.iter());
        branches.retain(|_| each.next() == best);
        branches
    }

    /// Whether an object has no member that `branch` forbids, and if `is_whole`, all that it needs.
    fn has_members(self, branch: &[AtomId], value: Json<'_>, is_whole: bool) -> bool {
        let names = value.members().map(|(key, _)| self.guide.name_ids.get(&*key).copied());
        let mut seen = BTreeSet::<NameId>::new();
        seen.extend(names.clone().flatten());
        let is_met = || self.guide.all(branch).all(|atom| atom.is_met_by(&seen));
        names.into_iter().all(|name| self.guide.allows(branch, name))
            && (!value.is_object() || !is_whole || is_met())
    }

    /// Whether a branch takes a scalar, or the type of a container.
    fn accepts(self, branches: &[Branch], value: Json<'_>) -> bool {
        branches.iter().any(|branch| self.accepts_in(branch, value))
    }

    fn accepts_in(self, branch: &[AtomId], value: Json<'_>) -> bool {
        let text = value.as_str();
        let scalar = match (value.text, &text) {
            _ if value.is_object() => return self.guide.types(branch) & types::OBJECT != 0,
            _ if value.is_array() => return self.guide.types(branch) & types::ARRAY != 0,
            (_, Some(text)) => Scalar::String(text, text.chars().count()),
            ("null", _) => Scalar::Null,
            ("true" | "false", _) => Scalar::Bool(value.text == "true"),
            (number, _)
                if self.guide.types(branch) & types::FRACTION == 0 && has_fraction(number) =>
            {
                return false;
            }
            (number, _) => Scalar::Number(nearest_float(number)),
        };
        self.guide.all(branch).all(|atom| atom.admits(scalar))
    }

    fn child_key(self, key: Option<Json<'_>>, index: usize) -> ChildKey {
        match key.and_then(Json::as_str) {
            Some(key) => ChildKey::Name(self.guide.name_ids.get(&*key).copied()),
            None => ChildKey::Index(index),
        }
    }

    fn child_branches(self, parents: &[Branch], key: ChildKey) -> Vec<Branch> {
        let mut distinct = Vec::new();
        for branch in parents.iter().flat_map(|parent| self.guide.children(parent, key)) {
            match distinct.binary_search(&branch) {
                Ok(_) => {}
                Err(_) if distinct.len() == MAX_BRANCHES => return vec![vec![OPAQUE]],
                Err(at) => distinct.insert(at, branch),
            }
        }
        distinct
    }

    fn is_received(self, value: Json<'_>) -> bool {
        value.span_in(self.text.json).end <= self.text.received
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Nearness {
    Rejected,
    Convertible,
    Accepted,
}

/// A container's values, each with its key if it has one.
fn children<'a>(container: Json<'a>) -> impl Iterator<Item = (Option<Json<'a>>, Json<'a>)> {
    let members = container.entries().map(|(key, value)| (Some(key), value));
    members.chain(container.items().map(|item| (None, item)))
}

fn same_letters(one: &str, other: &str) -> bool {
    one.chars().flat_map(char::to_lowercase).eq(other.chars().flat_map(char::to_lowercase))
}

fn nesting(json: &str) -> usize {
    let mut brackets = Brackets::default();
    let depths = json.bytes().map(|byte| {
        brackets.take(byte);
        brackets.depth
    });
    depths.max().unwrap_or(0)
}
