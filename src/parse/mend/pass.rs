//! The mender at work on one stretch of text: how a step reads, writes and reports.

use super::boundary::{Boundary, boundary};
use super::doubt::{self, Evidence};
use super::lookahead::Gap;
use super::reading::beam::Search;
use super::reading::place::Place;
use super::state::{Mender, Mode};
use super::token::has_odd_quote;
use super::window::{BadBytes, Decided, Window};
use crate::error::Error;
use crate::parse::decode::BAD_BYTE;
use crate::parse::kind::{Family, RepairKind as Kind};
use crate::parse::limits::REACH;
use crate::parse::log::Note;
use crate::parse::machine::{Container, Halt, Machine, Sink, State};
use crate::parse::syntax::Syntax;
use nom::Needed;
use std::borrow::Cow;

/// The most steps of one search, and the fewest that it is allowed.
const SEARCH_STEPS: std::ops::RangeInclusive<usize> = 8..=400;
/// All searches together may take this many steps, and `STEPS_PER_BYTE` more for each byte of input.
/// Past that they look less far, so that dense damage cannot make a long input slow.
const FREE_STEPS: usize = 200_000;
const STEPS_PER_BYTE: usize = 2;

/// Why a step did not finish.
pub(super) enum Interrupt {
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

pub(super) type Done<T = ()> = Result<T, Interrupt>;

pub(super) struct Pass<'a> {
    pub(super) mender: &'a mut Mender,
    pub(super) machine: &'a mut Machine,
    /// Not a type parameter: a copy of the mender for each sink was 330 KB of WebAssembly.
    pub(super) sink: &'a mut dyn Sink,
    pub(super) syntax: &'a Syntax,
    pub(super) rest: &'a str,
    /// Where `rest` starts in the input.
    pub(super) at: usize,
    pub(super) last: bool,
    pub(super) bad_bytes: &'a BadBytes,
    /// How many of the bad bytes have been passed and reported.
    pub(super) reported: usize,
}

impl<'a> Pass<'a> {
    /// Works out where the last token and comma were in the input, while that can still be done.
    pub(super) fn locate(&mut self) {
        let (value, text) = (&mut self.mender.value, self.machine.text());
        let token = text.len() - self.machine.token_start();
        if (1..=value.verbatim).contains(&token) {
            value.token_at = self.at - token;
            value.settled = false;
        }
        // A comma before the last token counts too, since that may be taken back.
        let from = text.len().saturating_sub(value.verbatim);
        let to = if self.machine.after_comma() { text.len() } else { text.len() - token };
        if let Some([before @ .., b',']) = text.as_bytes().get(from..to).map(<[u8]>::trim_ascii_end)
        {
            value.comma_at = self.at - (text.len() - from - before.len());
        }
    }

    /// Records that the machine's next token comes from here, if that is wanted.
    #[inline]
    pub(super) fn anchor(&mut self) {
        if self.syntax.keeps_anchors {
            self.mender.log.anchors.add(self.machine.text().len(), self.at);
        }
    }

    #[inline]
    pub(super) fn look(&self) -> Window<'a> {
        Window::new(self.rest, self.at, self.last, self.bad_bytes)
    }

    #[inline]
    pub(super) fn advance(&mut self, bytes: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        self.at += bytes;
        taken
    }

    /// Moves on to where `look` is, and gives the text that was passed.
    #[inline]
    pub(super) fn reach(&mut self, look: Window<'_>) -> &'a str {
        self.advance(look.at - self.at)
    }

    /// As [`reach`](Self::reach), with any bad bytes read as characters.
    pub(super) fn take_text(&mut self, up_to: Window<'_>) -> Cow<'a, str> {
        let text = self.look().text_to(up_to);
        self.reach(up_to);
        text
    }

    /// Moves past the bytes before the first that `stops` or that is bad. It must stop at all or
    /// none of a character's bytes.
    #[inline]
    pub(super) fn run_until(&mut self, stops: impl Fn(u8) -> bool) -> &'a str {
        let end = self.rest.bytes().position(|byte| stops(byte) || byte == BAD_BYTE as u8);
        self.advance(end.unwrap_or(self.rest.len()))
    }

    /// Moves one character into the buffer.
    #[inline]
    pub(super) fn buffer_char(&mut self) -> Done {
        let mut look = self.look();
        self.make_room();
        if let Some(c) = look.next()? {
            self.mender.buffer.push(c);
        }
        self.reach(look);
        Ok(())
    }

    /// Allocates the buffer once, at a size that holds most words and comments.
    pub(super) fn make_room(&mut self) {
        if self.mender.buffer.capacity() == 0 {
            self.mender.buffer = String::with_capacity(128);
        }
    }

    pub(super) fn begin(&mut self, mode: Mode) {
        self.mender.mode = mode;
        self.mender.buffer.clear();
        self.mender.buffer_at = self.at;
    }

    /// Feeds the machine. A sink that does not listen is spared a dynamic call for each token.
    #[inline]
    pub(super) fn feed(&mut self, text: &str) -> (usize, Halt) {
        let keys = &mut self.mender.keys;
        if self.sink.listens() {
            keys.give_up();
            self.machine.feed(text, self.sink)
        } else {
            keys.feed(self.machine, text)
        }
    }

    /// Gives the machine JSON that it is known to accept.
    #[inline]
    pub(super) fn put(&mut self, json: &str) -> Done {
        let (used, halt) = self.feed(json);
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

    /// Records a repair, and doubts the strings that it may show to have ended too soon.
    pub(super) fn note(&mut self, mut note: Note<'_>) -> Done {
        self.syntax.permit(note.kind, note.offset)?;
        if matches!(self.mender.mode, Mode::Outside | Mode::Reasoning) {
            // Text after a value may be its own end, if a quote was misread.
            let ends_value =
                matches!(note.text.as_bytes(), [.., b'}' | b']']) || note.kind == Kind::Comment;
            note.guess |= self.mender.around.values > 0 && ends_value && has_odd_quote(note.text);
            self.mender.log.add(note.outside(), &[]);
            return Ok(());
        }
        self.mender.keys.give_up();
        let in_key = matches!(self.machine.state(), State::InKey | State::Colon);
        let evidence = match note.kind {
            Kind::TrailingComma | Kind::Comment | Kind::Tuple | Kind::UnicodeSpace
                if !note.guess =>
            {
                None
            }
            _ if note.guess && (in_key || note.kind.family() == Family::Structure) => {
                Some(Evidence::Strong)
            }
            Kind::UnquotedValue | Kind::MissingQuote if note.guess => Some(Evidence::Strong),
            _ if note.guess => Some(Evidence::Fair),
            Kind::MissingValue if in_key => Some(Evidence::Strong),
            Kind::InnerQuote
            | Kind::EscapedQuotes
            | Kind::MissingQuote
            | Kind::ControlCharacter
            | Kind::UnquotedValue => Some(Evidence::Weak),
            kind => (kind.family() == Family::Structure).then_some(Evidence::Weak),
        };
        // A string's later quotes add nothing to what its first one showed.
        let is_repeat = note.kind == Kind::InnerQuote
            && matches!(self.mender.mode, Mode::Text(string) if string.text.has_raw_quotes);
        if let Some(evidence) = evidence.filter(|_| !is_repeat) {
            self.doubt_strings(note.offset, evidence);
        }
        self.mender.value.habits.add(note.kind);
        self.mender.log.add(note, self.machine.stack());
        Ok(())
    }

    pub(super) fn doubt_strings(&mut self, offset: usize, evidence: Evidence) {
        let Mender { value, log, .. } = &mut *self.mender;
        log.doubted |= !doubt::earlier_strings(self.machine, value, offset, evidence);
    }

    /// A search of `window` from `place`. Its steps must be added to `search_steps` when it is acted on.
    pub(super) fn search<'w>(&self, window: Window<'w>, place: Place) -> Search<'w> {
        let allowed = self.at.saturating_mul(STEPS_PER_BYTE).saturating_add(FREE_STEPS);
        let left = allowed.saturating_sub(self.mender.search_steps);
        let budget = left.clamp(*SEARCH_STEPS.start(), *SEARCH_STEPS.end());
        Search::new(window, place, self.mender.value.habits, self.mender.around.fenced, budget)
    }

    /// Whether the writer has left values without quotes.
    pub(super) fn has_bare_values(&self) -> bool {
        self.mender.value.habits.has(Kind::UnquotedValue)
    }

    /// Moves `look` past a fence or a marker, if one is next.
    pub(super) fn boundary(&self, look: &mut Window<'_>) -> Decided<Option<Boundary>> {
        let (fenced, in_value) = (self.mender.around.fenced, self.machine.started());
        Ok(look.attempt(|input| boundary(input, fenced, in_value))?.ok())
    }

    /// Whether a boundary is next which shows that the producer finished the value before it.
    pub(super) fn ends_here(&self, mut look: Window<'_>) -> Decided<bool> {
        Ok(self.boundary(&mut look)?.is_some_and(Boundary::closes))
    }

    /// Records the removal of the buffer.
    pub(super) fn note_buffer(&mut self, kind: Kind, guess: bool) -> Done {
        let mut buffer = std::mem::take(&mut self.mender.buffer);
        let note = kind.at(self.mender.buffer_at).in_container().guess(guess);
        self.note(note.removing(buffer.trim_end()))?;
        buffer.clear();
        self.mender.buffer = buffer;
        Ok(())
    }

    pub(super) fn in_member_value(&self) -> bool {
        self.machine.state() == State::Value && self.machine.container() == Some(Container::Object)
    }

    pub(super) fn remove(&mut self, kind: Kind, up_to: Window<'_>, guess: bool) -> Done {
        let note = kind.at(self.at).in_container().guess(guess);
        let text = self.take_text(up_to);
        self.note(note.removing(&text))
    }

    pub(super) fn missing_value(&mut self) -> Done {
        self.note(Kind::MissingValue.at(self.at))?;
        self.put(if self.machine.state() == State::Colon { ":null" } else { "null" })
    }

    /// The body of the last token, if that is a string that can still be taken back.
    pub(super) fn last_short_string(&self) -> Option<&str> {
        (self.machine.last_token().len() <= REACH).then(|| self.machine.last_string())?
    }

    pub(super) fn end_removal(&mut self, kind: Kind, guess: bool) -> Done {
        self.mender.mode = if self.machine.started() { Mode::Json } else { Mode::Outside };
        self.note_buffer(kind, guess)
    }

    /// What the machine accepted after the last token, if that is short and has no colon.
    pub(super) fn gap(&self) -> Option<(usize, Gap)> {
        let recent = self.machine.text().bytes().rev().take(REACH);
        let mut gap = Gap::default();
        for (len, byte) in recent.enumerate() {
            match byte {
                b',' => gap.comma = true,
                b'\n' | b'\r' => (gap.newline, gap.space) = (true, true),
                b' ' | b'\t' => gap.space = true,
                b':' => return None,
                _ => return Some((len, gap)),
            }
        }
        None
    }
}
