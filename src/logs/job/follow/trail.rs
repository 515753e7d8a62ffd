//! What a search for a log's files starts from, where it looks, and what it finds.

use super::candidate::Candidate;
use super::tail::Tail;
use crate::logs::job::checkpoint::{FileId, History, Place};
use crate::logs::job::names::{Hint, Likeness, may_be_alike, plain_name};
use crate::sort::sort_by;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const MAX_LINKS: usize = 40;

/// What is known of a log.
pub(super) struct Search<'a> {
    pub(super) path: &'a Path,
    /// Whether the file at `path` is to be read, or only the `members`.
    pub(super) is_input: bool,
    pub(super) history: &'a History,
    /// Where the reader is, if it has a file.
    pub(super) at: Option<&'a Place>,
    /// Where it is in the log's other open files.
    pub(super) reading: &'a [Place],
    /// The inputs of the job that are named as rotated files of this log.
    pub(super) members: &'a [FileId],
    /// The job's own outputs.
    pub(super) outputs: &'a [FileId],
    /// Whether to look for later files too, and not only for the one with the place in it.
    pub(super) goes_on: bool,
}

impl Search<'_> {
    pub(super) fn is_member(&self, file: &Candidate) -> bool {
        file.id.is_some() && self.members.contains(&file.id)
    }
}

/// The files of a log from a place on. They are open, so more rotations do not disturb them.
#[derive(Default)]
pub(super) struct Trail {
    /// The place is in `live`.
    pub(super) stays: bool,
    /// The rotated file that has the place in it.
    pub(super) own: Option<Tail>,
    /// A copy of the file was found, but it ends before the place.
    pub(super) is_past_copy: bool,
    /// The files that have yet to be read, oldest first, with their paths.
    pub(super) later: Vec<(PathBuf, Tail)>,
    /// The file at the log's own path.
    pub(super) live: Option<Tail>,
    /// A file is still being compressed, and was left for another search.
    pub(super) is_unfinished: bool,
    /// The members that were empty or seemed copies, with their sizes. Growth may show them to be more.
    pub(super) passed: Vec<(PathBuf, u64)>,
    pub(super) history: History,
    pub(super) warnings: Vec<String>,
}

/// Where to look, and what the log is called there.
pub(super) struct Scope {
    /// The log's name, then those of the links and the file that it leads to.
    names: Vec<String>,
    directories: BTreeSet<PathBuf>,
    /// The shape of the name that the log was last rotated to.
    pub(super) shape: Option<String>,
    /// The file that the log's path leads to, if that is a link.
    pub(super) target: Option<PathBuf>,
}

pub(super) fn directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Scope {
    pub(super) fn new(path: &Path, history: &History) -> Self {
        let next = |link: &PathBuf| Some(directory(link).join(fs::read_link(link).ok()?));
        let mut links: Vec<_> =
            std::iter::successors(Some(path.into()), next).take(MAX_LINKS).collect();
        let target = path.canonicalize().ok().filter(|_| links.len() > 1);
        links.extend(history.target.iter().map(PathBuf::from));
        let names: Vec<_> = links.iter().map(|link| plain_name(link)).collect();
        let rotated = history.rotated_to.as_deref().map(Path::new);
        let paths = links.iter().map(PathBuf::as_path).chain(rotated);
        Self {
            directories: paths.filter_map(|path| directory(path).canonicalize().ok()).collect(),
            shape: rotated.map(|path| Hint::of(path, &names).shape),
            names,
            target,
        }
    }

    /// The files with likely names. If `is_wide`, also all others, and likely ones a directory down.
    pub(super) fn list(&self, is_wide: bool) -> Vec<Candidate> {
        let entries = |directory: &Path| fs::read_dir(directory).into_iter().flatten().flatten();
        let is_alike = |name: &str| self.names.iter().any(|log| may_be_alike(name, log));
        let takes_any = self.shape.as_ref().is_some_and(|shape| !is_alike(shape));
        let candidate = |entry: fs::DirEntry, takes_all: bool| {
            if !(takes_all || takes_any || is_alike(&entry.file_name().to_string_lossy())) {
                return None;
            }
            let hint = Hint::of(&entry.path(), &self.names);
            (takes_all || self.expects(&hint)).then_some(())?;
            Candidate::new(entry.path(), hint, entry.metadata().ok()?)
        };
        let mut files = Vec::new();
        for entry in self.directories.iter().flat_map(|directory| entries(directory)) {
            if !(is_wide && entry.file_type().is_ok_and(|kind| kind.is_dir())) {
                files.extend(candidate(entry, is_wide));
            } else if !self.directories.contains(&entry.path()) {
                files.extend(entries(&entry.path()).filter_map(|entry| candidate(entry, false)));
            }
        }
        sort_by(&mut files, |a, b| a.path.cmp(&b.path));
        files
    }

    pub(super) fn expects(&self, hint: &Hint) -> bool {
        hint.likeness > Likeness::None || self.shape.as_ref() == Some(&hint.shape)
    }

    /// Whether a search that is not wide lists `file`.
    pub(super) fn covers(&self, file: &Candidate) -> bool {
        self.expects(&file.hint) && self.directories.contains(directory(&file.path))
    }
}
