//! A recovery as one line of JSON, and as one line for people.

use super::{Recovery, Status};
use crate::scan::{Quoted, quoted_len};
use std::fmt::{self, Display, Formatter, Write};

/// Displays valid JSON without the whitespace between its tokens.
struct Compact<'a>(&'a str);

impl Display for Compact<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (mut rest, mut at) = (self.0, 0);
        while let Some(byte) = rest.as_bytes().get(at) {
            if *byte == b'"' {
                at += quoted_len(&rest[at..]).unwrap_or(1);
            } else if byte.is_ascii_whitespace() {
                f.write_str(&rest[..at])?;
                (rest, at) = (rest[at..].trim_ascii_start(), 0);
            } else {
                at += 1;
            }
        }
        f.write_str(rest)
    }
}

/// Writes `,"key":[...]`.
fn list<T>(
    out: &mut String,
    key: &str,
    items: &[T],
    write: impl Fn(&mut String, &T) -> fmt::Result,
) -> fmt::Result {
    write!(out, r#","{key}":["#)?;
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(out, item)?;
    }
    out.write_char(']')
}

/// A list of JSON texts, left out if it is empty.
fn values(out: &mut String, key: &str, texts: &[String]) -> fmt::Result {
    if texts.is_empty() {
        return Ok(());
    }
    list(out, key, texts, |out, json| write!(out, "{}", Compact(json)))
}

impl Recovery {
    /// The recovered JSON on one line. Numbers and strings keep their spelling.
    pub fn compact(&self) -> String {
        Compact(self.json()).to_string()
    }

    /// The whole report, as one line of JSON.
    pub fn report(&self) -> String {
        let mut out = String::with_capacity(self.json().len() + 256);
        // Writing to a `String` cannot fail.
        let _ = self.write_report(&mut out);
        out
    }

    fn write_report(&self, out: &mut String) -> fmt::Result {
        let (status, truncated, value) = (self.status(), self.truncated(), Compact(self.json()));
        write!(out, r#"{{"status":"{status}","truncated":{truncated},"value":{value}"#)?;
        list(out, "unknown", self.unknown(), |out, unknown| {
            write!(out, r#"{{"path":{},"reason":"{}""#, Quoted(&unknown.path), unknown.reason)?;
            if let Some(raw) = &unknown.raw {
                write!(out, r#","raw":{}"#, Quoted(raw))?;
            }
            values(out, "candidates", &unknown.candidates)?;
            out.write_char('}')
        })?;
        list(out, "inferred", self.inferred(), |out, inferred| {
            write!(out, r#"{{"path":{},"by":"{}"}}"#, Quoted(&inferred.path), inferred.by)
        })?;
        list(out, "open", self.open(), |out, open| {
            write!(out, r#"{{"path":{}"#, Quoted(&open.path))?;
            list(out, "may_lack", &open.may_lack, |out, key| write!(out, "{}", Quoted(key)))?;
            out.write_char('}')
        })?;
        list(out, "repairs", self.repairs(), |out, repair| {
            let (kind, offset, path) = (repair.kind, repair.offset, Quoted(&repair.path));
            write!(out, r#"{{"kind":"{kind}","offset":{offset},"path":{path}"#)?;
            if let Some(text) = &repair.text {
                write!(out, r#","text":{}"#, Quoted(text))?;
            }
            out.write_str(if repair.guess { r#","guess":true}"# } else { "}" })
        })?;
        values(out, "others", self.others())?;
        values(out, "proposals", self.proposals())?;
        let counts = self.counts();
        let unlisted = [
            ("unknown", counts.unknown - self.unknown().len()),
            ("inferred", counts.inferred - self.inferred().len()),
            ("open", counts.open - self.open().len()),
            ("repairs", counts.repairs - self.repairs().len()),
            ("others", counts.others - self.others().len()),
        ];
        let unlisted = unlisted.iter().filter(|(_, count)| *count > 0);
        let unlisted: Vec<_> = unlisted.map(|(key, count)| format!(r#""{key}":{count}"#)).collect();
        if !unlisted.is_empty() {
            write!(out, r#","unlisted":{{{}}}"#, unlisted.join(","))?;
        }
        if let Some(edit) = self.completion() {
            write!(
                out,
                r#","completion":{{"keep":{},"append":{}}}"#,
                edit.keep,
                Quoted(edit.append)
            )?;
        }
        out.write_char('}')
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
