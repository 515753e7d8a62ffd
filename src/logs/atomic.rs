//! A file that is written whole or not at all.

use std::fs::{self, File};
use std::io::{self, IoSlice, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// Takes the place of a path when it is [committed](Self::commit), and until then leaves it alone,
/// so the path may also be an input. Dropping it removes what was written.
///
/// It is written beside the path, as `.suture-XXXXXX.tmp`, which a killed process leaves behind.
/// A symbolic link is followed, and a device or a pipe is written to directly.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    /// The temporary path and the final one.
    rename: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    /// Starts the file. One that it replaces passes on its permissions.
    ///
    /// # Errors
    /// If the path's directory cannot be written to.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let existing = match fs::metadata(&path) {
            Ok(metadata) if !metadata.is_file() => {
                return Ok(Self { file: File::create(path)?, rename: None });
            }
            Ok(metadata) => Some(metadata),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        // `metadata` has ruled out a loop, and unlike `canonicalize` this follows a dangling link.
        let mut path = std::path::absolute(path)?;
        while let Ok(target) = fs::read_link(&path) {
            path.pop();
            path.push(target);
        }
        let create = |path: &Path| {
            let mut options = File::options();
            #[cfg(unix)]
            if existing.is_some() {
                std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            }
            options.write(true).create_new(true).open(path)
        };
        let directory = path.parent().unwrap_or(&path);
        let temporary = tempfile::Builder::new()
            .prefix(".suture-")
            .suffix(".tmp")
            .make_in(directory, create)?;
        let (file, temporary) = temporary.into_parts();
        if let Some(metadata) = existing {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only a privileged process can give a file away, and the file is of use either way.
                let _ = fchown(&file, Some(metadata.uid()), Some(metadata.gid()));
            }
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { file, rename: Some((temporary, path)) })
    }

    /// Waits for the data to reach the disk, and puts the file in place.
    ///
    /// # Errors
    /// If the disk turns out to be full, or the path cannot be replaced. It is then unchanged.
    pub fn commit(self) -> io::Result<()> {
        let Some((temporary, path)) = self.rename else { return Ok(()) };
        self.file.sync_data()?;
        drop(self.file);
        temporary.persist(path).map_err(|failure| failure.error)
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn write_vectored(&mut self, slices: &[IoSlice<'_>]) -> io::Result<usize> {
        self.file.write_vectored(slices)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
