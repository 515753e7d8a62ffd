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
    /// The logs, in order. `-` is stdin. A path that names no file may be a glob.
    /// With several, or a glob, marks and rejects name their file.
    ///
    /// With `follow` or a `checkpoint`, a missing log is waited for, and new matches are read as they appear.
    pub inputs: Vec<PathBuf>,
    /// Where the records go. It is written whole or not at all, except that `follow` and `checkpoint`
    /// append to it, and is no more readable than the inputs. `.gz`, `.zst`, `.xz` and `.bz2` compress it.
    ///
    /// It may be an input, which is replaced only if all its content is in the records or the
    /// rejects, and nothing else is writing to it.
    pub output: Option<PathBuf>,
    /// Where the rejects go, in the same way. If the output is an input, older rejects are kept,
    /// since they may be all that is left of an earlier version.
    pub rejects: Option<PathBuf>,
    /// The file that says where the last run stopped. This run starts there, keeps it up to
    /// date, and locks it against other runs. With `follow` and an `output` called `NAME`, the
    /// default is `.NAME.checkpoint` beside it.
    pub checkpoint: Option<PathBuf>,
    /// Reads only the lines that start in this range of the one input.
    pub range: Option<Range<u64>>,
    /// Keeps reading as the inputs grow or are rotated, until the callback stops the job.
    pub follow: bool,
    /// Past this, the job ends with [`JobError::TooMuchSkipped`]. Its files are written all the
    /// same, except that no input is replaced.
    pub max_skipped: Option<SkipLimit>,
    /// Lets the output replace an input even if something is lost by that.
    pub force: bool,
}

/// How much of its input a [`Job`] may skip. Compressed data that could not be decoded cannot be
/// counted, and exceeds any limit short of 100%.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SkipLimit {
    /// This many bytes.
    Bytes(u64),
    /// This percentage of the bytes that were read.
    Percent(f64),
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

    /// Passes on `warnings`, and takes them out.
    pub(super) fn warn(&mut self, warnings: &mut Vec<String>) -> Result<(), JobError> {
        while !warnings.is_empty() {
            self.tell(Progress::Warning(&warnings.remove(0)))?;
        }
        Ok(())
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
            max_skipped: None,
            force: false,
        }
    }

    pub(crate) fn appends(&self) -> bool {
        self.follow || self.checkpoint.is_some()
    }

    /// Gives `stats` back, if they are within `max_skipped`.
    pub(super) fn check_skipped(&self, stats: Stats) -> Result<Stats, JobError> {
        let (skipped, input) = (stats.bytes.skipped, stats.bytes.input);
        let is_within = match self.max_skipped {
            None | Some(SkipLimit::Percent(100.0..)) => true,
            _ if !stats.warnings.is_empty() => false,
            Some(SkipLimit::Bytes(limit)) => skipped <= limit,
            Some(SkipLimit::Percent(limit)) => skipped as f64 * 100.0 <= limit * input as f64,
        };
        if is_within { Ok(stats) } else { Err(JobError::TooMuchSkipped(Box::new(stats))) }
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
