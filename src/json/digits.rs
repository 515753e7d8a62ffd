//! The digits of a number to its value. A float is always the nearest `f64`.

use super::nearest_float;

/// The value of a JSON number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number<'t> {
    /// An integer without a sign.
    Unsigned(u64),
    /// An integer below zero.
    Negative(i64),
    /// An integer that neither of those holds, as it is spelled: a long one, or `-0`.
    Spelled(&'t str),
    /// It has a fraction or an exponent. One beyond the range of `f64` is infinite.
    Float(f64),
}

/// Whether the user has turned on serde_json's `arbitrary_precision`, so that it holds numbers as text.
pub(crate) const KEEPS_DIGITS: bool = size_of::<serde_json::Number>() == size_of::<String>();

/// The most digits that always fit in a `u64`.
const MAX_DIGITS: usize = 19;

const POWERS_OF_TEN: [u64; MAX_DIGITS + 1] = {
    let (mut powers, mut at) = ([1; MAX_DIGITS + 1], 1);
    while at <= MAX_DIGITS {
        (powers[at], at) = (powers[at - 1] * 10, at + 1);
    }
    powers
};

/// The value of `text`, which is a valid number.
pub(super) fn long(text: &str) -> Option<Number<'_>> {
    if text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E')) {
        return Some(Number::Float(nearest_float(text)));
    }
    let negative = || text.parse().ok().filter(|value| *value < 0).map(Number::Negative);
    Some(text.parse().ok().map(Number::Unsigned).or_else(negative).unwrap_or(Number::Spelled(text)))
}

/// `text`, which is a valid number, as serde_json holds one. Nothing if it is beyond `f64`.
pub(crate) fn number_value(text: &str) -> Option<serde_json::Number> {
    match short(text.as_bytes()).map(|(_, number)| number).or_else(|| long(text))? {
        _ if KEEPS_DIGITS => text.parse().ok(),
        Number::Unsigned(value) => Some(value.into()),
        Number::Negative(value) => Some(value.into()),
        Number::Float(value) => serde_json::Number::from_f64(value),
        Number::Spelled(digits) => serde_json::Number::from_f64(nearest_float(digits)),
    }
}

/// A fast path ahead of [`long`], for a valid number of up to 19 digits with no exponent at the
/// start of `input`. Gives what follows it too.
#[inline(always)]
pub(super) fn short(input: &[u8]) -> Option<(&[u8], Number<'static>)> {
    let (is_negative, whole) = match input {
        [b'-', whole @ ..] => (true, whole),
        _ => (false, input),
    };
    // Most integer parts are short, and then a branch that is predicted beats working out a length.
    let (mut rest, mut value) = (whole, 0);
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        if whole.len() - rest.len() == 3 {
            (rest, value) = append_digits(rest, value);
            break;
        }
        (rest, value) = (after, value * 10 + u64::from(digit - b'0'));
    }
    let len = whole.len() - rest.len();
    if !(1..=MAX_DIGITS).contains(&len) || len > 1 && whole[0] == b'0' {
        return None;
    }
    let fraction = match rest {
        [b'.', fraction @ ..] => fraction,
        [b'e' | b'E', ..] => return None,
        _ if !is_negative => return Some((rest, Number::Unsigned(value))),
        _ => {
            let value = i64::try_from(value).ok().filter(|value| *value > 0)?;
            return Some((rest, Number::Negative(-value)));
        }
    };
    let (rest, value) = append_digits(fraction, value);
    let places = fraction.len() - rest.len();
    if places == 0 || len + places > MAX_DIGITS || matches!(rest, [b'e' | b'E', ..]) {
        return None;
    }
    let size = divide(value, places)?;
    Some((rest, Number::Float(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))))
}

/// Appends the leading digits of `input` to `value`, which may wrap, and gives the rest.
#[inline(always)]
fn append_digits(mut input: &[u8], mut value: u64) -> (&[u8], u64) {
    const ONES: u64 = u64::MAX / 255;
    while let Some(eight) = input.first_chunk() {
        let word = u64::from_le_bytes(*eight) ^ (ONES * u64::from(b'0'));
        let others = (word.wrapping_add(ONES * (0x80 - 10)) | word) & (ONES * 0x80);
        // A whole word is tested for first, so that reading the next need not wait for this one.
        if others == 0 {
            value = value.wrapping_mul(POWERS_OF_TEN[8]).wrapping_add(eight_digits(word));
            input = &input[8..];
            continue;
        }
        let len = others.trailing_zeros() as usize / 8;
        let digits = eight_digits(word << 8 << (56 - 8 * len));
        return (&input[len..], value.wrapping_mul(POWERS_OF_TEN[len]).wrapping_add(digits));
    }
    while let [digit @ b'0'..=b'9', rest @ ..] = input {
        (input, value) = (rest, value.wrapping_mul(10).wrapping_add(u64::from(digit - b'0')));
    }
    (input, value)
}

/// The number whose digits are the bytes of `word`, from the lowest. Neighbours join in three steps.
#[inline(always)]
fn eight_digits(word: u64) -> u64 {
    let twos = word.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = twos.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// For each power of ten but the first, 2^127 over the power scaled to 64 bits, rounded down.
const RECIPROCALS: [u64; MAX_DIGITS] = {
    let (mut reciprocals, mut at) = ([0; MAX_DIGITS], 1);
    while at < MAX_DIGITS {
        let scaled = POWERS_OF_TEN[at] << POWERS_OF_TEN[at].leading_zeros();
        (reciprocals[at], at) = (((1 << 127) / scaled as u128) as u64, at + 1);
    }
    reciprocals
};

/// The nearest `f64` to `value` over 10^`places`, unless that lies almost midway between two.
#[inline(always)]
fn divide(value: u64, places: usize) -> Option<f64> {
    let power = POWERS_OF_TEN[places];
    if value < 1 << f64::MANTISSA_DIGITS {
        // Both are exact as floats, so the result is rounded once.
        return Some(value as i64 as f64 / power as i64 as f64);
    }
    // The true quotient, scaled to 62 or 63 bits, is less than 2 above this one. If both ends of
    // that range round alike, so does everything in it.
    let (up, down) = (value.leading_zeros(), power.leading_zeros());
    let low = ((u128::from(value << up) * u128::from(RECIPROCALS[places])) >> 65) as i64;
    let scale = f64::from_bits(u64::from(1023 + down - up - 62) << 52);
    (low as f64 == (low + 2) as f64).then_some(low as f64 * scale)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::grammar::is_number;

    /// The fast path may pass a number up, but what it takes has the general value, to the bit.
    #[track_caller]
    fn is_taken(text: &str) -> bool {
        ["", ",", ", 12345678]"].into_iter().all(|after| {
            let input = [text, after].concat();
            let Some((rest, number)) = short(input.as_bytes()) else { return false };
            let taken = &input[..input.len() - rest.len()];
            assert!(is_number(taken), "{input}");
            assert!(!is_number(text) || taken == text, "{input}");
            assert_eq!(format!("{:?}", Some(number)), format!("{:?}", long(taken)), "{input}");
            true
        })
    }

    #[test]
    fn short_spellings_follow_the_grammar() {
        let parts = ["", "-", "0", "7", "12345678", ".", "e", "/", ":"];
        for number in 0..parts.len().pow(5) {
            let part = |at| parts[number / parts.len().pow(at) % parts.len()];
            is_taken(&(0..5).map(part).collect::<String>());
        }
    }

    #[test]
    fn floats_are_the_nearest() {
        let (mut state, mut taken) = (1u64, 0);
        for round in 0..20_000 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let mut text = (state % POWERS_OF_TEN[15 + round % 5]).to_string();
            text.insert(1 + (state >> 40) as usize % (text.len() - 1), '.');
            taken += usize::from(is_taken(&text));
        }
        assert!(taken > 19_800, "{taken}");
    }

    #[test]
    fn a_tie_is_left_to_the_general_code() {
        // Floats are 2 apart here, so an odd integer is midway between two.
        for whole in (1u64 << 53)..(1 << 53) + 8 {
            assert_eq!(is_taken(&format!("-{whole}.0")), whole % 2 == 0, "{whole}");
            for fraction in ["001", "01", "5", "99", "999"] {
                is_taken(&format!("{whole}.{fraction}"));
            }
        }
    }
}
