//! Turns a normalized schema into a [`Guide`], in bounded time and space.

use super::Resolved;
use super::dialect::Draft;
use super::envelope::{ARGUMENT_KEYS, NAME_KEYS, WRAPPER_KEYS};
use super::guide::{
    Atom, AtomId, Branch, CountRange, EXACT, Guide, MAX_BRANCHES, NEVER, NameId, NodeId, OPAQUE,
    Scalar, StringFormat, Union, both, types,
};
use super::tool::Undeclared;
use crate::json::Decimal;
use crate::json::pointer::{self, child};
use crate::sort::{sort, sort_by, sort_by_key};
use serde_json::{Map, Value};
use std::collections::{HashMap, HashSet};

/// How many atoms may be copied into branches, for one schema. Past it, nothing is followed.
pub(super) const BUDGET: usize = 4_000_000;
/// How far `$ref`, `allOf`, `anyOf` and `oneOf` are followed without passing into a child.
const MAX_CHAIN: usize = 64;

/// Keywords that are not followed, and could declare members here or further down.
const OPAQUE_KEYWORDS: [&str; 8] = [
    "patternProperties",
    "dependentSchemas",
    "propertyNames",
    "if",
    "not",
    "contains",
    "$dynamicRef",
    "$recursiveRef",
];

pub(super) fn compile(schema: &Resolved, undeclared: Undeclared, budget: usize) -> Guide {
    let mut compiler = Compiler {
        guide: Guide::empty(),
        schema,
        undeclared,
        draft: Draft::named(&schema.json["$schema"]).unwrap_or(Draft::Unnamed),
        ids: HashMap::new(),
        queue: Vec::new(),
        expanded: HashMap::new(),
        budget,
    };
    let arguments = compiler.node(String::new());
    while let Some((id, path)) = compiler.queue.pop() {
        compiler.guide.nodes[id] = compiler.expand(&path, 0);
    }
    let mut guide = compiler.guide;
    guide.root = arguments;
    guide.add_envelopes(OPAQUE, arguments);
    guide
}

/// The guide for an envelope whose name has not arrived, and must be one of `names`.
pub(super) fn unnamed_envelope<'a>(names: impl Iterator<Item = &'a str>) -> Guide {
    let mut guide = Guide::empty();
    let branches = guide.listed(&names.map(Value::from).collect::<Vec<_>>());
    let name = guide.add_node(branches);
    guide.add_envelopes(name, OPAQUE);
    guide
}

struct Compiler<'a> {
    guide: Guide,
    schema: &'a Resolved,
    undeclared: Undeclared,
    draft: Draft,
    ids: HashMap<String, NodeId>,
    /// Children wait here, so that a recursive schema causes no recursion.
    queue: Vec<(NodeId, String)>,
    expanded: HashMap<String, Union>,
    budget: usize,
}

impl Compiler<'_> {
    fn node(&mut self, path: String) -> NodeId {
        if pointer::get(&self.schema.json, &path).is_some_and(is_never) {
            return NEVER;
        }
        *self.ids.entry(path).or_insert_with_key(|path| {
            let id = self.guide.add_node(vec![vec![OPAQUE]]);
            self.queue.push((id, path.clone()));
            id
        })
    }

    fn expand(&mut self, path: &str, chain: usize) -> Union {
        if let Some(known) = self.expanded.get(path) {
            return known.clone();
        }
        let opaque = self.guide.nodes[OPAQUE].clone();
        let node = match pointer::get(&self.schema.json, path) {
            Some(Value::Bool(true)) => [Branch::new()].into(),
            Some(schema) if is_never(schema) => [].into(),
            Some(part @ Value::Object(map)) if chain < MAX_CHAIN && self.budget > 0 => {
                // A schema that includes itself sees this.
                self.expanded.insert(path.into(), opaque);
                self.branches((part, map), path, chain + 1).into()
            }
            _ => return opaque,
        };
        self.expanded.insert(path.into(), Union::clone(&node));
        node
    }

    fn branches(
        &mut self,
        (part, map): (&Value, &Map<String, Value>),
        path: &str,
        chain: usize,
    ) -> Vec<Branch> {
        let target = self.schema.target(part).map(|(target, _)| self.expand(target, chain));
        if self.draft.ref_hides_siblings()
            && let Some(target) = &target
        {
            // Producers often obey them all the same.
            let declares = ["properties", "additionalProperties", "allOf", "anyOf", "oneOf"];
            let opaque = declares.iter().any(|key| map.contains_key(*key));
            return self.and(target, &[if opaque { vec![OPAQUE] } else { Vec::new() }]);
        }
        let atom = self.atom(map, path);
        let mut branches = vec![vec![self.guide.add_atom(atom)]];
        branches[0].extend(self.only_names(&part["propertyNames"]));
        if let Some(target) = target {
            branches = self.and(&branches, &target);
        }
        let list = |key| map.get(key).and_then(Value::as_array).map(Vec::as_slice);
        for values in
            [list("enum"), map.get("const").map(std::slice::from_ref)].into_iter().flatten()
        {
            let listed = self.guide.listed(values);
            branches = self.and(&branches, &listed);
        }
        for index in 0..list("allOf").map_or(0, <[Value]>::len) {
            let part = self.expand(&format!("{path}/allOf/{index}"), chain);
            branches = self.and(&branches, &part);
        }
        for (key, choices) in
            ["anyOf", "oneOf"].into_iter().filter_map(|key| Some((key, list(key)?)))
        {
            let mut union = Vec::new();
            for index in 0..choices.len() {
                if union.len() <= MAX_BRANCHES {
                    union.extend_from_slice(&self.expand(&format!("{path}/{key}/{index}"), chain));
                }
            }
            branches = self.and(&branches, &union);
        }
        branches.retain(|branch| self.guide.types(branch) != 0);
        branches
    }

    /// The atom for a `propertyNames` that lists the only names that an object may have.
    fn only_names(&mut self, names: &Value) -> Option<AtomId> {
        let names = self.schema.target(names).map_or(names, |(_, target)| target);
        let listed = match (names.get("const"), &names["enum"]) {
            _ if self.draft == Draft::Four || names.get("$ref").is_some() => return None,
            _ if is_never(names) => &[],
            (Some(name), _) => std::slice::from_ref(name),
            (None, listed) => listed.as_array()?.as_slice(),
        };
        let cost = listed.iter().map(|name| 1 + name.as_str().map_or(0, str::len) / 8).sum();
        self.budget = self.budget.saturating_sub(cost);
        let listed = listed.iter().filter_map(Value::as_str);
        let mut properties: Vec<_> = listed.map(|name| (self.guide.name(name), OPAQUE)).collect();
        sort(&mut properties);
        Some(self.guide.add_atom(Atom { properties, additional: Some(NEVER), ..Atom::ANY }))
    }

    fn and(&mut self, left: &[Branch], right: &[Branch]) -> Vec<Branch> {
        if self.budget == 0 {
            return vec![vec![OPAQUE]];
        }
        let branches = both(left, right);
        let cost = branches.iter().chain(right).map(|branch| branch.len() + 1).sum();
        self.budget = self.budget.saturating_sub(cost);
        branches
    }

    fn atom(&mut self, map: &Map<String, Value>, path: &str) -> Atom {
        let get = |key: &str| map.get(key).unwrap_or(&Value::Null);
        let span = |min, max| {
            let count = |key| get(key).as_f64().map(|count| count as usize);
            CountRange { min: count(min).unwrap_or(0), max: count(max).unwrap_or(usize::MAX) }
        };
        let unevaluated = map.get("unevaluatedProperties");
        let mut atom = Atom {
            // Older drafts do not have the keyword.
            lists_members: unevaluated.is_some_and(is_never) && !self.draft.ref_hides_siblings(),
            types: type_set(get("type")),
            default: map.get("default").cloned(),
            length: span("minLength", "maxLength"),
            members: span("minProperties", "maxProperties"),
            elements: span("minItems", "maxItems"),
            format: match get("format").as_str() {
                Some("date") => Some(StringFormat::Date),
                Some("date-time") => Some(StringFormat::DateTime),
                Some("uuid") => Some(StringFormat::Uuid),
                _ => None,
            },
            required: self.guide.names_in(get("required")),
            opaque: OPAQUE_KEYWORDS.iter().any(|key| map.contains_key(*key))
                || unevaluated.is_some_and(|schema| !is_never(schema))
                || get("unevaluatedItems").is_object(),
            ..Atom::ANY
        };
        bound(&mut atom, map);

        if let Some(properties) = get("properties").as_object() {
            // Below the root, empty `properties` is how a free-form object is usually written.
            atom.lists_members |= self.undeclared == Undeclared::Absent
                && (!properties.is_empty() || path.is_empty());
            for name in properties.keys() {
                let node = self.node(child(&child(path, "properties"), name));
                atom.properties.push((self.guide.name(name), node));
            }
            sort(&mut atom.properties);
        }
        // Patterns are not matched, so it is not known which members are additional.
        if map.contains_key("additionalProperties") && !map.contains_key("patternProperties") {
            atom.additional = Some(self.node(child(path, "additionalProperties")));
        }
        for key in ["dependentRequired", "dependencies"] {
            for (name, needs) in get(key).as_object().into_iter().flatten() {
                atom.opaque |= !needs.is_array();
                atom.dependent.push((self.guide.name(name), self.guide.names_in(needs)));
            }
        }
        sort_by_key(&mut atom.dependent, |(name, _)| *name);
        atom.mentioned = atom.names().skip(atom.properties.len()).collect();
        sort(&mut atom.mentioned);

        let (prefix, rest) = match get("items") {
            Value::Array(_) => ("items", "additionalItems"),
            _ => ("prefixItems", "items"),
        };
        let fixed = get(prefix).as_array().map_or(0, Vec::len);
        atom.prefix =
            (0..fixed).map(|index| self.node(format!("{path}/{prefix}/{index}"))).collect();
        atom.items = map.contains_key(rest).then(|| self.node(child(path, rest)));
        if atom.items == Some(NEVER) {
            atom.elements.max = atom.elements.max.min(fixed);
        }
        atom
    }
}

/// Zod writes `{"not":{}}` for the absent side of an optional value.
fn is_never(schema: &Value) -> bool {
    let not = &schema["not"];
    schema == false || not == true || not.as_object().is_some_and(Map::is_empty)
}

fn type_set(names: &Value) -> u8 {
    if let Some(names) = names.as_array() {
        return names.iter().fold(0, |set, name| set | type_set(name));
    }
    match names.as_str() {
        Some("null") => types::NULL,
        Some("boolean") => types::BOOLEAN,
        Some("integer") => types::INTEGER,
        Some("number") => types::NUMBER,
        Some("string") => types::STRING,
        Some("array") => types::ARRAY,
        Some("object") => types::OBJECT,
        _ => types::ANY,
    }
}

fn bound(atom: &mut Atom, map: &Map<String, Value>) {
    let keys = [
        ("minimum", true, 0),
        ("exclusiveMinimum", true, 1),
        ("maximum", false, 0),
        ("exclusiveMaximum", false, 1),
    ];
    for (key, lower, margin) in keys {
        let Some(Value::Number(number)) = map.get(key) else { continue };
        let Some(float) = number.as_f64() else { continue };
        // An exclusive bound rounds the other way, and then steps inward.
        let rounded = if lower == (margin == 0) { float.ceil() } else { float.floor() };
        let integer = number.as_i128().or((float.abs() < EXACT).then_some(rounded as i128));
        if lower {
            atom.range.0 = atom.range.0.max(float);
            atom.integers.0 = atom.integers.0.max(integer.map_or(i128::MIN, |min| min + margin));
        } else {
            atom.range.1 = atom.range.1.min(float);
            atom.integers.1 = atom.integers.1.min(integer.map_or(i128::MAX, |max| max - margin));
        }
    }
}

/// Whether every number in `value` surely survived being read into a `Value`.
fn is_exact(value: &Value) -> bool {
    match value {
        Value::Number(number) if number.is_f64() => number
            .as_f64()
            .is_some_and(|float| float.abs() < EXACT && Decimal::of(float).digits.len() <= 15),
        Value::Array(items) => items.iter().all(is_exact),
        Value::Object(map) => map.values().all(is_exact),
        _ => true,
    }
}

impl Guide {
    fn empty() -> Self {
        Self {
            atoms: vec![Atom { opaque: true, ..Atom::ANY }],
            nodes: vec![[vec![OPAQUE]].into(), [].into()],
            names: Vec::new(),
            name_ids: HashMap::new(),
            root: OPAQUE,
            envelopes: Vec::new(),
            longest: 0,
            limits_members: false,
            tables: Default::default(),
        }
    }

    fn add_atom(&mut self, atom: Atom) -> AtomId {
        self.limits_members |= atom.members.max < usize::MAX;
        self.atoms.push(atom);
        self.atoms.len() - 1
    }

    fn add_node(&mut self, branches: Vec<Branch>) -> NodeId {
        self.nodes.push(branches.into());
        self.nodes.len() - 1
    }

    fn name(&mut self, name: &str) -> NameId {
        *self.name_ids.entry(name.into()).or_insert_with(|| {
            self.names.push(name.into());
            self.names.len() - 1
        })
    }

    fn names_in(&mut self, list: &Value) -> Vec<NameId> {
        let names = list.as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut distinct = HashSet::new();
        names.filter(|name| distinct.insert(*name)).map(|name| self.name(name)).collect()
    }

    /// Adds an envelope for each key of the name and the arguments, and then those inside each wrapper.
    fn add_envelopes(&mut self, name: NodeId, arguments: NodeId) {
        let named = NAME_KEYS.map(|name_key| {
            ARGUMENT_KEYS.map(|key| self.add_object(&[(name_key, name), (key, arguments)]))
        });
        self.envelopes = named.concat();
        for key in WRAPPER_KEYS {
            let wrapped = named[0].map(|inner| self.add_object(&[(key, inner)]));
            self.envelopes.extend(wrapped);
        }
    }

    /// An object that needs all of `members`.
    fn add_object(&mut self, members: &[(&str, NodeId)]) -> NodeId {
        let mut properties: Vec<_> =
            members.iter().map(|(key, node)| (self.name(key), *node)).collect();
        let required = properties.iter().map(|(name, _)| *name).collect();
        sort(&mut properties);
        let atom = self.add_atom(Atom { properties, required, lists_members: true, ..Atom::ANY });
        self.add_node(vec![vec![atom]])
    }

    /// The branches of an `enum`: one for all its scalars, and one for each container.
    fn listed(&mut self, values: &[Value]) -> Vec<Branch> {
        if !values.iter().all(is_exact) {
            return vec![vec![OPAQUE]];
        }
        let (mut scalars, mut kinds, mut branches) = (Vec::new(), 0, Vec::new());
        for value in values {
            kinds |= match value {
                Value::Null => types::NULL,
                Value::Bool(_) => types::BOOLEAN,
                Value::Number(_) => types::NUMBER,
                Value::String(text) => {
                    self.longest = self.longest.max(text.len());
                    types::STRING
                }
                Value::Array(_) | Value::Object(_) => {
                    branches.push(vec![self.exactly(value)]);
                    continue;
                }
            };
            scalars.extend(Scalar::of(value).map(|scalar| (scalar, value)));
        }
        sort_by(&mut scalars, |(a, _), (b, _)| a.order(*b));
        if !scalars.is_empty() {
            branches.push(vec![self.add_atom(Atom {
                types: kinds,
                values: Some(scalars.into_iter().map(|(_, value)| value.clone()).collect()),
                ..Atom::ANY
            })]);
        }
        branches
    }

    /// Spells a listed container out as a schema, so that it is tracked like any other.
    fn exactly(&mut self, container: &Value) -> AtomId {
        let mut atom = Atom { values: Some(vec![container.clone()]), ..Atom::ANY };
        let node = |guide: &mut Self, value| {
            let branches = guide.listed(std::slice::from_ref(value));
            guide.add_node(branches)
        };
        if let Value::Array(items) = container {
            atom.types = types::ARRAY;
            atom.prefix = items.iter().map(|item| node(self, item)).collect();
            atom.elements = CountRange { min: items.len(), max: items.len() };
        } else if let Value::Object(members) = container {
            atom.types = types::OBJECT;
            atom.properties =
                members.iter().map(|(name, item)| (self.name(name), node(self, item))).collect();
            atom.required = atom.properties.iter().map(|(name, _)| *name).collect();
            sort(&mut atom.properties);
            atom.additional = Some(NEVER);
        }
        self.add_atom(atom)
    }
}
