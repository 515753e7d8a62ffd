//! Finishing a long string: rounds, the forms of a reply, seams and remarks.

use super::*;
use json_suture::stream::Ending;

fn write() -> Recoverer {
    let text = json!({"type": "string"});
    tool(&["path", "content"], json!({"path": text, "content": text}))
}

fn authoring() -> Recoverer {
    write().authored("/content").unwrap().attempts(1)
}

/// Source code with quotes, escapes, JSON and characters of several bytes.
fn file(lines: usize) -> String {
    (0..lines).map(|n| format!("    é{n} = f(\"a\\n\", {{\"content\": [{n}]}})  # 😀\n")).collect()
}

/// `json` with its last `closers` cut off.
pub fn unclosed(json: impl ToString, closers: usize) -> String {
    let json = json.to_string();
    json[..json.len() - closers].into()
}

fn cut_after(received: &str) -> Request {
    Request::new(format!(r#"{{"path":"a.py","content":{}"#, unclosed(json!(received), 1)))
        .query("Write a.py")
}

fn content(outcome: &Outcome) -> Value {
    serde_json::from_str::<Value>(outcome.arguments()).unwrap()["content"].take()
}

fn boundary(text: &str, at: usize) -> usize {
    (0..=at).rfind(|at| text.is_char_boundary(*at)).unwrap()
}

/// Words a piece of text as a reply, which may be the last one.
type Wording = fn(&str, bool) -> String;

const FORMS: [Wording; 7] = [
    |text, _| text.into(),
    |text, is_last| format!("```python\n{text}{}", if is_last { "```" } else { "" }),
    |text, is_last| {
        format!("Here is the rest:\n\n````\n{text}{}", if is_last { "\n````\nDone!" } else { "" })
    },
    |text, is_last| unclosed(json!({"content": text}), if is_last { 0 } else { 2 }),
    |text, is_last| {
        format!(
            "Sure.\n```json\n{}",
            unclosed(json!({"/content": text}), if is_last { 0 } else { 2 })
        )
    },
    |text, is_last| unclosed(json!(text), usize::from(!is_last)),
    |text, _| format!("<think>\n```\nno\n```</think>\n{text}"),
];

/// A model that repeats `overlap` bytes, and then writes up to `step` more of `text`.
fn finish(
    recoverer: &Recoverer,
    text: &str,
    mut at: usize,
    (overlap, step): (usize, usize),
    form: Wording,
) -> Outcome {
    recoverer.run(cut_after(&text[..at]), |_| {
        let from = boundary(text, at.saturating_sub(overlap));
        at = boundary(text, at + step);
        Ok::<_, &str>(Reply::from(form(&text[from..at], at == text.len())).cut(at < text.len()))
    })
}

#[test]
fn a_file_is_finished_in_rounds_in_any_form() {
    let text = file(30);
    for (index, form) in FORMS.into_iter().enumerate() {
        for (cut, overlap) in (300..350).step_by(7).zip([32, 33, 40, 64, 100, 200, 9999, 50]) {
            let outcome = finish(&authoring(), &text, boundary(&text, cut), (overlap, 450), form);
            assert_eq!(
                (outcome.decision(), content(&outcome)),
                (Execute, json!(text)),
                "{index}: {}",
                outcome.report()
            );
            assert_eq!((outcome.attempts(), outcome.rounds(), outcome.seams().len()), (1, 3, 3));
            assert!(outcome.seams().iter().all(|seam| seam.proved && seam.repeated >= 32));
            assert_eq!(outcome.seams()[0].offset, boundary(&text, cut));
        }
    }
}

#[test]
fn rounds_and_sizes_are_bounded() {
    let text = file(30);
    let run = |recoverer: Recoverer, step| {
        let outcome = finish(&recoverer, &text, 300, (40, step), FORMS[0]);
        assert_eq!(content(&outcome).is_null(), outcome.decision() == Escalate);
        (outcome.concerns().first().map(|concern| concern.kind), outcome.rounds())
    };
    assert_eq!(run(authoring().max_rounds(3), 450), (None, 3));
    assert_eq!(run(authoring().max_rounds(2), 450), (Some(RoundsUsed), 2));
    assert_eq!(run(authoring(), 10), (Some(RoundsUsed), 16));
    assert_eq!(run(authoring(), 0), (Some(AttemptsUsed), 0));
    assert_eq!(run(authoring().max_prompt_size(1500), 450).0, Some(Unrecoverable));
    let small = Checker::with_options(Options::new().max_size(1000)).unwrap();
    assert_eq!(run(Recoverer::new(small), 450), (Some(Unrecoverable), 1));
}

#[test]
fn a_prompt_has_the_received_text_once() {
    let text = file(30);
    for recoverer in [authoring(), authoring().prefill(true)] {
        let Step::Ask(pending) = recoverer.start(cut_after(&text)) else { panic!() };
        let prompt = pending.prompt();
        let messages: String = prompt.messages.iter().map(|message| &*message.content).collect();
        for name in (0..30).map(|n| format!("é{n} ")) {
            assert_eq!(
                (prompt.text.matches(&name).count(), messages.matches(&name).count()),
                (1, 1)
            );
        }
        assert_eq!((prompt.kind, &prompt.schema), (PromptKind::Continue, &None));
    }
}

#[test]
fn any_join_without_proof_is_reviewed() {
    let text = file(10);
    for form in FORMS.into_iter().take(2).chain([FORMS[3]]) {
        for overlap in [0, 12, 28] {
            let outcome = finish(&authoring(), &text, 300, (overlap, 9999), form);
            assert_eq!(
                (outcome.decision(), outcome.concerns()[0].kind, content(&outcome)),
                (Review, Seam, json!(text))
            );
        }
    }
    let skipped = &text[boundary(&text, 340)..];
    let remark = format!("Continuing now.\n{}", &text[boundary(&text, 100)..]);
    for reply in [skipped, &remark, r#"{"other": 1}"#, "I cannot help."] {
        assert!(
            !expect(&authoring(), cut_after(&text[..300]), &[reply], Review, &[Seam]).seams()[0]
                .proved
        );
    }
    // Equal lines can be lined up in many ways.
    let rows = "0, 0, 0, 0, 0, 0, 0, 0,\n".repeat(20);
    expect(&authoring(), cut_after(&rows), &[&rows[..240]], Review, &[Seam]);
}

#[test]
fn a_short_authored_string_is_repeated_whole() {
    for reply in ["Dear Ada, hello.", r#"{"content":"Dear Ada, hello."}"#] {
        assert_eq!(
            content(&expect(&authoring(), cut_after("Dear A"), &[reply], Execute, &[])),
            "Dear Ada, hello."
        );
    }
    expect(&authoring(), cut_after("Dear A"), &["da, hello."], Review, &[Seam]);
    expect(&authoring(), cut_after("Dear A"), &["Dear A"], Review, &[OnlyClosed]);
    expect(&authoring(), cut_after("Dear A"), &[r#"{"content":null}"#], Clarify, &[Unanswered]);
    expect(&authoring(), cut_after(""), &[r#"{"content":"Hello."}"#], Execute, &[]);
}

#[test]
fn only_an_authored_string_with_a_normal_finish_is_executed() {
    let text = file(10);
    let (cut, rest) = (|| cut_after(&text[..300]), &text[boundary(&text, 200)..]);
    let early = &rest[..rest.trim_end().rfind('\n').unwrap()];
    expect(&write(), cut(), &[rest], Review, &[NotFound]);
    expect(&write(), cut().context(&text), &[early], Review, &[Doubtful]);
    expect(&authoring().risk(Risk::Medium), cut(), &[rest], Review, &[ConcernKind::Risk]);
    expect(&authoring(), cut(), &[&format!("{rest}# ... rest unchanged\n")], Review, &[Elided]);
    expect(&authoring(), cut(), &[&format!("{rest}```")], Review, &[Seam]);
    let json = json!({"content": rest}).to_string();
    for (reply, ending) in [(rest, Ending::Dropped), (&json, Ending::Failed), (&json, Ending::Cut)]
    {
        let outcome = authoring().run(cut(), |_| Ok::<_, &str>(Reply::from(reply).ending(ending)));
        assert_eq!((outcome.decision(), outcome.concerns()[0].kind), (Review, Guessed));
    }
    let marked = |rules| Recoverer::new(checker(&[], json!({"path": {}, "content": {}}), rules));
    expect(
        &marked(json!({"tools": {"tool": {"authored": ["/content"]}}})),
        cut(),
        &[rest],
        Execute,
        &[],
    );
    expect(
        &marked(json!({"tools": {"other": {"authored": [""]}}})),
        cut(),
        &[rest],
        Review,
        &[NotFound],
    );
    assert!(
        write().authored("content").is_err()
            && Rules::parse(r#"{"authored":["content"]}"#).is_err()
    );
}

#[test]
fn a_text_keeps_its_own_fences_and_json() {
    let start = format!("# Guide\n{}", file(6));
    let end = "Run:\n```sh\nmake\n```\nIt prints:\n```json\n{\"content\": \"x\"}\n```\n";
    let (whole, rest) =
        (format!("{start}{end}"), format!("{}{end}", &start[boundary(&start, 200)..]));
    for reply in [rest.clone(), format!("````md\n{rest}````"), format!("```md\n{rest}```\n")] {
        assert_eq!(
            content(&expect(&authoring(), cut_after(&start), &[&reply], Execute, &[])),
            whole
        );
    }
    let two_blocks =
        format!("```\n{}x\n```\nThen run:\n```\nmake\n```", &start[boundary(&start, 200)..]);
    expect(&authoring(), cut_after(&start), &[&two_blocks], Review, &[Seam]);
    assert_eq!(content(&expect(&authoring(), cut_after(&start), &[end], Review, &[Seam])), whole);
}

#[test]
fn the_members_after_the_string_are_filled_as_usual() {
    let text = file(10);
    let rest = &text[boundary(&text, 200)..];
    let cut = || Request::new(unclosed(json!({"content": text[..300]}), 2)).query("Write a.py");
    let (outcome, prompts) = script(&authoring(), cut(), &[rest, r#"{"path":"a.py"}"#]);
    assert_eq!(
        (outcome.decision(), outcome.attempts(), prompts[1].kind),
        (Execute, 1, PromptKind::Fill)
    );
    expect(&authoring(), cut(), &[rest, r#"{"path":"b.py"}"#], Review, &[NotFound]);
    expect(&authoring(), cut(), &[rest, r#"{"path":null}"#], Clarify, &[Unanswered]);
    expect(
        &authoring(),
        cut(),
        &[&json!({"content": rest, "path": "a.py"}).to_string()],
        Execute,
        &[],
    );
    // No answer about an optional member costs a review, and not the file.
    let optional =
        tool(&["content"], json!({"content": {}, "mode": {}})).authored("/content").unwrap();
    assert_eq!(
        content(&expect(&optional.attempts(1), cut(), &[rest, "no"], Review, &[MayLack])),
        text
    );
}

#[test]
fn a_long_string_may_begin_in_a_reply() {
    let text = file(10);
    let first = format!(r#"{{"path":"a.py","content":{}"#, unclosed(json!(text[..300]), 1));
    let cut = Request::new(r#"{"path":"a."#).query("Write a.py");
    let outcome = expect(&authoring(), cut, &[&first, &text[boundary(&text, 200)..]], Execute, &[]);
    assert_eq!((content(&outcome), outcome.filled().len()), (json!(text), 2));
}

#[test]
fn a_prefilled_reply_may_only_close_what_the_model_itself_went_on_with() {
    let (string, list) = (r#"{"content":"Dear A"#, r#"{"content":["a","#);
    let prefilling =
        tool(&["content"], json!({"content": {}})).authored("/content").unwrap().prefill(true);
    for (text, replies, decision) in [
        (string, &["da, hello.", "\"}"][..], Execute),
        (string, &["\"}"], Review),
        (list, &[r#""b","c""#, "]}"], Execute),
    ] {
        let mut replies = replies.iter();
        let outcome = prefilling.run(Request::new(text), |_| {
            Ok::<_, &str>(Reply::from(*replies.next().unwrap()).cut(replies.len() > 0))
        });
        assert_eq!((outcome.decision(), replies.len()), (decision, 0), "{}", outcome.report());
    }
}

#[test]
fn a_prefill_is_exact_wherever_the_cuts_fall() {
    let text = file(8) + &"0, 0, 0, 0,\n".repeat(30);
    let call =
        format!(r#"{{"content": {}, "path": "a.py"}}"#, json!(text)).replace('😀', r"\ud83d\ude00");
    for (cut, echoes) in (260..330).chain(700..710).map(|cut| (boundary(&call, cut), cut % 2 == 0))
    {
        let request = Request::new(&call[..cut]).query("Write a.py");
        let outcome = authoring().prefill(true).run(request, |prompt| {
            let prefill = prompt.prefill().unwrap();
            assert!(call.starts_with(prefill) && prefill == prefill.trim_end(), "{prefill}");
            // Half an escape is kept, since a real model goes on as if it were there.
            assert!(prefill.len() >= call[..cut].trim_end().len(), "{prefill}");
            // A call whose last reply is cut, if only before its brace, would be reviewed.
            let end = Some(prefill.len() + 301).filter(|end| end + 1 < call.len());
            let end = boundary(&call, end.unwrap_or(call.len()));
            Ok::<_, &str>(
                Reply::from(&call[if echoes { 0 } else { prefill.len() }..end])
                    .cut(end < call.len()),
            )
        });
        assert_eq!(
            (outcome.decision(), content(&outcome)),
            (Execute, json!(text)),
            "{}",
            outcome.report()
        );
    }
    // A server that ignores the prefill gets an answer to the text.
    for form in [FORMS[0], FORMS[1], FORMS[3]] {
        let outcome = finish(&authoring().prefill(true), &file(30), 300, (60, 450), form);
        assert_eq!(content(&outcome), file(30), "{}", outcome.report());
    }
}

const LETTER: &str =
    "Dear team, the quarterly numbers are in and they look very encouraging for all of our reg";

#[test]
fn a_long_text_that_is_not_authored_is_reviewed_however_early_it_was_cut() {
    let old: String = (0..60).map(|n| format!("Step {n} is to back up volume {n}.\n")).collect();
    let reply = json!({"content": old.split_inclusive('\n').take(10).collect::<String>()});
    let request = cut_after(&old[..50]).context(old.clone());
    expect(&write(), request, &[&reply.to_string()], Review, &[Doubtful]);
}

#[test]
fn a_reply_that_starts_again_is_not_doubled() {
    let (tail, greeting) = (&LETTER[37..], "Hello Bob, see you at th");
    for (has_prefill, received, reply) in [
        (false, LETTER, format!("{tail}\n{LETTER}ions.")),
        (false, greeting, format!("{greeting}\n{greeting}ions.")),
        (true, greeting, format!(r#"{greeting}ions."}}"#)),
        (true, LETTER, format!(r#"Sure! {LETTER}ions."}}"#)),
    ] {
        let recoverer = authoring().prefill(has_prefill);
        let outcome = expect(&recoverer, cut_after(received), &[&reply], Review, &[Seam]);
        assert_eq!(content(&outcome), format!("{received}ions."), "{reply}");
    }
}

#[test]
fn reasoning_is_no_part_of_a_continuation() {
    let tail = &LETTER[37..];
    let last = "<|end|><|start|>assistant<|channel|>final<|message|>";
    for reasoning in [
        format!("Draft:\n```\n{tail}ulars.\n```\nNo.</think>\n"),
        "◁think▷hm◁/think▷".into(),
        format!("<|channel|>analysis<|message|>hm{last}"),
    ] {
        let reply = format!("{reasoning}{tail}ions.");
        let outcome = expect(&authoring(), cut_after(LETTER), &[&reply], Execute, &[]);
        assert_eq!(content(&outcome), format!("{LETTER}ions."));
    }
    for reply in [
        format!("{tail} is the tail.\n</think>\n{tail}ions."),
        format!("<ponder>Draft:\n```\n{tail}ulars.\n```\nNo.</ponder>\n{tail}ions."),
        // The fence that seems to close the reply opens a block of the text.
        format!("```\n{tail}ions.\nRun:\n```\nmake test\n"),
    ] {
        expect(&authoring(), cut_after(LETTER), &[&reply], Review, &[Seam]);
    }
    let about_tags = format!("{tail}ions. Reasoning ends at </think>.");
    expect(&authoring(), cut_after(LETTER), &[&about_tags], Execute, &[]);
}
