//! When a cut object may have lost members that its schema does not declare.

use crate::with_schema;
use json_suture::{Options, Schema, Status};
use serde_json::{Value, json};

fn recovered(schema: &Value, text: &str) -> (String, Status) {
    let recovery = Options::new().schema(Schema::from_value(schema).unwrap()).repair(text).unwrap();
    (recovery.json().into(), recovery.status())
}

fn is_whole(schema: &Value, text: &str) -> bool {
    recovered(schema, text).1 == Status::Repaired
}

fn object(more: Value) -> Value {
    let mut schema = json!({"properties": {"aa": {"const": "x"}}, "required": ["aa"]});
    schema.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    schema
}

#[test]
fn only_its_keywords_close_a_bare_schema() {
    let inherits = json!({"allOf": [object(json!({}))], "unevaluatedProperties": false});
    let (open, closed) = (object(json!({})), object(json!({"additionalProperties": false})));
    let draft7 = "http://json-schema.org/draft-07/schema#";
    for (schema, is_closed) in [
        (open.clone(), false),
        (closed.clone(), true),
        (inherits, true),
        (object(json!({"additionalProperties": {"not": {}}})), true),
        (object(json!({"additionalProperties": false, "patternProperties": {"^x": {}}})), false),
        (object(json!({"unevaluatedProperties": false})), true),
        (object(json!({"unevaluatedProperties": false, "$schema": draft7})), false),
        (object(json!({"unevaluatedProperties": false, "patternProperties": {"^x": {}}})), false),
        (
            object(
                json!({"unevaluatedProperties": false, "anyOf": [{}, {"additionalProperties": true}]}),
            ),
            false,
        ),
        (object(json!({"maxProperties": 1})), true),
        (object(json!({"maxProperties": 2})), false),
        (object(json!({"propertyNames": {"enum": ["aa"]}})), true),
        (
            object(
                json!({"propertyNames": {"$ref": "#/$defs/k"}, "$defs": {"k": {"const": "aa"}}}),
            ),
            true,
        ),
        (object(json!({"propertyNames": {"enum": ["aa", "b"]}})), false),
        (object(json!({"propertyNames": {"maxLength": 2}})), false),
        (json!({"allOf": [open, closed]}), true),
        (json!({"anyOf": [open, closed]}), false),
        (object(json!({"x-suture-closed": true})), true),
    ] {
        for text in [r#"{"aa":"x""#, r#"{"aa":"#, r#"{"a"#, "{"] {
            assert_eq!(is_whole(&schema, text), is_closed, "{text} under {schema}");
        }
        assert!(!is_whole(&schema, r#"{"aa":"x","#), "{schema}");
    }
}

#[test]
fn a_cut_key_may_be_an_undeclared_one() {
    let schema = json!({"properties": {"level": {}}});
    assert_eq!(recovered(&schema, r#"{"le"#).0, "{}");
    assert_eq!(
        recovered(&json!({"name": "t", "parameters": schema}), r#"{"le"#).0,
        r#"{"level":null}"#
    );
}

#[test]
fn max_properties_counts_a_repeated_key_once() {
    let schema = json!({"maxProperties": 2, "properties": {"a": {}, "z": {}}});
    assert!(is_whole(&schema, r#"{"a":1,"b":"x""#));
    assert!(!is_whole(&schema, r#"{"b":1,"b":"x""#));
    assert!(!is_whole(&schema, r#"{"a":1,"a":"x""#));
}

#[test]
fn a_call_is_closed_and_a_reply_is_not() {
    let (schema, text) = (object(json!({})), r#"{"aa":"x""#);
    let tool = json!({"name": "t", "parameters": schema});
    assert!(is_whole(&tool, text) && is_whole(&json!([tool]), text));
    let format = json!({"type": "json_schema", "json_schema": {"name": "t", "schema": schema}});
    assert!(!is_whole(&json!({"response_format": format}), text));

    let checked = with_schema(schema).check(text);
    assert_eq!(checked.recovery().unwrap().status(), Status::Repaired);
}

#[test]
fn checking_calls_leaves_the_shared_schema_open() {
    let schema = Schema::from_value(&object(json!({}))).unwrap();
    let checker = json_suture::check::Checker::new().schema(schema.clone()).unwrap();
    assert_eq!(checker.check("{").recovery().unwrap().status(), Status::Repaired);
    assert_eq!(Options::new().schema(schema).repair("{").unwrap().status(), Status::Partial);
}

#[cfg(feature = "logs")]
#[cfg(feature = "cli")]
#[test]
fn a_cut_log_record_may_have_lost_members() {
    let folder = tempfile::tempdir().unwrap();
    let (schema, log) = (folder.path().join("schema.json"), folder.path().join("a.log"));
    std::fs::write(&log, "{\"aa\":\"x\"\n").unwrap();
    for (more, status) in [(json!({}), "partial"), (json!({"maxProperties": 1}), "repaired")] {
        std::fs::write(&schema, object(more).to_string()).unwrap();
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_suture"));
        let output = command.arg("logs").arg(&log).arg("--schema").arg(&schema).output().unwrap();
        let record = String::from_utf8(output.stdout).unwrap();
        assert!(record.contains(status), "{record}");
    }
}

#[cfg(feature = "schemars")]
#[test]
fn a_rust_type_is_closed() {
    let schema = Schema::of::<std::ops::Range<bool>>().unwrap();
    let recovery = Options::new().schema(schema).repair(r#"{"start":false,"end":true"#).unwrap();
    assert_eq!(recovery.status(), Status::Repaired);
}
