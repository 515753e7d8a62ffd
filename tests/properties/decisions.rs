//! Rules files and model replies.

use super::input::{is_json, show};
use super::wire::quoted;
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

static RECOVERER: LazyLock<Recoverer> = LazyLock::new(|| Recoverer::new(CHECKER.clone()));

/// No call, rules file and replies give an `execute` or a `review` that fails `check`, or let a
/// model change what a cut call had whole. One wrong reply never gets a wrong call executed. Says
/// whether a model's answer was executed.
pub fn recover(data: &[u8]) -> bool {
    // Mutated text seldom gets as far as a merge, but covers so much that a fuzzer would try little
    // else. So under a fuzzer the sum of the bytes, which a mutant does not inherit, picks the part.
    let is_text = data.contains(&SEPARATOR)
        && (cfg!(test) || data.iter().map(|byte| usize::from(*byte)).sum::<usize>() % 4 == 0);
    if is_text {
        return executed(data).is_some();
    }
    let (meant, exchange) = exchange(&mut Unstructured::new(data));
    let Some(mut arguments) = executed(&exchange) else { return false };
    // An optional member that is null is the same as none.
    arguments.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    // So is 4e1 the same as 40.
    arguments["cents"] = (arguments["cents"].as_f64().unwrap() as u64).into();
    assert_eq!(arguments, meant.parse::<Value>().unwrap(), "{}", show(&exchange));
    true
}

/// Checks the outcome of one exchange. Gives its arguments if a model's answer was executed.
fn executed(data: &[u8]) -> Option<Value> {
    let mut parts = data.split(|byte| *byte == SEPARATOR);
    let call = parts.next().unwrap_or_default();
    let rules =
        parts.next().filter(|text| !text.is_empty()).and_then(|text| Rules::parse(text).ok());
    let own = rules.clone().map(|rules| CHECKER.clone().rules(rules));
    let own = own.map(|checker| (Recoverer::new(checker.clone()), checker));
    let (recoverer, checker) = own.as_ref().map_or((&*RECOVERER, &*CHECKER), |(a, b)| (a, b));
    let mut second = None;
    let outcome = recoverer.run(Request::new(call).query(QUERY), |prompt| {
        let reply = parts.next().map(|reply| String::from_utf8_lossy(reply).into_owned());
        if prompt.kind == PromptKind::Confirm {
            second.clone_from(&reply);
        }
        reply.ok_or("no reply")
    });
    let context = || format!("{} gave {}", show(data), outcome.report());
    assert!(is_json(outcome.report()) && is_json(outcome.arguments()), "{}", context());
    if !matches!(outcome.decision(), Decision::Execute | Decision::Review) {
        return None;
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
        let before = received.to_value().unwrap_or_default();
        for path in ["/to", "/cents", "/card", "/mode"] {
            let is_changed = outcome.changes().iter().any(|change| change.path == path);
            if received.is_complete(path) && !is_changed {
                assert_eq!(before.pointer(path), args.pointer(path), "{}", context());
            }
        }
    }
    (is_executed && outcome.attempts() > 0).then_some(args)
}

/// Each member's key, the values that a model may mean, and some that it may give by mistake. The
/// empty one leaves the member out.
#[rustfmt::skip]
const MEMBERS: [(&str, &[&str], &[&str]); 5] = [
    ("to", &["\"acct_7\"", "\"acct_77\"", "\"é \\\"7\\\"\""], &["\"acct_8\"", "\"acct\"", "null", "7", ""]),
    ("cents", &["1250", "40", "5000"], &["12", "12500", "-1", "null", "\"1250\"", "4e1", ""]),
    ("card", &["\"4242\"", ""], &["\"424\"", "4242", "null", ""]),
    ("mode", &["", "\"now\"", "\"later\""], &["\"now\"", "\"later\"", "\"NOW\"", ""]),
    ("notes", &["", "[\"rent\"]", "[\"rent\",\"May\"]"], &["[]", "[\"rent\"]", "[\"rent\",\"x\"]", ""]),
];
/// What a model writes before and after its arguments.
const WRAPPERS: &[(&str, &str)] = &[
    ("", ""),
    ("```json\n", "\n```"),
    ("<think>{\"cents\": 1}</think>", ""),
    ("{\"name\":\"send\",\"arguments\":", "}"),
    ("Here it is: ", "\n"),
];

/// The call that a model means, and an exchange: a cut of that call, and three replies. Each reply
/// has all of the call, and at most one has a mistake.
fn exchange(u: &mut Unstructured<'_>) -> (String, Vec<u8>) {
    let [cut, order, wrong_reply, wrong_member]: [u8; 4] = u.arbitrary().unwrap();
    let meant = MEMBERS.map(|(_, right, _)| *u.choose(right).unwrap());
    let write = |values: [&str; 5]| {
        let in_order = (0..5).map(|at| (at + usize::from(order)) % 5);
        let members = in_order.filter(|at| !values[*at].is_empty());
        let members = members.map(|at| [&quoted(MEMBERS[at].0), ":", values[at]].concat());
        format!("{{{}}}", members.collect::<Vec<_>>().join(","))
    };
    let call = write(meant);
    let mut exchange =
        call.as_bytes()[..call.len() - 1 - usize::from(cut) % (call.len() - 2)].to_vec();
    exchange.push(SEPARATOR);
    for reply in 0..3 {
        let (mut values, at) = (meant, usize::from(wrong_member) % 8);
        let is_wrong = wrong_reply % 6 == 3 + reply;
        if is_wrong && at < MEMBERS.len() {
            values[at] = u.choose(MEMBERS[at].2).unwrap();
        }
        let (before, after) = u.choose(WRAPPERS).unwrap();
        let mut text = [before, &*write(values), after].concat().into_bytes();
        // Or any byte takes the place of a few.
        if is_wrong && at >= MEMBERS.len() {
            let [place, len, byte]: [u8; 3] = u.arbitrary().unwrap();
            let start = usize::from(place) % text.len();
            let end = text.len().min(start + usize::from(len % 8));
            text.splice(start..end, (byte != SEPARATOR).then_some(byte));
        }
        exchange.push(SEPARATOR);
        exchange.extend(text);
    }
    (call, exchange)
}
