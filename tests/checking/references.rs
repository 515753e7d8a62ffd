//! Identifiers, anchors and base URIs in each draft, and long chains of references.

use super::paths;
use crate::with_schema;
use json_suture::check::Checker;
use json_suture::{Options, Schema};
use serde_json::{Map, Value, json};

/// The guide and the validator both find that `n` must be `"yes"`.
#[track_caller]
fn assert_reaches_yes(schema: Value) {
    let options = Options::new().schema(Schema::from_value(&schema).unwrap());
    assert_eq!(options.repair(r#"{"n":"y"#).unwrap().json(), r#"{"n":"yes"}"#, "{schema}");
    let checker = with_schema(schema.clone());
    assert!(checker.check(r#"{"n":"yes"}"#).passed(), "{schema}");
    assert_eq!(paths(&checker.check(r#"{"n":"no"}"#)), ["/n"], "{schema}");
}

const DRAFTS: [(&str, &str); 4] = [
    ("http://json-schema.org/draft-04/schema#", "id"),
    ("http://json-schema.org/draft-07/schema#", "$id"),
    ("https://json-schema.org/draft/2019-09/schema", "$id"),
    ("https://json-schema.org/draft/2020-12/schema", "$id"),
];

#[test]
fn identifiers_name_their_schema_in_every_draft() {
    for (draft, id) in DRAFTS {
        for (named, reference) in [
            ("#name", "#name"),
            ("#name", "root.json#name"),
            ("part.json#", "part.json"),
            ("part.json#name", "part.json#name"),
            ("../b/part.json", "http://example.com/b/part.json"),
            ("//example.org/part", "http://example.org/x/../part"),
            ("urn:example:part", "urn:example:part"),
        ] {
            assert_reaches_yes(json!({"$schema": draft, id: "http://example.com/a/root.json#",
                "properties": {"n": {"$ref": reference}},
                "definitions": {"it": {id: named, "enum": ["yes"]}}}));
        }
    }
    assert_reaches_yes(json!({"properties": {"n": {"$ref": "#name"}},
        "definitions": {"it": {"id": "#name", "enum": ["yes"]}}}));
}

#[test]
fn a_pointer_is_relative_to_the_nearest_resource_that_has_it() {
    let (yes, no) = (json!({"it": {"enum": ["yes"]}}), json!({"it": {"enum": ["no"]}}));
    let (pointer, uri) = ("#/definitions/it", "http://example.com/inner");
    for (draft, id) in DRAFTS {
        let root = |n: Value, definitions: &Value| json!({"$schema": draft, "properties": {"n": n}, "definitions": definitions});
        let all_of = json!([{"$ref": pointer}]);
        assert_reaches_yes(root(json!({id: uri, "allOf": all_of, "definitions": yes}), &no));
        assert_reaches_yes(root(json!({id: uri, "allOf": all_of}), &yes));
        assert_reaches_yes(root(json!({id: "#/properties/n", "allOf": all_of}), &yes));
        assert_reaches_yes(root(json!({id: uri, "$ref": pointer, "definitions": yes}), &json!({})));
        // Before 2019, an identifier beside a `$ref` does not change its base.
        let (inner, outer) = if draft.contains("draft-0") { (&no, &yes) } else { (&yes, &no) };
        assert_reaches_yes(root(json!({id: uri, "$ref": pointer, "definitions": inner}), outer));
    }
}

#[test]
fn an_anchor_may_be_in_a_target_outside_the_keywords() {
    assert_reaches_yes(
        json!({"properties": {"a": {"$ref": "#/components/It"}, "n": {"$ref": "#it"}},
        "components": {"It": {"$anchor": "it", "enum": ["yes"]}}}),
    );
}

#[test]
fn dynamic_references_are_validated() {
    let recursive = json!({"$schema": DRAFTS[2].0, "$recursiveAnchor": true, "type": "object",
        "properties": {"n": {"$recursiveRef": "#"}}});
    let dynamic = json!({"$id": "http://example.com/root", "$ref": "tree", "type": "object",
        "$dynamicAnchor": "node", "$defs": {"tree": {"$id": "tree", "$dynamicAnchor": "node",
            "properties": {"n": {"$dynamicRef": "#node"}}}}});
    let absolute = json!({"$id": "urn:x:root", "$dynamicAnchor": "node", "type": "object",
        "properties": {"n": {"$dynamicRef": "urn:x:root#node"}}});
    for checker in [recursive, dynamic, absolute].map(with_schema) {
        assert!(checker.check(r#"{"n":{}}"#).passed());
        assert!(!checker.check(r#"{"n":1}"#).passed());
    }
}

fn chain(links: usize, link: impl Fn(Value) -> Value, end: Value) -> Value {
    let next = |at: usize| (at.to_string(), link(json!({"$ref": format!("#/$defs/{}", at + 1)})));
    let mut defs: Map<_, _> = (0..links).map(next).collect();
    defs.insert(links.to_string(), end);
    json!({"$ref": "#/$defs/0", "$defs": defs})
}

#[test]
fn a_chain_of_bare_references_may_have_any_length() {
    assert_reaches_yes(chain(100_000, |next| next, json!({"properties": {"n": {"const": "yes"}}})));
}

#[test]
fn what_the_validator_could_not_bear_is_refused() {
    let refusal = |schema: Value| {
        Checker::new().schema(Schema::from_value(&schema).unwrap()).unwrap_err().to_string()
    };
    let (in_place, nested) = (|next| json!({"allOf": [next]}), |next| json!({"items": next}));
    assert!(refusal(chain(10_001, nested, json!({}))).contains("chain of more than 10000"));
    assert!(refusal(chain(3000, in_place, json!({}))).contains("4096 nested subschemas"));
    let dynamic = |next: Value| json!({"$dynamicRef": next["$ref"]});
    assert!(refusal(chain(10_001, dynamic, json!({}))).contains("chain of more than 10000"));
    let again = json!({"type": "array", "items": {"$ref": "#"}});
    assert!(refusal(chain(100, in_place, again.clone())).contains("4096 nested subschemas"));

    let deepest = |leaf| format!("{}{leaf}{}", "[".repeat(127), "]".repeat(127));
    let checker = with_schema(chain(15, in_place, again));
    assert!(checker.check(deepest("[]")).passed());
    assert!(!checker.check(deepest("1")).passed());
}
