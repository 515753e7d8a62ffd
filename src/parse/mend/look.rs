//! Looking ahead, by a bounded distance, at text that may not all have arrived.

use crate::parse::decode::windows_1252;
use std::borrow::Cow;
use std::collections::VecDeque;

/// How far ahead or back, in bytes, any decision looks.
pub(in crate::parse) const REACH: usize = 1024;
/// The longest key or scalar that is recognized from afar.
const TOKEN: usize = 256;

/// Stands in the text for a byte that was not UTF-8. It is one byte long, so offsets hold, and a
/// control character, so the machine stops at it.
pub(in crate::parse) const BAD_BYTE: char = '\u{1a}';

/// The offset and value of each such byte.
pub(super) type BadBytes = VecDeque<(usize, u8)>;

/// The answer depends on text that has not arrived.
pub(super) struct Wait;
pub(super) type Seen<T> = Result<T, Wait>;

/// What lies beyond the visible text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Pending,
    End,
    OutOfReach,
}

/// Whether something is there. `Cut` is the start of it, and then the end of the input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Match {
    No,
    Cut,
    Yes,
}

/// What separates two tokens.
#[derive(Clone, Copy, Default)]
pub(super) struct Gap {
    pub(super) space: bool,
    pub(super) newline: bool,
    pub(super) comma: bool,
}

/// Marks that open and close strings in each other's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quote {
    Double,
    Single,
    CurlyDouble,
    CurlySingle,
    Backtick,
}

impl Quote {
    pub(super) fn of(c: char) -> Option<Self> {
        match c {
            '"' => Some(Self::Double),
            '\'' => Some(Self::Single),
            '“' | '”' | '„' | '＂' => Some(Self::CurlyDouble),
            '‘' | '’' | '´' => Some(Self::CurlySingle),
            '`' => Some(Self::Backtick),
            _ => None,
        }
    }
}

pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{180e}')
}

pub(super) fn is_newline(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '-' | '.' | '+' | '@')
}

#[derive(Clone, Copy)]
pub(super) struct Look<'a> {
    pub(super) rest: &'a str,
    /// Where `rest` starts in the input.
    pub(super) at: usize,
    edge: Edge,
    bad_bytes: &'a BadBytes,
}

impl<'a> Look<'a> {
    /// The view is the same however much of `text` beyond its reach has arrived.
    #[inline]
    pub(super) fn new(text: &'a str, at: usize, last: bool, bad_bytes: &'a BadBytes) -> Self {
        if text.len() <= REACH {
            return Self {
                rest: text,
                at,
                edge: if last { Edge::End } else { Edge::Pending },
                bad_bytes,
            };
        }
        let end = crate::scan::floor_boundary(text, REACH);
        Self { rest: &text[..end], at, edge: Edge::OutOfReach, bad_bytes }
    }

    #[inline]
    pub(super) fn skip(&mut self, bytes: usize) {
        self.rest = &self.rest[bytes..];
        self.at += bytes;
    }

    /// Nothing more is visible: an answer, unless more is on its way.
    #[inline]
    fn nothing<T: Default>(&self) -> Seen<T> {
        if self.edge == Edge::Pending { Err(Wait) } else { Ok(T::default()) }
    }

    #[inline(always)]
    pub(super) fn next(&mut self) -> Seen<Option<char>> {
        match self.rest.as_bytes().first() {
            Some(&byte) if byte.is_ascii() && byte != BAD_BYTE as u8 => {
                self.skip(1);
                Ok(Some(byte.into()))
            }
            _ => self.next_rare(),
        }
    }

    fn next_rare(&mut self) -> Seen<Option<char>> {
        let Some(mut c) = self.rest.chars().next() else { return self.nothing() };
        let len = c.len_utf8();
        if c == BAD_BYTE
            && let Ok(index) = self.bad_bytes.binary_search_by_key(&self.at, |(at, _)| *at)
        {
            c = windows_1252(self.bad_bytes[index].1);
        }
        self.skip(len);
        Ok(Some(c))
    }

    /// `text`, which starts at `at` in the input, with its bad bytes read as characters.
    pub(super) fn decoded<'t>(&self, at: usize, text: &'t str) -> Cow<'t, str> {
        if self.bad_bytes.is_empty() {
            return text.into();
        }
        let mut look = Look { rest: text, at, edge: Edge::End, bad_bytes: self.bad_bytes };
        std::iter::from_fn(|| look.next().ok()?).collect()
    }

    #[inline]
    pub(super) fn peek(mut self) -> Seen<Option<char>> {
        self.next()
    }

    /// Whether the input ends here. To be asked once `peek` has given nothing.
    pub(super) fn at_end(&self) -> bool {
        self.rest.is_empty() && self.edge == Edge::End
    }

    /// Whether the input ends within reach.
    pub(super) fn sees_end(&self) -> Seen<bool> {
        self.nothing().map(|()| self.edge == Edge::End)
    }

    #[inline]
    pub(super) fn eat(&mut self, prefix: &str) -> Seen<bool> {
        if self.rest.starts_with(prefix) {
            self.skip(prefix.len());
            return Ok(true);
        }
        if prefix.starts_with(self.rest) { self.nothing() } else { Ok(false) }
    }

    pub(super) fn starts(mut self, prefix: &str) -> Seen<bool> {
        self.eat(prefix)
    }

    #[inline]
    pub(super) fn eat_if(&mut self, test: impl Fn(char) -> bool) -> Seen<Option<char>> {
        let mut after = *self;
        let found = after.next()?.filter(|c| test(*c));
        if found.is_some() {
            *self = after;
        }
        Ok(found)
    }

    #[inline]
    pub(super) fn eat_while(&mut self, test: impl Fn(char) -> bool) -> Seen<&'a str> {
        let start = self.rest;
        let plain = |byte: &u8| byte.is_ascii() && *byte != BAD_BYTE as u8 && test((*byte).into());
        self.skip(start.bytes().take_while(plain).count());
        while self.eat_if(&test)?.is_some() {}
        Ok(&start[..start.len() - self.rest.len()])
    }

    /// Moves past the next `needle`, or else to the edge.
    pub(super) fn eat_through(&mut self, needle: &str) -> Seen<bool> {
        let found = match needle.as_bytes() {
            [byte] => memchr::memchr(*byte, self.rest.as_bytes()),
            _ => self.rest.find(needle),
        };
        self.skip(found.map_or(self.rest.len(), |at| at + needle.len()));
        if found.is_some() { Ok(true) } else { self.nothing() }
    }

    pub(super) fn spaces(&mut self) -> Seen<&'a str> {
        self.eat_while(|c| is_blank(c) && !is_newline(c))
    }

    /// Moves past the start of a comment, and gives what ends it. `#fff` is a value, so a `#`
    /// needs a blank after it unless no value can come.
    pub(super) fn comment(&mut self, value_can_come: bool) -> Seen<Option<&'static str>> {
        let mut after = *self;
        let end = match (after.next()?, &mut after) {
            (Some('/'), after) => match after.next()? {
                Some('/') => "\n",
                Some('*') => "*/",
                _ => return Ok(None),
            },
            (Some('#'), after) if !value_can_come || after.peek()?.is_none_or(is_blank) => "\n",
            _ => return Ok(None),
        };
        *self = after;
        Ok(Some(end))
    }

    /// Moves past whitespace and comments.
    #[inline]
    pub(super) fn blanks(&mut self, gap: &mut Gap) -> Seen<()> {
        loop {
            match self.peek()? {
                Some(c) if is_blank(c) => {
                    self.next()?;
                    gap.newline |= is_newline(c);
                }
                Some('/' | '#') => {
                    let mut after = *self;
                    let Some(end) = after.comment(!gap.newline)? else { return Ok(()) };
                    let touching = !gap.space && !gap.comma && end == "\n";
                    let closed = after.eat_through(end)?;
                    // `"//host"` after a quote is more likely text than a comment.
                    let text = &self.rest[..self.rest.len() - after.rest.len()];
                    if (touching || !closed) && text.contains('"') {
                        return Ok(());
                    }
                    *self = after;
                    gap.newline |= closed && end == "\n";
                }
                _ => return Ok(()),
            }
            gap.space = true;
        }
    }

    /// The next character that is not whitespace or a comment, which stays.
    pub(super) fn solid(&mut self) -> Seen<Option<char>> {
        self.blanks(&mut Gap { space: true, ..Gap::default() })?;
        self.peek()
    }

    fn short(&self) -> Match {
        if self.at_end() { Match::Cut } else { Match::No }
    }

    /// Moves past the rest of a short string on one line.
    pub(super) fn string_rest(&mut self, quote: Quote) -> Seen<Match> {
        let start = self.at;
        while self.at - start < TOKEN {
            match self.next()? {
                None => return Ok(self.short()),
                Some('\n') => break,
                Some('\\') if self.next()?.is_none() => return Ok(self.short()),
                Some(c) if Quote::of(c) == Some(quote) => return Ok(Match::Yes),
                Some(_) => {}
            }
        }
        Ok(Match::No)
    }

    /// Moves past a short quoted string, or a bare name or number. Says whether it was quoted.
    pub(super) fn token(&mut self) -> Seen<(Match, bool)> {
        if self.eat("\\\"")? {
            return Ok((if self.eat_through("\\\"")? { Match::Yes } else { self.short() }, true));
        }
        if let Some(quote) = self.eat_if(|c| Quote::of(c).is_some())?.and_then(Quote::of) {
            return Ok((self.string_rest(quote)?, true));
        }
        let name = self.eat_while(is_name_char)?;
        Ok((if name.is_empty() { self.short() } else { Match::Yes }, false))
    }

    /// Whether the next thing, spaces aside, is one of `marks`.
    pub(super) fn before(mut self, marks: &str) -> Seen<Match> {
        self.spaces()?;
        Ok(match self.peek()? {
            Some(c) if marks.contains(c) => Match::Yes,
            Some(_) => Match::No,
            None => self.short(),
        })
    }

    /// Whether a key and its colon start here. A key with no quote at all counts only if `bare`.
    pub(super) fn member(mut self, bare: bool) -> Seen<Match> {
        let (found, quoted) = self.token()?;
        let half_quoted =
            !quoted && found == Match::Yes && self.eat_if(|c| Quote::of(c).is_some())?.is_some();
        if found == Match::No
            || !(quoted || half_quoted || bare)
            || !quoted && self.starts("://")?
        {
            return Ok(Match::No);
        }
        self.before(if quoted { ":=：" } else { ":" })
    }

    /// Whether an array element starts here.
    pub(super) fn element(mut self) -> Seen<Match> {
        if self.peek()?.is_some_and(|c| matches!(c, '{' | '[')) {
            return Ok(Match::Yes);
        }
        let start = self.rest;
        let (found, quoted) = self.token()?;
        if found != Match::Yes {
            return Ok(found);
        }
        if !quoted && !super::literal::is_scalar(&start[..start.len() - self.rest.len()]) {
            return Ok(self.short());
        }
        let mut gap = Gap::default();
        self.blanks(&mut gap)?;
        // A run of elements may lack all its commas.
        let more = gap.space
            && self.peek()?.is_some_and(|c| {
                !quoted || Quote::of(c).is_some() || matches!(c, '0'..='9' | '{' | '[')
            });
        if more || gap.newline { Ok(Match::Yes) } else { self.before(",])}:") }
    }

    /// Moves past `...` or `…`.
    pub(super) fn ellipsis(&mut self) -> Seen<bool> {
        if self.eat("...")? {
            self.eat_while(|c| c == '.')?;
            return Ok(true);
        }
        Ok(self.eat_if(|c| c == '…')?.is_some())
    }
}
