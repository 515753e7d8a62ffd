//! Finds a chat template's markup inside arguments that are valid JSON.
//!
//! A server that misreads the model's tags leaves them in a key or a string, as in
//! `"body": "Hi.</body>\n<parameter name=\"draft\">true"`, and the argument that they held is lost.
//! Files talk about such tags too, so markup counts only where it fits this tool's own members.

use super::xml::parameter;
use crate::json::Json;
use crate::parse::marker::{FUNCTION_GEMMA_QUOTE, GEMMA_QUOTE, Role, any_tag, marker};
use crate::schema::{Schema, Subschemas};

/// Markup that is nested deeper was not written by a template.
const MAX_DEPTH: usize = 8;

/// Says which member of `arguments` has the template's markup in it, if one does.
pub(crate) fn leaked_markup(arguments: Json<'_>, tool: Option<&Schema>) -> Option<String> {
    if !may_have_markup(arguments.text) {
        return None;
    }
    let tool = Subschemas::of(tool);
    let (key, _) = arguments.members().find(|(key, value)| {
        let member = Member { key, arguments, tool: &tool };
        has_tag(key) && !tool.declares(key)
            || has_gemma_quotes(*value, MAX_DEPTH)
            || value
                .as_str()
                .is_some_and(|text| member.ends_in_closers(&text) || member.runs_on(&text))
    })?;
    let key: String = key.chars().take(60).collect();
    Some(format!(
        "the argument {key:?} has the chat template's markup in it, so others may be lost"
    ))
}

/// Rules out most arguments, code with `a < b` and `Vec<u8>` included, before any string is decoded.
#[inline]
fn may_have_markup(json: &str) -> bool {
    const STARTS: [&str; 10] =
        ["/", "\\", "|", "｜", "parameter", "arg_", "escape", "tool", "func", "invoke"];
    let starts_tag = |at: usize| STARTS.iter().any(|start| json[at + 1..].starts_with(start));
    // Go's encoder writes `<` as an escape.
    memchr::memchr_iter(b'<', json.as_bytes()).any(starts_tag) || json.contains("\\u003")
}

fn has_tag(key: &str) -> bool {
    let is_tag = |(at, _)| marker(&key[at..]).is_ok_and(|(_, tag)| is_of_call(tag.role));
    key.contains(GEMMA_QUOTE) || key.match_indices('<').any(is_tag)
}

fn is_of_call(role: Role) -> bool {
    matches!(role, Role::Parameter | Role::Call | Role::Calls)
}

/// Whether a string starts or ends with Gemma's quote, and not as a word of a sentence.
fn has_gemma_quotes(value: Json<'_>, depth: usize) -> bool {
    let Some(text) = value.as_str() else {
        let mut inside = value.items().chain(value.entries().map(|(_, value)| value));
        return depth > 0 && inside.any(|value| has_gemma_quotes(value, depth - 1));
    };
    let is_glued = |c: char| !c.is_whitespace();
    let sides = |quote| (text.strip_prefix(quote), text.strip_suffix(quote));
    let is_quoted = |quote| matches!(sides(quote), (Some(rest), Some(_)) if !rest.is_empty());
    let (after, before) = sides(GEMMA_QUOTE);
    is_quoted(GEMMA_QUOTE)
        || is_quoted(FUNCTION_GEMMA_QUOTE)
        || (after.is_some_and(|rest| rest.starts_with(is_glued))
            || before.is_some_and(|rest| rest.ends_with(is_glued)))
            && text.matches(GEMMA_QUOTE).count() == 1
}

/// A member whose value is a string.
struct Member<'a> {
    key: &'a str,
    arguments: Json<'a>,
    tool: &'a Subschemas<'a>,
}

impl Member<'_> {
    /// The text before a last tag that would close this member, and that nothing in it opened.
    fn before_closer<'t>(&self, text: &'t str) -> Option<&'t str> {
        let (before, tag) = last_tag(text)?;
        let element = match marker(tag) {
            Ok((_, found)) if found.role == Role::Parameter && found.closes => found.name(),
            _ => tag.strip_prefix("</")?.strip_suffix('>').filter(|name| *name == self.key)?,
        };
        let is_word = before.ends_with('`') || before.ends_with(' ') && !is_indented(before);
        let opener = if tag.starts_with("</") { "<" } else { "<|open|>" }.to_owned() + element;
        let opened = before.matches(&opener).count();
        (!is_word && opened <= before.matches(tag).count()).then_some(before)
    }

    /// Whether the string ends as this member's element would, perhaps with the end of the call.
    fn ends_in_closers(&self, mut text: &str) -> bool {
        let ends_call =
            |tag| marker(tag).is_ok_and(|(_, tag)| tag.closes && tag.role != Role::Parameter);
        // A template closes the call, its section and the turn.
        for _ in 0..4 {
            if self.before_closer(text).is_some() {
                return true;
            }
            match last_tag(text) {
                Some((before, tag)) if ends_call(tag) => text = before,
                _ => break,
            }
        }
        false
    }

    /// Whether the string goes on with the element of another member.
    fn runs_on(&self, text: &str) -> bool {
        // Each look at the text before a tag is a pass over it.
        let mut passes = 0..16;
        for at in memchr::memchr_iter(b'<', text.as_bytes()) {
            let (before, rest) = text.split_at(at);
            let (key, value, is_template) = match parameter(rest) {
                Ok((value, tag)) => (tag.key, value, true),
                Err(_) => match any_tag(rest) {
                    Ok((value, tag)) if !tag.closes => (tag.name().into(), value, false),
                    _ => continue,
                },
            };
            let is_member = self.tool.declares(&key) || is_template && !self.tool.is_given();
            let follows_tag = || before.trim_end().ends_with('>');
            if key == self.key || !is_member || !is_template && !follows_tag() {
                continue;
            } else if passes.next().is_none() {
                return false;
            }
            let is_lost =
                is_template && self.tool.is_given() && self.arguments.child(&key).is_none();
            let is_word = before.ends_with([' ', '`', '"', '\'']) && !is_indented(before);
            let is_leak =
                self.before_closer(before).is_some() || is_lost && !is_word && ends_as_value(value);
            if is_leak && !has_example(before) {
                return true;
            }
        }
        false
    }
}

/// Whether the last line of `text` has only spaces.
fn is_indented(text: &str) -> bool {
    text.trim_end_matches(' ').ends_with('\n')
}

/// The tag that `text` ends with, and the text before it.
fn last_tag(text: &str) -> Option<(&str, &str)> {
    let text = Some(text.trim_end()).filter(|text| text.ends_with('>'))?;
    let start = match text.strip_suffix("<|sep|>") {
        Some(inside) => inside.rfind('<')?,
        None => text.rfind('<')?,
    };
    Some(text.split_at(start))
}

/// Whether the text after an argument's opening tag is all value and tags, with no prose after them.
fn ends_as_value(text: &str) -> bool {
    let is_closer =
        |(at, _)| marker(&text[at..]).is_ok_and(|(_, tag)| tag.closes && is_of_call(tag.role));
    last_tag(text).is_some() || !text.match_indices('<').any(is_closer)
}

/// Whether `text` ends inside a code fence, or has opened a call of its own.
fn has_example(text: &str) -> bool {
    let opens_call =
        |(at, _)| marker(&text[at..]).is_ok_and(|(_, tag)| tag.role == Role::Call && !tag.closes);
    text.matches("```").count() % 2 == 1 || text.match_indices('<').any(opens_call)
}
