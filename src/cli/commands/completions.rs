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
}

pub fn run(args: &Args) -> CommandResult {
    // The generator panics on a write error, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "suture", &mut script);
    let mut output = Output::stdout();
    output.raw(&script)?;
    output.flush()?;
    Ok(Verdict::Passed)
}
