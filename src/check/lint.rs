//! Reviews a tool's schema for what lets bad calls through.

use super::contract::Contract;
use super::formats::Formats;
use crate::json::derived::to_line;
use crate::json::pointer::child;
use crate::schema::{Schema, Subschemas};
use serde::Serialize;
use serde_json::{Map, Value};
use std::collections::HashMap;

named_enum! {
    /// What a [`Lint`] is about.
    pub enum LintKind {
        /// An object has properties, but no `required`.
        NoRequired = "no_required",
        /// A name in `required` is not among the properties.
        UndeclaredRequired = "undeclared_required",
        /// A number lacks a lower or an upper bound.
        UnboundedNumber = "unbounded_number",
        /// A string looks like a date or a time, but has no `format`.
        DateWithoutFormat = "date_without_format",
        /// Two booleans are opposites, and should be one enum.
        ContradictoryBooleans = "contradictory_booleans",
        /// A tool of a list has a schema that cannot be used, so no call to it passes.
        UnusableTool = "unusable_tool",
    }
}

/// A weakness in a schema.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Lint {
    /// What it is about.
    pub kind: LintKind,
    /// The tool's name, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// Where it is, as a JSON Pointer into the tool's schema.
    pub path: String,
    /// What is weak, and what to do about it.
    pub message: String,
}

impl Lint {
    /// The finding as one line of JSON.
    pub fn report(&self) -> String {
        to_line(self)
    }
}

const OPPOSITES: [(&str, &str); 16] = [
    ("on", "off"),
    ("enable", "disable"),
    ("enabled", "disabled"),
    ("activate", "deactivate"),
    ("active", "inactive"),
    ("open", "close"),
    ("open", "closed"),
    ("lock", "unlock"),
    ("locked", "unlocked"),
    ("show", "hide"),
    ("include", "exclude"),
    ("allow", "deny"),
    ("ascending", "descending"),
    ("asc", "desc"),
    ("public", "private"),
    ("buy", "sell"),
];
const DATE_WORDS: [&str; 8] =
    ["date", "datetime", "time", "timestamp", "deadline", "birthday", "birthdate", "dob"];

/// Reviews every tool of `schema`.
pub fn lint(schema: &Schema) -> Vec<Lint> {
    let mut found = Vec::new();
    for tool in schema.tools() {
        let root = Subschemas::of(Some(tool));
        let mut review = Review { root, tool: tool.name(), found: &mut found };
        if let Err(error) = Contract::compile(tool, Formats::Strict) {
            review.add(LintKind::UnusableTool, "", error.to_string());
        }
        if let Some(json) = tool.as_json() {
            review.visit(json, "", "", None);
        }
    }
    found
}

struct Review<'a> {
    root: Subschemas<'a>,
    tool: Option<&'a str>,
    found: &'a mut Vec<Lint>,
}

impl<'a> Review<'a> {
    fn add(&mut self, kind: LintKind, path: &str, message: String) {
        self.found.push(Lint {
            kind,
            tool: self.tool.map(String::from),
            path: path.into(),
            message,
        });
    }

    /// `name` is the property that `schema` describes. For a branch, `whole` is the schema that it
    /// is a branch of, since a keyword there covers the branch too.
    fn visit(&mut self, schema: &'a Value, path: &str, name: &str, whole: Option<&Subschemas<'a>>) {
        let Some(keywords) = schema.as_object() else { return };
        let own;
        let parts = match whole {
            Some(whole) => whole,
            None => {
                own = self.root.with(vec![schema]);
                &own
            }
        };
        self.object(schema, parts, path, whole.is_none());
        self.scalar(schema, parts, path, name);
        for (keyword, value) in keywords {
            let path = child(path, keyword);
            match (keyword.as_str(), value) {
                (
                    "properties" | "patternProperties" | "$defs" | "definitions" | "defs",
                    Value::Object(members),
                ) => {
                    for (name, member) in members {
                        self.visit(member, &child(&path, name), name, None);
                    }
                }
                ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(items)) => {
                    let whole = keyword.ends_with("Of").then_some(parts);
                    for (index, item) in items.iter().enumerate() {
                        self.visit(item, &format!("{path}/{index}"), name, whole);
                    }
                }
                ("then" | "else", _) => self.visit(value, &path, name, Some(parts)),
                ("items" | "additionalProperties", _) => self.visit(value, &path, name, None),
                _ => {}
            }
        }
    }

    fn object(&mut self, schema: &Value, parts: &Subschemas<'_>, path: &str, is_whole: bool) {
        let properties = schema["properties"].as_object().filter(|members| !members.is_empty());
        if is_whole && properties.is_some() && !parts.has("required") {
            let message = "no property is required, so an empty or cut call passes; add `required`";
            self.add(LintKind::NoRequired, path, message.into());
        }
        let required = schema["required"].as_array().into_iter().flatten();
        for (index, name) in required.enumerate() {
            if !parts.declares(name.as_str().unwrap_or_default()) {
                let message = format!("{name} is required, but is not among the properties");
                self.add(
                    LintKind::UndeclaredRequired,
                    &format!("{path}/required/{index}"),
                    message,
                );
            }
        }
        if let Some(properties) = properties {
            self.booleans(properties, path);
        }
    }

    fn booleans(&mut self, properties: &'_ Map<String, Value>, path: &str) {
        let booleans = properties
            .iter()
            .filter(|(_, schema)| self.root.with(vec![schema]).has_type("boolean"));
        let booleans: Vec<_> = booleans.map(|(name, _)| (words(name), name)).collect();
        let by_words: HashMap<_, _> = booleans.iter().cloned().collect();
        for (words, name) in &booleans {
            let swapped = OPPOSITES.iter().filter_map(|(yes, no)| {
                let mut other = words.clone();
                *other.iter_mut().find(|word| word == yes)? = (*no).into();
                Some(other)
            });
            let negated = ["no", "not"].map(|no| [&[no.to_owned()], &words[..]].concat());
            for other in swapped.chain(negated).filter_map(|other| by_words.get(&other)) {
                let message =
                    format!("{name:?} and {other:?} can both be true; make them one enum");
                let path = child(&child(path, "properties"), name);
                self.add(LintKind::ContradictoryBooleans, &path, message);
            }
        }
    }

    fn scalar(&mut self, schema: &Value, parts: &Subschemas<'_>, path: &str, name: &str) {
        let is = |kind: &str| {
            let kinds = &schema["type"];
            kinds == kind || kinds.as_array().is_some_and(|kinds| kinds.iter().any(|k| k == kind))
        };
        if parts.has("enum") || parts.has("const") {
            return;
        }
        let lacks = match (
            parts.has("minimum") || parts.has("exclusiveMinimum"),
            parts.has("maximum") || parts.has("exclusiveMaximum"),
        ) {
            (true, true) => None,
            (true, false) => Some("`maximum`"),
            (false, true) => Some("`minimum`"),
            (false, false) => Some("`minimum` or `maximum`"),
        };
        if let Some(lacks) = lacks.filter(|_| is("number") || is("integer")) {
            let message = format!("the number is unbounded: it has no {lacks}");
            self.add(LintKind::UnboundedNumber, path, message);
        }
        if is("string") && !parts.has("format") && !parts.has("pattern") && is_date(name, schema) {
            let message = "the string looks like a date or a time, but any text passes; add a \
                `format` such as `date` or `date-time`";
            self.add(LintKind::DateWithoutFormat, path, message.into());
        }
    }
}

fn is_date(name: &str, schema: &Value) -> bool {
    let words = words(name);
    let is_word = |word: &String| DATE_WORDS.contains(&word.trim_end_matches('s'));
    let named = match &words[..] {
        [_, .., last] if last == "at" => true,
        [.., last] if ["zone", "format", "unit", "id"].contains(&&**last) => false,
        _ => words.iter().any(is_word),
    };
    let description = schema["description"].as_str().unwrap_or_default().to_lowercase();
    named
        || ["yyyy", "iso 8601", "iso-8601", "rfc 3339"]
            .iter()
            .any(|sign| description.contains(sign))
}

/// The lower-case words of a name in snake, kebab or camel case.
pub(crate) fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if !c.is_alphanumeric() || c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
        after_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(String::from).collect()
}
