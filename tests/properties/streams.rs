//! Provider streams.

use super::input::{Input, checks_part, is_json, show};
use super::wire::Api;
use json_suture::Status;
use json_suture::damage::arbitrary::Unstructured;
use json_suture::damage::{Chunking, Document};
use json_suture::stream::{Call, Decoder, Update};

/// Any bytes give the same well-formed updates in any chunking, and a call of known text that is
/// dropped at any byte comes out as a sound cut of it.
pub fn providers(data: &[u8]) {
    if checks_part(data, 0, 2) {
        let Input { text, options, mut chunking, .. } = Input::new(data);
        if chunking == Chunking::new([]) {
            chunking = Chunking::new([1 + data.len() / 2 % 61]);
        }
        let whole = decode(Decoder::with_options(options.clone()), &text, &Chunking::new([]));
        let split = decode(Decoder::with_options(options), &text, &chunking);
        assert_eq!(whole, split, "{} in {chunking:?}", show(&text));
        for report in whole.iter().map(Update::report) {
            assert!(is_json(&report) && !report.contains('\n'), "{} gave {report}", show(&text));
        }
    }
    if checks_part(data, 1, 2) {
        known_call(&mut Unstructured::new(&data[data.len().saturating_sub(64)..]));
    }
}

pub(super) fn calls(decoder: Decoder, wire: &[u8]) -> impl Iterator<Item = Call> + use<> {
    let call = |update| if let Update::Call(call) = update { Some(*call) } else { None };
    decode(decoder, wire, &Chunking::new([])).into_iter().filter_map(call)
}

pub(super) fn decode(mut decoder: Decoder, wire: &[u8], chunking: &Chunking) -> Vec<Update> {
    let mut updates = Vec::new();
    for chunk in chunking.split(wire) {
        decoder.feed(chunk);
        updates.extend(decoder.drain());
    }
    decoder.finish();
    updates.extend(decoder.drain());
    let end = updates.iter().position(|update| matches!(update, Update::End(_)));
    assert_eq!(end, Some(updates.len() - 1), "{} gave {updates:?}", show(wire));
    updates
}

fn known_call(u: &mut Unstructured<'_>) {
    let (format, width, dropped): (u8, u8, Option<u16>) = u.arbitrary().unwrap();
    let inner = Document::portable(u).unwrap();
    let arguments = Document::new(format!("{{\"a\":{inner}}}")).unwrap();
    let width = usize::from(width % 32) + arguments.text().len() / 8;
    let wire = Api::ALL[usize::from(format % 3)].stream(arguments.text(), false, width);
    let sent = &wire.as_bytes()[..dropped.map_or(wire.len(), |at| usize::from(at) % wire.len())];

    let updates = decode(Decoder::new(), sent, &Chunking::new([61]));
    let context = || format!("{} of {arguments:?} gave {updates:?}", show(sent));
    let mut whole = 0;
    for update in &updates {
        let Update::Call(call) = update else { continue };
        assert!(arguments.text().starts_with(&call.text), "{}", context());
        assert!(call.head.name.as_ref().is_none_or(|name| name == "send"), "{}", context());
        if let Ok(recovery) = &call.recovery {
            let faults = arguments.judge(call.text.len(), &recovery.clone().into());
            assert!(faults.is_empty(), "{faults:?}: {}", context());
            whole += usize::from(recovery.status() == Status::Intact);
        }
    }
    assert!(whole == 1 || dropped.is_some(), "{}", context());
}
