//! The `suture` command. Each subcommand is a module of `commands`; the other modules are shared.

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
mod schema;
mod size;
mod terminal;
#[path = "../logs/source/utf16.rs"]
mod utf16;

use std::process::ExitCode;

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
    bin_name = "suture",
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

fn main() -> ExitCode {
    let cli: Cli = argv::parse();
    let command = cli.command.unwrap_or(Command::Repair(cli.repair));
    outcome::exit_code(command.run())
}
