//! Finds the end of JSON that arrives inside other text, and may be damaged.

use super::input::{Input, NeedsMore, Progress};
use super::prefix::embedded_machine;
use super::text_call::{TextCall, without_envelope_end, without_fence};
use crate::parse::marker::{FUNCTION_GEMMA_QUOTE, GEMMA_QUOTE, Role, STARTS, marker};
use crate::parse::{Halt, Machine, State};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::tag;

/// One JSON value. A marker inside one of its strings does not count.
#[derive(Clone, Debug)]
pub(super) struct JsonSpan {
    machine: Machine,
    pub(super) is_damaged: bool,
    /// The token that will close the Gemma string that is open.
    raw_quote: Option<&'static str>,
    /// FunctionGemma's `<escape>` is a quote too.
    has_escape_quotes: bool,
}

impl JsonSpan {
    pub(super) fn new() -> Self {
        let machine = embedded_machine();
        Self { machine, is_damaged: false, raw_quote: None, has_escape_quotes: false }
    }

    /// For the rest of an object, after one of its members.
    pub(super) fn after_member() -> Self {
        let mut span = Self::new();
        span.machine.feed(r#"{"":"""#, &mut ());
        span
    }

    #[inline]
    pub(super) fn is_in_string(&self) -> bool {
        !self.is_damaged && self.machine.state() == State::InString
    }

    /// The text that was valid.
    pub(super) fn valid(&self) -> &str {
        self.machine.text()
    }

    /// Takes text up to the end of the value, or up to its first error.
    #[inline]
    pub(super) fn advance_valid(&mut self, input: Input<'_>) -> Progress {
        let (len, halt) = self.machine.feed(input.rest, &mut ());
        if self.machine.is_done() {
            // The machine takes the whitespace after the value too.
            return Progress { len: input.rest[..len].trim_ascii_end().len(), is_over: true };
        }
        self.is_damaged = halt != Halt::Hungry;
        let is_cut = input.is_last && !self.is_damaged;
        Progress {
            len: if is_cut { input.rest.len() } else { len },
            is_over: is_cut || self.is_damaged,
        }
    }

    /// Takes text up to the end of the value. Damaged JSON goes on to the next marker of a call or
    /// a turn.
    #[inline]
    pub(super) fn advance(&mut self, input: Input<'_>) -> Progress {
        let mut len = 0;
        if !self.is_damaged {
            let progress = self.advance_valid(input);
            if !self.is_damaged {
                return progress;
            }
            len = progress.len;
        }
        while let Some(at) = input.rest[len..].find(STARTS) {
            len += at;
            match self.step_over(input.skip(len)) {
                Ok(Some(step)) => len += step,
                stop => return Progress { len, is_over: stop.is_ok() },
            }
        }
        Progress { len: input.rest.len(), is_over: input.is_last }
    }

    /// The length of a quote or a mere character, or `None` at a marker that ends the value.
    fn step_over(&mut self, input: Input<'_>) -> Result<Option<usize>, NeedsMore> {
        let other = if self.has_escape_quotes { FUNCTION_GEMMA_QUOTE } else { GEMMA_QUOTE };
        let quotes = self.raw_quote.map_or([GEMMA_QUOTE, other], |open| [open; 2]);
        let quote = |text| alt(quotes.map(|quote| tag(quote).map(move |_| quote))).parse(text);
        if let Some((len, quote)) = input.look(quote)? {
            self.raw_quote = self.raw_quote.is_none().then_some(quote);
            return Ok(Some(len));
        }
        let is_end = self.raw_quote.is_none()
            && input
                .look(marker)?
                .is_some_and(|(_, end)| matches!(end.role, Role::Call | Role::Turn));
        Ok(input.rest.chars().next().map(char::len_utf8).filter(|_| !is_end))
    }
}

/// Arguments that are a JSON object. They stay as they were written, so that their own report lists
/// what is mended in them.
#[derive(Clone, Debug)]
pub(super) struct JsonArguments {
    pub(super) span: JsonSpan,
    pub(super) is_in_envelope: bool,
    /// How many bytes it has taken.
    pub(super) len: usize,
}

impl JsonArguments {
    pub(super) fn new(is_in_envelope: bool, has_escape_quotes: bool) -> Self {
        Self { span: JsonSpan { has_escape_quotes, ..JsonSpan::new() }, is_in_envelope, len: 0 }
    }

    #[inline]
    pub(super) fn advance(&mut self, input: Input<'_>, call: &mut TextCall) -> Progress {
        let progress = self.span.advance(input);
        let piece = &input.rest[..progress.len];
        self.len += piece.len();
        match self.span.has_escape_quotes && self.span.is_damaged {
            true => call.text.push_str(&piece.replace(FUNCTION_GEMMA_QUOTE, GEMMA_QUOTE)),
            false => call.text.push_str(piece),
        }
        // In damaged JSON, the last closers may turn out to belong to what is around it.
        let unsure = match self.span.is_damaged {
            true => piece.len() - piece.trim_end_matches(['}', ']', '`', ' ', '\n', '\r']).len(),
            false => 0,
        };
        if unsure < piece.len() {
            call.settled = call.text.len() - unsure;
        }
        if progress.is_over && self.span.is_damaged {
            let kept = if self.is_in_envelope { without_envelope_end } else { without_fence };
            call.text.truncate(kept(&call.text).len());
        }
        progress
    }
}
