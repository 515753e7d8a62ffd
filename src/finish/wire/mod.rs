//! What differs between the providers: where things stand in a request, and how a reply is
//! taken apart and written again. Whether a reply is sound is for `provider` to say.

mod anthropic;
mod chat;
mod gemini;
mod responses;

use super::reply::{Part, Reply, Shape};
use crate::json::{Compact, Json, ToJson};
use crate::provider::Format;

/// JSON Pointers to the things that a format has its own names for.
pub(super) struct Names {
    pub(super) format: Format,
    /// The request's list of messages.
    pub(super) history: &'static str,
    /// The request's token limit. The first is used if the request has none.
    pub(super) limits: &'static [&'static str],
    /// Places in a request, and the words there that ask for JSON as the reply's text.
    pub(super) asks_for_json: &'static [(&'static str, &'static str)],
    /// Likewise, for a request that demands a call.
    pub(super) asks_for_call: &'static [(&'static str, &'static str)],
    /// A call's name and id, in its shell.
    pub(super) name: &'static str,
    pub(super) id: &'static str,
    /// The counts in a usage object that add up to the input, the cached input and the output.
    pub(super) usage: [&'static [&'static str]; 3],
}

/// What a follow-up says to the model after showing it its own reply.
pub(super) struct Answers<'a> {
    /// The result for each call.
    pub(super) results: &'a [(&'a Part, &'a str)],
    /// The user's turn, if there are no calls.
    pub(super) remark: Option<&'a str>,
}

pub(super) trait Wire: Sync {
    fn names(&self) -> &'static Names;

    /// The form of reply that a POST of `request` to `url` asks for.
    fn shape(&self, _url: &str, request: Json<'_>) -> Shape {
        if request.get("stream").text == "true" { Shape::Events } else { Shape::Whole }
    }

    fn read_whole(&self, body: Json<'_>, reply: &mut Reply);

    fn read_event(&self, event: Json<'_>, reply: &mut Reply);

    /// The messages to append to `request`: the model's turn with `parts`, and the answers to it.
    fn turns(&self, request: Json<'_>, parts: &[Part], answers: &Answers<'_>) -> Vec<String>;

    /// The body of a reply that is not streamed, with a normal stop reason.
    fn write_whole(&self, reply: &Reply) -> String;

    /// The events for what the client lacks of `part`, and for its end if it is closed.
    fn write_part(&self, part: &Part, envelope: &str, out: &mut Events);

    /// The events that end a stream, with a normal stop reason and the usage.
    fn write_end(&self, reply: &Reply, out: &mut Events);

    /// The body of an error, and the name of the event that carries it in a stream.
    fn error(&self, code: &str, message: &str, status: u16) -> (&'static str, String);

    /// Whether its stream's events give this part a number.
    fn is_numbered(&self, _: &Part) -> bool {
        true
    }
}

/// The wire format of a POST to `url`, which may be only a path.
pub(super) fn of_url(url: &str) -> Option<&'static dyn Wire> {
    let path = url.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let ends = |ends: &[&str]| ends.iter().any(|end| path.ends_with(end));
    if ends(&["/chat/completions"]) {
        Some(&chat::Chat)
    } else if ends(&["/responses"]) {
        Some(&responses::Responses)
    } else if ends(&["/messages", ":rawPredict", ":streamRawPredict"]) {
        Some(&anthropic::Anthropic)
    } else if ends(&[":generateContent", ":streamGenerateContent"]) {
        Some(&gemini::Gemini)
    } else {
        None
    }
}

/// Server-sent events that are being written.
#[derive(Debug, Default)]
pub(super) struct Events {
    pub(super) text: String,
    /// The next `sequence_number`.
    pub(super) sequence: usize,
}

impl Events {
    /// Adds an event, which has no name if `name` is empty.
    pub(super) fn push(&mut self, name: &str, data: &str) {
        if !name.is_empty() {
            self.text.extend(["event: ", name, "\n"]);
        }
        self.text += "data: ";
        Compact(data).write(&mut self.text);
        self.text += "\n\n";
    }

    /// Adds an event whose data starts with its name, as `type`. The values are JSON.
    fn push_typed(&mut self, name: &str, members: &[(&str, &str)]) {
        let kind = name.to_json();
        let members = std::iter::once(("/type", &*kind)).chain(members.iter().copied());
        self.push(name, &super::fields::with("", members));
    }
}
