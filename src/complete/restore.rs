//! A recovery from its stored text and report.

use super::details::Details;
use super::{Inferred, Open, Recovery, Repair, Unknown};
use crate::json::{Json, Tape};
use crate::parse::{Listed, valid_json};
use std::str::FromStr;

impl Recovery {
    /// The recovery that gave this [`json`](Self::json) and this [`report`](Self::report), such as
    /// in another process. `None` if they are not a JSON text and a report of a value.
    ///
    /// The report does not hold the [`cut_offset`](Self::cut_offset), which becomes 0.
    pub fn restore(json: &str, report: &str) -> Option<Self> {
        valid_json(json.as_bytes()).and(valid_json(report.as_bytes())).ok()?;
        let tape = Tape::new(report);
        let report = tape.root();
        let mut details = Details {
            unknown: list(report, "unknown", |entry| {
                let (raw, candidates) = (text(entry, "raw"), values(entry, "candidates"));
                Some(Unknown {
                    path: text(entry, "path")?,
                    reason: named(entry, "reason")?,
                    raw,
                    candidates,
                })
            })?,
            inferred: list(report, "inferred", |entry| {
                Some(Inferred { path: text(entry, "path")?, by: named(entry, "by")? })
            })?,
            open: list(report, "open", |entry| {
                let may_lack = entry.child("may_lack")?.items().filter_map(Json::as_str);
                Some(Open {
                    path: text(entry, "path")?,
                    may_lack: may_lack.map(String::from).collect(),
                })
            })?,
            repairs: list(report, "repairs", |entry| {
                Some(Repair {
                    kind: named(entry, "kind")?,
                    offset: number(entry, "/offset")?,
                    path: text(entry, "path")?,
                    text: text(entry, "text"),
                    guess: entry.child("guess").is_some(),
                })
            })?,
            ..Details::default()
        };
        details.guesses = details.listed_guesses() + unlisted(report, "guesses");
        let keep = number(report, "/completion/keep").filter(|keep| json.is_char_boundary(*keep));
        let status = named(report, "status")?;
        let mut recovery = Self::settled(json.into(), keep.unwrap_or(0), status, details);
        let extras = recovery.parts.extras.insert(Box::default());
        extras.others = list(report, "others", |other| Some(other.text.into()))?;
        extras.proposals = values(report, "proposals");
        recovery.parts.cut =
            (report.child("truncated")?.text == "true").then_some((0, keep.unwrap_or(0)));
        // Only a recovery without a log has a completion.
        recovery.parts.found.log = keep.is_none().then(Box::default);
        Some(recovery)
    }
}

fn list<T>(report: Json<'_>, key: &str, read: fn(Json<'_>) -> Option<T>) -> Option<Listed<T>> {
    let items: Vec<T> =
        report.child(key).unwrap_or_default().items().map(read).collect::<Option<_>>()?;
    Some(Listed { total: items.len() + unlisted(report, key), items })
}

/// Capped, so that no sum of counts can overflow.
fn unlisted(report: Json<'_>, key: &str) -> usize {
    number(report, &format!("/unlisted/{key}")).unwrap_or(0).min(usize::MAX / 8)
}

fn text(entry: Json<'_>, key: &str) -> Option<String> {
    Some(entry.child(key)?.as_str()?.into())
}

fn named<T: FromStr>(entry: Json<'_>, key: &str) -> Option<T> {
    text(entry, key)?.parse().ok()
}

fn number(entry: Json<'_>, path: &str) -> Option<usize> {
    entry.at(path)?.text.parse().ok()
}

fn values(entry: Json<'_>, key: &str) -> Vec<String> {
    entry.child(key).unwrap_or_default().items().map(|value| value.text.into()).collect()
}
