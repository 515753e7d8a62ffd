//! What is never passed on: each test ends in an error that the client cannot mistake for a call.

use crate::model::{Answer, Model, Run, call, file_text, rest, rows};
use crate::wire::{Api, Turn, forms};
use json_suture::finish::{Action, Cause, Finisher, Step, Way};
use serde_json::{Value, json};
use std::time::{Duration, SystemTime};

#[track_caller]
fn assert_withheld(run: &Run, cause: Cause) {
    assert_eq!(
        (run.outcome.action(), run.outcome.cause()),
        (Action::Withheld, Some(cause)),
        "{:?}",
        run.outcome.message()
    );
    assert_eq!((&run.seen.error, &*run.seen.reason), (&run.outcome.message(), ""));
    assert!(
        run.seen
            .turn
            .calls
            .last()
            .is_none_or(|call| serde_json::from_str::<Value>(&call.1).is_err())
    );
    assert_eq!(run.outcome.error_head().is_some(), run.body.starts_with('{'));
}

/// The right answer, with its text changed.
fn spoiled(shown: &Value, meant: &Value, spoil: fn(&str) -> String) -> Turn {
    let mut answer = rest(shown, meant);
    answer["text"] = spoil(answer["text"].as_str().unwrap()).into();
    call(answer)
}

#[test]
fn a_flawed_continuation_is_never_accepted() {
    let answers: [(&str, Answer); 10] = [
        ("exactly the text", |shown, meant| {
            call(
                json!({"text": meant["text"].as_str().unwrap()[shown["text"].as_str().unwrap().len()..]}),
            )
        }),
        ("before the place", |shown, _| call(shown)),
        ("remark to the user", |shown, meant| {
            spoiled(shown, meant, |text| format!("{text}I apologize for the interruption.\n"))
        }),
        ("stray markup", |shown, meant| spoiled(shown, meant, |text| format!("{text}<|im_end|>"))),
        ("in place of content", |shown, meant| {
            spoiled(shown, meant, |text| format!("{text}# ... rest unchanged\n"))
        }),
        ("over and over", |shown, meant| {
            spoiled(shown, meant, |text| format!("{text}{}", "again\n".repeat(200)))
        }),
        ("starts again", |shown, meant| {
            spoiled(shown, meant, |text| format!("{text}{}", file_text(1)))
        }),
        ("not a call", |_, _| Turn { text: "I am sorry, I cannot.".into(), calls: Vec::new() }),
        ("lacks the value", |_, _| call(json!({"file": "a.txt"}))),
        ("several calls", |shown, meant| {
            let mut turn = spoiled(shown, meant, |text| {
                text.lines().take(9).map(|line| format!("{line}\n")).collect()
            });
            turn.calls.extend(call(rest(shown, meant)).calls);
            turn
        }),
    ];
    for (reason, answer) in answers {
        let model = Model::calling(json!({"file": "a.txt", "text": file_text(330)}), 2000)
            .capped()
            .answering(answer);
        for (api, stream) in forms().filter(|form| *form != (Api::Anthropic, false)) {
            let run = model.run(api, stream);
            assert_withheld(&run, Cause::Unfinished);
            assert!(
                run.seen.error.as_ref().unwrap().contains(reason),
                "{reason}: {:?}",
                run.seen.error
            );
            assert!(run.outcome.attempts()[0].received[0].contains("200: "), "the text is kept");
        }
    }
}

#[test]
fn a_list_that_starts_again_or_skips_its_seam_is_never_accepted() {
    let answers: [Answer; 3] = [
        |shown, meant| {
            let mut answer = rest(shown, meant);
            answer["rows"].as_array_mut().unwrap().extend(rows(3).as_array().unwrap().clone());
            call(answer)
        },
        |shown, meant| call(json!({"rows": rest(shown, meant)["rows"].as_array().unwrap()[2..]})),
        |_, _| call(json!({"rows": rows(20)})),
    ];
    for answer in answers {
        let model = Model::calling(json!({"rows": rows(120)}), 1000).capped().answering(answer);
        forms().for_each(|(api, stream)| {
            assert_withheld(&model.clone().structured().run(api, stream), Cause::Unfinished)
        });
    }
}

#[test]
fn a_call_made_again_must_agree_with_what_was_received() {
    let mut model =
        Model::calling(json!({"db": "main", "sql": "DELETE FROM users WHERE id = 7"}), 20).capped();
    model.meant.text = "x".repeat(40);
    let answers: [Answer; 3] = [
        |_, _| call(json!({"db": "main", "sql": "DELETE FROM users"})),
        |_, _| call(json!({"db": "test", "sql": "DELETE FROM users WHERE id = 7"})),
        |_, _| call(json!({"db": "main"})),
    ];
    for answer in answers {
        assert_withheld(&model.clone().answering(answer).run(Api::Chat, true), Cause::Unfinished);
    }
    let run = model.run(Api::Chat, true);
    assert_eq!(
        (run.seen.turn.calls, run.outcome.attempts().last().unwrap().way),
        (model.meant.calls, Way::Members)
    );
}

#[test]
fn a_reply_that_was_looping_is_not_continued() {
    let model =
        Model::calling(json!({"text": file_text(10) + &"the same line\n".repeat(2000)}), 2000);
    for (api, stream) in forms().filter(|form| *form != (Api::Anthropic, false)) {
        let run = model.run(api, stream);
        assert_withheld(&run, Cause::Looping);
        assert_eq!(run.ways(), []);
    }
}

#[test]
fn prose_that_a_retry_left_unfinished_never_gets_a_normal_stop_reason() {
    let model = Model::calling(json!({"cmd": "rm -r build/tmp"}), 3);
    let prose = Turn { text: "First I will explain. ".repeat(2000), calls: Vec::new() };
    for (api, stream) in forms() {
        let whole = api.reply(&prose, false, 9, stream);
        let dropped = whole[..whole.find("First").unwrap() + 2000].to_owned();
        let retried = |retry: String| {
            model.run_with(api, stream, |number, request| {
                if number == 0 { model.respond(api, request) } else { (200, retry.clone()) }
            })
        };
        assert_withheld(&retried(api.reply(&prose, true, 2051, stream)), Cause::Unfinished);
        assert_withheld(&retried(dropped), Cause::Unfinished);
        assert_eq!(retried(whole.clone()).seen.turn, prose);
        if api == Api::Anthropic {
            assert_eq!(retried(whole.replace("end_turn", "pause_turn")).seen.reason, "pause_turn");
        }
    }
}

#[test]
fn the_budget_holds() {
    let model = Model { limit: 600, ..Model::writing() }.capped();
    let few_rounds =
        Model { finisher: Finisher::new().max_rounds(5), ..model.clone() }.run(Api::Chat, true);
    assert_withheld(&few_rounds, Cause::Budget);
    assert_eq!(few_rounds.ways().len(), 5);
    let message = few_rounds.outcome.message().unwrap();
    assert!(message.contains(r#"calling "f""#) && message.contains("rounds (5)"), "{message}");
    assert!(few_rounds.outcome.to_string().contains(r#"cause=budget tool="f""#));
    let few_tokens =
        Model { finisher: Finisher::new().max_tokens(1500), ..model }.run(Api::Chat, true);
    assert_withheld(&few_tokens, Cause::Budget);
    assert_eq!(few_tokens.outcome.usage().output_tokens, 600 + 1500);
}

#[test]
fn a_follow_ups_error_is_retried_and_then_relayed() {
    let model = Model::writing();
    let busy = || json!({"error": {"message": "slow down, sk-secret"}}).to_string();
    for (api, stream) in forms() {
        let failing = |status, times| {
            model.run_with(api, stream, |number, request| {
                if (1..=times).contains(&number) {
                    (status, if status > 0 { busy() } else { String::new() })
                } else {
                    model.respond(api, request)
                }
            })
        };
        for status in [0, 429, 503] {
            assert_eq!(failing(status, 2).outcome.action(), Action::Finished);
        }
        let run = failing(429, 3);
        assert_withheld(&run, Cause::Upstream);
        assert!(run.outcome.error_head().is_none_or(|(status, headers)| status == 429
            && headers.contains(&("retry-after".into(), "3".into()))));
        assert!(
            !format!("{} {}", run.outcome, run.outcome.audit_record(SystemTime::now()))
                .contains("sk-secret")
        );
        assert_eq!(failing(401, 1).ways().len(), 1);
    }
    let mut exchange = Finisher::new()
        .start(Api::Chat.path(), model.request(Api::Chat, false).to_string())
        .unwrap();
    exchange.feed(model.respond(Api::Chat, &model.request(Api::Chat, false)).1);
    exchange.end();
    exchange.head(429, [("retry-after-ms", "250")]);
    assert!(
        matches!(exchange.end(), Step::Send { wait, .. } if wait == Duration::from_millis(250))
    );
}

#[test]
fn a_call_with_a_concern_is_withheld() {
    let model = Model::calling(json!({"cmd": "ls"}), 50);
    for stream in [false, true] {
        let first = |body: String| model.run_with(Api::Chat, stream, |_, _| (200, body.clone()));
        let regular = Api::Chat.reply(&model.meant, false, 3, stream);
        let stopped = |reason: &str| {
            regular.replace(
                r#""finish_reason":"tool_calls""#,
                &format!(r#""finish_reason":"{reason}""#),
            )
        };
        assert_withheld(&first(stopped("content_filter")), Cause::Provider);
        assert_withheld(&first(stopped("something_new")), Cause::Concern);
        assert_withheld(
            &first(Api::Chat.reply(&call(r#"{"cmd":"ls"}{"cmd":"rm"}"#), false, 6, stream)),
            Cause::Concern,
        );
        let other_choice = Api::Chat
            .reply(&call(r#"{"cmd":"l"#), true, 50, stream)
            .replace(r#""index":0,"message""#, r#""index":1,"message""#);
        assert_withheld(
            &first(other_choice.replace(r#","index":0}],"id""#, r#","index":1}],"id""#)),
            Cause::Unsupported,
        );
    }
}

#[test]
fn a_veto_replaces_the_reply_and_the_audit_has_every_attempt() {
    for (api, stream) in forms() {
        let mut run = Model::writing().run(api, stream);
        run.body.truncate(run.body.len() - run.outcome.body().len());
        run.outcome.veto("not on a Friday");
        run.body += std::str::from_utf8(run.outcome.body()).unwrap();
        run.seen = api.read(&run.body);
        assert_withheld(&run, Cause::Vetoed);
        let record: Value =
            serde_json::from_str(&run.outcome.audit_record(SystemTime::now())).unwrap();
        assert_eq!(
            (&record["message"], &record["calls"][0]["arguments"]["file"]),
            (&json!("not on a Friday"), &json!("a.txt"))
        );
        assert_eq!(record["attempts"].as_array().unwrap().len(), 1 + run.ways().len());
        let stored: Value =
            serde_json::from_str(include_str!("../../corpus/finish-audit-v1.jsonl")).unwrap();
        for path in ["", "/calls/0", "/usage", "/attempts/0"] {
            let keys = stored.pointer(path).unwrap().as_object().unwrap().keys();
            keys.for_each(|key| {
                assert!(record.pointer(path).unwrap().get(key).is_some(), "{key} is gone")
            });
        }
    }
}
