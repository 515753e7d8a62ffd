//! The inputs of a job that are patterns, such as `/var/log/containers/*.log`.

use super::error::{JobError, read_error};
use super::names::{Hint, Likeness, plain_name, possible_logs};
use super::spec::Job;
use glob::{MatchOptions, Pattern};
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

/// As in a shell.
const MATCHING: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// Whether `input` is a pattern. A file that has such a name is still that file.
pub(super) fn is_pattern(input: &Path) -> bool {
    let is_glob = |text: &str| text.contains(['*', '?', '[']) && Pattern::new(text).is_ok();
    input.to_str().is_some_and(is_glob) && input.symlink_metadata().is_err()
}

/// What `pattern` matches now, in the order of the names. That includes directories.
pub(super) fn matches(pattern: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    glob::glob_with(&pattern.to_string_lossy(), MATCHING).into_iter().flatten().flatten()
}

/// Whether `pattern` would match `path`, which is absolute, if there were such a file.
pub(super) fn covers(pattern: &Path, path: &Path) -> bool {
    let here = std::env::current_dir().unwrap_or_default();
    let path = if pattern.is_relative() { path.strip_prefix(here).unwrap_or(path) } else { path };
    let pattern: PathBuf = pattern.strip_prefix(".").unwrap_or(pattern).components().collect();
    Pattern::new(&pattern.to_string_lossy()).is_ok_and(|one| one.matches_path_with(path, MATCHING))
}

impl Job {
    /// Whether marks and rejects name their file.
    pub(super) fn names_files(&self) -> bool {
        self.inputs.len() > 1 || self.inputs.iter().any(|input| is_pattern(input))
    }

    /// The job with the files that each pattern matches, for one that reads them once. A log comes
    /// after its rotated files, so that a line that was split between two is joined.
    pub(super) fn expanded(&self) -> Result<Self, JobError> {
        let mut job = Self { inputs: Vec::new(), ..self.clone() };
        for input in &self.inputs {
            if self.appends() || !is_pattern(input) {
                job.inputs.push(input.clone());
                continue;
            }
            let mut files: Vec<_> = matches(input).filter(|path| path.is_file()).collect();
            if files.is_empty() {
                return Err(read_error(input)(no_match()));
            }
            let all: HashSet<_> = files.iter().cloned().collect();
            files.sort_by_cached_key(|path| {
                let mut logs = possible_logs(path).into_iter();
                match logs
                    .find(|(log, likeness)| *likeness >= Likeness::Strong && all.contains(log))
                {
                    Some((log, _)) => {
                        (log.clone(), false, Some(Hint::of(path, &[plain_name(&log)]).age))
                    }
                    None => (path.clone(), true, None),
                }
            });
            job.inputs.extend(files);
        }
        Ok(job)
    }
}

pub(super) fn no_match() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "no file matches it")
}
