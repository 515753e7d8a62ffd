//! Tool calls in a reply's text, as chat templates write them.

use super::arguments::{Arguments, Parsed, arguments, json_len, keyword_arguments};
use super::prefix::JsonPrefix;
use crate::json::{Json, Tape};
use crate::options::Options;
use crate::parse::marker::{Marker, Role, marker};
use crate::schema::{ARGUMENT_KEYS, EnvelopeKey, Schema, WRAPPER_KEYS};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::{tag, take_while1};
use nom::character::streaming::{char, multispace0};
use nom::combinator::opt;
use nom::sequence::{preceded, terminated};

/// A call that was written as text. One that was cut inside its name has nothing in it.
#[derive(Debug, Default)]
pub(crate) struct TextCall {
    pub(crate) id: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) arguments: Arguments,
}

/// The calls in `text`. Markers inside JSON strings and reasoning do not count. A call with no
/// marker counts if it names one of `tools`.
pub(crate) fn calls_in_text(mut text: &str, tools: Option<&Schema>) -> Vec<TextCall> {
    let mut finder = CallFinder { tools, calls: Vec::new() };
    while let Some(at) = text.find(['<', '[', '{']) {
        text = finder.step(&text[at..]);
    }
    finder.calls
}

/// Each method adds the calls at the start of its text, and gives the text after them.
struct CallFinder<'s> {
    tools: Option<&'s Schema>,
    calls: Vec<TextCall>,
}

impl CallFinder<'_> {
    fn step<'t>(&mut self, text: &'t str) -> &'t str {
        // Llama may leave out this tag's `>`, so it is not always a marker.
        if let Some(rest) = text.strip_prefix("<function=") {
            return self.named(rest, true);
        }
        let Ok((rest, Marker { role, closes, .. })) = marker(text) else {
            return self.python_list(text).unwrap_or_else(|| self.unmarked(text));
        };
        match (role, closes) {
            (Role::Reasoning, false) => return after_reasoning(rest),
            // The opening tag was in the prompt, so everything so far was reasoning.
            (Role::Reasoning, true) => self.calls.clear(),
            (Role::Call, false) => return self.marked(rest),
            _ => {}
        }
        rest
    }

    /// What follows a marker such as `<tool_call>`.
    fn marked<'t>(&mut self, text: &'t str) -> &'t str {
        let text = text.trim_start();
        let text = text.strip_prefix("```json").unwrap_or(text).trim_start();
        if text.starts_with(['{', '[']) { self.envelopes(text) } else { self.named(text, false) }
    }

    /// A name and then arguments: `add[ARGS]{"a":4}`. Unless it is sure to be a call, a name that
    /// no arguments follow is prose that only mentions the marker.
    fn named<'t>(&mut self, text: &'t str, is_sure: bool) -> &'t str {
        let mut call = TextCall::default();
        let read = self.read_named(text, &mut call);
        let rest = match read {
            Ok((rest, ())) => rest,
            Err(nom::Err::Incomplete(_)) => "",
            Err(_) if is_sure && call.name.is_some() => text,
            Err(_) => return text,
        };
        self.calls.push(call);
        rest
    }

    /// Fills `call` in part by part, so that a cut keeps the parts before it.
    fn read_named<'t>(&self, input: &'t str, call: &mut TextCall) -> Parsed<'t, ()> {
        let (input, name) = identifier(input)?;
        call.name = Some(name.into());
        let (input, id) = opt(preceded(tag("[CALL_ID]"), identifier)).parse(input)?;
        call.id = id.map(String::from);
        let (input, _) = (opt(alt((tag(">"), tag("[ARGS]")))), multispace0).parse(input)?;
        let tool = self.tools.and_then(|tools| tools.arguments_of(Some(name)));
        let rest;
        (rest, call.arguments) = arguments(input, tool.as_ref())?;
        Ok((rest, ()))
    }

    /// `{"name": …, "arguments": …}`, or a list of them.
    fn envelopes<'t>(&mut self, text: &'t str) -> &'t str {
        let prefix = JsonPrefix::read(text);
        let (json, len) = (prefix.root(), json_len(text, &prefix));
        let last = json.items().last().unwrap_or(json);
        self.calls.extend(json.items().filter(|item| item.is_whole).map(TextCall::of_envelope));
        if prefix.is_damaged && !last.is_whole {
            let body = text[last.span_in(text).start..len].trim_end();
            let body = if json.is_array() { body.trim_end_matches(']') } else { body };
            self.calls.push(TextCall::of_damaged_envelope(body, last));
        } else if json.is_object() || !last.is_whole {
            self.calls.push(TextCall::of_envelope(last));
        }
        // Llama puts a semicolon between calls, and others nothing at all.
        let mut rest = &text[len..];
        loop {
            let next = rest.trim_start_matches([';', ',', ' ', '\n', '\r']);
            let prefix = JsonPrefix::read(if next.starts_with('{') { next } else { "" });
            if prefix.is_damaged || !prefix.root().get("name").exists() {
                return rest;
            }
            self.calls.push(TextCall::of_envelope(prefix.root()));
            rest = &next[prefix.len..];
        }
    }

    /// JSON with no marker before it. It is a call only if it has arguments and a known name.
    fn unmarked<'t>(&mut self, text: &'t str) -> &'t str {
        let prefix = JsonPrefix::read(text);
        let json = prefix.root();
        for envelope in std::iter::once(json).chain(json.items()) {
            let is_known = envelope.get("name").word().is_some_and(|name| self.knows(&name));
            if is_known && !prefix.is_damaged && arguments_in(envelope).exists() {
                self.calls.push(TextCall::of_envelope(envelope));
            }
        }
        // The bracket of a marker may look like one more array.
        &text[json.text.strip_suffix('[').unwrap_or(json.text).len().max(1)..]
    }

    /// Llama's `[add(a=4), now()]`, if the first is a known tool.
    fn python_list<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let name_after =
            |separator| preceded((multispace0, char(separator), multispace0), identifier);
        name_after('[').parse(text).ok().filter(|(_, name)| self.knows(name))?;
        let (mut rest, mut separator) = (text, '[');
        while let Ok((after, (name, arguments))) =
            (name_after(separator), keyword_arguments).parse(rest)
        {
            self.calls.push(TextCall { id: None, name: Some(name.into()), arguments });
            (rest, separator) = (after, ',');
        }
        (separator == ',').then_some(rest)
    }

    fn knows(&self, name: &str) -> bool {
        self.tools.is_some_and(|all| all.tools().iter().any(|tool| tool.name() == Some(name)))
    }
}

/// The text after the marker that ends the reasoning. Reasoning that never ends leaves nothing.
fn after_reasoning(text: &str) -> &str {
    let mut markers = text.match_indices(['<', '[']).filter_map(|(at, _)| marker(&text[at..]).ok());
    markers.find(|(_, end)| end.role == Role::Reasoning && end.closes).map_or("", |(rest, _)| rest)
}

/// A tool's name, or a call's id.
fn identifier(input: &str) -> Parsed<'_, &str> {
    take_while1(|c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.')).parse(input)
}

fn first_of<'a>(object: Json<'a>, keys: &[&str]) -> Json<'a> {
    keys.iter().map(|key| object.get(key)).find(|value| value.exists()).unwrap_or_default()
}

fn arguments_in(envelope: Json<'_>) -> Json<'_> {
    first_of(envelope, &ARGUMENT_KEYS)
}

impl TextCall {
    fn of_envelope(outer: Json<'_>) -> Self {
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
        }
    }

    /// The call in an envelope that is `valid` only at its start. The arguments stay as they were
    /// written, so that their own report lists what is mended in them.
    fn of_damaged_envelope(body: &str, valid: Json<'_>) -> Self {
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
        let arguments = Arguments { is_guess: true, ..arguments };
        Some(Self { id: None, name: Some(name.into()), arguments })
    }

    /// The attempt in Ollama's error about a call that it could not parse.
    pub(crate) fn in_ollama_error(message: &str) -> Option<Self> {
        let (_, raw) = message.split_once("error parsing tool call: raw='")?;
        let raw = raw.rsplit_once("', err=").map_or(raw, |(raw, _)| raw);
        let prefix = JsonPrefix::read(raw);
        let json = prefix.root();
        Some(match json.get("name").exists() && arguments_in(json).exists() {
            true if prefix.is_damaged => Self::of_damaged_envelope(raw, json),
            true => Self::of_envelope(json),
            false => {
                let arguments = Arguments { text: raw.into(), ..Arguments::default() };
                Self { arguments, ..Self::default() }
            }
        })
    }
}
