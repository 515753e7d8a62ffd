//! The tokens that the machine reads. Each is its parser in [`grammar`], behind a tuned scanner that
//! gives the same answer.

use super::FAST_PATHS;
use super::grammar::{self, Literal, Phase, Scan};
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
        _ if !FAST_PATHS => grammar::next_byte(input),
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
    if !FAST_PATHS {
        return grammar::string_run(input);
    }
    let rest = skip(Class::Plain, input);
    rest.first().map(|byte| (rest, *byte)).ok_or(MORE)
}

/// From an opening quote: a key of under 16 plain bytes, its colon and any one space, as nearly
/// every member starts. Gives the length of the key's body.
#[inline(always)]
pub(crate) fn short_key(input: &[u8]) -> Option<(&[u8], usize)> {
    let window = input.first_chunk::<19>().filter(|_| FAST_PATHS)?;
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
    if !FAST_PATHS {
        return grammar::loose_run(input);
    }
    let rest = skip(Class::Loose, input);
    rest.first().map(|byte| (rest, *byte)).ok_or(MORE)
}

/// One escape, or a surrogate pair of them. A lone surrogate is valid JSON but no `char`.
#[inline]
pub(crate) fn escape(input: &[u8]) -> Scan<'_, Option<char>> {
    let plain = match input.get(1).ok_or(MORE)? {
        _ if !FAST_PATHS => return grammar::escape(input),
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

#[inline(always)]
pub(crate) fn literal(input: &[u8]) -> Scan<'_, Literal> {
    match input {
        _ if !FAST_PATHS => grammar::literal(input),
        [b't', b'r', b'u', b'e', rest @ ..] => Ok((rest, Literal::True)),
        [b'f', b'a', b'l', b's', b'e', rest @ ..] => Ok((rest, Literal::False)),
        [b'n', b'u', b'l', b'l', rest @ ..] => Ok((rest, Literal::Null)),
        // Sloppy text stops the machine here at each quote.
        [first, ..] if Literal::starting_with(*first).is_none() => Err(Err::Error(())),
        _ => grammar::literal(input),
    }
}

/// Goes on with a number from `phase`, and gives the first byte that is no part of it.
#[inline(always)]
pub(crate) fn number<'a>(phase: &mut Phase, mut input: &'a [u8]) -> Scan<'a, u8> {
    use Phase::*;
    if !FAST_PATHS {
        return grammar::number(phase, input);
    }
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
            let is_number = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
            assert_eq!(grammar::is_number(&text), is_number, "{text}");
            let (text, mut last) = (text.as_bytes(), Phase::Start);
            let wanted = outcome(grammar::number(&mut last, text)).map(|(left, _)| left);
            for split in 1..=text.len() {
                let mut phase = Phase::Start;
                let got = match outcome(number(&mut phase, &text[..split])) {
                    Ok((left, _)) => Ok(left + text.len() - split),
                    Err(_) => outcome(number(&mut phase, &text[split..])).map(|(left, _)| left),
                };
                assert_eq!(
                    (got, phase.is_whole()),
                    (wanted, last.is_whole()),
                    "{}",
                    text.escape_ascii()
                );
            }
        }
    }

    #[test]
    fn the_other_tokens_follow_the_grammar() {
        let parts = [
            "tru",
            "e",
            "fals",
            "null",
            "\"",
            "\":",
            "\\",
            " ",
            "\n",
            "é",
            "'",
            "sixteen_letters_",
        ];
        for text in sequences(&parts, 4) {
            let input = text.as_bytes();
            assert_eq!(outcome(literal(input)), outcome(grammar::literal(input)), "{text}");
            assert_eq!(outcome(peek(input)), outcome(grammar::next_byte(input)), "{text}");
            assert_eq!(outcome(string_run(input)), outcome(grammar::string_run(input)), "{text}");
            assert_eq!(outcome(loose_run(input)), outcome(grammar::loose_run(input)), "{text}");
            if let Some((_, len)) = short_key(input).filter(|_| text.starts_with('"')) {
                let (after, _) = grammar::string_run(&input[1..]).unwrap();
                assert!(after == &input[1 + len..] && after.starts_with(b"\":"), "{text}");
            }
        }
        for input in (0..=255).map(|byte| [b'\\', byte]) {
            assert_eq!(outcome(escape(&input)), outcome(grammar::escape(&input)), "{input:?}");
        }
    }
}
