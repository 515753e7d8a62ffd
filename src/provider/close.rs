//! The end of a reply: its calls are delivered, and whatever is missing from it is reported.

use super::reason::{StopReason, is_refusal};
use super::reply::ReplyState;
use super::slot::{Slot, Withdrawal};
use super::{End, Ending, FailureKind, Source, Update};
use crate::call::{TextCall, read_text};
use crate::json::Json;
use std::collections::BTreeMap;

/// What the end of a reply has given so far.
#[derive(Default)]
struct Delivered {
    call: bool,
    content: bool,
    /// What there was of a call that could not be delivered.
    lost: Option<String>,
}

impl Delivered {
    fn note_call(&mut self, was_delivered: bool) {
        self.call |= was_delivered;
        if !was_delivered {
            self.lost = Some("a call began, but neither its name nor its arguments arrived".into());
        }
    }
}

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
        let is_repeat = self.slots.is_empty() && self.stop_reason.as_deref() == reason;
        let has_refusal = self.slots.iter().any(|slot| !slot.refusal.is_empty());
        self.stop_reason = reason.map(String::from);
        self.close(Some(choice), ending);
        // An error or a refusal with a message of its own is reported with that.
        let is_reported = is_repeat || has_refusal || self.event_is_error;
        if let Some(reason) = reason.filter(|_| ending == Ending::Failed && !is_reported) {
            let (kind, what) = match is_refusal(reason) {
                true => (FailureKind::Refused, "the reply was refused or filtered"),
                false => (FailureKind::Provider, "the provider gave the reply up"),
            };
            self.fail(kind, format!("{what}: {reason}"), Some(reason.into()));
        }
    }

    /// Ends whatever has had no stop reason.
    pub(super) fn stop_all(&mut self, ending: Ending) {
        if self.ended.is_none() || !self.slots.is_empty() {
            self.stop_reason = None;
            self.close(None, ending);
        }
    }

    /// Starts a reply. One that is still under way was abandoned, and the new one takes its place.
    pub(super) fn restart(&mut self) {
        if !self.slots.is_empty() {
            self.slots.iter_mut().for_each(|slot| slot.withdraw(Withdrawal::Restart));
            self.stop_all(Ending::Failed);
        }
        self.last_calls.clear();
        self.begin();
    }

    /// Delivers the calls and the text of one choice, or of all.
    pub(super) fn close(&mut self, choice: Option<usize>, mut ending: Ending) {
        let reason = choice.and(self.stop_reason.clone());
        let closing = |slot: &mut Slot| choice.is_none_or(|choice| slot.head.choice == choice);
        let mut slots: Vec<_> = self.slots.extract_if(.., closing).collect();
        // A stop reason that is only repeated says nothing new.
        let is_repeat = slots.is_empty() && self.ended.is_some();
        let refusal: String = slots.iter().map(|slot| &*slot.refusal).collect();
        if !refusal.is_empty() {
            ending = Ending::Failed;
            slots.iter_mut().for_each(|slot| slot.withdraw(Withdrawal::Refusal));
        }
        self.withdraw_repeats(&mut slots, ending);
        let own_calls = slots.iter().filter(|slot| slot.head.source == Source::Call);
        let own_names: Vec<_> = own_calls.map(|slot| slot.head.name.clone()).collect();
        let mut delivered = Delivered::default();
        for slot in slots {
            match slot.is_call() {
                true => delivered.note_call(self.deliver(slot, reason.as_deref(), ending)),
                false => self.close_text(slot, &own_names, &reason, ending, &mut delivered),
            }
        }
        self.ended = Some(ending);
        if !refusal.is_empty() {
            self.fail(FailureKind::Refused, format!("the model refused: {refusal}"), None);
        } else if ending != Ending::Failed && !is_repeat {
            self.report_missing(delivered, reason.as_deref(), ending);
        }
    }

    /// Keeps a call from running twice when a server sends it again after its stop reason.
    fn withdraw_repeats(&mut self, slots: &mut [Slot], ending: Ending) {
        let mut calls = BTreeMap::new();
        for slot in slots.iter_mut().filter(|slot| slot.head.source == Source::Call) {
            let Some(id) = slot.head.id.clone() else { continue };
            let call = [slot.head.name.as_deref().unwrap_or_default(), &slot.text].join("\n");
            if slot.withdrawal.is_some() || ending == Ending::Failed {
                continue;
            } else if self.last_calls.get(&id) == Some(&call) {
                slot.withdraw(Withdrawal::Repeat);
            }
            calls.insert(id, call);
        }
        if !calls.is_empty() {
            self.last_calls = calls;
        }
    }

    /// Delivers the calls that are written in a choice's text, or else the JSON in it. `own_names`
    /// are those of the calls that the server itself picked out.
    fn close_text(
        &mut self,
        text: Slot,
        own_names: &[Option<String>],
        reason: &Option<String>,
        ending: Ending,
        delivered: &mut Delivered,
    ) {
        let found = read_text(&text.text, self.out.options.schema.as_ref());
        let (choice, withdrawal) = (text.head.choice, text.withdrawal);
        let mut lost = found.unreadable;
        if found.calls.is_empty() && lost.is_none() {
            let is_content = self.deliver(text, reason.as_deref(), ending);
            delivered.content |= is_content;
            lost = found.promised.filter(|_| !is_content && own_names.is_empty());
        }
        for mut call in found.calls {
            // The text may only be telling of the call that the server picked out.
            let may_repeat = !call.is_marked && !own_names.is_empty();
            call.arguments.is_guess |= may_repeat || own_names.contains(&call.name);
            let mut slot = Slot::of_text_call(choice, call, &mut self.out);
            slot.withdrawal = withdrawal;
            delivered.note_call(self.deliver(slot, reason.as_deref(), ending));
        }
        delivered.lost = lost.or(delivered.lost.take());
    }

    fn report_missing(&mut self, delivered: Delivered, reason: Option<&str>, ending: Ending) {
        let promises_call = reason.is_some_and(|word| StopReason::of(word) == StopReason::Called);
        let is_answered = delivered.call || delivered.content && !promises_call;
        let message = match (delivered.lost, ending, reason) {
            (Some(lost), ..) => lost,
            _ if is_answered || self.delivered => return self.delivered = true,
            (_, Ending::Finished, _) if !promises_call => return,
            (_, Ending::Dropped, _) | (.., None) => {
                "the stream was dropped, and no call had arrived".into()
            }
            (.., Some(reason)) => {
                format!("the reply stopped with the reason {reason}, and no call had arrived")
            }
        };
        self.fail(FailureKind::NoCall, message, None);
    }

    /// Delivers the model's attempts at a call that an error quotes.
    pub(super) fn deliver_attempts(&mut self, choice: usize, calls: Vec<TextCall>, reason: Json) {
        for call in calls {
            let slot = Slot::of_text_call(choice, call, &mut self.out);
            self.deliver(slot, reason.word().as_deref(), Ending::Failed);
        }
    }

    /// Says whether there was enough to deliver.
    fn deliver(&mut self, slot: Slot, reason: Option<&str>, ending: Ending) -> bool {
        let Some(call) = slot.close(reason, ending, &mut self.out).map(Box::new) else {
            return false;
        };
        self.out.updates.push(match call.head.source {
            Source::Call | Source::Leaked => Update::Call(call),
            Source::Server => Update::ServerCall(call),
            Source::Other => Update::OtherCall(call),
            Source::Content => Update::Content(call),
        });
        true
    }

    /// Ends the input, which was `len` bytes long. `binary` says that it has AWS's framing.
    pub(super) fn finish(&mut self, len: usize, is_binary: bool) {
        let may_be_event = self.other_format.is_none() && self.event_is_cut;
        if let Some((kind, message)) = self.passed_limit.take() {
            self.close(None, Ending::Failed);
            self.fail(kind, message, None);
        } else if self.format.is_none() && (is_binary || !self.delivered && !may_be_event) {
            let message = match self.named_format.zip(self.other_format) {
                _ if is_binary => "the input is Amazon's binary event stream \
                    (application/vnd.amazon.eventstream); decode it with an AWS SDK, and pass each \
                    event as JSON"
                    .into(),
                Some((named, other)) => {
                    format!("the events are in the format {other}, not {named}")
                }
                None if len == 0 => "the input is empty".into(),
                None => format!("no provider's event was found in {len} bytes"),
            };
            self.offset = len;
            self.fail(FailureKind::UnknownFormat, message, None);
        } else {
            self.offset = len;
            self.stop_all(if self.event_is_whole_reply {
                Ending::Finished
            } else {
                Ending::Dropped
            });
        }
        self.out.updates.push(Update::End(End {
            format: self.format,
            ending: self.ended.unwrap_or(Ending::Dropped),
            stop_reason: self.stop_reason.take(),
            output_tokens: self.output_tokens,
        }));
    }
}
