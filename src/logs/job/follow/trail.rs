//! Finds what became of a log's files while the reader was behind.
//!
//! This lists the files and makes sure that they held still. [`Survey`] tells what each one is.

use super::candidate::Candidate;
use super::survey::Survey;
use super::tail::Tail;
use crate::logs::job::checkpoint::{FileId, History, Place, identity};
use crate::logs::job::names::{Age, Hint, Likeness, may_be_alike, plain_name};
use crate::sort::sort_by;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// How often a directory is listed again when it changes under the search.
const ATTEMPTS: usize = 20;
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
    fn new(path: &Path, history: &History) -> Self {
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
    fn list(&self, is_wide: bool) -> Vec<Candidate> {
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

impl Search<'_> {
    pub(super) fn run(&self) -> io::Result<Trail> {
        let (mut is_wide, mut attempts) = (false, 0);
        loop {
            let scope = Scope::new(self.path, self.history);
            let listed = scope.list(is_wide);
            let mut live = match self.is_input.then(|| Tail::open(self.path)) {
                Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => None,
                live => live.transpose()?,
            };
            let (mut trail, is_sure) = self.survey(&scope, &listed, live.as_ref())?;
            // A new log leaves room for the others to rotate, and those for the search that frees a file.
            let spare = 4 * (1 + usize::from(live.is_some()) + usize::from(self.at.is_none()));
            require_descriptors(self.path, spare)?;
            if !is_sure && !std::mem::replace(&mut is_wide, true) {
                continue;
            }
            // Other logs come and go in the same directory.
            let state = |files: &[Candidate]| -> Vec<_> {
                let files = files.iter().filter(|file| scope.expects(&file.hint));
                files.map(|file| (file.path.clone(), file.id)).collect()
            };
            let is_steady = !live.as_mut().map_or(Ok(false), Tail::check_truncation)?
                && state(&listed) == state(&scope.list(is_wide))
                && live.as_ref().is_none_or(|live| is_at(live, self.path));
            attempts += 1;
            if attempts == ATTEMPTS && !is_steady {
                let name = self.path.display();
                trail.warnings.push(format!("{name} is rotated faster than its files can be opened; records may have been missed"));
            }
            if is_steady || attempts == ATTEMPTS {
                return Ok(Trail { live, ..trail });
            }
        }
    }

    /// Tells what each of the `listed` files is, and whether a wider search could add nothing.
    fn survey(
        &self,
        scope: &Scope,
        listed: &[Candidate],
        live: Option<&Tail>,
    ) -> io::Result<(Trail, bool)> {
        let live_id = live.and_then(Tail::id);
        let live = live.map(Tail::metadata).transpose()?.and_then(|metadata| {
            let hint = Hint { likeness: Likeness::None, shape: String::new(), age: Age::Unknown };
            Candidate::new(self.path.into(), hint, metadata)
        });
        let is_read =
            |file: &Candidate| self.reading.iter().chain(self.at).any(|at| at.id == file.id);
        let files = (listed.iter())
            .filter(|file| {
                file.id.is_none() || file.id != live_id && !self.outputs.contains(&file.id)
            })
            .filter(|file| self.is_input || !self.goes_on || self.is_member(file) || is_read(file));
        Ok(Survey::new(self, scope, files.collect(), live.as_ref()).run())
    }

    pub(super) fn is_member(&self, file: &Candidate) -> bool {
        file.id.is_some() && self.members.contains(&file.id)
    }
}

/// Fails unless `spare` more files can be opened. A search may otherwise have passed over some.
fn require_descriptors(path: &Path, spare: usize) -> io::Result<()> {
    /// `ENFILE` and `EMFILE`.
    const TOO_MANY: [i32; 2] = [23, 24];
    let spare: io::Result<Vec<_>> = (0..spare).map(|_| fs::read_dir(directory(path))).collect();
    match spare {
        Err(error) if error.raw_os_error().is_some_and(|code| TOO_MANY.contains(&code)) => {
            Err(error)
        }
        _ => Ok(()),
    }
}

/// Whether `path` names the file that `tail` reads.
pub(super) fn is_at(tail: &Tail, path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|now| identity(&now) == tail.id())
}
