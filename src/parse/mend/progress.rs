//! What can be told of the mender's work before the input ends.

use super::doubt::evidence_of_cut;
use super::state::{Mender, Mode};
use crate::parse::log::LISTED;
use crate::parse::machine::{Machine, State};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mending {
    /// Counts of guesses, losses, earlier values and prose that continues one. While they stay the
    /// same, so does what a report would doubt. They stop where its lists do, past which it doubts
    /// all later text.
    pub(crate) doubts: [usize; 6],
    /// It has made a guess, or there is an earlier value to choose from.
    pub(crate) may_have_guessed: bool,
    /// Text has come that does not fit, or a quote that may not have ended its string. That may yet
    /// change the container that it is in.
    pub(crate) is_undecided: bool,
    /// The bytes of text in the buffers that grow with the input.
    pub(crate) held: usize,
    /// How many bytes have come since the first value ended, if it has and no other has begun.
    pub(crate) past_end: Option<usize>,
}

impl Mender {
    /// Whether the machine's text may be replaced with no guess: it is a later value, which may not be
    /// the one that is chosen, or its open string has an escape such as Python's `\x41`.
    pub(in crate::parse) fn may_rewrite(&self) -> bool {
        self.around.values > 0
            || self.around.prose
            || matches!(self.mode, Mode::Text(string) if string.stray_backslash.is_some())
    }

    /// `waiting` is the text that the reader holds back for a lookahead.
    pub(in crate::parse) fn progress(&self, machine: &Machine, waiting: &str) -> Mending {
        let log = &self.log;
        let counts = [log.all_guesses(), log.unknown.total, log.open.total];
        let [guesses, unknown, open] = counts.map(|count| count.min(LISTED + 1));
        let earlier = self.around.values + usize::from(self.around.released);
        let is_waiting = !waiting.is_empty() || matches!(self.mode, Mode::Stray);
        let after_quote =
            machine.state() != State::InString && machine.last_token().starts_with('"');
        Mending {
            doubts: [
                guesses,
                unknown,
                open,
                self.value.doubts.len(),
                earlier.min(LISTED + 1),
                self.around.continues.into(),
            ],
            may_have_guessed: guesses > 0 || !self.value.doubts.is_empty() || earlier > 0,
            is_undecided: is_waiting && !machine.in_string()
                || after_quote && evidence_of_cut(machine, &self.value).is_some(),
            held: machine.text().len() + self.buffer.len(),
            past_end: match &self.latest {
                _ if self.around.released => None,
                Some(found) => {
                    Some((self.buffer_at + self.buffer.len()).saturating_sub(found.offset))
                }
                None => machine.is_done().then(|| machine.last_token().len()),
            },
        }
    }
}
