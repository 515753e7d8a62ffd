//! A file that is still being written, and may be renamed or truncated under the reader.

use crate::logs::job::checkpoint::{FileId, Place, identity, nanoseconds};
use crate::logs::source::read_at;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// How many bytes at its start, and before an offset, show that a file is the one that was read.
pub(super) const FINGERPRINTED: u64 = 1024;

impl Place {
    /// The place `offset` in `file`, whose content is that of the file with `metadata`.
    pub(super) fn of(file: &mut File, offset: u64, metadata: &Metadata) -> io::Result<Self> {
        let mut place = Self {
            id: identity(metadata),
            offset,
            fingerprint: fingerprint(&bytes_before(file, offset)?),
            modified: metadata.modified().ok().and_then(nanoseconds),
            ..Self::default()
        };
        place.set_start(&read_at(file, 0, FINGERPRINTED)?);
        Ok(place)
    }

    /// That of a log which has no file.
    pub(super) fn nowhere() -> Self {
        Self { fingerprint: fingerprint(b""), ..Self::default() }
    }

    pub(super) fn is_somewhere(&self) -> bool {
        self.id.is_some() || self.has_content()
    }

    fn set_start(&mut self, head: &[u8]) {
        self.start = (!head.is_empty()).then(|| (head.len() as u64, fingerprint(head)));
        self.first_line = first_line(head);
    }

    /// Whether a file that starts with `head`, and may be shorter than this one was, is a part of it.
    pub(super) fn is_begun_by(&self, head: &[u8]) -> bool {
        match self.start {
            Some((len, _)) if len <= head.len() as u64 => self.starts_as(head),
            _ => self.first_line.is_some() && self.first_line == first_line(head),
        }
    }

    /// Whether the file can be known by its content.
    pub(super) fn has_content(&self) -> bool {
        self.offset > 0 || self.start.is_some()
    }

    /// Whether a file that starts with `head` starts as this one did, as far as that is known.
    pub(super) fn starts_as(&self, head: &[u8]) -> bool {
        let is_same = |(len, seen): &(u64, String)| {
            head.get(..*len as usize).is_some_and(|head| fingerprint(head) == *seen)
        };
        self.start.as_ref().is_none_or(is_same)
    }

    /// Whether `file` has the bytes that were seen at this place.
    pub(super) fn fits(&self, file: &mut File) -> io::Result<bool> {
        Ok(self.offset <= file.metadata()?.len()
            && fingerprint(&bytes_before(file, self.offset)?) == self.fingerprint
            && self.starts_as(&read_at(file, 0, FINGERPRINTED)?))
    }
}

/// Gives `WouldBlock` at the end of the file, until it is told that no more will come.
pub(super) struct Tail {
    file: File,
    /// The compressed file that `file` was unpacked from.
    archive: Option<File>,
    /// How far it has been read, with the fingerprints that were taken then.
    pub(super) place: Place,
    pub(super) closed: bool,
    /// The file no longer has what was read from it.
    pub(super) truncated: bool,
}

impl Tail {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        Self::new(File::open(path)?, None)
    }

    pub(super) fn new(mut file: File, archive: Option<File>) -> io::Result<Self> {
        let metadata = archive.as_ref().unwrap_or(&file).metadata()?;
        let size = archive.as_ref().map(|_| metadata.len());
        let place = Place { size, ..Place::of(&mut file, 0, &metadata)? };
        Ok(Self { file, archive, place, closed: false, truncated: false })
    }

    /// Another reader at the same place, for which more may come.
    pub(super) fn reopen(&self) -> io::Result<Self> {
        let (file, place) = (self.file.try_clone()?, self.place.clone());
        Ok(Self { file, archive: None, place, closed: false, truncated: false })
    }

    /// Moves to `place`, which was taken in a file with the same content.
    pub(super) fn at(mut self, place: &Place) -> Self {
        (self.place.offset, self.place.fingerprint) = (place.offset, place.fingerprint.clone());
        self
    }

    pub(super) fn id(&self) -> FileId {
        self.place.id
    }

    /// Whether it was compressed, and so will not grow.
    pub(super) fn is_archive(&self) -> bool {
        self.archive.is_some()
    }

    /// The place `offset`, which is no further than was read. `None` if the text before it is gone.
    pub(super) fn place_at(&mut self, offset: u64) -> io::Result<Option<Place>> {
        if offset == self.place.offset {
            return Ok(Some(self.place.clone()));
        }
        let fingerprint = fingerprint(&bytes_before(&mut self.file, offset)?);
        let place = Place { offset, fingerprint, ..self.place.clone() };
        Ok((!self.check_truncation()?).then_some(place))
    }

    /// Looks for the first bytes of a file that was empty. Nothing is read before this has found them.
    pub(super) fn find_start(&mut self) -> io::Result<()> {
        self.place.set_start(&read_at(&mut self.file, 0, FINGERPRINTED)?);
        Ok(())
    }

    /// A file that was truncated may have grown past the old position since, so its length does not tell.
    pub(super) fn check_truncation(&mut self) -> io::Result<bool> {
        self.truncated = self.truncated || !self.place.fits(&mut self.file)?;
        Ok(self.truncated)
    }

    /// That of the file on disk.
    pub(super) fn metadata(&self) -> io::Result<Metadata> {
        self.archive.as_ref().unwrap_or(&self.file).metadata()
    }

    pub(super) fn modified(&self) -> Option<SystemTime> {
        self.metadata().and_then(|metadata| metadata.modified()).ok()
    }

    /// Whether nothing has been written for `time`.
    pub(super) fn is_quiet(&self, time: Duration) -> bool {
        self.modified().is_some_and(|modified| modified.elapsed().is_ok_and(|age| age >= time))
    }

    pub(super) fn is_deleted(&self) -> bool {
        #[cfg(unix)]
        return self.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::nlink(&file) == 0);
        #[cfg(not(unix))]
        false
    }
}

pub(super) fn bytes_before(file: &mut File, offset: u64) -> io::Result<Vec<u8>> {
    let start = offset.saturating_sub(FINGERPRINTED);
    read_at(file, start, offset - start)
}

fn first_line(head: &[u8]) -> Option<String> {
    memchr::memchr(b'\n', head).map(|end| fingerprint(&head[..end]))
}

/// FNV-1a. It is stored, so it must not change between versions.
fn fingerprint(bytes: &[u8]) -> String {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix))
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let offset = self.place.offset;
        self.file.seek(SeekFrom::Start(offset))?;
        let len = if self.place.has_content() { self.file.read(buffer)? } else { 0 };
        let mut recent = bytes_before(&mut self.file, offset)?;
        // Checking afterwards shows that what was read goes on from what was read before.
        if self.check_truncation()? || len == 0 {
            return if self.closed { Ok(0) } else { Err(io::ErrorKind::WouldBlock.into()) };
        }
        let most = FINGERPRINTED as usize;
        let known = self.place.start.as_ref().map_or(0, |(len, _)| *len);
        if offset < FINGERPRINTED && offset + len as u64 > known {
            let head = [&recent, &buffer[..len.min(most - recent.len())]].concat();
            self.place.set_start(&head);
        }
        recent.extend(&buffer[len.saturating_sub(most)..len]);
        self.place.fingerprint = fingerprint(&recent[recent.len().saturating_sub(most)..]);
        self.place.offset += len as u64;
        Ok(len)
    }
}

impl Seek for Tail {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(SeekFrom::Start(self.place.offset))?;
        self.place.offset = self.file.seek(to)?;
        self.place.fingerprint = fingerprint(&bytes_before(&mut self.file, self.place.offset)?);
        Ok(self.place.offset)
    }
}
