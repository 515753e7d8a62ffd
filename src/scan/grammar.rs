//! JSON's tokens, as RFC 8259 defines them, in plain nom streaming parsers.
//!
//! The machine can run on these alone. Retrying a token after `Incomplete` is quadratic, so only
//! escapes and literals are ever retried: strings, numbers and whitespace use up their input and
//! resume. The scanners in [`token`](super::token) are fast paths ahead of these.

use nom::branch::alt;
use nom::bytes::streaming::{tag, take_while};
use nom::character::streaming::{char, multispace0, one_of, satisfy};
use nom::combinator::{opt, peek, value, verify};
use nom::number::streaming::u8 as byte;
use nom::sequence::preceded;
use nom::{IResult, Parser};

/// The error carries nothing: the caller knows the place and what it expected there.
pub(crate) type Scan<'a, T> = IResult<&'a [u8], T, ()>;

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

/// `true`, `false` or `null`.
#[cold]
pub(super) fn literal(input: &[u8]) -> Scan<'_, Literal> {
    let word = |literal: Literal| value(literal, tag(literal.as_str()));
    alt((word(Literal::True), word(Literal::False), word(Literal::Null))).parse(input)
}

/// Goes on with a number from `phase`, and gives the first byte that is no part of it. Only that
/// byte shows that `0`, `-12` or `1.5e+3` is whole.
pub(super) fn number<'a>(phase: &mut Phase, mut input: &'a [u8]) -> Scan<'a, u8> {
    loop {
        let last = *phase;
        match opt(|input| number_byte(last, input)).parse(input)? {
            (rest, Some(next)) => (input, *phase) = (rest, next),
            (_, None) => return peek(byte).parse(input),
        }
    }
}

/// The byte that can follow `phase`, and the phase that it leads to.
fn number_byte(phase: Phase, input: &[u8]) -> Scan<'_, Phase> {
    use Phase::*;
    let to = |phase, bytes: &'static str| value(phase, one_of(bytes));
    let digit = |phase| to(phase, "0123456789");
    match phase {
        Start => alt((to(Minus, "-"), to(Zero, "0"), digit(Integer))).parse(input),
        Minus => alt((to(Zero, "0"), digit(Integer))).parse(input),
        Zero => alt((to(Point, "."), to(Exponent, "eE"))).parse(input),
        Integer => alt((digit(Integer), to(Point, "."), to(Exponent, "eE"))).parse(input),
        Point => digit(Fraction).parse(input),
        Fraction => alt((digit(Fraction), to(Exponent, "eE"))).parse(input),
        Exponent => alt((to(ExponentSign, "+-"), digit(ExponentDigits))).parse(input),
        ExponentSign | ExponentDigits => digit(ExponentDigits).parse(input),
    }
}

/// Whether all of `text` is one number.
pub(crate) fn is_number(text: &str) -> bool {
    let mut phase = Phase::Start;
    number(&mut phase, text.as_bytes()).is_err() && phase.is_whole()
}

/// `\n`, `\u00e9`, or the pair `\ud83d\ude00`. A lone surrogate is valid JSON but no `char`.
pub(super) fn escape(input: &[u8]) -> Scan<'_, Option<char>> {
    const MEANINGS: [char; 8] = ['"', '\\', '/', '\u{8}', '\u{c}', '\n', '\r', '\t'];
    let letter = satisfy(|c| c.is_ascii()).map_opt(|c| "\"\\/bfnrt".find(c));
    alt((unicode_escape, preceded(char('\\'), letter).map(|at| Some(MEANINGS[at])))).parse(input)
}

fn unicode_escape(input: &[u8]) -> Scan<'_, Option<char>> {
    let (rest, (a, b, c, d)) = preceded(tag("\\u"), (hex, hex, hex, hex)).parse(input)?;
    let first = a << 12 | b << 8 | c << 4 | d;
    if !(0xd800..0xdc00).contains(&first) {
        return Ok((rest, char::from_u32(first)));
    }
    let low = preceded((tag("\\u"), one_of("dD")), (verify(hex, |digit| *digit >= 0xc), hex, hex));
    let join = |(a, b, c): (u32, u32, u32)| {
        0x10000 + ((first - 0xd800) << 10 | (a - 0xc) << 8 | b << 4 | c)
    };
    opt(low.map(join).map_opt(char::from_u32)).parse(rest)
}

#[inline]
fn hex(input: &[u8]) -> Scan<'_, u32> {
    satisfy(|c| c.is_ascii()).map_opt(|c| c.to_digit(16)).parse(input)
}

/// Skips the bytes that stand for themselves in a string, and gives the next, which stays.
pub(super) fn string_run(input: &[u8]) -> Scan<'_, u8> {
    preceded(take_while(is_unescaped), peek(byte)).parse(input)
}

/// As [`string_run`], but it also stops at whatever may start a quote of another kind.
pub(super) fn loose_run(input: &[u8]) -> Scan<'_, u8> {
    let run = take_while(|byte| is_unescaped(byte) && !QUOTE_STARTS.contains(&byte));
    preceded(run, peek(byte)).parse(input)
}

/// The first bytes of quotes other than `"`.
pub(super) const QUOTE_STARTS: [u8; 5] = [b'\'', b'`', 0xc2, 0xe2, 0xef];

#[inline(always)]
pub(super) fn is_unescaped(byte: u8) -> bool {
    byte >= 0x20 && byte != b'"' && byte != b'\\'
}

/// Skips whitespace and gives the next byte, which stays in the input.
pub(super) fn next_byte(input: &[u8]) -> Scan<'_, u8> {
    preceded(multispace0, peek(byte)).parse(input)
}
