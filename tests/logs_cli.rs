//! `suture logs`: its files, its messages, and following.

#![cfg(all(feature = "cli", feature = "logs", unix))]

mod shell;

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use shell::{Dir, Running, numbered};

const LOG: &[u8] = b"{\"n\":1}\nup\xff\n{\"n\":2,\"m\":\"cu\n";
const CLEAN: &str = "{\"n\":1}\n{\"n\":2,\"m\":\"cu\"}\n";

#[test]
fn the_summary_and_the_rejects_account_for_the_input() {
    let dir = Dir::with_log(LOG);
    let (stdout, stderr) = dir.run("logs --no-mark --rejects bad < app.log", 0);
    assert_eq!(stdout, CLEAN);
    assert_eq!(
        stderr,
        "suture: 2 records (1 intact, 1 partial) from 27 bytes (7 intact, 14 mended, 3 skipped, 3 between records)\n\
         suture: skipped 3 bytes in 1 place; see bad\n"
    );
    assert_eq!(
        dir.read("bad"),
        r#"{"version":1,"offset":8,"length":3,"action":"skipped","reason":"not_json","base64":"dXD/"}
{"version":1,"offset":12,"length":14,"action":"mended","reason":"cut","text":"{\"n\":2,\"m\":\"cu"}
"#
    );
    let (stdout, stderr) = dir.run("logs --stats app.log - < app.log", 0);
    let stats: Value = serde_json::from_str(&stderr).unwrap();
    assert_eq!(
        stats["bytes"],
        json!({"input": 54, "intact": 14, "mended": 28, "skipped": 6, "framing": 6})
    );
    assert!(
        stdout.contains(r#""offset":12,"file":"app.log""#) && stdout.contains(r#""file":"stdin""#)
    );
}

#[test]
fn the_output_may_replace_an_input_through_a_link() {
    let dir = Dir::with_log(LOG);
    fs::set_permissions(dir.path("app.log"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("app.log", dir.path("link")).unwrap();
    dir.run("logs --no-mark app.log -o link --rejects bad", 0);
    assert_eq!(dir.read("app.log"), CLEAN);
    assert_eq!(fs::metadata(dir.path("app.log")).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(dir.path("link").is_symlink());
}

#[test]
fn the_output_is_untouched_by_a_failed_write_or_a_kill() {
    let dir = Dir::with_log(numbered(1..=20_000));
    dir.append("out", "old");
    let (_, stderr) = dir.run("trap '' XFSZ; ulimit -f 8; logs app.log -o out", 2);
    assert!(stderr.contains("cannot write out"), "{stderr}");
    assert_eq!((dir.read("out").as_str(), fs::read_dir(dir.path("")).unwrap().count()), ("old", 2));

    let mut running = dir.start("logs -o out");
    running.0.stdin.as_mut().unwrap().write_all(numbered(1..=50_000).as_bytes()).unwrap();
    drop(running);
    assert_eq!(dir.read("out"), "old");

    dir.run("logs --rejects /dev/stderr app.log > /dev/null 2>> out", 0);
    assert!(dir.read("out").starts_with("oldsuture: 20000 records"));
}

#[test]
fn what_would_lose_data_or_cannot_work_is_refused() {
    let dir = Dir::with_log(LOG);
    dir.append("not-a-checkpoint", LOG);
    for (script, message) in [
        ("logs app.log --rejects ./app.log", "--rejects is the input"),
        ("logs app.log >> app.log", "stdout is the input"),
        ("logs app.log --follow -o app.log", "-o is the input"),
        ("logs app.log --range 0:5 -o app.log", "-o is the input"),
        ("logs app.log -o x --rejects ./x", "the same file"),
        ("logs app.log missing -o app.log", "cannot read missing"),
        ("logs app.log --range 5:1", "START is after END"),
        ("logs --range 0:1 < app.log", "needs one regular file"),
        ("logs app.log --range 0:1 --format docker", "cannot be split"),
        ("logs app.log --checkpoint not-a-checkpoint", "as a checkpoint"),
    ] {
        let (stdout, stderr) = dir.run(script, 2);
        assert!(stdout.is_empty() && stderr.contains(message), "{script}: {stderr}");
        assert_eq!(fs::read(dir.path("app.log")).unwrap(), LOG);
    }
}

#[test]
fn ranges_add_up_and_a_closed_pipe_ends_the_run_quietly() {
    let dir = Dir::with_log(LOG);
    let (parts, _) = dir.run("(logs app.log --range :12); logs app.log --range 12:", 0);
    assert_eq!(parts, dir.run("logs app.log", 0).0);
    dir.append("big", numbered(1..=100_000));
    assert_eq!(dir.run("logs big | head -n 1", 0), (numbered(1..=1), String::new()));
}

#[test]
fn following_waits_for_a_line_and_survives_rotation_and_a_kill() {
    let dir = Dir::with_log("{\"n\":2}\n{\"n\":");
    dir.append("out", "{\"n\":1}");
    let script = "logs --follow app.log -o out --checkpoint at";
    let running = dir.start(script);
    dir.wait_for("out", &numbered(1..=2));
    dir.append("app.log", "3}\n");
    dir.wait_for("out", &numbered(1..=3));

    dir.rename("app.log", "app.log.1");
    dir.append("app.log", "");
    dir.append("app.log.1", "{\"n\":4}");
    dir.append("app.log", numbered(5..=5));
    dir.wait_for("out", &numbered(1..=5));

    // Truncated, and longer than before by the time it is looked at.
    fs::write(dir.path("app.log"), numbered(6..=8)).unwrap();
    dir.wait_for("out", &numbered(1..=8));
    drop(running);
    dir.append("app.log", numbered(9..=9));
    let _running = dir.start(script);
    dir.wait_for("out", &numbered(1..=9));
}

#[test]
fn a_checkpoint_finds_its_file_after_rotations_and_repeats_nothing() {
    let dir = Dir::with_log("{\"n\":1}\n{\"n\":");
    let script = "logs app.log -o out --checkpoint at";
    assert!(dir.run(script, 0).1.contains("left for the next run"));
    dir.append("app.log", "2}\n{\"n\":3}\n");
    // A run that was killed in the middle of a write, before its next checkpoint.
    dir.append("out", "{\"n\":2}\n{\"n");
    dir.rename("app.log", "app.log.2");
    dir.append("app.log.1", numbered(4..=4));
    dir.append("app.log", numbered(5..=5));
    dir.run(script, 0);
    dir.run(script, 0);
    assert_eq!(dir.read("out"), numbered(1..=5));

    dir.append("app.log", numbered(6..=6));
    fs::copy(dir.path("app.log"), dir.path("app.log.1")).unwrap();
    fs::write(dir.path("app.log"), numbered(7..=7)).unwrap();
    dir.run(script, 0);
    fs::write(dir.path("app.log"), numbered(8..=8)).unwrap();
    assert!(dir.run(script, 0).1.contains("was replaced since the checkpoint"));
    assert_eq!(dir.read("out"), numbered(1..=8));
}

#[test]
fn a_kill_repeats_nothing_from_several_inputs() {
    let dir = Dir::with_log(numbered(1..=1));
    dir.append("other.log", numbered(2..=2));
    let script = "logs app.log other.log -o out --checkpoint at";
    dir.run(script, 0);
    // The run that was killed had got to the second input, and the first has grown since.
    dir.append("other.log", numbered(3..=4));
    dir.append("out", "{\"n\":3}\n{\"n");
    dir.append("app.log", numbered(5..=5));
    dir.run(script, 0);
    dir.append("app.log", numbered(6..=6));
    dir.append("other.log", numbered(7..=7));
    dir.run(script, 0);
    assert_eq!(dir.read("out"), numbered(1..=7));
}

/// Whether `now` has all that `stored` has, since a version may only gain members.
fn extends(now: &Value, stored: &Value) -> bool {
    match stored.as_object() {
        Some(members) => members.iter().all(|(key, value)| extends(&now[key], value)),
        None => now == stored,
    }
}

#[test]
fn what_version_1_stored_is_still_written_and_read() {
    let marked = include_str!("../corpus/logs/v1/marked.jsonl");
    let dir = Dir::with_log(include_bytes!("../corpus/logs/damaged.log"));
    let (records, stats) = dir.run("logs app.log --rejects bad --stats", 0);
    for (now, stored) in [
        (records, marked),
        (dir.read("bad"), include_str!("../corpus/logs/v1/rejects.jsonl")),
        (stats, include_str!("../corpus/logs/v1/stats.json")),
    ] {
        assert_eq!(now.lines().count(), stored.lines().count());
        for (now, stored) in now.lines().zip(stored.lines()) {
            assert!(extends(&now.parse().unwrap(), &stored.parse().unwrap()), "{now}");
        }
    }
    dir.append("out", marked);
    assert_eq!(dir.run("logs out", 0).0, marked);

    let path = dir.path("app.log").canonicalize().unwrap();
    let checkpoint = include_str!("../corpus/logs/v1/checkpoint.json");
    dir.append("at", checkpoint.replace("/var/log/app.log", path.to_str().unwrap()));
    dir.append("app.log", numbered(6..=6));
    dir.run("logs app.log -o out --checkpoint at", 0);
    assert_eq!(dir.read("out"), [marked, &numbered(6..=6)].concat());
    // The same checkpoint, when the log has been rotated twice since.
    fs::write(dir.path("at"), checkpoint.replace("/var/log/app.log", path.to_str().unwrap()))
        .unwrap();
    fs::write(dir.path("out"), marked).unwrap();
    (7..=8).for_each(|n| dir.rotate(ROTATIONS[0], numbered(n..=n)));
    dir.run("logs app.log -o out --checkpoint at", 0);
    assert_eq!(dir.read("out"), [marked, &numbered(6..=8)].concat());
    dir.append("later", r#"{"version":2,"inputs":{}}"#);
    assert!(dir.run("logs app.log --checkpoint later", 2).1.contains("it has version 2"));
}

#[cfg(all(feature = "gzip", feature = "zstd", feature = "xz", feature = "bzip2"))]
#[test]
fn files_are_compressed_by_their_extension_and_read_by_their_content() {
    let log = numbered(1..=30_000);
    let dir = Dir::with_log(&log);
    for (name, magic) in
        [("a.gz", &b"\x1f\x8b"[..]), ("a.zst", b"\x28\xb5"), ("a.xz", b"\xfd7z"), ("a.bz2", b"BZh")]
    {
        dir.run(&format!("(logs app.log -o {name}); logs {name} -o {name}"), 0);
        let bytes = fs::read(dir.path(name)).unwrap();
        assert!(bytes.starts_with(magic) && bytes.len() < log.len() / 2, "{name}");

        // A writer crashed in its first member, and the next run appended a whole one.
        let damaged = [&bytes[..bytes.len() / 2], &bytes].concat();
        fs::write(dir.path("damaged"), &damaged).unwrap();
        for threads in [1, 2] {
            assert!(
                dir.run(&format!("cat {name} {name} | logs --threads {threads}"), 0).0
                    == log.repeat(2)
            );
            let (stdout, stderr) = dir.run(&format!("logs damaged --threads {threads}"), 0);
            assert!(stdout.ends_with(&log) && stderr.contains("cut short"), "{name}: {stderr}");
        }
        assert!(dir.run("logs damaged -o damaged", 2).1.contains("was not replaced"));
        assert!(
            dir.run("logs damaged --max-skipped 1M > /dev/null", 1)
                .1
                .contains("could not be decoded")
        );
        assert_eq!(fs::read(dir.path("damaged")).unwrap(), damaged);

        let (stdout, stderr) = dir.run(&format!(r#""$0" {name}"#), 2);
        assert!(stdout.is_empty() && stderr.contains("data, not text"), "{stderr}");
        dir.run(&format!("logs app.log --checkpoint at -o {name}"), 2);
        assert_eq!(fs::read(dir.path(name)).unwrap(), bytes);
    }
    dir.run("echo up | logs --rejects bad.gz", 0);
    assert!(dir.run("logs bad.gz", 0).0.contains(r#""text":"up""#));
}

#[test]
fn binary_input_is_refused_and_never_replaced() {
    let fields = b"0000644\0".repeat(8);
    let tar = [&b"app.log"[..], &[0; 93], &fields, &[0; 348], CLEAN.as_bytes()].concat();
    let text = |units: fn(char) -> Vec<u8>| CLEAN.chars().flat_map(units).collect::<Vec<u8>>();
    let noise = (0..20_000_u64)
        .map(|n| (n.pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8)
        .collect();
    for (bytes, message) in [
        ([b"PK\x03\x04\n\0\0\0\0\0\x21\x5c\x22\x72\x19\0", CLEAN.as_bytes()].concat(), "not text"),
        ([b"\x04\x22\x4d\x18\x64\x40\xa7\x1a\0\0\x80", CLEAN.as_bytes()].concat(), "not text"),
        (tar, "not text"),
        (noise, "not text"),
        ([b"\xff\xfe\0\0".to_vec(), text(|c| vec![c as u8, 0, 0, 0])].concat(), "not text"),
        (text(|c| vec![c as u8, 0]), "UTF-16 without a byte order mark"),
        (text(|c| vec![0, c as u8]), "UTF-16 without a byte order mark"),
    ] {
        let dir = Dir::with_log(&bytes);
        let stderr = dir.run("logs app.log -o app.log", 2).1;
        assert!(stderr.contains(message), "{stderr}");
        assert_eq!(fs::read(dir.path("app.log")).unwrap(), bytes);
        for script in
            ["logs < app.log", "logs app.log --range 9:", "logs -f app.log", "suture batch app.log"]
        {
            assert!(dir.run(script, 2).1.contains(message), "{script}");
        }
    }
}

#[test]
fn the_rejects_are_no_more_readable_than_the_input() {
    let dir = Dir::with_log(LOG);
    let mode = |name| fs::metadata(dir.path(name)).unwrap().permissions().mode() & 0o777;
    dir.run("umask 022; chmod 644 app.log; logs app.log --rejects old", 0);
    assert_eq!(mode("old"), 0o644);
    dir.run("chmod 640 app.log; logs app.log --rejects old", 0);
    assert_eq!(mode("old"), 0o640);
    dir.run("chmod 600 app.log", 0);
    for (script, name) in [
        ("logs app.log --rejects new", "new"),
        ("logs --rejects redirected < app.log", "redirected"),
        ("logs app.log --checkpoint at --rejects appended", "appended"),
        ("logs app.log --checkpoint at --rejects old", "old"),
    ] {
        dir.run(&format!("umask 022; {script}"), 0);
        assert_eq!(mode(name), 0o600, "{script}");
    }
}

#[test]
fn skipping_too_much_fails_the_run_and_replaces_no_input() {
    // 3 of its 27 bytes are skipped.
    let dir = Dir::with_log(LOG);
    for (limit, code) in
        [("3", 0), ("2", 1), ("1K", 0), ("11.2%", 0), ("11%", 1), ("101%", 2), ("x", 2)]
    {
        let (stdout, _) =
            dir.run(&format!("logs app.log --mark never --max-skipped {limit}"), code);
        assert_eq!(stdout, if code == 2 { "" } else { CLEAN });
    }
    assert!(
        dir.run("logs app.log --no-mark --max-skipped 0 -o out", 1).1.contains("3 of 27 bytes")
    );
    dir.run("logs app.log --max-skipped 0 -o app.log --rejects bad", 1);
    assert_eq!((&*dir.read("out"), &*fs::read(dir.path("app.log")).unwrap()), (CLEAN, LOG));
    assert_eq!(dir.read("bad").lines().count(), 2);
    dir.run("logs app.log --max-skipped 0 --follow", 1);
}

#[test]
fn a_checkpoint_is_locked_until_its_run_ends() {
    let dir = Dir::with_log(numbered(1..=1));
    let script = "logs app.log -o out --checkpoint at";
    let running = dir.start(&format!("{script} --follow"));
    // The file is replaced with each record, and stays locked.
    for last in 2..=4 {
        dir.append("app.log", numbered(last..=last));
        dir.wait_for("out", &numbered(1..=last));
        assert!(dir.run(script, 2).1.contains("locked by another run"));
    }
    drop(running);
    dir.append("app.log", numbered(5..=20_000));
    dir.run(&format!("for _ in 1 2 3 4; do ({script}) & done; wait"), 0);
    assert!(dir.read("out") == numbered(1..=20_000));
}

impl Dir {
    /// As logrotate does, with the old files shifted up, and `new` in the new one.
    fn rotate(&self, how: &str, new: String) {
        let shift = "for n in 4 3 2 1; do for z in '' .gz; do [ ! -e app.log.$n$z ] || mv app.log.$n$z app.log.$((n+1))$z; done; done";
        self.run(&format!("{shift}; {how}"), 0);
        self.append("app.log", new);
    }

    /// Keeps a run from reading while `act` changes the files.
    fn pause(&self, running: &Running, act: impl FnOnce()) {
        self.run(&format!("kill -STOP {}", running.0.id()), 0);
        act();
        self.run(&format!("kill -CONT {}", running.0.id()), 0);
    }

    #[track_caller]
    fn wait_for_warning(&self, text: &str) {
        let start = Instant::now();
        while !self.read("err").contains(text) {
            assert!(start.elapsed() < Duration::from_secs(60), "{}", self.read("err"));
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

const ROTATIONS: &[&str] = &[
    "mv app.log app.log.1",
    "cp app.log app.log.1; : > app.log",
    "mv app.log app.log-$((20260301 + $(ls app.log* | wc -l)))",
    #[cfg(feature = "gzip")]
    "mv app.log app.log.1; gzip app.log.1",
    #[cfg(feature = "gzip")]
    "mv app.log app.log.1; [ ! -e app.log.2 ] || { gzip < app.log.2 > app.log.2.gz; rm app.log.2; }",
];

#[test]
fn a_reader_that_is_behind_reads_every_rotated_file_in_order() {
    for how in ROTATIONS.iter().chain(&["mv app.log app-2026-03-0$(ls app* | wc -l).log"]) {
        for follows in [true, false] {
            let dir = Dir::with_log("{\"old\":true}\n");
            dir.rotate(how, numbered(1..=1));
            let script = "logs app.log -o out --checkpoint at 2>> err";
            let running = follows.then(|| dir.start(&format!("{script} --follow")));
            for last in [1, 5, 9] {
                let rotate = || {
                    dir.append("app.log", numbered(last - 3..=last - 3));
                    (last - 2..=last).for_each(|n| dir.rotate(how, numbered(n..=n)));
                };
                match &running {
                    _ if last == 1 => {}
                    Some(running) => dir.pause(running, rotate),
                    None => rotate(),
                }
                if !follows {
                    dir.run(script, 0);
                    assert_eq!(dir.read("out"), numbered(1..=last), "{how}: {}", dir.read("err"));
                }
                dir.wait_for("out", &numbered(1..=last));
            }
            assert!(
                how.starts_with("cp") || !dir.read("err").contains("warning"),
                "{how}: {}",
                dir.read("err")
            );
        }
    }
}

#[test]
fn a_log_may_be_a_link_to_its_newest_file_or_count_upwards() {
    let link = "touch app.log.2026030$n; [ -L app.log ] || mv app.log app.log.20260300; ln -sf app.log.2026030$n app.log";
    let upwards = "mv app.log app.log.$n; gzip app.log.$n";
    for how in [link].into_iter().chain(cfg!(feature = "gzip").then_some(upwards)) {
        let (dir, script) = (Dir::with_log(numbered(1..=1)), "logs app.log -o out --checkpoint at");
        dir.run(script, 0);
        for n in 1..=2 {
            dir.run(&format!("n={n}; {how}; sleep 0.1"), 0);
            dir.append("app.log", numbered(n + 1..=n + 1));
        }
        dir.run(script, 0);
        dir.append("app.log", numbered(4..=4));
        dir.run(script, 0);
        assert_eq!(dir.read("out"), numbered(1..=4), "{how}");
    }
}

#[test]
fn a_log_that_was_empty_at_the_checkpoint_is_found_after_a_rotation() {
    for how in ROTATIONS {
        let (dir, script) = (Dir::with_log(""), "logs app.log -o out --checkpoint at");
        dir.run(script, 0);
        // File times are as coarse as the kernel's tick.
        std::thread::sleep(Duration::from_millis(20));
        dir.append("app.log", numbered(1..=1));
        dir.rotate(how, numbered(2..=2));
        dir.run(&format!("({script}); {script}"), 0);
        assert_eq!(dir.read("out"), numbered(1..=2), "{how}");
    }
}

#[test]
fn a_file_of_which_only_half_a_line_was_read_is_found_after_a_rotation() {
    for how in ROTATIONS {
        let (dir, script) = (Dir::with_log("{\"n\":1}"), "logs app.log -o out --checkpoint at");
        dir.run(script, 0);
        dir.rotate(how, numbered(2..=2));
        dir.run(script, 0);
        assert_eq!(dir.read("out"), numbered(1..=2), "{how}");
    }
}

#[test]
fn a_renamed_file_is_still_read_after_the_new_one() {
    let dir = Dir::with_log(numbered(1..=1));
    let script = "logs app.log -o out --checkpoint at";
    let running = dir.start(&format!("{script} --follow"));
    dir.wait_for("out", &numbered(1..=1));
    dir.rotate(ROTATIONS[0], numbered(2..=2));
    dir.wait_for("out", &numbered(1..=2));
    dir.append("app.log.1", numbered(3..=3));
    dir.wait_for("out", &numbered(1..=3));
    drop(running);
    dir.append("app.log.1", numbered(4..=4));
    dir.rotate(ROTATIONS[0], numbered(5..=5));
    dir.run(&format!("({script}); {script}"), 0);
    assert_eq!(dir.read("out"), numbered(1..=5));
}

#[test]
fn following_warns_of_each_file_that_it_may_have_missed() {
    for (lose, warning) in [
        ("mv app.log app.log.3; echo {} > app.log.1", "app.log.3 and app.log is gone"),
        ("mv app.log app.log.2; echo {} > app.log.0", "app.log.2 and app.log is gone"),
        ("mv app.log app.log.1; sleep 0.1; echo {} > app.log.3", "app.log.1 and app.log is gone"),
        ("mv app.log app.log.1; echo {} > app.log.01Feb", "01Feb is not read"),
        (r"mv app.log app.log.2; printf '\4\0\377\1\2' > app.log.1", "its records are missed"),
        ("rm app.log; echo {} > other", "the old file is gone"),
        (": > app.log", "no copy was found"),
    ] {
        let dir = Dir::with_log(numbered(1..=1));
        let running = dir.start("logs app.log --follow -o out 2> err");
        dir.wait_for("out", &numbered(1..=1));
        dir.pause(&running, || dir.rotate(lose, numbered(2..=2)));
        dir.wait_for_warning(warning);
    }
}

#[test]
fn a_record_that_spans_lines_waits_for_its_rest_but_not_for_ever() {
    let (dir, script) =
        (Dir::with_log("{\"n\":1}\n{\"n\":\n"), "logs app.log --no-mark -o out --checkpoint at");
    let set_time = |time| File::open(dir.path("app.log")).unwrap().set_modified(time).unwrap();
    // However slow the machine is, the file has only just been written.
    set_time(std::time::SystemTime::now() + Duration::from_secs(600));
    assert!(dir.run(script, 0).1.contains("left for the next run"));
    dir.append("app.log", "2}\n{\"n\":3,\n");
    let _running = dir.start(&format!("{script} --follow"));
    dir.wait_for("out", &numbered(1..=3));
}
