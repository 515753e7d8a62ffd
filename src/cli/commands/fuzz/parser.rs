//! The user's command as a program for the harness: a process for each input, or one for many.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use serde::de::IgnoredAny;

use super::excerpt::excerpt;
use super::process::{End, MOST_OUTPUT, Process};
use super::shell;
use crate::cli::terminal;
use crate::damage::program::{Outcome, Pace, Program};
use crate::damage::{Answer, Fault};

/// After a hang, the wait is this long plus `HURRY_FACTOR` times what a new process takes on average.
const LEAST_PATIENCE: Duration = Duration::from_millis(250);
const HURRY_FACTOR: u32 = 6;
/// How long a process gets to finish after its last input: to save its coverage data, say.
const FAREWELL: Duration = Duration::from_secs(1);

pub struct Parser {
    words: Vec<OsString>,
    /// Whether a shell runs it, which turns a signal or a missing program into an exit status.
    has_shell: bool,
    is_batch: bool,
    timeout: Duration,
    /// In batch mode, the process that is waiting for the next input.
    waiting: Option<Process>,
    /// How many new processes got through their first input, and the time that they took.
    starts: (u32, Duration),
    has_run: bool,
    /// False once a child has kept stdout open, since that one is a server and not a filter.
    awaits_children: bool,
}

impl Parser {
    pub fn new(words: &[OsString], is_batch: bool, timeout: Duration) -> Self {
        Self {
            words: words.to_vec(),
            has_shell: false,
            is_batch,
            timeout,
            waiting: None,
            starts: Default::default(),
            has_run: false,
            awaits_children: true,
        }
    }

    /// Takes a single word as a line for the shell.
    pub fn or_shell_line(mut self) -> Self {
        if self.words.len() == 1 {
            self.words.splice(..0, ["sh".into(), "-c".into()]);
            self.has_shell = true;
        }
        self
    }

    /// The command as a user would type it.
    pub fn line(&self) -> String {
        self.words.iter().map(|word| shell::quote(word)).collect::<Vec<_>>().join(" ")
    }

    fn name(&self) -> String {
        let word = if self.has_shell { &self.words[2] } else { &self.words[0] };
        format!("`{}`", word.display())
    }

    fn start(&self) -> io::Result<Process> {
        Process::start(Command::new(&self.words[0]).args(&self.words[1..])).map_err(|error| {
            let is_line = self.words[0].as_encoded_bytes().contains(&b' ');
            let hint =
                if is_line { "; give its words apart, or put `sh -c` before it" } else { "" };
            io::Error::other(format!("cannot run {}: {error}{hint}", self.name()))
        })
    }

    fn patience(&self, pace: Pace) -> Duration {
        match (pace, self.starts) {
            (Pace::Hurried, (0, _)) => self.timeout / HURRY_FACTOR,
            (Pace::Hurried, (count, total)) => {
                self.timeout.min(LEAST_PATIENCE + total / count * HURRY_FACTOR)
            }
            _ => self.timeout,
        }
    }

    fn signal(&self, status: ExitStatus) -> Option<String> {
        let from_shell = status.code().filter(|code| self.has_shell && (129..160).contains(code));
        let number = status.signal().or(from_shell.map(|code| code - 128))?;
        Some(Signal::try_from(number).map_or(format!("signal {number}"), |it| it.to_string()))
    }

    /// The outcome of the input that a process was working on when the exchange ended.
    fn ending(&self, end: &End, process: &Process) -> Option<Outcome> {
        let hang = |what: String| Some(Outcome::Failure(Fault::Hang, what));
        let crash = |what: String| Some(Outcome::Failure(Fault::Crash, what));
        match end {
            End::Answered => None,
            End::TimedOut => hang(format!("no answer in {} s", self.timeout.as_secs_f64())),
            End::Flooded => hang(format!("still printing after {} MiB", MOST_OUTPUT >> 20)),
            End::Exited(status) => match (self.signal(*status), status.code().unwrap_or(0)) {
                (Some(signal), _) => crash(format!("killed by {signal}")),
                (None, code) if self.is_batch => crash(format!("exit {code}, with no answer")),
                (None, 0) => Some(answer(&process.output, !process.errors.is_empty())),
                (None, _) => Some(Outcome::Refusal),
            },
        }
    }

    fn ask_once(
        &mut self,
        process: &mut Process,
        input: &[u8],
        patience: Duration,
    ) -> io::Result<(End, Vec<Outcome>)> {
        let end = process.exchange(input, None, patience)?;
        // A child may still be passing the output on, as after `exec > >(tee log)`.
        if self.awaits_children
            && matches!(end, End::Exited(status) if status.success())
            && serde_json::from_slice::<IgnoredAny>(&process.output).is_err()
        {
            self.awaits_children = process.read_to_end(FAREWELL)?;
        }
        let outcomes = Vec::from_iter(self.ending(&end, process));
        Ok((end, outcomes))
    }

    fn ask_by_line(
        &self,
        process: &mut Process,
        requests: &[Vec<&[u8]>],
        patience: Duration,
    ) -> io::Result<(End, Vec<Outcome>)> {
        let count = requests.len();
        let end = process.exchange(&encode(requests), Some(count), patience)?;
        let mut lines = process.output.split_inclusive(|byte| *byte == b'\n');
        let whole = lines.by_ref().take(count).filter(|line| line.ends_with(b"\n"));
        let mut outcomes: Vec<_> = whole.map(decode).collect();
        // This is no fault of one input: earlier answers may have been taken for those of others.
        if lines.next().is_some() {
            return Err(io::Error::other(format!(
                "with --batch, {} must print one line for each line that it reads, but for {count} \
                 it printed {}; its last input was {}",
                self.name(),
                excerpt(&process.output),
                excerpt(requests[0][0])
            )));
        }
        if outcomes.len() < count {
            outcomes.extend(self.ending(&end, process));
        }
        Ok((end, outcomes))
    }

    /// The first input is plain JSON. If that fails, the command itself is the likely cause.
    fn check_first(&self, end: &End, process: &Process, outcome: &Outcome) -> io::Result<()> {
        let (name, errors) = (self.name(), String::from_utf8_lossy(process.errors.trim_ascii()));
        if let End::Exited(status) = end
            && self.has_shell
            && matches!(status.code(), Some(126 | 127))
        {
            return Err(io::Error::other(format!("cannot run {name}: {errors}")));
        }
        let hint = match outcome {
            Outcome::Answer(_) => return Ok(()),
            Outcome::Failure(Fault::Hang, _) if self.is_batch => {
                "; with --batch it must answer each line at once, and flush".into()
            }
            _ if errors.is_empty() => String::new(),
            _ => format!("; it said: {errors}"),
        };
        terminal::note(format_args!("{name} did not answer the first input, which is valid{hint}"));
        Ok(())
    }
}

impl Program for Parser {
    fn run(&mut self, requests: &[Vec<&[u8]>], pace: Pace) -> io::Result<Vec<Outcome>> {
        let waiting = self.waiting.take().filter(|_| pace != Pace::Afresh);
        let (is_new, started) = (waiting.is_none(), Instant::now());
        let mut process = waiting.map_or_else(|| self.start(), Ok)?;
        let (end, outcomes) = match self.is_batch {
            true => self.ask_by_line(&mut process, requests, self.patience(pace))?,
            false => self.ask_once(&mut process, requests[0][0], self.patience(pace))?,
        };
        if !std::mem::replace(&mut self.has_run, true) {
            self.check_first(&end, &process, &outcomes[0])?;
        }
        if is_new && matches!(end, End::Answered | End::Exited(_)) {
            self.starts = (self.starts.0.saturating_add(1), self.starts.1 + started.elapsed());
        }
        self.waiting = matches!(end, End::Answered).then_some(process);
        Ok(outcomes)
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        if let Some(process) = &mut self.waiting {
            let _ = process.exchange(&[], None, FAREWELL);
        }
    }
}

/// Batch mode's lines: for each request, its chunks in hex, with commas between them.
pub fn encode(requests: &[Vec<&[u8]>]) -> Vec<u8> {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    let mut lines = Vec::new();
    for chunks in requests {
        for (index, chunk) in chunks.iter().enumerate() {
            lines.extend((index > 0).then_some(b','));
            lines.extend(chunk.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
        }
        lines.push(b'\n');
    }
    lines
}

fn decode(line: &[u8]) -> Outcome {
    match line.trim_ascii() {
        [] => Outcome::Refusal,
        [b'?', json @ ..] => answer(json, true),
        json => answer(json, false),
    }
}

fn answer(json: &[u8], is_warned: bool) -> Outcome {
    Outcome::Answer(Answer::from(json.to_vec()).guessed(is_warned))
}
