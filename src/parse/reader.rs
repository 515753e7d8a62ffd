//! Drives the machine, and the mender when it is needed, over chunks that may be split anywhere.

use super::decode::{Downstream, TextDecoder, is_unfinished_char};
use super::machine::Halt;
use super::mend::{Mender, Mending, Sequel};
use super::{BAD_BYTE, Family, Log, Machine, RepairKind, Sink, State};
use crate::error::{Error, ErrorKind};
use crate::scan::{self, Delta};

/// Large chunks are taken in blocks, which stay in cache from the UTF-8 check to the copy, and
/// bound how many outcomes wait to be taken.
pub(crate) const BLOCK: usize = 64 * 1024;

/// The longest chunk that skips the decoder.
const SMALL: usize = 64;

/// The options that decide how bytes are read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Syntax {
    pub(crate) max_depth: usize,
    pub(crate) max_size: usize,
    /// The bits of the families that are switched off.
    pub(crate) refused: u8,
    pub(crate) ignore_final_newline: bool,
}

impl Syntax {
    #[inline]
    pub(crate) fn permit(&self, kind: RepairKind, offset: usize) -> Result<(), Error> {
        let family = kind.family();
        if self.refused & family.bit() == 0 {
            return Ok(());
        }
        Err(Error::syntax(offset, format_args!("{family} repairs are off, but `{kind}` is needed")))
    }
}

/// How likely a value is to be the one that was meant, judged by the text around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likelihood {
    /// A scalar beside prose, which is prose too.
    Word,
    /// Reads just as well as part of a sentence, like `[1]` or `{}`.
    Aside,
    /// A scalar that no fence or tag marks.
    Scalar,
    /// Inside a sentence, and not clearly JSON.
    Doubtful,
    Plain,
    /// In a fence or a tool-call tag.
    Framed,
}

/// A top-level value, whole or cut.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub(crate) machine: Machine,
    /// The unfinished escape, character or literal that the machine was not given.
    pub(crate) partial: Vec<u8>,
    /// Where it starts in the input.
    pub(crate) start: usize,
    /// Where, in the input, the unfinished token starts, or else where the value stops.
    pub(crate) offset: usize,
    /// Nothing if the machine's text is the input as it came.
    pub(crate) log: Option<Box<Log>>,
    pub(crate) likelihood: Likelihood,
    /// It was cut by the start of another value, not by the end of the input.
    pub(crate) torn: bool,
    /// Nothing can finish the token: it is a string that had no quote, and may be the start of a
    /// number or a literal, or it is an element that is to be left out whole.
    pub(crate) bare: bool,
}

impl Found {
    #[inline]
    pub(crate) fn new(machine: Machine, offset: usize) -> Self {
        let (log, likelihood) = (None, Likelihood::Plain);
        Self {
            machine,
            partial: Vec::new(),
            start: 0,
            offset,
            log,
            likelihood,
            torn: false,
            bare: false,
        }
    }
}

/// What the mender finds at the top level of an input.
#[derive(Clone, Debug)]
pub(crate) enum TopLevel {
    Value(Found),
    /// Repairs that are beside no value.
    Rest(Box<Log>),
    /// The values so far were drafts.
    Reset,
}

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

    /// After an error, every later call gives that error again.
    #[inline]
    pub(crate) fn feed<S: Sink>(&mut self, chunk: &[u8], sink: &mut S) -> Result<(), Error> {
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

    /// Takes a chunk that is plain ASCII in a string value, as most are, and gives it back. With
    /// any other it does nothing.
    #[inline(always)]
    pub(crate) fn feed_plain(&mut self, chunk: &[u8]) -> Option<Delta> {
        let delta = Delta::plain(chunk)?;
        let (machine, received) = (&mut self.core.machine, self.received + chunk.len());
        if machine.state() != State::InString || !self.split.is_empty() || received > self.direct {
            return None;
        }
        self.received = received;
        machine.push_delta(delta);
        Some(delta)
    }

    /// As [`feed_plain`](Self::feed_plain), for most other chunks that only lengthen a string or a
    /// key. Gives the text that it adds to a value, which may be empty.
    #[inline(always)]
    pub(crate) fn feed_text(&mut self, chunk: &[u8]) -> Option<Delta> {
        let (machine, held) = (&mut self.core.machine, self.split.len());
        if !machine.in_string() || self.received + held + chunk.len() > self.direct {
            return None;
        }
        let (spelled, decoded) = Delta::in_string(&self.split, chunk)?;
        let rest = chunk.get(spelled.len().checked_sub(held)?..)?;
        self.split.clear();
        rest.iter().for_each(|byte| self.split.push(*byte));
        self.received += spelled.len();
        machine.push_delta(spelled);
        Some(if machine.state() == State::InString { decoded } else { Delta::EMPTY })
    }

    /// Whether `chunk` is better given to [`feed_ascii`](Self::feed_ascii) than to `feed_text`.
    #[inline(always)]
    pub(crate) fn expects_structure(&self, chunk: &[u8]) -> bool {
        self.core.machine.state() != State::InString || Delta::may_quote(chunk)
    }

    /// As [`feed_small`](Self::feed_small), for a few bytes of ASCII with none held before them.
    /// With any other chunk it does nothing.
    #[inline(always)]
    pub(crate) fn feed_ascii<S: Sink>(
        &mut self,
        chunk: &[u8],
        sink: &mut S,
    ) -> Option<Result<(), Error>> {
        let delta = Delta::ascii(chunk)?;
        if !self.split.is_empty() || self.received + chunk.len() > self.direct {
            return None;
        }
        let (used, halt) = self.core.machine.feed_ascii(delta, sink);
        self.received += used;
        chunk[used..].iter().for_each(|byte| self.split.push(*byte));
        Some(if halt == Halt::Hungry { Ok(()) } else { self.feed_and_review(&[], sink) })
    }

    /// Leaves the direct path, on which only `received` is counted.
    #[inline]
    fn catch_up(&mut self) {
        if std::mem::take(&mut self.direct) > 0 {
            self.core.offset = self.received;
        }
    }

    /// As [`feed`](Self::feed), for the chunks of a stream, which are mostly a few bytes of JSON.
    /// Those go straight to the machine.
    #[inline(always)]
    pub(crate) fn feed_small<S: Sink>(&mut self, chunk: &[u8], sink: &mut S) -> Result<(), Error> {
        let len = self.split.len() + chunk.len();
        if len > SMALL || self.received + len > self.direct {
            return self.feed_and_review(chunk, sink);
        }
        let joins = !self.split.is_empty();
        if joins {
            chunk.iter().for_each(|byte| self.split.push(*byte));
        }
        let (machine, bytes) = (&mut self.core.machine, if joins { &self.split } else { chunk });
        let delta = Delta::ascii(bytes);
        let text = delta.as_ref().map_or_else(|| scan::utf8_prefix(bytes), Delta::as_str);
        let (used, halt) = machine.feed_small(text, delta, sink);
        let waits = halt == Halt::Hungry && is_unfinished_char(&bytes[text.len()..]);
        self.received += used;
        match (used == len, joins) {
            (true, _) => self.split.clear(),
            (false, true) => drop(self.split.drain(..used)),
            (false, false) => chunk[used..].iter().for_each(|byte| self.split.push(*byte)),
        }
        if waits { Ok(()) } else { self.feed_and_review(&[], sink) }
    }

    #[inline(never)]
    fn feed_and_review<S: Sink>(&mut self, chunk: &[u8], sink: &mut S) -> Result<(), Error> {
        self.feed(chunk, sink)?;
        if self.core.held.is_empty() && self.core.mender.is_none() && self.decoder.is_clear() {
            self.direct = self.core.syntax.max_size;
        }
        Ok(())
    }

    /// Sends the bytes that [`feed_small`](Self::feed_small) has kept the usual way.
    #[cold]
    fn release_split<S: Sink>(&mut self, sink: &mut S) -> Result<(), Error> {
        let split = std::mem::take(&mut self.split);
        self.feed(&split, sink)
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

/// Makes room for `len` more bytes in a huge `text`, which doubling could take far past the size limit.
#[inline]
pub(super) fn make_room(text: &mut String, len: usize) {
    if text.len() > 64 << 20 && text.capacity() - text.len() < 8 * len {
        text.reserve_exact(text.len() / 8);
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
