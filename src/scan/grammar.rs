//! JSON's tokens, as RFC 8259 defines them, in plain nom streaming parsers.
//!
//! This is the definition. The parsers in [`token`](super::token) accept the same text, but use
//! vectors and can resume inside a token, and are tested against these. Wherever speed does not
//! depend on it, these are called directly.

use nom::branch::alt;
use nom::bytes::streaming::tag;
use nom::character::streaming::{char, digit0, digit1, one_of, satisfy};
use nom::combinator::{cut, opt, recognize, value, verify};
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

/// `true`, `false` or `null`.
#[cold]
pub(super) fn literal(input: &[u8]) -> Scan<'_, Literal> {
    let word = |literal: Literal| value(literal, tag(literal.as_str()));
    alt((word(Literal::True), word(Literal::False), word(Literal::Null))).parse(input)
}

/// `0`, `-12`, `1.5e+3`. Only the byte after a number shows that it is whole.
pub(crate) fn number(input: &[u8]) -> Scan<'_, &[u8]> {
    let integer = alt((tag("0"), recognize((one_of("123456789"), digit0))));
    let fraction = (char('.'), cut(digit1));
    let exponent = (one_of("eE"), opt(one_of("+-")), cut(digit1));
    recognize((opt(char('-')), integer, opt(fraction), opt(exponent))).parse(input)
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

/// The bytes of a string that stand for themselves.
#[cfg(test)]
pub(super) fn unescaped(input: &[u8]) -> Scan<'_, &[u8]> {
    nom::bytes::streaming::take_while(|byte| byte >= 0x20 && byte != b'"' && byte != b'\\')(input)
}

/// Any of the four characters that may stand between tokens.
#[cfg(test)]
pub(super) fn whitespace(input: &[u8]) -> Scan<'_, &[u8]> {
    nom::character::streaming::multispace0(input)
}
