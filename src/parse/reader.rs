//! Drives the machine, and the mender when it is needed, over chunks that may be split anywhere.

use super::decode::{BAD_BYTE, Downstream, TextDecoder, is_unfinished_char};
use super::found::{Found, TopLevel};
use super::kind::{Family, RepairKind};
use super::machine::{Halt, Machine, Sink, State};
use super::mend::{Mender, Mending, Sequel};
use super::syntax::Syntax;
use crate::error::{Error, ErrorKind};
use crate::scan::{self, Delta};

/// Large chunks are taken in blocks, which stay in cache from the UTF-8 check to the copy, and
/// bound how many outcomes wait to be taken.
pub(crate) const BLOCK: usize = 64 * 1024;

/// The longest chunk that skips the decoder.
const SMALL: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Reader {
    decoder: TextDecoder,
    core: Core,
    received: usize,
    /// Up to this offset, input may go straight to the machine. Zero while anything is held back,
    /// and once the mender is needed.
    direct: usize,
    /// On that direct path, the start of a character, an escape or a literal. It is not yet `received`.
    split: Vec<u8>,
    failure: Option<Error>,
}

#[derive(Clone, Debug)]
struct Core {
    syntax: Syntax,
    machine: Machine,
    /// Made when the machine is first stuck, so that JSON and its prefixes never pay for it.
    mender: Option<Box<Mender>>,
    /// Text that cannot be decided until more arrives.
    held: String,
    /// How long `held` must be before it is tried again.
    retry: usize,
    /// Where `held` starts in the input.
    offset: usize,
}

/// The core, with the sink of the current call.
struct Driver<'a, S>(&'a mut Core, &'a mut S);

impl Reader {
    pub(crate) const fn new(syntax: Syntax) -> Self {
        let machine = Machine::new(syntax.max_depth);
        Self {
            decoder: TextDecoder::new(syntax.ignore_final_newline),
            core: Core { syntax, machine, mender: None, held: String::new(), retry: 0, offset: 0 },
            received: 0,
            direct: 0,
            split: Vec::new(),
            failure: None,
        }
    }

    /// Goes on from a machine, and maybe a mender, that have had `taken`, the start of the input.
    pub(super) fn resume(
        syntax: Syntax,
        machine: Machine,
        mender: Option<Box<Mender>>,
        taken: &[u8],
    ) -> Self {
        let mut reader = Self::new(syntax);
        reader.decoder.skip(taken);
        (reader.core.machine, reader.core.mender) = (machine, mender);
        (reader.core.offset, reader.received) = (taken.len(), taken.len());
        reader
    }

    /// Takes `chunk` through the decoder, as any chunk can be taken.
    #[inline]
    fn decode<S: Sink>(&mut self, chunk: &[u8], sink: &mut S) -> Result<(), Error> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        if !self.split.is_empty() {
            self.release_split(sink)?;
        }
        self.catch_up();
        let limit = self.core.syntax.max_size;
        // Reading up to the limit first makes the error the same for every chunking.
        let (allowed, excess) = chunk.split_at(chunk.len().min(limit - self.received));
        self.received += allowed.len();
        self.core.machine.make_room(allowed.len());
        self.core.mender.iter_mut().for_each(|mender| mender.make_room(allowed.len()));
        let mut driver = Driver(&mut self.core, sink);
        let mut result = self.decoder.feed(allowed, &mut driver);
        if result.is_ok() && !excess.is_empty() {
            result = driver.retry(false).and(Err(Error::too_long(limit)));
        }
        result.inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// Takes a chunk of a few bytes that only lengthens a string value, as most of a stream's do, and
    /// gives the text that it adds, which may be empty. Any other chunk is left for [`feed`](Self::feed).
    #[inline(always)]
    pub(crate) fn extend_string(&mut self, chunk: &[u8]) -> Option<Delta> {
        let (machine, received) = (&mut self.core.machine, self.received + chunk.len());
        if machine.state() != State::InString {
            return None;
        }
        match Delta::plain(chunk) {
            Some(delta) if self.split.is_empty() && received <= self.direct => {
                self.received = received;
                machine.push_delta(delta);
                Some(delta)
            }
            _ if Delta::may_quote(chunk) => None,
            _ => self.extend_with_escapes(chunk),
        }
    }

    /// The same, for a chunk with an escape or a character that is not ASCII, whole or not.
    #[inline(never)]
    fn extend_with_escapes(&mut self, chunk: &[u8]) -> Option<Delta> {
        let held = self.split.len();
        if self.received + held + chunk.len() > self.direct {
            return None;
        }
        let (spelled, decoded) = Delta::in_string(&self.split, chunk)?;
        let rest = chunk.get(spelled.len().checked_sub(held)?..)?;
        self.split.clear();
        rest.iter().for_each(|byte| self.split.push(*byte));
        self.received += spelled.len();
        self.core.machine.push_delta(spelled);
        Some(decoded)
    }

    /// Takes the next chunk. After an error, every later call gives that error again.
    #[inline(always)]
    pub(crate) fn feed<S: Sink>(&mut self, chunk: &[u8], sink: &mut S) -> Result<(), Error> {
        let is_direct = self.split.is_empty() && self.received + chunk.len() <= self.direct;
        let Some(delta) = Delta::ascii(chunk).filter(|_| is_direct) else {
            return self.take_small(chunk, sink);
        };
        let (used, halt) = self.core.machine.accept_delta(delta, sink);
        self.received += used;
        if used == delta.len() { Ok(()) } else { self.keep_rest(&chunk[used..], halt, sink) }
    }

    /// Holds on to the end of a delta that the machine did not take.
    #[inline(never)]
    fn keep_rest<S: Sink>(&mut self, rest: &[u8], halt: Halt, sink: &mut S) -> Result<(), Error> {
        rest.iter().for_each(|byte| self.split.push(*byte));
        if halt == Halt::Hungry { Ok(()) } else { self.take_any(&[], sink) }
    }

    /// Leaves the direct path, on which only `received` is counted.
    #[inline]
    fn catch_up(&mut self) {
        if std::mem::take(&mut self.direct) > 0 {
            self.core.offset = self.received;
        }
    }

    /// Gives a short chunk straight to the machine, with any bytes that were split from it. It takes
    /// any other too, and so is [`feed`](Self::feed) without the inlined code.
    #[inline(never)]
    pub(crate) fn take_small<S: Sink>(&mut self, chunk: &[u8], sink: &mut S) -> Result<(), Error> {
        let len = self.split.len() + chunk.len();
        if len > SMALL || self.received + len > self.direct {
            return self.take_any(chunk, sink);
        }
        let joins = !self.split.is_empty();
        if joins {
            chunk.iter().for_each(|byte| self.split.push(*byte));
        }
        let (machine, bytes) = (&mut self.core.machine, if joins { &self.split } else { chunk });
        let text = scan::utf8_prefix(bytes);
        let (used, halt) = machine.accept(text, sink);
        let waits = halt == Halt::Hungry && is_unfinished_char(&bytes[text.len()..]);
        self.received += used;
        match (used == len, joins) {
            (true, _) => self.split.clear(),
            (false, true) => drop(self.split.drain(..used)),
            (false, false) => chunk[used..].iter().for_each(|byte| self.split.push(*byte)),
        }
        if waits { Ok(()) } else { self.take_any(&[], sink) }
    }

    /// Decodes a chunk, and opens the direct path if the input is still plain JSON.
    #[inline(never)]
    fn take_any<S: Sink>(&mut self, chunk: &[u8], sink: &mut S) -> Result<(), Error> {
        self.decode(chunk, sink)?;
        if scan::FAST_PATHS
            && self.core.held.is_empty()
            && self.core.mender.is_none()
            && self.decoder.is_clear()
        {
            self.direct = self.core.syntax.max_size;
        }
        Ok(())
    }

    /// Sends the bytes that the direct path has kept through the decoder.
    #[cold]
    fn release_split<S: Sink>(&mut self, sink: &mut S) -> Result<(), Error> {
        let split = std::mem::take(&mut self.split);
        self.decode(&split, sink)
    }

    /// Forgets the text that no repair can reach any more, so that no recovery can be made of it.
    /// What must stay whole may be `max_token` bytes long.
    pub(crate) fn shed(&mut self, max_token: usize) -> Result<(), Error> {
        let Core { machine, mender, .. } = &mut self.core;
        let (removed, token) = machine.shed();
        let word = mender.as_mut().map_or(0, |mender| mender.shed(removed));
        if token.max(word) <= max_token {
            return Ok(());
        }
        self.catch_up();
        let at = self.core.offset.saturating_sub(token.max(word));
        let message = format!(
            "the key, number or word at byte {at} passes the token limit of {max_token} bytes"
        );
        Err(self.failure.insert(Error::new(ErrorKind::Size, at, message)).clone())
    }

    /// Makes every later call give `error`, unless there has been another.
    pub(crate) fn fail(&mut self, error: Error) -> Error {
        self.failure.get_or_insert(error).clone()
    }

    /// Nothing while the input is valid JSON.
    #[inline]
    pub(crate) fn mending(&self) -> Option<Mending> {
        let Core { mender, machine, held, .. } = &self.core;
        Some(mender.as_ref()?.progress(machine, held))
    }

    /// The text that the machine has accepted of the current value.
    #[inline]
    pub(crate) fn accepted(&self) -> &str {
        self.core.machine.text()
    }

    /// The start of that text which only a guess or a loss can change. It lacks the last token, since
    /// `2` may become `"2nd"` and a comma may turn out to be trailing, unless that is an open string.
    #[inline]
    pub(crate) fn settled(&self) -> &str {
        let Core { mender, machine, .. } = &self.core;
        match machine.text() {
            _ if mender.as_ref().is_some_and(|mender| mender.may_rewrite()) => "",
            text if machine.in_string() => text,
            text => &text[..machine.token_start()],
        }
    }

    /// How many bytes it has taken.
    pub(crate) fn received(&self) -> usize {
        self.received
    }

    /// What has been found at the top level and not yet taken. Nothing while the input is JSON.
    #[inline]
    pub(crate) fn outcomes(&mut self) -> Option<std::vec::Drain<'_, TopLevel>> {
        let outcomes = &mut self.core.mender.as_mut()?.outcomes;
        (!outcomes.is_empty()).then(|| outcomes.drain(..))
    }

    /// Ends the input. Gives its value if there is no choice to make, or else the last `outcomes`.
    #[inline]
    pub(crate) fn finish<S: Sink>(
        &mut self,
        ended: bool,
        sink: &mut S,
        outcomes: &mut Vec<TopLevel>,
    ) -> Result<Option<Found>, Error> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        if !self.split.is_empty() {
            self.release_split(sink)?;
        }
        self.catch_up();
        let mut driver = Driver(&mut self.core, sink);
        self.decoder.finish(&mut driver)?;
        if driver.0.mender.is_some() {
            driver.retry(false)?;
        } else if driver.0.machine.is_done() {
            self.decoder.release_newline(&mut driver)?;
        }
        let mut partial = std::mem::take(&mut self.decoder.carry);
        // A high surrogate was waiting for its other half, and the start of a character came.
        if !partial.is_empty() && driver.0.machine.in_string() && is_waiting_escape(&driver.0.held)
        {
            driver.0.machine.push_escape(&driver.0.held, None, driver.1);
            driver.0.offset += std::mem::take(&mut driver.0.held).len();
        }
        // Only inside a string is half a character a cut.
        if !(partial.is_empty() || driver.0.machine.in_string() && driver.0.held.is_empty()) {
            partial.drain(..).try_for_each(|byte| driver.bad_byte(byte))?;
        }
        if driver.0.mender.is_some() {
            driver.retry(true)?;
        }
        let Core { syntax, machine, mender, held, offset, .. } = &mut self.core;
        if !held.is_empty() {
            partial = std::mem::take(held).into_bytes();
        }
        if let Some(mut mender) = mender.take() {
            mender.run(machine, sink, syntax, ("", *offset), Sequel::Finish { partial, ended })?;
            return Ok(mender.conclude(outcomes));
        }
        if !machine.started() && partial.is_empty() {
            return Err(Error::new(ErrorKind::Empty, *offset, "the input is empty".into()));
        }
        let offset = machine.cut_at();
        Ok(Some(Found {
            partial,
            ..Found::new(std::mem::replace(machine, Machine::new(0)), offset)
        }))
    }
}

fn is_waiting_escape(held: &str) -> bool {
    held.len() == 6
        && held.starts_with("\\u")
        && scan::escape(held.as_bytes()).is_err_and(|error| error.is_incomplete())
}

impl<S: Sink> Driver<'_, S> {
    /// Takes as much of `text` as can be decided, and says how much that was.
    #[inline]
    fn drive(&mut self, text: &str, last: bool) -> Result<usize, Error> {
        let mut used = 0;
        if self.0.mender.is_none() {
            let halt;
            (used, halt) = self.0.machine.feed(text, self.1);
            self.0.offset += used;
            match halt {
                Halt::Hungry => return Ok(used),
                Halt::TooDeep => {
                    return Err(Error::too_deep(self.0.offset, self.0.syntax.max_depth));
                }
                Halt::Stuck => {}
            }
        }
        Ok(used + self.mend(&text[used..], last)?)
    }

    #[inline(never)]
    fn mend(&mut self, text: &str, last: bool) -> Result<usize, Error> {
        let Core { syntax, machine, mender, offset, .. } = self.0;
        if syntax.refused | Family::Coercion.bit() == u8::MAX {
            return Err(Error::syntax(*offset, format_args!("expected {}", machine.expected())));
        }
        let mender = mender.get_or_insert_with(|| Mender::for_stuck(machine));
        let sequel = if last { Sequel::Nothing } else { Sequel::More };
        let used = mender.run(machine, self.1, syntax, (text, *offset), sequel)?;
        *offset += used;
        Ok(used)
    }

    #[inline]
    fn retry(&mut self, last: bool) -> Result<(), Error> {
        if self.0.held.is_empty() { Ok(()) } else { self.drive_held(last) }
    }

    fn drive_held(&mut self, last: bool) -> Result<(), Error> {
        let mut held = std::mem::take(&mut self.0.held);
        let used = self.drive(&held, last)?;
        held.drain(..used);
        // Looking ahead afresh for each small chunk would cost the square of the distance.
        self.0.retry = if held.len() > 32 { held.len() + held.len() / 4 } else { 0 };
        self.0.held = held;
        Ok(())
    }

    /// The mender, and the offset of the next byte, for something that needs a repair of `kind`.
    fn mender_for(&mut self, kind: RepairKind) -> Result<(&mut Mender, usize), Error> {
        let offset = self.0.offset + self.0.held.len();
        if let Err(refusal) = self.0.syntax.permit(kind, offset) {
            return self.retry(false).and(Err(refusal));
        }
        Ok((self.0.mender.get_or_insert_with(|| Mender::boxed(&self.0.machine)), offset))
    }
}

impl<S: Sink> Downstream for Driver<'_, S> {
    #[inline]
    fn text(&mut self, text: &str) -> Result<(), Error> {
        if self.0.held.is_empty() {
            let used = self.drive(text, false)?;
            if used < text.len() {
                self.0.held.push_str(&text[used..]);
            }
            return Ok(());
        }
        self.0.held.push_str(text);
        if self.0.held.len() < self.0.retry { Ok(()) } else { self.retry(false) }
    }

    fn bad_byte(&mut self, byte: u8) -> Result<(), Error> {
        let (mender, offset) = self.mender_for(RepairKind::InvalidUtf8)?;
        mender.bad_bytes.push_back((offset, byte));
        self.text(BAD_BYTE.encode_utf8(&mut [0; 4]))
    }

    fn recoded(&mut self, kind: RepairKind, guess: bool) -> Result<(), Error> {
        self.retry(false)?;
        let (mender, offset) = self.mender_for(kind)?;
        mender.log.add(kind.at(if guess { offset } else { 0 }).outside().guess(guess), &[]);
        Ok(())
    }
}
