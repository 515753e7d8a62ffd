//! A file that is still being written, and may be renamed or truncated under the reader.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::logs::source::read_at;

/// How many bytes before an offset show that a file is still the one that was read.
const FINGERPRINTED: u64 = 1024;

/// Gives `WouldBlock` at the end of the file, until it is told that no more will come.
pub(super) struct Tail {
    file: File,
    pub(super) position: u64,
    /// The fingerprint at `position`, when it was read.
    seen: u64,
    pub(super) closed: bool,
    /// The file no longer has what was read from it.
    pub(super) truncated: bool,
}

impl Tail {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let seen = fingerprint(&mut file, 0)?;
        Ok(Self { file, position: 0, seen, closed: false, truncated: false })
    }

    pub(super) fn identity(&self) -> io::Result<Option<(u64, u64)>> {
        Ok(identity(&self.file.metadata()?))
    }

    /// Moves the file's cursor, which each read puts back.
    pub(super) fn fingerprint(&mut self, offset: u64) -> io::Result<u64> {
        fingerprint(&mut self.file, offset)
    }

    /// Whether the writer has gone on to a new file at `path`. While that is empty, it may not have.
    pub(super) fn is_replaced(&self, path: &Path) -> io::Result<bool> {
        let own = self.identity()?;
        Ok(fs::metadata(path).is_ok_and(|now| now.len() > 0 && identity(&now) != own))
    }
}

/// The device and inode, which stay the same when a file is renamed. Checkpoints store them.
#[cfg_attr(not(unix), allow(unused_variables))]
fn identity(metadata: &fs::Metadata) -> Option<(u64, u64)> {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    #[cfg(unix)]
    return Some((metadata.dev(), metadata.ino()));
    #[cfg(not(unix))]
    None
}

/// FNV-1a of the bytes just before `offset`. It is stored, so it must not change between versions.
fn fingerprint(file: &mut File, offset: u64) -> io::Result<u64> {
    let start = offset.saturating_sub(FINGERPRINTED);
    let bytes = read_at(file, start, offset - start)?;
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    Ok(bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix))
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A file that was truncated may have grown past the old position since.
        self.truncated = self.truncated || self.fingerprint(self.position)? != self.seen;
        let len = if self.truncated { 0 } else { self.file.read(buffer)? };
        if len == 0 && !self.closed {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.position += len as u64;
        self.seen = self.fingerprint(self.position)?;
        Ok(len)
    }
}

impl Seek for Tail {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(SeekFrom::Start(self.position))?;
        self.position = self.file.seek(to)?;
        self.seen = self.fingerprint(self.position)?;
        Ok(self.position)
    }
}

/// The files beside `path`, oldest first, and whether each is named as its rotated copies are.
pub(super) fn siblings(path: &Path) -> Vec<(PathBuf, bool)> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    let entries = fs::read_dir(directory.unwrap_or(Path::new("."))).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            let other = entry.file_name().to_string_lossy().into_owned();
            let suffix =
                other.strip_prefix(&*name).filter(|suffix| suffix.starts_with(['.', '-', '_']));
            let rotated = suffix.is_some_and(|suffix| !suffix.contains(char::is_alphabetic));
            // Of two with one time, `.2` is older than `.1`.
            (other != name).then_some((
                metadata.modified().ok()?,
                std::cmp::Reverse(entry.path()),
                rotated,
            ))
        })
        .collect();
    files.sort();
    files.into_iter().map(|(_, path, rotated)| (path.0, rotated)).collect()
}
