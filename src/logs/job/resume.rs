//! Appends what a [`Follower`] reads to the outputs, and keeps the checkpoint in step with them.
//!
//! Lines are written in batches. Before one is, the checkpoint says which readers it came from, and
//! in what order. A run that follows a kill takes the same turns, and so comes to the same lines.

use super::append::{self, Appender};
use super::checkpoint::{self, Checkpoint, LockedCheckpoint};
use super::error::{JobError, write_error};
use super::follow::{Follower, POLL, Polled, Turn};
use super::inputs::{is_pattern, matches};
use super::output::Readers;
use super::spec::{Job, Observer, Progress};
use crate::logs::entry::Entry;
use crate::logs::stats::Stats;
use std::io::Write;
use std::path::PathBuf;

/// How much one reader gives before the others get their turn, and the most that waits to be written.
const BATCH: usize = 4 << 20;

struct Outputs<'a> {
    records: Appender<'a>,
    rejects: Option<Appender<'a>>,
    checkpoint: Option<LockedCheckpoint<'a>>,
    readers: Readers,
    /// How many entries each reader has given, in order, since the checkpoint's places.
    turns: Vec<(String, u64)>,
}

pub(super) fn run(
    job: &Job,
    stdout: Box<dyn Write + '_>,
    observer: &mut Observer,
) -> Result<Stats, JobError> {
    let mut warnings = Vec::new();
    let mut readers = Readers::of(&job.inputs);
    for pattern in job.inputs.iter().filter(|input| is_pattern(input)) {
        readers.add(&Vec::from_iter(matches(pattern).filter(|path| path.is_file())));
    }
    let default = default_checkpoint(job, &readers)?;
    let path = job.checkpoint.as_deref().or(default.as_deref());
    let mut checkpoint =
        path.map(|path| LockedCheckpoint::open(path, &mut warnings)).transpose()?;
    if let Some(LockedCheckpoint { state, .. }) = checkpoint.as_mut().filter(|_| default.is_some())
    {
        // Nobody asked for this checkpoint, so emptying or deleting the output starts the job again.
        let is_empty =
            job.output.iter().flat_map(|path| path.metadata()).all(|file| file.len() == 0);
        if state.output_length.is_none() || is_empty && state.output_length > Some(0) {
            // The output may have the logs' first lines already, from a run that left no checkpoint.
            *state = Checkpoint::first();
            state.output_length = Some(0);
        }
    }
    let saved = checkpoint.as_ref().map(|file| file.state.clone()).unwrap_or_default();
    let mut follower = Follower::open(job, &saved, path)?;
    let records =
        job.output.as_deref().map(|path| Appender::file(path, saved.output_length, &readers));
    let rejects =
        job.rejects.as_deref().map(|path| Appender::file(path, saved.rejects_length, &readers));
    let records = records.transpose()?.unwrap_or_else(|| Appender::stream(stdout));
    let rejects = rejects.transpose()?;
    let mut outputs = Outputs { records, rejects, checkpoint, readers, turns: Vec::new() };
    observer.warn(&mut warnings)?;
    outputs.replay(&mut follower, &saved)?;
    // A kill in the first turn must find the outputs' lengths from before it.
    outputs.commit(&mut follower, true)?;
    loop {
        let mut caught_up = true;
        for turn in follower.round()? {
            if !outputs.take_turn(&mut follower, turn)? {
                caught_up = false;
                outputs.commit(&mut follower, false)?;
            } else if outputs.waiting() >= BATCH {
                outputs.commit(&mut follower, false)?;
            }
        }
        outputs.commit(&mut follower, false)?;
        observer.warn(follower.warnings())?;
        let stats = follower.stats();
        if caught_up && !job.follow {
            // Logs that have ended are forgotten.
            follower.retire();
            outputs.commit(&mut follower, false)?;
            for path in follower.unfinished() {
                observer.tell(Progress::Unfinished(&path))?;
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
    /// Takes the turns of a run that was killed, for as long as the outputs have its lines.
    fn replay(&mut self, follower: &mut Follower, saved: &Checkpoint) -> Result<(), JobError> {
        let last = saved.current.iter().map(|key| (key.clone(), u64::MAX));
        for (key, mut count) in saved.turns.iter().cloned().chain(last) {
            let Some(turn) = follower.find(&key) else { continue };
            while count > 0 && self.each().any(Appender::is_behind) {
                match follower.poll(turn)? {
                    Polled::Entry(entry) => self.write(entry, &key)?,
                    Polled::Rotated => continue,
                    Polled::CaughtUp => break,
                }
                count -= 1;
            }
        }
        Ok(())
    }

    /// Takes what has arrived in one file, and says whether that was all.
    fn take_turn(&mut self, follower: &mut Follower, turn: Turn) -> Result<bool, JobError> {
        let mut taken = 0;
        loop {
            match follower.poll(turn)? {
                Polled::Entry(entry) => {
                    taken += match &entry {
                        Entry::Record(record) => record.json.len(),
                        Entry::Reject(reject) => reject.bytes.len(),
                    };
                    self.write(entry, follower.key(turn))?;
                    if taken >= BATCH && follower.is_settled(turn) {
                        return Ok(false);
                    }
                }
                Polled::Rotated => return Ok(false),
                Polled::CaughtUp => return Ok(true),
            }
        }
    }

    /// Writes the lines that wait, and brings the checkpoint up to date if all readers are between blocks.
    fn commit(&mut self, follower: &mut Follower, even_if_unmoved: bool) -> Result<(), JobError> {
        if !follower.found.is_empty() {
            self.readers.add(&std::mem::take(&mut follower.found));
            let mut files = std::iter::once(&self.records).chain(&self.rejects);
            files.try_for_each(|file| file.restrict(&self.readers))?;
        }
        let has_lines = self.waiting() > 0;
        if let (Some(file), Some(((last, _), before))) =
            (&mut self.checkpoint, self.turns.split_last())
        {
            let state = &mut file.state;
            let is_recorded = state.turns == before && state.current.as_ref() == Some(last);
            if has_lines && !is_recorded {
                (state.turns, state.current) = (before.to_vec(), Some(last.clone()));
                file.save(&self.readers)?;
            }
        }
        self.each().try_for_each(Appender::flush)?;
        let Some(file) = &mut self.checkpoint else {
            self.turns.clear();
            return Ok(());
        };
        if !(follower.has_changed || has_lines) {
            return Ok(());
        }
        let Some([inputs, renamed]) = follower.places()? else { return Ok(()) };
        follower.has_changed = false;
        self.turns.clear();
        let state = &mut file.state;
        if !even_if_unmoved && !has_lines && (&inputs, &renamed) == (&state.inputs, &state.renamed)
        {
            return Ok(());
        }
        (state.inputs, state.renamed, state.turns) = (inputs, renamed, Vec::new());
        state.output_length = self.records.sync()?;
        state.rejects_length = self.rejects.as_mut().map_or(Ok(None), Appender::sync)?;
        file.save(&self.readers)
    }

    fn waiting(&mut self) -> usize {
        self.each().map(|output| output.waiting()).sum()
    }

    fn each(&mut self) -> impl Iterator<Item = &mut Appender<'a>> {
        std::iter::once(&mut self.records).chain(&mut self.rejects)
    }

    /// `key` names the reader that `entry` is from.
    fn write(&mut self, entry: Entry, key: &str) -> Result<(), JobError> {
        match self.turns.last_mut() {
            Some((last, count)) if last == key => *count += 1,
            _ => self.turns.push((key.into(), 1)),
        }
        match (entry, &mut self.rejects) {
            (Entry::Record(record), _) => self.records.line(record.json),
            (Entry::Reject(reject), Some(rejects)) => rejects.line(reject.report()),
            _ => Ok(()),
        }
    }
}
