//! A recovery as one line of JSON, and as one line for people.

use super::details::PATH_BUDGET;
use super::plan::Fate;
use super::{Completion, Inferred, InferredBy, Open, Reason, Recovery, Repair, Status, Unknown};
use crate::json::{Compact, Object, Raw, ToJson, array, key, object};
use crate::parse::LISTED;
use std::fmt::{self, Display, Formatter};

/// A list of JSON texts, unless it is empty.
#[inline]
fn values(texts: &[String]) -> Option<impl ToJson> {
    (!texts.is_empty()).then(|| array(texts.iter().map(|json| Compact(json))))
}

#[inline]
fn unknown(
    path: impl ToJson,
    reason: Reason,
    raw: Option<impl ToJson>,
    candidates: &[String],
) -> impl ToJson {
    object(move |entry| {
        entry
            .put(key!("path"), &path)
            .put(key!("reason"), reason)
            .put_some(key!("raw"), raw.as_ref());
        entry.put_some(key!("candidates"), values(candidates));
    })
}

#[inline]
fn inferred(path: impl ToJson, by: InferredBy) -> impl ToJson {
    object(move |entry| {
        entry.put(key!("path"), &path).put(key!("by"), by);
    })
}

#[inline]
fn open(path: impl ToJson, may_lack: impl ToJson) -> impl ToJson {
    object(move |entry| {
        entry.put(key!("path"), &path).put(key!("may_lack"), &may_lack);
    })
}

impl ToJson for Unknown {
    fn write(&self, out: &mut String) {
        unknown(&self.path, self.reason, self.raw.as_ref(), &self.candidates).write(out);
    }
}

impl ToJson for Inferred {
    fn write(&self, out: &mut String) {
        inferred(&self.path, self.by).write(out);
    }
}

impl ToJson for Open {
    fn write(&self, out: &mut String) {
        open(&self.path, &self.may_lack).write(out);
    }
}

impl ToJson for Completion<'_> {
    #[inline]
    fn write(&self, out: &mut String) {
        Object::write(out, |members| {
            members.put(key!("keep"), self.keep).put(key!("append"), self.append);
        });
    }
}

impl ToJson for Repair {
    fn write(&self, out: &mut String) {
        Object::write(out, |entry| {
            entry.put("kind", self.kind).put("offset", self.offset).put("path", &self.path);
            entry
                .put_some("text", self.text.as_ref())
                .put_some("guess", self.guess.then_some(true));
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
        let mut out = String::with_capacity(self.text_len() + 512);
        self.write_report(&mut out);
        out
    }

    /// Appends the [`report`](Self::report) to `out`, so that one buffer can serve for many.
    ///
    /// ```
    /// let mut lines = String::new();
    /// for call in [r#"{"to":"Ada","cents":12"#, r#"{"to":"Bo"#] {
    ///     json_suture::repair(call)?.write_report(&mut lines);
    ///     lines.push('\n');
    /// }
    /// assert!(lines.lines().all(|line| line.starts_with(r#"{"status":"partial""#)));
    /// # Ok::<(), json_suture::Error>(())
    /// ```
    pub fn write_report(&self, out: &mut String) {
        Object::write(out, |report| self.put_members(report));
    }

    /// Adds the report's members to an object that the caller has opened.
    #[inline]
    pub(crate) fn put_members(&self, report: &mut Object<'_>) {
        report.put(key!("status"), self.status()).put(key!("truncated"), self.truncated());
        report.put(key!("value"), Compact(self.json()));
        if self.is_brief() {
            self.put_notes(report);
        } else {
            self.put_lists(report);
        }
        report.put_some(key!("completion"), self.completion());
    }

    /// Whether only the plan has something to report, and too little to reach a list's limits.
    fn is_brief(&self) -> bool {
        let (depth, name) = (self.stack.len(), self.names.as_ref().map_or(0, |names| names.len()));
        let entries = 1 + depth + self.plan.remarks.len();
        // A pointer at most doubles a key, and an index takes fewer bytes than its elements.
        let longest_path = (self.text_len() + name + depth).saturating_mul(2);
        self.log.is_none()
            && self.extras.is_none()
            && entries <= LISTED
            && longest_path.saturating_mul(entries) <= PATH_BUDGET
    }

    /// Writes what [`put_lists`](Self::put_lists) would, without building the lists.
    #[inline]
    fn put_notes(&self, report: &mut Object<'_>) {
        let unknown = self.noted_values().filter_map(|value| match value.fate {
            Fate::Unknown(reason) => Some(unknown(value.at, reason, value.raw(), value.candidates)),
            Fate::Inferred(_) => None,
        });
        let inferred = self.noted_values().filter_map(|value| match value.fate {
            Fate::Inferred(by) => Some(inferred(value.at, by)),
            Fate::Unknown(_) => None,
        });
        let open = self.open_containers().map(|(at, may_lack)| open(at, array(may_lack)));
        report.put(key!("unknown"), array(unknown)).put(key!("inferred"), array(inferred));
        report.put(key!("open"), array(open)).put(key!("repairs"), Raw("[]"));
    }

    #[inline(never)]
    fn put_lists(&self, report: &mut Object<'_>) {
        report.put("unknown", self.unknown()).put("inferred", self.inferred());
        report.put("open", self.open()).put("repairs", self.repairs());
        report.put_some("others", values(self.others()));
        report.put_some("proposals", values(self.proposals()));
        let counts = self.counts();
        let unlisted = [
            ("unknown", counts.unknown - self.unknown().len()),
            ("inferred", counts.inferred - self.inferred().len()),
            ("open", counts.open - self.open().len()),
            ("repairs", counts.repairs - self.repairs().len()),
            ("others", counts.others - self.others().len()),
            ("guesses", counts.unlisted_guesses),
        ];
        let counts = object(|members| {
            for (list, count) in unlisted {
                members.put_some(list, (count > 0).then_some(count));
            }
        });
        report.put_some("unlisted", unlisted.iter().any(|list| list.1 > 0).then_some(counts));
    }
}

/// Names the first few of `total` things. They come from the input, so they are clipped and escaped.
fn sample<'a>(what: &str, total: usize, names: impl Iterator<Item = &'a str>) -> Option<String> {
    let (mut distinct, mut listed) = (Vec::new(), 0);
    for name in names {
        listed += 1;
        if distinct.len() < 4 && !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    // Those that are only counted may have other names.
    if listed < total && distinct.len() < 4 {
        distinct.push("...");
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
