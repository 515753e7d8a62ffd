//! Following by content: every way to name a rotated file, copies, links, and the real logrotate.

#![cfg(all(feature = "cli", feature = "gzip", unix))]

mod shell;

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use shell::{Dir, Running, numbered};

/// The command, as a follower that is paused while the files change, or as runs from cron.
struct Reading<'a> {
    dir: &'a Dir,
    script: String,
    running: Option<Running>,
}

impl<'a> Reading<'a> {
    fn start(dir: &'a Dir, inputs: &str, follows: bool, expected: &str) -> Self {
        let script = format!("logs {inputs} -o out --checkpoint at 2>> err");
        let running = follows.then(|| dir.start(&format!("{script} --follow")));
        let reading = Self { dir, script, running };
        reading.after(":", expected);
        reading
    }

    #[track_caller]
    fn after(&self, change: &str, expected: &str) {
        let helpers = r#"put() { echo "{\"n\":$1}" >> "${2:-app.log}"; }"#;
        match &self.running {
            Some(running) => {
                let id = running.0.id();
                self.dir.run(&format!("{helpers}; kill -STOP {id}; {change}; kill -CONT {id}"), 0);
                self.dir.wait_for("out", expected);
            }
            None => {
                self.dir.run(&format!("{helpers}; {change}; ({0}); {0}", self.script), 0);
                assert_eq!(self.dir.read("out"), expected, "{change}: {}", self.dir.read("err"));
            }
        }
    }
}

/// Moves `PREFIX1SUFFIX` to `PREFIX2SUFFIX`, and so on.
fn shift(prefix: &str, suffix: &str) -> String {
    format!(
        "for i in 8 7 6 5 4 3 2 1; do [ ! -e {prefix}$i{suffix} ] || mv {prefix}$i{suffix} {prefix}$((i+1)){suffix}; done"
    )
}

/// Each rotates `app.log` for the `$n`th time.
fn schemes() -> Vec<String> {
    let lumberjack = "app-2026-03-01T10-00-0$n.000.log";
    vec![
        format!("{}; mv app.log app.1.log; gzip app.1.log", shift("app.", ".log.gz")),
        format!("{}; cp app.log app.1.log; : > app.log", shift("app.", ".log")),
        format!("{}; mv app.log app-1.log", shift("app-", ".log")),
        format!("mv app.log {lumberjack}; gzip < {lumberjack} > {lumberjack}.gz; rm {lumberjack}"),
        "gzip < app.log > app-2026-03-01-$n.log.gz; : > app.log".into(),
        "mv app.log app.$n.log".into(),
        "mv app.log app.log.0${n}Feb2026; sleep 0.02".into(),
        "mv app.log 2026030$n-app.log; gzip 2026030$n-app.log".into(),
        "mv app.log @400000006a0${n}beef.s; sleep 0.02".into(),
        format!("mkdir -p old; {}; mv app.log old/app.log.1; gzip old/app.log.1", shift("old/app.log.", ".gz")),
        // As kubelet does: the file before is compressed now, and so is newer than this one.
        "for f in app.log.*[0-9]; do [ ! -e $f ] || { gzip < $f > $f.gz; rm $f; }; done; mv app.log app.log.20260301-10000$n".into(),
    ]
}

fn rotate_through(scheme: &str, inputs: &str, follows: bool, setup: &str) {
    let dir = Dir::with_log(numbered(1..=1));
    dir.run(setup, 0);
    let reading = Reading::start(&dir, inputs, follows, &numbered(1..=1));
    let rotate = |n: usize, record: usize| format!("n={n}; {scheme}; put {record}");
    reading.after(&format!("put 2; {}", rotate(1, 3)), &numbered(1..=3));
    let three = [rotate(2, 5), rotate(3, 6), rotate(4, 7)].join("; ");
    reading.after(&format!("put 4; {three}"), &numbered(1..=7));
    reading.after(&rotate(5, 8), &numbered(1..=8));
    let warnings = dir.read("err");
    let is_expected = |line: &str| !line.contains("warning") || line.contains("read from its copy");
    assert!(warnings.lines().all(is_expected), "{scheme}: {warnings}");
}

#[test]
fn every_scheme_is_followed_by_name_and_through_a_link() {
    for scheme in schemes() {
        for follows in [false, true] {
            rotate_through(&scheme, "app.log", follows, ":");
            let link = "mkdir containers; ln -s ../app.log containers/pod_web-7f3.log";
            rotate_through(&scheme, "containers/pod_web-7f3.log", follows, link);
        }
    }
}

#[test]
fn a_glob_that_matches_the_rotated_files_too_repeats_nothing() {
    let usual = format!("{}; mv app.log app.log.1", shift("app.log.", ""));
    for scheme in schemes().iter().chain([&usual]) {
        rotate_through(scheme, "app*", false, ":");
        for follows in [false, true] {
            rotate_through(scheme, "'app*'", follows, ":");
        }
    }
}

#[test]
fn rotated_files_that_a_glob_matches_at_the_start_are_read_once_and_oldest_first() {
    let rotate = format!(
        "{}; gzip < app.log.1 > app.log.2.gz; mv app.log app.log.1",
        shift("app.log.", ".gz")
    );
    for (inputs, lag) in [("app.log*", 0), ("'app.log*'", 0), ("'app.log.*'", 1)] {
        let dir = Dir::with_log(numbered(3..=3));
        dir.append("app.log.2", numbered(1..=1));
        dir.append("app.log.1", numbered(2..=2));
        dir.run("gzip app.log.2", 0);
        assert_eq!(dir.run("logs 'app.log*'", 0).0, numbered(1..=3));
        let reading = Reading::start(&dir, inputs, false, &numbered(1..=3 - lag));
        for n in 4..=6 {
            reading.after(&format!("{rotate}; put {n}"), &numbered(1..=n - lag));
        }
    }
}

#[test]
fn a_copy_beside_the_log_is_not_a_rotation() {
    for (copy, inputs) in [("app.log.2026030$n", "app.log"), ("app-2026-03-0$n.log", "'app*'")] {
        for rotate in ["mv app.log app.log.1", "cp app.log app.log.1; : > app.log"] {
            for follows in [false, true] {
                let rotate = format!("{}; {rotate}", shift("app.log.", ""));
                let copy = |n, of| format!("n={n}; cp {of} {copy}");
                let dir = Dir::with_log(numbered(1..=1));
                let reading = Reading::start(&dir, inputs, follows, &numbered(1..=1));
                // Of the file that is being read, of one that never was the live one, and of an old one.
                reading.after(&format!("{}; put 2", copy(1, "app.log")), &numbered(1..=2));
                let change = format!(
                    "put 3; {}; {rotate}; put 4; {}; put 5; {rotate}; put 6",
                    copy(2, "app.log"),
                    copy(3, "app.log")
                );
                reading.after(&change, &numbered(1..=6));
                let change =
                    format!("{}; {rotate}; put 7; {}", copy(4, "app.log.2"), copy(5, "app.log"));
                reading.after(&change, &numbered(1..=7));
                reading.after(&format!("{rotate}; put 8"), &numbered(1..=8));
            }
        }
    }
}

#[test]
fn files_with_the_same_first_lines_are_not_taken_for_copies() {
    let banner = format!("{{\"banner\":\"{}\"}}\n", "=".repeat(3000));
    for rotate in ["mv app.log app.log.1", "cp app.log app.log.1; : > app.log"] {
        let dir = Dir::with_log(&banner);
        dir.append("banner", &banner);
        let reading = Reading::start(&dir, "app.log", false, &banner);
        let rotate = format!("{}; {rotate}; cat banner >> app.log", shift("app.log.", ""));
        let expected: String = (1..=3).map(|n| banner.clone() + &numbered(n..=n)).collect();
        reading.after(&format!("put 1; {rotate}; put 2; {rotate}; put 3"), &expected);
    }
    // Nothing copies in a scheme that renames, so even equal files are all read.
    let dir = Dir::with_log(numbered(1..=1));
    let reading = Reading::start(&dir, "app.log", false, &numbered(1..=1));
    let rotate = format!("{}; mv app.log app.log.1; put 1", shift("app.log.", ""));
    reading.after(&format!("{rotate}; {rotate}"), &numbered(1..=1).repeat(3));
}

#[test]
fn another_log_with_a_similar_name_is_left_alone() {
    for rotate in ["mv app.log app.log.1", "cp app.log app.log.1; : > app.log"] {
        let dir = Dir::with_log(numbered(1..=1));
        dir.append("app-2.log", numbered(1..=1));
        let reading = Reading::start(&dir, "app.log", false, &numbered(1..=1));
        let others = "put 90 app-2.log; put 91 app-3.log; put 92 app2.log.1; put 93 webapp.log.1";
        reading.after(&format!("put 2; {rotate}; {others}; put 3"), &numbered(1..=3));
    }
}

#[test]
fn a_copy_that_lacks_the_last_lines_that_were_read_is_not_read_again() {
    for count in [2, 500] {
        let dir = Dir::with_log(numbered(1..=count));
        dir.run("cp app.log app.log.1", 0);
        dir.append("app.log", numbered(count + 1..=count + 1));
        let reading = Reading::start(&dir, "app.log", false, &numbered(1..=count + 1));
        reading.after(&format!(": > app.log; put {}", count + 2), &numbered(1..=count + 2));
    }
}

/// Rotates with the real logrotate while a writer is busy, and kills the reader now and then.
fn under_logrotate(settings: &str, inputs: &str) {
    const ROTATIONS: usize = 8;
    let dir = Dir::with_log("");
    let (log, copies) = (dir.path("app.log"), settings.contains("copytruncate"));
    fs::create_dir(dir.path("old")).unwrap();
    let script = format!("logs {inputs} --follow -o out --checkpoint at 2>> err");
    let mut running = dir.start(&script);
    dir.append("app.log", numbered(1..=1));
    dir.wait_for("out", &numbered(1..=1));
    let (stop, stopped) = mpsc::channel::<()>();
    let path = log.clone();
    let writer = std::thread::spawn(move || {
        let mut last = 1;
        while stopped.recv_timeout(Duration::from_micros(500)) == Err(RecvTimeoutError::Timeout) {
            let mut file = File::options().create(true).append(true).open(&path).unwrap();
            file.write_all(numbered(last + 1..=last + 5).as_bytes()).unwrap();
            last += 5;
        }
        last
    });
    for round in 0..ROTATIONS {
        // A date is used only once, so each round has a second of its own.
        let settings = settings.replace("SECOND", &format!("{round:02}"));
        let config = format!("{} {{\nrotate 99\nmissingok\n{settings}\n}}\n", log.display());
        fs::write(dir.path("config"), config).unwrap();
        std::thread::sleep(Duration::from_millis([30, 10, 150][round % 3]));
        dir.run("chmod 644 config; PATH=$PATH:/usr/sbin logrotate -f -s state config", 0);
        if round % 4 == 2 {
            drop(running);
            running = dir.start(&script);
        }
    }
    drop(stop);
    let written = writer.join().unwrap();
    // logrotate itself loses what is written between a copy and its truncation, or to a file that
    // it has compressed. So all that is on disk must come out, and nothing twice.
    dir.append("app.log", numbered(written + 1..=written + 1));
    let on_disk = dir.run("find . -name 'app*' -type f | xargs zcat -f", 0).0;
    let start = std::time::Instant::now();
    let missing = |out: &str| {
        let lines: std::collections::HashSet<_> = out.lines().collect();
        on_disk
            .lines()
            .filter(|line| line.starts_with('{') && line.ends_with('}') && !lines.contains(line))
            .count()
    };
    while missing(&dir.read("out")) > 0 && start.elapsed() < Duration::from_secs(30) {
        std::thread::sleep(Duration::from_millis(50));
    }
    drop(running);
    dir.run(&script.replace("--follow", ""), 0);
    let out = dir.read("out");
    let mut lines: Vec<_> = out.lines().filter(|line| !line.contains("_suture")).collect();
    let (count, context) = (lines.len(), format!("{settings}, {inputs}: {}", dir.read("err")));
    lines.sort_unstable();
    lines.dedup();
    assert_eq!((missing(&out), count - lines.len()), (0, 0), "lost and doubled with {context}");
    let may_lose = copies || settings.contains("compress") && !settings.contains("delaycompress");
    assert!(may_lose || count == written + 1, "{count} of {written} with {context}");
}

#[test]
fn the_real_logrotate_under_a_busy_writer_loses_and_doubles_nothing() {
    let found =
        Command::new("sh").args(["-c", "PATH=$PATH:/usr/sbin command -v logrotate"]).output();
    assert!(found.unwrap().status.success(), "this test needs logrotate");
    let dated = "dateext\ndateformat -%Y%m%d-SECOND";
    for settings in [
        "nocreate",
        "nocreate\ncompress",
        "nocreate\ncompress\ndelaycompress",
        "copytruncate",
        "copytruncate\ncompress",
        "nocreate\nextension .log\ncompress",
        "copytruncate\nextension .log",
        &format!("nocreate\n{dated}\ncompress"),
        &format!("copytruncate\n{dated}\nextension .log\ncompress"),
        "nocreate\nolddir old\ncompress\ndelaycompress",
        "nocreate\nstart 0",
        "copy",
    ] {
        under_logrotate(settings, "app.log");
        under_logrotate(settings, "'app*'");
    }
}
