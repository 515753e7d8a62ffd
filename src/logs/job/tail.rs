//! A file that is still being written, and may be renamed or truncated under the reader.

use crate::logs::source::read_at;
use serde::{Deserialize, Serialize};
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// How many bytes before an offset show that a file is still the one that was read.
const FINGERPRINTED: u64 = 1024;

/// The device and inode, which stay the same when a file is renamed. Only Unix has them.
pub(super) type FileId = Option<(u64, u64)>;

/// A place in a log, with what it takes to find that file again after rotations.
#[derive(Serialize, Deserialize, PartialEq, Clone)]
pub(super) struct Bookmark {
    /// The log's own path, whatever the file is called by now.
    pub(super) path: String,
    pub(super) id: FileId,
    pub(super) offset: u64,
    fingerprint: String,
    /// At offset zero nothing comes before, so the length and fingerprint of the first bytes stand in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    start: Option<(u64, String)>,
    /// [`Tail::watermark`], in nanoseconds since 1970. Older checkpoints lack it.
    modified: Option<u64>,
}

impl Bookmark {
    pub(super) fn watermark(&self) -> Option<SystemTime> {
        UNIX_EPOCH.checked_add(Duration::from_nanos(self.modified?))
    }

    /// Whether a copy of the file can be known by its content.
    pub(super) fn has_content(&self) -> bool {
        self.offset > 0 || self.start.is_some()
    }

    /// Whether `tail` has the bytes that were seen at this place.
    pub(super) fn fits(&self, tail: &mut Tail) -> io::Result<bool> {
        let (end, seen) = self
            .start
            .as_ref()
            .map_or((self.offset, &self.fingerprint), |(len, seen)| (*len, seen));
        Ok(hex(fingerprint(&mut tail.file, end)?) == *seen)
    }
}

fn hex(fingerprint: u64) -> String {
    format!("{fingerprint:016x}")
}

/// Gives `WouldBlock` at the end of the file, until it is told that no more will come.
pub(super) struct Tail {
    file: File,
    pub(super) id: FileId,
    pub(super) position: u64,
    /// The fingerprint at `position`, when it was read.
    seen: u64,
    /// The files that came after this one in the log were last written no earlier than this.
    pub(super) watermark: SystemTime,
    /// It is a copy of what was written elsewhere, so it will not grow.
    pub(super) is_copy: bool,
    pub(super) closed: bool,
    /// The file no longer has what was read from it.
    pub(super) truncated: bool,
}

impl Tail {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        Self::new(file, &metadata)
    }

    /// Reads `file`, which stands for the file that has `metadata`.
    pub(super) fn new(mut file: File, metadata: &Metadata) -> io::Result<Self> {
        let (id, watermark) = (identity(metadata), metadata.modified()?);
        let seen = fingerprint(&mut file, 0)?;
        Ok(Self {
            file,
            id,
            position: 0,
            seen,
            watermark,
            is_copy: false,
            closed: false,
            truncated: false,
        })
    }

    /// Another reader at the same place, for which more may come.
    pub(super) fn reopen(&self) -> io::Result<Self> {
        Ok(Self { file: self.file.try_clone()?, closed: false, ..*self })
    }

    /// The place `offset` in this file of the log called `path`.
    pub(super) fn bookmark(&mut self, path: &str, offset: u64) -> io::Result<Bookmark> {
        // After a truncation, only the fingerprint that was taken earlier is of the right text.
        let fingerprint =
            if offset == self.position { self.seen } else { fingerprint(&mut self.file, offset)? };
        let first = match offset == 0 && !self.truncated {
            true => read_at(&mut self.file, 0, FINGERPRINTED)?,
            false => Vec::new(),
        };
        Ok(Bookmark {
            path: path.into(),
            id: self.id,
            offset,
            fingerprint: hex(fingerprint),
            start: (!first.is_empty()).then(|| (first.len() as u64, hex(hash(&first)))),
            modified: self
                .watermark
                .duration_since(UNIX_EPOCH)
                .ok()
                .map(|time| time.as_nanos() as u64),
        })
    }

    /// Whether `path` names this file, or nothing, as it does for a moment in a rotation.
    pub(super) fn is_at(&self, path: &Path) -> bool {
        fs::metadata(path).ok().is_none_or(|now| identity(&now) == self.id)
    }

    /// Whether the file has been truncated or has left `path`. If not, the watermark is moved up.
    pub(super) fn is_rotated(&mut self, path: &Path) -> io::Result<bool> {
        let Ok(now) = fs::metadata(path) else { return Ok(false) };
        self.check_truncation()?;
        let is_rotated = self.truncated || identity(&now) != self.id;
        // An empty file gives no sign of having been written, copied and truncated again.
        if !is_rotated && self.position > 0 {
            self.watermark = self.watermark.max(now.modified()?);
        }
        Ok(is_rotated)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.file.metadata().is_ok_and(|metadata| metadata.len() == 0)
    }

    /// Whether nothing has been written for `time`.
    pub(super) fn is_quiet(&self, time: Duration) -> bool {
        let modified = self.file.metadata().and_then(|metadata| metadata.modified());
        modified.is_ok_and(|modified| modified.elapsed().is_ok_and(|age| age >= time))
    }

    pub(super) fn is_deleted(&self) -> bool {
        #[cfg(unix)]
        return self
            .file
            .metadata()
            .is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) == 0);
        #[cfg(not(unix))]
        false
    }

    /// A file that was truncated may have grown past the old position since, so its length does not tell.
    fn check_truncation(&mut self) -> io::Result<()> {
        self.truncated = self.truncated || fingerprint(&mut self.file, self.position)? != self.seen;
        Ok(())
    }
}

#[cfg_attr(not(unix), allow(unused_variables))]
pub(super) fn identity(metadata: &Metadata) -> FileId {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    #[cfg(unix)]
    return Some((metadata.dev(), metadata.ino()));
    #[cfg(not(unix))]
    None
}

/// FNV-1a of the bytes just before `offset`. It is stored, so it must not change between versions.
fn fingerprint(file: &mut File, offset: u64) -> io::Result<u64> {
    Ok(hash(&bytes_before(file, offset)?))
}

fn bytes_before(file: &mut File, offset: u64) -> io::Result<Vec<u8>> {
    let start = offset.saturating_sub(FINGERPRINTED);
    read_at(file, start, offset - start)
}

fn hash(bytes: &[u8]) -> u64 {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.position))?;
        let len = self.file.read(buffer)?;
        // Checking afterwards shows that what was read goes on from what was read before.
        let mut recent = bytes_before(&mut self.file, self.position)?;
        self.truncated |= hash(&recent) != self.seen;
        if len == 0 || self.truncated {
            return if self.closed { Ok(0) } else { Err(io::ErrorKind::WouldBlock.into()) };
        }
        let last = |bytes: &[u8]| bytes.len().saturating_sub(FINGERPRINTED as usize);
        recent.extend(&buffer[last(&buffer[..len])..len]);
        (self.position, self.seen) = (self.position + len as u64, hash(&recent[last(&recent)..]));
        Ok(len)
    }
}

impl Seek for Tail {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(SeekFrom::Start(self.position))?;
        self.position = self.file.seek(to)?;
        self.seen = fingerprint(&mut self.file, self.position)?;
        Ok(self.position)
    }
}
