//! What the mender remembers between steps, and between chunks.

use super::escaping::Way;
use super::key_filter::KeyFilter;
use super::reading::beam::Text;
use super::reading::costs::Habits;
use super::token::Style;
use super::window::BadBytes;
use crate::parse::found::{Found, TopLevel};
use crate::parse::limits::{REACH, make_room};
use crate::parse::log::Log;
use crate::parse::machine::Machine;

/// What the text at hand is.
#[derive(Clone, Copy, Debug)]
pub(super) enum Mode {
    /// For the machine, until it is stuck.
    Json,
    /// A string, whose source is in the buffer.
    Text(OpenString),
    Word(BareWord),
    /// A comment, and what ends it.
    Comment(&'static str),
    Stray,
    Outside,
    Reasoning,
}

/// What is known about the string under way.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpenString {
    pub(super) text: Text,
    /// How much of its source `text.shape` has followed. Only a quote in doubt needs that up to date.
    pub(super) followed: usize,
    /// It has an odd number of unescaped quotes.
    pub(super) odd_quotes: bool,
    /// Where its first raw control character is.
    pub(super) control: Option<usize>,
    /// Where its first backslash is that starts no escape.
    pub(super) stray_backslash: Option<usize>,
    /// How it is escaped, if a prefix says so.
    pub(super) way: Option<Way>,
    /// One of its lines may be no part of it: a fence, or a tool's notice.
    pub(super) doubtful_lines: bool,
    /// A tool removed some of it, and left a notice.
    pub(super) spliced: bool,
    /// The input's last quote was taken as text, and closes it if the producer finished.
    pub(super) has_last_quote: bool,
}

impl OpenString {
    pub(super) fn new(style: Style) -> Self {
        Self {
            text: Text::new(style),
            followed: 0,
            odd_quotes: false,
            control: None,
            stray_backslash: None,
            way: None,
            doubtful_lines: false,
            spliced: false,
            has_last_quote: false,
        }
    }
}

/// What is known about the word in the buffer.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BareWord {
    /// Brackets that it opened itself, as `f(a, b)` does.
    pub(super) depth: usize,
    /// It has an odd number of quotes in it.
    pub(super) quoting: bool,
}

/// What a `)`, or the `}` of a set, closes at a depth of the machine's stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Paren {
    Tuple,
    Set,
    Wrapper,
}

/// A string that was taken as closed, but may have gone on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Doubt {
    /// Where its closing quote is in the machine's text.
    pub(super) end: usize,
    /// Where, in the input, the damage is that shows it.
    pub(super) offset: usize,
}

/// What is known about the top-level value under way.
#[derive(Clone, Debug, Default)]
pub(super) struct ValueState {
    pub(super) start: usize,
    /// How many of the machine's last bytes came straight from the input.
    pub(super) verbatim: usize,
    /// Where the machine's last token and last comma are in the input.
    pub(super) token_at: usize,
    pub(super) comma_at: usize,
    /// The last token's end has been judged already.
    pub(super) settled: bool,
    pub(super) parens: Vec<(usize, Paren)>,
    pub(super) habits: Habits,
    /// Its strings are in doubled quotes, as in CSV.
    pub(super) doubled_quotes: bool,
    /// The input's last quote follows a letter, so it may be an apostrophe.
    pub(super) ends_in_apostrophe: bool,
    /// The last string that the mender closed has an odd number of unescaped quotes.
    pub(super) odd_quotes: bool,
    pub(super) doubts: Vec<Doubt>,
    /// The last string that a repair came straight after. A guess soon after that puts it in doubt.
    pub(super) suspect: Option<usize>,
    /// The first such string that is within reach. All since may be its own text, misread as members.
    pub(super) first_suspect: Option<usize>,
    /// The root began with `{{`, and so did the objects that are open at these depths below it.
    pub(super) template: bool,
    pub(super) doubled_braces: Vec<usize>,
}

impl ValueState {
    /// For a machine that has had the input as it came.
    pub(super) fn after(machine: &Machine) -> Self {
        let start = machine.text().len() - machine.text().trim_ascii_start().len();
        Self { start, verbatim: machine.text().len(), ..Self::default() }
    }
}

/// How far a value's unescaped quotes put the end of its last string in doubt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum RawQuotes {
    #[default]
    None,
    /// Any later quote may be the real end.
    Paired,
    /// Any later text may be more of the string: the quote that closed it may be the partner of one
    /// inside, or its writer does not escape line breaks either.
    Loose,
}

/// What is known about the text outside values. Prose under way is in the buffer.
#[derive(Clone, Debug, Default)]
pub(super) struct Surroundings {
    pub(super) fenced: bool,
    /// The whole input is a call with one scalar argument.
    pub(super) called: bool,
    /// There have been outcomes, so that a value may have to be chosen.
    pub(super) released: bool,
    /// The last marker said that JSON follows, and no prose has.
    pub(super) framed: bool,
    /// How many values there have been since the last reset.
    pub(super) values: usize,
    /// What the latest value's unescaped quotes say about the text after it.
    pub(super) after_quotes: RawQuotes,
    /// A value was the last thing, extra closers and comments aside.
    pub(super) after_value: bool,
    /// There has been prose at all, and on this line.
    pub(super) prose: bool,
    pub(super) inline: bool,
    /// The prose under way looks like more of the value beside it.
    pub(super) continues: bool,
    /// Its openers less its closers.
    pub(super) unclosed: usize,
}

#[derive(Clone, Debug)]
pub(in crate::parse) struct Mender {
    pub(in crate::parse) outcomes: Vec<TopLevel>,
    /// The latest value. It waits for the next, because the text after it is noted in its log.
    pub(super) latest: Option<Found>,
    /// The repairs since the value before the latest, or before the one under way.
    pub(in crate::parse) log: Box<Log>,
    pub(in crate::parse) bad_bytes: BadBytes,
    pub(super) mode: Mode,
    pub(super) value: ValueState,
    pub(super) around: Surroundings,
    /// The string, word, comment or prose under way, and where it starts.
    pub(super) buffer: String,
    pub(super) buffer_at: usize,
    /// For the value under way, or else the latest.
    pub(super) keys: KeyFilter,
    /// How many steps all searches have taken.
    pub(super) search_steps: usize,
}

impl Mender {
    /// Takes over from a machine that has had the input as it came.
    #[cold]
    pub(in crate::parse) fn boxed(machine: &Machine) -> Box<Self> {
        Self::with(Log::reused(), ValueState::after(machine), KeyFilter::after(machine.text()))
    }

    /// As [`boxed`](Self::boxed), for a machine that is stuck. If it has no value yet, this is prose.
    pub(in crate::parse) fn for_stuck(machine: &mut Machine) -> Box<Self> {
        if machine.started() {
            return Self::boxed(machine);
        }
        machine.restart();
        let mut mender = Self::with(Log::reused(), ValueState::default(), KeyFilter::default());
        mender.mode = Mode::Outside;
        mender
    }

    pub(super) fn with(log: Box<Log>, value: ValueState, keys: KeyFilter) -> Box<Self> {
        Box::new(Self {
            outcomes: Vec::new(),
            latest: None,
            log,
            bad_bytes: BadBytes::new(),
            mode: Mode::Json,
            value,
            around: Surroundings::default(),
            buffer: String::new(),
            buffer_at: 0,
            keys,
            search_steps: 0,
        })
    }

    pub(in crate::parse) fn make_room(&mut self, len: usize) {
        make_room(&mut self.buffer, len);
    }

    /// Keeps only the two ends of any text that is being removed, and of a string's source unless
    /// the machine still `holds_token`. Gives the length of the word under way.
    pub(in crate::parse) fn shed(&mut self, holds_token: bool) -> usize {
        match self.mode {
            Mode::Word(_) => return self.buffer.len(),
            Mode::Text(_) if holds_token => return 0,
            _ => {}
        }
        let boundary =
            |from| (from..self.buffer.len()).find(|at| self.buffer.is_char_boundary(*at));
        let tail = boundary(self.buffer.len().saturating_sub(2 * REACH));
        if let Some((head, tail)) = boundary(REACH).zip(tail).filter(|(head, tail)| head < tail) {
            self.buffer.drain(head..tail);
            if let Mode::Text(string) = &mut self.mode {
                string.followed = string.followed.saturating_sub(tail - head);
            }
        }
        0
    }
}
