//! Starts a model's reply with the call so far, so that it writes only what is missing.

use super::draft::Draft;
use super::target::Target;
use crate::options::{Cut, Options};

/// How many characters a reply must share with the prefill to count as starting the call again.
const RESTART: usize = 16;

/// The call up to its cut. A long string is kept to its last character. Any other cut value is left
/// out with its key, since a model goes on badly from the middle of a word.
pub(super) fn text(draft: &Draft, target: &Target) -> String {
    let is_text = matches!(target, Target::Text(_));
    let options =
        Options::new().ignore_final_newline(true).cut(if is_text { Cut::Keep } else { Cut::Drop });
    let trim = |call: &str| {
        let recovery = options.repair(call).ok()?;
        let kept = &recovery.json()[..recovery.completion()?.keep];
        // Anthropic refuses a prefill that ends in a space, and any model's tokens start with one.
        let (kept, dropped) = call.split_at_checked(kept.trim_end().len())?;
        let has_comma = !is_text && dropped.trim_start().starts_with(',');
        Some([kept, if has_comma { "," } else { "" }].concat())
    };
    // A number at the very end would look cut, so it is left out as if it were.
    let trim = |call: &str| trim(call).map(|once| trim(&once).filter(|_| !is_text).unwrap_or(once));
    let own = draft.spelling.as_deref().and_then(trim);
    own.or_else(|| trim(&draft.text_to_cut(target.path(), 0))).unwrap_or_default()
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
