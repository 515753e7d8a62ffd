//! The checkpoint file: how far each input was read, and how long the outputs then were.

use super::error::{JobError, read_error, write_error};
use super::tail::{Tail, siblings};
use crate::logs::atomic::AtomicFile;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
/// Far more than any checkpoint, and little enough to refuse a log given by mistake.
const MAX_SIZE: u64 = 16 << 20;

#[derive(Serialize, Deserialize, Default)]
pub(super) struct Checkpoint {
    version: u32,
    pub(super) inputs: Vec<Bookmark>,
    /// The input whose lines the outputs may have past these lengths.
    pub(super) current: Option<String>,
    pub(super) output_length: Option<u64>,
    pub(super) rejects_length: Option<u64>,
}

/// All that a checkpoint of any version is known to have.
#[derive(Deserialize)]
struct Version {
    version: u32,
}

#[derive(Serialize, Deserialize, PartialEq, Clone)]
pub(super) struct Bookmark {
    pub(super) path: String,
    /// The device and inode.
    id: Option<(u64, u64)>,
    pub(super) offset: u64,
    fingerprint: String,
}

impl Checkpoint {
    /// A file that is missing or empty is the checkpoint of a first run.
    pub(super) fn load(path: &Path) -> Result<Self, JobError> {
        let mut bytes = Vec::new();
        match std::fs::File::open(path).and_then(|file| file.take(MAX_SIZE).read_to_end(&mut bytes))
        {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(read_error(path)(error));
            }
            _ if bytes.is_empty() => return Ok(Self { version: VERSION, ..Self::default() }),
            _ => {}
        }
        let problem = match (serde_json::from_slice(&bytes), serde_json::from_slice(&bytes)) {
            (Ok(Version { version }), _) if version != VERSION => {
                format!("it has version {version}, not {VERSION}")
            }
            (_, Ok(checkpoint)) => return Ok(checkpoint),
            (_, Err(error)) => error.to_string(),
        };
        Err(JobError::Refused(format!(
            "cannot use {} as a checkpoint: {problem}; name a new file to start again",
            path.display()
        )))
    }

    pub(super) fn save(&self, path: &Path) -> Result<(), JobError> {
        let save = || {
            let mut file = AtomicFile::create(path)?;
            file.write_all((serde_json::to_string(self)? + "\n").as_bytes())?;
            file.commit()
        };
        save().map_err(write_error(Some(path)))
    }
}

/// The name under which an input is kept, which does not depend on the working directory.
pub(super) fn key(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}

impl Bookmark {
    pub(super) fn new(path: &Path, tail: &mut Tail, offset: u64) -> io::Result<Self> {
        let fingerprint = format!("{:016x}", tail.fingerprint(offset)?);
        Ok(Self { path: key(path), id: tail.identity()?, offset, fingerprint })
    }

    /// The file that this is a position in, which may have been renamed or copied since, and the
    /// files that came after it, ending with `path`.
    pub(super) fn find(&self, path: &Path) -> Option<(Tail, VecDeque<PathBuf>)> {
        let mut files = siblings(path);
        files.push((path.to_owned(), true));
        let matching = |index: usize, same_file: bool| {
            let (candidate, rotated) = &files[index];
            let mut tail = Tail::open(candidate).ok()?;
            let now = Self::new(path, &mut tail, self.offset).ok()?;
            let known = if same_file { now.id == self.id } else { *rotated && self.offset > 0 };
            (known && now.fingerprint == self.fingerprint).then_some((index, tail))
        };
        let search =
            |same_file| (0..files.len()).rev().find_map(|index| matching(index, same_file));
        let (index, tail) = search(true).or_else(|| search(false))?;
        let later = files.drain(index + 1..).filter(|(_, rotated)| *rotated);
        Some((tail, later.map(|(path, _)| path).collect()))
    }
}
