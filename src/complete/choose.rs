//! Picks one value from a text that holds several, and reports the others.
//!
//! Exact repeats count once. These tests choose, in order, and the earliest value wins a tie:
//!
//! - It matches the schema, if there is one.
//! - It does not read as part of a sentence, as the citation `[1]` does. A value that loses here is
//!   only a `prose` repair, unless it loses to a bare scalar.
//! - It is not empty.
//! - It was not cut short by the start of another value.
//! - It is in a fence or a tag, or else is not a flat list or bare words inside a sentence.

use super::{Recovery, Status};
use crate::error::{Error, ErrorKind};
use crate::options::Options;
use crate::parse::{
    Found, Likelihood, Listed, Log, LoggedNote, RepairKind as Kind, TopLevel, replay,
};
use crate::sort::sort;

#[derive(Clone, Debug)]
struct Candidate {
    recovery: Recovery,
    start: usize,
    likelihood: Likelihood,
    torn: bool,
    /// How well it obeys the schema. Only a second value makes that worth working out.
    fit: Option<u8>,
}

impl Candidate {
    /// Of equal ranks, the first wins.
    fn rank(&mut self, options: &Options) -> impl Ord + use<> {
        let json = self.recovery.json();
        let filled = !json.ends_with(['}', ']'])
            || !json[..json.len() - 1].trim_ascii_end().ends_with(['{', '[']);
        let fit = *self.fit.get_or_insert_with(|| {
            let received = self.recovery.received_prefix();
            let tracker = options.schema.as_ref().and_then(|schema| schema.tracker_for(received));
            tracker.filter(|_| filled).map_or(0, |mut tracker| {
                replay(received, &mut tracker);
                tracker.fit()
            })
        });
        (fit, self.likelihood > Likelihood::Aside, filled, !self.torn, self.likelihood)
    }

    /// A bare scalar is no sentence for an aside to be part of: `[1] 2` is two values.
    fn is_prose_beside(&self, other: &Self) -> bool {
        match self.likelihood {
            Likelihood::Aside => other.likelihood != Likelihood::Scalar,
            likelihood => likelihood == Likelihood::Word,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Chooser {
    /// Only for `repair_all`: the values before `best`, which is then simply the latest.
    earlier: Option<Vec<Candidate>>,
    best: Option<Candidate>,
    /// The compact text of `best`, once there is another to compare it with.
    best_line: Option<String>,
    /// Where each value that lost starts, and its JSON.
    others: Listed<(usize, String)>,
    /// The repairs outside every value, but for those that came with `best`.
    outside: Log,
    /// Some of `earlier` were taken, and can no longer be withdrawn.
    has_given: bool,
    /// They then turned out to be drafts.
    gave_drafts: bool,
}

impl Chooser {
    pub(super) fn keeping_all() -> Self {
        Self { earlier: Some(Vec::new()), ..Self::default() }
    }

    pub(super) fn kept(&self) -> usize {
        self.earlier.as_ref().map_or(0, Vec::len)
    }

    pub(super) fn take(&mut self, outcome: TopLevel, options: &Options) {
        match outcome {
            TopLevel::Rest(log) => self.outside.absorb(&log),
            TopLevel::Value(found) => self.value(found, options),
            TopLevel::Reset => {
                self.gave_drafts |= self.has_given;
                let earlier = self.earlier.as_mut().map(std::mem::take).unwrap_or_default();
                let mut drafts = std::mem::take(&mut self.others).items;
                for draft in earlier.into_iter().chain(self.best.take()) {
                    self.keep_surroundings(&draft);
                    drafts.push((draft.start, draft.recovery.into_json()));
                }
                for (start, json) in drafts {
                    // A guess: `</think>` alone only suggests that the prompt opened the reasoning.
                    self.outside
                        .add(Kind::Reasoning.at(start).outside().removing(&json).guess(true), &[]);
                }
                self.best_line = None;
            }
        }
    }

    fn keep_surroundings(&mut self, loser: &Candidate) {
        if let Some(log) = loser.recovery.log() {
            self.outside.absorb(log);
        }
    }

    fn value(&mut self, found: Found, options: &Options) {
        let (start, likelihood, torn) = (found.start, found.likelihood, found.torn);
        let mut new = Candidate {
            recovery: Recovery::new(found, options),
            start,
            likelihood,
            torn,
            fit: None,
        };
        let Some(mut best) = self.best.take() else {
            self.best = Some(new);
            return;
        };
        let both_count = !best.is_prose_beside(&new) && !new.is_prose_beside(&best);
        if let Some(earlier) = self.earlier.as_mut().filter(|_| both_count) {
            best.recovery.surround(&std::mem::take(&mut self.outside), Listed::default());
            best.recovery.shrink();
            earlier.push(best);
            self.best = Some(new);
            return;
        }
        if new.rank(options) > best.rank(options) {
            std::mem::swap(&mut best, &mut new);
            self.best_line = None;
        }
        self.keep_surroundings(&new);
        let json = new.recovery.compact();
        let repeats = new.recovery.status().min(best.recovery.status()) > Status::Partial
            && *self.best_line.get_or_insert_with(|| best.recovery.compact()) == json;
        if new.is_prose_beside(&best) && (repeats || !best.is_prose_beside(&new)) {
            self.outside.add(Kind::Prose.at(new.start).outside().removing(&json), &[]);
        } else if repeats {
            self.outside.add(Kind::RepeatedValue.at(new.start.max(best.start)).outside(), &[]);
        } else {
            self.others.add(|| (new.start, json));
        }
        self.best = Some(best);
    }

    /// Moves the values before the latest to `values`. `len` bytes have been read.
    pub(super) fn give_earlier(
        &mut self,
        options: &Options,
        len: usize,
        values: &mut Vec<Recovery>,
    ) -> Result<(), Error> {
        if self.gave_drafts {
            let problem = "the values given so far were drafts: reasoning ends in the text read";
            return Err(Error::syntax(len, problem));
        }
        for one in self.earlier.iter_mut().flat_map(|earlier| earlier.drain(..)) {
            self.has_given = true;
            values.push(one.recovery.coerced(one.start, options)?);
        }
        Ok(())
    }

    /// Gives the chosen value. For `repair_all` that is the last, and the rest go to `earlier`.
    pub(super) fn finish(
        mut self,
        options: &Options,
        len: usize,
        earlier: &mut Vec<Recovery>,
    ) -> Result<Recovery, Error> {
        self.give_earlier(options, len, earlier)?;
        let Some(best) = self.best.take().filter(|best| best.likelihood > Likelihood::Word) else {
            return Err(self.nothing_found(len));
        };
        let Candidate { mut recovery, start, likelihood, .. } = best;
        if likelihood == Likelihood::Aside {
            self.outside.add(Kind::Prose.at(start).outside().guess(true), &[]);
        }
        sort(&mut self.others.items);
        let mut others = Listed { items: Vec::new(), total: self.others.total };
        for (start, json) in self.others.items {
            self.outside.add(Kind::OtherValue.at(start).outside().guess(true), &[]);
            others.items.push(json);
        }
        for entry in &self.outside.repairs.items {
            options.syntax.permit(entry.kind, entry.offset)?;
        }
        recovery.surround(&self.outside, others);
        recovery.coerced(start, options)
    }

    fn nothing_found(&self, len: usize) -> Error {
        let entries = &self.outside.repairs.items;
        let blank =
            |entry: &LoggedNote| matches!(entry.kind, Kind::Bom | Kind::Utf16 | Kind::UnicodeSpace);
        if !entries.is_empty() && entries.iter().all(blank) {
            return Error::new(ErrorKind::Empty, len, "the input is empty".into());
        }
        let reasoning = entries.iter().any(|entry| entry.kind == Kind::Reasoning);
        let place = if reasoning { "outside the reasoning, " } else { "" };
        Error::new(
            ErrorKind::NoJson,
            len,
            format!("no JSON was found {place}in {len} bytes of text"),
        )
    }
}
