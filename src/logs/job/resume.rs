//! Appends what a [`Follower`] reads to the outputs, and keeps the checkpoint in step with them.

use super::append::Appender;
use super::checkpoint::LockedCheckpoint;
use super::error::JobError;
use super::follow::{Follower, POLL, Polled};
use super::output::Readers;
use super::spec::{Job, Observer, Progress};
use crate::logs::entry::Entry;
use crate::logs::stats::Stats;
use std::io::Write;
use std::time::{Duration, Instant};

/// How long one file is read before the others and the checkpoint get their turn.
const TURN: Duration = Duration::from_secs(1);

struct Outputs<'a> {
    records: Appender<'a>,
    rejects: Option<Appender<'a>>,
    checkpoint: Option<LockedCheckpoint<'a>>,
}

pub(super) fn run<'a>(
    job: &'a Job,
    stdout: Box<dyn Write + 'a>,
    observer: &mut Observer,
) -> Result<Stats, JobError> {
    let mut warnings = Vec::new();
    let checkpoint = job
        .checkpoint
        .as_deref()
        .map(|path| LockedCheckpoint::open(path, &mut warnings))
        .transpose()?;
    let saved = checkpoint.as_ref().map(|file| file.state.clone()).unwrap_or_default();
    let mut follower = Follower::open(job, &saved)?;
    let records = job
        .output
        .as_deref()
        .map(|path| Appender::file(path, saved.output_length, &Readers::anyone()));
    let rejects = job
        .rejects
        .as_deref()
        .map(|path| Appender::file(path, saved.rejects_length, &Readers::of(&job.inputs)));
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
