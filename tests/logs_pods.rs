//! Following many logs that come and go.

#![cfg(all(feature = "cli", feature = "logs", unix))]

mod shell;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, Instant};

use shell::{Dir, numbered};

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

fn cri(tag: char, text: &str) -> String {
    format!("2026-03-01T10:00:00Z stdout {tag} {text}\n")
}

#[test]
fn a_missing_input_stops_no_other_and_is_read_when_it_appears() {
    let dir = Dir::with_log(numbered(1..=1));
    let script = "logs late.log app.log -o out --checkpoint at";
    assert!(dir.run(script, 0).1.contains("cannot read late.log"));
    let _running = dir.start(&format!("{script} --follow"));
    dir.append("app.log", numbered(2..=2));
    dir.wait_for("out", &numbered(1..=2));
    dir.append("late.log", numbered(3..=3));
    dir.wait_for("out", &numbered(1..=3));
    assert!(dir.run("logs mistyped.log --checkpoint other", 2).1.contains("cannot read mistyped"));
    assert!(dir.run("logs 'no*.log'", 2).1.contains("no file matches"));
}

#[test]
fn new_matches_are_followed_and_files_that_are_gone_are_forgotten() {
    let dir = Dir::with_log("");
    dir.run("rm app.log; mkdir pods containers", 0);
    let running =
        dir.start("umask 022; logs 'containers/*.log' --follow -o out --checkpoint at 2> err");
    for (pod, n) in [("a", 1), ("b", 2)] {
        dir.run(&format!("mkdir pods/{pod}; ln -s ../pods/{pod}/0.log containers/{pod}.log"), 0);
        dir.append(&format!("pods/{pod}/0.log"), cri('F', &format!("{{\"n\":{n}}}")));
        dir.wait_for("out", &numbered(1..=n));
    }
    // What is not text is reported, and the others go on.
    dir.append("containers/c.log", b"PK\x03\x04\n\0\0\0\0\0\x21\x5c\x22\x72\x19\0\xff\x01");
    wait_until(|| dir.read("err").contains("not text"));
    dir.append("pods/a/0.log", cri('F', "{\"n\":3}"));
    dir.run("rm -r pods/a containers/a.log", 0);
    dir.wait_for("out", &numbered(1..=3));
    wait_until(|| !dir.read("at").contains("\"path\":\"") || !dir.read("at").contains("/a/0.log"));
    if let Ok(open) = fs::read_dir(format!("/proc/{}/fd", running.0.id())) {
        let files: Vec<_> = open.flatten().flat_map(|file| fs::read_link(file.path())).collect();
        assert!(!format!("{files:?}").contains("/a/0.log"), "{files:?}");
    }
    dir.run(r#"umask 077; echo '{"n":4}' > containers/a.log"#, 0);
    dir.wait_for("out", &numbered(1..=4));
    assert_eq!(fs::metadata(dir.path("out")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_match_that_is_named_like_a_rotated_file_may_be_a_log_of_its_own() {
    for (inputs, name) in [
        ("'app*'", "app.2.log"),
        ("'app.log*'", "app.log.err"),
        ("'app.log.*'", "app.log.20260302"),
    ] {
        let dir = Dir::with_log("");
        dir.append("app.log.20260301", numbered(1..=1));
        dir.append(name, "");
        let _running = dir.start(&format!("logs {inputs} --follow -o out"));
        dir.wait_for("out", &numbered(1..=1));
        // At first it is empty, and then it could be a copy.
        dir.append(name, numbered(1..=1));
        std::thread::sleep(Duration::from_millis(1200));
        dir.append(name, numbered(2..=2));
        dir.wait_for("out", &(numbered(1..=1) + &numbered(1..=2)));
    }
}

#[test]
fn a_run_from_cron_finishes_a_log_that_was_rotated_away_and_then_forgets_it() {
    for inputs in ["'*.log'", "*.log"] {
        let dir = Dir::with_log(numbered(1..=1));
        dir.append("other.log", numbered(2..=2));
        let script = format!("logs {inputs} -o out --checkpoint at");
        dir.run(&script, 0);
        dir.append("app.log", numbered(3..=3));
        dir.run(&format!("mv app.log app.log.1; ({script}); touch app.log; {script}"), 0);
        assert_eq!(dir.read("out"), numbered(1..=3), "{inputs}");
        dir.run(&format!("rm app.log*; {script}"), 0);
        assert!(!dir.read("at").contains("app.log\",\"id"), "{}", dir.read("at"));
    }
}

#[test]
fn a_file_is_read_once_under_any_of_its_names_and_an_output_never() {
    let dir = Dir::with_log(numbered(1..=1));
    let script = "logs '*.log' -o out.log --checkpoint at";
    dir.run(&format!("ln -s app.log link.log; ln app.log hard.log; ({script}); {script}"), 0);
    dir.run(&format!("rm link.log hard.log; mv app.log renamed.log; ({script}); {script}"), 0);
    dir.append("renamed.log", numbered(2..=2));
    dir.run(script, 0);
    assert_eq!(dir.read("out.log"), numbered(1..=2));
}

#[test]
fn five_hundred_logs_are_followed_through_a_rotation_with_few_descriptors() {
    let dir = Dir::with_log("");
    let each = |from: usize| {
        (0..500).for_each(|n| dir.append(&format!("pod{n}.log"), numbered(from + n..=from + n)))
    };
    each(1);
    let _running = dir.start("ulimit -Sn 256; logs 'pod*.log' --follow -o out --checkpoint at");
    wait_until(|| dir.read("out").lines().count() >= 500);
    each(501);
    (0..500).step_by(5).for_each(|n| dir.rename(&format!("pod{n}.log"), &format!("pod{n}.log.1")));
    each(1001);
    wait_until(|| dir.read("out").lines().count() >= 1500);
    assert_eq!(sorted(&dir.read("out")), sorted(&numbered(1..=1500)));
}

#[test]
fn running_out_of_descriptors_delays_records_and_loses_none() {
    let dir = Dir::with_log("");
    (1..=40).for_each(|n| dir.append(&format!("pod{n}.log"), numbered(n..=n)));
    let _running = dir.start("ulimit -n 40; logs 'pod*.log' --follow -o out 2> err");
    wait_until(|| dir.read("err").contains("Too many open files"));
    let first = dir.read("out");
    for n in (1..=40).filter(|n| first.contains(&numbered(*n..=*n))) {
        fs::remove_file(dir.path(&format!("pod{n}.log"))).unwrap();
    }
    wait_until(|| dir.read("out").lines().count() >= 40);
    assert_eq!(sorted(&dir.read("out")), sorted(&numbered(1..=40)));
}

#[test]
fn a_kill_during_an_unfinished_cri_line_repeats_nothing() {
    let dir = Dir::with_log(cri('P', "{\"n\":"));
    dir.append("b.log", "");
    dir.append("c.log", "");
    let script = "logs app.log b.log c.log --follow -o out --checkpoint at";
    for last in [3, 6] {
        let _running = dir.start(script);
        for (n, name) in (last - 2..).zip(["b.log", "c.log", "b.log"]) {
            dir.append(name, numbered(n..=n));
            dir.wait_for("out", &numbered(1..=n));
        }
    }
    dir.run("mv app.log app.log.1", 0);
    dir.append("app.log", cri('F', "7}"));
    dir.run(&script.replace("--follow", ""), 0);
    assert_eq!(dir.read("out"), numbered(1..=7));
}

#[test]
fn an_unfinished_record_is_no_reason_to_repeat_others_on_stdout() {
    let dir = Dir::with_log(numbered(1..=1) + &cri('P', "{\"n\":"));
    assert_eq!(dir.run("logs app.log --checkpoint at", 0).0, numbered(1..=1));
    dir.append("app.log", cri('F', "2}"));
    assert_eq!(dir.run("logs app.log --checkpoint at", 0).0, numbered(2..=2));

    let dir = Dir::with_log(numbered(1..=1) + "{\n  \"n\":\n");
    let script = "logs app.log --format multiline --checkpoint at";
    assert_eq!(dir.run(script, 0).0, numbered(1..=1));
    dir.append("app.log", "  2\n}\n");
    assert_eq!(dir.run(script, 0).0, numbered(2..=2));
}

#[test]
fn kills_while_several_logs_are_busy_repeat_nothing() {
    let dir = Dir::with_log("");
    let script = "logs '*.log' -o out --checkpoint at";
    let mut last = 0;
    for round in 0..25 {
        let running = dir.start(&format!("{script} --follow"));
        for name in ["app.log", "b.log", "c.log"] {
            dir.append(name, numbered(last + 1..=last + 400));
            last += 400;
        }
        // Killed as soon as it has written, which is before it has saved its places.
        let length = || fs::metadata(dir.path("out")).map_or(0, |file| file.len());
        let before = length();
        while length() == before && round % 5 > 0 {
            std::thread::sleep(Duration::from_micros(100));
        }
        drop(running);
    }
    dir.run(script, 0);
    assert!(sorted(&dir.read("out")) == sorted(&numbered(1..=last)));
}
