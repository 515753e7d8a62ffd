//! Puts the reply to a retry in place of the cut one, around what the client already has.

use super::join::Refusal;
use super::reply::{Kind, Part, Reply};
use super::request::Request;
use crate::provider::Format;

/// With nothing sent, `retry` stands on its own. Otherwise its calls follow the first reply's text
/// and reasoning, under the first reply's ids, since providers check that those belong together.
pub(super) fn splice(
    first: &Reply,
    mut retry: Reply,
    request: &Request,
    is_streamed: bool,
) -> Result<Reply, Refusal> {
    let is_sent = first.parts.iter().any(|part| part.sent.is_started);
    // A client goes on from a stored response by its id, so that must be the one that has its calls.
    if is_streamed
        && (is_sent || request.wire.names().format != Format::OpenAiResponses)
        && !first.envelope.is_empty()
    {
        retry.envelope.clone_from(&first.envelope);
    }
    if !is_sent {
        return Ok(retry);
    }
    let (calls, others): (Vec<_>, Vec<_>) =
        retry.parts.drain(..).partition(|part| request.acts_on(part));
    let keeps_reasoning = !calls.is_empty() && first.parts.iter().any(|part| request.acts_on(part));
    let (mut parts, mut calls) = (Vec::new(), calls.into_iter().peekable());
    for old in &first.parts {
        if !request.acts_on(old) {
            parts.push(old.clone());
            continue;
        }
        let is_same =
            |new: &Part| new.kind == old.kind && request.name_of(new) == request.name_of(old);
        let goes_on = |new: &Part| match old.sent.is_closed {
            true => new.text == old.text,
            false => new.text.starts_with(old.sent_text()),
        };
        match calls.next_if(|new| old.kind != Kind::Action && is_same(new) && goes_on(new)) {
            Some(new) => parts.push(Part { text: new.text, ..old.clone() }),
            None if old.sent.is_started => {
                return Err("it differs from what the client has been sent".into());
            }
            None => break,
        }
    }
    for new in others.into_iter().filter(|_| !keeps_reasoning) {
        let is_start = |old: &&mut Part| {
            let may_grow = !old.sent.is_closed && old.kind == Kind::Text || old.text == new.text;
            old.kind == new.kind
                && !old.text.is_empty()
                && may_grow
                && new.text.starts_with(&old.text)
        };
        match parts.iter_mut().find(is_start) {
            Some(old) => old.text = new.text,
            None => parts.push(new),
        }
    }
    parts.extend(calls);
    Ok(Reply { parts, ..retry })
}
