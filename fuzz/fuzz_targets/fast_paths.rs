//! The library gives the same reports and events with its fast paths as on the nom grammar alone.
#![no_main]

mod pace;

use libfuzzer_sys::{Corpus, fuzz_target};

/// Under it the schema tables and the tracker both have something to complete.
const SCHEMA: &str = r#"{"type": "object", "required": ["a"], "additionalProperties": false,
    "properties": {"a": {"enum": ["one", "two"]}, "b": {"type": "array", "items": {"type": "boolean"}}}}"#;

/// All that a caller of one build sees of `text`, whole and in chunks of `size`.
macro_rules! seen_by {
    ($build:ident, $text:expr, $size:expr, $guided:expr) => {{
        use $build::stream::{Event, Events};
        use $build::{Options, Parser, Schema};

        let mut options = Options::new();
        if $guided {
            options = options.schema(Schema::parse(SCHEMA).unwrap());
        }
        let mut parser = Parser::with_options(options.clone());
        let fed = $text.chunks($size).try_for_each(|chunk| parser.feed(chunk));
        let reports = [options.repair($text), fed.and_then(|()| parser.finish())]
            .map(|result| result.map_or_else(|error| error.report(), |value| value.report()));

        // A string may come in other pieces.
        let (mut events, mut seen) = (Events::new(), String::new());
        let mut on = |path: &_, event: Event<'_>| match event {
            Event::Text(piece) => seen.push_str(piece),
            _ => seen.push_str(&format!("\n{path:?} {event:?}\n")),
        };
        let fed = $text.chunks($size).try_for_each(|chunk| events.feed(chunk, &mut on));
        let status = format!("{:?}", fed.and_then(|()| events.finish(&mut on)));
        (reports, seen, status)
    }};
}

fn compare(data: &[u8]) {
    let (size, guided) = (1 + data.len() % 11, data.len().is_multiple_of(3));
    // The bitmask pass starts only on a long text.
    let long = [b"[", &b"0,".repeat(250)[..], data, &b",0".repeat(900), b"]"].concat();
    let text = if data.len() % 16 == 5 { &long } else { data };
    assert_eq!(
        seen_by!(json_suture, text, size, guided),
        seen_by!(json_suture_plain, text, size, guided),
        "{}",
        text.escape_ascii()
    );
}

fuzz_target!(|data: &[u8]| -> Corpus { pace::run(compare, 600, data) });
