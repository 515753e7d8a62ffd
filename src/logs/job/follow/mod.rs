//! Reads logs that are still being written, as they are rotated, and as they come and go.
//!
//! | Module | Knows |
//! |---|---|
//! | this one | which inputs are logs, and which are rotated files of those |
//! | [`log`] | when to go on from one of a log's files to the next |
//! | [`trail`], [`survey`] | which files those are, by their content |
//! | [`reader`], [`tail`] | one open file |

mod candidate;
mod log;
mod reader;
mod search;
mod survey;
mod tail;
mod trail;

use super::checkpoint::{Bookmark, Checkpoint, FileId, identity};
use super::error::{JobError, read_error};
use super::inputs::{covers, is_pattern, matches, no_match};
use super::names::{Likeness, possible_logs};
use super::spec::Job;
use crate::logs::entry::Entry;
use crate::logs::source::Compression;
use crate::logs::stats::Stats;
use crate::sort::{sort, sort_by_key};
use log::{Log, absolute};
use reader::Role;
use same_file::Handle;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The pause when all files have been read to their end.
pub(super) const POLL: Duration = Duration::from_millis(100);
/// How often patterns are matched again.
const RESCAN: Duration = Duration::from_secs(1);
/// About how many idle files are looked at in one round.
const IDLE_CHECKS: usize = 50;

/// What there was to take from a file.
pub(super) enum Polled {
    Entry(Entry),
    /// Nothing yet, but it has gone on to the log's next file.
    Rotated,
    CaughtUp,
}

/// A log and one of its readers. It holds until the next round.
#[derive(Clone, Copy)]
pub(super) struct Turn(usize, usize);

/// What all logs use.
struct Shared {
    job: Job,
    names_files: bool,
    /// The files that the job writes.
    written: Vec<PathBuf>,
    /// The files that the job's inputs are now.
    inputs: HashSet<FileId>,
    /// The files that had a reader when the round began.
    open: HashSet<FileId>,
    warnings: Vec<String>,
}

impl Shared {
    /// They may have a log's lines or match a pattern, and are never read.
    fn outputs(&self) -> Vec<FileId> {
        let streams = [Handle::stdout(), Handle::stderr()].into_iter().flatten();
        let streams = streams.map(|stream| stream.as_file().metadata());
        let files = self.written.iter().map(|path| path.metadata()).chain(streams);
        files.flatten().map(|file| identity(&file)).filter(Option::is_some).collect()
    }
}

/// A path that the job names or that a pattern matches.
#[derive(PartialEq)]
struct Input {
    path: PathBuf,
    /// `None` if there is no such file now.
    id: Option<FileId>,
    is_named: bool,
    is_link: bool,
}

/// When the inputs are sorted into logs.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// At the start, without those like `app-1.log`. What they are shows once `app.log` is open.
    Certain,
    Start,
    Running,
}

/// All the files that a job follows.
pub(super) struct Follower {
    shared: Shared,
    /// Whether each of the job's inputs is a pattern.
    patterns: Vec<bool>,
    inputs: Vec<Input>,
    scanned: Instant,
    logs: Vec<Log>,
    /// The places of logs that this job does not read, which are kept for another.
    saved: Checkpoint,
    rounds: usize,
    /// Whether any reader had a turn in the last round.
    is_busy: bool,
    /// The account of the files that are no longer read.
    retired: Stats,
    /// Whether the checkpoint may be out of date, for the caller to reset.
    pub(super) has_changed: bool,
    /// The inputs, if they have changed, for the caller to take.
    pub(super) found: Vec<PathBuf>,
}

impl Follower {
    /// Starts each log where `saved` says, or else at the start of its present file.
    pub(super) fn open(
        job: &Job,
        saved: &Checkpoint,
        checkpoint: Option<&Path>,
    ) -> Result<Self, JobError> {
        let written =
            job.output.iter().chain(&job.rejects).cloned().chain(checkpoint.map(Into::into));
        let mut follower = Self {
            shared: Shared {
                job: job.clone(),
                names_files: job.names_files(),
                written: written.collect(),
                inputs: HashSet::new(),
                open: HashSet::new(),
                warnings: Vec::new(),
            },
            patterns: job.inputs.iter().map(|input| is_pattern(input)).collect(),
            inputs: Vec::new(),
            scanned: Instant::now(),
            logs: Vec::new(),
            saved: saved.clone(),
            rounds: 0,
            is_busy: true,
            retired: Stats::default(),
            has_changed: true,
            found: Vec::new(),
        };
        // Options that cannot be followed are refused, even if no file has appeared yet.
        let resumable = job.options.records_from(std::io::empty(), 0);
        resumable.map_err(|error| job.locate(&job.inputs[0], error))?;
        follower.inputs = follower.list();
        follower.group(Stage::Certain)?;
        follower.group(Stage::Start)?;
        follower.forget_others();
        let is_new = saved.inputs.is_empty();
        for (input, is_pattern) in job.inputs.iter().zip(follower.patterns.clone()) {
            let error = match is_pattern {
                true => matches(input).next().is_none().then(no_match),
                false => input.metadata().err(),
            };
            let Some(error) = error.map(read_error(input)) else { continue };
            // A first run that ends at once, with nothing to read, was most likely given a wrong name.
            if !job.follow && is_new && !is_pattern && follower.logs.iter().all(Log::is_over) {
                return Err(error);
            }
            let next =
                if job.follow { "it is read when it appears" } else { "going on without it" };
            follower.shared.warnings.push(format!("{error}; {next}"));
        }
        Ok(follower)
    }

    pub(super) fn warnings(&mut self) -> &mut Vec<String> {
        &mut self.shared.warnings
    }

    fn list(&self) -> Vec<Input> {
        let (mut inputs, outputs) = (Vec::new(), self.shared.outputs());
        for (input, is_pattern) in self.shared.job.inputs.iter().zip(&self.patterns) {
            let paths = if *is_pattern { matches(input).collect() } else { vec![input.clone()] };
            for path in paths {
                let file = path.symlink_metadata().ok();
                let is_link = file.as_ref().is_some_and(|file| file.is_symlink());
                let file = if is_link { path.metadata().ok() } else { file };
                let id = file.filter(|file| file.is_file()).map(|file| identity(&file));
                if !is_pattern || id.is_some_and(|id| !outputs.contains(&id)) {
                    inputs.push(Input { path, id, is_named: !is_pattern, is_link });
                }
            }
        }
        inputs
    }

    /// The log that `input` is a rotated file of, among the `known` paths.
    fn log_of(&mut self, input: &Input, known: &HashSet<String>) -> Option<PathBuf> {
        let logs = if input.is_link { Vec::new() } else { possible_logs(&input.path) };
        for (path, likeness) in &logs {
            let key = absolute(path);
            if !known.contains(&key) {
                continue;
            }
            let log = self.logs.iter_mut().find(|log| log.key == key);
            let is_seen = |log: &mut Log| {
                log.refresh(&mut self.shared);
                log.rotates_to(&input.path)
            };
            if *likeness >= Likeness::Strong || log.is_some_and(is_seen) {
                return Some(path.clone());
            }
        }
        // A pattern such as `app.log.*` has only rotated files, which change their names.
        let is_archive = Compression::of_path(&input.path).is_some();
        let is_log = |(log, likeness): &(PathBuf, _)| {
            *likeness == Likeness::Plain && (is_archive || log.extension().is_some())
        };
        logs.into_iter().find(is_log).map(|(log, _)| log).filter(|_| !input.is_named)
    }

    /// Sorts the inputs into logs and their members, and opens the logs that are new.
    fn group(&mut self, stage: Stage) -> Result<(), JobError> {
        let inputs = std::mem::take(&mut self.inputs);
        let saved = self.saved.inputs.iter().map(|at| at.path.clone());
        let old: HashSet<_> = self.logs.iter().map(|log| log.key.clone()).chain(saved).collect();
        let mut known = old.clone();
        known.extend(inputs.iter().map(|input| absolute(&input.path)));
        let may_be_member =
            |path: &Path| possible_logs(path).iter().any(|(log, _)| known.contains(&absolute(log)));
        let mut members: HashMap<String, Vec<FileId>> = HashMap::new();
        // Each log's path, and whether that is to be read.
        let mut wanted: Vec<(PathBuf, bool)> = Vec::new();
        // A link adds nothing to a file that is an input itself.
        let files: HashSet<_> =
            inputs.iter().filter(|input| !input.is_link).filter_map(|input| input.id?).collect();
        for input in &inputs {
            let is_old = old.contains(&absolute(&input.path));
            match self.log_of(input, &known) {
                Some(log) => {
                    members.entry(absolute(&log)).or_default().extend(input.id);
                    let is_input = self.is_covered(&log);
                    wanted.push((log, is_input));
                    wanted.extend(is_old.then(|| (input.path.clone(), false)));
                }
                None if input.is_link
                    && !is_old
                    && input.id.flatten().is_some_and(|id| files.contains(&id)) => {}
                None => wanted.push((input.path.clone(), true)),
            }
        }
        // A pattern matches nothing of a log that was rotated away, whose rest is still to be read.
        let here = std::env::current_dir().unwrap_or_default();
        let is_relative = self.shared.job.inputs.iter().all(|input| input.is_relative());
        for at in &self.saved.inputs {
            let path = Path::new(&at.path);
            if self.is_covered(path) {
                let path = path.strip_prefix(&here).ok().filter(|_| is_relative).unwrap_or(path);
                wanted.push((path.into(), true));
            }
        }
        let mut indexes: HashMap<_, _> =
            self.logs.iter().map(|log| log.key.clone()).zip(0..).collect();
        let (first_new, mut seen) = (self.logs.len(), HashSet::new());
        for (path, is_input) in wanted {
            let key = absolute(&path);
            let must_wait = stage == Stage::Certain && may_be_member(&path);
            if must_wait || !seen.insert(key.clone()) {
                continue;
            }
            match indexes.get(&key) {
                Some(index) if !is_input && self.logs[*index].is_input => {
                    self.logs[*index].disown()
                }
                Some(_) => {}
                None => {
                    indexes.insert(key, self.logs.len());
                    self.logs.push(Log::new(&path, is_input));
                }
            }
        }
        for log in &mut self.logs {
            let mut members = members.remove(&log.key).unwrap_or_default();
            sort(&mut members);
            log.set_members(members);
            log.may_be_member = log.is_input && may_be_member(&log.path);
        }
        self.found = inputs.iter().map(|input| input.path.clone()).collect();
        self.shared.inputs = inputs.iter().filter_map(|input| input.id).collect();
        self.inputs = inputs;
        self.open_logs(first_new, stage != Stage::Running)
    }

    /// Whether one of the job's inputs is `path`, or would match it.
    fn is_covered(&self, path: &Path) -> bool {
        let key = absolute(path);
        let mut inputs = self.shared.job.inputs.iter().zip(&self.patterns);
        inputs.any(|(input, is_pattern)| {
            if *is_pattern {
                covers(input, key.as_ref())
            } else {
                input.file_name() == path.file_name() && absolute(input) == key
            }
        })
    }

    /// Opens the logs from `first` on, those with a saved place before the rest.
    fn open_logs(&mut self, first: usize, is_start: bool) -> Result<(), JobError> {
        let placed = self.saved.inputs.iter().filter(|at| at.place.is_somewhere());
        let saved: HashSet<_> = placed.map(|at| at.path.clone()).collect();
        let mut order: Vec<_> = (first..self.logs.len()).collect();
        sort_by_key(&mut order, |index| !saved.contains(&self.logs[*index].key));
        self.shared.open = self.logs.iter_mut().flat_map(Log::open_files).collect();
        for index in order {
            let log = &mut self.logs[index];
            let resumed = log.resume(&self.saved, &mut self.shared);
            let is_named = |input: &Input| input.is_named && input.path == log.path;
            match resumed {
                Err(error)
                    if is_start
                        && (saved.contains(&log.key) || self.inputs.iter().any(is_named)) =>
                {
                    return Err(self.shared.job.locate(&log.path, error));
                }
                resumed => log.report(resumed, &mut self.shared),
            }
            self.shared.open.extend(log.open_files());
        }
        let keys: HashSet<_> = self.logs.iter().map(|log| &log.key).collect();
        for list in [&mut self.saved.inputs, &mut self.saved.renamed] {
            list.retain(|at| !keys.contains(&at.path));
        }
        Ok(())
    }

    /// Drops the saved places of other logs whose files are gone, as when a shell expands the pattern.
    fn forget_others(&mut self) {
        let (saved, shared) = (&mut self.saved, &self.shared);
        saved.inputs.retain(|at| {
            let path = Path::new(&at.path);
            path.exists() || !matches!(Log::new(path, true).find(&at.place, shared), Ok(None))
        });
        saved.renamed.retain(|at| saved.inputs.iter().any(|log| log.path == at.path));
    }

    /// Drops the files that have ended, looks for new ones, and gives those that may have more.
    pub(super) fn round(&mut self) -> Result<Vec<Turn>, JobError> {
        self.retire();
        let follow = self.shared.job.follow;
        let is_time = follow && self.scanned.elapsed() >= RESCAN;
        // Another log may have been rotated to its name, and so is asked first.
        let is_in_doubt = |log: &mut Log| log.may_be_member && log.is_replaced();
        let is_in_doubt = follow && self.logs.iter_mut().any(is_in_doubt);
        if is_time || is_in_doubt {
            let inputs = self.list();
            self.scanned = Instant::now();
            if inputs != self.inputs {
                self.inputs = inputs;
                self.group(Stage::Running)?;
            }
        }
        self.rounds += 1;
        let stride =
            self.logs.len().div_ceil(IDLE_CHECKS).clamp(1, RESCAN.div_duration_f32(POLL) as usize);
        let mut turns = Vec::new();
        if is_time || self.is_busy {
            self.shared.open = self.logs.iter_mut().flat_map(Log::open_files).collect();
        }
        for (at, log) in self.logs.iter_mut().enumerate() {
            let looks = (self.rounds + at).is_multiple_of(stride);
            if (is_time || !follow) && log.wants_refresh() {
                log.refresh(&mut self.shared);
            }
            for index in 0..log.readers.len() {
                let reader = &mut log.readers[index];
                let is_due = !follow
                    || (looks || !reader.is_resting()) && reader.is_due(&log.path)
                    || is_time
                        && reader.role != Role::Current
                        && log.has_expired(index, &self.shared);
                turns.extend(is_due.then_some(Turn(at, index)));
            }
        }
        self.is_busy = !turns.is_empty();
        Ok(turns)
    }

    /// Drops the readers that have ended, and the logs that have none left.
    pub(super) fn retire(&mut self) {
        for log in &mut self.logs {
            for reader in log.readers.extract_if(.., |reader| reader.role == Role::Ended) {
                self.retired.merge(reader.records.stats());
            }
        }
        let (before, inputs) = (self.logs.len(), &self.inputs);
        self.logs.retain(|log| {
            !log.is_over() || log.is_input && inputs.iter().any(|input| input.path == log.path)
        });
        self.has_changed |= self.logs.len() < before;
    }

    /// The reader that the checkpoint calls `key`.
    pub(super) fn find(&self, key: &str) -> Option<Turn> {
        self.logs.iter().enumerate().find_map(|(at, log)| {
            Some(Turn(at, log.readers.iter().position(|reader| reader.key == key)?))
        })
    }

    pub(super) fn key(&self, Turn(log, reader): Turn) -> &str {
        &self.logs[log].readers[reader].key
    }

    /// Whether the reader is between two blocks.
    pub(super) fn is_settled(&self, Turn(log, reader): Turn) -> bool {
        self.logs[log].readers[reader].records.is_between_blocks()
    }

    /// Takes the reader's next entry.
    pub(super) fn poll(&mut self, Turn(log, reader): Turn) -> Result<Polled, JobError> {
        let log = &mut self.logs[log];
        self.has_changed = true;
        log.poll(reader, &mut self.shared).map_err(|error| self.shared.job.locate(&log.path, error))
    }

    /// The logs that end in text which is in no record yet.
    pub(super) fn unfinished(&mut self) -> Vec<PathBuf> {
        let is_unfinished = |log: &mut Log| {
            log.readers
                .iter_mut()
                .any(|reader| reader.role != Role::Ended && reader.is_unfinished())
        };
        self.logs
            .iter_mut()
            .filter_map(|log| is_unfinished(log).then(|| log.path.clone()))
            .collect()
    }

    pub(super) fn stats(&self) -> Stats {
        let mut stats = self.retired.clone();
        let readers = self.logs.iter().flat_map(|log| &log.readers);
        readers.for_each(|reader| stats.merge(reader.records.stats()));
        stats
    }

    /// The checkpoint's `inputs` and `renamed` as of now, or `None` if a reader is in the middle of a block.
    pub(super) fn places(&mut self) -> Result<Option<[Vec<Bookmark>; 2]>, JobError> {
        let mut checkpoint = self.saved.clone();
        for log in &mut self.logs {
            if !log.save(&mut checkpoint).map_err(read_error(&log.path))? {
                return Ok(None);
            }
        }
        Ok(Some([checkpoint.inputs, checkpoint.renamed]))
    }
}
