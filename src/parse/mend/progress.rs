//! What can be told of the mender's work before the input ends.

use super::state::{Mender, Mode};
use crate::parse::log::LISTED;
use crate::parse::machine::Machine;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mending {
    /// Counts of guesses, losses and earlier values. While they stay the same, so does what a report
    /// would doubt. They stop where its lists do, past which it doubts all later text.
    pub(crate) doubts: [usize; 5],
    pub(crate) has_guessed: bool,
    /// Text has come that does not fit, and may yet change the container that it is in.
    pub(crate) is_undecided: bool,
    /// The bytes of text in the buffers that grow with the input.
    pub(crate) held: usize,
}

impl Mender {
    /// `waiting` is the text that the reader holds back for a lookahead.
    pub(in crate::parse) fn progress(&self, machine: &Machine, waiting: &str) -> Mending {
        let log = &self.log;
        let counts = [log.all_guesses(), log.unknown.total, log.open.total];
        let [guesses, unknown, open] = counts.map(|count| count.min(LISTED + 1));
        let earlier = self.around.values + usize::from(self.around.released);
        Mending {
            doubts: [guesses, unknown, open, self.value.doubts.len(), earlier],
            has_guessed: guesses > 0 || !self.value.doubts.is_empty(),
            is_undecided: (!waiting.is_empty() || matches!(self.mode, Mode::Stray))
                && !machine.in_string(),
            held: machine.text().len() + self.buffer.len(),
        }
    }
}
