//! Gemini's `partialArgs`, which name a path and a value, written out as JSON text.

use crate::json::{Json, ToJson, unescape};
use crate::options::Options;
use crate::sort::sort_by;
use nom::branch::alt;
use nom::bytes::complete::{escaped, is_not, tag};
use nom::character::complete::{anychar, char, multispace0, u32};
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};
use std::collections::HashMap;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum PathStep {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug)]
struct PartialArg {
    /// Each step, and its position among its siblings in the order of first arrival.
    path: Vec<(usize, PathStep)>,
    /// A scalar's JSON, or the escaped body of a string.
    json: String,
    is_string: bool,
    continues: bool,
}

/// Writes entries for as long as they come in the order that JSON text would have them in.
#[derive(Clone, Debug, Default)]
struct InOrderWriter {
    path: Vec<(usize, PathStep)>,
    in_string: bool,
}

impl InOrderWriter {
    /// Adds the entry's text to `out`, unless the text has already passed its place, or has a gap before it.
    fn write(&mut self, entry: &PartialArg, out: &mut String) -> bool {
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

    fn move_to(&mut self, path: &[(usize, PathStep)], out: &mut String) -> bool {
        let shared = self.path.iter().zip(path).take_while(|(old, new)| old == new).count();
        let follows = match (self.path.get(shared), path.get(shared)) {
            (Some((old, was)), Some((new, is))) => {
                *new == old + 1 && std::mem::discriminant(was) == std::mem::discriminant(is)
            }
            (None, Some((_, PathStep::Key(_)))) => self.path.is_empty(),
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
                out.push(if matches!(step, PathStep::Key(_)) { '{' } else { '[' });
            }
            if let PathStep::Key(key) = step {
                key.write(out);
                out.push(':');
            }
        }
        self.path = path.to_vec();
        true
    }

    /// Closes all but the first `depth` containers.
    fn close(&self, depth: usize, out: &mut String) {
        let steps = self.path.iter().skip(depth).rev();
        out.extend(steps.map(|(_, step)| if matches!(step, PathStep::Key(_)) { '}' } else { ']' }));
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
    writer: InOrderWriter,
    entries: Vec<PartialArg>,
    /// For a container's number and a step: the child's number and position.
    children: HashMap<(usize, PathStep), (usize, usize)>,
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
        (text, !self.broken || stopped || !arg.is_whole)
    }

    fn entry(&mut self, arg: Json<'_>) -> Option<PartialArg> {
        let mut parent = 0;
        let steps = parse_path(&arg.get("jsonPath").word()?)?.into_iter().map(|step| {
            let number = self.children.len() + 1;
            let count = self.counts.entry(parent).or_default();
            let position;
            (parent, position) =
                *self.children.entry((parent, step.clone())).or_insert_with(|| {
                    *count += 1;
                    (number, if let PathStep::Index(index) = step { index } else { *count - 1 })
                });
            (position, step)
        });
        let path: Vec<_> = steps.collect();
        // An entry that was cut may have had `willContinue` next.
        let continues = arg.get("willContinue").is_true() || !arg.is_whole;
        let scalar = arg.get("numberValue").or(|| arg.get("boolValue"));
        let goes_on = self.entries.last().is_some_and(|last| last.continues && last.path == path);
        let (json, is_string) = match arg.get("stringValue").body() {
            Some(body) => (body, true),
            None if scalar.is_whole && scalar.body().is_none() && !scalar.is_container() => {
                (scalar.text, false)
            }
            None if scalar.exists() => return None,
            None if goes_on => ("", true),
            None => {
                (arg.member("nullValue").exists() && arg.is_whole).then_some(("null", false))?
            }
        };
        Some(PartialArg { path, json: json.into(), is_string, continues: continues && is_string })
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
        sort_by(&mut self.entries, |a, b| {
            a.path.iter().map(|step| step.0).cmp(b.path.iter().map(|step| step.0))
        });
        let (mut writer, mut text) = (InOrderWriter::default(), String::from("{"));
        match self.entries.iter().all(|entry| writer.write(entry, &mut text)) {
            true => writer.end(&mut text),
            false => writer.break_off(&mut text),
        }
        Some(text)
    }
}

/// The steps of an RFC 9535 path that names one value.
fn parse_path(path: &str) -> Option<Vec<PathStep>> {
    let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() && steps.len() < Options::DEFAULT_MAX_DEPTH {
        let step;
        (rest, step) = path_step(rest).ok()?;
        steps.push(step);
    }
    Some(steps).filter(|steps| rest.is_empty() && !steps.is_empty())
}

/// `.name`, `['a.b']`, `["a.b"]` or `[0]`.
fn path_step(input: &str) -> IResult<&str, PathStep, ()> {
    let dotted = preceded(char('.'), is_not(".[")).map(|key: &str| PathStep::Key(key.into()));
    let quoted = |quote, stops| {
        delimited(char(quote), alt((escaped(is_not(stops), '\\', anychar), tag(""))), char(quote))
    };
    // Apart from `\'`, the escapes are JSON's.
    let key = alt((quoted('\'', "'\\"), quoted('"', "\"\\"))).map(|body: &str| {
        let parts: Vec<_> = body.split(r"\\").map(|part| part.replace(r"\'", "'")).collect();
        PathStep::Key(unescape(&parts.join(r"\\")).into())
    });
    let inside = alt((key, u32.map(|index| PathStep::Index(index as usize))));
    let bracketed = delimited((char('['), multispace0), inside, (multispace0, char(']')));
    alt((dotted, bracketed)).parse(input)
}
