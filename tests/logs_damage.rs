//! A generated log with every kind of damage: nothing is lost, however it is read.

#![cfg(feature = "logs")]

#[allow(dead_code)]
#[path = "../benches/common/rng.rs"]
mod rng;

use std::io::{self, Cursor, Read};

use json_suture::logs::{Entry, Format, LogError, LogOptions, RecordStatus, RejectAction, Stats};
use json_suture::{Cut, Options, Schema};
use rng::Rng;
use serde_json::{Value, json};

fn record(rng: &mut Rng, id: usize) -> String {
    let odd = rng.pick(&["", "", r#"{\"in\":1}"#, r"C:\\", r"\ud83d\ude00", "[x] {y}", "😀,"]);
    let last = rng.pick(&["null", "-1.5e3", "[]", r#"{"k":[{"d":true},{"d":12}]}"#, r#""{""#]);
    let space = rng.pick(&["", " "]);
    format!(
        r#"{{"id":{space}{id},{space}"msg":"{}{odd}","ctx":{{"n":{}}},"last":{last}}}"#,
        rng.words(8),
        rng.below(9999)
    )
}

/// The log, and the records in it that must come back, each with whether it has a prefix.
fn damaged_log(seed: u64, lines: usize) -> (Vec<u8>, Vec<(String, bool)>) {
    let (mut rng, mut log, mut undamaged) = (Rng::new(seed), Vec::new(), Vec::new());
    let prefixes =
        ["2026-03-01T10:00:00Z ", "<14>Mar  1 10:00:00 host app[7]: ", "web_1  | ", "[INFO] "];
    for id in 0..lines {
        let (whole, other) = (record(&mut rng, id), record(&mut rng, id + lines));
        let (head, tail) = other.as_bytes().split_at(1 + rng.below(other.len() - 1));
        let (mut prefix, mut ending) = ("", "\n");
        let before: Vec<u8> = match rng.below(28) {
            0 => [head, b"\n"].concat(),
            1 => [head, b"[Truncated...]\n"].concat(),
            2 | 3 => head.to_vec(),
            4 => [tail, b"\n"].concat(),
            5 => [head, &vec![0; 1 + rng.below(300)]].concat(),
            6 => [head, b"\xff", tail, b"\n"].concat(),
            7 => other.replace('"', "'").into_bytes().into_iter().chain([b'\n']).collect(),
            8 => b"Traceback [pid 77] in {main}:\n\n".to_vec(),
            9 => "\u{feff}".into(),
            10 => b"\x1e".to_vec(),
            11 => {
                undamaged.push((other.clone(), false));
                other.into_bytes()
            }
            12 => {
                ending = "\x1b[0m\r\n";
                b"\x1b[1;32m".to_vec()
            }
            13 => {
                prefix = rng.pick(&prefixes);
                Vec::new()
            }
            _ => Vec::new(),
        };
        let line = [&before, prefix.as_bytes(), whole.as_bytes()].concat();
        let is_cut = Options::new().strict(true).repair(&line).is_ok_and(|line| line.truncated());
        if !is_cut || before.ends_with(b"\n") {
            undamaged.push((whole, !prefix.is_empty()));
        }
        log.extend([&line, ending.as_bytes()].concat());
    }
    (log, undamaged)
}

fn entries(options: &LogOptions, input: impl Read) -> (Vec<Entry>, Stats) {
    let mut records = options.records(input);
    let waits = |entry: &Result<_, _>| matches!(entry, Err(LogError::Read(error)) if error.kind() == io::ErrorKind::WouldBlock);
    let entries = records.by_ref().filter(|entry| !waits(entry)).map(Result::unwrap).collect();
    (entries, records.stats().clone())
}

/// Any schema sends cuts the long way, and short lines that come one by one skip the bitmask pass.
fn without_shortcuts() -> LogOptions {
    LogOptions::with_options(Options::new().cut(Cut::Keep).schema(Schema::parse("true").unwrap()))
}

/// The records and the rejects, as a writer gives them.
fn as_files(entries: &[Entry]) -> [Vec<u8>; 2] {
    let mut files = [Vec::new(), Vec::new()];
    for entry in entries {
        match entry {
            Entry::Record(record) => files[0].extend([&record.json, "\n"].concat().bytes()),
            Entry::Reject(reject) => files[1].extend((reject.report() + "\n").bytes()),
            _ => unreachable!(),
        }
    }
    files
}

/// Gives a few bytes at a time, and often none yet.
struct Trickle<'a>(&'a [u8], Rng, usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.below(4) == 0 {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let len = buffer.len().min(1 + self.1.below(self.2));
        self.0.read(&mut buffer[..len])
    }
}

#[test]
fn every_undamaged_record_comes_back_in_order_and_nothing_else_is_intact() {
    let (log, undamaged) = damaged_log(6, 12_000);
    let mut expected = undamaged.iter().peekable();
    for entry in entries(&LogOptions::new(), &*log).0 {
        let Entry::Record(record) = entry else { continue };
        serde_json::from_str::<serde::de::IgnoredAny>(&record.json).unwrap();
        assert_eq!(record.json.contains("_suture"), record.status != RecordStatus::Intact);
        let matched = expected.next_if(|(json, prefixed)| match prefixed {
            true => {
                record.json.starts_with(&json[..json.len() - 1])
                    && record.json.contains(r#""prefix":"#)
            }
            false => *json == record.json,
        });
        assert!(
            matched.is_some() || record.status != RecordStatus::Intact,
            "{record:?} for {:?}",
            expected.peek()
        );
    }
    assert_eq!(expected.next(), None);
}

#[test]
fn every_byte_is_in_an_intact_record_or_a_reject_or_means_nothing() {
    let (log, _) = damaged_log(7, 4000);
    let (entries, stats) = entries(&LogOptions::new(), &*log);
    let (mut done, mut counts) = (0, [0; 4]);
    for entry in &entries {
        let (offset, bytes, count) = match entry {
            Entry::Record(record) if record.status != RecordStatus::Intact => continue,
            Entry::Record(record) => (record.offset as usize, record.json.as_bytes(), 0),
            Entry::Reject(reject) => {
                let skipped = reject.action == RejectAction::Skipped;
                (reject.offset as usize, &*reject.bytes, 1 + usize::from(skipped))
            }
            _ => unreachable!(),
        };
        assert_eq!(&log[offset..][..bytes.len()], bytes);
        let between = std::str::from_utf8(&log[done..offset]).unwrap();
        let bare = between.replace("\x1b[1;32m", "").replace("\x1b[0m", "");
        assert!(bare.chars().all(|c| " ,\r\n\x1e\u{feff}".contains(c)), "{between:?}");
        counts[count] += bytes.len() as u64;
        counts[3] += between.len() as u64;
        done = offset + bytes.len();
    }
    counts[3] += (log.len() - done) as u64;
    let bytes = stats.bytes;
    assert_eq!(counts, [bytes.intact, bytes.mended, bytes.skipped, bytes.framing]);
    assert_eq!(bytes.input, log.len() as u64);
}

#[test]
fn threads_the_fast_path_and_ranges_change_nothing() {
    let (log, _) = damaged_log(8, 3000);
    let (expected, stats) = entries(&without_shortcuts(), Trickle(&log, Rng::new(8), 1));
    let (expected, mut rng) = (as_files(&expected), Rng::new(8));
    for (threads, ranges) in [(1, 1), (2, 1), (100, 1), (1, 100)] {
        let mut ends: Vec<u64> = (1..ranges).map(|_| rng.below(log.len()) as u64).collect();
        // Around a line's start, and past the end.
        let line = log.iter().position(|byte| *byte == b'\n').unwrap() as u64;
        ends.extend(
            (ranges > 1)
                .then_some([0, line, line + 1, line + 1, line + 2, log.len() as u64 + 5])
                .into_iter()
                .flatten(),
        );
        ends.extend([0, u64::MAX]);
        ends.sort();
        let [mut records, mut rejects] = [Vec::new(), Vec::new()];
        let mut writer =
            LogOptions::new().threads(threads).writer(&mut records).rejects(&mut rejects);
        for range in ends.windows(2) {
            writer.copy_range(Cursor::new(&log), range[0]..range[1]).unwrap();
        }
        assert_eq!(writer.finish().unwrap(), stats);
        assert!([records, rejects] == expected, "{threads} threads, {ranges} ranges");
    }
}

#[test]
fn a_line_that_is_cut_like_an_earlier_one_ends_as_it_would_alone() {
    let records = [
        r#"{"id":12,"m":"é€ x","o":{"k":"v","l":["p",true]},"e":"a\"\u00e9\ud83d\ude00","m":"_suture"}"#,
        r#"{ "a/b" : "x" , "_suture" : "y" , "q\"" : "z" , "a key that is too long to be in a stub":"w"}"#,
    ];
    let endings: [&[u8]; 9] =
        [b"", b"x", b"\t", b"\0", b"\\q", b"\xff.", b"\xc3x", b"...", b" [truncated]"];
    let mut lines = Vec::new();
    for record in records.map(str::as_bytes) {
        for (start, end) in (1..record.len()).map(|at| record.split_at(at)) {
            lines.extend(endings.map(|ending| [start, ending].concat()));
            // Without its start, a line must not be taken for one that was cut there.
            lines.extend([end.to_vec(), end[..end.len().min(6)].to_vec()]);
        }
    }
    for (cut, marks, newline) in [
        (Cut::Keep, true, "\n"),
        (Cut::Keep, false, "\n"),
        (Cut::Keep, true, "\r\n"),
        (Cut::Null, true, "\n"),
        (Cut::Drop, true, "\n"),
    ] {
        let log = lines.join(newline.as_bytes()).repeat(2);
        let read = |options: Options| {
            let options = LogOptions::with_options(options.cut(cut)).format(Format::Lines);
            entries(&options.mark(marks), &log[..])
        };
        let (quick, stats) = read(Options::new());
        let (plain, plain_stats) = read(Options::new().schema(Schema::parse("true").unwrap()));
        quick.iter().zip(&plain).for_each(|(quick, plain)| assert_eq!(quick, plain, "{cut:?}"));
        assert_eq!(stats, plain_stats);
    }
}

#[test]
fn lines_that_were_split_elsewhere_give_the_same_entries() {
    let (log, _) = damaged_log(9, 1500);
    let (options, mut offset, mut got) = (LogOptions::new(), 0, Vec::new());
    for line in log.split(|byte| *byte == b'\n') {
        got.extend(options.line(line, offset));
        offset += line.len() as u64 + 1;
    }
    assert!(got == entries(&options, &*log).0);
}

/// The records, and a log of them in `format`.
fn formatted(format: Format, rng: &mut Rng, count: usize) -> (Vec<Value>, Vec<u8>) {
    let records: Vec<Value> =
        (0..count).map(|id| serde_json::from_str(&record(rng, id)).unwrap()).collect();
    let mut log = String::new();
    for record in &records {
        let text = format!("{record}\n");
        let at = (0..rng.below(text.len())).rev().find(|at| text.is_char_boundary(*at));
        let (head, tail) = text.split_at(at.unwrap_or(0));
        let docker = |log| json!({"log": log, "stream": "stdout"});
        let time = "2026-03-01T10:00:00Z stdout";
        log += &match format {
            Format::Cri if rng.below(2) == 0 => format!("{time} P {head}\n{time} F {tail}"),
            Format::Cri => format!("{time} F {text}"),
            Format::Docker => format!("{}\n{}\n", docker(head), docker(tail)),
            Format::JsonSeq => format!("\x1e{record:#}\n"),
            Format::Multiline => format!("{record:#}\n"),
            _ => text,
        };
    }
    if format == Format::Array {
        log = format!("{:#}", json!(records));
    }
    (records, log.into_bytes())
}

#[test]
fn each_format_gives_its_records_on_any_number_of_threads() {
    for &format in Format::ALL {
        let (records, log) = formatted(format, &mut Rng::new(10), 600);
        let mut output = Vec::new();
        let stats = LogOptions::new().format(format).threads(200).run(&*log, &mut output).unwrap();
        let expected: String = records.iter().map(|record| format!("{record}\n")).collect();
        assert!(output == expected.as_bytes(), "{format}");
        assert_eq!(stats.bytes.intact + stats.bytes.framing, log.len() as u64, "{format}");
    }
}

#[test]
fn a_mangled_log_of_any_format_is_read_alike_in_any_chunks() {
    let noise: [&[u8]; 19] = [
        b"\n\x01\0\0\0\0",
        b"\x02\0\0\0\0\0\0\x09",
        b"\0",
        b"\n",
        b"\r",
        b"{",
        b"}",
        b"[",
        b"]",
        b"\"",
        b",",
        b"\\",
        b"\x1e",
        b"\xc3",
        b"\x1b[0m",
        b"...",
        b" ",
        b"[Truncated...]",
        b"}{\"a",
    ];
    let cases = std::env::var("PROPTEST_CASES").map_or(400, |cases| cases.parse().unwrap());
    for seed in 0..cases {
        let mut rng = Rng::new(seed);
        let format = Format::ALL[rng.below(Format::ALL.len())];
        let (_, mut log) = formatted(format, &mut rng, 5);
        for _ in 0..rng.below(30) {
            let at = rng.below(log.len() + 1);
            let end = log.len().min(at + rng.below(2) * rng.below(40));
            log.splice(at..end, noise[rng.below(noise.len())].iter().copied());
        }
        let format = if rng.below(4) == 0 { Format::Auto } else { format };
        let (keep_text, limit) = (rng.below(2) == 0, [60, 150, 1 << 20][rng.below(3)]);
        let [options, slow] = [LogOptions::new(), without_shortcuts()]
            .map(|options| options.format(format).keep_text(keep_text).max_record_size(limit));
        let (expected, stats) = entries(&slow, Trickle(&log, Rng::new(seed), 1));
        let most = [20, 5000][rng.below(2)];
        let got = entries(&options, Trickle(&log, rng, most));
        assert_eq!((&got.0, &got.1), (&expected, &stats), "seed {seed}: {}", log.escape_ascii());

        let (bytes, mut rejected) = (stats.bytes, 0);
        for entry in expected {
            match entry {
                Entry::Record(record) => {
                    assert!(!record.json.contains('\n'), "seed {seed}");
                    serde_json::from_str::<serde::de::IgnoredAny>(&record.json).unwrap();
                }
                Entry::Reject(reject) => {
                    assert!(
                        log[reject.offset as usize..].starts_with(&reject.bytes),
                        "seed {seed}"
                    );
                    rejected += reject.bytes.len() as u64;
                }
                _ => unreachable!(),
            }
        }
        assert_eq!(rejected, bytes.mended + bytes.skipped, "seed {seed}");
        assert_eq!(bytes.intact + rejected + bytes.framing, log.len() as u64, "seed {seed}");
    }
}

/// Ordinary lines among records that span several, some of which have lost their end or their start.
fn spanning_log(rng: &mut Rng, count: usize) -> (String, Vec<String>) {
    let (mut log, mut whole) = (String::new(), Vec::new());
    for id in 0..count {
        let frames: Vec<_> = (0..rng.below(4)).map(|at| json!({"at": at})).collect();
        let value = json!({"id": id, "trace": frames});
        let text = match rng.below(4) {
            0 if id > 0 => format!("{value:#}"),
            1 => value.to_string().replace('[', "[\n").replace("},", "},\n").replace(']', "\n]"),
            _ => value.to_string(),
        };
        log += match rng.below(8) {
            0 => &text[..1 + rng.below(text.len() - 1)],
            1 => rng.pick(&["{\"cut\":[", "{\"cut\":", "up", "\0\0{", "web | {"]),
            _ => {
                whole.push(value.to_string());
                &text
            }
        };
        log += rng.pick(&["\n", "\n", "\n", "\r\n"]);
    }
    (log, whole)
}

#[test]
fn records_that_span_lines_are_the_same_in_any_chunks_and_ranges() {
    for seed in 0..16 {
        let mut rng = Rng::new(seed);
        let (log, whole) = spanning_log(&mut rng, if seed == 0 { 600 } else { 60 });
        let limit = [1 << 20, 80][seed as usize % 2];
        let options = LogOptions::new().max_record_size(limit);
        let expected = entries(&options, log.as_bytes());
        for most in [1, 300] {
            assert!(
                entries(&options, Trickle(log.as_bytes(), Rng::new(seed), most)) == expected,
                "{seed}"
            );
        }
        let [records, _] = as_files(&expected.0);
        let mut lines = std::str::from_utf8(&records).unwrap().lines();
        assert!(limit == 80 || whole.iter().all(|json| lines.any(|line| line == json)), "{seed}");

        let (mut output, mut start) = (Vec::new(), 0);
        let mut writer = options.threads(1).writer(&mut output);
        while start < log.len() as u64 {
            let end = start + rng.below(log.len() / 50) as u64;
            writer.copy_range(Cursor::new(&log), start..end).unwrap();
            start = end;
        }
        assert_eq!(writer.finish().unwrap(), expected.1, "{seed}");
        assert!(output == records, "{seed}");
    }
}
