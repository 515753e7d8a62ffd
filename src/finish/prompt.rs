//! What a follow-up says to the model. Text of the call's own is quoted as JSON.

use super::draft::{Draft, LONG, last_elements};
use super::seam;
use crate::json::{Quoted, Tape, ToJson, children, pointer, unescape};

/// The result of a call that came whole before the cut one.
pub(super) const KEPT: &str = "Not run yet. This call is saved, so do not make it again.";

/// Asks for the rest of `draft`, which is a call of `tool`, or else the reply's own JSON. `refusal`
/// says what was wrong with the last answer.
pub(super) fn ask(draft: &Draft, tool: Option<&str>, refusal: Option<&str>) -> String {
    let tape = Tape::new(&draft.shown);
    let (root, (target, path)) = (tape.root(), draft.target(tape.root()));
    let (mut text, again) = match tool {
        Some(tool) => (
            "Not run: the token limit cut this call off".to_owned(),
            format!("Call {} again", Quoted(tool)),
        ),
        None => (
            "The token limit cut your answer off".into(),
            "Answer again as JSON of the same form".into(),
        ),
    };
    if draft.lacks_only_members() {
        text += &format!(
            " before its end. {again}, in full, with the same values and all that you meant to add."
        );
    } else {
        let name = match pointer::keys(&path).count() {
            0 => "the JSON".into(),
            1 => Quoted(&path[1..]).to_string(),
            _ => format!("the value at {}", Quoted(&path)),
        };
        let (what, end) = match target.body() {
            Some(body) => ("text", seam::tail(&unescape(body)).to_json()),
            None if target.is_array() => ("list", last_elements(target).join(",")),
            None => (
                "object",
                children(target)
                    .last()
                    .map(|(key, value)| format!("{}:{}", key.to_json(), value.to_json()))
                    .unwrap_or_default(),
            ),
        };
        text += &format!(
            " inside {name}. What is shown above is saved. {again}, with only the rest of {name}."
        );
        if !matches!(&*end, "" | "\"\"") {
            text += &format!(
                " Start it with exactly this, which is how the saved {what} ends:\n{end}\n"
            );
            text += "Then go on to the very end, and leave nothing out.";
        }
        text += " The parts will be joined into one, so keep the other values as they are.";
        if pointer::keys(pointer::parent(&path)).any(|key| pointer::index(&key).is_some()) {
            text += " In each list around it, leave out the elements before the unfinished one.";
        }
    }
    let whole = root
        .members()
        .take(root.members().count() - usize::from(draft.depth > 0 && root.is_object()));
    let saved: Vec<_> =
        whole.filter(|(_, value)| value.text.len() > LONG).map(|(key, _)| key.to_json()).collect();
    if !saved.is_empty() && (draft.depth > 0 || draft.lacks_only_members()) {
        text += &format!(
            " Give an empty value for {}: that is saved in full, and will be put back.",
            saved.join(" and ")
        );
    }
    if let Some(refusal) = refusal {
        text += &format!(" Your last try could not be used, because {refusal}.");
    }
    text
}
