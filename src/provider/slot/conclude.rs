//! What a call's text amounts to, once no more of it can come.

use super::{Outbox, Slot, announce};
use crate::complete::{Recovery, Status};
use crate::error::{Error, ErrorKind};
use crate::options::Options;
use crate::parse::RepairKind;
use crate::provider::concern::Concern;
use crate::provider::{Call, Ending, Source};

/// A call that has no concern yet but its own, and what else its verdict depends on.
pub(in crate::provider) struct Closed {
    pub(in crate::provider) call: Call,
    /// Its JSON arrived closed, by the model or by the server.
    pub(in crate::provider) looked_whole: bool,
    /// Its text is several pieces, joined.
    pub(in crate::provider) was_joined: bool,
    pub(in crate::provider) is_late: bool,
    pub(in crate::provider) is_followed: bool,
    pub(in crate::provider) is_from_code: bool,
    pub(in crate::provider) began_in_cut_event: bool,
    pub(in crate::provider) response_id: Option<String>,
}

impl Slot {
    /// Where each piece started with the one before and joining them fails, takes the last alone.
    /// Says whether that was a guess.
    fn undo_resending(&mut self, ending: Ending, out: &mut Outbox) -> Option<bool> {
        let last = self.text[self.resent.filter(|last| *last > 0)?..].to_owned();
        let strict = Options::new().strict(true);
        let alone = strict.repair(&last).ok()?;
        let guess = match strict.repair(&self.text) {
            Err(_) => false,
            // `{"a":` and then `{"a":1}` is also a cut call with one object in another.
            Ok(joined)
                if joined.truncated() && !alone.truncated() && ending == Ending::Finished =>
            {
                true
            }
            Ok(_) => return None,
        };
        self.replace(&last, out);
        Some(guess)
    }

    /// Takes back the closer that the server added, unless the schema leaves room for nothing more.
    fn reopen(&mut self, out: &mut Outbox) {
        let Some(open) = self.text.trim_ascii_end().strip_suffix(['}', ']']) else { return };
        // The space shows that a last number is whole, as far as anyone can tell.
        let space = if open.ends_with(|c: char| c.is_ascii_digit()) { " " } else { "" };
        let open = [open, space].concat();
        let full = self.head.options(&out.options).repair(&open).is_ok_and(|recovery| {
            recovery.status() == Status::Repaired && recovery.inferred().is_empty()
        });
        if !full && !self.is_unfinished() {
            self.was_reopened = true;
            self.replace(&open, out);
        }
    }

    /// Lets empty arguments mean `{}`, if the tool needs none.
    pub(in crate::provider) fn fill_if_empty(&mut self, out: &mut Outbox) {
        if self.text.trim_ascii().is_empty() {
            let mut live = self.head.live(&out.options);
            if live.feed("{}").is_ok() && live.violation().is_none() {
                self.replace("{}", out);
            }
        }
    }

    /// Settles what the text is, now that no more can come. Says if resent text was dropped, and
    /// whether that was a guess.
    fn conclude(&mut self, reason: Option<&str>, ending: Ending, out: &mut Outbox) -> Option<bool> {
        if self.head.source == Source::Other {
            let is_whole =
                self.is_free_text() && ending == Ending::Finished && !self.text.is_empty();
            self.push(if is_whole { "\"" } else { "" }, out);
            return None;
        }
        if let Some(args) = self.partial_args.take() {
            self.has_gap |= !args.ended;
            if let Some(text) = args.reordered() {
                self.replace(&text, out);
            }
        }
        if self.text.trim_ascii().is_empty() && !self.placeholder.is_empty() {
            self.parsed = true;
            let text = std::mem::take(&mut self.placeholder);
            self.replace(&text, out);
        }
        let may_be_cut = match ending {
            Ending::Finished => false,
            Ending::Cut => true,
            Ending::Dropped => self.may_lack_reason,
            // A server that gives up with a reason may close what it has, as it does at a cut.
            Ending::Failed => reason.is_some(),
        };
        // Some servers send this first, to hold the place of the arguments.
        let may_be_placeholder =
            !self.parsed && self.head.source == Source::Call && self.text.trim_ascii() == "{}";
        if may_be_placeholder && matches!(ending, Ending::Cut | Ending::Dropped) {
            self.reopen(out);
        } else if self.text.trim_ascii().is_empty() {
            self.has_gap |= self.is_pending;
            if ending == Ending::Finished && !self.has_gap {
                self.fill_if_empty(out);
            }
        } else if !self.parsed {
            return self.undo_resending(ending, out);
        } else if may_be_cut {
            self.reopen(out);
        }
        None
    }

    /// The call, unless this is text without JSON, or nothing of the call but an id arrived.
    pub(in crate::provider) fn close(
        mut self,
        reason: Option<&str>,
        ending: Ending,
        out: &mut Outbox,
    ) -> Option<Closed> {
        let is_content = !self.is_call();
        if !is_content && !self.announced {
            return None;
        }
        let own_ending = match ending {
            _ if self.concern == Some(Concern::INCOMPLETE) => Ending::Cut,
            Ending::Cut | Ending::Dropped if self.is_followed => Ending::Finished,
            _ => ending,
        };
        let resent = if is_content { None } else { self.conclude(reason, own_ending, out) };
        let violation = self.violation(out).cloned();
        let Self { mut head, mut announced, live, text, has_gap, .. } = self;
        let mut last = None;
        let mut recovery = match out.sends_patches {
            true => live.finish_with(|patch| last = Some(patch.into_owned())),
            false => live.finish(),
        };
        match &mut recovery {
            Ok(recovery) if is_content && !is_answer(recovery, ending, out) => return None,
            // Under `strict`, prose fails at its first byte.
            Err(error) if is_content => {
                let no_json = matches!(error.kind(), ErrorKind::Empty | ErrorKind::NoJson);
                if no_json || error.kind() == ErrorKind::Syntax && !text.contains(['{', '[']) {
                    return None;
                }
            }
            Err(error) if error.kind() == ErrorKind::Empty => {
                let why = match own_ending {
                    Ending::Finished if !has_gap => "and the tool needs some",
                    _ => "and they may have been lost",
                };
                *error = Error::new(ErrorKind::Empty, 0, format!("no arguments arrived, {why}"));
            }
            _ => {}
        }
        announce(&mut head, &mut announced, out);
        if let Some(patch) = last {
            out.updates.push_patch(head.index, patch);
        }
        let stop_reason = reason.map(String::from);
        let looked_whole = self.was_reopened || recovery.as_ref().is_ok_and(|one| !one.truncated());
        let (concern, cause, hidden_repair) = (None, None, None);
        let mut call = Call {
            head,
            text,
            recovery,
            violation,
            stop_reason,
            ending,
            concern,
            cause,
            hidden_repair,
        };
        call.doubt(self.concern);
        let resent = resent.map(|guess| (RepairKind::RepeatedValue, guess));
        if let Some((kind, guess)) = self.hidden_repair.or(resent) {
            call.add_hidden_repair(kind, guess);
        }
        Some(Closed {
            call,
            looked_whole,
            was_joined: self.pieces > 1 && resent.is_none() && !out.cumulative,
            is_late: self.is_late,
            is_followed: self.is_followed,
            is_from_code: self.is_from_code,
            began_in_cut_event: self.may_lack_reason,
            response_id: self.response_id,
        })
    }
}

/// Whether JSON that was found in a reply's text is more than a part of a sentence.
fn is_answer(recovery: &Recovery, ending: Ending, out: &Outbox) -> bool {
    if recovery.json().trim_ascii_start().starts_with(['{', '[']) {
        return !recovery
            .repairs()
            .iter()
            .any(|repair| repair.kind == RepairKind::Prose && repair.guess);
    }
    // A scalar counts only where a schema asks for it, and a cut `12` would look whole.
    let asked = out
        .options
        .schema
        .as_ref()
        .is_some_and(|schema| schema.as_json().is_some() && schema.name().is_none());
    asked && (ending == Ending::Finished || recovery.json().parse::<f64>().is_err())
}
