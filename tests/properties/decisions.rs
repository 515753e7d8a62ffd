//! Rules files and model replies.

use super::input::{is_json, show};
use json_suture::check::{Checker, Rules};
use json_suture::damage::arbitrary::Unstructured;
use json_suture::recover::{Decision, PromptKind, Recoverer, Request};
use json_suture::{Options, Schema};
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
            "to": text, "cents": {"type": "integer"}, "card": text,
            "iban": {"type": ["string", "null"]},
            "mode": {"enum": ["now", "later"]}, "notes": {"type": "array", "items": text},
        },
        "required": ["to", "cents"],
        "additionalProperties": false,
    }});
    let checker = Checker::new().schema(Schema::from_value(&tool).unwrap()).unwrap();
    let facts = [("limit".into(), 5000.into())].into_iter().collect();
    checker.facts(facts).rules(Rules::parse(RULES).unwrap())
});

/// No call, rules file and replies give an `execute` or a `review` that fails `check`, or let a
/// model change what a cut call had whole. Says whether a model's answer was executed.
pub fn recover(data: &[u8]) -> bool {
    let data = &if data.contains(&SEPARATOR) { data.to_vec() } else { exchange(data) }[..];
    let mut parts = data.split(|byte| *byte == SEPARATOR);
    let call = parts.next().unwrap_or_default();
    let rules = parts.next().and_then(|rules| Rules::parse(rules).ok());
    let checker = rules.iter().fold(CHECKER.clone(), |checker, own| checker.rules(own.clone()));
    let mut second = None;
    let outcome = Recoverer::new(checker.clone()).run(Request::new(call).query(QUERY), |prompt| {
        let reply = parts.next().map(|reply| String::from_utf8_lossy(reply).into_owned());
        if prompt.kind == PromptKind::Confirm {
            second.clone_from(&reply);
        }
        reply.ok_or("no reply")
    });
    let context = || format!("{} gave {}", show(data), outcome.report());
    assert!(is_json(outcome.report()) && is_json(outcome.arguments()), "{}", context());
    assert!(is_json(checker.check(call).report()), "{}", context());
    if !matches!(outcome.decision(), Decision::Execute | Decision::Review) {
        return false;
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
    let is_executed = outcome.decision() == Decision::Execute;
    // A model's value is executed only with a second answer, and that has no other value for it.
    for filled in outcome.filled().iter().filter(|_| is_executed && rules.is_none()) {
        assert!(second.is_some(), "{}", context());
        let second: Value = serde_json::from_str(second.as_ref().unwrap()).unwrap_or_default();
        let is_plain = matches!(&*filled.path, "/to" | "/mode") && second["arguments"].is_null();
        let other = second.pointer(&filled.path).filter(|other| is_plain && other.is_string());
        assert!(
            other.is_none_or(|other| Some(other) == args.pointer(&filled.path)),
            "{}",
            context()
        );
    }
    // Only a repair, which lists its changes, may touch what was received.
    if let Ok(received) = Options::new().strict(true).repair(call) {
        for path in ["/to", "/cents", "/card", "/mode"] {
            let is_changed = outcome.changes().iter().any(|change| change.path == path);
            if received.is_complete(path) && !is_changed {
                let before = received.to_value().unwrap_or_default();
                assert_eq!(before.pointer(path), args.pointer(path), "{}", context());
            }
        }
    }
    is_executed && outcome.attempts() > 0
}

/// A cut call and three replies. Bytes that a fuzzer mutates seldom get as far as a merge.
fn exchange(data: &[u8]) -> Vec<u8> {
    let u = &mut Unstructured::new(data);
    let mut call = || {
        let mut pick = |values: &[&'static str]| *u.choose(values).unwrap();
        let cents = pick(&["1250", "1250", "1250", "40", "12", "-1", "9000", "null", "\"1250\""]);
        let to = pick(&["\"acct_7\"", "\"acct_7\"", "\"acct_7\"", "\"acct_8\"", "null", "7"]);
        let iban = pick(&["null", "null", "null", "\"DE02\""]);
        let more = pick(&["", "", "", r#","mode":"now""#, r#","x":1"#]);
        let start = format!(r#"{{"card":"4242","iban":{iban},"mode":"later","notes":["rent"]"#);
        format!(r#"{start},"to":{to},"cents":{cents}{more}}}"#).replacen(
            r#""mode":"later","#,
            "",
            usize::from(more.contains("mode")),
        )
    };
    let [mut cut, first, second, third] = [0; 4].map(|_| call());
    cut.truncate(cut.len() - usize::from(data.last().unwrap_or(&0) % 32));
    // Most of the models give the same answer twice.
    let second = if data.len().is_multiple_of(4) { second } else { first.clone() };
    [cut, String::new(), first, second, third].map(String::into_bytes).join(&SEPARATOR)
}
