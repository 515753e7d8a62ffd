//! Documents that obey a JSON Schema.
//!
//! The generator follows the common keywords, and a validator has the last word. So a keyword that
//! it does not follow costs more attempts, and never gives a wrong instance.

mod scalar;

use super::Document;
use super::dice::{Dice, seeded_bytes};
use super::spell::{Awkwardness, Speller, WORDS, awkward_text};
use crate::schema::{Resolved, Schema};
use arbitrary::{Error, Result, Unstructured};
use serde_json::{Map, Value};

const ATTEMPTS: usize = 64;
/// How often a value is drawn until it has the right length, or is unlike the other elements.
const DRAWS: usize = 16;
/// Bounds the work of one attempt, since a schema can be recursive or ask for a billion items.
const BUDGET: usize = 100_000;
const MAX_DEPTH: usize = 64;
/// Below this depth, a container gets only what it must have.
const RICH_DEPTH: usize = 4;
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// Why a schema cannot have [`Instances`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no instances can be generated: {0}")]
pub struct InstancesError(String);

/// Generates instances of a schema, in awkward spellings.
///
/// They keep to what [completion assumes](crate::Options::schema): integers have no fraction or
/// exponent, and an object with `properties` has other members only where a keyword invites them.
///
/// ```
/// use json_suture::damage::{Instances, arbitrary::Unstructured, seeded_bytes};
///
/// let schema = json_suture::Schema::parse(r#"{"type":"integer","minimum":3,"maximum":5}"#)?;
/// let instance = Instances::new(&schema)?.generate(&mut Unstructured::new(&seeded_bytes(1, 64)))?;
/// assert!(["3", "4", "5"].contains(&instance.text()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Instances {
    schema: Schema,
    #[cfg(feature = "check")]
    validator: crate::check::ValueValidator,
    #[cfg(not(feature = "check"))]
    validator: jsonschema::Validator,
}

impl Instances {
    /// Prepares for one schema or tool.
    ///
    /// # Errors
    /// If it is a list of several tools, or the validator refuses it.
    pub fn new(schema: &Schema) -> Result<Self, InstancesError> {
        let [schema] = schema.tools() else {
            return Err(InstancesError("pick one tool of the list".into()));
        };
        let json = schema.as_json().unwrap_or(&Value::Bool(true));
        #[cfg(feature = "check")]
        let validator = crate::check::ValueValidator::new(json);
        #[cfg(not(feature = "check"))]
        let validator = jsonschema::options().offline().should_validate_formats(true).build(json);
        let validator = validator.map_err(|error| InstancesError(error.to_string()))?;
        Ok(Self { schema: schema.clone(), validator })
    }

    /// One instance, which the jsonschema crate has accepted.
    ///
    /// # Errors
    /// [`Error::IncorrectFormat`], if 64 attempts find none. The schema may have none, or allow
    /// few values through a keyword that is only checked, such as `not`.
    pub fn generate(&self, u: &mut Unstructured<'_>) -> Result<Document> {
        let seed: u16 = u.arbitrary()?;
        let root = self.schema.resolved().ok_or(Error::IncorrectFormat)?;
        let attempt = |u: &mut Unstructured<'_>| {
            let value = Maker { root, u, left: BUDGET }.value(vec![&root.json], 0);
            value.filter(|value| self.validator.is_valid(value))
        };
        // Bytes that have run out would give the same attempt again.
        let retry = |index| {
            attempt(&mut Unstructured::new(&seeded_bytes(u64::from(seed) << 8 | index as u64, 512)))
        };
        let value = attempt(u).or_else(|| (1..ATTEMPTS).find_map(retry));
        Speller::new(u, Awkwardness::Portable).respell(&value.ok_or(Error::IncorrectFormat)?)
    }

    #[cfg(all(unix, feature = "cli"))]
    pub(super) fn includes(&self, document: &Document) -> bool {
        serde_json::from_str(document.text()).is_ok_and(|value| self.validator.is_valid(&value))
    }
}

/// Schemas that all apply to one value.
struct All<'s>(Vec<&'s Map<String, Value>>);

impl<'s> All<'s> {
    fn each(&self, keyword: &str) -> impl Iterator<Item = &'s Value> {
        self.0.iter().filter_map(move |schema| schema.get(keyword))
    }

    fn has(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.each(keyword).next().is_some())
    }

    /// The tightest of the bounds on a length.
    fn lengths(&self, min: &str, max: &str) -> (usize, usize) {
        let sizes =
            |keyword| self.each(keyword).filter_map(Value::as_f64).map(|size| size as usize);
        (sizes(min).max().unwrap_or(0), sizes(max).min().unwrap_or(usize::MAX))
    }

    fn allows(&self, name: &str) -> bool {
        let is = |given: &Value| given == name || name == "integer" && given == "number";
        self.each("type")
            .all(|given| given.as_array().map_or(is(given), |list| list.iter().any(is)))
    }

    /// Whether a value suits the types, lists and bounds. If it did not, the validator might still
    /// accept the whole through another branch, which declares other members.
    fn admits(&self, value: &Value) -> bool {
        let (name, size, bounds) = match value {
            Value::Null => ("null", 0, ["", ""]),
            Value::Bool(_) => ("boolean", 0, ["", ""]),
            Value::Number(number) if number.is_f64() => ("number", 0, ["", ""]),
            Value::Number(_) => ("integer", 0, ["", ""]),
            Value::String(text) => ("string", text.chars().count(), ["minLength", "maxLength"]),
            Value::Array(elements) => ("array", elements.len(), ["minItems", "maxItems"]),
            Value::Object(members) => ("object", members.len(), ["minProperties", "maxProperties"]),
        };
        let (min, max) = self.lengths(bounds[0], bounds[1]);
        // Without a `const`, the value was drawn from the first list.
        let lists = self.each("enum").skip((!self.has(&["const"])).into());
        let mut lists = lists.filter_map(Value::as_array);
        let holds = |keyword, test: fn(&f64, &f64) -> bool| {
            let mut bounds = self.each(keyword).filter_map(Value::as_f64);
            value.as_f64().is_none_or(|number| bounds.all(|bound| test(&number, &bound)))
        };
        self.allows(name)
            && (min..=max).contains(&size)
            && holds("minimum", f64::ge)
            && holds("maximum", f64::le)
            && holds("exclusiveMinimum", f64::gt)
            && holds("exclusiveMaximum", f64::lt)
            && self.each("const").all(|only| only == value)
            && lists.all(|list| list.contains(value))
    }
}

struct Maker<'s, 'u, 'a> {
    root: &'s Resolved,
    u: &'u mut Unstructured<'a>,
    left: usize,
}

impl<'s> Maker<'s, '_, '_> {
    fn spend(&mut self, work: usize) -> Option<()> {
        self.left = self.left.checked_sub(work)?;
        Some(())
    }

    /// Follows references, and picks a branch wherever there are several.
    fn gather(&mut self, mut todo: Vec<&'s Value>) -> Option<All<'s>> {
        let mut all: Vec<&Map<_, _>> = Vec::new();
        while let Some(schema) = todo.pop() {
            self.spend(1 + all.len())?;
            let target = self.root.target(schema);
            let Some(schema) = schema.as_object() else {
                (schema != false).then_some(())?;
                continue;
            };
            if all.iter().any(|seen| std::ptr::eq(*seen, schema)) {
                continue;
            }
            all.push(schema);
            let list = |keyword| schema.get(keyword).and_then(Value::as_array);
            todo.extend(target.map(|(_, target)| target));
            todo.extend(list("allOf").into_iter().flatten());
            for branches in [list("anyOf"), list("oneOf")].into_iter().flatten() {
                todo.push(self.u.one_of(branches)?);
            }
            if schema.contains_key("if") {
                let path = self.u.pick(&[&["if", "then"][..], &["else"]]);
                todo.extend(path.iter().filter_map(|keyword| schema.get(*keyword)));
            }
        }
        Some(All(all))
    }

    fn value(&mut self, schemas: Vec<&'s Value>, depth: usize) -> Option<Value> {
        self.spend(1).filter(|()| depth < MAX_DEPTH)?;
        let all = self.gather(schemas)?;
        let listed = all.each("const").next().map(std::slice::from_ref);
        if let Some(members) = listed.or_else(|| Some(all.each("enum").next()?.as_array()?)) {
            self.spend(members.len())?;
            return self.u.one_of(members.iter().filter(|member| all.admits(member))).cloned();
        }
        let allowed = || TYPES.into_iter().filter(|name| all.allows(name));
        let hinted = allowed().filter(|name| match *name {
            _ if all.has(&["type"]) => true,
            "object" => all.has(&["properties", "required", "additionalProperties"]),
            "array" => all.has(&["items", "prefixItems"]),
            _ => false,
        });
        match self.u.one_of(hinted).or_else(|| self.u.one_of(allowed()))? {
            "null" => Some(Value::Null),
            "boolean" => Some(self.u.one_in(2).into()),
            "string" => {
                let text = scalar::string(&all, self.left, self.u)?;
                self.spend(text.len()).map(|()| text.into()).filter(|text| all.admits(text))
            }
            "array" => self.array(&all, depth),
            "object" => self.object(&all, depth),
            name => scalar::number(&all, name == "integer", self.u).filter(|n| all.admits(n)),
        }
    }

    fn array(&mut self, all: &All<'s>, depth: usize) -> Option<Value> {
        let (min, max) = all.lengths("minItems", "maxItems");
        let min = min.max(all.has(&["contains"]).into());
        let spare = if depth < RICH_DEPTH { self.u.below(4) } else { 0 };
        let unique = all.each("uniqueItems").any(|unique| unique == true);
        let mut elements = Vec::new();
        (min <= self.left).then_some(())?;
        for index in 0..min.saturating_add(spare).min(max) {
            let of = |schema: &&'s Map<String, Value>| {
                let (prefix, rest) = match schema.get("items") {
                    Some(items @ Value::Array(_)) => (Some(items), schema.get("additionalItems")),
                    items => (schema.get("prefixItems"), items),
                };
                prefix.and_then(|prefix| prefix.get(index)).or(rest)
            };
            let contains = all.each("contains").filter(|_| index == 0);
            let schemas: Vec<_> = all.0.iter().filter_map(of).chain(contains).collect();
            let draw = || {
                self.spend(if unique { index } else { 0 })?;
                self.value(schemas.clone(), depth + 1)
            };
            let mut draws = std::iter::from_fn(draw).take(DRAWS);
            match draws.find(|element| !(unique && elements.contains(element))) {
                Some(element) => elements.push(element),
                None if index >= min => break,
                None => return None,
            }
        }
        Some(elements.into()).filter(|array| all.admits(array))
    }

    fn object(&mut self, all: &All<'s>, depth: usize) -> Option<Value> {
        let names =
            |list: &'s Value| list.as_array().into_iter().flatten().filter_map(Value::as_str);
        let maps = |keyword| all.each(keyword).filter_map(Value::as_object).flatten();
        let (min, max) = all.lengths("minProperties", "maxProperties");
        let rich = depth < RICH_DEPTH;

        let mut optional: Vec<String> = Vec::new();
        for (name, _) in maps("properties") {
            self.spend(1)?;
            if rich && self.u.below(3) > 0 || optional.len() < min {
                optional.push(name.clone());
            }
        }
        let mut patterned = Vec::new();
        for (pattern, schema) in maps("patternProperties") {
            if rich && self.u.one_in(2) {
                patterned
                    .extend(scalar::matching(pattern, 0, 64, self.u).map(|name| (name, schema)));
            }
        }
        optional.extend(patterned.iter().map(|(name, _)| name.clone()));
        let mut extras = all.each("additionalProperties").peekable();
        if (extras.peek().is_some() || !all.has(&["properties"]))
            && extras.all(|rest| rest != false)
        {
            let count = min.max(if rich { self.u.below(3) } else { 0 });
            self.spend(count)?;
            for index in 0..count {
                let rules: Vec<_> = all.each("propertyNames").collect();
                optional.push(match self.u.one_in(2) {
                    _ if !rules.is_empty() => scalar::string(&self.gather(rules)?, 64, self.u)?,
                    true => awkward_text(self.u),
                    false => format!("{}{index}", self.u.pick(WORDS)),
                });
            }
        }

        let mut todo: Vec<_> = optional.into_iter().map(|name| (name, false)).collect();
        todo.extend(all.each("required").flat_map(names).map(|name| (name.into(), true)));
        let mut members = Map::new();
        while let Some((name, required)) = todo.pop() {
            if members.contains_key(&name) || !required && members.len() >= max {
                continue;
            }
            let mut schemas: Vec<_> = patterned
                .iter()
                .filter(|(key, _)| *key == name)
                .map(|(_, schema)| *schema)
                .collect();
            let is_extra = schemas.is_empty();
            schemas.extend(all.0.iter().filter_map(|schema| {
                let declared = schema.get("properties").and_then(|declared| declared.get(&name));
                declared.or(schema.get("additionalProperties").filter(|_| is_extra))
            }));
            let value = match self.value(schemas, depth + 1) {
                None if !required => continue,
                value => value?,
            };
            let dependents = all.each("dependentRequired").chain(all.each("dependencies"));
            let needed = dependents.filter_map(|map| map.get(&name)).flat_map(names);
            todo.extend(needed.map(|name| (name.into(), true)));
            members.insert(name, value);
        }
        Some(members.into())
    }
}
