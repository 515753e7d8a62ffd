//! How a command ends, and the exit status that follows.

use crate::cli::terminal;

/// What every subcommand returns.
pub type CommandResult = Result<Verdict, Stop>;

/// The judgement of a command that ran to its end. The command has already said why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Exit 0.
    Passed,
    /// Exit 1.
    NotPassed,
}

impl Verdict {
    pub fn passed_if(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::NotPassed }
    }

    /// Combines the verdict with the result of printing. A closed pipe must not turn exit 1 into 0.
    pub fn after(self, printed: Result<(), Stop>) -> CommandResult {
        match printed {
            Ok(()) | Err(Stop::ClosedPipe) => Ok(self),
            Err(stop) => Err(stop),
        }
    }
}

/// Why a command could not go on.
#[derive(Debug)]
pub enum Stop {
    /// Usage, I/O, or a bad schema or rules file: the message is printed, and the exit status is 2.
    Error(String),
    /// Nobody reads the output any more: exit 0, quietly.
    ClosedPipe,
}

pub fn exit_status(outcome: CommandResult) -> u8 {
    match outcome {
        Ok(Verdict::Passed) | Err(Stop::ClosedPipe) => 0,
        Ok(Verdict::NotPassed) => 1,
        Err(Stop::Error(message)) => {
            terminal::note(message);
            2
        }
    }
}
