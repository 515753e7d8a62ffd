//! Builds a report's lists, with their paths, from what the parser and the plan recorded.

use super::notes::{Child, Location};
use super::paths::PathIndex;
use super::remarks::Fate;
use super::{Inferred, InferredBy, Open, Reason, Recovery, Repair, Unknown};
use crate::parse::{Listed, Log, LoggedNote, RepairKind};
use crate::sort::sort_by_key;
use std::sync::OnceLock;

#[derive(Clone, Debug, Default)]
pub(super) struct Details {
    pub(super) unknown: Listed<Unknown>,
    pub(super) inferred: Listed<Inferred>,
    pub(super) open: Listed<Open>,
    pub(super) repairs: Listed<Repair>,
    /// Listed or not.
    pub(super) guesses: usize,
    pub(super) index: OnceLock<Box<PathIndex>>,
}

/// The most bytes of paths that are listed, since each path may repeat one huge key.
pub(super) const PATH_BUDGET: usize = 1 << 20;

/// Builds paths until they add up to [`PATH_BUDGET`].
#[derive(Default)]
pub(super) struct Paths {
    spent: usize,
}

impl Paths {
    /// Counts an entry, and lists it if there is room. A list always has its first.
    pub(super) fn add<T>(
        &mut self,
        list: &mut Listed<T>,
        at: Location<'_>,
        make: impl FnOnce(String) -> T,
    ) {
        if self.spent > PATH_BUDGET && list.total > 0 {
            list.total += 1;
            return;
        }
        list.add(|| {
            let mut path = String::with_capacity(if at.frames.is_empty() { 0 } else { 32 });
            at.push_to(&mut path);
            self.spent += path.len();
            make(path)
        });
    }

    fn list<T>(
        &mut self,
        (recovery, log): (&Recovery, &Log),
        entries: &Listed<LoggedNote>,
        make: impl Fn(&LoggedNote, String) -> T,
    ) -> Listed<T> {
        let (mut list, mut frames) = (Listed::default(), Vec::new());
        for entry in &entries.items {
            frames.clear();
            frames.extend(log.path(entry));
            let at = Location { recovery, frames: &frames, child: Child::None };
            self.add(&mut list, at, |path| make(entry, path));
        }
        Listed { total: entries.total, ..list }
    }
}

impl Details {
    pub(super) fn of(recovery: &Recovery) -> Self {
        let mut paths = Paths::default();
        let log = recovery.log();
        let mut details =
            log.map(|log| Self::of_log(&mut paths, recovery, log)).unwrap_or_default();
        details.guesses = recovery.guesses();
        recovery.each_noted_value(|value| match value.fate {
            Fate::Unknown(reason) => paths.add(&mut details.unknown, value.at, |path| {
                let raw = value.raw().map(String::from);
                let candidates = value.candidates.iter().flat_map(|all| all.iter());
                let candidates = candidates.map(String::from).collect();
                Unknown { path, reason, raw, candidates }
            }),
            Fate::Inferred(by) => {
                paths.add(&mut details.inferred, value.at, |path| Inferred { path, by })
            }
        });
        let elided = std::mem::take(&mut details.open);
        for (at, may_lack) in recovery.open_containers() {
            let make =
                |path| Open { path, may_lack: may_lack.map(|name| name.text.into()).collect() };
            paths.add(&mut details.open, at, make);
        }
        details.open.total += elided.total - elided.items.len();
        for open in elided.items {
            if details.open.items.iter().all(|listed| listed.path != open.path) {
                details.open.add(|| open);
            }
        }
        details
    }

    /// The guesses that the lists show.
    pub(super) fn listed_guesses(&self) -> usize {
        let defaults = self.inferred.items.iter().filter(|entry| entry.by == InferredBy::Default);
        defaults.count() + self.repairs.items.iter().filter(|repair| repair.guess).count()
    }

    fn of_log(paths: &mut Paths, recovery: &Recovery, log: &Log) -> Self {
        let source = (recovery, log);
        let unknown = paths.list(source, &log.unknown, |entry, path| {
            let not_finite = entry.kind == RepairKind::NotFinite;
            Unknown {
                path,
                reason: if not_finite { Reason::NotFinite } else { Reason::Missing },
                raw: log.text(entry).filter(|_| not_finite).map(String::from),
                candidates: Vec::new(),
            }
        });
        let open = paths.list(source, &log.open, |_, path| Open { path, may_lack: Vec::new() });
        let mut repairs = paths.list(source, &log.repairs, |entry, path| Repair {
            kind: entry.kind,
            offset: entry.offset,
            path,
            text: log.text(entry).map(String::from),
            guess: entry.guess,
        });
        sort_by_key(&mut repairs.items, |repair| repair.offset);
        Self { unknown, open, repairs, ..Self::default() }
    }
}
