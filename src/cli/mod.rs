//! The `suture` command as a function, so that the Python wheel installs the same program.

// Each subcommand is a module of `commands`. The other modules are shared among them.
mod argv;
mod commands;
mod document;
mod explain;
mod failed;
mod flags;
mod input;
mod json_file;
mod lines;
mod outcome;
mod output;
mod position;
#[cfg(feature = "logs")]
mod save;
mod schema;
mod size;
mod terminal;

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;

use commands::{Command, repair};

const AFTER_HELP: &str = r#"Examples:
  echo '{"city":"Oslo","days":1' | suture          close a cut document; the cut number becomes null
  suture --schema tool.json --report call.json     say what is unknown, inferred or possibly lost
  suture --require repaired call.json              print it only if nothing can have been lost
  suture --explain call.json                       show the damaged places
  suture batch --schema tool.json calls.jsonl      one report for each line

Exit status:
  0  done
  1  the input did not pass
  2  usage, I/O or a bad schema or rules file"#;

/// Recover cut and damaged JSON, and say what could not be recovered
#[derive(Parser)]
#[command(
    name = "suture",
    version,
    args_conflicts_with_subcommands = true,
    after_help = AFTER_HELP
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    #[command(flatten)]
    repair: repair::Args,
}

/// Runs the command on the process's standard streams, and returns its exit status. `args` starts
/// with the program's name.
///
/// Call it once in a process, as `main` would: stdin is read only once.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    dispatch(args.into_iter().map(Into::into).collect())
}

/// Not generic, so that each program which calls [`run`] has nothing to compile.
fn dispatch(args: Vec<OsString>) -> u8 {
    let program = args.first().and_then(|path| Path::new(path).file_stem()?.to_str());
    let program = program.unwrap_or("suture").to_owned();
    match argv::parse::<Cli>(args) {
        Ok(mut cli) => {
            if let Some(Command::Completions(args)) = &mut cli.command {
                args.program = program;
            }
            outcome::exit_status(cli.command.unwrap_or(Command::Repair(cli.repair)).run())
        }
        Err(status) => status,
    }
}
