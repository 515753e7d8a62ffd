//! The tags and special tokens that models write around reasoning and tool calls.
//!
//! The tables here are the only list of them, so that every layer agrees on what is reasoning and
//! what is a call. The parsers are streaming: the start of a marker gives `Incomplete`, which a
//! caller that has the whole text reads as "no marker".

use nom::branch::alt;
use nom::bytes::streaming::{tag, take_while, take_while_m_n};
use nom::character::streaming::char;
use nom::combinator::{map_opt, opt, peek, recognize, verify};
use nom::multi::fold_many_m_n;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

/// What a marker says about the text next to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The model's thinking, in which a value or a call is only a draft.
    Reasoning,
    /// A tool call, as a chat template writes it.
    Call,
    /// Any number of calls, each with markers of its own or with none.
    Calls,
    /// A value, which need not be a call: `<json>`, `[ARGS]`.
    Wrapper,
    /// One argument of a call that is written in XML, so JSON in it is not the whole call.
    Parameter,
    /// The start or the end of a turn.
    Turn,
    /// A tag or special token that is in no table. It may be a new family's mark for reasoning.
    Unknown,
}

/// A tag or special token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Marker<'a> {
    pub(crate) role: Role,
    /// It ends the text that `role` describes, as `</think>` does.
    pub(crate) closes: bool,
    /// What stands between its brackets: `function=add` for `<function=add>`. For the header of a
    /// gpt-oss message, all of it.
    pub(crate) inside: &'a str,
}

/// The characters that a marker can start with.
pub(crate) const STARTS: [char; 3] = ['<', '[', '◁'];
/// Gemma 4 writes this on both sides of a string, and escapes nothing in between.
pub(crate) const GEMMA_QUOTE: &str = "<|\"|>";
/// FunctionGemma's spelling of the same.
pub(crate) const FUNCTION_GEMMA_QUOTE: &str = "<escape>";

/// Tags that come in pairs, `<name …>` and `</name>`, in any letter case. A family's prefix or
/// suffix does not count: `<seed:think>` is `<think>`.
const PAIRED_TAGS: [(&[&str], Role); 5] = [
    (&["think", "thinking", "thought", "thoughts", "reasoning", "scratchpad"], Role::Reasoning),
    (&["tool_call", "function", "invoke"], Role::Call),
    (
        &["calls", "tool_calls", "toolcall", "tool_use", "function_call", "function_calls"],
        Role::Calls,
    ),
    (&["tool", "arguments", "json", "answer", "output", "response", "result"], Role::Wrapper),
    (&["parameter", "arg_key", "arg_value"], Role::Parameter),
];

/// Special tokens, as `plain` spells them: role, the tokens that open it, and those that close it.
const SPECIAL_TOKENS: [(Role, &[&str], &[&str]); 5] = [
    (
        Role::Reasoning,
        &["|channel", "|think|", "|begin_of_thought|", "|start_thinking|", "|inner_prefix|"],
        &["channel|", "|end_of_thought|", "|end_thinking|", "|inner_suffix|"],
    ),
    (
        Role::Call,
        &["|python_tag|", "|tool_call_begin|", "|tool_call", "start_function_call"],
        &["|tool_call_end|", "tool_call|", "|call|", "end_function_call"],
    ),
    (
        Role::Calls,
        &["|tool_calls_begin|", "|tool_calls_section_begin|", "|tool_call|", "|tool_call_start|"],
        &["|tool_calls_end|", "|tool_calls_section_end|"],
    ),
    (
        Role::Wrapper,
        &[
            "|tool_sep|",
            "|tool_call_argument_begin|",
            "|message|",
            "|constrain|",
            "|begin_of_box|",
            "|begin_of_solution|",
            "|start_response|",
        ],
        &["|end_of_box|", "|end_of_solution|", "|end_response|"],
    ),
    (
        Role::Turn,
        &[
            "|im_start|",
            "|start_header_id|",
            "|end_header_id|",
            "|begin_of_text|",
            "|assistant|",
            "|user|",
            "|observation|",
            "|turn",
            "start_of_turn",
        ],
        &[
            "|end|",
            "|return|",
            "|im_end|",
            "|eot_id|",
            "|eom_id|",
            "|eot|",
            "|eom|",
            "|endoftext|",
            "|end_of_text|",
            "|end_of_sentence|",
            "|end_of_msg|",
            "|tool_response",
            "start_function_response",
            "turn|",
            "end_of_turn",
            "/s",
            "eos",
            "seed:eos",
        ],
    ),
];

/// Kimi K3's elements, which are written `<|open|>name …<|sep|>` and `<|close|>name<|sep|>`.
const KIMI_ELEMENTS: [(&str, Role); 7] = [
    ("think", Role::Reasoning),
    ("call", Role::Call),
    ("tools", Role::Calls),
    ("response", Role::Wrapper),
    ("json", Role::Wrapper),
    ("argument", Role::Parameter),
    ("message", Role::Turn),
];

/// Parts of the names of the tags and tokens that a tool's result follows, as `plain` spells them.
const RESULT_NAMES: [&str; 7] = [
    "tool_response",
    "tool_result",
    "tool_output",
    "function_response",
    "function_result",
    "function_output",
    "observation",
];

/// Mistral's markers, in square brackets: name, role, and whether it closes.
const BRACKETED: [(&str, Role, bool); 5] = [
    ("TOOL_CALLS", Role::Call, false),
    ("ARGS", Role::Wrapper, false),
    ("CALL_ID", Role::Wrapper, false),
    ("THINK", Role::Reasoning, false),
    ("/THINK", Role::Reasoning, true),
];

impl<'a> Marker<'a> {
    /// Whether reasoning that is under way stops here. gpt-oss ends it as it ends any message.
    pub(crate) fn ends_reasoning(&self) -> bool {
        self.role == Role::Reasoning && self.closes || self.inside == "|end|"
    }

    pub(crate) fn starts_message(&self) -> bool {
        self.role == Role::Turn && !self.closes || is_harmony(self.inside)
    }

    /// Whether a tool's result follows. In a model's own text, it has made that result up.
    pub(crate) fn starts_result(&self) -> bool {
        let name = plain(self.name());
        !self.inside.starts_with('/') && RESULT_NAMES.iter().any(|part| name.contains(part))
            || is_harmony(self.inside) && self.attribute("to") == Some("assistant")
    }

    /// `plan` for `<plan id="1">` and for `</plan>`.
    pub(crate) fn name(&self) -> &'a str {
        self.inside.trim_start_matches('/').split(' ').next().unwrap_or_default()
    }

    /// The value of `key="value"` in a tag, which may have single quotes or none.
    pub(crate) fn attribute(&self, key: &str) -> Option<&'a str> {
        let (at, _) = self.inside.match_indices(key).find(|(at, _)| {
            let starts_word = *at == 0 || self.inside[..*at].ends_with([' ', '>']);
            starts_word && self.inside[at + key.len()..].starts_with('=')
        })?;
        let value = &self.inside[at + key.len() + 1..];
        match value.chars().next()? {
            quote @ ('"' | '\'') => value[1..].split_once(quote).map(|(value, _)| value),
            _ => value.split([' ', '<']).next(),
        }
    }
}

/// Any known marker, such as `<think>` or `[TOOL_CALLS]`, or any special token, such as `<|x|>`.
pub(crate) fn marker(input: &str) -> IResult<&str, Marker<'_>, ()> {
    let angled = map_opt(angled, |inside| {
        let (role, closes) = known_tag(inside).or_else(|| unknown_token(inside))?;
        Some(Marker { role, closes, inside })
    });
    alt((harmony_header, kimi_element, angled, preceded(char('['), after_bracket))).parse(input)
}

/// Whether `text` starts as the reasoning of gpt-oss or Gemma 4 does when a server has removed the
/// special tokens: `analysisWe need`, but not `analysis of` or `analysis_id`.
pub(crate) fn starts_bare_reasoning(text: &str) -> bool {
    let goes_on = |c: char| c.is_lowercase() || "_-:=|.".contains(c);
    text.strip_prefix("thought").is_some_and(|rest| rest.is_empty() || rest.starts_with('\n'))
        || text.strip_prefix("analysis").is_some_and(|rest| !rest.trim_start().starts_with(goes_on))
}

/// Whether reasoning that starts with `opener` is a message of gpt-oss, which `<|end|>` ends. In
/// any other reasoning, that token may be part of the thought.
pub(crate) fn is_harmony(opener: &str) -> bool {
    opener.contains("<|channel|>")
}

/// Whatever is shaped like a tag, known or not: `<plan>`, `</plan>`, `[PLAN]`, `[/plan]`, `[think]`.
pub(crate) fn any_tag(input: &str) -> IResult<&str, Marker<'_>, ()> {
    let words = take_while(|c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '/' | ' '));
    let bracketed = verify(delimited(char('['), words, char(']')), |name: &str| {
        let is_shouted = !name.contains(char::is_lowercase);
        let is_reasoning = || known_tag(name).is_some_and(|(role, _)| role == Role::Reasoning);
        name.len() > 3 && (is_shouted || name.starts_with('/') || is_reasoning())
    });
    map_opt(alt((angled, bracketed)), |inside: &str| {
        let name = inside.strip_prefix('/').unwrap_or(inside);
        // `<ada@example.com>` and `<https://example.com>` are Markdown's links.
        let is_link = name.split(' ').next()?.contains(['@', '/']);
        let marker = Marker { role: Role::Unknown, closes: name.len() < inside.len(), inside };
        // `<s>` starts a text.
        (name.starts_with(char::is_alphabetic) && !is_link && name != "s").then_some(marker)
    })
    .parse(input)
}

/// Whether `prose`, which stands next to a value, shares an unknown tag with that value, as
/// reasoning does with a draft: `<ponder>Maybe ` before it, or ` will do.</ponder>` after it.
pub(crate) fn may_be_reasoning(prose: &str) -> bool {
    // gpt-oss starts its answer with the words `assistant` and `final`.
    if starts_bare_reasoning(prose) && !prose.contains("assistantfinal") {
        return true;
    }
    let (mut open, mut inline, mut text_start, mut has_words) = (None, 0_usize, 0, false);
    for at in memchr::memchr2_iter(b'<', b'[', prose.as_bytes()) {
        let Ok((rest, tag)) = any_tag(&prose[at..]) else { continue };
        let (before, name) = (&prose[text_start..at], tag.name());
        has_words |= before.contains(char::is_alphabetic);
        text_start = prose.len() - rest.len();
        // `[INFO]` starts many a line, so of a pair in square brackets only the end shows anything.
        let is_square = prose[at..].starts_with('[');
        match open {
            Some(outer) if tag.closes && outer == name => (open, has_words) = (None, false),
            // Within a line, it may be prose itself, as in `Vec<u8>`.
            None if !tag.closes && !is_square && (at == 0 || before.ends_with('\n')) => {
                (open, has_words) = (Some(name), false)
            }
            None if !tag.closes => inline += 1,
            None if inline == 0 && (has_words || is_square) => return true,
            None => inline = inline.saturating_sub(1),
            _ => {}
        }
    }
    open.is_some() && (has_words || prose[text_start..].contains(char::is_alphabetic))
}

/// What is inside `<…>`, or Kimi's `◁…▷`. Reading stops where JSON could start, so `a < b {` is no tag.
fn angled(input: &str) -> IResult<&str, &str, ()> {
    let inside = || take_while(|c| !matches!(c, '<' | '>' | '◁' | '▷' | '\n' | '{' | '['));
    alt((delimited(char('<'), inside(), char('>')), delimited(char('◁'), inside(), char('▷'))))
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

/// `<|open|>call tool="add"<|sep|>` or `<|close|>call<|sep|>`.
fn kimi_element(input: &str) -> IResult<&str, Marker<'_>, ()> {
    let side = alt((tag("<|open|>"), tag("<|close|>")));
    let inside = take_while_m_n(1, 320, |c| !matches!(c, '<' | '\n'));
    let (rest, (side, inside)) = terminated((side, inside), tag("<|sep|>")).parse(input)?;
    let mut found = Marker { role: Role::Unknown, closes: side == "<|close|>", inside };
    let known = KIMI_ELEMENTS.iter().find(|(name, _)| *name == found.name());
    found.role = known.map_or(Role::Unknown, |(_, role)| *role);
    Ok((rest, found))
}

/// The header of a gpt-oss message, whose channel and recipient say what the message is:
/// `<|channel|>analysis<|message|>` or `<|channel|>commentary to=functions.add<|message|>`.
fn harmony_header(input: &str) -> IResult<&str, Marker<'_>, ()> {
    preceded(peek(alt((tag("<|start|>"), tag("<|channel|>")))), harmony_fields).parse(input)
}

/// A gpt-oss header from any point on. A reply starts inside one, since its prompt ends with
/// `<|start|>assistant`.
pub(crate) fn harmony_fields(input: &str) -> IResult<&str, Marker<'_>, ()> {
    // The limits keep prose after a broken header from being read as part of it.
    let words = || take_while_m_n(0, 160, |c| !matches!(c, '<' | '\n' | '{' | '['));
    let token = alt((tag("<|start|>"), tag("<|channel|>"), tag("<|constrain|>")));
    let fields = (words(), fold_many_m_n(1, 6, (token, words()), || (), |(), _| ()));
    let (rest, inside) = terminated(recognize(fields), opt(tag("<|message|>"))).parse(input)?;
    let mut header = Marker { role: Role::Unknown, closes: false, inside };
    let channel = inside.split_once("<|channel|>").map(|(_, channel)| channel.trim_start());
    header.role = match (channel, header.attribute("to")) {
        (None, _) => Role::Unknown,
        // A message to the model is a tool's result that it made up.
        (_, Some("assistant")) => Role::Reasoning,
        (_, Some(_)) => Role::Call,
        (Some(name), None) if name.starts_with("final") || name.starts_with("commentary") => {
            Role::Wrapper
        }
        _ => Role::Reasoning,
    };
    Ok((rest, header))
}

/// Looks up `function=add`, `/seed:think` or `|im_end|`.
fn known_tag(inside: &str) -> Option<(Role, bool)> {
    let (name, closes) = inside.strip_prefix('/').map_or((inside, false), |name| (name, true));
    // DeepSeek's prefix, which later versions put a space after.
    let name = name.strip_prefix("｜DSML｜").map_or(name, str::trim_start);
    for part in name.split([' ', '=']).next()?.split(':') {
        let has_part = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(part));
        if let Some((_, role)) = PAIRED_TAGS.iter().find(|(names, _)| has_part(names)) {
            return Some((*role, closes));
        }
    }
    let plain = plain(inside);
    SPECIAL_TOKENS.iter().find_map(|(role, opening, closing)| {
        let closes = closing.contains(&&*plain);
        (closes || opening.contains(&&*plain)).then_some((*role, closes))
    })
}

/// A token's name in lower case, and with ASCII for DeepSeek's `｜` and `▁`.
fn plain(name: &str) -> String {
    let ascii = |c: char| match c {
        '｜' => '|',
        '▁' => '_',
        _ => c.to_ascii_lowercase(),
    };
    name.chars().map(ascii).collect()
}

/// A special token that is in no table: `<|name|>`, or a pair such as `<|name>` and `<name|>`.
fn unknown_token(inside: &str) -> Option<(Role, bool)> {
    const BARS: [char; 2] = ['|', '｜'];
    let name = inside.trim_matches(BARS).trim_start_matches('/');
    let is_token = name.len() < inside.len() && inside.contains(BARS);
    let lower = name.to_ascii_lowercase();
    let closes = !inside.starts_with(BARS)
        || inside.contains('/')
        || lower.contains("end")
        || lower.starts_with("eo");
    (is_token && name.starts_with(char::is_alphabetic)).then_some((Role::Unknown, closes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_has_its_role() {
        for (text, role, closes) in [
            ("<Thinking>", Role::Reasoning, false),
            ("[/THINK]", Role::Reasoning, true),
            ("</seed:think>", Role::Reasoning, true),
            ("◁think▷", Role::Reasoning, false),
            ("<|START_THINKING|>", Role::Reasoning, false),
            ("<channel|>", Role::Reasoning, true),
            ("<|start|>assistant<|channel|>analysis<|message|>", Role::Reasoning, false),
            ("<|channel|>final <|constrain|>json<|message|>", Role::Wrapper, false),
            (
                "<|start|>assistant to=functions.f<|channel|>commentary<|message|>",
                Role::Call,
                false,
            ),
            ("<function=add>", Role::Call, false),
            ("<｜DSML｜invoke name=\"add\">", Role::Call, false),
            ("<｜tool▁call▁end｜>", Role::Call, true),
            ("</tool_call>", Role::Call, true),
            ("<start_function_call>", Role::Call, false),
            ("<|open|>call tool=\"add\" index=\"1\"<|sep|>", Role::Call, false),
            ("<|close|>think<|sep|>", Role::Reasoning, true),
            ("<|end_header_id|>", Role::Turn, false),
            ("</s>", Role::Turn, true),
            ("<|plan_end|>", Role::Unknown, true),
            ("<|plan>", Role::Unknown, false),
        ] {
            let (rest, found) = marker(text).unwrap();
            assert_eq!((rest, found.role, found.closes), ("", role, closes), "{text}");
            for (cut, _) in text.char_indices() {
                assert!(marker(&text[..cut]).unwrap_err().is_incomplete(), "{text} at {cut}");
            }
        }
        for text in ["<s>", "<div>", "[1]", "< 3 {", GEMMA_QUOTE] {
            assert_eq!(marker(text), Err(nom::Err::Error(())), "{text}");
        }
    }
}
