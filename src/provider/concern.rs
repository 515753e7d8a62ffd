//! Why a call must not run.

use super::protocol::Fault;
use super::reason::is_safe;
use super::update::{Call, Cause, Ending};
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Concern {
    pub(super) cause: Cause,
    message: Cow<'static, str>,
}

impl Concern {
    pub(super) const INCOMPLETE: Self =
        Self::new(Cause::Withdrawn, "the provider marked the call as incomplete");
    pub(super) const FALLBACK: Self =
        Self::new(Cause::Withdrawn, "the provider took the call back, and another model took over");
    pub(super) const RESTART: Self =
        Self::new(Cause::Withdrawn, "the provider abandoned the reply, and began another");
    pub(super) const ABANDONED: Self = Self::new(
        Cause::Withdrawn,
        "the provider left the call unfinished, and began another in its place",
    );
    pub(super) const REFUSAL: Self =
        Self::new(Cause::Withdrawn, "the model refused in the same reply");
    pub(super) const REPEAT: Self =
        Self::new(Cause::Repeat, "an earlier call is made again, with the same arguments");
    pub(super) const RETRY: Self = Self::new(
        Cause::Irregular,
        "the stream started over, after its first reply had called this tool",
    );
    pub(super) const OTHER_PIECES: Self =
        Self::new(Cause::Irregular, "a repair changed arguments that had been sent in pieces");
    pub(super) const TOKEN_LIMIT: Self = Self::new(
        Cause::TokenLimit,
        "the reply hit its token limit in or after this call, which the server may have closed",
    );
    pub(super) const DROPPED: Self = Self::new(
        Cause::Dropped,
        "no stop reason arrived, so nothing shows that this last call stands",
    );
    pub(super) const NOT_FUNCTION: Self =
        Self::new(Cause::NotFunction, "it is not a call of a function");
    pub(super) const DRAFT: Self =
        Self::new(Cause::NotMade, "the call is in the model's reasoning");

    pub(super) const fn new(cause: Cause, message: &'static str) -> Self {
        Self { cause, message: Cow::Borrowed(message) }
    }

    pub(super) fn of_fault(fault: Fault) -> Self {
        Self::new(Cause::Irregular, fault.description())
    }

    pub(super) fn of_markup(message: String) -> Self {
        Self { cause: Cause::Markup, message: message.into() }
    }

    /// Why no call from a reply that ended in this way may run, if that is so.
    pub(super) fn of_ending(reason: Option<&str>, ending: Ending) -> Option<Self> {
        let message = match reason.filter(|_| !is_safe(reason)) {
            Some(reason) => format!(
                "the reply stopped with the reason {reason:?}, which is not known to let its calls stand"
            ),
            None if ending == Ending::Failed => {
                "the reply that the call was in ended with an error".into()
            }
            None => return None,
        };
        Some(Self { cause: Cause::StopReason, message: message.into() })
    }
}

impl Call {
    /// Keeps the first concern.
    pub(super) fn doubt(&mut self, concern: Option<Concern>) {
        if let Some(Concern { cause, message }) = concern.filter(|_| self.concern.is_none()) {
            (self.cause, self.concern) = (Some(cause), Some(message.into()));
            if matches!(cause, Cause::Withdrawn | Cause::Repeat) {
                self.ending = Ending::Failed;
            }
        }
    }
}
