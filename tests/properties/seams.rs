//! Long strings that are finished in rounds.

use json_suture::Schema;
use json_suture::check::Checker;
use json_suture::damage::arbitrary::Unstructured;
use json_suture::recover::{Decision, Recoverer, Reply, Request};
use serde_json::{Value, json};
use std::sync::LazyLock;

/// The shortest repeat that proves a seam.
const PROOF: usize = 32;
/// Few, so that a text repeats itself, and awkward for JSON and for fences.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "b", "7", " ", "\n", "é", "😀", "\"", "\\", "\\n", "```\n", "{\"text\": \"", "\"}",
    "total += 1\n", "the same line, long enough to prove a seam\n",
];

static RECOVERER: LazyLock<Recoverer> = LazyLock::new(|| {
    let schema = Schema::from_value(&json!({"properties": {"text": {"type": "string"}}})).unwrap();
    Recoverer::new(Checker::new().schema(schema).unwrap()).authored("/text").unwrap().attempts(1)
});

/// A model that writes the right text, however it splits and repeats it, never gets a wrong one
/// executed. Says whether one was executed.
pub fn seams(data: &[u8]) -> bool {
    let u = &mut Unstructured::new(data);
    let (place, as_json, sizes): (u16, bool, [(u8, u8); 4]) = u.arbitrary().unwrap();
    let pieces = data.iter().skip(11).map(|byte| PIECES[usize::from(*byte) % PIECES.len()]);
    let text: String = ["Start: "].into_iter().chain(pieces).chain([" End."]).collect();
    let boundary = |at: usize| (0..=at).rfind(|at| text.is_char_boundary(*at)).unwrap();
    let unclosed = |text: &str, is_last: bool| {
        let json = json!({"text": text}).to_string();
        json[..json.len() - if is_last { 0 } else { 2 }].to_owned()
    };

    let mut held = 1 + boundary(usize::from(place) % (text.len() - 1));
    held = boundary(held).max(1);
    let request = Request::new(unclosed(&text[..held], false));
    let (mut sizes, mut replies, mut misleads) = (sizes.iter().cycle(), Vec::new(), false);
    let outcome = RECOVERER.run(request, |_| {
        let &(overlap, step) = sizes.next().unwrap();
        let from = boundary(held.saturating_sub(usize::from(overlap) % 128));
        let (received, end) = (&text[..held], boundary(held + 4 + 4 * usize::from(step)));
        let (piece, is_last) = (&text[from..end], end == text.len());
        // Too short a repeat, in a text that has its end again, looks just like a good one, or
        // like a remark before a good one.
        let proof = &received.as_bytes()[held.saturating_sub(PROOF)..];
        misleads |= held - from < proof.len()
            && piece.as_bytes().windows(proof.len()).any(|bytes| bytes == proof);
        held = end;
        // Only a marked end can be executed.
        replies.push(if as_json || is_last { unclosed(piece, is_last) } else { piece.into() });
        Ok::<_, &str>(Reply::from(replies[replies.len() - 1].clone()).cut(!is_last))
    });
    let is_judged = outcome.decision() == Decision::Execute && !misleads;
    if is_judged {
        let arguments: Value = serde_json::from_str(outcome.arguments()).unwrap();
        assert_eq!(arguments["text"], text, "{replies:?} gave {}", outcome.report());
        assert!(outcome.seams().iter().all(|seam| seam.proved), "{}", outcome.report());
    }
    is_judged
}
