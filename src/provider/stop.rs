//! When a reply begins and ends.
//!
//! A stop reason is held until the stream is over, since what follows it may change a call: the
//! count of tokens, a piece that came late, or an error. Only calls that arrived whole in one piece
//! need not wait.

use super::concern::Concern;
use super::protocol::{Fault, Protocol};
use super::reason::is_refusal;
use super::reply::{ReplyState, Stop};
use super::slot::Slot;
use super::update::{End, Ending, FailureKind, Format, Source, Update};
use crate::json::Json;

impl ReplyState {
    /// Ends a choice, if the event has a reason for that.
    pub(super) fn stop_if(&mut self, choice: usize, reason: Json<'_>) {
        if let Some(reason) = reason.word() {
            self.stop(choice, Some(&reason));
        }
    }

    /// Ends a choice with the provider's reason. `None` is a normal finish that gave no reason.
    pub(super) fn stop(&mut self, choice: usize, reason: Option<&str>) {
        let ending = match reason.map_or(Ending::Finished, Ending::of) {
            _ if self.event_is_error => Ending::Failed,
            Ending::Finished if self.event_is_cut => Ending::Dropped,
            ending => ending,
        };
        // Of two stop reasons, the worse counts.
        let earlier = self.held.remove(&choice);
        let stop = earlier
            .filter(|earlier| ending == Ending::Finished && earlier.reason.is_some())
            .unwrap_or_else(|| Stop { reason: reason.map(String::from), ending });
        let awaits_usage = self.token_limit.is_some() && !self.event_has_usage;
        let may_change =
            |slot: &Slot| slot.head.choice == choice && (awaits_usage || self.may_get_more(slot));
        let can_wait = !Protocol::of(self.format).ends_at_stop && !self.event_is_whole_reply;
        if can_wait
            && matches!(stop.ending, Ending::Finished | Ending::Cut)
            && self.slots.iter().any(may_change)
        {
            self.held.insert(choice, stop);
        } else {
            self.end_choice(choice, stop);
        }
    }

    fn may_get_more(&self, slot: &Slot) -> bool {
        let is_new = slot.opened_at >= self.event_began_at;
        match slot.is_call() {
            // A `{}` holds no place if it comes with the stop reason.
            true => {
                slot.pieces > 1
                    || !is_new && slot.is_blank()
                    || slot.may_grow() && slot.is_unfinished()
            }
            false => !is_new,
        }
    }

    /// Ends the choices that were held.
    pub(super) fn release(&mut self) {
        for (choice, stop) in std::mem::take(&mut self.held) {
            self.end_choice(choice, stop);
        }
    }

    fn end_choice(&mut self, choice: usize, Stop { reason, ending }: Stop) {
        let is_repeat = self.slots.is_empty() && self.stop_reason == reason;
        let has_refusal = self.slots.iter().any(|slot| !slot.refusal.is_empty());
        self.stop_reason = reason.clone();
        self.closed_choices.insert(choice);
        self.close(|slot| slot.head.choice == choice, reason.as_deref(), ending);
        // An error or a refusal with a message of its own is reported with that.
        let is_reported = is_repeat || has_refusal || self.event_is_error;
        if let Some(reason) = reason.filter(|_| ending == Ending::Failed && !is_reported) {
            let (kind, what) = match is_refusal(&reason) {
                true => (FailureKind::Refused, "the reply was refused or filtered"),
                false => (FailureKind::Provider, "the provider gave the reply up"),
            };
            self.fail(kind, format!("{what}: {reason}"), Some(reason));
        }
    }

    /// Ends everything with an error.
    pub(super) fn abort(&mut self) {
        self.held.clear();
        self.close(|_| true, None, Ending::Failed);
    }

    /// Ends whatever has had no stop reason.
    pub(super) fn stop_all(&mut self, ending: Ending) {
        self.release();
        if self.ended.is_none() || !self.slots.is_empty() {
            // A server that puts text and calls in different choices may give only one a stop reason.
            let is_shared = ending == Ending::Finished && Protocol::of(self.format).has_choices;
            let reason = self.stop_reason.take().filter(|_| is_shared);
            self.stop_reason = reason.clone();
            self.close(|_| true, reason.as_deref(), reason.as_deref().map_or(ending, Ending::of));
        }
        self.report_missing();
    }

    /// The stream says that it is over, with `[DONE]` or the like.
    pub(super) fn done(&mut self) {
        let has_reason = self.stop_reason.is_some() || !self.held.is_empty();
        let growing = self.slots.iter().find(|slot| slot.is_call() && slot.may_grow());
        match growing.map(|slot| slot.head.choice).filter(|_| !has_reason) {
            // This takes the place of the stop reason, and may have come too early as that may.
            Some(choice) => self.stop(choice, None),
            None => {
                self.stop_all(Ending::Finished);
                self.is_done = true;
            }
        }
    }

    /// Starts a reply. One that is still under way was abandoned, and the new one takes its place.
    pub(super) fn restart(&mut self) {
        self.release();
        self.replace_reply(|_| true);
    }

    /// As [`restart`](Self::restart), when the new reply may have begun already.
    pub(super) fn replace_reply(&mut self, is_old: impl Fn(&Slot) -> bool) {
        if self.slots.iter().any(&is_old) {
            self.slots
                .iter_mut()
                .filter(|slot| is_old(slot))
                .for_each(|slot| slot.withdraw(Concern::RESTART));
            self.close(is_old, None, Ending::Failed);
        }
        self.begin_reply();
        self.repeats.next_reply();
    }

    /// Ends a model's raw text. No server stands between, so without a reason it has finished.
    pub(super) fn end_raw_text(&mut self, reason: Option<&str>) {
        let is_finished = self.passed_limit.is_none()
            && reason.is_none_or(|reason| Ending::of(reason) == Ending::Finished);
        let Some(raw) = &mut self.raw_text else { return };
        raw.finish(is_finished, &mut self.out);
        if raw.is_damaged {
            self.fault(Fault::LostEvent);
            self.fail(FailureKind::BadEvent, "the text is not valid UTF-8".into(), None);
        }
        self.format = Some(Format::Text);
        self.open(Source::Content, 0);
        if self.passed_limit.is_none() {
            self.stop(0, reason);
        }
    }

    /// Ends the input, which was `len` bytes long. `unreadable` is what its first bytes say against it.
    pub(super) fn finish(&mut self, len: usize, unreadable: Option<&str>) {
        let unreadable =
            unreadable.filter(|_| self.format.is_none() && self.passed_limit.is_none());
        let may_be_event = self.other_format.is_none() && self.event_is_cut;
        if let Some((kind, message)) = self.passed_limit.take() {
            self.abort();
            self.fail(kind, message, None);
        } else if unreadable.is_none() && (self.format.is_some() || self.delivered || may_be_event)
        {
            self.offset = len;
            let is_whole = self.event_is_whole_reply;
            self.stop_all(if is_whole { Ending::Finished } else { Ending::Dropped });
        }
        let format = self.shown_format();
        if unreadable.is_some() || format.is_none() && !self.delivered {
            let message = match (unreadable, self.named_format.zip(self.other_format)) {
                (Some(why), _) => why.into(),
                (_, Some((named, other))) => {
                    format!("the events are in the format {other}, not {named}")
                }
                _ if len == 0 => "the input is empty".into(),
                _ => format!(
                    "no provider's event was found in {len} bytes; a model's raw output needs the format {}",
                    Format::Text
                ),
            };
            (self.offset, self.ended, self.stop_reason) = (len, None, None);
            self.fail(FailureKind::UnknownFormat, message, None);
        }
        self.out.updates.push(Update::End(End {
            format,
            ending: self.ended.unwrap_or(Ending::Dropped),
            stop_reason: self.stop_reason.take(),
            output_tokens: self.output_tokens,
        }));
    }
}
