//! Gemini, whose events are each shaped like a whole response.

use super::Source;
use super::protocol::Fault;
use super::reply::{CallParts, ReplyState};
use super::slot::Slot;
use crate::call::TextCall;
use crate::json::Json;

impl ReplyState {
    pub(super) fn gemini(&mut self, event: Json<'_>) {
        let usage = event.get("usageMetadata");
        self.usage_with(usage.get("candidatesTokenCount"), usage.get("thoughtsTokenCount"));
        for candidate in event.get("candidates").items() {
            let choice = candidate.get("index").count().unwrap_or(0);
            for part in candidate.get("content").get("parts").items() {
                if !part.get("thought").is_true() {
                    self.text(choice, part.get("text"));
                }
                let call = part.get("functionCall");
                if call.exists() {
                    self.function_call(choice, call);
                }
            }
            let reason = candidate.get("finishReason");
            let attempt = TextCall::in_gemini_message(&candidate.get("finishMessage").to_text());
            self.deliver_attempts(choice, attempt.into_iter().collect(), reason);
            self.stop_if(choice, reason);
        }
        self.stop_if(0, event.get("promptFeedback").get("blockReason"));
    }

    fn function_call(&mut self, choice: usize, call: Json<'_>) {
        let parts @ CallParts { id, name, arguments: args, .. } =
            CallParts::of(call, ["id", "name", "args"]);
        let (partial, continues) = (call.get("partialArgs"), call.get("willContinue").is_true());
        let goes_on = |slot: &Slot| {
            slot.partial_args.as_ref().is_some_and(|args| !args.ended)
                && id.word().is_none_or(|id| slot.head.id.as_deref().is_none_or(|own| own == id))
                && name.word().is_none_or(|name| slot.head.name.as_deref() == Some(&name))
        };
        // A header begins a call, even if the last one of that name has not ended.
        let is_header = name.exists() && continues && !partial.exists();
        let at = match self.find(choice, goes_on).filter(|_| !is_header) {
            Some(at) => at,
            None if !continues && !partial.exists() || args.text.contains('"') => {
                self.whole_call(Source::Call, choice, parts);
                return;
            }
            None => {
                let Some(at) = self.open(Source::Call, choice) else { return };
                self.extend(Some(at), parts.without_arguments());
                self.slots[at].partial_args = Some(Box::default());
                at
            }
        };
        let mut readable = true;
        let slot = &mut self.slots[at];
        let Some(mut writer) = slot.partial_args.take() else { return };
        for arg in partial.items() {
            let (text, read) = writer.take(arg);
            readable &= read;
            self.out.clock += 1;
            slot.touched_at = self.out.clock;
            slot.push(if slot.text.is_empty() { "{" } else { "" }, &mut self.out);
            slot.push(&text, &mut self.out);
        }
        if !continues && call.is_whole && !slot.has_gap {
            let end = writer.end();
            match slot.text.is_empty() {
                true => slot.take(args, &mut self.out),
                false => slot.push(&end, &mut self.out),
            }
            slot.has_ended = true;
        }
        (slot.parsed, slot.partial_args) = (true, Some(writer));
        if !readable {
            self.fault(Fault::LostEvent);
            self.bad_event("has partialArgs without a usable path or value");
        }
    }
}
