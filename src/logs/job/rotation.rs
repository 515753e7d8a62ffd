//! Finds what became of a log's files while the reader was behind, from the names beside it.
//!
//! A file is the same one if it has the same inode, or else the same bytes before the bookmark. The
//! files after it are those that were written later. Times are coarse, and a compressor may round or
//! replace them, so the order of the names settles the close cases.

use super::tail::{Bookmark, FileId, Tail, identity};
use crate::logs::source::{Compression, Source};
use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// How far a compressor or a file system may round a time down.
const TIME_SLACK: Duration = Duration::from_secs(2);
/// A larger number in a name is a date.
const MAX_INDEX: u64 = 99_999;
/// How often a directory is listed again when it changes under the search.
const ATTEMPTS: usize = 20;

/// What a name says about a file's age. Later files are greater.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum NameOrder {
    /// `app.log.2` is older than `app.log.1`.
    Index(Reverse<u64>),
    /// `app.log-20260301` is older than `app.log-20260302`.
    Date(Vec<u64>),
}

/// A file beside the log.
struct Sibling {
    path: PathBuf,
    /// Without the extension of a compressed file.
    name: String,
    order: NameOrder,
    metadata: Metadata,
    modified: SystemTime,
}

impl Sibling {
    fn is_compressed(&self) -> bool {
        Compression::of_path(&self.path).is_some()
    }

    /// A compressed file is unpacked into a temporary one, so that it has offsets like any other.
    fn open(&self, warnings: &mut Vec<String>) -> io::Result<Tail> {
        if !self.is_compressed() {
            return Tail::open(&self.path);
        }
        let (mut source, mut plain) =
            (Source::whole(File::open(&self.path)?), tempfile::tempfile()?);
        io::copy(&mut source, &mut plain)?;
        warnings.extend(source.warnings(Some(&self.path.to_string_lossy())));
        let mut tail = Tail::new(plain, &self.metadata)?;
        tail.is_copy = true;
        Ok(tail)
    }
}

fn text(part: Option<&OsStr>) -> String {
    part.unwrap_or_default().to_string_lossy().into_owned()
}

/// A file's name without the extension of a compressed file.
fn plain_name(path: &Path) -> String {
    text(if Compression::of_path(path).is_some() { path.file_stem() } else { path.file_name() })
}

/// What `name` adds to the name of the `log`: `.1`, `-20260301`, `.2026-03-01_10`.
fn suffix<'a>(name: &'a str, log: &str) -> Option<&'a str> {
    name.strip_prefix(log).filter(|suffix| suffix.starts_with(['.', '-', '_']))
}

fn is_numeric(suffix: &str) -> bool {
    !suffix.contains(char::is_alphabetic)
}

/// Whether `path` is named as a rotated file of `log`.
pub(super) fn is_rotation_of(path: &Path, log: &Path) -> bool {
    path.parent() == log.parent()
        && suffix(&plain_name(path), &text(log.file_name())).is_some_and(is_numeric)
}

fn beside(path: &Path) -> impl Iterator<Item = fs::DirEntry> {
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    fs::read_dir(directory.unwrap_or(Path::new("."))).into_iter().flatten().flatten()
}

/// The files written after `time` that may be rotated ones, such as `app.log.01Feb2026` or
/// `app.log.1.lz4`, but are not among the `files` that can be put in order and read.
fn unrecognised(path: &Path, files: &[Sibling], time: SystemTime) -> Vec<PathBuf> {
    let (log, live) = (text(path.file_name()), fs::metadata(path).ok());
    let is_missed = |entry: &fs::DirEntry| {
        let name = plain_name(&entry.path());
        suffix(&name, &log).is_some_and(|suffix| suffix.contains(char::is_numeric))
            && files.iter().all(|file| file.name != name)
            && entry.metadata().is_ok_and(|file| {
                let is_live =
                    identity(&file).is_some_and(|id| Some(id) == live.as_ref().and_then(identity));
                file.is_file() && !is_live && file.modified().is_ok_and(|modified| modified > time)
            })
    };
    beside(path).filter(is_missed).map(|entry| entry.path()).collect()
}

/// The rotated files of the log at `path`, oldest first by name, and the file with the inode `id`
/// under whatever name.
fn siblings(path: &Path, id: FileId) -> Vec<Sibling> {
    let (log, stem) = (text(path.file_name()), text(path.file_stem()));
    let has_suffix = |name: &str| suffix(name, &log).is_some_and(is_numeric);
    // The log may be a link to its newest file, which is then no rotated one.
    let target = fs::metadata(path).ok().filter(|_| path.is_symlink());
    let target = target.as_ref().and_then(identity);
    let sibling = |entry: fs::DirEntry| {
        let path = entry.path();
        let name = plain_name(&path);
        if name == log || id.is_none() && !has_suffix(&name) {
            return None;
        }
        let metadata = entry.metadata().ok().filter(Metadata::is_file)?;
        if target.is_some() && identity(&metadata) == target {
            return None;
        }
        let numbers =
            name.strip_prefix(&stem).unwrap_or(&name).split(|c: char| !c.is_ascii_digit());
        let order = match numbers.filter_map(|digits| digits.parse().ok()).collect::<Vec<u64>>() {
            numbers if numbers.len() == 1 && numbers[0] <= MAX_INDEX => {
                NameOrder::Index(Reverse(numbers[0]))
            }
            numbers => NameOrder::Date(numbers),
        };
        Some(Sibling { path, name, order, modified: metadata.modified().ok()?, metadata })
    };
    let mut files: Vec<_> = beside(path).filter_map(sibling).collect();
    // `app-2026-03-01.log` could be another log, unless this one was renamed in the same pattern.
    let pattern = |file: &Sibling| file.name.replace(|c: char| c.is_ascii_digit(), "");
    let is_own = |file: &Sibling| id.is_some() && identity(&file.metadata) == id;
    let own_pattern = files.iter().find(|file| is_own(file)).map(pattern);
    files.retain(|file| {
        let is_alike = file.name.starts_with(&stem) && Some(pattern(file)) == own_pattern;
        has_suffix(&file.name) || is_alike || is_own(file)
    });
    // While a file is being compressed, the plain one is still there, and is the one to read.
    files.sort_by(|a, b| {
        (&a.order, &a.name, a.is_compressed()).cmp(&(&b.order, &b.name, b.is_compressed()))
    });
    files.dedup_by(|a, b| a.name == b.name);
    files
}

/// Opens the file at the log's own path. All rotated files that are there now came before it.
pub(super) fn open_live(path: &Path) -> io::Result<Tail> {
    let newest = siblings(path, None).iter().map(|file| file.modified).max();
    let mut tail = Tail::open(path)?;
    tail.watermark = tail.watermark.max(newest.unwrap_or(tail.watermark));
    Ok(tail)
}

/// Whether a rotated file other than those `known` was written after `time`.
pub(super) fn rotated_since(path: &Path, time: SystemTime, known: &[FileId]) -> bool {
    siblings(path, None).iter().any(|file| file.modified > time && !is_known(file, known))
}

fn is_known(file: &Sibling, known: &[FileId]) -> bool {
    identity(&file.metadata).is_some_and(|id| known.contains(&Some(id)))
}

/// Which of `files` has `at` in it.
fn search(files: &[Sibling], at: &Bookmark, warnings: &mut Vec<String>) -> Option<(usize, Tail)> {
    let mut fitting = |(index, file): (usize, &Sibling)| {
        let mut damage = Vec::new();
        let mut tail = file.open(&mut damage).ok()?;
        at.fits(&mut tail).ok()?.then(|| warnings.append(&mut damage))?;
        tail.is_copy |= tail.id != at.id;
        Some((index, tail))
    };
    let is_renamed = |file: &Sibling| {
        // A compressed file may have been given the inode of a plain one that was deleted.
        let is_unchanged = !file.is_compressed() || at.watermark() == Some(file.modified);
        at.id.is_some() && identity(&file.metadata) == at.id && is_unchanged
    };
    let may_be_copy = |file: &Sibling| {
        let is_recent = at.watermark().is_none_or(|time| file.modified + TIME_SLACK >= time);
        at.has_content() && (is_recent || !file.is_compressed())
    };
    let newest_first = || files.iter().enumerate().rev();
    let renamed = newest_first().filter(|(_, file)| is_renamed(file));
    renamed.chain(newest_first().filter(|(_, file)| may_be_copy(file))).find_map(&mut fitting)
}

/// The rotated file of the log at `path` that has `at` in it.
pub(super) fn find(path: &Path, at: &Bookmark, warnings: &mut Vec<String>) -> Option<Tail> {
    search(&siblings(path, at.id), at, warnings).map(|(_, tail)| tail)
}

/// The files of a log from a bookmark on. They are open, so more rotations do not disturb them.
pub(super) struct Trail {
    /// The rotated file that has the bookmark in it, if there is one.
    pub(super) found: Option<Tail>,
    /// The files after it, oldest first. The last is the one at the log's own path.
    pub(super) later: VecDeque<Tail>,
    pub(super) warnings: Vec<String>,
}

/// Follows the log at `path` from `at`. The files that are `known` came before it.
pub(super) fn trace(path: &Path, at: &Bookmark, known: &[FileId]) -> io::Result<Trail> {
    let state = |files: &[Sibling]| -> Vec<_> {
        files.iter().map(|file| (file.path.clone(), identity(&file.metadata))).collect()
    };
    let mut attempts = 0;
    loop {
        let files = siblings(path, at.id);
        let mut trail = trace_in(&files, path, at, known);
        trail.later.push_back(open_live(path)?);
        attempts += 1;
        if state(&files) == state(&siblings(path, at.id)) {
            return Ok(trail);
        } else if attempts == ATTEMPTS {
            let name = path.display();
            trail.warnings.push(format!("{name} is rotated faster than its files can be opened; records may have been missed"));
            return Ok(trail);
        }
    }
}

fn trace_in(files: &[Sibling], path: &Path, at: &Bookmark, known: &[FileId]) -> Trail {
    let mut warnings = Vec::new();
    let (index, found) = search(files, at, &mut warnings).unzip();
    let own = index.map(|index| &files[index]);
    // A late write moves the file's own time past those of the files after it.
    let since = at.watermark().into_iter().chain(own.map(|own| own.modified)).min();
    let is_named_later = |file: &Sibling| own.is_some_and(|own| file.order > own.order);
    let is_later = |file: &&Sibling| match (since, own) {
        _ if is_known(file, known) => false,
        (None, _) => false,
        (Some(since), None) => file.modified > since,
        (Some(since), Some(_)) if is_named_later(file) => file.modified + TIME_SLACK >= since,
        // Log4j counts upwards. An older file that was written late is not one of these, nor is
        // one that was compressed while the bookmark's was not.
        (Some(since), Some(own)) => {
            let born = |file: &Sibling| file.metadata.created().ok();
            let is_younger = born(file).zip(born(own)).is_none_or(|(file, own)| file > own);
            let is_alike = own.is_compressed() || !file.is_compressed();
            file.path != own.path && file.modified > since && is_younger && is_alike
        }
    };
    let mut later: Vec<_> = files.iter().filter(is_later).collect();
    if !later.iter().all(|file| is_named_later(file)) {
        later.sort_by_key(|file| file.modified);
    }
    if let Some(own) = own.filter(|own| has_gap(own, &later, files)) {
        let (own, log) = (own.path.display(), path.display());
        warnings
            .push(format!("a file between {own} and {log} is gone; records may have been missed"));
    }
    for file in since.map(|since| unrecognised(path, files, since)).unwrap_or_default() {
        let (file, log) = (file.display(), path.display());
        warnings.push(format!(
            "{file} is not read, so if {log} was rotated to it, records were missed"
        ));
    }
    let mut open = |file: &Sibling| match file.open(&mut warnings) {
        Ok(tail) => Some(tail),
        Err(error) => {
            warnings.push(format!(
                "cannot read {}, so its records are missed: {error}",
                file.path.display()
            ));
            None
        }
    };
    let later = later.into_iter().filter_map(&mut open).collect();
    Trail { found, later, warnings }
}

/// Whether a number is missing among the `files` from `own` to the last of the `later` ones.
fn has_gap(own: &Sibling, later: &[&Sibling], files: &[Sibling]) -> bool {
    let index = |file: &Sibling| match file.order {
        NameOrder::Index(Reverse(index)) => Some(index),
        NameOrder::Date(_) => None,
    };
    let Some(first) = index(own) else { return false };
    // Numbers that count down end at 1 or 0.
    let last = later.last().and_then(|file| index(file)).filter(|last| *last > first || *last == 0);
    let wanted = last.unwrap_or(1).min(first)..=last.unwrap_or(1).max(first);
    let present: HashSet<_> = files.iter().filter_map(index).collect();
    first > 0 && wanted.into_iter().any(|index| !present.contains(&index))
}
