//! Inputs that would multiply the time or memory of a check.

use super::paths;
use crate::with_schema;
use json_suture::check::{Checker, DefectKind};
use json_suture::recover::{Decision, Recoverer, Request};
use json_suture::{ErrorKind, Options, Schema, Status};
use serde_json::{Value, json};

/// Filters of `and`, `or` and `not`, whose branches differ by a `const` or only by their keys.
fn filter(union: &str, is_tagged: bool) -> Checker {
    let inner = json!({"$ref": "#/$defs/filter"});
    let branch = |op: &str, key: &str, schema: Value| match is_tagged {
        true => {
            json!({"type": "object", "required": ["op", key], "properties": {"op": {"const": op}, key: schema}})
        }
        false => {
            json!({"type": "object", "required": [op], "properties": {op: schema}, "additionalProperties": false})
        }
    };
    let list = json!({"type": "array", "items": inner});
    let branches = [
        branch("and", "args", list.clone()),
        branch("or", "args", list.clone()),
        branch("not", "args", list),
        branch("eq", "args", json!({"type": "integer"})),
    ];
    with_schema(json!({"$ref": "#/$defs/filter", "$defs": {"filter": {union: branches}}}))
}

/// The text before the leaf's value, the text after it, and its path.
fn nested(levels: usize, is_tagged: bool) -> (String, String, String) {
    let ops = ["and", "or", "not"].into_iter().cycle().take(levels).chain(["eq"]);
    let key = |op| if is_tagged { "args" } else { op };
    let open = |op| {
        format!(
            r#"{{{}"{}":"#,
            if is_tagged { format!(r#""op":"{op}","#) } else { String::new() },
            key(op)
        )
    };
    let before: Vec<_> = ops.clone().map(open).collect();
    let path: Vec<_> = ops.map(key).collect();
    (before.join("["), format!("}}{}", "]}".repeat(levels)), format!("/{}", path.join("/0/")))
}

#[test]
fn a_wrong_leaf_deep_in_a_recursive_union_is_named() {
    for (union, is_tagged) in [("anyOf", true), ("oneOf", true), ("anyOf", false), ("oneOf", false)]
    {
        let checker = filter(union, is_tagged);
        for levels in [0, 1, 30, 63] {
            let (before, after, path) = nested(levels, is_tagged);
            assert!(checker.check(format!("{before}1{after}")).passed());
            let checked = checker.check(format!(r#"{before}"one"{after}"#));
            assert_eq!(paths(&checked), [&path], "{union} {levels}");
            assert!(checked.defects()[0].message.ends_with(r#""one" is not of type "integer""#));
        }
    }
}

#[test]
fn a_cut_deep_in_a_recursive_union_blames_nothing_else() {
    for is_tagged in [true, false] {
        let (checker, call) = (filter("anyOf", is_tagged), nested(30, is_tagged).0 + "12");
        let kinds: Vec<_> =
            checker.check(&call).defects().iter().map(|defect| defect.kind).collect();
        assert_eq!(kinds, [DefectKind::Cut]);
        let outcome = Recoverer::new(checker).run(Request::new(call), |_| Ok::<_, String>("{}"));
        assert_ne!(outcome.decision(), Decision::Execute);
    }
}

#[test]
fn unions_that_double_at_each_step_are_explained_once() {
    let step = |at: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", at + 1)});
        (at.to_string(), json!({"anyOf": [next, next]}))
    };
    let mut defs: serde_json::Map<_, _> = (0..40).map(step).collect();
    defs.insert("40".into(), json!({"properties": {"n": {"type": "integer"}}}));
    let checker = with_schema(json!({"$ref": "#/$defs/0", "$defs": defs}));
    assert_eq!(paths(&checker.check(r#"{"n":"1"}"#)), ["/n"]);
}

#[test]
fn a_defect_behind_a_long_chain_of_references_is_named() {
    // Only a link with keywords of its own counts towards the depth of the search.
    for (links, beside) in [(1000, json!({})), (300, json!({"type": "object"}))] {
        let link = |at: usize| {
            let mut link = beside.clone();
            link["$ref"] = format!("#/$defs/{}", at + 1).into();
            (at.to_string(), link)
        };
        let mut defs: serde_json::Map<_, _> = (0..links).map(link).collect();
        defs.insert(links.to_string(), json!({"properties": {"n": {"type": "integer"}}}));
        let checker = with_schema(json!({"$ref": "#/$defs/0", "$defs": defs}));
        assert_eq!(paths(&checker.check(r#"{"n":"1"}"#)), ["/n"]);
    }
}

#[test]
fn the_search_for_defects_stops_at_the_number_listed() {
    // All of them would be a hundred million.
    let required: Vec<_> = (0..1000).map(|at| format!("k{at}")).collect();
    let checker = with_schema(json!({"items": {"required": required}}));
    let checked = checker.check(format!("[{}{{}}]", "{},".repeat(100_000)));
    assert_eq!(checked.defects().len(), 100);
    assert_eq!(checked.defects()[99].path, "/0/k99");
}

#[test]
fn a_call_with_too_many_values_is_refused() {
    let call = r#"{"a": [1, [], {"b": ",[{"}], "c": { }}"#;
    assert!(Checker::new().max_values(7).check(call).passed());
    let checked = Checker::new().max_values(6).check(call);
    assert_eq!(checked.defects()[0].kind, DefectKind::Unreadable);
    assert_eq!(checked.recovery().unwrap_err().kind(), ErrorKind::Values);
    let quoted = json!({"name": "f", "arguments": call}).to_string();
    assert!(!Checker::new().max_values(6).check(quoted).passed());

    let zeros = format!("[{}0]", "0,".repeat(Checker::DEFAULT_MAX_VALUES));
    assert!(Checker::new().check(zeros).defects()[0].message.contains("limit of 1000000 values"));
}

#[test]
fn values_that_the_limit_cannot_see_are_not_read() {
    let schema = Schema::from_value(&json!({"properties": {"a": {"type": "array"}}})).unwrap();
    let coercing = Checker::with_options(Options::new().schema(schema).coerce(true)).unwrap();
    let quoted = |spaces: usize| format!(r#"{{"a":"[{}]"}}"#, " ".repeat(spaces));
    assert!(coercing.check(quoted(100)).passed());
    assert!(!coercing.check(quoted(16 << 20)).passed());
    // Taken out of its string, the list has more values than the text showed.
    let checked = coercing.max_values(3).check(r#"{"a":"[1,2]"}"#);
    assert_eq!(checked.recovery().unwrap_err().kind(), ErrorKind::Values);

    for (words, status) in [(100, Status::Repaired), (1 << 18, Status::Guessed)] {
        let checked = Checker::new().check(format!("{}\n{{\"a\":1}}", "word ".repeat(words)));
        assert_eq!(checked.recovery().unwrap().status(), status);
    }
}
