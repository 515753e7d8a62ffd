//! Arguments that are written as XML elements, one for each.
//!
//! | Family | Spelling |
//! |---|---|
//! | Qwen, Seed | `<parameter=a>4</parameter>`, perhaps with the value on a line of its own |
//! | MiniMax | `<parameter name="a">4</parameter>` |
//! | DeepSeek | `<｜DSML｜parameter name="a" string="false">4</｜DSML｜parameter>` |
//! | GLM | `<arg_key>a</arg_key><arg_value>4</arg_value>` |
//!
//! Nothing is escaped, and strings have no quotes. So only the tool's schema can tell `4` from
//! `"4"`, except for DeepSeek, which says.

use super::arguments::{Arguments, Parsed};
use super::prefix::JsonPrefix;
use crate::complete::Status;
use crate::json::{ToJson, push_escaped};
use crate::options::Options;
use crate::parse::RepairKind;
use crate::parse::marker::{Marker, Role, marker};
use crate::schema::{Schema, Subschemas};
use nom::branch::alt;
use nom::bytes::streaming::{tag, take_till};
use nom::character::streaming::{char, multispace0};
use nom::combinator::{map_opt, verify};
use nom::sequence::delimited;
use nom::{Err, Parser};

/// The opening tag of one argument.
struct Parameter<'a> {
    key: &'a str,
    /// The name of the element that holds the value.
    element: &'a str,
    /// The template puts a line break on each side of the value.
    is_padded: bool,
    is_string: Option<bool>,
}

fn parameter(input: &str) -> Parsed<'_, Parameter<'_>> {
    let key = || take_till(|c| matches!(c, '<' | '>'));
    let plain =
        |element, is_padded| move |key| Parameter { key, element, is_padded, is_string: None };
    let qwen = delimited(tag("<parameter="), key(), char('>')).map(plain("parameter", true));
    let glm_value = (tag("</arg_key>"), multispace0, tag("<arg_value>"));
    let glm =
        delimited(tag("<arg_key>"), key().map(str::trim), glm_value).map(plain("arg_value", false));
    let with_attributes = map_opt(marker, |tag: Marker<'_>| {
        let (element, _) =
            tag.inside.split_once(" name=").filter(|_| tag.role == Role::Parameter)?;
        let is_string = tag.attribute("string").and_then(|flag| flag.parse().ok());
        Some(Parameter { key: tag.attribute("name")?, element, is_padded: false, is_string })
    });
    alt((qwen, glm, with_attributes)).parse(input)
}

fn call_end(input: &str) -> Parsed<'_, Marker<'_>> {
    verify(marker, |found| found.role == Role::Call && found.closes).parse(input)
}

/// Any number of arguments, up to the call's closing tag.
pub(super) fn xml_parameters<'a>(input: &'a str, tool: Option<&Schema>) -> Parsed<'a, Arguments> {
    let (mut rest, mut found) = (input, Arguments::default());
    let schema = Subschemas::of(tool);
    let is_cut = loop {
        let (after, start) = match parameter(rest) {
            Ok(found) => found,
            Err(error) => break error.is_incomplete(),
        };
        found.text.push(if found.text.is_empty() { '{' } else { ',' });
        start.key.write(&mut found.text);
        found.text.push(':');
        let (value, after) = start.value(after);
        found.push_value(value, after.is_some(), &start, &schema.child(start.key));
        let Some(after) = after else { return Ok(("", found)) };
        rest = after;
    };
    found.is_closed = call_end(rest).is_ok();
    match (found.text.is_empty(), found.is_closed) {
        (true, true) => {}
        (true, false) if is_cut => return Err(Err::Incomplete(nom::Needed::Unknown)),
        (true, false) => return Err(Err::Error(())),
        (false, true) => found.text.push('}'),
        // Another argument had begun.
        (false, false) if rest.len() > 1 && !rest.starts_with("</") => found.text.push(','),
        (false, false) => {}
    }
    Ok((rest, found))
}

impl Parameter<'_> {
    /// The value at the start of `text`, and the text after its closing tag unless it was cut. A
    /// closing tag that more of the value follows is part of it.
    fn value<'t>(&self, text: &'t str) -> (&'t str, Option<&'t str>) {
        let closer = ["</", self.element, ">"].concat();
        let after = |at: usize| text[at + closer.len()..].trim_start();
        let ends_value = |at: &usize| {
            let next = alt((parameter.map(drop), marker.map(drop))).parse(after(*at));
            !matches!(next, Err(Err::Error(()))) && !after(*at).starts_with(&closer)
        };
        let end = text.match_indices(&closer).map(|(at, _)| at).find(ends_value);
        let cut_closer = || text.rfind('<').filter(|at| closer.starts_with(&text[*at..]));
        let mut value = &text[..end.or_else(cut_closer).unwrap_or(text.len())];
        if self.is_padded {
            value = value.strip_prefix('\n').unwrap_or(value);
            value = value.strip_suffix('\n').unwrap_or(value);
        }
        (value, end.map(after))
    }
}

impl Arguments {
    fn push_value(&mut self, value: &str, is_whole: bool, tag: &Parameter, schema: &Subschemas) {
        // The space shows that a number is whole.
        let json = [value.trim(), if is_whole { " " } else { "" }].concat();
        let parsed = JsonPrefix::read(&json);
        let is_json = parsed.len == json.len() && (parsed.root().is_whole || !is_whole);
        let (fits_json, fits_string) = match tag.is_string {
            Some(is_string) => (!is_string, is_string),
            None => fits(&json, schema),
        };
        let takes_json = is_json && (fits_json || !fits_string);
        let is_ambiguous = is_json && fits_json == fits_string;
        // A value that runs over the next argument's tag may have lost its own closing tag.
        let has_tag = |(at, _)| parameter(&value[at..]).is_ok();
        self.is_guess |= is_whole && is_ambiguous || value.match_indices('<').any(has_tag);
        if is_ambiguous && !is_whole {
            // With its type unknown, even its start is.
        } else if takes_json {
            self.text.push_str(&json);
        } else if !is_whole {
            self.text.push('"');
            push_escaped(&mut self.text, value);
        } else if let Some(json) =
            python_literal(value).filter(|_| !fits_string && schema.has("type"))
        {
            self.text.push_str(&json);
        } else {
            value.write(&mut self.text);
        }
    }
}

/// Whether the schema takes a value of the type that `json` starts as, and whether it takes a string.
fn fits(json: &str, schema: &Subschemas<'_>) -> (bool, bool) {
    let types: &[&str] = match json.bytes().next() {
        Some(b'{') => &["object"],
        Some(b'[') => &["array"],
        Some(b't' | b'f') => &["boolean"],
        Some(b'n') => &["null"],
        Some(b'"') => &[],
        Some(_) => &["number", "integer"],
        None => &["object", "array", "boolean", "null", "number", "integer"],
    };
    let lists = |strings: bool| schema.choices().any(|choice| choice.is_string() == strings);
    (
        types.iter().any(|name| schema.has_type(name)) || lists(false),
        schema.has_type("string") || lists(true),
    )
}

/// `True`, `None` or `['a']` as JSON. Some templates print values as Python does.
fn python_literal(value: &str) -> Option<String> {
    let recovery = Options::new().ended(true).repair(value).ok()?;
    let is_python = |kind| matches!(kind, RepairKind::ForeignLiteral | RepairKind::SingleQuotes);
    let is_literal = recovery.repairs().iter().all(|repair| is_python(repair.kind));
    (is_literal && recovery.status() == Status::Repaired && !recovery.truncated())
        .then(|| recovery.json().into())
}
