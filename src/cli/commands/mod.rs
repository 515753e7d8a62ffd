//! The subcommands. Each module has its flags as `Args`, and a `run` that takes them.

pub mod batch;
#[cfg(feature = "check")]
pub mod check;
pub mod completions;
#[cfg(all(feature = "fuzz", any(unix, feature = "check")))]
mod corpus;
#[cfg(feature = "check")]
pub mod eval;
#[cfg(all(unix, feature = "fuzz"))]
pub mod fuzz;
#[cfg(feature = "check")]
pub mod lint;
#[cfg(feature = "logs")]
pub mod logs;
#[cfg(all(feature = "check", feature = "fuzz"))]
pub mod mutate;
#[cfg(feature = "check")]
pub mod prompt;
#[cfg(feature = "proxy")]
pub mod proxy;
#[cfg(feature = "check")]
pub mod recover;
pub mod repair;
pub mod stream;

use crate::cli::outcome::CommandResult;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Recover one document (the default)
    Repair(repair::Args),
    /// Recover many texts: one JSON request a line in, one report a line out
    Batch(batch::Args),
    /// Decode a provider's stream into tool calls, as JSON Lines
    Stream(stream::Args),
    /// Stand between an agent and its provider, and finish the tool calls that are cut
    #[cfg(feature = "proxy")]
    Proxy(proxy::Args),
    /// Classify what is wrong with a tool call
    #[cfg(feature = "check")]
    Check(check::Args),
    /// Review a tool schema
    #[cfg(feature = "check")]
    Lint(lint::Args),
    /// Print the recovery prompt for a call, without calling a model
    #[cfg(feature = "check")]
    Prompt(prompt::Args),
    /// Decide what to do with a call, asking a model for what cannot be inferred
    #[cfg(feature = "check")]
    Recover(recover::Args),
    /// Run recovery over a golden set, and count the outcomes
    #[cfg(feature = "check")]
    Eval(eval::Args),
    /// Turn damaged logs into clean JSON Lines
    #[cfg(feature = "logs")]
    Logs(logs::Args),
    /// Test a JSON parser in any language on cut, damaged and awkward input
    #[cfg(all(unix, feature = "fuzz"))]
    Fuzz(fuzz::Args),
    /// Make fixtures with one defect each from a valid call
    #[cfg(all(feature = "check", feature = "fuzz"))]
    Mutate(mutate::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> CommandResult {
        match self {
            Self::Repair(args) => repair::run(&args),
            Self::Batch(args) => batch::run(&args),
            Self::Stream(args) => stream::run(&args),
            #[cfg(feature = "proxy")]
            Self::Proxy(args) => proxy::run(&args),
            #[cfg(feature = "check")]
            Self::Check(args) => check::run(&args),
            #[cfg(feature = "check")]
            Self::Lint(args) => lint::run(&args),
            #[cfg(feature = "check")]
            Self::Prompt(args) => prompt::run(&args),
            #[cfg(feature = "check")]
            Self::Recover(args) => recover::run(&args),
            #[cfg(feature = "check")]
            Self::Eval(args) => eval::run(&args),
            #[cfg(feature = "logs")]
            Self::Logs(args) => logs::run(&args),
            #[cfg(all(unix, feature = "fuzz"))]
            Self::Fuzz(args) => fuzz::run(&args),
            #[cfg(all(feature = "check", feature = "fuzz"))]
            Self::Mutate(args) => mutate::run(&args),
            Self::Completions(args) => completions::run(&args),
        }
    }
}
