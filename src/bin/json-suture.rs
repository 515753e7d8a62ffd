//! A second name for the `suture` command, since another project also has a `suture`.
//!
//! It runs the `suture` that was installed beside it, whichever one comes first on the `PATH`. It
//! does not call the library, because linking that again would optimise the whole program twice.

use std::env::{self, consts::EXE_SUFFIX};
use std::io;
use std::process::{Command, ExitCode};

const VERSION: &str = concat!("suture ", env!("CARGO_PKG_VERSION"));

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!(
            "json-suture: {error}. Install both commands again, in a directory of their own."
        );
        ExitCode::from(2)
    })
}

fn run() -> io::Result<ExitCode> {
    let path = env::current_exe()?.canonicalize()?.with_file_name(format!("suture{EXE_SUFFIX}"));
    // The other project's command may have replaced ours, and must not get our arguments or input.
    let version = Command::new(&path).arg("--version").output();
    if !version.is_ok_and(|output| output.stdout.trim_ascii() == VERSION.as_bytes()) {
        return Err(io::Error::other(format!("{path:?} is missing, or is not our {VERSION}")));
    }
    hand_over(Command::new(path).args(env::args_os().skip(1)))
}

/// Replaces this process, so that signals reach the command itself.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    use std::os::unix::process::CommandExt;

    Err(command.arg0("json-suture").exec())
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    std::process::exit(command.status()?.code().unwrap_or(2))
}
