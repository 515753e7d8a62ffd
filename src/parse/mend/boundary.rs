//! The fences, tags and special tokens that models put around JSON, as the mender sees them.

use super::lookahead::{is_blank, text_while};
use super::window::{Lookahead, Miss, Peeked, Window};
use crate::parse::marker::{self, Marker, Role};
use nom::bytes::streaming::{tag, take_while};
use nom::{Err, IResult, Input, Parser};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Boundary {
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
    /// The end of a gpt-oss message, which may have been reasoning.
    MessageEnd,
    /// A special token that is in no table, and whether it seems to close something.
    Unknown {
        closes: bool,
    },
}

impl Boundary {
    pub(super) fn closes(self) -> bool {
        use Boundary::{CallEnd, FenceEnd, MessageEnd, ReasoningEnd, Unknown};
        matches!(self, FenceEnd | CallEnd | ReasoningEnd | MessageEnd | Unknown { closes: true })
    }
}

/// Runs one of the parsers of [`marker`] on a window.
pub(super) fn marked<'a>(
    parser: fn(&str) -> IResult<&str, Marker<'_>, ()>,
) -> impl Lookahead<'a, Boundary> {
    move |input: Window<'a>| {
        let (rest, found) = parser(input.rest).map_err(|error| match input.sees_end() {
            Err(needed) if error.is_incomplete() => Err::Incomplete(needed),
            _ => Err::Error(Miss::Other),
        })?;
        let boundary = match (found.role, found.closes) {
            (Role::Reasoning, false) => Boundary::Reasoning,
            (Role::Reasoning, true) => Boundary::ReasoningEnd,
            _ if found.ends_reasoning() => Boundary::MessageEnd,
            (Role::Unknown, closes) => Boundary::Unknown { closes },
            (Role::Parameter, _) => Boundary::Parameter,
            (_, false) => Boundary::Call,
            (_, true) => Boundary::CallEnd,
        };
        Ok((input.take_from(input.rest.len() - rest.len()), boundary))
    }
}

/// Three or more backticks, and any language after them. `fenced` says that a fence is open, and
/// `in_value` that a value is: that was in a fence, even if the opening one was in the prompt.
fn fence(input: Window<'_>, fenced: bool, in_value: bool) -> Peeked<'_, Boundary> {
    let (rest, (_, more)) = (tag("``"), take_while(|c| c == '`')).parse(input)?;
    if more.rest.is_empty() {
        // A closing fence that was cut. One backtick could as well open a string.
        let cut = fenced && rest.at_end();
        return if cut { Ok((rest, Boundary::FenceEnd)) } else { Err(Err::Error(Miss::Other)) };
    }
    let (named, language) = text_while(|c| c.is_ascii_alphanumeric()).parse(rest)?;
    let json = language.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("json"));
    if !json && (fenced || in_value && language.is_empty()) {
        return Ok((rest, Boundary::FenceEnd));
    }
    let is_language = json || named.peek().map_err(Err::Incomplete)?.is_none_or(is_blank);
    let opening = Boundary::Fence { json: json || language.is_empty() };
    Ok((if is_language { named } else { rest }, opening))
}

/// A fence or a marker. The flags are those of [`fence`].
pub(super) fn boundary(input: Window<'_>, fenced: bool, in_value: bool) -> Peeked<'_, Boundary> {
    match input.peek().map_err(Err::Incomplete)? {
        Some('`') => fence(input, fenced, in_value),
        _ => marked(marker::marker).parse(input),
    }
}
