//! The loose grammar that the mender looks ahead for, as nom streaming parsers.
//!
//! These know nothing of the machine's state. Parsers that only one repair needs are beside it.

use super::literal::is_scalar;
use super::window::{Decided, Lookahead, Miss, Peeked, Window, satisfy};
use crate::parse::marker::GEMMA_QUOTE;
use crate::scan::is_space;
use nom::branch::alt;
use nom::bytes::streaming::{tag, take_until, take_while, take_while1};
use nom::combinator::{cond, consumed, not, opt, value, verify};
use nom::sequence::{preceded, terminated};
use nom::{Err, Input, Parser};

/// The longest key or string that is recognized from afar.
pub(super) const SHORT_STRING: usize = 256;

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
    Fullwidth,
    Backtick,
}

impl Quote {
    pub(super) fn of(c: char) -> Option<Self> {
        match c {
            '"' => Some(Self::Double),
            '\'' => Some(Self::Single),
            '“' | '”' | '„' => Some(Self::CurlyDouble),
            '＂' => Some(Self::Fullwidth),
            '‘' | '’' | '´' => Some(Self::CurlySingle),
            '`' => Some(Self::Backtick),
            _ => None,
        }
    }

    /// No language writes these, so their strings are not as exact as Python's.
    pub(super) fn is_typographic(self) -> bool {
        matches!(self, Self::CurlyDouble | Self::CurlySingle | Self::Fullwidth)
    }
}

pub(super) fn is_quote(c: char) -> bool {
    Quote::of(c).is_some()
}

pub(super) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{180e}')
}

pub(super) fn is_newline(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

#[inline]
pub(super) fn is_name_char(c: char) -> bool {
    matches!(c, 'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '$' | '-' | '.' | '+' | '@')
        || !c.is_ascii() && c.is_alphanumeric()
}

#[inline]
pub(super) fn one_of<'a>(marks: &'static str) -> impl Lookahead<'a, char> {
    satisfy(move |c| {
        if c.is_ascii() { marks.bytes().any(|mark| mark == c as u8) } else { marks.contains(c) }
    })
}

/// The text, maybe empty, of the characters that pass `test`.
#[inline]
pub(super) fn text_while<'a>(test: impl Fn(char) -> bool) -> impl Lookahead<'a, &'a str> {
    take_while(test).map(|run: Window<'a>| run.rest)
}

/// Everything through the next `needle`, or else all that is visible. Says whether it was found.
pub(super) fn through<'a>(needle: &'static str) -> impl Lookahead<'a, bool> {
    preceded(take_until(needle), opt(tag(needle))).map(|found| found.is_some())
}

/// The end of the whole input, not just of the window.
pub(super) fn end_of_input(input: Window<'_>) -> Peeked<'_> {
    let ends = input.rest.is_empty() && input.sees_end().map_err(Err::Incomplete)?;
    if ends { Ok((input, ())) } else { Err(Err::Error(Miss::Other)) }
}

/// Any blanks on this line.
#[inline]
pub(super) fn spaces(input: Window<'_>) -> Peeked<'_, &str> {
    text_while(|c| is_blank(c) && !is_newline(c)).parse(input)
}

/// Any spaces, and then one of `marks`.
pub(super) fn before<'a>(marks: &'static str) -> impl Lookahead<'a, char> {
    preceded(spaces, one_of(marks))
}

/// `"`, `'`, `“` and the like.
#[inline]
pub(super) fn quote_mark(input: Window<'_>) -> Peeked<'_, Quote> {
    satisfy(|_| true).map_opt(Quote::of).parse(input)
}

/// A bare key or number: `dry_run`, `-1.5e3`.
#[inline]
pub(super) fn name(input: Window<'_>) -> Peeked<'_, &str> {
    take_while1(is_name_char).map(|name: Window<'_>| name.rest).parse(input)
}

/// `\n`, `\r` or `\t`, spelled with a backslash outside any string.
pub(super) fn escaped_blank(input: Window<'_>) -> Peeked<'_> {
    value((), (tag("\\"), one_of("nrt"))).parse(input)
}

/// `...` or `…`.
pub(super) fn ellipsis(input: Window<'_>) -> Peeked<'_> {
    alt((value((), (tag("..."), take_while(|c| c == '.'))), value((), one_of("…")))).parse(input)
}

/// `//`, `/*` or `#`, giving what ends that comment. `#fff` is a value, so where a value can come,
/// `#` needs a blank after it.
pub(super) fn comment_start<'a>(value_can_come: bool) -> impl Lookahead<'a, &'static str> {
    let hash = (tag("#"), cond(value_can_come, not(satisfy(|c| !is_blank(c)))));
    alt((value("\n", tag("//")), value("*/", tag("/*")), value("\n", hash)))
}

/// A whole comment after `gap`. Says whether it ended its line.
fn comment(gap: Gap, input: Window<'_>) -> Peeked<'_, bool> {
    let (body, end) = comment_start(!gap.newline).parse(input)?;
    let (rest, (text, closed)) = consumed(through(end)).parse(body)?;
    // In `"see "//host" now"`, the slashes touch a quote and another follows, so they are text.
    let touching = !gap.space && !gap.comma && end == "\n";
    if (touching || !closed) && text.rest.contains('"') {
        return Err(Err::Error(Miss::Other));
    }
    Ok((rest, closed && end == "\n"))
}

/// Any whitespace and comments, added to what `sofar` has seen.
pub(super) fn blanks<'a>(sofar: Gap) -> impl Lookahead<'a, Gap> {
    move |mut input: Window<'a>| {
        let mut gap = sofar;
        loop {
            // Measured: most calls find no blank at all.
            if input.starts_with(|byte| byte.is_ascii_graphic() && !matches!(byte, b'/' | b'#')) {
                return Ok((input, gap));
            }
            let (rest, run) = text_while(is_blank).parse(input)?;
            gap.space |= !run.is_empty();
            gap.newline |= run.bytes().any(|byte| is_newline(byte.into()));
            if !rest.starts_with(|byte| matches!(byte, b'/' | b'#')) {
                return Ok((rest, gap));
            }
            let comment = |input| comment(gap, input);
            let (rest, Some(ends_line)) = opt(comment).parse(rest)? else { return Ok((rest, gap)) };
            (input, gap.space, gap.newline) = (rest, true, gap.newline || ends_line);
        }
    }
}

/// Any whitespace and comments. Gives the character after them, which stays in the input.
pub(super) fn upcoming(input: Window<'_>) -> Peeked<'_, Option<char>> {
    let (rest, _) = blanks(Gap { space: true, ..Gap::default() }).parse(input)?;
    Ok((rest, rest.peek().map_err(Err::Incomplete)?))
}

/// A string after its opening quote, through the closing one: `Oslo"`. It always matches, and
/// gives a miss if it stopped at a line's end, at the input's, or for its length.
pub(super) fn string_rest<'a>(quote: Quote) -> impl Lookahead<'a, Result<(), Miss>> {
    move |input: Window<'a>| {
        let mut rest = input;
        loop {
            let near = rest.rest.bytes().take(SHORT_STRING.saturating_sub(rest.at - input.at));
            rest =
                rest.take_from(near.take_while(|byte| matches!(byte, b'a'..=b'z' | b' ')).count());
            if rest.at - input.at >= SHORT_STRING {
                break;
            }
            match rest.next().map_err(Err::Incomplete)? {
                Some('\n') => break,
                Some(c) if Quote::of(c) == Some(quote) => return Ok((rest, Ok(()))),
                Some(c) if c != '\\' || rest.next().map_err(Err::Incomplete)?.is_some() => {}
                _ => return Ok((rest, Err(Miss::at(rest)))),
            }
        }
        Ok((rest, Err(Miss::Other)))
    }
}

/// A short string on one line: `"Oslo"`, `'Oslo'`, `\"Oslo\"`.
pub(super) fn quoted(input: Window<'_>) -> Peeked<'_> {
    // Measured: most calls see a letter or a digit.
    if input.starts_with(|byte| byte.is_ascii_alphanumeric()) {
        return Err(Err::Error(Miss::Other));
    }
    let run = |marks| (tag(marks), take_until(marks), tag(marks)).map(|_| Ok(()));
    let escaped = alt((run("\\\""), run(GEMMA_QUOTE)));
    let (rest, closed) = alt((escaped, quote_mark.flat_map(string_rest))).parse(input)?;
    closed.map(|()| (rest, ())).map_err(Err::Error)
}

/// A number or a literal, in any language's spelling: `12`, `None`.
pub(super) fn bare_scalar(input: Window<'_>) -> Peeked<'_> {
    let (rest, word) = name(input)?;
    if is_scalar(word) { Ok((rest, ())) } else { Err(Err::Error(Miss::at(rest))) }
}

/// A key and its colon: `"city":`, `'city' =`, `city":`, and if `bare` is allowed, `city:`.
pub(super) fn member<'a>(bare: bool) -> impl Lookahead<'a, char> {
    move |input: Window<'a>| {
        let unquoted = verify((name, opt(quote_mark)), |(_, closing)| bare || closing.is_some());
        let not_a_url = terminated(unquoted, not(tag("://")));
        let mut unquoted = preceded(not_a_url, before(":"));
        if input.starts_with(|byte| byte.is_ascii_alphanumeric()) {
            return unquoted.parse(input);
        }
        alt((preceded(quoted, before(":=：")), unquoted)).parse(input)
    }
}

/// The start of an array's element: `{`, `[`, or a scalar with a fitting end, as in `"a",` or `1]`.
pub(super) fn element(input: Window<'_>) -> Peeked<'_> {
    alt((value((), one_of("{[")), scalar_element)).parse(input)
}

fn scalar_element(input: Window<'_>) -> Peeked<'_> {
    let (rest, is_quoted) = alt((value(true, quoted), value(false, bare_scalar))).parse(input)?;
    let (rest, gap) = blanks(Gap::default()).parse(rest)?;
    // A run of elements may lack all its commas: `[1 2 3]`.
    let neighbour =
        satisfy(|c| gap.space && (!is_quoted || is_quote(c) || matches!(c, '0'..='9' | '{' | '[')));
    value((), cond(!gap.newline, alt((neighbour, before(",])}:"))))).parse(rest)
}

/// Whether an object's members start here.
pub(super) fn starts_object(mut look: Window<'_>) -> Decided<bool> {
    let start = look;
    Ok(match look.read(upcoming)? {
        None | Some('}') => true,
        Some(c) if is_quote(c) => {
            let lacks_colon = (quoted, before("0123456789\"'{["));
            let colon_below = (quoted, upcoming, tag(":"));
            start.sees(before("\r\n"))?
                || look.may_see(member(false))?
                || look.sees(lacks_colon)?
                || look.sees(colon_below)?
                || look.sees(long_key)?
        }
        Some(_) => look.sees(member(true))?,
    })
}

/// A key that is too long for its colon to be looked for. Prose has few braces before such a quotation.
fn long_key(input: Window<'_>) -> Peeked<'_, &str> {
    let body = text_while(|c| !matches!(c, '"' | '\n'));
    preceded(tag("\""), verify(body, |body: &str| body.len() >= SHORT_STRING)).parse(input)
}

/// After an opening parenthesis, one thing and then the closing one: `"5f1")`, but not `1, 2)`.
pub(super) fn single_argument(input: Window<'_>) -> Peeked<'_> {
    let (mut rest, _) = (upcoming, not(tag(")"))).parse(input)?;
    let mut depth = 0usize;
    // Deep nesting is left unanswered, so that a run of openers is not read again for each.
    while depth < 8 {
        let string = quote_mark.flat_map(string_rest).map(|_| '"');
        // Past the lookahead, the closing parenthesis may still come.
        let (after, Some(c)) = opt(alt((string, satisfy(|_| true)))).parse(rest)? else {
            return Err(nom::Err::Error(Miss::Cut));
        };
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' if depth == 0 => return Ok((after, ())),
            ',' | ']' | '}' if depth == 0 => break,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        rest = after;
    }
    Err(nom::Err::Error(Miss::Other))
}

/// After a value, the key of the next member, in this object or the next: `, "b":` or `,}, {"b":`.
pub(super) fn next_member<'a>(bare: bool) -> impl Lookahead<'a, char> {
    let run =
        |marks: &'static str| text_while(move |c| c.is_ascii_whitespace() || marks.contains(c));
    let closers = verify(run(",}]"), |closers: &str| closers.contains(','));
    preceded((closers, run("{[")), member(bare))
}

/// `text` from its first character that is not JSON's own whitespace.
#[inline]
pub(crate) fn after_whitespace(text: &str) -> &str {
    &text[text.bytes().take_while(|byte| is_space(*byte)).count()..]
}
