//! The second answer: what it may see, and when it agrees.

use super::*;

/// Calls such as an agent makes: the tool's required and optional members, the request and the call.
fn agent_calls() -> Vec<(Recoverer, &'static str, &'static str)> {
    let (text, flag, count) =
        (json!({"type": "string"}), json!({"type": "boolean"}), json!({"type": "integer"}));
    let attendee = json!({"type": "object", "required": ["name"], "properties": {"name": text, "optional": flag}});
    vec![
        (
            tool(&["to", "cents"], json!({"to": text, "cents": count, "memo": text})),
            "Pay Ada $12.50",
            r#"{"to": "Ada", "cents": 1250}"#,
        ),
        (
            tool(
                &["room", "on", "mode"],
                json!({"room": text, "on": flag, "mode": {"enum": ["warm", "cold"]}}),
            ),
            "Mach es im Flur gemütlich",
            r#"{"room":"Flur","on":true,"mode":"warm"}"#,
        ),
        (
            tool(
                &["title", "date"],
                json!({"title": text, "date": {"type": "string", "format": "date"},
                "attendees": {"type": "array", "items": attendee}, "place": text}),
            ),
            "Lunch tomorrow with Bo, and Cy if she likes",
            r#"{"title":"Lunch","date":"2026-03-05","attendees":[{"name":"Bo"},{"name":"Cy","optional":true}]}"#,
        ),
        (
            tool(
                &["q", "page", "lang"],
                json!({"q": text, "page": {"type": "integer", "maximum": 9},
                "lang": {"type": ["string", "null"]}, "sizes": {"type": "array", "items": count}}),
            ),
            "找两张小图",
            r#"{"q":"图","page":1,"lang":null,"sizes":[16,16,32]}"#,
        ),
        (
            tool(&["url"], json!({"url": text, "headers": {"type": "object"}})),
            "Fetch the status as JSON",
            r#"{"url":"https://a.test/status","headers":{"Accept":"application/json","X-N":1.50}}"#,
        ),
    ]
}

#[test]
fn a_model_that_is_always_right_is_executed_wherever_the_cut_falls() {
    for (recoverer, query, whole) in agent_calls() {
        let envelope = json!({"name": "tool", "arguments": whole}).to_string();
        for (cut, _) in whole.char_indices() {
            let outcome = recoverer.run(Request::new(&whole[..cut]).query(query), |prompt| {
                Ok::<_, &str>(if prompt.tools.is_some() { &*envelope } else { whole })
            });
            // Only a call with no value in it yet is asked for again.
            if outcome.decision() == Regenerate && !whole[..cut].contains(',') {
                continue;
            }
            assert_eq!(outcome.decision(), Execute, "{}: {}", &whole[..cut], outcome.report());
            assert_eq!(outcome.arguments(), whole.replace(' ', ""));
        }
    }
}

#[test]
fn a_model_that_only_closes_the_call_is_never_wrongly_executed() {
    for (recoverer, query, whole) in agent_calls() {
        for (cut, _) in whole.char_indices() {
            let closed = Options::new().cut(json_suture::Cut::Keep).repair(&whole[..cut]);
            let closed = closed.map(|closed| closed.into_json()).unwrap_or_default();
            let outcome = recoverer.run(Request::new(&whole[..cut]).query(query), |prompt| {
                Ok::<_, &str>(if prompt.kind == PromptKind::Confirm { whole } else { &*closed })
            });
            let value = |json| serde_json::from_str::<Value>(json).unwrap();
            let is_right = value(outcome.arguments()) == value(whole);
            assert!(outcome.decision() != Execute || is_right, "{}", outcome.report());
        }
    }
}

#[test]
fn the_second_answer_must_agree_and_contradict_nothing() {
    let properties = json!({"to": {}, "cents": {}, "memo": {}, "fee": {"default": 0}});
    let (pay, fill) = (tool(&["to", "cents"], properties), r#"{"cents":1250}"#);
    let call_of =
        |name, to| json!({"name": name, "arguments": json!({"to": to, "cents": 1250}).to_string()});
    let lines = |other| format!("{other}\n{}", call_of("tool", "acct_7"));
    for (first, second, concerns) in [
        (fill, r#"{"cents":1250.0,"to":"acct_7"}"#, &[][..]),
        (fill, r#"{"cents":1250,"memo":null,"fee":0}"#, &[]),
        (r#"{"cents":1250,"fee":0}"#, fill, &[]),
        (fill, &lines(call_of("tool", "acct_8")), &[]),
        (fill, &lines(call_of("other", "acct_7")), &[]),
        (fill, &lines(call_of("tool", "acct_7")), &[Doubtful, MayLack]),
        (fill, r#"{"to":"acct_7","cents":1299}"#, &[Doubtful]),
        (fill, r#"{"to":"acct_7","cents":null}"#, &[Doubtful]),
        (r#"{"cents":1299}"#, fill, &[NotFound]),
        (fill, r#"{"to":"acct_8","cents":1250}"#, &[Pinned]),
        (fill, r#"{"cents":1250,"memo":"rent"}"#, &[MayLack]),
        (fill, r#"{"cents":1250,"/fee":5}"#, &[MayLack]),
        (r#"{"cents":1250,"memo":"rent"}"#, fill, &[NotFound]),
        (fill, "Which account do you mean?", &[MayLack, Doubtful]),
        (fill, r#"{"cents":1250,"to":"acc"#, &[MayLack, Doubtful]),
    ] {
        let (outcome, _) = script_with(&pay, call(CUT), &[first], Some(second));
        let mut found = kinds(&outcome);
        found.sort_by_key(|kind| concerns.iter().position(|wanted| wanted == kind));
        assert_eq!(found, concerns, "{second}: {}", outcome.report());
        assert_eq!(outcome.decision() == Execute, concerns.is_empty());
    }
}

#[test]
fn an_optional_member_is_ruled_out_only_by_both_answers() {
    let remove = tool(&["path"], json!({"path": {}, "depth": {}, "dry_run": {}, "force": {}}));
    let cut = |end: &str| Request::new(format!(r#"{{"path":"tmp"{end}"#)).query("Delete tmp");
    let (plain, forced) = (r#"{"path":"tmp"}"#, r#"{"path":"tmp","force":true}"#);
    assert_eq!(
        expect(&remove, cut(""), &[plain], Execute, &[]).ruled_out(),
        ["/depth", "/dry_run", "/force"]
    );
    expect(&remove, cut(""), &["{}"], Review, &[MayLack]);
    expect(&remove, cut("").query(""), &[plain], Review, &[MayLack]);
    expect(&remove, cut(","), &[plain], Review, &[MayLack]);
    expect(&remove, cut(r#","f"#), &[forced], Execute, &[]);
    expect(&remove, cut(r#","d"#), &[forced], Review, &[MayLack]);
}

#[test]
fn the_second_answer_sees_the_tool_and_the_request_alone() {
    let definition = r#"{"name":"post","description":"Posts.","parameters":{"type":"object","properties":{"to":{},"tag":{},"body":{},"key":{},"at":{}}}}"#;
    let checker = Checker::new().schema(Schema::parse(format!("[{definition}]")).unwrap()).unwrap();
    let request = Request::new(r#"{"to":"RECEIVED","body":"x","tag":"BEGUN"#).query("Post it");
    let recoverer = Recoverer::new(checker).authored("/body").unwrap();
    let Step::Ask(fill) = recoverer.start(request.bind("/key", r#""BOUND""#).unwrap()) else {
        panic!()
    };
    let Step::Ask(second) = fill.reply(r#"{"tag":"BEGUN, SUPPLIED"}"#) else { panic!() };
    let prompt = second.prompt();
    let offered = definition.replace(r#""key":{},"#, "");
    assert_eq!(prompt.tools, Some(format!(r#"[{{"type":"function","function":{offered}}}]"#)));
    assert_eq!((prompt.conversation.len(), &*prompt.conversation[0].content), (1, "Post it"));
    for hidden in ["RECEIVED", "BEGUN", "SUPPLIED", "BOUND"] {
        assert!(!prompt.report().contains(hidden), "{}", prompt.report());
    }
    assert!(Template::parse(PromptKind::Confirm, "{{text}}").is_err());
}
