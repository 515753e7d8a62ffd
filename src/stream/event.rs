//! The parser's events, each with its path.

use super::Path;
use crate::parse::{Container, Sink};
use crate::scan::Literal;

/// Something that happened to the value at a [`Path`].
///
/// The last four take something back, which never happens on valid JSON or a prefix of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// An object begins.
    ObjectStart,
    /// It is whole.
    ObjectEnd,
    /// An array begins.
    ArrayStart,
    /// It is whole.
    ArrayEnd,
    /// A string begins.
    StringStart,
    /// Its next piece: decoded, whole characters, never empty. A lone surrogate becomes U+FFFD.
    Text(&'a str),
    /// It is whole.
    StringEnd,
    /// A whole number, as it was spelled.
    Number(&'a str),
    /// `true` or `false`.
    Bool(bool),
    /// `null`.
    Null,
    /// The value here, whole or under child, was misread. The next takes its place.
    Retract,
    /// The string here had not ended after all, and more of it follows.
    Reopen,
    /// The top-level value stops without its closers.
    Abandon,
    /// All that came so far was prose or reasoning.
    Reset,
}

/// Keeps a path up to date, and passes events on with it.
pub(super) struct Walk<'a, F>(pub(super) &'a mut Path, pub(super) F);

impl<F: FnMut(&Path, Event<'_>)> Walk<'_, F> {
    #[inline(always)]
    fn emit(&mut self, event: Event<'_>) {
        (self.1)(self.0, event);
    }

    #[inline(always)]
    fn begin(&mut self, event: Event<'_>) {
        self.0.advance();
        self.emit(event);
    }
}

impl<F: FnMut(&Path, Event<'_>)> Sink for Walk<'_, F> {
    #[inline]
    fn open(&mut self, container: Container) {
        self.begin(match container {
            Container::Object => Event::ObjectStart,
            Container::Array => Event::ArrayStart,
        });
        self.0.enter(container);
    }

    #[inline]
    fn close(&mut self, container: Container) {
        self.0.leave();
        self.emit(match container {
            Container::Object => Event::ObjectEnd,
            Container::Array => Event::ArrayEnd,
        });
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn key(&mut self, body: &str) {
        self.0.set_key(body);
    }

    #[inline]
    fn string_start(&mut self) {
        self.begin(Event::StringStart);
    }

    #[inline]
    fn text(&mut self, piece: &str) {
        self.emit(Event::Text(piece));
    }

    #[inline]
    fn string_end(&mut self) {
        self.emit(Event::StringEnd);
    }

    #[inline]
    fn number(&mut self, text: &str) {
        self.begin(Event::Number(text));
    }

    #[inline]
    fn literal(&mut self, literal: Literal) {
        self.begin(match literal {
            Literal::True => Event::Bool(true),
            Literal::False => Event::Bool(false),
            Literal::Null => Event::Null,
        });
    }

    fn retract(&mut self) {
        self.emit(Event::Retract);
        self.0.step_back();
    }

    fn reopen(&mut self) {
        self.emit(Event::Reopen);
    }

    fn abandon(&mut self) {
        self.0.clear();
        self.emit(Event::Abandon);
    }

    fn reset(&mut self) {
        self.0.clear();
        self.emit(Event::Reset);
    }
}
