//! The library gives the same reports and events with its fast paths as on the nom grammar alone.
#![no_main]

mod pace;

use libfuzzer_sys::{Corpus, fuzz_target};
use std::fmt::Write;
use std::sync::LazyLock;

/// Under it the schema tables and the tracker both have something to complete.
const SCHEMA: &str = r#"{"type": "object", "required": ["a"], "additionalProperties": false,
    "properties": {"a": {"enum": ["one", "two"]}, "b": {"type": "array", "items": {"type": "boolean"}}}}"#;

/// What a caller of one build sees of `text`: the report of all of it, the report of its chunks of
/// `size`, or their events. As in the other targets, one input gets one `part`.
macro_rules! seen_by {
    ($build:ident, $text:expr, $size:expr, $guided:expr, $part:expr) => {{
        use $build::stream::{Event, Events};
        use $build::{Error, Options, Parser, Recovery, Schema};

        static GUIDED: LazyLock<Options> =
            LazyLock::new(|| Options::new().schema(Schema::parse(SCHEMA).unwrap()));
        let options = if $guided { GUIDED.clone() } else { Options::new() };
        let report = |result: Result<Recovery, Error>| {
            result.map_or_else(|error| error.report(), |value| value.report())
        };
        match $part {
            0 | 1 => report(options.repair($text)),
            2 | 3 => {
                let mut parser = Parser::with_options(options);
                let fed = $text.chunks($size).try_for_each(|chunk| parser.feed(chunk));
                report(fed.and_then(|()| parser.finish()))
            }
            _ => {
                // A string may come in other pieces.
                let (mut events, mut seen) = (Events::new(), String::new());
                let mut on = |path: &_, event: Event<'_>| match event {
                    Event::Text(piece) => seen.push_str(piece),
                    _ => writeln!(seen, "\n{path:?} {event:?}").unwrap(),
                };
                let fed = $text.chunks($size).try_for_each(|chunk| events.feed(chunk, &mut on));
                let status = fed.and_then(|()| events.finish(&mut on));
                format!("{seen}{status:?}")
            }
        }
    }};
}

fn compare(data: &[u8]) {
    let (size, guided, part) = (1 + data.len() % 11, data.len().is_multiple_of(3), data.len() % 5);
    // The bitmask pass starts only on a long text that comes in one piece.
    let long = (part < 2 && data.len().is_multiple_of(4)).then(|| {
        let plain = |len| format!("\"{}\"", "x".repeat(len));
        let start = format!("[{},{},", plain(400), plain(1650 + data.len() * 37 % 256));
        [start.as_bytes(), data, b",0,", plain(600).as_bytes(), b"]"].concat()
    });
    let text = long.as_deref().unwrap_or(data);
    assert_eq!(
        seen_by!(json_suture, text, size, guided, part),
        seen_by!(json_suture_plain, text, size, guided, part),
        "{}",
        text.escape_ascii()
    );
}

fuzz_target!(|data: &[u8]| -> Corpus { pace::run(compare, 60, data) });
