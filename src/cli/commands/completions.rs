//! `suture completions`: a completion script for a shell.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::cli::outcome::{CommandResult, Verdict};
use crate::cli::output::Output;

const EXAMPLES: &str = "Examples:
  source <(suture completions bash)
  suture completions fish > ~/.config/fish/completions/suture.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell to complete in
    shell: Shell,

    /// The name that the command was run by, which may be `json-suture`.
    #[arg(skip)]
    pub program: String,
}

pub fn run(args: &Args) -> CommandResult {
    // The generator panics on a write error, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), &args.program, &mut script);
    // The script for bash spells a hyphen in the program's name in two ways, which must match.
    let spelled = |hyphen| args.program.replace('-', hyphen);
    let script = String::from_utf8_lossy(&script).replace(&spelled("__subcmd__"), &spelled("__"));
    let mut output = Output::stdout();
    output.raw(script.as_bytes())?;
    output.flush()?;
    Ok(Verdict::Passed)
}
