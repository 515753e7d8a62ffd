//! Checks the files that a run names before any is touched, and opens stdout.

use std::fs::{self, File, Metadata};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::{Args, input_name, is_stdin, read_error};
use crate::cli::outcome::Stop;
use crate::cli::output::Output;

/// What stays the same when a file is renamed. Only Unix has one.
pub fn identity(metadata: &Metadata) -> Option<(u64, u64)> {
    #[cfg(unix)]
    return {
        use std::os::unix::fs::MetadataExt;
        Some((metadata.dev(), metadata.ino()))
    };
    #[cfg(not(unix))]
    {
        let _ = metadata;
        None
    }
}

/// Equal for two names of one regular file, whether or not it exists yet.
#[derive(PartialEq)]
enum Place {
    File(u64, u64),
    Path(PathBuf),
}

impl Place {
    fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok();
        if metadata.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return None;
        }
        metadata.as_ref().and_then(Self::of_metadata).or_else(|| {
            let path = std::path::absolute(path).ok()?;
            Some(Self::Path(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
        })
    }

    fn of_metadata(metadata: &Metadata) -> Option<Self> {
        identity(metadata)
            .filter(|_| metadata.is_file())
            .map(|(device, inode)| Self::File(device, inode))
    }

    fn of_stream(stream: Option<File>) -> Option<Self> {
        Self::of_metadata(&stream?.metadata().ok()?)
    }
}

/// Refuses what would lose data or never end. Gives the size of the inputs, if all are files.
pub fn check(args: &Args) -> Result<Option<u64>, Stop> {
    let refuse = |message: &str| Err(Stop::Error(message.into()));
    let inputs = args.inputs();
    let mut size = Some(0);
    for &path in &inputs {
        let metadata = (!is_stdin(path)).then(|| fs::metadata(path)).transpose();
        let metadata = metadata.map_err(|error| read_error(path, &error))?;
        if metadata.as_ref().is_some_and(Metadata::is_dir) {
            return Err(read_error(path, &io::ErrorKind::IsADirectory.into()));
        }
        size = size.zip(metadata.filter(Metadata::is_file)).map(|(size, file)| size + file.len());
    }
    if inputs.iter().filter(|path| is_stdin(path)).count() > 1 {
        return refuse("stdin can be read only once: name a file for all inputs but one");
    } else if args.range.is_some() && (inputs.len() > 1 || size.is_none()) {
        return refuse("--range needs one regular file, since it seeks");
    } else if args.checkpoint.is_some() && size.is_none() {
        return refuse("--checkpoint needs regular files, since it seeks");
    } else if args.follow && size.is_none() && inputs.len() > 1 {
        return refuse("--follow takes regular files, or else one pipe");
    } else if args.rejects.as_deref().is_some_and(is_stdin) {
        return refuse("--rejects needs a file, since stdout is for the records");
    }

    let output = match args.output() {
        Some(path) => ("-o", Place::of(path)),
        None => ("stdout", Place::of_stream(duplicate(io::stdout()))),
    };
    let outputs = [
        output,
        ("--rejects", args.rejects.as_deref().and_then(Place::of)),
        ("--checkpoint", args.checkpoint.as_deref().and_then(Place::of)),
    ];
    let replaces_whole = !args.appends() && args.range.is_none();
    for (index, (flag, place)) in
        outputs.iter().enumerate().filter(|(_, (_, place))| place.is_some())
    {
        if let Some((other, _)) = outputs[..index].iter().find(|(_, other)| other == place) {
            return refuse(&format!("{other} and {flag} are the same file"));
        }
        let input = inputs.iter().find(|path| match is_stdin(path) {
            true => Place::of_stream(duplicate(io::stdin())) == *place,
            false => Place::of(path) == *place,
        });
        if let Some(input) = input.filter(|_| !(*flag == "-o" && replaces_whole)) {
            let name = input_name(input);
            return refuse(&format!(
                "{flag} is the input {name}; only -o may be, and only when all of it is read once"
            ));
        }
    }
    Ok(size)
}

#[cfg(unix)]
fn duplicate(stream: impl std::os::fd::AsFd) -> Option<File> {
    stream.as_fd().try_clone_to_owned().ok().map(File::from)
}

#[cfg(not(unix))]
fn duplicate<T>(_: T) -> Option<File> {
    None
}

/// Stdout, for whole lines. It goes around the standard library's line buffer, which would copy them.
pub fn stdout() -> Box<dyn Write + Send> {
    match duplicate(io::stdout()) {
        _ if io::stdout().is_terminal() => Box::new(Terminal(Vec::new())),
        Some(file) => Box::new(file),
        None => Box::new(io::stdout()),
    }
}

/// Shows what a terminal would otherwise obey. A write may end inside a line, and a flush does not.
struct Terminal(Vec<u8>);

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let (lines, mut output) = (std::mem::take(&mut self.0), Output::stdout());
        if lines.is_empty() {
            return Ok(());
        }
        let shown = output.json(&String::from_utf8_lossy(&lines)).and_then(|()| output.flush());
        shown.map_err(|stop| match stop {
            Stop::ClosedPipe => io::ErrorKind::BrokenPipe.into(),
            Stop::Error(message) => io::Error::other(message),
        })
    }
}
