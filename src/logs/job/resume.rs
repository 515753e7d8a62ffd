//! Appends what a [`Follower`] reads to the outputs, and keeps the checkpoint in step with them.

use super::append::{self, Appender};
use super::checkpoint::{self, Checkpoint, LockedCheckpoint};
use super::error::{JobError, write_error};
use super::follow::{Follower, POLL, Polled};
use super::output::Readers;
use super::spec::{Job, Observer, Progress};
use crate::logs::entry::Entry;
use crate::logs::stats::Stats;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How long one file is read before the others and the checkpoint get their turn.
const TURN: Duration = Duration::from_secs(1);

struct Outputs<'a> {
    records: Appender<'a>,
    rejects: Option<Appender<'a>>,
    checkpoint: Option<LockedCheckpoint<'a>>,
}

pub(super) fn run(
    job: &Job,
    stdout: Box<dyn Write + '_>,
    observer: &mut Observer,
) -> Result<Stats, JobError> {
    let mut warnings = Vec::new();
    let readers = Readers::of(&job.inputs);
    let default = default_checkpoint(job, &readers)?;
    let mut checkpoint = (job.checkpoint.as_deref().or(default.as_deref()))
        .map(|path| LockedCheckpoint::open(path, &readers, &mut warnings))
        .transpose()?;
    if let Some(LockedCheckpoint { state, .. }) = checkpoint.as_mut().filter(|_| default.is_some())
    {
        // Nobody asked for this checkpoint, so emptying or deleting the output starts the job again.
        let is_empty =
            job.output.iter().flat_map(|path| path.metadata()).all(|file| file.len() == 0);
        if state.inputs.is_empty() || is_empty && state.output_length > Some(0) {
            // The output may have the logs' first lines already, from a run that left no checkpoint.
            *state = Checkpoint::first();
            state.output_length = Some(0);
        }
    }
    let saved = checkpoint.as_ref().map(|file| file.state.clone()).unwrap_or_default();
    let mut follower = Follower::open(job, &saved)?;
    let records =
        job.output.as_deref().map(|path| Appender::file(path, saved.output_length, &readers));
    let rejects =
        job.rejects.as_deref().map(|path| Appender::file(path, saved.rejects_length, &readers));
    let records = records.transpose()?.unwrap_or_else(|| Appender::stream(stdout));
    let mut outputs = Outputs { records, rejects: rejects.transpose()?, checkpoint };
    observer.warn(&mut warnings)?;
    // A kill in the first turn must find the outputs' lengths from before it.
    outputs.save(&mut follower, true)?;
    // What a killed run wrote past its checkpoint is only recognised if it comes first again.
    let interrupted =
        follower.files.iter().position(|file| Some(&file.key) == saved.current.as_ref());
    if let Some(index) = interrupted.filter(|_| outputs.is_behind()) {
        outputs.take_turn(&mut follower, index, observer)?;
    }
    loop {
        let mut caught_up = true;
        for index in 0..follower.files.len() {
            caught_up &= outputs.take_turn(&mut follower, index, observer)?;
        }
        follower.retire();
        let stats = follower.stats();
        if caught_up && !job.follow {
            for file in &mut follower.files {
                if file.is_unfinished() {
                    observer.tell(Progress::Unfinished(&file.path))?;
                }
            }
            return job.check_skipped(stats);
        } else if caught_up {
            observer.tell(Progress::CaughtUp(&job.check_skipped(stats)?))?;
            std::thread::sleep(POLL);
        } else {
            observer.tell(Progress::Read(stats.bytes.input, None))?;
        }
    }
}

/// The checkpoint of a job that names none, without which a restart would append everything again.
fn default_checkpoint(job: &Job, readers: &Readers) -> Result<Option<PathBuf>, JobError> {
    let (None, Some(output)) = (&job.checkpoint, &job.output) else { return Ok(None) };
    // A link must lead to a file before that file's directory is known.
    if !output.exists() {
        append::open(output, readers).map_err(write_error(Some(output)))?;
    }
    Ok(checkpoint::beside(output))
}

impl<'a> Outputs<'a> {
    /// Writes what has arrived in one file, and says whether that was all.
    fn take_turn(
        &mut self,
        follower: &mut Follower,
        index: usize,
        observer: &mut Observer,
    ) -> Result<bool, JobError> {
        let start = Instant::now();
        let caught_up = loop {
            let is_over = match follower.poll(index)? {
                Polled::Entry(entry) => {
                    let file = &follower.files[index];
                    self.write(entry, &file.key)?;
                    file.is_settled() && start.elapsed() >= TURN
                }
                Polled::Rotated => true,
                Polled::CaughtUp => break true,
            };
            if is_over && !self.is_behind() {
                break false;
            }
        };
        self.each().try_for_each(Appender::flush)?;
        observer.warn(&mut follower.warnings)?;
        self.save(follower, false)?;
        Ok(caught_up)
    }

    /// Brings the checkpoint up to date, unless a file is in the middle of a record.
    fn save(&mut self, follower: &mut Follower, even_if_unmoved: bool) -> Result<(), JobError> {
        let Some(file) = &mut self.checkpoint else { return Ok(()) };
        let Some(mut state) = follower.checkpoint(&file.state)? else { return Ok(()) };
        if state == file.state && !even_if_unmoved {
            return Ok(());
        }
        state.output_length = self.records.sync()?;
        state.rejects_length = self.rejects.as_mut().map_or(Ok(None), Appender::sync)?;
        file.state = state;
        file.save()
    }

    fn is_behind(&mut self) -> bool {
        self.each().any(Appender::is_behind)
    }

    fn each(&mut self) -> impl Iterator<Item = &mut Appender<'a>> {
        std::iter::once(&mut self.records).chain(&mut self.rejects)
    }

    /// `key` names the file that `entry` is from.
    fn write(&mut self, entry: Entry, key: &str) -> Result<(), JobError> {
        if let Some(file) = &mut self.checkpoint
            && file.state.current.as_deref() != Some(key)
        {
            file.state.current = Some(key.into());
            file.save()?;
        }
        match (entry, &mut self.rejects) {
            (Entry::Record(record), _) => self.records.line(record.json),
            (Entry::Reject(reject), Some(rejects)) => rejects.line(reject.report()),
            _ => Ok(()),
        }
    }
}
