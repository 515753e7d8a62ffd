//! A file that is written whole or not at all.

use atomic_write_file::AtomicWriteFile;
use std::fs::{self, File};
use std::io::{self, IoSlice, Write};
use std::path::Path;

/// Takes the place of a path when it is [committed](Self::commit), and until then leaves it alone,
/// so the path may also be an input. Dropping it removes what was written.
///
/// On Linux it has no name until then, where the file system allows. Otherwise it is written beside
/// the path as `.NAME.XXXXXX`, which a killed process leaves behind. A symbolic link is
/// followed. A device, a pipe or a name such as `/dev/stderr` is written to directly.
#[derive(Debug)]
pub struct AtomicFile(Destination);

#[derive(Debug)]
enum Destination {
    Replaced(AtomicWriteFile),
    Direct(File),
}

impl AtomicFile {
    /// Starts the file. One that it replaces passes on its permissions.
    ///
    /// # Errors
    /// If the path's directory cannot be written to.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::with_mode(path.as_ref(), !0)
    }

    /// The same, but a new file gets no permission bits outside `mode`.
    #[cfg_attr(not(unix), allow(unused_variables, unused_mut))]
    pub(super) fn with_mode(path: &Path, mode: u32) -> io::Result<Self> {
        let direct = |path| File::options().append(true).open(path).map(Self::direct);
        let mut path = std::path::absolute(path)?;
        let existing = match fs::metadata(&path) {
            Ok(metadata) if !metadata.is_file() => return direct(path),
            Ok(metadata) => Some(metadata),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        // `metadata` has ruled out a loop, and unlike `canonicalize` this follows a dangling link.
        while let Ok(target) = fs::read_link(&path) {
            if path.starts_with("/proc") || path.starts_with("/dev/fd") {
                return direct(path);
            }
            path.pop();
            path.push(target);
        }
        let mut options = AtomicWriteFile::options();
        #[cfg(unix)]
        {
            use atomic_write_file::unix::OpenOptionsExt as _;
            use std::os::unix::fs::OpenOptionsExt as _;
            // Nobody may open it before it has the permissions of the file that it replaces.
            options
                .mode(if existing.is_some() { 0o600 } else { 0o666 & mode })
                .preserve_owner(false);
        }
        let file = options.open(path)?;
        #[cfg(unix)]
        if let Some(old) = existing {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Even root may be refused this, as in a container, and the file is of use either way.
            let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
        }
        Ok(Self(Destination::Replaced(file)))
    }

    /// One whose writes go straight to `file`.
    pub(super) fn direct(file: File) -> Self {
        Self(Destination::Direct(file))
    }

    /// Whether it will take the path's place, and is not written to directly.
    pub(super) fn replaces(&self) -> bool {
        matches!(self.0, Destination::Replaced(_))
    }

    pub(super) fn file(&self) -> &File {
        match &self.0 {
            Destination::Replaced(file) => file.as_file(),
            Destination::Direct(file) => file,
        }
    }

    /// Waits for the data to reach the disk, and puts the file in place.
    ///
    /// # Errors
    /// If the disk turns out to be full, or the path cannot be replaced. It is then unchanged.
    pub fn commit(self) -> io::Result<()> {
        match self.0 {
            Destination::Replaced(file) => file.commit(),
            Destination::Direct(_) => Ok(()),
        }
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn write_vectored(&mut self, slices: &[IoSlice<'_>]) -> io::Result<usize> {
        self.file().write_vectored(slices)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}
