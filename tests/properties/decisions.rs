//! Rules files and model replies.

use super::input::{is_json, show};
use json_suture::Schema;
use json_suture::check::{Checker, Rules};
use json_suture::recover::{Decision, Recoverer, Request};
use serde_json::{Value, json};
use std::sync::LazyLock;

/// Stands between the call, the rules file, and each of the model's replies.
const SEPARATOR: u8 = 0x1e;
const QUERY: &str = "Send 1250 cents, or else 40, to acct_7 by card 4242 or iban DE02, note: rent";
const RULES: &str = r#"{"rules": [
    {"name": "one-target", "exclusive": ["/iban", "/card"]},
    {"name": "positive", "expr": "args.cents > 0"},
    {"name": "limit", "class": "authority", "expr": "args.cents <= facts.limit"}]}"#;

static CHECKER: LazyLock<Checker> = LazyLock::new(|| {
    let text = json!({"type": "string"});
    let tool = json!({"name": "send", "parameters": {
        "type": "object",
        "properties": {
            "to": text, "cents": {"type": "integer"}, "iban": text, "card": text,
            "mode": {"enum": ["now", "later"]}, "notes": {"type": "array", "items": text},
        },
        "required": ["to", "cents"],
        "additionalProperties": false,
    }});
    let checker = Checker::new().schema(Schema::from_value(&tool).unwrap()).unwrap();
    let facts = [("limit".into(), 5000.into())].into_iter().collect();
    checker.facts(facts).rules(Rules::parse(RULES).unwrap())
});

/// No call, rules file and replies give an `execute` that fails `check`.
pub fn recover(data: &[u8]) {
    let mut parts = data.split(|byte| *byte == SEPARATOR);
    let call = parts.next().unwrap_or_default();
    let rules = parts.next().and_then(|rules| Rules::parse(rules).ok());
    let checker = rules.iter().fold(CHECKER.clone(), |checker, own| checker.rules(own.clone()));
    let outcome = Recoverer::new(checker.clone()).run(Request::new(call).query(QUERY), |_| {
        parts.next().map(|reply| String::from_utf8_lossy(reply).into_owned()).ok_or("no reply")
    });
    let context = || format!("{} gave {}", show(data), outcome.report());
    assert!(is_json(outcome.report()) && is_json(outcome.arguments()), "{}", context());
    assert!(is_json(checker.check(call).report()), "{}", context());
    if outcome.decision() != Decision::Execute {
        return;
    }
    let checked = checker.check(outcome.arguments());
    assert!(
        checked.passed() && outcome.unknown().is_empty(),
        "{}: {}",
        checked.report(),
        context()
    );
    // The same again without `check`, in case both are wrong.
    let args: Value = serde_json::from_str(outcome.arguments()).unwrap();
    let cents = args["cents"].as_f64().filter(|cents| cents.fract() == 0.0);
    let obeys = |cents| {
        cents > 0.0 && cents <= 5000.0 && (args["iban"].is_null() || args["card"].is_null())
    };
    let valid =
        args["to"].is_string() && cents.is_some_and(|cents| rules.is_some() || obeys(cents));
    assert!(valid, "{}", context());
}
