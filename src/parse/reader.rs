//! Drives the machine over chunks of bytes that may be split anywhere.

use super::machine::Halt;
use super::{Log, Machine, Sink, State};
use crate::error::{Error, ErrorKind};
use crate::scan;

/// Large chunks are taken in blocks, which stay in cache from the UTF-8 check to the copy.
const BLOCK: usize = 64 * 1024;

/// The options that decide how bytes are read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Syntax {
    pub(crate) max_depth: usize,
    pub(crate) max_size: usize,
    /// The bits of the families that are switched off.
    pub(crate) refused: u8,
    pub(crate) ignore_final_newline: bool,
}

/// A top-level value, whole or cut.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub(crate) machine: Machine,
    /// The unfinished escape, character or literal that the machine was not given.
    pub(crate) partial: Vec<u8>,
    /// Where, in the input, the unfinished token starts, or else where the value stops.
    pub(crate) offset: usize,
    /// Nothing if the machine's text is the input as it came.
    pub(crate) log: Option<Box<Log>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Reader {
    syntax: Syntax,
    machine: Machine,
    received: usize,
    /// A line ending that is ignored if nothing follows it.
    newline: &'static [u8],
    /// The start of a character whose end has not arrived.
    carry: Vec<u8>,
    /// Text that cannot be decided until more arrives.
    held: String,
    /// Where `held` starts in the input.
    offset: usize,
    failure: Option<Error>,
}

impl Reader {
    pub(crate) const fn new(syntax: Syntax) -> Self {
        Self {
            syntax,
            machine: Machine::new(syntax.max_depth),
            received: 0,
            newline: b"",
            carry: Vec::new(),
            held: String::new(),
            offset: 0,
            failure: None,
        }
    }

    /// Makes room for an input whose length is known, and for a typical completion.
    pub(crate) fn reserve(&mut self, len: usize) {
        if len <= self.syntax.max_size {
            self.machine.text = String::with_capacity(len + 32);
        }
    }

    /// After an error, every later call gives that error again.
    #[inline]
    pub(crate) fn feed<S: Sink>(&mut self, chunk: &[u8], sink: &mut S) -> Result<(), Error> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let room = self.syntax.max_size - self.received;
        // Reading up to the limit first makes the error the same for every chunking.
        let (allowed, excess) = chunk.split_at(chunk.len().min(room));
        self.received += allowed.len();
        let mut result = allowed.chunks(BLOCK).try_for_each(|block| self.lines(block, sink));
        if result.is_ok() && !excess.is_empty() {
            result = Err(Error::too_long(self.syntax.max_size));
        }
        result.inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// Holds back a line ending at the end of `bytes`, if the options ask for that.
    #[inline]
    fn lines<S: Sink>(&mut self, bytes: &[u8], sink: &mut S) -> Result<(), Error> {
        if !self.syntax.ignore_final_newline {
            return self.decode(bytes, sink);
        }
        if self.newline == b"\r" && bytes == b"\n" {
            self.newline = b"\r\n";
            return Ok(());
        }
        let endings: [&'static [u8]; 3] = [b"\r\n", b"\n", b"\r"];
        let ending = endings.into_iter().find(|ending| bytes.ends_with(ending)).unwrap_or(b"");
        let earlier = std::mem::replace(&mut self.newline, ending);
        self.decode(earlier, sink)?;
        self.decode(&bytes[..bytes.len() - ending.len()], sink)
    }

    /// Passes on whole characters, and carries an unfinished one over to the next chunk.
    #[inline]
    fn decode<S: Sink>(&mut self, bytes: &[u8], sink: &mut S) -> Result<(), Error> {
        let mut joined;
        let bytes = if self.carry.is_empty() {
            bytes
        } else {
            joined = std::mem::take(&mut self.carry);
            joined.extend_from_slice(bytes);
            &joined
        };
        let text = scan::utf8_prefix(bytes);
        self.push(text, sink)?;
        let rest = &bytes[text.len()..];
        if !rest.is_empty() {
            if std::str::from_utf8(rest).is_err_and(|error| error.error_len().is_some()) {
                return Err(Error::syntax(self.offset + self.held.len(), "invalid UTF-8"));
            }
            self.carry = rest.to_vec();
        }
        Ok(())
    }

    #[inline]
    fn push<S: Sink>(&mut self, text: &str, sink: &mut S) -> Result<(), Error> {
        if self.held.is_empty() {
            let used = self.drive(text, sink)?;
            if used < text.len() {
                self.held.push_str(&text[used..]);
            }
        } else {
            let mut held = std::mem::take(&mut self.held);
            held.push_str(text);
            let used = self.drive(&held, sink)?;
            held.drain(..used);
            self.held = held;
        }
        Ok(())
    }

    #[inline]
    fn drive<S: Sink>(&mut self, text: &str, sink: &mut S) -> Result<usize, Error> {
        let (used, halt) = self.machine.feed(text, sink);
        self.offset += used;
        match halt {
            Halt::Hungry => Ok(used),
            Halt::TooDeep => Err(Error::too_deep(self.offset, self.syntax.max_depth)),
            Halt::Stuck => Err(self.unexpected()),
        }
    }

    #[cold]
    fn unexpected(&self) -> Error {
        Error::syntax(self.offset, format_args!("expected {}", self.machine.expected()))
    }

    /// Ends the input, and gives its last value.
    #[inline]
    pub(crate) fn finish<S: Sink>(mut self, sink: &mut S) -> Result<Found, Error> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        if !self.newline.is_empty() && self.machine.is_done() {
            self.decode(self.newline, sink)?;
        }
        let in_string = matches!(self.machine.state, State::InKey | State::InString);
        // A high surrogate was waiting for its other half, and the start of a character came.
        if !self.carry.is_empty() && self.held.len() == 6 {
            self.machine.text.push_str(&std::mem::take(&mut self.held));
        }
        if !(self.carry.is_empty() || in_string && self.held.is_empty()) {
            return Err(self.unexpected());
        }
        if !self.machine.started() && self.held.is_empty() {
            return Err(Error::new(ErrorKind::Empty, self.offset, "the input is empty".into()));
        }
        let in_token = in_string || self.machine.state == State::InNumber;
        Ok(Found {
            offset: if in_token { self.machine.token } else { self.offset },
            partial: if self.carry.is_empty() { self.held.into_bytes() } else { self.carry },
            machine: self.machine,
            log: None,
        })
    }
}
