//! Gemini, whose events are each shaped like a whole response.

use super::json::Json;
use super::leak::malformed;
use super::reply::Reply;
use super::slot::Slot;
use super::{Ending, FailureKind, Source};

impl Reply {
    pub(super) fn gemini(&mut self, event: Json<'_>) {
        self.usage(event.get("usageMetadata").get("candidatesTokenCount"));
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
            if let Some(reason) = candidate.get("finishReason").word() {
                let message = candidate.get("finishMessage").body().map(crate::scan::unescape);
                if let Some(leak) = message.as_deref().and_then(malformed) {
                    self.leaked(choice, leak, Some(&reason), Ending::Failed);
                }
                self.stop(choice, Some(&reason));
            }
        }
        if let Some(reason) = event.get("promptFeedback").get("blockReason").word() {
            self.stop(0, Some(&reason));
        }
    }

    fn function_call(&mut self, choice: usize, call: Json<'_>) {
        let parts @ [id, name, args] = [call.get("id"), call.get("name"), call.get("args")];
        let (partial, continues) = (call.get("partialArgs"), call.get("willContinue").is_true());
        let goes_on = |slot: &Slot| {
            slot.partial_args.as_ref().is_some_and(|args| !args.ended)
                && id.word().is_none_or(|id| slot.head.id.as_deref().is_none_or(|own| own == id))
                && name.word().is_none_or(|name| slot.head.name.as_deref() == Some(&name))
        };
        let at = match self.find(choice, goes_on) {
            Some(at) => at,
            None if !continues && !partial.exists() || args.text.contains('"') => {
                return self.whole_call(Source::Call, choice, parts);
            }
            None => {
                let Some(at) = self.open(Source::Call, choice) else { return };
                self.identify(at, id, name);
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
            slot.push(if slot.text.is_empty() { "{" } else { "" }, &mut self.out);
            slot.push(&text, &mut self.out);
        }
        if !continues && call.whole && !slot.frozen {
            let end = writer.end();
            match slot.text.is_empty() {
                true => slot.take(args, &mut self.out),
                false => slot.push(&end, &mut self.out),
            }
        }
        (slot.parsed, slot.partial_args) = (true, Some(writer));
        if !readable {
            let message = format!(
                "the event at byte {} has partialArgs without a usable path or value",
                self.offset
            );
            self.fail(FailureKind::BadEvent, message, None);
        }
    }
}
