//! The library's front ends against each other. The agreement test adds the command and the bindings.

use super::input::{Input, checks_part, seen, show};
use super::streams::decode;
use json_suture::damage::arbitrary::Unstructured;
use json_suture::damage::{Chunking, Damaged};
use json_suture::stream::{Decoder, Events, Update};
use json_suture::{Family, Live, Options, Status};
use serde_json::{Value, json};

/// A live value, its patches, events and a provider's stream give the verdict that `repair` gives.
/// Says whether there was a value.
pub fn front_ends(data: &[u8]) -> bool {
    let Input { text, chunking, .. } = Input::new(data);
    // Random bytes seldom hold a value, so those that hold none generate a document.
    agree(&text, &chunking)
        || checks_part(data, 0, 3) && {
            let (chunking, damaged): (_, Damaged) = Unstructured::new(data).arbitrary().unwrap();
            agree(damaged.bytes(), &chunking)
        }
}

fn agree(text: &[u8], chunking: &Chunking) -> bool {
    let expected = json_suture::repair(text);
    let context = || format!("{} in {chunking:?}", show(text));

    if checks_part(text, 0, 2) {
        let (mut live, mut copy) = (Live::new(), Value::Null);
        let fed = chunking.split(text).into_iter().try_for_each(|chunk| {
            live.feed_with(chunk, |patch| assert!(patch.apply(&mut copy), "{}", context()))
        });
        assert_eq!(&copy, live.value(), "{}", context());
        assert_eq!(seen(&fed.and_then(|()| live.finish())), seen(&expected), "{}", context());
    }
    let Ok(expected) = expected else { return false };
    if !checks_part(text, 1, 2) {
        return true;
    }

    // Events give each of several values, so they have none to set aside.
    let mut events = Events::new();
    let fed = chunking.split(text).into_iter().try_for_each(|chunk| events.feed(chunk, |_, _| {}));
    let status = fed.and_then(|()| events.finish(|_, _| {})).ok();
    let is_intact = expected.status() == Status::Intact;
    let is_one = expected.repairs().iter().all(|repair| repair.kind.family() != Family::Several);
    assert!(!is_one || (status == Some(Status::Intact)) == is_intact, "{}", context());

    // The decoder knows that `{}` may only hold the place of arguments, and that a server may resend.
    let is_plain = Options::new().strict(true).repair(text).is_ok() && text.starts_with(b"{\"");
    if let Some(arguments) = std::str::from_utf8(text).ok().filter(|_| is_plain) {
        let call = json!({"id": "c", "function": {"name": "f", "arguments": arguments}});
        let choice = json!({"delta": {"tool_calls": [call]}, "finish_reason": "length"});
        let wire = format!("data: {}\n\n", json!({"choices": [choice]}));
        let updates = decode(Decoder::new(), wire.as_bytes(), &Chunking::new([]));
        let Update::Call(call) = &updates[0] else { panic!("{updates:?}: {}", context()) };
        assert_eq!(seen(&call.recovery), seen(&Ok(expected)), "{}", context());
    }
    true
}
