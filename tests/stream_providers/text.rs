//! The format `text`: a model's raw output, token by token.

use super::*;
use json_suture::stream::Cause;

/// What an inference server would have sent on.
#[derive(Debug, Default, PartialEq)]
struct Deltas {
    text: String,
    reasoning: String,
    /// Each call's name, and its pieces joined.
    calls: Vec<(String, String)>,
    verdicts: Vec<(String, Option<Cause>)>,
}

impl Deltas {
    fn take(&mut self, decoder: &mut Decoder) {
        while let Some(update) = decoder.pull() {
            match &update {
                Update::Text { text, .. } => self.text += text,
                Update::Reasoning { text, .. } => self.reasoning += text,
                Update::Start(head) => {
                    self.calls.push((head.name.clone().unwrap_or_default(), String::new()))
                }
                Update::Arguments { index, text, .. } => self.calls[*index].1 += text,
                Update::Call(call) => self.verdicts.push((summary(&update).unwrap(), call.cause)),
                _ => self.verdicts.extend(summary(&update).map(|line| (line, None))),
            }
        }
    }

    fn of<'a>(options: Options, tokens: impl Iterator<Item = &'a [u8]>, reason: &str) -> Self {
        let (mut decoder, mut deltas) =
            (Decoder::with_options(options).format(Format::Text), Self::default());
        for token in tokens {
            decoder.feed(token);
            deltas.take(&mut decoder);
        }
        decoder.finish_with(reason);
        deltas.take(&mut decoder);
        deltas
    }
}

/// It also checks that the tokens' size does not matter, and that a server's `content` gives the same.
#[track_caller]
fn stream(text: &str) -> Deltas {
    let whole = Deltas::of(tools(), [text.as_bytes()].into_iter(), "stop");
    for size in [1, 2, 5] {
        assert_eq!(
            Deltas::of(tools(), text.as_bytes().chunks(size), "stop"),
            whole,
            "{size}: {text}"
        );
    }
    let leaked = run(Decoder::with_options(tools()), said(text).as_bytes(), usize::MAX);
    let own = whole.verdicts.iter().map(|(line, _)| line.clone());
    assert_eq!(
        own.collect::<Vec<_>>(),
        leaked.iter().filter_map(summary).collect::<Vec<_>>(),
        "{text}"
    );
    whole
}

/// Each family's `mix(s, n=12)` after the reasoning `Hm.` and the text `Yes.`, with `s` as JSON and as it is.
fn families(json: &str, raw: &str) -> Vec<String> {
    let arguments = format!(r#"{{"s": {json}, "n": 12}}"#);
    let envelope = format!(r#"{{"name": "mix", "arguments": {arguments}}}"#);
    let calls = [
        format!("<tool_call>\n{envelope}\n</tool_call>\n<|im_end|>"),
        format!("[TOOL_CALLS] [{envelope}]</s>"),
        format!("[TOOL_CALLS]mix[CALL_ID]a1[ARGS]{arguments}"),
        format!("<|python_tag|>{envelope}<|eom_id|>"),
        format!("<function=mix>{arguments}</function>"),
        format!("<|tool_call_start|>[mix(s={json}, n=12)]<|tool_call_end|>"),
        format!(
            "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>mix\n```json\n{arguments}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
        ),
        format!(
            "<|tool_call_begin|>functions.mix:0<|tool_call_argument_begin|>{arguments}<|tool_call_end|>"
        ),
        format!(
            "<tool_call>\n<function=mix>\n<parameter=s>\n{raw}\n</parameter>\n<parameter=n>\n12\n</parameter>\n</function>\n</tool_call>"
        ),
        format!(
            "<tool_call>mix\n<arg_key>s</arg_key>\n<arg_value>{raw}</arg_value>\n<arg_key>n</arg_key><arg_value>12</arg_value></tool_call>"
        ),
        format!(
            "<minimax:tool_call><invoke name=\"mix\"><parameter name=\"s\">{raw}</parameter><parameter name=\"n\">12</parameter></invoke></minimax:tool_call>"
        ),
        format!(
            "<｜DSML｜invoke name=\"mix\"><｜DSML｜parameter name=\"s\" string=\"true\">{raw}</｜DSML｜parameter><｜DSML｜parameter name=\"n\" string=\"false\">12</｜DSML｜parameter></｜DSML｜invoke>"
        ),
        format!("<|tool_call>call:mix{{s:<|\"|>{raw}<|\"|>,n:12}}<tool_call|>"),
        format!(
            "<start_function_call>call:mix{{s:<escape>{raw}<escape>,n:12}}<end_function_call><start_function_response>"
        ),
        format!("<tool_call>{{'name': 'mix', 'arguments': {{'s': {json}, 'n': 12,}}}}</tool_call>"),
    ];
    let own = [
        format!(
            "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary<|message|>Yes.<|end|><|start|>assistant<|channel|>commentary to=functions.mix <|constrain|>json<|message|>{arguments}<|call|>"
        ),
        format!(
            "analysisHm.assistantcommentaryYes.assistantcommentary to=functions.mix json{arguments}"
        ),
        format!(
            "<|open|>think<|sep|>Hm.<|close|>think<|sep|><|open|>response<|sep|>Yes.<|close|>response<|sep|><|open|>tools<|sep|><|open|>call tool=\"mix\" index=\"1\"<|sep|><|open|>argument key=\"s\" type=\"string\"<|sep|>{raw}<|close|>argument<|sep|><|open|>argument key=\"n\" type=\"number\"<|sep|>12<|close|>argument<|sep|><|close|>call<|sep|><|close|>tools<|sep|><|close|>message<|sep|>"
        ),
    ];
    calls.iter().map(|call| format!("<think>Hm.</think>Yes.{call}")).chain(own).collect()
}

#[test]
fn every_family_streams_its_text_reasoning_name_and_json() {
    let raw = "if a<b: f(\"é\\n\", [1])\n\t</p> }";
    for text in families(&json!(raw).to_string(), raw) {
        let deltas = stream(&text);
        let ([(name, pieces)], [(verdict, None)]) = (&deltas.calls[..], &deltas.verdicts[..])
        else {
            panic!("{text}: {deltas:?}")
        };
        assert_eq!((&*deltas.reasoning, &*deltas.text, &**name), ("Hm.", "Yes.", "mix"), "{text}");
        assert_eq!(
            serde_json::from_str::<Value>(pieces).ok(),
            Some(json!({"s": raw, "n": 12})),
            "{text}: {pieces}"
        );
        assert!(
            verdict.starts_with("mix intact") || verdict.starts_with("mix repaired"),
            "{text}: {verdict}"
        );
        for cut in 0..text.len() {
            let early = Deltas::of(tools(), [&text.as_bytes()[..cut]].into_iter(), "length");
            for (line, cause) in &early.verdicts {
                let is_certain = line.contains(" intact ") || line.contains(" repaired ");
                assert!(
                    !is_certain
                        || cause.is_some()
                        || !line.starts_with("mix")
                        || line.ends_with(&verdict[verdict.find('{').unwrap()..]),
                    "{cut} of {text}: {line}"
                );
            }
        }
    }
}

#[test]
fn a_long_string_is_sent_while_it_arrives() {
    let raw = "let x = 1;\n".repeat(300);
    for text in families(&json!(raw).to_string(), &raw) {
        let (mut decoder, mut deltas) =
            (Decoder::with_options(tools()).format(Format::Text), Deltas::default());
        text.as_bytes()[..2000].chunks(4).for_each(|token| decoder.feed(token));
        deltas.take(&mut decoder);
        let arrived = text[..2000].matches("let x").count();
        let sent = deltas.calls.first().map_or(0, |(_, pieces)| pieces.matches("let x").count());
        assert!(sent + 2 >= arrived, "{sent} of {arrived} in {text:.80}");
        assert_eq!(decoder.open().count(), 1);
    }
}

#[test]
fn a_name_is_sent_before_any_arguments() {
    for start in [
        r#"<tool_call>{"name": "add""#,
        "<function=add>",
        "[TOOL_CALLS]add[ARGS]",
        "<invoke name=\"add\">",
    ] {
        let mut decoder = Decoder::new().format(Format::Text);
        decoder.feed(start);
        assert!(
            matches!(decoder.pull(), Some(Update::Start(head)) if head.name.as_deref() == Some("add")),
            "{start}"
        );
    }
}

#[test]
fn text_that_is_no_call_comes_back_as_it_is() {
    let call = r#"<tool_call>{"name":"add","arguments":{"a":1}}</tool_call>"#;
    for text in [
        "  a < b, [1] and <b>x</b> {c} [[ `<think>` = <".into(),
        "Write `<tool_call>` or <function_calls>, then </tool_call>.".into(),
        r#"{"name":"Ada","tags":["<tool_call>"]} é"#.into(),
        format!("So:\n```xml\n{call}\n```\nSee?"),
    ] {
        let deltas = stream(&text);
        assert_eq!((deltas.text, deltas.calls), (text, vec![]));
    }
    let example = stream(&format!("So:\n```xml\n{call}\n```"));
    assert_eq!(example.verdicts, [(r#"add intact {"a":1}"#.into(), Some(Cause::NotMade))]);
}

#[test]
fn pieces_are_never_taken_back_and_the_final_call_has_the_verdict() {
    let of = |text: &str, reason| Deltas::of(tools(), text.as_bytes().chunks(3), reason);
    let cut = of(r#"<tool_call>{"name":"add","arguments":{"a":12"#, "length");
    assert_eq!(
        (&*cut.calls[0].1, &*cut.verdicts[0].0),
        (r#"{"a":12"#, r#"add partial {"a":null}"#)
    );
    let call = r#"<tool_call>{"name":"add","arguments":{"a":1}}</tool_call>"#;
    assert_eq!(of(call, "length").verdicts[0].1, Some(Cause::TokenLimit));
    assert_eq!(of(&format!("{call}<function=ad"), "length").verdicts[0].1, None);
    assert_eq!(of(call, "").verdicts[0].1, None);
    // The prompt had the opening tag, and the server did not feed it.
    let draft = of(&format!("{call} no.</think>No."), "stop");
    assert_eq!((&*draft.calls[0].1, draft.verdicts[0].1), (r#"{"a":1}"#, Some(Cause::NotMade)));
    let both = stream(
        "<tool_call>now</tool_call>\n<function=mix><parameter=s>x</parameter><parameter=list>[1, 'a']</parameter></function>",
    );
    assert_eq!((&*both.text, &*both.calls[0].1), ("", "{}"));
    assert_eq!(
        serde_json::from_str::<Value>(&both.calls[1].1).unwrap(),
        json!({"s": "x", "list": [1, "a"]})
    );
}

#[test]
fn the_pieces_of_a_repaired_call_make_up_its_arguments() {
    let spaces = " ".repeat(40);
    for (written, arguments) in [
        (r#"{"s":2nd}"#, json!({"s": "2nd"})),
        (r#"{"s":2dr..] Q{arfume"#, json!({"s": "2dr.."})),
        (r#"{"s":nullable,"list":[true_ish]}"#, json!({"s": "nullable", "list": ["true_ish"]})),
        (r#"{"n":0x1F,"list":[1_000]}"#, json!({"n": 31, "list": [1000]})),
        (r"{'s':'a \x41 b'}", json!({"s": "a A b"})),
        (&format!(r#"{{"list":[1,{spaces}],{spaces}}}"#), json!({"list": [1]})),
        (r#"{s} [1] {"n":1}"#, json!({"n": 1})),
    ] {
        let text = format!("[TOOL_CALLS]mix[ARGS]{written}");
        for size in 1..text.len() {
            let deltas = Deltas::of(tools(), text.as_bytes().chunks(size), "stop");
            let (verdict, cause) = &deltas.verdicts[0];
            assert!(verdict.starts_with("mix repaired") && cause.is_none(), "{size}: {deltas:?}");
            let pieces = deltas.calls[0].1.parse::<Value>().ok();
            assert_eq!(pieces.as_ref(), Some(&arguments), "{size}: {deltas:?}");
        }
    }
}

#[test]
fn a_value_after_cut_arguments_is_not_sent_for_them() {
    let deltas = Deltas::of(tools(), [&br#"<function=add>{"a":1 {}"#[..]].into_iter(), "stop");
    assert!(deltas.verdicts[0].0.ends_with(r#"{"a":1}"#), "{deltas:?}");
    assert_eq!(deltas.calls[0].1, "");
}

#[test]
fn the_pieces_are_coerced_as_the_call_is() {
    let text = br#"<function=mix>{"n":"12","s":"x"}</function>"#;
    let deltas = Deltas::of(tools().coerce(true), text.chunks(1), "stop");
    assert_eq!(deltas.calls[0].1, r#"{"n":12,"s":"x"}"#);
    assert_eq!(deltas.verdicts, [(r#"mix repaired {"n":12,"s":"x"}"#.into(), None)]);
}

#[test]
fn a_call_whose_pieces_cannot_be_finished_has_a_concern() {
    // The second copy is the one that is kept, and its spaces differ.
    let text =
        b"<function=mix>{'n': 1, 's': ''} or\n```json\n{\"n\":1,\"s\":\"\"}\n```\nSo.</function>";
    let deltas = Deltas::of(tools(), text.chunks(1), "stop");
    assert_eq!(
        deltas.verdicts,
        [(r#"mix repaired {"n":1,"s":""}"#.into(), Some(Cause::Irregular))]
    );
}

#[test]
fn xml_with_a_lost_or_mangled_tag_is_read() {
    let (mended, guessed) = (r#"mix repaired {"s":"x","n":1}"#, r#"mix guessed {"s":"x","n":1}"#);
    let qwen = |first: &str, last: &str| {
        format!(
            "<tool_call>\n<function=mix>\n<parameter=s>\nx\n{first}<parameter=n>\n1\n{last}</function>\n</tool_call>"
        )
    };
    let end = "</parameter>\n";
    for bad in ["", "</parameter/>\n", "</param>\n", "</parameter\n", "</parameter=s>\n"] {
        assert_eq!(stream(&qwen(bad, end)).verdicts[0].0, mended, "{bad}");
        assert_eq!(stream(&qwen(end, bad)).verdicts[0].0, mended, "{bad}");
    }
    let open = qwen(end, "")
        .replace("</function>\n</tool_call>", "</function>\n<function=now></function>");
    assert_eq!(stream(&open).verdicts[0].0, guessed);
    // A file about such tags keeps them.
    let example = "<function=add>\n<parameter=a>\n1\n</function>\nis one way";
    let file =
        stream(&format!("<function=mix>\n<parameter=s>\n{example}\n</parameter>\n</function>"));
    assert!(file.verdicts[0].0.ends_with(&json!({"s": example}).to_string()), "{file:?}");
}

#[test]
fn bad_bytes_and_limits_are_errors() {
    let call = b"<function=say>{\"text\":\"a\xffb\"}</function>";
    let deltas = Deltas::of(tools(), call.chunks(1), "stop");
    assert_eq!(
        (&*deltas.verdicts[0].0, deltas.verdicts[1].1),
        ("bad_event", Some(Cause::Irregular))
    );
    let text = "<tool_call>now</tool_call>".repeat(9);
    for (decoder, kind) in [
        (Decoder::new().max_open_calls(2), "open_calls"),
        (Decoder::new().max_event_size(52), "event_size"),
    ] {
        let updates = run(decoder.format(Format::Text), text.as_bytes(), 100);
        assert_eq!(updates.iter().filter_map(summary).next_back().as_deref(), Some(kind));
        assert_eq!(calls(&updates).filter(|call| call.concern.is_some()).count(), 2);
    }
}

#[test]
fn a_real_models_raw_output_gives_the_calls_that_its_server_gives() {
    for name in ["12-text-one-call", "13-text-file", "14-text-cut"] {
        let read = |suffix| {
            std::fs::read(format!("{}/corpus/streams/{name}.{suffix}", env!("CARGO_MANIFEST_DIR")))
                .unwrap()
        };
        let options = Options::new().schema(Schema::parse(read("request.json")).unwrap());
        let raw: Value = serde_json::from_slice(&read("tokens.json")).unwrap();
        let tokens = raw["tokens"]
            .as_array()
            .unwrap()
            .iter()
            .map(|token| token.as_str().unwrap().as_bytes());
        let deltas = Deltas::of(options.clone(), tokens, raw["stop_reason"].as_str().unwrap());
        let served = run(Decoder::with_options(options), &read("sse"), 64);
        let ([call], [(own_name, pieces)]) =
            (&calls(&served).collect::<Vec<_>>()[..], &deltas.calls[..])
        else {
            panic!("{name}: {deltas:?}")
        };
        assert_eq!((call.head.name.as_ref(), &call.text), (Some(own_name), pieces), "{name}");
        assert_eq!(deltas.verdicts, [(summary(&served[0]).unwrap(), call.cause)], "{name}");
    }
}

proptest::proptest! {
    #[test]
    fn any_mix_of_markers_streams_alike_in_any_tokens(text in templates::mix()) {
        let whole = Deltas::of(tools(), [text.as_bytes()].into_iter(), "stop");
        let (mut decoder, mut split) = (Decoder::with_options(tools()).format(Format::Text), Deltas::default());
        for byte in text.as_bytes().chunks(1) {
            decoder.feed(byte);
        }
        decoder.finish();
        split.take(&mut decoder);
        assert_eq!((&split.text, &split.reasoning, &split.verdicts), (&whole.text, &whole.reasoning, &whole.verdicts), "{text}");
    }
}
