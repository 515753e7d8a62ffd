//! Each decision and guard of the recovery loop, with scripted replies.

#![cfg(feature = "check")]

mod agreement;
mod context;
mod lists;
mod prompts;
mod repairs;
mod strings;

use json_suture::check::{Checker, Risk, Rules};
use json_suture::recover::ConcernKind::{self, *};
use json_suture::recover::Decision::{self, *};
use json_suture::recover::{
    Outcome, Prompt, PromptKind, Recoverer, Reply, Request, Step, Template,
};
use json_suture::stream::{self, Decoder, Update};
use json_suture::{Options, Schema};
use serde_json::{Value, json};

fn checker(required: &[&str], properties: Value, rules: Value) -> Checker {
    let parameters = json!({"type": "object", "required": required, "properties": properties});
    let schema = Schema::from_value(&json!([{"name": "tool", "parameters": parameters}])).unwrap();
    let facts = serde_json::from_str(r#"{"limit":5000}"#).unwrap();
    let checker = Checker::new().schema(schema).unwrap().tool("tool").unwrap();
    checker.rules(Rules::from_value(&rules).unwrap()).facts(facts)
}

fn tool(required: &[&str], properties: Value) -> Recoverer {
    Recoverer::new(checker(required, properties, json!({})))
}

fn send() -> Recoverer {
    let rules = json!({"rules": [{"name": "positive", "expr": "args.cents > 0"},
        {"name": "limit", "class": "authority", "expr": "args.cents <= facts.limit"}]});
    let properties = json!({"to": {"type": "string"}, "cents": {"type": "integer"}});
    Recoverer::new(checker(&["to", "cents"], properties, rules))
}

const CUT: &str = r#"{"to":"acct_7","cents":12"#;
const QUERY: &str = "Send 1250 cents to acct_7";

fn call(text: &str) -> Request {
    Request::new(text).query(QUERY)
}

/// Whether `prompt` is the further round, which asks if a value that has been ended goes on.
fn is_recheck(prompt: &Prompt) -> bool {
    prompt.text.starts_with("Check whether")
}

/// Runs with exactly these replies, and gives their prompts too. The second answer is the last reply
/// again, and a further round adds nothing.
#[track_caller]
fn script(recoverer: &Recoverer, call: Request, replies: &[&str]) -> (Outcome, Vec<Prompt>) {
    script_with(recoverer, call, replies, None)
}

#[track_caller]
fn script_with(
    recoverer: &Recoverer,
    call: Request,
    replies: &[&str],
    second: Option<&str>,
) -> (Outcome, Vec<Prompt>) {
    let mut prompts = Vec::new();
    let outcome = recoverer.run(call, |prompt| {
        if is_recheck(prompt) {
            return Ok("");
        } else if prompt.kind != PromptKind::Confirm {
            prompts.push(prompt.clone());
        } else if let Some(second) = second {
            return Ok(second);
        }
        replies.get(prompts.len() - 1).copied().ok_or("the script is over")
    });
    assert_eq!(prompts.len(), replies.len(), "{}", outcome.report());
    (outcome, prompts)
}

fn kinds(outcome: &Outcome) -> Vec<ConcernKind> {
    outcome.concerns().iter().map(|concern| concern.kind).collect()
}

#[track_caller]
fn expect(
    recoverer: &Recoverer,
    call: Request,
    replies: &[&str],
    decision: Decision,
    concerns: &[ConcernKind],
) -> Outcome {
    let (outcome, _) = script(recoverer, call, replies);
    assert_eq!(
        (outcome.decision(), &kinds(&outcome)[..]),
        (decision, concerns),
        "{}",
        outcome.report()
    );
    serde_json::from_str::<serde::de::IgnoredAny>(&outcome.report()).unwrap();
    outcome
}

fn repaired(arguments: &str) -> String {
    format!(
        r#"{{"status":"repaired","corrected_arguments":{arguments},"changes_made":[],"clarification_question":null,"confidence":0.95}}"#
    )
}

#[test]
fn some_calls_are_decided_with_no_model() {
    for (text, decision, concerns) in [
        (r#"{"to":"a","cents":1}"#, Execute, &[][..]),
        ("```json\n{to:'a',cents:1,}\n```", Execute, &[]),
        (r#"{"to":"a","cents":1} {"to":"b","cents":2}"#, Review, &[Guessed]),
        (r#"{"to":"a","cents":9999}"#, Reject, &[Authority]),
        (r#"{"cents":9999,"to":"a"#, Reject, &[Authority]),
        (r#"{"to":"a","cents":9999,"cents":1}"#, Escalate, &[Unrecoverable]),
        (r#"{"to":"\ud800","cents":1}"#, Escalate, &[Unrecoverable]),
        (r#"{"to":"a","cents":1e400}"#, Escalate, &[Unrecoverable]),
        (r#"{"arguments":{"to":"a","cents":1},"name":"to"#, Review, &[MayLack]),
        (r#"{"arguments":"{\"to\":\"a\",\"cents\":1}","name":"oth"#, Review, &[MayLack]),
        (r#"{"name":7,"arguments":{"to":"a","cents":1}}"#, Escalate, &[Unrecoverable]),
        (r#"{"name":"other","arguments":{"to":"a","cents":1"#, Escalate, &[Unrecoverable]),
        (r#"{"name":"other","arguments":{"to":"a","cents":1}}"#, Escalate, &[Unrecoverable]),
    ] {
        expect(&send(), call(text), &[], decision, concerns);
    }
    for text in [
        "",
        "I cannot.",
        "{",
        r#"{"t"#,
        r#"{"to":""#,
        r#"{"name":"to"#,
        r#"{"name":"tool","argum"#,
        r#"{"name":"tool","arguments":{"#,
    ] {
        assert_eq!(script(&send(), call(text), &[]).0.decision(), Regenerate, "{text}");
    }
    let needs_fact = Recoverer::new(checker(
        &[],
        json!({}),
        json!({"rules": [{"class": "authority", "expr": "facts.open"}]}),
    ));
    expect(&needs_fact, call("{}"), &[], Escalate, &[Unevaluated]);
    let bounded = tool(&["n"], json!({"n": {"type": "integer", "maximum": 20}}));
    expect(&bounded, call(r#"{"n":4"#), &[], Review, &[InferredFromLimit]);
    let outcome = send().decide(call(CUT));
    assert_eq!((outcome.decision(), outcome.attempts()), (Escalate, 0));
    assert_eq!(outcome.arguments(), r#"{"to":"acct_7","cents":null}"#);
}

#[test]
fn a_reply_may_take_any_of_its_forms() {
    for reply in [
        r#"{"cents":1250}"#,
        r#"{"/cents":1250}"#,
        "<think>{\"cents\":1}</think>Here:\n```json\n{'cents': 1250, 'to': 'acct_7',}\n```",
        r#"{"name":"tool","arguments":{"to":null,"cents":1250}}"#,
        r#"{"name":"tool","arguments":"{\"cents\":1250}"}"#,
        &repaired(r#"{"cents":1250}"#),
    ] {
        for text in [
            CUT,
            &format!(r#"{{"name":"tool","arguments":{CUT}"#),
            &json!({"name": "tool", "arguments": CUT}).to_string(),
        ] {
            let outcome = expect(&send(), call(text), &[reply], Execute, &[]);
            assert_eq!(outcome.arguments(), r#"{"to":"acct_7","cents":1250}"#);
            let [filled] = outcome.filled() else { panic!("{}", outcome.report()) };
            assert_eq!((&*filled.path, &*filled.value, filled.found), ("/cents", "1250", true));
        }
    }
}

#[test]
fn a_bad_reply_is_fed_back() {
    for (reply, why) in [
        ("Sorry.", "cannot be read"),
        (r#"{"cents":1250"#, "unfinished"),
        ("[1250]", "one JSON object"),
        (r#"{"cents":1250,"cents":1}"#, "more than once"),
        (r#"{"name":"other","arguments":{"cents":1250}}"#, "must be for \"tool\""),
        (r#"{"cents":990}"#, "must start with 12"),
        (r#"{"cents":"1250"}"#, "be a number"),
        (r#"{"cents":12.5}"#, "not of type \"integer\""),
        (r#"{"cents":1250,"admin":true}"#, "/admin is not in the tool's schema"),
    ] {
        let (outcome, prompts) = script(&send(), call(CUT), &[reply, r#"{"cents":1250}"#]);
        assert_eq!((outcome.decision(), outcome.attempts()), (Execute, 2), "{reply}");
        assert!(
            prompts[1].text.contains(why) && !prompts[0].text.contains("refused"),
            "{}",
            prompts[1].text
        );
    }
}

#[test]
fn attempts_then_the_fallback_then_escalate() {
    let outcome = expect(&send(), call(CUT), &["no"; 3], Escalate, &[AttemptsUsed]);
    assert_eq!(
        (outcome.arguments(), outcome.unknown().len()),
        (r#"{"to":"acct_7","cents":null}"#, 1)
    );
    let two = send().attempts(2).fallback(true);
    let (outcome, prompts) = script(&two, call(CUT), &["no", "no", r#"{"cents":1250}"#]);
    assert_eq!(
        prompts.iter().map(|prompt| prompt.fallback).collect::<Vec<_>>(),
        [false, false, true]
    );
    assert_eq!(outcome.decision(), Execute);
    expect(&two, call(CUT), &["no"; 4], Escalate, &[AttemptsUsed]);
    let outcome = two.run(call(CUT), |_| Err::<Reply, _>("down"));
    assert_eq!(
        (outcome.decision(), outcome.attempts(), outcome.concerns()[0].kind),
        (Escalate, 2, NoModel)
    );
}

#[test]
fn a_doubtful_reply_is_never_executed() {
    expect(&send(), call(CUT), &[r#"{"cents":1200000000}"#], Reject, &[Authority]);
    expect(&send(), call(CUT), &[r#"{"cents":1250,"confidence":0.5}"#], Review, &[LowConfidence]);
    let two = r#"{"cents":1250} or {"cents":1250,"to":"acct_7"}"#;
    expect(&send(), call(CUT), &[two], Review, &[Guessed]);
    let cut = |text: &str| send().run(call(CUT), |_| Ok::<_, &str>(Reply::from(text).cut(true)));
    assert_eq!(cut(r#"{"cents":1250}"#).decision(), Review);
    for reasoning in ["", "<think>It could be"] {
        let outcome = cut(reasoning);
        assert_eq!((outcome.decision(), outcome.attempts()), (Escalate, 1));
        assert!(outcome.concerns()[0].message.contains("token limit on reasoning"));
    }
}

#[test]
fn received_values_are_pinned() {
    let outcome =
        expect(&send(), call(CUT), &[r#"{"to":"acct_9","cents":1250}"#], Review, &[Pinned]);
    assert_eq!(outcome.arguments(), r#"{"to":"acct_7","cents":1250}"#);
    let exact = tool(&["n"], json!({"z": {}, "a": {}, "n": {"type": "integer"}}));
    let received = r#"{"z":123456789012345678901234567890,"a":[1.50,1E2],"n":"#;
    let echo = r#"{"a":[1.5,100],"n":1250,"z":1.2345678901234568e29}"#;
    for (end, reply) in [("12", echo.into()), ("[1250]}", repaired(echo))] {
        let outcome = expect(&exact, call(&format!("{received}{end}")), &[&reply], Execute, &[]);
        assert_eq!(outcome.arguments(), format!("{received}1250}}"));
    }
}

#[test]
fn a_null_asks_the_user_and_the_answer_resumes() {
    let nullable =
        tool(&["to", "cents"], json!({"to": {}, "cents": {"type": ["integer", "null"]}}));
    let outcome =
        expect(&nullable, Request::new(CUT), &[r#"{"cents":null}"#], Clarify, &[Unanswered]);
    assert!(outcome.question().unwrap().contains("cents"));
    let asks = r#"{"clarification_question":"Is it 1299?"}"#;
    let outcome = expect(&nullable, Request::new(CUT), &[asks], Clarify, &[Unanswered]);
    let resumed = outcome.resume("No, 1250").run(|prompt| {
        assert!(prompt.text.contains("No, 1250"));
        assert!(prompt.conversation.last().is_none_or(|last| last.content == "No, 1250"));
        Ok::<_, &str>(r#"{"cents":1250}"#)
    });
    assert_eq!(resumed.decision(), Execute);
}

#[test]
fn a_bound_value_is_not_asked_for_and_cannot_be_set() {
    let bound = |text: &str| call(text).bind_text("/to", "007").unwrap();
    assert_eq!(
        expect(&send(), bound(r#"{"cents":5,"to":"0"#), &[], Execute, &[]).arguments(),
        r#"{"cents":5,"to":"007"}"#
    );
    assert_eq!(
        expect(&send(), call(r#"{"cents":5}"#).bind_text("/to", "17").unwrap(), &[], Execute, &[])
            .arguments(),
        r#"{"cents":5,"to":"17"}"#
    );
    assert_eq!(
        expect(&send(), bound(r#"{"to":"x","cents":5}"#), &[], Review, &[Pinned]).arguments(),
        r#"{"to":"007","cents":5}"#
    );
    let theft = r#"{"cents":1250,"to":"acct_7"}"#;
    for (text, reply) in [(r#"{"cents":12"#, theft.into()), (r#"{"cents":-1}"#, repaired(theft))] {
        let (outcome, prompts) = script(&send(), bound(text), &[&reply]);
        assert_eq!(
            (outcome.decision(), outcome.arguments()),
            (Review, r#"{"cents":1250,"to":"007"}"#)
        );
        assert!(!prompts[0].text.contains(r#""to":{"#) && !prompts[0].text.contains("is missing"));
    }
    expect(
        &send(),
        call(r#"{"cents":5}"#).bind("/to", "17").unwrap(),
        &[],
        Escalate,
        &[Unrecoverable],
    );
    assert!(call("").bind("to", "1").is_err() && call("").bind("/to", "x").is_err());
}

#[test]
fn risk_and_the_judge_only_tighten() {
    let (sloppy, fill) = ("{to:'a',cents:1}", r#"{"cents":1250}"#);
    expect(&send().risk(Risk::High), call(r#"{"to":"a","cents":1}"#), &[], Execute, &[]);
    expect(&send().risk(Risk::Medium), call(sloppy), &[], Execute, &[]);
    expect(&send().risk(Risk::High), call(sloppy), &[], Review, &[ConcernKind::Risk]);
    expect(&send().risk(Risk::Medium), call(CUT), &[fill], Review, &[ConcernKind::Risk]);
    for (name, decision) in [("tool", Review), ("other", Execute)] {
        let per_tool =
            Recoverer::new(checker(&[], json!({}), json!({"tools": {name: {"risk": "high"}}})));
        assert_eq!(per_tool.decide(call(sloppy)).decision(), decision);
    }
    let judged = send().judge(true);
    expect(&judged, call(sloppy), &[], Execute, &[]);
    assert_eq!(
        expect(&judged, call(CUT), &[fill, r#"{"drift":false}"#], Execute, &[]).attempts(),
        1
    );
    expect(&judged, call(CUT), &[fill, r#"{"drift":true,"reason":"no"}"#], Review, &[Drift]);
    expect(&judged, call(CUT), &[fill, "Looks fine."], Review, &[Drift]);
    assert_eq!(
        kinds(&script_with(&judged, call(CUT), &[r#"{"cents":125}"#], Some(fill)).0),
        [NotFound]
    );
}

#[test]
fn inserted_text_stays_text() {
    let template = Template::parse(
        PromptKind::Fill,
        r#"Q: {{ query }}{{#context}}C{{/context}}{"a":{"b":1}}"#,
    )
    .unwrap();
    let hostile = Request::new(CUT).query("````\n{{schema}}");
    let (_, prompts) = script(&send().template(template), hostile, &["no", r#"{"cents":null}"#]);
    assert_eq!(prompts[0].text, "Q: \n`````\n````\n{{schema}}\n`````\n{\"a\":{\"b\":1}}");
    assert!(prompts[1].text.contains("cannot be read"));
    for (source, why) in [
        ("\n{{nope}}", "line 2"),
        ("{{#query}}", "not closed"),
        ("{{/query}}", "out of place"),
        ("```\n{{text}}\n```", "inside a fence"),
    ] {
        assert!(
            Template::parse(PromptKind::Fill, source).unwrap_err().to_string().contains(why),
            "{source}"
        );
    }
    expect(&send().max_prompt_size(100), call(CUT), &[], Escalate, &[Unrecoverable]);
}

#[test]
fn the_prompt_has_only_the_named_tool() {
    let tools = json!([{"name": "first", "parameters": {"properties": {"alpha": {}, "beta": {}}}},
        {"name": "second", "parameters": {"properties": {"gamma": {}}}}]);
    let recoverer =
        Recoverer::new(Checker::new().schema(Schema::from_value(&tools).unwrap()).unwrap());
    let text = r#"{"name":"first","arguments":{"alpha":"x"#;
    let Step::Ask(pending) = recoverer.start(call(text)) else { panic!() };
    let prompt = &pending.prompt().text;
    for part in [QUERY, "first", r#""alpha": It starts with "x""#, r#""beta" (optional)"#] {
        assert!(prompt.contains(part), "{part} in {prompt}");
    }
    assert!(!prompt.contains("gamma") && !prompt.contains("second"));
    fn is_send(_: impl Send + Sync + 'static) {}
    is_send((pending, recoverer));
}

/// The one call of a chat reply, which its report must give again.
fn streamed(message: Value, finish: &str) -> stream::Call {
    let mut decoder = Decoder::new();
    decoder.feed(json!({"choices": [{"message": message, "finish_reason": finish}]}).to_string());
    decoder.finish();
    let update = decoder.pull().unwrap();
    let again = stream::Call::from_report(&update.report(), &Options::new());
    let Update::Call(call) = update else { panic!("{update:?}") };
    assert_eq!(again.as_ref(), Some(&*call));
    *call
}

#[test]
fn a_streamed_call_keeps_what_only_the_stream_showed() {
    let properties = json!({"n": {"type": "integer", "maximum": 20}, "more": {}});
    let schema =
        json!({"name": "tool", "parameters": {"required": ["n"], "properties": properties}});
    let options = Options::new().schema(Schema::from_value(&schema).unwrap()).ended(true);
    let checker = Checker::with_options(options).unwrap();
    let calls = |name: Value, arguments: Value| json!({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]});
    let text = |text: &str| calls(json!("tool"), json!(text));
    let xml = json!({"content": "<function=tool><parameter=n>4</parameter></function>"});
    for (message, finish, decision, concerns) in [
        (text(r#"{"n":4}"#), "stop", Execute, &[][..]),
        (text(r#"{"n":4}"#), "length", Review, &[StreamFailed]),
        (text(r#"{"more":1,"n":4"#), "stop", Review, &[InferredFromLimit]),
        (text(r#"{"n":4}"#), "error", Review, &[StreamFailed]),
        (text(r#"{"name":"tool","arguments":{"n":4}}"#), "stop", Escalate, &[NoModel]),
        (xml, "stop", Review, &[Guessed]),
        (calls(json!("tool"), json!({"n": 4})), "length", Escalate, &[NoModel, StreamFailed]),
        (calls(json!("other"), json!({"n": 4})), "stop", Escalate, &[Unrecoverable]),
        (calls(Value::Null, json!({"n": 4})), "stop", Escalate, &[Unrecoverable, StreamFailed]),
    ] {
        let call = streamed(message, finish);
        let outcome = Recoverer::new(checker.clone()).decide(Request::streamed(&call));
        assert_eq!((outcome.decision(), &kinds(&outcome)[..]), (decision, concerns), "{call:?}");
        assert_eq!(checker.check_streamed(&call).passed(), decision == Execute, "{call:?}");
    }
}

#[test]
fn an_element_has_one_path() {
    let tag = tool(&["labels"], json!({"labels": {"type": "array"}}));
    let cut = || Request::new(r#"{"labels":["bug","par"#).query("Label bug, parser");
    for other in ["/labels/01", "/labels/+1"] {
        let reply = format!(r#"{{"/labels/1":"parser","{other}":"Label"}}"#);
        let outcome = expect(&tag, cut(), &[&reply], Review, &[Pinned]);
        assert_eq!(outcome.arguments(), r#"{"labels":["bug","parser"]}"#);
    }
}
