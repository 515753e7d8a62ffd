//! Reads a rules file. Whatever is not understood is refused, since it would enforce too little.

use super::expr::Expression;
use super::rule::Test;
use super::{Rule, RulesError, Section, Sections};
use crate::check::{Class, value};
use crate::json::Tape;
use crate::json::pointer::{child, is_field};
use crate::options::Options;
use serde_json::{Map, Value};
use std::collections::HashSet;
use std::sync::Arc;

fn refuse(path: &str, problem: impl ToString) -> RulesError {
    RulesError { path: path.into(), problem: problem.to_string() }
}

pub(super) fn read(text: &[u8]) -> Result<Value, RulesError> {
    let options = Options::new().strict(true).max_depth(value::MAX_DEPTH);
    let recovery = options.repair(text).map_err(|error| refuse("", error))?;
    let tape = Tape::new(recovery.json());
    match value::ambiguities(tape.root()).filter(|_| !recovery.truncated()) {
        Some(ambiguities) => match ambiguities.first() {
            Some((kind, path)) => Err(refuse(path, value::ambiguity(*kind, path).message)),
            None => Ok(value::to_value(tape.root())),
        },
        None => Err(refuse("", "the text is cut short")),
    }
}

pub(super) fn sections(file: &Value) -> Result<Sections, RulesError> {
    let keys =
        ["rules", "significant", "risk", "authored", "tools", "version", "description", "$schema"];
    let members = object(file, "", &keys)?;
    if members.get("version").is_some_and(|version| version != 1) {
        return Err(refuse("/version", "only version 1 is known"));
    }
    let mut sections = Sections { common: section(members, "")?, ..Sections::default() };
    if let Some(tools) = members.get("tools") {
        let tools = tools.as_object().ok_or_else(|| refuse("/tools", "expected an object"))?;
        for (name, tool) in tools {
            let path = child("/tools", name);
            sections.tools.insert(name.clone(), section(object(tool, &path, &keys[..4])?, &path)?);
        }
    }
    Ok(sections)
}

fn object<'a>(
    value: &'a Value,
    path: &str,
    keys: &[&str],
) -> Result<&'a Map<String, Value>, RulesError> {
    let expected = || format!("expected an object with some of the keys {}", keys.join(", "));
    let members = value.as_object().ok_or_else(|| refuse(path, expected()))?;
    match members.keys().find(|key| !keys.contains(&key.as_str())) {
        Some(key) => Err(refuse(&child(path, key), format!("unknown key; {}", expected()))),
        None => Ok(members),
    }
}

fn string<'a>(value: &'a Value, path: &str) -> Result<&'a str, RulesError> {
    value.as_str().ok_or_else(|| refuse(path, "expected a string"))
}

fn field(text: &str, path: &str) -> Result<String, RulesError> {
    let problem = || format!("{text:?} is not a JSON Pointer such as \"/amount\"");
    is_field(text).then(|| text.into()).ok_or_else(|| refuse(path, problem()))
}

fn fields(value: &Value, path: &str, least: usize) -> Result<Vec<String>, RulesError> {
    let items = value.as_array().filter(|items| items.len() >= least);
    let expected = || format!("expected a list of {least} or more JSON Pointers");
    let mut seen = HashSet::new();
    let each =
        items.ok_or_else(|| refuse(path, expected()))?.iter().enumerate().map(|(index, item)| {
            let path = format!("{path}/{index}");
            let text = string(item, &path)?;
            if seen.insert(text) { field(text, &path) } else { Err(refuse(&path, "listed twice")) }
        });
    each.collect()
}

fn section(members: &Map<String, Value>, path: &str) -> Result<Section, RulesError> {
    let mut section = Section::default();
    if let Some(risk) = members.get("risk") {
        let path = child(path, "risk");
        section.risk = string(risk, &path)?.parse().map_err(|error| refuse(&path, error))?;
    }
    if let Some(significant) = members.get("significant") {
        section.significant = fields(significant, &child(path, "significant"), 0)?;
    }
    if let Some(authored) = members.get("authored") {
        let path = child(path, "authored");
        let expected = || refuse(&path, "expected a list of JSON Pointers");
        for (index, item) in authored.as_array().ok_or_else(expected)?.iter().enumerate() {
            let path = format!("{path}/{index}");
            // Unlike a rule's field, it may be the root.
            let text = string(item, &path)?;
            section.authored.push(if text.is_empty() { text.into() } else { field(text, &path)? });
        }
    }
    if let Some(rules) = members.get("rules") {
        let path = child(path, "rules");
        let rules = rules.as_array().ok_or_else(|| refuse(&path, "expected a list of rules"))?;
        for (index, source) in rules.iter().enumerate() {
            section.rules.push(rule(source, &format!("{path}/{index}")).map_err(|mut error| {
                if let Some(name) = source["name"].as_str() {
                    error.problem = format!("{} (in the rule {name:?})", error.problem);
                }
                error
            })?);
        }
    }
    Ok(section)
}

fn rule(source: &Value, path: &str) -> Result<Rule, RulesError> {
    const KEYS: [&str; 10] = [
        "name",
        "class",
        "message",
        "description",
        "when",
        "exclusive",
        "together",
        "requires",
        "forbids",
        "expr",
    ];
    let members = object(source, path, &KEYS)?;
    let text = |key| members.get(key).map(|value| string(value, &child(path, key))).transpose();
    let class = match text("class")? {
        None | Some("domain") => Class::Domain,
        Some("authority") => Class::Authority,
        Some(_) => return Err(refuse(&child(path, "class"), "expected `domain` or `authority`")),
    };
    let mut when = Vec::new();
    if let Some(conditions) = members.get("when") {
        let path = child(path, "when");
        let expected = || refuse(&path, "expected an object of JSON Pointers and their values");
        for (key, value) in conditions.as_object().ok_or_else(expected)? {
            when.push((field(key, &path)?, value.clone()));
        }
    }
    let mut named: Vec<String> = when.iter().map(|(path, _)| path.clone()).collect();
    let mut tests = Vec::new();
    let lists = [
        ("exclusive", 2, Test::Exclusive as fn(_) -> _),
        ("together", 2, Test::Together),
        ("requires", 1, Test::Requires),
        ("forbids", 1, Test::Forbids),
    ];
    for (key, least, test) in lists {
        if let Some(list) = members.get(key) {
            let list = fields(list, &child(path, key), least)?;
            named.extend(list.iter().cloned());
            tests.push(test(list));
        }
    }
    if let Some(text) = text("expr")? {
        let expression =
            Expression::compile(text).map_err(|why| refuse(&child(path, "expr"), why))?;
        named.extend(expression.fields().map(String::from));
        tests.push(Test::Expr(Arc::new(expression)));
    }
    if tests.is_empty() {
        return Err(refuse(
            path,
            "expected one of exclusive, together, requires, forbids and expr",
        ));
    }
    let mut seen = HashSet::new();
    named.retain(|path| seen.insert(path.clone()));
    Ok(Rule {
        name: text("name")?.unwrap_or(path).into(),
        class,
        message: text("message")?.map(String::from),
        when,
        tests,
        fields: named,
        source: Some(source.clone()),
    })
}
