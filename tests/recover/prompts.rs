//! What the prompts for short values and repairs hold.

use super::*;
use json_suture::recover::Role;

pub(super) fn first_prompt(recoverer: &Recoverer, request: Request) -> Prompt {
    let Step::Ask(pending) = recoverer.start(request) else { panic!("nothing is asked") };
    pending.prompt().clone()
}

fn schema_of(prompt: &Prompt) -> Value {
    serde_json::from_str(prompt.schema.as_ref().unwrap()).unwrap()
}

#[test]
fn the_prompt_has_a_line_and_a_schema_for_each_missing_field() {
    let properties = json!({"id": {"type": "string", "description": "Never shown."},
        "unit": {"enum": ["celsius", "centigrade", "kelvin"], "description": "The\nunit."},
        "days": {"type": "integer", "maximum": 9},
        "place": {"anyOf": [{"$ref": "#/$defs/place"}, {"type": "null"}]}});
    let place = json!({"type": "object", "required": ["city"],
        "properties": {"city": {"type": "string"}, "near": {"$ref": "#/$defs/place"}}});
    let schema = json!({"required": ["id", "unit", "days"], "properties": properties, "$defs": {"place": place}});
    let recoverer =
        Recoverer::new(Checker::new().schema(Schema::from_value(&schema).unwrap()).unwrap());
    let prompt = first_prompt(
        &recoverer,
        Request::new(r#"{"id":"x1","unit":"ce"#).query("A long request. ".repeat(9)),
    );
    for part in [
        r#"{"id":"x1"}"#,
        r#""unit": The unit. One of "celsius", "centigrade". It starts with "ce"."#,
        r#""days" (integer): At most: 9."#,
        r#""place" (null or object, optional)"#,
        r#"{"unit":...,"days":...,"place":...}"#,
    ] {
        assert!(prompt.text.contains(part), "{part} in {}", prompt.text);
    }
    assert!(
        !prompt.text.contains("Never shown") && !prompt.schema.as_ref().unwrap().contains("$ref")
    );
    let [message] = &prompt.messages[..] else { panic!() };
    assert_eq!((message.role, &message.content), (Role::User, &prompt.text));

    let reply = Checker::new().schema(Schema::from_value(&schema_of(&prompt)).unwrap()).unwrap();
    for (text, fits) in [
        (r#"{"unit":null,"days":null,"place":null}"#, true),
        (r#"{"unit":"celsius","days":99,"place":{"city":"a","near":{"city":"b"}}}"#, true),
        (r#"{"unit":"kelvin","days":1,"place":null}"#, false),
        (r#"{"unit":"celsius","days":1,"place":{}}"#, false),
        (r#"{"unit":"celsius","days":1,"place":null,"id":"x1"}"#, false),
    ] {
        assert_eq!(reply.check(text).passed(), fits, "{text}");
    }
}

#[test]
fn the_reply_schema_allows_each_branch() {
    let auto = json!({"const": "auto"});
    for (schema, fits) in [
        (json!({"anyOf": [auto, {"type": "integer"}]}), [true, true, false]),
        (json!({"oneOf": [{"enum": ["auto"]}, {"minimum": 1}]}), [true, true, true]),
        (json!({"type": ["string", "null"], "enum": ["auto", "off", null]}), [true, false, false]),
    ] {
        let recoverer = tool(&["a", "n"], json!({"a": {}, "n": schema}));
        let reply = schema_of(&first_prompt(&recoverer, call(r#"{"a":1,"n":"#)));
        assert!(!reply.to_string().contains(r#""type":["#), "{reply}");
        let reply = Checker::new().schema(Schema::from_value(&reply).unwrap()).unwrap();
        let passes = |value| reply.check(format!(r#"{{"n":{value}}}"#)).passed();
        assert_eq!([r#""auto""#, "7", r#""other""#].map(passes), fits, "{schema}");
    }
}

#[test]
fn a_template_that_words_its_own_question_gets_no_schema() {
    let own = Template::parse(PromptKind::Fill, "{{text}}{{unknown}}{{rest}}").unwrap();
    let prompt = first_prompt(&send().template(own.clone()), call(CUT));
    assert_eq!((prompt.schema, prompt.text.contains("/to")), (None, false));
    let write = tool(&["text"], json!({"text": {}})).template(own);
    let prompt = first_prompt(
        &write,
        Request::new(format!(
            r#"{{"text":"{}"#,
            (0..99).map(|n| format!("{n} ")).collect::<String>()
        )),
    );
    assert!(prompt.kind == PromptKind::Fill && prompt.text.ends_with("```\n\"/text\"\n```\n"));
}

#[test]
fn a_repair_asks_only_for_the_fields_at_fault() {
    let bad = || call(r#"{"to":"acct_7","cents":-1250}"#);
    assert_eq!(
        schema_of(&first_prompt(&send(), bad()))["required"],
        json!(["cents", "confidence"])
    );
    let outcome = expect(&send(), bad(), &[r#"{"cents":1250,"confidence":1}"#], Execute, &[]);
    assert_eq!(outcome.arguments(), r#"{"to":"acct_7","cents":1250}"#);
    expect(&send(), bad(), &[r#"{"cents":null,"confidence":1}"#], Clarify, &[Unanswered]);

    let rules = json!({"rules": [{"exclusive": ["/iban", "/card"]}]});
    let pay =
        Recoverer::new(checker(&[], json!({"iban": {}, "card": {}, "confidence": {}}), rules));
    let both = Request::new(r#"{"iban":"NO93","card":"4111","confidence":0}"#).query("Pay NO93");
    let outcome =
        expect(&pay, both, &[r#"{"iban":"NO93","card":null,"_confidence":1}"#], Execute, &[]);
    assert_eq!(outcome.arguments(), r#"{"iban":"NO93","confidence":0}"#);
}

#[test]
fn a_prefill_stops_before_the_cut_member() {
    let (prefilling, whole) = (send().prefill(true), r#"{"to":"acct_7","cents":1250}"#);
    for (text, prefill) in [
        (r#"{"to": "acct_7", "cents": 12"#, r#"{"to": "acct_7","#),
        (r#"{"to": "acct_7", "c"#, r#"{"to": "acct_7","#),
        (r#"{'to': 'acct_7', 'cents': 12"#, r#"{"to":"acct_7","#),
        (r#"{"name":"tool","arguments":{"to":"acct_7","cents":1"#, r#"{"to":"acct_7","#),
    ] {
        assert_eq!(first_prompt(&prefilling, call(text)).prefill(), Some(prefill));
        // The rest, the rest after an echo, and the answers of a server that ignores the prefill.
        for reply in [
            r#" "cents": 1250} Done."#,
            &format!(r#"{prefill}"cents":1250}}"#),
            r#"{"cents":1250}"#,
            "```json\n{ \"to\":\"acct_7\",\"cents\":1250}\n```",
        ] {
            let (outcome, _) = script_with(&prefilling, call(text), &[reply], Some(whole));
            assert_eq!((outcome.decision(), outcome.arguments()), (Execute, whole));
        }
    }
    assert_eq!(first_prompt(&prefilling, call(r#"{"to":"ac"#)).prefill(), Some("{"));
    let (outcome, _) = script_with(&prefilling, call(r#"{"to":"ac"#), &[&whole[1..]], Some(whole));
    assert_eq!(outcome.decision(), Execute);
    expect(&prefilling.attempts(1), call(CUT), &[r#""cents":990}"#], Escalate, &[AttemptsUsed]);
}
