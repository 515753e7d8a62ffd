//! The command on inputs that are large beside the memory that it may use.

#![cfg(all(feature = "cli", target_os = "linux"))]

mod shell;

use shell::{Dir, numbered};

#[test]
fn all_does_not_hold_its_values() {
    let log = numbered(1..=600_000);
    let dir = Dir::with_log(&log);
    assert!(dir.run("ulimit -v 300000; suture --all app.log", 0).0 == log);
    let array = dir.run("ulimit -v 300000; suture --all --array --require intact < app.log", 0).0;
    assert!(array == format!("[{}]\n", log.trim_end().replace('\n', ",")));
}

#[test]
fn a_long_input_keeps_the_promises_of_a_short_one() {
    let dir = Dir::with_log(numbered(1..=150_000) + "{\"n\":");
    let (stdout, stderr) = dir.run("suture --all --array --require repaired app.log", 1);
    assert!(stdout.is_empty() && stderr.contains("value 150001: partial"), "{stderr}");
    dir.run("{ (suture --all --require repaired app.log); echo $? > status; } | head -n 1", 0);
    assert_eq!(dir.read("status"), "1\n");
    dir.append("app.log", "1}\n</think>{\"n\":0}");
    assert!(dir.run("suture --all app.log", 1).1.contains("were drafts"));
}

#[test]
fn a_pipe_past_the_size_limit_is_refused() {
    // Doubling any buffer of this size would pass the cap.
    let endless = "ulimit -v 600000; { printf '[\"'; tr '\\0' x < /dev/zero; }";
    let dir = Dir::with_log("");
    let stderr = dir.run(&format!("{endless} | suture --explain --max-size 257M"), 1).1;
    assert!(stderr.contains("--max-size"), "{stderr}");
    let script = format!("{endless} | head -c 300M | suture batch --max-line-size 257M");
    assert!(dir.run(&script, 0).0.contains("--max-line-size"));
}

#[test]
fn indenting_does_not_hold_its_output() {
    let dir =
        Dir::with_log(["[".repeat(500), "1,".repeat(30_000), "1".into(), "]".repeat(500)].concat());
    let lines = dir.run("ulimit -v 200000; suture --indent 16 app.log | wc -l", 0).0;
    assert_eq!(lines.trim(), "31001");
}
