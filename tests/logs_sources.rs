//! What happens to a log on its way to us: Docker's output, exports, old line endings, bad checksums.

#![cfg(feature = "logs")]

use std::io::{self, Cursor, Read};

use json_suture::logs::{Carry, Entry, Format, LogError, LogOptions, RecordStatus, RejectReason};
use serde_json::{Value, json};

/// Gives `.1` bytes at a time.
struct Slowly<'a>(&'a [u8], u64);

impl Read for Slowly<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(self.1).read(buffer)
    }
}

/// The entries, which are the same however the log is read, and account for all of it.
#[track_caller]
fn entries(options: &LogOptions, log: impl AsRef<[u8]>) -> Vec<Entry> {
    let log = log.as_ref();
    let entries: Vec<_> = options.records(log).map(Result::unwrap).collect();
    let step = 1 + log.len() as u64 / 2000;
    assert!(options.records(Slowly(log, step)).map(Result::unwrap).eq(entries.iter().cloned()));
    let mut output = Vec::new();
    let bytes = options.clone().threads(3).run(log, &mut output).unwrap().bytes;
    assert_eq!(bytes.intact + bytes.mended + bytes.skipped + bytes.framing, bytes.input);
    let lines: String = records(&entries).iter().map(|(json, _)| format!("{json}\n")).collect();
    assert!(lines.as_bytes() == output);
    entries
}

fn records(entries: &[Entry]) -> Vec<(&str, RecordStatus)> {
    let records = entries.iter().filter_map(|entry| match entry {
        Entry::Record(record) => Some((&*record.json, record.status)),
        _ => None,
    });
    records.collect()
}

/// The records without marks, with bars between them.
#[track_caller]
fn unmarked(options: &LogOptions, log: impl AsRef<[u8]>) -> String {
    let entries = entries(&options.clone().mark(false), log);
    Vec::from_iter(records(&entries).iter().map(|(json, _)| *json)).join(" | ")
}

const STAMP: &str = "2026-03-04T10:11:12.123456789Z ";

/// `line` as Docker prints it, with `prefix` before each piece.
fn stamped(line: &str, prefix: impl Fn(usize) -> String) -> String {
    let pieces = line.as_bytes().chunks(16_384).enumerate();
    pieces.map(|(at, piece)| prefix(at) + &String::from_utf8_lossy(piece)).collect::<String>()
        + "\n"
}

#[test]
fn dockers_timestamps_are_taken_out_of_a_long_line() {
    let same = |_| STAMP.to_owned();
    let later = |at| STAMP.replace("789Z", &format!("{at:03}Z"));
    let details = |_| format!("{STAMP}env=prod,tier=web ");
    let prefixes: [&dyn Fn(usize) -> String; 3] = [&same, &later, &details];
    // The second piece starts in the string, in a key, in a number, and at the last brace.
    for len in (16_355..16_380).chain([50_000]) {
        let line = format!(r#"{{"s":"{}","key":12345,"t":true}}"#, "x".repeat(len));
        for (prefix, compose) in prefixes.iter().zip(["", "web-1  | ", ""]) {
            let log = compose.to_owned() + &stamped(&line, prefix);
            assert!(unmarked(&LogOptions::new(), log) == line, "{len}");
        }
    }
    let mark = |text: String| {
        let log = stamped(&json!({"s": text}).to_string(), same);
        let entries = entries(&LogOptions::new(), log);
        let record: Value = records(&entries)[0].0.parse().unwrap();
        (
            record["s"] == text,
            record["_suture"]["status"].clone(),
            record["_suture"]["repairs"].clone(),
        )
    };
    // A timestamp anywhere else is the program's own.
    assert_eq!(mark(STAMP.repeat(1000)), (true, json!("repaired"), json!(["timestamp"])));
    assert_eq!(
        mark("€".repeat(12_000)),
        (false, json!("guessed"), json!(["timestamp", "split_character"]))
    );
    let whole = format!(r#"{{"s":"{}{STAMP}"}}"#, "x".repeat(16_378));
    assert!(unmarked(&LogOptions::new(), &whole) == whole);
}

fn frame(stream: u8, text: &str) -> Vec<u8> {
    [&[stream, 0, 0, 0], &(text.len() as u32).to_be_bytes(), text.as_bytes()].concat()
}

#[test]
fn no_byte_of_a_frames_header_is_text() {
    let lines: Vec<_> = (0..600)
        .chain([0x7b22 - 9, 0x8105 - 9])
        .map(|len| format!(r#"{{"m":"{}"}}"#, "z".repeat(len)))
        .collect();
    let frames: Vec<_> = lines.iter().map(|line| frame(1, &format!("{line}\n"))).collect();
    let entries = entries(&LogOptions::new(), frames.concat());
    assert!(
        records(&entries).into_iter().eq(lines.iter().map(|line| (&**line, RecordStatus::Intact)))
    );
    assert_eq!(entries.len(), lines.len());
    let after_text = [b"HTTP/1.1 200 OK\r\n\r\n", &*frames[..200].concat()].concat();
    assert!(unmarked(&LogOptions::new(), after_text) == lines[..200].join(" | "));
    for (frame, line) in frames.iter().zip(&lines) {
        let first = LogOptions::new().records(&**frame).next().unwrap().unwrap();
        assert_eq!(records(&[first]), [(&**line, RecordStatus::Intact)]);
    }
    let rest =
        LogOptions::new().records_from(Cursor::new(frames[..3].concat()), frames[0].len() as u64);
    assert_eq!(records(&rest.unwrap().map(Result::unwrap).collect::<Vec<_>>()).len(), 2);
    let range = LogOptions::new().records_range(Cursor::new(&frames[0]), 0..4);
    assert!(matches!(range, Err(LogError::Unsplittable { .. })));
}

#[test]
fn frames_are_joined_for_each_stream_but_not_across_a_cut() {
    let (head, tail, other) =
        (frame(1, r#"{"pay":1"#), frame(1, "0}\n{\"b\":2}\n"), frame(2, "{\"e\":1}\n"));
    for (log, expected) in [
        ([&*head, &other, &tail].concat(), r#"{"e":1} | {"pay":10} | {"b":2}"#),
        ([&head[..14], &tail].concat(), r#"{"pay":null} | {"b":2}"#),
        ([&*head, &tail[..3], &tail].concat(), r#"{"pay":null} | {"b":2}"#),
        (
            [&*other, b"{\"plain\":1}\n", &other, &head[..7]].concat(),
            r#"{"e":1} | {"plain":1} | {"e":1}"#,
        ),
    ] {
        assert_eq!(unmarked(&LogOptions::new(), log), expected);
    }
    let headless = [&other[5..], &other].concat();
    assert!(
        unmarked(&LogOptions::new().format(Format::DockerStream), headless)
            .ends_with(r#" | {"e":1}"#)
    );

    let line = format!(r#"{{"s":"{}"}}"#, "x".repeat(20_000));
    let text = stamped(&line, |_| STAMP.into());
    let (first, second) = text.split_at(STAMP.len() + 16_384);
    assert!(unmarked(&LogOptions::new(), [frame(1, first), frame(1, second)].concat()) == line);
}

#[test]
fn the_array_at_a_pointer() {
    for (path, document, expected) in [
        (
            "/log/entries",
            r#"{"entries":[0],"x":{"log":{"entries":[0]}},"log":{"a":"\"entries\":[","entries":[1,{"b":[2]}],"z":[0]}}"#,
            r#"1 | {"b":[2]}"#,
        ),
        ("/a~1b/1/~0", r#"{"a\/b":[{"~":[0]},{"\u007e":["x"]},{"~":[0]}]}"#, r#""x""#),
        (
            "/Records",
            "{\"Records\":[1]}\n{\"k\":\"Records\",\"n\":[0]}\n{\"Records\":[2,3]}\n",
            "1 | 2 | 3",
        ),
        (
            "traceEvents",
            "\u{feff}{\"traceEvents\":[\n{\"a\":\"x\n{\"b\":2}\n],\n\"meta\":[{\"c\":3}]}",
            r#"{"a":"x"} | {"b":2}"#,
        ),
        ("/a", r#"{"a":[1,23"#, "1"),
        ("/a", r#"{"a":[]}"#, ""),
        ("", "[[1],2]", "[1] | 2"),
    ] {
        assert_eq!(unmarked(&LogOptions::new().at(path), document), expected, "{document}");
    }
    for document in ["", r#"{"a":{"b":[1]}}"#, r#"{"ab":[1]}"#, r#"{"a":"[1]"}"#, r#"{"b":[1],"a"#]
    {
        let options = LogOptions::new().at("/a");
        let error = options.run(document.as_bytes(), io::sink()).unwrap_err();
        assert!(error.to_string().contains(r#"no array at "/a""#), "{error}");
        assert_eq!(options.records(document.as_bytes()).filter(Result::is_err).count(), 1);
    }
}

#[test]
fn an_export_that_is_cut_anywhere_gives_its_whole_elements_and_accounts_for_the_rest() {
    let elements = [json!({"url": "a]\"", "h": [{"k": 1}]}), json!({"n": 12}), json!({"n": 3})];
    let har =
        json!({"log": {"creator": {"entries": [0]}, "entries": elements, "pages": [{"id": 1}]}});
    for text in [har.to_string(), format!("{har:#}")] {
        let mut whole = 0;
        for cut in text.rfind("entries").unwrap() + 11..=text.len() {
            let entries = entries(&LogOptions::new().at("/log/entries"), &text[..cut]);
            let records = records(&entries);
            let intact = records.iter().take_while(|(_, status)| *status == RecordStatus::Intact);
            let values: Vec<Value> = intact.map(|(json, _)| json.parse().unwrap()).collect();
            assert!(elements.starts_with(&values) && values.len() >= whole, "{cut}");
            whole = values.len();
            assert!(records[whole..].iter().all(|(_, status)| *status == RecordStatus::Partial));
        }
        assert_eq!(whole, 3);
    }
    let document = format!(r#"{{"blob":"{}","a":[1]}}"#, "x".repeat(3 << 20));
    let mut outside = Vec::new();
    for entry in entries(&LogOptions::new().at("/a").max_record_size(100), &document) {
        if let Entry::Reject(reject) = entry {
            assert!(reject.reason == RejectReason::Outside && reject.bytes.len() <= 1 << 20);
            outside.extend(reject.bytes);
        }
    }
    assert!(outside == document.replace("[1]", "").as_bytes());
}

#[test]
fn a_lone_carriage_return_ends_a_line_unless_a_record_goes_on_past_it() {
    let lines = [
        r#"{"a":"#,
        r#"{"b":2}"#,
        r#"{"c":"cu"#,
        "plain text",
        r#"INFO {"d":[1"#,
        r#"{"e":["#,
        r#"{"f":6}"#,
        "[7]",
        "",
        r#"web | {"g":8}"#,
    ];
    for options in [LogOptions::new(), LogOptions::new().keep_text(true)] {
        for (first, second) in lines.iter().flat_map(|first| lines.map(|second| (first, second))) {
            // With enough around them, the lines go through the bitmask pass.
            let log = |end| "{\"n\":1}\n".repeat(40) + &[first, second].join(end) + "\n";
            let [by_return, by_newline] = ["\r", "\n"].map(|end| entries(&options, log(end)));
            assert_eq!(records(&by_return), records(&by_newline), "{first} {second}");
        }
    }
    for (log, expected) in [
        ("{\"a\":\r1,\r\"b\":[\r{}\r]}", "{\"a\":\r1,\r\"b\":[\r{}\r]}"),
        ("[INFO] {\"a\":\r1}", "{\"a\":\r1}"),
        ("{\"a\":\"10%\r20%\"}", r#"{"a":"10%\r20%"}"#),
        ("{'a':1,\r'b':2}", r#"{"a":1,"b":2}"#),
    ] {
        assert_eq!(unmarked(&LogOptions::new(), log), expected);
    }
    let log: String = (0..300).map(|n| format!("10:00:01 INFO {{\"n\":{n}}}\r")).collect();
    let entries = entries(&LogOptions::new().max_record_size(200), log);
    assert_eq!(records(&entries).len(), 300);
}

#[cfg(all(feature = "gzip", feature = "zstd"))]
#[test]
fn no_record_that_failed_its_checksum_is_intact() {
    use std::io::Write;
    let gzip = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
        encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
    };
    let zstd = |text: &str| {
        let mut encoder = zstd::Encoder::new(Vec::new(), -50).unwrap();
        encoder.include_checksum(true).unwrap();
        encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
    };
    for compress in [&gzip as &dyn Fn(&str) -> Vec<u8>, &zstd] {
        let good = compress(&"{\"n\":1}\n".repeat(50));
        let mut bad = compress(&("{\"cents\":1250}\n".to_owned() + &"{\"n\":2}\n".repeat(99)));
        let at = bad.windows(4).position(|bytes| bytes == b"1250").unwrap();
        bad[at] = b'9';
        let entries = entries(&LogOptions::new(), [&*good, &bad, &good].concat());
        let records = records(&entries);
        let statuses =
            [(50, RecordStatus::Intact), (100, RecordStatus::Guessed), (50, RecordStatus::Intact)];
        let statuses = statuses.into_iter().flat_map(|(count, status)| vec![status; count]);
        assert!(records.iter().map(|(_, status)| *status).eq(statuses), "{records:?}");
        assert!(records[50].0.contains("9250") && records[50].0.contains(r#"["checksum"]"#));
    }
}

/// A part of a log that is not its last.
struct Part<'a>(&'a [u8]);

impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.is_empty() { Err(io::ErrorKind::WouldBlock.into()) } else { self.0.read(buffer) }
    }
}

#[test]
fn parts_that_start_from_the_carry_of_those_before_add_up_to_the_whole() {
    let cri = |rest| format!("2026-03-01T10:00:00Z {rest}");
    let kinds =
        ["{\"a\":[", "{\"b\":1},", "{\"b\":2}", "]}", "\"c\":1,", "up", "\0", ""].map(String::from);
    let pieces =
        ["stdout P {\"s\":\"", "stdout P x", "stdout F \"}", "stderr P {\"e\":", "stderr F 1}"]
            .map(cri);
    let kinds: Vec<_> = kinds.iter().chain(&pieces).collect();
    let mut state = 1_u64;
    let mut below = |bound: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    for round in 0..600 {
        let options = LogOptions::new().max_record_size([1 << 20, 90][round % 2]);
        let among = [4, kinds.len()][below(2)];
        let line = |at| format!("{}\n", if at == 0 { "up" } else { kinds[below(among)] });
        let lines: Vec<_> = (0..30).map(line).collect();
        let (mut carry, mut got) = (Carry::start(0), Vec::new());
        for part in lines[..29].chunks(1 + below(7)) {
            let text = part.concat();
            got.extend(options.records_after(&carry, Part(text.as_bytes())).map_while(Result::ok));
            let mut own = Carry::default();
            part.chunks(3).for_each(|lines| {
                own.append(Carry::of(lines.concat().as_bytes(), &options), &options)
            });
            carry.append(
                serde_json::from_str(&serde_json::to_string(&own).unwrap()).unwrap(),
                &options,
            );
        }
        got.extend(options.records_after(&carry, lines[29].as_bytes()).map(Result::unwrap));
        let whole = options.records_from(Cursor::new(lines.concat()), 0).unwrap();
        assert_eq!(got, whole.map(Result::unwrap).collect::<Vec<_>>(), "{lines:?}");
    }
}
