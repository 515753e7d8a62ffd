//! The harness for whole programs, which `suture fuzz` runs. The caller starts the processes.
//!
//! It differs from checking a function in three ways. An answer is costly, so each document gives
//! one input and not every cut, and shrinking has a budget. A program cannot be asked which faults
//! to ignore, so what sound parsers differ on is told apart as a design choice: see [`Topic`].
//! And a program can crash or hang.

mod case;
mod hard;
mod inputs;
mod report;
mod run;
#[cfg(test)]
mod tests;
mod topic;
mod verdict;

pub use case::Class;
pub use report::{EarlyStop, Example, Kind, Report};
pub use topic::Topic;

pub(crate) use super::damaged::Shown;
pub(crate) use super::harness::Outcome;

use super::{Harness, Instances};
use inputs::Inputs;
use run::Run;
use std::io;

/// A parser under test.
pub trait Program {
    /// Gives it each request, which is the chunks of one input. Returns an outcome for each, up to
    /// the first failure. An error of the kind `Interrupted` ends the run with what it has found.
    fn run(&mut self, requests: &[Vec<&[u8]>], pace: Pace) -> io::Result<Vec<Outcome>>;
}

/// How to run a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// With the whole timeout.
    Patient,
    /// It is known to hang, so wait only some times as long as it usually takes.
    Hurried,
    /// With the whole timeout, in a process that has seen no other input.
    Afresh,
}

/// How far a run has got.
pub enum Progress {
    /// So many inputs were tried, and so many of them had a fault.
    Tried(usize, usize),
    /// The inputs are done, and this example is next to be shrunk.
    Shrinking(Kind),
}

/// What to run.
pub struct Plan<'a> {
    /// The seed, the faults to ignore, and whether to keep characters whole.
    pub harness: Harness,
    /// How many inputs to try.
    pub count: usize,
    /// Whether the program can be given an input in chunks.
    pub in_chunks: bool,
    /// Where the documents come from, if not from the harness.
    pub schema: Option<&'a Instances>,
    /// The topics on which two programs may disagree.
    pub ignored: Vec<Topic>,
}

impl Plan<'_> {
    /// Judges `program`, and compares it with `rival`.
    ///
    /// # Errors
    /// If a program cannot be run, or no instance of the schema is found.
    pub fn run<P: Program>(
        self,
        program: &mut P,
        rival: Option<&mut P>,
        mut progress: impl FnMut(Progress),
    ) -> io::Result<Report> {
        let inputs = Inputs::new(self.harness.seed, self.schema)
            .ok_or_else(|| io::Error::other("no instance of the schema was found"))?;
        let (mut run, mut report) = (Run::new(&self, program, rival), Report::default());
        let ran = run.try_all(inputs, &mut report, &mut progress);
        match ran.and_then(|()| run.shrink_all(&mut report, &mut progress)) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                report.stopped_by = Some(EarlyStop::Interrupt);
            }
            ran => ran?,
        }
        Ok(report)
    }
}
