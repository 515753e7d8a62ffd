//! The tags and special tokens that models write around reasoning and tool calls.
//!
//! The tables here are the only list of them, so that every layer agrees on what is reasoning and
//! what is a call. The parsers are streaming: the start of a marker gives `Incomplete`, which a
//! caller that has the whole text reads as "no marker".

use nom::branch::alt;
use nom::bytes::streaming::{tag, take_while};
use nom::character::streaming::char;
use nom::combinator::{map_opt, opt};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

/// What a marker says about the text next to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The model's thinking, in which a value or a call is only a draft.
    Reasoning,
    /// A tool call, as a chat template writes it.
    Call,
    /// A value, which need not be a call: `<json>`, `[ARGS]`.
    Wrapper,
    /// One argument of a call that is written in XML, so JSON in it is not the whole call.
    Parameter,
    /// The end of the model's turn.
    Turn,
}

/// A known tag or special token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Marker<'a> {
    pub(crate) role: Role,
    /// It ends the text that `role` describes, as `</think>` does.
    pub(crate) closes: bool,
    /// What stands between its brackets: `function=add` for `<function=add>`.
    pub(crate) inside: &'a str,
}

/// Tags that come in pairs, `<name …>` and `</name>`, in any letter case.
const PAIRED_TAGS: [(&str, Role); 19] = [
    ("think", Role::Reasoning),
    ("thinking", Role::Reasoning),
    ("thought", Role::Reasoning),
    ("reasoning", Role::Reasoning),
    ("scratchpad", Role::Reasoning),
    ("tool_call", Role::Call),
    ("function", Role::Call),
    ("tool_calls", Role::Wrapper),
    ("toolcall", Role::Wrapper),
    ("tool_use", Role::Wrapper),
    ("tool", Role::Wrapper),
    ("function_call", Role::Wrapper),
    ("function_calls", Role::Wrapper),
    ("arguments", Role::Wrapper),
    ("json", Role::Wrapper),
    ("answer", Role::Wrapper),
    ("output", Role::Wrapper),
    ("response", Role::Wrapper),
    ("result", Role::Wrapper),
];

/// Tags and special tokens that count only as spelled here: name, role, and whether it closes.
const SINGLE_TAGS: [(&str, Role, bool); 4] = [
    ("|python_tag|", Role::Call, false),
    ("parameter", Role::Parameter, false),
    ("/s", Role::Turn, true),
    ("end_of_turn", Role::Turn, true),
];

/// Mistral's markers, in square brackets: name, role, and whether it closes.
const BRACKETED: [(&str, Role, bool); 5] = [
    ("TOOL_CALLS", Role::Call, false),
    ("ARGS", Role::Wrapper, false),
    ("CALL_ID", Role::Wrapper, false),
    ("THINK", Role::Reasoning, false),
    ("/THINK", Role::Reasoning, true),
];

/// Any other special token ends the turn if it has one of these in its name, as `<|eot_id|>` and
/// `<|im_end|>` do.
const TURN_ENDINGS: [&str; 4] = ["eo", "end", "|call|", "return"];

/// Any marker: `<think>`, `</tool_call>`, `<|eot_id|>`, `[TOOL_CALLS]`.
pub(crate) fn marker(input: &str) -> IResult<&str, Marker<'_>, ()> {
    alt((angled, preceded(char('['), after_bracket))).parse(input)
}

/// `<tool_call>` or `<|im_end|>`. Reading stops where JSON could start, so `a < b {` is no tag.
fn angled(input: &str) -> IResult<&str, Marker<'_>, ()> {
    let inside = take_while(|c| !matches!(c, '<' | '>' | '\n' | '{' | '['));
    map_opt(delimited(char('<'), inside, char('>')), |inside| {
        let (role, closes) = known_tag(inside).or_else(|| special_token(inside))?;
        Some(Marker { role, closes, inside })
    })
    .parse(input)
}

/// The rest of `[TOOL_CALLS]` or `[/THINK]`, whose `[` may have been read as the start of an array.
pub(crate) fn after_bracket(input: &str) -> IResult<&str, Marker<'_>, ()> {
    for (name, role, closes) in BRACKETED {
        if let (rest, Some(inside)) = opt(terminated(tag(name), char(']'))).parse(input)? {
            return Ok((rest, Marker { role, closes, inside }));
        }
    }
    Err(nom::Err::Error(()))
}

/// Looks up `function=add` or `/think` by its name.
fn known_tag(inside: &str) -> Option<(Role, bool)> {
    let name = inside.split([' ', '=']).next()?;
    if let Some(&(_, role, closes)) = SINGLE_TAGS.iter().find(|(known, ..)| *known == name) {
        return Some((role, closes));
    }
    let (name, closes) = name.strip_prefix('/').map_or((name, false), |name| (name, true));
    let &(_, role) = PAIRED_TAGS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))?;
    Some((role, closes))
}

/// Classifies a special token that is in no table, such as `|im_start|` or DeepSeek's `｜tool▁sep｜`.
fn special_token(inside: &str) -> Option<(Role, bool)> {
    const BARS: [char; 2] = ['|', '｜'];
    if !(inside.starts_with(BARS) && inside.ends_with(BARS)) {
        return None;
    }
    // Llama's `<|end_header_id|>` comes before the reply.
    let ends = TURN_ENDINGS.iter().any(|sign| inside.contains(sign)) && !inside.contains("header");
    Some(if ends { (Role::Turn, true) } else { (Role::Wrapper, false) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_has_its_role() {
        for (text, role, closes) in [
            ("<Thinking>", Role::Reasoning, false),
            ("[/THINK]", Role::Reasoning, true),
            ("<function=add>", Role::Call, false),
            ("<|python_tag|>", Role::Call, false),
            ("</tool_call>", Role::Call, true),
            ("<|end_header_id|>", Role::Wrapper, false),
            ("<|eot_id|>", Role::Turn, true),
            ("</s>", Role::Turn, true),
        ] {
            let inside = &text[1..text.len() - 1];
            assert_eq!(marker(text), Ok(("", Marker { role, closes, inside })));
            for cut in 0..text.len() {
                assert!(marker(&text[..cut]).unwrap_err().is_incomplete(), "{text} at {cut}");
            }
        }
        for text in ["<s>", "<div>", "[1]", "< 3 {"] {
            assert_eq!(marker(text), Err(nom::Err::Error(())), "{text}");
        }
    }
}
