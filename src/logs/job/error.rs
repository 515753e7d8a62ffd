//! Why a job on files could not start or go on.

use crate::logs::error::LogError;
use crate::logs::stats::Stats;
use std::io;
use std::path::{Path, PathBuf};

named_enum! {
    /// What a [`Job`](super::Job) uses a file for.
    pub enum FileRole {
        /// A log to read.
        Input = "input",
        /// The records.
        Output = "output",
        /// The rejects.
        Rejects = "rejects",
        /// The checkpoint.
        Checkpoint = "checkpoint",
    }
}

/// Why a [`Job`](super::Job) failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JobError {
    /// This file could not be read.
    #[error("cannot read {name}: {1}", name = input_name(.0))]
    Read(PathBuf, #[source] io::Error),
    /// This file, or else stdout, could not be written.
    #[error("cannot write {name}: {1}", name = .0.as_deref().unwrap_or(Path::new("to stdout")).display())]
    Write(Option<PathBuf>, #[source] io::Error),
    /// This input can only be read from its start, which rules out a range, following and a checkpoint.
    #[error("{name} {1}", name = input_name(.0))]
    Unsplittable(PathBuf, #[source] LogError),
    /// One file was given for two purposes.
    #[error("the {written} would replace {}", input_name(.path))]
    #[non_exhaustive]
    SameFile {
        /// The file.
        path: PathBuf,
        /// What would be written to it.
        written: FileRole,
        /// What else it is.
        other: FileRole,
    },
    /// The output is an input, and was left as it was. [`force`](super::Job::force) overrides this.
    #[error("{} was not replaced, since it is the input and {reason}", .path.display())]
    #[non_exhaustive]
    InputKept {
        /// The output.
        path: PathBuf,
        /// What replacing it would have lost.
        reason: String,
    },
    /// The job cannot be done as it is described, for this reason.
    #[error("{0}")]
    Refused(String),
    /// More was skipped than [`max_skipped`](super::Job::max_skipped) allows, by this account.
    #[error("more was skipped than the limit allows: {} of {} bytes{}", .0.bytes.skipped, .0.bytes.input,
        .0.warnings.first().map_or("", |_| ", and compressed data that could not be decoded"))]
    TooMuchSkipped(Box<Stats>),
    /// The caller's callback asked to stop.
    #[error("stopped")]
    Stopped,
}

pub(super) fn read_error(path: &Path) -> impl Fn(io::Error) -> JobError {
    move |error| JobError::Read(path.into(), error)
}

pub(super) fn write_error(path: Option<&Path>) -> impl Fn(io::Error) -> JobError {
    move |error| JobError::Write(path.map(Path::to_owned), error)
}

pub(crate) fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What marks, rejects and messages call an input.
pub(crate) fn input_name(path: &Path) -> String {
    if is_stdin(path) { "stdin".into() } else { path.display().to_string() }
}
