//! Streams captured from a real server.

use super::*;

#[test]
fn captures_decode_whole_and_cut_at_every_byte() {
    use Format::*;
    let users = "Here's a JSON array of three users:\n\n```json\n[\n  {\n    \"name\": \"John Doe\",\n    \"age\": 30,\n    \"email\": \"\"\n  },\n  {\n    \"name\": \"";
    let captures = [
        ("01-chat-tool-complete.sse", OpenAiChat, "tool_calls", WHOLE),
        ("02-chat-tool-cut-in-key.sse", OpenAiChat, "length", IN_KEY),
        ("03-chat-tool-whole-but-length.sse", OpenAiChat, "length", WHOLE),
        ("04-chat-tool-cut-in-name.sse", OpenAiChat, "length", ""),
        ("05-chat-content-json-cut.sse", OpenAiChat, "length", users),
        ("06-chat-tool-cut-in-value.sse", OpenAiChat, "length", r#"{"city": "San"#),
        ("07-messages-tool-complete.sse", Anthropic, "tool_use", WHOLE),
        ("08-messages-tool-cut.sse", Anthropic, "max_tokens", IN_KEY),
        ("09-responses-tool-complete.sse", OpenAiResponses, "completed", WHOLE),
        ("10-responses-tool-cut.sse", OpenAiResponses, "completed", IN_KEY),
        ("11-chat-nonstream-tool-cut.response.json", OpenAiChat, "length", IN_KEY),
    ];
    let check = |(name, format, reason, text): (&str, Format, &str, &str)| {
        let (options, bytes) = capture(name);
        let (mut decoder, mut earlier, mut longest) =
            (Decoder::with_options(options.clone()), Vec::new(), 0);
        for cut in 1..=bytes.len() {
            decoder.feed(&bytes[cut - 1..cut]);
            earlier.extend(decoder.drain());
            let updates = [earlier.clone(), run(decoder.clone(), b"", 1)].concat();
            let [result, Update::End(end)] = &updates[..] else {
                panic!("{name} at {cut}: {updates:?}")
            };
            if let Some(call) = calls(&updates).next() {
                assert!(text.starts_with(&call.text), "{name} at {cut}: {call:?}");
                // No byte that has arrived is held back, or lost again.
                assert!(call.text.len() >= longest, "{name} at {cut}");
                assert!(call.text.len() <= longest + 1 || longest == 0, "{name} at {cut}");
                let grew = call.text.len() > longest;
                longest = call.text.len();
                if grew || cut == bytes.len() {
                    assert_eq!(
                        call.recovery.as_ref().ok(),
                        options.repair(&call.text).as_ref().ok()
                    );
                }
                assert!(call.head.name.as_deref().is_none_or(|name| name == "get_weather"));
                assert!(call.stop_reason.as_deref().is_none_or(|given| given == reason));
            } else {
                assert!(matches!(result, Update::Error(_)) && longest == 0, "{name} at {cut}");
            }
            if cut == bytes.len() {
                assert_eq!(
                    (end.format, end.stop_reason.as_deref(), longest),
                    (Some(format), Some(reason), text.len())
                );
                assert_eq!(
                    updates,
                    run(Decoder::with_options(options.clone()).format(format), &bytes, usize::MAX)
                );
            }
        }
    };
    captures.into_iter().for_each(check);
}
