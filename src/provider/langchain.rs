//! LangChain's message chunks and messages, as their `model_dump()` gives them.

use super::concern::Concern;
use super::reply::{CallParts, ReplyState};
use super::{Ending, Source};
use crate::call::JsonPrefix;
use crate::complete::Status;
use crate::json::Json;
use std::collections::BTreeSet;

const CALL_KEYS: [&str; 3] = ["id", "name", "args"];
/// LangChain passes the stop reason on under its provider's own key.
const REASON_KEYS: [&str; 4] = ["finish_reason", "stop_reason", "stopReason", "done_reason"];

impl ReplyState {
    pub(super) fn langchain(&mut self, message: Json<'_>) {
        if message.get("type").is("ai") {
            self.release();
        }
        self.content(0, message.get("content"));
        self.refuse(0, message.get("additional_kwargs").get("refusal"));
        self.usage(message.get("usage_metadata").get("output_tokens"));
        let reason = stop_reason(message.get("response_metadata"));
        let chunks = message.get("tool_call_chunks");
        // A chunk also has `tool_calls`, which LangChain made by closing whatever was unfinished.
        for chunk in chunks.items() {
            let position = chunk.get("index").count();
            self.delta(
                Source::Call,
                0,
                chunk.is_whole,
                CallParts { position, ..CallParts::of(chunk, CALL_KEYS) },
            );
        }
        if chunks.items().next().is_none() {
            let finished = message.is_whole
                && reason.word().is_some_and(|word| Ending::of(&word) == Ending::Finished);
            let (calls, invalid) =
                (message.get("tool_calls").items(), message.get("invalid_tool_calls").items());
            // The two lists do not say which call was last, but one that is cut must be.
            let is_cut = |call: Json<'_>| {
                let text = call.get("args").to_text();
                let prefix = JsonPrefix::read(&text);
                !prefix.is_damaged && !prefix.root().is_whole
            };
            let last = if invalid.clone().any(is_cut) {
                None
            } else {
                calls.clone().count().checked_sub(1)
            };
            for (at, call) in calls.enumerate() {
                let parts = CallParts::of(call, CALL_KEYS);
                if !finished && Some(at) == last {
                    self.last_call(parts, reason.exists());
                } else if let Some(slot) = self.whole_call(Source::Call, 0, parts) {
                    slot.may_be_last = Some(at) == last;
                }
            }
            for call in invalid {
                let slot = self.whole_call(Source::Call, 0, CallParts::of(call, CALL_KEYS));
                // Valid calls may have no arguments, so this one's were lost.
                if let Some(slot) = slot.filter(|slot| slot.text.trim_ascii().is_empty()) {
                    slot.withdraw(Concern::INCOMPLETE);
                }
            }
        }
        self.withdraw_before_fallback(message.get("content"));
        self.stop_if(0, reason);
    }

    /// Anthropic's blocks are passed on in `content`, and only the calls after a fallback stand.
    fn withdraw_before_fallback(&mut self, content: Json<'_>) {
        let blocks = content.items().enumerate();
        let fallbacks = blocks.filter(|(_, block)| block.get("type").is("fallback"));
        let Some((at, _)) = fallbacks.last() else { return };
        let ids = content.items().skip(at).filter_map(|block| block.get("id").word());
        let later: BTreeSet<_> = ids.collect();
        for slot in self.slots.iter_mut().filter(|slot| slot.is_call()) {
            if !slot.head.id.as_deref().is_some_and(|id| later.contains(id)) {
                slot.withdraw(Concern::FALLBACK);
            }
        }
    }

    /// A message may have been merged from chunks, so without a normal finish its last value may have
    /// been closed by LangChain: `{"command":"rm -r build"}` goes back to `{"command":"rm -r build`.
    /// If it `has_reason`, the server may have closed it before that.
    fn last_call(&mut self, parts: CallParts<'_>, has_reason: bool) {
        let Some(at) = self.open(Source::Call, 0) else { return };
        self.extend(Some(at), parts.without_arguments());
        let is_closing = |c: char| matches!(c, '}' | ']') || c.is_ascii_whitespace();
        let open = parts.arguments.text.trim_end_matches(is_closing);
        let slot = &mut self.slots[at];
        slot.push(open.strip_suffix('"').unwrap_or(open), &mut self.out);
        // What the schema would complete may lack a member that LangChain left out.
        let is_completed = slot.live.recovery().is_ok_and(|one| one.status() >= Status::Repaired);
        (slot.may_be_last, slot.has_ended, slot.was_reopened) =
            (true, true, has_reason || is_completed);
    }
}

fn stop_reason(metadata: Json<'_>) -> Json<'_> {
    // OpenAI's Responses have a status, and a reason only if they are incomplete.
    let status = Some(metadata.get("status")).filter(|status| !status.is("in_progress"));
    let own = REASON_KEYS.map(|key| metadata.get(key));
    let mut all =
        own.into_iter().chain([metadata.get("incomplete_details").get("reason")]).chain(status);
    all.find(|reason| reason.word().is_some()).unwrap_or_default()
}
