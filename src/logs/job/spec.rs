//! The description of a job on files, and what it reports while it runs.

use super::error::{JobError, write_error};
use crate::logs::error::LogError;
use crate::logs::options::LogOptions;
use crate::logs::stats::Stats;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

/// A run from files to files, as `suture logs` makes. Set its fields, and [`run`](Self::run) it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// How the logs are read.
    pub options: LogOptions,
    /// The logs, in order. `-` is stdin. With several, marks and rejects name their file.
    pub inputs: Vec<PathBuf>,
    /// Where the records go. It is written whole or not at all, and may be one of the inputs,
    /// except that `follow` and `checkpoint` append to it.
    pub output: Option<PathBuf>,
    /// Where the rejects go, in the same way.
    pub rejects: Option<PathBuf>,
    /// The file that says where the last run stopped. This run starts there, and keeps it up to date.
    pub checkpoint: Option<PathBuf>,
    /// Reads only the lines that start in this range of the one input.
    pub range: Option<Range<u64>>,
    /// Keeps reading as the inputs grow or are rotated, until the callback stops the job.
    pub follow: bool,
}

/// What a [`Job`] tells its callback, which may stop it by returning [`ControlFlow::Break`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// So many bytes have been read, of this total if it is known.
    Read(u64, Option<u64>),
    /// Something that an operator should hear of at once, such as records that may have been missed.
    Warning(&'a str),
    /// A run with a checkpoint leaves the unfinished end of this file for the next run.
    Unfinished(&'a Path),
    /// All that the followed files hold has been read, with this account.
    CaughtUp(&'a Stats),
}

/// The caller's callback.
pub(super) struct Observer<'a>(
    pub(super) Box<dyn FnMut(Progress<'_>) -> ControlFlow<()> + Send + 'a>,
);

impl Observer<'_> {
    pub(super) fn tell(&mut self, progress: Progress<'_>) -> Result<(), JobError> {
        self.0(progress).continue_value().ok_or(JobError::Stopped)
    }
}

impl Job {
    /// A job that reads all of `inputs` once.
    pub fn new(options: LogOptions, inputs: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        let inputs = inputs.into_iter().map(Into::into).collect();
        Self {
            options,
            inputs,
            output: None,
            rejects: None,
            checkpoint: None,
            range: None,
            follow: false,
        }
    }

    pub(crate) fn appends(&self) -> bool {
        self.follow || self.checkpoint.is_some()
    }

    /// `error` with the name of the file that it is about. `input` is the one that was being read.
    pub(super) fn locate(&self, input: &Path, error: LogError) -> JobError {
        match error {
            LogError::Read(error) => {
                error.downcast().unwrap_or_else(|error| JobError::Read(input.into(), error))
            }
            LogError::Write(error) => write_error(self.output.as_deref())(error),
            LogError::Rejects(error) => write_error(self.rejects.as_deref())(error),
            error => JobError::Unsplittable(input.into(), error),
        }
    }
}
