//! A directory of generated inputs, which may also hold the user's own.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::cli::outcome::Stop;

/// Adds a file without replacing anything: a name that holds other bytes gets a number before
/// its `ending`. Makes the directory if there is none.
pub fn add(directory: &Path, name: &str, ending: &str, bytes: &[u8]) -> Result<PathBuf, Stop> {
    let unwritable =
        |error: io::Error| Stop::Error(format!("cannot write to {}: {error}", directory.display()));
    fs::create_dir_all(directory).map_err(unwritable)?;
    let mut path = directory.join(format!("{name}{ending}"));
    let mut options = fs::File::options();
    // An input may hold the user's data.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    for number in 2.. {
        match options.write(true).create_new(true).open(&path) {
            Ok(mut file) => return file.write_all(bytes).map(|()| path).map_err(unwritable),
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                return Err(unwritable(error));
            }
            Err(_) if path.is_file() && fs::read(&path).is_ok_and(|old| old == bytes) => break,
            Err(_) => path = directory.join(format!("{name}-{number}{ending}")),
        }
    }
    Ok(path)
}
