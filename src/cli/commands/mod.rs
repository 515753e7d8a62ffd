//! The subcommands. Each module has its flags as `Args`, and a `run` that takes them.

pub mod batch;
pub mod completions;
pub mod repair;

use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Recover one document (the default)
    Repair(repair::Args),
    /// Recover many texts: one JSON request a line in, one report a line out
    Batch(batch::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Repair(args) => repair::run(&args),
            Self::Batch(args) => batch::run(&args),
            Self::Completions(args) => completions::run(&args),
        }
    }
}
