//! What stands between a call's opening marker and its arguments, in each family's spelling.

use super::input::Parsed;
use crate::parse::marker::{Role, marker};
use crate::schema::EnvelopeKey;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::{tag, take_till, take_while1};
use nom::character::streaming::{char, digit1, multispace0, one_of, space0, space1};
use nom::combinator::{consumed, opt, peek, recognize, value, verify};
use nom::multi::{fold_many0, many0_count};
use nom::sequence::{preceded, terminated};

/// A tool's name, and the call's id if there is one.
pub(super) type NameAndId<'a> = (&'a str, Option<&'a str>);

/// A tool's name, or a call's id.
pub(super) fn identifier(input: &str) -> Parsed<'_, &str> {
    take_while1(|c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.')).parse(input)
}

/// The name that starts a call.
pub(super) fn name_and_id(input: &str) -> Parsed<'_, NameAndId<'_>> {
    // `functions.add:0`, all of which is the id.
    let kimi = consumed(terminated(identifier, (char(':'), digit1)))
        .map(|(id, name)| (without_namespace(name), Some(id)));
    // Gemma's `call:add`, and DeepSeek V3's `function<｜tool▁sep｜>add`.
    let prefix = alt((tag("call:"), terminated(tag("function"), (token, peek(identifier)))));
    let mistral_id = opt(preceded(tag("[CALL_ID]"), identifier));
    alt((kimi, (preceded(opt(prefix), identifier), mistral_id))).parse(input)
}

/// gpt-oss and Kimi put the client's tools in a namespace.
pub(super) fn without_namespace(name: &str) -> &str {
    name.strip_prefix("functions.").unwrap_or(name)
}

/// `[ARGS]`, or a special token that says the same.
pub(super) fn token(input: &str) -> Parsed<'_, &str> {
    recognize(verify(marker, |found| found.role == Role::Wrapper && !found.closes)).parse(input)
}

pub(super) fn fence(input: &str) -> Parsed<'_, &str> {
    recognize((tag("```"), opt(tag("json")))).parse(input)
}

/// All that may stand between a name and its arguments.
pub(super) fn separators(input: &str) -> Parsed<'_, &str> {
    let separator = alt((tag(">"), fence, token));
    recognize((multispace0, many0_count((separator, multispace0)))).parse(input)
}

/// A string without escapes. Models that write Python use single quotes.
fn quoted(input: &str) -> Parsed<'_, &str> {
    let (input, quote) = preceded(multispace0, one_of("\"'")).parse(input)?;
    terminated(take_till(|c| c == quote || c == '\\' || c < ' '), char(quote)).parse(input)
}

fn punctuation<'a>(mark: char) -> impl Parser<&'a str, Output = char, Error = ()> {
    preceded(multispace0, char(mark))
}

fn key<'a>(role: EnvelopeKey) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    terminated(
        verify(quoted, move |key: &str| EnvelopeKey::of(key) == Some(role)),
        punctuation(':'),
    )
}

/// Any members such as `"type": "function",`. Gives the id among them.
fn metadata(input: &str) -> Parsed<'_, Option<&str>> {
    let member = terminated((key(EnvelopeKey::Metadata), quoted), punctuation(','));
    fold_many0(member, || None, |id, (key, text)| if key == "id" { Some(text) } else { id })
        .parse(input)
}

/// `{"name": "add"`, which starts an envelope in its usual order.
pub(super) fn envelope_name(input: &str) -> Parsed<'_, NameAndId<'_>> {
    let name = preceded(key(EnvelopeKey::Name), verify(quoted, |name: &str| !name.is_empty()));
    preceded(char('{'), (metadata, name)).map(|(id, name)| (name, id)).parse(input)
}

/// `, "arguments": `, if an object follows. Gives any id before it.
pub(super) fn envelope_arguments(input: &str) -> Parsed<'_, Option<&str>> {
    let arguments = (key(EnvelopeKey::Arguments), multispace0, peek(char('{')));
    preceded(punctuation(','), terminated(metadata, arguments)).parse(input)
}

/// The first key of an object, or of a list's first object, if an envelope may have it.
pub(super) fn envelope_key(input: &str) -> Parsed<'_, &str> {
    let key = verify(quoted, |key: &str| EnvelopeKey::of(key).is_some());
    preceded((opt(char('[')), punctuation('{')), key).parse(input)
}

/// `[add` or `, add`, where `(` follows, in Llama's `[add(a=4), now()]`.
pub(super) fn python_name(mark: char, input: &str) -> Parsed<'_, &str> {
    preceded((punctuation(mark), multispace0), terminated(identifier, peek(char('(')))).parse(input)
}

/// The header of a gpt-oss message, after a server has removed the special tokens.
#[derive(Clone, Copy)]
pub(super) enum BareHeader<'a> {
    Analysis,
    Answer,
    /// A call to this tool, and whether it came from the channel for reasoning.
    Call(&'a str, bool),
}

/// `assistantfinal`, or `assistantcommentary to=functions.add json`. A reply starts inside a
/// header, so its first one has no `assistant`.
pub(super) fn bare_header(is_first: bool, input: &str) -> Parsed<'_, BareHeader<'_>> {
    let (input, role) = opt(tag("assistant")).parse(input)?;
    if role.is_none() && !is_first {
        return Err(nom::Err::Error(()));
    }
    let channel = || alt((tag("analysis"), tag("commentary")));
    let call = (opt(channel()), space0, tag("to="), bare_recipient)
        .map(|(channel, _, _, name)| BareHeader::Call(name, channel == Some("analysis")));
    let message = alt((
        value(BareHeader::Analysis, tag("analysis")),
        value(BareHeader::Answer, alt((tag("final"), tag("commentary")))),
    ));
    alt((call, verify(message, |_| role.is_some()))).parse(input)
}

/// `functions.add json`, up to the arguments. The channel may follow the name, with no space.
pub(super) fn bare_recipient(input: &str) -> Parsed<'_, &str> {
    let words = many0_count((space1, alt((tag("commentary"), tag("json"), tag("code")))));
    let name = terminated(identifier, (words, multispace0, peek(char('{'))));
    let (rest, name) = preceded(tag("functions."), name).parse(input)?;
    let glued = ["commentaryjson", "commentary"].iter().find_map(|word| name.strip_suffix(word));
    Ok((rest, glued.filter(|name| name.ends_with(char::is_alphanumeric)).unwrap_or(name)))
}
