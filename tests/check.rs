//! Classes, schema validation, rules and lint, through the library.

#![cfg(feature = "check")]

mod checking;

use json_suture::check::{
    Checked, Checker, Class, DefectKind, LintKind, Rule, Rules, Ruling, lint,
};
use json_suture::{Options, Schema};
use serde_json::{Value, json};

fn order() -> Value {
    json!({"name": "order", "parameters": {
        "type": "object", "required": ["quantity", "limit_price"],
        "properties": {"quantity": {"type": "integer"}, "limit_price": {"type": "number"}}}})
}

fn with_schema(schema: Value) -> Checker {
    Checker::new().schema(Schema::from_value(&schema).unwrap()).unwrap()
}

fn rules(list: Value) -> Rules {
    Rules::from_value(&json!({"rules": list})).unwrap()
}

fn trading() -> Checker {
    with_schema(order())
        .rules(rules(json!([
            {"name": "positive", "expr": "args.quantity > 0"},
            {"name": "exposure", "class": "authority", "message": "over the owner's limit",
             "expr": "args.quantity * args.limit_price <= facts.max_exposure"}])))
        .facts(serde_json::from_str(r#"{"max_exposure":500}"#).unwrap())
}

fn classes(checked: &Checked) -> Vec<Class> {
    checked.defects().iter().map(|defect| defect.class).collect()
}

/// `holds`, `violated` or `unevaluated`, for one rule.
fn ruling(rule: Value, call: &str) -> &'static str {
    let checked = Checker::new().rules(rules(json!([rule]))).check(call);
    match checked.defects().iter().any(|defect| defect.rule.is_some()) {
        true => "violated",
        false if checked.unevaluated().is_empty() => "holds",
        false => "unevaluated",
    }
}

#[test]
fn each_mutation_of_an_order_gives_one_class() {
    let checker = trading();
    assert!(checker.check(r#"{"quantity":2,"limit_price":100}"#).passed());
    for (call, class) in [
        (r#"{"quantity":2,"limit_price":100"#, Class::Parse),
        (r#"{"quantity":[2],"limit_price":100}"#, Class::Schema),
        (r#"{"quantity":"2","limit_price":100}"#, Class::Schema),
        (r#"{"quantity":-2,"limit_price":100}"#, Class::Domain),
        (r#"{"quantity":20,"limit_price":100.5}"#, Class::Authority),
    ] {
        assert_eq!(classes(&checker.check(call)), [class], "{call}");
    }
}

#[test]
fn later_defects_are_kept_with_their_details() {
    let checked = trading().check("{'quantity':-20,'limit_price':-100,}");
    assert_eq!(classes(&checked), [Class::Parse, Class::Domain, Class::Authority]);
    let [parse, domain, authority] = checked.defects() else { unreachable!() };
    assert_eq!(parse.offset, Some(1));
    assert!(parse.message.contains("expected a quoted key"), "{parse:?}");
    assert_eq!(domain.message, "`args.quantity > 0` must hold, but /quantity is -20");
    assert_eq!(authority.rule.as_deref(), Some("exposure"));
    assert_eq!(authority.fields, ["/quantity", "/limit_price"]);
    assert!(
        authority.message.starts_with("over the owner's limit")
            && !authority.message.contains("500")
    );

    let checked = trading().check(r#"{"quantity":[2]}"#);
    let found: Vec<_> =
        checked.defects().iter().map(|d| (&*d.path, d.schema_path.as_deref().unwrap())).collect();
    assert!(found.contains(&("/quantity", "/properties/quantity/type")), "{found:?}");
    assert!(found.contains(&("/limit_price", "/required")), "{found:?}");
}

#[test]
fn no_cut_of_a_good_call_has_any_defect_but_the_cut() {
    let checker = with_schema(json!({"name": "pay", "parameters": {
        "type": "object", "required": ["method", "items"], "minProperties": 3,
        "if": {"properties": {"method": {"const": "wire"}}},
        "then": {"required": ["routing"]}, "else": {"required": ["card"]},
        "dependentRequired": {"start": ["end"]},
        "properties": {
            "method": {"enum": ["wire", "wallet"]}, "routing": {"type": "string", "minLength": 4},
            "card": {"type": "string"}, "start": {"format": "date"}, "end": {"format": "date"},
            "items": {"type": "array", "minItems": 2, "uniqueItems": true, "contains": {"const": {"n": 12}},
                "items": {"oneOf": [{"required": ["n"], "properties": {"n": {"type": "integer"}}}, {"required": ["s"]}]}}}}}))
    .rules(rules(json!([
        {"exclusive": ["/routing", "/card"]}, {"together": ["/start", "/end"]},
        {"when": {"/method": "wire"}, "requires": ["/routing"], "forbids": ["/card"]},
        {"expr": "size(args.items) == 2 && has(args.end) && args.method != null"},
        {"expr": "args.items.exists(item, item.n == 12) && args.items[1].n > 11 && 'end' in args"}])));
    let bare = r#"{"start":"2026-01-02","items":[{"n":1},{"n":12}],"method":"wire","routing":"0210","end":"2026-01-03"}"#;
    let wrapped = format!(r#"{{"name":"pay","arguments":{bare}}}"#);
    let quoted = json!({"function": {"arguments": bare, "name": "pay"}}).to_string();
    for call in [bare, &wrapped] {
        assert!(checker.check(call).passed(), "{}", checker.check(call).report());
        // Until its key is whole, an envelope cannot be told from arguments.
        for end in if call == bare { 1 } else { 13 }..call.len() {
            let checked = checker.check(&call[..end]);
            assert_eq!(classes(&checked), [Class::Parse], "{}: {}", &call[..end], checked.report());
        }
    }
    assert!(checker.check(quoted).passed());
}

#[test]
fn a_cut_does_not_hide_what_was_received() {
    assert_eq!(
        classes(&trading().check(r#"{"quantity":-2,"limit_p"#)),
        [Class::Parse, Class::Domain]
    );
    assert_eq!(
        classes(&trading().check(r#"{"quantity":null,"limit_price":1"#)),
        [Class::Parse, Class::Schema]
    );
    assert_eq!(ruling(json!({"expr": "args.a < 5 && args.b < 5"}), r#"{"a":9,"b":1"#), "violated");
    assert_eq!(
        ruling(json!({"expr": "args.a < 5 && args.b < 5"}), r#"{"a":1,"b":1"#),
        "unevaluated"
    );
}

#[test]
fn json_that_consumers_read_differently_is_a_parse_defect() {
    for (call, kind, path) in [
        (r#"{"a":{"b":1,"\u0062":2}}"#, DefectKind::DuplicateKey, "/a/b"),
        (r#"{"a":[0,1e400]}"#, DefectKind::NumberRange, "/a/1"),
        (r#"{"a":-1e-400}"#, DefectKind::NumberRange, "/a"),
        (r#"{"a":"x\ud800"}"#, DefectKind::LoneSurrogate, "/a"),
        (r#"{"\udc00":1}"#, DefectKind::LoneSurrogate, "/\u{fffd}"),
    ] {
        let checked = Checker::new().check(call);
        let found: Vec<_> = checked.defects().iter().map(|d| (d.class, d.kind, &*d.path)).collect();
        assert_eq!(found, [(Class::Parse, kind, path)], "{call}");
    }
    assert!(
        Checker::new().check(r#"{"\ufffd":0e400,"b":123456789012345678901234567890}"#).passed()
    );
    assert_eq!(classes(&trading().check(r#"{"quantity":1,"limit_price":1e400}"#)), [Class::Parse]);
}

#[test]
fn envelopes_pick_their_tool() {
    let checker = with_schema(json!([order(), {"name": "ping"}]));
    for call in [
        r#"{"name":"order","arguments":{"quantity":1,"limit_price":1}}"#,
        r#"{"type":"tool_use","id":"t","name":"order","input":{"quantity":1,"limit_price":1}}"#,
        r#"{"name":"ping"}"#,
        r#"{"name":"ping","arguments":""}"#,
    ] {
        assert!(checker.check(call).passed(), "{call}");
    }
    for call in [r#"{"name":"drop","arguments":{}}"#, r#"{"quantity":1,"limit_price":1}"#] {
        assert_eq!(checker.check(call).defects()[0].kind, DefectKind::UnknownTool, "{call}");
    }
    let cut =
        checker.check(r#"{"name":"order","arguments":"{\"quantity\":[1],\"limit_price\":1"}"#);
    assert_eq!(
        (classes(&cut), &*cut.defects()[1].path),
        (vec![Class::Parse, Class::Schema], "/quantity")
    );
    let stray = checker
        .clone()
        .tool("ping")
        .unwrap()
        .check(r#"{"name":"ping","arguments":{},"force":true}"#);
    assert_eq!(stray.defects()[0].kind, DefectKind::Envelope);
    let own = with_schema(json!({"required": ["name"], "properties": {"name": {}, "input": {}}}));
    assert!(own.check(r#"{"name":"x","input":{}}"#).passed());
}

#[test]
fn formats_and_old_drafts_are_enforced() {
    let checker =
        with_schema(json!({"$schema": "http://json-schema.org/draft-04/schema#", "properties": {
        "id": {"format": "uuid"}, "day": {"format": "date"},
        "n": {"minimum": 0, "exclusiveMinimum": true}, "pair": {"items": [{"type": "string"}]}}}));
    assert!(checker.check(r#"{"day":"2024-02-29","n":1,"pair":["a",1]}"#).passed());
    let checked = checker.check(r#"{"id":"x","day":"2026-02-29","n":0,"pair":[1]}"#);
    assert_eq!(classes(&checked), [Class::Schema; 4]);
    let bad = Schema::parse(r#"{"properties":{"a":{"pattern":"("}}}"#).unwrap();
    assert!(Checker::new().schema(bad).unwrap_err().to_string().contains("/properties/a/pattern"));
}

#[test]
fn declarative_rules() {
    let exclusive = json!({"exclusive": ["/a", "/b"]});
    let together = json!({"together": ["/a", "/b/c~1d"]});
    let when = json!({"when": {"/m": 1}, "requires": ["/a"], "forbids": ["/b"]});
    for (rule, call, wanted) in [
        (&exclusive, r#"{"a":0,"b":""}"#, "violated"),
        (&exclusive, r#"{"a":1,"b":null}"#, "holds"),
        (&exclusive, r#"{"a":true,"b":false}"#, "holds"),
        (&exclusive, r#"{"a":1,"#, "unevaluated"),
        (&together, r#"{"a":1,"b":{}}"#, "violated"),
        (&together, r#"{"a":1,"b":{"c/d":false}}"#, "holds"),
        (&together, "{}", "holds"),
        (&when, r#"{"m":1.0}"#, "violated"),
        (&when, r#"{"m":1,"a":1,"b":1}"#, "violated"),
        (&when, r#"{"m":"1"}"#, "holds"),
        (&when, r#"{"b":1,"m":1"#, "unevaluated"),
    ] {
        assert_eq!(ruling(rule.clone(), call), wanted, "{rule} on {call}");
    }
}

#[test]
fn expressions_mix_numbers_and_never_coerce() {
    let call = r#"{"n":3,"p":33.1,"s":"a","z":null,"l":[1,2.0],"big":9007199254740993,"max":9223372036854775807,"d":"2026-01-02T00:00:00Z"}"#;
    for (expr, wanted) in [
        ("args.n * args.p <= 99.3", "holds"),
        ("args.n * args.p < 99.3", "violated"),
        (
            "args.n / 2 == 1.5 && args.n % 2.0 == 1 && args.p - 33 == 0.1 && -args.n + 0.5 < 0",
            "holds",
        ),
        ("args.max * args.max > 1000", "holds"),
        ("args.big == 9007199254740992", "violated"),
        ("args.l.all(x, x * 1.5 <= 3) && 2 in args.l && args.l.map(x, x + 1)[1] == 3", "holds"),
        (
            "args.s + 'b' == 'ab' && args.s.upperAscii().matches('^A$') && math.abs(-2) == 2",
            "holds",
        ),
        ("timestamp(args.d) + duration('1h') - timestamp(args.d) == duration('60m')", "holds"),
        ("args.z == null && !has(args.other)", "holds"),
        ("args.s in ['b', 1]", "violated"),
        ("args.z > 0", "unevaluated"),
        ("args.z == 'a'", "unevaluated"),
        ("args.s != 3", "unevaluated"),
        ("args.n in ['3']", "unevaluated"),
        ("args.l * 2 > 0", "unevaluated"),
        ("args.n / 0 > 0", "unevaluated"),
        ("args.n < facts.limit", "unevaluated"),
        ("args.n", "unevaluated"),
    ] {
        assert_eq!(ruling(json!({"expr": expr}), call), wanted, "{expr}");
    }
}

#[test]
fn a_missing_fact_blocks_without_a_defect() {
    let checked = trading().facts(Default::default()).check(r#"{"quantity":2,"limit_price":1}"#);
    assert_eq!((checked.passed(), checked.primary()), (false, None));
    assert!(checked.unevaluated()[0].message.contains("the fact /max_exposure is missing"));
}

#[test]
fn bad_rules_are_refused_with_their_place() {
    let expr = |text: String| json!({"rules": [{"expr": text}]}).to_string();
    for (text, words) in [
        (r#"{"rule":[]}"#.into(), "/rule: unknown key"),
        (r#"{"rules":[{"name":"x"}]}"#.into(), "/rules/0: expected one of"),
        (r#"{"rules":[{"exclusive":["a","/b"]}]}"#.into(), "/rules/0/exclusive/0"),
        (r#"{"rules":[{"class":"policy","expr":"true"}]}"#.into(), "/rules/0/class"),
        (r#"{"rules":[],"rules":[]}"#.into(), "more than once"),
        (r#"{"rules":[{"expr":"true"}"#.into(), "cut short"),
        (r#"{"tools":{"t":{"risk":"huge"}}}"#.into(), "/tools/t/risk"),
        (expr("args.a >".into()), "not CEL"),
        (expr("arg.a > 0".into()), "`arg` is not known"),
        (expr("length(args.a) > 0".into()), "no function `length`"),
        (expr(format!("{}1{}", "(".repeat(1000), ")".repeat(1000))), "/rules/0/expr"),
        (expr("[".repeat(2000)), "/rules/0/expr"),
        (expr(format!("1{}", "+1".repeat(1000))), "/rules/0/expr"),
        (expr(format!("args{}", ".a".repeat(1000))), "/rules/0/expr"),
        (expr("1".repeat(5000)), "longer than"),
    ] {
        let error = Rules::parse(&text).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_rust_rule_never_sees_a_placeholder() {
    let even = Rule::new("even", |args, _| match args["n"].as_i64().unwrap() % 2 {
        0 => Ruling::Holds,
        _ => Ruling::Violated("n is odd".into()),
    });
    for field in ["/n", "n"] {
        let checker = Checker::new().rules(Rules::new().rule(even.clone().fields([field])));
        assert_eq!(classes(&checker.check(r#"{"n":3,"#)), [Class::Parse, Class::Domain]);
        assert_eq!(checker.check(r#"{"n":3"#).unevaluated().len(), 1);
    }
}

#[test]
fn depth_and_defects_are_bounded() {
    let schema = Schema::from_value(&json!({"type": "array", "items": {"$ref": "#"}})).unwrap();
    let options = Options::new().schema(schema).max_depth(usize::MAX);
    let checker = Checker::with_options(options).unwrap();
    let longest = json!({"expr": format!("args.n{} > 0", " + 1".repeat(29))});
    assert_eq!(ruling(longest, r#"{"n":1}"#), "holds");
    let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(checker.check(nested(128)).passed());
    assert_eq!(checker.check(nested(100_000)).defects()[0].kind, DefectKind::Unreadable);
    assert_eq!(checker.check(format!("[{}1]", "1,".repeat(500))).defects().len(), 100);
    // Each of these errors would hold a copy of the key.
    let strings = with_schema(json!({"additionalProperties": {"items": {"type": "string"}}}));
    let checked = strings.check(json!({"k".repeat(100_000): vec![1; 100_000]}).to_string());
    assert_eq!(classes(&checked), [Class::Schema]);
}

#[test]
fn lint_finds_each_weakness_and_passes_a_tight_schema() {
    let found = |schema: Value| -> Vec<_> {
        lint(&Schema::from_value(&schema).unwrap()).into_iter().map(|l| (l.kind, l.path)).collect()
    };
    let loose = found(json!({"properties": {
        "turnOn": {"type": "boolean"}, "turnOff": {"type": "boolean"},
        "due_date": {"type": "string"}, "n": {"type": ["integer", "null"], "minimum": 0},
        "to": {"required": ["cty"], "properties": {"city": {"type": "string"}}}}}));
    let wanted = [
        (LintKind::NoRequired, ""),
        (LintKind::ContradictoryBooleans, "/properties/turnOn"),
        (LintKind::DateWithoutFormat, "/properties/due_date"),
        (LintKind::UnboundedNumber, "/properties/n"),
        (LintKind::UndeclaredRequired, "/properties/to/required/0"),
    ];
    assert_eq!(loose, wanted.map(|(kind, path)| (kind, path.to_owned())));
    let tight = found(
        json!({"oneOf": [{"required": ["update"]}, {"required": ["n"]}], "properties": {
        "update": {"type": "string"}, "time_zone": {"type": "string"}, "on": {"type": "boolean"},
        "day_date": {"type": "string", "format": "date"}, "n": {"type": "integer", "enum": [1, 2]}}}),
    );
    assert_eq!(tight, []);
}

#[test]
fn no_message_quotes_a_fact() {
    let facts = serde_json::from_str(r#"{"text":"(SECRET","map":{}}"#).unwrap();
    let checker = Checker::new().facts(facts);
    for expr in [
        "duration(facts.text) > duration('1s')",
        "facts.map[facts.text] == 1",
        "args.a.matches(facts.text)",
        "facts.text + 1 > 0",
        "facts.text < 1",
    ] {
        let checked = checker.clone().rules(rules(json!([{"expr": expr}]))).check(r#"{"a":"x"}"#);
        assert_eq!(checked.unevaluated().len(), 1, "{expr}");
        assert!(!checked.report().contains("SECRET"), "{}", checked.report());
    }
}

#[test]
fn a_tool_with_members_takes_only_an_object() {
    let schema = json!({"required": ["a"]});
    let tool = with_schema(json!({"name": "f", "parameters": schema}));
    for call in ["[1]", "12", r#"{"name":"f","arguments":null}"#] {
        assert_eq!(tool.check(call).primary(), Some(Class::Schema), "{call}");
    }
    assert!(with_schema(schema).check("[1]").passed());
}
