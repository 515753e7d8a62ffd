//! Gemini's `partialArgs`, which name a path and a value, written out as JSON text.

use super::json::Json;
use crate::Options;
use crate::scan::{Quoted, push_escaped, unescape};
use std::collections::HashMap;
use std::fmt::Write;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug)]
struct Entry {
    /// Each step, and its position among its siblings in the order of first arrival.
    path: Vec<(usize, Step)>,
    /// A scalar's JSON, or the escaped body of a string.
    json: String,
    is_string: bool,
    continues: bool,
}

/// Writes entries that come in the order of the text.
#[derive(Clone, Debug, Default)]
struct Writer {
    path: Vec<(usize, Step)>,
    in_string: bool,
}

impl Writer {
    /// Adds the entry's text to `out`, unless the text has already passed its place, or has a gap before it.
    fn write(&mut self, entry: &Entry, out: &mut String) -> bool {
        if self.in_string {
            if self.path != entry.path || !entry.is_string {
                return false;
            }
        } else if !self.move_to(&entry.path, out) {
            return false;
        } else if entry.is_string {
            out.push('"');
        }
        out.push_str(&entry.json);
        self.in_string = entry.is_string && entry.continues;
        if !self.in_string {
            // The space shows that a number is whole.
            out.push(if entry.is_string { '"' } else { ' ' });
        }
        true
    }

    fn move_to(&mut self, path: &[(usize, Step)], out: &mut String) -> bool {
        let shared = self.path.iter().zip(path).take_while(|(old, new)| old == new).count();
        let follows = match (self.path.get(shared), path.get(shared)) {
            (Some((old, was)), Some((new, is))) => {
                *new == old + 1 && std::mem::discriminant(was) == std::mem::discriminant(is)
            }
            (None, Some((_, Step::Key(_)))) => self.path.is_empty(),
            _ => false,
        };
        if !follows || path[shared + 1..].iter().any(|(position, _)| *position > 0) {
            return false;
        }
        if !self.path.is_empty() {
            self.close(shared + 1, out);
            out.push(',');
        }
        for (depth, (_, step)) in path.iter().enumerate().skip(shared) {
            if depth > shared {
                out.push(if matches!(step, Step::Key(_)) { '{' } else { '[' });
            }
            if let Step::Key(key) = step {
                let _ = write!(out, "{}:", Quoted(key));
            }
        }
        self.path = path.to_vec();
        true
    }

    /// Closes all but the first `depth` containers.
    fn close(&self, depth: usize, out: &mut String) {
        let steps = self.path.iter().skip(depth).rev();
        out.extend(steps.map(|(_, step)| if matches!(step, Step::Key(_)) { '}' } else { ']' }));
    }

    fn end(&self, out: &mut String) {
        if !self.in_string {
            self.close(1, out);
            out.push('}');
        }
    }

    /// Shows that something more belongs in the text, so that no schema can call it full.
    fn break_off(&self, out: &mut String) {
        if !self.in_string && !self.path.is_empty() {
            out.push(',');
        }
    }
}

/// The arguments of one call, whose opening brace is already written.
#[derive(Clone, Debug, Default)]
pub(super) struct PartialArgs {
    writer: Writer,
    entries: Vec<Entry>,
    /// For a container's number and a step: the child's number and position.
    children: HashMap<(usize, Step), (usize, usize)>,
    /// How many children each container has.
    counts: HashMap<usize, usize>,
    /// An entry came out of order, so the text must be written again at the end.
    disordered: bool,
    /// An entry could not be read.
    broken: bool,
    pub(super) ended: bool,
}

impl PartialArgs {
    /// The text that `arg` adds, and whether it could be read.
    pub(super) fn take(&mut self, arg: Json<'_>) -> (String, bool) {
        let mut text = String::new();
        let stopped = self.disordered || self.broken;
        let entry = self.entry(arg);
        match entry {
            Some(entry) => {
                self.disordered = stopped || !self.writer.write(&entry, &mut text);
                self.entries.push(entry);
            }
            None => self.broken = true,
        }
        if !stopped && (self.disordered || self.broken) {
            self.writer.break_off(&mut text);
        }
        (text, !self.broken || stopped || !arg.whole)
    }

    fn entry(&mut self, arg: Json<'_>) -> Option<Entry> {
        let mut parent = 0;
        let steps = parse_path(&arg.get("jsonPath").word()?)?.into_iter().map(|step| {
            let number = self.children.len() + 1;
            let count = self.counts.entry(parent).or_default();
            let position;
            (parent, position) =
                *self.children.entry((parent, step.clone())).or_insert_with(|| {
                    *count += 1;
                    (number, if let Step::Index(index) = step { index } else { *count - 1 })
                });
            (position, step)
        });
        let path: Vec<_> = steps.collect();
        // An entry that was cut may have had `willContinue` next.
        let continues = arg.get("willContinue").is_true() || !arg.whole;
        let scalar = arg.get("numberValue").or(|| arg.get("boolValue"));
        let goes_on = self.entries.last().is_some_and(|last| last.continues && last.path == path);
        let (json, is_string) = match arg.get("stringValue").body() {
            Some(body) => (body, true),
            None if scalar.whole && scalar.body().is_none() && !scalar.is_container() => {
                (scalar.text, false)
            }
            None if scalar.exists() => return None,
            None if goes_on => ("", true),
            None => arg.member("nullValue").filter(|_| arg.whole).map(|_| ("null", false))?,
        };
        Some(Entry { path, json: json.into(), is_string, continues: continues && is_string })
    }

    /// The text that ends the arguments.
    pub(super) fn end(&mut self) -> String {
        let mut text = String::new();
        self.ended = true;
        if !self.disordered && !self.broken {
            self.writer.end(&mut text);
        }
        text
    }

    /// All the text, if the entries came out of order and the call has ended.
    pub(super) fn reordered(mut self) -> Option<String> {
        if !self.disordered || self.broken || !self.ended {
            return None;
        }
        self.entries
            .sort_by(|a, b| a.path.iter().map(|step| step.0).cmp(b.path.iter().map(|step| step.0)));
        let (mut writer, mut text) = (Writer::default(), String::from("{"));
        match self.entries.iter().all(|entry| writer.write(entry, &mut text)) {
            true => writer.end(&mut text),
            false => writer.break_off(&mut text),
        }
        Some(text)
    }
}

/// The steps of an RFC 9535 path that names one value.
fn parse_path(path: &str) -> Option<Vec<Step>> {
    let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() && steps.len() < Options::DEFAULT_MAX_DEPTH {
        if let Some(after) = rest.strip_prefix('.') {
            let key;
            (key, rest) = after.split_at(after.find(['.', '[']).unwrap_or(after.len()));
            steps.push(Step::Key(Some(key).filter(|key| !key.is_empty())?.into()));
            continue;
        }
        let inside = rest.strip_prefix('[')?.trim_ascii_start();
        let after = match inside.chars().next()? {
            quote @ ('\'' | '"') => {
                let (mut body, mut chars) = (String::new(), inside[1..].chars());
                loop {
                    match chars.next()? {
                        c if c == quote => break,
                        '\\' => match chars.next()? {
                            '\'' => body.push('\''),
                            c => body.extend(['\\', c]),
                        },
                        c => push_escaped(&mut body, c.encode_utf8(&mut [0; 4])),
                    }
                }
                steps.push(Step::Key(unescape(&body).into_owned()));
                chars.as_str()
            }
            _ => {
                let (digits, after) = inside.split_at(inside.find(']')?);
                steps.push(Step::Index(digits.trim_ascii().parse::<u32>().ok()? as usize));
                after
            }
        };
        rest = after.trim_ascii_start().strip_prefix(']')?;
    }
    Some(steps).filter(|steps| rest.is_empty() && !steps.is_empty())
}
