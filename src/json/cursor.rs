//! Reads the tokens of a JSON text as a caller asks for them, to build values from.
//!
//! It checks each token, and gives `None` for one that is not valid. It cannot say why: a text that
//! it refuses goes to the parser, which has the verdict.

use super::body::{Body, Buffer, escape, unescape};
use super::digits::{self, Number};
use crate::scan::{self, Literal, Phase};

/// A place in a JSON text. Each method that reads a token needs a [`peek`](Self::peek) first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'t> {
    text: &'t str,
    rest: &'t [u8],
}

// What these methods call out of line is not given `&mut self`, so a cursor can stay in registers.
impl<'t> Cursor<'t> {
    #[inline]
    pub(crate) fn new(text: &'t str) -> Self {
        Self { text, rest: text.as_bytes() }
    }

    #[inline]
    pub(crate) fn text(&self) -> &'t str {
        self.text
    }

    /// How many bytes have been read.
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    pub(crate) fn go_back(&mut self, offset: usize) {
        self.rest = &self.text.as_bytes()[offset..];
    }

    /// Moves to where a copy of this cursor is.
    #[inline(always)]
    pub(crate) fn catch_up(&mut self, copy: Self) {
        self.rest = copy.rest;
    }

    /// Skips whitespace, and gives the first byte of the next token.
    #[inline(always)]
    pub(crate) fn peek(&mut self) -> Option<u8> {
        match *self.rest {
            [byte, ..] if byte > b' ' => return Some(byte),
            [b' ', byte, ..] if byte > b' ' => self.rest = &self.rest[1..],
            [] => {}
            _ => self.rest = past_space(self.rest),
        }
        self.first()
    }

    /// The byte that [`peek`](Self::peek) gave.
    #[inline(always)]
    pub(crate) fn first(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    /// Reads a bracket or a comma.
    #[inline(always)]
    pub(crate) fn advance(&mut self) {
        if let [_, rest @ ..] = self.rest {
            self.rest = rest;
        }
    }

    /// Reads `mark`, a bracket, comma or colon, if that is next. This needs no `peek`.
    #[inline(always)]
    pub(crate) fn eat(&mut self, mark: u8) -> bool {
        let is_next = self.peek() == Some(mark);
        if is_next {
            self.advance();
        }
        is_next
    }

    /// Reads `true` or `false`, or `null` as an inner `None`.
    #[inline(always)]
    pub(crate) fn literal(&mut self) -> Option<Option<bool>> {
        let literal;
        (self.rest, literal) = scan::literal(self.rest).ok()?;
        Some(meaning(literal))
    }

    /// As [`literal`](Self::literal), for one that the text ends inside.
    #[inline(always)]
    pub(crate) fn cut_literal(&mut self) -> Option<Option<bool>> {
        let literal = Literal::starting_with(self.first()?)?;
        let is_cut = literal.as_str().as_bytes().starts_with(self.rest);
        is_cut.then(|| self.rest = &[]).map(|()| meaning(literal))
    }

    #[inline(always)]
    pub(crate) fn number(&mut self) -> Option<Number<'t>> {
        let number;
        (self.rest, number) = match digits::short(self.rest) {
            Some((rest, number)) => (rest, Some(number)),
            None => Self::long_number(*self),
        };
        number
    }

    #[inline(never)]
    fn long_number(mut self) -> (&'t [u8], Option<Number<'t>>) {
        let number = self.number_text().and_then(digits::long);
        (self.rest, number)
    }

    /// Reads a number, and gives its spelling.
    #[inline(always)]
    pub(crate) fn number_text(&mut self) -> Option<&'t str> {
        let (start, mut phase) = (self.offset(), Phase::Start);
        self.rest = scan::number(&mut phase, self.rest).map_or(&[], |(rest, _)| rest);
        self.text.get(start..self.offset()).filter(|_| phase.is_whole())
    }

    /// Reads a string, whose opening quote is next.
    #[inline(always)]
    pub(crate) fn string(&mut self, buffer: &mut Buffer) -> Option<Body> {
        let (start, body) = (self.offset() + 1, self.rest.get(1..)?);
        let found;
        (self.rest, found) = match scan::string_run(body) {
            Ok((rest, b'"')) => (&rest[1..], Body::Plain(start..self.text.len() - rest.len())),
            run => unescape(body, body.len() - run.map_or(0, |(rest, _)| rest.len()), buffer)?,
        };
        Some(found)
    }

    /// Reads a key, whose opening quote is next, and its colon unless the text ends first.
    #[inline(always)]
    pub(crate) fn key(&mut self, buffer: &mut Buffer) -> Option<Body> {
        let Some((rest, len)) = scan::short_key(self.rest) else {
            return self.string(buffer).filter(|_| self.eat(b':') || self.rest.is_empty());
        };
        let start = self.offset() + 1;
        self.rest = rest;
        Some(Body::Plain(start..start + len))
    }

    /// Checks and passes a value in which containers nest at most `max_depth` deep.
    pub(crate) fn skip(&mut self, max_depth: usize, Buffer(closers): &mut Buffer) -> Option<()> {
        // A copy stays in registers. `closers` has those of all open containers but the innermost.
        let (mut cursor, mut closer, mut depth) = (*self, 0, 0);
        closers.clear();
        loop {
            let mut is_open = false;
            match cursor.peek_inline()? {
                b'"' => cursor.skip_string()?,
                b'-' | b'0'..=b'9' => drop(cursor.number_text()?),
                b'[' | b'{' if depth == max_depth => return None,
                opener @ (b'[' | b'{') => {
                    cursor.advance();
                    let inner = if opener == b'[' { b']' } else { b'}' };
                    is_open = cursor.peek_inline()? != inner;
                    if is_open {
                        if depth > 0 {
                            closers.push(closer);
                        }
                        (closer, depth) = (inner, depth + 1);
                    } else {
                        cursor.advance();
                    }
                }
                _ => drop(cursor.literal()?),
            }
            while !is_open {
                if depth == 0 {
                    *self = cursor;
                    return Some(());
                }
                match cursor.peek_inline()? {
                    b',' => is_open = true,
                    next if next != closer => return None,
                    _ => (closer, depth) = (closers.pop().unwrap_or(0), depth - 1),
                }
                cursor.advance();
            }
            if closer == b'}' {
                cursor.skip_key()?;
            }
        }
    }

    /// As [`peek`](Self::peek), with no call for an indent.
    #[inline(always)]
    fn peek_inline(&mut self) -> Option<u8> {
        let byte;
        (self.rest, byte) = scan::peek(self.rest).ok()?;
        Some(byte)
    }

    #[inline(always)]
    fn skip_key(&mut self) -> Option<()> {
        self.peek_inline().filter(|byte| *byte == b'"')?;
        if let Some((rest, _)) = scan::short_key(self.rest) {
            self.rest = rest;
            return Some(());
        }
        self.skip_string()?;
        self.peek_inline().filter(|byte| *byte == b':').map(|_| self.advance())
    }

    #[inline(always)]
    fn skip_string(&mut self) -> Option<()> {
        self.advance();
        loop {
            self.rest = match scan::string_run(self.rest).ok()? {
                (rest, b'\\') => escape(rest).ok()?.0,
                (rest, b'"') => {
                    self.rest = &rest[1..];
                    return Some(());
                }
                _ => return None,
            };
        }
    }
}

#[inline(always)]
fn meaning(literal: Literal) -> Option<bool> {
    (literal != Literal::Null).then_some(literal == Literal::True)
}

#[inline(never)]
fn past_space(input: &[u8]) -> &[u8] {
    scan::peek(input).map_or(&[], |(rest, _)| rest)
}
