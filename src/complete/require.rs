//! Refuses a result that is worse than its caller allows.

use super::{InferredBy, Recovery, Repair, Status};
use crate::error::{Error, ErrorKind};
use crate::options::Options;

impl Options {
    /// Applies [`require`](Self::require) to a recovery that has not been held to it, such as one
    /// from [`Parser::recovery`](super::Parser::recovery).
    ///
    /// # Errors
    /// If its status is below the one that is required.
    pub fn accept(&self, recovery: Recovery) -> Result<Recovery, Error> {
        match self.unmet(recovery.status()) {
            None => Ok(self.pass_guess(recovery)),
            Some(least) => {
                Err(Error::below(recovery.first_damage(), least, &recovery).refusing(recovery))
            }
        }
    }

    /// Lets the recovery give its guess as a value, if these options allow one.
    pub(super) fn pass_guess(&self, mut recovery: Recovery) -> Recovery {
        if self.allows_guess() && recovery.has_guess() {
            recovery.parts.extras.get_or_insert_default().allows_guess = true;
        }
        recovery
    }
}

impl Error {
    /// The result that was below [`Options::require`].
    pub fn recovery(&self) -> Option<&Recovery> {
        self.refused()
    }
}

impl Recovery {
    /// Whether any of the value is a guess. The status [`Partial`](Status::Partial) does not say.
    #[inline]
    pub fn has_guess(&self) -> bool {
        match self.status() {
            Status::Partial => self.guesses() > 0,
            status => status == Status::Guessed,
        }
    }

    /// The recovered JSON, for a caller that will not look at the status. A lost value is `null`.
    ///
    /// # Errors
    /// If it [has a guess](Self::has_guess) that [`Options::require`] did not allow.
    #[inline]
    pub fn unguessed_json(&self) -> Result<&str, Error> {
        let is_allowed = || self.parts.extras.as_ref().is_some_and(|extras| extras.allows_guess);
        if self.has_guess() && !is_allowed() { Err(self.guess_error()) } else { Ok(self.json()) }
    }

    #[cold]
    fn guess_error(&self) -> Error {
        let repair = self.repairs().iter().find(|repair| repair.guess);
        let default = self.inferred().iter().find(|entry| entry.by == InferredBy::Default);
        let (offset, what) = match (repair, default) {
            (Some(repair), _) => (repair.offset, repair.kind.as_str()),
            (None, Some(_)) => (self.cut_offset().unwrap_or(0), "default"),
            (None, None) => (self.first_damage(), "after the damage"),
        };
        let message = format!(
            "the value has a guess ({what} at byte {offset}); to allow one, set `require` to \
             `guessed`, or to `partial` if data may be lost too"
        );
        Error::new(ErrorKind::Status, offset, message)
    }

    /// Where the first damage is that explains the status.
    fn first_damage(&self) -> usize {
        let first = |is_cause: fn(&Repair) -> bool| {
            self.repairs().iter().find(|repair| is_cause(repair)).map(|repair| repair.offset)
        };
        let cause = match self.status() {
            Status::Partial => first(|repair| repair.kind.is_loss()).or(self.cut_offset()),
            Status::Guessed => first(|repair| repair.guess),
            _ => None,
        };
        cause.or(first(|_| true)).or(self.cut_offset()).unwrap_or(0)
    }
}
