//! One call that a model wrote as text: its name, its id and its arguments.

use super::arguments::{Arguments, Parsed, arguments, keyword_arguments};
use crate::json::{Json, Tape};
use crate::options::Options;
use crate::parse::marker::{Role, marker};
use crate::schema::{ARGUMENT_KEYS, EnvelopeKey, Schema, WRAPPER_KEYS};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::{tag, take_while1};
use nom::character::streaming::{char, digit1, multispace0};
use nom::combinator::{consumed, opt, peek, recognize, verify};
use nom::multi::many0_count;
use nom::sequence::{preceded, terminated};

/// One that was cut inside its name has nothing in it.
#[derive(Debug, Default)]
pub(crate) struct TextCall {
    pub(crate) id: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) arguments: Arguments,
    /// A marker said that it is a call. Otherwise it only looks like one.
    pub(crate) is_marked: bool,
}

/// A tool's name, or a call's id.
pub(super) fn identifier(input: &str) -> Parsed<'_, &str> {
    take_while1(|c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.')).parse(input)
}

/// The name that starts a call, and the id if there is one.
pub(super) fn name_and_id(input: &str) -> Parsed<'_, (&str, Option<&str>)> {
    // `functions.add:0`, all of which is the id.
    let kimi = consumed(terminated(identifier, (char(':'), digit1)))
        .map(|(id, name)| (without_namespace(name), Some(id)));
    // Gemma's `call:add`, and DeepSeek V3's `function<｜tool▁sep｜>add`.
    let prefix = alt((tag("call:"), terminated(tag("function"), (separator, peek(identifier)))));
    let mistral_id = opt(preceded(tag("[CALL_ID]"), identifier));
    alt((kimi, (preceded(opt(prefix), identifier), mistral_id))).parse(input)
}

/// gpt-oss and Kimi put the client's tools in a namespace.
pub(super) fn without_namespace(name: &str) -> &str {
    name.strip_prefix("functions.").unwrap_or(name)
}

/// What may stand between a name and its arguments: `[ARGS]`, a special token, or a code fence.
fn separator(input: &str) -> Parsed<'_, &str> {
    let token = recognize(verify(marker, |found| found.role == Role::Wrapper && !found.closes));
    alt((tag(">"), recognize((tag("```"), opt(tag("json")))), token)).parse(input)
}

/// The arguments after a call's name.
pub(super) fn arguments_after_name<'a>(
    input: &'a str,
    tool: Option<&Schema>,
) -> Parsed<'a, Arguments> {
    let separators = (multispace0, many0_count((separator, multispace0)));
    preceded(separators, |input| arguments(input, tool)).parse(input)
}

fn first_of<'a>(object: Json<'a>, keys: &[&str]) -> Json<'a> {
    keys.iter().map(|key| object.get(key)).find(|value| value.exists()).unwrap_or_default()
}

pub(super) fn arguments_in(envelope: Json<'_>) -> Json<'_> {
    first_of(envelope, &ARGUMENT_KEYS)
}

impl TextCall {
    pub(super) fn named(name: &str, arguments: Arguments) -> Self {
        Self { name: Some(name.into()), arguments, ..Self::default() }
    }

    pub(super) fn of_envelope(outer: Json<'_>) -> Self {
        let json = Some(first_of(outer, &WRAPPER_KEYS)).filter(|inner| inner.is_container());
        let json = json.unwrap_or(outer);
        let value = arguments_in(json);
        // Arguments under another key, or beside the name, must not be taken for none.
        let is_plain = json
            .members()
            .all(|(key, _)| EnvelopeKey::of(&key).is_some_and(|role| role != EnvelopeKey::Wrapper));
        let is_closed = json.is_whole && (value.exists() || is_plain);
        Self {
            id: outer.get("id").word().map(String::from),
            name: json.get("name").word().map(String::from),
            arguments: Arguments { text: value.to_text().into(), is_closed, is_guess: false },
            is_marked: false,
        }
    }

    /// The call in an envelope that is `valid` only at its start. The arguments stay as they were
    /// written, so that their own report lists what is mended in them.
    pub(super) fn of_damaged_envelope(body: &str, valid: Json<'_>) -> Self {
        let mut call = Self::of_envelope(valid);
        let repair = |text: &str| Options::new().repair(text).ok();
        let mended = || Self::of_envelope(Tape::new(repair(body)?.json()).root()).name;
        call.name = call.name.or_else(mended);
        let keys = ARGUMENT_KEYS.iter().flat_map(|key| body.match_indices(key));
        let values = keys.filter_map(|(at, key)| {
            body[at + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix([':', '='])
        });
        let first = values.max_by_key(|text| text.len()).map(str::trim);
        if let Some(text) = first.filter(|_| !arguments_in(valid).is_whole) {
            // The last brace is the envelope's, if the arguments end without it.
            let is_whole = |inner: &&str| repair(inner).is_some_and(|one| !one.truncated());
            call.arguments.text = text.strip_suffix('}').filter(is_whole).unwrap_or(text).into();
        }
        call
    }

    /// The attempt in Gemini's message about a malformed call: `print(default_api.add(a=4))`.
    pub(crate) fn in_gemini_message(message: &str) -> Option<Self> {
        let before = terminated(tag("Malformed function call:"), multispace0);
        let name = preceded((before, opt(tag("print(")), opt(tag("default_api."))), identifier);
        let (_, (name, arguments)) = (name, keyword_arguments).parse(message).ok()?;
        Some(Self::named(name, Arguments { is_guess: true, ..arguments }))
    }
}
