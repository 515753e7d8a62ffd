//! Reads files that are still being written, and keeps the checkpoint.

use super::append::Appender;
use super::checkpoint::{self, Bookmark, Checkpoint};
use super::error::{JobError, input_name, read_error};
use super::spec::{Job, Observer, Progress};
use super::tail::Tail;
use crate::logs::entry::Entry;
use crate::logs::error::LogError;
use crate::logs::records::Records;
use crate::logs::stats::Stats;
use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(100);
/// How long one input is read before the others and the checkpoint get their turn.
const TURN: Duration = Duration::from_secs(1);

struct Followed<'a> {
    path: &'a Path,
    /// Its name in the checkpoint.
    key: String,
    records: Records<Tail>,
    /// The files to go on with, when the checkpoint was in one that has been rotated since.
    later: VecDeque<PathBuf>,
}

struct Outputs<'a> {
    records: Appender<'a>,
    rejects: Option<Appender<'a>>,
    saved: Checkpoint,
    /// Where that is kept, if anywhere.
    checkpoint: Option<&'a Path>,
}

pub(super) fn run<'a>(
    job: &'a Job,
    stdout: Box<dyn Write + 'a>,
    observer: &mut Observer,
) -> Result<Stats, JobError> {
    let saved = job.checkpoint.as_deref().map(Checkpoint::load).transpose()?.unwrap_or_default();
    let inputs = job.inputs.iter().map(|path| Followed::open(path, &saved, job, observer));
    let mut inputs = inputs.collect::<Result<Vec<_>, _>>()?;
    let append = |path: &'a Option<PathBuf>, resume| {
        path.as_deref().map(|path| Appender::file(path, resume)).transpose()
    };
    let mut outputs = Outputs {
        records: append(&job.output, saved.output_length)?
            .unwrap_or_else(|| Appender::stream(stdout)),
        rejects: append(&job.rejects, saved.rejects_length)?,
        saved,
        checkpoint: job.checkpoint.as_deref(),
    };
    if outputs.is_behind() {
        // What a killed run wrote past its checkpoint is only recognised if it comes first again.
        inputs.sort_by_key(|input| outputs.saved.current.as_ref() != Some(&input.key));
    }
    // A kill in the first turn must find the outputs' lengths from before it.
    outputs.save(&mut inputs, true)?;
    loop {
        let (mut caught_up, mut stats) = (true, Stats::default());
        for index in 0..inputs.len() {
            caught_up &= inputs[index].take_turn(job, &mut outputs, observer)?;
            outputs.each().try_for_each(Appender::flush)?;
            outputs.save(&mut inputs, false)?;
            stats.merge(inputs[index].records.stats());
        }
        if !caught_up {
            observer.tell(Progress::Read(stats.bytes.input, None))?;
        } else if job.follow {
            observer.tell(Progress::CaughtUp(&stats))?;
            std::thread::sleep(POLL);
        } else {
            for Followed { path, records, .. } in &mut inputs {
                if records.resume_offset() != Some(records.get_mut().position) {
                    observer.tell(Progress::Unfinished(path))?;
                }
            }
            return Ok(stats);
        }
    }
}

impl<'a> Outputs<'a> {
    /// Brings the checkpoint up to date, unless an input is in the middle of a record.
    fn save(&mut self, inputs: &mut [Followed], even_if_unmoved: bool) -> Result<(), JobError> {
        let Some(path) = self.checkpoint else { return Ok(()) };
        let mut moved = Vec::new();
        for Followed { path, key, records, .. } in inputs {
            let Some(offset) = records.resume_offset() else { return Ok(()) };
            let position = Bookmark::new(path, records.get_mut(), offset);
            let position = position.map_err(read_error(path))?;
            let old = self.saved.inputs.iter().position(|old| old.path == *key);
            if old.is_none_or(|old| self.saved.inputs[old] != position) {
                moved.push((old, position));
            }
        }
        if moved.is_empty() && !even_if_unmoved {
            return Ok(());
        }
        for (old, position) in moved {
            match old {
                Some(old) => self.saved.inputs[old] = position,
                None => self.saved.inputs.push(position),
            }
        }
        self.saved.output_length = self.records.sync()?;
        self.saved.rejects_length = self.rejects.as_mut().map_or(Ok(None), Appender::sync)?;
        self.saved.save(path)
    }

    fn is_behind(&mut self) -> bool {
        self.each().any(Appender::is_behind)
    }

    fn each(&mut self) -> impl Iterator<Item = &mut Appender<'a>> {
        std::iter::once(&mut self.records).chain(&mut self.rejects)
    }

    fn write(&mut self, entry: Entry, input: &str) -> Result<(), JobError> {
        if let Some(path) = self.checkpoint
            && self.saved.current.as_deref() != Some(input)
        {
            self.saved.current = Some(input.into());
            self.saved.save(path)?;
        }
        match (entry, &mut self.rejects) {
            (Entry::Record(record), _) => self.records.line(record.json),
            (Entry::Reject(reject), Some(rejects)) => rejects.line(reject.report()),
            _ => Ok(()),
        }
    }
}

impl<'a> Followed<'a> {
    fn open(
        path: &'a Path,
        saved: &Checkpoint,
        job: &Job,
        observer: &mut Observer,
    ) -> Result<Self, JobError> {
        let key = checkpoint::key(path);
        let position = saved.inputs.iter().find(|position| position.path == key);
        let ((tail, later), offset) = match position.map(|at| (at.find(path), at.offset)) {
            Some((Some(found), offset)) => (found, offset),
            lost => {
                if let Some((_, offset @ 1..)) = lost {
                    observer.tell(Progress::Warning(&format!(
                        "{} was replaced since the checkpoint, and is read from its start; \
                         the old file was not found, so anything in it past byte {offset} is missed",
                        path.display())))?;
                }
                ((Tail::open(path).map_err(read_error(path))?, VecDeque::new()), 0)
            }
        };
        let mut records =
            job.options.records_from(tail, offset).map_err(|error| job.locate(path, error))?;
        if job.inputs.len() > 1 {
            records.set_file(&input_name(path));
        }
        Ok(Self { path, key, records, later })
    }

    /// Writes what has arrived, and says whether that was all.
    fn take_turn(
        &mut self,
        job: &Job,
        outputs: &mut Outputs,
        observer: &mut Observer,
    ) -> Result<bool, JobError> {
        let start = Instant::now();
        while let Some(entry) = self.records.next() {
            match entry {
                Ok(entry) => outputs.write(entry, &self.key)?,
                Err(LogError::Read(error)) if error.kind() == io::ErrorKind::WouldBlock => {
                    if !self.rotate(observer)? {
                        break;
                    }
                }
                Err(error) => return Err(job.locate(self.path, error)),
            }
            if self.records.resume_offset().is_some()
                && start.elapsed() >= TURN
                && !outputs.is_behind()
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// At the end of a file, goes on to the next if there is one. The old one is read to its end.
    fn rotate(&mut self, observer: &mut Observer) -> Result<bool, JobError> {
        let tail = self.records.get_mut();
        // The last of them is the input's own path, where the writer may not have arrived yet.
        let rotated = (self.later.len() > 1).then(|| self.later.pop_front()).flatten();
        if rotated.is_none()
            && !tail.truncated
            && !tail.is_replaced(self.path).map_err(read_error(self.path))?
        {
            return Ok(false);
        }
        let next = match Tail::open(rotated.as_deref().unwrap_or(self.path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && rotated.is_none() => {
                return Ok(false);
            }
            next => next.map_err(read_error(self.path))?,
        };
        if tail.truncated {
            let name = self.path.display();
            observer.tell(Progress::Warning(&format!(
                "{name} was truncated; reading from its start"
            )))?;
        }
        tail.closed = true;
        self.records.continue_with(next);
        Ok(true)
    }
}
