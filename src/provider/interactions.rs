//! Gemini's Interactions API, in which a reply is a list of steps.

use super::reply::{CallParts, ReplyState};
use super::{Ending, Source};
use crate::json::Json;

impl ReplyState {
    pub(super) fn interactions(&mut self, kind: &str, event: Json<'_>) {
        let (position, delta) = (event.get("index").count(), event.get("delta"));
        match kind {
            "interaction.created" => self.restart(),
            "interaction.cancelled" => self.stop(0, Some("cancelled")),
            // Any other status comes again in the last event.
            "interaction.status_update" => {
                let status = event.get("status").word();
                if let Some(status) = status.filter(|status| Ending::of(status) == Ending::Failed) {
                    self.stop(0, Some(&status));
                }
            }
            _ if event.get("step").exists() => {
                if let Some((source, parts)) = self.step(event.get("step"), true) {
                    self.start_call(source, CallParts { position, ..parts });
                }
            }
            _ if delta.get("type").is("text") => self.text(0, delta.get("text")),
            _ if delta.exists() => self.piece_at(position, delta.get("arguments")),
            "step.stop" => drop(self.end_call(position)),
            _ if kind.starts_with("step.") => {}
            _ => self.interaction(event.get("interaction").or(|| event)),
        }
    }

    /// The last event of a stream, or a reply that was not streamed.
    fn interaction(&mut self, interaction: Json<'_>) {
        let (steps, was_streamed) = (interaction.get("steps").items(), !self.slots.is_empty());
        // A stored interaction has its earlier turns too, whose calls have been answered.
        let is_input = |step: &Json<'_>| {
            ["user_input", "function_result"].iter().any(|kind| step.get("type").is(kind))
        };
        let earlier = steps.clone().zip(1..).filter(|(step, _)| is_input(step)).last();
        let takes_text = self.text_of(0).is_none();
        for step in steps.skip(earlier.map_or(0, |(_, count)| count)) {
            let Some((source, parts)) = self.step(step, takes_text) else { continue };
            let id = parts.id.word();
            let seen =
                self.find(0, |slot| id.is_none() || slot.head.id.as_deref() == id.as_deref());
            if !was_streamed || seen.is_none() {
                self.whole_call(source, 0, parts);
            }
        }
        let usage = interaction.get("usage");
        self.usage_with(usage.get("total_output_tokens"), usage.get("total_thought_tokens"));
        self.stop_if(0, interaction.get("status"));
    }

    /// Takes a step's text, or gives its call.
    fn step<'a>(&mut self, step: Json<'a>, takes_text: bool) -> Option<(Source, CallParts<'a>)> {
        let parts = CallParts::of(step, ["id", "name", "arguments"]);
        match &*step.get("type").word()? {
            "function_call" => Some((Source::Call, parts)),
            "model_output" if takes_text => {
                self.content(0, step.get("content"));
                None
            }
            kind => kind.ends_with("_call").then_some((Source::Server, parts)),
        }
    }
}
