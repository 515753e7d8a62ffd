//! Writing never loses input, and never makes it more readable.

#![cfg(all(feature = "cli", feature = "gzip", unix))]

mod shell;

use std::fs::{self, File};
use std::io::Write;
use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;

use json_suture::logs::{Job, JobError, LogOptions, Progress};
use shell::{Dir, numbered};

/// Asserts that `script` leaves `app.log` as it was, and says `why`.
#[track_caller]
fn assert_kept(content: impl AsRef<[u8]>, script: &str, why: &str) {
    let dir = Dir::with_log(&content);
    let stderr = dir.run(script, if script.contains("logs") { 2 } else { 1 }).1;
    assert!(stderr.contains(why) && stderr.contains("--force"), "{script}: {stderr}");
    assert_eq!(fs::read(dir.path("app.log")).unwrap(), content.as_ref());
}

#[test]
fn a_document_is_kept_if_any_of_its_content_would_go() {
    let late_comment = format!("[{}// why\n]", "'a',".repeat(300));
    for content in [
        &b"name: web\nports: [80, 443]\n"[..],
        b"[tool]\nkeys = [\"a\", \"b\"]\n",
        b"# Usage\n\n```json\n{\"a\": 1}\n```\n",
        b"PORTS = [80, 443]\n",
        b"{\"a\":1}\n{\"a\":1}\n{\"a\":1}\n",
        b"{\"a\": 1 /* seconds */}",
        late_comment.as_bytes(),
        b"<think>why</think>{\"a\":1}",
        b"{\"id\": ObjectId(\"5f\")}",
        b"{\"a\": NaN}",
        b"{\"a\": \"\x93\xfa\x96\x7b\"}",
        b"{\"a\": \"b\"",
    ] {
        assert_kept(content, "suture app.log -o app.log", "would be lost");
    }
    assert_kept("[assign]\n", "suture app.log -o app.log", "may be TOML");
    assert_kept("[1] and [2]\n{} // why", "suture --all app.log -o app.log", "would be lost");
}

#[test]
fn a_sloppy_document_is_fixed_in_place() {
    let many = format!("[{}]", "'a',".repeat(300));
    for (content, flags, fixed) in [
        ("\u{feff}{a: 'b', c: [True, None,],};", "", "{\"a\": \"b\", \"c\": [true, null]}\n"),
        ("```json\n{\"a\": 1}\n```", "--indent 0", "{\"a\":1}\n"),
        (&many, "", &format!("[{}\"a\"]\n", "\"a\",".repeat(299))),
        ("{a:1}\n{a:1}\n", "--all", "{\"a\":1}\n{\"a\":1}\n"),
        ("ports: [80, 443] # web\nup", "--force --indent 0", "[80,443]\n"),
    ] {
        let dir = Dir::with_log(content);
        dir.run(&format!("suture app.log -o app.log {flags}"), 0);
        assert_eq!(dir.read("app.log"), fixed);
    }
}

#[test]
fn the_input_is_known_under_any_name() {
    for command in ["suture", "logs"] {
        for script in [
            "ln -s app.log link; RUN app.log -o link",
            "ln -s app.log link; RUN link -o app.log",
            "ln app.log hard; RUN hard -o app.log",
            "RUN -o app.log < app.log",
            "RUN /dev/stdin -o app.log < app.log",
            "cat app.log | RUN -o app.log",
        ] {
            assert_kept("{\"n\":1}\nTraceback\n", &script.replace("RUN", command), "would be lost");
        }
        let script = format!("{{ read -r _; {command} -o app.log; }} < app.log");
        assert_kept(numbered(1..=2), &script, "its start was not read");

        // A pipe of other text replaces the file, as any other input does.
        let dir = Dir::with_log("{\"n\":1}\nold\n");
        dir.run(&format!("printf '{{\"n\":1}}\\nnew\\n' | {command} -o app.log"), 0);
        assert_eq!(dir.read("app.log").trim_end(), "{\"n\":1}");

        dir.append("schema", r#"{"type":"object"}"#);
        let stderr = dir.run(&format!("{command} app.log --schema schema -o schema"), 2).1;
        assert!(stderr.contains("it is the schema") && dir.read("schema").contains("type"));
    }
}

#[test]
fn a_log_is_replaced_only_if_the_records_or_the_rejects_have_it_all() {
    for (damage, flags) in [
        ("Traceback (most recent call last):", ""),
        ("Traceback", "--max-skipped 100%"),
        ("{\"ms\":12", ""),
        ("web | {\"ms\":12", ""),
        ("{\"m\":\"cu", "--cut null"),
        ("{\"m\":\"cu", "--mark never"),
        ("web | {\"ms\":1}", "--mark never"),
        ("{\"ms\":1 /* slow */}", ""),
    ] {
        let log = format!("{}{damage}\n", numbered(1..=50));
        let script = format!("logs app.log -o app.log {flags}");
        assert_kept(&log, &script, "in no record");
        assert_kept(&log, &format!("{script} --rejects /dev/null"), "in no record");
        let dir = Dir::with_log(&log);
        // The second run must not replace the only copy with its own, empty, rejects.
        dir.run(&format!("({script} --rejects bad) && {script} --rejects bad"), 0);
        let reject: serde_json::Value = dir.read("bad").parse().unwrap();
        assert!(reject["text"] == damage && dir.read("app.log") != log, "{reject}");
    }
    for (log, flags, kept) in [
        ("{m: 'up',}\n", "", r#"{"m": "up","#),
        ("{\"m\":\"cu\n", "", r#"{"m":"cu","#),
        ("web | {\"m\":\"cu\n", "", "web | "),
        ("Traceback\n", "--keep-text", "Traceback"),
        ("{\"n\":1}\nTraceback\n", "--force", r#"{"n":1}"#),
    ] {
        let dir = Dir::with_log(log);
        dir.run(&format!("logs app.log -o app.log {flags}"), 0);
        assert!(dir.read("app.log").contains(kept) && dir.read("app.log") != log, "{log}");
    }
}

#[test]
fn what_the_rejects_cannot_hold_keeps_the_log() {
    let dir = Dir::with_log(numbered(1..=500));
    dir.run("(logs app.log -o member.gz) && cat member.gz >> app.log", 0);
    for flags in ["", "--rejects bad", "--keep-text"] {
        let log = fs::read(dir.path("app.log")).unwrap();
        assert_kept(log, &format!("logs app.log -o app.log {flags}"), "binary data");
    }
    let cri = "2026-03-01T10:00:00Z stdout F {\"n\":1}\n";
    assert_kept(cri, "logs app.log -o app.log --rejects bad", "envelope");
    let dir = Dir::with_log(cri);
    dir.run("logs app.log -o app.log --keep-envelope", 0);
    assert!(dir.read("app.log").contains(r#""time":"2026-03-01T10:00:00Z""#));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_a_writer_has_open_is_kept() {
    for (script, code) in [("logs app.log -o app.log", 2), ("suture app.log -o app.log", 1)] {
        let dir = Dir::with_log("{n:1}\n");
        let mut writer = File::options().append(true).open(dir.path("app.log")).unwrap();
        let why = format!("process {} has it open for writing", std::process::id());
        assert!(dir.run(script, code).1.contains(&why));
        writer.write_all(b"{n:2}\n").unwrap();
        assert_eq!(dir.read("app.log"), "{n:1}\n{n:2}\n");
    }
}

#[test]
fn a_log_that_changes_during_the_run_is_kept() {
    let dir = Dir::with_log("{n:1}\n");
    let mut job = Job::new(LogOptions::new(), [dir.path("app.log")]);
    job.output = Some(dir.path("app.log"));
    let mut has_written = false;
    let result = job.run(std::io::sink(), |progress| {
        if matches!(progress, Progress::Read(6, _)) && !std::mem::replace(&mut has_written, true) {
            dir.append("app.log", "{n:2}\n");
        }
        ControlFlow::Continue(())
    });
    assert!(matches!(result, Err(JobError::InputKept { .. })), "{result:?}");
    assert_eq!(dir.read("app.log"), "{n:1}\n{n:2}\n");
}

#[test]
fn following_into_a_file_repeats_nothing_after_a_restart() {
    let dir = Dir::with_log(numbered(1..=2));
    // An earlier run wrote the first record, and left no checkpoint.
    dir.append("out", numbered(1..=1));
    let follow = |expected: String| {
        let _running = dir.start("logs --follow app.log -o out");
        dir.wait_for("out", &expected);
    };
    follow(numbered(1..=2));
    dir.append("app.log", numbered(3..=3));
    follow(numbered(1..=3));
    dir.rename("app.log", "app.log.1");
    dir.append("app.log", numbered(4..=4));
    follow(numbered(1..=4));
    fs::remove_file(dir.path("out")).unwrap();
    follow(numbered(4..=4));
}

#[test]
fn no_file_is_more_readable_than_the_input() {
    for (script, name) in [
        ("suture app.log -o out", "out"),
        ("suture -o out < app.log", "out"),
        ("cat app.log | suture -o out", "out"),
        ("touch out; suture app.log -o out", "out"),
        ("logs app.log -o out.gz", "out.gz"),
        ("touch out public; logs public app.log -o out", "out"),
        ("touch out; logs app.log -o out --checkpoint at", "out"),
        ("logs app.log --checkpoint at", "at"),
        ("cat app.log | logs --follow -o out", "out"),
    ] {
        let dir = Dir::with_log(numbered(1..=1));
        let mode = || fs::metadata(dir.path(name)).unwrap().permissions().mode() & 0o777;
        dir.run(&format!("umask 022; chmod 600 app.log; {script}"), 0);
        assert_eq!(mode(), 0o600, "{script}");
        if !script.starts_with("cat") {
            dir.run(&format!("umask 022; rm {name}; chmod 644 app.log; {script}"), 0);
            assert_eq!(mode(), 0o644, "{script}");
        }
    }
}
