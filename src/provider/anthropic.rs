//! Anthropic Messages.

use super::concern::Concern;
use super::reply::{CallParts, ReplyState, Stop};
use super::slot::Slot;
use super::{Ending, Source};
use crate::json::Json;

pub(super) const EVENTS: [&str; 6] = [
    "content_block_delta",
    "content_block_start",
    "content_block_stop",
    "message_start",
    "message_delta",
    "message_stop",
];

impl ReplyState {
    pub(super) fn anthropic(&mut self, kind: &str, event: Json<'_>) {
        let (position, delta) = (event.get("index").count(), event.get("delta"));
        // Blocks come one after another. If an earlier one has taken the place of a call's first
        // piece, empty arguments show nothing.
        if let Some(call) = self.slots.last_mut().filter(|_| position.is_some()) {
            call.is_pending |= call.position > position && call.awaits_pieces();
        }
        match kind {
            "message_start" => {
                self.restart();
                self.message(event.get("message"));
            }
            "content_block_start" => {
                if let Some((source, parts)) = self.block(event.get("content_block")) {
                    self.start_call(source, CallParts { position, ..parts });
                }
            }
            "content_block_delta" => {
                self.text(0, delta.get("text"));
                self.piece_at(position, delta.get("partial_json"));
            }
            "content_block_stop" => {
                // The `true` may have been cut.
                let is_incomplete = event.get("incomplete").text.starts_with('t');
                if let Some(slot) = self.end_call(position).filter(|_| is_incomplete) {
                    slot.withdraw(Concern::INCOMPLETE);
                }
            }
            "message_delta" => {
                self.usage(event.get("usage").get("output_tokens"));
                let reason = delta.get("stop_reason").word();
                self.stop_if(0, delta.get("stop_reason"));
                if reason.is_none() && event.is_whole && !self.slots.is_empty() {
                    // Some imitators never give a reason, and others give it in a later event.
                    let stop = Stop { reason: None, ending: Ending::Finished };
                    self.held.entry(0).or_insert(stop);
                }
            }
            // Without a `message_delta` before it, the stop reason was lost.
            "message_stop" if self.slots.iter().any(Slot::is_call) => {
                self.stop_all(Ending::Dropped)
            }
            "message_stop" => self.stop_all(Ending::Finished),
            _ => {
                self.release();
                self.message(event);
            }
        }
    }

    fn message(&mut self, message: Json<'_>) {
        let incomplete = message.get("incomplete_content");
        for block in message.get("content").items().chain(incomplete.items()) {
            let Some((source, parts)) = self.block(block) else { continue };
            let Some(slot) = self.whole_call(source, 0, parts) else { continue };
            if block.get("partial_json").exists() {
                slot.withdraw(Concern::INCOMPLETE);
            }
            // With `incomplete_content`, a cut block is there, and those in `content` are whole.
            slot.parsed &= !incomplete.exists();
            // A message with no stop reason is an SDK's snapshot, which closes what it has so far.
            slot.may_lack_reason = true;
        }
        if message.get("stop_reason").exists() {
            self.usage(message.get("usage").get("output_tokens"));
            self.stop_if(0, message.get("stop_reason"));
        }
    }

    /// Takes a block's text, or gives its call.
    fn block<'a>(&mut self, block: Json<'a>) -> Option<(Source, CallParts<'a>)> {
        self.text(0, block.get("text"));
        let parts = CallParts {
            id: block.get("id").or(|| block.get("tool_use_id")),
            name: block.get("name"),
            namespace: block.get("toolset_name"),
            is_from_code: block.get("caller").get("tool_id").exists(),
            arguments: block.get("input").or(|| block.get("partial_json")),
            ..CallParts::default()
        };
        match block.get("type").word().as_deref() {
            Some("tool_use" | "incomplete_tool_use") => Some((Source::Call, parts)),
            Some("fallback") => {
                // The provider has already run its own calls.
                let open = self.slots.iter_mut().filter(|slot| slot.head.source != Source::Server);
                open.for_each(|slot| slot.withdraw(Concern::FALLBACK));
                None
            }
            Some(kind) => kind.ends_with("_tool_use").then_some((Source::Server, parts)),
            // The block was cut before its type.
            None => parts.arguments.exists().then_some((Source::Call, parts)),
        }
    }
}
