//! Replies that stop before any call, and plain JSON that has a reply's keys.

use super::*;
use json_suture::stream::Cause;

/// The format that `input` is said to have, and its calls and errors.
fn read(input: &str) -> (Option<Format>, Vec<String>) {
    let updates = run(Decoder::new(), input.as_bytes(), 1);
    let Some(Update::End(end)) = updates.last() else { panic!("{updates:?}") };
    (end.format, updates.iter().filter_map(summary).collect())
}

fn first_events() -> [(Format, Value); 8] {
    let message = json!({"role": "assistant", "content": "Hi"});
    [
        (Format::OpenAiChat, json!({"choices": [{"index": 0, "delta": {"role": "assistant"}}]})),
        (Format::OpenAiChat, json!({"choices": [], "prompt_filter_results": []})),
        (Format::OpenAiResponses, json!({"type": "response.created", "response": {}})),
        (Format::Anthropic, json!({"type": "message_start", "message": {"content": []}})),
        (Format::Gemini, json!({"candidates": [{"content": {"parts": [{"text": "Hi"}]}}]})),
        (Format::Ollama, json!({"model": "m", "message": message, "done": false})),
        (Format::Bedrock, json!({"messageStart": {"role": "assistant"}})),
        (Format::Cohere, json!({"type": "message-start", "delta": {"message": {}}})),
    ]
}

fn plain_values() -> [Value; 9] {
    [
        json!({"choices": ["a"]}),
        json!({"choices": []}),
        json!({"model": "Civic", "choices": [{"index": 0, "text": "red"}]}),
        json!({"candidates": [{"name": "Ada", "content": "a letter"}]}),
        json!({"status": "ok", "output": ["line"]}),
        json!({"status": "draft", "steps": [{"type": "build"}]}),
        json!({"message": "hi", "done": true}),
        json!({"model": "m", "response": "yes"}),
        json!({"type": "ai"}),
    ]
}

#[test]
fn a_stream_that_stops_before_any_call_has_its_format_and_fails() {
    for (format, event) in first_events() {
        for input in [
            event.to_string(),
            format!("{event}\n{{\"id"),
            format!("data: {event}\n\n"),
            format!("\u{feff}data: {event}\r\n\r\ndata: {{\"id"),
        ] {
            assert_eq!(read(&input), (Some(format), vec!["no_call".into()]), "{input}");
        }
    }
}

#[test]
fn a_call_that_the_provider_ran_does_not_hide_an_early_end() {
    let block = json!({"type": "server_tool_use", "id": "s", "name": "find", "input": {"q": 1}});
    let start = json!({"type": "content_block_start", "index": 0, "content_block": block});
    let found = |reason: Option<&str>| {
        let end = json!({"type": "content_block_stop", "index": 0});
        let stop =
            reason.map(|word| json!({"type": "message_delta", "delta": {"stop_reason": word}}));
        read(&sse([start.clone(), end].into_iter().chain(stop))).1
    };
    for reason in [None, Some("max_tokens")] {
        assert_eq!(found(reason)[1..], ["no_call"], "{reason:?}");
    }
    for reason in ["end_turn", "pause_turn"] {
        assert_eq!(found(Some(reason)), [r#"find intact {"q":1}"#]);
    }
}

#[test]
fn plain_json_with_a_replys_keys_has_no_format() {
    for text in plain_values().map(|value| value.to_string()) {
        assert_eq!(read(&text), (None, vec!["unknown_format".into()]), "{text}");
        for cut in (1..text.len()).map(|len| &text[..len]) {
            assert_eq!(read(cut), (None, vec!["no_call".into()]), "{cut}");
        }
    }
}

#[test]
fn a_stream_that_was_saved_as_utf16_is_refused_as_that() {
    let text = format!("\u{feff}{}", said("Hi"));
    let bytes = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let updates = run(Decoder::new(), &bytes, 5);
    let [Update::Error(failure), Update::End(_)] = &updates[..] else { panic!("{updates:?}") };
    assert!(failure.message.starts_with("the input is UTF-16"), "{failure}");
}

#[test]
fn a_field_or_a_call_shows_that_json_is_an_event() {
    assert_eq!(read("data: {\"choices\":[]}\n\n").0, Some(Format::OpenAiChat));
    let call = r#"{"message":{"tool_calls":[{"function":{"name":"now"}}]},"done":true}"#;
    assert_eq!(read(call), (Some(Format::Ollama), vec!["now intact {}".into()]));
}

#[test]
fn json_among_words_is_doubted_if_the_reply_stops_early() {
    let cause = |text: &str, reason: Option<&str>| {
        let event = json!({"choices": [{"delta": {"content": text}, "finish_reason": reason}]});
        let updates = run(Decoder::new(), sse([event]).as_bytes(), 9);
        calls(&updates).next().unwrap().cause
    };
    let remark = "The last call had:\n{\"a\":1}\nSo now I will";
    assert_eq!(cause(remark, None), Some(Cause::Dropped));
    assert_eq!(cause(remark, Some("length")), Some(Cause::TokenLimit));
    assert_eq!(cause(remark, Some("stop")), None);
    assert_eq!(cause(r#"{"a":1}"#, Some("length")), None);
}

#[cfg(feature = "check")]
#[test]
fn an_event_is_never_run_as_a_call() {
    use json_suture::check::Checker;
    use json_suture::recover::{Decision, Recoverer, Request};

    let runs = |options: Options, text: &str| {
        let recoverer = Recoverer::new(Checker::with_options(options).unwrap());
        recoverer.decide(Request::new(text)).decision() == Decision::Execute
    };
    for (_, event) in first_events() {
        assert!(!runs(Options::new(), &event.to_string()), "{event}");
        assert!(!runs(Options::new(), &format!("data: {event}\n\n")), "{event}");
    }
    assert!(!runs(Options::new(), "event: ping\ndata: {\"type\":\"ping\"}\n\n"));
    for value in plain_values() {
        assert!(runs(Options::new(), &value.to_string()), "{value}");
    }
    let takes_events = Schema::parse(r#"{"properties":{"messageStart":{}}}"#).unwrap();
    assert!(runs(Options::new().schema(takes_events), r#"{"messageStart":{}}"#));
}
