//! Finds the places where arguments break their schema, once the validator has said that they do.
//!
//! The validator can list its errors, but it lists all of them, and under a union those of every
//! branch. For a recursive filter of `and`, `or` and `not`, that triples with each level. So this
//! walks down the schema and the value together, and asks the validator about one place at a time.
//! It explains a `$ref` once for each value, and stops when the list is full.

use super::defect::Defect;
use super::gaps::Gaps;
use super::instance::{Instance, address};
use super::keyword;
use super::parts::{Extent, PartValidators};
use super::text::{place, shown};
use crate::json::pointer;
use crate::parse::LISTED;
use crate::sort::sort_by_key;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::json::{Array, Node, Object};
use jsonschema::{Draft, ValidationError};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

/// About how many bytes of defects are made, listed or not, before the search stops.
const BUDGET: usize = 32 << 20;
/// If the defects' paths are longer than this in all, only the first defect is listed.
const MAX_PATH_BYTES: usize = 1 << 20;
/// How many subschemas deep the search goes. The deepest call takes four for each of its levels.
const MAX_NESTING: usize = 600;
/// Of an object with more members than this, only the first error is asked for.
const MANY_MEMBERS: usize = 10_000;

/// The first defects of `arguments`, without those that filling the gaps could remove.
pub(super) fn explain(parts: &PartValidators, arguments: Instance<'_>, gaps: &Gaps) -> Vec<Defect> {
    let (path, schema_path, explained) = Default::default();
    let mut search =
        Search { parts, gaps, path, schema_path, explained, nesting: 0, budget: BUDGET };
    let mut faults = Faults::new();
    if let Some(schema) = parts.schema() {
        search.visit(&schema.json, arguments, &mut faults);
    }
    let path_bytes: usize = faults.iter().map(|fault| fault.defect.path.len()).sum();
    let listed = if path_bytes > MAX_PATH_BYTES { 1 } else { LISTED };
    faults.iter().take(listed).map(|fault| fault.defect.clone()).collect()
}

struct Fault {
    defect: Defect,
    /// How many bytes of the message are about this place, and not about a union's branches.
    brief: usize,
    /// How far the value went along with the subschema: twice its depth, and one more unless it is
    /// of the wrong sort altogether. A member with the wrong `const` or `enum` value counts against
    /// its object, since that is how the branches of a union are told apart.
    progress: usize,
}

type Faults = Vec<Rc<Fault>>;

struct Search<'a> {
    parts: &'a PartValidators,
    gaps: &'a Gaps,
    /// Of the value that is being visited, and of its subschema.
    path: String,
    schema_path: String,
    /// By the addresses of a `$ref`'s target and of a value.
    explained: HashMap<(*const Value, usize), Faults>,
    nesting: usize,
    budget: usize,
}

impl Search<'_> {
    fn is_done(&self, faults: &Faults) -> bool {
        faults.len() >= LISTED || self.budget == 0
    }

    fn visit(&mut self, part: &Value, value: Instance<'_>, faults: &mut Faults) {
        let is_placeholder =
            self.gaps.is_unknown(&self.path) || self.gaps.unlisted && value.is_null();
        if self.nesting == MAX_NESTING {
            self.budget = 0;
        }
        if part.is_null() || part == true || is_placeholder || self.is_done(faults) {
            return;
        }
        self.nesting += 1;
        let before = faults.len();
        // Before 2019, keywords beside a `$ref` did not count.
        if self.parts.draft != Draft::Draft7 || part.get("$ref").is_none() {
            let unexpected = self.own_keywords(part, value, Extent::Shallow, faults);
            self.members(part, value, faults);
            faults.extend(unexpected);
            self.elements(part, value, faults);
            self.combinations(part, value, faults);
        }
        self.reference(part, value, faults);
        // What is unevaluated depends on all the rest, so only the whole part can say.
        let has = |keyword| part.get(keyword).is_some();
        if (has("unevaluatedProperties") || has("unevaluatedItems"))
            && !(has("$dynamicRef") || has("$recursiveRef"))
            && faults.len() == before
            && !self.is_done(faults)
            && !self.gaps.touches(&self.path)
        {
            self.own_keywords(part, value, Extent::Whole, faults);
        }
        self.nesting -= 1;
    }

    /// Runs `action` with the schema's path extended by `steps`.
    fn below<T>(&mut self, steps: &[&str], action: impl FnOnce(&mut Self) -> T) -> T {
        let length = self.schema_path.len();
        steps.iter().for_each(|step| pointer::push_key(&mut self.schema_path, step));
        let result = action(self);
        self.schema_path.truncate(length);
        result
    }

    /// Visits the subschema at `steps` below `part`, if there is one, with the value's child at `key`.
    fn child(
        &mut self,
        part: &Value,
        steps: &[&str],
        (key, child): (&str, Instance<'_>),
        faults: &mut Faults,
    ) {
        let length = self.path.len();
        pointer::push_key(&mut self.path, key);
        self.step(part, steps, child, faults);
        self.path.truncate(length);
    }

    fn step(&mut self, part: &Value, steps: &[&str], value: Instance<'_>, faults: &mut Faults) {
        let inner = steps.iter().fold(part, |part, step| match pointer::index(step) {
            Some(index) if part.is_array() => &part[index],
            _ => &part[step],
        });
        self.below(steps, |search| search.visit(inner, value, faults));
    }

    /// Whether `value` is valid under `part`, which is where the schema's path leads.
    fn fits(&self, part: &Value, value: Instance<'_>) -> bool {
        let validator = self.parts.get(part, &self.schema_path, Extent::Whole);
        validator.is_some_and(|validator| validator.is_valid(value))
    }

    /// Adds what the validator finds. Unexpected members are given back, to be listed after the rest.
    fn own_keywords(
        &mut self,
        part: &Value,
        value: Instance<'_>,
        extent: Extent,
        faults: &mut Faults,
    ) -> Option<Rc<Fault>> {
        let validator = self.parts.get(part, &self.schema_path, extent)?;
        let errors: Vec<ValidationError<'_>> = match value.as_object() {
            Some(members) if Object::len(&members) > MANY_MEMBERS => {
                validator.validate(value).err().into_iter().collect()
            }
            _ => validator.iter_errors(value).collect(),
        };
        let mut unexpected = None;
        for error in errors {
            if self.is_done(faults)
                || keyword::is_excused(error.kind(), value.json, &self.path, self.gaps)
            {
                continue;
            }
            let outer = if extent == Extent::Shallow { &*self.schema_path } else { "" };
            let schema_path = format!("{outer}{}", error.schema_path());
            let defect = keyword::of_error(&error, value.json, &self.path, &schema_path);
            let progress = match error.kind() {
                Kind::Constant { .. } | Kind::Enum { .. } => self.progress().saturating_sub(3),
                Kind::Type { .. } | Kind::FalseSchema => self.progress() - 1,
                _ => self.progress(),
            };
            let fault = self.fault(defect, "", progress);
            match error.kind() {
                Kind::AdditionalProperties { .. } => unexpected = Some(fault),
                _ => faults.push(fault),
            }
        }
        unexpected
    }

    fn progress(&self) -> usize {
        2 * self.path.matches('/').count() + 1
    }

    fn fault(&mut self, mut defect: Defect, detail: &str, progress: usize) -> Rc<Fault> {
        let brief = defect.message.len();
        defect.message.push_str(detail);
        let paths = defect.removable.iter().chain([&defect.path]).map(String::len);
        let size = size_of::<Fault>() + defect.message.len() + paths.sum::<usize>();
        self.budget = self.budget.saturating_sub(size);
        Rc::new(Fault { defect, brief, progress })
    }

    fn members(&mut self, part: &Value, value: Instance<'_>, faults: &mut Faults) {
        // Defects are listed by key, whatever the order of the members.
        let members: BTreeMap<_, _> = value.members().collect();
        for (key, &member) in members.iter().map(|(key, member)| (&**key, member)) {
            if self.is_done(faults) {
                return;
            }
            let mut is_declared = part["properties"].get(key).is_some();
            self.child(part, &["properties", key], (key, member), faults);
            for (pattern, _) in part["patternProperties"].as_object().into_iter().flatten() {
                if self.parts.matches(pattern, key) {
                    is_declared = true;
                    self.child(part, &["patternProperties", pattern], (key, member), faults);
                }
            }
            if !is_declared && part["additionalProperties"].is_object() {
                self.child(part, &["additionalProperties"], (key, member), faults);
            }
            for keyword in ["dependencies", "dependentSchemas"] {
                if part[keyword].get(key).is_some_and(|needs| !needs.is_array()) {
                    self.step(part, &[keyword, key], value, faults);
                }
            }
        }
    }

    fn elements(&mut self, part: &Value, value: Instance<'_>, faults: &mut Faults) {
        let (prefix, rest) = match part["items"].is_array() {
            true => ("items", "additionalItems"),
            false => ("prefixItems", "items"),
        };
        let fixed = part[prefix].as_array().map_or(0, Vec::len);
        for (index, item) in value.elements().enumerate() {
            let key = index.to_string();
            if index < fixed {
                self.child(part, &[prefix, &key], (&key, item), faults);
            } else if self.is_done(faults) || rest == "additionalItems" && !part[rest].is_object() {
                return;
            } else {
                self.child(part, &[rest], (&key, item), faults);
            }
        }
    }

    fn combinations(&mut self, part: &Value, value: Instance<'_>, faults: &mut Faults) {
        for index in 0..part["allOf"].as_array().map_or(0, Vec::len) {
            self.step(part, &["allOf", &index.to_string()], value, faults);
        }
        for keyword in ["anyOf", "oneOf"] {
            if let Some(branches) = part[keyword].as_array() {
                self.below(&[keyword], |search| search.union(keyword, branches, value, faults));
            }
        }
        // A placeholder may have decided the condition.
        if let Some(condition) = part.get("if").filter(|_| !self.gaps.touches(&self.path)) {
            let holds = self.below(&["if"], |search| search.fits(condition, value));
            self.step(part, &[if holds { "then" } else { "else" }], value, faults);
        }
    }

    fn reference(&mut self, part: &Value, value: Instance<'_>, faults: &mut Faults) {
        let parts = self.parts;
        let Some((path, target)) = parts.schema().and_then(|schema| schema.target(part)) else {
            return;
        };
        let key = (std::ptr::from_ref(target), address(value.json));
        let outer = std::mem::replace(&mut self.schema_path, path.into());
        // The validator is not asked first: one for each target would compile a chain once a link.
        if !self.explained.contains_key(&key) {
            // A schema that includes itself finds this entry, and adds nothing.
            self.explained.insert(key, Faults::new());
            let mut found = Faults::new();
            self.visit(target, value, &mut found);
            self.explained.insert(key, found);
        }
        self.schema_path = outer;
        faults.extend(self.explained.get(&key).into_iter().flatten().cloned());
    }

    fn union(
        &mut self,
        keyword: &str,
        branches: &[Value],
        value: Instance<'_>,
        faults: &mut Faults,
    ) {
        let indexed = || branches.iter().enumerate().map(|(at, branch)| (at.to_string(), branch));
        let fitting =
            indexed().filter(|(at, branch)| self.below(&[at], |search| search.fits(branch, value)));
        match fitting.take(if keyword == "oneOf" { 2 } else { 1 }).count() {
            0 => {}
            2 if !self.gaps.touches(&self.path) => {
                let mut defect = self.of_union(value, "is valid under more than one", keyword);
                defect.removable = vec![self.path.clone()];
                return faults.push(self.fault(defect, "", self.progress()));
            }
            _ => return,
        }
        let mut of_branches = Vec::new();
        for (at, branch) in indexed() {
            let mut found = Faults::new();
            self.below(&[&at], |search| search.visit(branch, value, &mut found));
            // This branch may fit once the gaps are filled.
            let Some(progress) = found.iter().map(|fault| fault.progress).min() else { return };
            of_branches.push((progress, found));
        }
        // Where the branches that got furthest agree on a place inside the value, that is the defect.
        let furthest = of_branches.iter().map(|(progress, _)| *progress).max().unwrap_or(0);
        let mut best = of_branches.iter().filter(|(progress, _)| *progress == furthest);
        if let Some((_, first)) = best.next().filter(|_| furthest > self.progress())
            && best.all(|(_, other)| other[0].defect.message == first[0].defect.message)
        {
            return faults.extend(first.iter().cloned());
        }
        // "Not valid under any of the schemas" alone gives a model nothing to act on.
        sort_by_key(&mut of_branches, |(progress, _)| std::cmp::Reverse(*progress));
        let firsts =
            of_branches.iter().take(5).map(|(_, found)| &found[0].defect.message[..found[0].brief]);
        let detail = format!(" ({})", firsts.collect::<Vec<_>>().join("; or "));
        let defect = self.of_union(value, "is not valid under any", keyword);
        faults.push(self.fault(defect, &detail, furthest));
    }

    fn of_union(&self, value: Instance<'_>, verdict: &str, keyword: &str) -> Defect {
        let (place, shown) = (place(&self.path), shown(value.json.text, 80));
        let message =
            format!("{place}: {shown} {verdict} of the schemas listed in the '{keyword}' keyword");
        let removable = value.is_null().then(|| self.path.clone()).into_iter().collect();
        Defect { removable, ..keyword::defect(&self.path, &self.schema_path, message) }
    }
}
