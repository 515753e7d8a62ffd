//! The readings that a search is following.
//!
//! Each remembers its first move, since only that is made. Two that reach the same place in the same
//! state have the same future, and the dearer one is from then on only a rival's cost.

use super::costs::{self, Cost, Habits, Row};
use super::place::Place;
use super::shape::Shape;
use crate::parse::mend::token::Style;
use crate::parse::mend::window::Window;

/// What to do where the machine is stuck.
#[derive(Clone, Copy, Debug)]
pub(in crate::parse::mend) enum Move {
    /// The quote ends its string.
    Close,
    /// The quote is text.
    Inner,
    /// A plus follows the quote, and then a string of `style`, whose text starts at `text_at`.
    Join {
        style: Style,
        text_at: usize,
    },
    /// The string's last `tail` bytes are JSON, and the quote opens the next string.
    Split {
        tail: usize,
    },
    /// As `Split`, where all of the string is JSON, or a repeat of the brace before it.
    Unquote,
    /// The key that the quote ends is more of the string before it.
    Rejoin,
    Row(&'static Row),
}

/// The first move of the cheapest reading.
#[derive(Clone, Copy)]
pub(in crate::parse::mend) struct Choice {
    pub(in crate::parse::mend) first: Move,
    /// That move is unlikely, or a reading with another costs about the same.
    pub(in crate::parse::mend) guess: bool,
    /// How many steps the search took.
    pub(in crate::parse::mend) steps: usize,
}

impl Choice {
    /// A move that needed no search.
    pub(in crate::parse::mend) fn certain(first: Move) -> Self {
        Self { first, guess: false, steps: 0 }
    }
}

/// A string that a reading is in.
#[derive(Clone, Copy, Debug)]
pub(in crate::parse::mend) struct Text {
    pub(in crate::parse::mend) style: Style,
    pub(in crate::parse::mend) shape: Shape,
    pub(in crate::parse::mend) has_raw_quotes: bool,
    pub(in crate::parse::mend) has_raw_lines: bool,
}

impl Text {
    pub(in crate::parse::mend) fn new(style: Style) -> Self {
        Self { style, shape: Shape::default(), has_raw_quotes: false, has_raw_lines: false }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Within {
    Structure(Last),
    /// `start` is where the string's text comes into view.
    Text {
        text: Text,
        start: usize,
    },
    /// The text after the value.
    Prose,
}

/// What the last token was, as far as that bears on the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last {
    String,
    /// A bare key or value, which can go on, and can end in a quote.
    Word,
    /// Removed text, which can go on.
    Stray,
    Other,
}

pub(super) const BETWEEN: Within = Within::Structure(Last::Other);
pub(super) const IN_WORD: Within = Within::Structure(Last::Word);
pub(super) const AFTER_STRING: Within = Within::Structure(Last::String);

#[derive(Clone, Copy)]
pub(super) struct Reading {
    /// How far it has read, as an offset in the input. `usize::MAX` once it has no more to read.
    pub(super) at: usize,
    pub(super) place: Place,
    pub(super) within: Within,
    pub(super) habits: Habits,
    pub(super) cost: Cost,
    /// How much of that is only for the odd text of strings that are well formed.
    pub(super) oddness: Cost,
    /// The number of its first move, once it has made one.
    pub(super) first: Option<usize>,
    /// How much more the cheapest reading costs that merged into this one, and began otherwise.
    pub(super) lead: Cost,
}

impl Reading {
    pub(super) fn then(self, at: usize, place: Place, within: Within, cost: Cost) -> Self {
        Self { at, place, within, cost: self.cost + cost, ..self }
    }

    pub(super) fn end(self, cost: Cost) -> Self {
        self.then(usize::MAX, self.place, Within::Prose, cost)
    }

    fn meets(&self, other: &Self) -> bool {
        let alike = || match (self.within, other.within) {
            (Within::Text { text: one, .. }, Within::Text { text: other, .. }) => {
                (one.style, one.shape.quoting) == (other.style, other.shape.quoting)
            }
            (Within::Structure(one), Within::Structure(other)) => one == other,
            (Within::Prose, Within::Prose) => true,
            _ => false,
        };
        self.at == other.at && (self.at == usize::MAX || self.place == other.place && alike())
    }
}

pub(in crate::parse::mend) struct Search<'a> {
    pub(super) window: Window<'a>,
    pub(super) fenced: bool,
    pub(super) budget: usize,
    pub(super) start: Reading,
    pub(super) live: Vec<Reading>,
    /// The first moves, and whether each is unlikely in itself.
    pub(super) moves: Vec<(Move, bool)>,
}

impl<'a> Search<'a> {
    /// A search of `window` from `place`, in at most `budget` steps. `fenced` says that a fence is open.
    pub(in crate::parse::mend) fn new(
        window: Window<'a>,
        place: Place,
        habits: Habits,
        fenced: bool,
        budget: usize,
    ) -> Self {
        let start = Reading {
            at: window.at,
            place,
            within: BETWEEN,
            habits,
            cost: 0,
            oddness: 0,
            first: None,
            lead: Cost::MAX,
        };
        Self { window, fenced, budget, start, live: Vec::with_capacity(8), moves: Vec::new() }
    }

    pub(super) fn add(&mut self, new: Reading) {
        let Some(old) = self.live.iter_mut().find(|old| old.meets(&new)) else {
            return self.live.push(new);
        };
        let (mut best, other) =
            if (new.cost, new.first) < (old.cost, old.first) { (new, *old) } else { (*old, new) };
        let excused = (other.oddness - best.oddness - costs::TRUSTED_ODDNESS).max(0);
        let behind = other.cost - best.cost - excused;
        let rival =
            if other.first == best.first { behind.saturating_add(other.lead) } else { behind };
        best.lead = best.lead.min(rival);
        *old = best;
    }

    /// Adds a reading that has made a move, which may be its first.
    pub(super) fn branch(&mut self, mut reading: Reading, made: Move, unlikely: bool) {
        if reading.first.is_none() {
            reading.first = Some(self.moves.len());
            self.moves.push((made, unlikely));
        }
        self.add(reading);
    }
}
