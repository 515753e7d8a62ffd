//! A beam search for the cheapest reading of the text ahead.
//!
//! The reading that has read least goes on next, so that readings are compared at about the same
//! place. The search ends when one first move is left, or the window or its budget is used up.

use super::beam::{Choice, Move, Reading, Search, Text, Within};
use super::costs::{self, Cost};
use crate::parse::machine::State;
use crate::parse::mend::lookahead::Gap;
use crate::parse::mend::window::Decided;
use nom::Input;

impl Search<'_> {
    /// Chooses a row for the token that the window starts with, after `gap`.
    pub(in crate::parse::mend) fn at_token(
        mut self,
        gap: Gap,
        after_string: bool,
    ) -> Decided<Option<Choice>> {
        self.start_at_token(gap, after_string)?;
        self.run()
    }

    /// Chooses what `quote` is, which the window is just past. `source` is the text of its string.
    pub(in crate::parse::mend) fn at_quote(
        mut self,
        text: Text,
        source: &str,
        quote: char,
    ) -> Decided<Option<Choice>> {
        self.try_quote(self.start, text, source, quote, self.window)?;
        self.run()
    }

    /// Adds the reading that the key which ends here is more of the string before it. That gives
    /// `text`, and has cost `cost` so far.
    pub(in crate::parse::mend) fn or_rejoin(&mut self, text: Text, cost: Cost) -> Decided<()> {
        self.moves.push((Move::Rejoin, true));
        let place = self.start.place.with(State::InString);
        let reading = Reading { place, cost, first: Some(self.moves.len() - 1), ..self.start };
        self.try_quote(reading, text, "", '"', self.window)
    }

    fn run(mut self) -> Decided<Option<Choice>> {
        let mut steps = 0;
        while steps < self.budget && self.live.iter().any(|one| one.first != self.live[0].first) {
            let Some(next) = (0..self.live.len()).min_by_key(|at| self.live[*at].at) else { break };
            let reading = self.live.remove(next);
            let least = reading.cost - reading.oddness;
            if self.live.iter().all(|other| least <= other.cost + costs::BEAM) {
                self.step(reading)?;
                steps += 1;
            }
        }
        for reading in std::mem::take(&mut self.live) {
            self.add(reading.end(0));
        }
        Ok(self.live.first().and_then(|best| {
            let (first, unlikely) = self.moves[best.first?];
            Some(Choice { first, guess: unlikely || best.lead <= costs::MARGIN, steps })
        }))
    }

    fn step(&mut self, reading: Reading) -> Decided<()> {
        let look = self.window.take_from(reading.at - self.window.at);
        match reading.within {
            Within::Structure(last) => self.step_structure(reading, last, look),
            Within::Text { text, start } => self.step_text(reading, text, start, look),
            Within::Prose => self.step_prose(reading, look),
        }
    }
}
