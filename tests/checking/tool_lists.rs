//! The files, keywords, patterns and formats that people's tools come with.

use super::paths;
use crate::with_schema;
use json_suture::Schema;
use json_suture::check::{DefectKind, Formats, LintKind, Rules, lint};
use serde_json::{Value, json};

fn pay() -> Value {
    json!({"type": "object", "required": ["cents"], "properties": {"cents": {"type": "integer"}}})
}

#[test]
fn a_schema_is_found_in_requests_and_replies() {
    let spec = json!({"toolSpec": {"name": "pay", "inputSchema": {"json": pay()}}});
    let format = json!({"type": "json_schema", "json_schema": {"name": "pay", "schema": pay()}});
    for file in [
        spec.clone(),
        json!({"toolConfig": {"tools": [spec, {"cachePoint": {"type": "default"}}]}}),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "pay", "inputSchema": pay()}]}}),
        json!({"model": "m", "messages": [], "response_format": format}),
        json!({"tools": [{"type": "web_search"}], "response_format": format}),
        json!({"tools": [], "text": {"format": {"type": "json_schema", "name": "pay", "schema": pay()}}}),
        json!({"output_config": {"format": {"type": "json_schema", "schema": pay()}}}),
        json!({"contents": [], "generationConfig": {"responseSchema": pay()}}),
        json!({"model": "m", "messages": [], "format": pay()}),
        json!([{"type": "tool_search", "parameters": {}}, {"name": "pay", "parameters": pay()}]),
        json!([{"googleSearch": {}, "urlContext": {}, "retrieval": null}, {"name": "pay", "parameters": pay()}]),
    ] {
        let checker = with_schema(file.clone());
        assert!(checker.check(r#"{"cents":1}"#).passed(), "{file}");
        assert_eq!(paths(&checker.check(r#"{"cents":"1"}"#)), ["/cents"], "{file}");
    }
    assert!(Schema::from_value(&json!({"response_format": {"type": "json_object"}})).is_err());
}

#[test]
fn a_list_of_built_in_tools_loads_and_lets_no_call_pass() {
    for list in [
        json!([{"type": "bash_20250124", "name": "bash"}]),
        json!([{"type": "web_search"}, {"codeExecution": {}}]),
    ] {
        let checker = with_schema(list);
        for call in ["{}", r#"{"name":"bash","arguments":{}}"#, r#"{"name":"pay","arguments":{}}"#]
        {
            assert!(!checker.check(call).passed(), "{call}");
        }
    }
}

#[test]
fn an_unusable_tool_does_not_spoil_its_list() {
    let bad = |schema| json!({"name": "bad", "parameters": schema});
    for unusable in [
        json!([bad(json!({"type": "dict"}))]),
        json!([bad(json!({"$ref": "other.json"}))]),
        json!([bad(json!({"pattern": "("}))]),
        json!([{"name": "bad", "params": {}}]),
        json!([bad(json!({"type": "object"})), bad(pay())]),
    ] {
        let list = json!([unusable, {"name": "pay", "parameters": pay()}]);
        let checker = with_schema(list.clone());
        assert!(checker.check(r#"{"name":"pay","arguments":{"cents":1}}"#).passed());
        let checked = checker.check(r#"{"name":"bad","arguments":{"cents":1}}"#);
        assert_eq!(checked.defects()[0].kind, DefectKind::UnusableTool, "{list}");
        // Bare arguments may have been meant for either tool.
        assert!(!checker.check(r#"{"cents":1}"#).passed());
        assert!(checker.tool("bad").is_err());
        assert_eq!(lint(&Schema::from_value(&list).unwrap())[0].kind, LintKind::UnusableTool);
    }
    assert!(Schema::from_value(&json!([bad(json!({"type": "dict"}))])).is_err());
    let nameless = json!({"type": "function", "function": {"parameters": {}}});
    let checker = with_schema(json!([nameless, {"name": "pay", "parameters": pay()}]));
    assert!(checker.check(r#"{"name":"pay","arguments":{"cents":1}}"#).passed());
    assert!(Schema::from_value(&json!([nameless])).is_err());
}

#[test]
fn snake_case_keywords_count() {
    let checker =
        with_schema(json!({"type": "OBJECT", "additional_properties": false, "properties": {
        "a": {"any_of": [{"type": "INTEGER"}, {"type": "BOOLEAN"}]},
        "l": {"type": "ARRAY", "min_items": "1"},
        "max_length": {"type": "STRING", "max_length": 2}}}));
    assert!(checker.check(r#"{"a":true,"l":[0],"max_length":"ab"}"#).passed());
    let checked = checker.check(r#"{"a":"x","l":[],"max_length":"abc","z":0}"#);
    assert_eq!(paths(&checked), ["/a", "/l", "/max_length", "/z"]);
}

#[test]
fn patterns_are_read_as_javascript_reads_them() {
    for (pattern, matched, unmatched) in [
        (r"^[\w-.]+$", "a-b.c", "a,b"),
        (r"^[.-\d]+$", "1-.", "/"),
        (r"^(?=a)[\s-a]+$", "a -", "ab"),
        (r"^[^]{2}$", "\n.", "abc"),
        (r"^a[]?$", "a", "a]"),
        (r"^{{\w+}}$", "{{x}}", "x"),
        (r"^a{,2}$", "a{,2}", "aa"),
        (r"^\<\é\>\_$", "<é>_", "é_"),
        (r"^\ud83d\ude00\012$", "😀\n", "😀"),
        (r"^\p{L}{2,}\\d(a)\1$", r"éa\daa", "éa1aa"),
    ] {
        let checker = with_schema(json!({"pattern": pattern}));
        assert!(checker.check(json!(matched).to_string()).passed(), "{pattern}");
        assert!(!checker.check(json!(unmatched).to_string()).passed(), "{pattern}");
    }
    let checker = with_schema(json!({"patternProperties": {r"^[\w-.]+$": {"type": "null"}}}));
    assert_eq!(paths(&checker.check(r#"{"a-b":1,"a b":1}"#)), ["/a-b"]);
}

#[test]
fn lenient_formats_take_what_pydantic_and_zod_write() {
    use Formats::{Lenient, Off, Strict};
    // With the strictest setting under which the text passes.
    for (format, text, strictest) in [
        ("time", "14:30:00Z", Strict),
        ("time", "14:30:00.5", Lenient),
        ("time", "14:30", Lenient),
        ("time", "25:30", Off),
        ("date-time", "2026-03-01T14:30:00", Lenient),
        ("date-time", "2026-03-01 14:30+0100", Lenient),
        ("date-time", "2026-02-30T14:30:00", Off),
        ("date-time", "2026-03-01", Off),
        ("duration", "P2W", Strict),
        ("duration", "PT1.5S", Lenient),
        ("duration", "-P1Y2DT1H30S", Lenient),
        ("duration", "P1DT", Off),
        ("duration", "P", Off),
        ("uri", "https://[::1]/a", Strict),
        ("uri", "https://bücher.example/straße?ids[]=1|2", Lenient),
        ("uri", "no url", Off),
        ("email", "åse@bücher.example", Lenient),
        ("email", "åse", Off),
        ("uuid", "0", Off),
    ] {
        let passes = |formats| {
            let checker = with_schema(json!({"format": format})).formats(formats);
            checker.check(json!(text).to_string()).passed()
        };
        assert_eq!(
            [Strict, Lenient, Off].map(passes),
            [strictest == Strict, strictest != Off, true],
            "{text}"
        );
    }
}

#[test]
fn a_defect_is_found_under_each_applicator() {
    let number = json!({"type": "number"});
    for (schema, call, path, schema_path) in [
        (
            json!({"$ref": "#A", "$defs": {"a b": {"$anchor": "A", "items": number}}}),
            "[1,null]",
            "/1",
            "/$defs/a b/items/type",
        ),
        (
            json!({"prefixItems": [true, number], "items": false}),
            "[null,null]",
            "/1",
            "/prefixItems/1/type",
        ),
        (
            json!({"allOf": [{"additionalProperties": number}]}),
            r#"{"a":null}"#,
            "/a",
            "/allOf/0/additionalProperties/type",
        ),
        (
            json!({"dependentSchemas": {"a": {"required": ["b"]}}}),
            r#"{"a":1}"#,
            "/b",
            "/dependentSchemas/a/required",
        ),
        (
            json!({"if": {"required": ["a"]}, "else": {"required": ["b"]}}),
            "{}",
            "/b",
            "/else/required",
        ),
        (json!({"not": {"$ref": "#/$defs/n"}, "$defs": {"n": number}}), "1", "", "/not"),
        (json!({"oneOf": [number, {"minimum": 0}]}), "1", "", "/oneOf"),
        (
            json!({"anyOf": [{"type": "null"}, {"items": number}]}),
            "[true]",
            "/0",
            "/anyOf/1/items/type",
        ),
        (
            json!({"allOf": [{"properties": {"a": number}}], "unevaluatedProperties": false}),
            r#"{"a":1,"b":1}"#,
            "/b",
            "/unevaluatedProperties",
        ),
    ] {
        let checked = with_schema(schema.clone()).check(call);
        assert_eq!(paths(&checked), [path], "{schema}");
        assert_eq!(checked.defects()[0].schema_path.as_deref(), Some(schema_path));
    }
}

#[test]
fn international_addresses_are_checked() {
    for (format, good, bad) in
        [("idn-email", "åse@bücher.example", "åse"), ("idn-hostname", "bücher.example", "a b")]
    {
        let checker = with_schema(json!({"format": format}));
        let passes = |text: &str| checker.check(json!(text).to_string()).passed();
        assert!(passes(good) && !passes(bad), "{format}");
    }
}

#[test]
fn a_verdict_does_not_rest_on_a_rounded_integer() {
    let schema = json!({"properties": {"a": {"items": {"minimum": 0, "maximum": 1e20}}}});
    let rules = r#"{"rules": [{"expr": "!has(args.from) || args.from == args.to"}]}"#;
    let checker = with_schema(schema).rules(Rules::parse(rules).unwrap());
    assert!(checker.check(r#"{"a":[90000000000000000001]}"#).passed());
    let checked = checker.check(r#"{"a":[1,100000000000000000001]}"#);
    assert_eq!(
        (paths(&checked), checked.defects()[0].kind),
        (vec!["/a/1"], DefectKind::NumberRange)
    );
    assert!(
        !checker.check(r#"{"from":100000000000000000001,"to":100000000000000000002}"#).passed()
    );
    assert!(checker.check(r#"{"from":18446744073709551615,"to":18446744073709551615}"#).passed());
}

#[test]
fn a_bare_schema_guides_the_arguments_of_a_cut_envelope() {
    let (bare, named) =
        (with_schema(pay()), with_schema(json!({"name": "pay", "parameters": pay()})));
    for call in [
        r#"{"name":"pay","arguments":{"cents":1250}}"#,
        r#"{"type":"function","function":{"name":"pay","arguments":"{\"cents\":1250}"}}"#,
    ] {
        for end in call.find("cents").unwrap()..call.len() {
            let [bare, named] = [&bare, &named].map(|checker| checker.check(&call[..end]));
            assert_eq!(bare.arguments(), named.arguments(), "{}", &call[..end]);
            assert_eq!(bare.report(), named.report(), "{}", &call[..end]);
        }
    }
    let cut = bare.check(r#"{"name":"pay","arguments":{"cents":12"#);
    assert_eq!(cut.arguments().as_deref(), Some(r#"{"cents":null}"#));
}
