//! A reader that allows no repair, and so does not link the mender.
//!
//! [`Reader`](super::Reader) gives the same events and errors under strict options. But it holds a
//! mender, which is most of the parser's code, and a web page would have to download that.

use super::decode::{Downstream, TextDecoder};
use super::kind::RepairKind;
use super::machine::{Halt, Machine, Sink};
use super::syntax::Syntax;
use crate::error::Error;

#[derive(Clone, Debug)]
pub(crate) struct StrictReader {
    decoder: TextDecoder,
    core: Core,
    received: usize,
    failure: Option<Error>,
}

#[derive(Clone, Debug)]
struct Core {
    syntax: Syntax,
    machine: Machine,
    /// The start of an escape or a literal.
    held: String,
}

/// The core, with the sink of the current call.
struct Driver<'a, S>(&'a mut Core, &'a mut S);

impl StrictReader {
    /// `syntax` must refuse every family of repair.
    pub(crate) const fn new(syntax: Syntax) -> Self {
        Self {
            decoder: TextDecoder::new(syntax.ignore_final_newline),
            core: Core { syntax, machine: Machine::new(syntax.max_depth), held: String::new() },
            received: 0,
            failure: None,
        }
    }

    /// Takes the next chunk. After an error, every later call gives that error again.
    pub(crate) fn feed(&mut self, chunk: &[u8], sink: &mut impl Sink) -> Result<(), Error> {
        self.admit(0)?;
        let (allowed, excess) = chunk.split_at(chunk.len().min(self.room()));
        self.received += allowed.len();
        self.failure = self.decoder.feed(allowed, &mut Driver(&mut self.core, sink)).err();
        self.admit(excess.len())
    }

    /// Fails from now on if `len` more bytes would pass the size limit.
    pub(crate) fn admit(&mut self, len: usize) -> Result<(), Error> {
        if len > self.room() {
            self.failure.get_or_insert(Error::too_long(self.core.syntax.max_size));
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn room(&self) -> usize {
        self.core.syntax.max_size - self.received
    }
}

impl<S: Sink> Downstream for Driver<'_, S> {
    fn text(&mut self, text: &str) -> Result<(), Error> {
        let Core { syntax, machine, held } = self.0;
        held.push_str(text);
        let (used, halt) = machine.feed(held, self.1);
        held.drain(..used);
        let offset = machine.text().len();
        match halt {
            Halt::Hungry => Ok(()),
            Halt::TooDeep => Err(Error::too_deep(offset, syntax.max_depth)),
            Halt::Stuck => {
                Err(Error::syntax(offset, format_args!("expected {}", machine.expected())))
            }
        }
    }

    fn bad_byte(&mut self, _: u8) -> Result<(), Error> {
        self.recoded(RepairKind::InvalidUtf8, true)
    }

    fn recoded(&mut self, kind: RepairKind, _: bool) -> Result<(), Error> {
        self.0.syntax.permit(kind, self.0.machine.text().len() + self.0.held.len())
    }
}
