//! Starts a model's reply with the call so far, so that it writes only what is missing.

use super::draft::Draft;
use super::target::{Target, shown};
use crate::json::{Json, Tape, children};

/// How many characters a reply must share with the prefill to count as starting the call again.
const RESTART: usize = 16;

/// The call up to its last whole value, or up to the last whole word of a long string, since a model
/// goes on badly from the middle of one. For a recheck it has all of the target but its closer.
pub(super) fn text(draft: &Draft, target: &Target, is_recheck: bool) -> String {
    let call = draft.spelling.clone().unwrap_or_else(|| draft.root.text_to_cut());
    let tape = Tape::new(&call);
    let value = tape.root().at(target.path());
    let end = match (value, target.text(&draft.root)) {
        (Some(value), _) if is_recheck => value.span_in(&call).end - usize::from(value.is_whole),
        (Some(value), Some(text)) => {
            let (lines, words) = shown(text);
            let length = spelled_length(&value.text[1..], lines.chars().chain(words.chars()));
            value.span_in(&call).start + 1 + length
        }
        _ => match last_whole(tape.root()).map(|last| last.span_in(&call).end) {
            Some(end) if call[end..].trim_start().starts_with(',') => {
                call.len() - call[end..].trim_start().len() + 1
            }
            Some(end) => end,
            None => {
                call.find(['{', '[']).filter(|_| tape.root().is_container()).map_or(0, |at| at + 1)
            }
        },
    };
    // Anthropic refuses a prefill that ends in a space, and any model's tokens start with one.
    call.get(..end).unwrap_or_default().trim_end().into()
}

/// The last value inside `json` whose end was seen.
fn last_whole(json: Json<'_>) -> Option<Json<'_>> {
    let whole = |child: Json<'_>| child.is_whole;
    children(json)
        .filter_map(|(_, child)| if whole(child) { Some(child) } else { last_whole(child) })
        .last()
}

/// How many bytes at the start of a JSON string's `body` spell `text`.
fn spelled_length(body: &str, text: impl Iterator<Item = char>) -> usize {
    text.fold(0, |at, c| match body.as_bytes().get(at..at + 2) {
        Some(b"\\u") => at + 6 * c.len_utf16(),
        Some([b'\\', _]) => at + 2,
        _ => at + c.len_utf8(),
    })
}

/// The whole call that `reply` makes of `prefill`, unless the reply starts the call again.
pub(super) fn join(prefill: &str, reply: &str) -> Option<String> {
    // llama.cpp and Mistral repeat the prefill.
    if reply.starts_with(prefill) && prefill.len() > 1 {
        return Some(reply.into());
    }
    let start =
        |text: &str| text.chars().filter(|c| !c.is_whitespace()).take(RESTART).collect::<String>();
    let unfenced = reply.trim_start().trim_start_matches('`').trim_start_matches("json");
    let restarts = prefill.len() > 1 && start(unfenced).starts_with(&start(prefill));
    (!restarts).then(|| [prefill, reply].concat())
}
