//! The syntaxes in which chat templates write a call's arguments, each turned into JSON text.
//!
//! The parsers take the text after the tool's name. Text that is cut gives cut JSON, so that the
//! usual recovery decides what is known.

use super::prefix::JsonPrefix;
use super::xml::xml_parameters;
use crate::parse::marker::{GEMMA_QUOTE, Role, STARTS, marker};
use crate::schema::Schema;
use nom::branch::alt;
use nom::character::streaming::{anychar, char};
use nom::combinator::{not, peek};
use nom::multi::many0_count;
use nom::sequence::preceded;
use nom::{IResult, Parser};

/// Running out of text is `Incomplete`, which here means that the reply was cut.
pub(super) type Parsed<'a, T> = IResult<&'a str, T, ()>;

#[derive(Debug, Default)]
pub(crate) struct Arguments {
    /// JSON, which may be cut or need mending.
    pub(crate) text: String,
    /// The call's end was seen, so an empty `text` means that there are no arguments.
    pub(crate) is_closed: bool,
    /// They were in another syntax, whose types had to be guessed.
    pub(crate) is_guess: bool,
}

/// Arguments in any of the syntaxes.
pub(super) fn arguments<'a>(input: &'a str, tool: Option<&Schema>) -> Parsed<'a, Arguments> {
    alt((json_object, keyword_arguments, |input| xml_parameters(input, tool))).parse(input)
}

/// `{"a": 4}`
fn json_object(input: &str) -> Parsed<'_, Arguments> {
    peek(char('{')).parse(input)?;
    let (text, rest) = input.split_at(json_len(input, &JsonPrefix::read(input)));
    Ok((rest, Arguments { text: text.trim_end().into(), ..Arguments::default() }))
}

/// How far the JSON at the start of `text` goes. Damaged JSON goes on to the next call's marker or
/// the end of its own.
pub(super) fn json_len(text: &str, valid: &JsonPrefix<'_>) -> usize {
    if !valid.is_damaged {
        return valid.len;
    }
    let mut rest = &text[valid.len..];
    while let Some(at) = rest.find(STARTS) {
        rest = &rest[at..];
        if let Some(string) = rest.strip_prefix(GEMMA_QUOTE) {
            rest = string.split_once(GEMMA_QUOTE).map_or("", |(_, after)| after);
        } else if marker(rest).is_ok_and(|(_, end)| matches!(end.role, Role::Call | Role::Turn)) {
            return text.len() - rest.len();
        } else {
            rest = rest.strip_prefix(STARTS).unwrap_or_default();
        }
    }
    text.len()
}

/// Python's `(a=4, b='x')`. Only the parentheses become braces: the mender reads the rest.
pub(super) fn keyword_arguments(input: &str) -> Parsed<'_, Arguments> {
    let (inside, _) = char('(').parse(input)?;
    let end = closing_parenthesis(inside).ok().map(|(rest, ())| rest);
    let members = &inside[..inside.len() - end.map_or(0, |rest| rest.len() + 1)];
    let text = match members.trim() {
        "" => String::new(),
        _ => ["{", members, end.map_or("", |_| "}")].concat(),
    };
    Ok((end.unwrap_or_default(), Arguments { text, is_closed: end.is_some(), is_guess: false }))
}

/// Python code, up to and including the `)` that it has no `(` for.
fn closing_parenthesis(mut input: &str) -> Parsed<'_, ()> {
    let mut depth = 1_usize;
    while depth > 0 {
        let next;
        (input, next) = alt((python_string, anychar)).parse(input)?;
        depth = depth + usize::from(next == '(') - usize::from(next == ')');
    }
    Ok((input, ()))
}

/// `'it\'s'` or `"x"`. Gives the quote.
fn python_string(input: &str) -> Parsed<'_, char> {
    let (input, quote) = alt((char('\''), char('"'))).parse(input)?;
    let character = alt((preceded(char('\\'), anychar), preceded(not(char(quote)), anychar)));
    preceded(many0_count(character), char(quote)).parse(input)
}
