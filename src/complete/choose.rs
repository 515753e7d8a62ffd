//! Picks the value that an input meant, from those that were found in it, and accounts for the rest.

use super::{Recovery, Status};
use crate::parse::{Entry, Found, Listed, Log, Outcome, Standing, replay};
use crate::{Error, ErrorKind, Options, RepairKind};

#[derive(Clone, Debug)]
struct Candidate {
    recovery: Recovery,
    start: usize,
    standing: Standing,
    torn: bool,
    /// How well it obeys the schema. Only a second value makes that worth working out.
    fit: Option<u8>,
}

impl Candidate {
    /// Of equal ranks, the first wins.
    fn rank(&mut self, options: &Options) -> impl Ord + use<> {
        let json = self.recovery.json();
        let inside =
            json.trim_ascii().strip_prefix(['{', '[']).map(|rest| rest.trim_ascii_start().len());
        let filled = inside.is_none_or(|len| len > 1);
        let fit = *self.fit.get_or_insert_with(|| {
            let received = self.recovery.received_prefix();
            let tracker = options.schema.as_ref().and_then(|schema| schema.tracker_for(received));
            tracker.filter(|_| filled).map_or(0, |mut tracker| {
                replay(received, &mut tracker);
                tracker.fit()
            })
        });
        (fit, self.standing > Standing::Aside, filled, !self.torn, self.standing)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Chooser {
    /// With every value wanted, those before `best`, which is then simply the latest.
    earlier: Option<Vec<Candidate>>,
    best: Option<Candidate>,
    /// The compact text of `best`, once there is another to compare it with.
    best_line: Option<String>,
    /// Where each value that lost starts, and its JSON.
    others: Listed<(usize, String)>,
    /// The repairs outside every value.
    outside: Log,
    prose: bool,
    reasoning: bool,
}

impl Chooser {
    pub(super) fn keeping_all() -> Self {
        Self { earlier: Some(Vec::new()), ..Self::default() }
    }

    pub(super) fn take(&mut self, outcome: Outcome, options: &Options) {
        match outcome {
            Outcome::Note(entry) => {
                self.prose |= matches!(entry.kind, RepairKind::Prose | RepairKind::Continuation);
                self.reasoning |= entry.kind == RepairKind::Reasoning;
                self.outside.add(entry);
            }
            Outcome::Value(found) => self.value(found, options),
            Outcome::Reset => {
                let earlier = self.earlier.as_mut().map(std::mem::take).unwrap_or_default();
                let chosen = earlier.into_iter().chain(self.best.take());
                let others = std::mem::take(&mut self.others).items.into_iter();
                let drafts = chosen.map(|one| (one.start, one.recovery.into_json()));
                for (start, json) in drafts.chain(others) {
                    // That the tag had an opening one in the prompt is a convention, not a fact.
                    self.outside.add(Entry::outside(
                        RepairKind::Reasoning,
                        start,
                        Some(json),
                        true,
                    ));
                }
                (self.best_line, self.prose) = (None, false);
            }
        }
    }

    fn value(&mut self, found: Found, options: &Options) {
        let (start, standing, torn) = (found.start, found.standing, found.torn);
        let mut new =
            Candidate { recovery: Recovery::new(found, options), start, standing, torn, fit: None };
        let Some(mut best) = self.best.take() else {
            self.best = Some(new);
            return;
        };
        let mere_prose = |one: &Candidate| {
            one.standing == Standing::Aside || one.standing == Standing::Scalar && self.prose
        };
        if let Some(earlier) =
            self.earlier.as_mut().filter(|_| !mere_prose(&best) && !mere_prose(&new))
        {
            best.recovery.surround(std::mem::take(&mut self.outside), Listed::default());
            earlier.push(best);
            self.best = Some(new);
            return;
        }
        if new.rank(options) > best.rank(options) {
            std::mem::swap(&mut best, &mut new);
            self.best_line = None;
        }
        let (json, whole) = (new.recovery.compact(), new.recovery.status() != Status::Partial);
        let repeats = whole
            && best.recovery.status() != Status::Partial
            && *self.best_line.get_or_insert_with(|| best.recovery.compact()) == json;
        if repeats && !mere_prose(&new) {
            self.outside.add(Entry::outside(
                RepairKind::RepeatedValue,
                new.start.max(best.start),
                None,
                false,
            ));
        } else if mere_prose(&new) && (repeats || best.standing > Standing::Aside) {
            self.outside.add(Entry::outside(RepairKind::Prose, new.start, Some(json), false));
        } else {
            self.others.add(|| (new.start, json));
        }
        self.best = Some(best);
    }

    /// Gives the chosen value, or with every value wanted the last, after adding the rest to `earlier`.
    pub(super) fn finish(
        mut self,
        options: &Options,
        len: usize,
        earlier: &mut Vec<Recovery>,
    ) -> Result<Recovery, Error> {
        earlier.extend(self.earlier.take().into_iter().flatten().map(|one| one.recovery));
        let best = self
            .best
            .take()
            .filter(|best| best.standing > Standing::Scalar || !self.prose || !earlier.is_empty());
        let Some(Candidate { mut recovery, start, standing, .. }) = best else {
            let (kind, message) =
                match (self.reasoning, self.outside.repairs.items.iter().all(is_blank)) {
                    (true, _) => (
                        ErrorKind::NoJson,
                        format!("no JSON was found outside the reasoning, in {len} bytes"),
                    ),
                    (_, true) => (ErrorKind::Empty, "the input is empty".into()),
                    _ => (ErrorKind::NoJson, format!("no JSON was found in {len} bytes of text")),
                };
            return Err(Error::new(kind, len, message));
        };
        if standing == Standing::Aside {
            self.outside.add(Entry::outside(RepairKind::Prose, start, None, true));
        }
        self.others.items.sort_unstable();
        let mut others = Listed { items: Vec::new(), total: self.others.total };
        for (start, json) in self.others.items {
            self.outside.add(Entry::outside(RepairKind::OtherValue, start, None, true));
            others.items.push(json);
        }
        for entry in &self.outside.repairs.items {
            options.syntax.permit(entry.kind, entry.offset)?;
        }
        recovery.surround(self.outside, others);
        Ok(recovery)
    }
}

fn is_blank(entry: &Entry) -> bool {
    matches!(entry.kind, RepairKind::Bom | RepairKind::Utf16 | RepairKind::UnicodeSpace)
}
