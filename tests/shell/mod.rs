//! Runs the built `suture` from shell scripts, on real files.

#![allow(dead_code, reason = "each test program uses a part")]

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// A scratch directory whose files the tests change while the command runs.
pub struct Dir(TempDir);

/// Killed when dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Dir {
    pub fn with_log(log: impl AsRef<[u8]>) -> Self {
        let dir = Self(TempDir::new().unwrap());
        dir.append("app.log", log);
        dir
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn append(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let mut file = File::options().create(true).append(true).open(self.path(name)).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// `script` is for `sh`, in which `suture` and `logs` are commands that take the place of the shell.
    fn command(&self, script: &str) -> Command {
        let mut command = Command::new("sh");
        let script =
            format!(r#"suture() {{ exec "$0" "$@"; }}; logs() {{ suture logs "$@"; }}; {script}"#);
        command.args(["-c", &script, env!("CARGO_BIN_EXE_suture")]).current_dir(self.0.path());
        command
    }

    /// Stdout and stderr.
    #[track_caller]
    pub fn run(&self, script: &str, code: i32) -> (String, String) {
        let output = self.command(script).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert_eq!(output.status.code(), Some(code), "{script}: {stderr}");
        (stdout, stderr)
    }

    pub fn start(&self, script: &str) -> Running {
        Running(self.command(script).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap())
    }

    #[track_caller]
    pub fn wait_for(&self, name: &str, content: &str) {
        let start = Instant::now();
        while self.read(name) != content && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(self.read(name), content);
    }
}

pub fn numbered(numbers: std::ops::RangeInclusive<usize>) -> String {
    numbers.map(|n| format!("{{\"n\":{n}}}\n")).collect()
}
