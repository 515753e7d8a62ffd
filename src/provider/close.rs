//! Delivers the calls of a reply that has ended, and reports whatever is missing from it.

use super::concern::Concern;
use super::protocol::{Fault, Protocol};
use super::reason::{StopReason, is_token_limit};
use super::reply::ReplyState;
use super::slot::{Closed, Slot};
use super::update::{Ending, FailureKind, Source, Update};
use super::verdict::{fault_in, mark_followed};
use crate::call::{TextCall, TextReader};
use crate::json::Json;

/// What the end of a reply has given so far.
#[derive(Default)]
struct Delivery {
    closed: Vec<Closed>,
    /// What there was of a call that could not be delivered.
    lost: Option<String>,
}

impl Delivery {
    fn add_call(&mut self, closed: Option<Closed>) {
        match closed {
            Some(closed) => self.closed.push(closed),
            None => {
                self.lost =
                    Some("a call began, but neither its name nor its arguments arrived".into())
            }
        }
    }
}

impl ReplyState {
    /// Delivers the calls and texts that are `closing`.
    pub(super) fn close(
        &mut self,
        closing: impl Fn(&Slot) -> bool,
        reason: Option<&str>,
        mut ending: Ending,
    ) {
        let mut slots: Vec<_> = self.slots.extract_if(.., |slot| closing(slot)).collect();
        // A stop reason that is only repeated says nothing new.
        let is_repeat = slots.is_empty() && self.ended.is_some();
        let refusal: String = slots.iter().map(|slot| &*slot.refusal).collect();
        if !refusal.is_empty() {
            ending = Ending::Failed;
            slots.iter_mut().for_each(|slot| slot.withdraw(Concern::REFUSAL));
        }
        // A higher count shows that the limit did not apply, or that it is of several choices.
        let is_at_limit = self.token_limit.is_some() && self.output_tokens == self.token_limit;
        if is_at_limit && ending != Ending::Failed {
            ending = Ending::Cut;
        }
        self.settle_homes(&mut slots);
        mark_followed(&mut slots);
        let is_stray = |slot: &Slot| slot.is_call() && slot.head.name.is_none() && !slot.is_blank();
        if self.slots.iter().any(is_stray) && !Protocol::of(self.format).is_session {
            self.fault(Fault::StrayPiece);
        }
        // Only its end shows that a block has no pieces.
        if self.has_block_ends
            && ending == Ending::Finished
            && slots.iter().any(Slot::awaits_pieces)
        {
            self.fault(Fault::LostEvent);
        }
        slots.iter().filter_map(|slot| slot.fault).for_each(|fault| self.fault(fault));
        let own_calls = slots.iter().filter(|slot| slot.head.source == Source::Call);
        let own_names: Vec<_> = own_calls.map(|slot| slot.head.name.clone()).collect();
        let mut delivery = Delivery::default();
        for slot in slots {
            match slot.is_call() {
                true => delivery.add_call(slot.close(reason, ending, &mut self.out)),
                false => self.close_text(slot, &own_names, reason, ending, &mut delivery),
            }
        }
        let promises_call = reason.is_some_and(|word| StopReason::of(word) == StopReason::Called);
        let is_short =
            ending == Ending::Dropped || is_at_limit || reason.is_some_and(is_token_limit);
        let answers = |closed: &Closed| match closed.call.head.source {
            Source::Content => !promises_call,
            // The provider's own call is only a step on the way to the reply's answer.
            Source::Server => !is_short,
            _ => true,
        };
        self.delivered |= delivery.closed.iter().any(answers);
        self.deliver(delivery.closed);
        self.ended = Some(ending);
        if !refusal.is_empty() {
            self.fail(FailureKind::Refused, format!("the model refused: {refusal}"), None);
        } else if ending == Ending::Failed || is_repeat {
        } else if let Some(lost) = delivery.lost {
            self.fail(FailureKind::NoCall, lost, None);
        } else if ending != Ending::Finished || promises_call {
            self.missing = Some(match reason.filter(|_| ending != Ending::Dropped) {
                _ if is_at_limit => "the reply hit its token limit, and no call had arrived".into(),
                Some(reason) => {
                    format!("the reply stopped with the reason {reason}, and no call had arrived")
                }
                None => "the stream was dropped, and no call had arrived".into(),
            });
            // Another choice may yet have the call.
            if !Protocol::of(self.format).has_choices {
                self.report_missing();
            }
        }
    }

    /// Closes the calls that are written in a choice's text, or else the JSON in it. `own_names` are
    /// those of the calls that the server itself picked out.
    fn close_text(
        &mut self,
        mut text: Slot,
        own_names: &[Option<String>],
        reason: Option<&str>,
        ending: Ending,
        delivery: &mut Delivery,
    ) {
        let (found, mut streamed) = match self.raw_text.take() {
            Some(raw) => raw.into_parts(&mut text, &mut self.out),
            None => {
                let tools = self.out.options.schema.as_ref();
                (
                    TextReader::read(&text.text, tools, ending == Ending::Finished),
                    Default::default(),
                )
            }
        };
        let TextReader { calls, unreadable: mut lost, promised, ends_in_opener, .. } = found;
        let (choice, concern, count) = (text.head.choice, text.concern.clone(), calls.len());
        if calls.iter().all(|call| call.is_draft) && lost.is_none() {
            let content = text.close(reason, ending, &mut self.out);
            lost = promised.filter(|_| content.is_none() && own_names.is_empty());
            delivery.closed.extend(content);
        }
        for (number, mut call) in calls.into_iter().enumerate() {
            // The text may only be telling of the call that the server picked out.
            let may_repeat = !call.is_marked && !own_names.is_empty();
            call.is_guess |= may_repeat || own_names.contains(&call.name);
            let mut slot = match streamed.remove(&number) {
                Some(slot) => slot,
                None if call.is_draft => continue,
                None => Slot::new(Source::Leaked, choice, &mut self.out),
            };
            slot.concern = concern.clone().or(slot.concern.take());
            slot.is_followed = number + 1 < count || ends_in_opener;
            slot.adopt(call, &mut self.out);
            delivery.add_call(slot.close(reason, ending, &mut self.out));
        }
        delivery.lost = lost.or(delivery.lost.take());
    }

    /// Delivers the model's attempts at a call that an error quotes.
    pub(super) fn deliver_attempts(&mut self, choice: usize, calls: Vec<TextCall>, reason: Json) {
        let closed = calls.into_iter().filter_map(|call| {
            let mut slot = Slot::new(Source::Leaked, choice, &mut self.out);
            slot.adopt(call, &mut self.out);
            slot.close(reason.word().as_deref(), Ending::Failed, &mut self.out)
        });
        let closed = closed.collect();
        self.deliver(closed);
    }

    fn deliver(&mut self, closed: Vec<Closed>) {
        closed.iter().filter_map(fault_in).for_each(|fault| self.fault(fault));
        for closed in closed {
            let mut call = Box::new(self.judge(closed));
            call.recovery = call.recovery.and_then(|recovery| self.out.options.accept(recovery));
            self.out.updates.push(match call.head.source {
                Source::Call | Source::Leaked => Update::Call(call),
                Source::Server => Update::ServerCall(call),
                Source::Other => Update::OtherCall(call),
                Source::Content => Update::Content(call),
            });
        }
    }
}
