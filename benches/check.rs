//! Checking an intact call, beside serde_json and jsonschema alone.

mod common;

use std::hint::black_box;

use common::race::{self, Race};
use common::rng::Rng;
use json_suture::Schema;
use json_suture::check::{Checker, Class, Rules};
use serde_json::{Value, json};

const CALLS: usize = 200;

fn call(rng: &mut Rng) -> String {
    format!(
        r#"{{"method": "wire", "amount": {}.{:02}, "iban": "NO93{:011}", "routing": "{:09}", "start": "2026-03-{:02}", "end": "2026-04-01", "memo": "{}"}}"#,
        1 + rng.below(900),
        rng.below(100),
        rng.below(1 << 30),
        rng.below(1 << 29),
        1 + rng.below(28),
        rng.words(1),
    )
}

fn main() {
    let (text, date) = (json!({"type": "string"}), json!({"type": "string", "format": "date"}));
    let schema = json!({"type": "object", "required": ["method", "amount"], "additionalProperties": false,
        "properties": {"method": {"enum": ["wire", "card"]}, "amount": {"type": "number", "minimum": 0},
            "iban": text, "card": text, "routing": text, "memo": text, "start": date, "end": date}});
    let mut rules = vec![
        json!({"name": "one-target", "exclusive": ["/iban", "/card"]}),
        json!({"name": "span", "together": ["/start", "/end"]}),
        json!({"name": "wire", "when": {"/method": "wire"}, "requires": ["/routing"], "forbids": ["/card"]}),
    ];
    let checker = |rules: &[Value]| {
        let checker = Checker::new().schema(Schema::from_value(&schema).unwrap()).unwrap();
        checker.rules(Rules::from_value(&json!({"rules": rules})).unwrap())
    };
    let (schema_alone, declarative) = (checker(&[]), checker(&rules));
    rules.push(json!({"name": "fee", "expr": "args.amount * 1.02 <= 1000"}));
    let with_cel = checker(&rules);
    let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
    let peer = |call: &str| {
        serde_json::from_str::<Value>(call).is_ok_and(|value| validator.is_valid(&value))
    };

    let rows = [
        ("no rules", &schema_alone),
        ("3 declarative rules", &declarative),
        ("those and 1 in CEL", &with_cel),
    ];
    let mut rng = Rng::new(150);
    let calls: Vec<String> = (0..CALLS).map(|_| call(&mut rng)).collect();
    for call in &calls {
        assert!(peer(call) && rows.iter().all(|row| row.1.check(call).passed()), "{call}");
        let (bad_date, two_targets) =
            (call.replace("04-01", "04-31"), call.replace("memo", "card"));
        assert!(!peer(&bad_date) && declarative.check(bad_date).primary() == Some(Class::Schema));
        assert_eq!(declarative.check(two_targets).primary(), Some(Class::Domain));
    }

    let bytes: usize = calls.iter().map(String::len).sum();
    let count =
        |passes: &dyn Fn(&str) -> bool| calls.iter().filter(|call| passes(black_box(call))).count();
    let races = rows.map(|(name, checker)| {
        let ours = move || count(&|call| checker.check(call).passed());
        Race::new(format!("{}-byte call, {name}", bytes / CALLS), bytes, ours)
            .against("serde + jsonschema", move || count(&peer))
            .items(CALLS)
    });
    race::run(races.into());
}
