//! The checkpoint file: how far each input was read, and how long the outputs then were.
//!
//! This is a stored format, so members may only be added. `start` covers the first 1,024 bytes of a
//! file, and `modified` is in nanoseconds since 1970. `held` has the `offset` and `base64` of each
//! piece. In `turns` and `current`, a reader is named by its path, which for a renamed file ends in
//! `#INODE`.

use super::error::{JobError, read_error, write_error};
use super::output::Readers;
use crate::logs::entry::Base64;
use same_file::Handle;
use serde::{Deserialize, Serialize};
use std::fs::{File, Metadata, TryLockError};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

const VERSION: u32 = 1;

/// The device and inode, which stay the same when a file is renamed. Only Unix has them.
pub(super) type FileId = Option<(u64, u64)>;

#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn identity(metadata: &Metadata) -> FileId {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    #[cfg(unix)]
    return Some((metadata.dev(), metadata.ino()));
    #[cfg(not(unix))]
    None
}

/// A time as it is stored.
pub(super) fn nanoseconds(time: SystemTime) -> Option<u64> {
    time.duration_since(UNIX_EPOCH).ok().map(|time| time.as_nanos() as u64)
}

/// An offset in a file, with what it takes to know that file again, or any copy of it.
#[derive(Serialize, Deserialize, Default, PartialEq, Clone)]
pub(super) struct Place {
    pub(super) id: FileId,
    pub(super) offset: u64,
    /// Of the bytes just before `offset`.
    pub(super) fingerprint: String,
    /// The length and fingerprint of the file's first bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) start: Option<(u64, String)>,
    /// The fingerprint of the first line among those, for a copy that is too short to have them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) first_line: Option<String>,
    pub(super) modified: Option<u64>,
    /// The size of a compressed file, which spares unpacking it to know it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) size: Option<u64>,
}

/// What is known of a log's files, other than the one that is being read.
#[derive(Serialize, Deserialize, Default, PartialEq, Clone)]
pub(super) struct History {
    /// Later files were last written no earlier than this. It is stored as the place's `modified`.
    #[serde(skip)]
    pub(super) since: Option<u64>,
    /// The ends of the files that came before. Older checkpoints lack them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) earlier: Option<Vec<Place>>,
    /// The file that the log's path led to, if it is a link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) target: Option<String>,
    /// Where its last rotated file was found, which shows how such files are named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) rotated_to: Option<String>,
}

/// A line before the place that is a piece of a CRI or Docker line, whose rest has yet to come.
#[derive(Serialize, Deserialize, PartialEq, Clone)]
pub(super) struct HeldLine {
    pub(super) offset: u64,
    pub(super) base64: Base64,
}

/// Where a reader goes on.
#[derive(Serialize, Deserialize, PartialEq, Clone)]
pub(super) struct Bookmark {
    /// The log's own path, whatever the file is called by now.
    pub(super) path: String,
    #[serde(flatten)]
    pub(super) place: Place,
    /// The `file` of its marks, if that is not the log's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) held: Vec<HeldLine>,
    #[serde(flatten)]
    pub(super) history: History,
}

impl Bookmark {
    pub(super) fn new(path: &str, place: Place) -> Self {
        Self { path: path.into(), place, name: None, held: Vec::new(), history: History::default() }
    }

    pub(super) fn history(&self) -> History {
        History { since: self.place.modified, ..self.history.clone() }
    }

    pub(super) fn with_history(mut self, history: &History) -> Self {
        (self.place.modified, self.history) =
            (history.since, History { since: None, ..history.clone() });
        self
    }
}

#[derive(Serialize, Deserialize, Default, Clone, PartialEq)]
pub(super) struct Checkpoint {
    version: u32,
    pub(super) inputs: Vec<Bookmark>,
    /// Files that were read to their end and rotated away, but may still be written to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) renamed: Vec<Bookmark>,
    /// The outputs may have more than these lengths: so many entries of each of these readers in turn.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) turns: Vec<(String, u64)>,
    /// After those, any number of this reader's.
    pub(super) current: Option<String>,
    pub(super) output_length: Option<u64>,
    pub(super) rejects_length: Option<u64>,
}

impl Checkpoint {
    /// That of a first run.
    pub(super) fn first() -> Self {
        Self { version: VERSION, ..Self::default() }
    }
}

/// Where a job that follows into `output` keeps its place by default. A pipe or
/// a device has none, since it keeps no lines that a restart could repeat.
pub(super) fn beside(output: &Path) -> Option<PathBuf> {
    let file = output.canonicalize().ok().filter(|file| file.is_file())?;
    let mut name = std::ffi::OsString::from(".");
    name.extend([file.file_name()?, ".checkpoint".as_ref()]);
    Some(file.with_file_name(name))
}

/// All that a checkpoint of any version is known to have.
#[derive(Deserialize)]
struct Version {
    version: u32,
}

/// A checkpoint that no other run can use meanwhile.
///
/// The lock is on the file itself, so it leaves nothing behind and ends with the process. Each new
/// version is locked before it takes the old one's place.
pub(super) struct LockedCheckpoint<'a> {
    path: &'a Path,
    /// `None` if the file cannot be locked.
    lock: Option<File>,
    pub(super) state: Checkpoint,
}

impl<'a> LockedCheckpoint<'a> {
    /// A file that is missing or empty is the checkpoint of a first run.
    pub(super) fn open(path: &'a Path, warnings: &mut Vec<String>) -> Result<Self, JobError> {
        let name = path.display();
        let refuse =
            |why: String| JobError::Refused(format!("cannot use {name} as a checkpoint: {why}"));
        let (file, is_locked) = loop {
            let file = File::options().read(true).append(true).create(true).open(path);
            let file = file.map_err(write_error(Some(path)))?;
            if !path.is_file() {
                break (file, false);
            }
            match file.try_lock() {
                Ok(()) if is_at(&file, path).map_err(read_error(path))? => break (file, true),
                // Another run replaced it between the opening and the lock.
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    return Err(refuse("it is locked by another run".into()));
                }
                Err(TryLockError::Error(error)) => {
                    warnings.push(format!(
                        "cannot lock {name}, so runs that overlap repeat records: {error}"
                    ));
                    break (file, false);
                }
            }
        };
        let state = parse(&file).map_err(|why| refuse(why + "; name a new file to start again"))?;
        Ok(Self { path, lock: is_locked.then_some(file), state })
    }

    /// It has pieces of lines, and fingerprints that confirm a guess, so it is as private as the logs.
    pub(super) fn save(&mut self, readers: &Readers) -> Result<(), JobError> {
        let save = || {
            let mut file = readers.create(self.path)?;
            file.write_all((serde_json::to_string(&self.state)? + "\n").as_bytes())?;
            let lock = self.lock.as_ref().map(|_| file.file().try_clone()).transpose()?;
            lock.iter().try_for_each(File::try_lock)?;
            file.commit().map(|()| lock)
        };
        self.lock = save().map_err(write_error(Some(self.path)))?;
        Ok(())
    }
}

fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    Ok(Handle::from_file(file.try_clone()?)? == Handle::from_path(path)?)
}

/// Looks for the version as it reads, so that a log given by mistake is refused at its second line.
fn parse(file: &File) -> Result<Checkpoint, String> {
    let mut file = BufReader::new(file);
    if file.fill_buf().map_err(|error| error.to_string())?.is_empty() {
        return Ok(Checkpoint::first());
    }
    match serde_json::from_reader(&mut file).map_err(|error| error.to_string())? {
        Version { version: VERSION } => file.rewind().map_err(|error| error.to_string())?,
        Version { version } => return Err(format!("it has version {version}, not {VERSION}")),
    }
    let text = io::read_to_string(file).map_err(|error| error.to_string())?;
    serde_json::from_str(&text).map_err(|error| error.to_string())
}
