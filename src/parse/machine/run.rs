//! The machine's state, and the loop that reads tokens.

use crate::parse::limits::make_room;
use crate::scan::{self, Delta, Literal, Phase, Stops};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Container {
    Object,
    Array,
}

impl Container {
    pub(crate) fn closer(self) -> char {
        match self {
            Self::Object => '}',
            Self::Array => ']',
        }
    }
}

/// An open container, and the child that is being read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    pub(crate) container: Container,
    /// The child's position among the elements or members.
    pub(crate) index: usize,
    /// In an object, where the child's key starts in the machine's text.
    pub(crate) key: usize,
}

/// What comes next, or the token that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// A value: at the root, after a colon, or after a comma in an array.
    Value,
    FirstItem,
    FirstKey,
    /// A key, after a comma.
    Key,
    Colon,
    /// A comma or a closer; at the root, nothing.
    Next,
    InKey,
    InString,
    InNumber,
}

/// Why the machine stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// It needs more. What it left, if anything, is the start of an escape or a literal.
    Hungry,
    /// The next byte cannot continue valid JSON.
    Stuck,
    TooDeep,
}

/// Receives the structure of the accepted text. `()` ignores it, at no cost.
#[allow(unused_variables)]
pub(crate) trait Sink {
    /// If not, it may be sent no events, so the machine need not visit each token.
    #[inline(always)]
    fn listens(&self) -> bool {
        true
    }

    fn open(&mut self, container: Container) {}
    fn close(&mut self, container: Container) {}
    /// A whole key, still escaped and without its quotes.
    fn key(&mut self, body: &str) {}
    fn string_start(&mut self) {}
    /// The next piece of a string value, decoded. Never empty.
    fn text(&mut self, piece: &str) {}
    /// An escape in a string value. `None` is a lone surrogate.
    fn escaped(&mut self, decoded: Option<char>) {
        let decoded = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
        self.text(decoded.encode_utf8(&mut [0; 4]));
    }
    fn string_end(&mut self) {}
    /// A number, once the byte after it shows that it is whole.
    fn number(&mut self, text: &str) {}
    fn literal(&mut self, literal: Literal) {}

    // The rest take something back, which only happens on input that is not JSON.

    /// The last value, whole or a string under way, is withdrawn. The next takes its place.
    fn retract(&mut self) {}
    /// The last key, which has no value yet, is withdrawn.
    fn retract_key(&mut self) {}
    /// The string that has just ended goes on.
    fn reopen(&mut self) {}
    /// The top-level value under way stops here, without its closers.
    fn abandon(&mut self) {}
    /// No value so far was the answer.
    fn reset(&mut self) {}
}

impl Sink for () {
    #[inline(always)]
    fn listens(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    /// All that was accepted: a prefix of valid JSON that ends on a whole character.
    pub(super) text: String,
    pub(super) stack: Vec<Frame>,
    pub(super) state: State,
    /// Where the last token other than a comma or colon starts in `text`.
    pub(super) token: usize,
    pub(super) phase: Phase,
    pub(super) max_depth: usize,
    /// Set once text is being dropped to save memory: from here on, `text` is as it was accepted.
    pub(super) kept_from: Option<usize>,
}

/// For a sink that is not worth a copy of the machine in WebAssembly, which is downloaded.
#[cfg(target_family = "wasm")]
pub(crate) fn shared(sink: &mut impl Sink) -> &mut dyn Sink {
    sink
}

#[cfg(not(target_family = "wasm"))]
#[inline(always)]
pub(crate) fn shared<S: Sink>(sink: &mut S) -> &mut S {
    sink
}

/// Sends the events of `json`, a prefix of valid JSON, to `sink`, as though a space followed it.
pub(crate) fn replay(json: &str, sink: &mut impl Sink) {
    let sink = shared(sink);
    let mut machine = Machine::new(usize::MAX);
    machine.run(json, sink);
    if machine.state == State::InNumber && machine.phase.is_whole() {
        sink.number(&json[machine.token..]);
    }
}

impl Machine {
    pub(crate) const fn new(max_depth: usize) -> Self {
        Self {
            text: String::new(),
            stack: Vec::new(),
            state: State::Value,
            token: 0,
            phase: Phase::Start,
            max_depth,
            kept_from: None,
        }
    }

    /// All that was accepted: a prefix of valid JSON that ends on a whole character.
    #[inline]
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The open containers, the outermost first.
    #[inline]
    pub(crate) fn stack(&self) -> &[Frame] {
        &self.stack
    }

    #[inline]
    pub(crate) fn state(&self) -> State {
        self.state
    }

    /// Where the last token other than a comma or colon starts in the text.
    #[inline]
    pub(crate) fn token_start(&self) -> usize {
        self.token
    }

    /// The last token, with any whitespace and separator after it.
    #[inline]
    pub(crate) fn last_token(&self) -> &str {
        &self.text[self.token..]
    }

    #[inline]
    pub(in crate::parse) fn make_room(&mut self, len: usize) {
        make_room(&mut self.text, len);
    }

    /// Starts on a new input, and keeps the buffers.
    #[inline]
    pub(crate) fn restart(&mut self) {
        self.text.clear();
        self.stack.clear();
        (self.state, self.token, self.kept_from) = (State::Value, 0, None);
    }

    /// As [`restart`](Self::restart), with a new depth limit and room for `len` bytes.
    #[inline(always)]
    pub(crate) fn restart_with(&mut self, max_depth: usize, len: usize) {
        self.restart();
        self.max_depth = max_depth;
        if self.text.capacity() < len {
            self.text = String::with_capacity(len);
        }
    }

    /// Starts at a comma of a root object whose earlier members are known to be valid.
    #[cfg(feature = "logs")]
    #[inline]
    pub(crate) fn restart_after_member(&mut self) {
        self.restart();
        self.stack.push(Frame { container: Container::Object, index: 0, key: 0 });
        self.state = State::Next;
    }

    /// The text and the stack, to be made into a result. If they are changed, the machine must be
    /// restarted before it reads again.
    #[inline(always)]
    pub(crate) fn buffers(&mut self) -> (&mut String, &mut Vec<Frame>) {
        (&mut self.text, &mut self.stack)
    }

    /// Whether a value has begun.
    pub(crate) fn started(&self) -> bool {
        self.state != State::Value || !self.stack.is_empty()
    }

    /// Whether the text ends with a value that is whole if nothing more comes.
    pub(crate) fn after_value(&self) -> bool {
        self.state == State::Next || self.state == State::InNumber && self.phase.is_whole()
    }

    /// Whether the text is valid JSON as it stands.
    pub(crate) fn is_done(&self) -> bool {
        self.stack.is_empty() && self.after_value()
    }

    /// Whether the text ends inside a key, a string or a number.
    pub(crate) fn in_token(&self) -> bool {
        matches!(self.state, State::InKey | State::InString | State::InNumber)
    }

    /// Where the unfinished token starts in the text, or else its end.
    pub(crate) fn cut_at(&self) -> usize {
        if self.in_token() { self.token } else { self.text.len() }
    }

    #[inline]
    pub(crate) fn container(&self) -> Option<Container> {
        self.stack.last().map(|frame| frame.container)
    }

    /// What valid JSON would have next.
    pub(in crate::parse) fn expected(&self) -> &'static str {
        match (self.state, self.container()) {
            (State::Value, _) => "a value",
            (State::FirstItem, _) => "a value or `]`",
            (State::FirstKey, _) => "a quoted key or `}`",
            (State::Key, _) => "a quoted key",
            (State::Colon, _) => "`:`",
            (State::InKey | State::InString, _) => "a valid escape or an unescaped character",
            (State::InNumber, _) if !self.phase.is_whole() => "a digit",
            (_, Some(Container::Object)) => "`,` or `}`",
            (_, Some(Container::Array)) => "`,` or `]`",
            (_, None) => "the end of the input",
        }
    }

    /// Accepts as much of `input` as it can, token by token, and says how much that was.
    #[inline(always)]
    pub(in crate::parse) fn accept<S: Sink + ?Sized>(
        &mut self,
        input: &str,
        sink: &mut S,
    ) -> (usize, Halt) {
        let base = self.text.len();
        let (used, halt) = self.run(input, sink);
        // A token that began earlier has had some of the input added already.
        self.text.push_str(&input[self.text.len() - base..used]);
        (used, halt)
    }

    /// As [`accept`](Self::accept), for a delta of ASCII. It is kept first, so that no token is copied
    /// to be given whole, and its strings are scanned once.
    #[inline(always)]
    pub(in crate::parse) fn accept_delta<S: Sink>(
        &mut self,
        delta: Delta,
        sink: &mut S,
    ) -> (usize, Halt) {
        let base = self.text.len();
        delta.push_to(&mut self.text);
        let (used, halt) = self.run_from(base, delta.as_str(), Some(delta.stops()), sink);
        if used < delta.len() {
            self.text.truncate(base + used);
        }
        (used, halt)
    }

    /// The caller keeps the text.
    fn run<S: Sink + ?Sized>(&mut self, input: &str, sink: &mut S) -> (usize, Halt) {
        self.run_from(self.text.len(), input, None, sink)
    }

    /// Reads `input`, whose place in the text is `base`. With `stops`, it is a delta that is there
    /// already. The states are tested in the order in which they follow each other, so that the
    /// compiler turns the usual transitions into fall-throughs.
    #[inline(always)]
    fn run_from<S: Sink + ?Sized>(
        &mut self,
        base: usize,
        input: &str,
        stops: Option<Stops>,
        sink: &mut S,
    ) -> (usize, Halt) {
        let mut rest = input.as_bytes();
        let (mut state, mut token, mut phase) = (self.state, self.token, self.phase);
        let mut copied = 0;

        macro_rules! used {
            () => {
                input.len() - rest.len()
            };
        }
        macro_rules! scan {
            ($run:lifetime, $parsed:expr) => {
                match $parsed {
                    Ok((after, byte)) => {
                        rest = after;
                        byte
                    }
                    Err(_) => {
                        rest = &[];
                        break $run Halt::Hungry;
                    }
                }
            };
        }
        // A token that began in an earlier chunk is only contiguous in the kept text.
        macro_rules! token_text {
            ($skip:literal) => {
                if stops.is_some() {
                    &self.text[token + $skip..base + used!()]
                } else if token >= base {
                    &input[token - base + $skip..used!()]
                } else {
                    self.text.push_str(&input[copied..used!()]);
                    copied = used!();
                    &self.text[token + $skip..]
                }
            };
        }
        macro_rules! close {
            ($container:expr) => {{
                token = base + used!();
                rest = &rest[1..];
                self.stack.pop();
                sink.close($container);
                state = State::Next;
            }};
        }

        let halt = 'run: loop {
            if matches!(state, State::Value | State::FirstItem) {
                match scan!('run, peek(stops, rest)) {
                    b'"' => {
                        token = base + used!();
                        rest = &rest[1..];
                        sink.string_start();
                        state = State::InString;
                    }
                    b'0'..=b'9' | b'-' => {
                        token = base + used!();
                        phase = Phase::Start;
                        state = State::InNumber;
                    }
                    opener @ (b'{' | b'[') => {
                        if self.stack.len() >= self.max_depth {
                            break Halt::TooDeep;
                        }
                        token = base + used!();
                        rest = &rest[1..];
                        let container;
                        (container, state) = match opener {
                            b'{' => (Container::Object, State::FirstKey),
                            _ => (Container::Array, State::FirstItem),
                        };
                        self.stack.push(Frame { container, index: 0, key: token });
                        sink.open(container);
                    }
                    b']' if state == State::FirstItem => close!(Container::Array),
                    _ => match scan::literal(rest) {
                        Ok((after, literal)) => {
                            token = base + used!();
                            rest = after;
                            sink.literal(literal);
                            state = State::Next;
                        }
                        Err(error) => break Halt::from(error),
                    },
                }
            }
            if state == State::InString {
                if let Err(halt) = string(input, stops, &mut rest, sink) {
                    break halt;
                }
                rest = &rest[1..];
                sink.string_end();
                state = State::Next;
            } else if state == State::InNumber {
                let next = scan!('run, scan::number(&mut phase, rest));
                if !(phase.is_whole()
                    && (matches!(next, b',' | b']' | b'}') || scan::is_space(next)))
                {
                    break Halt::Stuck;
                }
                if sink.listens() {
                    sink.number(token_text!(0));
                }
                state = State::Next;
            }
            while state == State::Next {
                let next = scan!('run, peek(stops, rest));
                let Some(frame) = self.stack.last_mut() else { break 'run Halt::Stuck };
                match (next, frame.container) {
                    (b',', container) => {
                        frame.index += 1;
                        rest = &rest[1..];
                        let in_object = container == Container::Object;
                        state = if in_object { State::Key } else { State::Value };
                    }
                    (b'}', Container::Object) => close!(Container::Object),
                    (b']', Container::Array) => close!(Container::Array),
                    _ => break 'run Halt::Stuck,
                }
            }
            if matches!(state, State::Key | State::FirstKey) {
                match scan!('run, peek(stops, rest)) {
                    b'"' => {
                        token = base + used!();
                        if let Some(frame) = self.stack.last_mut() {
                            frame.key = token;
                        }
                        if stops.is_none()
                            && let Some((after, len)) = scan::short_key(rest)
                        {
                            if sink.listens() {
                                sink.key(&input[used!() + 1..][..len]);
                            }
                            (rest, state) = (after, State::Value);
                            continue;
                        }
                        rest = &rest[1..];
                        state = State::InKey;
                    }
                    b'}' if state == State::FirstKey => close!(Container::Object),
                    _ => break Halt::Stuck,
                }
            }
            if state == State::InKey {
                if let Err(halt) = string(input, stops, &mut rest, &mut ()) {
                    break halt;
                }
                if sink.listens() {
                    sink.key(token_text!(1));
                }
                rest = &rest[1..];
                state = State::Colon;
            }
            if state == State::Colon {
                if scan!('run, peek(stops, rest)) != b':' {
                    break Halt::Stuck;
                }
                rest = &rest[1..];
                state = State::Value;
            }
        };
        (self.state, self.token, self.phase) = (state, token, phase);
        (used!(), halt)
    }
}

impl From<nom::Err<()>> for Halt {
    #[inline(always)]
    fn from(error: nom::Err<()>) -> Self {
        if error.is_incomplete() { Self::Hungry } else { Self::Stuck }
    }
}

/// Skips whitespace and gives the next byte, which stays.
#[inline(always)]
fn peek(stops: Option<Stops>, rest: &[u8]) -> scan::grammar::Scan<'_, u8> {
    if stops.is_some() { Delta::peek(rest) } else { scan::peek(rest) }
}

/// Moves `rest`, a suffix of `input`, on to a string's closing quote.
#[inline(always)]
fn string<S: Sink + ?Sized>(
    input: &str,
    stops: Option<Stops>,
    rest: &mut &[u8],
    sink: &mut S,
) -> Result<(), Halt> {
    loop {
        let run = match stops {
            Some(stops) => stops.string_run(input.len() - rest.len(), rest),
            None => scan::string_run(rest),
        };
        let after = run.as_ref().map_or(&[][..], |(after, _)| after);
        if sink.listens() && after.len() < rest.len() {
            sink.text(&input[input.len() - rest.len()..input.len() - after.len()]);
        }
        *rest = after;
        match run?.1 {
            b'"' => return Ok(()),
            ..b' ' => return Err(Halt::Stuck),
            _ => {
                let (after, decoded) = scan::escape(rest)?;
                *rest = after;
                if sink.listens() {
                    sink.escaped(decoded);
                }
            }
        }
    }
}
