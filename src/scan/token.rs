//! The tuned twins of the parsers in [`grammar`], which the machine's loop calls.
//!
//! Retrying a token after `Incomplete` is quadratic, so only tokens of a few bytes (escapes and
//! literals) are ever retried. Strings, numbers and whitespace use up their input and resume.

use super::grammar::{self, Literal, Scan};
use super::vector::{Class, first_outside, skip};
use nom::{Err, Needed};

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
        _ => return grammar::escape(input),
    };
    Ok((&input[2..], Some(plain)))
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
        _ => grammar::literal(input),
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Every sequence of up to `len` of the `parts`.
    fn sequences(parts: &[&str], len: usize) -> Vec<String> {
        let mut all = vec![String::new()];
        for _ in 0..len {
            let longer =
                all.iter().flat_map(|rest| parts.iter().map(move |p| format!("{p}{rest}")));
            all = longer.chain([String::new()]).collect();
        }
        all
    }

    /// The bytes left and the output, or else whether more input could help.
    fn outcome<T>(scan: Scan<'_, T>) -> Result<(usize, T), bool> {
        scan.map(|(rest, output)| (rest.len(), output)).map_err(|error| error.is_incomplete())
    }

    #[test]
    fn numbers_follow_the_grammar_wherever_they_are_split() {
        for text in sequences(&["-", "+", "0", "7", "12345678901234567", ".", "e", "E", ","], 5) {
            let (text, wanted) = (text.as_bytes(), outcome(grammar::number(text.as_bytes())));
            for split in 1..=text.len() {
                let mut phase = Phase::Start;
                let got = match outcome(number(&mut phase, &text[..split])) {
                    Ok((left, _)) => Ok(left + text.len() - split),
                    Err(_) => outcome(number(&mut phase, &text[split..])).map(|(left, _)| left),
                };
                let got = got.and_then(|left| if phase.is_whole() { Ok(left) } else { Err(false) });
                assert_eq!(got, wanted.map(|(left, _)| left), "{}", text.escape_ascii());
            }
        }
    }

    #[test]
    fn the_other_tokens_follow_the_grammar() {
        let left = |scan: Scan<'_, u8>| outcome(scan).map(|(left, _)| left);
        let plain = |scan: Scan<'_, &[u8]>| outcome(scan).map(|(left, _)| left);
        let parts =
            ["tru", "e", "fals", "null", "\"", "\":", "\\", " ", "\n", "é", "sixteen_letters_"];
        for text in sequences(&parts, 4) {
            let input = text.as_bytes();
            assert_eq!(outcome(literal(input)), outcome(grammar::literal(input)), "{text}");
            assert_eq!(left(peek(input)), plain(grammar::whitespace(input)), "{text}");
            assert_eq!(left(string_run(input)), plain(grammar::unescaped(input)), "{text}");
            if let Some((_, len)) = short_key(input).filter(|_| text.starts_with('"')) {
                let (after, body) = grammar::unescaped(&input[1..]).unwrap();
                assert!(body.len() == len && after.starts_with(b"\":"), "{text}");
            }
        }
        for input in (0..=255).map(|byte| [b'\\', byte]) {
            assert_eq!(outcome(escape(&input)), outcome(grammar::escape(&input)), "{input:?}");
        }
    }
}
