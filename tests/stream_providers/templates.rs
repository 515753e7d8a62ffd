//! Calls that models write into their text, and drafts that only look like them.

use super::*;

const JSON: &str = r#"{"s":"a<b","n":12}"#;
const MIX: &str = r#"mix intact {"s":"a<b","n":12}"#;
const NOW: &str = "now intact {}";
const DRAFT: &str = r#"{"name":"add","arguments":{"a":4}}"#;

fn read(text: &str) -> Vec<String> {
    let updates = run(Decoder::with_options(tools()), said(text).as_bytes(), usize::MAX);
    updates.iter().filter_map(summary).collect()
}

#[test]
fn each_familys_calls_are_read_whole_and_cut_at_every_byte() {
    let deepseek = |call: String| {
        format!(
            "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{call}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
        )
    };
    let kimi = |name, json| {
        format!(
            "<|tool_call_begin|>functions.{name}:0<|tool_call_argument_begin|>{json}<|tool_call_end|>"
        )
    };
    for (text, wanted) in [
        (format!("<|channel|>analysis<|message|>{DRAFT}<|end|><|start|>assistant<|channel|>commentary to=functions.mix <|constrain|>json<|message|>{JSON}<|call|>"), &[MIX][..]),
        (format!("<|start|>assistant to=functions.mix<|channel|>commentary json<|message|>{JSON}"), &[MIX]),
        (format!(" to=functions.mix<|channel|>commentary json<|message|>{JSON}"), &[MIX]),
        (deepseek(format!("function<｜tool▁sep｜>mix\n```json\n{JSON}\n```")), &[MIX]),
        (deepseek(format!("mix<｜tool▁sep｜>{JSON}")), &[MIX]),
        (r#"<｜DSML｜function_calls><｜DSML｜invoke name="mix"><｜DSML｜parameter name="s" string="true">a<b</｜DSML｜parameter><｜DSML｜parameter name="n" string="false">12</｜DSML｜parameter></｜DSML｜invoke>"#.into(), &[MIX]),
        (format!("<|tool_calls_section_begin|>{}{}<|tool_calls_section_end|>", kimi("mix", JSON), kimi("now", "")), &[MIX, NOW]),
        ("<tool_call>mix\n<arg_key>s</arg_key>\n<arg_value>a<b</arg_value>\n<arg_key>n</arg_key><arg_value>12</arg_value>\n</tool_call><tool_call>now</tool_call>".into(), &[MIX, NOW]),
        ("<minimax:tool_call>\n<invoke name=\"mix\">\n<parameter name=\"s\">a<b</parameter>\n<parameter name=\"n\">12</parameter>\n</invoke>\n<invoke name=\"now\">\n</invoke>\n</minimax:tool_call>".into(), &[MIX, NOW]),
        ("<seed:tool_call>\n<function=mix>\n<parameter=s>a<b</parameter>\n<parameter=n>12</parameter>\n</function>\n</seed:tool_call>".into(), &[MIX]),
        (r#"<|tool_call>call:mix{s:<|"|>a<b<|"|>,n:12}<tool_call|><|tool_call>call:now{}<tool_call|>"#.into(), &[r#"mix repaired {"s":"a<b","n":12}"#, NOW]),
    ] {
        assert_eq!(decode_soundly(said(&text)), wanted, "{text}");
    }
}

#[test]
fn a_last_line_ending_does_not_make_a_cut_number_whole() {
    for cut in [
        r#"<tool_call>{"name":"add","arguments":{"a":12"#,
        "<tool_call>{'name':'add','arguments':{'a':12",
        r#"<tool_call>{"arguments":{"a":12"#,
        r#"<tool_call>{"name":"add","arguments":"{\"a\":12"#,
        r#"{"name":"add","parameters":{"a":12"#,
        r#"[TOOL_CALLS] [{"name":"add","arguments":{"a":12"#,
        r#"<function=add>{"a":12"#,
        "<tool_call><function=add><parameter=a>12",
        "<|tool_call>call:add{a:12",
        "[add(a=12",
        r#"{"a":12"#,
    ] {
        for ending in ["\n", "\r\n", "\n\n"] {
            for size in [1, usize::MAX] {
                let decoder = Decoder::with_options(tools()).format(Format::Text);
                let updates = run(decoder, format!("{cut}{ending}").as_bytes(), size);
                let found = Vec::from_iter(updates.iter().filter_map(summary));
                assert!(matches!(&found[..], [call] if !call.contains("12")), "{cut}: {found:?}");
            }
        }
    }
}

#[test]
fn only_the_schema_gives_xml_values_their_types() {
    for (key, value, wanted) in [
        ("s", "12", r#"intact {"s":"12"}"#),
        ("s", "\"x\"", r#"intact {"s":"\"x\""}"#),
        ("s", "a</arg_value> b</tool_call>", r#"intact {"s":"a</arg_value> b</tool_call>"}"#),
        ("list", "[1, \"</b>\"]", r#"intact {"list":[1,"</b>"]}"#),
        ("list", "['a', None]", r#"intact {"list":["a",null]}"#),
        ("on", "True", r#"intact {"on":true}"#),
        ("either", "x1", r#"intact {"either":"x1"}"#),
        ("either", "1", r#"guessed {"either":1}"#),
        ("new", "1", r#"guessed {"new":1}"#),
        ("s", "a<arg_key>n</arg_key><arg_value>1", r#"repaired {"s":"a","n":1}"#),
        (
            "s",
            "a<arg_key>x</arg_key><arg_value>1",
            r#"guessed {"s":"a<arg_key>x</arg_key><arg_value>1"}"#,
        ),
    ] {
        let text = format!(
            "<tool_call>mix<arg_key>{key}</arg_key><arg_value>{value}</arg_value></tool_call>"
        );
        assert_eq!(read(&text), [format!("mix {wanted}")], "{text}");
    }
}

#[test]
fn gemma_strings_are_raw() {
    let text = "<|tool_call>call:say{text:<|\"|>a\\n \"b\",\n<tool_call>now</tool_call><|\"|>}<tool_call|>";
    let wanted = json!({"text": "a\\n \"b\",\n<tool_call>now</tool_call>"});
    assert_eq!(decode_soundly(said(text)), [format!("say repaired {wanted}")]);
    assert_eq!(json_suture::repair(text).unwrap().to_value().unwrap(), wanted);
}

#[test]
fn reasoning_hides_its_drafts_from_streams_and_documents_alike() {
    for (open, close) in [
        ("<think>", "</think>"),
        ("<seed:think>", "</seed:think>"),
        ("<mm:think>", "</mm:think>"),
        ("◁think▷", "◁/think▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|channel>thought\n", "<channel|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ] {
        let drafts = format!("Maybe {DRAFT} or <tool_call>{DRAFT}</tool_call>.");
        let mut texts = vec![format!("{open}{drafts}{close}No."), format!("Hm.\n{open}{DRAFT}")];
        texts.extend((!close.contains("final")).then(|| format!("{drafts}{close}No.")));
        for text in texts {
            assert_eq!(read(&text), [""; 0], "{text}");
            assert!(json_suture::repair(&text).is_err(), "{text}");
        }
        assert_eq!(read(&format!("{open}{drafts}")), ["no_call"], "{open}");
        let text = format!(r#"{open}{drafts}{close}{{"name":"add","arguments":{{"a":5}}}}"#);
        assert_eq!(read(&text), [r#"add intact {"a":5}"#], "{text}");
        let document = json_suture::repair(&text).unwrap();
        assert_eq!(
            (document.status(), &document.to_value().unwrap()["arguments"]["a"]),
            (Status::Repaired, &json!(5))
        );
    }
}

#[test]
fn an_unknown_tag_makes_a_call_a_guess() {
    let marked = format!("<tool_call>{DRAFT}</tool_call>");
    for (text, status) in [
        (format!("<ponder>{DRAFT}</ponder>No."), "guessed"),
        (format!("<|muse|>Maybe {DRAFT}"), "guessed"),
        ("[PLAN] [add(a=4)]".into(), "guessed"),
        (format!("<ponder>Fine.</ponder>{DRAFT}"), "guessed"),
        (format!("<ponder>Maybe {marked}</ponder>No."), "guessed"),
        (format!("<ponder>Maybe {marked}"), "guessed"),
        (format!("Maybe {marked}<|muse_end|>No."), "guessed"),
        ("<|channel|>analysis to=functions.add<|message|>{\"a\":4}".into(), "guessed"),
        (
            format!("Maybe {DRAFT}<|end|><|start|>assistant<|channel|>final<|message|>No."),
            "guessed",
        ),
        (format!("analysisMaybe {DRAFT}assistantfinalNo."), "guessed"),
        (format!("analysisMaybe {marked}assistantfinalNo."), "guessed"),
        (format!("thought\nMaybe {marked} no."), "guessed"),
        (format!("analysis of that: {marked}"), "intact"),
        (format!("[think]{DRAFT}"), "guessed"),
        (format!("[muse]{DRAFT}[/muse]No."), "guessed"),
        (format!("<think>It ends in <|end|>. Maybe {marked} no"), "guessed"),
        (format!("<think>Not </reasoning> but {marked}"), "guessed"),
        ("{'doc': '<function=add><parameter=a>4</parameter></function>'}".into(), "guessed"),
        (format!("{{'doc': 1}} {marked}"), "intact"),
        (format!("<ponder>Fine.</ponder>{marked}"), "intact"),
        (format!("A Vec<String> and <b>this</b>: {marked}<|new_end|>"), "intact"),
        (
            format!("For <ada@example.com>, as 1 < 2 > 0 [1]:\n```json\n{DRAFT}\n```<|im_end|>"),
            "intact",
        ),
    ] {
        assert_eq!(read(&text), [format!(r#"add {status} {{"a":4}}"#)], "{text}");
    }
    let html = r#"{"name":"say","arguments":{"text":"<p>"}}"#;
    assert_eq!(read(html), [r#"say intact {"text":"<p>"}"#]);
}

#[test]
fn a_document_in_an_unknown_tag_is_a_guess() {
    for (text, status) in [
        (r#"<ponder>Maybe {"ok":true}"#, Status::Guessed),
        (r#"{"ok":true} is one way.</ponder>No."#, Status::Guessed),
        (r#"<|muse|>{"ok":true}"#, Status::Guessed),
        (r#"[PLAN]Maybe {"ok":true}[/PLAN] No."#, Status::Guessed),
        (r#"analysisMaybe {"ok":true} no.assistantfinalNo."#, Status::Guessed),
        (r#"<think>It ends in <|end|>. Maybe {"ok":true}"#, Status::Guessed),
        (r#"analysisEasy.assistantfinal{"ok":true}"#, Status::Repaired),
        (r#"[INFO] analysis of it: {"ok":true}"#, Status::Repaired),
        (r#"Here:<data>{"ok":true}</data> Done."#, Status::Repaired),
        (r#"<notes>Easy.</notes> A Vec<u8> is {"ok":true}"#, Status::Repaired),
    ] {
        assert_eq!(json_suture::repair(text).unwrap().status(), status, "{text}");
    }
}

#[test]
fn a_marker_without_a_readable_call_is_an_error() {
    let good = format!("<tool_call>{DRAFT}</tool_call>");
    for bad in [
        "<tool_call><name>add</name><a>4</a></tool_call>",
        "See <tool_call> add a=4</tool_call>",
        "<tool_call>{\"a\":4}</tool_call>",
        "<|tool_call_begin|>add<|new_separator|>a=4",
        "<minimax:tool_call>\n<invoke name=\"ad",
        "<function_call>add a=6</function_call>",
        "<|tool_call_start|>other: a=6<|tool_call_end|>",
    ] {
        assert_eq!(read(bad), ["no_call"], "{bad}");
        assert_eq!(read(&format!("{good}\n{bad}")), [r#"add intact {"a":4}"#, "no_call"], "{bad}");
    }
    assert_eq!(read("<tool_use><name>add</name></tool_use>"), ["no_call"]);
    // The marker shows that this is a call, though the tool is not known.
    let unknown = read("<|tool_call_start|>[other(a=6)]<|tool_call_end|>");
    assert!(matches!(&unknown[..], [call] if call.starts_with("other ")), "{unknown:?}");
    for prose in [
        "Use `<tool_call>` or <function_calls>.",
        "See <function>now</function>.",
        "It is [TRANSACTION]",
    ] {
        assert_eq!(read(prose), [""; 0], "{prose}");
    }
}

#[test]
fn a_marker_in_a_string_of_sloppy_arguments_is_no_sure_call() {
    let text =
        "<tool_call>{'name':'say','arguments':{'text':'<tool_call>now</tool_call>'}}</tool_call>";
    assert_eq!(read(text), [r#"say partial {"text":null}"#, "now guessed {}"]);
    let both =
        "<tool_call>{'name':'add','arguments':{'a':4}}</tool_call><tool_call>now</tool_call>";
    assert_eq!(read(both), [r#"add repaired {"a":4}"#, NOW]);
}

#[test]
fn text_that_tells_of_a_call_does_not_make_a_second() {
    let call =
        json!({"tool_calls": [{"id": "c", "function": {"name": "add", "arguments": "{\"a\":4}"}}]});
    let stream =
        chat_of([json!({"content": format!("Sending {DRAFT}")}), call].into_iter(), "tool_calls");
    assert_eq!(decode(stream), [r#"add guessed {"a":4}"#, r#"add intact {"a":4}"#]);
}

/// Pieces of every family's syntax, split at the spaces.
const PIECES: &str = r#"<tool_call> </tool_call> <|tool_call> <tool_call|> call:mix <|"|> <think> </think> ◁think▷ ◁
    <|channel|> <|start|> <|message|> <|end|> analysis commentary to=functions.mix <function=mix> <parameter=s>
    </parameter> <parameter name="n"> <invoke name='mix'> </invoke> <arg_key>s</arg_key> <arg_value> </arg_value>
    <｜tool▁call▁begin｜> <｜tool▁sep｜> [TOOL_CALLS] [ARGS] <x> </x> <|x|> mix :0 { } [ ] ( ) < > ' " : , \ é 12 s
    {"name":"mix","arguments": {"s":"a"} ```json
    <|open|> <|close|> <|sep|> call argument key="s" <escape> <start_function_call> assistant final ` mix("#;

pub(super) fn mix() -> impl proptest::strategy::Strategy<Value = String> {
    let picks = proptest::collection::vec((proptest::num::usize::ANY, 0..8_usize), 0..24);
    proptest::strategy::Strategy::prop_map(picks, |picks| {
        let pieces: Vec<_> = PIECES.split_whitespace().collect();
        let gap = |kind: usize| *[" ", "\n"].get(kind).unwrap_or(&"");
        picks.iter().flat_map(|(at, kind)| [pieces[at % pieces.len()], gap(*kind)]).collect()
    })
}

proptest::proptest! {
    #[test]
    fn any_mix_of_markers_is_read_alike_in_any_chunks(text in mix()) {
        let mut parser = json_suture::Parser::new();
        let fed = text.as_bytes().chunks(1).try_for_each(|byte| parser.feed(byte));
        assert_eq!(fed.and_then(|()| parser.finish()), json_suture::repair(&text), "{text}");
        let in_pieces = run(Decoder::with_options(tools()), content(&text, "stop").as_bytes(), usize::MAX);
        assert_eq!(in_pieces.iter().filter_map(summary).collect::<Vec<_>>(), read(&text), "{text}");
    }
}
