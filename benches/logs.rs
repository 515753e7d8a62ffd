//! From a damaged log to clean JSON Lines, beside a pipeline built on jiter.
//!
//! The first rows are in memory. The last are whole processes over a file, for which this binary
//! runs itself as the peer.

mod common;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use common::race::{self, Race};
use common::rng::Rng;
use jiter::{Jiter, JsonValue, PartialMode};
use json_suture::logs::LogOptions;

/// Set to run as the peer: the log to read.
const PEER_VAR: &str = "SUTURE_BENCH_PEER";
/// The size of the file for whole processes, in MB.
const SIZE_VAR: &str = "SUTURE_BENCH_LOG_MB";
const IN_MEMORY: usize = 16_000_000;

/// About 270 bytes, with nesting, numbers, literals, escapes and some text that is not ASCII.
fn record(rng: &mut Rng, number: usize) -> String {
    let level = rng.pick(&["info", "info", "debug", "warn", "error"]);
    let (minute, second, millis) = (rng.below(60), rng.below(60), rng.below(1000));
    let quoted = if rng.below(8) == 0 { r#" \"retry\"\n"# } else { "" };
    format!(
        concat!(
            r#"{{"ts":"2026-03-01T10:{:02}:{:02}.{:03}Z","level":"{}","seq":{},"service":"{}","#,
            r#""trace":"{:016x}","msg":"{}{}","http":{{"method":"{}","path":"/v1/orders/{}","#,
            r#""status":{},"ms":{}.{}}},"tags":["{}","{}"],"cached":{}}}"#
        ),
        minute,
        second,
        millis,
        level,
        number,
        rng.pick(&["checkout", "search", "billing-api"]),
        rng.below(usize::MAX),
        rng.words(10),
        quoted,
        rng.pick(&["GET", "POST"]),
        rng.below(100_000),
        rng.pick(&["200", "200", "404", "503"]),
        rng.below(900),
        rng.below(100),
        rng.pick(&["eu-west", "us-east"]),
        rng.pick(&["canary", "stable"]),
        rng.pick(&["true", "false", "null"]),
    )
}

struct Log {
    bytes: Vec<u8>,
    /// For each line, whether it is whole.
    whole: Vec<bool>,
}

fn log(size: usize, percent_cut: usize) -> Log {
    let (mut rng, mut log) = (Rng::new(270), Log { bytes: Vec::new(), whole: Vec::new() });
    while log.bytes.len() < size {
        let record = record(&mut rng, log.whole.len());
        let whole = rng.below(100) >= percent_cut;
        let len = if whole { record.len() } else { 1 + rng.below(record.len() - 1) };
        log.bytes.extend(&record.as_bytes()[..len]);
        log.bytes.push(b'\n');
        log.whole.push(whole);
    }
    log
}

/// Passes the lines that jiter can skip over, and writes its partial parse of the others.
fn jiter_pipeline(mut input: impl Read, mut output: impl Write) -> io::Result<()> {
    let (mut block, mut held, mut clean) = (vec![0; 256 << 10], 0, Vec::new());
    loop {
        let len = match input.read(&mut block[held..])? {
            0 => return Ok(()),
            read => held + read,
        };
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &block[..len]) {
            let line = &block[start..end];
            let mut jiter = Jiter::new(line);
            if jiter.next_skip().and_then(|()| jiter.finish()).is_ok() {
                clean.extend_from_slice(&block[start..=end]);
            } else if let Ok(value) =
                JsonValue::parse_with_config(line, false, PartialMode::TrailingStrings)
            {
                clean.extend(value.to_json());
                clean.push(b'\n');
            }
            start = end + 1;
        }
        output.write_all(&clean)?;
        clean.clear();
        block.copy_within(start..len, 0);
        held = len - start;
    }
}

/// Whole lines must come back as they were, and each cut one as a marked record.
fn check(log: &Log, output: &[u8]) {
    let lines = |bytes| <[u8]>::split_inclusive(bytes, |byte| *byte == b'\n');
    assert_eq!(lines(output).count(), log.whole.len());
    for ((given, got), whole) in lines(&log.bytes).zip(lines(output)).zip(&log.whole) {
        if *whole {
            assert_eq!(given, got);
        } else {
            let value: serde_json::Value = serde_json::from_slice(got).expect("valid JSON");
            assert_eq!(value["_suture"]["status"], "partial");
        }
    }
}

fn check_peer(log: &Log, output: &[u8]) {
    let whole = log.whole.iter().filter(|whole| **whole).count();
    assert!(memchr::memchr_iter(b'\n', output).count() > whole, "the peer recovered nothing");
}

fn in_memory(percent_cut: usize) -> Race<'static> {
    let log = log(IN_MEMORY, percent_cut);
    let (options, mut ours, mut peers) = (LogOptions::new().threads(1), Vec::new(), Vec::new());
    options.run(&*log.bytes, &mut ours).unwrap();
    check(&log, &ours);
    jiter_pipeline(&*log.bytes, &mut peers).unwrap();
    check_peer(&log, &peers);
    let bytes = &*log.bytes.leak();
    let name = format!("in memory, {percent_cut}% cut, 1 thread");
    Race::new(name, bytes.len(), move || options.run(bytes, io::sink()).unwrap())
        .against("jiter", move || jiter_pipeline(bytes, io::sink()).unwrap())
}

fn processes(
    suture: &'static str,
    directory: &Path,
    size: usize,
    percent_cut: usize,
) -> [Race<'static>; 2] {
    let (log, path) = (log(size, percent_cut), directory.join(format!("{percent_cut}.log")));
    std::fs::write(&path, &log.bytes).unwrap();
    let timed = |mut command: Command| {
        command.stdout(Stdio::null()).stderr(Stdio::null());
        move || assert!(command.status().unwrap().success())
    };
    ["1", "2"].map(|threads| {
        let (mut ours, mut peer) =
            (Command::new(suture), Command::new(std::env::current_exe().unwrap()));
        check(&log, &ours.args(["logs", "--threads", threads]).arg(&path).output().unwrap().stdout);
        check_peer(&log, &peer.env(PEER_VAR, &path).output().unwrap().stdout);
        let name = format!("{} MB file, {percent_cut}% cut, --threads {threads}", size / 1_000_000);
        Race::new(name, log.bytes.len(), timed(ours)).against("jiter", timed(peer))
    })
}

fn main() {
    if let Some(path) = std::env::var_os(PEER_VAR) {
        return jiter_pipeline(File::open(path).unwrap(), io::stdout().lock()).unwrap();
    }
    let mut races = vec![in_memory(1), in_memory(20)];
    let directory = tempfile::tempdir().unwrap();
    if let Some(suture) = option_env!("CARGO_BIN_EXE_suture").filter(|_| cfg!(feature = "cli")) {
        let usual = if cfg!(debug_assertions) { 1 } else { 200 };
        let megabytes = std::env::var(SIZE_VAR).map_or(usual, |size| size.parse().expect(SIZE_VAR));
        for percent_cut in [1, 20] {
            races.extend(processes(suture, directory.path(), megabytes * 1_000_000, percent_cut));
        }
    }
    race::run(races);
}
