//! What reading an input gives: its top-level values, whole or cut.

use super::log::Log;
use super::machine::Machine;

/// How likely a value is to be the one that was meant, judged by the text around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likelihood {
    /// A scalar beside prose, which is prose too.
    Word,
    /// Reads just as well as part of a sentence, like `[1]` or `{}`.
    Aside,
    /// A scalar that no fence or tag marks.
    Scalar,
    /// Inside a sentence, and not clearly JSON.
    Doubtful,
    Plain,
    /// In a fence or a tool-call tag.
    Framed,
}

/// A top-level value, whole or cut.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub(crate) machine: Machine,
    /// The unfinished escape, character or literal that the machine was not given.
    pub(crate) partial: Vec<u8>,
    /// Where it starts in the input.
    pub(crate) start: usize,
    /// Where, in the input, the unfinished token starts, or else where the value stops.
    pub(crate) offset: usize,
    /// Nothing if the machine's text is the input as it came.
    pub(crate) log: Option<Box<Log>>,
    pub(crate) likelihood: Likelihood,
    /// It was cut by the start of another value, not by the end of the input.
    pub(crate) torn: bool,
    /// Nothing can finish the token: it is a string that had no quote, and may be the start of a
    /// number or a literal, or it is an element that is to be left out whole.
    pub(crate) bare: bool,
}

impl Found {
    #[inline]
    pub(crate) fn new(machine: Machine, offset: usize) -> Self {
        let (log, likelihood) = (None, Likelihood::Plain);
        Self {
            machine,
            partial: Vec::new(),
            start: 0,
            offset,
            log,
            likelihood,
            torn: false,
            bare: false,
        }
    }
}

/// What the mender finds at the top level of an input.
#[derive(Clone, Debug)]
pub(crate) enum TopLevel {
    Value(Found),
    /// Repairs that are beside no value.
    Rest(Box<Log>),
    /// The values so far were drafts.
    Reset,
}
