//! What a cut becomes, with and without a schema.

use json_suture::{Cut, InferredBy, Options, Recovery, Schema, SchemaError, Status};
use serde_json::{Value, json};

/// A bare schema is closed, as a type's is. `checking/closedness.rs` has the open ones.
fn guided(schema: &Value) -> Options {
    let mut schema = schema.clone();
    if let Some(keywords) = schema.as_object_mut().filter(|keys| !keys.contains_key("name")) {
        keywords.insert("x-suture-closed".into(), true.into());
    }
    Options::new().schema(Schema::from_value(&schema).unwrap())
}

/// The text, then `?unknown`, `=inferred` and `+open` for each path.
fn outline(recovery: &Recovery) -> String {
    let unknown = recovery.unknown().iter().map(|entry| format!(" ?{}", entry.path));
    let inferred = recovery.inferred().iter().map(|entry| format!(" ={}", entry.path));
    let open = recovery.open().iter().map(|entry| format!(" +{}", entry.path));
    recovery.json().to_owned() + &unknown.chain(inferred).chain(open).collect::<String>()
}

#[track_caller]
fn check(options: &Options, cases: &[(&str, &str)]) {
    for (input, expected) in cases {
        assert_eq!(outline(&options.repair(input).unwrap()), *expected, "{input}");
    }
}

/// An object whose only member, `a`, is required.
fn member(schema: Value) -> Options {
    guided(&json!({"properties": {"a": schema}, "required": ["a"]}))
}

#[test]
fn worked_examples() {
    for line in include_str!("../corpus/completions.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let options = case.get("schema").map(|schema| Schema::from_value(schema).unwrap());
        let options = options.into_iter().fold(Options::new(), Options::schema);
        let options = options.ended(case["ended"] == true);
        let recovery = options.repair(case["text"].as_str().unwrap()).unwrap();
        let mut unknown: Vec<_> = recovery.unknown().iter().map(|entry| &entry.path).collect();
        unknown.sort();
        let (value, status) = (recovery.to_value().unwrap(), recovery.status().as_str());
        let got = json!({"value": value, "status": status, "unknown": unknown});
        assert_eq!(got, case["expect"], "{}", case["id"]);
    }
}

#[test]
fn the_report_in_full() {
    let schema = Schema::parse(include_str!("../corpus/reserve_table.schema.json")).unwrap();
    let input = r#"{"restaurant_id":"rst_9","datetime":"2026-03-0"#;
    let report = Options::new().schema(schema).repair(input).unwrap().report();
    assert_eq!(
        serde_json::from_str::<Value>(&report).unwrap(),
        json!({"status": "partial", "truncated": true,
            "value": {"restaurant_id": "rst_9", "datetime": null, "party_size": null},
            "unknown": [{"path": "/datetime", "reason": "cut", "raw": "2026-03-0"},
                        {"path": "/party_size", "reason": "missing"}],
            "inferred": [], "open": [{"path": "", "may_lack": ["notes"]}], "repairs": [],
            "completion": {"keep": 36, "append": "null,\"party_size\":null}"}})
    );
}

#[test]
fn without_a_schema() {
    check(
        &Options::new(),
        &[
            (r#"{"a":"rm -r bu"#, r#"{"a":null} ?/a +"#),
            (r#"{"a":[1, 2"#, r#"{"a":[1]} ?/a/1 + +/a"#),
            (r#"[tr"#, "[true] =/0 +"),
            (r#"{"a":1, "b"#, r#"{"a":1} +"#),
            (
                r#"{"a/~\n""#,
                r#"{"a/~\n":null} ?/a~1~0
 +"#,
            ),
            ("[1,", "[1] +"),
            ("12", "12"),
            ("1.", "null ?"),
            ("\"ab", "null ?"),
            ("n", "null ="),
        ],
    );
}

#[test]
fn cut_policies() {
    check(
        &Options::new().cut(Cut::Keep),
        &[
            (r#"{"a":"x\ud83d\ude"#, r#"{"a":"x"} ?/a +"#),
            (r#"["x\"#, r#"["x"] ?/0 +"#),
            (r#"{"a":12"#, r#"{"a":null} ?/a +"#),
        ],
    );
    let schema =
        json!({"properties": {"a": {}, "b": {}, "c": {"const": 1}}, "required": ["b", "c"]});
    check(
        &guided(&schema).cut(Cut::Drop),
        &[
            (r#"{"a":0, "b":"x"#, r#"{"a":0, "c":1} ?/b =/c"#),
            (r#"{"a":"#, r#"{"c":1} ?/a ?/b =/c"#),
        ],
    );
}

#[test]
fn ended_closes_only_what_was_whole() {
    check(
        &guided(&json!({"required": ["z"]})).ended(true),
        &[
            (r#"{"a":[12"#, r#"{"a":[12]}"#),
            (r#"{"a":"12"#, r#"{"a":null,"z":null} ?/a ?/z +"#),
            (r#"{"z":1."#, r#"{"z":null} ?/z +"#),
            (r#"{"z":1,"#, r#"{"z":1} +"#),
        ],
    );
}

#[test]
fn listed_values() {
    check(
        &member(json!({"enum": ["café", "cafe\n", "😀x"]})),
        &[
            (r#"{"a":"caf\u00E"#, r#"{"a":"café"} =/a"#),
            (r#"{"a":"caf\u00"#, r#"{"a":null} ?/a"#),
            (r#"{"a":"cafe"#, r#"{"a":"cafe\n"} =/a"#),
            (r#"{"a":"\ud83d"#, r#"{"a":"😀x"} =/a"#),
            (r#"{"a":"tea"#, r#"{"a":null} ?/a"#),
        ],
    );
    check(
        &member(json!({"enum": [1, 10, 25, 0.5, 0.00003, 3.5]})),
        &[
            (r#"{"a":2"#, r#"{"a":25} =/a"#),
            (r#"{"a":1"#, r#"{"a":null} ?/a"#),
            (r#"{"a":1."#, r#"{"a":1.0} =/a"#),
            (r#"{"a":0.5"#, r#"{"a":0.5} =/a"#),
            // It may be on its way to 3e-05.
            (r#"{"a":3"#, r#"{"a":null} ?/a"#),
        ],
    );
    check(
        &member(json!({"enum": [[1, "x"], {"k": "v"}]})),
        &[(r#"{"a":[1,"#, r#"{"a":[1,"x"]} =/a/1"#), (r#"{"a":{"#, r#"{"a":{"k":"v"}} =/a/k"#)],
    );
    let open = json!({"anyOf": [{"const": "auto"}, {"type": "string"}]});
    check(&member(open), &[(r#"{"a":"au"#, r#"{"a":null} ?/a"#)]);
    let rounded = r#"{"properties":{"a":{"const":123456789012345678901234567890}},"additionalProperties":false}"#;
    check(
        &Options::new().schema(Schema::parse(rounded).unwrap()),
        &[(r#"{"a":1"#, r#"{"a":null} ?/a"#)],
    );
}

#[test]
fn an_integer_is_kept_exactly_when_no_digit_can_follow() {
    for (min, max) in [(1, 20), (-35, 7), (100, 120), (-120, -100), (0, 9)] {
        let options =
            member(json!({"type": "integer", "minimum": min, "exclusiveMaximum": max + 1}));
        for cut in -130..130 {
            let text = cut.to_string();
            let fitting: Vec<i32> =
                (min..=max).filter(|n| n.to_string().starts_with(&text)).collect();
            let recovery = options.repair(format!(r#"{{"a":{text}"#)).unwrap();
            assert_eq!(recovery.status().is_whole(), fitting == [cut], "{cut} in {min}..={max}");
        }
    }
    check(&member(json!({"type": "number", "maximum": 20})), &[(r#"{"a":4"#, r#"{"a":null} ?/a"#)]);
    check(&member(json!({"type": "integer"})), &[(r#"{"a":0"#, r#"{"a":0} =/a"#)]);
}

#[test]
fn strings_that_cannot_go_on() {
    let by = |schema, text: &str| {
        let recovery = member(schema).repair(format!(r#"{{"a":"{text}"#)).unwrap();
        recovery.inferred().first().map(|entry| entry.by)
    };
    assert_eq!(by(json!({"maxLength": 2}), r"é\ud83d\ude00"), Some(InferredBy::MaxLength));
    assert_eq!(by(json!({"maxLength": 2}), r"é\ud83d"), None);
    assert_eq!(by(json!({"maxLength": 2}), "abc"), None);
    let uuid = "12e4a7c0-55aa-4b1e-9c3d-0f6e2d8b7a11";
    for (format, whole) in
        [("date", "2026-03-01"), ("uuid", uuid), ("date-time", "2026-03-01t19:00:00.25-01:30")]
    {
        for end in 0..=whole.len() {
            let expected = (end == whole.len()).then_some(InferredBy::Format);
            assert_eq!(by(json!({"format": format}), &whole[..end]), expected, "{format} {end}");
        }
    }
}

#[test]
fn keywords_that_could_allow_more_keep_an_object_open() {
    let inner = json!({"properties": {"bb": {}}});
    check(
        &member(inner.clone()),
        &[
            (r#"{"a":{"bb":"x""#, r#"{"a":{"bb":"x"}}"#),
            (r#"{"a":{"b"#, r#"{"a":{"bb":null}} ?/a/bb"#),
            (r#"{"a":{"z":0,"b"#, r#"{"a":{"z":0}} +/a"#),
            (r#"{"a":{"bb":0,"z"#, r#"{"a":{"bb":0}} +/a"#),
        ],
    );
    for keyword in [
        "additionalProperties",
        "patternProperties",
        "dependentSchemas",
        "if",
        "unevaluatedProperties",
    ] {
        let mut open = inner.clone();
        open[keyword] = json!({});
        check(
            &member(open),
            &[(r#"{"a":{"bb":"x""#, r#"{"a":{"bb":"x"}} +/a"#), (r#"{"a":{"b"#, r#"{"a":{}} +/a"#)],
        );
    }
    // A parent's `then` can add members to its children.
    let parent =
        json!({"properties": {"a": inner}, "additionalProperties": false, "if": {}, "then": {}});
    check(&guided(&parent), &[(r#"{"a":{"bb":"x""#, r#"{"a":{"bb":"x"}} +/a"#)]);
}

#[test]
fn combinations() {
    let all = json!({"allOf": [{"properties": {"a": {"enum": ["x1", "x2"]}}},
        {"properties": {"a": {"enum": ["x2", "y"]}, "b": {}}, "dependentRequired": {"a": ["b"]}}]});
    check(&guided(&all), &[(r#"{"a":"x"#, r#"{"a":"x2","b":null} ?/b =/a"#), ("{", "{} +")]);
    let tuple =
        json!({"prefixItems": [{"type": "string"}, {"enum": ["up", "down"]}], "items": false});
    check(&guided(&tuple), &[(r#"["a","d"#, r#"["a","down"] =/1"#), (r#"["a""#, r#"["a"] +"#)]);
    // What a child turns out to be narrows its parent.
    let branch = |kind, extra: &str| {
        json!({"required": ["in", extra],
        "properties": {"in": {"properties": {"kind": {"const": kind}}}, extra: {}}})
    };
    check(
        &guided(&json!({"oneOf": [branch("up", "x"), branch("down", "y")]})),
        &[
            (r#"{"in":{"kind":"down"}"#, r#"{"in":{"kind":"down"},"y":null} ?/y"#),
            (r#"{"in":{"kind":"u"#, r#"{"in":{"kind":"up"},"x":null} ?/x =/in/kind"#),
            (r#"{"in":{"kind":"neither"}"#, r#"{"in":{"kind":"neither"}} +"#),
        ],
    );
}

#[test]
fn defaults_are_guesses() {
    let schema = json!({"properties": {"a": {}, "dry_run": {"default": false}}});
    let options = guided(&schema).use_defaults(true);
    for input in [r#"{"a":"x""#, r#"{"a":"x","dr"#, r#"{"a":"x","dry_run":"#] {
        let recovery = options.repair(input).unwrap();
        assert_eq!(outline(&recovery), r#"{"a":"x","dry_run":false} =/dry_run"#);
        assert_eq!(recovery.status(), Status::Guessed);
    }
    assert_eq!(options.repair(r#"{"a":"x"}"#).unwrap().json(), r#"{"a":"x"}"#);
}

#[test]
fn proposals_come_shortest_first() {
    let options = member(json!({"enum": ["once", "on", "off", "never"]}));
    let recovery = options.proposals(2).repair(r#"{"a":"o"#).unwrap();
    assert_eq!(recovery.proposals(), [r#"{"a":"on"}"#, r#"{"a":"off"}"#]);
    assert_eq!(recovery.unknown()[0].candidates, [r#""on""#, r#""off""#, r#""once""#]);
    assert_eq!(recovery.json(), r#"{"a":null}"#);
    let keys = guided(&json!({"properties": {"size": {}, "sizes": {"const": 1}, "x": {}}}));
    let recovery = keys.proposals(5).repair(r#"{"si"#).unwrap();
    assert_eq!(recovery.proposals(), [r#"{"sizes":1}"#, r#"{"size":null}"#]);
}

#[test]
fn tool_definitions_of_every_provider() {
    let schema = json!({"type": "object", "properties": {"a": {"enum": ["yes"]}}});
    let gemini = json!({"type": "OBJECT", "properties": {"a": {"ref": "#/defs/a"}},
        "defs": {"a": {"type": "STRING", "enum": ["yes"], "nullable": true, "maxLength": "9"}}});
    for tool in [
        json!({"type": "function", "function": {"name": "t", "parameters": schema}}),
        json!({"type": "function", "name": "t", "parameters": schema, "strict": true}),
        json!({"name": "t", "input_schema": schema}),
        json!({"name": "t", "inputSchema": schema}),
        json!({"functionDeclarations": [{"name": "t", "parameters": gemini}]}),
        json!([{"googleSearch": {}}, {"functionDeclarations": [{"name": "t", "parametersJsonSchema": schema}]}]),
        json!({"tools": [{"type": "web_search"}, {"name": "t", "parameters": schema}]}),
    ] {
        check(
            &guided(&tool),
            &[
                (r#"{"a":"y"#, r#"{"a":"yes"} =/a"#),
                (
                    r#"{"name":"t","arguments":{"a":"y"#,
                    r#"{"name":"t","arguments":{"a":"yes"}} =/arguments/a"#,
                ),
            ],
        );
    }
    check(&guided(&json!({"name": "ping"})), &[("{", "{}")]);
}

#[test]
fn an_envelope_picks_its_tool() {
    let tool = |name, key: &str| json!({"name": name, "parameters": {"properties": {key: {}}, "required": [key]}});
    let list = json!([tool("read", "path"), tool("rename", "name")]);
    check(
        &guided(&list),
        &[
            (
                r#"{"name":"read","parameters":{"#,
                r#"{"name":"read","parameters":{"path":null}} ?/parameters/path"#,
            ),
            (r#"{"name":"ren"#, r#"{"name":"rename","arguments":null} ?/arguments =/name"#),
            (r#"{"arguments":{"x":1},"name":"read""#, r#"{"arguments":{"x":1},"name":"read"}"#),
            (r#"{"name":"other","arguments":{"#, r#"{"name":"other","arguments":{}} +/arguments"#),
            (r#"{"path":"a""#, r#"{"path":"a"} +"#),
        ],
    );
    let list = Schema::from_value(&list).unwrap();
    check(
        &Options::new().schema(list.tool("rename").unwrap()),
        &[(r#"{"name":"rename""#, r#"{"name":"rename"}"#)],
    );
    let error = list.tool("move").unwrap_err().to_string();
    assert_eq!(error, r#"no tool is named "move"; the schema has ["read", "rename"]"#);
}

#[test]
fn bad_schemas_name_cause_and_place() {
    for (schema, wanted) in [
        (json!({"title": "x", "body": "y"}), "at its root: expected a JSON Schema"),
        (json!({"properties": {"a": {"type": "str"}}}), "at /properties/a/type: expected null,"),
        (
            json!({"name": "t", "parameters": {"required": "a"}}),
            "at /parameters/required: expected a list",
        ),
        (
            json!({"not": {"$ref": "https://example.com/s"}}),
            r#"remote $ref "https://example.com/s" at /not/$ref"#,
        ),
        (json!({"$ref": "#/$defs/gone"}), "points at nothing"),
        (
            json!({"properties": {"k".repeat(1 << 20): {"anyOf": vec![true; 100]}}}),
            "paths to its subschemas",
        ),
        (json!([1]), "at /0: expected a tool definition"),
    ] {
        let error = Schema::from_value(&schema).unwrap_err().to_string();
        assert!(error.contains(wanted), "{error}");
    }
    assert!(matches!(
        Schema::parse_with_limit("{ }", 2),
        Err(SchemaError::TooLarge { limit: 2, .. })
    ));
}

#[test]
fn references_by_id_anchor_and_escaped_pointer() {
    for reference in
        ["#/$defs/a%20b~1c", "#here", "part.json", "https://example.com/s/root.json#here"]
    {
        let schema = json!({"$id": "https://example.com/s/root.json", "$ref": reference, "$defs": {
            "a b/c": {"$anchor": "here", "const": "yes"}, "part": {"$id": "part.json", "const": "yes"}}});
        check(&guided(&schema), &[("\"y", "\"yes\" =")]);
    }
}

#[test]
fn recursive_and_branching_schemas_stay_small() {
    check(&guided(&json!({"$ref": "#"})), &[("{", "{} +")]);
    let tree = |kind| json!({"required": ["kind", "next"], "properties": {"kind": {"const": kind}, "next": {"$ref": "#"}}});
    let recovery = guided(&json!({"anyOf": [tree("a"), tree("b")]}))
        .repair(r#"{"next":"#.repeat(500))
        .unwrap();
    assert_eq!((recovery.unknown().len(), recovery.counts().unknown), (100, 501));
    assert!(recovery.report().contains(r#""unlisted":{"unknown":401}"#));

    // Each level doubles the branches, and the chain is longer than any stack.
    let level = |n: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
        (
            n.to_string(),
            json!({"allOf": [{"anyOf": [next, next]}, {"anyOf": [next, {"minLength": n}]}]}),
        )
    };
    let mut defs: serde_json::Map<_, _> = (0..3000).map(level).collect();
    defs.insert("3000".into(), json!({}));
    check(
        &guided(&json!({"$ref": "#/$defs/0", "$defs": defs})),
        &[(r#"{"a":"x"#, r#"{"a":null} ?/a +"#)],
    );
}

#[test]
fn a_branch_that_allows_nothing_is_no_branch() {
    let optional = member(json!({"anyOf": [{"not": {}}, {"enum": ["on", "off"]}]}));
    check(&optional, &[(r#"{"a":"of"#, r#"{"a":"off"} =/a"#)]);
    let negated = member(json!({"anyOf": [{"not": {"const": 1}}, {"enum": ["on", "off"]}]}));
    check(&negated, &[(r#"{"a":"of"#, r#"{"a":null} ?/a"#)]);
}

#[test]
fn every_member_of_a_mixed_enum_picks_its_branch() {
    let listed = json!(["b", 10, null, "", -0.5, true, 0, "a", 2.5, false, "é"]);
    let branch = |a, b| json!({"properties": {"a": a, "b": {"const": b}}, "required": ["b"]});
    let others = json!(["c", 1, -1]);
    let options = guided(
        &json!({"anyOf": [branch(json!({"enum": listed}), 1), branch(json!({"enum": others}), 2)]}),
    );
    for (values, b) in [(listed, 1), (json!([-0.0, 10.0]), 1), (others, 2)] {
        for a in values.as_array().unwrap() {
            let recovery = options.repair(format!(r#"{{"a":{a},"#)).unwrap();
            assert_eq!(recovery.to_value().unwrap()["b"], b, "{a}");
        }
    }
}

#[test]
fn a_long_list_is_not_read_for_every_branch_and_member() {
    let names: Vec<_> = (0..2000).map(|at| format!("k{at}")).collect();
    let wide =
        |branches| member(json!({"enum": names, "anyOf": vec![json!({"minLength": 1}); branches]}));
    check(&wide(5), &[(r#"{"a":"k1999"#, r#"{"a":"k1999"} =/a"#)]);
    check(&wide(500), &[(r#"{"a":"k1999"#, r#"{"a":null} ?/a +"#)]);

    let long = json!({"const": "x".repeat(100_000)});
    let each = json!({"required": names, "additionalProperties": long});
    let recovery = guided(&each).repair("{").unwrap();
    assert!(recovery.json().len() < 17 << 20);
    assert_eq!(recovery.counts().inferred + recovery.counts().unknown, names.len());
}

#[test]
fn typed_values() {
    #[derive(serde::Deserialize, Debug, PartialEq)]
    struct Payment<'a> {
        to: &'a str,
        cents: Option<u64>,
    }
    let recovery = json_suture::repair(r#"{"to":"Ada","cents":12"#).unwrap();
    assert_eq!(recovery.deserialize::<Payment>().unwrap(), Payment { to: "Ada", cents: None });
    assert!(json_suture::repair("[".repeat(512)).unwrap().to_value().unwrap().is_array());
    let deep = Options::new().max_depth(100_000).repair("[".repeat(100_000)).unwrap();
    assert!(deep.to_value().unwrap_err().to_string().contains("deeper than 512"));
}

#[test]
fn a_schema_does_not_finish_a_cut_word_that_is_not_json() {
    for schema in [json!({"type": "integer", "maximum": 20}), json!({"enum": [7, "007"]})] {
        for word in ["00", "+0", "007", "+7", "0x7", "x"] {
            check(&member(schema.clone()), &[(&format!("{{'a':{word}"), r#"{"a":null} ?/a"#)]);
        }
    }
}

/// Counts each thread's allocations, so that tests can run side by side.
#[allow(unsafe_code)]
mod counting {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::cell::Cell;

    thread_local!(static COUNT: Cell<usize> = const { Cell::new(0) });

    struct Counting;

    // SAFETY: every request goes to the system's allocator unchanged.
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            COUNT.set(COUNT.get() + 1);
            // SAFETY: the caller's promises are passed on.
            unsafe { System.alloc(layout) }
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            // SAFETY: as above.
            unsafe { System.dealloc(block, layout) }
        }
    }

    #[global_allocator]
    static ALLOCATOR: Counting = Counting;

    /// The result of `work`, and how many times it allocated or grew a block.
    pub fn allocations<T>(work: impl FnOnce() -> T) -> (T, usize) {
        let before = COUNT.get();
        (work(), COUNT.get() - before)
    }
}

#[test]
#[cfg_attr(json_suture_plain, ignore = "the tables and reused buffers are fast paths")]
fn a_guided_cut_and_its_report_allocate_only_their_buffers() {
    let guest = json!({"properties": {"age": {"type": "number"}, "diet": {}}, "required": ["age"]});
    let options = guided(&json!({"name": "book", "parameters": {"required": ["place", "size"],
        "properties": {"place": {"type": "string"}, "size": {"type": "integer"}, "notes": {},
            "guests": {"anyOf": [{"type": "array", "items": guest}, {"type": "null"}]}}}}));
    let call = r#"{"place": "Zum Hirsch", "guests": [{"age": 31}, {"diet": "none", "age": 7}], "size": 12}"#;
    // The first cut in each container makes its table, and leaves its buffers for the next.
    drop(options.repair(&call[..call.len() - 16]));
    let (mut buffer, mut kept) = (String::with_capacity(1024), Vec::with_capacity(call.len()));
    for cut in (1..call.len() - 16).map(|end| &call[..end]) {
        buffer.clear();
        let ((), count) =
            counting::allocations(|| options.repair(cut).unwrap().write_report(&mut buffer));
        assert_eq!(count, 0, "for {cut}");
    }
    // A recovery that is kept has buffers of its own: for its text, its stack and its notes.
    for cut in (1..call.len()).map(|end| &call[..end]) {
        let (recovery, count) = counting::allocations(|| options.repair(cut).unwrap());
        assert!(count <= 3, "{count} allocations for {cut}");
        assert_eq!(counting::allocations(|| recovery.report()).1, 1, "for the report of {cut}");
        kept.push(recovery);
    }
}

#[test]
fn a_report_lists_what_the_accessors_give() {
    let inner = json!({"properties": {"x~": {"enum": ["a", "ab"]}, "y\n": {}}, "required": ["z/"]});
    let options = guided(&json!({"additionalProperties": {"items": inner}, "required": ["q\""]}));
    let call = r#"{"a/\u0041\"": [{}, {"x~": "ab", "w": "1\t\u00e9", "v": true}]}"#;
    for recovery in (1..call.len()).map(|end| options.repair(&call[..end]).unwrap()) {
        let report: Value = serde_json::from_str(&recovery.report()).unwrap();
        let listed = |list: &str, key: &str| -> Value {
            report[list].as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
        };
        let (unknown, open) = (recovery.unknown().iter(), recovery.open().iter());
        assert_eq!(listed("unknown", "path"), Value::from_iter(unknown.clone().map(|u| &*u.path)));
        assert_eq!(listed("unknown", "raw"), Value::from_iter(unknown.map(|u| u.raw.clone())));
        assert_eq!(listed("open", "path"), Value::from_iter(open.clone().map(|o| &*o.path)));
        assert_eq!(listed("open", "may_lack"), Value::from_iter(open.map(|o| o.may_lack.clone())));
    }
    let report = options.repair(&call[..call.find("ab").unwrap()]).unwrap().report();
    assert!(report.contains(r#"{"path":"/a~1A\"/1/z~1","reason":"missing"}"#), "{report}");
}

#[test]
fn proposals_among_thousands_of_required_keys() {
    let keys: Vec<_> = (0..20_000).map(|at| format!("k{at}")).collect();
    let options = guided(&json!({"required": keys})).proposals(2);
    let (recovery, count) = counting::allocations(|| options.repair(r#"{"k7"#).unwrap());
    let starts: Vec<_> = recovery.proposals().iter().map(|json| &json[..12]).collect();
    assert_eq!(starts, [r#"{"k7":null,""#, r#"{"k70":null,"#]);
    // The work for each key is repeated for a few of the 1,111 keys that fit, not for a hundred.
    assert!(count < 100 * keys.len(), "{count} allocations");
}
