//! Builds a report's lists, with their paths, from what the parser and the plan recorded.

use super::plan::What;
use super::{Inferred, Open, Reason, Recovery, Repair, Unknown};
use crate::RepairKind;
use crate::parse::{Container, Entry, Frame, Listed, Log};
use crate::scan::{push_pointer_key, quoted_len, unescape};
use std::fmt::Write;

#[derive(Clone, Debug, Default)]
pub(super) struct Details {
    pub(super) unknown: Listed<Unknown>,
    pub(super) inferred: Listed<Inferred>,
    pub(super) open: Listed<Open>,
    pub(super) repairs: Listed<Repair>,
}

/// Extends a JSON Pointer by a frame's child. In an object, `text` starts with the child's key.
/// Says `false` if that was cut: a repair inside it belongs to the object.
#[inline]
pub(super) fn push_frame(path: &mut String, frame: &Frame, text: &str) -> bool {
    if frame.container == Container::Array {
        let _ = write!(path, "/{}", frame.index);
        return true;
    }
    let body = text.get(1..).unwrap_or_default();
    let special = body.bytes().position(|byte| matches!(byte, b'"' | b'\\' | b'~' | b'/'));
    if let Some(len) = special.filter(|len| text.starts_with('"') && body.as_bytes()[*len] == b'"')
    {
        path.push('/');
        path.push_str(&body[..len]);
        return true;
    }
    quoted_len(text).map(|len| push_pointer_key(path, &unescape(&text[1..len - 1]))).is_some()
}

fn pointer<'a>(
    recovery: &Recovery,
    frames: impl IntoIterator<Item = &'a Frame>,
    child: Option<&str>,
) -> String {
    let mut path = String::new();
    for frame in frames {
        if !push_frame(&mut path, frame, recovery.received(frame.key)) {
            break;
        }
    }
    if let Some(child) = child {
        push_pointer_key(&mut path, child);
    }
    path
}

impl Details {
    pub(super) fn of(recovery: &Recovery) -> Self {
        let mut details =
            recovery.log.as_deref().map(|log| Self::of_log(recovery, log)).unwrap_or_default();
        let path = |depth, child: &Option<String>| {
            pointer(recovery, &recovery.stack[..depth], child.as_deref())
        };
        let findings = recovery.findings();
        for finding in &findings {
            match &finding.what {
                What::Unknown(reason, raw, candidates) => details.unknown.add(|| Unknown {
                    path: path(finding.depth, &finding.child),
                    reason: *reason,
                    raw: raw.map(|raw| unescape(recovery.received(raw)).into_owned()),
                    candidates: candidates.clone(),
                }),
                What::Inferred(by) => {
                    details
                        .inferred
                        .add(|| Inferred { path: path(finding.depth, &finding.child), by: *by });
                }
                What::Open(_) => {}
            }
        }
        let elided = std::mem::take(&mut details.open);
        for finding in findings.iter().rev() {
            if let What::Open(may_lack) = &finding.what {
                details
                    .open
                    .add(|| Open { path: path(finding.depth, &None), may_lack: may_lack.clone() });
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

    fn of_log(recovery: &Recovery, log: &Log) -> Self {
        fn list<T>(entries: &Listed<Entry>, make: impl Fn(&Entry) -> T) -> Listed<T> {
            Listed { items: entries.items.iter().map(make).collect(), total: entries.total }
        }
        let path = |entry: &Entry| pointer(recovery, log.path(entry), None);
        let mut repairs = list(&log.repairs, |entry| Repair {
            kind: entry.kind,
            offset: entry.offset,
            path: path(entry),
            text: log.text(entry).map(String::from),
            guess: entry.guess,
        });
        repairs.items.sort_by_key(|repair| repair.offset);
        let unknown = list(&log.unknown, |entry| {
            let not_finite = entry.kind == RepairKind::NotFinite;
            Unknown {
                path: path(entry),
                reason: if not_finite { Reason::NotFinite } else { Reason::Missing },
                raw: log.text(entry).filter(|_| not_finite).map(String::from),
                candidates: Vec::new(),
            }
        });
        let open = list(&log.open, |entry| Open { path: path(entry), may_lack: Vec::new() });
        Self { unknown, inferred: Listed::default(), open, repairs }
    }
}
