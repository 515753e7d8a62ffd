//! The logs of a job as an iterator.

use super::check::check_inputs;
use super::checkpoint::Checkpoint;
use super::error::{JobError, input_name, is_stdin, read_error};
use super::follow::{Follower, POLL, Polled, Turn};
use super::spec::{Job, Observer, Progress};
use crate::logs::entry::Entry;
use crate::logs::records::Records;
use crate::logs::stats::Stats;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;

/// The records and rejects of a [`Job`]'s inputs, on the calling thread. Made by [`Job::records`].
///
/// A job that follows never ends: `next` waits for an entry, or gives [`JobError::Stopped`] when
/// the callback says so, after which it may be called again.
pub struct JobRecords {
    job: Job,
    observer: Observer<'static>,
    reading: RecordSource,
    names_files: bool,
    /// The input that is next.
    index: usize,
}

enum RecordSource {
    Once(Box<Records<Box<dyn Read + Send>>>),
    /// With the rest of the round, and whether nothing has arrived in it.
    Following(Box<Follower>, VecDeque<Turn>, bool),
}

impl Job {
    /// Reads the inputs without writing anything.
    ///
    /// # Errors
    /// If an input cannot be read, or the job has a setting other than `options`, `inputs` and `follow`.
    pub fn records(
        &self,
        progress: impl FnMut(Progress<'_>) -> ControlFlow<()> + Send + 'static,
    ) -> Result<JobRecords, JobError> {
        let writes =
            [&self.output, &self.rejects, &self.checkpoint].iter().any(|path| path.is_some());
        if writes || self.range.is_some() || self.max_skipped.is_some() {
            return Err(JobError::Refused(
                "an iterator takes no output, rejects, checkpoint, range or limit".into(),
            ));
        }
        let job = self.expanded()?;
        let reading = match check_inputs(&job)? {
            Some(_) if self.follow => {
                let follower = Follower::open(self, &Checkpoint::default(), None)?;
                RecordSource::Following(Box::new(follower), VecDeque::new(), false)
            }
            _ => RecordSource::Once(Box::new(self.options.records(Box::new(io::empty()) as _))),
        };
        Ok(JobRecords {
            job,
            names_files: self.names_files(),
            observer: Observer(Box::new(progress)),
            reading,
            index: 0,
        })
    }
}

impl JobRecords {
    /// The account so far. It is ahead of the iterator until that has ended.
    pub fn stats(&self) -> Stats {
        match &self.reading {
            RecordSource::Once(records) => records.stats().clone(),
            RecordSource::Following(follower, ..) => follower.stats(),
        }
    }

    fn try_next(&mut self) -> Result<Option<Entry>, JobError> {
        let Self { job, observer, reading, names_files, index } = self;
        match reading {
            RecordSource::Once(records) => loop {
                let next = job.inputs.get(*index);
                let entry = if next.is_some() { records.next_of_input() } else { records.next() };
                let (None, Some(path)) = (&entry, next) else {
                    let path = &job.inputs[index.saturating_sub(1)];
                    return entry.transpose().map_err(|error| job.locate(path, error));
                };
                *index += 1;
                records.start_input(match is_stdin(path) {
                    true => Box::new(io::stdin()),
                    false => Box::new(File::open(path).map_err(read_error(path))?),
                });
                if *names_files {
                    records.set_file(&input_name(path));
                }
            },
            RecordSource::Following(follower, turns, is_idle) => loop {
                observer.warn(follower.warnings())?;
                let Some(&turn) = turns.front() else {
                    if std::mem::replace(is_idle, true) {
                        observer.tell(Progress::CaughtUp(&follower.stats()))?;
                        std::thread::sleep(POLL);
                    }
                    *turns = follower.round()?.into();
                    continue;
                };
                match follower.poll(turn)? {
                    Polled::Entry(entry) => {
                        // The files take turns by blocks, so that a busy one does not starve the rest.
                        if follower.is_settled(turn) {
                            turns.pop_front();
                        }
                        *is_idle = false;
                        return Ok(Some(entry));
                    }
                    Polled::Rotated => *is_idle = false,
                    Polled::CaughtUp => drop(turns.pop_front()),
                }
            },
        }
    }
}

impl Iterator for JobRecords {
    type Item = Result<Entry, JobError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.try_next().transpose()
    }
}

impl std::fmt::Debug for JobRecords {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("JobRecords").field("job", &self.job).finish_non_exhaustive()
    }
}
