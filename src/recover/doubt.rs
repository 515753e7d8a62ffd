//! Signs that a string which is in the conversation is no value there, but a stray run of words.
//!
//! Each can only send a call to review. The word lists are English, and are silent in any other
//! language.

use super::evidence::{Evidence, is_filler, split};
use crate::check::words;

const QUOTES: [char; 7] = ['\'', '"', '`', '\u{2018}', '\u{2019}', '\u{201c}', '\u{201d}'];
/// No phrase ends in one of these.
const LEADING: [&str; 17] = [
    "a", "an", "the", "of", "in", "at", "to", "for", "from", "by", "with", "and", "or", "is", "my",
    "your", "please",
];

/// What speaks against `value`. `names` are the tool's and the field's.
pub(super) fn of_text(value: &str, names: &[&str], evidence: &Evidence) -> Option<&'static str> {
    let is_quoted =
        |(before, after): (&str, &str)| before.ends_with(QUOTES) && after.starts_with(QUOTES);
    if evidence.around(value).any(is_quoted) {
        return None;
    }
    if value.split(' ').all(is_common) {
        Some("the value has only words that any sentence may have")
    } else if only_names(value, names) {
        Some("the value only repeats the name of the tool or of the field")
    } else if is_fragment(value) {
        Some("the value starts or stops in the middle of a phrase")
    } else if is_unbalanced(value) || evidence.around(value).all(starts_quotation) {
        Some("the value starts or stops in the middle of a quotation")
    } else {
        None
    }
}

/// A sentence's first word has a capital, but `US` and `IT` are names.
fn is_common(word: &str) -> bool {
    let is_name = word.len() == 1 || word.chars().skip(1).any(char::is_uppercase);
    is_filler(word) || !is_name && is_filler(&word.to_lowercase())
}

fn only_names(value: &str, names: &[&str]) -> bool {
    let names: Vec<_> = names.iter().flat_map(|name| words(name)).collect();
    let is_name = |word: &str| names.iter().any(|name| name == word);
    split(value).any(is_name) && value.split(' ').all(|word| is_filler(word) || is_name(word))
}

fn is_fragment(value: &str) -> bool {
    value.rsplit_once(' ').is_some_and(|(_, last)| LEADING.contains(&last))
        || value.split_once(' ').is_some_and(|(first, _)| matches!(first, "of" | "and" | "or"))
}

/// Whether it opens a quotation that it does not close, or the other way round.
fn is_unbalanced(value: &str) -> bool {
    let marks = value.match_indices(QUOTES).filter(|(at, mark)| {
        let (before, after) = (&value[..*at], &value[at + mark.len()..]);
        // Neither an apostrophe, nor feet or inches.
        !(before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)
            || before.ends_with(|c: char| c.is_ascii_digit()))
    });
    marks.count() == 1
}

fn starts_quotation((before, after): (&str, &str)) -> bool {
    before
        .strip_suffix(QUOTES)
        .is_some_and(|before| !before.ends_with(|c: char| !c.is_whitespace()))
        && after.strip_prefix(' ').is_some_and(|after| after.starts_with(char::is_alphanumeric))
}
