//! The syntaxes in which chat templates write a call's arguments, each turned into JSON text.
//!
//! The parsers take the text after the tool's name. Text that is cut gives cut JSON, so that the
//! usual recovery decides what is known.

use super::prefix::JsonPrefix;
use crate::json::{ToJson, push_escaped};
use crate::parse::marker::{Role, marker};
use crate::schema::{Schema, Subschemas};
use nom::branch::alt;
use nom::bytes::streaming::{tag, take_till};
use nom::character::streaming::{anychar, char};
use nom::combinator::{not, peek, verify};
use nom::multi::many0_count;
use nom::sequence::{delimited, preceded};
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
    let ends_json = |at: &usize| {
        marker(&text[*at..]).is_ok_and(|(_, found)| matches!(found.role, Role::Call | Role::Turn))
    };
    let starts = text[valid.len..].match_indices(['<', '[']);
    starts.map(|(at, _)| valid.len + at).find(ends_json).unwrap_or(text.len())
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

/// Qwen's `<parameter=a>4</parameter>`, any number of times, and the call's closing tag.
fn xml_parameters<'a>(input: &'a str, tool: Option<&Schema>) -> Parsed<'a, Arguments> {
    let (mut rest, mut found) = (input, Arguments::default());
    while let Ok((after, key)) = parameter_start(rest) {
        found.text.push(if found.text.is_empty() { '{' } else { ',' });
        key.write(&mut found.text);
        found.text.push(':');
        let after = after.strip_prefix('\n').unwrap_or(after);
        let Some((value, after)) = after.split_once("</parameter>") else {
            found.text.push('"');
            push_escaped(&mut found.text, after.strip_suffix('\n').unwrap_or(after));
            return Ok(("", found));
        };
        let value = value.strip_suffix('\n').unwrap_or(value);
        found.push_value(value, &Subschemas::of(tool).child(key));
        rest = after.trim_start();
    }
    let closer = verify(marker, |found| found.role == Role::Call && found.closes).parse(rest);
    found.is_closed = closer.is_ok();
    match closer {
        Err(error) if found.text.is_empty() => return Err(error),
        Ok(_) if !found.text.is_empty() => found.text.push('}'),
        // Another parameter had begun.
        Err(_) if rest.starts_with("<p") => found.text.push(','),
        _ => {}
    }
    Ok((rest, found))
}

/// `<parameter=a>`. Gives the key.
fn parameter_start(input: &str) -> Parsed<'_, &str> {
    delimited(tag("<parameter="), take_till(|c| matches!(c, '<' | '>')), char('>')).parse(input)
}

impl Arguments {
    /// Adds a value that was written in XML. Strings have no quotes there, so only the `schema` can
    /// tell `4` from `"4"`.
    fn push_value(&mut self, value: &str, schema: &Subschemas<'_>) {
        // The space shows that a number is whole.
        let json = [value.trim(), " "].concat();
        let parsed = JsonPrefix::read(&json);
        let is_json = parsed.root().is_whole && parsed.root().text == value.trim();
        let types: &[&str] = match json.as_bytes()[0] {
            b'{' => &["object"],
            b'[' => &["array"],
            b't' | b'f' => &["boolean"],
            b'n' => &["null"],
            b'"' => &[],
            _ => &["number", "integer"],
        };
        let (fits_json, fits_string) =
            (types.iter().any(|name| schema.has_type(name)), schema.has_type("string"));
        self.is_guess |= is_json && fits_json == fits_string;
        match is_json && (fits_json || !fits_string) {
            true => self.text.push_str(&json),
            false => value.write(&mut self.text),
        }
    }
}
