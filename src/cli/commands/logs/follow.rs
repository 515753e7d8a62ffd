//! `--follow` and `--checkpoint`: files that are still being written.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use json_suture::logs::{Entry, LogError, LogOptions, Records, Stats};

use super::append::Appender;
use super::checkpoint::{self, Checkpoint, Position};
use super::tail::Tail;
use super::{Args, input_name, read_error, summary, write_error};
use crate::cli::outcome::Stop;
use crate::cli::terminal;

const POLL: Duration = Duration::from_millis(100);
/// How long one input is read before the others and the checkpoint get their turn.
const TURN: Duration = Duration::from_secs(1);
/// The least time between two summaries of a run that does not end.
const SUMMARY_INTERVAL: Duration = Duration::from_secs(10);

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

pub fn run(args: &Args, options: &LogOptions) -> Result<(), Stop> {
    let saved = args.checkpoint.as_deref().map(Checkpoint::load).transpose()?.unwrap_or_default();
    let open = |path| Followed::open(path, &saved, args, options);
    let mut inputs = args.inputs().into_iter().map(open).collect::<Result<Vec<_>, _>>()?;
    let append =
        |path, resume| Appender::new(path, resume).map_err(|error| write_error(path, &error));
    let rejects = args.rejects.as_deref().map(|path| append(Some(path), saved.rejects_length));
    let mut outputs = Outputs {
        records: append(args.output(), saved.output_length)?,
        rejects: rejects.transpose()?,
        saved,
        checkpoint: args.checkpoint.as_deref(),
    };
    if outputs.is_behind()? {
        // What a killed run wrote past its checkpoint is only recognised if it comes first again.
        inputs.sort_by_key(|input| outputs.saved.current.as_ref() != Some(&input.key));
    }
    // A kill in the first turn must find the outputs' lengths from before it.
    outputs.save(&mut inputs, true)?;
    let (mut reported, mut reported_at) = (Stats::default(), None::<Instant>);
    loop {
        let mut caught_up = true;
        for index in 0..inputs.len() {
            caught_up &= inputs[index].take_turn(args, &mut outputs)?;
            outputs.each(Appender::flush)?;
            outputs.save(&mut inputs, false)?;
        }
        if !caught_up {
            continue;
        }
        let mut stats = Stats::default();
        inputs.iter().for_each(|input| stats.merge(input.records.stats()));
        if !args.follow {
            summary::print(args, &stats);
            inputs.iter_mut().filter(|_| !args.stats).for_each(Followed::note_waiting);
            return Ok(());
        }
        let is_news = if args.stats { stats != reported } else { stats.skipped > reported.skipped };
        if is_news && reported_at.is_none_or(|at| at.elapsed() >= SUMMARY_INTERVAL) {
            summary::print(args, &stats);
            (reported, reported_at) = (stats, Some(Instant::now()));
        }
        std::thread::sleep(POLL);
    }
}

impl<'a> Outputs<'a> {
    /// Brings the checkpoint up to date, unless an input is in the middle of a record.
    fn save(&mut self, inputs: &mut [Followed], even_if_unmoved: bool) -> Result<(), Stop> {
        let Some(path) = self.checkpoint else { return Ok(()) };
        let mut moved = Vec::new();
        for Followed { path, key, records, .. } in inputs {
            let Some(offset) = records.resume_offset() else { return Ok(()) };
            let position = Position::new(path, records.get_mut(), offset);
            let position = position.map_err(|error| read_error(path, &error))?;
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
        [self.saved.output_length, self.saved.rejects_length] = self.each(Appender::sync)?;
        self.saved.save(path)
    }

    fn is_behind(&mut self) -> Result<bool, Stop> {
        Ok(self.each(Appender::is_behind)?.contains(&true))
    }

    fn each<T: Default>(
        &mut self,
        act: fn(&mut Appender<'a>) -> io::Result<T>,
    ) -> Result<[T; 2], Stop> {
        let act = |to: &mut Appender<'a>| act(to).map_err(|error| write_error(to.path, &error));
        Ok([
            act(&mut self.records)?,
            self.rejects.as_mut().map(act).transpose()?.unwrap_or_default(),
        ])
    }

    fn write(&mut self, entry: Entry, input: &str) -> Result<(), Stop> {
        if let Some(path) = self.checkpoint
            && self.saved.current.as_deref() != Some(input)
        {
            self.saved.current = Some(input.into());
            self.saved.save(path)?;
        }
        let (to, line) = match (entry, &mut self.rejects) {
            (Entry::Record(record), _) => (&mut self.records, record.json),
            (Entry::Reject(reject), Some(rejects)) => (rejects, reject.report()),
            _ => return Ok(()),
        };
        to.line(line).map_err(|error| write_error(to.path, &error))
    }
}

impl<'a> Followed<'a> {
    fn open(
        path: &'a Path,
        saved: &Checkpoint,
        args: &Args,
        options: &LogOptions,
    ) -> Result<Self, Stop> {
        let key = checkpoint::key(path);
        let position = saved.inputs.iter().find(|position| position.path == key);
        let ((tail, later), offset) = match position.map(|at| (at.find(path), at.offset)) {
            Some((Some(found), offset)) => (found, offset),
            lost => {
                if let Some((_, offset @ 1..)) = lost {
                    terminal::note(format_args!(
                        "warning: {} was replaced since the checkpoint, and is read from its start; \
                         the old file was not found, so anything in it past byte {offset} is missed",
                        path.display()
                    ));
                }
                ((Tail::open(path).map_err(|error| read_error(path, &error))?, VecDeque::new()), 0)
            }
        };
        let mut records =
            options.records_from(tail, offset).map_err(|error| args.stop(path, error))?;
        if args.files.len() > 1 {
            records.set_file(&input_name(path));
        }
        Ok(Self { path, key, records, later })
    }

    /// Writes what has arrived, and says whether that was all.
    fn take_turn(&mut self, args: &Args, outputs: &mut Outputs) -> Result<bool, Stop> {
        let start = Instant::now();
        while let Some(entry) = self.records.next() {
            match entry {
                Ok(entry) => outputs.write(entry, &self.key)?,
                Err(LogError::Read(error)) if error.kind() == io::ErrorKind::WouldBlock => {
                    if !self.rotate().map_err(|error| read_error(self.path, &error))? {
                        break;
                    }
                }
                Err(error) => return Err(args.stop(self.path, error)),
            }
            if self.records.resume_offset().is_some()
                && start.elapsed() >= TURN
                && !outputs.is_behind()?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// At the end of a file, goes on to the next if there is one. The old one is read to its end.
    fn rotate(&mut self) -> io::Result<bool> {
        let tail = self.records.get_mut();
        // The last of them is the input's own path, where the writer may not have arrived yet.
        let rotated = (self.later.len() > 1).then(|| self.later.pop_front()).flatten();
        if rotated.is_none() && !tail.truncated && !tail.is_replaced(self.path)? {
            return Ok(false);
        }
        let next = match Tail::open(rotated.as_deref().unwrap_or(self.path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && rotated.is_none() => {
                return Ok(false);
            }
            next => next?,
        };
        if tail.truncated {
            terminal::note(format_args!(
                "{} was truncated; reading from its start",
                self.path.display()
            ));
        }
        tail.closed = true;
        self.records.continue_with(next);
        Ok(true)
    }

    fn note_waiting(&mut self) {
        if self.records.resume_offset() != Some(self.records.get_mut().position) {
            let name = self.path.display();
            terminal::note(format_args!("the unfinished end of {name} is left for the next run"));
        }
    }
}
