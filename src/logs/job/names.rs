//! What a file's name suggests about it: whether it may be a rotated file of a log, and how old.
//!
//! A rotated file's name is taken to be the log's with something added, at the end or before any
//! dot. These are hints. Only its content says what a file is.

use crate::logs::source::Compression;
use crate::sort::sort_by_key;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// A number with more digits is a date.
const INDEX_DIGITS: usize = 5;

/// How much a name looks like that of a rotated file of the log `app.log`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Likeness {
    None,
    /// `app.log.old` and `app-2.log`, which may as well be another program's.
    Weak,
    /// `app.1.log` and `app-2026-03-01.log`.
    Strong,
    /// `app.log.1` and `app.log-20260301`.
    Plain,
}

/// What a name says about a file's age. Later files are greater.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Age {
    Unknown,
    /// `app.log.2` is older than `app.log.1`, as a rule.
    Index(Reverse<u64>),
    /// The numbers of a date that starts with its year.
    Date(Vec<u64>),
}

pub(super) struct Hint {
    pub(super) likeness: Likeness,
    /// The name with whatever varies left out. It is the same for all files of one rotation scheme.
    pub(super) shape: String,
    pub(super) age: Age,
}

impl Hint {
    /// Compares the name of `path` with `logs`: the log's own name, and then those that it links to.
    pub(super) fn of(path: &Path, logs: &[String]) -> Self {
        let name = plain_name(path);
        let added = logs.iter().rev().find_map(|log| addition(&name, log));
        let Some((before, added, after)) = added else {
            let is_log = logs.iter().position(|log| *log == name);
            return Self {
                likeness: if is_log.is_some() { Likeness::Weak } else { Likeness::None },
                shape: if is_log == Some(0) { name.clone() } else { mask(&name, false) },
                age: age(&name),
            };
        };
        let digits = added.bytes().filter(u8::is_ascii_digit).count();
        let is_number = digits > 0
            && !added.starts_with(char::is_alphanumeric)
            && !added.contains(|c: char| c.is_alphabetic() && !"TZ".contains(c));
        let is_archive = Compression::of_path(path).is_some();
        let likeness = match is_number {
            true if after.is_empty() => Likeness::Plain,
            true if added.starts_with('.') || digits > INDEX_DIGITS || is_archive => {
                Likeness::Strong
            }
            _ => Likeness::Weak,
        };
        Self {
            likeness,
            shape: [before, &mask(added, digits > 0), after].concat(),
            age: age(added),
        }
    }
}

/// A file's name without the extension of a compressed file.
pub(super) fn plain_name(path: &Path) -> String {
    let name =
        if Compression::of_path(path).is_some() { path.file_stem() } else { path.file_name() };
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// A quick test, which every name with some [`Likeness`] to `log` passes.
pub(super) fn may_be_alike(name: &str, log: &str) -> bool {
    name.contains(log.split('.').next().unwrap_or(log))
}

/// The places where a rotation may add to `name`, last first.
fn joints(name: &str) -> impl Iterator<Item = usize> {
    std::iter::once(name.len()).chain(name.rmatch_indices('.').map(|(at, _)| at))
}

/// `name` as the start of `log`, something added, and the rest of `log`.
fn addition<'a>(name: &'a str, log: &str) -> Option<(&'a str, &'a str, &'a str)> {
    joints(log).chain([0]).find_map(|at| {
        let added = name.strip_prefix(&log[..at])?.strip_suffix(&log[at..])?;
        let (before, after) = (&name[..at], &name[at + added.len()..]);
        // `app12.log` is not `app1.log` with a `2`, nor `webapp.log` a file of `app.log`.
        let runs_on = |a: Option<char>, b: Option<char>| {
            a.zip(b).is_some_and(|(a, b)| {
                a.is_alphanumeric() && b.is_alphanumeric() && a.is_numeric() == b.is_numeric()
            })
        };
        let is_apart = !runs_on(before.chars().last(), added.chars().next())
            && !runs_on(added.chars().last(), after.chars().next());
        (!added.is_empty() && is_apart).then_some((before, added, after))
    })
}

/// `text` with `#` for each short number, `*` for any other word with a digit, and `?` for the rest if `words`.
fn mask(text: &str, words: bool) -> String {
    let mut masked = String::new();
    for part in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = part.trim_end_matches(|c: char| !c.is_alphanumeric());
        masked += match word.bytes().filter(u8::is_ascii_digit).count() {
            0 if words && !word.is_empty() => "?",
            0 => word,
            digits if digits == word.len() && digits <= INDEX_DIGITS => "#",
            _ => "*",
        };
        masked += &part[word.len()..];
    }
    masked
}

fn age(text: &str) -> Age {
    let runs: Vec<_> =
        text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let numbers: Vec<u64> = runs.iter().filter_map(|run| run.parse().ok()).collect();
    match (&runs[..], &numbers[..]) {
        ([run], [index]) if run.len() <= INDEX_DIGITS => Age::Index(Reverse(*index)),
        // A year, or the seconds since 1970.
        ([first, ..], _) if first.len() >= 10 || first.len() >= 4 && first.starts_with("20") => {
            Age::Date(numbers)
        }
        _ => Age::Unknown,
    }
}

/// The logs that `path` may be a rotated file of, shortest first, with how likely each is.
pub(super) fn possible_logs(path: &Path) -> Vec<(PathBuf, Likeness)> {
    let name = plain_name(path);
    let cuts =
        |end: usize| name[..end].match_indices(['.', '-', '_']).map(move |(at, _)| (at, end));
    let mut logs: Vec<_> = (joints(&name).flat_map(cuts))
        .filter(|(at, _)| *at > 0)
        .map(|(at, end)| {
            let log = [&name[..at], &name[end..]].concat();
            let likeness = match Hint::of(path, std::slice::from_ref(&log)).likeness {
                // Whatever follows a whole name, as in `app.log.old`.
                Likeness::Weak if end == name.len() && log.ends_with(".log") => Likeness::Strong,
                likeness => likeness,
            };
            (path.with_file_name(log), likeness)
        })
        .collect();
    logs.extend(Compression::of_path(path).map(|_| (path.with_file_name(&name), Likeness::Plain)));
    sort_by_key(&mut logs, |(log, _)| log.as_os_str().len());
    logs
}
