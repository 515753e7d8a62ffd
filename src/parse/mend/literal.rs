//! What a bare word stands for.

use crate::parse::kind::RepairKind as Kind;
use crate::scan::grammar::is_number;
use std::borrow::Cow;

const LITERALS: [(&str, &str); 11] = [
    ("true", "true"),
    ("false", "false"),
    ("null", "null"),
    ("True", "true"),
    ("False", "false"),
    ("None", "null"),
    ("TRUE", "true"),
    ("FALSE", "false"),
    ("NULL", "null"),
    ("Null", "null"),
    ("undefined", "null"),
];
const NOT_FINITE: [&str; 6] = ["NaN", "Infinity", "nan", "inf", "Inf", "NAN"];

/// The JSON that a word stands for, and the repair that it takes, unless the word is just text.
pub(super) fn read(word: &str) -> Option<(Cow<'_, str>, Option<Kind>)> {
    if let Some((_, json)) = LITERALS.iter().find(|(spelling, _)| *spelling == word) {
        return Some(((*json).into(), (*json != word).then_some(Kind::ForeignLiteral)));
    }
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
    if NOT_FINITE.contains(&unsigned) {
        return Some(("null".into(), Some(Kind::NotFinite)));
    }
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    if is_number(word) {
        return Some((word.into(), None));
    }
    let sign = if word.starts_with('-') { "-" } else { "" };
    let json = format!("{sign}{}", respell(unsigned)?);
    is_number(&json).then_some((json.into(), Some(Kind::ForeignNumber)))
}

pub(super) fn is_scalar(word: &str) -> bool {
    read(word).is_some()
}

/// Whether a word alone in an input is its value, and not prose.
pub(super) fn is_value(word: &str) -> bool {
    is_scalar(word) || has_leading_zeros(word)
}

pub(super) fn has_leading_zeros(word: &str) -> bool {
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word);
    unsigned.starts_with('0')
        && unsigned.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
        && unsigned.matches('.').count() < 2
}

/// Whether more characters could make `word` a number or a literal.
pub(super) fn may_become_scalar(word: &str) -> bool {
    let mut spellings = LITERALS.iter().map(|(spelling, _)| spelling).chain(&NOT_FINITE);
    word.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
        || spellings.any(|spelling| spelling.starts_with(word))
}

/// Whether a word that is no scalar may have been meant as one, or as a placeholder.
pub(super) fn may_not_be_text(word: &str) -> bool {
    const DOUBTFUL: &str = "true false null none nil tru fals nul etc etc.";
    let broken_number = word.ends_with(['e', 'E', '+', '-', '.']) && is_scalar(&format!("{word}0"));
    let typed_number = word.strip_suffix(['L', 'f']).is_some_and(is_number);
    let arithmetic = word
        .split_once(['/', '*', '+'])
        .is_some_and(|(left, right)| is_scalar(left) && is_scalar(right));
    broken_number
        || typed_number
        || arithmetic
        || word.contains("...")
        || DOUBTFUL.split(' ').any(|doubtful| doubtful.eq_ignore_ascii_case(word))
}

/// Never through a float, so no digit is lost.
fn respell(unsigned: &str) -> Option<String> {
    let between_digits = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_hexdigit())
            && part.ends_with(|c: char| c.is_ascii_hexdigit() || c == 'n')
    };
    if unsigned.contains('_') && !unsigned.split('_').all(between_digits) {
        return None;
    }
    let plain = unsigned.replace('_', "");
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if plain.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
            && !plain.contains('+')
        {
            // A longer run of hex digits is a hash or an address, and stays text.
            return u64::from_str_radix(&plain[2..], radix).ok().map(|number| number.to_string());
        }
    }
    if let Some(big) =
        plain.strip_suffix('n').filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return Some(big.into());
    }
    let (mantissa, exponent) = plain.split_at(plain.find(['e', 'E']).unwrap_or(plain.len()));
    let before = if mantissa.starts_with('.') { "0" } else { "" };
    let after = if mantissa.ends_with('.') { "0" } else { "" };
    (mantissa != ".").then(|| [before, mantissa, after, exponent].concat())
}
