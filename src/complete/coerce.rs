//! [`Options::coerce`]: converts the values of a finished recovery, and reports each.

use super::details::Paths;
use super::notes::{Child, Location};
use super::{Recovery, Repair, Status};
use crate::error::Error;
use crate::options::Options;
use crate::parse::RepairKind;
use crate::schema::{Coerced, Coercible};
use crate::sort::sort_by_key;

impl Recovery {
    /// The recovery as the options want it. `start` is where its value starts in the input.
    #[inline(always)]
    pub(super) fn coerced(self, start: usize, options: &Options) -> Result<Self, Error> {
        if options.coerce { self.coerce(start, options) } else { Ok(self) }
    }

    /// The plan and the log point into the text, so the lists are built before that changes.
    #[cold]
    pub(super) fn coerce(mut self, start: usize, options: &Options) -> Result<Self, Error> {
        let Some(schema) = &options.schema else { return Ok(self) };
        let text = Coercible {
            json: self.json(),
            received: self.parts.plan.keep,
            may_move: self.log().is_none_or(|log| Status::of_log(log) > Status::Partial),
            max_depth: options.syntax.max_depth,
        };
        let (mut details, mut paths) = (self.details().clone(), Paths::default());
        // Mending `+47` or `0x1F` has lost the spelling that a string would have kept.
        let may_be_respelled = details.repairs.total > details.repairs.items.len()
            || self.repairs().iter().any(|repair| repair.kind == RepairKind::ForeignNumber);
        let (mut first, mut any_guess) = (None, false);
        let mut note = |value: Coerced<'_>| {
            let is_number = value.original.starts_with(|c: char| c == '-' || c.is_ascii_digit());
            let guess = value.is_guess || is_number && may_be_respelled;
            let (kind, offset) = (RepairKind::Coerced, start + value.offset);
            let at = Location { recovery: &self, frames: value.stack, child: Child::None };
            paths.add(&mut details.repairs, at, |path| Repair {
                kind,
                offset,
                path,
                text: Some(value.original.into()),
                guess,
            });
            first.get_or_insert(offset);
            any_guess |= guess;
            details.guesses += usize::from(guess);
        };
        let Some(json) = schema.coerce(text, &mut note) else { return Ok(self) };
        options.syntax.permit(RepairKind::Coerced, first.unwrap_or(start))?;
        sort_by_key(&mut details.repairs.items, |repair| repair.offset);
        let coerce_proposal = |json: &String| {
            let shared = json.bytes().zip(self.received_prefix().bytes());
            let received = shared.take_while(|(a, b)| a == b).count();
            let coerced = schema.coerce(Coercible { json, received, ..text }, &mut |_| {});
            coerced.unwrap_or_else(|| json.clone())
        };
        let proposals = self.proposals().iter().map(coerce_proposal).collect();

        let keep = json.len() - (self.json().len() - self.parts.plan.keep);
        let status = self.status().min(if any_guess { Status::Guessed } else { Status::Repaired });
        let mut coerced = Self::settled(json, keep, status, details);
        // With a log, even an empty one, there is no completion.
        (coerced.parts.cut, coerced.parts.found.log) =
            (self.parts.cut, Some(self.parts.found.log.take().unwrap_or_default()));
        let extras = coerced.parts.extras.insert(self.parts.extras.take().unwrap_or_default());
        (extras.proposals, extras.coerced_by_guess) = (proposals, any_guess);
        Ok(coerced)
    }

    /// Whether any value was coerced by a guess, even if the list of repairs has no room for it.
    #[cfg(feature = "check")]
    pub(crate) fn is_coerced_by_guess(&self) -> bool {
        self.parts.extras.as_ref().is_some_and(|extras| extras.coerced_by_guess)
    }
}
