//! The fences, tags and special tokens that models put around JSON.

use super::Step;
use super::look::{Look, Seen, is_blank};
use crate::parse::Sink;

const REASONING: [&str; 5] = ["think", "thinking", "thought", "reasoning", "scratchpad"];
const CALLS: [&str; 14] = [
    "tool_call",
    "tool_calls",
    "toolcall",
    "tool_use",
    "tool",
    "function",
    "function_call",
    "function_calls",
    "arguments",
    "json",
    "answer",
    "output",
    "response",
    "result",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marker {
    /// An opening fence, and whether JSON is expected in it.
    Fence {
        json: bool,
    },
    FenceEnd,
    /// A tag or token that a call follows.
    Call,
    CallEnd,
    /// One argument of a call that is written in XML, so that JSON in it is not the whole call.
    Parameter,
    Reasoning,
    ReasoningEnd,
}

impl Marker {
    /// Whether it shows that the producer finished what came before it.
    pub(super) fn ends_value(self) -> bool {
        matches!(self, Self::FenceEnd | Self::CallEnd | Self::ReasoningEnd)
    }
}

/// Moves past the rest of one of Mistral's markers, whose `[` has been read.
pub(super) fn bracketed(look: &mut Look<'_>) -> Seen<Option<Marker>> {
    let markers = [
        ("TOOL_CALLS]", Marker::Call),
        ("ARGS]", Marker::Call),
        ("CALL_ID]", Marker::Call),
        ("THINK]", Marker::Reasoning),
        ("/THINK]", Marker::ReasoningEnd),
    ];
    for (text, marker) in markers {
        if look.eat(text)? {
            return Ok(Some(marker));
        }
    }
    Ok(None)
}

/// Moves past the rest of a tag or special token, whose `<` has been read.
fn tag(look: &mut Look<'_>) -> Seen<Option<Marker>> {
    let inside = look.eat_while(|c| !matches!(c, '<' | '>' | '\n' | '{' | '['))?;
    if !look.eat(">")? {
        return Ok(None);
    }
    if inside.starts_with(['|', '｜']) && inside.ends_with(['|', '｜']) {
        let ends = ["eo", "end", "|call|", "return"].iter().any(|sign| inside.contains(sign));
        return Ok(Some(if ends && !inside.contains("header") {
            Marker::CallEnd
        } else {
            Marker::Call
        }));
    }
    let (closing, inside) =
        inside.strip_prefix('/').map_or((false, inside), |inside| (true, inside));
    let name = inside.split([' ', '=']).next().unwrap_or_default();
    let among = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    Ok(match closing {
        false if among(&REASONING) => Some(Marker::Reasoning),
        true if among(&REASONING) => Some(Marker::ReasoningEnd),
        false if among(&CALLS) => Some(Marker::Call),
        true if among(&CALLS) || name == "s" => Some(Marker::CallEnd),
        false if name == "end_of_turn" => Some(Marker::CallEnd),
        false if name == "parameter" => Some(Marker::Parameter),
        _ => None,
    })
}

impl<S: Sink> Step<'_, S> {
    /// Moves past a marker, if one is next.
    pub(super) fn marker(&self, look: &mut Look<'_>) -> Seen<Option<Marker>> {
        let mut after = *look;
        let marker = match after.next()? {
            Some('<') => tag(&mut after)?,
            Some('[') => bracketed(&mut after)?,
            Some('`') if after.eat("``")? => {
                after.eat_while(|c| c == '`')?;
                let mut named = after;
                let language = named.eat_while(|c| c.is_ascii_alphanumeric())?;
                let json =
                    language.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("json"));
                // A value that is open was in a fence, even if its opening was in the prompt.
                let closes =
                    self.mender.around.fenced || self.machine.started() && language.is_empty();
                if closes && !json {
                    Some(Marker::FenceEnd)
                } else {
                    if json || named.peek()?.is_none_or(is_blank) {
                        after = named;
                    }
                    Some(Marker::Fence { json: json || language.is_empty() })
                }
            }
            // A closing fence that was cut. One backtick could as well open a string.
            Some('`') if self.mender.around.fenced && after.eat("`")? && after.at_end() => {
                Some(Marker::FenceEnd)
            }
            _ => None,
        };
        if marker.is_some() {
            *look = after;
        }
        Ok(marker)
    }
}
