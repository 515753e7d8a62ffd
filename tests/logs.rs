//! The log reader: each kind of damage and each format, by example.

#![cfg(feature = "logs")]

use std::io::Cursor;

use json_suture::logs::{Entry, Format, LogError, LogOptions, RejectReason};
use json_suture::{Cut, Options, Schema};
use serde_json::{Value, json};

fn run(options: &LogOptions, log: impl AsRef<[u8]>) -> Vec<String> {
    let mut output = Vec::new();
    let bytes = options.run(log.as_ref(), &mut output).unwrap().bytes;
    assert_eq!(bytes.intact + bytes.mended + bytes.skipped + bytes.framing, bytes.input);
    String::from_utf8(output).unwrap().split_terminator('\n').map(str::to_owned).collect()
}

fn values(options: &LogOptions, log: impl AsRef<[u8]>) -> Vec<Value> {
    run(options, log).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn unmarked() -> LogOptions {
    LogOptions::new().mark(false)
}

/// Each log gives the records that stand between the bars.
#[track_caller]
fn assert_cases(options: &LogOptions, cases: &[(&str, &str)]) {
    for (log, expected) in cases {
        assert_eq!(run(options, log).join(" | "), *expected, "{log}");
    }
}

fn rejects(options: &LogOptions, log: impl AsRef<[u8]>) -> Vec<(u64, usize, RejectReason)> {
    let reject = |entry| match entry {
        Ok(Entry::Reject(reject)) => Some((reject.offset, reject.bytes.len(), reject.reason)),
        _ => None,
    };
    options.records(log.as_ref()).filter_map(reject).collect()
}

#[test]
fn a_repair_never_breaks_a_record_into_lines() {
    let record = r#"{"a":"x","b":2}"#;
    assert_cases(&unmarked(), &[(r#"{"a":"x,\n"b":2}"#, record), (r#"{"a":"x,\r"b":2}"#, record)]);
}

#[test]
fn logs_modelled_on_bug_reports() {
    for line in include_str!("../corpus/reports.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        if case["mode"] != "log" {
            continue;
        }
        let got = values(
            &LogOptions::with_options(Options::new().cut(Cut::Null)).mark(false),
            case["input"].as_str().unwrap(),
        );
        if case["id"] == "log-torn-after-colon-then-append" {
            // A prefix of valid JSON is a cut and nothing else.
            assert_eq!(got[1..], [json!({"t": 11, "used": {"t": 12, "used": 6}})]);
        } else {
            assert_eq!(Value::from(got), case["expect"], "{}", case["id"]);
        }
    }
}

#[test]
fn a_record_torn_at_any_byte_gives_way_to_the_next() {
    let first = r#"{"a":"x\"\u00e9é{😀","n":-1.5e3,"l":[true,{"k":null}], "o" : {"p":"q"}}"#;
    for second in [r#"{"id":2}"#, r#"{ "id": {"x": [1]}, "s": "{\"" }"#, r#"{"7":1}"#] {
        for cut in 1..first.len() {
            let torn = &first.as_bytes()[..cut];
            let line = [torn, second.as_bytes()].concat();
            let alone = run(&LogOptions::new(), torn);
            let got = run(&LogOptions::new(), &line);
            if Options::new().strict(true).repair(&line).is_ok() {
                assert!(got.len() == 1 && got[0].contains("partial"), "{got:?}");
            } else {
                assert_eq!(got, [&alone[0], second], "{}", line.escape_ascii());
            }
        }
    }
}

#[test]
fn torn_and_sloppy_lines_are_told_apart() {
    assert_cases(
        &unmarked(),
        &[
            (r#"{"a":"one{"b":"two{"c":3}"#, r#"{"a":"one"} | {"b":"two"} | {"c":3}"#),
            (r#"{"a":"one{"b{"c":3}"#, r#"{"a":"one"} | {} | {"c":3}"#),
            (r#"{"a":"one{"b":2}{"c":3}"#, r#"{"a":"one"} | {"b":2} | {"c":3}"#),
            (r#"{"a":1,10:00:01 app: {"b":2}"#, r#"{"a":1} | {"b":2}"#),
            (r#"{'a':1}{"b":2}"#, r#"{"a":1} | {"b":2}"#),
            (r#"[1,"x{"b":2}"#, r#"[1,"x"] | {"b":2}"#),
            (r#"{"m":"got {"x":1} back","k":1}"#, r#"{"m":"got {\"x\":1} back","k":1}"#),
            (r#"{"a":1 "b":{"c":1}}"#, r#"{"a":1 ,"b":{"c":1}}"#),
            (r#"{a:1,b:{"c":1}"#, r#"{"a":1,"b":{"c":1}}"#),
            ("{\"a\":1}\r{\"b\":\"x\r{\"c\":3}\r", r#"{"a":1} | {"b":"x"} | {"c":3}"#),
            ("{\"a\":\"x\0\0y\"}\0{\"b\":2}", r#"{"a":"x"} | {"b":2}"#),
        ],
    );
}

#[test]
fn no_tail_of_a_record_is_passed_off_as_one() {
    let record = r#"{"a":"x {y}","o":{"p":{"q":1}},"l":[{"k":1},{"k":2}],"e":{},"z":{"w":[1]}}"#;
    for start in 1..record.len() {
        let mut got = run(&LogOptions::new(), format!("{}\n", &record[start..]));
        // From one of its own braces on, it may as well be a record with junk after it.
        got.retain(|line| !(record[start..].starts_with('{') && line.contains(r#""guessed""#)));
        assert_eq!(got, [""; 0], "{}", &record[start..]);
        let got = run(&LogOptions::new(), format!("{}{{\"id\":2}}\n", &record[start..]));
        assert_eq!(got.last().unwrap(), r#"{"id":2}"#, "{}", &record[start..]);
    }
}

#[test]
fn prose_with_brackets_is_no_record() {
    let prose = [
        "[pid 77]",
        "worker [1,2] up",
        "[2026-03-01 10:00:00] up",
        "[1] 4242",
        "[",
        "[INFO]",
        "123",
        "\"quoted\"",
        "func main() {",
        "Point{x=1, y=2}",
        "user said {name: bob} ok",
        "{{template}}",
        "{main}",
        "got {} back",
        r#"INFO [{"a":1},{"b":2}]"#,
        "['main'] started",
        "[12,345 ms]",
    ];
    for line in prose {
        assert_eq!(run(&LogOptions::new(), line), [""; 0]);
        assert_eq!(values(&unmarked().keep_text(true), line), [json!({"text": line})]);
    }
    assert_cases(&unmarked(), &[("[1,2]", "[1,2]"), ("[1,2,]", "[1,2]"), ("['a']", r#"["a"]"#)]);
}

#[test]
fn markers_are_not_data() {
    let markers = [
        "[Truncated...]",
        "...",
        "…",
        "...[truncated 81 bytes]",
        " (truncated)",
        "...TRUNCATED",
        "…(5 more bytes)",
    ];
    for marker in markers {
        for (cut, value) in
            [(r#"{"a":"tex"#, json!("tex")), (r#"{"a":12"#, json!(null)), (r#"{"a":"#, json!(null))]
        {
            let got = values(&LogOptions::new(), format!("{cut}{marker}\n{{\"b\":2}}"));
            assert_eq!((&got[0]["a"], &got[0]["_suture"]["marker"]), (&value, &json!(marker)));
            assert_eq!(got[1], json!({"b": 2}));
        }
    }
    assert_cases(&unmarked(), &[(r#"{"a":"was truncated"#, r#"{"a":"was truncated"}"#)]);
}

#[test]
fn marks_say_what_happened_and_overwrite_nothing() {
    assert_cases(
        &LogOptions::new(),
        &[
            (
                "{}\nweb_1 | {\"a\":{\"b\":\"x",
                r#"{} | {"a":{"b":"x"},"_suture":{"version":1,"status":"partial","offset":3,"unknown":["/a/b"],"open":["","/a"],"prefix":"web_1 | "}}"#,
            ),
            (
                "[1,2,]",
                r#"{"value":[1,2],"_suture":{"version":1,"status":"repaired","offset":0,"unknown":[],"repairs":["trailing_comma"]}}"#,
            ),
            (
                "\u{feff}\x1b[32m{\"a\":1.0}\x1b[0m\r\n { \"b\" : 1E2 } \r\n",
                r#"{"a":1.0} |  { "b" : 1E2 } "#,
            ),
        ],
    );
    let got =
        &values(&LogOptions::new(), r#"{"\u005fsuture":1,"_suture_2":2,"o":{"_suture_3":3},"#)[0];
    assert_eq!((&got["_suture"], &got["_suture_2"]), (&json!(1), &json!(2)));
    assert_eq!(got["_suture_3"]["status"], "partial");
    let got = &values(&LogOptions::new(), b"{\x1b[34m\"a\"\x1b[0m:\"caf\xe9\"}")[0];
    assert_eq!(
        (&got["a"], &got["_suture"]["repairs"]),
        (&json!("café"), &json!(["colour", "invalid_utf8"]))
    );
}

#[test]
fn a_schema_guides_the_completion() {
    let schema = Schema::parse(r#"{"properties":{"level":{"enum":["info","warn"]}}}"#).unwrap();
    let got =
        &values(&LogOptions::with_options(Options::new().schema(schema)), r#"{"level":"wa"#)[0];
    assert_eq!((&got["level"], &got["_suture"]["status"]), (&json!("warn"), &json!("partial")));
}

#[test]
fn a_record_past_a_limit_is_rejected_and_the_run_goes_on() {
    let log = format!(
        "{{\"a\":\"{}\"}}\n{{\"a\":[[1]]}}\n{}{{\"b\":2}}\n",
        "x".repeat(3 << 20),
        "\0".repeat(1 << 20)
    );
    let options = LogOptions::with_options(Options::new().max_depth(2)).max_record_size(1000);
    assert_eq!(run(&options, &log), [r#"{"b":2}"#]);
    use RejectReason::{Nul, TooDeep, TooLong};
    let mega = 1 << 20;
    let parts = [
        (0, mega, TooLong),
        (1 << 20, mega, TooLong),
        (2 << 20, mega, TooLong),
        (3 << 20, 8, TooLong),
    ];
    let rest = [((3 << 20) + 9, 11, TooDeep), ((3 << 20) + 21, mega - 21, Nul), (4 << 20, 21, Nul)];
    assert_eq!(rejects(&options, &log), [&parts[..], &rest].concat());
}

#[test]
fn cri_lines_are_rejoined_for_each_stream_before_decoding() {
    let time = "2026-03-01T10:00:00.1Z";
    let lines: [&[u8]; 5] = [
        b"stdout P {\"m\":\"caf\xc3",
        b"stderr F panic",
        b"stdout P \xa9 ",
        b"stdout F x\"}",
        b"stderr P {\"e\":12",
    ];
    let log = lines.map(|line| [time.as_bytes(), b" ", line, b"\n"].concat()).concat();
    let got = values(&LogOptions::new(), &log);
    assert_eq!((got.len(), &got[0], &got[1]["e"]), (2, &json!({"m": "café x"}), &json!(null)));
    let mark = &values(&LogOptions::new().keep_envelope(true), &log)[0]["_suture"];
    assert_eq!((&mark["time"], &mark["stream"]), (&json!(time), &json!("stdout")));
    let split = LogOptions::new().writer(Vec::new()).copy_range(Cursor::new(&log), 0..50);
    assert!(matches!(split, Err(LogError::Unsplittable { .. })));
}

#[test]
fn docker_lines_are_rejoined_even_across_files() {
    let line = |log: &str, stream: &str| format!("{}\n", json!({"log": log, "stream": stream}));
    let options = LogOptions::new().format(Format::Docker);
    let mut output = Vec::new();
    let mut writer = options.writer(&mut output);
    writer
        .copy((line("{\"m\":\"he", "stdout") + &line("{\"e\":1}\n", "stderr")).as_bytes())
        .unwrap();
    writer.copy(line("llo\"}\n", "stdout").as_bytes()).unwrap();
    writer.finish().unwrap();
    assert_eq!(output, b"{\"e\":1}\n{\"m\":\"hello\"}\n");

    let garbled = line("{\"m\":\"\u{fffd}", "stdout") + &line("\u{fffd}\"}\n", "stdout");
    assert_eq!(values(&options, garbled)[0]["_suture"]["repairs"], json!(["split_character"]));
    let torn = format!(r#"{{"log":"{{\"a\":1,\"b\":2{}"#, line("{\"c\":3}\n", "stdout"));
    assert_cases(&options.mark(false), &[(&torn, r#"{"a":1,"b":null} | {"c":3}"#)]);
}

#[test]
fn pretty_printed_records() {
    assert_cases(
        &unmarked().format(Format::Multiline),
        &[
            ("{\n  \"a\": [\n    1\n  ]\n}\nup [\n{\"b\": 2}\n", r#"{"a":[1]} | {"b": 2}"#),
            (
                "{\r\n  \"a\": 1,\r\n  \"b\":\r\n{\r\n  \"c\": 3\r\n}\r\n",
                r#"{"a":1,"b":null} | {"c":3}"#,
            ),
            ("{\n  \"a\": \"cut\n{\n  \"b\": 2\n}", r#"{"a":"cut"} | {"b":2}"#),
            ("{\n  \"a\": \"torn{\n  \"b\": 2\n}", r#"{"a":"torn"} | {"b":2}"#),
            ("{\n  \"a\": 12{\n  \"b\": 2\n}", r#"{"a":null} | {"b":2}"#),
            ("{\n  \"a\": 12\n{\n  \"b\": 2\n}", r#"{"a":null} | {"b":2}"#),
            ("10:00 {\n  \"a\": 1\n}{\n  \"b\": 2\n}", r#"{"a":1} | {"b":2}"#),
            ("{\n\"a\": [\n{\n\"b\": 1\n},\n{\n\"b\": 2\n}\n]\n}", r#"{"a":[{"b":1},{"b":2}]}"#),
            ("{\"a\":\n{\"b\":2}\n", r#"{"a":null} | {"b":2}"#),
        ],
    );
    let log = "\x1e{\n \"a\": 1\n}\n\x1e{\"b\":\x1e12\x1e[3]\n";
    assert_cases(&unmarked().format(Format::JsonSeq), &[(log, r#"{"a":1} | {"b":null} | [3]"#)]);
    assert_cases(&unmarked(), &[("\x1e{\"b\":\x1e[3]\n", r#"{"b":null} | [3]"#)]);
}

#[test]
fn the_elements_of_a_cut_array() {
    assert_cases(
        &unmarked().format(Format::Array),
        &[
            (
                r#"[{"a":"],"},[1],7,"s",null,{"b":"cu"#,
                r#"{"a":"],"} | [1] | 7 | "s" | null | {"b":"cu"}"#,
            ),
            ("\u{feff}[\n  {\n    \"a\": 1\n  },\n  {\n    \"b\": 12\n", r#"{"a":1} | {"b":null}"#),
            ("[1,23\n", "1"),
            ("[\n1,\n23\n]\n[4]", "1 | 23 | 4"),
            ("[\n{\"a\":\"x\n{\"b\":1,\n{\"c\":3}\n]", r#"{"a":"x"} | {"b":1} | {"c":3}"#),
            ("[]", ""),
        ],
    );
}

#[test]
fn pretty_printing_is_detected_at_the_start() {
    let array = "\u{feff}[\r\n  {\r\n    \"a\": 1\r\n  },\r\n  {\"b\":2}\r\n]";
    assert_cases(
        &unmarked(),
        &[
            (array, r#"{"a":1} | {"b":2}"#),
            ("{\n\t\"a\": 1\n}\n{\"b\":[\n{\"c\":3}\n", r#"{"a":1} | {"b":[]} | {"c":3}"#),
            ("\x1e{\n  \"a\": 1\n}\n", r#"{"a":1}"#),
            ("{\n{\"a\":1}\n", r#"{} | {"a":1}"#),
        ],
    );
    let split = LogOptions::new().records_range(Cursor::new(array), 9..20);
    assert!(matches!(split, Err(LogError::Unsplittable { .. })));
}

#[test]
fn utf16_is_transcoded() {
    for spell in [u16::to_le_bytes, u16::to_be_bytes] {
        for start in ["", "\n", "\"中\"\n", "up\n"] {
            let log = format!("\u{feff}{start}{{\"a\":\"😀\"}}\r\n{{\"b\":2}}");
            let log: Vec<u8> = log.encode_utf16().flat_map(spell).collect();
            assert_eq!(run(&LogOptions::new(), log), [r#"{"a":"😀"}"#, r#"{"b":2}"#]);
        }
        let log: Vec<u8> = r#"{ "a": 1 }"#.encode_utf16().flat_map(spell).collect();
        let error = LogOptions::new().run(&*log, Vec::new()).unwrap_err().to_string();
        assert!(error.contains("UTF-16 without a byte order mark"), "{error}");
    }
}

#[test]
fn a_hole_at_the_start_of_a_log_is_not_utf16() {
    for start in ["\0", "\0\n", "x\0", "x\0\0", "\"\0\0\0", "\0\0\0", "up\0up\0up\0"] {
        assert_eq!(run(&unmarked(), format!("{start}{{\"a\":1}}")), [r#"{"a":1}"#], "{start:?}");
    }
}

#[test]
fn lines_that_each_start_with_control_bytes_are_text() {
    let line = [&b"\x01\0\0\0\0\0\0\x88"[..], b"{\"a\":1}\n"].concat();
    assert_eq!(run(&unmarked(), line.repeat(4)), [r#"{"a":1}"#; 4]);
}

#[cfg(all(feature = "gzip", feature = "zstd"))]
#[test]
fn compressed_members_are_read_as_far_as_they_go() {
    use std::io::Write;
    let gzip = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let zstd = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let text: String =
        (0..30_000u64).map(|n| format!("{{\"n\":{n},\"h\":\"{:x}\"}}\n", n * n * 7919)).collect();
    let lines: Vec<&str> = text.lines().collect();
    for compress in [&gzip as &dyn Fn(&str) -> Vec<u8>, &zstd] {
        let (member, last) = (compress(&text), compress("{\"last\":true}\n"));
        let warnings = |log: &[u8]| LogOptions::new().run(log, Vec::new()).unwrap().warnings;
        let whole = [&member[..], &compress(""), &last].concat();
        assert_eq!(run(&LogOptions::new(), &whole), [&lines[..], &[r#"{"last":true}"#]].concat());
        assert_eq!(warnings(&whole), [""; 0]);

        let cut = &member[..member.len() * 6 / 10];
        let got = run(&LogOptions::new(), cut);
        assert!(got.len() > lines.len() / 3 && got[..got.len() - 1] == lines[..got.len() - 1]);
        assert!(warnings(cut)[0].contains("cut short"));
        for (next, expected) in [(&last, &[r#"{"last":true}"#][..]), (&member, &lines)] {
            let restarted = run(&LogOptions::new(), [cut, next].concat());
            assert!(restarted[..got.len()] == got && restarted[got.len()..] == *expected);
        }
        let zeroed = [cut, &[0xff; 200_000], &last].concat();
        let damaged = run(&LogOptions::new(), &zeroed);
        assert!(damaged[..got.len() - 1] == got[..got.len() - 1] && !warnings(&zeroed).is_empty());
        assert_eq!(damaged.last().unwrap(), r#"{"last":true}"#);
        let split = LogOptions::new().records_range(Cursor::new(&whole), 0..9);
        assert!(matches!(split, Err(LogError::Unsplittable { .. })));
    }
}

#[test]
fn options_may_refuse_a_record_but_never_make_a_cut_one_whole() {
    let options = LogOptions::with_options(Options::new().strict(true).ended(true).max_size(1));
    let log = "{'a':1}\n{\"b\":12\n";
    assert_eq!(run(&options.clone().mark(false), log), [r#"{"b":null}"#]);
    assert_eq!(rejects(&options, log), [(0, 7, RejectReason::Syntax), (8, 7, RejectReason::Cut)]);
}

#[test]
fn a_space_that_came_after_the_cut_does_not_make_a_number_whole() {
    assert_cases(
        &unmarked(),
        &[
            (r#"{"ms":12 ..."#, r#"{"ms":null}"#),
            (r#"{"ms":12  [cut at 1024]"#, r#"{"ms":null}"#),
            (r#"{"ms":12 ... (truncated)"#, r#"{"ms":null}"#),
            (r#"{"ms":121700000000 {"b":2}"#, r#"{"ms":null} | {"b":2}"#),
            (r#"{"ms":[1,2 app: {"b":2}"#, r#"{"ms":[1]} | {"b":2}"#),
            (r#"{"m":"took 12 {"b":2}"#, r#"{"m":"took 12 "} | {"b":2}"#),
            ("{\n  \"ms\": 12\n\n{\n  \"b\": 2\n}", r#"{"ms":null} | {"b":2}"#),
        ],
    );
}

#[test]
fn no_split_line_is_joined_across_lost_input() {
    let cri = |tag, text| format!("2026-03-01T10:00:00Z stdout {tag} {text}\n");
    let docker = |log| format!("{}\n", json!({"log": log, "stream": "stdout"}));
    let (head, tail) = (r#"{"pay":1"#, "0}\n");
    for (format, first, last, lost) in [
        (Format::Auto, cri("P", head), cri("F", tail), "\0\0\0".into()),
        (Format::Cri, cri("P", head), cri("F", tail), cri("P", &"0".repeat(300))),
        (Format::Docker, docker(head), docker(tail), "\0".into()),
        (Format::Docker, docker(head), docker(tail), "eam\":\"stdout\"}\n".into()),
    ] {
        let options = unmarked().format(format).max_record_size(200);
        assert_eq!(run(&options, [&*first, "\n", &last].concat()), [r#"{"pay":10}"#]);
        assert_eq!(run(&options, [first, lost, last].concat()), [r#"{"pay":null}"#], "{format}");
    }
}

#[test]
fn records_with_no_newline_between_them_may_pass_the_limit_together() {
    let records: Vec<_> = (0..6000).map(|n| format!(r#"{{"n":{n:50},"s":"}}{{"}}"#)).collect();
    for (between, limit) in [("", 100), (" ", 5000), ("\r", 300_000)] {
        let options = LogOptions::new().max_record_size(limit);
        let log = records.join(between);
        assert!(log.len() > limit);
        assert!(run(&options, &log).iter().map(|line| line.trim()).eq(&records), "{limit}");
        assert_eq!(options.line(&log, 0).len(), records.len());
    }
}

#[test]
fn countless_tiny_records_in_a_line_are_given_up_unless_they_are_intact() {
    for (unit, kept) in [(r#"{"a"#, 100_000), ("{a:1}", 0)] {
        let log = unit.repeat(101_000) + "{\"b\":2}";
        let stats = unmarked().run(log.as_bytes(), std::io::sink()).unwrap();
        assert_eq!((stats.records.total(), stats.records.intact), (kept + 1, 1));
        assert_eq!(stats.bytes.skipped, (101_000 - kept) * unit.len() as u64);
    }
}

#[test]
fn a_docker_envelope_that_is_cut_after_its_text_still_gives_the_record() {
    let line = r#"{"log":"{\"a\":1}\n","stream":"stdout","time":"2026-03-01T10:00:00Z"}"#;
    for cut in line.find(',').unwrap()..line.len() {
        assert_cases(&unmarked().format(Format::Docker), &[(&line[..cut], r#"{"a":1}"#)]);
    }
}

#[test]
fn lines_that_are_one_valid_record_are_joined() {
    let cases = [
        (
            "{\"m\":\"boom\",\n\"at\": [\"B.java:9 [?:?]\",\r\n\"C\"] }\r",
            r#"{"m":"boom","at":["B.java:9 [?:?]","C"]}"#,
        ),
        ("{\"st\":[\n{\"f\":1},\n{\"f\":2}\n]}", r#"{"st":[{"f":1},{"f":2}]}"#),
        ("{\"st\":[\n{\"f\":1}\n]}", r#"{"st":[{"f":1}]}"#),
        ("{\n  \"a\":\n  {\"b\":1.0}\n\n}", r#"{"a":{"b":1.0}}"#),
        ("{\"a\":12\n,\"b\":2\n}", r#"{"a":12,"b":2}"#),
        ("10:00 INFO {\n  \"a\": 1\n}", r#"{"a":1}"#),
        ("GET \"/x\" body={\n\"e\":[\n{\"at\":2}\n]}", r#"{"e":[{"at":2}]}"#),
        ("{\"e\":[\n{\"at\":2}\n]} took 5ms", r#"{"e":[{"at":2}]}"#),
        // A cut line takes in neither an intact line nor a record of several.
        ("{\"a\":[\n{\"b\":2}", r#"{"a":[]} | {"b":2}"#),
        ("{\"a\":\n{\"b\":2}\n,\"c\":3}", r#"{"a":null} | {"b":2}"#),
        ("{\"a\":[\n{\"b\":\n2}", r#"{"a":[]} | {"b":2}"#),
        ("{\"a\":1,\n{\n\"b\":2}", r#"{"a":1} | {"b":2}"#),
        // Together they would need mending, or are a part of something larger.
        ("{\"a\":\"x\ny\"}", r#"{"a":"x"}"#),
        ("{\"a\":1\n2}", r#"{"a":null}"#),
        ("{\"a\":1,\n\"b\":2}}", r#"{"a":1}"#),
        ("func main() {\n}", ""),
    ];
    // With enough around them, the lines go through the bitmask pass.
    for ordinary in [1, 40] {
        for (lines, expected) in cases {
            for after in [0, ordinary] {
                let line = "{\"n\":1}\n";
                let log = line.repeat(ordinary) + lines + &"\n{\"n\":1}".repeat(after);
                let got = run(&unmarked(), &log);
                assert_eq!(got[ordinary..got.len() - after].join(" | "), expected, "{log}");
            }
        }
    }
    let log = "{\"n\":1}\n{\"a\":1,\n\"b\":2}\n";
    assert_eq!(run(&LogOptions::new(), log)[1], r#"{"a":1,"b":2}"#);
    assert_eq!(run(&unmarked().format(Format::Lines), log)[1], r#"{"a":1}"#);
    assert_eq!(run(&unmarked().max_record_size(10), log)[1], r#"{"a":1}"#);
}

#[test]
fn every_mark_has_the_same_members_when_all_records_get_one() {
    let log = "{\"n\":1}\n".repeat(40) + "{}\r\n[1]\nweb | {'n':2,\"m\":\"cu...\npanic\n{\"n\":3";
    let records =
        values(&LogOptions::new().mark(json_suture::logs::Marking::Always).keep_text(true), &log);
    let first = json!({
        "version": 1, "status": "intact", "offset": 0, "file": "",
        "unknown": [], "open": [], "inferred": [], "repairs": [],
        "prefix": "", "suffix": "", "marker": "", "time": "", "stream": "",
    });
    assert_eq!((records.len(), &records[0]), (45, &json!({"n": 1, "_suture": first})));
    let shape = |mark: &Value| -> Vec<_> {
        let members = mark.as_object().unwrap().iter();
        members.map(|(key, value)| (key.clone(), std::mem::discriminant(value))).collect()
    };
    records.iter().for_each(|record| assert_eq!(shape(&record["_suture"]), shape(&first)));
    assert_eq!(
        (&records[39]["_suture"]["offset"], &records[41]["value"]),
        (&json!(312), &json!([1]))
    );
    assert_eq!(records[44]["_suture"]["unknown"], json!(["/n"]));
}
