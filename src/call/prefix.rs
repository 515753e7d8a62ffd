//! Reading JSON that is embedded in other text, and may be cut or damaged.

use crate::json::{Json, Tape};
use crate::options::Options;
use crate::parse::{Halt, Machine};

/// The longest start of a text that is one valid value, or a prefix of one.
pub(crate) struct JsonPrefix<'a> {
    tape: Tape<'a>,
    /// Its length in bytes.
    pub(crate) len: usize,
    /// The value stops at a syntax error, and not at its own end or the end of the text.
    pub(crate) is_damaged: bool,
}

impl<'a> JsonPrefix<'a> {
    pub(crate) fn read(text: &'a str) -> Self {
        let mut machine = embedded_machine();
        let (len, halt) = machine.feed(text, &mut ());
        let is_damaged = !machine.is_done() && halt != Halt::Hungry;
        Self { tape: Tape::new(&text[..len]), len, is_damaged }
    }

    pub(crate) fn root(&self) -> Json<'_> {
        self.tape.root()
    }
}

/// A machine that nests deep enough that the arguments' own limit is the one that is reported.
pub(super) fn embedded_machine() -> Machine {
    Machine::new(2 * Options::DEFAULT_MAX_DEPTH)
}
