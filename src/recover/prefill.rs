//! Starts a model's reply with the call so far, so that it writes only what is missing.

use super::draft::Draft;
use super::target::Target;
use crate::options::{Cut, Options};

/// How many characters a reply must share with the prefill to count as starting the call again.
const RESTART: usize = 16;
/// Each trim reads the call again, so a call that is cut very deep keeps some empty containers.
const MAX_TRIMS: usize = 8;

/// The call up to its cut. A long string is kept to its last character. Any other cut value is left
/// out with its key, since a model goes on badly from the middle of a word.
pub(super) fn text(draft: &Draft, target: &Target) -> String {
    let trim = if matches!(target, Target::Text(_)) { up_to_cut } else { before_cut_value };
    let own = draft.spelling.as_deref().and_then(trim);
    own.or_else(|| trim(&draft.text_to_cut(target.path(), 0))).unwrap_or_default()
}

/// Splits a cut `call` into what its completion keeps and what it drops. Anthropic refuses a prefill
/// that ends in a space, and any model's tokens start with one, so the first part ends in none.
fn split(call: &str, cut: Cut) -> Option<(&str, &str)> {
    let recovery = Options::new().ignore_final_newline(true).cut(cut).repair(call).ok()?;
    call.split_at_checked(recovery.json()[..recovery.completion()?.keep].trim_end().len())
}

fn up_to_cut(call: &str) -> Option<String> {
    let (kept, dropped) = split(call, Cut::Keep)?;
    // Half an escape stays too: a model that wrote `"\` as one token goes on with `n` regardless.
    Some(if dropped.trim_start().starts_with('\\') { call.trim_end() } else { kept }.into())
}

fn before_cut_value(call: &str) -> Option<String> {
    let trim = |call: &str| {
        let (kept, dropped) = split(call, Cut::Drop)?;
        Some([kept, if dropped.trim_start().starts_with(',') { "," } else { "" }].concat())
    };
    // A number at the very end would look cut, and so does a container with nothing in it yet, so
    // each is left out as if it were. The root has nothing before it, and stays.
    let is_opener = |c: char| matches!(c, '{' | '[') || c.is_whitespace();
    let shorter = |text: &String| trim(text.trim_end_matches(is_opener)).filter(|new| new != text);
    std::iter::successors(trim(call), shorter).take(MAX_TRIMS).last()
}

/// The whole call that `reply` makes of `prefill`, unless the reply starts the call again.
pub(super) fn join(prefill: &str, reply: &str) -> Option<String> {
    // llama.cpp repeats the prefill.
    if reply.starts_with(prefill) && prefill.len() > 1 {
        return Some(reply.into());
    }
    let start =
        |text: &str| text.chars().filter(|c| !c.is_whitespace()).take(RESTART).collect::<String>();
    let unfenced = reply.trim_start().trim_start_matches('`').trim_start_matches("json");
    let restarts = prefill.len() > 1 && start(unfenced).starts_with(&start(prefill));
    (!restarts).then(|| [prefill, reply].concat())
}
