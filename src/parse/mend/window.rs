//! The input of the mender's nom parsers: a bounded view of text that may not all have arrived.
//!
//! A plain `&str` will not do, for two reasons. Running off its edge must be `Incomplete` only while
//! more text can come into view, and a byte that was not UTF-8 must read as its Windows-1252
//! character while it keeps its length of one.

use crate::json::floor_boundary;
use crate::parse::decode::{BAD_BYTE, windows_1252};
use crate::parse::limits::REACH;
use nom::error::{ErrorKind, ParseError};
use nom::{Compare, CompareResult, Err, FindSubstring, IResult, Input, Needed, Offset, Parser};
use std::borrow::Cow;
use std::collections::VecDeque;

/// The offset and value of each byte that [`BAD_BYTE`] stands in for.
pub(super) type BadBytes = VecDeque<(usize, u8)>;

pub(super) type Peeked<'a, T = ()> = IResult<Window<'a>, T, Miss>;

/// An answer, or nom's `Incomplete`: it depends on text that has not arrived.
pub(super) type Decided<T> = Result<T, Needed>;

/// Why a parser did not match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Miss {
    /// Something else is there.
    Other,
    /// It matched until the input ended.
    Cut,
}

impl Miss {
    pub(super) fn at(input: Window<'_>) -> Self {
        if input.at_end() { Self::Cut } else { Self::Other }
    }
}

impl ParseError<Window<'_>> for Miss {
    fn from_error_kind(input: Window<'_>, _: ErrorKind) -> Self {
        Self::at(input)
    }

    fn append(_: Window<'_>, _: ErrorKind, other: Self) -> Self {
        other
    }

    fn or(self, other: Self) -> Self {
        self.max(other)
    }
}

/// A nom parser over a [`Window`].
pub(super) trait Lookahead<'a, T>: Parser<Window<'a>, Output = T, Error = Miss> {}
impl<'a, T, P: Parser<Window<'a>, Output = T, Error = Miss>> Lookahead<'a, T> for P {}

/// What lies beyond the visible text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Pending,
    End,
    OutOfReach,
}

#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    pub(super) rest: &'a str,
    /// Where `rest` starts in the input.
    pub(super) at: usize,
    edge: Edge,
    bad_bytes: &'a BadBytes,
}

impl<'a> Window<'a> {
    /// The view is the same however much of `text` beyond [`REACH`] has arrived.
    #[inline]
    pub(super) fn new(text: &'a str, at: usize, last: bool, bad_bytes: &'a BadBytes) -> Self {
        let (rest, edge) = match last {
            _ if text.len() > REACH => (&text[..floor_boundary(text, REACH)], Edge::OutOfReach),
            true => (text, Edge::End),
            false => (text, Edge::Pending),
        };
        Self { rest, at, edge, bad_bytes }
    }

    /// This view with the text before it added. `joined` is that text and then `rest`.
    pub(super) fn widened(self, joined: &'a str) -> Self {
        Self { rest: joined, at: self.at - (joined.len() - self.rest.len()), ..self }
    }

    /// Whether the input ends here.
    pub(super) fn at_end(&self) -> bool {
        self.rest.is_empty() && self.edge == Edge::End
    }

    /// Whether the input ends within reach.
    #[inline]
    pub(super) fn sees_end(&self) -> Decided<bool> {
        if self.edge == Edge::Pending { Err(Needed::Unknown) } else { Ok(self.edge == Edge::End) }
    }

    /// Moves past the next character. There is none at the end of the input, or out of reach.
    #[inline]
    pub(super) fn next(&mut self) -> Decided<Option<char>> {
        let (c, len) = match self.rest.as_bytes().first() {
            Some(&byte) if byte.is_ascii() && byte != BAD_BYTE as u8 => (byte.into(), 1),
            Some(_) => self.rare_char(),
            None => return self.sees_end().map(|_| None),
        };
        *self = self.take_from(len);
        Ok(Some(c))
    }

    #[cold]
    fn rare_char(&self) -> (char, usize) {
        match self.bad_bytes.binary_search_by_key(&self.at, |(at, _)| *at) {
            Ok(index) => (windows_1252(self.bad_bytes[index].1), 1),
            Err(_) => self.rest.chars().next().map_or(('\0', 0), |c| (c, c.len_utf8())),
        }
    }

    #[inline]
    pub(super) fn peek(mut self) -> Decided<Option<char>> {
        self.next()
    }

    /// The next `len` bytes, or all that there will be in view.
    pub(super) fn first(&self, len: usize) -> Decided<&'a [u8]> {
        match self.rest.as_bytes().get(..len) {
            Some(bytes) => Ok(bytes),
            None => self.sees_end().map(|_| self.rest.as_bytes()),
        }
    }

    /// Whether there is a next byte, and it passes `test`.
    #[inline]
    pub(super) fn starts_with(&self, test: impl Fn(u8) -> bool) -> bool {
        self.rest.bytes().next().is_some_and(test)
    }

    /// The text from here to `end`, with its bad bytes read as characters.
    pub(super) fn text_to(&self, end: Window<'_>) -> Cow<'a, str> {
        let text = self.take(end.at - self.at);
        if self.bad_bytes.is_empty() { text.rest.into() } else { text.iter_elements().collect() }
    }

    /// Runs `rule`, and moves past what it matched.
    #[inline]
    pub(super) fn attempt<T>(
        &mut self,
        mut rule: impl Lookahead<'a, T>,
    ) -> Decided<Result<T, Miss>> {
        match rule.parse(*self) {
            Ok((rest, output)) => {
                *self = rest;
                Ok(Ok(output))
            }
            Err(Err::Incomplete(needed)) => Err(needed),
            Err(Err::Error(miss) | Err::Failure(miss)) => Ok(Err(miss)),
        }
    }

    /// Moves past `rule` if it matches, and says whether it did.
    #[inline]
    pub(super) fn eat<T>(&mut self, rule: impl Lookahead<'a, T>) -> Decided<bool> {
        Ok(self.attempt(rule)?.is_ok())
    }

    /// Moves past `rule` and gives its output, or the default if it does not match.
    #[inline]
    pub(super) fn read<T: Default>(&mut self, rule: impl Lookahead<'a, T>) -> Decided<T> {
        Ok(self.attempt(rule)?.unwrap_or_default())
    }

    /// Whether `rule` matches here.
    #[inline]
    pub(super) fn sees<T>(mut self, rule: impl Lookahead<'a, T>) -> Decided<bool> {
        self.eat(rule)
    }

    /// Whether `rule` matches here, or did until the input ended.
    #[inline]
    pub(super) fn may_see<T>(mut self, rule: impl Lookahead<'a, T>) -> Decided<bool> {
        Ok(self.attempt(rule)?.err() != Some(Miss::Other))
    }

    /// The first character at or after `from` that `stops`.
    #[cold]
    fn decoded_position(&self, from: usize, stops: &dyn Fn(char) -> bool) -> Option<usize> {
        let found = CharIndices(self.take_from(from), self.at).find(|(_, c)| stops(*c));
        found.map(|(index, _)| index).or(self.final_edge())
    }

    /// An edge that no more text will move stops a search, as a match would.
    fn final_edge(&self) -> Option<usize> {
        (self.edge != Edge::Pending).then_some(self.rest.len())
    }
}

/// The characters of a window, and their offsets from `.1`.
pub(super) struct CharIndices<'a>(Window<'a>, usize);

impl Iterator for CharIndices<'_> {
    type Item = (usize, char);

    #[inline]
    fn next(&mut self) -> Option<(usize, char)> {
        Some((self.0.at - self.1, self.0.next().ok()??))
    }
}

impl<'a> Input for Window<'a> {
    type Item = char;
    type Iter = std::iter::Map<CharIndices<'a>, fn((usize, char)) -> char>;
    type IterIndices = CharIndices<'a>;

    fn input_len(&self) -> usize {
        self.rest.len()
    }

    #[inline]
    fn take(&self, index: usize) -> Self {
        Self { rest: &self.rest[..index], ..*self }
    }

    #[inline]
    fn take_from(&self, index: usize) -> Self {
        Self { rest: &self.rest[index..], at: self.at + index, ..*self }
    }

    fn take_split(&self, index: usize) -> (Self, Self) {
        (self.take_from(index), self.take(index))
    }

    #[inline]
    fn position<P: Fn(char) -> bool>(&self, stops: P) -> Option<usize> {
        // Most text is ASCII, which needs no decoding.
        for (index, byte) in self.rest.bytes().enumerate() {
            if !byte.is_ascii() || byte == BAD_BYTE as u8 {
                return self.decoded_position(index, &stops);
            } else if stops(byte.into()) {
                return Some(index);
            }
        }
        self.final_edge()
    }

    fn iter_elements(&self) -> Self::Iter {
        self.iter_indices().map(|(_, c)| c)
    }

    fn iter_indices(&self) -> CharIndices<'a> {
        CharIndices(*self, self.at)
    }

    fn slice_index(&self, count: usize) -> Result<usize, Needed> {
        self.rest.slice_index(count)
    }
}

impl Compare<&str> for Window<'_> {
    #[inline]
    fn compare(&self, text: &str) -> CompareResult {
        match self.edge {
            // Most tags fail at their first byte, which spares a call of `memcmp`.
            _ if self
                .starts_with(|byte| text.bytes().next().is_some_and(|first| first != byte)) =>
            {
                CompareResult::Error
            }
            _ if self.rest.starts_with(text) => CompareResult::Ok,
            Edge::Pending if text.starts_with(self.rest) => CompareResult::Incomplete,
            _ => CompareResult::Error,
        }
    }

    fn compare_no_case(&self, text: &str) -> CompareResult {
        match self.rest.compare_no_case(text) {
            CompareResult::Incomplete if self.edge != Edge::Pending => CompareResult::Error,
            result => result,
        }
    }
}

impl FindSubstring<&str> for Window<'_> {
    fn find_substring(&self, needle: &str) -> Option<usize> {
        // Every needle is a few marks, which do not repay setting up a search.
        let (rest, needle) = (self.rest.as_bytes(), needle.as_bytes());
        let mut starts = memchr::memchr_iter(*needle.first()?, rest);
        starts.find(|at| rest[*at..].starts_with(needle)).or(self.final_edge())
    }
}

impl Offset for Window<'_> {
    fn offset(&self, later: &Self) -> usize {
        later.at - self.at
    }
}

/// One character that passes `test`. nom's own `satisfy` would take a bad byte to be as long as
/// the character that it is read as.
#[inline]
pub(super) fn satisfy<'a>(test: impl Fn(char) -> bool) -> impl Lookahead<'a, char> {
    move |input: Window<'a>| {
        let mut rest = input;
        match rest.next().map_err(Err::Incomplete)? {
            Some(c) if test(c) => Ok((rest, c)),
            _ => Err(Err::Error(Miss::at(input))),
        }
    }
}
