//! The fences, tags and special tokens that models put around JSON.

use super::Step;
use super::look::{Look, Seen, is_blank};
use crate::parse::Sink;
use crate::parse::marker::{self, Role};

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

/// Moves past a tag or special token, if one is next.
pub(super) fn tag(
    look: &mut Look<'_>,
    parser: fn(&str) -> nom::IResult<&str, marker::Marker<'_>, ()>,
) -> Seen<Option<Marker>> {
    let (rest, found) = match parser(look.rest) {
        Ok(found) => found,
        Err(nom::Err::Incomplete(_)) => return look.sees_end().map(|_| None),
        Err(_) => return Ok(None),
    };
    look.skip(look.rest.len() - rest.len());
    Ok(Some(match (found.role, found.closes) {
        (Role::Reasoning, false) => Marker::Reasoning,
        (Role::Reasoning, true) => Marker::ReasoningEnd,
        (Role::Parameter, _) => Marker::Parameter,
        (_, false) => Marker::Call,
        (_, true) => Marker::CallEnd,
    }))
}

impl<S: Sink> Step<'_, S> {
    /// Moves past a marker, if one is next.
    pub(super) fn marker(&self, look: &mut Look<'_>) -> Seen<Option<Marker>> {
        let mut after = *look;
        let marker = match after.next()? {
            Some('<' | '[') => return tag(look, marker::marker),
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
