//! The checkpoint file: how far each input was read, and how long the outputs then were.

use super::error::{JobError, read_error, write_error};
use super::output::Readers;
use super::tail::Bookmark;
use same_file::Handle;
use serde::{Deserialize, Serialize};
use std::fs::{File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
/// Far more than any checkpoint, and little enough to refuse a log given by mistake.
const MAX_SIZE: u64 = 16 << 20;

#[derive(Serialize, Deserialize, Default, Clone, PartialEq)]
pub(super) struct Checkpoint {
    version: u32,
    pub(super) inputs: Vec<Bookmark>,
    /// Files that were read to their end and rotated away, but may still be written to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) renamed: Vec<Bookmark>,
    /// The file whose lines the outputs may have past these lengths.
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
    /// A fingerprint lets a guess at a short log be confirmed, so it is as private as the log.
    readers: &'a Readers,
    /// `None` if the file cannot be locked.
    lock: Option<File>,
    pub(super) state: Checkpoint,
}

impl<'a> LockedCheckpoint<'a> {
    /// A file that is missing or empty is the checkpoint of a first run.
    pub(super) fn open(
        path: &'a Path,
        readers: &'a Readers,
        warnings: &mut Vec<String>,
    ) -> Result<Self, JobError> {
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
        let mut bytes = Vec::new();
        (&file).take(MAX_SIZE).read_to_end(&mut bytes).map_err(read_error(path))?;
        let state =
            parse(&bytes).map_err(|why| refuse(why + "; name a new file to start again"))?;
        Ok(Self { path, readers, lock: is_locked.then_some(file), state })
    }

    pub(super) fn save(&mut self) -> Result<(), JobError> {
        let save = || {
            let mut file = self.readers.create(self.path)?;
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

fn parse(bytes: &[u8]) -> Result<Checkpoint, String> {
    match serde_json::from_slice(bytes) {
        _ if bytes.is_empty() => Ok(Checkpoint::first()),
        Ok(Version { version }) if version != VERSION => {
            Err(format!("it has version {version}, not {VERSION}"))
        }
        _ => serde_json::from_slice(bytes).map_err(|error| error.to_string()),
    }
}
