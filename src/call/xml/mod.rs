//! Arguments that are written as XML elements, one for each, turned into JSON text.
//!
//! | Family | Spelling |
//! |---|---|
//! | Qwen, Seed | `<parameter=a>4</parameter>`, perhaps with the value on a line of its own |
//! | MiniMax | `<parameter name="a">4</parameter>` |
//! | DeepSeek | `<｜DSML｜parameter name="a" string="false">4</｜DSML｜parameter>` |
//! | GLM | `<arg_key>a</arg_key><arg_value>4</arg_value>` |
//! | Kimi K3 | `<\|open\|>argument key="a" type="number"<\|sep\|>4<\|close\|>argument<\|sep\|>` |
//!
//! Nothing is escaped, so a closing tag ends a value only if another tag follows it.

mod value;

use super::input::{Input, NeedsMore, Parsed, Progress};
use super::text_call::TextCall;
use crate::json::ToJson;
use crate::parse::marker::{Marker, Role, marker};
use crate::schema::{Schema, Subschemas};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::{tag, take_till, take_while_m_n};
use nom::character::streaming::{char, multispace0};
use nom::combinator::{map_opt, not, opt, peek, recognize, verify};
use nom::multi::many1_count;
use nom::sequence::{delimited, preceded, terminated};
use std::collections::HashSet;
use value::Value;

/// The opening tag of one argument.
#[derive(Clone, Debug, Default)]
pub(super) struct Parameter {
    pub(super) key: String,
    closer: String,
    /// The template puts a line break on each side of the value.
    is_padded: bool,
    is_string: Option<bool>,
    /// A part of the tag was missing.
    is_mended: bool,
}

pub(super) fn parameter(input: &str) -> Parsed<'_, Parameter> {
    let key = || take_till(|c| matches!(c, '<' | '>'));
    let plain = |key: &str, closer: &str| Parameter {
        key: key.into(),
        closer: closer.into(),
        ..Parameter::default()
    };
    let qwen = delimited(tag("<parameter="), key(), char('>'))
        .map(|key| Parameter { is_padded: true, ..plain(key, "</parameter>") });
    let glm_tags = (opt(tag("</arg_key>")), multispace0, opt(tag("<arg_value>")));
    let glm = map_opt((tag("<arg_key>"), key(), glm_tags), |(_, key, (end, _, start))| {
        let is_mended = end.and(start).is_none();
        end.or(start).map(|_| Parameter { is_mended, ..plain(str::trim(key), "</arg_value>") })
    });
    let with_attributes = map_opt(opener(Role::Parameter), |tag| match tag.name() {
        "argument" => Some(Parameter {
            is_string: tag.attribute("type").map(|name| name == "string"),
            ..plain(&unescaped(tag.attribute("key")?), "<|close|>argument<|sep|>")
        }),
        _ => Some(Parameter {
            is_string: tag.attribute("string").and_then(|flag| flag.parse().ok()),
            ..plain(tag.attribute("name")?, &format!("</{}>", tag.inside.split_once(" name=")?.0))
        }),
    });
    alt((qwen, glm, with_attributes)).parse(input)
}

/// Kimi K3 escapes these two in an attribute.
fn unescaped(attribute: &str) -> String {
    attribute.replace("&quot;", "\"").replace("&amp;", "&")
}

fn opener<'a>(role: Role) -> impl Parser<&'a str, Output = Marker<'a>, Error = ()> {
    verify(marker, move |found| found.role == role && !found.closes)
}

pub(super) fn call_end(input: &str) -> Parsed<'_, Marker<'_>> {
    verify(marker, |found| found.role == Role::Call && found.closes).parse(input)
}

/// All the tags that close a call, its section and the turn, with the whitespace after them.
fn call_ends(input: &str) -> Parsed<'_, usize> {
    let end = verify(marker, |found| found.closes && found.role != Role::Parameter);
    preceded(peek(call_end), many1_count((end, multispace0))).parse(input)
}

/// Any number of arguments, up to the call's closing tag.
#[derive(Clone, Debug)]
pub(super) struct XmlArguments {
    tool: Option<Schema>,
    keys: HashSet<String>,
    open: Option<(Parameter, Value)>,
    /// The open value has a call's opening tag, so its other tags may be text too.
    has_example: bool,
    /// A value was ended without its closing tag.
    was_split: bool,
}

impl XmlArguments {
    pub(super) fn new(tool: Option<Schema>) -> Self {
        Self { tool, keys: HashSet::new(), open: None, has_example: false, was_split: false }
    }

    pub(super) fn advance(&mut self, input: Input<'_>, call: &mut TextCall) -> Progress {
        let mut len = 0;
        loop {
            let step = match self.open.is_some() {
                true => self.in_value(input.skip(len), call),
                false => self.between_values(input.skip(len), call),
            };
            match step {
                Ok(Some(step)) => len += step,
                stop => return Progress { len, is_over: stop.is_ok() },
            }
        }
    }

    /// Takes an opening tag, and gives its length. `None` is the end of the arguments.
    fn between_values(
        &mut self,
        input: Input<'_>,
        call: &mut TextCall,
    ) -> Result<Option<usize>, NeedsMore> {
        let space = input.rest.len() - input.rest.trim_ascii_start().len();
        if space > 0 {
            return Ok(Some(space));
        }
        let Some((len, tag)) = input.look(parameter)? else {
            call.is_closed = input.look(call_end)?.is_some();
            match (call.text.is_empty(), call.is_closed) {
                (true, _) => {}
                (false, true) => call.push("}"),
                // Another argument had begun.
                _ if input.look(other_than_closer)?.is_some() => call.text.push(','),
                _ => {}
            }
            return Ok(None);
        };
        call.text.push(if call.text.is_empty() { '{' } else { ',' });
        tag.key.write(&mut call.text);
        call.text.push(':');
        call.is_mended |= tag.is_mended;
        call.is_guess |= !self.keys.insert(tag.key.clone()) && self.was_split;
        let schema = Subschemas::of(self.tool.as_ref()).child(&tag.key);
        let value = Value::new(&schema, tag.is_string, tag.is_padded, call);
        (self.open, self.has_example) = (Some((tag, value)), false);
        Ok(Some(len))
    }

    /// Takes some of a value, or its end, and gives the length.
    fn in_value(
        &mut self,
        input: Input<'_>,
        call: &mut TextCall,
    ) -> Result<Option<usize>, NeedsMore> {
        let plain = input.rest.bytes().position(|byte| byte == b'<').unwrap_or(input.rest.len());
        let end =
            if plain == 0 && input.peek()?.is_some() { self.end_at(input, call)? } else { None };
        let Some((tag, value)) = &mut self.open else { return Ok(None) };
        let is_cut = plain == 0 && tag.closer.starts_with(input.rest) && input.is_last;
        if end.is_none() && !is_cut {
            let len = plain.max(1);
            value.push(&input.rest[..len], call);
            return Ok(Some(len));
        }
        call.is_guess |= self.was_split && value.text().contains(&tag.closer);
        value.end(end.is_some(), call);
        self.open = None;
        // After a cut, nothing is left but the start of the closing tag.
        Ok(end.or(Some(input.rest.len())))
    }

    /// If the open value ends at this `<`, the length of its closing tag, which may be missing.
    fn end_at(
        &mut self,
        input: Input<'_>,
        call: &mut TextCall,
    ) -> Result<Option<usize>, NeedsMore> {
        let Some((open, value)) = &self.open else { return Ok(None) };
        let closer = || tag(open.closer.as_str());
        if let Some((len, _)) = input.look(|text| closer().parse(text))? {
            let mut next = preceded((multispace0, not(closer())), any_markup);
            let after = input.skip(len);
            let is_end = after.look(|text| next.parse(text))?.is_some()
                || after.ends_in(|text| next.parse(text));
            return Ok(is_end.then_some(len));
        }
        let mangled =
            input.look(|text| terminated(|text| mangled(open, text), multispace0).parse(text))?;
        let len = mangled.map_or(0, |(len, _)| len);
        let after = input.skip(len);
        let text = value.text();
        let is_sure = if let Some((_, next)) = after.look(parameter)? {
            let tool = Subschemas::of(self.tool.as_ref());
            let is_in_place = len > 0 || !open.is_padded || text.ends_with('\n');
            let is_member = !tool.is_given() || tool.declares(&next.key);
            if self.has_example || !is_in_place || !is_member || self.keys.contains(&next.key) {
                // The value may still have run over another argument.
                call.is_guess |= !self.has_example || is_member && !self.keys.contains(&next.key);
                return Ok(None);
            }
            tool.is_given()
        } else if self.has_example || after.look(call_end)?.is_none() {
            self.has_example |= input.look(|text| opener(Role::Call).parse(text))?.is_some();
            return Ok(None);
        } else {
            // Only the end of the reply, or another call, shows that these tags are not text.
            match after.look(|text| preceded(call_ends, opener(Role::Call)).parse(text))? {
                Some(_) => false,
                None if input.is_finished
                    && after.ends_in(call_ends)
                    && after.rest.trim_end().ends_with('>') =>
                {
                    true
                }
                None => return Ok(None),
            }
        };
        // `</body>` may be the value's own text, if that has a `<body>`.
        let is_own = mangled.is_some_and(|(_, name)| text.contains(&format!("<{name}")));
        call.is_guess |= !is_sure || is_own || text.contains("```");
        (call.is_mended, self.was_split) = (true, true);
        Ok(Some(len))
    }
}

/// Anything that is not the start of a closing tag.
fn other_than_closer(input: &str) -> Parsed<'_, ()> {
    not(alt((tag("</"), tag("<|")))).parse(input)
}

/// A tag of the template, of any kind.
fn any_markup(input: &str) -> Parsed<'_, ()> {
    alt((parameter.map(drop), marker.map(drop))).parse(input)
}

/// A closing tag that went wrong: `</parameter/>`, `</param>`, `</parameter`, or one with the name
/// of the argument. Gives the name in it.
fn mangled<'a>(open: &Parameter, input: &'a str) -> Parsed<'a, &'a str> {
    let element = open.closer.trim_matches(['<', '/', '>']);
    let name = take_while_m_n(1, 64, |c: char| c.is_alphanumeric() || matches!(c, '_' | '｜'));
    let is_close = |name: &str| {
        name == open.key || name.starts_with(element) || name.len() > 3 && element.starts_with(name)
    };
    let junk = take_while_m_n(0, 64, |c| !matches!(c, '<' | '>' | '\n'));
    let end = recognize((junk, opt(char('>'))));
    delimited((tag("</"), opt(char(' '))), verify(name, is_close), end).parse(input)
}
