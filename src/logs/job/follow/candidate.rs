//! A file that may be one of a log's, and what its content shows.

use super::tail::{FINGERPRINTED, Tail, bytes_before};
use crate::logs::job::checkpoint::{FileId, Place, identity, nanoseconds};
use crate::logs::job::names::{Age, Hint};
use crate::logs::source::{Compression, Source, read_at};
use crate::sort::sort_by_key;
use std::cell::OnceCell;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::SystemTime;

pub(super) struct Candidate {
    pub(super) path: PathBuf,
    pub(super) hint: Hint,
    pub(super) id: FileId,
    pub(super) modified: SystemTime,
    pub(super) metadata: Metadata,
    /// Its first bytes, after decompression. They tell most files apart, without unpacking them.
    head: OnceCell<Vec<u8>>,
    /// A compressed file as a temporary plain one, which has offsets like any other, and its damage.
    unpacked: OnceCell<(File, Vec<String>)>,
}

impl Candidate {
    pub(super) fn new(path: PathBuf, hint: Hint, metadata: Metadata) -> Option<Self> {
        let (id, modified) = (identity(&metadata), metadata.modified().ok()?);
        let (head, unpacked) = Default::default();
        metadata.is_file().then_some(Self { path, hint, id, modified, metadata, head, unpacked })
    }

    pub(super) fn is_archive(&self) -> bool {
        Compression::of_path(&self.path).is_some()
    }

    /// Its content, as a plain file.
    fn content(&self) -> io::Result<File> {
        if !self.is_archive() {
            return File::open(&self.path);
        }
        if let Some((file, _)) = self.unpacked.get() {
            return file.try_clone();
        }
        let (mut source, mut plain) =
            (Source::whole(File::open(&self.path)?), tempfile::tempfile()?);
        io::copy(&mut source, &mut plain)?;
        let damage = source.warnings(Some(&self.path.to_string_lossy()));
        self.unpacked.get_or_init(|| (plain, damage)).0.try_clone()
    }

    /// What was wrong with its compressed data, once that has been unpacked.
    pub(super) fn damage(&self) -> &[String] {
        self.unpacked.get().map_or(&[], |(_, damage)| damage)
    }

    /// Opens it to be read, unless it is not text.
    pub(super) fn open(&self) -> io::Result<Tail> {
        let mut file = self.content()?;
        if Source::whole(&*read_at(&mut file, 0, FINGERPRINTED)?).is_encoded()? {
            return Err(io::Error::other(
                "it is UTF-16, or compressed without saying so in its name",
            ));
        }
        Tail::new(file, self.is_archive().then(|| File::open(&self.path)).transpose()?)
    }

    /// Empty if it cannot be read.
    pub(super) fn head(&self) -> &[u8] {
        self.head.get_or_init(|| {
            let mut head = Vec::new();
            let _ = File::open(&self.path).and_then(|file| match self.is_archive() {
                true => Source::unverified(file).take(FINGERPRINTED).read_to_end(&mut head),
                false => file.take(FINGERPRINTED).read_to_end(&mut head),
            });
            head
        })
    }

    /// The length of its content.
    pub(super) fn len(&self) -> u64 {
        match self.is_archive() {
            true => self.content().and_then(|file| file.metadata()).map_or(0, |file| file.len()),
            false => self.metadata.len(),
        }
    }

    /// Whether it has the inode of `place`, and is not another file that was given that since.
    pub(super) fn is(&self, place: &Place) -> bool {
        self.id.is_some()
            && self.id == place.id
            && match self.is_archive() {
                true => {
                    (place.size, place.modified)
                        == (Some(self.metadata.len()), nanoseconds(self.modified))
                }
                false => self.has(place),
            }
    }

    /// Whether it has the content that was seen at `place`.
    pub(super) fn has(&self, place: &Place) -> bool {
        place.starts_as(self.head())
            && self.content().and_then(|mut file| place.fits(&mut file)).unwrap_or(false)
    }

    /// Whether its content is the start of `other`'s, or all of it.
    pub(super) fn is_start_of(&self, other: &Self) -> bool {
        let end = |file: &Self| bytes_before(&mut file.content().ok()?, self.len()).ok();
        !self.head().is_empty()
            && other.head().starts_with(self.head())
            && self.len() <= other.len()
            && end(self).is_some_and(|bytes| Some(bytes) == end(other))
    }

    /// The place at its end.
    pub(super) fn end(&self) -> Option<Place> {
        let place = Place::of(&mut self.content().ok()?, self.len(), &self.metadata).ok()?;
        let size = self.is_archive().then_some(self.metadata.len());
        place.has_content().then_some(Place { size, ..place })
    }

    pub(super) fn index(&self) -> Option<u64> {
        if let Age::Index(index) = self.hint.age { Some(index.0) } else { None }
    }
}

/// Puts `files`, which were written after `own`, oldest first.
///
/// Times are coarse, and a compressor may round or replace them, so names decide where they can.
pub(super) fn sort(files: &mut [&Candidate], own: Option<&Candidate>) {
    sort_by_key(files, |file| (file.hint.age.clone(), file.is_archive()));
    let Some(first) = files.first() else { return };
    let is_alike = |file: &&Candidate| file.hint.shape == first.hint.shape;
    if first.hint.age == Age::Unknown || !files.iter().all(is_alike) {
        return sort_by_key(files, |file| file.modified);
    }
    // Log4j counts upwards.
    let counts_up = match own.and_then(Candidate::index) {
        Some(own) => files.iter().all(|file| file.index() > Some(own)),
        None => first.index().is_some() && files.is_sorted_by(|a, b| a.modified > b.modified),
    };
    if counts_up {
        files.reverse();
    }
}
