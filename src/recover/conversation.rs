//! Makes the context into a conversation that any server accepts, and that lacks the cut call.

use super::message::{EarlierCall, Message, Role};
use super::request::Request;

/// The context up to the reply that was cut, with each call followed by its result.
pub(super) fn history(request: &Request) -> Vec<Message> {
    let text = String::from_utf8_lossy(&request.text);
    let (cut, mut messages) = (text.trim(), Vec::new());
    let mut rest = &request.context[..];
    while let Some((first, after)) = rest.split_first() {
        if first.calls.is_empty() && first.role != Role::Tool {
            // Servers take pictures from the user alone.
            let images = if first.role == Role::User { first.images.clone() } else { Vec::new() };
            messages
                .extend(Some(Message { images, ..first.clone() }).filter(|one| !one.is_empty()));
            rest = after;
            continue;
        }
        // The Responses API has a message for each call of one turn.
        let turn = rest.iter().take_while(|message| !message.calls.is_empty()).count();
        let results = rest[turn..].iter().take_while(|message| message.role == Role::Tool).count();
        add_turn(&mut messages, &rest[..turn], &rest[turn..turn + results], cut);
        rest = &rest[turn + results..];
    }
    messages.pop_if(|last| last.role == Role::Assistant && last.content.contains(cut));
    messages
}

/// The conversation in which the model made the call: the history, the query and the user's answers.
pub(super) fn of(request: &Request) -> Vec<Message> {
    let mut messages = history(request);
    if !has_query(&messages, request) {
        messages.push(Message::new(Role::User, &request.query));
    }
    for (question, answer) in &request.answers {
        messages.extend((!question.is_empty()).then(|| Message::new(Role::Assistant, question)));
        messages.push(Message::new(Role::User, answer));
    }
    // What the model said last is the start of the reply that was cut, and would act as a prefill.
    while messages.pop_if(|last| last.role == Role::Assistant).is_some() {}
    messages
}

/// Whether the query is the last thing that the user said in `messages`, or there is none.
fn has_query(messages: &[Message], request: &Request) -> bool {
    let last =
        messages.iter().rfind(|message| message.role == Role::User && !message.content.is_empty());
    let query = request.query.trim();
    query.is_empty() || last.is_some_and(|last| last.content.trim() == query)
}

/// Adds one turn of calls with their `results`. Servers refuse a call with no result, so that is left
/// out. They refuse a result with no call too, so that gets one: as the user's words it would have
/// more authority than a tool's should.
fn add_turn(messages: &mut Vec<Message>, turn: &[Message], results: &[Message], cut: &str) {
    let said: Vec<_> =
        turn.iter().map(|one| &*one.content).filter(|text| !text.is_empty()).collect();
    let (mut caller, mut pictures) =
        (Message::new(Role::Assistant, said.join("\n")), Message::new(Role::User, ""));
    let mut calls: Vec<_> = turn.iter().flat_map(|message| message.calls.clone()).collect();
    let mut answered = Vec::new();
    for result in results {
        let id = result.call_id.clone().unwrap_or_default();
        let place =
            calls.iter().position(|call| call.id == id || call.id.is_empty() || id.is_empty());
        let unknown = || EarlierCall { id, name: "tool".into(), arguments: "{}".into() };
        let mut call = place.map_or_else(unknown, |place| calls.remove(place));
        if call.arguments.trim() == cut {
            continue;
        } else if call.id.is_empty() {
            call.id = format!("call_{}_{}", messages.len(), answered.len());
        }
        // OpenAI takes no picture from a tool.
        pictures.images.extend_from_slice(&result.images);
        answered.push(Message {
            call_id: Some(call.id.clone()),
            ..Message::new(Role::Tool, &result.content)
        });
        caller.calls.push(call);
    }
    messages.extend((!caller.is_empty()).then_some(caller));
    messages.extend(answered.into_iter().chain((!pictures.is_empty()).then_some(pictures)));
}
