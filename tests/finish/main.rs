//! The module `finish`, in every format, against scripted models.

mod closed;
#[path = "../common/mod.rs"]
mod common;
mod model;
#[cfg(all(unix, feature = "proxy"))]
mod proxy;
mod wire;

use json_suture::finish::{Action, Finisher, Step, Way};
use model::{Model, Run, call, file_text, rest, rows};
use serde_json::{Value, json};
use wire::{Api, Turn, forms};

fn values(turn: &Turn) -> (Value, Vec<Value>) {
    let parse = |text: &String| serde_json::from_str(text).unwrap_or(Value::from(&**text));
    (parse(&turn.text), turn.calls.iter().map(|call| parse(&call.1)).collect())
}

/// The client got what the model meant, with a normal stop reason and all the tokens.
#[track_caller]
fn assert_finished(run: &Run, meant: &Turn, form: (Api, bool)) {
    let refusals: Vec<_> =
        run.outcome.attempts().iter().map(|attempt| (attempt.way, &attempt.refused)).collect();
    assert_eq!(
        run.outcome.action(),
        Action::Finished,
        "{form:?} {:?} {refusals:?}",
        run.outcome.message()
    );
    assert!(values(&run.seen.turn) == values(meant), "{form:?} {refusals:?}");
    let reasons =
        if meant.calls.is_empty() { ["stop", "end_turn"] } else { ["tool_calls", "tool_use"] };
    assert!(
        [&reasons[..], &["completed", "STOP"]].concat().contains(&&*run.seen.reason),
        "{form:?}"
    );
    let spent: usize =
        run.outcome.attempts().iter().map(|attempt| attempt.usage.output_tokens).sum();
    assert_eq!(
        (run.seen.output_tokens, run.outcome.usage().output_tokens),
        (spent as u64, spent),
        "{form:?}"
    );
}

#[track_caller]
fn finishes(model: &Model) -> Vec<Run> {
    let run = |form: (Api, bool)| {
        let run = model.run(form.0, form.1);
        assert_finished(&run, &model.meant, form);
        run
    };
    forms().map(run).collect()
}

#[test]
fn a_regular_reply_passes_byte_for_byte() {
    let mut long = Model { limit: 50_000, ..Model::writing() };
    long.meant.text = "Writing it now.".into();
    for model in [
        Model::calling(json!({"cents": 1250}), 50),
        long.clone(),
        Model { limit: 50_000, ..Model::writing() }.structured(),
    ] {
        for (api, stream) in forms() {
            let run = model.run(api, stream);
            assert_eq!(
                (run.outcome.action(), &run.body),
                (Action::Passed, &model.respond(api, &model.request(api, stream)).1)
            );
        }
    }
}

#[test]
fn text_streams_at_once_and_a_long_call_as_it_comes() {
    let talking = |mut model: Model| {
        model.meant.text = "On it.".into();
        model
    };
    for api in [Api::Chat, Api::Responses, Api::Anthropic] {
        let short = talking(Model::calling(json!({"cents": 1250}), 50)).run(api, true);
        assert_eq!(
            api.read(&short.body[..short.early]).turn,
            Turn { text: "On it.".into(), calls: Vec::new() }
        );
        let long = talking(Model::writing()).run(api, true);
        assert!((6500..7100).contains(&api.read(&long.body[..long.early]).turn.calls[0].1.len()));
    }
}

#[test]
fn only_a_request_with_tools_or_structured_output_is_watched() {
    let start = |url, body| Finisher::new().start(url, body).is_some();
    let tools = r#"{"messages":[],"tools":[{"name":"f"}]}"#;
    assert!(start(
        "https://example.test/openai/deployments/d/chat/completions?api-version=1",
        tools
    ));
    assert!(!start("/v1/messages/count_tokens", tools) && !start("/v1/embeddings", tools));
    assert!(!start("/v1/messages", r#"{"messages":[],"tools":[]}"#) && !start("/v1/messages", "{"));
}

#[test]
fn a_forced_ending_asks_nothing() {
    let mut model = Model::calling(json!({"unit": "celsius"}), 3);
    model.schema["properties"]["unit"] = json!({"enum": ["celsius", "kelvin"]});
    for form in forms().filter(|form| !matches!(form, (Api::Gemini, _) | (Api::Anthropic, false))) {
        let run = model.run(form.0, form.1);
        assert_finished(&run, &model.meant, form);
        assert_eq!(run.ways(), []);
    }
}

#[test]
fn a_short_call_is_asked_for_again_with_a_higher_limit_wherever_it_is_cut() {
    let arguments =
        json!({"cents": 1250, "command": "rm -r build/tmp", "force": false, "when": "tomorrow"});
    for limit in 1..=arguments.to_string().len() / 4 {
        let mut model = Model::calling(arguments.clone(), limit);
        model.schema["properties"]["unused"] = json!({});
        for run in finishes(&model).into_iter().chain(finishes(&model.structured())) {
            assert_eq!(run.ways(), [Way::Retry]);
        }
    }
}

#[test]
fn a_long_file_is_continued_and_not_written_twice() {
    for run in finishes(&Model::writing().structured()) {
        assert_eq!(run.ways(), [Way::Rest]);
    }
    let model = Model::writing();
    for (form, run) in
        forms().zip(finishes(&model)).filter(|(form, _)| *form != (Api::Anthropic, false))
    {
        assert_eq!(run.ways(), [Way::Rest], "{form:?}");
        assert!(run.outcome.usage().output_tokens < model.meant.calls[0].1.len() / 4 + 100);
        assert_eq!((run.outcome.usage().input_tokens, run.outcome.usage().cached_tokens), (20, 8));
    }
}

#[test]
fn under_a_limit_that_cannot_be_raised_it_goes_on_in_rounds() {
    let one_line = file_text(300).replace('\n', " ");
    let no_blanks: String = (0..1500).map(|n| format!("{:x}", n * 7919)).collect();
    let table: serde_json::Map<_, _> =
        (1000..1400).map(|n| (format!("k{n}"), json!(n * 3))).collect();
    for arguments in [
        json!({"file": "a.txt", "text": file_text(1000)}),
        json!({"rows": rows(300), "table": "prices"}),
        json!({"numbers": (0..2000).map(|n| n * 13).collect::<Vec<_>>()}),
        json!({"new": one_line, "old": no_blanks, "replace_all": true}),
        json!({"files": [{"a": 1, "b": file_text(20)}, {"a": 2, "b": file_text(400), "c": null}, {"a": 3}]}),
    ] {
        for ((api, stream), limit) in forms().zip((1000..).step_by(37)) {
            let model = Model::calling(arguments.clone(), limit).capped();
            let model = if limit % 3 == 0 { model.structured() } else { model };
            assert_finished(&model.run(api, stream), &model.meant, (api, stream));
        }
    }
    let from_last_key = |shown: &Value, meant: &Value| {
        let last = shown.as_object().unwrap().keys().next_back().unwrap();
        call(Value::Object(
            meant.as_object().unwrap().clone().into_iter().filter(|(key, _)| key >= last).collect(),
        ))
    };
    let model = Model { schema: json!({"type": "object"}), ..Model::calling(table.into(), 400) };
    finishes(&model.capped().answering(from_last_key).structured());
}

#[test]
fn whole_calls_before_the_cut_one_are_kept() {
    for (first, last, limit) in [(1, 3, 30), (1, 400, 1000), (120, 3, 1060)] {
        let arguments = |file, lines| json!({"file": file, "text": file_text(lines)});
        let mut model = Model::calling(arguments("a", first), limit);
        model.meant.text = "Three files.".into();
        model.meant.calls.extend([
            ("f".into(), arguments("b", 0).to_string()),
            ("f".into(), arguments("c", last).to_string()),
        ]);
        let before: usize = model.meant.calls[..2].iter().map(|call| call.1.len()).sum();
        model.limit = model.limit.max(before / 4 + 12).min(before / 4 + last * 4);
        for run in finishes(&model) {
            let finished: Vec<_> = run
                .outcome
                .calls()
                .iter()
                .map(|call| serde_json::from_str::<Value>(&call.arguments).unwrap())
                .collect();
            assert_eq!(finished, [arguments("c", last)]);
        }
    }
}

#[test]
fn the_members_after_a_long_value_are_asked_for_by_themselves() {
    let mut model = Model::calling(json!({"content": file_text(400), "mode": 420}), 1000);
    model.schema["properties"]["append"] = json!({});
    model.schema["required"] = json!(["content"]);
    let as_second_part = |shown: &Value, meant: &Value| {
        let mut answer = rest(shown, meant);
        if shown["content"] != meant["content"] {
            answer["append"] = true.into();
        }
        call(answer)
    };
    let runs = finishes(&model.answering(as_second_part));
    assert_eq!(runs[0].ways(), [Way::Rest, Way::Members]);
}

#[test]
fn a_restart_that_is_whole_is_accepted() {
    let again = Model::writing().answering(|_, meant| call(meant));
    assert_eq!(finishes(&Model { limit: 3000, ..again })[1].ways(), [Way::Rest]);

    let reworded = |_: &Value, meant: &Value| call(meant.to_string().replace("50: ", "fifty: "));
    let model = Model { limit: 3000, ..Model::writing() }.answering(reworded);
    let meant = reworded(&Value::Null, &values(&model.meant).1[0]);
    assert_finished(&model.run(Api::Chat, false), &meant, (Api::Chat, false));
    // A client that has been sent the first wording can only get that one.
    assert_finished(&model.run(Api::Chat, true), &model.meant, (Api::Chat, true));
}

#[test]
fn the_rest_may_come_as_json_in_the_text() {
    let as_text = |shown: &Value, meant: &Value| Turn {
        text: format!("```json\n{}\n```", rest(shown, meant)),
        calls: Vec::new(),
    };
    assert_eq!(finishes(&Model::writing().answering(as_text))[0].ways(), [Way::Rest]);
}

#[test]
fn a_model_that_cannot_continue_gets_a_higher_limit() {
    let model = Model { limit: 3000, ..Model::writing() }
        .answering(|_, _| Turn { text: "It is saved.".into(), calls: Vec::new() });
    assert_eq!(finishes(&model)[0].ways(), [Way::Rest, Way::Retry]);
}

#[test]
fn a_limit_spent_before_the_call_is_raised_but_cut_prose_passes() {
    let model = Model::calling(json!({"cents": 1250}), 50);
    for (api, stream) in forms() {
        let first = |text: &str| {
            let turn = Turn { text: text.into(), calls: Vec::new() };
            model.run_with(api, stream, |number, request| {
                if number == 0 {
                    (200, api.reply(&turn, true, 50, stream))
                } else {
                    model.respond(api, request)
                }
            })
        };
        assert_finished(&first(""), &model.meant, (api, stream));
        assert_eq!(first("<tool_call>\n{\"name\": \"").seen.turn.calls, model.meant.calls);
        assert_eq!(first(&"The answer is ".repeat(14)).outcome.action(), Action::Passed);
    }
}

#[test]
fn a_call_that_the_server_closed_or_dropped_is_finished() {
    let model = Model::calling(json!({"cmd": "rm -r build/tmp"}), 5);
    for (api, stream) in forms() {
        let closed = api.reply(&call(r#"{"cmd":"rm -r build"}"#), false, 5, stream);
        let whole = api.reply(&model.meant, false, 4, stream);
        let dropped = stream.then(|| &whole[..whole.find("/tmp").unwrap()]);
        for first in dropped.into_iter().chain([&*closed]) {
            let run = model.run_with(api, stream, |number, request| {
                if number == 0 { (200, first.into()) } else { model.respond(api, request) }
            });
            assert_eq!(run.seen.turn, model.meant, "{api:?} {stream} {:?}", run.outcome);
        }
    }
}

#[test]
fn a_reply_that_is_dropped_before_its_call_is_finished() {
    let model = Model::calling(json!({"cmd": "ls"}), 5);
    for (api, stream) in forms() {
        let whole = api.reply(&model.meant, false, 4, stream);
        let keep_alive = if stream { ": working\n\n" } else { "\n \n" };
        for first in (0..whole.find("cmd").unwrap()).map(|cut| &whole[..cut]).chain([keep_alive]) {
            for drops in [1, 3] {
                let run = model.run_with(api, stream, |number, request| {
                    if number < drops { (200, first.into()) } else { model.respond(api, request) }
                });
                assert_eq!(run.seen.turn, model.meant, "{api:?} {drops} {first}");
            }
        }
    }
}

#[test]
fn a_reply_with_no_bytes_is_finished_in_the_form_that_was_asked_for() {
    let model = Model::calling(json!({"cmd": "ls"}), 50);
    for (api, path, stream, start) in [
        (Api::Chat, Api::Chat.path(), true, "data: {"),
        (Api::Chat, Api::Chat.path(), false, "{"),
        (Api::Gemini, "/m:generateContent", false, "{"),
        (Api::Gemini, "/m:streamGenerateContent", false, "[{"),
        (Api::Gemini, "/m:streamGenerateContent?key=k&alt=sse", false, "data: {"),
    ] {
        let request = model.request(api, stream);
        let mut exchange = Finisher::new().start(path, request.to_string()).unwrap();
        assert!(matches!(exchange.end(), Step::Send { .. }));
        exchange.feed(model.respond(api, &request).1);
        let Step::Done(outcome) = exchange.end() else { panic!("{path}") };
        assert!(outcome.body().starts_with(start.as_bytes()), "{path} {stream}");
    }
}

#[test]
fn a_dropped_reply_is_asked_for_again_with_its_own_limit() {
    let model = Model::calling(json!({"cmd": "ls"}), 64_000).capped();
    for (api, stream) in forms() {
        let whole = api.reply(&model.meant, false, 4, stream);
        let (dropped, mut unlimited) =
            (&whole[..whole.find("cmd").unwrap()], model.request(api, stream));
        *unlimited.pointer_mut(api.limit()).unwrap() = Value::Null;
        for request in [model.request(api, stream), unlimited] {
            let mut exchange = Finisher::new().start(api.path(), request.to_string()).unwrap();
            exchange.feed(dropped);
            let Step::Send { body, .. } = exchange.end() else { panic!("{api:?}") };
            assert_eq!(serde_json::from_str::<Value>(&body).unwrap(), request);
        }
    }
}

#[test]
fn a_page_that_is_no_reply_passes() {
    let model = Model::calling(json!({"cmd": "ls"}), 50);
    let request = model.request(Api::Chat, false).to_string();
    let mut exchange = Finisher::new().start(Api::Chat.path(), request).unwrap();
    exchange.feed("<html>Sign in</html>");
    assert!(matches!(exchange.end(), Step::Done(outcome) if outcome.action() == Action::Passed));
}

#[test]
fn a_real_servers_cut_replies_are_finished_with_its_whole_ones() {
    let read = |name: &str| {
        std::fs::read_to_string(format!("{}/corpus/streams/{name}", env!("CARGO_MANIFEST_DIR")))
            .unwrap()
    };
    for (api, cut, whole) in [
        (Api::Chat, "02-chat-tool-cut-in-key", "01-chat-tool-complete"),
        (Api::Chat, "04-chat-tool-cut-in-name", "01-chat-tool-complete"),
        (Api::Anthropic, "08-messages-tool-cut", "07-messages-tool-complete"),
        (Api::Responses, "10-responses-tool-cut", "09-responses-tool-complete"),
    ] {
        let mut exchange =
            Finisher::new().start(api.path(), read(&format!("{cut}.request.json"))).unwrap();
        exchange.feed(read(&format!("{cut}.sse")));
        let early = exchange.pull();
        assert!(matches!(exchange.end(), Step::Send { .. }), "{cut}");
        exchange.feed(read(&format!("{whole}.sse")));
        let Step::Done(outcome) = exchange.end() else { panic!("{cut}") };
        let mut decoder = json_suture::stream::Decoder::new();
        decoder.feed([&early, outcome.body()].concat());
        decoder.finish();
        let Some(json_suture::stream::Update::Call(call)) = decoder.pull() else { panic!("{cut}") };
        assert_eq!(
            (call.concern, &*call.text),
            (None, r#"{"city": "San Francisco", "unit": "celsius", "days": 3}"#)
        );
    }
}
