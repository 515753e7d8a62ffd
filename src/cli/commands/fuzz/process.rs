//! One process, which may do anything: ignore its input, print without end or leave children.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::interrupt;

/// A process that prints more than this for one input is taken to print without end.
pub const MOST_OUTPUT: usize = 16 << 20;
/// How much of the end of stderr is kept.
const MOST_ERRORS: usize = 2048;
/// How often to look for an exit, which closes no pipe while a child of the process holds it.
const EXIT_CHECK_MS: u8 = 5;

/// Why an exchange with a process is over.
pub enum End {
    /// It printed the lines that were asked for.
    Answered,
    Exited(ExitStatus),
    TimedOut,
    /// It printed more than [`MOST_OUTPUT`].
    Flooded,
}

/// A process group, which is killed when this is dropped.
struct Group(Child);

impl Group {
    /// Ctrl-C does not reach another group, and a process that hangs would outlive us. So the
    /// group's leader is a shell that kills the group when its stdin closes, however we end.
    fn new() -> io::Result<Self> {
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read line; kill -s KILL 0"]).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Self)
    }

    fn id(&self) -> i32 {
        self.0.id() as i32
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // The leader is not reaped before this, so the id cannot have passed to another group.
        let _ = killpg(Pid::from_raw(self.id()), Signal::SIGKILL);
        let _ = self.0.wait();
    }
}

/// A running program. Dropping it kills the program and its children.
pub struct Process {
    child: Child,
    _group: Group,
    /// Each pipe is `None` once it is closed.
    stdin: Option<File>,
    stdout: Option<File>,
    stderr: Option<File>,
    /// What it printed in the last exchange.
    pub output: Vec<u8>,
    /// The end of what it wrote to stderr in the last exchange.
    pub errors: Vec<u8>,
}

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let group = Group::new()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.process_group(group.id()).spawn()?;
        Ok(Self {
            stdin: child.stdin.take().map(non_blocking).transpose()?,
            stdout: child.stdout.take().map(non_blocking).transpose()?,
            stderr: child.stderr.take().map(non_blocking).transpose()?,
            child,
            _group: group,
            output: Vec::new(),
            errors: Vec::new(),
        })
    }

    /// Writes `input`, and reads so many `lines`, waiting up to `patience` for each. With no number
    /// of lines, it closes stdin after the input, and reads until the process exits.
    pub fn exchange(
        &mut self,
        mut input: &[u8],
        lines: Option<usize>,
        patience: Duration,
    ) -> io::Result<End> {
        self.output.clear();
        self.errors.clear();
        let (mut since, mut lines_read) = (Instant::now(), 0);
        loop {
            interrupt::check()?;
            self.write(&mut input);
            if input.is_empty() && lines.is_none() {
                self.stdin = None;
            }
            self.wait_for_pipes(!input.is_empty(), since.elapsed())?;
            let known = self.output.len();
            self.read();
            if let Some(lines) = lines
                && let new @ 1.. = memchr::memchr_iter(b'\n', &self.output[known..]).count()
            {
                (since, lines_read) = (Instant::now(), lines_read + new);
                if lines_read >= lines {
                    return Ok(End::Answered);
                }
            } else if self.output.len() > MOST_OUTPUT {
                return Ok(End::Flooded);
            } else if let Some(status) = self.child.try_wait()? {
                // It may have printed more between the read and its exit.
                self.read();
                return Ok(End::Exited(status));
            } else if since.elapsed() > patience {
                return Ok(End::TimedOut);
            }
        }
    }

    /// Reads on after the exit. Returns whether stdout was closed within `patience`.
    pub fn read_to_end(&mut self, patience: Duration) -> io::Result<bool> {
        let since = Instant::now();
        while self.stdout.is_some() && since.elapsed() < patience && self.output.len() < MOST_OUTPUT
        {
            self.wait_for_pipes(false, since.elapsed())?;
            self.read();
        }
        Ok(self.stdout.is_none())
    }

    fn write(&mut self, input: &mut &[u8]) {
        let Some(stdin) = self.stdin.as_mut().filter(|_| !input.is_empty()) else { return };
        match stdin.write(input) {
            Ok(written) => *input = &input[written..],
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            // A program need not read all of its input to refuse it.
            Err(_) => self.stdin = None,
        }
    }

    fn wait_for_pipes(&self, has_input: bool, waited: Duration) -> io::Result<()> {
        let stdin = self.stdin.iter().filter(|_| has_input).map(|pipe| (pipe, PollFlags::POLLOUT));
        let outputs = self.stdout.iter().chain(&self.stderr).map(|pipe| (pipe, PollFlags::POLLIN));
        let pipes = stdin.chain(outputs).map(|(pipe, flags)| PollFd::new(pipe.as_fd(), flags));
        let mut pipes: Vec<_> = pipes.collect();
        if pipes.is_empty() {
            // The exit usually follows at once.
            std::thread::sleep((waited / 50).min(Duration::from_millis(EXIT_CHECK_MS.into())));
            return Ok(());
        }
        match poll(&mut pipes, EXIT_CHECK_MS) {
            Ok(_) | Err(nix::Error::EINTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn read(&mut self) {
        read_waiting(&mut self.stdout, &mut self.output);
        read_waiting(&mut self.stderr, &mut self.errors);
        self.errors.drain(..self.errors.len().saturating_sub(MOST_ERRORS));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have left its group.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn non_blocking(pipe: impl Into<OwnedFd>) -> io::Result<File> {
    let pipe = pipe.into();
    fcntl(&pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok(pipe.into())
}

/// Appends what is waiting in `pipe`, up to as much as a pipe can hold, and closes it at its end.
fn read_waiting(pipe: &mut Option<File>, bytes: &mut Vec<u8>) {
    const MOST: usize = 1 << 20;
    let Some(file) = pipe else { return };
    match file.take(MOST as u64).read_to_end(bytes) {
        Ok(MOST) => {}
        Err(error) if error.kind() == ErrorKind::WouldBlock => {}
        _ => *pipe = None,
    }
}
