//! Turns text that is not JSON into JSON, and feeds that to the machine.
//!
//! Work goes in steps. A step first decides, by looking at most [`REACH`](super::limits::REACH) bytes
//! ahead and back, and only then acts. One that needs text that has not arrived has done nothing,
//! and is tried again. So the chunking cannot change a result, and time stays linear.
//!
//! Each module uses only those that are declared before it.

// Parsers of loose text, which decide nothing.
mod window;

mod literal;

mod lookahead;

mod boundary;

mod token;

// Choices among readings, which change nothing.
mod escaping;
mod reading;

// State, and the checks of text that the machine has accepted.
mod key_filter;

mod state;

mod doubt;

mod keys;

mod progress;

// The steps.
mod pass;

mod bracket;

mod value;

mod escape;

mod string;

mod elision;

mod word;

mod structure;

mod outside;

mod root;

mod fast_path;

mod fenced;

use super::kind::RepairKind;
use super::machine::{Halt, Machine, Sink, shared};
use super::syntax::Syntax;
use crate::error::Error;
use fast_path::FastPath;
pub(crate) use lookahead::after_whitespace;
use pass::{Done, Interrupt, Pass};
pub(crate) use progress::Mending;
pub(super) use state::Mender;
use state::Mode;

/// What comes after the text that [`Mender::run`] is given.
pub(super) enum Sequel {
    More,
    /// Nothing, so every lookahead has its answer.
    Nothing,
    /// The text is empty, and the input is over but for the start of an escape, character or literal.
    /// `ended` says that its producer finished it.
    Finish {
        partial: Vec<u8>,
        ended: bool,
    },
}

impl Mender {
    /// Takes as much of `rest`, which starts at `at` in the input, as can be decided, and says how much.
    pub(super) fn run(
        &mut self,
        machine: &mut Machine,
        sink: &mut dyn Sink,
        syntax: &Syntax,
        (rest, at): (&str, usize),
        sequel: Sequel,
    ) -> Result<usize, Error> {
        let mut taken = std::mem::take(&mut self.bad_bytes);
        let (bad_bytes, last) = (&taken, !matches!(sequel, Sequel::More));
        let mut pass =
            Pass { mender: self, machine, sink, syntax, rest, at, last, bad_bytes, reported: 0 };
        let mut done = match sequel {
            Sequel::Finish { partial, ended } => pass.end_input(partial, ended),
            _ => Ok(()),
        };
        while done.is_ok() && !pass.rest.is_empty() {
            done = pass.step();
        }
        if let Err(Interrupt::Fail(error)) = done {
            return Err(error);
        }
        let (used, reported) = (pass.at - at, pass.reported);
        if reported > 0 {
            taken.drain(..reported);
        }
        self.bad_bytes = taken;
        Ok(used)
    }
}

impl Pass<'_> {
    fn step(&mut self) -> Done {
        match self.mender.mode {
            Mode::Json => self.json(),
            Mode::Text(text) => self.text(text),
            Mode::Word(word) => self.word(word),
            Mode::Comment(end) => self.comment(end),
            Mode::Stray => self.stray(),
            Mode::Outside => self.outside(),
            Mode::Reasoning => self.reasoning(),
        }?;
        while let Some(&(at, byte)) =
            self.bad_bytes.get(self.reported).filter(|(at, _)| *at < self.at)
        {
            self.reported += 1;
            let digit = |value: u8| char::from_digit(value.into(), 16).unwrap_or_default();
            let spelled = String::from_iter(['\\', 'x', digit(byte >> 4), digit(byte & 15)]);
            self.note(RepairKind::InvalidUtf8.at(at).removing(&spelled).guess(true))?;
        }
        Ok(())
    }

    fn json(&mut self) -> Done {
        self.anchor();
        let doubled = self.mender.value.doubled_braces.last().copied();
        let text = match doubled {
            None => self.rest,
            Some(depth) if depth > self.machine.stack().len() => return self.second_brace(),
            // The machine must not take the second brace of a pair.
            Some(_) => {
                let near = self.look().rest;
                near.find('}').map_or(near, |at| &near[..=at])
            }
        };
        let held_back = text.len() < self.rest.len();
        let (used, mut halt) = self.feed(text);
        self.advance(used);
        self.mender.value.verbatim += used;
        if halt == Halt::Stuck && doubled.is_none() && self.syntax.allows_fast_path() {
            let (Mender { log, value, keys, .. }, machine) =
                (&mut *self.mender, &mut *self.machine);
            let mut fast = FastPath { machine, log, value, rest: self.rest, at: self.at };
            halt = if self.sink.listens() {
                fast.run(self.sink)
            } else if keys.is_useful() {
                fast.run(shared(keys))
            } else {
                fast.run(shared(&mut ()))
            };
            (self.rest, self.at) = (fast.rest, fast.at);
        }
        match halt {
            Halt::TooDeep => Err(Error::too_deep(self.at, self.syntax.max_depth).into()),
            Halt::Hungry if held_back => Ok(()),
            // Where values go unquoted, `t` may be the start of anything.
            Halt::Hungry if !(self.last && self.has_bare_values() && !self.rest.is_empty()) => {
                Err(Interrupt::Incomplete)
            }
            Halt::Hungry | Halt::Stuck => {
                self.locate();
                if self.machine.stack().is_empty() && !self.machine.in_string() {
                    self.stuck_at_root()?;
                } else {
                    self.stuck()?;
                }
                self.mender.value.verbatim = 0;
                Ok(())
            }
        }
    }
}
