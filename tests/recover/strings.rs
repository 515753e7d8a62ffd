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

static FORMS: [Wording; 7] = [
    |text, is_last| if is_last { json!(text).to_string() } else { text.into() },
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
    |text, is_last| format!("<think>\n```\nno\n```</think>\n{}", FORMS[0](text, is_last)),
];

fn quoted(text: &str) -> String {
    json!({"content": text}).to_string()
}

/// A model that repeats `overlap` bytes, and then writes up to `step` more of `text`.
fn finish(
    recoverer: &Recoverer,
    text: &str,
    mut at: usize,
    (overlap, step): (usize, usize),
    form: Wording,
) -> Outcome {
    recoverer.run(cut_after(&text[..at]), |prompt| {
        if is_recheck(prompt) {
            return Ok(Reply::from(form(&text[boundary(text, at - 60)..], true)));
        }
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
        for unknown in outcome.unknown() {
            // The text of the rounds so far is not lost.
            let kept = unknown.raw.as_deref().unwrap();
            assert!(
                text.starts_with(kept) && kept.len() > 299 + (step.max(4) - 4) * outcome.rounds()
            );
        }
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
        // The model has to write the last line again.
        for name in (0..29).map(|n| format!("é{n} ")) {
            assert_eq!(
                (prompt.text.matches(&name).count(), messages.matches(&name).count()),
                (1, 1)
            );
        }
        assert_eq!(prompt.kind, PromptKind::Continue);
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
        let (outcome, _) = script(&authoring(), cut_after(&text[..300]), &[&quoted(reply)]);
        assert!(outcome.decision() == Review && !outcome.seams()[0].proved, "{reply}");
    }
    // Equal lines can be lined up in many ways.
    let rows = "0, 0, 0, 0, 0, 0, 0, 0,\n".repeat(6);
    expect(
        &authoring(),
        cut_after(&rows),
        &[&quoted(&format!("{}1", &rows[..96]))],
        Review,
        &[Seam],
    );
}

#[test]
fn a_short_authored_string_is_repeated_whole() {
    for reply in ["```\nDear Ada, hello.\n```", r#"{"content":"Dear Ada, hello."}"#] {
        assert_eq!(
            content(&expect(&authoring(), cut_after("Dear A"), &[reply], Execute, &[])),
            "Dear Ada, hello."
        );
    }
    expect(&authoring(), cut_after("Dear A"), &[&quoted("da, hello.")], Review, &[Seam]);
    expect(&authoring(), cut_after("Dear A"), &[&quoted("Dear A")], Review, &[OnlyClosed]);
    expect(&authoring(), cut_after("Dear A"), &[r#"{"content":null}"#], Clarify, &[Unanswered]);
    expect(&authoring(), cut_after(""), &[r#"{"content":"Hello."}"#], Execute, &[]);
}

#[test]
fn an_end_must_be_marked_and_a_further_round_must_add_nothing() {
    let text = file(10);
    let (early, rest) =
        (&text[boundary(&text, 200)..boundary(&text, 400)], &text[boundary(&text, 200)..]);
    let run = |replies: &[&str]| {
        let mut replies = replies.iter();
        let outcome =
            authoring().run(cut_after(&text[..300]), |_| replies.next().copied().ok_or("over"));
        assert_eq!((content(&outcome), replies.len()), (json!(text), 0), "{}", outcome.report());
        kinds(&outcome)
    };
    let whole = quoted(rest);
    for nothing in [&*whole, r#"{"content":null}"#, r#"{"content":""}"#, &quoted(&text), rest] {
        assert_eq!(run(&[&whole, nothing]), []);
    }
    assert_eq!(run(&[rest, rest]), [Guessed]);
    assert_eq!(run(&[early, &whole, &whole]), []);
    assert_eq!(run(&[&quoted(early), &whole, &whole]), [MayLack]);
    assert_eq!(run(&[&whole, "That is all."]), [MayLack]);
    assert_eq!(run(&[&whole]), [MayLack]);
}

#[test]
fn what_comes_of_being_interrupted_is_never_executed() {
    let planets = "name,order,moons\nEarth,3,1\nMars,4,2\nJupiter,5,95\n";
    let cut = || cut_after(&format!("{planets}Sat"));
    let then = |end: &str| quoted(&format!("{planets}{end}"));
    assert!(!script(&authoring(), cut(), &[&then("Saturn,6,146")]).1[0].text.contains("Sat"));
    for (end, concern) in [
        ("Sat\nUranus,6,27\nname,order,moons", Flawed),
        ("Saturn,6,146\nI'm sorry, I lost my place.", Flawed),
        ("Saturn,6,146<|im_end|>", Flawed),
        ("Saturn,6,146\n```", Flawed),
        (&"Saturn,6,146\n".repeat(200), Flawed),
        ("Saturn,6,146\n... rest unchanged", Elided),
        ("Sat", OnlyClosed),
    ] {
        expect(&authoring(), cut(), &[&then(end)], Review, &[concern]);
    }
    // Only after a miss is the model shown the half word.
    let (twice, skips) = (authoring().attempts(2), then("Uranus,7,28"));
    expect(&twice, cut(), &[&skips, &then("Saturn,6,146")], Execute, &[]);
    expect(&twice, cut(), &[&skips, &then("Sat\nUranus,7,28")], Review, &[Seam]);
    let delete = || cut_after("BEGIN;\nDELETE FROM users WHE");
    expect(
        &authoring(),
        delete(),
        &[&quoted("BEGIN;\nDELETE FROM users")],
        Escalate,
        &[AttemptsUsed],
    );
    expect(&authoring(), cut_after(&"Mars,4,2\n".repeat(200)), &[], Escalate, &[Flawed]);
}

#[test]
fn a_text_is_executed_if_it_is_authored_or_a_second_answer_has_it() {
    let text = file(10);
    let (cut, rest) = (|| cut_after(&text[..300]), &*quoted(&text[boundary(&text, 200)..]));
    expect(&write(), cut(), &[rest], Review, &[NotFound]);
    assert_eq!(script_with(&write(), cut(), &[rest], Some(&quoted(&text))).0.decision(), Execute);
    expect(&authoring().risk(Risk::Medium), cut(), &[rest], Review, &[ConcernKind::Risk]);
    for ending in [Ending::Failed, Ending::Cut] {
        let outcome = authoring().run(cut(), |_| Ok::<_, &str>(Reply::from(rest).ending(ending)));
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
    for reply in [quoted(&rest), format!("````md\n{rest}````"), format!("```md\n{rest}```\n")] {
        assert_eq!(
            content(&expect(&authoring(), cut_after(&start), &[&reply], Execute, &[])),
            whole
        );
    }
    let two_blocks =
        format!("```\n{}x\n```\nThen run:\n```\nmake\n```", &start[boundary(&start, 200)..]);
    expect(&authoring(), cut_after(&start), &[&two_blocks], Review, &[Seam]);
    for (reply, concerns) in [(&*rest, &[Guessed][..]), (end, &[Seam, Guessed])] {
        assert_eq!(
            content(&expect(&authoring(), cut_after(&start), &[reply], Review, concerns)),
            whole
        );
    }
}

#[test]
fn the_members_after_the_string_are_filled_as_usual() {
    let text = file(10);
    let rest = &*quoted(&text[boundary(&text, 200)..]);
    let cut = || Request::new(unclosed(json!({"content": text[..300]}), 2)).query("Write a.py");
    let (outcome, prompts) = script(&authoring(), cut(), &[rest, r#"{"path":"a.py"}"#]);
    assert_eq!(
        (outcome.decision(), outcome.attempts(), prompts[1].kind),
        (Execute, 1, PromptKind::Fill)
    );
    let other =
        script_with(&authoring(), cut(), &[rest, r#"{"path":"b.py"}"#], Some(r#"{"path":"a.py"}"#));
    assert_eq!(kinds(&other.0), [NotFound]);
    expect(&authoring(), cut(), &[rest, r#"{"path":null}"#], Clarify, &[Unanswered]);
    expect(
        &authoring(),
        cut(),
        &[&json!({"content": text, "path": "a.py"}).to_string()],
        Execute,
        &[],
    );
    // No answer about an optional member costs a review, and not the file.
    let optional =
        tool(&["content"], json!({"content": {}, "mode": {}})).authored("/content").unwrap();
    expect(&optional, cut(), &[rest, rest], Execute, &[]);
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
    let replies = [&*first, &quoted(&text[boundary(&text, 200)..])];
    let (outcome, _) = script_with(&authoring(), cut, &replies, Some(r#"{"path":"a.py"}"#));
    assert_eq!(outcome.decision(), Execute);
    assert_eq!((content(&outcome), outcome.filled().len()), (json!(text), 2));
}

#[test]
fn a_prefilled_reply_may_only_close_what_the_model_itself_went_on_with() {
    let (string, list) = (r#"{"content":"Dear A"#, r#"{"content":["a","#);
    let prefilling =
        tool(&["content"], json!({"content": {}})).authored("/content").unwrap().prefill(true);
    for (text, replies, decision) in [
        (string, &[" Ada, hello.", "\"}", "\"}"][..], Execute),
        (string, &[" A\"}"], Review),
        (list, &[r#""b","c""#, "]}", "]}"], Execute),
    ] {
        let mut replies = replies.iter();
        let outcome = prefilling.run(Request::new(text), |_| {
            let reply = *replies.next().unwrap();
            Ok::<_, &str>(Reply::from(reply).cut(!reply.ends_with('}')))
        });
        assert_eq!((outcome.decision(), replies.len()), (decision, 0), "{}", outcome.report());
    }
}

#[test]
fn a_prefill_is_exact_wherever_the_cuts_fall() {
    let text = file(12) + &"0, 0, 0, 0,\n".repeat(9);
    let call =
        format!(r#"{{"content": {}, "path": "a.py"}}"#, json!(text)).replace('😀', r"\ud83d\ude00");
    for (cut, echoes) in (260..330).chain(700..710).map(|cut| (boundary(&call, cut), cut % 2 == 0))
    {
        let request = Request::new(&call[..cut]).query("Write a.py");
        let outcome = authoring().prefill(true).run(request, |prompt| {
            let Some(prefill) = prompt.prefill() else { return Ok(Reply::from(&*call)) };
            assert!(call.starts_with(prefill) && prefill == prefill.trim_end(), "{prefill}");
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
fn a_reply_that_starts_again_is_not_doubled() {
    let (tail, greeting) = (&LETTER[37..], "Hello Bob, see you at th");
    for (has_prefill, received, reply) in [
        (false, LETTER, quoted(&format!("{tail}\n{LETTER}ions."))),
        (false, greeting, quoted(&format!("{greeting}\n{greeting}ions."))),
        (true, greeting, format!(r#" th{greeting}ions."}}"#)),
        (true, LETTER, format!(r#" reg Sure! {LETTER}ions."}}"#)),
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
        let reply = format!("{reasoning}```\n{tail}ions.\n```");
        let outcome = expect(&authoring(), cut_after(LETTER), &[&reply], Execute, &[]);
        assert_eq!(content(&outcome), format!("{LETTER}ions."));
    }
    for reply in [
        format!("{tail} is the tail.\n</think>\n{tail}ions."),
        format!("<ponder>Draft:\n```\n{tail}ulars.\n```\nNo.</ponder>\n{tail}ions."),
        // The fence that seems to close the reply opens a block of the text.
        format!("```\n{tail}ions.\nRun:\n```\nmake test\n"),
    ] {
        assert_eq!(kinds(&script(&authoring(), cut_after(LETTER), &[&reply]).0)[0], Seam);
    }
}
