//! Text that is still arriving, and bounded lookahead in it.

use crate::json::floor_boundary;
use nom::IResult;

/// The result of a streaming parser, for which running out of text is `Incomplete`.
pub(super) type Parsed<'a, T> = IResult<&'a str, T, ()>;

/// Nothing can be decided until more text arrives.
pub(super) struct NeedsMore;

/// No marker or header is longer, so waiting for one costs a bounded time for each token.
const WINDOW: usize = 512;

/// The text that has not been read yet.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub(super) rest: &'a str,
    /// No more text will come.
    pub(super) is_last: bool,
    /// No more will come because the model had finished, and not because of a cut.
    pub(super) is_finished: bool,
}

impl<'a> Input<'a> {
    pub(super) fn skip(self, len: usize) -> Self {
        Self { rest: &self.rest[len..], ..self }
    }

    /// What `parser` reads here, and its length. The answer does not depend on the chunks.
    pub(super) fn look<T>(
        self,
        parser: impl FnOnce(&'a str) -> Parsed<'a, T>,
    ) -> Result<Option<(usize, T)>, NeedsMore> {
        let window = &self.rest[..floor_boundary(self.rest, WINDOW)];
        match parser(window) {
            Ok((after, value)) => Ok(Some((window.len() - after.len(), value))),
            Err(nom::Err::Incomplete(_)) if !self.is_last && window.len() == self.rest.len() => {
                Err(NeedsMore)
            }
            Err(_) => Ok(None),
        }
    }

    /// Whether the text has ended in the middle of what `parser` reads.
    pub(super) fn ends_in<T>(self, parser: impl FnOnce(&'a str) -> Parsed<'a, T>) -> bool {
        self.is_last
            && self.rest.len() <= WINDOW
            && parser(self.rest).is_err_and(|error| error.is_incomplete())
    }

    /// The next character, or `None` at the end.
    pub(super) fn peek(self) -> Result<Option<char>, NeedsMore> {
        match self.rest.chars().next() {
            None if !self.is_last => Err(NeedsMore),
            next => Ok(next),
        }
    }
}

/// How far a reader of arguments got.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    /// How many bytes it took.
    pub(super) len: usize,
    /// The arguments have ended, or the text has.
    pub(super) is_over: bool,
}
