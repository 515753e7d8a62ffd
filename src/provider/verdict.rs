//! Which of a reply's calls stand. A call does if its reply kept to the protocol, and either ended
//! below the token limit or went on to another call.

use super::concern::Concern;
use super::protocol::{Fault, Protocol};
use super::reply::ReplyState;
use super::slot::{Closed, Slot};
use super::update::{Call, Ending, Source};
use crate::call::leaked_markup;
use crate::complete::{Recovery, Status};
use crate::json::Tape;
use crate::parse::{Family, RepairKind};

/// Sets which of `slots` another call follows, so that no cut can have touched them.
pub(super) fn mark_followed(slots: &mut [Slot]) {
    // When the latest call began, and the latest one that has arguments.
    let (mut began, mut began_with_text) = (None, None);
    let mut choice = None;
    for slot in
        slots.iter_mut().rev().filter(|slot| slot.is_call() && slot.head.source != Source::Leaked)
    {
        if choice.replace(slot.head.choice) != Some(slot.head.choice) {
            (began, began_with_text) = (None, None);
        }
        // A server may send all the headers first, so one alone shows nothing about empty arguments.
        let follower = if slot.awaits_pieces() { began_with_text } else { began };
        slot.is_followed =
            !slot.may_be_last && follower.is_some_and(|began| began > slot.touched_at);
        began = began.or(Some(slot.opened_at));
        began_with_text = began_with_text.or((!slot.is_blank()).then_some(slot.opened_at));
    }
}

/// The fault that a call shows in its reply, if it does.
pub(super) fn fault_in(closed: &Closed) -> Option<Fault> {
    let call = &closed.call;
    if call.head.source != Source::Call || call.concern.is_some() {
        None
    } else if call.head.name.is_none() && !closed.began_in_cut_event {
        Some(Fault::StrayPiece)
    } else if closed.is_late && !call.recovery.as_ref().is_ok_and(is_as_written) {
        // Only JSON that they complete shows that late pieces are in their order.
        Some(Fault::PieceOutOfOrder)
    } else {
        let is_broken = closed.was_joined && call.recovery.as_ref().is_ok_and(is_misjoined);
        is_broken.then_some(Fault::BrokenJoin)
    }
}

fn is_as_written(recovery: &Recovery) -> bool {
    !recovery.truncated()
        && recovery.repairs().iter().all(|repair| repair.kind == RepairKind::Coerced)
}

fn has_prose(recovery: &Recovery) -> bool {
    recovery.repairs().iter().any(|repair| repair.kind == RepairKind::Prose)
}

/// Whether the text needed a repair that a lost, repeated or misplaced piece would also need. A
/// model's own spelling, such as single quotes or a raw line break, is not of that kind.
fn is_misjoined(recovery: &Recovery) -> bool {
    use RepairKind::{
        Coerced, Comment, Fence, RepeatedValue, SingleQuotes, Tag, TrailingComma, UnquotedKey,
    };
    recovery.repairs().iter().any(|repair| match repair.kind {
        Coerced => false,
        // Where line breaks also lay the JSON out, one in a string may be a piece that went astray.
        RepairKind::ControlCharacter => recovery.json().trim().contains('\n'),
        SingleQuotes | UnquotedKey | TrailingComma | Comment | Fence | Tag | RepeatedValue => {
            repair.guess
        }
        kind => !matches!(kind.family(), Family::Strings | Family::Literals),
    })
}

impl ReplyState {
    /// Gives the call the first concern that applies. The last ones are those that leave the call
    /// itself sound: it repeats another, or it may only be unfinished.
    pub(super) fn judge(&mut self, closed: Closed) -> Call {
        let Closed { mut call, looked_whole, is_followed, is_from_code, response_id, .. } = closed;
        let ending = call.ending;
        call.doubt((call.head.source == Source::Other).then_some(Concern::NOT_FUNCTION));
        call.doubt(Concern::of_ending(call.stop_reason.as_deref(), ending));
        // A call that is visibly cut says so itself, and can be finished.
        let early_end = match ending {
            _ if is_followed || !looked_whole => None,
            Ending::Cut => Some(Concern::TOKEN_LIMIT),
            Ending::Dropped => Some(Concern::DROPPED),
            _ => None,
        };
        if !matches!(call.head.source, Source::Call | Source::Leaked) {
            // JSON among words may be only a remark on the way to a call or to the answer.
            let is_remark =
                call.head.source == Source::Content && call.recovery.as_ref().is_ok_and(has_prose);
            call.doubt(early_end.filter(|_| is_remark));
            return call;
        }
        call.doubt(self.fault.map(Concern::of_fault));
        let Some(recovery) = call.recovery.as_ref().ok().filter(|_| call.concern.is_none()) else {
            return call;
        };
        let tools = self.out.options.schema.as_ref();
        let tool = tools.and_then(|tools| tools.arguments_of(call.head.name.as_deref()));
        let markup = leaked_markup(Tape::new(recovery.json()).root(), tool.as_ref());
        let scope = response_id.filter(|_| Protocol::of(self.format).is_session);
        let repeat = match recovery.status() >= Status::Repaired {
            // Code that the model wrote may well call a tool twice.
            _ if markup.is_some() || is_from_code => None,
            true => self.repeats.admit(&call, recovery.json(), scope),
            false => self.repeats.continues_loop(&call),
        };
        call.doubt(markup.map(Concern::of_markup).or(repeat));
        call.doubt(early_end);
        call
    }
}
