//! nom streaming parsers for JSON's tokens.
//!
//! Retrying a token after `Incomplete` is quadratic, so only tokens of a few bytes (escapes and
//! literals) are ever retried. Strings, numbers and whitespace use up their input and resume.

use super::vector::{Class, first_outside, skip};
use nom::bytes::streaming::tag;
use nom::character::streaming::{one_of, satisfy};
use nom::sequence::preceded;
use nom::{Err, IResult, Needed, Parser};

/// The error carries nothing: the caller knows the place and what it expected there.
pub(crate) type Scan<'a, T> = IResult<&'a [u8], T, ()>;

const MORE: Err<()> = Err::Incomplete(Needed::Unknown);

#[inline(always)]
pub(crate) fn is_space(byte: u8) -> bool {
    Class::Space.holds(byte)
}

/// Skips whitespace and gives the next byte, which stays in the input.
#[inline(always)]
pub(crate) fn peek(input: &[u8]) -> Scan<'_, u8> {
    match input {
        [byte, ..] if *byte > b' ' => Ok((input, *byte)),
        [b' ', byte, ..] if *byte > b' ' => Ok((&input[1..], *byte)),
        _ => {
            let rest = skip(Class::Space, input);
            rest.first().map(|byte| (rest, *byte)).ok_or(MORE)
        }
    }
}

/// Skips the bytes that stand for themselves in a string, and gives the next, which stays.
#[inline(always)]
pub(crate) fn string_run(input: &[u8]) -> Scan<'_, u8> {
    let rest = skip(Class::Plain, input);
    rest.first().map(|byte| (rest, *byte)).ok_or(MORE)
}

/// From an opening quote: a key of under 16 plain bytes, its colon and any one space, as nearly
/// every member starts. Gives the length of the key's body.
#[inline(always)]
pub(crate) fn short_key(input: &[u8]) -> Option<(&[u8], usize)> {
    let window = input.first_chunk::<19>()?;
    let len = first_outside(Class::Plain, window[1..].first_chunk()?)? % 16;
    match window[len + 1..] {
        [b'"', b':', b' ', ..] => Some((&input[len + 4..], len)),
        [b'"', b':', ..] => Some((&input[len + 3..], len)),
        _ => None,
    }
}

/// As [`string_run`], but it also stops at whatever may start a quote of another kind.
#[inline(always)]
pub(crate) fn loose_run(input: &[u8]) -> Scan<'_, u8> {
    let rest = skip(Class::Loose, input);
    rest.first().map(|byte| (rest, *byte)).ok_or(MORE)
}

/// One escape, or a surrogate pair of them. A lone surrogate is valid JSON but no `char`.
#[inline]
pub(crate) fn escape(input: &[u8]) -> Scan<'_, Option<char>> {
    let plain = match input.get(1).ok_or(MORE)? {
        b'"' => '"',
        b'\\' => '\\',
        b'/' => '/',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        _ => return unicode_escape(input),
    };
    Ok((&input[2..], Some(plain)))
}

fn unicode_escape(input: &[u8]) -> Scan<'_, Option<char>> {
    let (rest, first) = preceded(tag("\\u"), (hex, hex, hex, hex))
        .map(|(a, b, c, d)| a << 12 | b << 8 | c << 4 | d)
        .parse(input)?;
    if !(0xd800..0xdc00).contains(&first) {
        return Ok((rest, char::from_u32(first)));
    }
    let low = (hex.map_opt(|digit| digit.checked_sub(0xc)), hex, hex);
    match preceded((tag("\\u"), one_of("dD")), low).parse(rest) {
        Ok((rest, (a, b, c))) => {
            let code = 0x10000 + ((first - 0xd800) << 10 | a << 8 | b << 4 | c);
            Ok((rest, char::from_u32(code)))
        }
        Err(Err::Incomplete(needed)) => Err(Err::Incomplete(needed)),
        Err(_) => Ok((rest, None)),
    }
}

#[inline]
fn hex(input: &[u8]) -> Scan<'_, u32> {
    satisfy(|c| c.is_ascii()).map_opt(|c| c.to_digit(16)).parse(input)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    True,
    False,
    Null,
}

impl Literal {
    /// No two literals share a first byte.
    #[inline(always)]
    pub(crate) fn starting_with(byte: u8) -> Option<Self> {
        match byte {
            b't' => Some(Self::True),
            b'f' => Some(Self::False),
            b'n' => Some(Self::Null),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::True => "true",
            Self::False => "false",
            Self::Null => "null",
        }
    }
}

#[inline(always)]
pub(crate) fn literal(input: &[u8]) -> Scan<'_, Literal> {
    match input {
        [b't', b'r', b'u', b'e', rest @ ..] => Ok((rest, Literal::True)),
        [b'f', b'a', b'l', b's', b'e', rest @ ..] => Ok((rest, Literal::False)),
        [b'n', b'u', b'l', b'l', rest @ ..] => Ok((rest, Literal::Null)),
        _ => short_literal(input),
    }
}

/// Tells a literal that has not all arrived from something else.
#[cold]
fn short_literal(input: &[u8]) -> Scan<'_, Literal> {
    let literal = Literal::starting_with(*input.first().ok_or(MORE)?).ok_or(Err::Error(()))?;
    tag(literal.as_str()).map(|_| literal).parse(input)
}

/// The last part of a number that was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Start,
    Minus,
    Zero,
    Integer,
    Point,
    Fraction,
    Exponent,
    ExponentSign,
    ExponentDigits,
}

impl Phase {
    /// Whether a number may end here.
    #[inline(always)]
    pub(crate) fn is_whole(self) -> bool {
        matches!(self, Self::Zero | Self::Integer | Self::Fraction | Self::ExponentDigits)
    }
}

/// Goes on with a number from `phase`, and gives the first byte that is no part of it.
#[inline(always)]
pub(crate) fn number<'a>(phase: &mut Phase, mut input: &'a [u8]) -> Scan<'a, u8> {
    use Phase::*;
    let first = |input: &[u8]| input.first().copied().ok_or(MORE);
    if *phase == Start {
        input = input.strip_prefix(b"-").unwrap_or(input);
        *phase = Minus;
    }
    if *phase == Minus {
        *phase = match first(input)? {
            b'0' => Zero,
            b'1'..=b'9' => Integer,
            other => return Ok((input, other)),
        };
        input = &input[1..];
    }
    if *phase == Integer {
        input = skip(Class::Digit, input);
    }
    if matches!(*phase, Zero | Integer) {
        *phase = match first(input)? {
            b'.' => Point,
            b'e' | b'E' => Exponent,
            other => return Ok((input, other)),
        };
        input = &input[1..];
    }
    if *phase == Point {
        match first(input)? {
            b'0'..=b'9' => *phase = Fraction,
            other => return Ok((input, other)),
        }
    }
    if *phase == Fraction {
        input = skip(Class::Digit, input);
        match first(input)? {
            b'e' | b'E' => *phase = Exponent,
            other => return Ok((input, other)),
        }
        input = &input[1..];
    }
    if *phase == Exponent && matches!(first(input)?, b'+' | b'-') {
        *phase = ExponentSign;
        input = &input[1..];
    }
    if first(input)?.is_ascii_digit() {
        *phase = ExponentDigits;
        input = skip(Class::Digit, input);
    }
    Ok((input, first(input)?))
}
