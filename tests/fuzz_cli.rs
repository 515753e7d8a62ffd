//! `suture fuzz`, on small programs with planted bugs. It needs `python3`.
#![cfg(all(unix, feature = "cli", feature = "fuzz"))]

mod common;

use common::command::{Run, Sandbox};
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};
use std::sync::LazyLock;

const PLANTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/planted/parser.py");
const SUTURE: &str = env!("CARGO_BIN_EXE_suture");

/// The interpreter itself, since a version manager's wrapper is slow to start.
static PYTHON: LazyLock<String> = LazyLock::new(|| {
    let found = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).output();
    String::from_utf8(found.expect("python3 is needed").stdout).unwrap().trim().into()
});

fn fuzz(sandbox: &Sandbox, flags: &str, command: &[&str]) -> Run {
    let flags: Vec<_> = flags.split_whitespace().collect();
    sandbox.run(&[&["fuzz"], &flags[..], &["--"], command].concat(), "")
}

fn planted(sandbox: &Sandbox, flags: &str, bugs: &[&str]) -> Run {
    fuzz(sandbox, flags, &[&[&**PYTHON, "-S", PLANTED], bugs].concat())
}

/// The name and text of each file in the output folder.
fn saved(sandbox: &Sandbox) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(sandbox.path().join("suture-fuzz")).into_iter().flatten();
    let file = |entry: std::fs::DirEntry| {
        let text = String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()).into();
        (entry.file_name().into_string().unwrap(), text)
    };
    let mut files: Vec<_> = entries.flatten().map(file).collect();
    files.sort();
    files
}

#[track_caller]
fn assert_found(run: &Run, sandbox: &Sandbox, files: &[(&str, &str)]) {
    let saved = saved(sandbox);
    let saved: Vec<_> = saved.iter().map(|(name, text)| (&**name, &**text)).collect();
    assert_eq!((run.code, &*saved), (i32::from(!files.is_empty()), files), "{}", run.stdout);
}

/// Runs the last command that was printed to reproduce a fault.
fn reproduce(sandbox: &Sandbox, run: &Run) -> Output {
    let line = run.stdout.lines().rev().find_map(|line| line.strip_prefix("  reproduce ")).unwrap();
    let script = format!("ulimit -c 0; exec {line}");
    Command::new("sh").args(["-c", &script]).current_dir(sandbox.path()).output().unwrap()
}

#[test]
fn sound_programs_have_nothing_to_report() {
    let sandbox = Sandbox::new();
    let adapter = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/adapters/python_json.py");
    for (run, count) in [
        (planted(&sandbox, "--count 40", &[]), 40),
        (fuzz(&sandbox, "--count 2000 --batch", &[&PYTHON, adapter]), 2000),
        (fuzz(&sandbox, "--count 150", &[SUTURE]), 150),
        (fuzz(&sandbox, "--count 50", &[SUTURE, "--cut", "keep"]), 50),
    ] {
        assert_found(&run, &sandbox, &[]);
        assert!(run.stdout.contains(&format!("No fault in {count} inputs")), "{run:?}");
        assert!(run.stderr.contains(&format!("{count}/{count} inputs")), "{run:?}");
    }
    assert_eq!(std::fs::read_dir(sandbox.path()).unwrap().count(), 0);
}

#[test]
fn a_crash_is_found_shrunk_and_reproduced() {
    let sandbox = Sandbox::new();
    let run = planted(&sandbox, "--count 30", &["crashes"]);
    assert_found(&run, &sandbox, &[("crash.json", r"\u")]);
    assert!(run.stdout.contains("killed by SIGABRT"), "{run:?}");
    assert_eq!(reproduce(&sandbox, &run).status.signal(), Some(6));
}

#[test]
fn a_hang_is_found_and_shrunk() {
    let sandbox = Sandbox::new();
    let run = planted(&sandbox, "--count 200 --timeout 2 --batch", &["batch", "hangs"]);
    assert_found(&run, &sandbox, &[("hang.batch", "3a\n"), ("hang.json", ":")]);
}

#[test]
fn an_invented_value_is_found_shrunk_and_reproduced() {
    let sandbox = Sandbox::new();
    let run = planted(&sandbox, "--count 40", &["invents"]);
    assert_found(&run, &sandbox, &[("wrong-valid.json", r#"{"":null}"#)]);
    assert_eq!(reproduce(&sandbox, &run).stdout, b"{\"\": null, \"invented\": 1}\n");
}

#[test]
fn a_lost_value_is_found_and_shrunk() {
    let sandbox = Sandbox::new();
    let run = planted(&sandbox, "--count 40", &["loses"]);
    let lost = saved(&sandbox).into_iter().find(|(name, _)| name == "lost-valid.json");
    assert_eq!((run.code, &*lost.unwrap().1), (1, "[false]"));
    assert_eq!(reproduce(&sandbox, &run).stdout, b"[]\n");
}

#[test]
fn dependence_on_chunking_is_found_shrunk_and_reproduced() {
    let sandbox = Sandbox::new();
    let run = planted(&sandbox, "--count 300 --batch --whole-characters", &["batch", "chunking"]);
    assert_found(&run, &sandbox, &[]);
    let run = planted(&sandbox, "--count 300 --batch", &["batch", "chunking"]);
    let [(batch, _), (_, input)] = &saved(&sandbox)[..] else { panic!("{run:?}") };
    assert!(run.code == 1 && batch == "chunking.batch" && input.chars().count() <= 5, "{run:?}");
    let answers = String::from_utf8(reproduce(&sandbox, &run).stdout).unwrap();
    let is_garbled: Vec<_> = answers.lines().map(|line| line.contains(r"\ufffd")).collect();
    assert_eq!(is_garbled, [false, true]);
}

#[test]
fn one_run_finds_several_faults_and_can_ignore_some() {
    let sandbox = Sandbox::new();
    let bugs = ["batch", "crashes", "invents", "loses"];
    assert_eq!(planted(&sandbox, "--count 60 --batch --ignore wrong", &bugs).code, 1);
    let names: Vec<_> = saved(&sandbox).into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["crash.batch", "crash.json", "lost-valid.batch", "lost-valid.json"]);
}

#[test]
fn a_fault_that_needs_earlier_inputs_is_said_to() {
    let run = planted(&Sandbox::new(), "--count 300 --batch", &["batch", "stateful"]);
    assert!(run.code == 1 && run.stdout.contains("needs earlier inputs"), "{run:?}");
}

#[test]
fn a_child_may_pass_the_output_on_after_the_exit() {
    let sandbox = Sandbox::new();
    let run = fuzz(&sandbox, "--count 1", &["sh", "-c", r#"a=$(cat); (sleep 0.1; echo "$a") &"#]);
    assert_found(&run, &sandbox, &[]);
}

#[test]
fn an_interrupted_run_saves_what_it_found() {
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let sandbox = Sandbox::new();
        let script = format!("[ -e ran ] && kill -s {name} $PPID && sleep 60; : >ran; exit 1");
        let args = ["fuzz", "--timeout", "100", "--", "sh", "-c", &script];
        let output = sandbox.spawn(&args).wait_with_output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        assert!(stdout.contains("1 of 1 inputs") && stdout.contains("interrupted"), "{stdout}");
        assert_eq!(
            (output.status.signal(), &*saved(&sandbox)[0].0),
            (Some(number), "refused.json")
        );
    }
}

#[test]
fn the_seed_decides_the_run() {
    let run = |seed: u64| {
        let sandbox = Sandbox::new();
        let command = ["sh", "-c", "tee -a inputs"];
        let run = fuzz(&sandbox, &format!("--count 25 --seed {seed}"), &command);
        (run.stdout, std::fs::read(sandbox.path().join("inputs")).unwrap())
    };
    assert!(run(1) == run(1) && run(1).1 != run(2).1);
}

#[test]
fn two_programs_are_compared() {
    let sandbox = Sandbox::new();
    let run = |flags: &[&str]| {
        let command = [&**PYTHON, "-S", PLANTED];
        sandbox.run(&[&["fuzz", "--count", "12"], flags, &["--"], &command].concat(), "")
    };
    assert_found(&run(&["--against", &PYTHON, PLANTED]), &sandbox, &[]);
    let compared =
        run(&["--against", &format!("'{SUTURE}' --require intact"), "--ignore", "valid"]);
    assert_found(
        &compared,
        &sandbox,
        &[("duplicate_keys.json", r#"{"a":1,"a":2}"#), ("not_finite.json", "[NaN]")],
    );
    assert!(compared.stdout.contains("\nduplicate keys ("), "{compared:?}");
}

#[test]
fn the_inputs_come_from_the_schema() {
    let schema = r#"{"type":"object","properties":{"unit":{"const":"kg"}},"required":["unit"]}"#;
    let sandbox = Sandbox::new().with("schema.json", schema).with("none.json", "false");
    let script = format!("'{SUTURE}' --require intact >/dev/null && echo '{{\"unit\":\"kg\"}}'");
    let run = fuzz(&sandbox, "--count 40 --schema schema.json", &["sh", "-c", &script]);
    assert_found(&run, &sandbox, &[]);
    assert_eq!(fuzz(&sandbox, "--count 1", &["sh", "-c", &script]).code, 1);
    fuzz(&sandbox, "--schema none.json", &["cat"]).assert_refused(2, &["no instance"]);
}

#[test]
fn a_program_that_cannot_be_run_is_an_error() {
    let sandbox = Sandbox::new().with("file", "");
    fuzz(&sandbox, "", &["./missing"]).assert_refused(2, &["cannot run `./missing`"]);
    fuzz(&sandbox, "", &["cat -u"]).assert_refused(2, &["sh -c"]);
    fuzz(&sandbox, "--against ./missing", &["cat"]).assert_refused(2, &["cannot run `./missing`"]);
    fuzz(&sandbox, "--batch", &["yes"]).assert_refused(2, &["one line for each line", "tags"]);
    fuzz(&sandbox, "--out file", &["cat"]).assert_refused(2, &["file is not a directory"]);
    fuzz(&sandbox, "--count 0", &["cat"]).assert_refused(2, &["--count"]);
}

#[test]
fn a_program_need_not_read_its_input() {
    let sandbox = Sandbox::new();
    // Enough inputs to reach one that is larger than a pipe.
    let run = fuzz(&sandbox, "--count 60", &["sh", "-c", "echo no such flag >&2; exit 3"]);
    assert_found(&run, &sandbox, &[("refused.json", "[]")]);
    assert!(run.stderr.contains("it said: no such flag"), "{run:?}");
}

#[test]
fn a_program_that_never_ends_stops_the_run() {
    for command in [&["sleep", "600"][..], &["yes"], &["sh", "-c", "yes >&2"]] {
        let sandbox = Sandbox::new();
        let run = fuzz(&sandbox, "--timeout 0.3", command);
        assert_found(&run, &sandbox, &[("hang.json", "")]);
        assert!(run.stdout.contains("3 of 3 inputs") && run.stdout.contains("early"), "{run:?}");
    }
}

/// Each process of the program holds a named pipe open, so reading it ends only when all are dead.
#[test]
fn no_process_is_left_behind() {
    for is_killed in [false, true] {
        let sandbox = Sandbox::new();
        let pipe = sandbox.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let last = if is_killed { "sleep 60" } else { "cat" };
        let script = format!("exec 3>pipe; (sleep 60; echo survived >&3) & printf x >&3; {last}");
        let args = ["fuzz", "--count", "1", "--timeout", "100", "--", "sh", "-c", &script];
        let mut fuzzer = sandbox.spawn(&args);
        let mut pipe = std::fs::File::open(pipe).unwrap();
        pipe.read_exact(&mut [0]).unwrap();
        if is_killed {
            fuzzer.kill().unwrap();
        }
        assert_eq!(std::io::read_to_string(pipe).unwrap(), "");
        assert_eq!(fuzzer.wait().unwrap().success(), !is_killed);
    }
}

#[test]
fn what_a_program_prints_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    for script in ["printf '\u{1b}[2J\u{202e}\r\\377'", "printf '\u{1b}[2J\u{9b}' >&2; exit 1"] {
        let run = fuzz(&sandbox, "--count 1", &["sh", "-c", script]);
        let shown = [&*run.stdout, &run.stderr].concat();
        assert!(run.code == 1 && shown.is_ascii() && !shown.contains(['\u{1b}', '\r']), "{run:?}");
        let direct = Command::new("sh").args(["-c", script]).output().unwrap();
        assert_eq!(reproduce(&sandbox, &run), direct);
    }
}

#[test]
fn nothing_in_the_folder_is_overwritten() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path().join("suture-fuzz")).unwrap();
    let sandbox = sandbox.with("suture-fuzz/refused.json", "mine");
    for _ in 0..2 {
        let run = fuzz(&sandbox, "--count 1", &["false"]);
        assert_found(&run, &sandbox, &[("refused-2.json", "{}"), ("refused.json", "mine")]);
        assert!(run.stdout.contains("false < suture-fuzz/refused-2.json"), "{run:?}");
    }
}
