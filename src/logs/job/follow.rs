//! Reads logs that are still being written, through their rotations.
//!
//! Each log has one [`FollowedFile`] that goes from file to file. A file that it leaves behind gets
//! one of its own for a while, since a writer that has not reopened its log still appends there.

use super::checkpoint::Checkpoint;
use super::error::{JobError, input_name, read_error};
use super::rotation::{self, Trail};
use super::spec::Job;
use super::tail::{Bookmark, FileId, Tail};
use crate::logs::entry::Entry;
use crate::logs::error::LogError;
use crate::logs::records::Records;
use crate::logs::stats::Stats;
use std::collections::VecDeque;
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The pause when all files have been read to their end.
pub(super) const POLL: Duration = Duration::from_millis(100);
/// How long the rest of a record is waited for, where it may never come.
const RECORD_WAIT: Duration = Duration::from_secs(2);
/// A renamed file is read at least until nothing has been written to it for this long.
const RENAMED_WAIT: Duration = Duration::from_secs(300);

/// What there was to take from a file.
pub(super) enum Polled {
    Entry(Entry),
    /// Nothing yet, but it has gone on to the log's next file.
    Rotated,
    CaughtUp,
}

#[derive(Clone, Copy, PartialEq)]
enum FileState {
    /// The log's place is in this file.
    Current,
    /// The last that was renamed. A writer that missed the rotation has this one open.
    LastRenamed,
    Renamed,
    Ended,
}

pub(super) struct FollowedFile {
    /// The log's path as it was given.
    pub(super) path: PathBuf,
    /// The same as the checkpoint has it, which does not depend on the working directory.
    log: String,
    /// What the checkpoint's `current` calls this reader.
    pub(super) key: String,
    state: FileState,
    records: Records<Tail>,
    /// The files to go on with, oldest first.
    later: VecDeque<Tail>,
    /// Since when the next file has waited for this one's last record.
    waiting_since: Option<Instant>,
}

impl FollowedFile {
    fn new(
        job: &Job,
        path: &Path,
        tail: Tail,
        offset: u64,
        state: FileState,
    ) -> Result<Self, JobError> {
        let log = absolute(path);
        let key = match tail.id {
            Some((_, inode)) if state != FileState::Current => format!("{log}#{inode}"),
            _ => log.clone(),
        };
        let mut records =
            job.options.records_from(tail, offset).map_err(|error| job.locate(path, error))?;
        if job.inputs.len() > 1 {
            records.set_file(&input_name(path));
        }
        Ok(Self {
            path: path.into(),
            log,
            key,
            state,
            records,
            later: VecDeque::new(),
            waiting_since: None,
        })
    }

    /// Whether it is between two blocks, where a checkpoint can be taken.
    pub(super) fn is_settled(&self) -> bool {
        self.records.resume_offset().is_some()
    }

    /// Whether text was read that is in no record yet.
    pub(super) fn is_unfinished(&mut self) -> bool {
        self.records.resume_offset() != Some(self.records.get_mut().position)
    }

    /// Lines that could be the start of a longer record wait for its rest while the writer is
    /// plainly in the middle of one. A lone line that stops after a value is taken to be cut.
    fn release_lines(&mut self) -> bool {
        let is_quiet = self.records.get_mut().is_quiet(RECORD_WAIT);
        self.records.release_lines(|text| {
            let text = text.trim_ascii_end();
            is_quiet || !(text.contains(&b'\n') || matches!(text, [.., b'{' | b'[' | b',' | b':']))
        })
    }

    /// Looks for the files after this one, if it was rotated.
    fn trace(&mut self, known: &[FileId], warnings: &mut Vec<String>) -> io::Result<()> {
        let tail = self.records.get_mut();
        if !self.later.is_empty() || !tail.is_rotated(&self.path)? {
            return Ok(());
        }
        let (at, name) = (tail.bookmark(&self.log, tail.position)?, self.path.display());
        let Trail { found, later, warnings: more } = match rotation::trace(&self.path, &at, known) {
            // The next rotation is under way.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            trail => trail?,
        };
        warnings.extend(more);
        self.later = later;
        match found {
            Some(mut copy) if tail.truncated => {
                let advice = "anything written between its copying and its truncation is missed";
                warnings.push(format!("{name} was truncated, and the rest is read from its copy; {advice}"));
                copy.seek(SeekFrom::Start(at.offset))?;
                *tail = copy;
            }
            None if tail.truncated && at.offset > 0 => warnings.push(format!(
                "{name} was truncated and no copy was found, so anything past byte {} is missed",
                at.offset
            )),
            None if !tail.truncated => warnings.push(format!(
                "{name} was replaced and the old file is gone; if it was rotated more than once, records may have been missed"
            )),
            _ => {}
        }
        Ok(())
    }

    /// Whether it is time to leave this file, which was read to its end, for the next.
    fn may_move_on(&mut self, follow: bool) -> bool {
        let (is_unfinished, tail) = (self.is_unfinished(), self.records.get_mut());
        let Some(next) = self.later.front() else { return false };
        if tail.truncated || tail.is_copy {
            return true;
        }
        // While the new file is empty, the writer may not have moved to it.
        if next.is_empty() && next.is_at(&self.path) {
            return false;
        }
        let may_go_on = follow && is_unfinished && !tail.is_quiet(RECORD_WAIT);
        !may_go_on || self.waiting_since.get_or_insert_with(Instant::now).elapsed() >= RECORD_WAIT
    }
}

fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}

/// All the files that a job follows.
pub(super) struct Follower {
    job: Job,
    pub(super) files: Vec<FollowedFile>,
    /// The account of the files that are no longer read.
    retired: Stats,
    /// For the caller to take.
    pub(super) warnings: Vec<String>,
}

impl Follower {
    /// Starts each log where `saved` says, or else at the start of its present file.
    pub(super) fn open(job: &Job, saved: &Checkpoint) -> Result<Self, JobError> {
        let mut follower = Self {
            job: job.clone(),
            files: Vec::new(),
            retired: Stats::default(),
            warnings: Vec::new(),
        };
        for path in &job.inputs {
            if let Some(log) = job.inputs.iter().find(|log| rotation::is_rotation_of(path, log)) {
                let (path, log) = (path.display(), log.display());
                follower.warnings.push(format!(
                    "{path} is named as a rotated file of {log}, which is followed through its rotations; records may be repeated unless you name only {log}"
                ));
            }
            let log = absolute(path);
            for at in saved.renamed.iter().filter(|at| at.path == log) {
                if let Some(tail) = rotation::find(path, at, &mut follower.warnings) {
                    follower.add_renamed(path, tail, at.offset)?;
                }
            }
            let at = saved.inputs.iter().find(|at| at.path == log);
            let (mut tails, offset) = follower.resume(path, at).map_err(read_error(path))?;
            let first = tails.pop_front().expect("the log's own file is among them");
            let file = FollowedFile::new(job, path, first, offset, FileState::Current)?;
            follower.files.push(FollowedFile { later: tails, ..file });
        }
        Ok(follower)
    }

    /// The files of a log from `at` on, and the offset in the first.
    fn resume(&mut self, path: &Path, at: Option<&Bookmark>) -> io::Result<(VecDeque<Tail>, u64)> {
        let mut live = rotation::open_live(path)?;
        let Some(at) = at else { return Ok(([live].into(), 0)) };
        let fits = at.fits(&mut live)?;
        if fits && live.id == at.id {
            live.watermark = at.watermark().unwrap_or(live.watermark);
            return Ok(([live].into(), at.offset));
        }
        let Trail { found, mut later, warnings } = rotation::trace(path, at, &self.renamed())?;
        // The log was moved or restored as a whole, unless the file itself is found.
        if fits && at.offset > 0 && found.as_ref().is_none_or(|tail| tail.is_copy) {
            return Ok(([live].into(), at.offset));
        }
        self.warnings.extend(warnings);
        let Some(mut found) = found else {
            // A file that was empty cannot be known by its content, and is among the later ones.
            if !at.has_content() && later.len() > 1 {
                return Ok((later, 0));
            }
            self.warnings.push(format!(
                "{} was replaced since the checkpoint, and the old file was not found, so anything in it past byte {} is missed",
                path.display(),
                at.offset
            ));
            return Ok((later, 0));
        };
        found.watermark = found.watermark.min(at.watermark().unwrap_or(found.watermark));
        later.push_front(found);
        Ok((later, at.offset))
    }

    fn add_renamed(&mut self, path: &Path, tail: Tail, offset: u64) -> Result<(), JobError> {
        let earlier = self
            .files
            .iter_mut()
            .filter(|file| file.path == path && file.state == FileState::LastRenamed);
        earlier.for_each(|file| file.state = FileState::Renamed);
        self.files.push(FollowedFile::new(&self.job, path, tail, offset, FileState::LastRenamed)?);
        Ok(())
    }

    /// The renamed files that are still read. A copy's inode may be another file's by now.
    fn renamed(&mut self) -> Vec<FileId> {
        let renamed = self.files.iter_mut().filter(|file| file.state != FileState::Current);
        renamed
            .map(|file| &*file.records.get_mut())
            .filter(|tail| !tail.is_copy)
            .map(|tail| tail.id)
            .collect()
    }

    /// Takes the next entry of one of the [`files`](Self::files).
    pub(super) fn poll(&mut self, index: usize) -> Result<Polled, JobError> {
        self.check_empty(index);
        loop {
            let file = &mut self.files[index];
            let is_current = file.state == FileState::Current;
            let next = if is_current { file.records.next_of_input() } else { file.records.next() };
            match next {
                Some(Ok(entry)) => return Ok(Polled::Entry(entry)),
                Some(Err(LogError::Read(error))) if error.kind() == io::ErrorKind::WouldBlock => {
                    let path = file.path.clone();
                    if !self.at_end(index).map_err(read_error(&path))? {
                        return Ok(Polled::CaughtUp);
                    }
                }
                Some(Err(error)) => return Err(self.job.locate(&file.path, error)),
                None if is_current => return self.move_on(index).map(|()| Polled::Rotated),
                None => {
                    file.state = FileState::Ended;
                    return Ok(Polled::CaughtUp);
                }
            }
        }
    }

    /// Nothing in a file shows that it was truncated before any of it was read, but a new copy does.
    fn check_empty(&mut self, index: usize) {
        let file = &mut self.files[index];
        if file.records.get_mut().position == 0
            && file.state == FileState::Current
            && file.later.is_empty()
        {
            let known = self.renamed();
            let FollowedFile { path, records, .. } = &mut self.files[index];
            let tail = records.get_mut();
            tail.truncated |=
                tail.is_at(path) && rotation::rotated_since(path, tail.watermark, &known);
        }
    }

    /// Decides what follows when a file has no more for now, and says whether to read it again.
    fn at_end(&mut self, index: usize) -> io::Result<bool> {
        let known = self.renamed();
        let file = &mut self.files[index];
        let closes = if file.state == FileState::Current {
            file.trace(&known, &mut self.warnings)?;
            file.may_move_on(self.job.follow)
        } else {
            let tail = file.records.get_mut();
            let is_outdated = file.state == FileState::Renamed || tail.is_deleted();
            tail.truncated || tail.is_copy || is_outdated && tail.is_quiet(RENAMED_WAIT)
        };
        file.records.get_mut().closed = closes;
        Ok(closes || file.release_lines())
    }

    fn move_on(&mut self, index: usize) -> Result<(), JobError> {
        let file = &mut self.files[index];
        let (path, old) = (file.path.clone(), file.records.get_mut());
        let renamed = (!old.truncated && !old.is_copy).then(|| old.reopen()).transpose();
        let renamed = renamed.map_err(read_error(&path))?;
        file.records
            .start_input(file.later.pop_front().expect("a file is closed for the next one"));
        file.waiting_since = None;
        renamed.map_or(Ok(()), |tail| {
            let offset = tail.position;
            self.add_renamed(&path, tail, offset)
        })
    }

    /// Drops the files that have ended.
    pub(super) fn retire(&mut self) {
        for file in self.files.extract_if(.., |file| file.state == FileState::Ended) {
            self.retired.merge(file.records.stats());
        }
    }

    pub(super) fn stats(&self) -> Stats {
        let mut stats = self.retired.clone();
        self.files.iter().for_each(|file| stats.merge(file.records.stats()));
        stats
    }

    /// `saved` with the present place of each file, or `None` if one is in the middle of a record.
    pub(super) fn checkpoint(
        &mut self,
        saved: &Checkpoint,
    ) -> Result<Option<Checkpoint>, JobError> {
        let mut checkpoint = saved.clone();
        for list in [&mut checkpoint.inputs, &mut checkpoint.renamed] {
            list.retain(|at| self.files.iter().all(|file| file.log != at.path));
        }
        for file in self.files.iter_mut().filter(|file| file.state != FileState::Ended) {
            let Some(offset) = file.records.resume_offset() else { return Ok(None) };
            let tail = file.records.get_mut();
            // The text before `offset` is gone, and the copy that has it has yet to be found.
            if tail.truncated && offset != tail.position {
                return Ok(None);
            }
            let list = if file.state == FileState::Current {
                &mut checkpoint.inputs
            } else {
                &mut checkpoint.renamed
            };
            list.push(tail.bookmark(&file.log, offset).map_err(read_error(&file.path))?);
        }
        Ok(Some(checkpoint))
    }
}
