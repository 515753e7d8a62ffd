//! Builds a report's lists, with their paths, from what the parser and the plan recorded.

use super::plan::{EntryKind, PlanEntry};
use super::{Inferred, Open, Reason, Recovery, Repair, Unknown};
use crate::json::{pointer, unescape};
use crate::parse::{Entry, Frame, Listed, Log, RepairKind};

#[derive(Clone, Debug, Default)]
pub(super) struct Details {
    pub(super) unknown: Listed<Unknown>,
    pub(super) inferred: Listed<Inferred>,
    pub(super) open: Listed<Open>,
    pub(super) repairs: Listed<Repair>,
}

/// Builds paths until they add up to [`Paths::BUDGET`], since each may repeat one huge key.
struct Paths<'a> {
    recovery: &'a Recovery,
    spent: usize,
}

impl Paths<'_> {
    const BUDGET: usize = 1 << 20;

    /// Counts an entry, and lists it if there is room. A list always has its first.
    fn add<'f, T>(
        &mut self,
        list: &mut Listed<T>,
        (frames, child): (impl IntoIterator<Item = &'f Frame>, Option<&str>),
        make: impl FnOnce(String) -> T,
    ) {
        if self.spent > Self::BUDGET && list.total > 0 {
            list.total += 1;
            return;
        }
        list.add(|| {
            let mut path = String::new();
            for frame in frames {
                if !frame.push_to(&mut path, self.recovery.received(frame.key)) {
                    break;
                }
            }
            if let Some(child) = child {
                pointer::push_key(&mut path, child);
            }
            self.spent += path.len();
            make(path)
        });
    }

    fn list<T>(
        &mut self,
        log: &Log,
        entries: &Listed<Entry>,
        make: impl Fn(&Entry, String) -> T,
    ) -> Listed<T> {
        let mut list = Listed::default();
        for entry in &entries.items {
            self.add(&mut list, (log.path(entry), None), |path| make(entry, path));
        }
        Listed { total: entries.total, ..list }
    }
}

impl Details {
    pub(super) fn of(recovery: &Recovery) -> Self {
        let mut paths = Paths { recovery, spent: 0 };
        let log = recovery.log.as_deref();
        let mut details = log.map(|log| Self::of_log(&mut paths, log)).unwrap_or_default();
        let findings = recovery.findings();
        for PlanEntry { depth, child, what } in &findings {
            let place = (&recovery.stack[..*depth], child.as_deref());
            match what {
                EntryKind::Unknown(reason, raw, candidates) => {
                    paths.add(&mut details.unknown, place, |path| Unknown {
                        path,
                        reason: *reason,
                        raw: raw.map(|raw| unescape(recovery.received(raw)).into_owned()),
                        candidates: candidates.clone(),
                    })
                }
                EntryKind::Inferred(by) => {
                    paths.add(&mut details.inferred, place, |path| Inferred { path, by: *by })
                }
                EntryKind::Open(_) => {}
            }
        }
        let elided = std::mem::take(&mut details.open);
        for finding in findings.iter().rev() {
            if let EntryKind::Open(may_lack) = &finding.what {
                let place = (&recovery.stack[..finding.depth], None);
                paths.add(&mut details.open, place, |path| Open {
                    path,
                    may_lack: may_lack.clone(),
                });
            }
        }
        details.open.total += elided.total - elided.items.len();
        for open in elided.items {
            if details.open.items.iter().all(|listed| listed.path != open.path) {
                details.open.add(|| open);
            }
        }
        details
    }

    fn of_log(paths: &mut Paths<'_>, log: &Log) -> Self {
        let unknown = paths.list(log, &log.unknown, |entry, path| {
            let not_finite = entry.kind == RepairKind::NotFinite;
            Unknown {
                path,
                reason: if not_finite { Reason::NotFinite } else { Reason::Missing },
                raw: log.text(entry).filter(|_| not_finite).map(String::from),
                candidates: Vec::new(),
            }
        });
        let open = paths.list(log, &log.open, |_, path| Open { path, may_lack: Vec::new() });
        let mut repairs = paths.list(log, &log.repairs, |entry, path| Repair {
            kind: entry.kind,
            offset: entry.offset,
            path,
            text: log.text(entry).map(String::from),
            guess: entry.guess,
        });
        repairs.items.sort_by_key(|repair| repair.offset);
        Self { unknown, inferred: Listed::default(), open, repairs }
    }
}
