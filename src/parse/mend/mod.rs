//! Turns text that is not JSON into JSON, and feeds that to the machine.
//!
//! Work goes in steps. A step first decides, by looking at most [`REACH`] bytes
//! ahead and back, and only then acts. One that needs text that has not arrived has done nothing,
//! and is tried again. So the chunking cannot change a result, and time stays linear.

mod boundary;
mod closer;
mod doubt;
mod elision;
mod escape;
mod escaping;
mod fast_path;
mod keys;
mod literal;
mod lookahead;
mod outside;
mod progress;
mod quote;
mod split;
mod string;
mod structure;
mod value;
mod window;
mod word;

use super::machine::Halt;
use super::{BAD_BYTE, Found, Log, Machine, Note, REACH, RepairKind, Sink, Syntax, TopLevel};
use crate::error::Error;
use fast_path::FastPath;
use nom::Needed;
pub(crate) use progress::Mending;
use std::borrow::Cow;
use window::{BadBytes, Window};

/// What the text at hand is.
#[derive(Clone, Copy, Debug)]
enum Mode {
    /// For the machine, until it is stuck.
    Json,
    Text(string::OpenString),
    Word(word::BareWord),
    /// Text to remove, up to what ends it.
    Comment(&'static str),
    Stray,
    Outside,
    Reasoning,
}

/// What a `)`, or the `}` of a set, closes at a depth of the machine's stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Paren {
    Tuple,
    Set,
    Wrapper,
}

/// What is known about the top-level value under way.
#[derive(Clone, Debug, Default)]
struct ValueState {
    start: usize,
    /// How many of the machine's last bytes came straight from the input.
    verbatim: usize,
    /// Where the machine's last token and last comma are in the input.
    token_at: usize,
    comma_at: usize,
    /// The last token's end has been judged already.
    settled: bool,
    parens: Vec<(usize, Paren)>,
    /// What the writer has done so far, which makes more of the same likely.
    single_quotes: bool,
    bare_keys: bool,
    bare_values: bool,
    doubled_quotes: bool,
    raw_quotes: bool,
    raw_controls: bool,
    /// The input's last quote follows a letter, so it may be an apostrophe.
    ends_in_apostrophe: bool,
    symptoms: Vec<doubt::Symptom>,
    /// Recent repairs that will be symptoms too if a guess follows them.
    suspects: Vec<doubt::Symptom>,
    /// The root began with `{{`, and so did the objects that are open at these depths below it.
    template: bool,
    doubled_braces: Vec<usize>,
}

impl ValueState {
    /// For a machine that has had the input as it came.
    fn after(machine: &Machine) -> Self {
        let start = machine.text().len() - machine.text().trim_ascii_start().len();
        Self { start, verbatim: machine.text().len(), ..Self::default() }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Mender {
    pub(super) outcomes: Vec<TopLevel>,
    /// The latest value. It waits for the next, because the text after it is noted in its log.
    latest: Option<Found>,
    /// The repairs since the value before the latest, or before the one under way.
    pub(super) log: Box<Log>,
    pub(super) bad_bytes: BadBytes,
    mode: Mode,
    value: ValueState,
    around: outside::Surroundings,
    /// The word, comment or prose under way, and where it starts.
    buffer: String,
    buffer_at: usize,
}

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

/// Why a step did not finish.
enum Interrupt {
    /// It needs text that has not arrived, and has done nothing.
    Incomplete,
    Fail(Error),
}

impl From<Needed> for Interrupt {
    fn from(_: Needed) -> Self {
        Self::Incomplete
    }
}

impl From<Error> for Interrupt {
    fn from(error: Error) -> Self {
        Self::Fail(error)
    }
}

type Done<T = ()> = Result<T, Interrupt>;

/// The mender at work on one stretch of text.
struct Pass<'a> {
    mender: &'a mut Mender,
    machine: &'a mut Machine,
    /// Not a type parameter: a copy of the mender for each sink was 330 KB of WebAssembly.
    sink: &'a mut dyn Sink,
    syntax: &'a Syntax,
    rest: &'a str,
    /// Where `rest` starts in the input.
    at: usize,
    last: bool,
    bad_bytes: &'a BadBytes,
    /// How many of the bad bytes have been passed and reported.
    reported: usize,
}

impl Mender {
    pub(in crate::parse) fn make_room(&mut self, len: usize) {
        super::reader::make_room(&mut self.buffer, len);
    }

    /// Takes over from a machine that has had the input as it came.
    #[cold]
    pub(super) fn boxed(machine: &Machine) -> Box<Self> {
        Self::with(Box::default(), ValueState::after(machine))
    }

    /// As [`boxed`](Self::boxed), for a machine that is stuck. If it has no value yet, this is prose.
    pub(super) fn for_stuck(machine: &mut Machine) -> Box<Self> {
        if machine.started() {
            return Self::boxed(machine);
        }
        machine.restart();
        let mut mender = Self::with(Box::default(), ValueState::default());
        mender.mode = Mode::Outside;
        mender
    }

    fn with(log: Box<Log>, value: ValueState) -> Box<Self> {
        Box::new(Self {
            outcomes: Vec::new(),
            latest: None,
            log,
            bad_bytes: BadBytes::new(),
            mode: Mode::Json,
            value,
            around: outside::Surroundings::default(),
            buffer: String::new(),
            buffer_at: 0,
        })
    }

    /// Follows the machine, which has dropped `removed` bytes of its text, and keeps only the two
    /// ends of any text that is being removed. Gives the length of the word under way.
    pub(super) fn shed(&mut self, (removed, holds_token): (usize, bool)) -> usize {
        match &mut self.mode {
            Mode::Word(_) => return self.buffer.len(),
            Mode::Text(text) => {
                text.counted = text.counted.saturating_sub(removed);
                if holds_token {
                    return 0;
                }
            }
            _ => {}
        }
        let boundary =
            |from| (from..self.buffer.len()).find(|at| self.buffer.is_char_boundary(*at));
        let tail = boundary(self.buffer.len().saturating_sub(REACH));
        if let Some((head, tail)) = boundary(REACH).zip(tail).filter(|(head, tail)| head < tail) {
            self.buffer.drain(head..tail);
        }
        0
    }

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

impl<'a> Pass<'a> {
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
        let (used, mut halt) = self.machine.feed_dyn(text, self.sink);
        self.advance(used);
        self.mender.value.verbatim += used;
        if halt == Halt::Stuck && doubled.is_none() && self.syntax.allows_fast_path() {
            let (Mender { log, value, .. }, machine) = (&mut *self.mender, &mut *self.machine);
            let mut fast = FastPath { machine, log, value, rest: self.rest, at: self.at };
            halt = if self.sink.listens() { fast.run(self.sink) } else { fast.run(&mut ()) };
            (self.rest, self.at) = (fast.rest, fast.at);
        }
        match halt {
            Halt::TooDeep => Err(Error::too_deep(self.at, self.syntax.max_depth).into()),
            Halt::Hungry if held_back => Ok(()),
            // Where values go unquoted, `t` may be the start of anything.
            Halt::Hungry
                if !(self.last && self.mender.value.bare_values && !self.rest.is_empty()) =>
            {
                Err(Interrupt::Incomplete)
            }
            Halt::Hungry | Halt::Stuck => {
                self.locate();
                self.stuck()?;
                self.mender.value.verbatim = 0;
                Ok(())
            }
        }
    }

    /// Works out where the last token and comma were in the input, while that can still be done.
    fn locate(&mut self) {
        let (value, text) = (&mut self.mender.value, self.machine.text());
        let token = text.len() - self.machine.token_start();
        if (1..=value.verbatim).contains(&token) {
            value.token_at = self.at - token;
            value.settled = false;
        }
        if self.machine.after_comma() {
            let recent = text.bytes().rev().take(value.verbatim);
            if let Some(back) = recent.into_iter().position(|byte| byte == b',') {
                value.comma_at = self.at - back - 1;
            }
        }
    }

    #[inline]
    fn look(&self) -> Window<'a> {
        Window::new(self.rest, self.at, self.last, self.bad_bytes)
    }

    #[inline]
    fn advance(&mut self, bytes: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        self.at += bytes;
        taken
    }

    /// Moves on to where `look` is, and gives the text that was passed.
    #[inline]
    fn reach(&mut self, look: Window<'_>) -> &'a str {
        self.advance(look.at - self.at)
    }

    /// As [`reach`](Self::reach), with any bad bytes read as characters.
    fn take_text(&mut self, up_to: Window<'_>) -> Cow<'a, str> {
        let text = self.look().text_to(up_to);
        self.reach(up_to);
        text
    }

    /// Moves past the bytes before the first that `stops` or that is bad. It must stop at all or
    /// none of a character's bytes.
    #[inline]
    fn run_until(&mut self, stops: impl Fn(u8) -> bool) -> &'a str {
        let end = self.rest.bytes().position(|byte| stops(byte) || byte == BAD_BYTE as u8);
        self.advance(end.unwrap_or(self.rest.len()))
    }

    /// Moves one character into the buffer.
    #[inline]
    fn buffer_char(&mut self) -> Done {
        let mut look = self.look();
        self.make_room();
        if let Some(c) = look.next()? {
            self.mender.buffer.push(c);
        }
        self.reach(look);
        Ok(())
    }

    /// Allocates the buffer once, at a size that holds most words and comments.
    fn make_room(&mut self) {
        if self.mender.buffer.capacity() == 0 {
            self.mender.buffer = String::with_capacity(128);
        }
    }

    fn begin(&mut self, mode: Mode) {
        self.mender.mode = mode;
        self.mender.buffer.clear();
        self.mender.buffer_at = self.at;
    }

    /// Gives the machine JSON that it is known to accept.
    #[inline]
    fn put(&mut self, json: &str) -> Done {
        let (used, halt) = self.machine.feed_dyn(json, self.sink);
        self.mender.value.settled = true;
        if self.machine.after_comma() {
            self.mender.value.comma_at = self.at;
        }
        if halt == Halt::TooDeep {
            return Err(Error::too_deep(self.at, self.syntax.max_depth).into());
        }
        debug_assert_eq!(used, json.len(), "{json:?} after {:?}", self.machine.text());
        Ok(())
    }

    fn note(&mut self, note: Note<'_>) -> Done {
        self.syntax.permit(note.kind, note.offset)?;
        let outside = matches!(self.mender.mode, Mode::Outside | Mode::Reasoning);
        let note = if outside { self.weigh_outside(note) } else { self.weigh(note) };
        self.mender.log.add(note, self.machine.stack());
        Ok(())
    }

    /// Records the removal of the buffer.
    fn note_buffer(&mut self, kind: RepairKind, guess: bool) -> Done {
        let mut buffer = std::mem::take(&mut self.mender.buffer);
        let note = kind.at(self.mender.buffer_at).in_container().guess(guess);
        self.note(note.removing(buffer.trim_end()))?;
        buffer.clear();
        self.mender.buffer = buffer;
        Ok(())
    }
}
