//! One log, through its rotations.
//!
//! Its current reader goes from file to file. A file that it leaves behind gets a reader of its own
//! for a while, since a writer that has not reopened its log still appends there.

use super::reader::{RECORD_WAIT, Reader, Role};
use super::search::is_at;
use super::tail::Tail;
use super::trail::{Search, Trail};
use super::{Polled, Shared};
use crate::logs::error::LogError;
use crate::logs::job::checkpoint::{
    Bookmark, Checkpoint, FileId, HeldLine, History, Place, identity, nanoseconds,
};
use crate::logs::job::error::input_name;
use crate::logs::job::names::{Hint, plain_name};
use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// A renamed file is read at least until nothing has been written to it for this long.
const RENAMED_WAIT: Duration = Duration::from_secs(300);

pub(super) struct Log {
    /// As it was given.
    pub(super) path: PathBuf,
    /// The same as the checkpoint has it, which does not depend on the working directory.
    pub(super) key: String,
    /// Whether the file at `path` is to be read. If not, only the `members` are.
    pub(super) is_input: bool,
    /// Whether `path` may yet turn out to be a name for another log's rotated files.
    pub(super) may_be_member: bool,
    /// The inputs that are named as its rotated files.
    members: Vec<FileId>,
    pub(super) readers: Vec<Reader>,
    /// The files for the current reader to go on with, oldest first, with any [`Reader::name`].
    later: VecDeque<(Option<String>, Tail)>,
    history: History,
    /// There may be files that no search has seen.
    is_stale: bool,
    /// [`Trail::passed`], of the last search.
    passed: Vec<(PathBuf, u64)>,
    /// Nothing is at `path`, and the current reader's file is nowhere to be found.
    is_gone: bool,
    /// If nothing was at `path` at the last search, whether the current file was deleted then.
    absence: Option<bool>,
    /// When the current file had last been written, at the last search while it was empty.
    searched: Option<SystemTime>,
    /// Since when the next file has waited for the current one's last record.
    waiting_since: Option<Instant>,
    /// The last error that was reported, which is not repeated.
    fault: Option<String>,
}

pub(super) fn absolute(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}

impl Log {
    pub(super) fn new(path: &Path, is_input: bool) -> Self {
        Self {
            path: path.into(),
            key: absolute(path),
            is_input,
            may_be_member: false,
            members: Vec::new(),
            readers: Vec::new(),
            later: VecDeque::new(),
            history: History::default(),
            is_stale: true,
            passed: Vec::new(),
            is_gone: false,
            absence: None,
            searched: None,
            waiting_since: None,
            fault: None,
        }
    }

    fn current(&mut self) -> Option<&mut Reader> {
        self.readers.iter_mut().find(|reader| reader.role == Role::Current)
    }

    /// Whether there is nothing to read or to remember.
    pub(super) fn is_over(&self) -> bool {
        self.readers.is_empty() && self.members.is_empty()
    }

    pub(super) fn open_files(&mut self) -> impl Iterator<Item = FileId> {
        let read = self.readers.iter_mut().map(|reader| reader.tail().id());
        read.chain(self.later.iter().map(|(_, tail)| tail.id())).filter(Option::is_some)
    }

    /// Whether it has been seen rotated to a name like that of `path`.
    pub(super) fn rotates_to(&self, path: &Path) -> bool {
        let shape = |path: &Path| Hint::of(path, &[plain_name(&self.path)]).shape;
        self.history.rotated_to.as_ref().is_some_and(|seen| shape(seen.as_ref()) == shape(path))
    }

    pub(super) fn set_members(&mut self, members: Vec<FileId>) {
        if members != self.members {
            (self.members, self.is_stale) = (members, true);
        }
    }

    /// Stops going by `path`, which has turned out to be a name for another log's rotated files.
    pub(super) fn disown(&mut self) {
        self.is_input = false;
        self.later.clear();
        if let Some(reader) = self.current() {
            reader.role = Role::Renamed;
        }
    }

    /// Whether another file has come to its path.
    pub(super) fn is_replaced(&mut self) -> bool {
        let now = self.path.metadata().ok().map(|file| identity(&file));
        self.current().zip(now).is_some_and(|(reader, now)| reader.tail().id() != now)
    }

    /// Whether the current reader's file has been truncated, or has left the log's path.
    fn is_rotated(&mut self) -> io::Result<bool> {
        let path = self.path.clone();
        let Some(tail) = self.current().map(Reader::tail) else { return Ok(false) };
        let modified = tail.modified();
        let is_rotated = tail.check_truncation()? || !is_at(tail, &path);
        // An empty file gives no sign of having been written, copied and truncated again.
        if !is_rotated && tail.place.has_content() {
            self.history.since = self.history.since.max(modified.and_then(nanoseconds));
        }
        Ok(is_rotated)
    }

    /// Opens its files at the places that `saved` has, or else at the start of the present one.
    pub(super) fn resume(
        &mut self,
        saved: &Checkpoint,
        shared: &mut Shared,
    ) -> Result<(), LogError> {
        let key = self.key.clone();
        let at = saved.inputs.iter().find(|at| at.path == key);
        self.history = at.map(Bookmark::history).unwrap_or_default();
        let at = at.filter(|at| at.place.is_somewhere());
        // A file that was read as a log of its own may have turned out to be a rotated one.
        let (at, disowned) = if self.is_input { (at, None) } else { (None, at) };
        for at in saved.renamed.iter().filter(|at| at.path == key).chain(disowned) {
            if let Some(tail) = self.find(&at.place, shared).map_err(LogError::Read)? {
                self.add_renamed(tail, at, shared)?;
            }
        }
        let Some(at) = at else { return self.trace(None, shared) };
        let mut trail = self.search(Some(&at.place), shared).map_err(LogError::Read)?;
        let Some(own) = (if trail.stays { trail.live.take() } else { trail.own.take() }) else {
            // A file that was empty cannot be known by its content, and is among the later ones.
            if !trail.is_past_copy
                && (at.place.has_content() || trail.later.is_empty() && trail.live.is_some())
            {
                let fate = if trail.live.is_some() {
                    "was replaced since the checkpoint"
                } else {
                    "is gone"
                };
                shared.warnings.push(format!(
                    "{} {fate}, and the old file was not found, so anything in it past byte {} is missed",
                    self.path.display(),
                    at.place.offset
                ));
            }
            return self.start(trail, false, &at.held, shared);
        };
        if trail.stays && !at.place.has_content() {
            return self.start(Trail { live: Some(own), ..trail }, false, &at.held, shared);
        }
        self.add_current(at.name.clone(), own.at(&at.place), &at.held, shared)?;
        self.queue(trail, shared)
    }

    /// Where the file that has `place` in it is now, at that place.
    pub(super) fn find(&self, place: &Place, shared: &Shared) -> io::Result<Option<Tail>> {
        let history = History { since: place.modified, earlier: None, ..self.history.clone() };
        let search = Search {
            path: &self.path,
            is_input: self.is_input,
            history: &history,
            at: Some(place),
            reading: &[],
            members: &self.members,
            outputs: &shared.outputs(),
            goes_on: false,
        };
        Ok(search.run()?.own.map(|tail| tail.at(place)))
    }

    fn search(&mut self, at: Option<&Place>, shared: &mut Shared) -> io::Result<Trail> {
        let others = self.readers.iter_mut().filter(|reader| reader.role != Role::Current);
        let reading: Vec<_> = others.map(|reader| reader.tail().place.clone()).collect();
        let search = Search {
            path: &self.path,
            is_input: self.is_input,
            history: &self.history,
            at,
            reading: &reading,
            members: &self.members,
            outputs: &shared.outputs(),
            goes_on: true,
        };
        let mut trail = search.run()?;
        shared.warnings.append(&mut trail.warnings);
        (self.history, self.is_stale) = (std::mem::take(&mut trail.history), trail.is_unfinished);
        self.passed = std::mem::take(&mut trail.passed);
        // A file that came here by a link or a renaming may have a reader already.
        let is_taken = |live: &mut Tail| {
            let id = live.id();
            id.is_some()
                && (shared.open.contains(&id) || reading.iter().any(|place| place.id == id))
        };
        if !trail.stays
            && at.is_none_or(|at| trail.live.as_ref().is_some_and(|live| live.id() != at.id))
        {
            self.is_stale |= trail.live.take_if(is_taken).is_some();
        }
        Ok(trail)
    }

    /// Starts on the files of `trail`, when there is no current one. `are_given` says that they are inputs.
    fn start(
        &mut self,
        trail: Trail,
        are_given: bool,
        held: &[HeldLine],
        shared: &Shared,
    ) -> Result<(), LogError> {
        if trail.live.is_none() && held.is_empty() {
            return self.queue(Trail { stays: true, ..trail }, shared);
        }
        let later = trail
            .later
            .into_iter()
            .map(|(path, tail)| (are_given.then(|| self.name_of(&path)), tail));
        let mut files: VecDeque<_> = later.chain(trail.live.map(|live| (None, live))).collect();
        let (name, tail) = match files.pop_front() {
            Some(first) => first,
            // With no file to go on in, the lines that were held back still have to come out.
            None => (
                None,
                tempfile::tempfile()
                    .and_then(|file| Tail::new(file, None))
                    .map_err(LogError::Read)?,
            ),
        };
        self.add_current(name, tail, held, shared)?;
        self.later = files;
        Ok(())
    }

    /// Lines up the later files. Without a rotation, they are inputs that are read side by side.
    fn queue(&mut self, trail: Trail, shared: &Shared) -> Result<(), LogError> {
        if !trail.stays {
            let files = trail.later.into_iter().map(|(_, tail)| tail).chain(trail.live);
            self.later = files.map(|tail| (None, tail)).collect();
            return Ok(());
        }
        for (path, tail) in trail.later {
            let at = Bookmark::new(&self.key, tail.place.clone());
            self.add_renamed(tail, &Bookmark { name: Some(self.name_of(&path)), ..at }, shared)?;
        }
        Ok(())
    }

    /// What the job calls the member at `path`.
    fn name_of(&self, path: &Path) -> String {
        input_name(&self.path.with_file_name(path.file_name().unwrap_or_default()))
    }

    /// The `file` in the marks of a reader with this `name`.
    fn label(&self, name: &Option<String>, shared: &Shared) -> Option<String> {
        shared.names_files.then(|| name.clone().unwrap_or_else(|| input_name(&self.path)))
    }

    fn add_current(
        &mut self,
        name: Option<String>,
        tail: Tail,
        held: &[HeldLine],
        shared: &Shared,
    ) -> Result<(), LogError> {
        let mut reader =
            Reader::new(&shared.job.options, tail, self.label(&name, shared).as_deref(), held)?;
        (reader.key, reader.name) = (self.key.clone(), name);
        (self.searched, self.is_gone, self.absence) = (None, false, None);
        self.readers.push(reader);
        Ok(())
    }

    fn add_renamed(&mut self, tail: Tail, at: &Bookmark, shared: &Shared) -> Result<(), LogError> {
        let label = self.label(&at.name, shared);
        let mut reader = Reader::new(&shared.job.options, tail, label.as_deref(), &at.held)?;
        reader.key = format!("{}#{}", self.key, at.place.id.unwrap_or_default().1);
        (reader.role, reader.name) = (Role::LastRenamed, at.name.clone());
        let last = self.readers.iter_mut().filter(|reader| reader.role == Role::LastRenamed);
        last.for_each(|reader| reader.role = Role::Renamed);
        self.readers.push(reader);
        Ok(())
    }

    /// Looks for new files, if there may be some. A failure is reported, and stops no other log.
    pub(super) fn refresh(&mut self, shared: &mut Shared) {
        let refreshed = self.try_refresh(shared);
        self.report(refreshed, shared);
    }

    pub(super) fn report(&mut self, result: Result<(), LogError>, shared: &mut Shared) {
        let fault = result.err().map(|error| shared.job.locate(&self.path, error).to_string());
        if fault != self.fault {
            shared.warnings.extend(fault.clone());
        }
        self.is_stale |= fault.is_some();
        self.fault = fault;
    }

    /// Whether [`refresh`](Self::refresh) is needed for something that no reader would notice.
    pub(super) fn wants_refresh(&mut self) -> bool {
        let has_grown =
            |(path, len): &(PathBuf, u64)| path.metadata().is_ok_and(|file| file.len() != *len);
        self.is_stale |= self.passed.iter().any(has_grown);
        self.is_stale || self.is_input && self.current().is_none() && self.path.is_file()
    }

    fn try_refresh(&mut self, shared: &mut Shared) -> Result<(), LogError> {
        if !self.later.is_empty() {
            // The search is made when the reader has come to the last file.
            if self.is_stale
                && let Some(reader) = self.current()
            {
                reader.wake();
            }
            return Ok(());
        }
        if !(self.wants_refresh() || self.is_rotated().map_err(LogError::Read)?) {
            return Ok(());
        }
        let is_absent = !self.path.exists();
        let tail = self.current().map(Reader::tail);
        let absence = tail.as_ref().filter(|_| is_absent).map(|tail| tail.is_deleted());
        let at = tail.map(|tail| tail.place.clone());
        if std::mem::replace(&mut self.absence, absence) == absence
            && absence.is_some()
            && !self.is_stale
        {
            return Ok(());
        }
        self.trace(at, shared)
    }

    /// Finds what comes after `at`, which is the current reader's place if there is one.
    fn trace(&mut self, at: Option<Place>, shared: &mut Shared) -> Result<(), LogError> {
        let is_first = self.history.since.is_none();
        let mut trail = self.search(at.as_ref(), shared).map_err(LogError::Read)?;
        let name = self.path.display().to_string();
        let Some((reader, at)) = self.current().zip(at) else {
            return self.start(trail, is_first, &[], shared);
        };
        let is_same = trail.live.as_ref().is_some_and(|live| live.id() == at.id);
        if trail.stays && (at.has_content() || trail.later.is_empty()) {
            if let Some(live) = trail.live.take().filter(|_| !is_same || reader.tail().truncated) {
                reader.swap(live);
            }
            self.is_gone = false;
            return self.queue(trail, shared);
        }
        let tail = reader.tail();
        tail.truncated |= is_same;
        let (is_truncated, is_deleted) = (tail.truncated, tail.is_deleted());
        let is_lost = trail.own.is_none() && !trail.is_past_copy;
        let gap = "anything written between its copying and its truncation is missed";
        shared.warnings.extend(match (is_truncated, is_lost) {
            _ if !at.has_content() => None,
            (true, false) => Some(format!("{name} was truncated, and the rest is read from its copy; {gap}")),
            (true, true) => Some(format!(
                "{name} was truncated and no copy was found, so anything past byte {} is missed",
                at.offset
            )),
            (false, true) if trail.live.is_some() => Some(format!(
                "{name} was replaced and the old file is gone; if it was rotated more than once, records may have been missed"
            )),
            (false, _) => None,
        });
        if let Some(own) =
            trail.own.take().filter(|_| is_truncated || is_deleted && trail.live.is_none())
        {
            reader.swap(own);
        }
        self.is_gone = is_lost && trail.live.is_none() && trail.later.is_empty();
        self.queue(Trail { stays: false, ..trail }, shared)
    }

    /// Takes the next entry of one of the [`readers`](Self::readers).
    pub(super) fn poll(&mut self, index: usize, shared: &mut Shared) -> Result<Polled, LogError> {
        loop {
            if !self.readers[index].tail().place.has_content() {
                self.check_empty(index, shared)?;
            }
            let reader = &mut self.readers[index];
            let goes_on = reader.role == Role::Current && !self.later.is_empty();
            match if goes_on { reader.records.next_of_input() } else { reader.records.next() } {
                Some(Ok(entry)) => return Ok(Polled::Entry(entry)),
                Some(Err(LogError::Read(error))) if error.kind() == io::ErrorKind::WouldBlock => {
                    if !self.at_end(index, shared).map_err(LogError::Read)? {
                        self.readers[index].caught_up();
                        return Ok(Polled::CaughtUp);
                    }
                }
                Some(Err(error)) => return Err(error),
                None if goes_on => return self.move_on(index, shared).map(|()| Polled::Rotated),
                None => {
                    reader.role = Role::Ended;
                    self.remember(index);
                    return Ok(Polled::CaughtUp);
                }
            }
        }
    }

    /// Nothing in a file shows that it was truncated before any of it was seen, but a new copy does.
    fn check_empty(&mut self, index: usize, shared: &mut Shared) -> Result<(), LogError> {
        let reader = &mut self.readers[index];
        let (is_current, tail) = (reader.role == Role::Current, reader.tail());
        let (at, modified) = (tail.place.clone(), tail.modified());
        if tail.truncated {
            return Ok(());
        }
        tail.find_start().map_err(LogError::Read)?;
        let is_written = tail.place.has_content() || modified != self.searched;
        if is_current && is_written && self.later.is_empty() && is_at(tail, &self.path) {
            self.searched = modified;
            self.trace(Some(at), shared)?;
        }
        Ok(())
    }

    /// Decides what follows when a file has no more for now, and says whether to read it again.
    fn at_end(&mut self, index: usize, shared: &mut Shared) -> io::Result<bool> {
        let was_truncated = self.readers[index].tail().truncated;
        let closes = if self.readers[index].role == Role::Current {
            let id = self.readers[index].tail().id();
            self.refresh(shared);
            let tail = self.readers[index].tail();
            // Its copy has taken its place, and may have more.
            if tail.id() != id || was_truncated && !tail.truncated {
                return Ok(true);
            }
            self.may_move_on(index, shared.job.follow)
        } else if was_truncated {
            let place = self.readers[index].tail().place.clone();
            self.is_stale = true;
            if let Some(copy) = self.find(&place, shared)? {
                self.readers[index].swap(copy);
                return Ok(true);
            }
            true
        } else {
            self.has_expired(index, shared)
        };
        let reader = &mut self.readers[index];
        reader.tail().closed = closes;
        Ok(closes || reader.release_lines())
    }

    /// Whether to stop reading a renamed file.
    pub(super) fn has_expired(&mut self, index: usize, shared: &Shared) -> bool {
        let wait = if self.current().is_some() { RENAMED_WAIT } else { RECORD_WAIT };
        let reader = &mut self.readers[index];
        let (role, tail) = (reader.role, reader.tail());
        let is_input = shared.inputs.contains(&tail.id());
        tail.is_archive()
            || tail.is_deleted() && tail.is_quiet(wait)
            || role == Role::Renamed && !is_input && tail.is_quiet(RENAMED_WAIT)
    }

    /// Whether it is time to leave the current file, which was read to its end.
    fn may_move_on(&mut self, index: usize, follow: bool) -> bool {
        let reader = &mut self.readers[index];
        let (is_unfinished, tail) = (reader.is_unfinished(), reader.tail());
        let Some((_, next)) = self.later.front() else {
            return self.is_gone && (!follow || tail.is_quiet(RECORD_WAIT));
        };
        if tail.truncated || tail.is_archive() {
            return true;
        }
        // While the new file is empty, the writer may not have moved to it.
        if next.metadata().is_ok_and(|file| file.len() == 0)
            && is_at(next, &self.path)
            && !(tail.is_deleted() || self.is_stale)
        {
            return false;
        }
        let may_go_on = follow && is_unfinished && !tail.is_quiet(RECORD_WAIT);
        !may_go_on || self.waiting_since.get_or_insert_with(Instant::now).elapsed() >= RECORD_WAIT
    }

    fn move_on(&mut self, index: usize, shared: &Shared) -> Result<(), LogError> {
        self.remember(index);
        let (name, next) = self.later.pop_front().expect("a file is closed for the next one");
        let label = self.label(&name, shared);
        let reader = &mut self.readers[index];
        let old = reader.tail();
        let renamed = (!old.truncated && !old.is_archive()).then(|| old.reopen()).transpose();
        let name = std::mem::replace(&mut reader.name, name);
        reader.move_to(next, label.as_deref());
        (self.waiting_since, self.searched, self.absence) = (None, None, None);
        let Some(tail) = renamed.map_err(LogError::Read)? else { return Ok(()) };
        let at = Bookmark { name, ..Bookmark::new(&self.key, tail.place.clone()) };
        self.add_renamed(tail, &at, shared)
    }

    /// Notes that a reader's file was read, so that no search takes it for a new one.
    fn remember(&mut self, index: usize) {
        let tail = self.readers[index].tail();
        if tail.place.has_content() && !tail.truncated {
            let earlier = self.history.earlier.get_or_insert_default();
            earlier.retain(|place| (place.id, &place.start) != (tail.id(), &tail.place.start));
            earlier.push(tail.place.clone());
        }
    }

    /// Adds its places to `checkpoint`, unless one of its readers is in the middle of a block.
    pub(super) fn save(&mut self, checkpoint: &mut Checkpoint) -> io::Result<bool> {
        let mut current = Bookmark::new(&self.key, Place::nowhere());
        for reader in self.readers.iter_mut().filter(|reader| reader.role != Role::Ended) {
            match reader.bookmark(&self.key)? {
                None => return Ok(false),
                Some(at) if reader.role == Role::Current => current = at,
                Some(at) => checkpoint.renamed.push(at),
            }
        }
        checkpoint.inputs.push(current.with_history(&self.history));
        Ok(true)
    }
}
