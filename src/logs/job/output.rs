//! The files that a job writes: their compression, and who may read them.

use super::error::is_stdin;
use crate::logs::atomic::AtomicFile;
use crate::logs::source::{Compression, Encoder};
use same_file::Handle;
use std::fs::{File, Metadata};
use std::io::{self, IoSlice, Write};
use std::path::{Path, PathBuf};

/// Who may read a file: those who may read each of some others.
pub(crate) struct Readers(#[cfg_attr(not(unix), allow(dead_code))] Vec<Metadata>);

impl Readers {
    /// A pipe counts as its owner's alone, since what feeds it is unknown.
    pub(crate) fn of(inputs: &[PathBuf]) -> Self {
        let metadata = |path: &PathBuf| match is_stdin(path) {
            true => Handle::stdin()?.as_file().metadata(),
            false => path.metadata(),
        };
        Self(inputs.iter().flat_map(metadata).collect())
    }

    /// Narrows it to those who may also read `inputs`.
    pub(super) fn add(&mut self, inputs: &[PathBuf]) {
        self.0.extend(Self::of(inputs).0);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            crate::sort::sort_by_key(&mut self.0, |file| (file.mode(), file.gid()));
            self.0.dedup_by_key(|file| (file.mode(), file.gid()));
        }
    }

    /// The permission bits that a file of the group `gid` may have.
    #[cfg_attr(not(unix), allow(unused_variables, unused_mut))]
    pub(super) fn mode(&self, gid: Option<u32>) -> u32 {
        let mut mode = 0o7777;
        #[cfg(unix)]
        for input in &self.0 {
            use std::os::unix::fs::MetadataExt;
            let group_reads = if gid == Some(input.gid()) { 0o040 } else { 0o004 };
            mode &= if input.mode() & group_reads == 0 { !0o070 } else { !0 };
            mode &= if input.mode() & 0o044 != 0o044 { !0o007 } else { !0 };
        }
        mode
    }

    /// Starts a file that only these may read.
    pub(super) fn create(&self, path: &Path) -> io::Result<AtomicFile> {
        let file = AtomicFile::with_mode(path, self.mode(None))?;
        self.restrict(file.file()).map(|()| file)
    }

    /// Takes from a regular file the permissions that it may not have.
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub(super) fn restrict(&self, file: &File) -> io::Result<()> {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, PermissionsExt};
            let metadata = file.metadata()?;
            let (mode, allowed) = (metadata.mode() & 0o7777, self.mode(Some(metadata.gid())));
            if metadata.is_file() && mode & !allowed != 0 {
                file.set_permissions(PermissionsExt::from_mode(mode & allowed)).map_err(
                    |error| {
                        let message =
                            format!("it is more readable than the input, and must not be: {error}");
                        io::Error::new(error.kind(), message)
                    },
                )?;
            }
        }
        Ok(())
    }
}

/// A file that is compressed if its extension says so.
pub(crate) struct OutputFile {
    encoder: Option<Box<dyn Encoder>>,
    file: AtomicFile,
}

impl OutputFile {
    /// Replaces `path` when it is committed.
    pub(crate) fn create(path: &Path, readers: &Readers) -> io::Result<Self> {
        let file = readers.create(path)?;
        let encoder =
            Compression::of_path(path).map(|format| format.encoder(file.file().try_clone()?));
        Ok(Self { encoder: encoder.transpose()?, file })
    }

    pub(super) fn direct(file: File) -> Self {
        Self { encoder: None, file: AtomicFile::direct(file) }
    }

    /// Whether what is written can be read back, unlike what goes to a pipe or a device.
    pub(super) fn is_stored(&self) -> bool {
        self.file.file().metadata().is_ok_and(|file| file.is_file())
    }

    /// Puts the lines that `path` has now after those that were written. Call it last.
    pub(super) fn keep_old(&mut self, path: &Path) -> io::Result<()> {
        if !self.file.replaces() || !path.exists() {
            return Ok(());
        }
        // Compressed members may follow each other, so the old bytes are copied as they are.
        self.end()?;
        io::copy(&mut File::open(path)?, &mut self.file).map(drop)
    }

    /// Waits for all that was written to reach the disk. Call it last.
    pub(super) fn sync(&mut self) -> io::Result<()> {
        self.end()?;
        if self.is_stored() { self.file.file().sync_all() } else { Ok(()) }
    }

    fn end(&mut self) -> io::Result<()> {
        self.encoder.take().map_or(Ok(()), Encoder::end)
    }

    pub(super) fn commit(mut self) -> io::Result<()> {
        self.end()?;
        self.file.commit()
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.encoder {
            Some(encoder) => encoder,
            None => &mut self.file,
        }
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn write_vectored(&mut self, slices: &[IoSlice<'_>]) -> io::Result<usize> {
        self.writer().write_vectored(slices)
    }

    /// The encoder is not flushed: nobody reads the file yet, and it would compress worse.
    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
