//! The format `text`: a model's raw output.

use super::calls::{TOOLS, written_call};
use super::input::{Input, checks_part, show};
use json_suture::Status;
use json_suture::damage::Chunking;
use json_suture::stream::{Call, Decoder, Format, Update};
use serde_json::Value;
use std::collections::BTreeMap;

/// What a server's client has once it has joined the pieces.
#[derive(Debug, Default, PartialEq)]
struct Joined {
    text: String,
    reasoning: String,
    calls: Vec<Call>,
}

/// Any bytes give the same text, reasoning and calls however they are split into tokens, and the
/// pieces of a whole, certain call make up its value. A known call is as in `text_calls`. Says whether a
/// call was certain.
pub fn raw_text(data: &[u8]) -> bool {
    let mut is_certain = false;
    if checks_part(data, 0, 2) {
        let Input { text, mut chunking, .. } = Input::new(data);
        if chunking == Chunking::new([]) {
            chunking = Chunking::new([1 + data.len() / 2 % 7]);
        }
        let reason = if data.len().is_multiple_of(3) { "length" } else { "stop" };
        let whole = read(&text, &Chunking::new([]), reason);
        assert_eq!(read(&text, &chunking, reason), whole, "{} in {chunking:?}", show(&text));
        is_certain = whole.calls.iter().any(|call| value(call).is_some());
    }
    if checks_part(data, 1, 2) {
        let tokens = Chunking::new([1 + data.len() / 2 % 16]);
        is_certain |=
            written_call(data, |text, reason| read(text.as_bytes(), &tokens, reason).calls);
    }
    is_certain
}

/// The value of a call that may run, if serde_json can hold it.
fn value(call: &Call) -> Option<Value> {
    let recovery = call.recovery.as_ref().ok().filter(|_| call.concern.is_none())?;
    recovery.json().parse().ok().filter(|_| recovery.status() >= Status::Repaired)
}

fn read(text: &[u8], chunking: &Chunking, reason: &str) -> Joined {
    let mut decoder = Decoder::with_options(TOOLS.clone()).format(Format::Text);
    chunking.split(text).into_iter().for_each(|token| decoder.feed(token));
    decoder.finish_with(reason);
    // Pieces are never taken back, so those of a call that is not JSON may depend on the tokens.
    let mut arguments = BTreeMap::<usize, String>::new();
    let mut joined = Joined::default();
    for update in decoder.drain() {
        match update {
            Update::Text { text, .. } => joined.text += &text,
            Update::Reasoning { text, .. } => joined.reasoning += &text,
            Update::Start(head) => drop(arguments.entry(head.index).or_default()),
            Update::Arguments { index, text: piece, .. } => {
                let started = arguments.get_mut(&index);
                *started.unwrap_or_else(|| panic!("a piece has no start: {}", show(text))) +=
                    &piece;
            }
            Update::Call(call) => joined.calls.push(*call),
            _ => {}
        }
    }
    for call in &joined.calls {
        let pieces = arguments.get(&call.head.index).and_then(|json| json.parse().ok());
        // The pieces are what the model wrote, so they lack an ending that the schema forces.
        let is_cut = call.recovery.as_ref().is_ok_and(|recovery| recovery.truncated());
        let agrees = is_cut || value(call).is_none_or(|value| Some(value) == pieces);
        assert!(agrees, "{} in {chunking:?} gave {arguments:?}, {joined:?}", show(text));
    }
    joined
}
