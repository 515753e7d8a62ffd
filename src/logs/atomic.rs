//! A file that is written whole or not at all.

use std::fs::{self, File};
use std::io::{self, IoSlice, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// Takes the place of a path when it is [committed](Self::commit), and until then leaves it alone,
/// so the path may also be an input. Dropping it removes what was written.
///
/// On Linux it has no name until then, where the file system allows. Otherwise it is written beside
/// the path as `.suture-XXXXXX.tmp`, which a killed process leaves behind. A symbolic link is
/// followed. A device, a pipe or a name such as `/dev/stderr` is written to directly.
#[derive(Debug)]
pub struct AtomicFile {
    file: File,
    /// Its final path, and its temporary one if it has a name yet.
    rename: Option<(PathBuf, Option<TempPath>)>,
}

impl AtomicFile {
    /// Starts the file. One that it replaces passes on its permissions.
    ///
    /// # Errors
    /// If the path's directory cannot be written to.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        let direct =
            |path| Ok(Self { file: File::options().append(true).open(path)?, rename: None });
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
        // Nobody may open it before it has the permissions of the file that it replaces.
        let mode = if existing.is_some() { 0o600 } else { 0o666 };
        let (file, temporary) = match nameless::create(directory(&path), mode) {
            Some(file) => (file, None),
            None => {
                let (file, temporary) = beside(&path, |temporary| create_new(temporary, mode))?;
                (file, Some(temporary))
            }
        };
        if let Some(metadata) = existing {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only a privileged process can give a file away, and the file is of use either way.
                let _ = fchown(&file, Some(metadata.uid()), Some(metadata.gid()));
            }
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self { file, rename: Some((path, temporary)) })
    }

    /// Waits for the data to reach the disk, and puts the file in place.
    ///
    /// # Errors
    /// If the disk turns out to be full, or the path cannot be replaced. It is then unchanged.
    pub fn commit(self) -> io::Result<()> {
        let Some((path, temporary)) = self.rename else { return Ok(()) };
        self.file.sync_data()?;
        let temporary = match temporary {
            Some(temporary) => temporary,
            None => beside(&path, |temporary| nameless::link(&self.file, temporary))?.1,
        };
        drop(self.file);
        temporary.persist(&path).map_err(|failure| failure.error)?;
        // So that files survive a power loss in the order of their commits. Not every system can.
        let _ = File::open(directory(&path)).and_then(|directory| directory.sync_all());
        Ok(())
    }
}

fn directory(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Has `make` put a file at a new temporary name in the directory of `path`.
fn beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let made =
        tempfile::Builder::new().prefix(".suture-").suffix(".tmp").make_in(directory(path), make);
    Ok(made?.into_parts())
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn create_new(path: &Path, mode: u32) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    options.write(true).create_new(true).open(path)
}

#[cfg(target_os = "linux")]
mod nameless {
    use super::{File, Path, io};
    use rustix::fs::{AtFlags, CWD, Mode, OFlags};
    use std::os::fd::AsRawFd;

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    pub(super) fn create(directory: &Path, mode: u32) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = rustix::fs::open(directory, flags, Mode::from_raw_mode(mode)).ok()?.into();
        Path::new(&handle(&file)).exists().then_some(file)
    }

    pub(super) fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, Path, io};

    pub(super) fn create(_: &Path, _: u32) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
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
