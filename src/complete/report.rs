//! A recovery as one line of JSON, and as one line for people.

use super::details::PATH_BUDGET;
use super::notes::Location;
use super::remarks::Fate;
use super::{Completion, Inferred, Open, Reason, Recovery, Repair, Status, Unknown};
use crate::json::{Compact, Object, Punctuated, Raw, ToJson, array, key, object, push_escaped};
use crate::parse::LISTED;
use crate::scan::append_quoting;
use std::fmt::{self, Display, Formatter};

/// A list of JSON texts, unless it is empty.
#[inline]
fn values(texts: &[String]) -> Option<impl ToJson> {
    (!texts.is_empty()).then(|| array(texts.iter().map(|json| Compact(json))))
}

/// As [`push_escaped`], for text that is usually a few bytes.
#[inline(never)]
fn push_short(out: &mut String, text: &str) {
    if !append_quoting(out, text) {
        push_escaped(out, text);
    }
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

impl ToJson for Inferred {
    fn write(&self, out: &mut String) {
        Object::write(out, |entry| {
            entry.put("path", &self.path).put("by", self.by);
        });
    }
}

impl ToJson for Open {
    fn write(&self, out: &mut String) {
        Object::write(out, |entry| {
            entry.put("path", &self.path).put("may_lack", &self.may_lack);
        });
    }
}

impl ToJson for Completion<'_> {
    #[inline]
    fn write(&self, out: &mut String) {
        out.push_str(r#"{"keep":"#);
        self.keep.write(out);
        out.push_str(r#","append":""#);
        push_short(out, self.append);
        out.push_str(r#""}"#);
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
        let mut out = String::with_capacity(self.text().len() + 512);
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
        if self.status() == Status::Partial && self.truncated() {
            // The usual start is one copy.
            report.put(
                Punctuated(r#","status":"partial","truncated":true,"value":"#),
                Compact(self.json()),
            );
        } else {
            report.put(key!("status"), self.status()).put(key!("truncated"), self.truncated());
            report.put(key!("value"), Compact(self.json()));
        }
        if self.is_brief() {
            self.write_notes(report.text());
        } else {
            self.put_lists(report);
        }
        report.put_some(key!("completion"), self.completion());
    }

    /// Whether only the plan has something to report, and too little to reach a list's limits.
    fn is_brief(&self) -> bool {
        let (depth, name) =
            (self.stack().len(), self.parts.names.as_ref().map_or(0, |names| names.len()));
        let entries = 1 + depth + self.parts.plan.remarks.len();
        // A pointer at most doubles a key, and an index takes fewer bytes than its elements.
        let longest_path = (self.text().len() + name + depth).saturating_mul(2);
        self.log().is_none()
            && self.parts.extras.is_none()
            && entries <= LISTED
            && longest_path.saturating_mul(entries) <= PATH_BUDGET
    }

    /// Writes what [`put_lists`](Self::put_lists) would, without building the lists. Nearly every
    /// report is one of these, so the fixed text between two values is copied whole.
    #[inline]
    fn write_notes(&self, out: &mut String) {
        /// Starts an entry of a list with its path.
        #[inline(always)]
        fn begin(out: &mut String, is_first: &mut bool, at: Location<'_>) {
            if !std::mem::take(is_first) {
                out.push(',');
            }
            out.push_str(r#"{"path":""#);
            at.push_escaped(out);
        }
        let (mut is_first, mut has_inferred) = (true, false);
        out.push_str(r#","unknown":["#);
        self.each_noted_value(|value| {
            let Fate::Unknown(reason) = value.fate else { return has_inferred = true };
            begin(out, &mut is_first, value.at);
            if let Some(raw) = value.raw() {
                out.push_str(r#"","reason":"cut","raw":""#);
                push_short(out, &raw);
                out.push('"');
            } else {
                // Only the mender has other reasons.
                debug_assert_eq!(reason, Reason::Missing);
                out.push_str(r#"","reason":"missing""#);
            }
            if let Some(candidates) = value.candidates {
                out.push_str(r#","candidates":"#);
                array(candidates.iter().map(Raw)).write(out);
            }
            out.push('}');
        });
        out.push_str(r#"],"inferred":["#);
        if has_inferred {
            is_first = true;
            self.each_noted_value(|value| {
                let Fate::Inferred(by) = value.fate else { return };
                begin(out, &mut is_first, value.at);
                out.push_str(r#"","by":"#);
                by.write(out);
                out.push('}');
            });
        }
        out.push_str(r#"],"open":["#);
        is_first = true;
        for (at, may_lack) in self.open_containers() {
            begin(out, &mut is_first, at);
            out.push_str(r#"","may_lack":["#);
            for (index, name) in may_lack.enumerate() {
                if index > 0 {
                    out.push(',');
                }
                name.write(out);
            }
            out.push_str("]}");
        }
        out.push_str(r#"],"repairs":[]"#);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cut, Options, Schema};

    #[test]
    fn brief_reports_are_written_as_the_lists_are() {
        let schema = r#"{"required": ["k/", "q\"", "c"], "properties": {"c": {"const": 1}, "x\n": {},
            "k/": {"items": {"enum": ["a", "ab", "b", null]}}, "y": {}}}"#;
        let guided = Options::new().schema(Schema::parse(schema).unwrap());
        let text = r#"{"k/": ["ab", null, "b"], "z\t": {"n": [12, true, "é\"\u0041"]}, "c": 1}"#;
        for options in [Options::new(), guided.clone().cut(Cut::Drop), guided] {
            for end in 1..=text.len() {
                let recovery = options.repair(&text.as_bytes()[..end]).unwrap();
                let listed = object(|report| {
                    report.put("status", recovery.status()).put("truncated", recovery.truncated());
                    recovery.put_lists(report.put("value", Raw(&recovery.compact())));
                    report.put_some("completion", recovery.completion());
                });
                assert!(recovery.is_brief());
                assert_eq!(recovery.report(), listed.to_json());
            }
        }
    }
}
