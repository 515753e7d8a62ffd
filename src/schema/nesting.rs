//! How deep a validator must go into a schema.
//!
//! The jsonschema crate compiles a chain of `$ref`s in quadratic time, and validates by recursion
//! with no limit of its own. Both are bounded here, before it sees the schema.

use super::dialect::Holds;
use super::{Resolved, SchemaError};
use crate::parse::VALUE_DEPTH;
use serde_json::Value;
use std::collections::HashMap;

/// The longest chain of `$ref`s, each inside the target of the one before.
const MAX_REFERENCES: usize = 10_000;
/// The most subschemas that may be entered at once, on the way to the deepest value of a call.
const MAX_ENTERED: usize = 32 * VALUE_DEPTH;

/// How one subschema leads to another.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Reference,
    /// Another keyword that applies to the same value, such as `allOf`.
    InPlace,
    /// A keyword that applies to a member or an element.
    Child,
}

/// For each subschema that the root leads to, the steps that go on from it.
struct Graph(Vec<Vec<(Step, usize)>>);

impl Resolved {
    /// Refuses a schema that would take a validator too long, or overflow its stack.
    pub(crate) fn limit_nesting(&self) -> Result<(), SchemaError> {
        let graph = Graph::of(self);
        let (references, _) = graph.longest(|step| Some(usize::from(step == Step::Reference)));
        let (in_all, is_recursive) = graph.longest(|_| Some(1));
        let (in_place, _) = graph.longest(|step| (step != Step::Child).then_some(1));
        let problem = if references > MAX_REFERENCES {
            format!("its $refs form a chain of more than {MAX_REFERENCES}")
        } else if in_place > MAX_ENTERED / VALUE_DEPTH && (is_recursive || in_all > MAX_ENTERED) {
            format!("a call could lead through more than {MAX_ENTERED} nested subschemas")
        } else {
            return Ok(());
        };
        Err(SchemaError::invalid("", problem))
    }

    fn steps<'a>(&'a self, part: &'a Value) -> Vec<(Step, &'a Value)> {
        let targets = ["$ref", "$dynamicRef"].map(|keyword| self.follow(part.get(keyword)?));
        let mut steps: Vec<_> =
            targets.iter().flatten().map(|(_, to)| (Step::Reference, *to)).collect();
        steps.extend(part.get("$recursiveRef").map(|_| (Step::Reference, &self.json)));
        for (key, value) in part.as_object().into_iter().flatten() {
            let step = match key.as_str() {
                "$defs" | "definitions" | "defs" => continue,
                "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => Step::InPlace,
                "dependentSchemas" | "dependencies" => Step::InPlace,
                _ => Step::Child,
            };
            match (Holds::of(key, value), value) {
                (None, _) => {}
                (Some(Holds::List), Value::Array(all)) => {
                    steps.extend(all.iter().map(|to| (step, to)));
                }
                (Some(Holds::Named), Value::Object(all)) => {
                    steps.extend(all.values().map(|to| (step, to)));
                }
                _ => steps.push((step, value)),
            }
        }
        steps
    }
}

impl Graph {
    fn of(schema: &Resolved) -> Self {
        let (mut parts, mut graph) = (vec![&schema.json], Vec::new());
        let mut numbers = HashMap::from([(std::ptr::from_ref(&schema.json), 0)]);
        while let Some(part) = parts.get(graph.len()) {
            let steps = schema.steps(part).into_iter().map(|(step, to)| {
                let number = numbers.entry(std::ptr::from_ref(to)).or_insert_with(|| {
                    parts.push(to);
                    parts.len() - 1
                });
                (step, *number)
            });
            graph.push(steps.collect());
        }
        Self(graph)
    }

    /// The longest path that a depth-first search finds, and whether it met a cycle. A step with no
    /// `length` is not taken.
    fn longest(&self, length: impl Fn(Step) -> Option<usize>) -> (usize, bool) {
        let (mut heights, mut has_cycle) = (vec![None; self.0.len()], false);
        let mut is_entered = vec![false; self.0.len()];
        let mut pending: Vec<_> = (0..self.0.len()).rev().map(|part| (part, false)).collect();
        while let Some((part, is_leaving)) = pending.pop() {
            let steps = self.0[part].iter().filter_map(|(step, to)| Some((length(*step)?, *to)));
            if is_leaving {
                has_cycle |= steps.clone().any(|(_, to)| heights[to].is_none());
                let below = steps.map(|(length, to)| length + heights[to].unwrap_or(0));
                heights[part] = Some(below.max().unwrap_or(0));
            } else if !std::mem::replace(&mut is_entered[part], true) {
                pending.push((part, true));
                pending.extend(steps.rev().map(|(_, to)| (to, false)));
            }
        }
        (heights.into_iter().flatten().max().unwrap_or(0), has_cycle)
    }
}
