//! The start of an input that has all arrived.
//!
//! For a small call, setting up a [`Reader`] costs about as much as the parsing. So the machine
//! and the mender's fast path get it first, and a reader only goes on where they stop.

use super::found::Found;
use super::machine::{Halt, Machine};
use super::mend::Mender;
use super::reader::{BLOCK, Reader};
use super::syntax::Syntax;
use crate::scan::{FAST_PATHS, utf8_prefix};

/// How far [`Found::read_once`] got.
pub(crate) struct Unfinished {
    used: usize,
    mender: Option<Box<Mender>>,
}

impl Found {
    /// Fills this with the value of `input`, unless that takes a reader. Gives the input as text.
    #[inline(always)]
    pub(crate) fn read_once<'a>(
        &mut self,
        input: &'a [u8],
        syntax: &Syntax,
    ) -> Result<&'a str, Unfinished> {
        let stopped = |used| Err(Unfinished { used, mender: None });
        if !FAST_PATHS || input.len() > syntax.max_size {
            return stopped(0);
        }
        let opens = matches!(input.first(), Some(b'{' | b'['));
        if input.len() > BLOCK || syntax.ignore_final_newline {
            return stopped(0);
        }
        let text = utf8_prefix(input);
        if !opens {
            if text.len() == input.len() && self.read_fenced(text, syntax).is_some() {
                return Ok(text);
            }
            self.machine.restart();
            return stopped(0);
        }
        let (used, halt) = self.machine.feed(text, &mut ());
        self.offset = self.machine.cut_at();
        if halt == Halt::Hungry && text.len() == input.len() {
            if used < input.len() {
                self.partial.extend(&input[used..]);
            }
            return Ok(text);
        }
        // A NUL may yet show that the input is not UTF-8.
        let sloppy = halt == Halt::Stuck && !self.machine.stack().is_empty() && input[used] != 0;
        if !sloppy || text.len() < input.len() || !syntax.allows_fast_path() {
            return stopped(used);
        }
        let log = Mender::try_fast_path(&mut self.machine, text);
        self.log = Some(log.map_err(|(mender, used)| Unfinished { used, mender: Some(mender) })?);
        Ok(text)
    }
}

impl Unfinished {
    /// A reader that has taken over `machine`, and the input that is left for it.
    pub(crate) fn resume(self, syntax: Syntax, machine: Machine, input: &[u8]) -> (Reader, &[u8]) {
        let (taken, rest) = input.split_at(self.used);
        (Reader::resume(syntax, machine, self.mender, taken), rest)
    }
}
