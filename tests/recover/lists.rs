//! Finishing a list, at the root or nested.

use super::prompts::first_prompt;
use super::strings::unclosed;
use super::*;

fn rows(range: std::ops::Range<usize>) -> Vec<Value> {
    range
        .map(|id| json!({"id": id, "name": format!("row {id}"), "note": null, "tags": [0, 0]}))
        .collect()
}

fn list_schema() -> Value {
    let properties = json!({"id": {"type": "integer"}, "name": {"type": "string"}, "note": {}, "tags": {}, "more": {}});
    json!({"type": "array", "items": {"type": "object", "required": ["id", "name"], "properties": properties}})
}

fn root_list(schema: Value) -> Recoverer {
    let checker = Checker::new().schema(Schema::from_value(&schema).unwrap()).unwrap();
    Recoverer::new(checker).authored("").unwrap().attempts(1)
}

fn arguments(outcome: &Outcome) -> Value {
    serde_json::from_str(outcome.arguments()).unwrap()
}

/// The id of the element that the prompt asks the model to begin with, which is the last that it has whole.
fn last_whole(prompt: &Prompt) -> usize {
    rows(0..99).iter().rposition(|row| prompt.text.contains(&row.to_string())).unwrap()
}

#[test]
fn a_list_is_finished_in_rounds_wherever_the_cuts_fall() {
    let nested =
        tool(&["data"], json!({"data": {"type": "object", "properties": {"rows": list_schema()}}}));
    let nested = nested.authored("/data/rows").unwrap().attempts(1);
    let wordings: [fn(Value) -> Value; 4] = [
        |list| list,
        |list| json!({"value": list}),
        |list| json!({"/data/rows": list}),
        |list| json!({"data": {"rows": list}}),
    ];
    for (cut, (index, wording)) in (130..200).zip(wordings.into_iter().enumerate().cycle()) {
        let (recoverer, whole) = match index < 2 && cut % 8 < 4 {
            true => (root_list(list_schema()), json!(rows(0..12))),
            false => (nested.clone(), json!({"data": {"rows": rows(0..12)}})),
        };
        let outcome =
            recoverer.run(Request::new(&whole.to_string()[..cut]).query("Rows"), |prompt| {
                if is_recheck(prompt) {
                    return Ok(Reply::from(wording(json!(rows(11..12))).to_string()));
                } else if prompt.kind != PromptKind::Continue {
                    return Ok(Reply::from("{}"));
                }
                let reply = wording(json!(rows(last_whole(prompt).saturating_sub(cut % 2)..12)))
                    .to_string();
                let end = reply.len().min(cut + 130);
                Ok::<_, &str>(Reply::from(&reply[..end]).cut(end < reply.len()))
            });
        assert_eq!(arguments(&outcome), whole, "{cut}: {}", outcome.report());
        assert_eq!(outcome.decision(), Execute, "{cut}: {}", outcome.report());
        assert!(outcome.rounds() >= 2 && outcome.seams().len() == outcome.rounds());
    }
}

#[test]
fn a_prefill_stops_before_an_element_with_nothing_whole_in_it() {
    let prefilling = root_list(list_schema()).prefill(true);
    for cut in ["{", "{\n  \"i", r#"{"name":"ro"#, r#"{"tags":["#, r#"{"more":{"a":[{"#] {
        let request = Request::new(format!(r#"[{{"id":0,"name":"a"}},{cut}"#));
        let prompt = first_prompt(&prefilling, request);
        assert_eq!(prompt.prefill(), Some(r#"[{"id":0,"name":"a"},"#), "{cut}");
    }
}

#[test]
fn the_reply_schema_has_required_members_in_their_order() {
    let properties = json!({"days": {}, "month": {}, "note": {}});
    let items = json!({"properties": properties, "required": ["month", "days"]});
    let request = Request::new(r#"[{"month":"May","days":31},{"#);
    let prompt = first_prompt(&root_list(json!({"items": items})), request);
    let ordered = r#""properties":{"month":{},"days":{},"note":{}},"required":["month","days"]"#;
    assert!(prompt.schema.as_ref().unwrap().contains(ordered), "{prompt:?}");
}

#[test]
fn a_prefilled_list_is_finished_wherever_the_cuts_fall() {
    let whole = json!(rows(0..12));
    let text = serde_json::to_string_pretty(&whole).unwrap();
    for cut in 20..240 {
        let outcome =
            root_list(list_schema()).prefill(true).run(Request::new(&text[..cut]), |prompt| {
                let start = prompt.prefill().unwrap().len();
                assert!(text.starts_with(prompt.prefill().unwrap()), "{cut}: {prompt:?}");
                let end = text.len().min(start + 400);
                Ok::<_, &str>(Reply::from(&text[start..end]).cut(end < text.len()))
            });
        assert_eq!(
            (outcome.decision(), arguments(&outcome)),
            (Execute, whole.clone()),
            "{cut}: {}",
            outcome.report()
        );
    }
}

#[test]
fn a_model_that_starts_again_and_is_cut_is_told_so() {
    let replies = ["[1,2,", "[3,4]", "[4]"];
    let mut prompts = Vec::new();
    let recoverer = root_list(json!({"type": "array"})).attempts(2);
    let outcome = recoverer.run(Request::new("[1,2,3,"), |prompt| {
        prompts.push(prompt.text.clone());
        Ok::<_, &str>(Reply::from(replies[prompts.len() - 1]).cut(prompts.len() == 1))
    });
    assert!(prompts[1].contains("do not start again"), "{}", prompts[1]);
    assert_eq!((outcome.decision(), outcome.arguments()), (Execute, "[1,2,3,4]"));
}

#[test]
fn repeats_are_dropped_at_the_seam_only() {
    let numbers = root_list(json!({"type": "array", "items": {"type": "integer"}}));
    for (text, reply, result, concerns) in [
        ("[1,2,3,", "[3,4,3,3,1]", "[1,2,3,4,3,3,1]", &[][..]),
        ("[1,2,3,", "[2,3,4]", "[1,2,3,4]", &[]),
        ("[1,2,3,", "[1,2,3,3]", "[1,2,3,3]", &[]),
        ("[1,2,3,4", "[3,45]", "[1,2,3,45]", &[]),
        ("[1,2,3,", "[5,6]", "[1,2,3,5,6]", &[Seam]),
        ("[1,2,3,4", "[5,6]", "[1,2,3,5,6]", &[Seam]),
        ("[1,2,3,4", "[45,6]", "[1,2,3,45,6]", &[Seam]),
        ("[1,2,2,", "[2,2,3]", "[1,2,2,2,3]", &[Seam]),
        ("[1,2,3,", "[1,9,3,4]", "[1,2,3,4]", &[Pinned, Seam]),
        ("[1,2,3,", "[3]", "[1,2,3]", &[OnlyClosed, MayLack]),
        ("[1,2,3,", "[3,4,1,2,3]", "[1,2,3,4,1,2,3]", &[Flawed]),
        ("[1,2,3,", "[3,4,...,9]", "[1,2,3,4,9]", &[Elided]),
        ("[1,2,3,", "[3,4 // rest omitted\n]", "[1,2,3,4]", &[Elided]),
    ] {
        let decision = if concerns.is_empty() { Execute } else { Review };
        assert_eq!(
            expect(&numbers, Request::new(text), &[reply], decision, concerns).arguments(),
            result
        );
    }
}

#[test]
fn each_element_is_validated_and_the_cut_one_is_pinned() {
    let cut = || Request::new(r#"[{"id":1,"name":"a"},{"id":2,"name":"b"#);
    let good = r#"[{"id":1,"name":"a"},{"id":2,"name":"bc"},{"id":3,"name":"d"}]"#;
    let list = root_list(list_schema()).attempts(2);
    for (bad, why) in [
        (good.replace('3', "\"x\""), "/2/id"),
        (unclosed(good.replace('3', "\"x\""), 1), "/2/id"),
        (good.replace("bc", "x"), "must start with \"b\""),
        (good.replace(r#","name":"d""#, ""), "/2/name is required"),
    ] {
        let (outcome, prompts) = script(&list, cut(), &[&bad, good]);
        assert_eq!((outcome.decision(), outcome.arguments()), (Execute, good));
        assert!(prompts[1].text.contains(why), "{}", prompts[1].text);
    }
    assert_eq!(
        expect(&list, cut(), &[&good.replace('2', "7")], Review, &[Pinned]).arguments(),
        good
    );
}

#[test]
fn the_end_of_a_list_that_is_not_authored_needs_a_second_answer() {
    let ids: Vec<_> = (0..40).map(|id| format!("user{id}")).collect();
    let add = tool(&["ids"], json!({"ids": {"type": "array"}}));
    let cut = || Request::new(unclosed(json!({"ids": ids[..30]}), 2)).query("Add them all");
    let second = json!({"ids": ids}).to_string();
    for (end, concerns) in [(40, &[][..]), (35, &[MayLack]), (30, &[MayLack])] {
        let (outcome, _) =
            script_with(&add, cut(), &[&json!(ids[29..end]).to_string()], Some(&second));
        assert_eq!(kinds(&outcome), concerns);
    }
}

#[test]
fn half_a_word_is_not_taken_for_an_element() {
    let (months, cut) = (root_list(json!({"type": "array"})).attempts(2), r#"["May","Ju"#);
    assert!(!first_prompt(&months, Request::new(cut)).text.contains("Ju"));
    let skips = r#"["May","August"]"#;
    expect(&months, Request::new(cut), &[skips, r#"["May","June"]"#], Execute, &[]);
    expect(&months, Request::new(cut), &[skips, r#"["May","Ju","July"]"#], Review, &[Seam]);
}

#[test]
fn a_file_in_a_list_is_finished_before_the_list_goes_on() {
    let text: String = (0..300).map(|n| format!("line {n}\n")).collect();
    let last = json!({"content": "y", "path": "d"});
    let file = json!({"type": "object", "required": ["content", "path"], "properties": {"content": {}, "path": {}}});
    let save =
        tool(&["files", "note"], json!({"files": {"type": "array", "items": file}, "note": {}}));
    let files = [
        json!({"content": "x", "path": "a"}),
        json!({"content": text, "path": "b"}),
        json!({"content": text, "path": "c"}),
    ];
    let cut = Request::new(unclosed(json!({"files": [files[0], {"content": text[..1500]}]}), 4))
        .query("Note: fix");
    let rest = json!(text[1400..]).to_string();
    let replies = [
        &rest,
        r#"{"/files/1/path":"b"}"#,
        &unclosed(json!([files[1], {"content": text[..1500]}]), 3),
        &rest,
        r#"{"/files/2/path":"c"}"#,
        &json!([files[2], last]).to_string(),
        r#"{"note":"fix"}"#,
    ];
    let outcome =
        expect(&save.authored("/files").unwrap().attempts(1), cut, &replies, Execute, &[]);
    assert_eq!(
        arguments(&outcome),
        json!({"files": [files[0], files[1], files[2], last], "note": "fix"})
    );
    for filled in outcome.filled() {
        assert_eq!(
            arguments(&outcome).pointer(&filled.path),
            Some(&serde_json::from_str(&filled.value).unwrap())
        );
    }
}

#[test]
fn a_list_may_begin_in_a_reply() {
    let table = tool(&["title", "rows"], json!({"title": {}, "rows": list_schema()}));
    let replies = [unclosed(json!({"rows": rows(0..4)}), 20), json!(rows(2..2000)).to_string()];
    let table = table.authored("/rows").unwrap().attempts(1);
    let outcome =
        expect(&table, Request::new(r#"{"title":"t","#), &[&replies[0], &replies[1]], Execute, &[]);
    assert_eq!((&arguments(&outcome)["rows"], outcome.filled().len()), (&json!(rows(0..2000)), 1));
}

#[test]
fn a_remark_beside_a_list_or_an_echoed_row_is_a_concern() {
    let (rows, cut) = (root_list(json!({"type": "array"})), r#"[{"id":1},{"id":2},"#);
    for reply in
        [r#"[{"id":2},{"id":3} /* 96 weitere */]"#, "[{\"id\":2},{\"id\":3}]\n... rest unchanged"]
    {
        expect(&rows, Request::new(cut), &[reply], Review, &[Elided]);
    }
    let rows = rows.prefill(true);
    expect(&rows, Request::new(cut), &[r#"{"id":2},{"id":3}]"#], Review, &[Seam, Flawed]);
    expect(&rows, Request::new(r#"[{"id":2},{"id":2},"#), &[r#"{"id":2}]"#], Execute, &[]);
}

#[test]
fn a_short_authored_list_is_reviewed_if_a_second_answer_goes_on_from_it_differently() {
    let recoverer =
        tool(&["letters"], json!({"letters": {"type": "array"}})).authored("/letters").unwrap();
    let decide = |second| {
        let skips_one = r#"{"letters":["Phi","Psi","Omega"]}"#;
        let cut = call(r#"{"letters":["Upsilon","Phi","#);
        script_with(&recoverer, cut, &[skips_one], Some(second)).0.decision()
    };
    assert_eq!(decide(r#"{"letters":["Upsilon","Phi","Chi","Psi","Omega"]}"#), Review);
    assert_eq!(decide(r#"{"letters":["Upsilon","Phi","Psi","Omega"]}"#), Execute);
    assert_eq!(decide(r#"{"letters":["Alpha","Beta"]}"#), Execute);
    // What it has before the last received element does not matter.
    assert_eq!(decide(r#"{"letters":["Tau","Ypsilon","Phi","Chi","Psi","Omega"]}"#), Review);
    assert_eq!(decide(r#"{"letters":["Ypsilon","Phi","Psi","Omega"]}"#), Execute);
}
