//! A recovery as one line of JSON, and as one line for people.

use super::{Recovery, Status, Unknown};
use crate::json::{Compact, Object, ToJson, array, object};
use std::fmt::{self, Display, Formatter};

/// A list of JSON texts, unless it is empty.
fn values(texts: &[String]) -> Option<impl ToJson> {
    (!texts.is_empty()).then(|| array(texts.iter().map(|json| Compact(json))))
}

/// An array with an object for each of `entries`.
fn list<T>(entries: &[T], put: impl Fn(&mut Object<'_>, &T) + Copy) -> impl ToJson {
    array(entries.iter().map(move |entry| object(move |members| put(members, entry))))
}

impl ToJson for Unknown {
    fn write(&self, out: &mut String) {
        Object::write(out, |entry| {
            entry.put("path", &self.path).put("reason", self.reason);
            entry.put_some("raw", self.raw.as_ref());
            entry.put_some("candidates", values(&self.candidates));
        });
    }
}

impl Recovery {
    /// The recovered JSON on one line. Numbers and strings keep their spelling.
    pub fn compact(&self) -> String {
        Compact(self.json()).to_json()
    }

    /// The whole report, as one line of JSON.
    pub fn report(&self) -> String {
        let mut out = String::with_capacity(self.json().len() + 256);
        Object::write(&mut out, |report| self.put_members(report));
        out
    }

    /// Adds the report's members to an object that the caller has opened.
    pub(crate) fn put_members(&self, report: &mut Object<'_>) {
        report.put("status", self.status()).put("truncated", self.truncated());
        report.put("value", Compact(self.json()));
        let inferred = list(self.inferred(), |entry, inferred| {
            entry.put("path", &inferred.path).put("by", inferred.by);
        });
        let open = list(self.open(), |entry, open| {
            entry.put("path", &open.path).put("may_lack", &open.may_lack);
        });
        let repairs = list(self.repairs(), |entry, repair| {
            entry.put("kind", repair.kind).put("offset", repair.offset).put("path", &repair.path);
            entry.put_some("text", repair.text.as_ref());
            entry.put_some("guess", repair.guess.then_some(true));
        });
        report.put("unknown", self.unknown()).put("inferred", inferred).put("open", open);
        report.put("repairs", repairs).put_some("others", values(self.others()));
        report.put_some("proposals", values(self.proposals()));
        let counts = self.counts();
        let unlisted = [
            ("unknown", counts.unknown - self.unknown().len()),
            ("inferred", counts.inferred - self.inferred().len()),
            ("open", counts.open - self.open().len()),
            ("repairs", counts.repairs - self.repairs().len()),
            ("others", counts.others - self.others().len()),
        ];
        let counts = object(|members| {
            for (list, count) in unlisted {
                members.put_some(list, (count > 0).then_some(count));
            }
        });
        report.put_some("unlisted", unlisted.iter().any(|list| list.1 > 0).then_some(counts));
        let completion = self.completion().map(|edit| {
            object(move |members| {
                members.put("keep", edit.keep).put("append", edit.append);
            })
        });
        report.put_some("completion", completion);
    }
}

/// Names the first few of `total` things. They come from the input, so they are clipped and escaped.
fn sample<'a>(what: &str, total: usize, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut distinct = Vec::new();
    for name in names {
        if distinct.len() < 4 && !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    let shown = distinct.iter().enumerate().map(|(index, name)| {
        match (index, name.char_indices().nth(60)) {
            (3, _) => "...".into(),
            _ if name.is_empty() => "the root".into(),
            (_, Some((end, _))) => format!("{}...", name[..end].escape_debug()),
            (_, None) => name.escape_debug().to_string(),
        }
    });
    (total > 0).then(|| format!("{total} {what} ({})", shown.collect::<Vec<_>>().join(", ")))
}

/// A summary on one line, safe to show on a terminal.
impl Display for Recovery {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.status())?;
        if self.status() == Status::Intact {
            return Ok(());
        }
        let counts = self.counts();
        let repairs = if counts.repairs == 1 { "repair" } else { "repairs" };
        let parts = [
            self.truncated().then(|| "input ends early".into()),
            sample("unknown", counts.unknown, self.unknown().iter().map(|entry| &*entry.path)),
            sample("open", counts.open, self.open().iter().map(|entry| &*entry.path)),
            sample("inferred", counts.inferred, self.inferred().iter().map(|entry| &*entry.path)),
            sample(repairs, counts.repairs, self.repairs().iter().map(|entry| entry.kind.as_str())),
        ];
        write!(f, ": {}", parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}
